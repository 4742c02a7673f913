"""The light that the model is told of, from the level's lamps, sun and sky."""

import math

from greylight.arrays import Vec3
from greylight.kernels import inlined_kernel
from greylight.light.direct import FAR_M, LIFT_M, glimpse
from greylight.light.doors import any_door
from greylight.light.embree import blocked
from greylight.light.reach import cell_of
from greylight.light.sight import NEAREST_M2, cone, direction_texel
from greylight.light.stage import Stage, Switches
from greylight.light.vectors import add, along, dot, mean, row, scale, sub
from greylight.scene.lamps import LAMPS_PER_CELL, POSITION, POWER

SPREAD_M2 = 3.0  # a pool of light is at least this broad
STOREY_M = 3.0  # within it, a pool is as bright at every height
SUN_SHARE, SKY_SHARE = 0.5, 2.0  # in a pool, of the sun's lux and of the sky's radiance
HALF_POOL = 1.2  # the exposed pool that counts as half of the brightest
SKY_LIFT_M = 0.05
DOUBT = 0.08  # a point this share beyond what a lamp's depth map says gets a ray of its own


@inlined_kernel
def _is_lit(stage: Stage, now: Switches, point: Vec3, way: Vec3, reach: float) -> bool:
    return not (blocked(stage.rays, point, way, reach) or any_door(now.doors, point, way, reach))


@inlined_kernel
def light_at(
    stage: Stage, now: Switches, exposure: float, point: Vec3, normal: Vec3
) -> tuple[Vec3, float]:
    """Direct light, and its *pool*, each squeezed to between 0 and 1. A card has no normal.

    The pool is the same light as a game of flat sectors can hold it: grey, and even up a wall.
    """
    lux, pool = (0.0, 0.0, 0.0), 0.0
    is_card = dot(normal, normal) == 0.0
    lifted = along(point, normal, LIFT_M)
    slant = 0.5 if is_card else dot(normal, stage.to_sun)
    if slant * mean(stage.sun_lux) > 0.0 and _is_lit(stage, now, lifted, stage.to_sun, FAR_M):
        lux, pool = scale(stage.sun_lux, slant), SUN_SHARE * slant * mean(stage.sun_lux)
    sky = mean(add(stage.zenith, stage.horizon)) / 2
    outside = along(point, normal, SKY_LIFT_M)
    if sky > 0.0 and _is_lit(stage, now, outside, (0.0, 1.0, 0.0), FAR_M):
        pool += SKY_SHARE * sky
    cell = cell_of(stage.grid, point)
    for place in range(LAMPS_PER_CELL):
        lamp = int(stage.grid.lists[cell, place]) - 1
        if lamp < 0:
            break
        offset = sub(row(stage.lamps, lamp, POSITION), point)
        squared = dot(offset, offset)
        distance = math.sqrt(squared) + 1e-9
        way = scale(offset, 1.0 / distance)
        slant = 0.5 if is_card else dot(normal, way)
        share = now.lit[lamp + 1] * cone(stage.lamps, lamp, scale(way, -1.0))
        if slant * share <= 0.0:
            continue
        seen = glimpse(stage, lamp, point, normal, distance)
        if seen == 0:  # in a corner, the coarse map may have met the other wall first
            mapped = abs(stage.sight[lamp, direction_texel(scale(way, -1.0))])
            seen = -1 if distance < mapped * (1 + DOUBT) else 0
        if seen > 0 or (seen < 0 and _is_lit(stage, now, lifted, way, distance)):
            power = scale(row(stage.lamps, lamp, POWER), share)
            lux = along(lux, power, slant / max(squared, NEAREST_M2))
            storeys = max(abs(offset[1]) - STOREY_M, 0.0)
            pool += mean(power) / (offset[0] ** 2 + offset[2] ** 2 + storeys**2 + SPREAD_M2)
    red, green, blue = scale(lux, exposure)
    pool *= exposure
    return (red / (1 + red), green / (1 + green), blue / (1 + blue)), pool / (HALF_POOL + pool)
