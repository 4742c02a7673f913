"""Where each lamp's light goes: a coarse depth map a lamp, and the grid of lamp lists."""

import math

import numpy as np

from greylight.arrays import Array, Vec3, as_vec3
from greylight.kernels import kernel
from greylight.light.doors import any_door
from greylight.light.embree import Rays, blocked, nearest
from greylight.light.vectors import along, dot, mean, row, scale, sub, unit
from greylight.scene import lamps as table
from greylight.scene.lamps import LAMPS_PER_CELL, LampGrid, Reach
from greylight.workers import run_all

SIGHT_SIDE = 160  # texels across an octahedral map
TEXEL_RADIANS = math.sqrt(4 * math.pi) / SIGHT_SIDE
REACH_M = 150.0  # of the brightest lamp; the others end where they are as faint
NEAREST_M2 = 0.01  # a point light's singularity is capped at 10 cm
LANDINGS_EVERY = 13
FINEST_CELL_M = 0.5
MOST_CELLS = 400_000


@kernel
def texel_direction(texel: int) -> Vec3:
    x = (texel % SIGHT_SIDE + 0.5) * 2.0 / SIGHT_SIDE - 1.0
    z = (texel // SIGHT_SIDE + 0.5) * 2.0 / SIGHT_SIDE - 1.0
    y = 1.0 - abs(x) - abs(z)
    if y < 0.0:
        x, z = math.copysign(1.0 - abs(z), x), math.copysign(1.0 - abs(x), z)
    return unit((x, y, z))


@kernel
def direction_texel(way: Vec3) -> int:
    x, y, z = scale(way, 1.0 / (abs(way[0]) + abs(way[1]) + abs(way[2]) + 1e-20))
    if y < 0.0:
        x, z = math.copysign(1.0 - abs(z), x), math.copysign(1.0 - abs(x), z)
    half = 0.49999 * SIGHT_SIDE
    return int((x + 1.0) * half) + SIGHT_SIDE * int((z + 1.0) * half)


@kernel
def cone(lamps: Array, lamp: int, outward: Vec3) -> float:
    """The share of a lamp's intensity that leaves in a unit direction."""
    ramp = dot(row(lamps, lamp, table.CONE_AXIS), outward) + lamps[lamp, table.CONE_OFFSET]
    return float(min(max(ramp, 0.0), 1.0) ** 2)


@kernel
def cell_of(grid: LampGrid, point: Vec3) -> int:
    """The row of `grid.lists` for a point."""
    x, y, z = scale(sub(point, grid.least), 1.0 / grid.cell_m)
    wide, high, deep = grid.counts
    if not (0.0 <= x < wide and 0.0 <= y < high and 0.0 <= z < deep):
        return len(grid.lists) - 1
    return int(x) + wide * (int(y) + high * int(z))


@kernel
def _look_around(
    rays: Rays,
    whole: Rays,
    doors: Array,
    lamps: Array,
    lamp: int,
    faintest_lux: float,
    sight: Array,
    ends: Array,
) -> None:
    """Fill one lamp's depth map, and for each texel its end point and 1 if that is a surface."""
    origin, power = row(lamps, lamp, table.POSITION), mean(row(lamps, lamp, table.POWER))
    for texel in range(len(sight)):
        way = texel_direction(texel)
        intensity = power * cone(lamps, lamp, way)
        triangle, distance = nearest(rays, origin, way, math.sqrt(intensity / faintest_lux))
        doubtful = any_door(doors, origin, way, distance) or (
            whole.scene != rays.scene and blocked(whole, origin, way, 0.999 * distance)
        )
        sight[texel] = -distance if doubtful else distance
        ends[texel, 0], ends[texel, 1], ends[texel, 2] = along(origin, way, distance)
        ends[texel, 3] = 1.0 if triangle >= 0 else 0.0


@kernel
def _enlist(grid: LampGrid, ranks: Array, lamps: Array, lamp: int, x: int, y: int, z: int) -> None:
    """Add a lamp to one cell's list, which stays sorted by how bright the lamps are there."""
    cell = x + grid.counts[0] * (y + grid.counts[1] * z)
    centre = along(grid.least, (x + 0.5, y + 0.5, z + 0.5), grid.cell_m)
    offset = sub(centre, row(lamps, lamp, table.POSITION))
    rank = mean(row(lamps, lamp, table.POWER)) / (dot(offset, offset) + grid.cell_m**2)
    number = lamp + 1
    for place in range(LAMPS_PER_CELL):
        if rank > ranks[cell, place]:
            rank, ranks[cell, place] = ranks[cell, place], rank
            number, grid.lists[cell, place] = grid.lists[cell, place], number


@kernel
def _cell_range(grid: LampGrid, axis: int, low: float, high: float) -> tuple[int, int]:
    first = int(max((low - grid.least[axis]) / grid.cell_m, 0.0))
    return first, min(int((high - grid.least[axis]) / grid.cell_m + 1.0), grid.counts[axis])


@kernel
def _mark(
    grid: LampGrid, ranks: Array, lamps: Array, lamp: int, sight: Array, box: Array, marked: Array
) -> None:
    """List a lamp in the cells where its rays land, and in the open air that it shines through."""
    origin = row(lamps, lamp, table.POSITION)
    for texel in range(len(sight)):
        distance = abs(sight[texel])
        end = along(origin, texel_direction(texel), distance)
        pad = 0.02 + 1.5 * TEXEL_RADIANS * distance  # what lies between this ray and the next
        x0, x1 = _cell_range(grid, 0, end[0] - pad, end[0] + pad)
        y0, y1 = _cell_range(grid, 1, end[1] - pad, end[1] + pad)
        z0, z1 = _cell_range(grid, 2, end[2] - pad, end[2] + pad)
        for z in range(z0, z1):
            for y in range(y0, y1):
                for x in range(x0, x1):
                    marked[z, y, x] = True
    x0, x1 = _cell_range(grid, 0, box[0, 0], box[1, 0])
    y0, y1 = _cell_range(grid, 1, box[0, 1], box[1, 1])
    z0, z1 = _cell_range(grid, 2, box[0, 2], box[1, 2])
    for z in range(z0, z1):
        for y in range(y0, y1):
            for x in range(x0, x1):
                lit = marked[z, y, x]
                for corner in range(8):
                    if lit:
                        break
                    at = x + (corner & 1), y + (corner >> 1 & 1), z + (corner >> 2)
                    offset = sub(
                        along(grid.least, (at[0] * 1.0, at[1] * 1.0, at[2] * 1.0), grid.cell_m),
                        origin,
                    )
                    lit = dot(offset, offset) < sight[direction_texel(offset)] ** 2
                if lit:
                    _enlist(grid, ranks, lamps, lamp, x, y, z)


def find_reach(rays: Rays, whole: Rays, doors: Array, lamps: Array, level_bounds: Array) -> Reach:
    """Survey every lamp. Doors count as open and props as broken, so it holds in any state.

    `rays` are without the props that can break, and `whole` with them.
    """
    sight = np.zeros((len(lamps), SIGHT_SIDE**2), np.float32)
    limit = level_bounds + np.array([[-1.0], [2.0]])  # a player may stand on the highest floor
    candela = lamps[:, table.POWER : table.POWER + 3].mean(1)
    faintest_lux = float(candela.max(initial=1e-9)) / REACH_M**2
    bounds = np.zeros((len(lamps), 2, 3))
    landings: list[Array] = [np.zeros((0, 3))] * len(lamps)

    def survey(lamp: int) -> None:
        ends = np.empty((SIGHT_SIDE**2, 4), np.float32)
        _look_around(rays, whole, doors, lamps, lamp, faintest_lux, sight[lamp], ends)
        pad = 0.1 + 1.5 * TEXEL_RADIANS * np.abs(sight[lamp])[:, None]
        bounds[lamp] = np.clip([(ends[:, :3] - pad).min(0), (ends[:, :3] + pad).max(0)], *limit)
        landings[lamp] = ends[ends[:, 3] > 0, :3][::LANDINGS_EVERY].copy()

    run_all(survey, range(len(lamps)))
    least, most = (bounds[:, 0].min(0), bounds[:, 1].max(0)) if len(lamps) else np.zeros((2, 3))
    cell_m = FINEST_CELL_M
    while np.prod(counts := np.floor((most - least) / cell_m) + 1) > MOST_CELLS:
        cell_m *= 1.15
    wide, high, deep = (int(count) for count in counts)
    lists = np.zeros((wide * high * deep + 1, LAMPS_PER_CELL), np.uint8)
    grid = LampGrid(lists, as_vec3(least), (wide, high, deep), cell_m)
    ranks = np.zeros(lists.shape, np.float32)
    for lamp in range(len(lamps)):
        _mark(
            grid, ranks, lamps, lamp, sight[lamp], bounds[lamp], np.zeros((deep, high, wide), bool)
        )
    return Reach(sight, grid, bounds, tuple(landings))
