"""Traced outlines and openings, in pixels, and the layout that they make at a scale."""

import math
from dataclasses import dataclass, replace

import shapely
from shapely import affinity

from greylight.level.making.catalogue import ROLES
from greylight.level.making.layout import CORRIDOR, Layout, Room, Way
from greylight.level.making.programme import PLAIN
from greylight.level.making.site import outline_of
from greylight.level.making.tracing import shapes
from greylight.level.making.tracing.doorways import doorway
from greylight.level.making.tracing.regions import OUTSIDE, Opening, Regions

DOOR_M = 1.3  # wider than a house's, as games' doors are
_THICKEST_WALL_M = 1.0  # that a doorway is cut through where none is drawn
_SQUARE = 0.93  # the share of its bounds that a rectangular room fills
_HALL_FROM_M2, _CLOSET_UNDER_M2 = 70.0, 12.0


@dataclass(frozen=True)
class Built:
    layout: Layout
    outlines: list[shapely.Polygon]  # of its rooms, in pixels
    notes: list[str]


@dataclass(frozen=True)
class Sketch:
    outlines: dict[int, shapely.Polygon]  # by label. Where two collide, the first is kept whole
    blocks: list[shapely.Polygon]
    regions: Regions
    thickness: float

    def build(self, scale: float, extent: list[shapely.Polygon]) -> Built | None:
        """At `scale` metres a pixel, from the corner of `extent`. None if no player fits."""
        x0, y0, _, _ = shapely.total_bounds(extent).tolist()

        def in_metres(shape: shapely.Geometry) -> shapely.Geometry:
            return affinity.affine_transform(shape, (scale, 0, 0, scale, -x0 * scale, -y0 * scale))

        inset = max(0.0, shapes.WALL_M - self.thickness * scale) / 2
        rooms: list[shapely.Polygon] = []
        for outline in self.outlines.values():
            shape = shapes.on_grid(in_metres(outline).buffer(-inset, join_style="mitre"))
            rooms.append(shapes.walkable(shape, rooms))
        if all(room.is_empty for room in rooms):
            return None
        place = {OUTSIDE: -1} | {label: at for at, label in enumerate(self.outlines)}
        openings = [
            Opening(
                (place[opening.sides[0]], place[opening.sides[1]]),
                in_metres(shapely.Point(opening.at)).coords[0],
                opening.width * scale,
            )
            for opening in self.regions.openings
            if all(side in place for side in opening.sides)
        ]
        blocks = [shapes.on_grid(in_metres(block)) for block in self.blocks]
        blocks = [block for block in blocks if not block.is_empty]
        corridors, notes = [label in self.regions.corridors for label in self.outlines], list[str]()
        layout, kept = _layout(rooms, corridors, openings, blocks, notes)
        outlines = list(self.outlines.values())
        return Built(layout, [outlines[at] for at in kept], notes)


def _layout(
    rooms: list[shapely.Polygon],
    corridors: list[bool],
    openings: list[Opening],
    blocks: list[shapely.Polygon],
    notes: list[str],
) -> tuple[Layout, list[int]]:
    """And which of `rooms` are in it."""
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
    ways = [replace(way, ends=pair) for way, pair in zip(ways, ends, strict=True)]
    return Layout(tuple(made), tuple(ways)), kept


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
        if wall.length > 1 and (way := doorway(ends, rooms, ways, at, DOOR_M)):
            return way
    return None
