"""The options that both environments take, checked when one is made."""

import os
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any

from greylight.errors import GreylightError, suggest
from greylight.files import FilePath, as_path, read_bytes
from greylight.level.value import Level
from greylight.limits import MAX_FRAME_SIDE, MAX_PLAYERS, MAX_TEXT_BYTES, MIN_FRAME_SIDE
from greylight.looks.renderer import LOOKS
from greylight.scene.style import load_style
from greylight.world.state import TICKS_PER_S

RENDER_MODES = ["rgb_array"]
MAX_TICKS_PER_STEP = 64


@dataclass(frozen=True)
class Settings:
    level: Level | FilePath | None = "vault"  # the built-in level that has a goal
    look: str = "neural"
    style: FilePath | None = None
    size: tuple[int, int] = (160, 120)  # width, height
    bots: int = 0
    rules: FilePath | None = None
    ticks_per_step: int = 4  # 16 decisions a second
    max_steps: int | None = 1_920  # two minutes
    render_mode: str | None = None

    @classmethod
    def of(cls, given: dict[str, Any]) -> "Settings":
        known = [field.name for field in fields(cls)]
        for name in given.keys() - known:
            raise GreylightError(f"An environment has no option {name!r}. {suggest(name, known)}")
        return cls(**given)

    @property
    def steps_per_s(self) -> float:
        return TICKS_PER_S / self.ticks_per_step

    def __post_init__(self) -> None:
        if self.look not in LOOKS:
            raise GreylightError(
                f"There is no look {self.look!r}. {suggest(str(self.look), LOOKS)}"
            )
        if self.render_mode not in (None, *RENDER_MODES):
            raise GreylightError(f"render_mode is {self.render_mode!r}. Give 'rgb_array' or None.")
        for name, path in (("style", self.style), ("rules", self.rules)):
            if not isinstance(path, str | os.PathLike | None):
                raise GreylightError(f"{name} is {path!r}. Give a name or a path, as text.")
        if self.style is not None:
            load_style(self.style)
        if self.rules is not None:  # which are run afresh at each reset
            read_bytes(as_path(self.rules, "A rules file"), MAX_TEXT_BYTES)
        try:
            width, height = self.size
        except (TypeError, ValueError):
            raise GreylightError(f"size is {self.size!r}. Give (width, height).") from None
        check_count("The width", width, MIN_FRAME_SIDE, MAX_FRAME_SIDE)
        check_count("The height", height, MIN_FRAME_SIDE, MAX_FRAME_SIDE)
        check_count("bots", self.bots, 0, MAX_PLAYERS - 1)
        check_count("ticks_per_step", self.ticks_per_step, 1, MAX_TICKS_PER_STEP)
        if self.max_steps is not None:
            check_count("max_steps", self.max_steps, 1, 2**31)


def check_count(name: str, value: int, least: int, most: int) -> None:
    if not (isinstance(value, Integral) and least <= value <= most):
        raise GreylightError(f"{name} is {value!r}. Give a whole number from {least} to {most:,}.")
