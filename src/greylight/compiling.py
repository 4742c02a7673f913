"""Keeping compiled kernels on disk.

A kernel holds the code of all that it calls, but Numba judges its cache by the kernel's own file
alone: after an upgrade or an edit it would run stale code, or crash. And two processes that fill
one of Numba's indexes at once can swap their entries. So the files are ours, and need no index.
"""

import hashlib
import os
import pickle
import re
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.serialize import dumps

from greylight.errors import GreylightError
from greylight.files import cache_dir, write_bytes

PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^from greylight([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_SETTING = threading.Lock()  # modules are imported on several threads


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """`numba.njit`, cached on disk if there is anywhere to write."""
    config: Any = numba.config
    if config.DISABLE_JIT or not (folder := kernel_folder()):
        return numba.njit(**options)(function)
    with _SETTING:
        # Numba looks for a folder as it decorates. A user's own kernels are not moved.
        usual, config.CACHE_DIR = config.CACHE_DIR, str(folder)
        try:
            dispatcher: Any = numba.njit(cache=True, **options)(function)
        finally:
            config.CACHE_DIR = usual
    dispatcher._cache._cache_file = _Shelf(folder, function)
    return dispatcher


@cache
def kernel_folder() -> Path | None:
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    for root in [Path(chosen)] if chosen else [PACKAGE / "__pycache__", cache_dir()]:
        with suppress(OSError):
            (root / "kernels").mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=root / "kernels").close()
            return root / "kernels"
    return None


@cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    """A module's digest, and the files of ours that it imports."""
    text, found = path.read_text("utf-8"), []
    for module, names in _IMPORT.findall(text):
        home = PACKAGE.joinpath(*module.split("."))
        inside = ["__init__", *re.findall(r"\w+", names)] if home.is_dir() else []
        found += [home, *(home / name for name in inside)]
    files = [own.with_suffix(".py") for own in found]
    return hashlib.sha256(text.encode()).digest(), [own for own in files if own.is_file()]


@cache
def _edition(path: Path) -> str:
    """A digest of all that a module's kernels can have been compiled from."""
    files = [path]
    for own in files:
        files += [more for more in dict.fromkeys(_read(own)[1]) if more not in files]
    tools = repr((numba.__version__, sys.version_info[:2])).encode()
    return hashlib.sha256(b"".join([tools, *(_read(own)[0] for own in files)])).hexdigest()[:12]


class _Shelf:
    """One kernel's files: one for each set of types that it has been called with."""

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder, self._name = folder, f"{function.__module__}.{function.__name__}"
        self._prefix = f"{self._name}-{_edition(Path(function.__code__.co_filename))}"

    def _path(self, key: Any) -> Path:
        types, machine, *_ = key
        digest = hashlib.sha256(repr((types, machine)).encode()).hexdigest()[:12]
        return self._folder / f"{self._prefix}-{digest}.bin"

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            stored = self._path(key).read_bytes()
            if stored[:32] == hashlib.sha256(stored[32:]).digest():
                stored_key, data = pickle.loads(stored[32:])
                return data if stored_key == key else None
        return None

    def save(self, key: Any, data: Any) -> None:
        body = dumps((key, data))
        with suppress(OSError, GreylightError):  # it is then only compiled again
            for path in self._folder.glob(f"{self._name}-*.bin"):
                if not path.name.startswith(self._prefix):
                    path.unlink()
            write_bytes(self._path(key), hashlib.sha256(body).digest() + body)
