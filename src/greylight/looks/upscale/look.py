"""The neural look finished by a second network: ours, which enlarges it, or a user's own."""

import os
from collections.abc import Callable
from weakref import WeakSet

import numpy as np
from PIL import Image

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.limits import MIN_FRAME_SIDE
from greylight.looks.dresser import Dresser
from greylight.looks.studio import Reduced, Studio
from greylight.looks.upscale.showing import EnlargedReadout
from greylight.looks.upscale.upscaler import Upscaler
from greylight.models.breaker import Breaker
from greylight.models.custom import CustomModel
from greylight.render.view import Window
from greylight.scene.camera import Camera
from greylight.scene.frame import Frame
from greylight.scene.snapshot import PlayerPose, Snapshot

MARGIN = 2  # a protected pixel is softened with its neighbour, which must be drawn too
MARKED = 255 << 24  # a fine tone of this or more, as one word, is of something protected


class Finisher:
    """It loads no model until it first draws, and a frame on which that fails goes without it."""

    def __init__(
        self, upscale: bool, model: str | os.PathLike[str] | CustomModel | None,
        models: str | os.PathLike[str] | None, warn: Callable[[str], None],
    ) -> None:  # fmt: skip
        self._upscale, self._model, self._models, self._warn = upscale, model, models, warn
        self._upscaler: Upscaler | None = None
        self._readouts: WeakSet[EnlargedReadout] = WeakSet()
        outcome = "Super-resolution gave way to drawing at full size."
        self._breaker = Breaker(outcome if upscale else "Your model was left out.", warn)

    @property
    def is_retrying(self) -> bool:
        return self._breaker.is_retrying

    def leave(self) -> None:
        """Before the level is edited: frames that are still held get their buffers now."""
        for readout in list(self._readouts):
            _ = readout.classic

    def draw(
        self, studio: Studio, dresser: Dresser, snapshot: Snapshot, camera: Camera,
        viewer: PlayerPose | None, wait: bool,
    ) -> Frame:  # fmt: skip
        shot, size, patches = (snapshot, camera, viewer, wait), studio.size, None
        if self._upscale and studio.level.clouds:
            self._upscale = False
            self._warn("Super-resolution is off, since it cannot enlarge splats.")
        model = self._custom()
        if not (model or self._enlarges(size)) or not self._breaker.allows():
            return dresser.draw(*shot)
        if model:
            width, height = (max(-(-side // model.scale), MIN_FRAME_SIDE) for side in size)
            reduced = dresser.reduced(*shot, (width, height))
            picture = self._tried(lambda: _painted(model, reduced.frame, size))
        else:
            reduced = dresser.reduced(*shot, (size[0] // 2, size[1] // 2), toned=True)
            picture = self._tried(lambda: self._enlarged(reduced))
            if reduced.tones and not dresser.costume.needs_classic:
                windows = _marked(reduced.tones[1])
                patches = [(w, studio.protected_in(w, viewer, wait, players=True)) for w in windows]
        if picture is None:
            studio.take_back(viewer, reduced)
            return dresser.draw(*shot)
        readout = EnlargedReadout(picture, reduced, patches, dresser.costume, snapshot, viewer)
        self._readouts.add(readout)
        frame = Frame(readout, "neural", camera, reduced.frame.settled)
        if patches is None:
            _ = readout.classic  # now, and on this thread: the picture cannot do without it
        return frame

    def _custom(self) -> CustomModel | None:
        if isinstance(self._model, str | os.PathLike):
            try:
                self._model = CustomModel(self._model)
            except GreylightError as error:
                self._model = None
                self._warn(f"Your model is off, so this is the neural look without it. {error}")
        return self._model if isinstance(self._model, CustomModel) else None

    def _tried(self, finish: Callable[[], Array]) -> Array | None:
        try:
            picture = finish()
        except Exception as error:
            self._breaker.failed(error)
            return None
        self._breaker.worked()
        return picture

    def _enlarges(self, size: tuple[int, int]) -> bool:
        halves = all(side % 2 == 0 and side >= 2 * MIN_FRAME_SIDE for side in size)
        return halves and self._upscale

    def _enlarged(self, reduced: Reduced) -> Array:
        assert reduced.tones
        self._upscaler = self._upscaler or Upscaler(self._models)
        return self._upscaler.enlarge_toned(reduced.frame.image, *reduced.tones)


def _painted(model: CustomModel, frame: Frame, size: tuple[int, int]) -> Array:
    picture = model.apply({name: getattr(frame, name) for name in model.needs})
    return np.array(Image.fromarray(picture).resize(size, Image.Resampling.LANCZOS))


def _marked(fine: Array) -> list[Window]:
    """Round all that is protected."""
    words = fine.view(np.uint32)[..., 0]
    if not len(rows := np.flatnonzero(words.max(1) >= MARKED)):
        return []
    columns = np.flatnonzero(words[rows[0] : rows[-1] + 1].max(0) >= MARKED)
    left, top = (max(int(found[0]) - MARGIN, 0) for found in (columns, rows))
    right, bottom = np.minimum([columns[-1] + 1 + MARGIN, rows[-1] + 1 + MARGIN], words.shape[::-1])
    return [(left, top, int(right) - left, int(bottom) - top)]
