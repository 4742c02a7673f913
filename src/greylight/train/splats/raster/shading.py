"""A splat's colour from a direction, with all its harmonics in one set of lanes."""

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import inlined_kernel
from greylight.lanes import WIDTH, Lanes, lane, load, sums
from greylight.splats.harmonics import basis


def _factors() -> Array:
    """(3, 4, WIDTH). On the sphere, each of `basis` is three factors linear in x, y, z and 1."""
    x, y, z, one = np.eye(4)
    r3, r5 = 3**0.5, 5**0.5
    products = np.array([
        (y, one, one), (z, one, one), (x, one, one),
        (x, y, one), (y, z, one), (r3 * z - one, r3 * z + one, one), (x, z, one),
        (x - y, x + y, one),
        (y, r3 * x - y, r3 * x + y), (x, y, z), (y, r5 * z - one, r5 * z + one),
        (z, r5 * z - r3 * one, r5 * z + r3 * one), (x, r5 * z - one, r5 * z + one),
        (z, x - y, x + y), (x, x - r3 * y, x + r3 * y),
    ])  # fmt: skip
    way = np.array([2, 3, 6, 7]) / 7  # any unit direction at which none is zero, and 1
    products[:, 0] *= (basis(*way[:3]) / (products @ way).prod(axis=1))[:, None]
    return np.pad(products.transpose(1, 2, 0), ((0, 0), (0, 0), (0, WIDTH - len(products))))


_FACTORS = np.ascontiguousarray(_factors(), np.float32)


@inlined_kernel
def _factor(which: int, way: Vec3) -> Lanes:
    x, y, z = (
        load(_FACTORS, 4 * which),
        load(_FACTORS, 4 * which + 1),
        load(_FACTORS, 4 * which + 2),
    )
    return load(_FACTORS, 4 * which + 3) + x * way[0] + y * way[1] + z * way[2]


@inlined_kernel
def weights_from(way: Vec3) -> Lanes:
    """`basis` of a unit direction."""
    return _factor(0, way) * _factor(1, way) * _factor(2, way)


@inlined_kernel
def tint(harmonics: Array, splat: int, way: Vec3) -> Vec3:
    """What the harmonics add to a splat's colour."""
    weights = weights_from(way)
    red, green = load(harmonics, 3 * splat) * weights, load(harmonics, 3 * splat + 1) * weights
    added = sums((red, green, load(harmonics, 3 * splat + 2) * weights))
    return lane(added, 0), lane(added, 1), lane(added, 2)


@inlined_kernel
def way_gradient(harmonics: Array, splat: int, way: Vec3, by_color: Vec3) -> Vec3:
    """The gradient of the direction, given the colour's. Only its part across `way` has meaning."""
    by_weight = load(harmonics, 3 * splat) * by_color[0]
    by_weight += load(harmonics, 3 * splat + 1) * by_color[1]
    by_weight += load(harmonics, 3 * splat + 2) * by_color[2]
    a, b, c = _factor(0, way), _factor(1, way), _factor(2, way)
    by_a, by_b, by_c = by_weight * b * c, by_weight * a * c, by_weight * a * b
    x = by_a * load(_FACTORS, 0) + by_b * load(_FACTORS, 4) + by_c * load(_FACTORS, 8)
    y = by_a * load(_FACTORS, 1) + by_b * load(_FACTORS, 5) + by_c * load(_FACTORS, 9)
    z = by_a * load(_FACTORS, 2) + by_b * load(_FACTORS, 6) + by_c * load(_FACTORS, 10)
    totals = sums((x, y, z))
    return lane(totals, 0), lane(totals, 1), lane(totals, 2)
