"""Blots to pixels on the CPU: tile by tile, nearest first, until nothing more can show.

A tile is 8 × 8 blocks of 4 × 4 pixels. A blot is blended into one block at a time, and passes over
those that are opaque already.
"""

from typing import Any, NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.kernels import inlined_kernel, kernel
from greylight.lanes import (
    ACROSS,
    DOWN,
    WIDTH,
    Lanes,
    bits_less,
    greatest,
    lanes_of,
    least,
    load,
    lowest_bit,
    spread,
    store,
    where,
)
from greylight.native import prefetch
from greylight.render.splats import blots as b
from greylight.splats.value import LEAST_ALPHA, MOST_ALPHA
from greylight.workers import CORES, run_all, spans

SIDE = 32
_BLOCKS = 64
_MESH, _CLEAR, _RED, _GREEN, _BLUE, _NEARNESS, _OWNER, _PLANES = range(8)  # of each block
_OPAQUE = 1 / 1024  # of the light: what is left to show can no longer change a byte
_JOBS = 23
_AHEAD = 12  # blots: in order of depth, each is far from the last in memory
F = np.float32


class Layer(NamedTuple):
    """The splats alone, as far as no mesh hides them."""

    color: Array  # (H, W, 3) float32 sRGB, times alpha
    alpha: Array  # (H, W) float32
    depth: Array  # (H, W) float32, at which half the light is stopped; else inf
    ids: Array  # (H, W) int32, of the cloud at that depth; else 0


def paint(blots: b.Blots, mesh_depth: Array | None, image: Array) -> None:
    """Over (H, W, 4) bytes, whose alpha stays. `mesh_depth` is (H, W) float32, and 0 for sky."""
    _run(blots, mesh_depth, image, np.zeros((0, 0, 6), F))


def layer_of(blots: b.Blots, mesh_depth: Array | None) -> Layer:
    out = np.zeros((*blots.size[::-1], 6), F)
    _run(blots, mesh_depth, np.zeros((0, 0, 4), np.uint8), out)
    depth = np.divide(1, out[..., 4], out=np.full(out.shape[:2], np.inf, F), where=out[..., 4] > 0)
    return Layer(out[..., :3], out[..., 3], depth, out[..., 5].astype(np.int32))


def _lists(blots: b.Blots) -> tuple[Array, Array]:
    """What `_file` lists, tile after tile, and where each tile's part starts."""
    across, down = (-(-side // SIDE) for side in blots.size)
    runs = spans(len(blots.order), len(blots.order) // CORES + 1)
    boxes = blots.boxes.view(np.int64).take(blots.order, axis=0).view(np.int16)
    counts = np.zeros((len(runs), down, across), np.int64)
    run_all(lambda n: _count(boxes[runs[n]], counts[n]), range(len(runs)))
    starts = np.append(0, counts.sum(0).cumsum())
    free = starts[:-1].reshape(down, across) + counts.cumsum(0) - counts  # after the nearer runs'
    lists = np.empty((starts[-1], 2), np.int64)
    run_all(lambda n: _file(boxes[runs[n]], blots.order[runs[n]], free[n], lists), range(len(runs)))
    return lists, starts


def _run(blots: b.Blots, mesh_depth: Array | None, image: Array, layer: Array) -> None:
    lists, starts = _lists(blots)
    depth = np.zeros((0, 0), F) if mesh_depth is None else np.ascontiguousarray(mesh_depth)

    def fill(first: int) -> None:
        tile = np.empty((_BLOCKS, _PLANES, WIDTH), F)
        _fill(blots.table, lists, starts, first, blots.size, depth, tile, image, layer)

    run_all(fill, range(_JOBS))


@inlined_kernel
def _tiles(first: int, last: int) -> range:
    return range(np.uint64(first) // np.uint64(SIDE), np.uint64(last + SIDE) // np.uint64(SIDE))


@kernel
def _count(boxes: Array, counts: Array) -> None:
    for at in range(len(boxes)):
        box = boxes[at]
        for row in _tiles(box[1], box[3]):
            for column in _tiles(box[0], box[2]):
                counts[row, column] += 1


@inlined_kernel
def _run_of(first: int, last: int, tile: int, bits: int) -> int:
    """So many bits for each of a tile's rows or columns of blocks that these pixels touch."""
    start: Any = np.int64(tile) * SIDE
    first, last = max(first - start >> 2, 0), min(last - start >> 2, 7)
    return (1 << bits * last << bits) - (1 << bits * first)


@kernel
def _file(boxes: Array, order: Array, free: Array, lists: Array) -> None:
    """Each tile lists its blots' numbers, and a bit for each block that they may touch."""
    for at in range(len(boxes)):
        box = boxes[at]
        for row in _tiles(box[1], box[3]):
            rows = _run_of(box[1], box[3], row, 8) & 0x0101010101010101
            for column in _tiles(box[0], box[2]):
                entry = lists[np.uint64(free[row, column])]
                entry[0], entry[1] = order[at], rows * _run_of(box[0], box[2], column, 1)
                free[row, column] += 1


@inlined_kernel
def _fall(power: Lanes) -> Lanes:
    """exp(-power) to one part in 2,000, up to 6. Beyond, it stays under 1/255."""
    q = least(power, 6.0)
    root = 0.999879 + q * (-0.2491945 + q * (0.03029222 + q * (-0.00217317 + q * 7.510013e-5)))
    return (root * root) * (root * root)


@inlined_kernel
def _blend(blot: Array, block: Array, left: int, top: int, deep: bool) -> bool:
    """Returns whether the block is now opaque."""
    dx = lanes_of(ACROSS) + (F(left) + F(0.5) - blot[b.X])
    dy = lanes_of(DOWN) + (F(top) + F(0.5) - blot[b.Y])
    power = dx * (blot[b.XX] * dx + blot[b.XY] * dy) + blot[b.YY] * dy * dy
    alpha = least(blot[b.ALPHA] * _fall(power), MOST_ALPHA)
    here = greatest(blot[b.NEARNESS] + blot[b.SLOPE_X] * dx + blot[b.SLOPE_Y] * dy, 1e-9)
    hidden, clear = (
        bits_less(alpha, LEAST_ALPHA) | bits_less(here, load(block, _MESH)),
        load(block, _CLEAR),
    )
    share = where(hidden, 0.0, clear * alpha)
    store(block, _CLEAR, clear - share)
    for channel in range(3):
        store(block, _RED + channel, load(block, _RED + channel) + share * blot[b.RED + channel])
    if deep:
        halved = bits_less(0.5, clear) & ~bits_less(0.5, clear - share)
        store(block, _NEARNESS, where(halved, here, load(block, _NEARNESS)))
        store(block, _OWNER, where(halved, blot[b.OWNER], load(block, _OWNER)))
    return not bits_less(_OPAQUE, clear - share)


@inlined_kernel
def _place(x: int, y: int) -> tuple[int, int]:
    """A pixel's block in its tile, and its lane."""
    return (y >> 2) * 8 + (x >> 2), (y & 3) * 4 + (x & 3)


@inlined_kernel
def _clear(tile: Array, left: int, top: int, wide: int, high: int, depth: Array) -> None:
    for row in range(_BLOCKS * _PLANES):
        store(tile, row, spread(1.0 if row % _PLANES == _CLEAR else 0.0))
    for y in range(high if len(depth) else 0):
        for x in range(wide):
            block, lane = _place(x, y)
            if depth[top + y, left + x] > 0.0:
                tile[block, _MESH, lane] = 1.0 / depth[top + y, left + x]


@inlined_kernel
def _store(
    tile: Array, left: int, top: int, wide: int, high: int, image: Array, layer: Array
) -> None:
    for y in range(high):
        for x in range(wide):
            block, lane = _place(x, y)
            own = tile[block, :, lane]
            if len(layer):
                out = layer[top + y, left + x]
                out[0], out[1], out[2] = own[_RED], own[_GREEN], own[_BLUE]
                out[3], out[4], out[5] = 1.0 - own[_CLEAR], own[_NEARNESS], own[_OWNER]
                continue
            for k in range(3):
                mixed = own[_RED + k] * F(255.0) + own[_CLEAR] * image[top + y, left + x, k]
                image[top + y, left + x, k] = np.int32(min(mixed + F(0.5), F(255.0)))


@kernel
def _fill(
    table: Array, lists: Array, starts: Array, first: int, size: tuple[int, int], depth: Array,
    tile: Array, image: Array, layer: Array,
) -> None:  # fmt: skip
    across = (size[0] + SIDE - 1) // SIDE
    for number in range(first, len(starts) - 1, _JOBS):
        if starts[number] == starts[number + 1]:
            continue
        left, top = number % across * SIDE, number // across * SIDE
        wide, high, opaque = min(size[0] - left, SIDE), min(size[1] - top, SIDE), 0
        _clear(tile, left, top, wide, high, depth)
        for slot in range(starts[number], starts[number + 1]):
            entry, coming = lists[slot], lists[min(slot + _AHEAD, len(lists) - 1)]
            prefetch(table[coming[0] if coming[1] & ~opaque else 0])
            blocks = entry[1] & ~opaque
            while blocks:
                block = lowest_bit(blocks)
                x, y = left + (block & 7) * 4, top + (block >> 3) * 4
                opaque |= _blend(table[entry[0]], tile[block], x, y, len(layer) > 0) << block
                blocks &= blocks - 1
        _store(tile, left, top, wide, high, image, layer)
