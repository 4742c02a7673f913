"""From a brief to a whole level, as plain data: its layout, and the tables that build it."""

from dataclasses import dataclass, replace
from typing import Any

from greylight.level.dice import Dice
from greylight.level.making import stakes, walls
from greylight.level.making.brief import Brief
from greylight.level.making.catalogue import MOODS, RAIN_STYLE, THEMES
from greylight.level.making.dressing import PARTS, material_of, wardrobe
from greylight.level.making.growth import grow
from greylight.level.making.layout import CORRIDOR, Layout, Names
from greylight.level.making.passages import mouth_of, open_up, passage
from greylight.level.making.programme import programme
from greylight.level.making.quest import with_locked_rooms, with_quest
from greylight.level.making.site import Job, Site
from greylight.level.making.structures import STRUCTURES
from greylight.level.schema import EntitySpec, LevelSpec, RoomSpec
from greylight.limits import MAX_LAMPS

_USUAL_SPAWNS = 4
_LOCKED_FROM_ROOMS = 4  # of a traced plan
_SPARE_LAMPS = 2  # a pit's glow, and a room's share of the passages'


@dataclass(frozen=True)
class Section:
    """The tables of one room, or of the ways between them."""

    title: str
    rooms: tuple[RoomSpec, ...]
    entities: tuple[EntitySpec, ...]


@dataclass(frozen=True)
class Design:
    layout: Layout
    theme: str
    sections: tuple[Section, ...]
    spec: LevelSpec  # the whole level: the sections' tables in order, and all else


def design(brief: Brief, seed: int, plan: Layout | None = None) -> Design:
    """The same brief and seed give the same level on every machine. `plan` is a traced one."""
    dice = Dice(seed)
    by_chance = dice.pick(list(THEMES))
    theme_name = brief.theme or by_chance
    theme = THEMES[theme_name]
    if plan is None:
        plan = grow(programme(brief, theme, dice.fork()), brief, dice.fork())
    else:
        usual = int(plan.room_count >= _LOCKED_FROM_ROOMS)
        plan = with_locked_rooms(plan, usual if brief.locks is None else brief.locks)
        names = Names()
        rooms = [replace(r, name=names(theme.names.get(r.role, r.name))) for r in plan.rooms]
        plan = replace(plan, rooms=tuple(rooms))
    layout = with_quest(plan, brief)
    style = RAIN_STYLE if brief.is_rainy else MOODS.get(brief.mood or "", theme.style)
    sections = _sections(layout, Job(brief, theme, style, Names(), Names()), dice)

    specs = tuple(room for section in sections for room in section.rooms)
    entities = tuple(entity for section in sections for entity in section.entities)
    used = [*PARTS, *(getattr(entity, "material", "") for entity in entities)]
    used += [getattr(r, f"{part}_material") for r in specs for part in PARTS]
    materials, dress = wardrobe(layout.rooms, used, brief, theme, style)
    sun = next(other.sun for other in THEMES.values() if other.style == style)
    spec = LevelSpec(
        style=style, seed=seed, sun=sun if any(room.sky for room in specs) else None,
        material=materials, room=specs, entity=entities, dress=dress,
    )  # fmt: skip
    return Design(layout, theme_name, sections, spec)


def _sections(layout: Layout, job: Job, dice: Dice) -> tuple[Section, ...]:
    for room in layout.rooms:
        job.room_names(room.name)
    spawns = _spawn_rooms(layout, job.brief)
    sites = [Site(room, job, dice.fork()) for room in layout.rooms]
    lamps = max(1, (MAX_LAMPS - len(layout.locks)) // len(sites) - _SPARE_LAMPS)
    sections = [_fit(layout, at, site, spawns.count(at), lamps) for at, site in enumerate(sites)]
    made = [
        passage(layout, way, sites[way.ends[0]], may_light=number < len(sites))
        for number, way in enumerate(layout.ways)
    ]
    rooms, things = tuple(room for room, _ in made), [t for _, things in made for t in things]
    return (*sections, Section("The ways between the rooms.", rooms, tuple(things)))


def _spawn_rooms(layout: Layout, brief: Brief) -> list[int]:
    """The start, and then each room that is farthest from those before it."""
    rooms = [at for at, r in enumerate(layout.rooms) if r.gate is None and r.role != CORRIDOR]
    prizes = [layout.goal, *(lock.key_room for lock in layout.locks)]
    rooms = [at for at in rooms if at == 0 or at not in prizes]
    chosen, hops = [0], {at: layout.hops(at) for at in rooms}
    while len(chosen) < (brief.spawns or _USUAL_SPAWNS):
        chosen.append(
            max(rooms, key=lambda at: (-chosen.count(at), min(hops[c][at] for c in chosen)))
        )
    return chosen


def _fit(layout: Layout, at: int, site: Site, spawns: int, lamps: int) -> Section:
    """Architecture first, then what the game needs, and furniture in what is left."""
    room, job = site.room, site.job
    ends = [(way, way.ends.index(at)) for way in layout.ways_of(at)]
    doors = [mouth_of(way, end) for way, end in ends]
    openings = [open_up(site, layout, way, end) for way, end in ends]
    for shape in site.drawn:
        site.block(shape)
    STRUCTURES[site.role.structure](site)
    for shape in site.drawn:
        site.pillar(shape)
    if at == layout.goal:
        stakes.place_goal(site)
    if site.role.middle and job.allows("props"):
        site.furnish(job.piece(site.role.middle), site.centre, site.yaw)
    keys = [lock.colour for lock in layout.locks if lock.key_room == at]
    for colour in keys:
        stakes.place_key(site, colour, doors[0].at)
    for number in range(spawns):
        door = doors[number % len(doors)] if doors else None
        stakes.place_spawn(site, door, is_start=at == number == 0)
    if room.role != CORRIDOR and job.allows("pickups"):
        stakes.place_pickups(site, at)
    stretches = walls.bays_of(site, openings)
    walls.pilasters(site, stretches)
    walls.furnish(site, walls.light(site, [bay for bays in stretches for bay in bays], lamps))

    worn = {part: material_of(room, part, job.brief) for part in PARTS}
    materials: dict[str, Any] = {f"{p}_material": name for p, name in worn.items() if name != p}
    spec = RoomSpec(room.outline, room.name, room.floor, room.ceiling, **materials)
    entities = sorted(site.entities, key=lambda e: {"lamp": 1, "prop": 2}.get(e.kind, 0))
    return Section(_title(layout, at, keys), (spec, *site.rooms), tuple(entities))


def _title(layout: Layout, at: int, keys: list[str]) -> str:
    room = layout.rooms[at]
    notes = ["the start"] * (at == 0) + ["behind boards that shots break"] * (room.gate == "secret")
    notes += [f"behind the {lock.colour} door" for lock in layout.locks if lock.room == at]
    notes += [f"holds the {colour} key" for colour in keys]
    notes += ["holds the exit"] * (at == layout.goal)
    return room.name.capitalize() + (f": {', '.join(notes)}." if notes else ".")
