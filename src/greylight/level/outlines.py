"""Outlines on the floor plan: making them meet exactly, turning them and cutting them."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import shapely

from greylight.geometry.trig import sin_cos

PlanPoint = tuple[float, float]  # x, z
Ring = list[PlanPoint]  # not closed: the last point leads to the first

SNAP_M = 0.0075  # a point typed to two decimals still meets a diagonal; 1 cm apart is a wall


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


def turned(vector: PlanPoint, yaw: float) -> PlanPoint:
    """By degrees to the right, seen from above."""
    sine, cosine = sin_cos(yaw)
    return vector[0] * cosine - vector[1] * sine, vector[0] * sine + vector[1] * cosine


def rectangle(at: PlanPoint, yaw: float, width: float, depth: float) -> list[PlanPoint]:
    sine, cosine = sin_cos(yaw)
    corners = [(u * width / 2, v * depth / 2) for u, v in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    return [(at[0] + u * cosine - v * sine, at[1] + u * sine + v * cosine) for u, v in corners]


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
