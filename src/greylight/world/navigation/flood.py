"""Finds the floor by walking on it, from each square to the next cells, with the game's `walk`."""

from math import inf

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.geometry.bvh import Bvh, new_stack
from greylight.geometry.capsule import sweep
from greylight.geometry.jit import helper, kernel, long_kernel
from greylight.geometry.queries import EVERY_PART, gather_triangles
from greylight.geometry.vectors import add, length, row, scale, sub
from greylight.world.movement import RUN_M_S
from greylight.world.navigation.plains import BUMP_M, HEADROOM_M, is_open
from greylight.world.navigation.squares import (
    CELL_M,
    CELL_X,
    CELL_Z,
    GROUND_Y,
    MAX_SIDE,
    SAME_FLOOR_M,
    SIDE,
    SLOPE_X,
    SLOPE_Z,
    Squares,
    cell_of,
    find,
    height_at,
    insert,
)
from greylight.world.sliding import AIR, HEIGHT_M, RADIUS_M, SLOPE_COS, find_footing, walk
from greylight.world.state import TICK_S

MAX_SQUARES = 400_000
MAX_WORK = 60_000_000  # triangles looked at, which bounds the time on a dense scan
WAYS = ((1, 0), (0, 1), (-1, 0), (0, -1))
WALL, BRINK = -1, -2  # in place of the square that a step leads to
FROM, TO, WAY, LOW, HIGH = range(5)  # the columns of `steps`; the last two are cells along a side

MAX_NEAR = 32_768  # triangles around one step; a place with more counts as a wall
_ARRIVED_M = 0.1  # from a cell's middle. So a gap is found if it is 5 cm wider than a body
_STRIDES = 8  # at a run, to the next cell and round a door's jamb
_EASY_COS = 0.92  # of a slope that hides no step
_MARGIN_M = 0.2  # around an open square, so that a body fits in the middle of its outer cells
_SQUARES, _STEPS, _DONE, _WORK, _SKIPPED = range(5)  # the entries of `tally`

Tree = tuple[Array, ...]


class Flood:
    """The floor found so far, in at `most` so many squares. No open one crosses the `fences`."""

    def __init__(self, solids: Bvh, fences: Bvh, most: int = MAX_SQUARES) -> None:
        self.solids = solids
        self._room = Squares.with_room(most)
        self._steps = np.empty((6 * most, 5), np.int32)
        self._tally = np.zeros(5, np.int64)
        self._tools = solids.arrays, fences.arrays, new_stack(), np.empty((3 * MAX_NEAR, 3))

    @property
    def squares(self) -> Squares:
        count = self._tally[_SQUARES]
        return Squares(self._room.cells[:count], self._room.feet[:count], self._room.buckets)

    @property
    def steps(self) -> Array:
        """(M, 5) int32: what lies beyond each stretch of each square's sides."""
        return self._steps[: self._tally[_STEPS]]

    @property
    def spent(self) -> bool:
        """Whether a limit has stopped it."""
        return bool(_is_spent(self._tally, self._room.cells, self._steps))

    @property
    def complete(self) -> bool:
        """Whether no limit has stopped it, and no place was too dense to look at."""
        return not (self.spent or self._tally[_SKIPPED])

    def charge(self, triangles: int, skipped: bool = False) -> None:
        """Count work done on its behalf, and whether that met a place too dense to look at."""
        self._tally[_WORK] += triangles
        self._tally[_SKIPPED] += skipped

    def enter(self, feet: Vec3) -> int:
        """The square under a body that stands there, made if it is new. -1 if there is no floor."""
        if (square := self._room.at(feet)) >= 0 or self.spent:
            return square
        return int(_enter(*self._tools, *self._room, self._tally, feet))

    def spread(self) -> None:
        """Walk on from every new square, nearest first."""
        _spread(*self._tools, *self._room, self._tally, self._steps)


@helper
def _is_spent(tally: Array, cells: Array, steps: Array) -> bool:
    most = 4 * MAX_SIDE  # that one square can add
    is_full = (tally[_SQUARES] + most > len(cells)) | (tally[_STEPS] + most > len(steps))
    return is_full | (tally[_WORK] > MAX_WORK)


@long_kernel
def _spread(
    solids: Tree, fences: Tree, stack: Array, scratch: Array,
    cells: Array, feet: Array, buckets: Array, tally: Array, steps: Array,
) -> None:  # fmt: skip
    while tally[_DONE] < tally[_SQUARES] and not _is_spent(tally, cells, steps):
        square = tally[_DONE]
        tally[_DONE] += 1
        side = int(cells[square, SIDE])
        for way in range(4):
            di, dj = WAYS[way]
            across = CELL_Z if di != 0 else CELL_X
            low = int(cells[square, across])
            end = low + side
            while low < end:
                i = low if di == 0 else int(cells[square, CELL_X]) + max(di, 0) * (side - 1)
                j = low if dj == 0 else int(cells[square, CELL_Z]) + max(dj, 0) * (side - 1)
                start, ground_y = row(feet, square), feet[square, GROUND_Y]
                if side > 1:
                    start = (i + 0.5) * CELL_M, height_at(feet, square, i, j), (j + 0.5) * CELL_M
                    ground_y = AIR
                corners = scratch[: _around(solids, stack, scratch, tally, start)]
                other, there = _step(corners, start, ground_y, i + di, j + dj)
                if other == 0:
                    other = find(cells, feet, buckets, i + di, j + dj, there[1], SAME_FLOOR_M)
                    if other < 0:
                        other = _enter(
                            solids, fences, stack, scratch, cells, feet, buckets, tally, there
                        )
                high = low + 1
                if other >= 0:
                    high = min(end, int(cells[other, across]) + int(cells[other, SIDE]))
                new = tally[_STEPS]
                steps[new, FROM], steps[new, TO], steps[new, WAY] = square, other, way
                steps[new, LOW], steps[new, HIGH] = low, high
                tally[_STEPS] += 1
                low = high


@helper
def _around(solids: Tree, stack: Array, scratch: Array, tally: Array, feet: Vec3) -> int:
    """Gather all that a step from here can meet. Gives the number of corners, or 0 if too many."""
    low, high = sub(feet, (0.75, 1.0, 0.75)), add(feet, (0.75, 2.4, 0.75))
    found = gather_triangles(solids, low, high, EVERY_PART, stack, scratch)
    tally[_WORK] += found
    tally[_SKIPPED] += found > MAX_NEAR
    return 3 * found if found <= MAX_NEAR else 0


@helper
def _step(corners: Array, start: Vec3, ground_y: float, i: int, j: int) -> tuple[int, Vec3]:
    """Walk to the middle of a cell. Gives 0 and the feet there, or else `WALL` or `BRINK`."""
    if ground_y == AIR:  # in an open square, where the floor is only known to within a bump
        footing = find_footing(corners, add(start, (0.0, 2 * BUMP_M, 0.0)), 4.5 * BUMP_M)
        start, ground_y = footing.position, footing.ground_y
    middle = (i + 0.5) * CELL_M, 0.0, (j + 0.5) * CELL_M
    way = middle[0] - start[0], 0.0, middle[2] - start[2]
    free, normal, _point = sweep(corners, RADIUS_M, HEIGHT_M, start, way)
    # One long stride does on easy ground. It would clear obstacles that a runner's do not.
    stride_m = 1.0 if free == inf or normal[1] > _EASY_COS else RUN_M_S * TICK_S
    for _ in range(_STRIDES):
        way = middle[0] - start[0], 0.0, middle[2] - start[2]
        velocity = scale(way, min(stride_m / max(length(way), 1e-9), 1.0) / TICK_S)
        footing = walk(corners, start, velocity, ground_y)[1]
        if footing.ground_y == AIR:
            return BRINK, start
        gain_m, start, ground_y = (
            length(sub(footing.position, start)),
            footing.position,
            footing.ground_y,
        )
        off_m = max(abs(start[0] - middle[0]), abs(start[2] - middle[2]))
        if min(off_m, gain_m) < 0.01:
            break
    return 0 if off_m <= _ARRIVED_M else WALL, start


@kernel
def _enter(
    solids: Tree, fences: Tree, stack: Array, scratch: Array,
    cells: Array, feet: Array, buckets: Array, tally: Array, at: Vec3,
) -> int:  # fmt: skip
    """Make the largest open square around a standing body, or else one of a single cell."""
    corners = scratch[: _around(solids, stack, scratch, tally, at)]
    footing = find_footing(corners, add(at, (0.0, 0.002, 0.0)), 0.05)
    if footing.ground_y == AIR:
        return WALL
    i, j, side = cell_of(at[0]), cell_of(at[2]), 1
    normal, point = footing.normal, footing.point
    slope_x, slope_z = -normal[0] / max(normal[1], 0.1), -normal[2] / max(normal[1], 0.1)
    while side < MAX_SIDE and normal[1] >= SLOPE_COS:
        x, z = ((i & -(2 * side)) + side) * CELL_M, ((j & -(2 * side)) + side) * CELL_M
        centre = x, point[1] + (x - point[0]) * slope_x + (z - point[2]) * slope_z, z
        half_m = side * CELL_M + _MARGIN_M
        reach = half_m, half_m * (abs(slope_x) + abs(slope_z)) + BUMP_M, half_m
        low, high = sub(centre, reach), add(add(centre, reach), (0.0, HEADROOM_M, 0.0))
        if gather_triangles(fences, low, high, EVERY_PART, stack, scratch) > 0:
            break
        found = gather_triangles(solids, low, high, EVERY_PART, stack, scratch)
        tally[_WORK] += found
        if found > MAX_NEAR or not is_open(scratch[: 3 * found], centre, half_m, slope_x, slope_z):
            break
        side *= 2
    square = tally[_SQUARES]
    tally[_SQUARES] += 1
    insert(cells, buckets, square, i, j, side)
    for k in range(3):
        feet[square, k] = at[k]
    feet[square, GROUND_Y] = footing.ground_y
    feet[square, SLOPE_X] = slope_x if side > 1 else 0.0
    feet[square, SLOPE_Z] = slope_z if side > 1 else 0.0
    return square
