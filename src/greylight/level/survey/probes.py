"""Questions that the survey and the importers ask of a level's triangles."""

from collections.abc import Iterator
from functools import cache
from math import sqrt

import numpy as np

from greylight.arrays import Array, as_vec3
from greylight.geometry.batches import dots, lengths, units
from greylight.geometry.bvh import Bvh, Hits
from greylight.geometry.trig import sin_cos

UP = np.array([0.0, 1.0, 0.0])
_GOLDEN_DEGREES = 137.50776405003785


def ring(count: int, rise: float = 0.0, first_yaw: float = 0.0) -> Array:
    """(count, 3) unit directions evenly round the compass, each with `rise` as its y."""
    level = np.sqrt(1 - rise * rise)
    turns = [sin_cos(first_yaw + 360 * step / count) for step in range(count)]
    return np.array([(sin * level, rise, -cos * level) for sin, cos in turns])


@cache
def spread(count: int) -> Array:
    """(count, 3) unit vectors, even over the sphere. None runs along an axis, as seams do."""
    ways = []
    for index in range(count):
        height = (2 * index + 0.93) / count - 1
        sin, cos = sin_cos(_GOLDEN_DEGREES * (index + 1))
        radius = sqrt(1 - height * height)
        ways.append((radius * cos, radius * sin, height))
    return np.array(ways)


def cast_fan(bvh: Bvh, points: Array, directions: Array, reach_m: float = np.inf) -> Hits:
    """Every direction from every point; the hits are in rows of one point each."""
    origins = np.repeat(points, len(directions), axis=0)
    hits = bvh.cast(origins, np.tile(directions, (len(points), 1)), reach_m)
    shape = len(points), len(directions)
    return Hits(
        hits.distance.reshape(shape),
        hits.triangle.reshape(shape),
        hits.part.reshape(shape),
        hits.normal.reshape(*shape, 3),
    )


def in_sight(bvh: Bvh, starts: Array, ends: Array) -> Array:
    """(N,) whether nothing lies between each pair of (N, 3) points."""
    spans = lengths(ends - starts)
    clear = np.ones(len(spans), bool)
    # Rays share one reach, so cast those of like length together: short ones stay cheap.
    for batch in np.array_split(np.argsort(spans, kind="stable"), 4):
        if len(batch):
            hits = bvh.cast(starts[batch], ends[batch] - starts[batch], spans[batch[-1]])
            clear[batch] = hits.distance >= spans[batch]
    return clear


def sees_any(bvh: Bvh, eyes: Array, targets: Array) -> Array:
    """(N,) whether each of (N, 3) eyes has any of (L, 3) targets in sight."""
    starts, ends = np.repeat(eyes, len(targets), axis=0), np.tile(targets, (len(eyes), 1))
    seen = in_sight(bvh, starts, ends).reshape(len(eyes), len(targets))
    return np.asarray(seen.any(axis=1))


def centred(bvh: Bvh, points: Array, reach_m: float) -> Array:
    """(N, 3) points slid away from walls within reach, to the middle of a narrow passage."""
    points = points.copy()
    for across in np.eye(3)[::2]:
        room = cast_fan(bvh, points, np.array([across, -across]), reach_m).distance.clip(0, reach_m)
        points += (room[:, :1] - room[:, 1:]) / 2 * across
    return points


def has_room(bvh: Bvh, points: Array, radius_m: float) -> bool:
    """Whether no triangle comes within `radius_m` of any of the (N, 3) points."""
    return not any(len(normals) for normals in _touching(bvh, points, radius_m))


def normals_near(bvh: Bvh, point: Array, radius_m: float) -> Array:
    """(K, 3) unit normals, by winding, of the triangles within `radius_m` of a point."""
    normals = next(_touching(bvh, point[None], radius_m))
    return units(normals[lengths(normals) > 0])


def _touching(bvh: Bvh, points: Array, radius_m: float) -> Iterator[Array]:
    """For each point, the unscaled normals of the triangles within `radius_m` of it."""
    low, high = points.min(axis=0) - radius_m, points.max(axis=0) + radius_m
    corners = bvh.near(as_vec3(low), as_vec3(high)).reshape(-1, 3, 3)
    edges = np.roll(corners, -1, axis=1) - corners
    normals = np.cross(edges[:, 0], edges[:, 1])
    inward = np.cross(normals[:, None], edges)
    for point in points:
        offsets = point - corners
        along = (dots(offsets, edges) / np.maximum(dots(edges, edges), 1e-30)).clip(0, 1)
        near_edge = lengths(offsets - along[..., None] * edges) < radius_m
        over_face = (dots(offsets, inward) >= 0).all(axis=1)
        near_plane = np.abs(dots(offsets[:, 0], normals)) < radius_m * lengths(normals)
        yield normals[near_edge.any(axis=1) | (over_face & near_plane)]
