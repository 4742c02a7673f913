"""Trigonometry that gives the same bits on every machine.

The platform's `sin` and `atan2` differ in the last place between CPUs and C libraries. These use
only operations that IEEE 754 rounds exactly, and are good to a few units in the last place.
"""

from math import floor, sqrt

from greylight.geometry.jit import helper

_RADIANS_PER_DEGREE = 0.017453292519943295
_DEGREES_PER_RADIAN = 57.29577951308232


@helper
def sin_cos(degrees: float) -> tuple[float, float]:
    """The sine and cosine of a finite angle, exact at multiples of 90 degrees."""
    quarters = floor(degrees / 90.0 + 0.5)
    angle = (float(degrees) - 90.0 * quarters) * _RADIANS_PER_DEGREE
    square = angle * angle
    sin = cos = 1.0
    for power in range(18, 0, -2):  # Taylor series; within 45 degrees the next term is under 1e-20
        sin = 1.0 - sin * square / (power * (power + 1))
        cos = 1.0 - cos * square / (power * (power - 1))
    sin *= angle
    return ((sin, cos), (cos, 0.0 - sin), (0.0 - sin, -cos), (-cos, sin))[quarters % 4]


@helper
def atan2_degrees(y: float, x: float) -> float:
    """The angle from +x to (x, y), from -180 to 180. It is exact on the axes, and 0 for (0, 0)."""
    across, along = abs(float(y)), abs(float(x))
    if across == along:
        angle = 45.0 if along else 0.0
    elif across < along:
        angle = _atan_degrees(across / along)
    else:
        angle = 90.0 - _atan_degrees(along / across)
    if x < 0:
        angle = 180.0 - angle
    return -angle if y < 0 else angle


@helper
def wrap_degrees(degrees: float) -> float:
    """The same direction, from -180 to 180."""
    return degrees - 360.0 * floor(degrees / 360.0 + 0.5)


@helper
def _atan_degrees(slope: float) -> float:
    """For a slope from 0 to 1: halve the angle twice, so that the series is short."""
    for _ in range(2):
        slope /= 1.0 + sqrt(1.0 + slope * slope)
    square, series = slope * slope, 0.0
    for power in range(23, 0, -2):
        series = 1.0 / power - series * square
    return 4.0 * slope * series * _DEGREES_PER_RADIAN
