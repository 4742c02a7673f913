"""Bullet marks: one to a surface cell, kept for ever, in pages that never change once full."""

import struct
from collections.abc import Collection, Iterable, Mapping
from math import floor

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.world.state import Mark

RECORD = np.dtype([("id", "<u4"), ("position", "<f8", 3), ("normal", "<f8", 3)])
PAGE_BYTES = 256 * RECORD.itemsize  # a new mark copies one page, however many there are
_PACKED = struct.Struct("<I6d")
_CELL_M = 0.125  # about a mark's width, so a surface's area bounds the number of its marks
_GRID_SHIFT = 0.37  # of a cell: walls lie on round numbers, where rounding would pick either cell
_CELL_BITS = 24  # of one coordinate, which spans every level


class Marks:
    """A world's marks, each stored where it is when its surface is at rest."""

    def __init__(self, pages: tuple[bytes, ...] = ()) -> None:
        self.pages = pages
        self._cells = {_cell(mark) for mark in listed(records(pages))}

    def add(self, mark: Mark) -> None:
        """The first mark in a cell is the one that stays."""
        if (cell := _cell(mark)) not in self._cells:
            self._cells.add(cell)
            self.pages = extended(self.pages, packed(mark))


def packed(mark: Mark) -> bytes:
    return _PACKED.pack(mark.id, *mark.position, *mark.normal)


def count(pages: tuple[bytes, ...]) -> int:
    return ((len(pages) - 1) * PAGE_BYTES + len(pages[-1])) // RECORD.itemsize if pages else 0


def begins(pages: tuple[bytes, ...], start: tuple[bytes, ...]) -> bool:
    """Whether the first marks of `pages` are those of `start`."""
    last = len(start) - 1
    return not start or (
        len(pages) > last and pages[:last] == start[:last] and pages[last].startswith(start[last])
    )


def extended(pages: tuple[bytes, ...], more: bytes) -> tuple[bytes, ...]:
    """The pages with more packed `RECORD`s after them."""
    if pages and len(pages[-1]) < PAGE_BYTES:
        pages, more = pages[:-1], pages[-1] + more
    return pages + tuple(more[at : at + PAGE_BYTES] for at in range(0, len(more), PAGE_BYTES))


def records(pages: tuple[bytes, ...], start: int = 0) -> Array:
    """The marks from number `start` on, as a read-only array of `RECORD`."""
    page, skip = divmod(start * RECORD.itemsize, PAGE_BYTES)
    return np.frombuffer(b"".join(pages[page:])[skip:], RECORD)


def shown(pages: tuple[bytes, ...], offsets: Mapping[int, Vec3], gone: Collection[int]) -> Array:
    """The `RECORD`s where they are now: moved with their surfaces, less those on what is gone."""
    marks = records(pages)
    marks = marks[~np.isin(marks["id"], list(gone))]
    for id, offset in offsets.items():
        marks["position"][marks["id"] == id] += offset
    return marks


def listed(marks: Array) -> Iterable[Mark]:
    for id, x, y, z, nx, ny, nz in _PACKED.iter_unpack(marks.tobytes()):
        yield Mark(id, (x, y, z), (nx, ny, nz))


def _cell(mark: Mark) -> int:
    """The side is part of the cell, so the two faces of a thin wall are marked apart."""
    axis = max(range(3), key=lambda k: abs(mark.normal[k]))
    cell = mark.id * 6 + axis * 2 + (mark.normal[axis] > 0.0)
    for part in mark.position:
        cell = (cell << _CELL_BITS) + floor(part / _CELL_M + _GRID_SHIFT)
    return cell
