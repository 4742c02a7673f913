"""What one lamp sees: a coarse depth map, which an edit traces again only where it reaches."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import kernel
from greylight.light.doors import any_door
from greylight.light.embree import Rays, blocked, nearest
from greylight.light.vectors import dot, mean, row, scale
from greylight.scene.lamps import CONE_AXIS, CONE_OFFSET, POSITION, POWER

SIGHT_SIDE = 160  # texels across an octahedral map
TEXEL_RADIANS = math.sqrt(4 * math.pi) / SIGHT_SIDE
NEAREST_M2 = 0.01  # a point light's singularity is capped at 10 cm
LANDINGS_EVERY = 13
MOST_CHANGES = 12  # boxes; with more, a ray costs less than the test of whether it needs one
CHANGE_MARGIN_M = 0.05
EVERYWHERE = np.array([[[-1e9] * 3, [1e9] * 3]])


def _directions() -> Array:
    steps = (np.arange(SIGHT_SIDE) + 0.5) * 2 / SIGHT_SIDE - 1
    x, z = np.tile(steps, SIGHT_SIDE), np.repeat(steps, SIGHT_SIDE)
    y = 1 - np.abs(x) - np.abs(z)
    folded = np.copysign(1 - np.abs(z), x), y, np.copysign(1 - np.abs(x), z)
    ways = np.where(y < 0, folded, (x, y, z)).T
    return np.ascontiguousarray(ways / np.linalg.norm(ways, axis=1, keepdims=True))


DIRECTIONS = _directions()  # (side², 3), of each texel


class Obstacles(NamedTuple):
    lasting: Rays  # without the props that can break
    whole: Rays  # with them
    doors: Array


@dataclass(frozen=True, eq=False)
class Sight:
    depths: Array  # (side²,) float32 metres to the first wall; negative past a door or prop
    landed: Array  # (side²,) bool: on a surface, before the light was too faint
    box: Array  # (2, 3) round all that it lights
    landings: Array  # (N, 3) points where an even spread of its rays land


@kernel
def direction_texel(way: Vec3) -> int:
    x, y, z = scale(way, 1.0 / (abs(way[0]) + abs(way[1]) + abs(way[2]) + 1e-20))
    if y < 0.0:
        x, z = math.copysign(1.0 - abs(z), x), math.copysign(1.0 - abs(x), z)
    half = 0.49999 * SIGHT_SIDE
    return int((x + 1.0) * half) + SIGHT_SIDE * int((z + 1.0) * half)


@kernel
def cone(lamps: Array, lamp: int, outward: Vec3) -> float:
    """The share of a lamp's intensity that leaves in a unit direction."""
    ramp = dot(row(lamps, lamp, CONE_AXIS), outward) + lamps[lamp, CONE_OFFSET]
    return float(min(max(ramp, 0.0), 1.0) ** 2)


@kernel
def _meets(boxes: Array, origin: Vec3, way: Vec3, reach_m: float) -> bool:
    for box in range(len(boxes)):
        enter, leave = 0.0, reach_m
        for axis in range(3):
            pace = 1.0 / (way[axis] if abs(way[axis]) > 1e-12 else 1e-12)
            one = (boxes[box, 0, axis] - origin[axis]) * pace
            other = (boxes[box, 1, axis] - origin[axis]) * pace
            enter, leave = max(enter, min(one, other)), min(leave, max(one, other))
        if enter <= leave:
            return True
    return False


@kernel
def _look_around(
    things: Obstacles, lamp: Array, faintest_lux: float, ways: Array, changed: Array,
    depths: Array, landed: Array,
) -> None:  # fmt: skip
    """Trace the texels whose rays, as far as they went, meet a `changed` box."""
    origin, power = row(lamp, 0, POSITION), mean(row(lamp, 0, POWER))
    for texel in range(len(depths)):
        way = row(ways, texel)
        if not _meets(changed, origin, way, abs(np.float64(depths[texel]))):
            continue
        reach_m = math.sqrt(power * cone(lamp, 0, way) / faintest_lux)
        triangle, distance = nearest(things.lasting, origin, way, reach_m)
        doubtful = any_door(things.doors, origin, way, distance) or (
            things.whole.scene != things.lasting.scene
            and blocked(things.whole, origin, way, 0.999 * distance)
        )
        depths[texel], landed[texel] = -distance if doubtful else distance, triangle >= 0


@kernel
def _enclose(ways: Array, depths: Array, box: Array) -> None:
    """Widen a box about the lamp to hold each ray's end, and what lies between it and the next."""
    for texel in range(len(depths)):
        distance = abs(depths[texel])
        pad = 0.1 + 1.5 * TEXEL_RADIANS * distance
        for axis in range(3):
            box[0, axis] = min(box[0, axis], ways[texel, axis] * distance - pad)
            box[1, axis] = max(box[1, axis], ways[texel, axis] * distance + pad)


def look(
    things: Obstacles, lamp: Array, faintest_lux: float, before: Sight | None, changed: Array
) -> Sight:
    """From a (1, 12) lamp table. `before` is its sight until the (N, 2, 3) boxes `changed`."""
    if before is None:
        changed = EVERYWHERE
        depths, landed = np.zeros(SIGHT_SIDE**2, np.float32), np.zeros(SIGHT_SIDE**2, bool)
    else:
        changed = changed + np.array([[-1], [1]]) * CHANGE_MARGIN_M
        changed = changed[
            ((changed[:, 0] <= before.box[1]) & (changed[:, 1] >= before.box[0])).all(1)
        ]
        if not len(changed):
            return before
        if len(changed) > MOST_CHANGES:
            changed = np.array([[changed[:, 0].min(0), changed[:, 1].max(0)]])
        depths, landed = before.depths.copy(), before.landed.copy()
    _look_around(things, lamp, faintest_lux, DIRECTIONS, changed, depths, landed)
    if before and np.array_equal(depths, before.depths) and np.array_equal(landed, before.landed):
        return before
    box, origin = np.zeros((2, 3)), lamp[0, POSITION : POSITION + 3]
    _enclose(DIRECTIONS, depths, box)
    some = np.flatnonzero(landed)[::LANDINGS_EVERY]
    landings = (origin + DIRECTIONS[some] * np.abs(depths[some, None])).astype(np.float32)
    return Sight(depths, landed, origin + box, landings)
