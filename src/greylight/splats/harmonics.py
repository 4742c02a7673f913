"""The spherical harmonics of 3D Gaussian Splatting, in its order and with its signs."""

from typing import Any

import numpy as np

from greylight.arrays import Array

CONSTANT = 0.28209479177387814  # of degree 0: a file's colour is 0.5 + CONSTANT × f_dc
COUNTS = (0, 3, 8, 15)  # of the further weights, by degree


def basis(x: Any, y: Any, z: Any) -> tuple[Any, ...]:
    """Degrees 1 to 3 of a unit direction from the eye. It takes floats, arrays or tensors."""
    xx, yy, zz = x * x, y * y, z * z
    return (
        -0.4886025119029199 * y,
        0.4886025119029199 * z,
        -0.4886025119029199 * x,
        1.0925484305920792 * x * y,
        -1.0925484305920792 * y * z,
        0.31539156525252005 * (2 * zz - xx - yy),
        -1.0925484305920792 * x * z,
        0.5462742152960396 * (xx - yy),
        -0.5900435899266435 * y * (3 * xx - yy),
        2.890611442640554 * x * y * z,
        -0.4570457994644658 * y * (4 * zz - xx - yy),
        0.3731763325901154 * z * (2 * zz - 3 * xx - 3 * yy),
        -0.4570457994644658 * x * (4 * zz - xx - yy),
        1.445305721320277 * z * (xx - yy),
        -0.5900435899266435 * x * (xx - 3 * yy),
    )


def turning(turn: Array) -> Array:
    """(15, 15): takes weights to those that show from `turn @ d` what the old ones did from `d`."""
    ways = np.random.default_rng(0).normal(size=(3, 64))  # any that are spread will do: it is exact
    ways /= np.linalg.norm(ways, axis=0)
    before, after = (np.transpose(basis(*d)) for d in (ways, turn @ ways))
    return np.linalg.lstsq(after, before, rcond=None)[0].round(12)
