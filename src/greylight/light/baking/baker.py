"""The light on many spots, a layer at a time: daylight and what glows, then each lamp."""

import math
from collections.abc import Callable

import numpy as np

from greylight.arrays import Array
from greylight.light.baking.bounce import gather
from greylight.light.baking.denoise import SPAN, blend, choose_traced
from greylight.light.baking.shadows import SUN, direct_lux
from greylight.light.baking.spots import AtRest, Spots, measure_room
from greylight.workers import run_all, spans

TRACE_STEPS = 100  # jobs, and so steps of a progress bar


class Baker:
    """`trace` comes first."""

    def __init__(self, scene: AtRest, spots: Spots, buried: Array) -> None:
        self._scene, self._spots, stage = scene, spots, scene.stage
        chosen, own = choose_traced(spots, buried)
        self._traced, self.layers = spots.take(chosen), 1 + len(stage.lamps)
        self._blend = blend(stage.rays, spots, self._traced, own)
        self._bounce = np.zeros((len(chosen), self.layers, 3), np.float32)
        self._radii_m, self._spans = np.empty(len(own), np.float32), spans(len(own), SPAN)
        run_all(lambda s: measure_room(stage, spots.take(s), self._radii_m[s]), self._spans)

    def trace(self, paths: int, seed: int, advance: Callable[[], None]) -> None:
        def trace(step: int) -> None:
            first, end = (len(self._bounce) * n // TRACE_STEPS for n in (step, step + 1))
            spots, stream = self._traced.take(slice(first, end)), (seed % 2**16 << 24) + first
            sent = np.zeros(self.layers)
            gather(self._scene.stage, spots, paths, stream, sent, self._bounce[first:end])
            advance()

        run_all(trace, range(TRACE_STEPS))

    def layer(self, index: int) -> Array:
        """(N, 3): the radiance that matte white would have. Layer 1 is the first lamp's."""
        stage, lux = self._scene.stage, np.zeros((len(self._radii_m), 3), np.float32)
        lamp = index - 1 if index else SUN

        def shine(span: slice) -> None:
            direct_lux(stage, lamp, self._spots.take(span), self._radii_m[span], lux[span])

        if index or any(stage.sun_lux):
            run_all(shine, self._spans)
        return (lux + self._blend @ np.ascontiguousarray(self._bounce[:, index])) / math.pi
