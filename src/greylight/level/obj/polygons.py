"""Faces of any number of corners, concave ones too, cut into triangles."""

import mapbox_earcut
import numpy as np

from greylight.arrays import Array
from greylight.geometry.batches import dots


def opened(corners: Array, sizes: Array, positions: Array) -> tuple[Array, Array]:
    """(C, 3) corners and (F,) sizes, less each face's last corner if that repeats its first."""
    faces = np.flatnonzero(sizes > 3)
    lasts = np.cumsum(sizes)[faces] - 1
    first, last = positions[corners[lasts - sizes[faces] + 1, 0]], positions[corners[lasts, 0]]
    closed = (first == last).all(axis=1)
    if not closed.any():
        return corners, sizes
    sizes = sizes.copy()
    sizes[faces[closed]] -= 1
    return np.delete(corners, lasts[closed], axis=0), sizes


def triangulate(points: Array, sizes: Array) -> tuple[Array, Array]:
    """(T, 3) indices into (C, 3) corner `points`, and (T,) the face of each, in the faces' order.

    `sizes` says how many corners each face has. Windings are kept.
    """
    firsts = np.cumsum(sizes) - sizes
    triangles, faces = [np.zeros((0, 3), np.int64)], [np.zeros(0, np.int64)]
    for size in np.unique(sizes[sizes >= 3]):
        alike = np.flatnonzero(sizes == size)
        rings = firsts[alike, None] + np.arange(size)
        # A concave quad fans out from one of its first two corners; a triangle needs no check.
        for turn in range(2 if size == 4 else 1):
            rings = np.roll(rings, -turn, axis=1)
            fans = np.ones(len(rings), bool) if size == 3 else _can_fan(points[rings])
            step = np.arange(1, size - 1)
            triangles.append(rings[fans][:, np.column_stack([step * 0, step, step + 1])])
            faces.append(np.repeat(alike[fans], size - 2))
            rings, alike = rings[~fans], alike[~fans]
        for ring, face in zip(rings, alike, strict=True):
            triangles.append(ring[_clip_ears(points[ring])])
            faces.append(np.full(len(triangles[-1]), face))
    face_of = np.concatenate(faces)
    order = np.argsort(face_of, kind="stable")
    return np.concatenate([each.reshape(-1, 3) for each in triangles])[order], face_of[order]


def _fan_normals(rings: Array) -> tuple[Array, Array]:
    """For (F, N, 3) rings: (F, N − 2, 3) each fan triangle's normal, and (F, 1, 3) their total."""
    spokes = rings[:, 1:] - rings[:, :1]
    normals = np.cross(spokes[:, :-1], spokes[:, 1:])
    return normals, np.cumsum(normals, axis=1)[:, -1:]


def _can_fan(rings: Array) -> Array:
    """(F,) whether no triangle of the fan is turned over. NaN passes, to be dropped later."""
    normals, total = _fan_normals(rings)
    return np.asarray(~(dots(normals, total) < 0).any(axis=1))


def _clip_ears(ring: Array) -> Array:
    """(T, 3) indices into one (N, 3) ring, which is seen along its normal's main axis."""
    normal = _fan_normals(ring[None])[1][0, 0]
    axis = int(np.abs(normal).argmax())
    flat = np.nan_to_num(ring[:, [(axis + 1) % 3, (axis + 2) % 3]]).clip(-1e30, 1e30)
    ends = np.array([len(ring)], np.uint32)
    ears = mapbox_earcut.triangulate_float64(np.ascontiguousarray(flat), ends).reshape(-1, 3)
    u, v = flat[ears[:, 1]] - flat[ears[:, 0]], flat[ears[:, 2]] - flat[ears[:, 0]]
    backward = (u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]) * normal[axis] < 0
    return np.where(backward[:, None], ears[:, ::-1], ears).astype(np.int64)
