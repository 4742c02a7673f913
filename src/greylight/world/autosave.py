"""Saves a world while it is played, without ever making its tick wait for the disk."""

import os
import stat
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple, Self

from greylight.errors import GreylightError
from greylight.files import FilePath, clear_scratch, reading
from greylight.level.value import Level
from greylight.world import saves
from greylight.world.changes import Change, Edited, Joined, Left
from greylight.world.claim import Claim
from greylight.world.state import TICKS_PER_S, State
from greylight.world.world import World, watching

AUTOSAVE_TICKS = 5 * TICKS_PER_S  # the most that a crash loses


class Saveable(NamedTuple):
    """A whole tick. It is taken on the tick's thread, where an edit cannot part the two."""

    state: State
    level: Level
    edited: bool = False

    def after(self, change: Change, world: World) -> "Saveable":
        return Saveable(world.state, world.level, self.edited or isinstance(change, Edited))


class Autosaver:
    """Saves on entry, every `every_ticks`, when a player joins or leaves, and on exit.

    `on_warning` is called on the saving thread: once when saves start to fail, and again only if
    the last one fails, or if they have worked in between.
    """

    def __init__(
        self,
        world: World,
        path: FilePath,
        on_warning: Callable[[str], object],
        every_ticks: int = AUTOSAVE_TICKS,
    ) -> None:
        self._world, self._path, self._warn = world, Path(path), on_warning
        with suppress(OSError):  # which the check below reports
            if self._path.is_symlink():  # a save must replace the file, and not the link to it
                self._path = Path(os.path.realpath(path))
        self._claim = Claim(self._path)
        self._every_ticks = every_ticks
        self._changed = threading.Condition()
        self._due: Saveable | None = None  # a slow disk skips to the newest
        self._closing = False
        self._promised: list[Future[None]] = []
        self._exits = ExitStack()
        try:
            self._check_replaceable()
        finally:
            self._claim.release()

    def __enter__(self) -> Self:
        self._newest = Saveable(self._world.state, self._world.level)
        self._ask()
        thread = threading.Thread(target=self._work, name="autosave", daemon=True)
        thread.start()
        self._exits.callback(self._claim.release)
        self._exits.callback(thread.join)
        self._exits.callback(self._ask, last=True)
        self._exits.enter_context(watching(self._world, self._hear))
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def save_now(self) -> Future[None]:
        """Save the last whole tick. Any thread may ask. A failure is the future's exception."""
        outcome: Future[None] = Future()
        outcome.set_running_or_notify_cancel()
        with self._changed:
            if self._closing:
                outcome.set_exception(GreylightError(f"{self._path}: the game has ended."))
            else:
                self._promised.append(outcome)
                self._ask()
        return outcome

    def _hear(self, change: Change) -> None:
        """The state is taken here, and not on exit, where an interrupt may have split a tick."""
        self._newest = self._newest.after(change, self._world)
        since = self._newest.state.tick - self._asked_at
        if isinstance(change, Joined | Left) or not 0 <= since < self._every_ticks:
            self._ask()

    def _ask(self, last: bool = False) -> None:
        with self._changed:
            self._due, self._closing = self._newest, last
            self._asked_at = self._due.state.tick
            self._changed.notify()

    def _work(self) -> None:
        clear_scratch(self._path)
        failing = last = False
        while not last:
            with self._changed:
                self._changed.wait_for(lambda: self._due is not None)
                due, last, self._due = self._due, self._closing, None
                promised, self._promised = self._promised, []
            assert due is not None
            try:
                self._check_replaceable()
                saves.write(self._path, *due)
                self._claim.renew()
            except GreylightError as error:
                if last:
                    self._warn(f"The game's last moments were not saved. {error}")
                elif not failing:
                    self._warn(f"Autosave failed, and will keep trying. {error}")
                failing = True
                for outcome in promised:
                    outcome.set_exception(error)
            else:
                failing = False
                for outcome in promised:
                    outcome.set_result(None)

    def _check_replaceable(self) -> None:
        """Only a save is saved over: never a level, a rules file or a recording."""
        path = self._path
        with reading(path):
            if not path.exists():
                return
            is_save = path.is_file() and _start_of(path) in (saves.SIGNATURE, b"")
            is_writable = path.stat().st_mode & stat.S_IWUSR  # which replacing it would not heed
        if not is_save:
            raise GreylightError(
                f"{path}: this exists and is not a Greylight save. Save to another."
            )
        if not is_writable:
            raise GreylightError(f"{path}: this is read-only. Play a writable copy of it.")
        if not self._claim.renew():
            raise GreylightError(
                f"{path}: another game is saving to this. Stop that one, or save to another file."
            )


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(saves.SIGNATURE))
