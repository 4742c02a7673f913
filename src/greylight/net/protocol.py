"""The messages between a host and a state-only guest: MessagePack, one to a WebSocket message.

    guest                               host
    Hello                         ─►
                                  ◄─    Welcome, Offer
    Want (what is not cached)     ─►
                                  ◄─    Piece ...
    Ready                         ─►
    Inputs ...                    ◄─►   Update ..., between them older Marks and newer Offers

Each edit of the level begins an edition. Its `Offer` has a patch in place of the shape, and its
first `Update` follows from nothing and comes only once the guest has the level.

The start of a `Hello` and the codes of `Why` are the same in every version.
"""

import struct
import zlib
from enum import IntEnum
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from greylight.arrays import Vec3
from greylight.level.parcel import MAX_PARCEL_BYTES
from greylight.level.parcel.looks import MAX_PICTURES
from greylight.limits import MAX_ENTITIES, MAX_LINE_CHARACTERS
from greylight.world.state import Amount, Count, Tick

VERSION = 3
UPDATE_TICKS = 3  # 21 updates a second, about Quake III's rate
INPUTS_AT_ONCE = 2  # halves the messages that the host must read, for 8 ms on average
MAX_HOST_BYTES = 2**20  # of one message
_MAX_INFLATED_BYTES = 4 * 2**20
MAX_GUEST_BYTES = 2_048
_GREETING = struct.Struct("<9sH")  # b"Greylight" and the version

Hash = Annotated[bytes, Meta(min_length=32, max_length=32)]
Line = Annotated[str, Meta(max_length=MAX_LINE_CHARACTERS)]
Token = Annotated[str, Meta(max_length=64)]
Ids = Annotated[tuple[Amount, ...], Meta(max_length=2 * MAX_ENTITIES)]
Kind = TypeVar("Kind")


class Why(IntEnum):
    """WebSocket close codes."""

    VERSION = 4001
    FULL = 4002
    REPLACED = 4003
    MALFORMED = 4004
    FLOODING = 4005
    STALLED = 4006
    UNSENDABLE = 4007  # the level


class Dropped(Exception):
    """The connection must end."""

    def __init__(self, why: Why, reason: str) -> None:
        super().__init__(reason)
        self.why, self.reason = why, reason


class _Message(Struct, frozen=True, array_like=True):
    pass


class Hello(_Message, frozen=True):
    name: Line
    token: Token | None


class Want(_Message, frozen=True, tag=1):
    """The answer to each `Offer`."""

    parts: bytes  # for each of its parts, 1 to have it sent


class Ready(_Message, frozen=True, tag=2):
    marks: Count  # how many of this game's and this edition's it has already
    edition: Count = 0


class Command(_Message, frozen=True):
    """An `Input`, with the tick at which its maker was seeing the others."""

    forward: float
    strafe: float
    turn: float
    pitch: float
    jump: bool
    fire: bool
    use: bool
    saw: Tick


class Inputs(_Message, frozen=True, tag=3):
    """With no commands, it is a sign of life."""

    heard: Count  # how many messages have come from the host, less its pulses
    first: Count = 0  # the number of the first command, from 1 on each connection
    commands: Annotated[tuple[Command, ...], Meta(max_length=16)] = ()


class Welcome(_Message, frozen=True, tag=11):
    name: Line
    token: Token
    game: Token  # differs if the host has started again


class Part(_Message, frozen=True):
    sha256: Hash
    size: Annotated[int, Meta(ge=1, le=MAX_PARCEL_BYTES)]


class Offer(_Message, frozen=True, tag=12):
    """The level's shape, its look and its pictures, in that order."""

    parts: Annotated[tuple[Part, ...], Meta(min_length=2, max_length=MAX_PICTURES + 2)]
    edition: Count = 0
    shape: Hash = bytes(32)  # a label: a guest who has this shape needs no first part
    base: Hash | None = None  # the label of the shape that the first part is a patch for


class Piece(_Message, frozen=True, tag=13):
    """The next bytes of the first part that is still wanted."""

    data: Annotated[bytes, Meta(min_length=1)]


class Marks(_Message, frozen=True, tag=14):
    start: Count
    deflated: bytes


class Status(_Message, frozen=True):
    """What only its own player knows, and seldom changes."""

    health: Amount
    ammo: Amount | None
    keys: Ids
    hit_at: Tick
    prompt: Line
    notice: Line
    home: Vec3
    home_yaw: float


class Own(_Message, frozen=True):
    """All that movement reads, exactly."""

    done: Count  # the number of the last command applied
    position: Vec3
    velocity: Vec3
    ground_y: float | None
    yaw: float
    pitch: float
    stride: float
    using: bool
    next_shot: Count


class Update(_Message, frozen=True, tag=15):
    shared: bytes  # from `delta.encode`: the same for every guest
    own: Own
    status: Status | None  # None: as before
    edition: Count = 0


class Pulse(_Message, frozen=True, tag=16):
    """A sign of life from a host that has nothing to say."""


FromGuest = Want | Ready | Inputs
FromHost = Welcome | Offer | Piece | Marks | Update | Pulse
FROM_GUEST: msgspec.msgpack.Decoder[FromGuest] = msgspec.msgpack.Decoder(FromGuest)
FROM_HOST: msgspec.msgpack.Decoder[FromHost] = msgspec.msgpack.Decoder(FromHost)
_HELLO = msgspec.msgpack.Decoder(Hello)
encode = msgspec.msgpack.encode


def decode(decoder: msgspec.msgpack.Decoder[Kind], data: bytes) -> Kind:
    try:
        return decoder.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise Dropped(Why.MALFORMED, "a message cannot be read") from None


def greeting(name: str, token: str | None) -> bytes:
    return _GREETING.pack(b"Greylight", VERSION) + encode(Hello(name, token))


def greeted(data: bytes) -> Hello:
    need(len(data) >= _GREETING.size and data.startswith(b"Greylight"), "there was no greeting")
    if (version := _GREETING.unpack_from(data)[1]) != VERSION:
        raise Dropped(Why.VERSION, f"the host speaks protocol {VERSION} and the guest {version}")
    return decode(_HELLO, data[_GREETING.size :])


def inflated(data: bytes) -> bytes:
    inflater = zlib.decompressobj()
    try:
        plain = inflater.decompress(data, _MAX_INFLATED_BYTES)
    except zlib.error:
        raise Dropped(Why.MALFORMED, "a message cannot be inflated") from None
    need(inflater.eof, "a message is too large, or cut short")
    return plain


def need(holds: object, fault: str) -> None:
    if not holds:
        raise Dropped(Why.MALFORMED, fault)
