"""Names the fields in which a simulation has left its recording."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

import msgspec

from greylight.world.inputs import Input
from greylight.world.replay.checks import WORLD, encode, value_of
from greylight.world.replay.entries import Check, Layout
from greylight.world.state import Player, State

_MAX_SHOWN_CHARACTERS = 200


@dataclass(frozen=True)
class Difference:
    """`tick` is the world's after the step, join or leave that first went another way."""

    tick: int
    owner: str  # a player's name, or `WORLD`
    field: str
    recorded: str | None  # None where only its checksum was kept
    simulated: str | None
    group: str = "players"

    @property
    def path(self) -> str:
        """Such as `players["ada"].position`."""
        if self.owner == WORLD:
            return "game.state" if self.field == "memory" else self.field
        return f"{self.group}[{json.dumps(self.owner, ensure_ascii=False)}].{self.field}"


def in_inputs(
    tick: int, recorded: Mapping[str, Input], chosen: Mapping[str, Input]
) -> Iterator[Difference]:
    """Where bots chose otherwise."""
    for name, command in recorded.items():
        for field in (field.name for field in fields(Input)):
            was, now = getattr(command, field), getattr(chosen.get(name), field, None)
            if was != now:
                yield Difference(tick, name, field, repr(was), repr(now), "inputs")


def in_checks(
    recorded: Check, simulated: Check, layout: Layout, before: State, after: State
) -> Iterator[Difference]:
    """`before` is the last state that agreed, so it holds what the recording left unchanged."""

    def differs(owner: str, field: str, was: str | None) -> Difference:
        return Difference(after.tick, owner, field, was, shown_in(after, owner, field))

    summed = [(player.name, field) for player in after.players for field in layout.summed]
    for index, (owner, field) in enumerate([*summed, (WORLD, "trail")]):
        pair = slice(2 * index, 2 * index + 2)
        if recorded.sums[pair] != simulated.sums[pair]:
            yield differs(owner, field, None)
    old, new = ({(o, f): value for o, f, value in c.changed} for c in (recorded, simulated))
    for owner, field in old | new:
        if (owner, field) not in old:
            yield differs(owner, field, shown_in(before, owner, field))
        elif old[owner, field] != new.get((owner, field)):
            yield differs(owner, field, _shown_packed(field, old[owner, field]))
    if recorded.sums == simulated.sums and recorded.crc != simulated.crc:
        yield Difference(after.tick, WORLD, "players", None, None)  # a 16-bit sum missed it


def in_states(recorded: State, simulated: State) -> Iterator[Difference]:
    places = [(p.name, field) for p in recorded.players for field in Player.__struct_fields__]
    for owner, field in places + [(WORLD, field) for field in State.__struct_fields__]:
        if encode(value_of(recorded, owner, field)) != encode(value_of(simulated, owner, field)):
            was, now = shown_in(recorded, owner, field), shown_in(simulated, owner, field)
            yield Difference(recorded.tick, owner, field, was, now)


def shown_in(state: State, owner: str, field: str) -> str | None:
    return _shown_packed(field, encode(value_of(state, owner, field)))


def _shown_packed(field: str, packed: bytes | int) -> str | None:
    if isinstance(packed, int):
        return None
    try:
        value: Any = msgspec.msgpack.decode(packed)
        if field == "memory":
            value = msgspec.msgpack.decode(value or b"\x80")
        text = "{} marks, checksum {:08x}".format(*value) if field == "marks" else repr(value)
    except (msgspec.DecodeError, ValueError, TypeError, IndexError, RecursionError, OverflowError):
        return None
    return text if len(text) <= _MAX_SHOWN_CHARACTERS else text[:_MAX_SHOWN_CHARACTERS] + "..."
