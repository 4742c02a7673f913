"""Do a picture's edges sit on the G-buffer's, and does it have edges that nothing accounts for?"""

from collections.abc import Iterable

import numpy as np
from scipy.ndimage import gaussian_filter, maximum_filter

from greylight.arrays import Array

CREASE_COSINE = 0.8  # about 37°, which is more than bumps and rounded shapes turn in a pixel
JUMP = 0.03  # of the depth, beyond what the slope on either side leads one to expect
REACH_PX = 4  # how far to each side of an outline the picture is read
TILE_PX = 12  # an outline is averaged along this much of itself, which cancels texture
SHARP = 1.8  # the step within a pixel of an outline, over the greatest further off
EXPECTED = 0.1  # the share of the plain picture's contrast at which a missing edge counts
FAINTEST = 5 / 255  # across three pixels. Less is only shading, as where two walls are lit alike

COARSE_PX = 2.0  # a blur that leaves shapes and takes fine texture away
STRONG = 0.25  # a step of this much of the range must be accounted for
GAIN = 4.0  # light may make an edge this many times as strong as its cause
NEAR_PX = 2


def outline_votes(picture: Array, plain: Array, depth: Array, normal: Array) -> Array:
    """(H, W): each outline's contrast, negative unless the picture steps sharply right on it.

    An outline is a crease or a jump in depth. One that is too near another to tell them apart has
    no vote, nor has one that `plain`, the view with no dressing, does not show either.
    Both pictures are (H, W, 3), from 0 to 1.
    """
    parts = picture, plain, depth, normal
    across = _votes_in_rows(*parts)
    down = _votes_in_rows(*(part.swapaxes(0, 1) for part in parts)).T
    return np.where(np.abs(across) > np.abs(down), across, down)


def _votes_in_rows(picture: Array, plain: Array, depth: Array, normal: Array) -> Array:
    outline = _outlines_in_rows(depth, normal)
    y, x = np.nonzero(outline[:, REACH_PX:-REACH_PX])
    x, offsets = x + REACH_PX, np.arange(-REACH_PX, REACH_PX + 1)
    aside = np.abs(offsets) > 1
    alone = ~outline[y[:, None], x[:, None] + offsets[aside]].any(1)
    shown = np.abs(plain[y, x + 2] - plain[y, x - 1]).max(1) >= FAINTEST
    y, x = y[alone & shown], x[alone & shown]
    rows, columns = y[:, None], x[:, None] + offsets
    steps = picture[rows, columns + 1] - picture[rows, columns]
    expected = plain[y, x + 1] - plain[y, x]

    # A pillar's two sides step opposite ways, and must not cancel.
    tiles = 2 * (y // TILE_PX * depth.shape[1] + x // TILE_PX) + (expected.sum(1) > 0)
    _, tile, counts = np.unique(tiles, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), *steps.shape[1:]), np.float32)
    np.add.at(sums, tile, steps)
    profile = (np.abs(sums).max(-1) / counts[:, None])[tile]

    on, off = profile[:, ~aside].max(1), profile[:, aside].max(1)
    contrast = np.maximum(profile.max(1), EXPECTED * np.abs(expected).max(1))
    votes = np.zeros(depth.shape, np.float32)
    votes[y, x] = np.where(on > SHARP * off, contrast, -contrast)
    return votes


def _outlines_in_rows(depth: Array, normal: Array) -> Array:
    """(H, W - 1): between each pixel and the next. On a plane, 1 / depth changes evenly."""
    nearness = 1 / depth
    slope = np.diff(nearness, axis=1)
    beside = np.pad(slope, ((0, 0), (1, 1)), mode="edge")
    surprise = np.minimum(np.abs(slope - beside[:, :-2]), np.abs(slope - beside[:, 2:]))
    nearer = np.maximum(nearness[:, 1:], nearness[:, :-1])
    cosine = np.einsum("yxc,yxc->yx", normal[:, 1:], normal[:, :-1])
    return (surprise > JUMP * nearer) | ((cosine < CREASE_COSINE) & (nearer > 0))


def invented_edges(picture: Array, causes: Iterable[Array]) -> Array:
    """(H, W) bool: strong edges that have no edge nearby in any of the (H, W, C) causes."""
    cause = np.maximum.reduce([_coarse_steps(cause) for cause in causes])
    steps = _coarse_steps(picture)
    return (steps > STRONG) & (steps > GAIN * maximum_filter(cause, 2 * NEAR_PX + 1))


def _coarse_steps(picture: Array) -> Array:
    """(H, W): the height of the sharp step that would give this slope after the blur."""
    steepest = np.zeros(picture.shape[:2], np.float32)
    for plane in np.moveaxis(picture.astype(np.float32), -1, 0):
        down, across = np.gradient(gaussian_filter(plane, COARSE_PX, truncate=2.5))
        np.maximum(steepest, down * down + across * across, out=steepest)
    return np.sqrt(steepest * (2 * np.pi)) * COARSE_PX
