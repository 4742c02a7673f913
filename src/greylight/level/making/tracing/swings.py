"""Rubs out the doors of a plan, each a leaf and a quarter circle, which would shut its doorways."""

import numpy as np
from scipy import ndimage

from greylight.arrays import Array
from greylight.geometry.trig import sin_cos

Step = tuple[int, int]

_RADII_PX = range(22, 88, 3)
_LEAST_STROKES = 6  # in a radius: thicker strokes would fit a curve that they do not draw
_SLACK_PX = 2  # how far a hand strays from the true curve
# In radii from the hinge: along the doorway, and out along the open leaf.
_ARC = [sin_cos(degrees)[::-1] for degrees in (45, 20, 70, 32, 58, 80)]
_INKED = [*_ARC, (0, 0.95), (0, 0.7), (0, 0.45), (0, 0.2), (1.05, 0), (1.3, 0), (-0.3, 0)]
_CLEAR = [(0.5, 0), (0.3, 0), (0.7, 0), (0.45, 0.45), (0.92, 0.92), (0, 1.3), (-0.3, 0.9)]
_TURNS: list[tuple[Step, Step]] = [((a, 0), (0, b)) for a in (1, -1) for b in (1, -1)]
_TURNS += [(out, along) for along, out in _TURNS]


def without_swings(lines: Array, thickness: float) -> Array:
    """`lines` must have a clear margin wider than any door."""
    near = ndimage.maximum_filter(lines, 2 * _SLACK_PX + 1)
    tests = [(near, True, at) for at in _INKED] + [(lines, False, at) for at in _CLEAR]
    (rows, columns), left = np.nonzero(lines[::2, ::2]), lines.copy()
    for radius in (radius for radius in _RADII_PX if radius >= _LEAST_STROKES * thickness):
        reach = radius + 3 * _SLACK_PX
        for along, out in _TURNS:
            ys, xs = 2 * rows, 2 * columns
            for image, wanted, (u, v) in tests:
                dx, dy = (round(radius * (u * along[axis] + v * out[axis])) for axis in (0, 1))
                fits = image[ys + dy, xs + dx] == wanted
                ys, xs = ys[fits], xs[fits]
            for x, y in zip(xs.tolist(), ys.tolist(), strict=True):
                square = left[y - reach : y + reach + 1, x - reach : x + reach + 1]
                square[_sector(along, out, reach, thickness)] = False
    return left


def _sector(along: Step, out: Step, reach: int, thickness: float) -> Array:
    """About the hinge: all that the door sweeps, and none of its wall."""
    dy, dx = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    u, v = dx * along[0] + dy * along[1], dx * out[0] + dy * out[1]
    return (u * u + v * v <= reach * reach) & (u >= -3 * _SLACK_PX) & (v > thickness + _SLACK_PX)
