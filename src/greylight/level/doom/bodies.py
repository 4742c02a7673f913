"""Moving sectors as Greylight's doors and lifts, and how each is worked."""

from dataclasses import dataclass, field
from typing import NamedTuple

import shapely

from greylight.level.doom.movers import Motion
from greylight.level.doom.records import NOTHING
from greylight.level.doom.site import PlaceNames, Site
from greylight.level.doom.things import Things, key_name
from greylight.level.value import Entity

_LIFT_M_S = 4.0  # Doom's usual lift goes at 5, and its player twice as fast as ours


class Conduct(NamedTuple):
    """Sectors that touch and have this in common are one body."""

    kind: str
    trip: float  # upward, in map units
    key: str | None = None
    opened_by: tuple[int, ...] = ()  # lines that send it off for good; with none, `use` works it
    held_by: tuple[int, ...] = ()  # its own faces, before which it opens while someone is there


@dataclass
class Bodies:
    entities: dict[str, Entity] = field(default_factory=dict)
    conducts: dict[str, Conduct] = field(default_factory=dict)
    of_floor: dict[int, str] = field(default_factory=dict)  # each sector's, by name
    of_ceiling: dict[int, str] = field(default_factory=dict)


def find_bodies(site: Site, things: Things, names: PlaceNames) -> Bodies:
    """A door whose key is not in the map is left unlocked."""
    bodies, movers, faces = Bodies(), site.movers, site.plan.faces_of
    present = {number for number in faces if site.headroom(number) > 0}
    floors = {n: _of_floor(site, n, one) for n, one in movers.floors.items() if n in present}
    doors = _Doors(site, things)
    ceilings = {
        number: doors.conduct(number)
        for number in movers.ceilings
        if number in present and not site.doom.sectors[number].has_sky
    }
    for conducts, owners in ((floors, bodies.of_floor), (ceilings, bodies.of_ceiling)):
        for first, conduct in sorted(conducts.items()):
            if first in owners:
                continue
            group, owners[first] = [first], ""
            for sector in group:
                for other in movers.beside[sector]:
                    if other not in owners and conducts.get(other) == conduct:
                        owners[other] = ""
                        group.append(other)
            west, south, _, _ = shapely.total_bounds([f for n in group for f in faces[n]]).tolist()
            name = names.at(conduct.kind, (west, south))
            owners |= dict.fromkeys(group, name)
            bodies.conducts[name] = conduct
            bodies.entities[name] = Entity(
                name, conduct.kind, 0, (0.0, 0.0, 0.0), key=conduct.key,
                slide=(0.0, conduct.trip * site.rise_m, 0.0),
                speed=_LIFT_M_S if conduct.kind == "lift" else 0.0,
            )  # fmt: skip
    return bodies


def _of_floor(site: Site, sector: int, motion: Motion) -> Conduct:
    """A floor that moves once is a door, unless it must carry whoever sets it off upward."""
    doom, trip = site.doom, motion.goal - site.doom.sectors[sector].floor
    if motion.move == "lift":
        return Conduct("lift", trip)
    is_ridden = motion.move != "stairs" and any(
        sector in doom.sectors_of(doom.lines[line])[: 2 if action.how == "walk" else 1]
        for line, action in motion.causes
    )
    lines = tuple(sorted({line for line, _ in motion.causes}))
    return Conduct("lift" if is_ridden and trip > 0 else "door", trip, opened_by=lines)


class _Doors:
    """Doom's doors answer to each face apart, and Greylight's to both or neither."""

    def __init__(self, site: Site, things: Things) -> None:
        self._site, ceilings = site, site.movers.ceilings
        self._locks: dict[int, str] = {}
        for sector, motion in ceilings.items():
            wanted = (key_name(action.key) for _, action in motion.causes)
            if key := next((name for name in wanted if name in things.keys), None):
                self._locks[sector] = key
        shut = {key: {n for n, own in self._locks.items() if own == key} for key in things.keys}
        self._without = {k: site.movers.opening_onto(things.entries, shut[k]) for k in things.keys}
        one_sided = {sector for sector in ceilings if len(self._handles(sector)[1]) == 1}
        self._otherwise = site.movers.opening_onto(things.entries, one_sided)

    def conduct(self, sector: int) -> Conduct:
        doom, motion = self._site.doom, self._site.movers.ceilings[sector]
        trip = motion.goal - max(doom.sectors[sector].ceiling, doom.sectors[sector].floor)
        if key := self._locks.get(sector):
            free = (doom.lines[line].front for line, action in motion.causes if not action.key)
            is_bypassed = any(doom.sector_of(side) in self._without[key] for side in free)
            return Conduct("door", trip, None if is_bypassed else key)
        faces, fronts = self._handles(sector)
        remote = tuple(sorted({line for line, _ in motion.causes}.difference(faces)))
        beside = self._site.movers.beside[sector]
        is_shortcut = any(other in self._otherwise and other not in fronts for other in beside)
        if len(fronts) > 1 or (fronts and not is_shortcut):
            return Conduct("door", trip)
        return Conduct("door", trip, None, remote, faces)

    def _handles(self, sector: int) -> tuple[tuple[int, ...], set[int]]:
        """The lines at which it opens by hand, and the sectors before them."""
        doom, lines, fronts = self._site.doom, set(), set()
        for line, action in self._site.movers.ceilings[sector].causes:
            front, back = doom.sectors_of(doom.lines[line])
            if action.how != "walk" and back == sector:
                lines.add(line)
                fronts.add(front)
            elif action.how == "shoot":  # its line may be out of reach
                fronts |= {front, NOTHING}
        return tuple(sorted(lines)), fronts
