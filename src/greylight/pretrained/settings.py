"""Which diffusion models paint, and how. Plain data, which a recipe stores as it is."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self, TypeVar

from msgspec import Struct, structs

from greylight.errors import GreylightError, suggest
from greylight.files import beside
from greylight.limits import MAX_FRAME_SIDE, MIN_FRAME_SIDE

DEFAULT_MODEL = "stable-diffusion-v1-5/stable-diffusion-v1-5"
CONTROL_NETS = {  # ControlNet 1.1, which fits that model and those tuned from it
    "depth": "lllyasviel/control_v11f1p_sd15_depth",
    "normal": "lllyasviel/control_v11p_sd15_normalbae",
    "edges": "lllyasviel/control_v11p_sd15_canny",
}
SAMPLERS = {  # the first three add no noise on the way, so they are the steady ones for a clip
    "dpm": "DPMSolverMultistepScheduler",
    "euler": "EulerDiscreteScheduler",
    "ddim": "DDIMScheduler",
    "lcm": "LCMScheduler",
    "own": None,  # the model's
}
MAX_STEPS = 500
MAX_GUIDANCE = 50
MAX_WEIGHT = 10


class Weights(Struct, frozen=True, kw_only=True):
    """A name on the hub, or a path. Finding it fills in the revision or hash, and the licence."""

    name: str
    revision: str | None = None  # on the hub
    sha256: str | None = None  # of a file or folder
    licence: str | None = None


class Lora(Weights, frozen=True, kw_only=True):
    weight: float = 1.0


class Control(Weights, frozen=True, kw_only=True):
    """A ControlNet, and which of `CONTROL_NETS`' pictures it reads."""

    kind: str
    weight: float = 1.0


Part = TypeVar("Part", bound=Weights)


class Settings(Struct, frozen=True, kw_only=True):
    model: Weights = Weights(name=DEFAULT_MODEL)
    controls: tuple[Control, ...] = ()
    loras: tuple[Lora, ...] = ()
    negative: str = ""
    steps: int = 20
    guidance: float = 7.0
    sampler: str = "dpm"
    resolution: int | None = None  # the side of a square with the area painted; None: the model's

    @property
    def parts(self) -> tuple[Weights, ...]:
        return self.model, *self.controls, *self.loras

    def with_parts(self, change: Callable[[Part], Part]) -> Self:
        changed: Callable = change
        controls, loras = tuple(map(changed, self.controls)), tuple(map(changed, self.loras))
        return structs.replace(self, model=changed(self.model), controls=controls, loras=loras)

    def seen_from(self, folder: Path) -> Self:
        """As read from a file in `folder`, from which its paths start."""

        def placed(part: Part) -> Part:
            path = os.path.normpath(beside(folder, part.name, f"{folder}: a recipe's model"))
            is_path = part.sha256 or (part.name and os.path.exists(path))  # noqa: PTH110
            return structs.replace(part, name=path) if is_path else part

        return self.with_parts(placed)

    def check(self) -> None:
        """Refuse what no model could follow, without reading one."""
        _within("The number of steps", self.steps, 1, MAX_STEPS)
        _within("The guidance", self.guidance, 0, MAX_GUIDANCE)
        if self.resolution is not None:
            _within("The resolution", self.resolution, MIN_FRAME_SIDE, MAX_FRAME_SIDE)
        if self.sampler not in SAMPLERS:
            raise GreylightError(
                f"There is no sampler {self.sampler!r}. {suggest(self.sampler, SAMPLERS)}"
            )
        for control in self.controls:
            _check_kind(control.kind)
            _within(f"The weight of {control.kind}", control.weight, 0, MAX_WEIGHT)
        for lora in self.loras:
            _within(f"The weight of {lora.name}", lora.weight, -MAX_WEIGHT, MAX_WEIGHT)
        if not all(part.name.strip() for part in self.parts):
            raise GreylightError("A model's name is empty. Give OWNER/NAME on the hub, or a path.")


def parse_model(text: str) -> Weights:
    """From `NAME[@REVISION]`."""
    name, _, revision = text.rpartition("@")
    if name and re.fullmatch(r"[\w.-]+", revision) and not os.path.exists(text):  # noqa: PTH110
        return Weights(name=name, revision=revision)
    return Weights(name=text)


def parse_lora(text: str) -> Lora:
    """From `NAME[@REVISION][:WEIGHT]`."""
    rest, weight = _weighted(text)
    model = parse_model(rest)
    return Lora(name=model.name, revision=model.revision, weight=weight)


def parse_controls(texts: Sequence[str]) -> tuple[Control, ...]:
    """From `KIND[=NAME[@REVISION]][:WEIGHT]` each, or from the one word `none`."""
    if list(texts) == ["none"]:
        return ()
    controls = []
    for text in texts:
        rest, weight = _weighted(text)
        kind, named, name = rest.partition("=")
        _check_kind(kind)
        net = parse_model(name if named else CONTROL_NETS[kind])
        controls.append(Control(kind=kind, name=net.name, revision=net.revision, weight=weight))
    return tuple(controls)


def _weighted(text: str) -> tuple[str, float]:
    rest, colon, number = text.rpartition(":")
    try:
        return (rest, float(number)) if colon else (text, 1.0)
    except ValueError:  # the colon is a Windows drive's
        return text, 1.0


def _check_kind(kind: str) -> None:
    if kind not in CONTROL_NETS:
        raise GreylightError(f"There is no control {kind!r}. {suggest(kind, CONTROL_NETS)}")


def _within(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise GreylightError(f"{name} is {value}. Give {least} to {most}.")
