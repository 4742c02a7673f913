"""Finding a body on the mesh, walking straight lines over it, and following a field."""

from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.geometry.jit import kernel
from greylight.world.navigation.fields import COST, LINK, TO_X, TO_Z
from greylight.world.navigation.mesh import (
    BY_BRINK,
    EAST,
    END,
    FIRST,
    HEIGHT,
    LEAP,
    LINK_ZONE,
    NORTH,
    RIM,
    SOUTH,
    TARGET,
    WEST,
    ZONE,
    NavMesh,
)
from greylight.world.navigation.squares import CELL_M, cell_of, find, height_at

_OFF_FLOOR_M = 0.6  # a stair's cell is not level, and a body may be anywhere in it
_AHEAD = 20  # polygons of a way that are looked at
_AHEAD_M = 12.0
_NOTICE_M = 3.0  # a door or the like is reported from this far
_NEAR_M = 0.3  # a point this near is as good as reached
_MAX_CROSSED = 256  # polygons on one straight line
_NO_WAY = np.zeros(0, np.int64)


class Lead(NamedTuple):
    """What to do next on a way."""

    x: float  # the farthest point of it that a straight walk reaches
    z: float
    leap: int  # the leap that starts there, or -1
    is_end: bool
    by_brink: bool  # it is best to go slowly
    zone: int  # the first that needs attention within a few metres, or 0
    zone_m: float  # how far off that is


def locate(mesh: NavMesh, feet: Vec3, factors: Array) -> int:
    """The polygon under a body, or beside it, that is in no shut zone. -1 if there is none."""
    return int(_locate(*mesh.squares, mesh.owner, mesh.polygons, factors, *feet))


def floor_at(mesh: NavMesh, polygon: int, x: float, z: float, near_y: float) -> float:
    """The height of feet at a point of a polygon. A large one may slope, so give a rough height."""
    i, j = cell_of(x), cell_of(z)
    square = find(*mesh.squares, i, j, near_y, 2 * _OFF_FLOOR_M)
    if square < 0 or mesh.owner[square] != polygon:
        return float(mesh.bounds[polygon, HEIGHT])
    return float(height_at(mesh.squares.feet, square, i, j))


def straight(mesh: NavMesh, factors: Array, polygon: int, start: Vec3, end: Vec3) -> int:
    """The polygon where a straight walk ends. -1 if it meets a wall, a brink or a costly zone."""
    return int(
        _trace(
            mesh.bounds, mesh.polygons, mesh.links, mesh.ends, factors, _NO_WAY,
            polygon, start[0], start[2], end[0], end[2],
        )
    )  # fmt: skip


def lead(
    mesh: NavMesh, factors: Array, heed: Array, table: Array, polygon: int, feet: Vec3
) -> Lead:
    """Follow a field from a polygon that has a way. `heed` says which zones need attention."""
    x, z, leap, is_end, by_brink, zone, zone_m = _lead(
        mesh.bounds, mesh.polygons, mesh.links, mesh.ends, factors, heed, table,
        np.empty(_AHEAD + 1, np.int64), polygon, feet[0], feet[2],
    )  # fmt: skip
    return Lead(
        float(x), float(z), int(leap), bool(is_end), bool(by_brink), int(zone), float(zone_m)
    )


@kernel
def _locate(
    cells: Array, feet: Array, buckets: Array, owner: Array, polygons: Array, factors: Array,
    x: float, y: float, z: float,
) -> int:  # fmt: skip
    best, least = -1, inf
    for around in range(9):  # its own cell first
        i, j = cell_of(x) + (around + 1) % 3 - 1, cell_of(z) + (around // 3 + 1) % 3 - 1
        square = find(cells, feet, buckets, i, j, y, _OFF_FLOOR_M)
        if square < 0 or factors[polygons[owner[square], ZONE]] == inf:
            continue
        off_m = abs(height_at(feet, square, i, j) - y)
        if around == 0 and off_m < 0.15:
            return owner[square]
        off_m += abs((i + 0.5) * CELL_M - x) + abs((j + 0.5) * CELL_M - z)
        if off_m < least:
            best, least = owner[square], off_m
    return best


@kernel
def _trace(
    bounds: Array, polygons: Array, links: Array, ends: Array, factors: Array, way: Array,
    here: int, x: float, z: float, to_x: float, to_z: float,
) -> int:  # fmt: skip
    """As `straight`, but it may cross the zones of a `way`, and end by its last one's brink."""
    x = min(max(x, bounds[here, WEST] + 1e-3), bounds[here, EAST] - 1e-3)
    z = min(max(z, bounds[here, NORTH] + 1e-3), bounds[here, SOUTH] - 1e-3)
    dx, dz = to_x - x, to_z - z
    for _ in range(_MAX_CROSSED):
        side_x = bounds[here, EAST if dx > 0.0 else WEST]
        side_z = bounds[here, SOUTH if dz > 0.0 else NORTH]
        at_x = (side_x - x) / dx if dx != 0.0 else inf
        at_z = (side_z - z) / dz if dz != 0.0 else inf
        if min(at_x, at_z) >= 1.0:
            return here
        axis = 0 if at_x <= at_z else 1
        line = side_x if axis == 0 else side_z
        across = z + at_x * dz if axis == 0 else x + at_z * dx
        beyond = -1
        for link in range(polygons[here, FIRST], polygons[here, END]):
            is_on_line = (ends[link, axis] == line) & (ends[link, axis + 2] == line)
            is_across = (ends[link, 1 - axis] <= across) & (across <= ends[link, 3 - axis])
            if is_on_line & is_across & (links[link, LEAP] < 0):
                beyond = int(links[link, TARGET])
        if beyond < 0:
            return -1
        is_cheap, is_safe = (
            factors[polygons[beyond, ZONE]] == 1.0,
            polygons[beyond, RIM] != BY_BRINK,
        )
        for step in range(len(way)):
            is_cheap |= polygons[way[step], ZONE] == polygons[beyond, ZONE]
            is_safe |= (way[step] == beyond) & (step >= len(way) - 2)
        if not (is_cheap & is_safe):
            return -1
        here = beyond
    return -1


@kernel
def _lead(
    bounds: Array, polygons: Array, links: Array, ends: Array, factors: Array, heed: Array,
    table: Array, way: Array, start: int, x: float, z: float,
) -> tuple[float, float, int, bool, bool, int, float]:  # fmt: skip
    """`way[k]` is the k-th polygon, and the point that it heads for lies in `way[k + 1]`."""
    count, gone_m, last_x, last_z, zone, zone_m = 0, 0.0, x, z, 0, 0.0
    way[0] = start
    while count < _AHEAD and gone_m < _AHEAD_M:
        here = way[count]
        link, to_x, to_z = int(table[here, LINK]), table[here, TO_X], table[here, TO_Z]
        if zone == 0 and gone_m < _NOTICE_M and heed[polygons[here, ZONE]]:
            zone, zone_m = int(polygons[here, ZONE]), gone_m
        gone_m += sqrt((to_x - last_x) * (to_x - last_x) + (to_z - last_z) * (to_z - last_z))
        last_x, last_z = to_x, to_z
        count += 1
        way[count] = here if link < 0 or links[link, LEAP] >= 0 else links[link, TARGET]
        if way[count] == here:
            if link >= 0 and zone == 0 and gone_m < _NOTICE_M and heed[links[link, LINK_ZONE]]:
                zone, zone_m = int(links[link, LINK_ZONE]), gone_m
            break
    step = count - 1
    while step > 0:
        to_x, to_z = table[way[step], TO_X], table[way[step], TO_Z]
        before = way[step - 1]
        if abs(table[before, TO_X] - x) + abs(table[before, TO_Z] - z) < _NEAR_M:
            break
        seen = way[: step + 2]
        if (
            _trace(bounds, polygons, links, ends, factors, seen, start, x, z, to_x, to_z)
            == way[step + 1]
        ):
            break
        step -= 1
    here = way[step]
    link = int(table[here, LINK])
    by_brink = (polygons[start, RIM] == BY_BRINK) | (polygons[way[step + 1], RIM] == BY_BRINK)
    leap = -1 if link < 0 else int(links[link, LEAP])
    is_end = (link < 0) & (table[here, COST] < inf)
    return table[here, TO_X], table[here, TO_Z], leap, is_end, by_brink, zone, zone_m
