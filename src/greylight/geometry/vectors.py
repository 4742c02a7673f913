"""Arithmetic on 3-tuples, in a fixed order of operations, for Python and for kernels alike."""

from math import sqrt

from greylight.arrays import Array, Vec3
from greylight.geometry.jit import helper

ZERO: Vec3 = (0.0, 0.0, 0.0)


@helper
def row(array: Array, index: int) -> Vec3:
    return array[index, 0], array[index, 1], array[index, 2]


@helper
def add(a: Vec3, b: Vec3) -> Vec3:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@helper
def sub(a: Vec3, b: Vec3) -> Vec3:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@helper
def scale(a: Vec3, factor: float) -> Vec3:
    return a[0] * factor, a[1] * factor, a[2] * factor


@helper
def along(start: Vec3, direction: Vec3, amount: float) -> Vec3:
    """`start + direction × amount`."""
    x, y, z = start
    return x + direction[0] * amount, y + direction[1] * amount, z + direction[2] * amount


@helper
def dot(a: Vec3, b: Vec3) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def cross(a: Vec3, b: Vec3) -> Vec3:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@helper
def length(a: Vec3) -> float:
    return sqrt(a[0] * a[0] + a[1] * a[1] + a[2] * a[2])


@helper
def unit(a: Vec3) -> Vec3:
    """The same direction with length 1. Zero stays zero."""
    size = sqrt(a[0] * a[0] + a[1] * a[1] + a[2] * a[2])
    return (a[0] / size, a[1] / size, a[2] / size) if size > 0.0 else (0.0, 0.0, 0.0)


@helper
def is_zero(a: Vec3) -> bool:
    return (a[0] == 0.0) & (a[1] == 0.0) & (a[2] == 0.0)
