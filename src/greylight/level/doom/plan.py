"""The map from above, as faces that tile it, each in one sector.

Real maps have sectors that do not close, lines that cross and sides that name the wrong sector. So
faces are cut by the lines alone, and each takes the sector that most of its boundary names. Walls
stand wherever two faces meet, and so a level has no cracks whatever its sides say.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from mapbox_earcut import triangulate_float64

from greylight import limits
from greylight.arrays import Array
from greylight.level.doom.records import NOTHING, DoomMap, Point

_GRID = 1 / 256  # map units: where lines cross, the point is rounded to this
_ON_LINE = 4 * _GRID
_FAINT_VOTE = 1e-3  # of a line with one sector on both sides, or one that closes a gap
_MAX_LOOSE_ENDS = 64  # in one sector: with more it is rubble, and pairing them would be slow
_LINES_AT_ONCE = 64  # bounds the memory that counting their neighbours takes


class Edge(NamedTuple):
    """A stretch of a face's boundary. The face is on its right, as a line's front is."""

    start: Point
    end: Point
    sector: int
    beyond: int  # the sector on its left, or NOTHING for a solid wall
    line: int  # NOTHING where it closes a gap
    side: int


@dataclass(frozen=True, eq=False)
class Plan:
    faces: Array  # (F,) shapely polygons
    sectors: list[int]  # of each face
    edges: list[Edge]
    mended: int  # gaps in the outer wall that were closed

    @cached_property
    def tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.faces)

    @cached_property
    def faces_of(self) -> dict[int, list[shapely.Polygon]]:
        found: dict[int, list[shapely.Polygon]] = {}
        for face, sector in zip(self.faces, self.sectors, strict=True):
            found.setdefault(sector, []).append(face)
        return found

    @cached_property
    def areas(self) -> dict[int, float]:
        """Of each sector, by its number."""
        return dict(enumerate(np.bincount(self.sectors, shapely.area(self.faces)).tolist()))

    def locate(self, points: Array | list[Point]) -> list[int]:
        """The sector at each of (N, 2) points, or NOTHING."""
        found = np.full(len(points), NOTHING)
        point, face = self.tree.query(shapely.points(np.reshape(points, (-1, 2))), "intersects")
        np.maximum.at(found, point, np.array(self.sectors)[face])
        return list(found.tolist())


def triangulated(face: shapely.Polygon) -> tuple[Array, Array]:
    """(V, 2) corners, and (T, 3) triangles that run anticlockwise."""
    rings = [shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(face)]
    corners, ends = np.concatenate(rings), np.cumsum([len(ring) for ring in rings])
    triangles = triangulate_float64(corners, ends.astype(np.uint32)).reshape(-1, 3).astype(np.int32)
    a, b, c = (corners[triangles[:, corner]] for corner in range(3))
    turn = (b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0]
    return corners, np.where(turn[:, None] > 0, triangles, triangles[:, ::-1])[turn != 0]


class _Stroke(NamedTuple):
    start: Point
    end: Point
    right: int  # sector
    left: int
    line: int


def make_plan(doom: DoomMap) -> Plan:
    strokes = [
        _Stroke(*doom.ends(line), *doom.sectors_of(line), number)
        for number, line in enumerate(doom.lines)
        if doom.vertices[line.start] != doom.vertices[line.end]
        and (line.front, line.back) != (NOTHING, NOTHING)
    ]
    strokes += _closers(strokes)
    shapes = shapely.linestrings(np.reshape([stroke[:2] for stroke in strokes], (-1, 2, 2)))
    tree = shapely.STRtree(shapes)
    _check_tangle(doom, shapes, tree)
    noded = shapely.get_parts(shapely.union_all(shapes, grid_size=_GRID))
    faces = shapely.get_parts(shapely.polygonize(noded))
    faces = shapely.normalize(faces[shapely.area(faces) > 0])  # which turns outlines clockwise
    faces = faces[np.argsort(shapely.to_wkb(faces, byte_order=0), kind="stable")]
    sides = _boundaries(faces, tree, strokes)
    sectors = _elect(len(faces), sides)
    if max(sectors, default=NOTHING) == NOTHING:
        raise doom.source.error("", "its lines enclose no sector", "Draw a room in it.")
    edges = _edges(doom, sides, sectors, strokes)
    kept = [number for number, sector in enumerate(sectors) if sector != NOTHING]
    mended = sum(edge.line == NOTHING == edge.beyond for edge in edges)
    return Plan(faces[kept], [sectors[number] for number in kept], edges, mended)


def _closers(strokes: list[_Stroke]) -> list[_Stroke]:
    """Lines from where a sector's outline stops to the nearest place where it goes on."""
    balance: Counter[tuple[int, Point]] = Counter()
    for start, end, right, left, _ in strokes:
        for sector, way in ((right, 1), (left, -1)):
            balance[sector, end] += way
            balance[sector, start] -= way
    loose: dict[int, tuple[list[Point], list[Point]]] = {}
    for (sector, point), count in balance.items():
        if count and sector != NOTHING:
            loose.setdefault(sector, ([], []))[count < 0].extend([point] * abs(count))
    closers = []
    for sector, (stops, starts) in loose.items():
        if len(stops) > _MAX_LOOSE_ENDS:
            continue
        for _, stop, start in sorted((_squared(a, b), a, b) for a in stops for b in starts):
            if stop in stops and start in starts:
                stops.remove(stop)
                starts.remove(start)
                closers.append(_Stroke(stop, start, sector, NOTHING, NOTHING))
    return closers


def _squared(a: Point, b: Point) -> float:
    return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1])


def _check_tangle(doom: DoomMap, shapes: Array, tree: shapely.STRtree) -> None:
    """N lines can cross in N² places, and each crossing makes a face."""
    near = crossings = 0
    for first in range(0, len(shapes), _LINES_AT_ONCE):
        one, other = tree.query(shapes[first : first + _LINES_AT_ONCE])
        one += first
        one, other = one[one < other], other[one < other]
        near += len(one)
        doom.source.check_limit(near, limits.MAX_WAD_NEAR_LINES, "pairs of lines in one place")
        meet = shapely.relate_pattern(shapes[one], shapes[other], "T********")  # not at their ends
        crossings += int(np.count_nonzero(meet))
        doom.source.check_limit(crossings, limits.MAX_WAD_CROSSINGS, "crossings of lines")


class _Boundary(NamedTuple):
    face: int
    start: Point
    end: Point
    strokes: list[_Stroke]  # that it lies on, each turned to run its way


def _boundaries(faces: Array, tree: shapely.STRtree, strokes: list[_Stroke]) -> list[_Boundary]:
    rings, face_of = shapely.get_rings(faces, return_index=True)
    corners, ring_of = shapely.get_coordinates(rings, return_index=True)
    first = np.flatnonzero(ring_of[:-1] == ring_of[1:])
    starts, ends = corners[first], corners[first + 1]
    rows = zip(face_of[ring_of[first]].tolist(), starts.tolist(), ends.tolist(), strict=True)
    found = [_Boundary(face, (a, b), (c, d), []) for face, (a, b), (c, d) in rows]
    pairs = tree.query(shapely.points((starts + ends) / 2), "dwithin", _ON_LINE)
    for number, index in sorted(pairs.T.tolist()):
        (_, (ax, ay), (bx, by), on), stroke = found[number], strokes[index]
        (cx, cy), (dx, dy) = stroke.start, stroke.end
        along = (bx - ax) * (dx - cx) + (by - ay) * (dy - cy)
        if abs(along) > abs((bx - ax) * (dy - cy) - (by - ay) * (dx - cx)):
            turned = _Stroke(stroke.end, stroke.start, stroke.left, stroke.right, stroke.line)
            on.append(stroke if along > 0 else turned)
    return found


def _elect(count: int, boundaries: list[_Boundary]) -> list[int]:
    votes: list[dict[int, float]] = [{} for _ in range(count)]
    for face, start, end, strokes in boundaries:
        length = abs(end[0] - start[0]) + abs(end[1] - start[1])
        is_backed = any(stroke.right != NOTHING != stroke.line for stroke in strokes)
        for stroke in strokes:
            if stroke.right != NOTHING or not is_backed:  # two walls may stand back to back
                weight = _FAINT_VOTE if stroke.line == NOTHING or stroke.right == stroke.left else 1
                votes[face][stroke.right] = votes[face].get(stroke.right, 0.0) + weight * length
    return [max(own, key=own.__getitem__, default=NOTHING) for own in votes]


def _edges(
    doom: DoomMap, boundaries: list[_Boundary], sectors: list[int], strokes: list[_Stroke]
) -> list[Edge]:
    on_right = {(start, end): sectors[face] for face, start, end, _ in boundaries}
    edges, walled = [], set()
    for face, start, end, on in boundaries:
        if (sector := sectors[face]) == NOTHING:
            continue
        beyond, number, side = on_right.get((end, start), NOTHING), NOTHING, NOTHING
        if drawn := [stroke for stroke in on if stroke.line != NOTHING]:
            stroke = max(drawn, key=lambda one: (one.right == sector, one.right != NOTHING))
            number, line = stroke.line, doom.lines[stroke.line]
            side = line.front if stroke.start == doom.vertices[line.start] else line.back
            beyond = NOTHING if NOTHING in (line.front, line.back) else beyond
            walled |= {stroke.line for stroke in drawn}
        if beyond != sector:
            edges.append(Edge(start, end, sector, beyond, number, side))
    for start, end, right, left, number in strokes:  # walls that stand free, and so bound no face
        if left == NOTHING != number and number not in walled:
            edges.append(Edge(start, end, right, NOTHING, number, doom.lines[number].front))
    return edges
