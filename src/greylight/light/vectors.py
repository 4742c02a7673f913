"""Three-vectors as tuples, and random numbers, for the light kernels."""

import math

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import inlined_kernel, kernel


@kernel
def row(array: Array, index: int, start: int = 0) -> Vec3:
    """Three values from one row of a table."""
    a, b, c = array[index, start], array[index, start + 1], array[index, start + 2]
    return np.float64(a), np.float64(b), np.float64(c)


@kernel
def put(array: Array, index: int, start: int, value: Vec3) -> None:
    array[index, start], array[index, start + 1], array[index, start + 2] = value


@inlined_kernel
def add(a: Vec3, b: Vec3) -> Vec3:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined_kernel
def sub(a: Vec3, b: Vec3) -> Vec3:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined_kernel
def mul(a: Vec3, b: Vec3) -> Vec3:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inlined_kernel
def scale(a: Vec3, by: float) -> Vec3:
    return a[0] * by, a[1] * by, a[2] * by


@inlined_kernel
def along(origin: Vec3, direction: Vec3, distance: float) -> Vec3:
    return add(origin, scale(direction, distance))


@inlined_kernel
def dot(a: Vec3, b: Vec3) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def unit(a: Vec3) -> Vec3:
    return scale(a, 1.0 / math.sqrt(dot(a, a) + 1e-30))


@inlined_kernel
def mean(a: Vec3) -> float:
    return (a[0] + a[1] + a[2]) / 3.0


@kernel
def tangents(normal: Vec3) -> tuple[Vec3, Vec3]:
    """Two unit vectors at right angles to a unit normal and to each other."""
    x, y, z = normal
    sign = 1.0 if z >= 0.0 else -1.0
    a = -1.0 / (sign + z)
    return (1.0 + sign * x * x * a, sign * x * y * a, -sign * x), (x * y * a, sign + y * y * a, -y)


@kernel
def on_sphere(u: float, v: float) -> Vec3:
    """The unit square, spread evenly over all directions."""
    y = 1.0 - 2.0 * u
    radius, angle = math.sqrt(max(0.0, 1.0 - y * y)), np.float32(2.0 * math.pi * v)
    return radius * math.cos(angle), y, radius * math.sin(angle)


@kernel
def cosine_direction(normal: Vec3, u: float, v: float) -> Vec3:
    """A direction about the normal, as likely as its cosine."""
    return unit(along(normal, on_sphere(u, v), 0.9999))


@kernel
def random(stream: int, draw: int) -> float:
    """The `draw`th number in [0, 1) of a stream: a hash, so order and threads cannot change it."""
    x = np.uint64(stream) * np.uint64(0xD1342543DE82EF95)
    x += np.uint64(draw + 1) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64(x >> np.uint64(40))) / 16777216.0
