"""Points on a level's floors, from which to find those that no spawn leads to."""

import numpy as np

from greylight.arrays import Array, Vec3, as_vec3
from greylight.geometry.batches import lengths
from greylight.geometry.vectors import along
from greylight.level.value import Level, merged
from greylight.world.collision import Collision, solid_nodes
from greylight.world.movement import freed
from greylight.world.sliding import SLOPE_COS
from greylight.world.state import BODY

_MAX_POINTS = 20_000
_SPACING_M = 1.0  # one point to a cube of this side
_SHARES = ((1 / 3, 1 / 3), (0.15, 0.15), (0.7, 0.15), (0.15, 0.7))  # a prop may stand on one


def floor_points(level: Level, collision: Collision) -> list[Vec3]:
    """Feet on what faces up and is not inside something solid, on the largest faces first."""
    things = {entity.id for entity in level.entities}
    positions, triangles = merged([node for node in solid_nodes(level) if node.id not in things])
    a, b, c = (positions[triangles[:, corner]] for corner in range(3))
    u, v = b - a, c - a
    normals = np.cross(u, v)
    y, size = normals[:, 1], lengths(normals)
    faces = np.flatnonzero(y > SLOPE_COS * size)
    faces = faces[(-y[faces]).argsort(kind="stable")][: 10 * _MAX_POINTS]
    points = np.stack([a[faces] + s * u[faces] + t * v[faces] for s, t in _SHARES], axis=1)
    points[..., 1] += (BODY.radius * (size[faces] / y[faces] - 1.0))[:, None]  # the foot is round
    points = _thinned(points.reshape(-1, 3))[:_MAX_POINTS]
    over = collision.bvh.cast(points + np.array([0.0, 0.05, 0.0]), (0.0, 1.0, 0.0))
    is_free = (over.normal[:, 1] <= 0.0) & (over.distance > BODY.height - 0.1)
    return [as_vec3(point) for point in points[is_free].tolist()]


def touchdown(collision: Collision, at: Vec3) -> Vec3 | None:
    """Where a body let go at a point first meets something, however far down that is."""
    feet = freed(at, collision.bvh)
    down = 0.0, min(collision.lowest_m - feet[1], 0.0) - 1.0, 0.0
    corners = collision.bvh.near(BODY.box(along(feet, down, 1.0))[0], BODY.box(feet)[1])
    contact = BODY.sweep(corners, feet, down)
    return along(feet, down, contact.fraction) if contact else None


def _thinned(points: Array) -> Array:
    x, y, z = np.floor(points / _SPACING_M).astype(np.int64).T
    return points[np.sort(np.unique((x * 2**20 + y) * 2**20 + z, return_index=True)[1])]
