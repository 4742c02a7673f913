"""Packs chunks and adds them to a file on a thread of its own, so that no tick waits for a disk."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from io import FileIO
from itertools import chain
from pathlib import Path

from greylight.errors import GreylightError
from greylight.files import make_folder_of
from greylight.world.replay.chunks import FIRST_LINE, Kind, framed

MAX_BACKLOG_BYTES = 64 * 2**20  # kept for a disk that is slow or full: a quarter hour of 16 bots
_LATER_BYTES = 2**18  # what entries that are yet to be made count as
Entry = tuple[Kind, int, bytes]


def check_new(path: Path) -> None:
    """Only an empty file may be recorded over."""
    try:
        if path.exists() and not (path.is_file() and path.stat().st_size == 0):
            raise GreylightError(
                f"{path}: this exists, and a recording never replaces anything. "
                "Give another name, or remove it."
            )
    except OSError as error:
        raise _unwritable(path, error) from None


class Appender:
    """Bytes that the disk refuses are kept and tried again, so the file never has a hole."""

    def __init__(
        self, path: Path, opening: Iterable[Entry], on_warning: Callable[[str], object]
    ) -> None:
        """`opening` is drawn from on the writing thread, since a large level is slow to pack."""
        self._path, self._warn = path, on_warning
        self._changed = threading.Condition()
        self._waiting: deque[Iterable[Entry]] = deque()
        self._waiting_bytes = 0
        self._unwritten = bytearray()
        self._closing = self._failing = False
        self.gave_up = False
        """A level could not be packed. That has been said, and nothing more will be written."""
        self._file = _created(path)
        self._thread = threading.Thread(
            target=self._work, args=(opening,), name="recorder", daemon=True
        )
        self._thread.start()

    @property
    def full(self) -> bool:
        return self._waiting_bytes + len(self._unwritten) > MAX_BACKLOG_BYTES

    def add(self, kind: Kind, tick: int, body: bytes) -> None:
        self.add_later([(kind, tick, body)], len(body))

    def add_later(self, entries: Iterable[Entry], size: int = _LATER_BYTES) -> None:
        """`entries` is drawn from on the writing thread."""
        with self._changed:
            self._waiting.append(entries)
            self._waiting_bytes += size
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join()

    def _work(self, opening: Iterable[Entry]) -> None:
        with self._file:
            try:
                for entry in opening:  # singly, or a large level would pass for a backlog
                    self._write([entry], last=False)
            except GreylightError as error:
                self._give_up(f"nothing can be recorded. {error}")
                return
            last = False
            while not last:
                with self._changed:
                    self._changed.wait_for(lambda: self._waiting or self._closing)
                    entries, last = self._waiting, self._closing
                    self._waiting, self._waiting_bytes = deque(), 0
                try:
                    self._write(chain.from_iterable(entries), last)
                except GreylightError as error:
                    self._write([], last=True)
                    self._give_up(f"the recording ends at an edit. {error}")
                    return

    def _give_up(self, why: str) -> None:
        self.gave_up = True
        self._warn(f"{self._path}: {why}")

    def _write(self, entries: Iterable[Entry], last: bool) -> None:
        for entry in entries:
            self._unwritten += framed(*entry)
        try:
            while self._unwritten:
                del self._unwritten[: os.write(self._file.fileno(), self._unwritten)]
            os.fsync(self._file.fileno())
            self._failing = False
        except OSError as error:
            cause = _unwritable(self._path, error)
            if last:
                self._warn(f"The recording lacks its end, and plays up to there. {cause}")
            elif not self._failing:
                self._warn(f"Recording failed, and will keep trying. {cause}")
            self._failing = True


def _created(path: Path) -> FileIO:
    """With its first line, so that from now on nothing takes it for an empty file."""
    check_new(path)
    try:
        make_folder_of(path)
        with path.open("ab" if path.exists() else "xb") as file:
            file.write(FIRST_LINE)
        return FileIO(path, "a")
    except OSError as error:
        raise _unwritable(path, error) from None


def _unwritable(path: Path, error: OSError) -> GreylightError:
    return GreylightError(f"{path}: cannot be written: {error.strerror or error}.")
