"""Holes that blasts carve in splats. They stay for ever, and spare the ground under them."""

from collections.abc import Iterable
from itertools import product

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.geometry.vectors import along
from greylight.level.value import Level
from greylight.limits import MAX_HOLE_M, MAX_HOLES
from greylight.world.collision import Collision, solid_nodes
from greylight.world.derived import PerLevel
from greylight.world.state import Hole

_BACK_M = 0.4  # from the blast to where its ground is looked for, clear of the wall that was hit
_SIDES = (0.8, 0.6, 0.0), (-0.8, 0.6, 0.0), (0.0, 0.6, 0.8), (0.0, 0.6, -0.8)
_OBSTACLE_M = 0.3  # what stands so far over the ground nearby is a crate or a table
_SPARED_M = 0.08  # over that ground, which is as rough as a scan


class _Carvable:
    """The middles of the splats' collision triangles, in order of x."""

    def __init__(self, level: Level) -> None:
        ids, first = {cloud.id for cloud in level.clouds}, 0
        middles, numbers = [np.zeros((0, 3))], [np.zeros(0, np.int64)]
        for node in solid_nodes(level):
            if node.id in ids:
                a, b, c = node.world_positions[node.mesh.triangles.T]
                middles.append((a + b + c) / 3)
                numbers.append(first + np.arange(len(a)))
            first += len(node.mesh.triangles)
        order = np.concatenate(middles)[:, 0].argsort(kind="stable")
        self._x, self._y, self._z = np.concatenate(middles)[order].T.copy()
        self._numbers = np.concatenate(numbers)[order]

    def inside(self, hole: Hole) -> Array:
        x, radius = hole.centre[0], hole.radius
        near = slice(*self._x.searchsorted([x - radius, x + radius]))
        depths = hole.depths(self._x[near], self._y[near], self._z[near])
        return np.asarray(self._numbers[near][depths > 0])


_carvable = PerLevel(_Carvable)


def hole_at(collision: Collision, centre: Vec3, radius: float, back: Vec3 | None) -> Hole:
    """`back` is a unit direction, towards where the blast came from. Without, all are tried."""
    heights = []
    for back_m, way in product((_BACK_M, radius), [back] if back else _SIDES):
        start = along(centre, way, back_m)
        if ground := collision.ray(start, (0.0, -1.0, 0.0), radius + back_m):
            heights.append(start[1] - ground.distance + _SPARED_M)
    low = [height for height in heights if height < min(heights) + _OBSTACLE_M]
    return Hole(centre, radius, low[0] if low else centre[1] - radius)


def carve(collision: Collision, level: Level, holes: Iterable[Hole]) -> bool:
    """Take what is in these holes out of the collision, and say whether there was anything."""
    taken = [collision.bvh.remove(_carvable(level).inside(hole)) for hole in holes]
    return any(taken)


def is_possible(holes: tuple[Hole, ...], far_m: float) -> bool:
    """NaN is not."""
    return len(holes) <= MAX_HOLES and all(
        0 < hole.radius <= MAX_HOLE_M and all(abs(n) <= far_m for n in (*hole.centre, hole.floor))
        for hole in holes
    )
