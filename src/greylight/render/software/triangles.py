"""Set-up: a piece's vertices are shaded, and each triangle becomes planes over the pixels.

Edges are worked out in homogeneous form, so nothing is clipped. Two triangles that share an edge
get exactly opposite numbers for it, so each pixel along it belongs to one of them.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.kernels import exact_kernel, inlined_exact_kernel
from greylight.lanes import WIDTH
from greylight.native import call, float_at, word_at
from greylight.render.software import tables as t

SUBPIXELS = 256  # corners snap to these, as on a GPU, which makes the sums at their pixels exact
FARTHEST = 8192.0  # pixels; a corner beyond, or behind the eye, is left as it is


class Corner(NamedTuple):
    """Its clip position times `scale`, with x and y in pixels. So `w` is mostly 1."""

    x: float
    y: float
    w: float
    z: float
    scale: float
    number: int  # among the piece's


class Batch(NamedTuple):
    """A plan's draws and pieces, and room for the pieces at hand. `tables` names the columns."""

    draws: Array
    pieces: Array
    vertices: Array  # bytes
    triangles: Array
    boxes: Array  # (T, 4) int32: the pixels that each may cover, as a SCISSOR


@inlined_exact_kernel
def _word(index: int, words: int) -> int:
    """Where a shaded vertex starts among others, in bytes."""
    return index // WIDTH * words * 4 * WIDTH + index % WIDTH * 4


@inlined_exact_kernel
def _corner(draw: Array, places: int, index: int) -> Corner:
    word, viewport, at = 4 * WIDTH, draw[t.VIEWPORT :], places + _word(index, 4)
    x, y, z, w = float_at(at), float_at(at + word), float_at(at + 2 * word), float_at(at + 3 * word)
    across = (w + x) * (0.5 * viewport[2]) + w * viewport[0]
    down = (w - y) * (0.5 * viewport[3]) + w * viewport[1]
    if not max(abs(across), abs(down)) < FARTHEST * w:
        return Corner(across, down, w, z, 1.0, index)
    scale = 1.0 / w
    across, down = np.rint(across * scale * SUBPIXELS), np.rint(down * scale * SUBPIXELS)
    return Corner(across / SUBPIXELS, down / SUBPIXELS, 1.0, z * scale, scale, index)


@inlined_exact_kernel
def _edge(p: Corner, q: Corner) -> tuple[float, float, float]:
    return p.y * q.w - p.w * q.y, p.w * q.x - p.x * q.w, p.x * q.y - p.y * q.x


@inlined_exact_kernel
def _span(a: float, b: float, c: float, low: int, high: int) -> tuple[int, int]:
    """The pixels from `low` to before `high` whose centres lie among three places."""
    first = max(min(a, b, c) - 0.5, low)
    last = min(max(a, b, c) - 0.5, high - 1)
    return (math.ceil(first), math.floor(last) + 1) if first <= last else (0, 0)


@inlined_exact_kernel
def _add(batch: Batch, piece: Array, draw: Array, a: Corner, b: Corner, c: Corner) -> None:
    left, top = draw[t.SCISSOR], draw[t.SCISSOR + 1]
    right, bottom = draw[t.SCISSOR + 2], draw[t.SCISSOR + 3]
    if min(a.w, b.w, c.w) > 0.0:
        p, q, r = (1.0, 1.0, 1.0) if a.w == b.w == c.w == 1.0 else (1.0 / a.w, 1.0 / b.w, 1.0 / c.w)
        left, right = _span(a.x * p, b.x * q, c.x * r, left, right)
        top, bottom = _span(a.y * p, b.y * q, c.y * r, top, bottom)
    if left >= right or top >= bottom or max(a.w, b.w, c.w) <= 0.0:
        return
    edges = _edge(b, c), _edge(c, a), _edge(a, b)
    volume = edges[0][0] * a.x + edges[0][1] * a.y + edges[0][2] * a.w
    if not 0.0 < abs(volume) < math.inf or (volume > 0.0 and draw[t.FLAGS] & t.CULLS_BACKS):
        return
    index, sign, inverse = piece[t.END], math.copysign(1.0, volume), 1.0 / volume
    out = batch.triangles[index]
    for part in range(3):
        for edge in range(3):
            out[t.EDGES + 3 * edge + part] = edges[edge][part] * sign
        summed = edges[0][part] * a.z + edges[1][part] * b.z + edges[2][part] * c.z
        out[t.DEPTH_PLANE + part] = summed * inverse
    out[t.CORNERS], out[t.CORNERS + 1], out[t.CORNERS + 2] = a.number, b.number, c.number
    out[t.SCALES], out[t.SCALES + 1] = a.scale * abs(inverse), b.scale * abs(inverse)
    out[t.SCALES + 2] = c.scale * abs(inverse)
    out[t.TRIANGLE_DRAW] = piece[t.PIECE_DRAW]
    box = batch.boxes[index]
    box[0], box[1], box[2], box[3] = left, top, right, bottom
    piece[t.END] += 1
    piece[t.TOP], piece[t.BOTTOM] = min(piece[t.TOP], top), max(piece[t.BOTTOM], bottom)


@inlined_exact_kernel
def _beside(end: Corner, steep: bool, pixels: float) -> Corner:
    across, down = (pixels * end.w, 0.0) if steep else (0.0, pixels * end.w)
    return Corner(end.x + across, end.y + down, end.w, end.z, end.scale, end.number)


@inlined_exact_kernel
def _add_line(batch: Batch, piece: Array, draw: Array, start: Corner, end: Corner) -> None:
    """As two triangles, one pixel wide along its minor axis."""
    across, down, _ = _edge(start, end)
    steep = abs(across) > abs(down)
    first, last = _beside(start, steep, -0.5), _beside(end, steep, 0.5)
    _add(batch, piece, draw, first, _beside(start, steep, 0.5), last)
    _add(batch, piece, draw, first, last, _beside(end, steep, -0.5))


@exact_kernel
def _shade_corners(batch: Batch, piece: Array, draw: Array, kept: Array) -> None:
    """The whole vertex shader runs only for triangles that may cover a pixel."""
    vertices, count = np.int64(batch.vertices.ctypes.data) + piece[t.VERTICES], 0
    for triangle in batch.triangles[piece[t.FIRST] : piece[t.END]]:
        for corner in range(t.CORNERS, t.CORNERS + 3):
            kept[count] = word_at(piece[t.INDICES] + 4 * int(triangle[corner]))
            triangle[corner] = vertices + _word(count, draw[t.VERTEX_WORDS])
            count += 1
    given = draw.ctypes.data, kept.ctypes.data, 0, count, piece[t.INSTANCE], vertices
    call(draw[t.VERTEX_SHADER], given)


@exact_kernel
def set_up(batch: Batch, piece: Array, scratch: Array) -> None:
    """`scratch` is the thread's own: four uint32 for each index that a piece can have."""
    draw, count = batch.draws[piece[t.PIECE_DRAW]], piece[t.COUNT]
    places: Any = np.int64(scratch.ctypes.data)
    call(
        draw[t.PLACE_SHADER],
        (draw.ctypes.data, piece[t.INDICES], 0, count, piece[t.INSTANCE], places),
    )
    piece[t.END], piece[t.TOP], piece[t.BOTTOM] = piece[t.FIRST], draw[t.SCISSOR + 3], 0
    step = 2 if draw[t.FLAGS] & t.LINES else 3
    for index in range(0, count - step + 1, step):
        a, b = _corner(draw, places, index), _corner(draw, places, index + 1)
        if step == 2:
            _add_line(batch, piece, draw, a, b)
        else:
            _add(batch, piece, draw, a, b, _corner(draw, places, index + 2))
    if draw[t.VERTEX_SHADER] and piece[t.END] > piece[t.FIRST]:
        _shade_corners(batch, piece, draw, scratch)
