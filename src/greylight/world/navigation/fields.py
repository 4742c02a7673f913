"""Fields: from every polygon at once, the cheapest way to one of some places."""

from math import inf, sqrt

import numpy as np

from greylight.arrays import Array
from greylight.geometry.jit import helper, kernel
from greylight.world.navigation.leaps import DROP, JUMP, Leap
from greylight.world.navigation.mesh import (
    EAST,
    LEAP,
    LINK_ZONE,
    NORTH,
    RIM,
    SOURCE,
    SOUTH,
    WEST,
    ZONE,
    NavMesh,
)
from greylight.world.navigation.squares import CELL_M

COST, TO_X, TO_Z, LINK = range(4)  # the columns of a field; the link is -1 at the end of the way
_RIM_FACTORS = (1.0, 1.6, 4.0)  # open floor is best, and a brink is for when there is no other
_LEAP_M = {DROP: 2.0, JUMP: 5.0}  # what lining one up is worth in walking
_RIDE_M = 12.0
_SURE_RISE_M, _SCRAMBLE_M = 1.15, 25.0  # a higher jump only just catches the edge, and often fails
_INSET_M = CELL_M / 2  # ways go through the middles of cells, where a body is known to fit


def leap_costs(mesh: NavMesh) -> Array:
    return np.array([_leap_cost(leap) for leap in mesh.leaps], np.float64)


def _leap_cost(leap: Leap) -> float:
    if leap.lift:
        return _RIDE_M
    return _SCRAMBLE_M if leap.end[1] - leap.start[1] > _SURE_RISE_M else _LEAP_M[leap.kind]


def field(mesh: NavMesh, extra_m: Array, factors: Array, goals: Array) -> Array:
    """(P, 4): each polygon's cost in metres, inf where there is no way, and where to head for.

    `extra_m` is the cost of each leap, and `factors` multiply distances in each zone. Either is inf
    for what is shut. `goals` is (K, 4): a cost to start with, x, z and a polygon, none twice.
    """
    table = np.empty((len(mesh.bounds), 4))
    table[:] = inf, 0.0, 0.0, -1.0
    goals = goals[goals[:, COST].argsort(kind="stable")]  # a sorted list is a heap
    goals = goals[factors[mesh.polygons[goals[:, 3].astype(int), ZONE]] < inf]
    table[goals[:, 3].astype(int), :3] = goals[:, :3]
    heap = np.empty((len(goals) + len(mesh.links) + 1, 2))
    heap[: len(goals)] = goals[:, [COST, 3]]
    _search(
        mesh.bounds, mesh.polygons, mesh.links, mesh.ends, *mesh.inward,
        extra_m, factors, table, heap, len(goals),
    )  # fmt: skip
    return table


@kernel
def _search(
    bounds: Array, polygons: Array, links: Array, ends: Array, inward: Array, firsts: Array,
    extra_m: Array, factors: Array, table: Array, heap: Array, size: int,
) -> None:  # fmt: skip
    """Dijkstra's search, backward. A portal is crossed where that is nearest to the next point."""
    while size > 0:
        cost, here = heap[0, 0], int(heap[0, 1])
        size -= 1
        _sink(heap, size)
        if cost > table[here, COST]:
            continue
        x, z = table[here, TO_X], table[here, TO_Z]
        factor = factors[polygons[here, ZONE]] * _RIM_FACTORS[polygons[here, RIM]]
        for slot in range(firsts[here], firsts[here + 1]):
            link = inward[slot]
            source, leap = links[link, SOURCE], links[link, LEAP]
            x0, z0, x1, z1 = ends[link, 0], ends[link, 1], ends[link, 2], ends[link, 3]
            total = cost
            if leap >= 0:
                leap_m = sqrt((x1 - x0) * (x1 - x0) + (z1 - z0) * (z1 - z0))
                total += (leap_m + extra_m[leap]) * factors[links[link, LINK_ZONE]]
            else:
                x0 = x1 = _inside(_inside(x, x0, x1), bounds[here, WEST], bounds[here, EAST])
                z0 = z1 = _inside(_inside(z, z0, z1), bounds[here, NORTH], bounds[here, SOUTH])
            total += factor * sqrt((x1 - x) * (x1 - x) + (z1 - z) * (z1 - z)) + 1e-3
            if total < table[source, COST] and factors[polygons[source, ZONE]] < inf:
                table[source, COST], table[source, LINK] = total, link
                table[source, TO_X], table[source, TO_Z] = x0, z0
                place = size
                while place > 0 and heap[(place - 1) >> 1, 0] > total:
                    parent = (place - 1) >> 1
                    heap[place, 0], heap[place, 1] = heap[parent, 0], heap[parent, 1]
                    place = parent
                heap[place, 0], heap[place, 1] = total, source
                size += 1


@helper
def _inside(value: float, low: float, high: float) -> float:
    return low if low == high else min(max(value, low + _INSET_M), high - _INSET_M)


@helper
def _sink(heap: Array, size: int) -> None:
    """Put the entry just past the heap's end at its top, and let it down to its place."""
    cost, item, place = heap[size, 0], heap[size, 1], 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and heap[child + 1, 0] < heap[child, 0]:
            child += 1
        if heap[child, 0] >= cost:
            break
        heap[place, 0], heap[place, 1] = heap[child, 0], heap[child, 1]
        place = child
    heap[place, 0], heap[place, 1] = cost, item
