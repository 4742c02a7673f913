"""Set-up: a piece's vertices are shaded, and each triangle becomes planes over the pixels.

Edges are worked out in homogeneous form, so nothing is clipped. Two triangles that share an edge
get exactly opposite numbers for it, so each pixel along it belongs to one of them.
"""

import math
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.kernels import exact_kernel, inlined_exact_kernel
from greylight.lanes import WIDTH
from greylight.native import call, float_at
from greylight.render.software import tables as t

SLACK = 1e-3  # of a pixel, round a triangle's box
Corner = tuple[float, float, float, float, float]  # x · w and y · w in pixels, w, z, its address


class Batch(NamedTuple):
    """A plan's draws and pieces, and room for the pieces at hand. `tables` names the columns."""

    draws: Array
    pieces: Array
    vertices: Array  # bytes
    triangles: Array
    boxes: Array  # (T, 4) int32: the pixels that each may cover, as a SCISSOR


@inlined_exact_kernel
def _corner(draw: Array, vertices: int, index: int) -> Corner:
    word, viewport = 4 * WIDTH, draw[t.VIEWPORT :]
    at = vertices + index // WIDTH * draw[t.VERTEX_WORDS] * word + index % WIDTH * 4
    x, y, z, w = float_at(at), float_at(at + word), float_at(at + 2 * word), float_at(at + 3 * word)
    across = (w + x) * (0.5 * viewport[2]) + w * viewport[0]
    return across, (w - y) * (0.5 * viewport[3]) + w * viewport[1], w, z, float(at)


@inlined_exact_kernel
def _edge(p: Corner, q: Corner) -> tuple[float, float, float]:
    return p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0]


@inlined_exact_kernel
def _span(a: float, b: float, c: float, low: int, high: int) -> tuple[int, int]:
    """The pixels from `low` to before `high` whose centres lie among three places."""
    first = max(min(a, b, c) - (0.5 + SLACK), low)
    last = min(max(a, b, c) - (0.5 - SLACK), high - 1)
    return (math.ceil(first), math.floor(last) + 1) if first <= last else (0, 0)


@inlined_exact_kernel
def _add(batch: Batch, piece: Array, draw: Array, a: Corner, b: Corner, c: Corner) -> None:
    left, top = draw[t.SCISSOR], draw[t.SCISSOR + 1]
    right, bottom = draw[t.SCISSOR + 2], draw[t.SCISSOR + 3]
    if min(a[2], b[2], c[2]) > 0.0:
        p, q, r = 1.0 / a[2], 1.0 / b[2], 1.0 / c[2]
        left, right = _span(a[0] * p, b[0] * q, c[0] * r, left, right)
        top, bottom = _span(a[1] * p, b[1] * q, c[1] * r, top, bottom)
    if left >= right or top >= bottom or max(a[2], b[2], c[2]) <= 0.0:
        return
    edges = _edge(b, c), _edge(c, a), _edge(a, b)
    volume = edges[0][0] * a[0] + edges[0][1] * a[1] + edges[0][2] * a[2]
    if not 0.0 < abs(volume) < math.inf or (volume > 0.0 and draw[t.FLAGS] & t.CULLS_BACKS):
        return
    index, sign, inverse = piece[t.END], math.copysign(1.0, volume), 1.0 / volume
    out = batch.triangles[index]
    for part in range(3):
        for edge in range(3):
            out[t.EDGES + 3 * edge + part] = edges[edge][part] * sign
        summed = edges[0][part] * a[3] + edges[1][part] * b[3] + edges[2][part] * c[3]
        out[t.DEPTH_PLANE + part] = summed * inverse
    out[t.CORNERS], out[t.CORNERS + 1], out[t.CORNERS + 2] = a[4], b[4], c[4]
    out[t.TRIANGLE_DRAW] = piece[t.PIECE_DRAW]
    box = batch.boxes[index]
    box[0], box[1], box[2], box[3] = left, top, right, bottom
    piece[t.END] += 1
    piece[t.TOP], piece[t.BOTTOM] = min(piece[t.TOP], top), max(piece[t.BOTTOM], bottom)


@inlined_exact_kernel
def _beside(end: Corner, steep: bool, pixels: float) -> Corner:
    x, y, w, z, address = end
    return (x + pixels * w, y, w, z, address) if steep else (x, y + pixels * w, w, z, address)


@inlined_exact_kernel
def _add_line(batch: Batch, piece: Array, draw: Array, start: Corner, end: Corner) -> None:
    """As two triangles, one pixel wide along its minor axis."""
    across, down, _ = _edge(start, end)
    steep = abs(across) > abs(down)
    first, last = _beside(start, steep, -0.5), _beside(end, steep, 0.5)
    _add(batch, piece, draw, first, _beside(start, steep, 0.5), last)
    _add(batch, piece, draw, first, last, _beside(end, steep, -0.5))


@exact_kernel
def set_up(batch: Batch, piece: Array) -> None:
    draw, count = batch.draws[piece[t.PIECE_DRAW]], piece[t.COUNT]
    vertices = np.int64(batch.vertices.ctypes.data) + piece[t.VERTICES]
    given = draw.ctypes.data, piece[t.INDICES], 0, count, piece[t.INSTANCE], vertices
    call(draw[t.VERTEX_SHADER], given)
    piece[t.END], piece[t.TOP], piece[t.BOTTOM] = piece[t.FIRST], draw[t.SCISSOR + 3], 0
    step = 2 if draw[t.FLAGS] & t.LINES else 3
    for index in range(0, count - step + 1, step):
        a, b = _corner(draw, vertices, index), _corner(draw, vertices, index + 1)
        if step == 2:
            _add_line(batch, piece, draw, a, b)
        else:
            _add(batch, piece, draw, a, b, _corner(draw, vertices, index + 2))
