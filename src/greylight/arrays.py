"""Names for the array and vector types that cross package boundaries."""

from typing import Any

import numpy.typing as npt

Array = npt.NDArray[Any]
"""Any NumPy array. Its shape and element type are stated where it is used."""

Vec3 = tuple[float, float, float]
"""A point or direction in metres (+Y up, right-handed), or a linear RGB colour."""


def as_vec3(values: Array | Vec3) -> Vec3:
    """As Python's own floats, which are what state must hold, rather than NumPy's or integers."""
    return float(values[0]), float(values[1]), float(values[2])
