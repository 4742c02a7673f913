"""zlib streams. Reading one raises `ValueError` before it takes too much memory."""

import zlib
from collections.abc import Iterable
from math import prod

import numpy as np

from greylight.arrays import Array


def need(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def deflated(blocks: Iterable[memoryview]) -> bytes:
    packer = zlib.compressobj(3)  # nearly as small as the default, in a third of the time
    return b"".join([*map(packer.compress, blocks), packer.flush()])


def inflated(packed: bytes, most_bytes: int) -> bytes:
    inflater = zlib.decompressobj()
    plain = inflater.decompress(packed, most_bytes + 1)
    if not inflater.eof:
        raise ValueError("it is too large, or cut short")
    return plain


class Stream:
    """Inflates no more than is asked for."""

    _GULP_BYTES = 2**14  # zlib copies what it has not yet used at every call

    def __init__(self, data: bytes) -> None:
        self._data, self._at, self._inflater = data, 0, zlib.decompressobj()

    def read(self, size: int) -> bytearray:
        out, inflater = bytearray(), self._inflater
        while len(out) < size:
            gulp = inflater.unconsumed_tail
            if not gulp:
                gulp = self._data[self._at : self._at + self._GULP_BYTES]
                self._at += len(gulp)
            more = inflater.decompress(gulp, size - len(out))
            need(more or (gulp and not inflater.eof), "it is cut short")
            out += more
        return out

    def array(self, kind: str, *shape: int) -> Array:
        array = np.frombuffer(self.read(prod(shape) * np.dtype(kind).itemsize), kind)
        need(kind[1] != "f" or np.isfinite(array).all(), "a number is not finite")
        return array.reshape(shape)


class PlainStream(Stream):
    def read(self, size: int) -> bytearray:
        start, self._at = self._at, self._at + size
        need(self._at <= len(self._data), "it is cut short")
        return bytearray(memoryview(self._data)[start : self._at])
