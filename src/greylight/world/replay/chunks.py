"""A replay's framing: a line that names its version, then checksummed chunks, only ever added."""

import os
import re
import struct
import zlib
from enum import Enum
from pathlib import Path
from typing import BinaryIO, NamedTuple

from greylight.errors import GreylightError
from greylight.world import saves

VERSION = 2
FIRST_LINE = b"Greylight replay %d\n" % VERSION
MAX_CHUNK_BYTES = 16 * 2**20  # packed or unpacked: several times the largest state
_VERSION_LINE = re.compile(rb"Greylight replay (\d{1,6})\n")
_HEAD = struct.Struct("<cQII")  # kind, tick, the body's length, the body's CRC-32
_CRC = struct.Struct("<I")  # of the head, so that a damaged length is not mistaken for a cut
HEAD_BYTES = _HEAD.size + _CRC.size


class Kind(bytes, Enum):
    HEADER = b"H"
    LEVEL = b"L"  # a piece of the level's parcel
    PATCH = b"P"  # a piece of an edited level's parcel
    EDIT = b"C"  # the world goes over to that level
    KEPT = b"K"  # the marks that edits have left of those in the last stored state
    MARKS = b"M"  # those added since the last stored state
    STATE = b"S"
    ROSTER = b"R"  # a join, a leave or a move
    TICKS = b"T"
    END = b"E"


class Chunk(NamedTuple):
    kind: Kind
    tick: int  # the world's, after all that the chunk holds
    packed: bytes

    def body(self) -> bytes:
        unpacker = zlib.decompressobj()
        try:
            body = unpacker.decompress(self.packed, MAX_CHUNK_BYTES + 1)
        except zlib.error:
            raise Damaged("a chunk cannot be unpacked") from None
        if len(body) > MAX_CHUNK_BYTES:
            raise Damaged(f"a chunk unpacks to over {MAX_CHUNK_BYTES >> 20} MB")
        if not unpacker.eof:
            raise Damaged("a chunk cannot be unpacked")
        return body


class Cut(Exception):
    """The file stops before its last chunk, as it does after a crash."""


class Damaged(Exception):
    """The bytes are not those that were written. The argument says how that shows."""


def framed(kind: Kind, tick: int, body: bytes) -> bytes:
    is_parcel = kind in (Kind.LEVEL, Kind.PATCH)  # which is packed already
    packed = zlib.compress(body, 0 if is_parcel else 6)
    head = _HEAD.pack(kind.value, tick, len(packed), zlib.crc32(packed))
    return head + _CRC.pack(zlib.crc32(head)) + packed


def read_first_line(file: BinaryIO, path: Path) -> None:
    line = file.readline(32)
    found = _VERSION_LINE.fullmatch(line)
    if found is None and FIRST_LINE.startswith(line):
        raise Cut
    if found is None and line.startswith(saves.SIGNATURE):
        raise GreylightError(f"{path}: this is a save, not a replay. Open it with `play --save`.")
    if found is None:
        raise GreylightError(
            f"{path}: this is not a Greylight replay. Make one with `play --record FILE`."
        )
    if not 1 <= int(found[1]) <= VERSION:
        raise GreylightError(
            f"{path}: this is a replay of version {int(found[1])}, and this Greylight reads "
            f"up to version {VERSION}. Upgrade Greylight."
        )


def read_chunk(file: BinaryIO) -> Chunk:
    head = file.read(HEAD_BYTES)
    if len(head) < HEAD_BYTES:
        raise Cut
    if _CRC.pack(zlib.crc32(head[: _HEAD.size])) != head[_HEAD.size :]:
        raise _mismatch(file)
    code, tick, length, crc = _HEAD.unpack_from(head)
    if length > MAX_CHUNK_BYTES:
        raise Damaged(f"a chunk is over {MAX_CHUNK_BYTES >> 20} MB")
    packed = file.read(length)
    if len(packed) < length:
        raise Cut
    if zlib.crc32(packed) != crc:
        raise _mismatch(file)
    try:
        return Chunk(Kind(code), tick, packed)
    except ValueError:
        raise Damaged("a chunk is of no known kind") from None


def _mismatch(file: BinaryIO) -> Cut | Damaged:
    """After a power cut, a file may have its length and only zeros where its last bytes were."""
    file.seek(-1, os.SEEK_CUR)
    rest = file.read(MAX_CHUNK_BYTES)
    if len(rest) > _CRC.size and not any(rest):
        return Cut()
    return Damaged("a checksum does not match")
