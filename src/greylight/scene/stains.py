"""Tileable noise by rule: the stains that weathering draws on, and the relief of a plain `bump`."""

from functools import cache

import numpy as np

from greylight.arrays import Array
from greylight.materials.maps import Maps
from greylight.scene.cloth import Cloth, cloth_of

SIDE = 256
BUMP_TILE_M = 2.0
# What `noise` takes after its seed, for each stain.
GROUND, BLOTCHES, STREAKS, PATCHES = (14, 3.2), (5, 1.5), (25, 1.3, 9.0), (18, 2.2)


def white(shape: tuple[int, int], seed: int) -> Array:
    """Even noise in [0, 1), from a bit generator whose stream NumPy promises to keep."""
    return (np.random.PCG64(seed % 2**63).random_raw(shape) >> np.uint64(11)) / 2.0**53


def noise(seed: int, lowest: float, falloff: float, stretch: float = 1.0) -> Array:
    """Noise of unit variance, with no waves longer than 1 / `lowest` of the tile."""
    up, across = np.fft.fftfreq(SIDE, 1 / SIDE)[:, None], np.fft.rfftfreq(SIDE, 1 / SIDE)
    waves = np.hypot(up * stretch, across)
    spectrum = np.fft.rfft2(white((SIDE, SIDE), seed)) * (waves > 0) / (lowest + waves) ** falloff
    field = np.fft.irfft2(spectrum)
    return field / field.std()


def stains(seed: int) -> Array:
    """(4, 256, 256) float32 of unit variance: the ground's height, blotches, streaks, patches."""
    shapes = GROUND, BLOTCHES, STREAKS, PATCHES
    return np.array([noise(seed * 4 + 8 + n, *shape) for n, shape in enumerate(shapes)], np.float32)


def rule_maps(shade: Array, height_m: Array) -> Maps:
    """A matte tile, 2 m a side, from arrays whose first row is the lowest."""
    shade, height_m = (values[::-1].astype(np.float32) for values in (shade, height_m))
    albedo = np.dstack([shade / shade.max()] * 3)
    return Maps(albedo, height_m, np.ones_like(shade), np.zeros_like(shade), BUMP_TILE_M)


@cache
def bump_cloth() -> Cloth:
    """What a surface with no material wears: pure white, and relief for its `bump` to scale."""
    return cloth_of(rule_maps(np.ones((SIDE, SIDE)), noise(1, 6, 2.6) * 0.011), cavities=False)
