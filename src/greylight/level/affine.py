"""(3, 4) transforms, written out in + − × ÷ and sqrt so that every CPU gives the same bits."""

import numpy as np

from greylight.arrays import Array

IDENTITY = np.eye(4)[:3]
IDENTITY.setflags(write=False)


def compose(outer: Array, inner: Array) -> Array:
    """The transform that applies `inner` and then `outer`. Both are (..., 3, 4)."""
    result = (
        outer[..., :, 0:1] * inner[..., 0:1, :]
        + outer[..., :, 1:2] * inner[..., 1:2, :]
        + outer[..., :, 2:3] * inner[..., 2:3, :]
    )
    result[..., 3] += outer[..., 3]
    return result


def turned(transform: Array, vectors: Array) -> Array:
    """(..., 3) vectors through the linear part of (..., 3, 4) transforms."""
    return (
        vectors[..., 0:1] * transform[..., 0]
        + vectors[..., 1:2] * transform[..., 1]
        + vectors[..., 2:3] * transform[..., 2]
    )


def from_parts(translation: Array, rotation: Array, scale: Array) -> Array:
    """(..., 3, 4) transforms that scale, then rotate by an xyzw quaternion, then translate."""
    x, y, z, w = (rotation[..., axis] for axis in range(4))
    square = x * x + y * y + z * z + w * w
    k = 2.0 / np.where(square > 0, square, 1.0)  # exporters round quaternions off unit length
    rows = [
        [1 - k * (y * y + z * z), k * (x * y - z * w), k * (x * z + y * w)],
        [k * (x * y + z * w), 1 - k * (x * x + z * z), k * (y * z - x * w)],
        [k * (x * z - y * w), k * (y * z + x * w), 1 - k * (x * x + y * y)],
    ]
    result = np.empty((*square.shape, 3, 4))
    for row in range(3):
        for column in range(3):
            result[..., row, column] = rows[row][column] * scale[..., column]
    result[..., 3] = translation
    return result


def from_columns(values: Array) -> Array:
    """(..., 16) column-major 4×4 matrices as (..., 3, 4) transforms."""
    square = values.reshape(*values.shape[:-1], 4, 4)
    return np.ascontiguousarray(square.swapaxes(-1, -2)[..., :3, :], np.float64)
