"""Outlines on the floor plan: making them meet exactly, and finding which lies in which."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np
import shapely

from greylight.level.faults import Faults

PlanPoint = tuple[float, float]  # x, z
Ring = list[PlanPoint]  # not closed: the last point leads to the first

SNAP_M = 0.0075  # a point typed to two decimals still meets a diagonal; 1 cm apart is a wall
_LEAST_M2 = SNAP_M * SNAP_M
MAX_CLASHES = 200  # that are described: a paste on top of itself makes them by the thousand


def conform(rings: Sequence[Sequence[PlanPoint]], snap_m: float) -> list[Ring]:
    """The rings with near points made one, and each point added to every edge that it lies on.

    Where two rings run together they then have the very same edges, with no crack between them.
    """
    points = list(dict.fromkeys(point for ring in rings for point in ring))
    if not points:
        return [[] for _ in rings]
    spots = shapely.points(points)
    first = list(range(len(points)))
    for one, other in sorted(shapely.STRtree(spots).query(spots, "dwithin", snap_m).T.tolist()):
        first[one] = min(first[one], first[other])
    welded = {point: points[index] for point, index in zip(points, first, strict=True)}
    edges = [[(a, b) for a, b in edges_of([welded[p] for p in ring]) if a != b] for ring in rings]

    flat = [edge for ring in edges for edge in ring]
    points = list(dict.fromkeys(welded.values()))
    lines = shapely.linestrings(np.array(flat).reshape(-1, 2, 2))
    between: dict[tuple[PlanPoint, PlanPoint], set[tuple[float, PlanPoint]]] = {}
    tree = shapely.STRtree(shapely.points(points))
    for edge, index in tree.query(lines, "dwithin", snap_m).T.tolist():
        (a, b), point = flat[edge], points[index]
        if point not in (a, b):
            along = (point[0] - a[0]) * (b[0] - a[0]) + (point[1] - a[1]) * (b[1] - a[1])
            between.setdefault((a, b), set()).add((along, point))
    return [
        [p for edge in ring for p in (edge[0], *(p for _, p in sorted(between.get(edge, ()))))]
        for ring in edges
    ]


def distance(a: PlanPoint, b: PlanPoint) -> float:
    return math.sqrt((a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]))


def edges_of(ring: Ring) -> list[tuple[PlanPoint, PlanPoint]]:
    return list(zip(ring, ring[1:] + ring[:1], strict=True))


def rings_of(polygon: shapely.Polygon) -> list[Ring]:
    """The outside, then the holes, each with the polygon on its left when x is right and z up."""
    return rings_of_each([polygon])[0]


def rings_of_each(polygons: Sequence[shapely.Polygon]) -> list[list[Ring]]:
    oriented = shapely.orient_polygons(np.array(polygons, object))
    rings, owners = shapely.get_rings(oriented, return_index=True)
    points = [(x, z) for x, z in shapely.get_coordinates(rings).tolist()]
    ends = np.cumsum(shapely.get_num_coordinates(rings)).tolist()
    result: list[list[Ring]] = [[] for _ in polygons]
    for owner, (start, end) in zip(owners.tolist(), pairwise([0, *ends]), strict=True):
        result[owner].append(points[start : end - 1])
    return result


def from_rings(shapes: Sequence[Sequence[Ring]]) -> list[shapely.Polygon]:
    """A polygon for each outside with its holes. All in one call, as a call costs most."""
    rings = [(at, ring) for at, shape in enumerate(shapes) for ring in shape if len(ring) >= 3]
    if not rings:
        return []
    numbers = np.repeat(np.arange(len(rings)), [len(ring) for _, ring in rings])
    closed = shapely.linearrings([point for _, ring in rings for point in ring], indices=numbers)
    return list(shapely.polygons(closed, indices=[at for at, _ in rings]))


def polygons_of(geometry: shapely.Geometry) -> list[shapely.Polygon]:
    return [part for part in shapely.get_parts(geometry) if part.area > 0]


def simple_polygons(
    rings: Sequence[Ring], place: Callable[[int], str], faults: Faults
) -> dict[int, shapely.Polygon]:
    """By its index, each ring that has an inside and does not cross itself."""
    numbers = [at for at, ring in enumerate(rings) if len(set(ring)) >= 3]
    drawn = dict(zip(numbers, from_rings([[rings[at]] for at in numbers]), strict=True))
    shapes = np.array(list(drawn.values()), object)
    is_wide = dict(zip(drawn, shapely.area(shapely.convex_hull(shapes)) >= _LEAST_M2, strict=True))
    is_valid = dict(zip(drawn, shapely.is_valid(shapes), strict=True))
    for at in range(len(rings)):
        if not is_wide.get(at):
            faults.add(
                f"{place(at)}: the outline encloses no area. "
                "Give three or more corners, not in a line.",
                spoils=("room", at),
            )
        elif not is_valid[at]:
            reason = shapely.is_valid_reason(drawn[at])
            x, z = map(float, reason.rstrip("]").split("[")[1].split()[:2])
            faults.add(
                f"{place(at)}: the outline crosses or touches itself at [{x:g}, {z:g}]. "
                "List the corners in order around the room.",
                (x, z),
                ("room", at),
            )
    return {at: shape for at, shape in drawn.items() if ("room", at) not in faults.left_out}


def nest(
    polygons: Mapping[int, shapely.Polygon],
    place: Callable[[int], str],
    label: Callable[[int], str],
    faults: Faults,
) -> dict[int, int | None]:
    """For each polygon, the smallest other one that holds it. Any other overlap is a fault."""
    numbers, shapes = np.array(list(polygons), int), np.array(list(polygons.values()), object)
    pairs = shapely.STRtree(shapes).query(shapes)
    pairs = pairs[:, pairs[0] > pairs[1]]
    relations = shapely.relate(shapes[pairs[0]], shapes[pairs[1]])  # DE-9IM matrices
    holders: dict[int, list[int]] = {at: [] for at in polygons}
    clashing = set()
    for (one, other), relation in sorted(zip(numbers[pairs].T.tolist(), relations, strict=True)):
        if relation[0] == "F":
            continue
        sticks_out, is_outgrown = relation[2] != "F", relation[6] != "F"
        if sticks_out != is_outgrown:
            inner, outer = (other, one) if sticks_out else (one, other)
            holders[inner].append(outer)
        elif len(faults.found) < MAX_CLASHES:
            spot = polygons[one].intersection(polygons[other]).representative_point()
            cause = (
                f"partly overlaps {label(other)} around [{spot.x:.2f}, {spot.y:.2f}]. "
                "Let them share an edge, or put one wholly inside."
                if sticks_out
                else f"is the same as that of {label(other)}. "
                "Remove or move one: rooms cannot be stacked."
            )
            faults.add(f"{place(one)}: the outline {cause}", (spot.x, spot.y))
        if sticks_out == is_outgrown:
            clashing.add(one)
    faults.left_out |= {("room", at) for at in clashing}
    return {
        at: min(
            (outer for outer in around if outer not in clashing),
            key=lambda outer: polygons[outer].area,
            default=None,
        )
        for at, around in holders.items()
        if at not in clashing
    }


def bands(
    area: shapely.Geometry, outline: shapely.Polygon, direction: PlanPoint, count: int
) -> list[list[shapely.Polygon]]:
    """`area` cut across `direction` into `count` bands, which share `outline`'s length equally."""
    length = math.sqrt(direction[0] * direction[0] + direction[1] * direction[1])
    dx, dz = direction[0] / length, direction[1] / length
    corners = rings_of(outline)[0]
    along = [x * dx + z * dz for x, z in corners]
    across = [z * dx - x * dz for x, z in corners]
    start, end, left, right = min(along), max(along), min(across) - 1, max(across) + 1
    cuts = [start - 1, *(start + (end - start) * at / count for at in range(1, count)), end + 1]
    result = []
    for near, far in pairwise(cuts):
        frame = ((near, left), (far, left), (far, right), (near, right))
        band = shapely.Polygon([(u * dx - v * dz, u * dz + v * dx) for u, v in frame])
        result.append(polygons_of(area.intersection(band)))
    return result
