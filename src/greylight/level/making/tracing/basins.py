"""Parts open floor at its necks: a watershed of the distance to the walls."""

import numpy as np

from greylight.arrays import Array
from greylight.kernels import kernel

_NECK = 0.74  # a doorway is at most this share of the width of the smaller room beside it


def basins(clearance: Array) -> Array:
    """(H, W) labels, with 0 for walls, from each pixel's distance to one. The border must be 0."""
    flat = np.ascontiguousarray(clearance, np.float64).ravel()
    free = np.flatnonzero(flat)
    order = free[np.argsort(-flat[free], kind="stable")]
    roots = np.zeros(len(flat), np.int64)  # pixel 0 is wall, and stands for "not yet"
    _flood(flat, order, clearance.shape[1], roots)
    number = np.zeros(len(flat), np.int32)
    peaks = order[roots[order] == order]
    number[peaks] = np.arange(1, len(peaks) + 1)
    return number[roots].reshape(clearance.shape)


@kernel
def _root(parents: Array, pixel: int) -> int:
    while parents[pixel] != pixel:
        parents[pixel] = parents[parents[pixel]]
        pixel = parents[pixel]
    return pixel


@kernel
def _flood(clearance: Array, order: Array, width: int, parents: Array) -> None:
    """Find each pixel's peak. From the widest places down, basins join except at a neck."""
    steps = (-1, 1, -width, width)
    for pixel in order:
        best = 0
        for step in steps:
            if parents[pixel + step] and clearance[pixel + step] > clearance[best]:
                best = pixel + step
        parents[pixel] = _root(parents, best) if best else pixel
        for step in steps:
            if parents[pixel + step]:
                high, low = _root(parents, pixel), _root(parents, pixel + step)
                if clearance[high] < clearance[low]:
                    high, low = low, high
                if clearance[pixel] + 1 > _NECK * clearance[low]:
                    parents[low] = high
    for pixel in order:
        parents[pixel] = _root(parents, pixel)
