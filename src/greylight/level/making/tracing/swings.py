"""Rubs out the doors of a plan, each a leaf and a quarter circle, which would shut its doorways."""

import numpy as np
from scipy import ndimage

from greylight.arrays import Array
from greylight.geometry.trig import sin_cos

_RADII_PX = range(22, 92, 3)
_SLACK_PX = 2  # how far a hand strays from the true curve
_ARC = [sin_cos(degrees)[::-1] for degrees in (45, 20, 70, 32, 58, 80)]
# In radii from the hinge: along the doorway, and out along the open leaf.
_INKED = [*_ARC, (0.0, 0.95), (0.0, 0.7), (0.0, 0.45), (0.0, 0.2), (1.05, 0.0)]
_CLEAR = [(0.5, 0.0), (0.3, 0.0), (0.7, 0.0), (0.45, 0.45), (0.25, 0.3), (0.92, 0.92)]
_TURNS = [((a, 0), (0, b)) for a in (1, -1) for b in (1, -1)]
_TURNS += [(out, along) for along, out in _TURNS]


def without_swings(lines: Array, thickness: float) -> Array:
    """`lines` must have a clear margin wider than any door."""
    near = ndimage.maximum_filter(lines, 2 * _SLACK_PX + 1)
    (rows, columns), left = np.nonzero(lines[::2, ::2]), lines.copy()
    for along, out in _TURNS:
        for radius in _RADII_PX:
            ys, xs = 2 * rows, 2 * columns
            tests = [(near, True, at) for at in _INKED] + [(lines, False, at) for at in _CLEAR]
            for image, wanted, (u, v) in tests:
                dx, dy = (round(radius * (u * along[i] + v * out[i])) for i in (0, 1))
                fits = image[ys + dy, xs + dx] == wanted
                ys, xs = ys[fits], xs[fits]
            for x, y in zip(xs.tolist(), ys.tolist(), strict=True):
                _rub_out(left, lines, (x, y), along, out, radius, thickness)
    return left


def _rub_out(
    left: Array,
    lines: Array,
    hinge: tuple[int, int],
    along: tuple[int, int],
    out: tuple[int, int],
    radius: int,
    thickness: float,
) -> None:
    (x, y), stray = hinge, 2 * _SLACK_PX + 2
    reach = radius + stray
    dy, dx = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    u, v = dx * along[0] + dy * along[1], dx * out[0] + dy * out[1]
    # A door in a corner opens against a wall, which carries on past the leaf and must stay.
    is_wall = lines[y + (reach + stray) * out[1], x + (reach + stray) * out[0]]
    sector = (u * u + v * v <= reach * reach) & (u >= (stray if is_wall else -stray))
    sector &= v > thickness + _SLACK_PX
    left[y - reach : y + reach + 1, x - reach : x + reach + 1][sector] = False
