"""What a replay's chunks hold, in MessagePack. Later releases may only add optional fields."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct
from msgspec.structs import replace

from greylight.arrays import Vec3
from greylight.world.inputs import Input
from greylight.world.mind import Mind
from greylight.world.replay.chunks import Chunk, Damaged
from greylight.world.state import Count, Player, State

T = TypeVar("T")
Text = Annotated[str, Meta(max_length=1_024)]
Names = Annotated[tuple[Text, ...], Meta(max_length=256)]


class Layout(Struct, frozen=True):
    """The fields that each `Check` covers, by name, so that it outlives changes to `State`."""

    summed: Names  # of a player: those that change in most ticks
    player: Names  # the rest of a player's
    world: Names


class Header(Struct, frozen=True):
    simulation: int
    layout: Layout
    rules: Text | None = None  # the name of the rules file that was running
    rules_fingerprint: Text | None = None  # its SHA-256


class Stored(Struct, frozen=True):
    state: Raw  # a `State` without its marks
    marks: Count  # how many it has
    digest: Text


class Check(Struct, frozen=True, array_like=True):
    """What one change did to the state. `checks.py` makes and compares them."""

    crc: int  # CRC-32 of all that `sums` covers
    sums: bytes  # a CRC-16 of each summed field of each player, and one of the trail
    changed: list[tuple[Text, Text, bytes | int]]  # player or "", field, value or its CRC-32


Command = tuple[float, float, float, float, bool, bool, bool, int]  # an `Input`'s fields


class Join(Struct, frozen=True, array_like=True, tag=0):
    name: Text
    at: Vec3 | None
    toward: Vec3 | None
    bot: bool
    check: Check


class Leave(Struct, frozen=True, array_like=True, tag=1):
    name: Text
    park: bool
    check: Check


class Step(Struct, frozen=True, array_like=True, tag=2):
    inputs: dict[str, Command]
    bot_inputs: dict[str, Command]
    check: Check


class Move(Struct, frozen=True, array_like=True, tag=3):
    name: Text
    at: Vec3
    yaw: float
    check: Check


def commands(inputs: Mapping[str, Input]) -> dict[str, Command]:
    return {
        name: (i.forward, i.strafe, i.turn, i.pitch, i.jump, i.fire, i.use, i.lag)
        for name, i in inputs.items()
    }


def inputs_of(commands: Mapping[str, Command]) -> dict[str, Input]:
    return {name: Input(*command) for name, command in commands.items()}


def decoded(chunk: Chunk, shape: type[T]) -> T:
    return _decoded(chunk.body(), shape)


def state_of(stored: Stored) -> State:
    """A state from any release, less its marks.

    Fields that `State` has gained take their defaults. Where that is not enough, fields that it
    has lost are dropped and bots forget their plans, which a replay can do without.
    """
    try:
        return _decoded(stored.state, State)
    except Damaged:
        fields = _known(_decoded(stored.state, dict[str, Any]), State)
    try:
        for group in ("players", "away"):
            listed = msgspec.convert(fields.get(group, ()), list[dict[str, Any]])
            fields[group] = [_player_of(player) for player in listed]
    except msgspec.ValidationError as error:
        raise Damaged(f"{error!s:.200}") from None
    return _decoded(msgspec.msgpack.encode(fields), State)


def _player_of(fields: dict[str, Any]) -> Player:
    player = msgspec.convert(_known(fields, Player) | {"mind": None}, Player)
    return player if fields.get("mind") is None else replace(player, mind=Mind())


def _known(fields: dict[str, Any], shape: type[Struct]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name in shape.__struct_fields__}


def _decoded(data: bytes | Raw, shape: type[T]) -> T:
    try:
        return msgspec.msgpack.decode(data, type=shape)
    except (msgspec.DecodeError, ValueError, RecursionError, TypeError, OverflowError) as error:
        raise Damaged(f"{error!s:.200}") from None
