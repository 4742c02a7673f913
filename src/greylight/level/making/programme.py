"""Which rooms a level has: those that were asked for, and others to make up the number."""

from dataclasses import replace

from greylight.level.dice import Dice
from greylight.level.making.brief import Brief, Wanted
from greylight.level.making.catalogue import Theme
from greylight.level.making.quest import KEY_COLOURS
from greylight.limits import MAX_NEW_ROOMS

_USUAL_ROOMS = (7, 10)
_LOOP_ROOMS = 3  # the fewest open rooms that make a loop
_SECOND_LOCK_FROM = 9  # rooms
_SECRET_FROM, _SECRET_CHANCE = 7, 0.5
_GRAND = ("tower", "pit", "shrine", "pool", "arena")
_STEPPED = {"tower", "pit", "pool"}
PLAIN = ("store", "mess", "library")


def programme(brief: Brief, theme: Theme, dice: Dice) -> list[Wanted]:
    """The rooms in the order of building: the start first, and those behind gates last."""

    def named(role: str, gate: str | None = None) -> Wanted:
        return Wanted(role, theme.names.get(role, role), gate=gate)

    count = brief.rooms or round(dice.whole(*_USUAL_ROOMS) * brief.extent)
    rooms = list(brief.wanted)
    unwanted = brief.without | (_STEPPED if "stairs" in brief.without else set())
    if brief.rooms is None:
        count = max(count, len(rooms) + 2 + max(brief.locks or 0, brief.lifts or 0))
        count = min(count, MAX_NEW_ROOMS)

    def has_space() -> bool:
        return len(rooms) < count

    def is_free(role: str) -> bool:
        return role not in unwanted and all(room.role != role for room in rooms)

    def shut(gate: str | None = None) -> int:
        return sum(room.gate == gate if gate else room.gate is not None for room in rooms)

    usual = min(1 + (count >= _SECOND_LOCK_FROM), count - shut() - _LOOP_ROOMS)
    has_vault = any(room.role == "vault" and not room.gate for room in rooms)
    asked = min(shut("locked") + has_vault, len(KEY_COLOURS))
    locks = (asked or usual) if brief.locks is None else brief.locks
    for at, room in enumerate(rooms):
        if room.role == "vault" and not room.gate and shut("locked") < locks:
            rooms[at] = replace(room, gate="locked")
    while shut("locked") < locks and has_space() and shut() < count - 1:
        role = next((role for role in ("vault", *PLAIN) if is_free(role)), "closet")
        rooms.append(named(role, "locked"))

    for at, room in enumerate(rooms):
        if brief.locks and not room.gate and shut("locked") < locks and shut() < len(rooms) - 1:
            rooms[at] = replace(room, gate="locked")

    needed = ["courtyard"] * (brief.is_rainy or "sky" in brief.having)
    needed += ["hall"] * ("pillars" in brief.having) + ["store"] * ("beams" in brief.having)
    for role in (*needed, "entrance", "hall", "courtyard"):
        if has_space() and is_free(role):
            rooms.append(named(role))
    may_hide = count >= _SECRET_FROM and not shut("secret") and "secret" not in brief.without
    if dice.chance(_SECRET_CHANCE) and may_hide and has_space():
        rooms.append(Wanted("closet", "secret room", gate="secret"))
    while has_space():
        roles = PLAIN if len(rooms) % 3 == 0 else _GRAND
        allowed = [role for role in (*PLAIN, *_GRAND) if role not in unwanted] or ["closet"]
        fresh = [role for role in roles if is_free(role)] or list(filter(is_free, allowed))
        rooms.append(named(dice.pick(fresh or allowed)))
    if shut() == len(rooms):
        rooms.append(named("entrance"))

    order = {"entrance": 0, "hall": 1, "courtyard": 1}
    ranks = [(room.gate is not None, order.get(room.role, 2), dice.bits()) for room in rooms]
    return [room for _, room in sorted(zip(ranks, rooms, strict=True), key=lambda pair: pair[0])]
