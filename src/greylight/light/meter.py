"""How brightly a level is lit, measured once for all of it, so that exposure never adapts."""

from dataclasses import dataclass

import numpy as np

from greylight.arrays import Array
from greylight.kernels import kernel
from greylight.level.value import Level
from greylight.light.embree import Rays, blocked
from greylight.light.sight import NEAREST_M2, cone, direction_texel
from greylight.light.stage import Scenery
from greylight.light.vectors import along, dot, mean, row, sub, unit
from greylight.scene.lamps import POSITION, POWER, Reach
from greylight.scene.paint import own_paints, triangle_colors

MOST_POINTS = 4096
TYPICAL_COSINE = 0.55
FAR_M = 5.0  # a ray stands for the area that it lands on, up to this far: distant walls are many
LARGEST_FACE_M2 = 50.0  # or a ground plane would be the whole level


@dataclass(frozen=True)
class Reading:
    lamp_lux: float  # on a typical surface that lamps light; 0 without any
    albedo: float
    outdoors: float  # the share of those under open sky; 1 without lamps, or if a spawn is


@kernel
def _add_lux(lamps: Array, sight: Array, points: Array, lux: Array) -> None:
    for index in range(len(points)):
        for lamp in range(len(lamps)):
            outward = sub(row(points, index), row(lamps, lamp, POSITION))
            squared = dot(outward, outward)
            if squared < (1.1 * sight[lamp, direction_texel(outward)]) ** 2:
                candela = mean(row(lamps, lamp, POWER)) * cone(lamps, lamp, unit(outward))
                lux[index] += TYPICAL_COSINE * candela / max(squared, NEAREST_M2)


@kernel
def _mark_unroofed(rays: Rays, points: Array, lamps: Array, unroofed: Array) -> None:
    for index in range(len(points)):
        near = along(row(points, index), sub(row(lamps, index), row(points, index)), 0.1)
        unroofed[index] = not blocked(rays, near, (0.0, 1.0, 0.0), 1e6)


def _where_lamps_fall(rays: Rays, lamps: Array, reach: Reach) -> tuple[float, float]:
    """The typical lux there, and the share of it that is outdoors."""
    if not (count := sum(len(points) for points in reach.landings)):
        return 0.0, 1.0
    every = -(-count // MOST_POINTS)
    points = np.concatenate(reach.landings)[::every].copy()
    owners = np.repeat(lamps[:, POSITION : POSITION + 3], [len(p) for p in reach.landings], axis=0)
    areas = np.minimum(np.linalg.norm(points - owners[::every], axis=1), FAR_M) ** 2 + 1e-9
    lux = np.zeros(len(points))
    _add_lux(lamps, reach.sight, points, lux)
    unroofed = np.zeros(len(points), bool)
    _mark_unroofed(rays, points, owners[::every].copy(), unroofed)
    typical = np.quantile(lux, 0.5, weights=areas, method="inverted_cdf")
    return float(typical), float(np.average(unroofed, weights=areas))


def read_light(level: Level, scenery: Scenery) -> Reading:
    mesh, rays = scenery.mesh, scenery.rays
    areas = np.minimum(mesh.faces[1], LARGEST_FACE_M2)
    albedos = triangle_colors(mesh, own_paints(mesh))[0][:, :3].mean(1)
    albedo = float(albedos @ areas / areas.sum()) if areas.sum() > 0 else 0.5
    lamp_lux, outdoors = _where_lamps_fall(rays, scenery.lamp_table, scenery.reach)
    heads = [(x, y + 1.0, z) for x, y, z in (spawn.at for spawn in level.of_kind("spawn"))]
    if not all(blocked(rays, head, (0.0, 1.0, 0.0), 1e6) for head in heads):
        outdoors = 1.0
    return Reading(lamp_lux, albedo, outdoors)
