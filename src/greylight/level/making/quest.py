"""Where the keys and the goal go. Each key lies where the keys before it lead."""

from dataclasses import replace

from greylight.level.making.brief import Brief
from greylight.level.making.layout import CORRIDOR, Layout, Lock

KEY_COLOURS = {
    "red": "#ff3b30",
    "blue": "#2f7bff",
    "yellow": "#ffc832",
    "green": "#30d060",
    "purple": "#a050ff",
    "white": "#f0f0f0",
}


def with_quest(layout: Layout, brief: Brief) -> Layout:
    """No room with a gate may be the only way to another."""
    hops = layout.hops(0)
    rooms = [at for at, room in enumerate(layout.rooms) if room.role != CORRIDOR]
    locked = [at for at in rooms if layout.rooms[at].gate == "locked"]
    locked.sort(key=lambda at: (layout.rooms[at].role == "vault", hops[at]))
    open_rooms = [at for at in rooms if layout.rooms[at].gate is None]

    locks = []
    for number, (room, colour) in enumerate(zip(locked, KEY_COLOURS, strict=False)):
        # The first key is well out of the way. Each locked room then holds the next one's key.
        from_door = layout.hops(room)
        far = max(open_rooms, key=lambda at: (at != 0, hops[at] + 2 * from_door[at], at))
        locks.append(Lock(colour, room, locked[number - 1] if number else far))
    goal = locked[-1] if locked else max(open_rooms, key=lambda at: (hops[at], at))
    return replace(layout, locks=tuple(locks), goal=None if "goal" in brief.without else goal)


def with_locked_rooms(layout: Layout, count: int) -> Layout:
    """Lock up to `count` far rooms of a finished plan, without cutting any other off."""
    hops, shut = layout.hops(0), list[int]()
    order = sorted(hops, key=lambda at: (len(layout.ways_of(at)), -hops[at], at))
    for at in order:
        if at == 0 or layout.rooms[at].role == CORRIDOR or len(shut) == count:
            continue
        is_apart = not any(end in shut for way in layout.ways_of(at) for end in way.ends)
        if is_apart and len(layout.hops(0, [*shut, at])) == len(layout.rooms) - len(shut) - 1:
            shut.append(at)
    rooms = [replace(r, gate="locked") if at in shut else r for at, r in enumerate(layout.rooms)]
    for at in shut[:1]:
        rooms[at] = replace(rooms[at], name="vault", role="vault")
    return replace(layout, rooms=tuple(rooms))
