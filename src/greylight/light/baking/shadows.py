"""Direct light on each spot, with shadows' edges averaged over its footprint."""

import math

from greylight.arrays import Array, Vec3
from greylight.kernels import kernel
from greylight.light.baking.spots import Spots, around
from greylight.light.direct import FAR_M, unshadowed
from greylight.light.embree import blocked
from greylight.light.paths import GOLDEN
from greylight.light.stage import Stage
from greylight.light.vectors import along, dot, put, row, scale, sub
from greylight.scene.lamps import POSITION, POWER

SUN = -1  # in place of a lamp's index
RIM_RAYS, EDGE_RAYS = 3, 24  # the second only where the first disagree


@kernel
def _sees(stage: Stage, lamp: int, point: Vec3) -> int:
    if lamp == SUN:
        return int(not blocked(stage.rays, point, stage.to_sun, FAR_M))
    return int(not blocked(stage.rays, point, sub(row(stage.lamps, lamp, POSITION), point), 0.999))


@kernel
def _seen_share(stage: Stage, lamp: int, point: Vec3, plane: Vec3, radius_m: float) -> float:
    seen = _sees(stage, lamp, point)
    for ray in range(RIM_RAYS):
        seen += _sees(stage, lamp, along(point, around(plane, ray / RIM_RAYS + 0.04), radius_m))
    if seen == 0 or seen == RIM_RAYS + 1:
        return seen / (RIM_RAYS + 1)
    seen = 0
    for ray in range(EDGE_RAYS):
        out_m = radius_m * math.sqrt((ray + 0.5) / EDGE_RAYS)
        seen += _sees(stage, lamp, along(point, around(plane, ray * GOLDEN), out_m))
    return seen / EDGE_RAYS


@kernel
def direct_lux(stage: Stage, lamp: int, spots: Spots, radii_m: Array, lux: Array) -> None:
    """From one lamp or the `SUN`, into (N, 3) zeros."""
    for index in range(len(lux)):
        point, normal = row(spots.points, index), row(spots.normals, index)
        if lamp == SUN:
            share, way, power = dot(normal, stage.to_sun), stage.to_sun, stage.sun_lux
        else:
            share, way, _ = unshadowed(stage, lamp, point, normal)
            power = row(stage.lamps, lamp, POWER)
        plane = row(spots.planes, index)
        if share > 0.0 and dot(plane, way) > 0.0:
            share *= _seen_share(stage, lamp, point, plane, float(radii_m[index]))
            put(lux, index, 0, scale(power, share))
