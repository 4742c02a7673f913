"""Giving a surface another colour while it keeps its marks."""

import numpy as np

from greylight.arrays import Array
from greylight.materials.fields import LUMA, TINY, mix
from greylight.tomlfile import parse_color

DARKEST, LIGHTEST = 0.004, 0.92  # the albedo of soot, and of fresh snow
KEPT_HUE = 0.45  # of the differences in hue: all of them would look stained in a new colour


def rgb(code: str) -> Array:
    """Linear (3,) from "#rrggbb"."""
    return np.array(parse_color(code, "The prompt"), np.float32)


def _mean(colours: Array, weights: Array) -> Array:
    """Not by BLAS, whose long sums round differently with each number of threads."""
    return np.einsum("ij,ijk->ik", weights, colours).sum(0)


def recoloured(albedo: Array, colour: Array, where: Array) -> Array:
    """The albedo with `colour` as its mean over the (S, S) share `where`. The rest is left."""
    weights = where / (where.sum() + TINY)
    ratio = (albedo + DARKEST) / (_mean(albedo, weights) + DARKEST)
    shade = (ratio @ LUMA)[..., None]
    # A light colour has no room above it for the highlights of a dark surface.
    contrast = 1 - 0.7 * float(colour @ LUMA)
    marks = shade**contrast * (ratio / shade) ** (KEPT_HUE * contrast)
    return mix(albedo, marks * (colour / (_mean(marks, weights) + TINY)), where)
