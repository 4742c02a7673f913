"""A user's splat program. It is run only when it is named, never by a level or a save."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from greylight import files
from greylight.errors import GreylightError
from greylight.limits import MAX_TEXT_BYTES
from greylight.scene.splat_effects import Now, Program, Seen
from greylight.usercode import blamed, run_module

Given = Program | str | os.PathLike[str]


def load_program(given: Given) -> Program:
    """A function as it is, or a Python file's `program`."""
    if callable(given):
        return given
    if not isinstance(given, str | os.PathLike):
        raise GreylightError(f"splat_program is {given!r}. Give a function, or a Python file.")
    path = Path(given)
    module = run_module("greylight_splat_program", files.read_bytes(path, MAX_TEXT_BYTES), path)
    if not callable(program := getattr(module, "program", None)):
        raise GreylightError(f"{path}: it defines no program. Write `def program(splats, world):`.")
    return program  # type: ignore[no-any-return, unused-ignore]


class Guarded:
    """Turns a program off, with one message, when it fails."""

    def __init__(self, program: Program, warn: Callable[[str], None]) -> None:
        self._program, self._warn, self.is_on = program, warn, True

    def run(self, now: Now, splats: Seen) -> None:
        try:
            with blamed(getattr(getattr(self._program, "__code__", None), "co_filename", "")):
                self._program(splats, now)
                arrays = splats.position, splats.color, splats.opacity, splats.size
                if not all(np.isfinite(array).all() for array in arrays):
                    raise GreylightError("it gave values that are not finite.")
        except GreylightError as error:
            self.is_on = False
            self._warn(f"The splat program is off. {error}")
