"""Sweeping an upright capsule through triangles, from either side, at any speed.

The distance between two convex shapes is a convex function of time along a straight move. So
Newton's method walks up to the first touch and can never step over it.

A capsule is stopped by its core, `SKIN_M` thinner than itself, and is then backed off to its full
radius. Sliding along a surface therefore clears the edges between that surface's triangles.
"""

from math import inf
from typing import NamedTuple

from greylight.arrays import Array, Vec3, as_vec3
from greylight.geometry.jit import helper, kernel
from greylight.geometry.vectors import ZERO, along, cross, dot, length, row, scale, sub, unit

SKIN_M = 0.001
_TOUCH_M = 1e-7  # a gap or an approach this small is rounding
_MAX_NEWTON_STEPS = 32  # a graze, the slowest case, quarters its gap at each step


class Contact(NamedTuple):
    fraction: float  # of the move that is free
    normal: Vec3  # unit, from the surface to the capsule
    point: Vec3  # on the surface


class Capsule(NamedTuple):
    """An upright capsule, placed by its lowest point. `corners` are those of `Bvh.near`."""

    radius: float
    height: float  # over all; twice the radius makes a ball

    def sweep(self, corners: Array, feet: Vec3, move: Vec3) -> Contact | None:
        """The first thing in the way. What the capsule starts in stops only a move further in."""
        free, normal, point = sweep(corners, self.radius, self.height, feet, move)
        return None if free == inf else Contact(float(free), as_vec3(normal), as_vec3(point))

    def escape(self, corners: Array, feet: Vec3) -> Vec3 | None:
        """The move that frees the capsule from the triangle it is deepest in, if it is in any."""
        radius, height = self
        base = feet[0], feet[1] + radius, feet[2]
        distance, normal = _deepest(corners, base, height - 2 * radius)
        return as_vec3(scale(normal, radius - distance)) if distance < radius - SKIN_M else None

    def box(self, feet: Vec3, margin_m: float = 0.0) -> tuple[Vec3, Vec3]:
        """The low and high corners of the capsule's bounds, grown by a margin."""
        (x, y, z), side = feet, self.radius + margin_m
        return (x - side, y - margin_m, z - side), (x + side, y + self.height + margin_m, z + side)


@kernel
def sweep(
    corners: Array, radius: float, height: float, feet: Vec3, move: Vec3
) -> tuple[float, Vec3, Vec3]:
    """The fields of a `Contact`, with a fraction of inf for none."""
    base = feet[0], feet[1] + radius, feet[2]
    axis_m, core_m = height - 2 * radius, radius - SKIN_M
    earliest, free, normal, point = 1.0, inf, ZERO, ZERO
    for first in range(0, len(corners), 3):
        a, b, c = row(corners, first), row(corners, first + 1), row(corners, first + 2)
        apart = False
        for k in range(3):
            low = base[k] + min(move[k], 0.0) - core_m
            high = base[k] + max(move[k], 0.0) + core_m + (axis_m if k == 1 else 0.0)
            apart |= (min(a[k], min(b[k], c[k])) > high) | (max(a[k], max(b[k], c[k])) < low)
        if apart:
            continue
        time = 0.0
        for step in range(_MAX_NEWTON_STEPS):
            here = along(base, move, time)
            distance, away, nearest = _separation(sub(a, here), sub(b, here), sub(c, here), axis_m)
            gap, approach = distance - core_m, -dot(away, move)
            # Rounding is forgiven only near the surface, so that it cannot add up to a way through.
            if distance <= 0.0 or approach <= (_TOUCH_M if gap > -SKIN_M else 1e-13):
                break
            if gap < _TOUCH_M or step == _MAX_NEWTON_STEPS - 1:
                earliest, free = time, max(0.0, time - (SKIN_M - gap) / approach)
                normal, point = away, along(here, nearest, 1.0)
                break
            time += gap / approach
            if time > earliest:
                break
    return free, normal, point


@kernel
def _deepest(corners: Array, base: Vec3, axis_m: float) -> tuple[float, Vec3]:
    """The distance from a capsule's axis to the nearest triangle, and the way out."""
    least, normal = inf, ZERO
    for first in range(0, len(corners), 3):
        a, b, c = row(corners, first), row(corners, first + 1), row(corners, first + 2)
        distance, away, _ = _separation(sub(a, base), sub(b, base), sub(c, base), axis_m)
        if distance < least:
            least, normal = distance, away
    return least, normal


@helper
def _separation(a: Vec3, b: Vec3, c: Vec3, axis_m: float) -> tuple[float, Vec3, Vec3]:
    """From a triangle to the axis that rises from the origin: distance, direction, nearest point.

    Where the axis pierces the triangle, the distance is negative and the way out is up.
    A triangle of no area is infinitely far away.
    """
    face = unit(cross(sub(b, a), sub(c, a)))
    if dot(face, face) == 0.0:
        return inf, ZERO, ZERO
    bottom = -dot(face, a)
    top = bottom + face[1] * axis_m
    # Of the axis's points, only the one nearest to the plane can be nearest to the face.
    crosses = bottom * top < 0.0
    height = axis_m * bottom / (bottom - top) if crosses else 0.0
    if not crosses and abs(top) < abs(bottom):
        height = axis_m
    side = 0.0 if crosses else bottom + face[1] * height
    foot = along((0.0, height, 0.0), face, -side)
    inside, least, away, nearest = True, inf, ZERO, ZERO
    for _ in range(3):
        edge = sub(b, a)
        inside &= dot(cross(edge, sub(foot, a)), face) >= 0.0
        point = _nearest_on_edge(a, edge, axis_m)
        between = sub((0.0, min(max(point[1], 0.0), axis_m), 0.0), point)
        if length(between) < least:
            least, away, nearest = length(between), between, point
        a, b, c = b, c, a
    if inside and crosses:
        return -height, (0.0, 1.0, 0.0), foot
    if inside:
        return abs(side), scale(face, -1.0 if side < 0.0 else 1.0), foot
    return least, unit(away), nearest


@helper
def _nearest_on_edge(start: Vec3, edge: Vec3, axis_m: float) -> Vec3:
    """The point of an edge nearest to the axis that rises from the origin."""
    level = edge[0] * edge[0] + edge[2] * edge[2]
    share = -(start[0] * edge[0] + start[2] * edge[2]) / level if level > 1e-24 else 0.0
    height = min(max(start[1] + edge[1] * min(max(share, 0.0), 1.0), 0.0), axis_m)
    share = (height * edge[1] - dot(start, edge)) / dot(edge, edge)
    return along(start, edge, min(max(share, 0.0), 1.0))
