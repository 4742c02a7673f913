"""Where probes stand, and which of them speak for a point.

Probes stand on nested cubic lattices, each tier twice as coarse as the last. A point takes the
corners of its cell that it can really see, by tracing to them, so no light passes a wall.
"""

import math
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import kernel
from greylight.light.doors import box_entry, next_box
from greylight.light.embree import Rays, seen_corners
from greylight.light.vectors import along, dot, row, scale, sub
from greylight.scene.samples import Samples

FINEST_M = 0.15  # tier 0; the finest tiers are only used in nooks
NEAR_TIER = 2  # open surfaces near the camera
NEAR_M = 5.0  # each further tier serves twice as far
BLEND_FROM = 0.75  # of a tier's range: past this it fades into the next
WELL_SEEN = 0.3  # a point that sees less of its cell's weight takes the rest from a finer tier
TIERS = 12
ORIGIN = (0.137, 0.211, 0.173)  # so that probes miss the round numbers where walls stand
AXIS_BITS, AXIS_MASK, AXIS_ZERO = 19, 2**19 - 1, 2**18
SLOTS = 24  # the most probes that one point mixes
REUSE = 0.17  # of a cell's side: a neighbour this near on the same plane sees the same corners


class Stencils(NamedTuple):
    """For each of N points, the probes to mix."""

    probes: Array  # (N, 24) int32, into `keys`
    weights: Array  # (N, 24) float32 summing to 1, ended by a 0 if there are fewer
    quality: Array  # (N, 3) float32: cell side, probes' mean height in sides, share of them seen
    keys: Array  # int64: each probe once
    ranges: Array  # float32: for each probe, how far from the camera it was first needed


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
    for least, most in boxes:
        near |= ((high >= least[:, None]) & (low <= most[:, None])).all(0)
    return near


@kernel
def _corner(least: Vec3, side_m: float, corner: int) -> Vec3:
    return along(least, (float(corner & 1), float(corner >> 1 & 1), float(corner >> 2)), side_m)


@kernel
def _visible(
    rays: Rays, doors: Array, point: Vec3, normal: Vec3, least: Vec3, side_m: float
) -> int:
    """The corners of a cell that are in front of a point and in its sight, as bits."""
    wanted = 0
    for corner in range(8):
        if dot(sub(_corner(least, side_m, corner), point), normal) > 0.0:
            wanted |= 1 << corner
    seen = seen_corners(rays, point, least, side_m, wanted)
    box = next_box(doors, 0, point, normal, 0.0, 1.74 * side_m)
    while box < len(doors):
        # A panel sunk in a door is inside its box, and sees the corners that are not.
        sunk = box_entry(doors, box, point, normal, 0.0)[0] == 0.0
        for corner in range(8):
            if seen >> corner & 1:
                probe = _corner(least, side_m, corner)
                way = sub(probe, point)
                length = math.sqrt(dot(way, way)) + 1e-9
                start, reach = (probe, 1e-9) if sunk else (point, length)
                if box_entry(doors, box, start, scale(way, 1.0 / length), reach)[0] < reach:
                    seen &= ~(1 << corner)
        box = next_box(doors, box + 1, point, normal, 0.0, 1.74 * side_m)
    return seen | wanted << 8


@kernel
def _number(key: int, range_m: float, out: Stencils, table: Array) -> int:
    """A key's place in `out.keys`, adding it if new. `table` is a hash table, its count last."""
    mask = len(table) - 2
    slot = (key * 0x2545F4914F6CDD1D >> 40) & mask
    while table[slot] and out.keys[table[slot] - 1] != key:
        slot = (slot + 1) & mask
    if not table[slot]:
        out.keys[table[-1]], out.ranges[table[-1]] = key, range_m
        table[-1] += 1
        table[slot] = table[-1]
    return int(table[slot] - 1)


@kernel
def _mix_cell(
    rays: Rays, doors: Array, points: Samples, index: int, tier: int, share: float, reuse: float,
    filled: int, out: Stencils, table: Array, recent: Array,
) -> tuple[int, float]:  # fmt: skip
    """Add one tier's probes to a point's stencil, after the `filled` that it has.

    Returns their new count, and how much of `share` the tier took.
    `recent[tier]` holds the last cell traced: its key, corner bits, point and probe numbers.
    """
    side_m, range_m = FINEST_M * (1 << tier), points.range[index]
    normal = row(points.plane, index)
    point = along(row(points.position, index), normal, 0.01 + 0.002 * range_m)
    fx, fy, fz = scale(sub(point, ORIGIN), 1.0 / side_m)
    x, y, z = math.floor(fx), math.floor(fy), math.floor(fz)
    fx, fy, fz = fx - x, fy - y, fz - z
    least = along(ORIGIN, (float(x), float(y), float(z)), side_m)
    key = tier
    for coordinate in (z, y, x):
        key = key << AXIS_BITS | min(max(coordinate + AXIS_ZERO, 0), AXIS_MASK - 1)

    last, seen = recent[tier, 2], recent[tier, 1]
    reuse *= 2.0 if seen >> 8 == seen & 255 else 1.0  # nothing was in the way
    moved = sub(row(points.position, index), row(points.position, last))
    if not (
        recent[tier, 0] == key
        and dot(moved, moved) < (reuse * side_m) ** 2
        and abs(dot(moved, normal)) < 0.01
        and dot(normal, row(points.plane, last)) > 0.98
    ):
        seen = _visible(rays, doors, point, normal, least, side_m)
        recent[tier, 0], recent[tier, 1], recent[tier, 2] = key, seen, index
        for corner in range(8):
            if seen >> corner & 1:
                step = (corner & 1) | (corner >> 1 & 1) << AXIS_BITS | corner >> 2 << 2 * AXIS_BITS
                recent[tier, 3 + corner] = _number(key + step, range_m, out, table)

    seen, count, total, possible, height = recent[tier, 1], filled, 0.0, 1e-30, 0.0
    for corner in range(8):
        if seen >> (8 + corner) & 1:
            ahead = max(dot(sub(_corner(least, side_m, corner), point), normal) / side_m, 0.0)
            weight = (fx if corner & 1 else 1.0 - fx) * (fy if corner & 2 else 1.0 - fy)
            weight *= fz if corner & 4 else 1.0 - fz
            weight = (
                weight * min(ahead * 10.0, 1.0) + 1e-6
            )  # fade before passing behind the surface
            possible += weight
            if seen >> corner & 1:
                out.probes[index, count], out.weights[index, count] = (
                    recent[tier, 3 + corner],
                    weight,
                )
                count, total, height = count + 1, total + weight, height + weight * ahead
    if count == filled:
        return count, 0.0
    share *= min(total / (possible * WELL_SEEN), 1.0)
    for slot in range(filled, count):
        out.weights[index, slot] *= share / total
    out.quality[index, 0] += share * side_m
    out.quality[index, 1] += share * height / total
    out.quality[index, 2] += share * total / possible
    return count, share


@kernel
def _locate(
    rays: Rays, doors: Array, points: Samples, coarser: int, exact: bool, out: Stencils,
    table: Array, recent: Array,
) -> None:  # fmt: skip
    reuse = REUSE if exact else 2.0 * REUSE
    for index in range(len(points.range)):
        range_m = points.range[index]
        if range_m <= 0.0:
            continue
        tier, limit_m = NEAR_TIER + coarser, NEAR_M * (1 << coarser)
        while range_m > limit_m and tier < TIERS - 2:
            tier, limit_m = tier + 1, limit_m * 2.0
        offer = (range_m / limit_m - BLEND_FROM) / (1.0 - BLEND_FROM) if exact else 0.0
        tier, offer = (tier + 1, min(offer, 1.0)) if offer > 0.001 else (tier, 1.0)
        left, filled = 1.0, 0
        while tier >= 0 and left > 0.001 and filled <= SLOTS - 8 and (exact or not filled):
            filled, taken = _mix_cell(
                rays, doors, points, index, tier, left * offer, reuse, filled, out, table, recent
            )
            tier, left, offer = tier - 1, left - taken, 1.0
        if filled and left > 0.0:
            total = 0.0
            for slot in range(filled):
                total += out.weights[index, slot]
            for slot in range(filled):
                out.weights[index, slot] /= total


def locate(rays: Rays, doors: Array, points: Samples, coarser: int = 0) -> Stencils:
    """Stencils for a flat run of points; or, so many tiers `coarser`, quick ones of one cell."""
    count = len(points.range)
    room = 1 << (count * SLOTS).bit_length()
    out = Stencils(
        np.empty((count, SLOTS), np.int32), np.zeros((count, SLOTS), np.float32),
        np.zeros((count, 3), np.float32), np.empty(count * SLOTS, np.int64),
        np.empty(count * SLOTS, np.float32),
    )  # fmt: skip
    table, recent = np.zeros(room + 1, np.int32), np.zeros((TIERS, 11), np.int64)
    recent[:, 0] = -1
    _locate(rays, doors, points, coarser, not coarser, out, table, recent)
    return out._replace(keys=out.keys[: table[-1]], ranges=out.ranges[: table[-1]])
