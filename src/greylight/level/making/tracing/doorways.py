"""Cuts a way that players fit through between two traced rooms."""

from collections.abc import Iterator, Sequence

import shapely

from greylight.level.making.layout import Way
from greylight.level.making.site import is_sound, outline_of
from greylight.level.outlines import PlanPoint, distance, edges_of, polygons_of, rings_of

BODY_M = 0.36  # half the narrowest gap that players and bots pass
_LEAST_WIDTH_M, _NARROWEST_M = 1.1, 0.8  # it is widened to the first if there is wall enough
_LONGEST_M = 6.0
_SHIFTS_M = (0.0, 0.05, -0.05, 0.1, -0.1, 0.2, -0.2, 0.3, -0.3, 0.5, -0.5, 0.8, -0.8)
_CLEAR_M = 0.04  # from other rooms and ways


def doorway(
    ends: tuple[int, int],
    rooms: Sequence[shapely.Polygon],
    ways: Sequence[Way],
    at: PlanPoint,
    width: float,
) -> Way | None:
    """As near to `at`, and to that width, as the walls allow."""
    one, other = rooms[ends[0]], rooms[ends[1]]
    others = [room for number, room in enumerate(rooms) if number not in ends]
    others += [shapely.Polygon(way.outline) for way in ways]
    floors = [room.buffer(-BODY_M, join_style="mitre") for room in (one, other)]
    wanted = round(max(width, _LEAST_WIDTH_M), 1)
    widths = {wanted, round(wanted - 0.1, 1), round(0.75 * wanted, 1), 1.0, _NARROWEST_M}
    for wide in sorted(widths, reverse=True):
        for x, z in _directions((one, other), at):
            for shift in _SHIFTS_M:
                middle = (
                    round((at[0] - z * shift) * 20) / 20,
                    round((at[1] + x * shift) * 20) / 20,
                )
                way = _cut(ends, (one, other), middle, (x, z), wide)
                if (
                    way is None
                    or shapely.dwithin(others, shapely.Polygon(way.outline), _CLEAR_M).any()
                ):
                    continue
                if shapely.dwithin(floors, shapely.points(way.mouths), BODY_M + 0.1).all():
                    return way
    return None


def _directions(rooms: Sequence[shapely.Polygon], at: PlanPoint) -> Iterator[PlanPoint]:
    """Square to the walls that are nearest."""
    edges = [edge for room in rooms for edge in edges_of(rings_of(room)[0])]
    gaps = shapely.distance(shapely.linestrings(edges), shapely.Point(at)).round(2).tolist()
    seen = set()
    for _, ((x0, z0), (x1, z1)) in sorted(zip(gaps, edges, strict=True))[:4]:
        length = distance((x0, z0), (x1, z1))
        x, z = max(
            ((z1 - z0) / length, (x0 - x1) / length), ((z0 - z1) / length, (x1 - x0) / length)
        )
        if (x, z) not in seen:
            seen.add((x, z))
            yield x, z


def _cut(
    ends: tuple[int, int],
    rooms: tuple[shapely.Polygon, shapely.Polygon],
    middle: PlanPoint,
    direction: PlanPoint,
    width: float,
) -> Way | None:
    """The piece of a straight strip that lies between the rooms, if they close both its ends."""
    (x, z), (dx, dz) = middle, direction
    line = shapely.LineString([(x + dx * far, z + dz * far) for far in (-_LONGEST_M, _LONGEST_M)])
    strip = line.buffer(width / 2, cap_style="flat")
    pieces = polygons_of(strip.difference(rooms[0]).difference(rooms[1]))
    pieces = [piece for piece in pieces if shapely.dwithin(rooms, piece, 1e-6).all()]
    if not pieces:
        return None
    piece = min(pieces, key=lambda piece: piece.distance(shapely.Point(middle)))
    axis = line.intersection(piece)
    if axis.geom_type != "LineString" or not 0.05 < axis.length < _LONGEST_M or piece.interiors:
        return None
    if piece.length > 2 * (axis.length + width) + 0.7 * width:  # it runs on past a room's corner
        return None
    points = [(round(x, 3), round(z, 3)) for x, z in (axis.coords[0], axis.coords[-1])]
    first, second = sorted(points, key=lambda point: rooms[0].distance(shapely.Point(point)))
    outline = outline_of(piece)
    if len(outline) < 4 or not is_sound(shapely.Polygon(outline)):
        return None
    return Way(ends, (first, second), width, outline)
