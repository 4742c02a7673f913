"""`Upscaler`: a picture and its buffers in, the picture at twice the size out."""

import os
from collections.abc import Callable

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.looks.upscale.features import ANSWERS, LAYOUT, compose, describe
from greylight.looks.upscale.tones import tones_of
from greylight.models.network import Network
from greylight.workers import CORES, run_all, spans

INPUT_NAME = "features"
REACH = 3  # small pixels that one depends on, each way: two for the network, one for its features
STRIP_PIXELS = 32_768  # a strip's planes stay in the cache, and memory does not grow with the frame
FEWEST_ROWS = 24  # or the rows that strips share would cost more than the cache saves

Answerer = Callable[[Array], Array]
"""From (16, H, W) features to the (16, H, W) answer: see `features`."""


class Upscaler:
    """It keeps no history, and any number of threads may use it at once."""

    def __init__(self, models: str | os.PathLike[str] | None = None) -> None:
        """`models` is a folder of weights, in place of the shipped ones."""
        self._network = Network("upscale", [INPUT_NAME], models, threads=1)
        if (layout := self._network.notes.get("layout")) != LAYOUT:
            raise GreylightError(
                f"{self._network.path}: is for layout {layout} of the features, not {LAYOUT}. "
                "Make one with `greylight train upscale`."
            )

    def enlarge(
        self, image: Array, depth: Array, normal: Array, albedo: Array | None = None
    ) -> Array:
        """(2H, 2W, 3) from an (H, W, 3) sRGB picture: uint8, or floats from 0 to 1, as it came.

        `depth` is (H, W), linear, in any unit, and inf or 0 for sky. `normal` is in world or view
        space, and `albedo` is linear. The result has 8 bits a channel.
        """
        size = image.shape[:2]
        wanted = {"image": (*size, 3), "depth": size, "normal": (*size, 3), "albedo": (*size, 3)}
        for (name, shape), given in zip(
            wanted.items(), (image, depth, normal, albedo), strict=True
        ):
            if given is not None and (given.shape != shape or not given.size):
                raise GreylightError(f"The {name} has shape {given.shape}, not {shape}.")
        tones = tones_of(depth, normal, albedo)
        if image.dtype == np.uint8:
            return self.enlarge_toned(image, tones)
        levels = (np.fmin(np.fmax(image, 0), 1) * 255 + 0.5).astype(np.uint8)
        return self.enlarge_toned(levels, tones) / np.float32(255)

    def enlarge_toned(self, image: Array, tones: Array, fine: Array | None = None) -> Array:
        """Of a uint8 picture. `fine` are tones at the result's size, which hold its detail."""
        return enlarged(image, tones, fine, self._answer)

    def _answer(self, features: Array) -> Array:
        answer = self._network.answer((1, ANSWERS, *features.shape[1:]), features[None])
        if answer.dtype != np.float32:
            raise GreylightError(f"{self._network.path}: gave {answer.dtype} values, not float32.")
        return answer[0]


def enlarged(image: Array, tones: Array, fine: Array | None, answer: Answerer) -> Array:
    """In strips that overlap by all that a pixel depends on, so that no join can show."""
    height, width = image.shape[:2]
    out = np.empty((2 * height, 2 * width, 3), np.uint8)

    def enlarge(rows: slice) -> None:
        top, end = max(rows.start - REACH, 0), rows.stop + REACH
        finer = None if fine is None else fine[2 * top : 2 * end]
        features, start, detail = describe(image[top:end], tones[top:end], finer)
        work, part = np.empty(width, np.uint8), out[2 * rows.start : 2 * rows.stop]
        compose(answer(features), start, detail, rows.start - top, work, part)

    strips = CORES * -(-height * width // (STRIP_PIXELS * CORES))  # as many for each core
    run_all(enlarge, spans(height, max(-(-height // strips), FEWEST_ROWS)))
    return out
