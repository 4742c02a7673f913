"""Depth edges. Models and resizing blur them, which would hang a veil behind every object."""

import numpy as np
from scipy import ndimage

from greylight.arrays import Array

WIDEST_BLUR = 0.025  # of the picture's longer side: a slope that lasts longer is a surface
LEAST_STEEPNESS = 4.0  # the tangent of the angle from facing the eye, above its surroundings'
STEP_COST = 4.0  # of one pixel's distance, in bytes of colour difference


def slopes(nearness: Array) -> Array:
    """(H, W, 2): to the right and down, for each pixel. The gentler side is taken, so that a
    pixel at a sharp edge has the slope of its own surface, and a wire has none."""
    both = []
    for values in (nearness.T, nearness):
        steps = np.pad(np.diff(values, axis=0), ((1, 1), (0, 0)), mode="reflect")
        before, after = steps[:-1], steps[1:]
        gentler = np.where(np.abs(before) < np.abs(after), before, after)
        both.append(np.where(before * after > 0, gentler, 0))
    return np.dstack([both[0].T, both[1]])


def sharpened(nearness: Array, colors: Array, focal: float) -> Array:
    """Each pixel that hangs between two surfaces joins the one that its colour belongs to."""
    width = int(WIDEST_BLUR * max(nearness.shape)) // 2 * 2 + 3
    steepness = np.linalg.norm(slopes(nearness), axis=2)
    lasting = ndimage.grey_opening(steepness, size=width)
    is_crest = ndimage.maximum_filter(nearness, 3) == nearness  # all that is left of a thin thing
    excess = np.where(is_crest, 0, steepness - 2 * lasting) * focal
    hanging = excess > LEAST_STEEPNESS * nearness
    hanging = ndimage.binary_dilation(
        hanging, iterations=width // 4 + 1, mask=hanging | (excess > nearness)
    )
    return _flooded(nearness, colors[..., :3], hanging, rounds=2 * width)


def _flooded(nearness: Array, colors: Array, hanging: Array, rounds: int) -> Array:
    """From the sound pixel that is reached across the least change of colour."""
    nearness, cost = nearness.copy(), np.where(hanging, np.inf, 0)
    rows, columns = np.nonzero(hanging)
    own = colors[rows, columns].astype(np.float32)
    neighbours = []
    for down, across in ((0, 1), (0, -1), (1, 0), (-1, 0)):
        at = np.clip(rows + down, 0, len(cost) - 1), np.clip(columns + across, 0, cost.shape[1] - 1)
        neighbours.append((at, STEP_COST + np.abs(colors[at] - own).sum(axis=1)))
    for _ in range(rounds):
        for at, step in neighbours:
            offered = cost[at] + step
            better = offered < cost[rows, columns]
            taken = rows[better], columns[better]
            cost[taken], nearness[taken] = offered[better], nearness[at][better]
    return nearness
