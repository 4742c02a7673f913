"""A level's entities, arranged for the rules: by id, by name and by place."""

import re
from collections.abc import Iterable
from math import floor

from greylight.arrays import Vec3
from greylight.errors import GreylightError, suggest
from greylight.geometry.boxes import Box
from greylight.geometry.vectors import add
from greylight.level.value import Entity, Level
from greylight.world.derived import PerLevel
from greylight.world.state import BODY, Player

REACH_M = 2.0  # of `use`
GRAB_M = 0.6  # from the body's axis: running close by a pickup takes it
_TAG = re.compile(r"(?<=.)-\d{6}$")  # by which an importer tells things of one name apart
_USUAL_AMMO = 50  # at each spawn, in a level that has ammunition and does not say how much
_CELL_M = 4.0
_MAX_CELLS = 256  # a larger thing is tried everywhere, which costs less than listing its cells


class Grid:
    """Finds the few things that may be within a margin of a point, seen from above."""

    def __init__(self, things: Iterable[tuple[Entity, Box]], margin_m: float) -> None:
        self._cells: dict[tuple[int, int], list[Entity]] = {}
        self._everywhere: list[Entity] = []
        for entity, (low, high) in things:
            xs, zs = (
                range(_cell(low[k] - margin_m), _cell(high[k] + margin_m) + 1) for k in (0, 2)
            )
            if len(xs) * len(zs) > _MAX_CELLS:
                self._everywhere.append(entity)
                continue
            for x in xs:
                for z in zs:
                    self._cells.setdefault((x, z), []).append(entity)
        for near in self._cells.values():
            near += self._everywhere

    def near(self, point: Vec3) -> list[Entity]:
        return self._cells.get((_cell(point[0]), _cell(point[2])), self._everywhere)


class Catalog:
    def __init__(self, level: Level) -> None:
        entities = level.entities
        self._level_name = level.name
        self.by_id = {entity.id: entity for entity in entities}
        self.by_name = {entity.name: entity for entity in entities}
        self.spawns, self.lamps = level.of_kind("spawn"), level.of_kind("lamp")
        self.lifts, self.goals = level.of_kind("lift"), level.of_kind("goal")
        self.boxes = {entity.id: _box(entity) for entity in entities}
        """Where each is at rest. A lift's covers its whole way."""
        self.remote = {self.by_name[name].id for entity in entities for name in entity.targets}
        """What switches and triggers work, which players then cannot work by hand."""
        self.usable = Grid(((e, self.boxes[e.id]) for e in entities if e.slides), REACH_M)
        changing = [e for e in entities if e.slides or e.health]
        self.changing = Grid(((e, _swept(e)) for e in changing), BODY.radius)
        """What moves or breaks, wherever it may be."""
        touched = [e for e in entities if e.kind in ("key", "health", "ammo", "trigger", "goal")]
        self.touchable = Grid(((e, self.boxes[e.id]) for e in touched), GRAB_M)
        self.blasts = {cloud.id: cloud.blast_m for cloud in level.clouds if cloud.blast_m}
        self.ammo = level.game.ammo
        """At each spawn. With none to be found, it is not counted: nobody is left unarmed."""
        if self.ammo is None and level.of_kind("ammo"):
            self.ammo = min(_USUAL_AMMO, level.game.max_ammo)

    def named(self, name: str) -> Entity:
        if not isinstance(name, str) or name not in self.by_name:
            mend = suggest(str(name), self.by_name)
            raise GreylightError(f"{self._level_name}: no entity is named {name!r}. {mend}")
        return self.by_name[name]

    def spoken(self, name: str) -> str:
        """An entity's name as players are told it. One that was given none goes by its kind."""
        kind = self.by_name[name].kind
        return kind if re.fullmatch(rf"{re.escape(kind)}-\d+", name) else _TAG.sub("", name)

    def has_key(self, player: Player, entity: Entity) -> bool:
        """Whether the player holds what a door or a goal needs, if it needs anything."""
        return entity.key is None or self.by_name[entity.key].id in player.keys


catalog_of = PerLevel(Catalog)


def from_axis(box: Box, player: Player, trim_m: float = 0.0) -> float:
    """The distance to a box from the line between a player's feet and crown, less its ends."""
    x, y, z = player.position
    return box.distance((x, min(max(box.low[1], y + trim_m), y + BODY.height - trim_m), z))


def _box(entity: Entity) -> Box:
    return _swept(entity) if entity.kind == "lift" else Box.around(entity.at, entity.size)


def _swept(entity: Entity) -> Box:
    low, high = Box.around(entity.at, entity.size)
    x, y, z = entity.slide
    back, on = (min(x, 0.0), min(y, 0.0), min(z, 0.0)), (max(x, 0.0), max(y, 0.0), max(z, 0.0))
    return Box(add(low, back), add(high, on))


def _cell(metres: float) -> int:
    return floor(metres / _CELL_M)
