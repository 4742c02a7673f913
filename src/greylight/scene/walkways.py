"""Places for a camera, half a metre apart on the navigation mesh, flooded outward from one."""

from collections import deque
from dataclasses import dataclass
from math import inf

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.geometry.bvh import Bvh
from greylight.geometry.capsule import Capsule
from greylight.geometry.vectors import add, length, sub
from greylight.world.navigation.mesh import NavMesh
from greylight.world.navigation.paths import floor_at, locate, straight
from greylight.world.state import EYE_HEIGHT_M

CELL_M = 0.5
_MAX_PLACES = 8_000  # 2,000 m² of floor: minutes of walking, and under a second to flood
_WAYS = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))
_STOREY_M = 1.0  # floors closer than this in one cell are the same place
_STANCE = [(x, 0.0, z) for x in (-0.28, 0.28) for z in (-0.28, 0.28)]  # needs floor below
_PLUMB = Capsule(radius=0.002, height=0.004)
_DROP_M = 0.55  # more than a high step
_PAD_PLACES, _PAD_DROP_M = 100, 0.95  # a start with so little room may be on a raised pad
_HEAD = Capsule(radius=0.35, height=0.7)  # a tour keeps 0.3 m; the rest is for rounding corners
_BERTH = Capsule(radius=0.4, height=0.8)  # places are nudged this far from walls, into doorways


@dataclass(frozen=True)
class Walkways:
    """Places are numbered from 0, the start."""

    eyes: list[Vec3]
    links: list[list[int]]
    rim: list[int]  # cells to the nearest wall or drop


def flood(mesh: NavMesh, open_ids: set[int], solids: Bvh, eye: Vec3) -> Walkways:
    """The places nearest to an eye that stands on the floor, passing only the doors in `open_ids`.

    The mesh says where one can walk. `solids` keep the camera further from walls and drops.
    """
    ways = _flood(mesh, open_ids, solids, eye, _DROP_M)
    if len(ways.eyes) < _PAD_PLACES:
        further = _flood(mesh, open_ids, solids, eye, _PAD_DROP_M)
        return further if len(further.eyes) >= _PAD_PLACES else ways
    return ways


def _flood(mesh: NavMesh, open_ids: set[int], solids: Bvh, eye: Vec3, drop_m: float) -> Walkways:
    factors = np.array([1.0 if all(e.id in open_ids for e in zone) else inf for zone in mesh.zones])
    eyes, cells, polygons = [eye], [(0, 0)], [locate(mesh, _feet(eye), np.ones(len(factors)))]
    links: list[list[int]] = [[]]
    in_cell = {(0, 0): [0]}
    explored = 0  # the places after these lack links only because the flood stopped
    for place, here in enumerate(eyes if polygons[0] >= 0 else ()):  # it grows as it is walked
        x, y, z = here
        corners = solids.near((x - 1.4, y - 2.8, z - 1.4), (x + 1.4, y + 1.2, z + 1.4))
        for di, dj in _WAYS:
            cell = cells[place][0] + di, cells[place][1] + dj
            other = next(
                (p for p in in_cell.get(cell, ()) if abs(eyes[p][1] - y) < _STOREY_M), None
            )
            if other is None and len(eyes) < _MAX_PLACES:
                guess = eye[0] + cell[0] * CELL_M, y, eye[2] + cell[1] * CELL_M
                polygon, there = _stand(
                    mesh, factors, corners, polygons[place], here, guess, drop_m
                )
                if polygon >= 0 and _has_headroom(corners, here, there):
                    in_cell.setdefault(cell, []).append(len(eyes))
                    links[place].append(len(eyes))
                    links.append([place])
                    eyes.append(there)
                    cells.append(cell)
                    polygons.append(polygon)
            elif other is not None and other not in links[place]:
                end = straight(mesh, factors, polygons[place], here, eyes[other])
                if end == polygons[other] and _has_headroom(corners, here, eyes[other]):
                    links[place].append(other)
                    links[other].append(place)
        explored += len(eyes) < _MAX_PLACES
    return Walkways(eyes, links, _rim_distances(links, explored))


def kept_clear(solids: Bvh, eye: Vec3) -> Vec3 | None:
    """A point near `eye` that is well clear of every surface, if a few pushes find one."""
    reach = (1.0, 1.0, 1.0)
    return _nudged(solids.near(sub(eye, reach), add(eye, reach)), eye)


def _nudged(corners: Array, eye: Vec3) -> Vec3 | None:
    for _ in range(4):
        escape = _BERTH.escape(corners, add(eye, (0.0, -_BERTH.radius, 0.0)))
        if escape is None:
            return eye
        eye = add(eye, escape)
    return None


def _stand(
    mesh: NavMesh,
    factors: Array,
    corners: Array,
    polygon: int,
    here: Vec3,
    guess: Vec3,
    drop_m: float,
) -> tuple[int, Vec3]:
    """The polygon, or else -1, and the eye of someone who walks from `here` to about `guess`."""
    x, _, z = _nudged(corners, guess) or guess
    polygon = straight(mesh, factors, polygon, here, (x, 0.0, z))
    if polygon < 0:
        return -1, guess
    y = floor_at(mesh, polygon, x, z, here[1] - EYE_HEIGHT_M)
    eye = _nudged(corners, (x, y + EYE_HEIGHT_M, z))
    if eye is None or length(sub(eye, (guess[0], y + EYE_HEIGHT_M, guess[2]))) > CELL_M / 2:
        return -1, guess
    depth = 0.0, -EYE_HEIGHT_M - drop_m, 0.0
    if not all(_PLUMB.sweep(corners, add(eye, corner), depth) for corner in _STANCE):
        return -1, guess
    return straight(mesh, factors, polygon, (x, y, z), eye), eye


def _feet(eye: Vec3) -> Vec3:
    return add(eye, (0.0, -EYE_HEIGHT_M, 0.0))


def _has_headroom(corners: Array, eye: Vec3, other: Vec3) -> bool:
    return not _HEAD.sweep(corners, add(eye, (0.0, -_HEAD.radius, 0.0)), sub(other, eye))


def _rim_distances(links: list[list[int]], explored: int) -> list[int]:
    queue = deque(place for place in range(explored) if len(links[place]) < len(_WAYS))
    rim = [_MAX_PLACES] * len(links)
    for place in queue:
        rim[place] = 0
    while queue:
        place = queue.popleft()
        for other in links[place]:
            if rim[other] > rim[place] + 1:
                rim[other] = rim[place] + 1
                queue.append(other)
    return rim
