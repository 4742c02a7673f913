"""Doors, platforms, buttons and walls that can be broken."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from greylight.arrays import Vec3
from greylight.geometry.groups import groups
from greylight.geometry.vectors import ZERO, add, scale
from greylight.level.importing.builder import boxed
from greylight.level.quake.carving import Carver
from greylight.level.quake.overlaps import overlaps
from greylight.level.quake.site import Site, Thing
from greylight.level.quake.source import MapEntity, aimed
from greylight.level.quake.surfaces import nodes_of
from greylight.level.quake.wiring import Wiring
from greylight.level.schema import LIFT_M_S
from greylight.level.value import Entity, Node

DOORS = ("func_door", "func_door_secret")
BREAKABLES = ("func_breakable", "func_explosive")
MOVERS = (*DOORS, *BREAKABLES, "func_plat", "func_button")

_START_OPEN, _DONT_LINK, _GOLD_KEY, _SILVER_KEY = 1, 4, 8, 16  # a door's spawnflags
_FIRST_LEFT, _FIRST_DOWN = 2, 4  # a secret door's
_DOOR_LIP, _BUTTON_LIP, _PLAT_LIP = 8.0, 4.0, 8.0  # units that stay in sight
_DOOR_SPEED, _PLAT_SPEED = 100.0, 150.0  # units a second
_RIDDEN_UNITS = 48.0  # a door this broad both ways that goes up or down is used as a lift
_WALL_HEALTH = 100
_MOST_LEAVES = 16  # of one door that differ, and are heeded


class Movers:
    def __init__(self, site: Site, carver: Carver, wiring: Wiring, keys: dict[str, str]) -> None:
        self._site, self._carver, self._wiring, self._keys = site, carver, wiring, keys
        self.floors: list[Node] = []
        """What has been added and can be stood on, at rest."""

    def add_doors(self, doors: Sequence[Thing]) -> None:
        """Leaves that touch are one door: they share a lock, and what opens one opens all."""
        for door, leaves in zip(doors, _linked(doors), strict=True):
            source = door.source
            if source.classname == "func_door_secret":
                slide, start = _secret_slide(door), ZERO
            else:
                slide = _slide(door, _DOOR_LIP)
                start, slide = (
                    (slide, scale(slide, -1.0)) if source.has_flag(_START_OPEN) else (ZERO, slide)
                )
            entity = Entity("", "door", 0, ZERO, key=self._key(leaves))
            is_upright = slide[2] and not (slide[0] or slide[1])
            if (
                is_upright
                and min(door.size[:2]) >= _RIDDEN_UNITS
                and not entity.key
                and source.text("targetname")
            ):
                entity = replace(entity, kind="lift", speed=self._speed(source, _DOOR_SPEED))
            if name := self._add(door, entity, start, slide):
                names = [leaf.text("targetname") for leaf in leaves]
                self._wiring.answers(names, name, any(leaf.number("wait") < 0 for leaf in leaves))

    def add_plat(self, plat: Thing) -> None:
        """It is built at the top, and waits at the bottom for a rider, whatever targets it."""
        height = abs(plat.source.number("height")) or max(plat.size[2] - _PLAT_LIP, 1.0)
        lift = Entity("", "lift", 0, ZERO, speed=self._speed(plat.source, _PLAT_SPEED))
        self._add(plat, lift, (0.0, 0.0, -height), (0.0, 0.0, height))

    def add_wall(self, wall: Thing) -> None:
        health = max(int(wall.source.number("health")), 0) or _WALL_HEALTH
        if name := self._add(wall, Entity("", "wall", 0, ZERO, health=health), ZERO, ZERO):
            self._wiring.answers([wall.source.text("targetname")], name, stays=True)

    def add_button(self, button: Thing) -> None:
        targets, stay = self._wiring.targets(button.source)
        switch = Entity(
            "", "switch", 0, ZERO, protected=True, targets=targets,
            message=self._wiring.message(button.source),
            once=stay or button.source.number("wait") < 0,
        )  # fmt: skip
        self._add(button, switch, ZERO, _slide(button, _BUTTON_LIP))

    def _add(self, thing: Thing, entity: Entity, start: Vec3, slide: Vec3) -> str:
        """Its name; or "" if none of its brushes is anything."""
        site = self._site
        parts = nodes_of(self._carver.carve([replace(b, owner="") for b in thing.brushes]), site)
        if not parts:
            return ""
        name = site.name(entity.kind, thing.middle, thing.source.text("targetname"))
        surface_class = {"lift": "metal", "switch": "key"}.get(entity.kind, entity.kind)
        nodes = [
            replace(
                part, name=f"{entity.kind}:{name}{part.name}", id=1, surface_class=surface_class,
                mesh=replace(part.mesh, positions=part.mesh.positions + site.metres(start)),
            )
            for part in parts
        ]  # fmt: skip
        corners = np.concatenate([node.mesh.positions for node in nodes])
        entity = replace(boxed(entity, corners), name=name, slide=site.metres(slide))
        site.builder.add_entity(entity, nodes)
        self.floors += nodes
        return name

    def _key(self, leaves: Sequence[MapEntity]) -> str | None:
        for leaf in leaves:
            for flag, classname in ((_GOLD_KEY, "item_key2"), (_SILVER_KEY, "item_key1")):
                if leaf.classname == "func_door" and leaf.has_flag(flag):
                    if classname in self._keys:
                        return self._keys[classname]
                    text = f"The door on line {leaf.line} needs an {classname}, and there is none."
                    self._site.builder.note("warning", f"{text} It is left unlocked.")
        return None

    def _speed(self, source: MapEntity, usual: float) -> float:
        speed = (source.number("speed") or usual) * self._site.unit_m
        return float(min(max(speed, LIFT_M_S[0]), LIFT_M_S[1]))


def _linked(doors: Sequence[Thing]) -> list[list[MapEntity]]:
    """For each leaf, the leaves of its door that differ in name, lock or wait."""
    boxes = np.array([(*door.low, *door.high) for door in doors]).reshape(-1, 6)
    links = np.array(
        [d.source.classname == "func_door" and not d.source.has_flag(_DONT_LINK) for d in doors]
    )
    touching = overlaps(boxes, boxes, 0.0)
    pairs = ((a[links[a] & links[b]], b[links[a] & links[b]]) for a, b in touching)
    firsts = groups(len(doors), pairs).tolist()
    leaves: dict[int, dict[tuple[str, ...], MapEntity]] = {}
    for first, door in zip(firsts, doors, strict=True):
        says = tuple(door.source.text(key) for key in ("targetname", "spawnflags", "wait"))
        leaves.setdefault(first, {}).setdefault(says, door.source)
    return [list(islice(leaves[first].values(), _MOST_LEAVES)) for first in firsts]


def _extent(thing: Thing, way: Vec3) -> float:
    return abs(way[0]) * thing.size[0] + abs(way[1]) * thing.size[1] + abs(way[2]) * thing.size[2]


def _slide(thing: Thing, usual_lip: float) -> Vec3:
    way = thing.source.heading
    return scale(way, _extent(thing, way) - (thing.source.number("lip") or usual_lip))


def _secret_slide(door: Thing) -> Vec3:
    """Straight to where Quake takes it in two moves."""
    source = door.source
    onward = aimed(source.angle, 0.0)
    aside = aimed(source.angle + (90.0 if source.has_flag(_FIRST_LEFT) else -90.0), 0.0)
    aside = (0.0, 0.0, -1.0) if source.has_flag(_FIRST_DOWN) else aside
    return add(
        scale(aside, source.number("t_width") or _extent(door, aside)),
        scale(onward, source.number("t_length") or _extent(door, onward)),
    )
