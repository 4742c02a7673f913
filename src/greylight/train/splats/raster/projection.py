"""From splats to blots, their ellipses on the screen, and to the tiles that each one touches."""

import math
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import inlined_kernel, kernel
from greylight.light.vectors import along, dot, row, scale, sub
from greylight.splats.value import BLUR_PX2, JACOBIAN_MARGIN, LEAST_ALPHA
from greylight.train.splats.cloud import COLOR, OPACITY, POSITION, ROTATION, SCALE
from greylight.train.splats.raster.shading import tint
from greylight.train.splats.views import Pinhole

TILE = 32
# A blot's row. XX to YY are its inverse covariance; LEFT to BOTTOM the first and last pixels.
X, Y, XX, XY, YY, LOG_OPACITY, RED, GREEN, BLUE, SLANT, BREADTH, DEPTH = range(12)
LEFT, TOP, RIGHT, BOTTOM = range(12, 16)
LEAST_POWER = math.log(LEAST_ALPHA)
MOST_SIGMAS = math.sqrt(-2 * LEAST_POWER)
# A sort key is a tile, a depth and a pair: one blot in one tile.
PAIR_BITS, DEPTH_BITS = 25, 25
MOST_TILES = 1 << 64 - PAIR_BITS - DEPTH_BITS
_DEPTH_SHIFT = 3  # what is kept of a float32: 20 bits of fraction and 5 of exponent


class Sight(NamedTuple):
    """A splat's centre as a camera has it."""

    offset: Vec3  # from the eye
    depth: float
    slope: tuple[float, float]  # right and down, over the depth
    held: tuple[float, float]  # the same, kept near the frustum


@inlined_kernel
def _held(slope: float, camera: Pinhole, axis: int) -> float:
    side, centre, focal = camera.size[axis], camera.centre[axis], camera.focal[axis]
    margin = JACOBIAN_MARGIN * side
    return min(max(slope, (-margin - centre) / focal), (side + margin - centre) / focal)


@inlined_kernel
def sight_of(values: Array, splat: int, camera: Pinhole) -> Sight:
    offset = sub(row(values, splat, POSITION), camera.eye)
    depth = dot(offset, camera.forward)
    x, y = dot(offset, camera.right) / depth, dot(offset, camera.down) / depth
    return Sight(offset, depth, (x, y), (_held(x, camera, 0), _held(y, camera, 1)))


@inlined_kernel
def jacobian(sight: Sight, camera: Pinhole) -> tuple[Vec3, Vec3]:
    """The pixels right, and down, for a move in the world."""
    x = along(camera.right, camera.forward, -sight.held[0])
    y = along(camera.down, camera.forward, -sight.held[1])
    return scale(x, camera.focal[0] / sight.depth), scale(y, camera.focal[1] / sight.depth)


@inlined_kernel
def axes_of(values: Array, splat: int) -> tuple[Vec3, Vec3, Vec3]:
    """Each as long as its standard deviation."""
    w, (x, y, z) = np.float64(values[splat, ROTATION]), row(values, splat, ROTATION + 1)
    a, b, c = row(values, splat, SCALE)
    return (
        scale((0.5 - y * y - z * z, x * y + w * z, x * z - w * y), 2 * a),
        scale((x * y - w * z, 0.5 - x * x - z * z, y * z + w * x), 2 * b),
        scale((x * z + w * y, y * z - w * x, 0.5 - x * x - y * y), 2 * c),
    )


@inlined_kernel
def on_axes(axes: tuple[Vec3, Vec3, Vec3], way: Vec3) -> Vec3:
    return dot(axes[0], way), dot(axes[1], way), dot(axes[2], way)


@inlined_kernel
def _is_outside(sight: Sight, largest: float, camera: Pinhole, axis: int) -> bool:
    """By a bound that needs no covariance."""
    focal, half = camera.focal[axis], camera.size[axis] / 2
    sigma = largest * focal / sight.depth * (1 + abs(sight.held[axis])) + math.sqrt(BLUR_PX2)
    return abs(sight.slope[axis] * focal + camera.centre[axis] - half) > half + MOST_SIGMAS * sigma


@inlined_kernel
def tiles_of(blots: Array, blot: int) -> tuple[int, int, int, int]:
    """The first and the end of its columns of tiles, and of its rows."""
    left, right = int(blots[blot, LEFT]) // TILE, int(blots[blot, RIGHT]) // TILE
    return left, right + 1, int(blots[blot, TOP]) // TILE, int(blots[blot, BOTTOM]) // TILE + 1


@kernel
def project(
    values: Array, harmonics: Array, camera: Pinhole, first: int, end: int,
    blots: Array, sources: Array,
) -> tuple[int, int]:  # fmt: skip
    """Write the blots of a range of splats from row `first` on. Returns their end and pairs."""
    blot, pairs = first, 0
    for splat in range(first, end):
        sight, opacity = sight_of(values, splat, camera), values[splat, OPACITY]
        if not (sight.depth > camera.near and opacity >= LEAST_ALPHA):
            continue
        largest = max(row(values, splat, SCALE))
        if _is_outside(sight, largest, camera, 0) or _is_outside(sight, largest, camera, 1):
            continue
        axes, (rightward, downward) = axes_of(values, splat), jacobian(sight, camera)
        u, v = on_axes(axes, rightward), on_axes(axes, downward)
        xx, xy, yy = dot(u, u) + BLUR_PX2, dot(u, v), dot(v, v) + BLUR_PX2
        x = sight.slope[0] * camera.focal[0] + camera.centre[0]
        y = sight.slope[1] * camera.focal[1] + camera.centre[1]
        power = math.log(opacity)
        reach = 2 * (power - LEAST_POWER)  # squared, in standard deviations
        wide, high = math.sqrt(reach * xx), math.sqrt(reach * yy)
        left, top = max(np.ceil(x - wide - 0.5), 0.0), max(np.ceil(y - high - 0.5), 0.0)
        right = min(np.floor(x + wide - 0.5), camera.size[0] - 1.0)
        bottom = min(np.floor(y + high - 0.5), camera.size[1] - 1.0)
        if not (left <= right and top <= bottom):
            continue
        area = xx * yy - xy * xy
        way = scale(sight.offset, 1 / math.sqrt(dot(sight.offset, sight.offset)))
        added, out = tint(harmonics, splat, way), blots[blot]
        for channel in range(3):
            out[RED + channel] = max(values[splat, COLOR + channel] + added[channel], 0.0)
        out[X], out[Y], out[XX], out[XY], out[YY] = x, y, yy / area, -xy / area, xx / area
        out[LOG_OPACITY], out[DEPTH] = power, sight.depth / camera.near
        out[SLANT], out[BREADTH] = xy / yy, math.sqrt(reach * area / yy)
        out[LEFT], out[TOP], out[RIGHT], out[BOTTOM] = left, top, right, bottom
        x0, x1, y0, y1 = tiles_of(blots, blot)
        sources[blot] = splat
        blot, pairs = blot + 1, pairs + (x1 - x0) * (y1 - y0)
    return blot, pairs


@kernel
def list_pairs(
    blots: Array, first: int, end: int, pair: int, across: int, keys: Array, owners: Array
) -> None:
    """Number the pairs of a range of blots from `pair` on, and write each one's key and blot."""
    one = np.float32(1).view(np.int32)
    for blot in range(first, end):
        bits = max(int(np.float32(blots[blot, DEPTH]).view(np.int32) - one), 0)
        depth = min(bits >> _DEPTH_SHIFT, (1 << DEPTH_BITS) - 1)
        x0, x1, y0, y1 = tiles_of(blots, blot)
        for y in range(y0, y1):
            for tile in range(y * across + x0, y * across + x1):
                keys[pair] = (tile << DEPTH_BITS | depth) << PAIR_BITS | pair
                owners[pair] = blot
                pair += 1
