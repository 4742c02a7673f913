"""A user's splat program. It is run only when it is named, never by a level or a save."""

import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import numpy as np

from greylight import files
from greylight.errors import GreylightError
from greylight.limits import MAX_TEXT_BYTES
from greylight.scene.splat_effects import Now, Program, Seen

Given = Program | str | os.PathLike[str]


def load_program(given: Given) -> Program:
    """A function as it is, or a Python file's `program`."""
    if callable(given):
        return given
    if not isinstance(given, str | os.PathLike):
        raise GreylightError(f"splat_program is {given!r}. Give a function, or a Python file.")
    path, module = Path(given), ModuleType("greylight_splat_program")
    source, module.__file__ = files.read_bytes(path, MAX_TEXT_BYTES), str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        exec(compile(source, str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise GreylightError(_blame(error, str(path))) from error
    if not callable(program := getattr(module, "program", None)):
        raise GreylightError(f"{path}: it defines no program. Write `def program(splats, world):`.")
    return program  # type: ignore[no-any-return, unused-ignore]


class Guarded:
    """Turns a program off, with one message, when it fails."""

    def __init__(self, program: Program, warn: Callable[[str], None]) -> None:
        self._program, self._warn, self.is_on = program, warn, True

    def run(self, now: Now, splats: Seen) -> None:
        try:
            self._program(splats, now)
            arrays = splats.position, splats.color, splats.opacity, splats.size
            if not all(np.isfinite(array).all() for array in arrays):
                raise GreylightError("it gave values that are not finite.")
        except (Exception, SystemExit) as error:
            self.is_on = False
            file = getattr(getattr(self._program, "__code__", None), "co_filename", "")
            self._warn(f"The splat program is off. {_blame(error, file)}")


def _blame(error: BaseException, file: str) -> str:
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    cause = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        lines, cause = [error.lineno], error.msg
    elif isinstance(error, GreylightError):
        cause = str(error)
    return f"{file}, line {lines[-1]}: {cause}" if lines else f"{file}: {cause}"
