"""A level made ready to draw, and the sheets that its frames are drawn on."""

import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.level.value import SURFACE_CLASSES, Level
from greylight.light.meter import read_light
from greylight.light.stage import Scenery
from greylight.looks.ageing import Ageing
from greylight.looks.air import plain_air, styled_air
from greylight.looks.costume import Costume
from greylight.looks.neural import NeuralLook, Refiner
from greylight.looks.readout import Readout
from greylight.looks.splats.overlay import Splatter
from greylight.looks.splats.programs import Guarded
from greylight.render import device
from greylight.render.rasteriser import Rasteriser
from greylight.render.sheet import Sheet
from greylight.render.texels import unpack_gbuffer
from greylight.render.tones import ToneSheet
from greylight.render.view import Air, View, Window
from greylight.scene.camera import Camera
from greylight.scene.frame import Frame
from greylight.scene.mesh import SceneMesh, scene_mesh
from greylight.scene.paint import Paint
from greylight.scene.poses import poses_of
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.scene.style import Style

PLAYER = SURFACE_CLASSES.index("player")
SPARE_SHEETS = 4  # of each size
SPARE_SIZES = 8
NEARLY = 0.95  # the most that a frame counts as settled while shadows or weathering catch up


class Reduced(NamedTuple):
    """A view drawn small, to be enlarged."""

    frame: Frame  # with no HUD
    classic: Callable[[], Frame]  # draws the same view at full size
    tones: tuple[Array, Array] | None  # at the frame's size, and at full size
    before: View  # the viewer's last


class Studio:
    """The machinery under `Renderer`, which training and the benchmarks drive directly."""

    def __init__(
        self, level: Level, size: tuple[int, int], earlier: "Studio | None" = None
    ) -> None:
        """`earlier` had the level before an edit. It hands on what holds, and draws no more."""
        device.device()  # no adapter is the first thing to tell the user
        self.level, self.size = level, size
        self.mesh: SceneMesh = scene_mesh(level, earlier.mesh if earlier else None)
        self.scenery: Scenery = Scenery(level, self.mesh, earlier.scenery if earlier else None)
        self._reading = read_light(level, self.scenery)
        self.air = plain_air(level, self._reading)
        self._ageing: Ageing = Ageing(
            self.mesh,
            self.scenery.remains.lasting.scene,
            level.seed,
            earlier._ageing if earlier else None,
        )
        self._rasteriser: Rasteriser = Rasteriser(
            level, self.mesh, self.scenery.reach, self.air, self._ageing.stains,
            earlier._rasteriser if earlier else None,
        )  # fmt: skip
        self._spare: dict[tuple[int, int], deque[Sheet]] = {}  # the size last used comes last
        self._before: dict[str | None, View] = {}  # by viewer
        self._tone_sheets: dict[tuple[int, int], ToneSheet] = {}
        self._splatter = Splatter(level) if level.clouds else None
        self.splat_program: Guarded | None = earlier.splat_program if earlier else None

    @property
    def settled(self) -> float:
        """Of the shadows in the latest draw."""
        return 1.0 if self._rasteriser.settled else NEARLY

    def close(self) -> None:
        self._ageing.close()

    def air_of(self, style: Style, covered: float = 0.0) -> Air:
        return styled_air(self.air, self._reading, style, covered)

    def neural_look(
        self,
        style: Style,
        refine: Refiner,
        paints: list[Paint] | None = None,
        air: Air | None = None,
        earlier: NeuralLook | None = None,
    ) -> NeuralLook:
        """Without `paints`, it wears all of the style but its generated materials."""
        paints = paints or Costume(self.level, self.mesh, style, []).paints({})
        parts = self._rasteriser, self.scenery, self.level.seed
        return NeuralLook(*parts, refine, paints, air or self.air_of(style), earlier)

    def draw(
        self, snapshot: Snapshot, camera: Camera, look: NeuralLook | None,
        viewer: PlayerPose | None = None, wait: bool = True,
    ) -> Frame:  # fmt: skip
        """In the classic look if no other is given."""
        view, before = self._advance(snapshot, camera, viewer)
        self._ageing.begin_frame(wait)
        return self._frame(view, before, look, viewer, wait)

    def postponed(
        self, snapshot: Snapshot, camera: Camera, viewer: PlayerPose | None, wait: bool
    ) -> Callable[[], Frame]:
        """A classic draw that counts as made now, for motion, but is made when it is called."""
        return partial(self._frame, *self._advance(snapshot, camera, viewer), None, viewer, wait)

    def reduced(
        self, snapshot: Snapshot, camera: Camera, look: NeuralLook, viewer: PlayerPose | None,
        wait: bool, size: tuple[int, int], toned: bool = False,
    ) -> Reduced:  # fmt: skip
        """As `draw`, but at `size`, which must be half the studio's to be `toned`."""
        view, before = self._advance(snapshot, camera, viewer)
        self._ageing.begin_frame(wait)
        small, sheet, tones = replace(view, size=size), self._sheet_for(size), None
        frame = self._frame(small, replace(before, size=size), look, None, wait, sheet)
        if toned:
            target = self._tone_sheets[size] = self._tone_sheets.get(size) or ToneSheet(size)
            tones = self._rasteriser.draw_tones(target, sheet, small, replace(view), look.coat)
        return Reduced(frame, partial(self._frame, view, before, None, viewer, wait), tones, before)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """A draw that raises in the block does not count for motion."""
        before = dict(self._before)
        try:
            yield
        except Exception:
            self._before = before
            raise

    def take_back(self, viewer: PlayerPose | None, reduced: Reduced) -> None:
        """That draw is not shown, so it does not count for motion."""
        self._before[viewer.name if viewer else None] = reduced.before

    def _advance(
        self, snapshot: Snapshot, camera: Camera, viewer: PlayerPose | None
    ) -> tuple[View, View]:
        """This view, and the viewer's last."""
        view = self._view(snapshot, camera, viewer)
        name = viewer.name if viewer else None
        before = replace(self._before.get(name, view), size=self.size)
        here = {None, *(player.name for player in snapshot.players)}
        self._before = {who: seen for who, seen in self._before.items() if who in here}
        self._before[name] = view
        return view, before

    def classic_again(self, viewer: PlayerPose | None) -> Frame:
        """A viewer's latest view in the classic look. It does not count as a draw, for motion."""
        view = self._before[viewer.name if viewer else None]
        return self._frame(replace(view), view, None, viewer, False)

    def protected_in(
        self, window: Window, viewer: PlayerPose | None, wait: bool, players: bool = False
    ) -> Array:
        """(H, W, 4): that part of her latest view, where only the protected pixels are drawn.

        They are marked in alpha, players' only if asked. It costs far less than a classic frame.
        """
        view = replace(self._before[viewer.name if viewer else None], window=window)
        sheet, (left, top, width, height) = self._sheet_for(view.size), window
        self._rasteriser.draw(sheet, view, self._rasteriser.plain, wait)
        part = np.s_[top : top + height, left : left + width]
        pixels = sheet.image_readback.read()[part]
        if view.poses.figures and not players and pixels[..., 3].any():
            pixels[unpack_gbuffer(sheet.read_gbuffer()[part]).classes == PLAYER] = 0
        self._spare_for(view.size).append(sheet)
        return pixels

    def _sheet_for(self, size: tuple[int, int]) -> Sheet:
        spare = self._spare_for(size)
        return spare.pop() if spare else self._rasteriser.new_sheet(size)

    def _spare_for(self, size: tuple[int, int]) -> deque[Sheet]:
        spare = self._spare[size] = self._spare.pop(size, deque(maxlen=SPARE_SHEETS))
        if len(self._spare) > SPARE_SIZES:
            oldest = next(iter(self._spare))
            self._spare.pop(oldest).clear()
            self._tone_sheets.pop(oldest, None)
        return spare

    def _view(self, snapshot: Snapshot, camera: Camera, viewer: PlayerPose | None) -> View:
        poses = poses_of(self.level, snapshot, viewer.name if viewer else None, camera.position)
        return View(camera, self.size, snapshot, poses)

    def _frame(
        self, view: View, before: View, look: NeuralLook | None, viewer: PlayerPose | None,
        wait: bool, sheet: Sheet | None = None,
    ) -> Frame:  # fmt: skip
        sheet, spare = sheet or self._sheet_for(view.size), self._spare_for(view.size)
        settled = 1.0
        if look:
            settled = look.draw(sheet, view, wait)
        else:
            self._rasteriser.draw(sheet, view, self._rasteriser.plain, wait)
        if not (self._rasteriser.settled and self._ageing.settled):
            settled = min(settled, NEARLY)
        splats = None
        if self._splatter:
            exposure = (look.coat.air if look else self.air).exposure
            splats = self._splatter.draw(sheet, view, exposure, self.splat_program)
        readout = Readout(sheet, view, before, viewer, splats)
        weakref.finalize(readout, spare.append, sheet).atexit = False
        return Frame(readout, "neural" if look else "classic", view.camera, settled)
