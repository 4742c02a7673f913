"""The kernels that walk a two-level hierarchy: the nearest hit on a ray, the triangles in a box."""

from math import inf
from typing import NamedTuple, cast

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.geometry.jit import helper, kernel
from greylight.geometry.vectors import cross, dot, row, sub, unit

EVERY_PART = cast(int, np.int64(-1))  # Numba would compile a kernel once more for a plain literal
_NEVER = 1e150  # stands for 1/0 without making a NaN of 0 × inf


class Hierarchy(NamedTuple):
    """A tree of parts over one tree of triangles for each part. See `Trees` for the layout."""

    top_bounds: Array  # around the parts where they are now
    top_links: Array
    top_order: Array
    offsets: Array  # (P, 3) float64: how far each part has moved
    present: Array  # (P,) bool
    bounds: Array  # around the triangles at rest
    links: Array
    order: Array
    positions: Array  # (V, 3) float64, at rest
    triangles: Array  # (T, 3) int32


@kernel
def cast_rays(
    tree: tuple[Array, ...], rays: Array, reach_m: float, ignore: int, stack: Array, hits: Array
) -> None:
    """Fill (N, 6) `hits` with distance, triangle, part and normal for (N, 6) `rays`.

    Of hits at one distance the lowest triangle wins. A row that misses is left as it is.
    """
    top_bounds, top_links, top_order, offsets, present = tree[0], tree[1], tree[2], tree[3], tree[4]
    bounds, links, order, positions, triangles = tree[5], tree[6], tree[7], tree[8], tree[9]
    for ray in range(len(rays)):
        start, way = row(rays, ray), unit((rays[ray, 3], rays[ray, 4], rays[ray, 5]))
        if not dot(way, way) > 0.5:
            continue
        slowness = _inverse(way[0]), _inverse(way[1]), _inverse(way[2])
        nearest, winner = reach_m, len(triangles)
        stack[0], top_size = 0, 1
        while top_size > 0:
            top_size -= 1
            top = stack[top_size]
            if _box_entry(top_bounds, top, start, slowness, nearest) == inf:
                continue
            if top_links[top, 1] == 0:
                stack[top_size], stack[top_size + 1] = top_links[top, 0], top_links[top, 0] + 1
                top_size += 2
                continue
            part = top_order[top_links[top, 0]]
            if not present[part] or part == ignore:
                continue
            origin = sub(start, row(offsets, part))
            stack[top_size], size = part, top_size + 1
            while size > top_size:
                size -= 1
                first, count = links[stack[size], 0], links[stack[size], 1]
                if count == 0:
                    left = _box_entry(bounds, first, origin, slowness, nearest)
                    right = _box_entry(bounds, first + 1, origin, slowness, nearest)
                    if max(left, right) < inf:
                        stack[size] = first + 1 if left <= right else first
                        size += 1
                    if min(left, right) < inf:
                        stack[size] = first if left <= right else first + 1
                        size += 1
                for slot in range(first, first + count):
                    triangle = order[slot]
                    a = sub(row(positions, triangles[triangle, 0]), origin)
                    b = sub(row(positions, triangles[triangle, 1]), origin)
                    c = sub(row(positions, triangles[triangle, 2]), origin)
                    distance = _triangle_distance(a, b, c, way)
                    if distance < 0.0 or distance > nearest:
                        continue
                    normal = unit(cross(sub(b, a), sub(c, a)))
                    if (distance < nearest or triangle < winner) and dot(normal, normal) > 0.5:
                        nearest, winner = distance, triangle
                        hits[ray, 0], hits[ray, 1], hits[ray, 2] = distance, triangle, part
                        hits[ray, 3], hits[ray, 4], hits[ray, 5] = normal


@kernel
def gather_triangles(
    tree: tuple[Array, ...], low: Vec3, high: Vec3, only: int, stack: Array, corners: Array
) -> int:
    """Count the triangles in leaves that touch a box, and copy those that fit to `corners`.

    `corners` is (3 K, 3), in world space. If `only` is not -1, other parts are left out.
    """
    top_bounds, top_links, top_order, offsets, present = tree[0], tree[1], tree[2], tree[3], tree[4]
    bounds, links, order, positions, triangles = tree[5], tree[6], tree[7], tree[8], tree[9]
    found = 0
    stack[0], top_size = 0, 1
    while top_size > 0:
        top_size -= 1
        top = stack[top_size]
        if not _box_touches(top_bounds, top, low, high):
            continue
        if top_links[top, 1] == 0:
            stack[top_size], stack[top_size + 1] = top_links[top, 0], top_links[top, 0] + 1
            top_size += 2
            continue
        part = top_order[top_links[top, 0]]
        if not present[part] or (only >= 0 and part != only):
            continue
        own_low, own_high = sub(low, row(offsets, part)), sub(high, row(offsets, part))
        stack[top_size], size = part, top_size + 1
        while size > top_size:
            size -= 1
            if not _box_touches(bounds, stack[size], own_low, own_high):
                continue
            first, count = links[stack[size], 0], links[stack[size], 1]
            if count == 0:
                stack[size], stack[size + 1] = first, first + 1
                size += 2
            for slot in range(first, first + count):
                if 3 * found < len(corners):
                    for corner in range(3):
                        vertex = triangles[order[slot], corner]
                        for k in range(3):
                            corners[3 * found + corner, k] = positions[vertex, k] + offsets[part, k]
                found += 1
    return found


@helper
def _inverse(value: float) -> float:
    return 1.0 / value if abs(value) > 1.0 / _NEVER else _NEVER


@helper
def _box_entry(bounds: Array, node: int, origin: Vec3, slowness: Vec3, reach_m: float) -> float:
    """How far along a ray a node's box begins; inf if that is never, or out of reach."""
    enter, leave = 0.0, reach_m
    for k in range(3):
        one = (bounds[node, k] - origin[k]) * slowness[k]
        other = (bounds[node, k + 3] - origin[k]) * slowness[k]
        enter, leave = max(enter, min(one, other)), min(leave, max(one, other))
    return enter if enter <= leave else inf


@helper
def _box_touches(bounds: Array, node: int, low: Vec3, high: Vec3) -> bool:
    apart = False
    for k in range(3):
        apart |= (bounds[node, k] > high[k]) | (bounds[node, k + 3] < low[k])
    return not apart


@helper
def _triangle_distance(a: Vec3, b: Vec3, c: Vec3, way: Vec3) -> float:
    """How far a ray from the origin goes to a triangle; negative if it misses.

    The corners are sheared so that the ray becomes an axis. Two triangles that share an edge then
    compute the same products for it, so no ray slips between them.
    """
    x, y, z = abs(way[0]), abs(way[1]), abs(way[2])
    k = 0 if x >= max(y, z) else 1 if y >= z else 2
    i, j = (k + 1) % 3, (k + 2) % 3
    shear_i, shear_j = way[i] / way[k], way[j] / way[k]
    a_i, a_j = a[i] - shear_i * a[k], a[j] - shear_j * a[k]
    b_i, b_j = b[i] - shear_i * b[k], b[j] - shear_j * b[k]
    c_i, c_j = c[i] - shear_i * c[k], c[j] - shear_j * c[k]
    u, v, w = c_i * b_j - c_j * b_i, a_i * c_j - a_j * c_i, b_i * a_j - b_j * a_i
    if min(u, min(v, w)) < 0.0 < max(u, max(v, w)) or u + v + w == 0.0:
        return -1.0
    return (u * a[k] + v * b[k] + w * c[k]) / ((u + v + w) * way[k])
