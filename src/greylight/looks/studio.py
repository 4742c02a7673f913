"""A level made ready to draw, and the sheets that its frames are drawn on."""

import weakref
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from greylight.arrays import Array
from greylight.level.value import Level
from greylight.light.meter import read_light
from greylight.light.stage import Scenery
from greylight.light.weathering import weathering
from greylight.looks.air import plain_air, styled_air
from greylight.looks.costume import Costume
from greylight.looks.neural import NeuralLook, Refiner
from greylight.looks.readout import Readout
from greylight.render import device
from greylight.render.rack import Rack
from greylight.render.rasteriser import Rasteriser
from greylight.render.sheet import Sheet
from greylight.render.view import Air, View
from greylight.scene.camera import Camera
from greylight.scene.charts import Charts, find_charts
from greylight.scene.frame import Frame
from greylight.scene.mesh import scene_mesh
from greylight.scene.paint import Paint
from greylight.scene.poses import poses_of
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.scene.style import Style

SPARE_SHEETS = 4  # of each size
SPARE_SIZES = 8


def _rack_maker(scenery: Scenery, seed: int) -> Callable[[], Rack]:
    """Weathering is baked when the first rack is made, which a plain greybox never needs."""

    @cache
    def baked() -> tuple[Charts, list[Array]]:
        charts = find_charts(scenery.mesh)
        return charts, weathering(scenery.rays, charts, seed)

    return lambda: Rack(scenery.mesh, *baked())


class Studio:
    """The machinery under `Renderer`, which training and the benchmarks drive directly."""

    def __init__(self, level: Level, size: tuple[int, int]) -> None:
        device.device()  # no adapter is the first thing to tell the user
        self.level, self.size = level, size
        self.mesh = scene_mesh(level)
        self._scenery = scenery = Scenery(level, self.mesh)
        self._reading = read_light(level, scenery)
        self.air = plain_air(level, self._reading)
        self._new_rack = _rack_maker(scenery, level.seed)
        self._rasteriser = Rasteriser(level, self.mesh, scenery.reach, self.air, self._new_rack)
        self._spare: dict[tuple[int, int], deque[Sheet]] = {}  # the size last used comes last
        self._before: dict[str | None, View] = {}  # by viewer

    def air_of(self, style: Style, covered: float = 0.0) -> Air:
        return styled_air(self.air, self._reading, style, covered)

    def neural_look(
        self,
        style: Style,
        refine: Refiner,
        paints: list[Paint] | None = None,
        air: Air | None = None,
    ) -> NeuralLook:
        """Without `paints`, it wears all of the style but its generated materials."""
        paints = paints or Costume(self.level, self.mesh, style, []).paints({})
        parts = self._rasteriser, self._scenery, self._new_rack, self.level.seed
        return NeuralLook(*parts, refine, paints, air or self.air_of(style))

    def draw(
        self, snapshot: Snapshot, camera: Camera, look: NeuralLook | None,
        viewer: PlayerPose | None = None, wait: bool = True,
    ) -> Frame:  # fmt: skip
        """In the classic look if no other is given."""
        view = self._view(snapshot, camera, viewer)
        name = viewer.name if viewer else None
        before = replace(self._before.get(name, view), size=self.size)
        here = {None, *(player.name for player in snapshot.players)}
        self._before = {who: seen for who, seen in self._before.items() if who in here}
        self._before[name] = view
        return self._frame(view, before, look, viewer, wait)

    def classic_again(self, viewer: PlayerPose | None) -> Frame:
        """A viewer's latest view in the classic look. It does not count as a draw, for motion."""
        view = self._before[viewer.name if viewer else None]
        return self._frame(replace(view), view, None, viewer, True)

    def _view(self, snapshot: Snapshot, camera: Camera, viewer: PlayerPose | None) -> View:
        poses = poses_of(self.level, snapshot, viewer.name if viewer else None, camera.position)
        return View(camera, self.size, snapshot, poses)

    def _frame(
        self, view: View, before: View, look: NeuralLook | None, viewer: PlayerPose | None,
        wait: bool,
    ) -> Frame:  # fmt: skip
        spare = self._spare[view.size] = self._spare.pop(view.size, deque(maxlen=SPARE_SHEETS))
        if len(self._spare) > SPARE_SIZES:
            self._spare.pop(next(iter(self._spare))).clear()
        sheet = spare.pop() if spare else self._rasteriser.new_sheet(view.size)
        settled = 1.0
        if look:
            settled = look.draw(sheet, view, wait)
        else:
            self._rasteriser.draw(sheet, view, self._rasteriser.plain)
        readout = Readout(sheet, view, before, viewer)
        weakref.finalize(readout, spare.append, sheet).atexit = False
        return Frame(readout, "neural" if look else "classic", view.camera, settled)
