"""Reads the level again when one of its files has been saved, and is whole."""

import os
import threading
import time
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from greylight.errors import GreylightError
from greylight.level.choices import is_style_file
from greylight.level.value import Level
from greylight.scene.style import MOST_BASES, load_style
from greylight.tomlfile import Document
from greylight.web.lobby import Lobby
from greylight.web.stagehand import KEPT

if TYPE_CHECKING:
    from greylight.level.keeper import Keeper

POLL_S = 0.025  # asking is the one way that works on every system and on network drives
BUSY_SHARE = 0.02  # of the time at most goes on asking, however many files there are
QUIET_S = 0.06  # without a change, before a file counts as saved; it is read meanwhile
WARY_S = 1.0  # the same, after a sign of a slow writer: the start of a text file may be a level too
SHRUNK = 0.9  # of its size: a file that is now smaller than this may not be whole yet
COMPLAIN_S = 0.5  # a file that is broken for less than this was only being written
RETRY_S = 2.0  # while it is broken, since the mend may be to a file that was never read


class Stamp(NamedTuple):
    inode: int
    size: int
    written_ns: int


Stamps = dict[Path, Stamp | None]


class Watcher:
    def __init__(
        self,
        keeper: "Keeper",
        lobby: Lobby,
        style: str | None,
        tell: Callable[[str], None],
        since_ns: int,
    ) -> None:
        """`style` is one that is shown in place of the level's. It was read from `since_ns` on."""
        self._keeper, self._lobby, self._style, self._tell = keeper, lobby, style, tell
        self._lock = threading.Lock()
        self._own: Stamps = {}  # the level file, as the art panel left it
        self._art = art_files(keeper.level, style)
        self._read = _settled(self._stamps(), {}, since_ns)
        self._failure: str | None = None
        self._retry_at = 0.0

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Around a save of the art panel's, which shows already and calls for no reload."""
        with self._lock:
            path = self._keeper.path.absolute()
            is_alone = _stamp(path) == (self._read | self._own).get(path)
            yield
            path = self._keeper.path.absolute()
            self._own = {path: _stamp(path)} if is_alone else {}

    def doubt(self) -> None:
        """A level that was read before the panel's last save has replaced what that showed."""
        self._own = {}

    def run(self) -> None:
        seen, seen_at, changes, gap_s = self._read, 0.0, 0, POLL_S
        while not self._lobby.stopping.wait(gap_s):
            started = time.thread_time()
            with self._lock:
                now, known = self._stamps(), self._read | self._own
            gap_s = max(POLL_S, (time.thread_time() - started) / BUSY_SHARE)
            if now != seen:
                seen, seen_at, changes = now, time.monotonic(), changes + 1
            quiet_s = time.monotonic() - seen_at
            if changed := [path for path in now if now[path] != known.get(path, _UNREAD)]:
                is_slow = changes > 2 or any(_is_partial(known.get(p), now[p]) for p in changed)
                if quiet_s >= WARY_S or not is_slow:
                    self._reload(now, changed[0])
                continue
            changes = 0
            if self._failure and quiet_s >= COMPLAIN_S:
                self._lobby.note("files", [f"{self._failure} {KEPT}"])
                if time.monotonic() >= self._retry_at:
                    self._reload(now, self._keeper.level.files[0])

    def _reload(self, before: Stamps, cause: Path) -> None:
        started, since_ns = time.monotonic(), time.time_ns()
        level, self._failure = self._tried()
        self._lobby.stopping.wait(max(0.0, started + QUIET_S - time.monotonic()))
        self._retry_at = time.monotonic() + max(RETRY_S, 10 * (time.monotonic() - started))
        if level is not None:
            self._art = art_files(level, self._style)
        with self._lock:
            after = self._stamps()
            self._read, self._own = _settled(after, before, since_ns), {}
        if level is not None and all(after.get(p, stamp) == stamp for p, stamp in before.items()):
            self._lobby.change_level(level)
            self._lobby.note("files", [])
            self._tell(f"Reloaded {cause.name}.")

    def _tried(self) -> tuple[Level | None, str | None]:
        try:
            level = self._keeper.reload()
            for style in filter(None, (level.style, self._style)):
                load_style(style)
        except GreylightError as error:
            return None, str(error)
        except Exception as error:  # a reader's own fault on half a file must not end the game
            name = self._keeper.level.files[0]
            return None, f"{name}: it cannot be read: {type(error).__name__}: {error!s:.200}."
        return level, None

    def _stamps(self) -> Stamps:
        watched = self._keeper.watched
        return {path: _stamp(path) for path in (*watched, *self._art)} if watched else {}


_UNREAD = Stamp(-1, 0, 0)


def _stamp(path: Path) -> Stamp | None:
    try:
        status = os.stat(path)  # noqa: PTH116 (twice as quick)
    except (OSError, ValueError):
        return None
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns)


def _settled(after: Stamps, before: Stamps, since_ns: int) -> Stamps:
    """What a reading saw of each file. One that it found only on the way may have changed since."""
    now_ns = time.time_ns()
    return {
        path: before.get(path, _UNREAD if s and since_ns < s.written_ns <= now_ns else s)
        for path, s in after.items()
    }


def _is_partial(old: Stamp | None, new: Stamp | None) -> bool:
    if new is None or new.size == 0:
        return True
    return old is not None and new.size < SHRUNK * old.size


def art_files(level: Level, style: str | None) -> list[Path]:
    """Style files with those that they rest on, and the artist's own pictures."""
    files = [choice.texture for choice in level.choices if choice.texture]
    with suppress(OSError):
        files += [file for path in files if path.is_dir() for file in sorted(path.iterdir())]
    for name in (level.style, style):
        folder = Path()
        with suppress(GreylightError, ValueError):
            for _ in range(MOST_BASES + 1):
                if not (isinstance(name, str) and is_style_file(name)):
                    break
                files.append(path := (folder / name.replace("\\", "/")).absolute())
                folder, name = path.parent, tomllib.loads(Document.read(path).text).get("base")
    return list(dict.fromkeys(files))
