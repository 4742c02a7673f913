"""From a blot's sums back to its splat's gradient, and at once a step of Adam, if it showed.

The gradient is of the logarithms of scales, the logit of opacity, and the position in units of the
splat's own size. So one set of rates serves a pebble and the sky, in a scene of any unit.
"""

import math

from greylight.arrays import Array, Vec3
from greylight.kernels import inlined_kernel, kernel
from greylight.lanes import Lanes, lane, lanes_of, load, root, spread, store
from greylight.light.vectors import add, along, dot, row, scale
from greylight.train.splats import cloud as c
from greylight.train.splats.cloud import Cloud
from greylight.train.splats.raster import projection as p
from greylight.train.splats.raster import tiles as t
from greylight.train.splats.raster.projection import axes_of, jacobian, on_axes, sight_of
from greylight.train.splats.raster.shading import way_gradient, weights_from
from greylight.train.splats.raster.tiles import Pairs
from greylight.train.splats.views import Pinhole


@inlined_kernel
def _cross(a: Vec3, b: Vec3) -> Vec3:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined_kernel
def _combined(axes: tuple[Vec3, Vec3, Vec3], shares: Vec3) -> Vec3:
    return along(along(scale(axes[0], shares[0]), axes[1], shares[1]), axes[2], shares[2])


@inlined_kernel
def _shape_gradients(
    values: Array, splat: int, camera: Pinhole, blot: Array, total: Lanes
) -> tuple[Vec3, Vec3, Vec3, float]:
    """Of the position, the log scales and a small turn; and the greater variance on the screen."""
    sight, axes = sight_of(values, splat, camera), axes_of(values, splat)
    rightward, downward = jacobian(sight, camera)
    u, v = on_axes(axes, rightward), on_axes(axes, downward)
    xx, xy, yy = blot[p.XX], blot[p.XY], blot[p.YY]
    # With the inverse covariance K and the second moments S, the covariance's is K S K / 2.
    ku, kv = along(scale(u, xx), v, xy), along(scale(u, xy), v, yy)
    su = along(scale(ku, lane(total, t.BY_XX)), kv, lane(total, t.BY_XY))
    sv = along(scale(ku, lane(total, t.BY_XY)), kv, lane(total, t.BY_YY))
    by_u, by_v = along(scale(su, xx), sv, xy), along(scale(su, xy), sv, yy)
    by_scale = (
        by_u[0] * u[0] + by_v[0] * v[0],
        by_u[1] * u[1] + by_v[1] * v[1],
        by_u[2] * u[2] + by_v[2] * v[2],
    )
    by_rightward, by_downward = _combined(axes, by_u), _combined(axes, by_v)
    by_turn = add(_cross(by_rightward, rightward), _cross(by_downward, downward))

    by_x = xx * lane(total, t.BY_X) + xy * lane(total, t.BY_Y)
    by_y = xy * lane(total, t.BY_X) + yy * lane(total, t.BY_Y)
    by_x -= (sight.held[0] == sight.slope[0]) * dot(by_rightward, camera.forward) / sight.depth
    by_y -= (sight.held[1] == sight.slope[1]) * dot(by_downward, camera.forward) / sight.depth
    by_x, by_y = by_x * camera.focal[0], by_y * camera.focal[1]
    by_depth = -by_x * sight.slope[0] - by_y * sight.slope[1] - sum(by_scale)
    by_position = _combined((camera.right, camera.down, camera.forward), (by_x, by_y, by_depth))
    return scale(by_position, 1 / sight.depth), by_scale, by_turn, max(dot(u, u), dot(v, v))


@inlined_kernel
def _constrain(own: Array, leash: Array) -> None:
    if leash[3] > 0:
        off = own[0] - leash[0], own[1] - leash[1], own[2] - leash[2]
        beyond = max(1 - leash[3] / math.sqrt(dot(off, off)), 0.0)
        for k in range(3):
            own[c.POSITION + k] -= beyond * off[k]
            own[c.SCALE + k] = min(own[c.SCALE + k], leash[3])
    w, x, y, z = own[c.ROTATION], own[c.ROTATION + 1], own[c.ROTATION + 2], own[c.ROTATION + 3]
    unit = 1 / math.sqrt(w * w + x * x + y * y + z * z)
    for k in range(c.ROTATION, c.OPACITY):
        own[k] *= unit
    least = c.LEAST_SCALE * max(own[c.SCALE], own[c.SCALE + 1], own[c.SCALE + 2])
    for k in range(c.SCALE, c.ROTATION):
        own[k] = max(own[k], least)
    own[c.OPACITY] = min(max(own[c.OPACITY], c.OPACITY_LIMITS[0]), c.OPACITY_LIMITS[1])


@inlined_kernel
def _step(
    cloud: Cloud, splat: int, camera: Pinhole, blot: Array, total: Lanes, rates: Array
) -> None:
    values, harmonics, moments, tallies, leashes = cloud
    by_position, by_scale, by_turn, variance = _shape_gradients(values, splat, camera, blot, total)
    by_color = (
        lane(total, t.BY_RED) if blot[p.RED] > 0 else 0.0,
        lane(total, t.BY_GREEN) if blot[p.GREEN] > 0 else 0.0,
        lane(total, t.BY_BLUE) if blot[p.BLUE] > 0 else 0.0,
    )
    offset = sight_of(values, splat, camera).offset
    nearness = 1 / math.sqrt(dot(offset, offset))
    way = scale(offset, nearness)
    by_way = way_gradient(harmonics, splat, way, by_color)
    by_position = along(by_position, along(by_way, way, -dot(by_way, way)), nearness)

    scales, opacity = row(values, splat, c.SCALE), values[splat, c.OPACITY]
    size = (sum(scales) - min(scales)) / 2
    w, vector = values[splat, c.ROTATION], row(values, splat, c.ROTATION + 1)
    by_vector = scale(along(_cross(by_turn, vector), by_turn, w), 2.0)
    by_rotation = -2 * dot(by_turn, vector), by_vector[0], by_vector[1], by_vector[2]
    by_opacity = lane(total, t.BY_POWER) * (1 - opacity)
    by_look = by_opacity, by_color[0], by_color[1], by_color[2], 1.0
    gradient = lanes_of(scale(by_position, size) + by_scale + by_rotation + by_look)
    sizes, rest = (size, size, size), (1, 1, 1, 1, opacity * (1 - opacity), 1, 1, 1)
    pace = lanes_of(sizes + scales + rest)

    mean = load(moments, 2 * splat) * c.MEAN_DECAY + gradient * (1 - c.MEAN_DECAY)
    square = load(moments, 2 * splat + 1) * c.SQUARE_DECAY
    square += (gradient * gradient + c.EPSILON**2) * (1 - c.SQUARE_DECAY)
    store(moments, 2 * splat, mean)
    store(moments, 2 * splat + 1, square)
    gain = root(lane(square, c.UNIT) / square)
    move = mean * (1 / lane(mean, c.UNIT)) * gain * pace * load(rates, 0)
    store(values, splat, load(values, splat) - move)
    _constrain(values[splat], leashes[splat])
    # The harmonics share their colour's second moment and keep no mean, which saves 2/3 of memory.
    weights, scaled_gradient = weights_from(way) * load(rates, 1), gradient * gain
    for channel in range(3):
        at = 3 * splat + channel
        change = weights * lane(scaled_gradient, c.COLOR + channel)
        store(harmonics, at, load(harmonics, at) - change)
    tallies[splat, c.SHOWN] += lane(total, t.WEIGHT)
    tallies[splat, c.BLAMED] += lane(total, t.BLAME) * variance / (variance + c.FINEST_PX2)


@kernel
def descend(
    cloud: Cloud, camera: Pinhole, pairs: Pairs, sources: Array, first: int, end: int, rates: Array
) -> None:
    """For the splats of a range of pairs, in which each blot's lie together."""
    total, showed = spread(0.0), False
    for pair in range(first, end):
        if pairs.painted[pair]:
            total, showed = total + load(pairs.totals, pair), True
        blot = pairs.owners[pair]
        if showed and (pair + 1 == end or pairs.owners[pair + 1] != blot):
            _step(cloud, sources[blot], camera, pairs.blots[blot], total, rates)
            total, showed = spread(0.0), False
