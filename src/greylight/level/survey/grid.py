"""The plumb lines that sound a level: close where it has detail, far apart over bare ground."""

from dataclasses import dataclass

import numpy as np

from greylight.arrays import Array

FINEST_STEP_M = 0.7  # under a doorway's width, so that some line passes through every one
MAX_LINES = 24_000  # about 110 m square at the finest step; the survey's time goes with this
GIANT_M = 100.0  # a longer triangle is a ground plane or a sky box, not detail
MARGIN_M = 8.0  # of close lines around any detail
COARSE_LINES = 48  # across the whole level, whatever is there
WIDEST_SHARE_M = 5.0  # a far-apart line stands for no more, or one by a wall would outweigh a room
OFF_ROUND_M = 0.0137  # walls stand at round numbers, and a line inside one would see both sides


@dataclass(frozen=True)
class Grid:
    x: Array  # (X,) metres, rising
    z: Array  # (Z,)
    step_m: float  # between the closest lines
    detail: Array  # (2, 3): the low and high corners of all that is not giant

    @property
    def areas_m2(self) -> Array:
        """(X × Z,) the ground that each line stands for."""
        gaps = (np.diff(at, prepend=at[0] - self.step_m) for at in (self.x, self.z))
        x, z = (np.minimum(each, max(WIDEST_SHARE_M, self.step_m)) for each in gaps)
        return np.outer(x, z).ravel()


def lay_grid(positions: Array, triangles: Array, anchored: bool = False) -> Grid:
    """The lines are centred on the level or, if `anchored`, at whole steps from the origin."""
    lows, highs = np.empty((2, 3, len(triangles)))  # by axis: NumPy is slow along rows of three
    for axis, places in enumerate(np.ascontiguousarray(positions.T)):
        a, b, c = (places[corner] for corner in triangles.T)
        lows[axis], highs[axis] = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    small = (highs - lows <= GIANT_M).all(axis=0)
    chosen = small if small.any() and not small.all() else slice(None)
    detail = np.array([lows[:, chosen].min(axis=1), highs[:, chosen].max(axis=1)])
    step_m = FINEST_STEP_M
    while True:
        x, z = (_lines(lows[axis], highs[axis], step_m, anchored) for axis in (0, 2))
        if len(x) * len(z) <= MAX_LINES:
            return Grid(x, z, step_m, detail)
        step_m *= 1.25


def _lines(lows: Array, highs: Array, step_m: float, anchored: bool) -> Array:
    """Places along one axis, from where each triangle starts and ends on it."""
    start, span = lows.min(), highs.max() - lows.min()
    if anchored:
        start = np.floor(start / step_m) * step_m
        span = (np.floor((highs.max() - start) / step_m) + 1) * step_m
    count = max(int(span / step_m + 0.5), 1)
    small = highs - lows <= GIANT_M
    first = ((lows[small] - MARGIN_M - start) / step_m).astype(np.int64).clip(0, count)
    last = ((highs[small] + MARGIN_M - start) / step_m + 1).astype(np.int64).clip(0, count)
    opened = np.bincount(first, minlength=count + 1) - np.bincount(last, minlength=count + 1)
    keep = np.cumsum(opened)[:count] > 0
    stride = max(count // COARSE_LINES, 1)
    keep[stride // 2 :: stride] = True
    if anchored:
        return (np.floor(start / step_m + 0.5) + np.flatnonzero(keep) + 0.5) * step_m + OFF_ROUND_M
    return start + span / 2 + (np.flatnonzero(keep) - (count - 1) / 2) * step_m + OFF_ROUND_M
