"""What all bots know of a level. Whatever it keeps follows from its arguments, and is bounded."""

from functools import lru_cache
from math import inf

import numpy as np

from greylight.arrays import Array
from greylight.level.value import Level
from greylight.world.bots.access import Bars, Gates
from greylight.world.catalog import catalog_of
from greylight.world.derived import PerLevel
from greylight.world.navigation.build import navmesh_of
from greylight.world.navigation.fields import field
from greylight.world.navigation.graph import islands
from greylight.world.navigation.mesh import LEAP, OPEN, RIM, ZONE, NavMesh
from greylight.world.navigation.stances import Stances

_LANDMARKS = 24
_ROAM_M = 70.0  # from a spawn: on a vast level, bots should still meet
_PLAIN_M2 = 16.0  # a larger polygon is no more worth a visit
_PERCH_M2 = 6.0  # the top of a crate is no place to roam to
_FIELDS_BYTES = 64 * 2**20
_MAX_FIELDS = 128
_GAP_FACTOR = 3.0  # the last metres to a thing count extra, so that bots go right up to it


class Atlas:
    def __init__(self, level: Level) -> None:
        mesh = self.mesh = navmesh_of(level)
        self.gates, self._by_id = Gates(level, mesh), catalog_of(level).by_id
        self.things = {kind: level.of_kind(kind) for kind in ("goal", "key", "health", "ammo")} | {
            "control": [entity for entity in level.entities if entity.targets]
        }
        interest_m2 = _interest(mesh)
        labels = islands(mesh)
        self.room_m2 = np.bincount(labels, interest_m2)[labels]
        """(P,): the floor to roam from each polygon with a way back. A pit has little."""
        self.landmarks = _spread(interest_m2)
        self.stance = lru_cache(None)(Stances(level, mesh).of)  # no more than there are entities
        self.access = lru_cache(32)(self.gates.access)
        room = _FIELDS_BYTES // (32 * len(mesh.bounds) + 1)
        self.field = lru_cache(min(max(room, 4), _MAX_FIELDS))(self._field)

    def _field(self, errand: int, bars: Bars) -> Array:
        """Toward an entity, by its id, or toward landmark number -1, -2 and so on."""
        if errand < 0:
            x, _, z = self.mesh.middles[polygon := self.landmarks[-1 - errand]]
            goals = np.array([[0.0, x, z, polygon]])
        else:
            polygons, feet, gaps_m = self.stance(self._by_id[errand])
            goals = np.column_stack([_GAP_FACTOR * gaps_m, feet[:, 0], feet[:, 2], polygons])
        access = self.access(bars)
        return field(self.mesh, access.extra_m, access.factors, goals)


atlas_of = PerLevel(Atlas)


def _interest(mesh: NavMesh) -> Array:
    """(P,): the area of each polygon that is plain floor near a spawn, else 0."""
    nearest = np.full(len(mesh.bounds), inf if mesh.starts else 0.0)
    for start in dict.fromkeys(mesh.starts):
        x, _, z = (mesh.middles - mesh.middles[start]).T
        nearest = np.minimum(nearest, x * x + z * z)
    is_plain = (mesh.polygons[:, ZONE] == 0) & (nearest < _ROAM_M * _ROAM_M)
    floors = islands(mesh, mesh.links[:, LEAP] < 0)
    is_open = is_plain & (np.bincount(floors, mesh.areas_m2)[floors] > _PERCH_M2)
    is_open &= mesh.polygons[:, RIM] == OPEN
    return np.minimum(mesh.areas_m2, _PLAIN_M2) * (is_open if is_open.any() else is_plain)


def _spread(areas_m2: Array) -> list[int]:
    """Polygons at even steps of area. They are in order of distance, so near and far get some."""
    totals = np.cumsum(areas_m2)
    if not len(totals) or totals[-1] == 0.0:
        return []
    marks = (np.arange(_LANDMARKS) + 0.5) * (totals[-1] / _LANDMARKS)
    return list(dict.fromkeys(totals.searchsorted(marks).tolist()))
