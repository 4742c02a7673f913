"""Between light and the display: the sRGB curve with a shoulder, and the renderer's film curve."""

import math
from functools import cache

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import kernel
from greylight.srgb import to_linear

# A picture's tones are taken as plain sRGB up to the knee. Above it they are taken to have been
# compressed, so that white is 3 and light added to a bright surface rolls off and does not clip.
KNEE, TOP = 0.6, 1.08
LEAK = 0.012  # of each channel into the others, as in present.wgsl


def srgb_to_linear(values: Array) -> Array:
    """float32, from whole numbers or from floats of 0 to 1."""
    if values.dtype.kind == "u":
        return _table(int(np.iinfo(values.dtype).max), False)[values]
    return to_linear(np.clip(values, 0, 1, dtype=np.float32))


def picture_to_light(picture: Array) -> Array:
    """The reverse of `display`."""
    if picture.dtype.kind == "u":
        return _table(int(np.iinfo(picture.dtype).max), True)[picture]
    linear = srgb_to_linear(picture)
    return np.where(linear > KNEE, KNEE + (TOP - KNEE) * (linear - KNEE) / (TOP - linear), linear)


@cache
def _table(top: int, expanded: bool) -> Array:
    return (picture_to_light if expanded else srgb_to_linear)(np.linspace(0, 1, top + 1))


@kernel
def _encoded(light: float) -> float:
    if light > KNEE:
        light = KNEE + (TOP - KNEE) * (light - KNEE) / (light + TOP - 2.0 * KNEE)
    if light <= 0.0031308:
        return 12.92 * light
    return 1.055 * float(np.float32(light) ** np.float32(1 / 2.4)) - 0.055


@kernel
def display(light: Vec3) -> Vec3:
    return _encoded(light[0]), _encoded(light[1]), _encoded(light[2])


@kernel
def _filmed(x: float) -> float:
    return math.sqrt(x * (x + 0.05) / (x * (x + 0.38) + 0.07))


@kernel
def film(light: Vec3) -> Vec3:
    """As in present.wgsl."""
    leak = (light[0] + light[1] + light[2]) * LEAK
    return _filmed(light[0] + leak), _filmed(light[1] + leak), _filmed(light[2] + leak)


def exposure_behind(picture: Array, radiance: Array) -> float:
    """The factor by which `film` makes about that picture of that radiance."""
    shown = np.square(picture[::4, ::4, 1] / np.iinfo(picture.dtype).max)
    given = radiance[::4, ::4, 1] + LEAK * radiance[::4, ::4].sum(axis=-1)
    clear = (shown > 0.01) & (shown < 0.8) & (given > 0)
    if not clear.any():
        return 1.0
    y = shown[clear]
    half = (0.05 - 0.38 * y) / 2
    exposed = (np.sqrt(half * half + 0.07 * y * (1 - y)) - half) / (1 - y)
    return float(np.median(exposed / given[clear]))
