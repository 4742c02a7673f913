"""Sampling the material network: noise flows to a tile, an octave at a time from coarse to fine.

The network works on five channels of unit spread: three principal colours, roughness and height.
At each octave it makes the detail that doubling the octave before leaves out.
"""

import math
import os
from collections.abc import Callable

import msgspec
import numpy as np
from scipy.special import ndtri

from greylight.arrays import Array
from greylight.errors import GreylightError, suggest
from greylight.materials.calibration import Calibration, calibrated
from greylight.materials.maps import Maps
from greylight.materials.octaves import doubled, halved, resized
from greylight.materials.structure import GUIDES, guide
from greylight.models.network import Network
from greylight.srgb import to_linear

SIDES = (64, 128, 256, 512)
CHANNELS = 5
CONTEXT = 2 * CHANNELS + GUIDES  # the picture so far, its latest detail, and the guide
INPUT_NAMES = ("noisy", "context", "label", "time")
MARGIN = 16  # pixels that the network sees to each side: wrapping this much makes it seamless
QUARTER_TURN = math.pi / 2

Velocity = Callable[[Array, Array, int, float], Array]
"""From (5, H, W) noisy detail, its context, a label and a time from 0 to 1."""


class Scan(msgspec.Struct, frozen=True):
    """What the network's channels mean for one of the scans that it learnt."""

    jointed: bool
    mean: list[float]  # sRGB, roughness, height in pixels
    axes: list[list[float]]  # (5, 5): from the network's channels to those
    spreads: list[list[float]]  # (4, 5): of each octave's detail
    metal: list[float]  # metallic, as a constant plus a weight for each of the network's channels
    calibration: Calibration


class Card(msgspec.Struct, frozen=True):
    """Kept in the ONNX file, under `greylight`."""

    licence: str
    steps: int  # for each octave
    scans: dict[str, Scan]  # a label is 4 × a scan's place here, plus the octave


def _normal(bits: np.random.PCG64, shape: tuple[int, ...]) -> Array:
    """From the raw stream, which NumPy promises to keep."""
    return ndtri(((bits.random_raw(shape) >> np.uint64(12)) + 0.5) / 2.0**52).astype(np.float32)


def _wrapped(values: Array) -> Array:
    return np.pad(values, ((0, 0), (MARGIN, MARGIN), (MARGIN, MARGIN)), "wrap")


def guide_octaves(pieces: Array, tints: Array) -> list[Array]:
    octaves = [guide(pieces, tints)]
    while len(octaves) < len(SIDES):
        octaves.insert(0, halved(octaves[0]))
    return octaves


def sample_channels(
    velocity: Velocity, scan: Scan, first_label: int, seed: int, steps: int, octaves: int,
    pieces: Array | None,
) -> Array:  # fmt: skip
    """(5, S, S) in the network's channels, after so many octaves. `pieces` is 512 a side."""
    bits = np.random.PCG64([seed % 2**64, first_label])
    guides = [np.zeros((GUIDES, side, side), np.float32) for side in SIDES]
    if pieces is not None:
        guides = guide_octaves(pieces, _normal(bits, (pieces.max() + 1, 2)))
    so_far = np.zeros((2 * CHANNELS, SIDES[0], SIDES[0]), np.float32)
    for octave, side in enumerate(SIDES[:octaves]):
        so_far = doubled(so_far) if octave else so_far
        context = _wrapped(np.concatenate([so_far, guides[octave]]))
        detail = _normal(bits, (CHANNELS, side, side))
        for step in range(steps):
            change = velocity(_wrapped(detail), context, first_label + octave, step / steps)
            detail += change[:, MARGIN:-MARGIN, MARGIN:-MARGIN] * (QUARTER_TURN / steps)
        if pieces is None:  # a small network's samples are too timid; a layout sets its own spread
            detail -= detail.mean((1, 2), keepdims=True)
            detail /= detail.std((1, 2), keepdims=True) + 1e-6
        spread = np.array(scan.spreads[octave], np.float32)[:, None, None]
        so_far = np.concatenate([so_far[:CHANNELS] + detail * spread, detail])
    return calibrated(so_far[:CHANNELS], guides[octaves - 1], scan.calibration)


def as_maps(channels: Array, scan: Scan, size_m: float) -> Maps:
    values = np.moveaxis(channels, 0, -1)
    plain = values @ np.array(scan.axes, np.float32) + np.array(scan.mean, np.float32)
    albedo = to_linear(plain[..., :3].clip(0, 1))
    metallic = (scan.metal[0] + values @ np.array(scan.metal[1:], np.float32)).clip(0, 1)
    height = plain[..., 4] * np.float32(size_m / SIDES[-1])
    return Maps(albedo, height, plain[..., 3].clip(0, 1), metallic, size_m)


class Flow:
    """The trained network, from a folder of weights or else the shipped ones."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self._network = Network("materials", INPUT_NAMES, folder, spins=False)  # beside play
        try:
            card = msgspec.json.decode(self._network.notes.get("greylight", ""), type=Card)
        except msgspec.DecodeError:
            raise GreylightError(
                f"{self._network.path}: does not list its scans. Train it with "
                "`greylight train materials`."
            ) from None
        self.sha256, self.licence, self.scans = self._network.sha256, card.licence, card.scans
        self._steps = card.steps

    def learnt(self, scan: str) -> Scan:
        if scan not in self.scans:
            raise GreylightError(
                f"{self._network.path}: was not trained on {scan}. {suggest(scan, self.scans)}"
            )
        return self.scans[scan]

    def sample(
        self, scan: str, seed: int, size: int, size_m: float, pieces: Array | None = None,
        steps: int | None = None,
    ) -> Maps:  # fmt: skip
        """A new tile in the manner of a scan. A jointed scan follows `pieces`, 0 in the joints.

        With no steps the network is not run, which leaves noise with the scan's statistics.
        """
        learnt, native = self.learnt(scan), None
        if learnt.jointed:
            if pieces is None:
                raise ValueError(f"{scan} is jointed, and needs pieces")
            nearest = ((np.arange(SIDES[-1]) + 0.5) * len(pieces) / SIDES[-1]).astype(int)
            native = pieces[np.ix_(nearest, nearest)]
        channels = sample_channels(
            self._velocity, learnt, list(self.scans).index(scan) * len(SIDES), seed,
            self._steps if steps is None else steps, 1 + sum(side < size for side in SIDES[:-1]),
            native,
        )  # fmt: skip
        return as_maps(resized(channels, size, size), learnt, size_m)

    def _velocity(self, noisy: Array, context: Array, label: int, time: float) -> Array:
        steering = np.array([label], np.int64), np.array([time], np.float32)
        return self._network.answer((1, *noisy.shape), noisy[None], context[None], *steering)[0]
