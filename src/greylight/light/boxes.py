"""Doors, lifts and breakable walls as the boxes of `doors.py`, whose light needs no retracing."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.level.value import Entity
from greylight.light.doors import ALBEDO, CENTRE, DOOR_COLUMNS, door_row
from greylight.scene.mesh import SceneMesh
from greylight.scene.snapshot import Snapshot

MOST_WALLS = 16  # every ray is tested against every box
CROWD, CROWD_M = 2, 10.0  # so many walls so near would use up a channel's conditions
AWAY_M = 1e8  # further than any ray goes


class _Box(NamedTuple):
    entity: Entity
    surfaces: list[int]
    far_end: bool = False  # a lift is two boxes, one at each end of its trip


def _boxes(mesh: SceneMesh) -> list[_Box]:
    owned: dict[Entity, list[int]] = defaultdict(list)
    for index, surface in enumerate(mesh.surfaces):
        if surface.entity and surface.blocks_light:
            owned[surface.entity].append(index)
    boxes = [_Box(entity, own) for entity, own in owned.items() if entity.kind in ("door", "lift")]
    boxes += [box._replace(far_end=True) for box in boxes if box.entity.kind == "lift"]
    walls: list[_Box] = []
    breakable = [entity for entity in owned if entity.kind == "wall" and entity.vanishes]
    for wall in sorted(breakable, key=lambda wall: -wall.size[1] * max(wall.size[::2])):
        materials = [mesh.surfaces[index].material for index in owned[wall]]
        plain = all(m.alpha_mode == "opaque" and not any(m.emissive) for m in materials)
        near = sum(np.linalg.norm(np.subtract(wall.at, w.entity.at)) < CROWD_M for w in walls)
        if plain and near < CROWD and len(walls) < MOST_WALLS:
            walls.append(_Box(wall, owned[wall]))
    return boxes + walls


class Boxes:
    """A broken wall is a door that has opened for good. Walls left out here count as props."""

    def __init__(self, mesh: SceneMesh) -> None:
        self._mesh, self._boxes = mesh, _boxes(mesh)
        self.ids = {box.entity.id for box in self._boxes}
        self._slides = np.array([box.entity.slide for box in self._boxes]).reshape(-1, 3)
        self._far_end = np.array([box.far_end for box in self._boxes], bool)
        self.table = np.array([
            door_row([mesh.surfaces[index].node for index in box.surfaces], np.zeros(3))
            for box in self._boxes
        ]).reshape(-1, DOOR_COLUMNS)  # fmt: skip
        self.table[:, CENTRE : CENTRE + 3] += self._slides * self._far_end[:, None]

    def colored(self, colors: Array) -> Array:
        """The table, with each box in the mean of its triangles' (T, 3) colours."""
        table = self.table.copy()
        for line, box in zip(table, self._boxes, strict=True):
            own = np.isin(self._mesh.triangle_surface, box.surfaces)
            line[ALBEDO : ALBEDO + 3] = colors[own].mean(0)
        return table

    def placed(self, table: Array, snapshot: Snapshot) -> tuple[Array, Array]:
        """How far each box is out of its place, from 0 to 1, and the table as things are now."""
        opened = dict(snapshot.openness)
        shares = np.array([opened.get(box.entity.id, 0.0) for box in self._boxes], np.float64)
        gone = np.array([box.entity.id in snapshot.gone for box in self._boxes], bool)
        shares -= self._far_end
        table = table.copy()
        table[:, CENTRE : CENTRE + 3] += self._slides * shares[:, None]
        table[gone, CENTRE + 1] -= AWAY_M
        return np.where(gone, 1.0, np.abs(shares)), table
