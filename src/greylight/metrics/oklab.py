"""OKLab (Björn Ottosson, 2020): lightness from 0 to 1, and two axes of colour, a and b."""

import numpy as np

from greylight.arrays import Array
from greylight.srgb import to_linear, to_srgb

CONES_FROM_RGB = np.array(
    [
        (0.4122214708, 0.5363325363, 0.0514459929),
        (0.2119034982, 0.6806995451, 0.1073969566),
        (0.0883024619, 0.2817188376, 0.6299787005),
    ]
)
LAB_FROM_ROOTS = np.array(
    [
        (0.2104542553, 0.7936177850, -0.0040720468),
        (1.9779984951, -2.4285922050, 0.4505937099),
        (0.0259040371, 0.7827717662, -0.8086757660),
    ]
)
RGB_FROM_CONES = np.linalg.inv(CONES_FROM_RGB)
ROOTS_FROM_LAB = np.linalg.inv(LAB_FROM_ROOTS)


def decoded(image: Array) -> Array:
    """Linear light from 8-bit sRGB."""
    return to_linear(image / 255)


def encoded(linear: Array) -> Array:
    """8-bit sRGB from linear light, clipped to the gamut."""
    return np.rint(to_srgb(linear) * 255).astype(np.uint8)


def to_oklab(image: Array) -> Array:
    """(..., 3) float64 L, a, b from (..., 3) uint8 sRGB."""
    return np.cbrt(decoded(image) @ CONES_FROM_RGB.T) @ LAB_FROM_ROOTS.T


def from_oklab(lab: Array) -> Array:
    """(..., 3) uint8 sRGB, clipped to the gamut."""
    return encoded((lab @ ROOTS_FROM_LAB.T) ** 3 @ RGB_FROM_CONES.T)


def moves(image: Array, reference: Array) -> tuple[Array, Array]:
    """How far each pixel of an 8-bit picture is from the reference: in L, and in (a, b)."""
    move = to_oklab(image) - to_oklab(reference)
    return np.abs(move[..., 0]), np.hypot(move[..., 1], move[..., 2])
