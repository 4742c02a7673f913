"""Opens a replay. Past its `Contents`, it is read as it is played."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from greylight.errors import GreylightError
from greylight.files import FilePath, check_is_file, reading
from greylight.level import parcel
from greylight.level.value import Level
from greylight.limits import MAX_SAVE_BYTES
from greylight.world import marks
from greylight.world.replay.chunks import Chunk, Cut, Damaged, Kind, read_chunk, read_first_line
from greylight.world.replay.contents import Contents, expected, roster
from greylight.world.replay.editions import Kept, Unpacker, marks_after
from greylight.world.replay.entries import (
    Check,
    Header,
    Join,
    Leave,
    Move,
    Step,
    Stored,
    decoded,
    state_of,
)
from greylight.world.state import TICK_S, State


@dataclass(frozen=True)
class Keyframe:
    state: State
    digest: str  # as the release that recorded it made it
    level: Level


@dataclass(frozen=True)
class Edit:
    level: Level
    check: Check


Entry = Keyframe | Edit | Join | Leave | Move | Step


class Replay:
    """Nothing in a replay is code, and nothing in it names a file that is opened."""

    def __init__(self, path: FilePath) -> None:
        self.path = Path(path)
        with self._opened() as file:
            read_first_line(file, self.path)
            self.header = decoded(expected(read_chunk(file), Kind.HEADER), Header)
            self._level_place = file.tell()
            packed = _read_parcel(file, Kind.LEVEL)
            self._contents = contents = Contents(file)
        self.players, self.last_tick = contents.players, contents.last_tick
        self.cut = contents.cut
        """Whether it stops short of its end, as after a crash or while it is being recorded."""
        self.damage = contents.damage
        """Why its later part cannot be read, if it cannot."""
        self.level = parcel.unpack(packed, str(self.path))
        """As it was at the start."""

    @property
    def edits(self) -> int:
        """How many times the level changed."""
        return len(self._contents.edit_places)

    def last_level(self) -> Level:
        with self._opened() as file:
            return self._unpacker(file, self._contents.end).level() if self.edits else self.level

    @property
    def first_tick(self) -> int:
        return self._contents.keyframes[0][0]

    @property
    def seconds(self) -> float:
        return (self.last_tick - self.first_tick) * TICK_S

    @property
    def warnings(self) -> list[str]:
        end = f"plays up to tick {self.last_tick:,}, at {self.seconds:.1f} s"
        if self.damage:
            return [f"{self.path}: the recording is damaged {self.damage}. It {end}."]
        return [f"{self.path}: the recording was cut off. It {end}."] if self.cut else []

    def entries(self, tick: int | None = None) -> Iterator[Entry]:
        """The last stored state that is no later than `tick`, or the first, and all after it."""
        contents = self._contents
        passed = 0 if tick is None else bisect_right(contents.keyframes, tick, key=itemgetter(0))
        start = contents.keyframes[max(passed - 1, 0)][1]
        pages: tuple[bytes, ...] = ()
        with self._opened() as file:
            for place in contents.mark_places[: bisect_right(contents.mark_places, start)]:
                file.seek(place)
                pages = _with_marks(pages, read_chunk(file))
            unpacker, level = self._unpacker(file, start), self.level
            if contents.edit_places and contents.edit_places[0] < start:
                level = unpacker.level()
            file.seek(start)
            while (place := file.tell()) < contents.end:
                chunk = read_chunk(file)
                if chunk.kind is Kind.PATCH:
                    file.seek(place)
                    unpacker.edit(_read_parcel(file, Kind.PATCH))
                elif chunk.kind is Kind.EDIT:
                    level = unpacker.level()
                    yield Edit(level, decoded(chunk, Check))
                elif chunk.kind in (Kind.MARKS, Kind.KEPT):
                    pages = _with_marks(pages, chunk)
                elif chunk.kind is Kind.STATE:
                    yield _keyframe(chunk, pages, level)
                elif chunk.kind is Kind.ROSTER:
                    yield roster(chunk)
                elif chunk.kind is Kind.TICKS:
                    yield from decoded(chunk, list[Step])

    def damaged(self, cause: str) -> GreylightError:
        return GreylightError(f"{self.path}: the recording is damaged: {cause}. Use another copy.")

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        path = self.path
        try:
            with reading(path):
                check_is_file(path)
                with path.open("rb") as file:
                    yield file
        except Cut:
            raise GreylightError(
                f"{path}: the recording was cut off before its first tick, so nothing plays."
            ) from None
        except Damaged as error:
            raise self.damaged(str(error)) from None

    def _unpacker(self, file: BinaryIO, end: int) -> Unpacker:
        """With the edits that come before a place in the file."""
        file.seek(self._level_place)
        unpacker = Unpacker(_read_parcel(file, Kind.LEVEL), str(self.path))
        places = self._contents.edit_places
        for place in places[: bisect_right(places, end)]:
            file.seek(place)
            unpacker.edit(_read_parcel(file, Kind.PATCH))
        return unpacker


def _read_parcel(file: BinaryIO, kind: Kind) -> bytes:
    packed = bytearray(expected(read_chunk(file), kind).body())
    while True:
        place, chunk = file.tell(), read_chunk(file)
        if chunk.kind is not kind:
            file.seek(place)
            return bytes(packed)
        packed += chunk.body()
        # Its pieces are stored as they are, so a real level is never longer than its file.
        if len(packed) > min(file.tell(), parcel.MAX_PARCEL_BYTES):
            raise Damaged("its level is too large")


def _with_marks(pages: tuple[bytes, ...], chunk: Chunk) -> tuple[bytes, ...]:
    if len(pages) * marks.PAGE_BYTES > MAX_SAVE_BYTES:
        raise Damaged("it has too many marks")
    if chunk.kind is Kind.KEPT:
        if pages and len(pages[-1]) % marks.RECORD.itemsize:
            raise Damaged("its marks are cut short")
        return marks_after(pages, decoded(chunk, Kept))
    return marks.extended(pages, expected(chunk, Kind.MARKS).body())


def _keyframe(chunk: Chunk, pages: tuple[bytes, ...], level: Level) -> Keyframe:
    stored = decoded(chunk, Stored)
    state = state_of(stored)
    if state.tick != chunk.tick or stored.marks != marks.count(pages):
        raise Damaged("a stored state does not belong where it is")
    return Keyframe(replace(state, marks=pages), stored.digest, level)
