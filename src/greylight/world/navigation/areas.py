"""The floors that players cannot get to, less those that nobody meant them to."""

from collections.abc import Callable

import numpy as np

from greylight.arrays import Array, as_vec3
from greylight.geometry.bvh import Bvh
from greylight.level.report import CutOff
from greylight.level.value import Level
from greylight.world.navigation.flood import WAYS
from greylight.world.navigation.graph import islands
from greylight.world.navigation.mesh import BY_BRINK, OPEN, RIM, SOURCE, TARGET, ZONE, NavMesh
from greylight.world.navigation.zones import cleared

_LEAST_M2 = 4.0  # less is a ledge or a gap behind something
_RAISED_M = 1.0
_MAX_AREAS = 256  # the largest
_SAMPLES = 32  # polygons of an area from which to look up and down


def cut_off_areas(
    level: Level, mesh: NavMesh, reached: Array, linked: Array, why: Callable[[Array], str]
) -> list[CutOff]:
    """The largest first. (P,) `linked` is what could be reached with every door open."""
    is_lost = ~reached & (mesh.polygons[:, ZONE] == 0)
    labels = islands(mesh, is_lost[mesh.links[:, [SOURCE, TARGET]]].all(axis=1), both_ways=False)
    sizes_m2 = np.bincount(labels, mesh.areas_m2 * is_lost)
    solids, known, areas = cleared(level).bvh, mesh.middles[reached], []
    for label in (-sizes_m2).argsort(kind="stable")[:_MAX_AREAS]:
        if sizes_m2[label] < _LEAST_M2:
            break
        polygons = np.flatnonzero(labels == label)
        polygons = polygons[(-mesh.areas_m2[polygons]).argsort(kind="stable")]
        is_unmeant = _is_top(mesh, solids, polygons, known) or _is_hollow(mesh, solids, polygons)
        if linked[polygons].any() or not is_unmeant:
            at = as_vec3(mesh.middles[polygons[0]])
            areas.append(CutOff(at, float(sizes_m2[label]), why(polygons)))
    return areas


def _is_hollow(mesh: NavMesh, solids: Bvh, polygons: Array) -> bool:
    """Whether the walls around it mostly turn their backs: it is inside a block, or backstage."""
    points = mesh.middles[polygons[:_SAMPLES]] + np.array([0.0, _RAISED_M, 0.0])
    backs = 0
    for x, z in WAYS:
        normals = solids.cast(points, (x, 0.0, z)).normal
        facing = normals[:, 0] * x + normals[:, 2] * z
        backs += int(np.count_nonzero(facing > 0) - np.count_nonzero(facing < 0))
    return backs > 0


def _is_top(mesh: NavMesh, solids: Bvh, polygons: Array, known: Array) -> bool:
    """Whether it is above the floor near by, and either a roof or mostly bounded by drops."""
    points = mesh.middles[polygons[:_SAMPLES]]
    x, y, z = (known - points[0]).T
    if y[(x * x + z * z).argmin()] > -_RAISED_M:
        return False
    rise = np.array([0.0, _RAISED_M, 0.0])
    is_roof = solids.cast(points + rise, rise).part < 0
    is_roof &= solids.cast(points - rise, -rise).part >= 0
    rims = mesh.polygons[polygons, RIM]
    brink_m2, rim_m2 = (
        np.add.reduce(mesh.areas_m2[polygons[chosen]])
        for chosen in (rims == BY_BRINK, rims != OPEN)
    )
    return bool(2 * np.count_nonzero(is_roof) > len(points) or 2 * brink_m2 > rim_m2)
