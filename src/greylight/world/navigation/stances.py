"""Where a body must be to take a pickup, press a switch, or enter a trigger or a goal."""

from typing import NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.geometry.batches import lengths
from greylight.geometry.boxes import Box
from greylight.level.value import Entity, Level
from greylight.world.catalog import GRAB_M, REACH_M
from greylight.world.collision import collision_of
from greylight.world.navigation.mesh import NavMesh
from greylight.world.navigation.squares import CELL_M, CELL_X, CELL_Z, SIDE
from greylight.world.navigation.zones import cleared
from greylight.world.state import BODY, EYE_HEIGHT_M

_JUMP_M = 1.05
_SPARE_M = 0.02  # so that a body that is not quite in place still reaches
_LOOKING_FROM_M = (0.9, EYE_HEIGHT_M)


class Stance(NamedTuple):
    """The best place in each of K polygons. K is 0 for a thing that is out of reach."""

    polygons: Array  # (K,)
    feet: Array  # (K, 3)
    gaps_m: Array  # (K,) from the body to the thing


class Stances:
    def __init__(self, level: Level, mesh: NavMesh) -> None:
        self._mesh, self._solids = mesh, (collision_of(level).bvh, cleared(level).bvh)
        cells = mesh.squares.cells
        self._low = cells[:, [CELL_X, CELL_Z]].T * CELL_M
        self._high = self._low + cells[:, SIDE] * CELL_M

    def of(self, entity: Entity, among: Array | None = None) -> Stance:
        """Standing if that will do, else in mid jump. Through a door or a crate only if need be.

        (P,) `among` leaves some polygons out.
        """
        box = Box.around(entity.at, entity.size)
        reach_m = REACH_M if entity.slides else GRAB_M if entity.vanishes else BODY.radius
        trim_m = 0.0 if entity.slides or entity.vanishes else BODY.radius
        low, high = np.array(box.low), np.array(box.high)
        is_near = (self._low[0] < high[0] + reach_m) & (self._high[0] > low[0] - reach_m)
        is_near &= (self._low[1] < high[2] + reach_m) & (self._high[1] > low[2] - reach_m)
        squares = np.flatnonzero(is_near)
        if among is not None:
            squares = squares[among[self._mesh.owner[squares]]]
        feet = self._mesh.squares.nearest(squares, entity.at[0], entity.at[2])
        for rise_m in (0.0, _JUMP_M):
            axis = feet.copy()
            axis[:, 1] = np.clip(
                low[1], feet[:, 1] + trim_m, feet[:, 1] + BODY.height - trim_m + rise_m
            )
            gaps_m = lengths(np.clip(axis, low, high) - axis)
            near = np.flatnonzero(gaps_m <= reach_m - _SPARE_M)
            near = near[gaps_m[near].argsort(kind="stable")]
            for solids in self._solids:
                sees = np.zeros(len(near), bool)
                for height_m in _LOOKING_FROM_M[entity.slides :]:
                    start = feet[near] + np.array([0.0, height_m + rise_m, 0.0])
                    way = np.clip(start, low, high) - start
                    sees |= solids.cast(start, way).distance >= lengths(way) - 0.01
                if sees.any():
                    chosen = near[sees]
                    polygons, first = np.unique(
                        self._mesh.owner[squares[chosen]], return_index=True
                    )
                    return Stance(polygons, feet[chosen[first]], gaps_m[chosen[first]])
        return Stance(np.zeros(0, np.int32), np.zeros((0, 3)), np.zeros(0))
