"""What each zone and leap of the mesh costs a bot, given the doors, its keys and what is broken."""

from math import inf
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, as_vec3
from greylight.level.value import Entity, Game, Level
from greylight.world.catalog import catalog_of
from greylight.world.live import Live
from greylight.world.navigation.fields import leap_costs
from greylight.world.navigation.leaps import RIDE_OUT
from greylight.world.navigation.mesh import NavMesh
from greylight.world.navigation.rides import platform
from greylight.world.navigation.zones import is_deadly, is_harmful
from greylight.world.state import Player

_DOOR_FACTOR = 1.5  # over 1, so that no short cut runs into a door that the way does not heed
_LIFT_FACTOR = 3.0
_HARM_FACTOR = 10.0  # and one more for each hundredth of its health that a second there takes
_BREAK_FACTOR = 8.0  # and one more for each shot that it takes
_MAX_SHOTS = 400  # a wall that takes more is not worth trying
_CONTROL_M = 3.5  # from a lift's platform: near enough to work it and still get on


class Bars(NamedTuple):
    """All about the world and a bot that its ways depend on."""

    doors: tuple[int, ...]  # that it cannot open
    rides: tuple[int, ...]  # leaps that it cannot make
    broken: frozenset[int]  # with the traps that have been sprung
    is_armed: bool


NO_BARS = Bars((), (), frozenset(), True)


class Access(NamedTuple):
    factors: Array  # (Z,) by which each zone lengthens a way; inf is shut
    heed: Array  # (Z,) bool: there is something to open, shoot or wait for
    extra_m: Array  # of each leap


class Gates:
    """The level's doors, lifts and breakables, and what works them."""

    def __init__(self, level: Level, mesh: NavMesh) -> None:
        self._mesh, self._game, self._catalog = mesh, level.game, catalog_of(level)
        self.controls: dict[int, list[Entity]] = {}
        """The switches and triggers of each thing that has any."""
        for entity in level.entities:
            for name in entity.targets:
                self.controls.setdefault(self._catalog.by_name[name].id, []).append(entity)
        self._doors = [
            door
            for door in level.of_kind("door")
            if door.key is not None or (door.id in self.controls and not self._opens_itself(door))
        ]
        self._rides = [n for n, leap in enumerate(mesh.leaps) if leap.lift in self.controls]
        self._breaks = any(entity.health for zone in mesh.zones for entity in zone)
        self._traps = frozenset(e.id for e in level.entities if is_harmful(e) and e.once)

    def bars(self, live: Live, bot: Player) -> Bars:
        broken = live.broken if self._breaks else NO_BARS.broken
        return Bars(
            tuple([door.id for door in self._doors if self.is_barred(live, bot, door)]),
            tuple([number for number in self._rides if not self._can_ride(live, number)]),
            broken | (self._traps & live.spent) if self._traps else broken,
            bot.ammo != 0 or not self._breaks,
        )

    def is_barred(self, live: Live, bot: Player, door: Entity) -> bool:
        if door.key is not None:
            return live.is_locked(door) and not live.catalog.has_key(bot, door)
        return door.id in self.controls and not live.is_open(door.id)

    def access(self, bars: Bars) -> Access:
        factors = [
            max((_factor(entity, bars, self._game) for entity in zone), default=1.0)
            for zone in self._mesh.zones
        ]
        heed = [
            any(e.slides or (e.health and e.id not in bars.broken) for e in zone)
            for zone in self._mesh.zones
        ]
        extra_m = leap_costs(self._mesh)
        extra_m[list(bars.rides)] = inf
        return Access(np.array(factors), np.array(heed), extra_m)

    def lift_controls(self, live: Live, lift: Entity, at_rest: bool) -> list[Entity]:
        """Those that still work, beside one end of its way."""
        deck = platform(lift) if at_rest else platform(lift, as_vec3(lift.slide))
        return [
            control
            for control in self.controls.get(lift.id, ())
            if control.id not in live.spent
            and (at_rest or not control.once)
            and self._catalog.boxes[control.id].distance(deck) < _CONTROL_M + max(lift.size) / 2
        ]

    def _can_ride(self, live: Live, number: int) -> bool:
        ride = self._mesh.leaps[number]
        return bool(self.lift_controls(live, self._catalog.by_id[ride.lift], ride.kind == RIDE_OUT))

    def _opens_itself(self, door: Entity) -> bool:
        """Whether walking up to it from either side is to enter a trigger that opens it."""
        thin = 0 if door.size[0] < door.size[2] else 2
        own = self._catalog.boxes[door.id]
        for control in self.controls[door.id]:
            box = self._catalog.boxes[control.id]
            spans = box.low[thin] < own.low[thin] and own.high[thin] < box.high[thin]
            is_there = box.distance(own.nearest(control.at)) == 0.0
            if control.kind == "trigger" and not control.once and spans and is_there:
                return True
        return False


def _factor(entity: Entity, bars: Bars, game: Game) -> float:
    if entity.kind == "door":
        return inf if entity.id in bars.doors else _DOOR_FACTOR
    if entity.kind == "lift":
        return _LIFT_FACTOR
    if entity.id in bars.broken:
        return 1.0
    if is_harmful(entity):
        return inf if is_deadly(entity, game) else _HARM_FACTOR + 100 * entity.amount / game.health
    if not bars.is_armed or entity.health > _MAX_SHOTS * game.damage:
        return inf
    return _BREAK_FACTOR + entity.health / game.damage
