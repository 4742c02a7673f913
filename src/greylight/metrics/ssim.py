"""Structural similarity, as Wang, Bovik, Sheikh and Simoncelli defined it in 2004."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from greylight.arrays import Array

_WINDOW = np.exp(-0.5 * (np.arange(-5, 6) / 1.5) ** 2)
_WINDOW /= _WINDOW.sum()
_C1, _C2 = 0.01**2, 0.03**2


def _local_mean(values: Array) -> Array:
    for axis in (0, 1):
        values = sliding_window_view(values, len(_WINDOW), axis) @ _WINDOW
    return values


def ssim(first: Array, second: Array) -> float:
    """Of two (H, W, C) pictures from 0 to 1: the mean over channels and over whole windows."""
    a, b = first.astype(np.float64), second.astype(np.float64)
    mean_a, mean_b = _local_mean(a), _local_mean(b)
    squares, product = mean_a**2 + mean_b**2, mean_a * mean_b
    spread, shared = _local_mean(a * a + b * b) - squares, _local_mean(a * b) - product
    return float(
        np.mean((2 * product + _C1) * (2 * shared + _C2) / ((squares + _C1) * (spread + _C2)))
    )
