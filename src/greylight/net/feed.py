"""What a host makes once for all its state-only clients: the packed level, and each update."""

import secrets
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

from greylight.errors import GreylightError
from greylight.level import parcel_look, parcel_shape
from greylight.level.value import Level
from greylight.net import delta
from greylight.net.protocol import Offer, Part
from greylight.net.view import View, view_of
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.world import marks
from greylight.world.live import Live
from greylight.world.state import Player


@dataclass(frozen=True, eq=False)
class Cargo:
    """A level, packed."""

    level: Level
    offer: Offer
    parts: tuple[bytes, ...]


@dataclass(frozen=True, eq=False)
class Bulletin:
    """One tick's news. It is immutable, so the connections read it on their own thread."""

    view: View
    shared: bytes  # the change since the last bulletin
    pages: tuple[bytes, ...]  # of all marks
    fresh: range  # the numbers of the marks in `shared`
    players: Mapping[str, Player]
    poses: Mapping[str, PlayerPose]

    @cached_property
    def whole(self) -> bytes:
        """In place of `shared`, for a client that has had no bulletin. It holds no marks."""
        return delta.encode(None, self.view, self.fresh.stop)


class Feed:
    def __init__(self, on_warning: Callable[[str], None]) -> None:
        self.game = secrets.token_hex(8)
        self._on_warning = on_warning
        self._last: Bulletin | None = None
        self._cargo: Cargo | None = None
        self._packing = threading.Lock()

    def bulletin(self, live: Live, snapshot: Snapshot) -> Bulletin:
        view, count, last = view_of(live, snapshot), marks.count(snapshot.marks), self._last
        fresh = range(last.fresh.stop if last else count, count)
        packed = delta.packed_marks(snapshot.marks, fresh.start, fresh.stop) if fresh else b""
        shared = delta.encode(last.view if last else None, view, fresh.start, packed)
        poses = {pose.name: pose for pose in snapshot.players}
        self._last = Bulletin(view, shared, snapshot.marks, fresh, dict(live.players), poses)
        return self._last

    def pause(self) -> None:
        """Nobody is listening, so the next bulletin need not follow from the last."""
        self._last = None

    def cargo(self, level: Level) -> Cargo:
        """Slow for a large level, so not for the tick's thread or the connections'."""
        with self._packing:
            last = self._cargo
            if last is not None and last.level is level:
                return last
            shape = last.parts[0] if last else parcel_shape.pack(level)
            try:
                look, pictures = parcel_look.pack(level)
            except GreylightError as error:
                self._on_warning(f"Guests who draw for themselves get the default look. {error}")
                look, pictures = parcel_look.pack(replace(level, style=None, choices=()))
            listed = [last.offer.parts[0] if last else _part(shape), *map(_part, (look, *pictures))]
            self._cargo = Cargo(level, Offer(tuple(listed)), (shape, look, *pictures))
            return self._cargo


def _part(data: bytes) -> Part:
    return Part(sha256(data).digest(), len(data))
