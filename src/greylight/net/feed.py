"""What a host makes once for all its state-only clients: the packed level, and each update."""

import secrets
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

from greylight.errors import GreylightError
from greylight.level.parcel import looks
from greylight.level.parcel.patches import Shape, patch
from greylight.level.value import Level
from greylight.net import delta
from greylight.net.protocol import Offer, Part
from greylight.net.view import View, view_of
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.world import marks
from greylight.world.live import Live
from greylight.world.state import Player


@dataclass(frozen=True, eq=False)
class Showing:
    """The level as guests should draw it."""

    level: Level
    edition: int = 0  # how many edits it has had. A change of look is none


@dataclass(frozen=True, eq=False)
class Cargo:
    """A level, packed."""

    showing: Showing
    shape: Shape
    offer: Offer
    parts: tuple[bytes, ...]


@dataclass(frozen=True, eq=False)
class Bulletin:
    """One tick's news. It is immutable, so the connections read it on their own thread."""

    edition: int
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
        self._cargoes: dict[bytes | None, Cargo] = {}  # of one showing, by `Offer.base`
        self._packing = threading.Lock()

    def bulletin(self, live: Live, snapshot: Snapshot, edition: int = 0) -> Bulletin:
        view, count, last = view_of(live, snapshot), marks.count(snapshot.marks), self._last
        last = last if last and last.edition == edition else None
        fresh = range(last.fresh.stop if last else count, count)
        packed = delta.packed_marks(snapshot.marks, fresh.start, fresh.stop) if fresh else b""
        shared = delta.encode(last.view if last else None, view, fresh.start, packed)
        poses = {pose.name: pose for pose in snapshot.players}
        players = dict(live.players)
        self._last = Bulletin(edition, view, shared, snapshot.marks, fresh, players, poses)
        return self._last

    def pause(self) -> None:
        """Nobody is listening, so the next bulletin need not follow from the last."""
        self._last = None

    def cargo(self, showing: Showing, held: Cargo | None = None) -> Cargo:
        """For a guest who has the cargo `held`. Too slow for the tick's or a socket's thread."""
        with self._packing:
            base = held.shape.label if held else None
            last = next(iter(self._cargoes.values()), None)
            if last and last.showing is showing:
                if base in self._cargoes:
                    return self._cargoes[base]
                look, listed = last.parts[1:], last.offer.parts[1:]
            else:
                look, self._cargoes = self._look(showing.level), {}
                listed = tuple(map(_part, look))
            is_same = last is not None and last.showing.edition == showing.edition
            shape = last.shape if last and is_same else Shape.of(showing.level)
            first = patch(held.shape, shape) if held else shape.packed
            offer = Offer((_part(first), *listed), showing.edition, shape.label, base)
            self._cargoes[base] = Cargo(showing, shape, offer, (first, *look))
            return self._cargoes[base]

    def _look(self, level: Level) -> tuple[bytes, ...]:
        try:
            look, pictures = looks.pack(level)
        except GreylightError as error:
            self._on_warning(f"Guests who draw for themselves get the default look. {error}")
            look, pictures = looks.pack(replace(level, style=None, choices=()))
        return look, *pictures


def _part(data: bytes) -> Part:
    return Part(sha256(data).digest(), len(data))
