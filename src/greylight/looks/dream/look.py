"""The dream look. All viewers share the world and the model, and each has a history of her own."""

import os
from collections import deque
from collections.abc import Callable
from weakref import WeakSet

from greylight.errors import GreylightError
from greylight.looks.costume import Costume
from greylight.looks.dream.guide import Guider, lens_of
from greylight.looks.dream.history import Past, past_of
from greylight.looks.dream.inputs import STRIDE, world_inputs
from greylight.looks.dream.keeping import Protected
from greylight.looks.dream.model import DreamModel
from greylight.looks.dream.scars import Scars
from greylight.looks.dream.showing import DreamReadout
from greylight.looks.studio import Studio
from greylight.scene.camera import Camera
from greylight.scene.frame import Frame
from greylight.scene.poses import poses_of
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.scene.style import DREAM_THEMES
from greylight.stopwatch import stage

LEAST_SIZE = 160, 120  # that the model paints at, which is the size that it learnt at
MOST_ASPECT = 4.0


def painted_size(size: tuple[int, int]) -> tuple[int, int]:
    aspect = min(max(size[0] / size[1], 1 / MOST_ASPECT), MOST_ASPECT)
    height = max(LEAST_SIZE[1], LEAST_SIZE[0] / aspect)
    return STRIDE * round(height * aspect / STRIDE), STRIDE * round(height / STRIDE)


class Dreamer:
    def __init__(self, models: str | os.PathLike[str] | None, warn: Callable[[str], None]) -> None:
        self._model, self._warn, self._warned = DreamModel(models), warn, set[str]()
        self._ready: tuple[Guider, Protected] | None = None
        self._pasts: dict[str | None, deque[Past]] = {}  # by viewer
        self._setting: object = None
        self._scars = Scars()
        self._readouts: WeakSet[DreamReadout] = WeakSet()

    def leave(self) -> None:
        """Before the level is edited: frames that are still held get their buffers now."""
        for readout in list(self._readouts):
            _ = readout.classic
        self._ready = None

    def forget(self) -> None:
        self._pasts.clear()

    def draw(
        self, studio: Studio, costume: Costume, snapshot: Snapshot, camera: Camera,
        viewer: PlayerPose | None, wait: bool,
    ) -> Frame:  # fmt: skip
        level, name = studio.level, viewer.name if viewer else None
        if level.clouds:
            raise GreylightError("It cannot paint splats.")
        theme = self._theme(costume.style.dream, level.seed)
        if self._ready is None or self._ready[0].theme != theme:
            self._ready = Guider(level, studio.scenery, studio.air, theme), Protected(studio.mesh)
            self._pasts.clear()
        guider, protected = self._ready
        size, context = painted_size(studio.size), self._model.design.context
        pasts = self._history(snapshot, name)
        with stage("g-buffer"):
            lens = lens_of(camera, size, studio.size)
            guide = guider.cast(snapshot, lens, size, viewer, level.seed)
        picture = self._model.paint(world_inputs(guide, pasts, context))
        pasts.append(past_of(guide, picture))

        poses = poses_of(level, snapshot, name, camera.position)
        classic = studio.postponed(snapshot, camera, viewer, wait)
        window = protected.window(guide, poses, studio.size)
        patches = [(window, studio.protected_in(window, viewer, wait))] if window else []
        marked = self._scars.over(picture, guide, snapshot.marks, poses)
        readout = DreamReadout(marked, studio.size, classic, patches, costume, snapshot, viewer)
        self._readouts.add(readout)
        if costume.needs_classic:
            return Frame(readout, "dream", camera, readout.classic.settled)
        return Frame(readout, "dream", camera, studio.settled if window else 1.0)

    def _history(self, snapshot: Snapshot, name: str | None) -> deque[Past]:
        """None is kept across a change of lamps or of what blocks them, or light would linger."""
        setting = snapshot.broken, snapshot.gone, frozenset(dict(snapshot.openness))
        here = {None, *(player.name for player in snapshot.players)}
        same_light, self._setting = setting == self._setting, setting
        self._pasts = {who: own for who, own in self._pasts.items() if same_light and who in here}
        return self._pasts.setdefault(name, deque(maxlen=self._model.design.context))

    def _theme(self, wanted: str | None, seed: int) -> str:
        learnt = [t for t in DREAM_THEMES if t in self._model.design.themes] or DREAM_THEMES
        if wanted in learnt:
            return str(wanted)
        theme = learnt[seed % len(learnt)]
        if wanted and wanted not in self._warned:
            self._warned.add(wanted)
            self._warn(f"{self._model.path} has not learnt the theme {wanted}, so this is {theme}.")
        return theme
