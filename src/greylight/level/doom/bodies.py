"""Moving sectors as Greylight's doors and lifts, and how each is worked."""

from collections.abc import Container
from dataclasses import dataclass, field
from typing import NamedTuple

import shapely

from greylight.level.doom.movers import Motion
from greylight.level.doom.site import PlaceNames, Site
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


def key_name(colour: str) -> str:
    return f"{colour} key"


def find_bodies(site: Site, keys: Container[str], names: PlaceNames) -> Bodies:
    """A door whose key is not among `keys` is left unlocked."""
    bodies, movers, faces = Bodies(), site.movers, site.plan.faces_of
    present = {number for number in faces if site.headroom(number) > 0}
    floors = {n: _of_floor(site, n, one) for n, one in movers.floors.items() if n in present}
    ceilings = {
        number: _of_ceiling(site, number, motion, keys)
        for number, motion in movers.ceilings.items()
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
    """A floor that moves once is a door, unless whoever sets it off is to ride on it."""
    doom, trip = site.doom, motion.goal - site.doom.sectors[sector].floor
    if motion.move == "lift":
        return Conduct("lift", trip)
    is_ridden = motion.move != "stairs" and any(
        sector in doom.sectors_of(doom.lines[line])[: 2 if action.how == "walk" and trip > 0 else 1]
        for line, action in motion.causes
    )
    lines = tuple(sorted({line for line, _ in motion.causes}))
    return Conduct("lift" if is_ridden and trip > 0 else "door", trip, opened_by=lines)


def _of_ceiling(site: Site, sector: int, motion: Motion, keys: Container[str]) -> Conduct:
    doom, own = site.doom, site.doom.sectors[sector]
    trip = motion.goal - max(own.ceiling, own.floor)
    locks = [key_name(action.key) for _, action in motion.causes if key_name(action.key) in keys]
    if locks and len(locks) == len(motion.causes):
        return Conduct("door", trip, locks[0])
    faces, remote, sides = [], [], set()
    for line, action in motion.causes:
        front, back = doom.sectors_of(doom.lines[line])
        if action.how == "shoot" or (action.how == "use" and back == sector):
            faces.append(line)
            sides.add(front)
        else:
            remote.append(line)
    if not remote or len(sides) > 1 or locks:
        return Conduct("door", trip)
    return Conduct("door", trip, None, tuple(sorted(set(remote))), tuple(sorted(set(faces))))
