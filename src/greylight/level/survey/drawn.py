"""The survey of a level that is all rooms, whose floors are known and which is being edited.

Samples are tied to the world and choices go by the order of the rooms, so drawing one more room
leaves the spawn and the other rooms' lamps where they are.
"""

from dataclasses import replace

import numpy as np

from greylight.arrays import Array
from greylight.geometry.bvh import Bvh
from greylight.level.survey.floors import Floors, find_floors
from greylight.level.survey.grid import lay_grid
from greylight.level.survey.lamps import Lighting, place_lamps
from greylight.level.survey.probes import UP, sees_any
from greylight.level.survey.spawn import Pose, find_spawn
from greylight.level.value import Level, Node, merged

ROOMS_TRIED = 8  # for a spawn
LEAST_ROOM_M2 = 6.0  # a smaller floor is a doorway or a landing: start there only if need be
LEAST_BLOCKS = (2, 3)  # grid steps between the patches that are measured, and between lamp sites
_LOOKOUTS = 8  # spots of a room from which its lamps are looked for
_OFF_FLOOR_M = 0.01


def is_drawn(level: Level) -> bool:
    things = {entity.id for entity in level.entities}
    fabric = [node for node in level.nodes if node.id not in things and node.solid]
    return bool(fabric) and all(node.name.startswith("room:") for node in fabric)


class Drawn:
    def __init__(self, level: Level) -> None:
        solid = [node for node in level.nodes if node.solid and not node.fixture]
        opaque = [node for node in level.nodes if node.opaque]
        positions, triangles = merged(solid)
        self._bvh = Bvh(positions, triangles)
        self._opaque = self._bvh if opaque == solid else Bvh(*merged(opaque))
        grid = lay_grid(positions, triangles, anchored=True)
        floors = find_floors(self._bvh, grid, float(positions[:, 1].max()))
        self._floors = replace(floors, region=_rooms(self._bvh, solid, floors))
        self._room_count = len(solid)

    def pose(self, lamps: Array) -> Pose | None:
        """In the first room of a fair size, which is lit by one of the (L, 3) lamps if any is."""
        floors = self._floors
        areas = np.bincount(floors.region, floors.area_m2)[: self._room_count]
        rooms = np.flatnonzero(areas)
        rooms = rooms[np.argsort(areas[rooms] < LEAST_ROOM_M2, kind="stable")].tolist()
        lit = next((room for room in rooms if len(lamps) and self._is_lit(room, lamps)), None)
        for room in ([] if lit is None else [lit]) + rooms[:ROOMS_TRIED]:
            if pose := find_spawn(self._bvh, floors, room, lamps):
                return pose
        return None

    def lighting(self) -> Lighting:
        """With the lights in the order of their rooms, so that their names last too."""
        floors = self._floors
        weights = (floors.region < self._room_count).astype(float)
        found = place_lamps(self._opaque, floors, weights, LEAST_BLOCKS)
        order = sorted(
            zip(floors.region[found.spots].tolist(), found.lights, strict=True),
            key=lambda pair: (pair[0], pair[1].position),
        )
        return Lighting([light for _, light in order], found.black_share)

    def _is_lit(self, room: int, lamps: Array) -> bool:
        feet = self._floors.feet[self._floors.region == room]
        eyes = feet[:: len(feet) // _LOOKOUTS + 1] + UP
        return bool(sees_any(self._opaque, eyes, lamps).any())


def _rooms(bvh: Bvh, solid: list[Node], floors: Floors) -> Array:
    """For each spot, the index of the room floor that it is on; `len(solid)` if it is on none."""
    ends = np.cumsum([len(node.mesh.triangles) for node in solid])
    start = floors.feet + _OFF_FLOOR_M * UP
    under = np.searchsorted(ends, bvh.cast(start, -UP).triangle, side="right")
    is_floor = np.array([n.name.startswith("room:") and n.name.endswith("/floor") for n in solid])
    in_a_prop = bvh.cast(start, UP).normal[:, 1] > 0
    return np.where(is_floor[under] & ~in_a_prop, under, len(solid))
