"""A picture of a floor plan as a `Layout`. The picture's right is +X and its foot is +Z."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

import shapely
from shapely import affinity

from greylight.errors import GreylightError
from greylight.level.making.catalogue import ROLES
from greylight.level.making.layout import CORRIDOR, Layout, Room, Way
from greylight.level.making.programme import PLAIN
from greylight.level.making.site import outline_of
from greylight.level.making.tracing import shapes
from greylight.level.making.tracing.doorways import doorway
from greylight.level.making.tracing.ink import find_ink
from greylight.level.making.tracing.islands import sort_islands
from greylight.level.making.tracing.picture import read_greys
from greylight.level.making.tracing.regions import OUTSIDE, Opening, find_regions
from greylight.level.making.tracing.straighten import aligned, straightened
from greylight.limits import MAX_NEW_ROOMS, MAX_PLAN_WIDTH_M

_DOOR_M, _PASSAGE_M, _ROOM_M = 1.3, 2.0, 7.0  # what a guess of the scale takes these to be
_NARROWEST_M = 0.7
_TOLERANCE = 0.12  # of the usual doorway
_TOLERANCE_PX = (2.0, 6.0)
_THICKEST_WALL_M = 1.0  # that a doorway is cut through where none is drawn
_SQUARE = 0.93  # the share of its bounds that a rectangular room fills
_HALL_FROM_M2, _CLOSET_UNDER_M2 = 70.0, 12.0


@dataclass(frozen=True)
class Trace:
    layout: Layout
    width_m: float  # from its leftmost floor to its rightmost
    notes: tuple[str, ...]  # what was guessed, added and left out


def trace(path: Path, width_m: float | None = None) -> Trace:
    if width_m is not None and not 1 <= width_m <= MAX_PLAN_WIDTH_M:
        raise GreylightError(
            f"--width {width_m:g}: give the plan's width in metres, from 1 to {MAX_PLAN_WIDTH_M:,}."
        )
    ink = find_ink(read_greys(path))
    walls, pillars = sort_islands(ink)
    regions = find_regions(walls, not ink.is_filled, MAX_NEW_ROOMS)
    ragged = shapes.ragged_shapes(regions) if regions else {}
    if regions is None or len(ragged) > MAX_NEW_ROOMS:
        raise GreylightError(
            f"{path}: the picture has over {MAX_NEW_ROOMS} rooms and corridors, the limit. "
            "Crop it, or rub out its grid or hatching."
        )
    if not ragged:
        raise GreylightError(
            f"{path}: no rooms were found in the picture. Draw each room as a closed outline with "
            "gaps for its doors, or fill its floor, on a plain ground."
        )
    inner = [opening for opening in regions.openings if OUTSIDE not in opening.sides]
    door_px = median(opening.width for opening in inner) if inner else None
    tolerance = min(max(_TOLERANCE * (door_px or 40), _TOLERANCE_PX[0]), _TOLERANCE_PX[1])
    labels = sorted(ragged, key=lambda label: (label in regions.corridors, -ragged[label].area))
    outlines = aligned(
        [straightened(ragged[label], tolerance) for label in labels], 1.5 * tolerance
    )

    x0, y0, x1, _ = shapely.total_bounds(outlines).tolist()
    notes = [f"Turned the picture {abs(ink.turned):g}° to square it."] * bool(ink.turned)
    if width_m is not None:
        scale = width_m / (x1 - x0)
    elif door_px:
        door_m = _PASSAGE_M if ink.is_filled else _DOOR_M
        scale = door_m / door_px
        notes.append(f"Guessed the scale: its usual doorway is {door_m:g} m. --width sets it.")
    else:
        scale = _ROOM_M / math.sqrt(outlines[0].area)
        notes.append(
            f"Guessed the scale: its largest room is {_ROOM_M:g} m across. --width sets it."
        )
    if (door_px or math.sqrt(outlines[0].area) / 3) * scale < _NARROWEST_M:
        least = math.ceil(
            1.05 * _NARROWEST_M * (x1 - x0) / (door_px or math.sqrt(outlines[0].area) / 3)
        )
        raise GreylightError(
            f"{path}: at {width_m:g} m wide, the plan is too small for players. "
            f"Give --width {least} or more, or leave it out."
        )

    def in_metres(shape: shapely.Geometry) -> shapely.Geometry:
        return affinity.affine_transform(shape, (scale, 0, 0, scale, -x0 * scale, -y0 * scale))

    inset = max(0.0, shapes.WALL_M - ink.thickness * scale) / 2
    rooms: list[shapely.Polygon] = []
    for outline in outlines:
        shape = shapes.on_grid(in_metres(outline).buffer(-inset, join_style="mitre"))
        rooms.append(shapes.walkable(shape, rooms))
    openings = [
        Opening(
            (labels.index(o.sides[0]) if o.sides[0] in labels else -1, labels.index(o.sides[1])),
            in_metres(shapely.Point(o.at)).coords[0],
            o.width * scale,
        )
        for o in regions.openings
        if o.sides[1] in labels and (o.sides[0] in labels or o.sides[0] == OUTSIDE)
    ]
    blocks = shapes.block_shapes(list(ragged.values()), pillars, tolerance)
    blocks = [block for b in blocks if not (block := shapes.on_grid(in_metres(b))).is_empty]
    corridors = [label in regions.corridors for label in labels]
    if all(room.is_empty for room in rooms):
        raise GreylightError(f"{path}: no room is wide enough for a player. Give a larger --width.")
    layout = _layout(rooms, corridors, openings, blocks, notes)
    return Trace(layout, (x1 - x0) * scale, tuple(notes))


def _layout(
    rooms: list[shapely.Polygon],
    corridors: list[bool],
    openings: list[Opening],
    blocks: list[shapely.Polygon],
    notes: list[str],
) -> Layout:
    ways, kept = _join(rooms, openings, notes)
    graph = Layout((), tuple(ways))
    chambers = [at for at in kept if not corridors[at]] or kept
    fronts = [o.sides[1] for o in openings if o.sides[0] < 0 and o.sides[1] in kept]
    hops = graph.hops(kept[0])
    start = fronts[0] if fronts else max(chambers, key=lambda at: (hops[at], at))
    order = list(graph.hops(start))
    made = []
    for number, at in enumerate(order):
        area, role = rooms[at].area, PLAIN[number % len(PLAIN)]
        role = "chamber" if area >= _HALL_FROM_M2 else "closet" if area < _CLOSET_UNDER_M2 else role
        role = "entrance" if at == start else CORRIDOR if corridors[at] else role
        mouths = [way.mouths[way.ends.index(at)] for way in graph.ways_of(at)]
        pillars = shapes.pillars_in(rooms[at], blocks, mouths)
        made.append(
            Room(role, role, outline_of(rooms[at]), 0.0, ROLES[role].height_m, None, pillars)
        )
    standing = sum(any(rooms[at].intersects(block) for at in kept) for block in blocks)
    if lost := standing - sum(len(room.pillars) for room in made):
        notes.append(f"Pillars left out, as they touch a wall or block the way: {lost}.")
    ways = [way for way in ways if way.ends[0] in order]
    ends = [(order.index(way.ends[0]), order.index(way.ends[1])) for way in ways]
    return Layout(tuple(made), tuple(replace(w, ends=e) for w, e in zip(ways, ends, strict=True)))


def _join(
    rooms: list[shapely.Polygon], openings: list[Opening], notes: list[str]
) -> tuple[list[Way], list[int]]:
    """The ways, and the rooms of the largest group that they join."""
    ways, missed = list[Way](), 0
    present = [at for at, room in enumerate(rooms) if not room.is_empty]
    for opening in openings:
        if all(side in present for side in opening.sides):
            way = doorway(opening.sides, rooms, ways, opening.at, opening.width)
            ways += [way] if way else []
            missed += way is None

    def group(start: int) -> list[int]:
        return list(Layout((), tuple(ways)).hops(start))

    start = max(present, key=lambda at: math.fsum(rooms[other].area for other in group(at)))
    drawn = len(ways)
    if drawn:  # then an odd shape with no door is the rock inside a loop
        joined = group(start)
        boxes = [at for at in present if rooms[at].area > _SQUARE * rooms[at].envelope.area]
        present = [at for at in boxes if at not in joined and set(group(at)) <= set(boxes)]
    while way := _knock_through(rooms, ways, group(start), present):
        ways.append(way)
    kept = group(start)
    for count, note in (
        (len(ways) - drawn, "Doorways added, to rooms that had none"),
        (missed, "Openings left shut, as no player fits"),
        (len(rooms) - len(kept), "Areas left out, as nothing leads there or they are too narrow"),
    ):
        notes += [f"{note}: {count}."] * bool(count)
    return ways, kept


def _knock_through(
    rooms: list[shapely.Polygon], ways: list[Way], joined: list[int], present: list[int]
) -> Way | None:
    """A doorway from the joined rooms to another, in the middle of the longest wall between."""
    walls = [
        (wall, (one, other))
        for one in joined
        for other in present
        if other not in joined and rooms[one].dwithin(rooms[other], _THICKEST_WALL_M)
        for reach in [rooms[one].distance(rooms[other]) + 0.15]
        for beside in [rooms[one].exterior.intersection(rooms[other].buffer(reach, 1))]
        for wall in shapely.get_parts(shapely.line_merge(beside))
    ]
    for wall, ends in sorted(walls, key=lambda pair: -round(pair[0].length, 2)):
        at = wall.interpolate(0.5, normalized=True).coords[0]
        if wall.length > 1 and (way := doorway(ends, rooms, ways, at, _DOOR_M)):
            return way
    return None
