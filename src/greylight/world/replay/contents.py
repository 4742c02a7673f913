"""What a replay holds and where, learnt in one pass over its chunks."""

from dataclasses import dataclass, field
from typing import BinaryIO

from greylight.world import sanity
from greylight.world.replay.chunks import Chunk, Cut, Damaged, Kind, read_chunk
from greylight.world.replay.entries import (
    Join,
    Leave,
    Move,
    Stored,
    decoded,
    state_of,
)


@dataclass
class Presence:
    """When one player was in play."""

    bot: bool
    spans: list[range] = field(default_factory=list)  # of ticks, each after its joins and leaves


class Contents:
    def __init__(self, file: BinaryIO) -> None:
        """Reads to the end. It checksums all, but unpacks only the first state and the roster."""
        self.players: dict[str, Presence] = {}
        self.cut = False
        self.damage: str | None = None
        self.keyframes: list[tuple[int, int]] = []  # tick and place in the file
        self.mark_places: list[int] = []
        self.edit_places: list[int] = []  # of the first piece of each edited level
        self._patch_place: int | None = None
        self._since: dict[str, int] = {}
        try:
            while True:
                self.end = file.tell()
                chunk = read_chunk(file)
                if chunk.kind is Kind.END and self.keyframes:
                    break
                self._index(chunk, self.end)
        except (Cut, Damaged) as stop:
            if not self.keyframes:
                raise
            self.cut = True
            if isinstance(stop, Damaged):
                self.damage = f"at byte {self.end:,}, where {stop}"
        self.end = self._patch_place or self.end  # an edit that was cut off is none
        for name, since in self._since.items():
            self.players[name].spans.append(range(since, self.last_tick + 1))

    def _index(self, chunk: Chunk, place: int) -> None:
        if chunk.kind in (Kind.MARKS, Kind.KEPT) and self._patch_place is None:
            self.mark_places.append(place)
            return
        if not self.keyframes:
            self.last_tick: int = chunk.tick
            for player in state_of(decoded(expected(chunk, Kind.STATE), Stored)).players:
                self._arrive(player.name, player.bot)
        is_now, in_edit = chunk.tick == self.last_tick, self._patch_place is not None
        in_order = {
            Kind.TICKS: chunk.tick > self.last_tick and not in_edit,
            Kind.STATE: is_now and not in_edit,
            Kind.ROSTER: is_now and not in_edit,
            Kind.PATCH: is_now,
            Kind.EDIT: is_now and in_edit,
        }
        if not in_order.get(chunk.kind):
            raise Damaged("a chunk is out of order")
        self.last_tick = chunk.tick
        if chunk.kind is Kind.STATE:
            self.keyframes.append((chunk.tick, place))
        elif chunk.kind is Kind.PATCH:
            self._patch_place = self._patch_place or place
        elif self._patch_place:
            self.edit_places.append(self._patch_place)
            self._patch_place = None
        elif chunk.kind is Kind.ROSTER:
            entry = roster(chunk)
            if isinstance(entry, Join):
                self._arrive(entry.name, entry.bot)
            elif isinstance(entry, Leave) and entry.name in self._since:
                span = range(self._since.pop(entry.name), chunk.tick)
                self.players[entry.name].spans.append(span)

    def _arrive(self, name: str, bot: bool) -> None:
        if not sanity.is_name(name):
            raise Damaged("a player has no proper name")
        self.players.setdefault(name, Presence(bot))
        self._since[name] = self.last_tick


def expected(chunk: Chunk, kind: Kind) -> Chunk:
    if chunk.kind is not kind:
        raise Damaged("a chunk is out of order")
    return chunk


def roster(chunk: Chunk) -> Join | Leave | Move:
    return decoded(chunk, Join | Leave | Move)  # type: ignore[arg-type]
