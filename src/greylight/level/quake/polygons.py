"""Planes and convex polygons, in plain floats so that every machine gives the same bits."""

from collections.abc import Sequence
from itertools import pairwise
from math import sqrt

from greylight.arrays import Vec3
from greylight.geometry.vectors import ZERO, add, along, cross, dot, length, scale, sub, unit

Plane = tuple[float, float, float, float]
"""A unit normal, and the distance along it from the origin."""
Polygon = list[Vec3]
"""Anticlockwise from the front."""

ON_PLANE = 0.01  # units; far above an editor's rounding, and far below its finest grid
_LEAST_CROSS = 1e-9


def plane_through(a: Vec3, b: Vec3, c: Vec3) -> Plane | None:
    """Of points that run clockwise from the front; None if they are in line."""
    normal = cross(sub(a, b), sub(c, b))
    size = length(normal)
    if not size > _LEAST_CROSS:
        return None
    normal = normal[0] / size, normal[1] / size, normal[2] / size
    return (*normal, dot(normal, b))


def square_on(plane: Plane, half_side: float) -> Polygon:
    normal = plane[:3]
    helper = (1.0, 0.0, 0.0) if abs(normal[2]) > 0.7 else (0.0, 0.0, 1.0)
    across = unit(cross(helper, normal))
    up, centre = scale(cross(normal, across), half_side), scale(normal, plane[3])
    corners = (-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)
    return [along(along(centre, across, u * half_side), up, v) for u, v in corners]


def heights(polygon: Polygon, plane: Plane) -> list[float]:
    a, b, c, d = plane
    return [x * a + y * b + z * c - d for x, y, z in polygon]


def split(polygon: Polygon, above: list[float], on: float = ON_PLANE) -> tuple[Polygon, Polygon]:
    """The parts in front of and behind a plane, given the corners' `heights` over it."""
    if max(above) <= on:
        return [], polygon
    if min(above) >= -on:
        return polygon, []
    front, back = [], []
    (px, py, pz), before = polygon[-1], above[-1]
    for point, height in zip(polygon, above, strict=True):
        x, y, z = point
        if (before > on and height < -on) or (before < -on and height > on):
            share = before / (before - height)
            crossing = px + (x - px) * share, py + (y - py) * share, pz + (z - pz) * share
            front.append(crossing)
            back.append(crossing)
        if height >= -on:
            front.append(point)
        if height <= on:
            back.append(point)
        px, py, pz, before = x, y, z, height
    return front, back


def bounds(points: Sequence[Vec3]) -> tuple[Vec3, Vec3]:
    xs, ys, zs = zip(*points, strict=True)
    return (min(xs), min(ys), min(zs)), (max(xs), max(ys), max(zs))


def middle(polygon: Polygon) -> Vec3:
    total = ZERO
    for point in polygon:
        total = add(total, point)
    return scale(total, 1 / len(polygon))


def area(polygon: Polygon) -> float:
    total, first = ZERO, polygon[0]
    for one, other in pairwise(polygon[1:]):
        total = add(total, cross(sub(one, first), sub(other, first)))
    return length(total) / 2


def bulge(before: Vec3, corner: Vec3, after: Vec3, normal: Vec3) -> float:
    """How far a corner stands out from the line between its neighbours; negative in a dent."""
    ux, uy, uz = corner[0] - before[0], corner[1] - before[1], corner[2] - before[2]
    vx, vy, vz = after[0] - before[0], after[1] - before[1], after[2] - before[2]
    x, y, z = normal
    twice_area = (uy * vz - uz * vy) * x + (uz * vx - ux * vz) * y + (ux * vy - uy * vx) * z
    return twice_area / (sqrt(vx * vx + vy * vy + vz * vz) or 1.0)
