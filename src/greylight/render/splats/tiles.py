"""Blots to pixels on the CPU: tile by tile, nearest first, until nothing more can show.

A tile's planes lie in one array, and a blot is one flat loop over the rows that it touches. That
is the shape of loop that the compiler turns into wide vector instructions.
"""

from typing import Any, NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.kernels import inlined_kernel, kernel
from greylight.render.splats import blots as b
from greylight.splats.value import LEAST_ALPHA, MOST_ALPHA
from greylight.workers import run_all

SIDE = 16
_AREA = SIDE * SIDE
_X, _Y, _MESH, _CLEAR, _RED, _GREEN, _BLUE, _NEARNESS, _OWNER = (
    np.uint64(plane * _AREA) for plane in range(9)
)
_OPAQUE = 1 / 1024  # of the light: what is left to show can no longer change a byte
_LOOK_EVERY = 32  # blots, whether the whole tile is opaque
_JOBS = 12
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


def _run(blots: b.Blots, mesh_depth: Array | None, image: Array, layer: Array) -> None:
    across, down = (-(-side // SIDE) for side in blots.size)
    boxes, ends = blots.boxes.take(blots.order, axis=0), np.zeros((down, across), np.int64)
    _count(boxes, ends)
    starts = np.append(0, ends.cumsum())
    lists = np.empty(starts[-1], np.uint32)
    _file(boxes, blots.order, starts[:-1].reshape(down, across).copy(), lists)
    depth = np.zeros((0, 0), F) if mesh_depth is None else np.ascontiguousarray(mesh_depth)

    def fill(first: int) -> None:
        tile = np.empty(9 * _AREA, F)
        _fill(blots.table, blots.boxes, lists, starts, first, blots.size, depth, tile, image, layer)

    run_all(fill, range(_JOBS))


@kernel
def _count(boxes: Array, counts: Array) -> None:
    for at in range(len(boxes)):
        for row in range(boxes[at, 1] // SIDE, boxes[at, 3] // SIDE + 1):
            for column in range(boxes[at, 0] // SIDE, boxes[at, 2] // SIDE + 1):
                counts[row, column] += 1


@kernel
def _file(boxes: Array, order: Array, free: Array, lists: Array) -> None:
    for at in range(len(boxes)):
        for row in range(boxes[at, 1] // SIDE, boxes[at, 3] // SIDE + 1):
            for column in range(boxes[at, 0] // SIDE, boxes[at, 2] // SIDE + 1):
                lists[free[row, column]] = order[at]
                free[row, column] += 1


@inlined_kernel
def _fall(power: Any) -> Any:
    """exp(-power) to one part in 2,000, up to 6. Beyond, it stays under 1/255."""
    q = min(power, F(6.0))
    tail = F(0.03029222) + q * (F(-0.00217317) + q * F(7.510013e-5))
    root = F(0.999879) + q * (F(-0.2491945) + q * tail)
    return (root * root) * (root * root)


@inlined_kernel
def _blend(table: Array, at: int, tile: Array, first: int, last: int, deep: bool) -> None:
    blot = table[at]
    x, y, opacity, owner = blot[b.X], blot[b.Y], blot[b.ALPHA], blot[b.OWNER]
    xx, xy, yy = blot[b.XX], blot[b.XY], blot[b.YY]
    near, slope_x, slope_y = blot[b.NEARNESS], blot[b.SLOPE_X], blot[b.SLOPE_Y]
    red, green, blue = blot[b.RED], blot[b.RED + 1], blot[b.RED + 2]
    for p in range(np.uint64(first * SIDE), np.uint64(last * SIDE + SIDE)):
        dx, dy = tile[_X + p] - x, tile[_Y + p] - y
        alpha = min(opacity * _fall(dx * (xx * dx + xy * dy) + yy * dy * dy), F(MOST_ALPHA))
        here = max(near + slope_x * dx + slope_y * dy, F(1e-9))
        shows = (alpha >= F(LEAST_ALPHA)) & (here >= tile[_MESH + p])
        clear = tile[_CLEAR + p]
        share = clear * alpha if shows else F(0.0)
        tile[_CLEAR + p] = clear - share
        tile[_RED + p] += share * red
        tile[_GREEN + p] += share * green
        tile[_BLUE + p] += share * blue
        if deep and clear - share <= F(0.5) < clear:
            tile[_NEARNESS + p], tile[_OWNER + p] = here, owner


@inlined_kernel
def _is_opaque(tile: Array) -> bool:
    open_pixels = 0
    for p in range(np.uint64(_AREA)):
        open_pixels += tile[_CLEAR + p] > F(_OPAQUE)
    return open_pixels == 0


@inlined_kernel
def _clear(tile: Array, left: int, top: int, wide: int, high: int, depth: Array) -> None:
    for cell in range(len(tile)):
        tile[cell] = 0.0
    for y in range(high):
        for x in range(wide):
            p = np.uint64(y * SIDE + x)
            tile[_X + p], tile[_Y + p], tile[_CLEAR + p] = left + x + 0.5, top + y + 0.5, 1.0
            if len(depth) and depth[top + y, left + x] > 0.0:
                tile[_MESH + p] = 1.0 / depth[top + y, left + x]


@inlined_kernel
def _store(
    tile: Array, left: int, top: int, wide: int, high: int, image: Array, layer: Array
) -> None:
    for y in range(high):
        for x in range(wide):
            p = np.uint64(y * SIDE + x)
            clear, color = tile[_CLEAR + p], (tile[_RED + p], tile[_GREEN + p], tile[_BLUE + p])
            if len(layer):
                out = layer[top + y, left + x]
                out[0], out[1], out[2] = color
                out[3], out[4], out[5] = 1.0 - clear, tile[_NEARNESS + p], tile[_OWNER + p]
                continue
            for k in range(3):
                mixed = color[k] * F(255.0) + clear * image[top + y, left + x, k]
                image[top + y, left + x, k] = np.int32(min(mixed + F(0.5), F(255.0)))


@kernel
def _fill(
    table: Array, boxes: Array, lists: Array, starts: Array, first: int, size: tuple[int, int],
    depth: Array, tile: Array, image: Array, layer: Array,
) -> None:  # fmt: skip
    across = (size[0] + SIDE - 1) // SIDE
    for number in range(first, len(starts) - 1, _JOBS):
        if starts[number] == starts[number + 1]:
            continue
        left, top = number % across * SIDE, number // across * SIDE
        wide, high = min(size[0] - left, SIDE), min(size[1] - top, SIDE)
        _clear(tile, left, top, wide, high, depth)
        for slot in range(starts[number], starts[number + 1]):
            at = lists[slot]
            from_row, to_row = max(boxes[at, 1] - top, 0), min(boxes[at, 3] - top, SIDE - 1)
            if len(layer):
                _blend(table, at, tile, from_row, to_row, True)
            else:
                _blend(table, at, tile, from_row, to_row, False)
            if slot % _LOOK_EVERY == 0 and _is_opaque(tile):
                break
        _store(tile, left, top, wide, high, image, layer)
