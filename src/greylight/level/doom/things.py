"""Starts, keys, health, ammunition and standing lamps, from a map's things."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import shapely

from greylight.arrays import Vec3
from greylight.geometry.trig import wrap_degrees
from greylight.level import schema
from greylight.level.doom.records import NOTHING, Point, Thing
from greylight.level.doom.site import PLAYER_HEIGHT, STEP, PlaceNames, Site, between
from greylight.level.outlines import distance


class Stand(NamedTuple):
    """A kind of standing lamp."""

    height_m: float
    color: Vec3


class Standing(NamedTuple):
    point: Point
    sector: int
    stand: Stand

    def head(self, site: Site) -> Vec3:
        """Where its light is. Under a low ceiling it is shorter."""
        room_m = site.headroom(self.sector) * site.rise_m
        height_m = min(self.stand.height_m, _MOST_OF_HEADROOM * room_m)
        return site.world(self.point, site.movers.low[self.sector], height_m)


_COOP_STARTS, _DEATHMATCH_START, _TELEPORT_EXIT = (1, 2, 3, 4), 11, 14
_KEYS = {5: "blue", 40: "blue", 6: "yellow", 39: "yellow", 13: "red", 38: "red"}
_KEY_COLORS = {"blue": "#3d7bff", "yellow": "#ffc832", "red": "#ff3b30"}
_HEALTH = {2011: 10, 2012: 25, 2013: 100, 83: 100, 2023: 100}
# In shots of the one weapon here. Doom's weapons count for the ammunition that they hold.
_AMMO = {
    2007: 10, 2048: 50, 2008: 10, 2049: 50, 2010: 10, 2046: 50, 2047: 20, 17: 100, 8: 50,
    2001: 20, 82: 20, 2002: 20, 2003: 20, 2004: 40, 2006: 40,
}  # fmt: skip
_FLAME, _COLD = (1.0, 0.55, 0.22), (0.75, 0.87, 1.0)
_BLUE, _GREEN, _RED = (0.3, 0.45, 1.0), (0.35, 1.0, 0.35), (1.0, 0.36, 0.16)
_STANDS = {
    2028: Stand(1.6, (1.0, 0.88, 0.62)), 85: Stand(2.2, _COLD), 86: Stand(1.8, _COLD),
    34: Stand(0.45, _FLAME), 35: Stand(1.8, _FLAME), 70: Stand(1.3, _FLAME),
    44: Stand(2.2, _BLUE), 45: Stand(2.2, _GREEN), 46: Stand(2.2, _RED),
    55: Stand(1.5, _BLUE), 56: Stand(1.5, _GREEN), 57: Stand(1.5, _RED),
}  # fmt: skip
_MONSTERS = (7, 9, 16, 58, *range(64, 70), 71, 72, 84, 88, 89, *range(3001, 3007))
_BONUSES = (2014, 2015, 2018, 2019, 2022, 2024, 2025, 2026, 2045, 2005)
_DOOMS_REACH, _OUR_REACH = 28, 4  # map units past a barrier, at most and with ease
_FOOT = 2  # map units from a start: a step this near is under its feet
_MOST_OF_HEADROOM = 0.7
_KEY_M, _PICKUP_M = 1.0, 0.16  # the height of their middles


@dataclass
class Things:
    specs: list[schema.EntitySpec] = field(default_factory=list)
    keys: set[str] = field(default_factory=set)
    lamps: list[Standing] = field(default_factory=list)
    entries: list[int] = field(default_factory=list)  # sectors in which Doom's players appear
    skipped: Counter[str] = field(default_factory=Counter)


def key_name(colour: str) -> str:
    return f"{colour} key"


def read_things(site: Site, names: PlaceNames) -> Things:
    found, things = Things(), site.doom.things
    placed = list(zip(things, site.plan.locate([(one.x, one.y) for one in things]), strict=True))
    _add_starts(site, placed, found, names)
    has_skills = any(thing.is_usual for thing in things)
    for thing, sector in sorted(placed, key=lambda pair: not pair[0].is_usual):
        kind, point = thing.type, (thing.x, thing.y)
        if kind in (*_COOP_STARTS, _DEATHMATCH_START) or sector == NOTHING:
            continue
        floor = _resting_floor(site, sector)
        if kind == _TELEPORT_EXIT:
            found.entries.append(sector)
        elif has_skills and not thing.is_usual and kind not in _KEYS:
            continue
        elif kind in _KEYS and (name := key_name(_KEYS[kind])) not in found.keys:
            found.keys.add(name)
            at = site.world(_within_reach(site, point, sector), floor, _KEY_M)
            color = _KEY_COLORS[_KEYS[kind]]
            found.specs.append(schema.KeySpec(name=name, at=at, color=color))
        elif kind in _HEALTH:
            at, name = site.world(point, floor, _PICKUP_M), names.at("health", point)
            found.specs.append(schema.HealthSpec(name=name, at=at, amount=_HEALTH[kind]))
        elif kind in _AMMO:
            at, name = site.world(point, floor, _PICKUP_M), names.at("ammo", point)
            found.specs.append(schema.AmmoSpec(name=name, at=at, amount=_AMMO[kind]))
        elif kind in _STANDS and sector not in site.movers.floors:
            found.lamps.append(Standing(point, sector, _STANDS[kind]))
        else:
            found.skipped[_noun(kind)] += 1
    return found


def _noun(kind: int) -> str:
    if kind in _KEYS:
        return "spare key"
    return "monster" if kind in _MONSTERS else "power-up" if kind in _BONUSES else "decoration"


def _add_starts(
    site: Site, placed: list[tuple[Thing, int]], found: Things, names: PlaceNames
) -> None:
    """Of several starts for one player the last is the real one: the rest are dolls."""
    last = {thing.type: (thing, sector) for thing, sector in placed}
    starts = [last[kind] for kind in _COOP_STARTS if kind in last]
    starts += [pair for pair in placed if pair[0].type == _DEATHMATCH_START]
    taken: set[Point] = set()
    for thing, sector in starts:
        own, point = site.doom.sectors[sector], (thing.x, thing.y)
        if point in taken:
            continue
        taken.add(point)
        if sector == NOTHING or own.ceiling - own.floor < PLAYER_HEIGHT:
            found.skipped["walled-in start"] += 1
            continue
        name = f"player {thing.type}" if thing.type in _COOP_STARTS else names.at("spawn", point)
        at = site.world(point, _standing_floor(site, point, own.floor))
        yaw = wrap_degrees(90.0 - thing.angle)
        found.specs.append(schema.SpawnSpec(name=name, at=at, yaw=yaw))
        found.entries.append(sector)


def _standing_floor(site: Site, point: Point, floor: float) -> float:
    """A start on the edge of a step is on top of it."""
    around = [(point[0] + x, point[1] + y) for x in (-_FOOT, _FOOT) for y in (-_FOOT, _FOOT)]
    near = (site.doom.sectors[number] for number in site.plan.locate(around) if number != NOTHING)
    steps = (one.floor for one in near if one.ceiling - one.floor >= PLAYER_HEIGHT)
    return max([floor, *(height for height in steps if height <= floor + STEP)])


def _within_reach(site: Site, point: Point, sector: int) -> Point:
    """Doom's player has a longer reach, so a key just behind a barrier comes up to it."""
    doom, place, nearest = site.doom, shapely.Point(point), list[tuple[float, Point]]()
    for line in doom.lines:
        sectors = doom.sectors_of(line)
        if sector in sectors and NOTHING not in sectors:
            lowest = min(doom.sectors[number].floor for number in sectors)
            if line.blocks or doom.sectors[sector].floor - lowest > STEP:
                x, y = shapely.shortest_line(place, shapely.LineString(doom.ends(line))).coords[1]
                nearest.append((distance(point, (x, y)), (x, y)))
    away, edge = min(nearest, default=(0.0, point))
    return between(edge, point, _OUR_REACH / away) if _OUR_REACH < away <= _DOOMS_REACH else point


def _resting_floor(site: Site, sector: int) -> float:
    """Floors here carry no pickups, so one lies where it will be when players get to it."""
    sectors, movers = site.doom.sectors, site.movers
    floor, last = sectors[sector].floor, movers.usual_floor(sector)
    is_walked_onto = last < floor and any(
        sectors[other].floor >= floor - STEP
        and movers.usual_floor(other) >= sectors[other].floor
        and min(movers.high[other], movers.high[sector]) - max(floor, sectors[other].floor)
        >= PLAYER_HEIGHT
        for other in movers.beside[sector]
    )
    return floor if is_walked_onto else last
