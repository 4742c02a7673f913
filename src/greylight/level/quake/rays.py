"""Directions to cast rays in, the same on every machine."""

from functools import cache
from math import sqrt

import numpy as np

from greylight.arrays import Array
from greylight.geometry.trig import sin_cos

_GOLDEN_DEGREES = 137.50776405003785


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


def dots(a: Array, b: Array) -> Array:
    """Of (..., 3) vectors."""
    products: Array = a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1] + a[..., 2] * b[..., 2]
    return products
