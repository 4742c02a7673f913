"""From a region's ragged pixels to an outline of few, straight walls."""

import math
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import shapely

from greylight.arrays import Array
from greylight.level.outlines import PlanPoint, distance, edges_of, polygons_of, rings_of

_DIAGONAL = math.sqrt(0.5)
_AXES = ((1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0))
_DIAGONALS = tuple((x * _DIAGONAL, y * _DIAGONAL) for x in (-1, 1) for y in (-1, 1))
_AXIS_COSINE, _DIAGONAL_COSINE = 0.982, 0.994  # walls within 11° and 6° are turned onto these
_FAITHFUL = 0.88  # an outline that shares less of its area with the pixels is not used
# In tolerances:
_JOG = 1.7  # two stretches of one wall may be this far out of line
_SHORT = 4.0  # a shorter wall may be a blunt corner or a blot


@dataclass(frozen=True)
class _Wall:
    points: Array  # (N, 2) along the region's edge
    direction: PlanPoint

    @property
    def length(self) -> float:
        return distance(tuple(self.points[0]), tuple(self.points[-1]))

    @property
    def offset(self) -> float:
        x, y = self.direction
        return float(np.median(self.points[:, 1] * x - self.points[:, 0] * y))

    def nearest(self, point: Array) -> PlanPoint:
        (x, y), offset = self.direction, self.offset
        along = float(point[0] * x + point[1] * y)
        return along * x - offset * y, along * y + offset * x


def shape_of(mask: Array, origin: PlanPoint) -> shapely.Polygon:
    """The largest piece of the mask, with the steps of its pixels."""
    changes = np.diff(np.pad(mask, ((0, 0), (1, 1))).astype(np.int8), axis=1)
    (rows, starts), stops = np.nonzero(changes > 0), np.nonzero(changes < 0)[1]
    x, y = origin
    runs = shapely.union_all(shapely.box(starts + x, rows + y, stops + x, rows + y + 1))
    return max(polygons_of(runs), key=lambda part: part.area)


def straightened(ragged: shapely.Polygon, tolerance: float) -> shapely.Polygon:
    """Its outside only. Nothing smaller than about twice `tolerance` is kept."""
    ragged = shapely.Polygon(ragged.exterior)
    rough = ragged.simplify(tolerance)
    ring = rings_of(ragged.segmentize(1.0))[0]
    corners = set(rings_of(rough)[0])
    places = [at for at, point in enumerate(ring) if point in corners]
    points = np.array(ring + ring)
    spans = zip(places, [*places[1:], places[0] + len(ring)], strict=True)
    walls = [_wall(points[start : stop + 1], tolerance) for start, stop in spans]
    while len(walls) > 3 and (fewer := _tidier(walls, tolerance)):
        walls = fewer
    outline = []
    for before, after in zip(walls, walls[1:] + walls[:1], strict=True):
        outline += _corner(before, after, tolerance)
    for shape in (shapely.Polygon(outline) if len(outline) > 2 else rough, rough):
        shape = max(polygons_of(shape.buffer(0)), key=lambda part: part.area, default=rough)
        if shape.intersection(ragged).area >= _FAITHFUL * shape.union(ragged).area:
            break
    return shapely.Polygon(shape.exterior).simplify(0.01)


def _wall(points: Array, tolerance: float) -> _Wall:
    dx, dy = (points[-1] - points[0]).tolist()
    length = max(math.sqrt(dx * dx + dy * dy), 1e-9)
    x, y = dx / length, dy / length
    for u, v in _AXES:
        is_short = abs(dx * v - dy * u) < _JOG * tolerance and x * u + y * v > 0.9
        if x * u + y * v > _AXIS_COSINE or is_short:
            return _Wall(points, (u, v))
    near = (way for way in _DIAGONALS if x * way[0] + y * way[1] > _DIAGONAL_COSINE)
    return _Wall(points, next(near, (x, y)))


def _tidier(walls: list[_Wall], tolerance: float) -> list[_Wall] | None:
    """The walls with two made one, or a short one gone. None if they are tidy."""
    for at in sorted(range(len(walls)), key=lambda at: walls[at].length):
        wall, after, *rest = walls[at:] + walls[:at]
        before = rest[-1]
        if _in_line(wall, after, tolerance):
            return [_Wall(np.concatenate([wall.points, after.points]), wall.direction), *rest]
        if wall.length > _SHORT * tolerance * (1 if wall.direction in _AXES else 1.5):
            continue
        if _in_line(before, after, tolerance):
            return [after, *rest]
        if len(rest) > 2 and _in_line(before, rest[0], tolerance):  # a blot of two sides
            depth = distance(before.nearest(wall.points[-1]), tuple(wall.points[-1]))
            if depth < 2.5 * tolerance and after.length < 2 * _SHORT * tolerance:
                return rest
        meeting = _meeting(before, after)
        middle = tuple(wall.points[len(wall.points) // 2])
        is_square = before.direction in _AXES and after.direction in _AXES
        if meeting and distance(meeting, middle) < tolerance * (3.0 if is_square else 1.2):
            return [after, *rest]
    return None


def _in_line(one: _Wall, other: _Wall, tolerance: float) -> bool:
    return one.direction == other.direction and abs(one.offset - other.offset) < _JOG * tolerance


def _meeting(one: _Wall, other: _Wall) -> PlanPoint | None:
    (ax, ay), (bx, by) = one.direction, other.direction
    if abs(cross := ax * by - ay * bx) < 0.1:
        return None
    a, b = one.offset, other.offset
    return (a * bx - b * ax) / cross, (a * by - b * ay) / cross


def _corner(before: _Wall, after: _Wall, tolerance: float) -> list[PlanPoint]:
    between = (before.points[-1] + after.points[0]) / 2
    meeting = _meeting(before, after)
    if meeting and distance(meeting, tuple(between)) < 2 * _SHORT * tolerance:
        return [meeting]
    return [before.nearest(between), after.nearest(between)]


def aligned(shapes: list[shapely.Polygon], tolerance: float) -> list[shapely.Polygon]:
    """Walls that face one way and are nearly in line, in any of the rooms, are put in line."""
    rings = [rings_of(shape)[0] for shape in shapes]
    faces = sorted(
        (axis, b[1 - axis] > a[1 - axis], a[axis], room, corner)
        for room, ring in enumerate(rings)
        for corner, (a, b) in enumerate(edges_of(ring))
        for axis in (0, 1)
        if abs(a[axis] - b[axis]) < 1e-6
    )
    moved = [[list(point) for point in ring] for ring in rings]
    for (axis, _), group in groupby(faces, key=lambda face: face[:2]):
        left = list(group)
        while left:
            line = [face for face in left if face[2] - left[0][2] <= tolerance]
            for *_, room, corner in line:
                for end in (corner, (corner + 1) % len(moved[room])):
                    moved[room][end][axis] = (line[0][2] + line[-1][2]) / 2
            left = left[len(line) :]
    tidy = (shapely.Polygon(ring) for ring in moved)
    return [new if new.is_valid else old for new, old in zip(tidy, shapes, strict=True)]
