"""What stands on the floor and may change: doors, lifts, breakables and harmful triggers.

The floor is found with doors open, lifts at rest and breakables gone. Each square and leap then
gets a zone, which is the set of such things that a body there has to reckon with.
"""

from collections.abc import Sequence

import numpy as np

from greylight.arrays import Array, Vec3, as_vec3
from greylight.geometry.boxes import Box
from greylight.geometry.bvh import Bvh
from greylight.geometry.vectors import ZERO, add, sub
from greylight.level.value import Entity, Game, Level, merged
from greylight.world.catalog import catalog_of
from greylight.world.collision import Collision, collision_of
from greylight.world.navigation.leaps import Leap
from greylight.world.state import BODY

Zone = tuple[Entity, ...]
_SOLE_M = 0.05  # a body also meets what is this far under its feet, such as a hatch
_THIN_M = 0.8  # no open square fits inside a narrower box
_FENCE = [(0, 1, 3), (4, 5, 7), (0, 2, 6), (1, 3, 7)]  # one triangle spans each side of a box


def obstacles(level: Level) -> list[Entity]:
    spawns = level.of_kind("spawn")
    return [
        entity
        for entity in level.entities
        if (entity.kind in ("door", "lift") or entity.health or is_harmful(entity))
        and not (entity.kind == "door" and any(_raises(entity, spawn.at) for spawn in spawns))
    ]


def _raises(door: Entity, feet: Vec3) -> bool:
    """Whether it is a floor that rises under some feet. Open, it would fill their place."""
    (x0, _, z0), (x1, top, z1) = Box.around(door.at, door.size)
    is_over = x0 < feet[0] < x1 and z0 < feet[2] < z1
    return door.slide[1] > 0 and is_over and abs(feet[1] - top) < 2 * _SOLE_M


def is_harmful(entity: Entity) -> bool:
    return entity.kind == "trigger" and entity.amount > 0


def is_deadly(trigger: Entity, game: Game) -> bool:
    """Entering brings half a second's harm, or all of it from a trigger that works once."""
    return (trigger.amount if trigger.once else (trigger.amount + 1) // 2) >= game.health


def cleared(level: Level) -> Collision:
    """The level's solids with every door open and every breakable gone."""
    collision = collision_of(level)
    for entity in obstacles(level):
        if entity.kind == "door":
            collision.place(entity.id, as_vec3(entity.slide))
        elif entity.health:
            collision.place(entity.id, ZERO, present=False)
    return collision


def fences(level: Level) -> Bvh:
    """The sides of every box in which a zone may begin or end."""
    boxes = [catalog_of(level).boxes[entity.id] for entity in obstacles(level)]
    boxes += [_opened(door) for door in level.of_kind("door")]
    corners = [
        (x, y, z)
        for low, high in boxes
        for x in (low[0], high[0])
        for y in (low[1], high[1])
        for z in (low[2], high[2])
    ]
    triangles = (np.array(_FENCE) + 8 * np.arange(len(boxes))[:, None, None]).reshape(-1, 3)
    # Inside the box of a door that runs askew or round a corner, the door itself is the fence.
    wide = {e.id for e in obstacles(level) if e.kind == "door" and min(e.size[::2]) > _THIN_M}
    points, faces = merged([node for node in level.nodes if node.id in wide and node.solid])
    triangles = np.concatenate([triangles, faces + len(corners)])
    sizes = [1] * len(triangles) or None  # a part each, so that a query names no mere neighbours
    bvh = Bvh(np.concatenate([np.reshape(corners, (-1, 3)), points]), triangles, sizes)
    if not boxes:
        bvh.place(0, ZERO, present=False)
    return bvh


def zones_of(level: Level, places: Array, leaps: Sequence[Leap]) -> tuple[list[Zone], Array, Array]:
    """The distinct zones, the empty one first, and that of each of (N, 3) places and each leap."""
    at_rest, boxes = collision_of(level), catalog_of(level).boxes
    ends = np.array([(leap.start, leap.end) for leap in leaps]).reshape(-1, 2, 3)
    spans = _Spans(
        np.concatenate([places, ends.min(axis=1)]), np.concatenate([places, ends.max(axis=1)])
    )
    found: dict[int, tuple[int, ...]] = {}
    things = obstacles(level)
    for number, entity in enumerate(things):
        box, met = boxes[entity.id], set()
        for index in spans.touching(box).tolist():
            if index < len(places):
                if _is_in(at_rest, entity, box, as_vec3(places[index])):
                    met.add(index)
            elif _passes(at_rest, entity, leaps[index - len(places)]):
                met.add(index)
        if entity.kind == "door":  # one that slides out as a bridge
            (x0, _, z0), (x1, top, z1) = _opened(entity)
            for index in spans.touching(Box((x0, top, z0), (x1, top, z1))).tolist():
                if index < len(places) and _hangs(at_rest, as_vec3(places[index]), top):
                    met.add(index)
        for index in met:
            found[index] = (*found.get(index, ()), number)
    numbers = {key: zone for zone, key in enumerate(sorted({(), *found.values()}))}
    zones = np.zeros(len(places) + len(leaps), np.int32)
    zones[list(found)] = [numbers[key] for key in found.values()]
    distinct = [tuple(things[number] for number in key) for key in numbers]
    return distinct, zones[: len(places)], zones[len(places) :]


class _Spans:
    """Boxes of feet, sorted along x so that those near a thing are quick to find."""

    def __init__(self, low: Array, high: Array) -> None:
        self._order = low[:, 0].argsort(kind="stable")
        self._low, self._high = low[self._order], high[self._order]
        self._west = self._low[:, 0].copy()
        self._widest_m = float((high - low)[:, 0].max(initial=0.0))

    def touching(self, box: Box) -> Array:
        low = sub(box.low, (BODY.radius, BODY.height, BODY.radius))
        high = add(box.high, (BODY.radius, _SOLE_M, BODY.radius))
        first, end = self._west.searchsorted([low[0] - self._widest_m, high[0]])
        is_near = (self._high[first:end] >= low) & (self._low[first:end] <= high)
        return self._order[first:end][is_near.all(axis=1)]


def _opened(door: Entity) -> Box:
    return Box.around(add(door.at, door.slide), door.size)


def _is_in(at_rest: Collision, entity: Entity, box: Box, feet: Vec3) -> bool:
    if entity.kind == "trigger":
        return feet[1] < box.high[1]
    if entity.kind == "lift":
        return True
    if (part := at_rest.parts.get(entity.id)) is None:
        return False
    sunk = sub(feet, (0.0, _SOLE_M, 0.0))
    return BODY.escape(at_rest.bvh.near(*BODY.box(sunk), part), sunk) is not None


def _hangs(at_rest: Collision, feet: Vec3, deck_y: float) -> bool:
    """Whether feet at about a deck's height have nothing to stand on while all is at rest."""
    corners = at_rest.bvh.near(*BODY.box(feet, 2 * _SOLE_M))
    return feet[1] > deck_y - BODY.radius and not BODY.sweep(
        corners, feet, (0.0, -2 * _SOLE_M, 0.0)
    )


def _passes(at_rest: Collision, entity: Entity, leap: Leap) -> bool:
    """Whether a leap meets a solid thing, taken as a way up, across and down."""
    part = at_rest.parts.get(entity.id)
    if entity.kind == "lift" or leap.lift:
        return leap.lift == entity.id
    if part is None:
        return False
    (x0, y0, z0), (x1, y1, z1) = leap.start, leap.end
    top = max(y0, y1) + _SOLE_M
    corners = at_rest.bvh.near(*Box.around(entity.at, entity.size), part)
    return bool(
        BODY.sweep(corners, (x0, top, z0), (x1 - x0, 0.0, z1 - z0))
        or BODY.sweep(corners, (x1, top, z1), (0.0, y1 - top, 0.0))
    )
