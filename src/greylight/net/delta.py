"""From one `View` to the next in a few hundred bytes, and bullet marks as they are sent.

Tables go as differences, with the first bytes of all their numbers together, then the second
bytes, and so on. That leaves long runs of zeros, which zlib removes.
"""

import zlib
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta, Struct

from greylight.arrays import Array
from greylight.limits import MAX_HOLES, MAX_PLAYERS, MAX_STRAY_M
from greylight.net import protocol
from greylight.net.protocol import Dropped, Ids, Line, Why, need
from greylight.net.view import SETS, View
from greylight.wording import printable
from greylight.world import marks
from greylight.world.holes import is_possible
from greylight.world.live import MAX_NEWS
from greylight.world.state import Count, Hole

_MARK = np.dtype([("id", "<u4"), ("position", "<f4", 3), ("normal", "<f4", 3)])  # as it is drawn
_NOTHING = View()


class _Delta(Struct, frozen=True, array_like=True, omit_defaults=True):
    tick: Count
    since: Count | None  # the tick of the view that it changes; None starts from nothing
    names: Annotated[tuple[Line, ...], Meta(max_length=MAX_PLAYERS)] | None
    flips: tuple[Ids, Ids, Ids, Ids, Ids]  # what has entered or left each of `SETS`
    news: Annotated[tuple[Line, ...], Meta(max_length=MAX_NEWS)] | None
    winner: Line | None
    goal: Line | None
    first_mark: Count
    marks: bytes
    players: bytes
    sliders: bytes
    old_holes: Count = 0  # how many stay
    holes: Annotated[tuple[Hole, ...], Meta(max_length=MAX_HOLES)] = ()


class Decoded(NamedTuple):
    view: View
    first_mark: int
    marks: bytes  # for `unpacked_marks`


_DECODER = msgspec.msgpack.Decoder(_Delta)


def encode(old: View | None, new: View, first_mark: int, new_marks: bytes = b"") -> bytes:
    base = old or _NOTHING
    a, b, c, d, e = (tuple(sorted(getattr(base, name) ^ getattr(new, name))) for name in SETS)
    kept = len(base.holes) if new.holes[: len(base.holes)] == base.holes else 0
    delta = _Delta(
        new.tick,
        None if old is None else old.tick,
        None if new.names == base.names else new.names,
        (a, b, c, d, e),
        None if new.news == base.news else new.news,
        new.winner,
        None if new.goal == base.goal else new.goal,
        first_mark,
        new_marks,
        _difference(base.players, new.players),
        _difference(base.sliders, new.sliders),
        kept,
        new.holes[kept:],
    )
    return zlib.compress(protocol.encode(delta))


def decode(old: View | None, data: bytes) -> Decoded:
    """The view is well formed. Whether it suits the level is for an `Inspector` to say."""
    delta = protocol.decode(_DECODER, protocol.inflated(data))
    if delta.since != (None if old is None else old.tick):
        raise Dropped(Why.STALLED, "an update is missing")
    need(old is None or delta.tick > old.tick, "time runs backward")
    base = old or _NOTHING
    sets = {
        name: getattr(base, name) ^ frozenset(ids) if ids else getattr(base, name)
        for name, ids in zip(SETS, delta.flips, strict=True)
    }
    view = View(
        delta.tick,
        base.names if delta.names is None else delta.names,
        _sum(base.players, delta.players),
        _sum(base.sliders, delta.sliders),
        **sets,
        news=base.news if delta.news is None else tuple(map(printable, delta.news)),
        winner=delta.winner and printable(delta.winner, " "),
        goal=base.goal if delta.goal is None else printable(delta.goal, " "),
        holes=base.holes[: delta.old_holes] + delta.holes,
    )
    need(
        len(view.holes) <= MAX_HOLES and is_possible(delta.holes, MAX_STRAY_M),
        "a hole is out of range",
    )
    return Decoded(view, delta.first_mark, delta.marks)


def _difference(old: Array, new: Array) -> bytes:
    change = new - old if len(old) == len(new) else new
    folded = (change << 1) ^ (change >> 63)  # small numbers of either sign get zero high bytes
    return folded.astype("<i8").view(np.uint8).reshape(*new.shape, 8).T.tobytes()


def _sum(old: Array, data: bytes) -> Array:
    columns = old.shape[1]
    rows, rest = divmod(len(data), 8 * columns)
    need(rest == 0, "a table is cut short")
    planes = np.frombuffer(data, np.uint8).reshape(8, columns, rows)
    folded = planes.T.copy().view("<i8").reshape(rows, columns)
    change = (folded >> 1) ^ -(folded & 1)
    return old + change if len(old) == rows else change


def packed_marks(pages: tuple[bytes, ...], start: int, stop: int) -> bytes:
    """It touches only the pages that hold them."""
    last_page = stop * marks.RECORD.itemsize // marks.PAGE_BYTES
    chosen = marks.records(pages[: last_page + 1], start)[: stop - start]
    return chosen.astype(_MARK).view(np.uint8).reshape(-1, _MARK.itemsize).T.tobytes()


def unpacked_marks(data: bytes) -> Array:
    """An array of `marks.RECORD`."""
    count, rest = divmod(len(data), _MARK.itemsize)
    need(rest == 0, "marks are cut short")
    planes = np.frombuffer(data, np.uint8).reshape(_MARK.itemsize, count)
    found = np.frombuffer(planes.T.tobytes(), _MARK)
    with np.errstate(invalid="ignore"):
        near = (abs(found["position"]) <= MAX_STRAY_M).all() and (
            abs(found["normal"]) <= 1.001
        ).all()
    need(near, "a mark is out of range")
    return found.astype(marks.RECORD)
