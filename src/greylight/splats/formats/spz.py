"""Niantic's SPZ: quantised sections, in one gzip stream (2, 3) or a zstd stream each (4)."""

import gzip
import io
import math
import struct
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import zstandard

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.splats.formats.numbers import ROOT_HALF, bit_fields, exp, with_largest
from greylight.splats.formats.raw import LEAST_SCALE, Note, Raw, check_count, damaged
from greylight.splats.harmonics import CONSTANT, COUNTS
from greylight.splats.value import Splats

MAGIC = b"NGSP"
WRITTEN_VERSION = 3  # more viewers open it than 4, and it needs no zstd
_HEADER = struct.Struct("<4sIIBBBB")  # magic, version, count, degree, fraction bits, flags, streams
_COLOR_RANGE = CONSTANT / 0.15  # that a byte spans
_ANTIALIASED, _EXTENDED = 1, 2
_USUAL_BITS = 12  # of a position's fraction: a quarter of a millimetre, out to 2 km


def read(path: Path, data: bytes) -> Raw:
    is_gzip = data.startswith(b"\x1f\x8b")
    stream = gzip.GzipFile(fileobj=io.BytesIO(data)) if is_gzip else io.BytesIO(data)
    try:
        head = stream.read(_HEADER.size)
        if len(head) < _HEADER.size or not head.startswith(MAGIC):
            raise damaged(path, "it does not begin with a whole SPZ header")
        _, version, count, degree, bits, flags, _ = _HEADER.unpack(head)
        if version not in (2, 3, 4):
            raise GreylightError(f"{path}: this is SPZ {version}. Export it as 2, 3 or 4, or PLY.")
        if degree > 4 or bits > 24:
            raise damaged(path, f"its header gives degree {degree} and {bits} fraction bits")
        check_count(path, count, len(data))
        widths = (9, 1, 3, 3, 3 if version == 2 else 4, 3 * degree * (degree + 2))
        if version == 4 and not is_gzip:
            sections = _zstd_sections(path, data, count, widths)
        else:
            sections = [_section(path, stream, count, width) for width in widths]
            if not flags & _EXTENDED and stream.read(1):  # reaching the end checks the CRC too
                raise damaged(path, f"it holds more than the {count:,} splats that it claims")
    except (OSError, EOFError, zlib.error, struct.error):
        raise damaged(path, "it is cut short or damaged") from None
    notes: list[Note] = []
    if degree > 3:
        notes.append(("skipped", "harmonics above degree 3"))
    if flags & _EXTENDED:
        notes.append(("skipped", "vendor extensions, which may name other axes"))
    if flags & _ANTIALIASED:
        notes.append(("warning", "it was trained with anti-aliasing: thin splats will look bolder"))
    return Raw(f"SPZ {version}", "y", _decoded(sections, bits), notes)


def _section(path: Path, stream: Any, count: int, width: int) -> Array:
    """(count, width) bytes. Memory is spent only as they arrive."""
    section, size = bytearray(), count * width
    while len(section) < size:
        piece = stream.read(min(size - len(section), 2**20))
        if not piece:
            raise damaged(path, f"it is cut short, or holds fewer than its {count:,} splats")
        section += piece
    return np.frombuffer(section, np.uint8).reshape(count, width)


def _zstd_sections(path: Path, data: bytes, count: int, widths: tuple[int, ...]) -> list[Array]:
    streams, contents = struct.unpack_from("<BI", data, 15)
    start, sections = contents + 16 * streams, []
    for at, width in enumerate(widths):
        packed, size = struct.unpack_from("<QQ", data, contents + 16 * at) if width else (0, 0)
        if size != count * width:
            raise damaged(path, f"its sections are not those of the {count:,} splats it claims")
        if start + packed > len(data):
            raise damaged(path, "it is cut short")
        try:
            stream = zstandard.ZstdDecompressor().stream_reader(data[start : start + packed])
            sections.append(_section(path, stream, count, width))
        except zstandard.ZstdError:
            raise damaged(path, "its compressed data is damaged") from None
        start += packed
    return sections


def _decoded(sections: list[Array], bits: int) -> Splats:
    places, alphas, colors, scales, turns, weights = sections
    count = len(places)
    words = np.zeros((count, 3, 4), np.uint8)
    words[..., 1:] = places.reshape(count, 3, 3)  # in the high bytes, so that the sign is right
    if turns.shape[1] == 3:
        xyzw = with_largest(turns / 127.5 - 1, np.full(count, 3))
    else:
        fields = bit_fields(turns.view("<u4")[:, 0], 2, 1, 9, 1, 9, 1, 9)
        three = (1 - 2.0 * fields[:, 1::2]) * fields[:, 2::2] * (ROOT_HALF / 511)
        xyzw = with_largest(three, fields[:, 0])
    return Splats(
        words.view("<i4")[..., 0] / 2 ** (bits + 8),
        exp(np.arange(256) / 16 - 10)[scales],
        np.roll(xyzw, 1, axis=1),
        alphas[:, 0] / 255,
        0.5 + (colors / 255 - 0.5) * _COLOR_RANGE,
        weights.reshape(count, weights.shape[1] // 3, 3)[:, : COUNTS[-1]] / np.float32(128) - 1,
    )


def write(splats: Splats, file: BinaryIO) -> None:
    count, degree = len(splats), COUNTS.index(splats.harmonics.shape[1])
    reach = math.frexp(float(np.abs(splats.positions).max()))[1]  # all lie within 2 ** reach
    bits = max(min(max(_USUAL_BITS, _USUAL_BITS - reach), 23 - reach, 23), 0)
    fixed = np.clip(np.rint(splats.positions * 2.0**bits), 1 - 2**23, 2**23 - 1).astype("<i4")
    sections = (
        fixed.view(np.uint8).reshape(count, 3, 4)[..., :3],
        _bytes(splats.opacities * 255),
        _bytes(((splats.colors - 0.5) / _COLOR_RANGE + 0.5) * 255),
        _bytes((np.log(np.maximum(splats.scales, LEAST_SCALE)) + 10) * 16),
        _smallest_three(np.roll(splats.rotations, -1, axis=1)),
        _bytes(splats.harmonics * 128 + 128),
    )
    with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as stream:
        stream.write(_HEADER.pack(MAGIC, WRITTEN_VERSION, count, degree, bits, 0, 0))
        for section in sections:
            stream.write(section.tobytes())


def _bytes(values: Array) -> Array:
    return np.clip(np.rint(values), 0, 255).astype(np.uint8)


def _smallest_three(xyzw: Array) -> Array:
    largest = np.abs(xyzw).argmax(axis=1)
    is_largest = np.arange(4) == largest[:, None]
    three = xyzw[~is_largest].reshape(-1, 3) * np.sign(xyzw[is_largest])[:, None]
    sizes = np.minimum(np.rint(np.abs(three) * (511 / ROOT_HALF)), 511).astype(np.int64)
    a, b, c = (sizes | (three < 0) << 9).T
    return (largest << 30 | a << 20 | b << 10 | c).astype("<u4")
