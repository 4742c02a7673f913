"""What a replay keeps of every tick, so that a difference is traced to its tick and its field.

A whole state for each tick would be many times the size of the inputs, and one digest would name
no field. So the few fields that change in most ticks each leave a 16-bit sum, and every other
field leaves its value, but only when it changes.
"""

import struct
from binascii import crc32, crc_hqx
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any

import msgspec

from greylight.world import marks
from greylight.world.replay.entries import Check, Layout
from greylight.world.state import Player, State

MAX_VALUE_BYTES = 256  # a longer value is kept as its checksum
WORLD = ""  # in place of a player's name
_SUMMED = ("position", "velocity", "yaw", "pitch", "ground_y", "stride", "mind")
LAYOUT = Layout(
    summed=_SUMMED,
    player=tuple(name for name in Player.__struct_fields__ if name not in _SUMMED),
    world=tuple(name for name in State.__struct_fields__ if name not in ("tick", "trail")),
)
encode = msgspec.msgpack.encode
Values = tuple[Any, ...]


class Checker:
    """Follows one world from a state on. The recorder and the player each have one."""

    def __init__(self, layout: Layout, state: State) -> None:
        self.layout = layout
        self._summed, self._steady = _getter(layout.summed), _getter(layout.player)
        self._values = self._gather(state)

    def check(self, state: State) -> Check:
        """What has happened since the last state."""
        parts = [encode(value) for player in state.players for value in self._summed(player)]
        parts.append(encode(state.trail[-1:]))  # the rest of it was checked in earlier ticks
        sums = struct.pack(f"<{len(parts)}H", *[crc_hqx(part, 0) for part in parts])
        before, self._values = self._values, self._gather(state)
        changed = [
            entry
            for owner, values in self._values.items()
            if values != before.get(owner)
            for entry in self._changes(owner, before.get(owner), values)
        ]
        return Check(crc32(b"".join(parts)), sums, changed)

    def _gather(self, state: State) -> dict[str, Values]:
        values = {player.name: self._steady(player) for player in state.players}
        values[WORLD] = tuple([value_of(state, WORLD, name) for name in self.layout.world])
        return values

    def _changes(
        self, owner: str, old: Values | None, new: Values
    ) -> Iterator[tuple[str, str, bytes | int]]:
        for index, name in enumerate(self.layout.world if owner == WORLD else self.layout.player):
            if old is None or (old[index] is not new[index] and old[index] != new[index]):
                packed = encode(new[index])
                whole = len(packed) <= MAX_VALUE_BYTES and name != "away"
                yield owner, name, packed if whole else crc32(packed)


def value_of(state: State, owner: str, field: str) -> object:
    """A field as it is checked. The players stand as their names, and the marks as their count
    and a checksum. None for a player or a field that the state does not have.
    """
    if owner != WORLD:
        player = next((player for player in state.players if player.name == owner), None)
        return getattr(player, field, None) if field in Player.__struct_fields__ else None
    if field == "players":
        return [player.name for player in state.players]
    if field == "marks":
        return marks.count(state.marks), _newest_crc(state.marks)
    if field == "holes":
        return state.holes or None
    return getattr(state, field) if field in State.__struct_fields__ else None


def _newest_crc(pages: tuple[bytes, ...]) -> int:
    return crc32(pages[-1]) if pages else 0


def _getter(names: tuple[str, ...]) -> Callable[[Player], Values]:
    if len(names) > 1 and set(names) <= set(Player.__struct_fields__):
        return attrgetter(*names)
    known = Player.__struct_fields__
    return lambda player: tuple(getattr(player, name) if name in known else None for name in names)
