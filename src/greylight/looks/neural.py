"""The neural look's light: hints from the world, refined by the network."""

import os
from collections.abc import Callable

import numpy as np

from greylight.arrays import Array, as_vec3
from greylight.light.hints import Hints, HintSource
from greylight.light.legacy import Lit, legacy
from greylight.light.mirrors import MIRROR_BELOW
from greylight.light.rain import rain_lines
from greylight.light.stage import Scenery, Switches
from greylight.looks.features import ROUGHNESS, NetworkInput, describe
from greylight.looks.guard.relay import Relay
from greylight.models.network import Network
from greylight.render import texels
from greylight.render.rack import Rack
from greylight.render.rasteriser import Coat, Rasteriser
from greylight.render.sheet import Sheet
from greylight.render.view import Air, View
from greylight.scene.paint import Paint
from greylight.scene.samples import Samples
from greylight.stopwatch import stage

Refiner = Callable[[NetworkInput], Array]
"""To (6, H, W): the bounce light, then the reflection."""

INPUT_NAMES = ("features", "light")
SHARP_BELOW = 0.15  # roughness


def light_network(folder: str | os.PathLike[str] | None) -> Refiner:
    """The trained network, from a folder of weights or else the shipped ones."""
    network = Network("light", INPUT_NAMES, folder)

    def refine(given: NetworkInput) -> Array:
        shape = 1, 6, *given.light.shape[1:]
        return network.answer(shape, given.features[None], given.light[None])[0]

    return refine


def hints_alone(given: NetworkInput) -> Array:
    """The same path with no network, to measure it against: the mirror fades into the lobe."""
    roughness = 1 - given.features[ROUGHNESS] / 2
    blurred = np.clip((roughness - SHARP_BELOW) / (MIRROR_BELOW - SHARP_BELOW), 0, 1)
    bounce, lobe, mirror = np.split(given.light, 3)
    return np.concatenate([bounce, mirror + (lobe - mirror) * blurred])


class NeuralLook:
    def __init__(
        self, rasteriser: Rasteriser, scenery: Scenery, seed: int, refine: Refiner,
        paints: list[Paint], air: Air, earlier: "NeuralLook | None" = None,
    ) -> None:  # fmt: skip
        """`earlier` drew the level before an edit. Its cloths stay, and its light stands in."""
        self._rasteriser, self._scenery, self.refine = rasteriser, scenery, refine
        self._rack: Rack = earlier._rack if earlier else Rack()
        self._seed = seed
        self.coat: Coat = rasteriser.coat(paints, air, self._rack)
        self.source: HintSource = self._source_for(paints, air)
        if earlier:
            was, now = (
                Lit(look._scenery, look.source.cache.whole, look._seed) for look in (earlier, self)
            )
            self.source.inherit(earlier.source, legacy(was, now))
        self.last: tuple[Samples, Hints, Switches] | None = None
        """What the latest draw worked from. Training takes its examples here."""
        self.relay: Relay | None = None
        """The next viewer's, while the budget guard has the network run less often."""

    def _source_for(self, paints: list[Paint], air: Air) -> HintSource:
        lit = self._scenery.stage(paints, air.to_sun, air.sun_lux, air.sky, air.lamps)
        return HintSource(lit, self._scenery.remains, self._seed)

    def repaint(self, paints: list[Paint], air: Air, relight: bool) -> None:
        """Without `relight`, the bounce keeps its old colours, and need not be traced again."""
        self.coat = self._rasteriser.coat(paints, air, self._rack)
        if relight:
            self.close()
            self.source = self._source_for(paints, air)

    def draw(self, sheet: Sheet, view: View, wait: bool) -> float:
        """Returns the share of the light hints that were ready."""
        self.source.follow(view.snapshot.gone & self._scenery.breakables)
        now = self._scenery.switches(self.source.stage, view.snapshot)

        def indirect(guide: Array) -> Array:
            height, width = guide.shape[:2]
            columns, rows = (np.arange(n) * sheet.block + sheet.block // 2 for n in (width, height))
            with stage("hints"):
                samples = texels.unpack_guide(guide, view.rays(columns, rows), view.camera.position)
                hints = self.source.hints(samples, view.camera.position, now, wait)
            self.last = samples, hints, now

            def network() -> Array:
                return self.refine(describe(samples, hints, view.camera))

            with stage("network"):
                relay, given = self.relay, (samples, hints, view, sheet.block)
                light = relay.light(network, *given) if relay else network()
                return texels.pack_indirect(guide, samples, light)

        rain = None
        if amount := self.coat.air.rain:
            shelter = self._scenery.shelter.without(view.snapshot.gone).scene
            sight = shelter.rays, view.camera.position, as_vec3(view.camera.axes[2])
            rain = rain_lines(self.source.stage, now, *sight, view.snapshot.tick, amount)
        self._rasteriser.draw(sheet, view, self.coat, wait, indirect, rain)
        assert self.last is not None
        return self.last[1].settled

    def close(self) -> None:
        self.source.cache.close()
