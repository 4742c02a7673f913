"""Blending a tile's blots, and going over them again for the gradient, 4×4 pixels at a time.

A tile is 8×8 such blocks, so a set of them is the bits of one integer.
"""

from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import inlined_kernel, kernel
from greylight.lanes import (
    Lanes,
    bits_less,
    if_less,
    load,
    lowest_bit,
    root,
    spread,
    store,
    sums,
)
from greylight.splats.value import MOST_ALPHA
from greylight.train.splats.cloud import ROBUST_ABOVE
from greylight.train.splats.raster import projection as p
from greylight.train.splats.raster.projection import LEAST_POWER, PAIR_BITS, TILE

BLOCKS, PLANES = 64, 8
COVERED = 1 / 512  # a block is finished when less than this shows through all its pixels
# A pair's sums: of the gradient of its exponent times 1, dx, dy, dx², dx dy and dy²; of its
# colour's gradient; of its weight in the pixels, and of that times their squared error.
BY_POWER, BY_X, BY_Y, BY_XX, BY_XY, BY_YY, BY_RED, BY_GREEN, BY_BLUE, WEIGHT, BLAME = range(11)
# A block's planes. The colour gives way to its gradient, and the picture to the squared error.
_RED, _GREEN, _BLUE, _CLEAR, _WANTED = range(5)
_ERROR, _BEHIND = _WANTED, _WANTED + 1

_BLOCK, _PIXEL = np.arange(BLOCKS)[:, None], np.arange(16)
_XS = (_BLOCK % 8 * 4 + _PIXEL % 4 + 0.5).astype(np.float32)
_YS = (_BLOCK // 8 * 4 + _PIXEL // 4 + 0.5).astype(np.float32)
_MIDDLE_XS, _MIDDLE_YS = _XS.mean(axis=1), _YS.mean(axis=1)
_EXP = tuple(
    np.polynomial.Chebyshev.interpolate(lambda x: np.exp(x / 4), 5, (LEAST_POWER, 0))
    .convert(kind=np.polynomial.Polynomial)
    .coef.tolist()
)


class Pairs(NamedTuple):
    blots: Array  # (N, 16)
    keys: Array  # (P,) uint64, sorted
    starts: Array  # (tiles + 1,): where each tile's keys begin
    owners: Array  # (P,) by pair: its blot
    painted: Array  # (P,) by pair: the blocks that it showed in
    totals: Array  # (P, 16) by pair: its sums, if it showed


@inlined_kernel
def _alpha(blot: Array, dx: Lanes, dy: Lanes) -> Lanes:
    slant = dx * (np.float32(0.5) * blot[p.XX]) + dy * blot[p.XY]
    power = blot[p.LOG_OPACITY] - dy * dy * (np.float32(0.5) * blot[p.YY]) - dx * slant
    square = power * power
    high = _EXP[2] + power * _EXP[3] + square * (_EXP[4] + power * _EXP[5])
    quarter = _EXP[0] + power * _EXP[1] + square * high
    half = quarter * quarter
    alpha = half * half
    return if_less(power, LEAST_POWER, 0.0, if_less(alpha, MOST_ALPHA, alpha, MOST_ALPHA))


@inlined_kernel
def _blocks_under(blot: Array, left: int, top: int) -> int:
    """Those in both its box and the slanted band that holds its ellipse."""
    x0, x1 = max(int(blot[p.LEFT]) - left, 0) >> 2, min(int(blot[p.RIGHT]) - left, TILE - 1) >> 2
    y0, y1 = max(int(blot[p.TOP]) - top, 0) >> 2, min(int(blot[p.BOTTOM]) - top, TILE - 1) >> 2
    box = ((2 << x1) - (1 << x0)) * 0x0101010101010101 & ((256 << 8 * y1) - (1 << 8 * y0))
    slant, band = blot[p.SLANT], 0
    half = blot[p.BREADTH] + 1.5 * (1 + abs(slant))
    middle = blot[p.X] - left - slant * (blot[p.Y] - top)
    for part in range(4):
        off = load(_MIDDLE_XS, part) - load(_MIDDLE_YS, part) * slant - middle
        band |= bits_less(off * off, half * half) << 16 * part
    return box & band


@inlined_kernel
def _blend(pairs: Pairs, tile: int, left: int, top: int, state: Array) -> int:
    """Fill the colour and clear planes. Returns the end of the keys that were needed."""
    for block in range(BLOCKS):
        for plane in range(_WANTED):
            store(state, PLANES * block + plane, spread(plane == _CLEAR))
    unfinished = -1
    for index in range(pairs.starts[tile], pairs.starts[tile + 1]):
        pair = np.int64(pairs.keys[index]) & (1 << PAIR_BITS) - 1
        blot = pairs.blots[pairs.owners[pair]]
        blocks, painted = _blocks_under(blot, left, top) & unfinished, 0
        x, y = spread(blot[p.X] - np.float32(left)), spread(blot[p.Y] - np.float32(top))
        red, green, blue = spread(blot[p.RED]), spread(blot[p.GREEN]), spread(blot[p.BLUE])
        while blocks:
            block = lowest_bit(blocks)
            blocks &= blocks - 1
            at = PLANES * block
            clear = load(state, at + _CLEAR)
            weight = _alpha(blot, load(_XS, block) - x, load(_YS, block) - y) * clear
            store(state, at + _RED, load(state, at + _RED) + weight * red)
            store(state, at + _GREEN, load(state, at + _GREEN) + weight * green)
            store(state, at + _BLUE, load(state, at + _BLUE) + weight * blue)
            store(state, at + _CLEAR, clear - weight)
            painted |= np.int64(bits_less(0.0, weight) != 0) << block
            unfinished ^= np.int64(bits_less(COVERED, clear - weight) == 0) << block
        pairs.painted[pair] = painted
        if not unfinished:
            return index + 1
    return pairs.starts[tile + 1]


@inlined_kernel
def _place(x: int, y: int) -> tuple[int, int]:
    """The first plane of a pixel's block, and its lane."""
    return PLANES * ((y >> 2) * 8 + (x >> 2)), (y & 3) * 4 + (x & 3)


@inlined_kernel
def _compare(pixels: Array, background: Vec3, left: int, top: int, state: Array) -> None:
    """Turn the blended planes into those that `_retrace` starts from."""
    height, width = pixels.shape[:2]
    for y in range(min(TILE, height - top)):
        for x in range(min(TILE, width - left)):
            at, lane = _place(x, y)
            for channel in range(4):
                state[at + _WANTED + channel, lane] = pixels[top + y, left + x, channel]
    for block in range(BLOCKS):
        at, error, behind = PLANES * block, spread(0.0), spread(0.0)
        clear, wanted_clear = (
            load(state, at + _CLEAR),
            1 - load(state, at + _WANTED + 3) * (1 / 255),
        )
        for channel in range(3):
            shown = load(state, at + channel) + clear * background[channel]
            wanted = load(state, at + _WANTED + channel) * (1 / 255)
            off = shown - wanted - wanted_clear * background[channel]
            off = if_less(load(_XS, block), width - left, off, 0.0)
            off = if_less(load(_YS, block), height - top, off, 0.0)
            gradient = off / root(1 + off * off * ROBUST_ABOVE**-2)
            store(state, at + channel, gradient)
            error, behind = error + gradient * gradient, behind + gradient * shown
        store(state, at + _ERROR, error)
        store(state, at + _BEHIND, behind)
        store(state, at + _CLEAR, spread(1.0))


@inlined_kernel
def _retrace(blot: Array, blocks: int, left: int, top: int, state: Array) -> Lanes:
    """A pair's sums. `_BEHIND` is the colour still to come, dotted with the pixel's gradient."""
    x, y = spread(blot[p.X] - np.float32(left)), spread(blot[p.Y] - np.float32(top))
    red, green, blue = spread(blot[p.RED]), spread(blot[p.GREEN]), spread(blot[p.BLUE])
    by_power = by_x = by_y = by_xx = by_xy = by_yy = spread(0.0)
    by_red = by_green = by_blue = weights = blame = spread(0.0)
    while blocks:
        block = lowest_bit(blocks)
        blocks &= blocks - 1
        at, dx, dy = PLANES * block, load(_XS, block) - x, load(_YS, block) - y
        alpha, clear = _alpha(blot, dx, dy), load(state, at + _CLEAR)
        weight = alpha * clear
        r, g, b = load(state, at + _RED), load(state, at + _GREEN), load(state, at + _BLUE)
        own = weight * (r * red + g * green + b * blue)
        behind = load(state, at + _BEHIND) - own
        store(state, at + _BEHIND, behind)
        store(state, at + _CLEAR, clear - weight)
        gain = if_less(alpha, MOST_ALPHA, own - behind * (alpha / (1 - alpha)), 0.0)
        gain_x, gain_y = gain * dx, gain * dy
        by_power, by_x, by_y = by_power + gain, by_x + gain_x, by_y + gain_y
        by_xx, by_xy, by_yy = by_xx + gain_x * dx, by_xy + gain_x * dy, by_yy + gain_y * dy
        by_red, by_green, by_blue = by_red + weight * r, by_green + weight * g, by_blue + weight * b
        weights, blame = weights + weight, blame + weight * load(state, at + _ERROR)
    return sums(
        (by_power, by_x, by_y, by_xx, by_xy, by_yy, by_red, by_green, by_blue, weights, blame)
    )


@kernel
def draw_tiles(pairs: Pairs, tiles: Array, state: Array, picture: Array) -> None:
    """Into an (H, W, 4) premultiplied picture. `state` is (BLOCKS × PLANES, 16) of scratch."""
    height, width = picture.shape[:2]
    across = (width + TILE - 1) // TILE
    for tile in tiles:
        left, top = tile % across * TILE, tile // across * TILE
        _blend(pairs, tile, left, top, state)
        for y in range(min(TILE, height - top)):
            for x in range(min(TILE, width - left)):
                at, lane = _place(x, y)
                for channel in range(3):
                    picture[top + y, left + x, channel] = state[at + channel, lane]
                picture[top + y, left + x, 3] = 1 - state[at + _CLEAR, lane]


@kernel
def compare_tiles(
    pairs: Pairs, tiles: Array, state: Array, pixels: Array, background: Vec3
) -> None:
    """Fill the pairs' totals. The loss is of single pixels, so a tile need wait for no other."""
    across = (pixels.shape[1] + TILE - 1) // TILE
    for tile in tiles:
        left, top = tile % across * TILE, tile // across * TILE
        end = _blend(pairs, tile, left, top, state)
        _compare(pixels, background, left, top, state)
        for index in range(pairs.starts[tile], end):
            pair = np.int64(pairs.keys[index]) & (1 << PAIR_BITS) - 1
            blot, blocks = pairs.blots[pairs.owners[pair]], pairs.painted[pair]
            if blocks:
                store(pairs.totals, pair, _retrace(blot, blocks, left, top, state))
