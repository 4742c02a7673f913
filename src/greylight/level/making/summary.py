"""What was understood and what was made, in words."""

from collections import Counter

from greylight.level.making.brief import Brief
from greylight.level.making.design import Design
from greylight.level.making.layout import CORRIDOR
from greylight.wording import counted

_SPOKEN = {"secret": "secret rooms"}


def understood(brief: Brief) -> list[str]:
    said = [f"the {brief.theme} theme"] * bool(brief.theme) + [brief.mood or ""]
    said += ["rainy"] * brief.is_rainy
    said += [counted(brief.rooms, "room")] if brief.rooms else []
    for factor, more, less in (
        (1.0 if brief.rooms else brief.extent, "more rooms", "fewer rooms"),
        (brief.scale, "large rooms", "small rooms"),
        (brief.headroom, "high ceilings", "low ceilings"),
    ):
        said.append(_side(factor, more, less))
    for room, count in Counter(brief.wanted).items():
        sizes = [_side(room.scale, "large", "small"), _side(room.headroom, "tall", "low")]
        gate = "" if not room.gate or room.name.startswith(room.gate) else room.gate
        said.append(counted(count, " ".join(filter(None, [*sizes, gate, room.name]))))
    for asked, noun in ((brief.locks, "lock"), (brief.lifts, "lift"), (brief.spawns, "spawn")):
        said += [counted(asked, noun)] if asked else []
    said += sorted(brief.having) + [f"no {_SPOKEN.get(w, w)}" for w in sorted(brief.without)]
    for coat in brief.coats:
        part = f" {coat.on}s" if coat.on else ""
        said.append(coat.words + part + (f" in the {coat.room}" if coat.room else ""))
    return list(dict.fromkeys(filter(None, said)))


def made(design: Design) -> str:
    layout, kinds = design.layout, Counter(entity.kind for entity in design.spec.entity)
    stairs = sum(bool(layout.rise(way)) and not way.is_lift for way in layout.ways)
    counts = {"loop": layout.loops, "stair": stairs, "lift": kinds["lift"], "key": kinds["key"]}
    counts |= {"spawn": kinds["spawn"], "lamp": kinds["lamp"]}
    names = ", ".join(room.name for room in layout.rooms if room.role != CORRIDOR)
    others = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    return f"{counted(layout.room_count, 'room')} ({names}), {others}."


def to_win(design: Design) -> str:
    layout = design.layout
    steps = [
        f"take the {lock.colour} key from the {layout.rooms[lock.key_room].name}"
        for lock in layout.locks
    ]
    if layout.goal is None:
        steps = ["reach the winning score: there is no goal"]
    else:
        steps.append(f"reach the exit in the {layout.rooms[layout.goal].name}")
    return ", then ".join(steps) + "."


def shortfalls(brief: Brief, design: Design) -> list[str]:
    """What was asked for and could not be fitted in."""
    layout, spec, notes = design.layout, design.spec, []
    for asked, count, noun in (
        (brief.rooms, layout.room_count, "room"),
        (brief.locks, len(layout.locks), "lock"),
        (brief.lifts, sum(way.is_lift for way in layout.ways), "lift"),
    ):
        if asked is not None and count != asked:
            notes.append(f"It has {counted(count, noun)}, not {asked}, to fit what else was asked.")
    names = [table.name or "" for table in (*spec.room, *spec.entity)]
    has = {
        "loops": layout.loops > 0,
        "stairs": any(room.steps for room in spec.room),
        "sky": any(room.sky for room in spec.room),
        "doors": any(entity.kind == "door" for entity in spec.entity),
        "pillars": any(" pillar" in name or " columns" in name for name in names),
        "beams": any(" beams" in name or " arches" in name for name in names),
    }
    wished = brief.having | ({"sky"} if brief.is_rainy else set())
    return notes + [f"There was no place for {w}." for w in has if w in wished and not has[w]]


def _side(factor: float, more: str, less: str) -> str:
    return "" if factor == 1 else more if factor > 1 else less
