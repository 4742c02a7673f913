"""Running a Python file that the user has named, and telling her where it failed."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from greylight.errors import GreylightError


def run_module(name: str, source: bytes, path: Path) -> ModuleType:
    module = ModuleType(name)
    module.__file__ = str(path)
    sys.modules[name] = module  # dataclasses look their module up
    with blamed(path):
        exec(compile(source, str(path), "exec"), vars(module))
    return module


@contextmanager
def blamed(path: Path | str) -> Iterator[None]:
    """Turn a fault in the file into a message with its line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        cause = f"{type(error).__name__}: {error}"
        if isinstance(error, SyntaxError):
            lines, cause = [*lines, error.lineno][:1], error.msg
        elif isinstance(error, GreylightError):
            cause = str(error)
        place = f"{path}, line {lines[-1]}" if lines and lines[-1] else str(path)
        raise GreylightError(f"{place}: {cause}") from error
