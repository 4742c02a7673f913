"""Tells open floor from the rest, so that a field costs a few large squares and not many cells."""

from math import inf

from greylight.arrays import Array, Vec3
from greylight.geometry.jit import helper
from greylight.geometry.vectors import row, sub

BUMP_M = 0.1  # open floor may be this far off its plane
HEADROOM_M = 2.15  # a body, a bump, and what a slope lifts a round foot by
_SAMPLES = 4  # along each side


@helper
def is_open(corners: Array, centre: Vec3, half_m: float, slope_x: float, slope_z: float) -> bool:
    """Whether a square of a plane is all floor, with nothing on it or low over it.

    The floor's area must fill the square. Floors that overlap could hide a hole from that count,
    so some points must be covered as well.
    """
    up_m2, down_m2, covered = 0.0, 0.0, 0
    for first in range(0, len(corners), 3):
        a = _flattened(sub(row(corners, first), centre), slope_x, slope_z)
        b = _flattened(sub(row(corners, first + 1), centre), slope_x, slope_z)
        c = _flattened(sub(row(corners, first + 2), centre), slope_x, slope_z)
        low, high = min(a[1], min(b[1], c[1])), max(a[1], max(b[1], c[1]))
        if high < -BUMP_M or low > HEADROOM_M or _misses(a, b, c, half_m):
            continue
        if high > BUMP_M:
            return False
        if low >= -BUMP_M:
            area_m2 = 0.0
            for _ in range(3):
                area_m2 += _area_under(a, b, half_m)
                a, b, c = b, c, a
            up_m2, down_m2 = up_m2 + max(area_m2, 0.0), down_m2 - min(area_m2, 0.0)
            covered |= _samples_in(a, b, c, half_m)
    whole_m2 = 4 * half_m * half_m - 0.01
    return max(up_m2, down_m2) >= whole_m2 and covered == 2 ** (_SAMPLES * _SAMPLES) - 1


@helper
def _flattened(point: Vec3, slope_x: float, slope_z: float) -> Vec3:
    return point[0], point[1] - point[0] * slope_x - point[2] * slope_z, point[2]


@helper
def _side(a: Vec3, b: Vec3, x: float, z: float) -> float:
    """Positive on one side of the line from a to b, seen from above."""
    return (b[0] - a[0]) * (z - a[2]) - (b[2] - a[2]) * (x - a[0])


@helper
def _misses(a: Vec3, b: Vec3, c: Vec3, half_m: float) -> bool:
    """Whether a line parts a triangle from the square about the origin, seen from above."""
    apart = (min(a[0], min(b[0], c[0])) > half_m) | (max(a[0], max(b[0], c[0])) < -half_m)
    apart |= (min(a[2], min(b[2], c[2])) > half_m) | (max(a[2], max(b[2], c[2])) < -half_m)
    for _ in range(3):
        middle, third = _side(a, b, 0.0, 0.0), _side(a, b, c[0], c[2])
        spread = half_m * (abs(b[0] - a[0]) + abs(b[2] - a[2]))
        apart |= (middle - spread > max(third, 0.0)) | (middle + spread < min(third, 0.0))
        a, b, c = b, c, a
    return apart


@helper
def _area_under(a: Vec3, b: Vec3, half_m: float) -> float:
    """An edge's share of its triangle's signed area within the square, by Green's theorem."""
    start, end = min(max(a[0], -half_m), half_m), min(max(b[0], -half_m), half_m)
    if start == end:
        return 0.0
    rate = (b[2] - a[2]) / (b[0] - a[0])
    z0, z1 = a[2] + (start - a[0]) * rate, a[2] + (end - a[0]) * rate
    in0, in1 = min(max(z0, -half_m), half_m), min(max(z1, -half_m), half_m)
    mean = (in0 + in1) / 2
    if abs(z1 - z0) > 1e-9:
        mean = (mean * (in1 - in0) + in0 * (in0 - z0) + in1 * (z1 - in1)) / (z1 - z0)
    return (end - start) * mean


@helper
def _samples_in(a: Vec3, b: Vec3, c: Vec3, half_m: float) -> int:
    """One bit for each of the square's sample points that the triangle covers."""
    bits, gap_m = 0, 2 * half_m / (_SAMPLES - 1)
    for sample in range(_SAMPLES * _SAMPLES):
        x, z = (sample >> 2) * gap_m - half_m, (sample & 3) * gap_m - half_m
        least, most = inf, -inf
        for _ in range(3):
            side = _side(a, b, x, z)
            least, most = min(least, side), max(most, side)
            a, b, c = b, c, a
        if (least > -1e-9) != (most < 1e-9):
            bits |= 1 << sample
    return bits
