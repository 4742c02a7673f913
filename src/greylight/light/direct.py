"""Light that reaches a point straight from a lamp, the sun or the sky."""

import math

from greylight.arrays import Vec3
from greylight.kernels import kernel
from greylight.light.brdf import Finish, reflectance
from greylight.light.doors import any_door
from greylight.light.embree import blocked
from greylight.light.reach import cell_of
from greylight.light.sight import NEAREST_M2, TEXEL_RADIANS, cone, direction_texel
from greylight.light.stage import Stage, Switches
from greylight.light.vectors import along, dot, mean, mul, row, scale, sub
from greylight.scene.lamps import LAMPS_PER_CELL, POSITION, POWER

FAR_M = 1e6
LIFT_M = 0.002  # a ray starts this far off its surface
HIDDEN_ODDS = 0.1  # a lamp that its coarse depth map calls hidden is still tried, less often


@kernel
def sky_radiance(stage: Stage, way: Vec3) -> Vec3:
    return along(stage.horizon, sub(stage.zenith, stage.horizon), max(way[1], 0.0))


@kernel
def unshadowed(stage: Stage, lamp: int, point: Vec3, normal: Vec3) -> tuple[float, Vec3, float]:
    """Lux per candela from a lamp if nothing is in the way, the way to it, and its distance."""
    offset = sub(row(stage.lamps, lamp, POSITION), point)
    squared = dot(offset, offset)
    distance = math.sqrt(squared) + 1e-9
    way = scale(offset, 1.0 / distance)
    share = max(dot(normal, way), 0.0) * cone(stage.lamps, lamp, scale(way, -1.0))
    return share / max(squared, NEAREST_M2), way, distance


@kernel
def glimpse(stage: Stage, lamp: int, point: Vec3, normal: Vec3, distance: float) -> int:
    """By the lamp's depth map: 1 if it sees the point, -1 if a door or prop may hide it, else 0."""
    lifted = along(point, normal, 1.5 * TEXEL_RADIANS * distance)
    outward = sub(lifted, row(stage.lamps, lamp, POSITION))
    depth = stage.sight[lamp, direction_texel(outward)]
    if dot(outward, outward) > depth * depth:
        return 0
    return 1 if depth > 0.0 else -1


@kernel
def choose_source(
    stage: Stage, point: Vec3, normal: Vec3, chance: float
) -> tuple[int, Vec3, Vec3, float]:
    """One light for a point, picked by its likely share, with its shadow ray traced.

    Returns the source (0 the sun, else a lamp's number, -1 none), the lux that it stands for, the
    way to it and its distance. Doors are left to the caller.
    """
    source, way, distance = 0, stage.to_sun, FAR_M
    lux = scale(stage.sun_lux, max(dot(normal, way), 0.0))
    total = odds = mean(lux)
    cell = cell_of(stage.grid, point)
    for place in range(LAMPS_PER_CELL):
        lamp = int(stage.grid.lists[cell, place]) - 1
        if lamp < 0:
            break
        share, lamp_way, lamp_distance = unshadowed(stage, lamp, point, normal)
        if share <= 0.0:
            continue
        lamp_lux = scale(row(stage.lamps, lamp, POWER), share)
        weight = mean(lamp_lux) * (
            1.0 if glimpse(stage, lamp, point, normal, lamp_distance) else HIDDEN_ODDS
        )
        total += weight
        taken = weight / total  # reservoir sampling, stretching the one number for the next turn
        if chance < taken:
            source, lux, way, distance, odds = lamp + 1, lamp_lux, lamp_way, lamp_distance, weight
            chance /= taken
        else:
            chance = (chance - taken) / (1.0 - taken)
    if odds <= 0.0 or blocked(stage.rays, point, way, distance):
        return -1, lux, way, distance
    return source, scale(lux, total / odds), way, distance


@kernel
def quick_radiance(
    stage: Stage, now: Switches, point: Vec3, normal: Vec3, finish: Finish, back: Vec3
) -> Vec3:
    """All direct light that a point sends `back`, with lamps' shadows from their depth maps."""
    total, to_sun = (0.0, 0.0, 0.0), stage.to_sun
    lux = scale(stage.sun_lux, dot(normal, to_sun))
    if mean(lux) > 0.0 and not (
        blocked(stage.rays, point, to_sun, FAR_M) or any_door(now.doors, point, to_sun, FAR_M)
    ):
        total = mul(lux, reflectance(finish, normal, back, to_sun))
    cell = cell_of(stage.grid, point)
    for place in range(LAMPS_PER_CELL):
        lamp = int(stage.grid.lists[cell, place]) - 1
        if lamp < 0:
            break
        share, way, distance = unshadowed(stage, lamp, point, normal)
        if share * now.lit[lamp + 1] <= 0.0:
            continue
        seen = glimpse(stage, lamp, point, normal, distance)
        if seen < 0 and (
            any_door(now.doors, point, way, distance) or blocked(stage.rays, point, way, distance)
        ):
            continue
        if seen:
            returned = reflectance(finish, normal, back, way)
            total = along(total, mul(row(stage.lamps, lamp, POWER), returned), share)
    return total
