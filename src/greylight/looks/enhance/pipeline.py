"""One frame through `enhance`: interpret, track, light, spread, develop, enlarge, mask."""

from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.files import FilePath, as_path
from greylight.looks.enhance import developing
from greylight.looks.enhance.bounce import Lighter, Lighting, Refiner, enhance_network
from greylight.looks.enhance.developing import Finish, develop, kept
from greylight.looks.enhance.optics import Pose
from greylight.looks.enhance.passes import Conventions, Passes
from greylight.looks.enhance.spreading import Spreader
from greylight.looks.enhance.steadying import steadied
from greylight.looks.enhance.surfaces import Interpreter, Surfaces
from greylight.looks.enhance.tracking import Tracker
from greylight.looks.upscale.upscaler import Upscaler
from greylight.models.custom import CustomModel
from greylight.scene.style import DEFAULT_STYLE, load_style


@dataclass(frozen=True)
class Settings:
    style: FilePath | None = None
    strength: float = 1.0  # of the change in light
    exposure: float | None = None  # by default 1, or the one that the frames were shown with
    ambient: float | None = None  # the engine's own, as it shows on white; by default looked for
    every: int = 1  # frames from one run of the light to the next
    upscale: bool = False
    model: FilePath | None = None
    models: FilePath | None = None

    def __post_init__(self) -> None:
        for name in ("style", "model", "models"):
            if (path := getattr(self, name)) is not None:
                as_path(path, f"The {name}")
        ranges = {
            "strength": (0, 4),
            "exposure": (1e-9, 1e9),
            "ambient": (0, 1e9),
            "every": (1, 64),
        }
        for name, (low, high) in ranges.items():
            value = getattr(self, name)
            if value is None and name in ("exposure", "ambient"):
                continue
            if not (isinstance(value, Real) and low <= float(value) <= high):
                raise GreylightError(f"The {name} is {value}. Give {low:g} to {high:g}.")


class Enhanced(NamedTuple):
    image: Array  # sRGB: uint16 if the colour was, and else uint8
    light: Array  # linear and exposed, with its bounce but no grade, at the frame's own size
    surfaces: Surfaces
    original: Array | None  # as `image`, but untouched; only if it was asked for or is masked


class Pipeline:
    """Give it a clip's frames in order. It keeps the last, and a fixed number of small views."""

    def __init__(
        self, settings: Settings, conventions: Conventions, refine: Refiner | None = None
    ) -> None:
        """`refine` stands in for the network, to measure it against."""
        self._settings = settings
        self._finish = developing.finish_of(load_style(settings.style or DEFAULT_STYLE))
        self._interpret = Interpreter(conventions, settings.exposure, settings.ambient)
        self._tracker = Tracker()
        self._lighter = Lighter(refine or enhance_network(settings.models), settings.ambient)
        self._spreader = Spreader()
        self._upscaler = Upscaler(settings.models) if settings.upscale else None
        self._model = None if settings.model is None else CustomModel(settings.model)
        self._lighting: Lighting | None = None
        self._since = 0
        self.shots = 0
        """One more than the cuts that it has met."""

    @property
    def notes(self) -> list[str]:
        """What it had to guess."""
        return [*self._interpret.notes.values(), *self._tracker.notes.values()]

    def __call__(self, passes: Passes, with_original: bool = False) -> Enhanced:
        frame, light = self._relit(self._interpret(passes))
        given = passes.color if passes.image is None else passes.image
        kind = np.uint16 if given.dtype == np.uint16 else np.uint8
        image = develop(light, self._finish, frame.is_linear, kind, frame.mask)
        image = self._through_networks(image, frame, passes)
        if frame.mask is None and not with_original:
            return Enhanced(image, light, frame, None)
        if frame.is_linear and passes.image is None:
            given = develop(frame.light, Finish(), True, kind)
        scale = len(image) // len(given)
        original = _enlarged(developing.as_picture(given, kind), scale)
        if frame.mask is not None:
            share = developing.feathered(frame.mask)
            image = kept(image, original, _enlarged(share, scale))
            light = kept(light, frame.light, share)
        return Enhanced(image, light, frame, original)

    def _light(self, frame: Surfaces, pose: Pose, old: Lighting | None) -> Lighting:
        if old and (steady := steadied(self._lighter.light(frame, pose), old, self._since)):
            new, fading = steady
            self._spreader.carry(fading, new.ambient - old.ambient * fading)
            return new
        self._lighter.forget()
        self._spreader.forget()
        return self._lighter.light(frame, pose)

    def _relit(self, frame: Surfaces) -> tuple[Surfaces, Array]:
        pose, is_cut, frame = self._tracker.follow(frame)
        self.shots += is_cut
        self._since += 1
        if is_cut or self._lighting is None or self._since >= self._settings.every:
            self._lighting = self._light(frame, pose, None if is_cut else self._lighting)
            self._since = 0
        indirect = self._spreader.spread(frame, pose, self._lighting)
        light = np.empty_like(frame.light)
        parts = frame.light, frame.albedo, frame.depth, indirect, self._lighting.ambient
        developing.relight(*parts, self._settings.strength, light)
        return frame, light

    def _through_networks(self, image: Array, frame: Surfaces, passes: Passes) -> Array:
        if not (self._model or self._upscaler):
            return image
        kind = image.dtype.type
        buffers = {
            "depth": np.where(frame.depth > 0, frame.depth, np.float32(np.inf)),
            "normal": frame.normal * np.array([1, 1, -1], np.float32),
        }
        if passes.albedo is not None:
            buffers["albedo"] = frame.albedo
        image = image if kind is np.uint8 else image / np.float32(65535)
        if self._upscaler:
            image = self._upscaler.enlarge(image, **buffers)
            buffers = {
                name: _enlarged(values, 2) for name, values in buffers.items() if self._model
            }
        if self._model:
            image = self._model.apply({"image": image, **buffers})
        return developing.as_picture(image, kind)


def _enlarged(values: Array, scale: int) -> Array:
    return values.repeat(scale, axis=0).repeat(scale, axis=1) if scale > 1 else values
