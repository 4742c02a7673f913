"""Starts, keys, pickups, barrels, triggers and exits."""

import re
from collections.abc import Iterable

import numpy as np

from greylight.arrays import Vec3, as_vec3
from greylight.geometry.bvh import Bvh
from greylight.geometry.trig import wrap_degrees
from greylight.geometry.vectors import add
from greylight.level import schema
from greylight.level.quake.brushes import Brush
from greylight.level.quake.site import Site, Thing
from greylight.level.quake.source import MapEntity
from greylight.level.quake.wiring import Wiring

STARTS = ("info_player_start", "info_player_deathmatch", "info_player_coop")
KEYS = {"item_key1": ("silver key", "#b8cce8"), "item_key2": ("gold key", "#ffc832")}
TRIGGERS = ("trigger_once", "trigger_multiple", "trigger_secret", "trigger_hurt")
EXIT = "trigger_changelevel"

_AMMO = re.compile(r"item_(shells|spikes|rockets|cells|weapon)|(weapon|ammo)_.*")
_BARRELS = {"misc_explobox": 64.0, "misc_explobox2": 32.0}  # units high; both are 32 across
_FROM_A_CORNER = re.compile(r"item_(health|shells|spikes|rockets|cells)|misc_explobox2?")
_FEET_BELOW, _HALF_WIDTH, _STEP = 24.0, 15.0, 18.0  # units, of Quake's player
_PICKUP_UP_M, _KEY_UP_M = 0.2, 1.0
_SMALL, _MEGA, _NO_TOUCH = 1, 2, 1  # spawnflags: of health, of health, of a trigger
_HURT = 5.0
_BURNS = {"lava": 50, "slime": 10}  # a second: about what Quake deals to a wader
_SHALLOWS = 2.0  # units under a liquid's top that do no harm, so that its bank is safe
_GRAIN_M = 1 / 2**20  # of a height, so that cutting a floor another way does not move what is on it
_DOWN = (0.0, -1.0, 0.0)


def is_pickup(classname: str) -> bool:
    is_ammo = bool(_AMMO.fullmatch(classname))
    return is_ammo or classname.startswith("item_health") or classname in _BARRELS


def key_names(keys: Iterable[Thing], site: Site) -> dict[Thing, str]:
    return {key: site.name("key", key.low, KEYS[key.source.classname][0]) for key in keys}


class Items:
    """`solids` is all that can be stood on."""

    def __init__(self, site: Site, solids: Bvh, wiring: Wiring) -> None:
        self._site, self._solids, self._wiring = site, solids, wiring
        self._add = site.builder.add_thing

    def add_start(self, source: MapEntity) -> None:
        wanted = "start" if source.classname == STARTS[0] else ""
        name = self._site.name("spawn", source.origin, wanted)
        feet = self._floor(source.origin, _FEET_BELOW)
        self._add(schema.SpawnSpec(name=name, at=feet, yaw=wrap_degrees(90.0 - source.angle)))

    def add_key(self, source: MapEntity, name: str) -> None:
        at = add(self._floor(source.origin, _FEET_BELOW), (0.0, _KEY_UP_M, 0.0))
        self._add(schema.KeySpec(name=name, at=at, color=KEYS[source.classname][1]))
        self._add_taking(source, at)

    def add_pickup(self, source: MapEntity) -> None:
        classname, site = source.classname, self._site
        middle = (
            add(source.origin, (16.0, 16.0, 0.0))
            if _FROM_A_CORNER.fullmatch(classname)
            else source.origin
        )
        floor = self._floor(middle, 0.0)
        at = add(floor, (0.0, _PICKUP_UP_M, 0.0))
        if classname in _BARRELS:
            size = site.size_m((32.0, 32.0, _BARRELS[classname]))
            name, at = site.name("barrel", middle), add(floor, (0.0, size[1] / 2, 0.0))
            self._add(
                schema.PropSpec(
                    name=name, at=at, shape="cylinder", size=size, color="#8a4030", health=20
                )
            )
        elif classname.startswith("item_health"):
            amount = 100 if source.has_flag(_MEGA) else 15 if source.has_flag(_SMALL) else 25
            self._add(schema.HealthSpec(name=site.name("health", middle), at=at, amount=amount))
        else:
            self._add(schema.AmmoSpec(name=site.name("ammo", middle), at=at))
        if classname not in _BARRELS:
            self._add_taking(source, at)

    def add_trigger(self, thing: Thing) -> None:
        source, site = thing.source, self._site
        at, size = site.metres(thing.middle), site.size_m(thing.size)
        if source.classname == EXIT:
            self._add(
                schema.GoalSpec(name=site.name("goal", thing.middle, "exit"), at=at, size=size)
            )
            return
        if source.classname == "trigger_hurt":
            name = site.name("trigger", thing.middle, source.text("targetname"))
            damage = max(int(source.number("dmg") or _HURT), 0)
            self._add(schema.TriggerSpec(name=name, at=at, size=size, damage=damage))
            return
        (targets, stay), message = self._wiring.targets(source), self._wiring.message(source)
        if source.classname == "trigger_secret":
            message = message or "You found a secret area"
        if (targets or message) and not source.has_flag(_NO_TOUCH):
            once = stay or source.classname != "trigger_multiple" or source.number("wait") < 0
            name = site.name("trigger", thing.middle, source.text("targetname"))
            self._add(
                schema.TriggerSpec(
                    name=name, at=at, size=size, target=targets, message=message, once=once
                )
            )

    def add_burn(self, liquid: Brush) -> None:
        if liquid.liquid in _BURNS:
            site, (x, y, top) = self._site, liquid.high
            under = max(top - _SHALLOWS, (top + liquid.low[2]) / 2)
            box = Thing(MapEntity(0), [], liquid.low, (x, y, under))
            name = site.name("trigger", box.middle, liquid.liquid)
            at, size = site.metres(box.middle), site.size_m(box.size)
            self._add(schema.TriggerSpec(name=name, at=at, size=size, damage=_BURNS[liquid.liquid]))

    def _add_taking(self, source: MapEntity, at: Vec3) -> None:
        """A trigger, for an item that sets something off when it is taken."""
        if targets := self._wiring.targets(source)[0]:
            name = self._site.name("trigger", source.origin)
            self._add(schema.TriggerSpec(name=name, at=at, size=1.2, target=targets, once=True))

    def _floor(self, origin: Vec3, usual_drop: float) -> Vec3:
        """Where a box around `origin` lands: under its middle, or on a ledge at a corner."""
        site, half = self._site, _HALF_WIDTH
        offsets = [(0.0, 0.0), (-half, -half), (-half, half), (half, -half), (half, half)]
        for lift in (1.0, _FEET_BELOW):  # the second is for an origin sunk in the floor
            starts = np.array([site.metres(add(origin, (x, y, lift))) for x, y in offsets])
            hits = self._solids.cast(starts, _DOWN)
            drops = np.where(hits.normal[:, 1] > 0, hits.distance, np.inf)
            best = int(drops.argmin())
            best = 0 if drops[0] <= drops[best] + _STEP * site.unit_m else best
            if drops[best] < np.inf:
                x, y, z = as_vec3(starts[best] - (0.0, drops[best], 0.0))
                return x, round(y / _GRAIN_M) * _GRAIN_M, z
        return site.metres(add(origin, (0.0, 0.0, -usual_drop)))
