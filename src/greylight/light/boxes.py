"""Doors, lifts and breakable walls as the boxes of `doors.py`, whose light needs no retracing."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.level.value import Entity
from greylight.light.doors import ALBEDO, CENTRE, COLUMNS, DOOR, RADIUS, SPAN
from greylight.light.fitting import fitted, grouped
from greylight.scene.edits import Roster
from greylight.scene.mesh import SceneMesh
from greylight.scene.snapshot import Snapshot

MOST_WALLS = 16  # each is a condition that light may have to be filed under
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
        self.names = [(box.entity.name, box.far_end) for box in self._boxes]
        parts = [self._fitted(box) for box in self._boxes]
        table = np.concatenate([np.zeros((0, COLUMNS)), *parts])
        table[:, DOOR] = doors = np.repeat(range(len(parts)), [len(p) for p in parts]).astype(int)
        slides, far_end = self._slides[doors], self._far_end[doors, None]
        table[:, CENTRE : CENTRE + 3] += slides * far_end
        reach = table[:, RADIUS, None, None] * np.array([[-1], [1]])
        boxes = table[:, None, CENTRE : CENTRE + 3] + reach
        self.roster: Roster = {r[:ALBEDO].tobytes(): b for r, b in zip(table, boxes, strict=True)}
        self.table = grouped(table, np.where(far_end, -slides, slides))
        self._rows = np.flatnonzero(self.table[:, SPAN] == 0)  # those that are boxes
        self._doors = self.table[self._rows, DOOR].astype(int)

    def _fitted(self, box: _Box) -> Array:
        surfaces = [self._mesh.surfaces[index] for index in box.surfaces]
        key = "boxes", *(surface.piece.shape for surface in surfaces)
        return self._mesh.memo.recall(key, partial(fitted, [surface.node for surface in surfaces]))

    def colored(self, colors: Array) -> Array:
        """The table, with each box in the mean of its door's triangles' (T, 3) colours."""
        mesh, table, means = self._mesh, self.table.copy(), np.zeros((len(self._boxes), 3))
        starts = np.searchsorted(mesh.triangle_surface, np.arange(len(mesh.surfaces) + 1))
        for mean, box in zip(means, self._boxes, strict=True):
            mean[:] = np.concatenate(
                [colors[starts[n] : starts[n + 1]] for n in box.surfaces]
            ).mean(0)
        table[self._rows, ALBEDO : ALBEDO + 3] = means[self._doors]
        return table

    def placed(self, table: Array, snapshot: Snapshot) -> tuple[Array, Array]:
        """How far each door is out of its place, from 0 to 1, and the table as things are now."""
        opened = dict(snapshot.openness)
        shares = np.array([opened.get(box.entity.id, 0.0) for box in self._boxes], np.float64)
        gone = np.array([box.entity.id in snapshot.gone for box in self._boxes], bool)
        shares -= self._far_end
        table = table.copy()
        table[self._rows, CENTRE : CENTRE + 3] += (self._slides * shares[:, None])[self._doors]
        table[self._rows[gone[self._doors]], CENTRE + 1] -= AWAY_M
        return np.where(gone, 1.0, np.abs(shares)), table
