"""A whole level as plain data, for another machine or a replay. Whoever made it is not trusted.

A parcel is a line naming its version, the SHA-256 of the rest, and then `Parts` in MessagePack.
"""

import re
import tomllib
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256

import msgspec

from greylight.errors import GreylightError
from greylight.level.parcel import looks, packing, patches, unpacking
from greylight.level.parcel.index import MAX_SHAPE_BYTES
from greylight.level.parcel.streams import inflated
from greylight.level.value import Level
from greylight.wording import printable

VERSION = 1
MAX_PARCEL_BYTES = MAX_SHAPE_BYTES + looks.MAX_LOOK_BYTES
_HEADER = re.compile(rb"Greylight level (\d{1,6})\n")
_CHECKSUM_BYTES = 32


class Parts(msgspec.Struct, frozen=True):
    """Apart, so that a change of look need not carry the geometry or the pictures again."""

    shape: bytes
    look: bytes
    pictures: tuple[bytes, ...]


def pack(level: Level) -> bytes:
    """Without its notes and the names of its files, which tell of this machine."""
    look, pictures = looks.pack(level)
    return wrapped(Parts(packing.pack(level), look, tuple(pictures)))


def wrapped(parts: Parts) -> bytes:
    body = msgspec.msgpack.encode(parts)
    return b"Greylight level %d\n" % VERSION + sha256(body).digest() + body


def unpack(data: bytes, source: str) -> Level:
    """`source` says where the data came from, for errors. It may write files in the cache."""
    parts = unwrapped(data, source)
    pictures = {sha256(picture).digest(): picture for picture in parts.pictures}
    return dressed(bare(parts.shape, source), parts.look, pictures, source)


def unwrapped(data: bytes, source: str) -> Parts:
    header = _HEADER.match(data)
    if header and int(header[1]) > VERSION:
        raise GreylightError(
            f"{source}: its level is packed in version {int(header[1])}, and this Greylight reads "
            f"up to version {VERSION}. Upgrade Greylight."
        )
    with _blamed(source):
        if header is None or len(data) > MAX_PARCEL_BYTES:
            raise ValueError("it is not a packed level")
        body = memoryview(data)[header.end() + _CHECKSUM_BYTES :]
        if sha256(body).digest() != data[header.end() : header.end() + _CHECKSUM_BYTES]:
            raise ValueError("its checksum does not match")
        return msgspec.msgpack.decode(body, type=Parts)


class Lineage:
    """A parcel's shape, as one patch after another leaves it."""

    def __init__(self, shape: bytes, source: str) -> None:
        self._shape, self._is_inflated, self._source = shape, False, source

    def patch(self, data: bytes) -> None:
        with _blamed(self._source):
            old = self._shape if self._is_inflated else inflated(self._shape, MAX_SHAPE_BYTES)
            self._shape, self._is_inflated = patches.patched(old, data), True

    def level(self) -> Level:
        """With no style or choices."""
        with _blamed(self._source):
            return unpacking.unpack(self._shape, self._is_inflated)


def bare(shape: bytes, source: str) -> Level:
    """The level of a parcel's `shape`, with no style or choices."""
    return Lineage(shape, source).level()


def dressed(level: Level, look: bytes, pictures: Mapping[bytes, bytes], source: str) -> Level:
    """`level` in a parcel's `look`. The `pictures` are by their SHA-256."""
    with _blamed(source):
        return looks.unpack(level, look, pictures)


@contextmanager
def _blamed(source: str) -> Iterator[None]:
    try:
        yield
    except (
        ValueError, msgspec.DecodeError, tomllib.TOMLDecodeError, zlib.error, RecursionError
    ) as error:  # fmt: skip
        cause = printable(str(error)[:200], "?")
        raise GreylightError(f"{source}: its level is damaged: {cause}. Get it again.") from None
