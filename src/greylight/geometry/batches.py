"""Arithmetic on (..., 3) arrays, written out so that every CPU gives the same bits."""

import numpy as np

from greylight.arrays import Array


def dots(a: Array, b: Array) -> Array:
    return a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1] + a[..., 2] * b[..., 2]


def lengths(vectors: Array) -> Array:
    return np.sqrt(dots(vectors, vectors))


def units(vectors: Array) -> Array:
    """The same directions with length 1. None may be zero."""
    return vectors / lengths(vectors)[..., None]


def face_normals(corners: Array) -> Array:
    """(T, 3) of (T, 3, 3) triangles, by their winding, each as long as twice its area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
