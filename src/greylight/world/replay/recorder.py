"""Records all that is done to a world."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from msgspec import Raw
from msgspec.structs import replace

from greylight.files import FilePath
from greylight.level.look import followed, look_of, with_look
from greylight.level.value import Level
from greylight.world import marks, saves
from greylight.world.changes import Change, Edited, Joined, Left, Moved, Stepped
from greylight.world.replay.appender import Appender, Entry, check_new
from greylight.world.replay.checks import LAYOUT, Checker, encode
from greylight.world.replay.chunks import MAX_CHUNK_BYTES, Kind
from greylight.world.replay.editions import Kept, Packer, kept
from greylight.world.replay.entries import Header, Join, Leave, Move, Step, Stored, commands
from greylight.world.state import SIMULATION, TICKS_PER_S, State
from greylight.world.world import World, watching

FLUSH_TICKS = TICKS_PER_S  # the most that a crash loses
STORE_TICKS = 4 * TICKS_PER_S  # the longest that a seek simulates, or that changed rules can drift
_PIECE_BYTES = 64 * marks.PAGE_BYTES  # of a level, marks or ticks: far below a chunk's limit


class Recorder:
    """Records from the state that the world has on entry. Enter and leave it between ticks.

    `on_warning` may be called on any thread. `level` is the world's level with another look, to
    be stored in its place.
    """

    def __init__(
        self,
        world: World,
        path: FilePath,
        on_warning: Callable[[str], object],
        level: Level | None = None,
    ) -> None:
        self._world, self._path, self._warn = world, Path(path), on_warning
        self._level, self._played, self._packer = level or world.level, world.level, Packer()
        self._steps: list[Raw] = []
        self._step_bytes = 0
        self._marks_stored: tuple[bytes, ...] = ()
        self._stopped = False
        self._exits = ExitStack()
        check_new(self._path)

    def __enter__(self) -> Self:
        self._state = self._world.state
        self._checker = Checker(LAYOUT, self._state)
        self._file = Appender(self._path, self._opening(self._level, self._state.tick), self._warn)
        self._exits.callback(self._file.close)
        self._store()
        self._exits.callback(self._finish)
        self._exits.enter_context(watching(self._world, self._hear))
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def _opening(self, level: Level, tick: int) -> Iterator[Entry]:
        header = Header(SIMULATION, LAYOUT)
        if rules := self._world.rules:
            header = replace(header, rules=rules.name, rules_fingerprint=rules.fingerprint)
        yield Kind.HEADER, tick, encode(header)
        yield from self._parcel(Kind.LEVEL, level, tick)

    def _parcel(self, kind: Kind, level: Level, tick: int) -> Iterator[Entry]:
        """A generator, so that the packing is left to the writing thread."""
        for piece in _pieces(self._packer.pack(level)):
            yield kind, tick, piece

    def _hear(self, change: Change) -> None:
        if self._stopped or self._file.gave_up:
            return
        state = self._world.state
        if state.tick != self._state.tick + isinstance(change, Stepped):
            self._stop("the world was put back, or on, to another tick")
        elif self._file.full:
            self._stop("the disk has fallen too far behind")
        elif isinstance(change, Stepped):
            self._add_step(change, state)
        elif isinstance(change, Edited):
            self._add_edit(change.level, state)
        else:
            self._add_roster(change, state)

    def _add_step(self, change: Stepped, state: State) -> None:
        check = self._checker.check(state)
        step = encode(Step(commands(change.inputs), commands(change.bot_inputs), check))
        self._steps.append(Raw(step))
        self._step_bytes += len(step)
        self._state = state
        if state.tick - self._stored.tick >= STORE_TICKS:
            self._store()
        elif len(self._steps) >= FLUSH_TICKS or self._step_bytes > _PIECE_BYTES:
            self._flush()

    def _add_roster(self, change: Joined | Left | Moved, state: State) -> None:
        self._flush()
        check, self._state = self._checker.check(state), state
        entry: Join | Leave | Move
        match change:
            case Joined():
                entry = Join(change.name, change.at, change.toward, change.bot, check)
            case Left():
                entry = Leave(change.name, change.park, check)
            case Moved():
                entry = Move(change.name, change.at, change.yaw, check)
        self._file.add(Kind.ROSTER, state.tick, encode(entry))

    def _add_edit(self, level: Level, state: State) -> None:
        self._flush()
        look = followed(look_of(self._level), look_of(self._played), look_of(level))
        self._level, self._played, self._state = with_look(level, look), level, state
        self._file.add_later(self._parcel(Kind.PATCH, self._level, state.tick))
        self._file.add(Kind.EDIT, state.tick, encode(self._checker.check(state)))

    def _flush(self) -> None:
        if self._steps:
            self._file.add(Kind.TICKS, self._state.tick, encode(self._steps))
            self._steps, self._step_bytes = [], 0

    def _store(self) -> None:
        self._flush()
        state = self._stored = self._state
        if marks.begins(state.marks, self._marks_stored):
            for entry in _added_marks(state, marks.count(self._marks_stored)):
                self._file.add(*entry)
        else:
            self._file.add_later(_edited_marks(state, self._marks_stored))
        self._marks_stored = state.marks
        bare = Raw(encode(replace(state, marks=())))
        stored = Stored(bare, marks.count(state.marks), saves.digest(state))
        self._file.add(Kind.STATE, state.tick, encode(stored))

    def _stop(self, cause: str) -> None:
        self._finish()
        self._warn(f"{self._path}: the recording ends at tick {self._state.tick:,}: {cause}.")

    def _finish(self) -> None:
        if not self._stopped:
            self._stopped = True
            if self._stored is not self._state:
                self._store()
            self._file.add(Kind.END, self._state.tick, b"")


def _added_marks(state: State, start: int) -> Iterator[Entry]:
    for piece in _pieces(marks.records(state.marks, start).tobytes()):
        yield Kind.MARKS, state.tick, piece


def _edited_marks(state: State, before: tuple[bytes, ...]) -> Iterator[Entry]:
    if len(body := encode(kept(before, state.marks))) < MAX_CHUNK_BYTES // 2:
        yield Kind.KEPT, state.tick, body
    else:
        yield Kind.KEPT, state.tick, encode(Kept())
        yield from _added_marks(state, 0)


def _pieces(data: bytes) -> Iterator[bytes]:
    return (data[at : at + _PIECE_BYTES] for at in range(0, len(data), _PIECE_BYTES))
