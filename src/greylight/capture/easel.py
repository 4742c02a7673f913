"""A level and how to draw it, which becomes a `Renderer` in whichever process uses it."""

import re
import secrets
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from greylight.cluster.baggage import Baggage
from greylight.level import parcel
from greylight.level.value import Level
from greylight.looks.renderer import Renderer
from greylight.models.custom import CustomModel
from greylight.scene.style import style_name

# How an ONNX file names one beside it that holds its weights: a key, and a value with its length.
_WEIGHTS_BESIDE = re.compile(rb"\n\x08location\x12([\x01-\x7f])")


class Parcelled:
    """A level. Pickled, it is a parcel, with its style file and its chosen pictures."""

    def __init__(self, level: Level) -> None:
        self.key, self.level = secrets.token_hex(), level

    @cached_property
    def level(self) -> Level:
        return parcel.unpack(self._parcel, "This job")

    @cached_property
    def _parcel(self) -> bytes:
        return parcel.pack(self.level)

    def __getstate__(self) -> dict[str, Any]:
        return {"key": self.key, "_parcel": self._parcel}


class Easel:
    """It takes a `Renderer`'s arguments. Pickled, it takes along every file that they name."""

    def __init__(
        self, level: Level, size: tuple[int, int], look: str = "neural", style: str | None = None,
        models: Path | None = None, *, upscale: bool = False, model: CustomModel | None = None,
        splat_program: Path | None = None,
    ) -> None:  # fmt: skip
        self.size, self.look, self._style, self._upscale = size, look, style, upscale
        self._models = Baggage.of_weights(models) if models else None
        self._model, self._model_file = model, _with_weights(model.path) if model else None
        self._program_file = Baggage(splat_program) if splat_program else None
        self._first = self.parcelled(level)
        self._drawn, self._told = self._first.key, 0
        self._renderer: Renderer | None = None

    def parcelled(self, level: Level) -> Parcelled:
        """For a job that shows an edited level."""
        return Parcelled(replace(level, style=style_name(self._style)) if self._style else level)

    def renderer(self, edited: Parcelled | None = None) -> Renderer:
        """Kept from one job to the next, with its light and its materials."""
        shown = edited or self._first
        if self._renderer is None:
            models, file, program = self._models, self._model_file, self._program_file
            self._renderer = Renderer(
                shown.level, self.size, self.look, models=models.path if models else None,
                upscale=self._upscale, splat_program=program.path if program else None,
                model=self._model or (CustomModel(file.path) if file else None),
            )  # fmt: skip
        elif shown.key != self._drawn:
            self._renderer.relevel(shown.level)
        self._drawn = shown.key
        return self._renderer

    def news(self) -> list[str]:
        """The renderer's warnings, since this was last called."""
        warnings = self._renderer.warnings[self._told :] if self._renderer else []
        self._told += len(warnings)
        for baggage in filter(None, (self._models, self._model_file, self._program_file)):
            warnings = [baggage.as_at_home(text) for text in warnings]
        return warnings

    def close(self) -> None:
        if self._renderer:
            self._renderer.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_model": None, "_renderer": None, "_told": 0}


def _with_weights(model: Path) -> Baggage:
    data = model.read_bytes()
    names = (data[at.end() : at.end() + ord(at[1])] for at in _WEIGHTS_BESIDE.finditer(data))
    return Baggage(model, [model.name, *sorted({name.decode(errors="replace") for name in names})])
