"""Rasterising, a band of rows at a time and in blocks of 4 × 4 pixels.

A pixel that passes the depth test is not shaded at once. It waits, with the number of its triangle,
until the band is done or something must be blended over it. So what is hidden is never shaded, and
the small triangles of one block share a run of their shader.
"""

from typing import NamedTuple

import numpy as np

from greylight import lanes
from greylight.arrays import Array
from greylight.kernels import exact_kernel, inlined_exact_kernel
from greylight.lanes import Lanes, bits_less
from greylight.native import call
from greylight.render.software import tables as t
from greylight.render.software.resources import BLOCK
from greylight.render.software.triangles import Batch

BAND_ROWS = 16
_ON_THE_EDGE = -1e-37  # a pixel exactly on a left or a top edge is inside


class Waiting(NamedTuple):
    """One thread's pixels that are yet to be shaded, for each block of its band."""

    owners: Array  # (blocks, 16) float32: their triangles
    draws: Array  # the same: their draws
    masks: Array  # (blocks,) int64: which they are
    columns: int  # of blocks

    @classmethod
    def empty(cls, width: int) -> "Waiting":
        columns = -(-width // BLOCK)
        count = columns * BAND_ROWS // BLOCK
        owners, draws = np.empty((2, count, lanes.WIDTH), np.float32)
        return cls(owners, draws, np.zeros(count, np.int64), columns)


@inlined_exact_kernel
def _shade(batch: Batch, waiting: Waiting, block: int, x: int, y: int) -> int:
    """Shade a block's waiting pixels, draw by draw. Returns those that were not discarded."""
    left, kept, owners = waiting.masks[block], 0, waiting.owners[block]
    while left:
        number = waiting.draws[block, lanes.lowest_bit(left)]
        draw, own = batch.draws[int(number)], lanes.load(waiting.draws, block)
        mask = left & ~(bits_less(own, number) | bits_less(number, own))
        given = draw.ctypes.data, batch.triangles.ctypes.data, owners.ctypes.data, x, y, mask
        kept |= call(draw[t.FRAGMENT_SHADER], given)
        left &= ~mask
    waiting.masks[block] = 0
    return kept


@inlined_exact_kernel
def _plane(triangle: Array, first: int) -> tuple[float, float, float, Lanes]:
    """Its three numbers, and how it changes within a block."""
    a, b = triangle[first], triangle[first + 1]
    return (
        a,
        b,
        triangle[first + 2],
        lanes.lanes_of(lanes.ACROSS) * a + lanes.lanes_of(lanes.DOWN) * b,
    )


@inlined_exact_kernel
def _over(plane: tuple[float, float, float, Lanes], x: int, y: int) -> Lanes:
    return plane[3] + (plane[0] * (x + 0.5) + (plane[1] * (y + 0.5) + plane[2]))


@inlined_exact_kernel
def _inside(edge: tuple[float, float, float, Lanes], x: int, y: int) -> int:
    is_left_or_top = edge[0] > 0.0 or (edge[0] == 0.0 and edge[1] > 0.0)
    return bits_less(_ON_THE_EDGE if is_left_or_top else 0.0, _over(edge, x, y))


@inlined_exact_kernel
def _reach(triangle: Array, y: int, left: int, right: int) -> tuple[int, int]:
    """Narrow a row of blocks to the pixels that the triangle may cover."""
    low, high = float(left), float(right)
    for first in range(t.EDGES, t.EDGES + 9, 3):
        a, b, c = triangle[first], triangle[first + 1], triangle[first + 2]
        crossing = -(b * (y + (BLOCK if b > 0.0 else 0)) + c) / (a if a != 0.0 else 1e-100)
        low, high = (
            (max(low, crossing - 1.0), high) if a >= 0.0 else (low, min(high, crossing + 1.0))
        )
    return (int(low), int(high)) if low < high else (0, 0)


@inlined_exact_kernel
def _between(start: int, low: int, high: int, bits: int) -> int:
    """Of four places from `start`, those from `low` to before `high`, with so many bits each."""
    return (1 << bits * min(high - start, BLOCK)) - (1 << bits * max(low - start, 0))


@inlined_exact_kernel
def _put(table: Array, block: int, mask: int, number: int) -> None:
    lanes.store(table, block, lanes.where(mask, number, lanes.load(table, block)))


@inlined_exact_kernel
def _fill(batch: Batch, waiting: Waiting, draw: Array, index: int, band: int) -> None:
    """One triangle's part of the band that starts at a row."""
    triangle, box, flags = batch.triangles[index], batch.boxes[index], draw[t.FLAGS]
    edges = _plane(triangle, t.EDGES), _plane(triangle, t.EDGES + 3), _plane(triangle, t.EDGES + 6)
    slope, pitch = _plane(triangle, t.DEPTH_PLANE), draw[t.DEPTH_PITCH]
    bias = max(abs(slope[0]), abs(slope[1])) * draw[t.SLOPE_BIAS] * (1.0 / t.BIAS_UNIT)
    is_layered = flags & (t.BLENDS | t.DISCARDS) != 0  # what is under it may show
    is_hasty = flags & t.DISCARDS != 0 and flags & t.WRITES_DEPTH != 0  # its depth needs its shader
    for y in range(max(box[1] & -BLOCK, band), min(box[3], band + BAND_ROWS), BLOCK):
        left, right, rows = box[0], box[2], _between(y, box[1], box[3], BLOCK)
        if right - left > 3 * BLOCK:
            left, right = _reach(triangle, y, left, right)
        for x in range(left & -BLOCK, right, BLOCK):
            mask = _inside(edges[0], x, y) & _inside(edges[1], x, y) & _inside(edges[2], x, y)
            if not mask:
                continue
            depth, at = _over(slope, x, y), draw[t.DEPTH] + y * pitch + 4 * x
            mask &= rows & _between(x, box[0], box[2], 1) * 0x1111
            mask &= ~(bits_less(depth, 0.0) | bits_less(1.0, depth))
            there = depth = depth + bias
            if draw[t.DEPTH]:
                there = lanes.load_square(at, pitch)
                less, greater = bits_less(depth, there), bits_less(there, depth)
                mask &= (
                    (less if flags & t.LESS else 0)
                    | (greater if flags & t.GREATER else 0)
                    | (~(less | greater) if flags & t.EQUAL else 0)
                )
            if mask and draw[t.FRAGMENT_SHADER]:
                block = (y - band) // BLOCK * waiting.columns + x // BLOCK
                if is_hasty or (is_layered and waiting.masks[block] & mask):
                    _shade(batch, waiting, block, x, y)
                _put(waiting.owners, block, mask, index)
                _put(waiting.draws, block, mask, int(triangle[t.TRIANGLE_DRAW]))
                waiting.masks[block] |= mask
                if is_hasty:
                    mask = _shade(batch, waiting, block, x, y)
            if mask and flags & t.WRITES_DEPTH:
                lanes.store_square(at, pitch, lanes.where(mask, depth, there))


@exact_kernel
def draw_band(batch: Batch, first: int, end: int, waiting: Waiting, band: int) -> None:
    """These pieces' part of the band that starts at a row."""
    is_shaded = False
    for piece in batch.pieces[first:end]:
        if piece[t.TOP] < band + BAND_ROWS and piece[t.BOTTOM] > band:
            draw = batch.draws[piece[t.PIECE_DRAW]]
            is_shaded |= draw[t.FRAGMENT_SHADER] != 0
            for index in range(piece[t.FIRST], piece[t.END]):
                if batch.boxes[index, 1] < band + BAND_ROWS and batch.boxes[index, 3] > band:
                    _fill(batch, waiting, draw, index, band)
    for row in range(BAND_ROWS // BLOCK if is_shaded else 0):
        for column in range(waiting.columns):
            _shade(
                batch, waiting, row * waiting.columns + column, column * BLOCK, band + row * BLOCK
            )
