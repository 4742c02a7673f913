"""Bringing a sample to its scan's plain statistics, which a small network gets only roughly right.

The network decides where things are and how they are shaped. These decide how strong they are: the
step from joint to piece, the energy at each size and direction, and the histogram.
"""

from functools import cache

import msgspec
import numpy as np
from scipy import fft

from greylight.arrays import Array
from greylight.materials.octaves import frequencies

NATIVE = 512
RINGS, WEDGES = 13, 6  # sizes of wave, three to two octaves; and directions, mirrored alike
QUANTILES = 65
TAILS = 0.0005  # left out of the histogram at either end
MOST_GAIN = 3.0


class Calibration(msgspec.Struct, frozen=True):
    """For each channel. The last two describe what the guide does not explain."""

    by_guide: list[list[float]]  # (5, 5): a constant, then a weight for each plane of the guide
    spectrum: list[list[float]]  # (5, 78): the amplitude in each ring and wedge
    quantiles: list[list[float]]


@cache
def _bands(rows: int, columns: int) -> Array:
    """The band of each term of `rfft2`. A tile's width is one cycle at any size."""
    down, across = (np.abs(part) * columns for part in frequencies((rows, columns)))
    ring = np.log2(np.maximum(np.hypot(down, across), 1)) * (RINGS / np.log2(NATIVE / 2))
    wedge = np.arctan2(down, across) * (WEDGES / (np.pi / 2))
    return np.minimum(ring, RINGS - 1).astype(int) * WEDGES + np.minimum(wedge, WEDGES - 1).astype(
        int
    )


def _amplitudes(values: Array) -> tuple[Array, Array]:
    """The waves of (C, H, W) values, and each band's amplitude, which size does not change."""
    waves, bands = fft.rfft2(values), _bands(*values.shape[1:]).ravel()
    power = np.abs(waves.reshape(len(values), -1)) ** 2 / (values[0].size * values.shape[2] ** 2)
    counts = np.maximum(np.bincount(bands, minlength=RINGS * WEDGES), 1)
    return waves, np.sqrt([np.bincount(bands, each, RINGS * WEDGES) / counts for each in power])


def _terms(guide: Array) -> Array:
    return np.concatenate([np.ones_like(guide[:1]), guide])


def _explained(weights: Array, guide: Array) -> Array:
    """Not by BLAS, which rounds this differently on one thread and on several."""
    return np.einsum("ct,tij->cij", weights.astype(np.float32), _terms(guide))


def _split(channels: Array, guide: Array) -> tuple[Array, Array]:
    """The weights by which the guide best explains the channels, and what is left."""
    terms = _terms(guide).reshape(len(guide) + 1, -1)
    gram = np.float64(terms @ terms.T) + 1e-6 * terms.shape[1] * np.eye(len(terms))
    weights = np.linalg.solve(gram, terms @ channels.reshape(len(channels), -1).T).T
    return weights, channels - _explained(weights, guide)


def _quantiles(values: Array) -> Array:
    """Closer together towards the tails, where cracks and specks are."""
    eased = (1 - np.cos(np.linspace(0, np.pi, QUANTILES))) / 2
    return np.quantile(values, TAILS + (1 - 2 * TAILS) * eased)


def calibration_of(channels: Array, guide: Array) -> Calibration:
    weights, rest = _split(channels, guide)
    facts = weights, _amplitudes(rest)[1], np.array([_quantiles(each) for each in rest])
    return Calibration(*([[float(f"{v:.4g}") for v in line] for line in fact] for fact in facts))


def calibrated(channels: Array, guide: Array, scan: Calibration) -> Array:
    """(5, S, S), with the height last. Its histogram is left alone, or it would have flat tops."""
    rest = _split(channels, guide)[1]
    waves, amplitudes = _amplitudes(rest)
    gains = np.minimum(np.array(scan.spectrum) / (amplitudes + 1e-9), MOST_GAIN)
    rest = fft.irfft2(waves * gains.astype(np.float32)[:, _bands(*rest.shape[1:])])
    for plane, quantiles in zip(rest[:-1], scan.quantiles, strict=False):
        plane[:] = np.interp(plane, _quantiles(plane), quantiles)
    return rest + _explained(np.array(scan.by_guide), guide)
