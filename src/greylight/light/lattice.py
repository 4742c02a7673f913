"""Where probes stand, and which of them speak for a point.

Probes stand on nested cubic lattices, each tier twice as coarse as the last. A point takes the
corners of its cell that it can really see, by tracing to them, so no light passes a wall.
"""

import math
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import inlined_kernel, kernel
from greylight.lanes import Lanes, greatest, lane, lanes_of, least, sums, where
from greylight.light.doors import box_entry, next_box
from greylight.light.embree import Rays, seen_corners
from greylight.light.vectors import along, dot, row, scale, sub
from greylight.native import add_one
from greylight.scene.samples import Samples

FINEST_M = 0.15  # tier 0; the finest tiers are only used in nooks
NEAR_TIER = 2  # open surfaces near the camera
NEAR_M = 5.0  # each further tier serves twice as far
BLEND_FROM = 0.75  # of a tier's range: past this it fades into the next
WELL_SEEN = 0.3  # a point that sees less of its cell's weight takes the rest from a finer tier
TIERS = 12
ORIGIN = (0.137, 0.211, 0.173)  # so that probes miss the round numbers where walls stand
AXIS_BITS, AXIS_MASK, AXIS_ZERO = 19, 2**19 - 1, 2**18
MOST_CELLS = 4  # that one point mixes, each of another tier
REUSE = 0.17  # of a cell's side: a neighbour this near on the same plane sees the same corners
_KEY, _SEEN, _POINT, _PROBES, _TRACED = 0, 1, 2, 3, 11  # columns of a cell that has been traced
_TABLE = 4096  # places in the hash table that spares a run of points numbering a probe twice
_CORNERS = tuple(tuple(float(corner >> axis & 1) for corner in range(8)) for axis in range(3))


class Stencils(NamedTuple):
    """For each of N points, the probes to mix: the eight corners of each of a few cells."""

    cells: Array  # (N,) int32: how many
    probes: Array  # (N, 4, 8) int32, into `keys`
    weights: Array  # (N, 4, 8) float32, summing to 1
    quality: Array  # (N, 3) float32: cell side, probes' mean height in sides, share of them seen
    keys: Array  # int64. A probe may stand more than once
    ranges: Array  # float32: for each probe, how far from the camera it was first needed
    filled: Array  # (1,) int64: of the keys so far

    @classmethod
    def empty(cls, points: int) -> "Stencils":
        shape, most = (points, MOST_CELLS, 8), points * MOST_CELLS * 8
        return cls(
            np.zeros(points, np.int32), np.empty(shape, np.int32), np.empty(shape, np.float32),
            np.zeros((points, 3), np.float32), np.empty(most, np.int64), np.empty(most, np.float32),
            np.zeros(1, np.int64),
        )  # fmt: skip

    def trimmed(self) -> "Stencils":
        """Once all its points are located."""
        return self._replace(keys=self.keys[: self.filled[0]], ranges=self.ranges[: self.filled[0]])


class Scratch(NamedTuple):
    """What one thread remembers along a run of points."""

    traced: Array  # (TIERS, width, 11) int64: the cell last traced, or reused, in each column
    table: Array  # (4096, 2) int64: a probe's key and its number

    @classmethod
    def empty(cls, width: int = 1) -> "Scratch":
        """For points that lie in rows of this width."""
        return cls(np.empty((TIERS, width, _TRACED), np.int64), np.empty((_TABLE, 2), np.int64))


@kernel
def probe_position(key: int) -> Vec3:
    x, y, z = key & AXIS_MASK, key >> AXIS_BITS & AXIS_MASK, key >> 2 * AXIS_BITS & AXIS_MASK
    cell = float(x - AXIS_ZERO), float(y - AXIS_ZERO), float(z - AXIS_ZERO)
    return along(ORIGIN, cell, FINEST_M * (1 << (key >> 3 * AXIS_BITS)))


def near_box(keys: Array, boxes: list[Array]) -> Array:
    """Which probes stand within one of their own cells of any of some (2, 3) boxes."""
    sides_m = FINEST_M * (1 << (keys >> 3 * AXIS_BITS))
    cells = (keys >> np.arange(3)[:, None] * AXIS_BITS & AXIS_MASK) - AXIS_ZERO
    places = cells * sides_m + np.array(ORIGIN)[:, None]
    low, high, near = places - sides_m, places + sides_m, np.zeros(len(keys), bool)
    for start, end in boxes:
        near |= ((high >= start[:, None]) & (low <= end[:, None])).all(0)
    return near


@kernel
def _corner(origin: Vec3, side_m: float, corner: int) -> Vec3:
    return along(origin, (float(corner & 1), float(corner >> 1 & 1), float(corner >> 2)), side_m)


@kernel
def _visible(
    rays: Rays, doors: Array, point: Vec3, normal: Vec3, origin: Vec3, side_m: float
) -> int:
    """The corners of a cell that are in front of a point and in its sight, as bits."""
    wanted = 0
    for corner in range(8):
        if dot(sub(_corner(origin, side_m, corner), point), normal) > 0.0:
            wanted |= 1 << corner
    seen = seen_corners(rays, point, origin, side_m, wanted)
    box = next_box(doors, 0, point, normal, 0.0, 1.74 * side_m)
    while box < len(doors):
        # A panel sunk in a door is inside its box, and sees the corners that are not.
        sunk = box_entry(doors, box, point, normal, 0.0)[0] == 0.0
        for corner in range(8):
            if seen >> corner & 1:
                probe = _corner(origin, side_m, corner)
                way = sub(probe, point)
                length = math.sqrt(dot(way, way)) + 1e-9
                start, reach = (probe, 1e-9) if sunk else (point, length)
                if box_entry(doors, box, start, scale(way, 1.0 / length), reach)[0] < reach:
                    seen &= ~(1 << corner)
        box = next_box(doors, box + 1, point, normal, 0.0, 1.74 * side_m)
    return seen | wanted << 8


@inlined_kernel
def _number(key: int, range_m: float, out: Stencils, table: Array) -> int:
    """A key's place in `out.keys`, adding it if it is not remembered."""
    entry = table[key * 0x2545F4914F6CDD1D >> 40 & _TABLE - 1]
    if entry[0] != key:
        entry[0], entry[1] = key, add_one(out.filled, 0)
        out.keys[entry[1]], out.ranges[entry[1]] = key, range_m
    return int(entry[1])


@inlined_kernel
def _holds(traced: Array, key: int, points: Samples, index: int, reuse_m: float) -> bool:
    """Whether what another point saw of a cell holds for this one."""
    if traced[_KEY] != key:
        return False
    other, seen, normal = traced[_POINT], traced[_SEEN], row(points.plane, index)
    reuse_m *= 2.0 if seen >> 8 == seen & 255 else 1.0  # nothing was in the way
    moved = sub(row(points.position, index), row(points.position, other))
    is_near = dot(moved, moved) < reuse_m * reuse_m and abs(dot(moved, normal)) < 0.01
    return is_near and dot(normal, row(points.plane, other)) > 0.98


@inlined_kernel
def _weights(part: Vec3, normal: Vec3) -> tuple[Lanes, Lanes]:
    """For a point at a place in a unit cell, each corner's weight and its height over the point."""
    x, y, z = lanes_of(_CORNERS[0]), lanes_of(_CORNERS[1]), lanes_of(_CORNERS[2])
    ahead = greatest(dot(sub((x, y, z), part), normal), 0.0)
    weight = (1.0 - part[0]) + x * (2.0 * part[0] - 1.0)
    weight *= (1.0 - part[1]) + y * (2.0 * part[1] - 1.0)
    weight *= (1.0 - part[2]) + z * (2.0 * part[2] - 1.0)
    return weight * least(ahead * 10.0, 1.0) + 1e-6, ahead  # fading before it passes behind


@inlined_kernel
def _mix_cell(
    rays: Rays, doors: Array, points: Samples, index: int, column: int, tier: int, share: float,
    reuse: float, out: Stencils, scratch: Scratch,
) -> float:  # fmt: skip
    """Add one tier's probes to a point's stencil. Returns how much of `share` they took."""
    side_m, range_m = FINEST_M * (1 << tier), points.range[index]
    normal = row(points.plane, index)
    point = along(row(points.position, index), normal, 0.01 + 0.002 * range_m)
    place = scale(sub(point, ORIGIN), 1.0 / side_m)
    cell = np.floor(place[0]), np.floor(place[1]), np.floor(place[2])
    key = tier
    for coordinate in (cell[2], cell[1], cell[0]):
        key = key << AXIS_BITS | min(max(int(coordinate) + AXIS_ZERO, 0), AXIS_MASK - 1)

    columns = scratch.traced[tier]
    own = columns[column]
    for beside in (max(column - 1, 0), column, min(column + 2, len(columns) - 1)):
        if _holds(columns[beside], key, points, index, reuse * side_m):  # left, above, or past that
            for field in range(_TRACED):
                own[field] = columns[beside, field]
            break
    else:
        seen = _visible(rays, doors, point, normal, along(ORIGIN, cell, side_m), side_m)
        own[_KEY], own[_SEEN], own[_POINT] = key, seen, index
        for corner in range(8):
            step = (corner & 1) | (corner >> 1 & 1) << AXIS_BITS | corner >> 2 << 2 * AXIS_BITS
            is_seen = seen >> corner & 1
            own[_PROBES + corner] = (
                _number(key + step, range_m, out, scratch.table) if is_seen else 0
            )
    if not own[_SEEN] & 255:
        return 0.0

    weight, ahead = _weights(sub(place, cell), normal)
    taken = where(own[_SEEN] & 255, weight, 0.0)
    summed = sums((taken, where(own[_SEEN] >> 8, weight, 0.0), taken * ahead))
    total, possible, slot = lane(summed, 0), lane(summed, 1), out.cells[index]
    share *= min(total / (possible * WELL_SEEN), 1.0)
    taken *= share / total
    for corner in range(8):
        out.probes[index, slot, corner] = own[_PROBES + corner]
        out.weights[index, slot, corner] = lane(taken, corner)
    out.cells[index] += 1
    out.quality[index, 0] += share * side_m
    out.quality[index, 1] += share * lane(summed, 2) / total
    out.quality[index, 2] += share * total / possible
    return float(share)


@kernel
def locate(
    rays: Rays, doors: Array, points: Samples, first: int, end: int, coarser: int, out: Stencils,
    scratch: Scratch,
) -> None:  # fmt: skip
    """Stencils for a run of flat points; or, so many tiers `coarser`, quick ones of one cell.

    Threads may fill in different runs of `out` at once.
    """
    width, most_cells = scratch.traced.shape[1], 1 if coarser else MOST_CELLS
    reuse = 2.0 * REUSE if coarser else REUSE
    for place in range(_TABLE):
        scratch.table[place, 0] = -1
    for place in range(TIERS * width):
        scratch.traced[place // width, place % width, _KEY] = -1
    for index in range(first, end):
        range_m, column = points.range[index], index % width
        if range_m <= 0.0:
            continue
        tier, limit_m = NEAR_TIER + coarser, NEAR_M * (1 << coarser)
        while range_m > limit_m and tier < TIERS - 2:
            tier, limit_m = tier + 1, limit_m * 2.0
        offer = 0.0 if coarser else (range_m / limit_m - BLEND_FROM) / (1.0 - BLEND_FROM)
        tier, offer = (tier + 1, min(offer, 1.0)) if offer > 0.001 else (tier, 1.0)
        left = 1.0
        while tier >= 0 and left > 0.001 and out.cells[index] < most_cells:
            share = left * offer
            left -= _mix_cell(rays, doors, points, index, column, tier, share, reuse, out, scratch)
            tier, offer = tier - 1, 1.0
        if out.cells[index] and left > 0.0:
            weights, total = out.weights[index], 0.0
            for slot in range(8 * out.cells[index]):
                total += weights[slot >> 3, slot & 7]
            for slot in range(8 * out.cells[index]):
                weights[slot >> 3, slot & 7] /= total
