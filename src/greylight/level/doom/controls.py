"""Switches, walk-over triggers and exits, from the lines that have specials."""

from collections.abc import Iterator
from math import ceil

from greylight.arrays import Vec3
from greylight.geometry.trig import atan2_degrees
from greylight.level import schema
from greylight.level.doom.bodies import Bodies
from greylight.level.doom.records import NOTHING, Point
from greylight.level.doom.site import PlaceNames, Site, between
from greylight.level.outlines import distance

_HAND_M, _PLATE_M = 1.3, 0.25  # the height of a switch, and half that of its plate
_OFF_WALL_M = 0.03
_STANDING = 24  # map units before a line: where whoever uses it stands
_TRIPWIRE_M = 0.1  # the thickness of a walk-over line
_SLANT = 48  # map units: a slanting line is a row of boxes, none wider than this both ways
_MAX_BOXES = 32
_DOORSTEP = 32  # map units before a door that opens by itself
_ONE_EXIT = 128  # map units: exit lines nearer than this are the sides of one pad
_LOOK_BACK = 16  # pads, and corners of each, that an exit line is compared with
_GOAL_M: Vec3 = (1.2, 2.0, 1.2)


def controls(site: Site, bodies: Bodies, names: PlaceNames) -> Iterator[schema.EntitySpec]:
    opens: dict[int, list[str]] = {}
    for name, conduct in bodies.conducts.items():
        for number in conduct.opened_by:
            opens.setdefault(number, []).append(name)
        for number in conduct.held_by:
            yield from _triggers(site, number, (name,), names, _DOORSTEP)
    pressed: set[tuple[tuple[str, ...], int, int]] = set()
    for number, own in sorted(opens.items()):
        targets = tuple(own)
        if site.movers.actions[number].how == "walk":
            yield from _triggers(site, number, targets, names, 0)
        else:
            x, y = between(*site.doom.ends(site.doom.lines[number]), 0.5, _STANDING)
            if (place := (targets, int(x // _STANDING), int(y // _STANDING))) not in pressed:
                pressed.add(place)
                yield _switch(site, number, targets, names)


def _switch(
    site: Site, number: int, targets: tuple[str, ...], names: PlaceNames
) -> schema.SwitchSpec:
    """In Doom the wall itself is the switch, at any height. This one is within reach."""
    line, movers = site.doom.lines[number], site.movers
    (start, end), front = site.doom.ends(line), site.doom.sector_of(line.front)
    floor = _floor_before(site, number)
    least = min(site.doom.sectors[front].floor, movers.usual_floor(front))
    height = max(floor + _HAND_M / site.rise_m, least + _PLATE_M / site.rise_m)
    height = min(height, movers.high[front] - _PLATE_M / site.rise_m)
    point = between(start, end, 0.5, _OFF_WALL_M / site.unit_m)
    return schema.SwitchSpec(
        name=names.at("switch", point),
        at=site.world(point, height),
        yaw=atan2_degrees(end[1] - start[1], start[0] - end[0]),
        target=targets,
        once=True,
    )


def _floor_before(site: Site, number: int) -> float:
    line = site.doom.lines[number]
    (sector,) = site.plan.locate([between(*site.doom.ends(line), 0.5, _STANDING)])
    if sector == NOTHING:
        sector = site.doom.sector_of(line.front)
    if sector in site.movers.floors and not site.movers.is_lift(sector):
        causes = (cause for cause, _ in site.movers.floors[sector].causes)
        if number in causes:  # it is pressed before this floor moves
            return site.doom.sectors[sector].floor
    return site.movers.usual_floor(sector)


def _triggers(
    site: Site, number: int, targets: tuple[str, ...], names: PlaceNames, ahead: float
) -> Iterator[schema.TriggerSpec]:
    """Boxes along a line, as tall as its sectors. Those `ahead` of it work again and again."""
    line, movers = site.doom.lines[number], site.movers
    start, end = site.doom.ends(line)
    sectors = [n for n in site.doom.sectors_of(line)[: 1 if ahead else 2] if n != NOTHING]
    low, high = min(movers.low[n] for n in sectors), max(movers.high[n] for n in sectors)
    slant = min(abs(end[0] - start[0]), abs(end[1] - start[1]))
    count = min(max(ceil(slant / _SLANT), 1), _MAX_BOXES)
    for piece in range(count):
        shares = piece / count, (piece + 1) / count
        corners = [
            between(start, end, share, out) for share in shares for out in (ahead / 2, ahead)
        ]
        middle, (wide, deep) = _box(site, corners, _TRIPWIRE_M)
        yield schema.TriggerSpec(
            name=names.at("trigger", middle),
            at=site.world(middle, (low + high) / 2),
            size=(wide, max((high - low) * site.rise_m, _TRIPWIRE_M), deep),
            target=targets,
            once=not ahead,
        )


def _box(site: Site, points: list[Point], least_m: float) -> tuple[Point, tuple[float, float]]:
    """The middle of some points' bounds, and their width and depth in metres."""
    (west, east), (south, north) = ((min(axis), max(axis)) for axis in zip(*points, strict=True))
    sides = max((east - west) * site.unit_m, least_m), max((north - south) * site.unit_m, least_m)
    return ((west + east) / 2, (south + north) / 2), sides


def exits(site: Site, names: PlaceNames) -> Iterator[schema.GoalSpec]:
    doom, pads = site.doom, list[tuple[list[Point], list[float]]]()
    for number, action in site.movers.actions.items():
        if action.move != "exit":
            continue
        start, end = doom.ends(doom.lines[number])
        if action.how == "walk":
            sectors = [n for n in doom.sectors_of(doom.lines[number]) if n != NOTHING]
            points, floor = [start, end], max(site.movers.usual_floor(n) for n in sectors)
        else:
            points, floor = [between(start, end, 0.5, _STANDING)], _floor_before(site, number)
        near = (pad for pad in pads[-_LOOK_BACK:] if _is_near(pad[0][-_LOOK_BACK:], points[0]))
        if (pad := next(near, None)) is None:
            pads.append(pad := ([], []))
        pad[0].extend(points)
        pad[1].append(floor)
    for points, floors in pads:
        yield goal(site, points, max(floors), names)


def _is_near(points: list[Point], point: Point) -> bool:
    return any(distance(other, point) <= _ONE_EXIT for other in points)


def goal(site: Site, points: list[Point], floor: float, names: PlaceNames) -> schema.GoalSpec:
    middle, (wide, deep) = _box(site, points, _GOAL_M[0])
    at = site.world(middle, floor, _GOAL_M[1] / 2)
    return schema.GoalSpec(name=names.at("goal", middle), at=at, size=(wide, _GOAL_M[1], deep))
