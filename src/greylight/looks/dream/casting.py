"""Kernels that cast a view's rays, and write down what each pixel shows."""

import math
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import inlined_kernel, kernel
from greylight.light.direct import FAR_M
from greylight.light.embree import Rays, nearest, nearest_in_row
from greylight.light.stage import Stage, Switches
from greylight.light.vectors import along, dot, put, row, scale, sub, unit
from greylight.looks.dream.charts import Charts
from greylight.looks.dream.lighting import light_at
from greylight.looks.dream.sheets import LARGE_SIDE, LEVELS, NUMBERS

# A pixel's features.
NEARNESS, UPWARD, FACING, DIRECT, POOL, GLOW, COARSENESS, TINT, FEATURES = (
    0,
    1,
    2,
    3,
    6,
    7,
    8,
    9,
    12,
)
TAPS = 4
TAP_PLACES = np.array([(0.375, 0.125), (0.875, 0.375), (0.125, 0.625), (0.625, 0.875)])
HALF_NEAR_M = 3.0
SKY = -1  # in place of a triangle
SKY_TOP = 0.74  # the slope at which a 4:3 picture ends. Higher, the sky fades to its mean
SKY_BAND = 0.45  # of slope. Lower, walls hid the sky in training, so this band is mirrored
SKY_REPEATS = 4
LAMP, LAMP_OUT = NUMBERS["lamp"], NUMBERS["lamp out"]

Lit = tuple[int, Vec3, float]
"""A facet and its light, which stands for all of it in a square of four pixels."""


class Lens(NamedTuple):
    """The ray through a place is `corner + x * across + y * down`, one metre deep."""

    eye: Vec3
    corner: Vec3
    across: Vec3
    down: Vec3


class Solids(NamedTuple):
    """What rays meet, in two scenes: the second is built again when something in it changes."""

    still: Rays
    still_triangles: Array  # the mesh's number for each of the scene's
    moving: Rays
    moving_triangles: Array
    charts: Charts
    shifts: Array  # (S, 3) float32: how far each surface is from rest
    out: Array  # (S,) bool: it belongs to a lamp that gives no light
    starts: Array  # as in `sheets`. Numba would cache a global's old values
    sides: Array
    sky: int
    exposure: float


class Canvas(NamedTuple):
    triangles: Array  # (H, W) int32
    depth: Array  # (H, W) float32 metres along the view axis
    normals: Array  # (H, W, 3) float32
    stamps: Array  # (H, W) int32: equal in two frames where they show one facet in one state
    cells: Array  # (H, W, TAPS) int32
    features: Array  # (H, W, FEATURES) float32, zero to begin with
    noise: Array  # (H, W, 3) float32


@inlined_kernel
def ray_through(lens: Lens, x: float, y: float) -> Vec3:
    return along(along(lens.corner, lens.across, x), lens.down, y)


@inlined_kernel
def first_hit(solids: Solids, origin: Vec3, way: Vec3) -> tuple[int, float]:
    """A triangle of the mesh or `SKY`, and its distance in lengths of `way`."""
    found, far = nearest(solids.still, origin, way, FAR_M)
    triangle = SKY if found < 0 else int(solids.still_triangles[found])
    if len(solids.moving_triangles):
        found, far = nearest(solids.moving, origin, way, far)
        triangle = triangle if found < 0 else int(solids.moving_triangles[found])
    return triangle, far


@kernel
def cast_rows(solids: Solids, lens: Lens, canvas: Canvas, first: int, stop: int) -> None:
    for y in range(first, stop):
        found, far, way = canvas.triangles[y], canvas.depth[y], ray_through(lens, 0.5, y + 0.5)
        for x in range(len(far)):
            found[x], far[x], canvas.stamps[y, x] = SKY, FAR_M, SKY
        fan = lens.eye, way, lens.across
        nearest_in_row(solids.still, *fan, solids.still_triangles, found, far)
        if len(solids.moving_triangles):
            nearest_in_row(solids.moving, *fan, solids.moving_triangles, found, far)
        for x, triangle in enumerate(found):
            if triangle != SKY:
                surface = solids.charts.surfaces[triangle]
                moved_mm = int(1000 * dot(row(solids.shifts, surface), (1.0, 1.7, 2.9)))
                canvas.stamps[y, x] = (solids.charts.facets[triangle] + 7919 * moved_mm) & 2**30 - 1


@inlined_kernel
def cell_at(
    starts: Array, sides: Array, sheet: int, u: float, v: float, detail: float, tap: int
) -> int:
    """`detail` is a fractional level, which the taps share out between its two neighbours."""
    level = int(min(max(detail + (tap + 0.5) / TAPS, 0.0), LEVELS - 1.0))
    side = int(sides[sheet]) >> level
    column, line = math.floor(u) >> level & side - 1, math.floor(v) >> level & side - 1
    return int(starts[sheet, level]) + line * side + column


@inlined_kernel
def _keyed_noise(noise: Array, x: int, key: int, u: float, v: float, detail: float) -> None:
    """Three values of unit variance, for the patch of surface of about a pixel's size."""
    level = int(min(max(detail + 1.5, 0.0), 20.0))
    mixed = key * 31 + level + (math.floor(u) >> level) * 0x2545F491
    mixed = mixed * 0x5851F42D4C957F2D + (math.floor(v) >> level)
    for _ in range(2):
        mixed = (mixed ^ (mixed >> 31 & 2**33 - 1)) * 0x2545F4914F6CDD1D
    mixed ^= mixed >> 29 & 2**35 - 1
    for channel in range(3):  # the sum of four dice is near enough to normal
        bits = mixed >> 20 * channel
        total = (bits & 31) + (bits >> 5 & 31) + (bits >> 10 & 31) + (bits >> 15 & 31)
        noise[x, channel] = (total - 62) / 18.466


@kernel
def _sky_place(lens: Lens, way: Vec3) -> tuple[float, float, float]:
    """u, v and the level of detail. Its rows are straight on the screen, as an old game's are."""
    ahead = unit((lens.across[2], 0.0, -lens.across[0]))
    slope = way[1] / max(dot(way, ahead), 1e-3)
    u = math.atan2(way[0], -way[2]) * (SKY_REPEATS * LARGE_SIDE / (2 * math.pi))
    below = max(SKY_TOP - slope, 0.0) % (2 * SKY_BAND)
    v = min(below, 2 * SKY_BAND - below) * LARGE_SIDE
    return u, v, 12 * max(slope - SKY_TOP, 0.0) - 1.0


@inlined_kernel
def _place(solids: Solids, triangle: int, point: Vec3) -> tuple[float, float]:
    maps = solids.charts.maps
    rest = sub(point, row(solids.shifts, solids.charts.surfaces[triangle]))
    u = dot(row(maps, triangle), rest) + maps[triangle, 3]
    return u, dot(row(maps, triangle, 4), rest) + maps[triangle, 7]


@inlined_kernel
def _detail(maps: Array, triangle: int, lens: Lens, way: Vec3, normal: Vec3, depth: float) -> float:
    """The level at which a cell is as large as the gap between taps."""
    slant = min(dot(normal, way), -1e-4)
    sizes = 0.0, 0.0
    for step in (lens.across, lens.down):
        slid = scale(along(step, way, -dot(normal, step) / slant), depth)
        squared = dot(row(maps, triangle), slid) ** 2 + dot(row(maps, triangle, 4), slid) ** 2
        sizes = max(sizes[0], squared), min(sizes[0], squared)
    return 0.5 * math.log2(max(sizes[0] / 16, math.sqrt(sizes[0] * sizes[1]) / 4, 1e-3))


@inlined_kernel
def _describe(
    solids: Solids, stage: Stage, now: Switches, lens: Lens, canvas: Canvas, seed: int,
    y: int, x: int, way: Vec3, triangle: int, depth: float, first_tap: int, taps: int, lit: Lit,
) -> Lit:  # fmt: skip
    """Add what one ray has met to its pixel. The ray stands for so many of the taps."""
    own, share, normal = canvas.features[y], taps / TAPS, (0.0, 0.0, 0.0)
    point, (facet, direct, pool) = along(lens.eye, way, depth), lit
    if triangle == SKY:
        sheet, (u, v, detail) = solids.sky, _sky_place(lens, way)
    else:
        normal = row(solids.charts.normals, triangle)
        is_behind = dot(normal, way) > 0.0
        normal = scale(normal, -1.0 if is_behind else 1.0)
        sheet = int(solids.charts.sheets[triangle, int(is_behind)])
        if sheet == LAMP and solids.out[solids.charts.surfaces[triangle]]:
            sheet = LAMP_OUT
        u, v = _place(solids, triangle, point)
        detail = _detail(solids.charts.maps, triangle, lens, way, normal, depth)
        own[x, NEARNESS] += share * HALF_NEAR_M / (HALF_NEAR_M + depth)
        own[x, UPWARD] += share * normal[1]
        own[x, FACING] -= share * dot(normal, unit(way))
        own[x, COARSENESS] += share * min(detail, 8.0) / 4
    if triangle == SKY or sheet == LAMP:
        own[x, GLOW] += share
    else:
        if facet != solids.charts.facets[triangle]:
            facet = solids.charts.facets[triangle]
            direct, pool = light_at(stage, now, solids.exposure, point, normal)
        put(own, x, DIRECT, along(row(own, x, DIRECT), direct, share))
        own[x, POOL] += share * pool
    if first_tap == 0:
        put(canvas.normals[y], x, 0, normal)
        _keyed_noise(canvas.noise[y], x, seed * 1021 + sheet, u, v, detail)
    for tap in range(first_tap, first_tap + taps):
        aside = ray_through(lens, x + TAP_PLACES[tap, 0], y + TAP_PLACES[tap, 1])
        if triangle == SKY:
            u, v, _ = _sky_place(lens, aside)
        elif taps > 1:
            far = depth * dot(normal, way) / min(dot(normal, aside), -1e-6)
            u, v = _place(solids, triangle, along(lens.eye, aside, far))
        canvas.cells[y, x, tap] = cell_at(solids.starts, solids.sides, sheet, u, v, detail, tap)
    return facet, direct, pool


@kernel
def describe_rows(
    solids: Solids, stage: Stage, now: Switches, lens: Lens, canvas: Canvas, seed: int,
    first: int, stop: int,
) -> None:  # fmt: skip
    """After `cast_rows` has done all rows. A pixel on an edge gets a ray for each tap."""
    stamps = canvas.stamps
    width = stamps.shape[1]
    for top in range(first, stop, 2):
        for left in range(0, width, 2):
            lit: Lit = SKY, (0.0, 0.0, 0.0), 0.0
            for y in range(top, min(top + 2, stop)):
                for x in range(left, min(left + 2, width)):
                    rays = TAPS if _is_edge(stamps, y, x) else 1
                    way = ray_through(lens, x + 0.5, y + 0.5)
                    triangle, depth = int(canvas.triangles[y, x]), canvas.depth[y, x] + 0.0
                    for tap in range(rays):
                        if rays > 1:
                            way = ray_through(lens, x + TAP_PLACES[tap, 0], y + TAP_PLACES[tap, 1])
                            triangle, depth = first_hit(solids, lens.eye, way)
                        lit = _describe(
                            solids, stage, now, lens, canvas, seed,
                            y, x, way, triangle, depth, tap, TAPS // rays, lit,
                        )  # fmt: skip


@inlined_kernel
def _is_edge(stamps: Array, y: int, x: int) -> bool:
    own, (height, width) = stamps[y, x], stamps.shape
    is_level_edge = stamps[max(y - 1, 0), x] != own or stamps[min(y + 1, height - 1), x] != own
    return (
        is_level_edge or stamps[y, max(x - 1, 0)] != own or stamps[y, min(x + 1, width - 1)] != own
    )
