"""An edited level's shape as changes to the one before, so that an edit costs what it changed.

A patch is one zlib stream: a count, that many runs of a start and a length, and then new bytes.
Each run is a stretch of the old shape, unpacked, or with a start of -1 the next of the new bytes.
`patched` raises `ValueError` for all that `patch` cannot have made.
"""

import struct
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import accumulate, pairwise

import numpy as np

from greylight.level.parcel import packing
from greylight.level.parcel.index import MAX_SHAPE_BYTES
from greylight.level.parcel.streams import Stream, deflated
from greylight.level.value import Level

_COUNT, _RUN = struct.Struct("<I"), struct.Struct("<iI")
_NEW = -1
_MAX_RUNS = 2**22  # more than a level has arrays
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_CUT_SHIFT = np.uint64(57)  # one place in 128 is a cut


@dataclass(frozen=True, eq=False)
class Shape:
    """A level's shape, unpacked, in blocks of which an edit leaves most as they were."""

    blocks: tuple[memoryview, ...]
    hashes: tuple[bytes, ...]

    @classmethod
    def of(cls, level: Level) -> "Shape":
        head, *arrays = packing.blocks(level)
        blocks = (*_cut(head), *arrays)
        return cls(blocks, tuple(sha256(block).digest() for block in blocks))

    @cached_property
    def label(self) -> bytes:
        """The same for two shapes only if their bytes are."""
        return sha256(b"".join(self.hashes)).digest()

    @cached_property
    def packed(self) -> bytes:
        return deflated(self.blocks)


def patch(old: Shape, new: Shape) -> bytes:
    starts = [0, *accumulate(map(len, old.blocks))]
    first = {hash: number for number, hash in reversed(list(enumerate(old.hashes)))}
    runs: list[list[int]] = []
    added, last = [], -1
    for block, hash in zip(new.blocks, new.hashes, strict=True):
        follows = old.hashes[last + 1 : last + 2] == (hash,)  # of blocks that are alike, the next
        number = last + 1 if follows else first.get(hash)
        if number is None:
            added.append(block)
        start, last = (_NEW, last) if number is None else (starts[number], number)
        if runs and start == (_NEW if runs[-1][0] == _NEW else runs[-1][0] + runs[-1][1]):
            runs[-1][1] += len(block)
        else:
            runs.append([start, len(block)])
    table = _COUNT.pack(len(runs)) + b"".join(_RUN.pack(*run) for run in runs)
    return deflated([memoryview(table), *added])


def patched(old: bytes, data: bytes) -> bytes:
    """The new shape from the `old`, both unpacked."""
    stream, source = Stream(data), memoryview(old)
    (count,) = _COUNT.unpack(stream.read(_COUNT.size))
    if count > _MAX_RUNS:
        raise ValueError("an edit is too large")
    table = stream.read(count * _RUN.size)
    if sum(length for _, length in _RUN.iter_unpack(table)) > MAX_SHAPE_BYTES:
        raise ValueError("an edit is too large")
    pieces: list[bytearray | memoryview] = []
    for start, length in _RUN.iter_unpack(table):
        if start != _NEW and not 0 <= start <= len(old) - length:
            raise ValueError("an edit does not fit the level before it")
        pieces.append(stream.read(length) if start == _NEW else source[start : start + length])
    return b"".join(pieces)


def _cut(head: memoryview) -> list[memoryview]:
    """At places that the next eight bytes choose, so that an insertion moves no later cut."""
    words = np.ndarray((max(len(head) - 7, 0),), "<u8", head, strides=(1,))
    cuts = np.flatnonzero((words * _MIXER) >> _CUT_SHIFT == 1).tolist()
    return [head[start:stop] for start, stop in pairwise([0, *cuts, len(head)])]
