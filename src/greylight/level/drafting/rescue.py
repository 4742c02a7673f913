"""Copies of unsaved drafts in the cache, which outlive a killed host."""

import hashlib
import os
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from greylight.errors import GreylightError
from greylight.files import cache_dir
from greylight.level.drafting.history import Version
from greylight.level.drafting.text import data_of
from greylight.level.home import Filed


@dataclass(frozen=True)
class Rescued:
    file: Path
    version: Version
    when: str
    base: str  # the `mark` of the text that it was begun from


def mark(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


class Mirror:
    """Each run has a file of its own, so an offer that is not answered is never written over."""

    def __init__(self, level_file: Path) -> None:
        self._folder = cache_dir() / "drafts"
        self._level_file = level_file
        self._run = f"{time.time_ns():020d}"
        self._file: Path | None = None
        self._text = ""
        self._lock = threading.RLock()

    def keep(self, level_file: Path, text: str, base: str) -> None:
        file = self._folder / f"{_key(level_file)}-{self._run}-{mark(base)}.toml"
        with self._lock:
            if (self._file, self._text) != (file, text):
                Filed(text or "\n").write(file)
                if file != self._file:
                    self.clear()
                self._file, self._text = file, text

    def clear(self) -> None:
        with self._lock:
            if self._file:
                discard(self._file)
            self._file = None

    def earlier(self, saved: str) -> Rescued | None:
        """The newest draft of another run that is not what has been saved."""
        for file in sorted(self._folder.glob(f"{_key(self._level_file)}-*.toml"), reverse=True):
            with suppress(GreylightError, ValueError, RecursionError, OSError):
                _, run, base = file.stem.split("-")
                text = Filed.read(file).text
                if text == saved:
                    discard(file)
                elif run != self._run:
                    when = time.strftime("%d %b, %H:%M", time.localtime(file.stat().st_mtime))
                    return Rescued(file, Version(text, data_of(text)), when, base)
        return None


def discard(file: Path) -> None:
    with suppress(OSError):
        file.unlink()


def _key(level_file: Path) -> str:
    return hashlib.sha256(os.fsencode(os.path.realpath(level_file))).hexdigest()[:16]
