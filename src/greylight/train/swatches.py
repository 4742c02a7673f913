"""Scans taken apart into octaves."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from greylight.arrays import Array
from greylight.materials.calibration import calibration_of
from greylight.materials.flow import CHANNELS, SIDES, Scan, guide_octaves
from greylight.materials.octaves import doubled, halved
from greylight.train.joints import find_pieces
from greylight.train.scans import ScannedSet

JOINTED = ("brick", "cobble", "roof")  # classes whose joints are given to the network
OVERLAPPING = ("roof",)  # jointed, but with an up and a down
SHIFTS = ((0, 0), (3, 5), (6, 2), (1, 7))  # each halves into other pixels, and so is new data


@dataclass(frozen=True, eq=False)
class Swatch:
    scan: Scan
    stacks: list[list[Array]]  # by shift, then octave: (19, H, W) detail and its context
    turns: bool  # whether it may be shown on its side


def _whitened(channels: Array) -> tuple[Array, Array, Array]:
    """The network's channels, and the mean and axes that give the scan's back."""
    flat = channels.reshape(CHANNELS, -1).T
    mean, spread = flat.mean(0), flat.std(0) + 1e-4
    variances, colors = np.linalg.eigh(np.cov(flat[:, :3].T))
    axes = np.diag(spread)
    axes[:3, :3] = (colors * np.sqrt(variances.clip(0) + 1e-7)).T[::-1]
    values = (flat - mean) @ np.linalg.inv(axes)
    return values.T.reshape(channels.shape).astype(np.float32), mean, axes


def _details(values: Array) -> tuple[list[Array], list[Array]]:
    """For each octave, the octave before doubled, and what that leaves out."""
    pictures = [values]
    while len(pictures) < len(SIDES):
        pictures.insert(0, halved(pictures[0]))
    before = [np.zeros_like(pictures[0]), *map(doubled, pictures[:-1])]
    return before, [picture - coarse for picture, coarse in zip(pictures, before, strict=True)]


def _tints(pieces: Array, values: Array) -> Array:
    """Each piece's mean in the first two colours, at unit spread."""
    counts = np.maximum(np.bincount(pieces.ravel()), 1)
    means = np.stack([np.bincount(pieces.ravel(), v.ravel()) / counts for v in values[:2]], -1)
    shown = means[pieces[pieces > 0]] if pieces.any() else means
    return (means - shown.mean(0)) / (shown.std(0) + 1e-6)


def _guides(values: Array, pieces: Array | None) -> list[Array]:
    if pieces is None:
        return guide_octaves(np.ones(values.shape[1:], int), np.zeros((2, 2)))
    return guide_octaves(pieces, _tints(pieces, values))


def _kept(values: Array) -> Any:
    return values.astype(float).round(5).tolist()


def _stacks(values: Array, pieces: Array | None, spreads: Array) -> list[Array]:
    before, details = _details(values)
    details = [
        detail / spread[:, None, None] for detail, spread in zip(details, spreads, strict=True)
    ]
    latest = [np.zeros_like(details[0]), *map(doubled, details[:-1])]
    parts = zip(details, before, latest, _guides(values, pieces), strict=True)
    return [np.concatenate(part).clip(-8, 8).astype(np.float16) for part in parts]


def swatch_of(scanned: ScannedSet) -> Swatch:
    values, mean, axes = _whitened(scanned.channels)
    jointed = scanned.surface_class in JOINTED
    pieces = find_pieces(scanned.channels) if jointed else None
    spreads = np.array([detail.std((1, 2)) + 1e-4 for detail in _details(values)[1]])
    flat = values.reshape(CHANNELS, -1)
    terms = np.vstack([np.ones(flat.shape[1]), flat]).T
    metal = np.linalg.lstsq(terms, scanned.metallic.ravel())[0]
    calibration = calibration_of(values, _guides(values, pieces)[-1])
    scan = Scan(jointed, _kept(mean), _kept(axes), _kept(spreads), _kept(metal), calibration)
    stacks = [
        _stacks(
            np.roll(values, shift, (1, 2)),
            None if pieces is None else np.roll(pieces, shift, (0, 1)),
            spreads,
        )
        for shift in SHIFTS
    ]
    return Swatch(scan, stacks, jointed and scanned.surface_class not in OVERLAPPING)
