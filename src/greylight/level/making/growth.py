"""Grows a plan room by room. Each goes where it keeps the plan close, in line and looped.

All sizes are multiples of 25 cm, so the arithmetic is exact.
"""

from dataclasses import dataclass, replace

from greylight.level.dice import Dice
from greylight.level.generator.layout import STEP_M
from greylight.level.making.brief import Brief, Wanted
from greylight.level.making.catalogue import ROLES
from greylight.level.making.footprints import footprint, to_grid
from greylight.level.making.layout import CORRIDOR, Layout, Names, Room
from greylight.level.making.plots import LIFT_M, LIFT_STEPS, WALL_M, Ground, Link, Plot
from greylight.level.outlines import distance

_PLANS = 12  # the most that are grown in search of one with all that was asked for
_PLACES = 40  # that are tried for each room
_GAPS_M = (WALL_M, WALL_M, WALL_M, 2.5, 3.0, 4.0, 5.0)
_SHIFTS_M = (0.0, 0.0, 0.0, -2.0, 2.0, -3.5, 3.5, -5.0, 5.0)  # off the line of the room before
_CLIMBS = (0, 4, 6, 8, -4, -6)  # in steps
_LEAST_HALF_M = 2.5
_LEAST_HEIGHT_M = 3.0
_ROOMS_A_LOOP = 4
_LONGEST_LINK_M = 7.0
_LIFT_CHANCE = 0.3
# What a place is worth, in metres nearer to the middle of the plan.
_LOOP_WORTH_M, _IN_LINE_WORTH_M, _STAIR_WORTH_M = 9.0, 3.0, 2.0


@dataclass(frozen=True)
class _Place:
    plot: Plot
    links: list[Link]
    worth: float


def grow(wanted: list[Wanted], brief: Brief, dice: Dice) -> Layout:
    open_rooms = sum(room.gate is None for room in wanted)
    loops = 0 if "loops" in brief.without or open_rooms < 2 else -(-open_rooms // _ROOMS_A_LOOP)
    loops += bool(loops and "loops" in brief.having)
    is_flat = "stairs" in brief.without
    by_chance = dice.chance(_LIFT_CHANCE) and open_rooms > _ROOMS_A_LOOP and not is_flat
    lifts = min(int(by_chance) if brief.lifts is None else brief.lifts, open_rooms - 1)

    def faults(layout: Layout) -> int:
        has_stairs = any(layout.rise(way) and not way.is_lift for way in layout.ways)
        no_loop = bool(loops) and not layout.loops
        no_stairs = not (has_stairs or is_flat or open_rooms < 2)
        return 4 * no_loop + 2 * no_stairs + (layout.loops < loops)

    plans = []
    for _ in range(_PLANS):
        plans.append(_grow(wanted, brief, dice.fork(), loops, lifts))
        if not faults(plans[-1]):
            break
    return min(plans, key=faults)


def _grow(wanted: list[Wanted], brief: Brief, dice: Dice, loops: int, lifts: int) -> Layout:
    ground = Ground([_plot(wanted[0], brief, dice)])
    open_rooms = sum(room.gate is None for room in wanted)
    for number, room in enumerate(wanted[1:], start=1):
        plot, places = _plot(room, brief, dice), list[_Place]()
        by_lift = open_rooms - lifts <= number < open_rooms
        tries = 0
        while tries < _PLACES or not places:  # the plan's edge always has room
            tries += 1
            if place := _place(ground, plot, brief, dice, by_lift, ground.loops < loops):
                places.append(place)
        best = max(places, key=lambda place: place.worth)
        ground.plots.append(best.plot)
        ground.links += best.links
    bend = _plot(Wanted(CORRIDOR, "landing"), brief, dice)
    while ground.loops < loops and ground.close_a_loop(bend):
        pass
    return _layout(ground, brief)


def _plot(room: Wanted, brief: Brief, dice: Dice) -> Plot:
    role = ROLES[room.role]
    length = dice.between(*role.length_m)
    sides = [length, dice.between(*role.width_m) if role.width_m else length]
    if room.role != CORRIDOR:
        least = _LEAST_HALF_M if role.structure in ("plain", "beams") else 0.45 * role.length_m[0]
        scale = max(brief.scale * room.scale, 2 * least / length)
        sides = [max(2 * _LEAST_HALF_M, side * scale) for side in sides]
    x, z = (to_grid(side / 2) for side in (sides if dice.chance(0.5) else sides[::-1]))
    return Plot(room, footprint(dice.pick(role.shapes), (x, z), dice))


def _place(
    ground: Ground, plot: Plot, brief: Brief, dice: Dice, by_lift: bool, wants_loop: bool
) -> _Place | None:
    """A place beside some room, if the dice find a free one."""
    hosts = [at for at, other in enumerate(ground.plots) if other.room.gate is None]
    host, axis, sign = dice.pick(hosts), dice.whole(0, 1), dice.pick((-1, 1))
    before, gate = ground.plots[host], plot.room.gate
    gap = LIFT_M if by_lift else WALL_M if gate == "secret" else dice.pick(_GAPS_M)
    shift, climb = dice.pick(_SHIFTS_M), dice.pick(_CLIMBS)
    if by_lift:
        climb = LIFT_STEPS
    elif gate or gap == WALL_M or "stairs" in brief.without:
        climb = 0
    centre = list(before.centre)
    centre[axis] += sign * (before.shape.half[axis] + gap + plot.shape.half[axis])
    centre[1 - axis] += shift
    plot = replace(plot, centre=(centre[0], centre[1]), steps=before.steps + climb)
    if not ground.is_free(plot.box) or not (first := ground.link(host, plot, by_lift)):
        return None

    links, worth = [first], _IN_LINE_WORTH_M * (not shift) + _STAIR_WORTH_M * bool(climb)
    for other in hosts if wants_loop and not gate else ():
        link = None if other == host else ground.link(other, plot, beside=first)
        if link and link.length <= _LONGEST_LINK_M:
            links, worth = [first, link], worth + _LOOP_WORTH_M
            break
    # The entrance stays at the edge, and what is locked lies far from it.
    middle = ground.plots[min(1, len(ground.plots) - 1)].centre
    worth += distance(plot.centre, ground.plots[0].centre) * (0.8 if gate == "locked" else 0.2)
    return _Place(plot, links, worth - distance(plot.centre, middle))


def _layout(ground: Ground, brief: Brief) -> Layout:
    names, rooms = Names(), []
    for plot in ground.plots:
        floor, (x, z) = round(plot.steps * STEP_M, 2), plot.centre
        height = ROLES[plot.room.role].height_m * brief.headroom * plot.room.headroom
        height = max(_LEAST_HEIGHT_M, height)
        outline = tuple((round(x + u, 2), round(z + v, 2)) for u, v in plot.shape.outline)
        name, ceiling = names(plot.room.name), round(floor + height, 2)
        rooms.append(Room(name, plot.room.role, outline, floor, ceiling, plot.room.gate))
    return Layout(tuple(rooms), tuple(link.way for link in ground.links))
