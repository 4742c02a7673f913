"""Squares of floor on a grid, in any number of storeys, found by place through a hash table.

A square is one cell where something is near, and up to `MAX_SIDE` cells wide in the open.
"""

from math import floor
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.geometry.jit import helper, kernel

CELL_M = 0.25  # under a body's width, so that no wall fits between two neighbours unnoticed
MAX_SIDE = 1024
SAME_FLOOR_M = 0.3  # two places in one cell are one if their heights are this close
_EXACT_M = 0.02  # a floor this near ends the search
_BUCKETS = 2**18

CELL_X, CELL_Z, SIDE, _NEXT = range(4)  # the columns of `cells`
X, Y, Z, GROUND_Y, SLOPE_X, SLOPE_Z = range(6)  # the columns of `feet`


class Squares(NamedTuple):
    cells: Array  # (N, 4) int32: the lowest cell, the side in cells, the next in its bucket or -1
    feet: Array  # (N, 6) float64: one place where a body stood, and how the floor rises from it
    buckets: Array  # int32: the first square in each, or -1

    @classmethod
    def with_room(cls, count: int) -> "Squares":
        buckets = np.full(_BUCKETS, -1, np.int32)
        return cls(np.empty((count, 4), np.int32), np.empty((count, 6)), buckets)

    def at(self, feet: Vec3) -> int:
        """The square that a body stands in, or -1."""
        return int(find(*self, cell_of(feet[0]), cell_of(feet[2]), feet[1], SAME_FLOOR_M))

    def nearest(self, which: Array, x: Array | float, z: Array | float) -> Array:
        """(K, 3): where to stand in each of some squares, to be nearest to x and z."""
        cells, feet = self.cells[which], self.feet[which]
        points = feet[:, :3].copy()
        for axis, column, wanted in ((X, CELL_X, x), (Z, CELL_Z, z)):
            low = (cells[:, column] + 0.5) * CELL_M
            inside = np.clip(wanted, low, low + (cells[:, SIDE] - 1) * CELL_M)
            points[:, axis] = np.where(cells[:, SIDE] > 1, inside, feet[:, axis])
        points[:, Y] += (points[:, X] - feet[:, X]) * feet[:, SLOPE_X]
        points[:, Y] += (points[:, Z] - feet[:, Z]) * feet[:, SLOPE_Z]
        return points

    def middles(self) -> Array:
        """(N, 3): where to stand in the middle of each."""
        x, z = ((self.cells[:, k] + self.cells[:, SIDE] / 2) * CELL_M for k in (CELL_X, CELL_Z))
        return self.nearest(np.arange(len(self.cells)), x, z)


@helper
def cell_of(metres: float) -> int:
    return floor(metres / CELL_M)


@helper
def height_at(feet: Array, square: int, i: int, j: int) -> float:
    """Of a body's feet in the middle of one of a square's cells."""
    east, south = (i + 0.5) * CELL_M - feet[square, X], (j + 0.5) * CELL_M - feet[square, Z]
    return feet[square, Y] + east * feet[square, SLOPE_X] + south * feet[square, SLOPE_Z]


@kernel
def find(
    cells: Array, feet: Array, buckets: Array, i: int, j: int, y: float, within_m: float
) -> int:
    """The square over cell (i, j) whose floor is nearest to `y` and within a distance, or -1."""
    best, side = -1, 1
    while side <= MAX_SIDE and within_m > _EXACT_M:
        low_i, low_j = i & -side, j & -side
        square = buckets[_bucket(low_i, low_j, side)]
        while square >= 0:
            is_here = (cells[square, CELL_X] == low_i) & (cells[square, CELL_Z] == low_j)
            if is_here & (cells[square, SIDE] == side):
                off_m = abs(height_at(feet, square, i, j) - y)
                if off_m < within_m:
                    best, within_m = square, off_m
            square = cells[square, _NEXT]
        side *= 2
    return best


@helper
def insert(cells: Array, buckets: Array, square: int, i: int, j: int, side: int) -> None:
    """Make `square` the one of this side that holds cell (i, j)."""
    low_i, low_j = i & -side, j & -side
    bucket = _bucket(low_i, low_j, side)
    cells[square, CELL_X], cells[square, CELL_Z], cells[square, SIDE] = low_i, low_j, side
    cells[square, _NEXT], buckets[bucket] = buckets[bucket], square


@helper
def _bucket(i: int, j: int, side: int) -> int:
    return ((i * 73_856_093 + j * 19_349_663 + side * 83_492_791) >> 10) & (_BUCKETS - 1)
