"""Where each lamp's light goes: what each sees, and the grid of lamp lists."""

from functools import partial

import numpy as np

from greylight.arrays import Array, Vec3, as_vec3
from greylight.kernels import kernel
from greylight.light.sight import (
    DIRECTIONS,
    SIGHT_SIDE,
    TEXEL_RADIANS,
    Obstacles,
    Sight,
    direction_texel,
    look,
)
from greylight.light.vectors import along, dot, mean, row, scale, sub
from greylight.scene.lamps import LAMPS_PER_CELL, POSITION, POWER, LampGrid, Reach
from greylight.scene.mesh import SceneMesh
from greylight.workers import run_all

REACH_M = 150.0  # of the brightest lamp; the others end where they are as faint
FINEST_CELL_M = 0.5
MOST_CELLS = 400_000

Sights = dict[tuple[bytes, float], Sight]
"""By a lamp's row of the table, and the faintest light that is followed."""
Cell = tuple[int, int, int]


@kernel
def cell_of(grid: LampGrid, point: Vec3) -> int:
    """The row of `grid.lists` for a point."""
    x, y, z = scale(sub(point, grid.least), 1.0 / grid.cell_m)
    wide, high, deep = grid.counts
    if not (0.0 <= x < wide and 0.0 <= y < high and 0.0 <= z < deep):
        return len(grid.lists) - 1
    return int(x) + wide * (int(y) + high * int(z))


@kernel
def _span(middle: float, pad: float, count: int) -> tuple[int, int]:
    return int(max(middle - pad, 0.0)), min(int(middle + pad + 1.0), count)


@kernel
def _mark(origin: Vec3, cell_m: float, ways: Array, depths: Array, marked: Array) -> None:
    """Flag the cells where a lamp's rays land, and the open air that it shines through.

    `origin` is in cells from the corner of the (z, y, x) block `marked`.
    """
    deep, high, wide = marked.shape
    for texel in range(len(depths)):
        distance = abs(depths[texel]) / cell_m
        end = along(origin, row(ways, texel), distance)
        pad = 0.02 / cell_m + 1.5 * TEXEL_RADIANS * distance  # between this ray and the next
        x0, x1 = _span(end[0], pad, wide)
        y0, y1 = _span(end[1], pad, high)
        z0, z1 = _span(end[2], pad, deep)
        for z in range(z0, z1):
            for y in range(y0, y1):
                for x in range(x0, x1):
                    marked[z, y, x] = True
    for z in range(deep + 1):
        for y in range(high + 1):
            for x in range(wide + 1):
                offset = scale(sub((x * 1.0, y * 1.0, z * 1.0), origin), cell_m)
                if dot(offset, offset) < depths[direction_texel(offset)] ** 2:
                    for k in (max(z - 1, 0), min(z, deep - 1)):
                        for j in (max(y - 1, 0), min(y, high - 1)):
                            marked[k, j, max(x - 1, 0)] = marked[k, j, min(x, wide - 1)] = True


@kernel
def _enlist(
    grid: LampGrid, ranks: Array, lamps: Array, lamp: int, first: Cell, marked: Array
) -> None:
    """Add a lamp to its cells' lists, which stay sorted by how bright the lamps are there."""
    origin, power = row(lamps, lamp, POSITION), mean(row(lamps, lamp, POWER))
    for k in range(marked.shape[0]):
        for j in range(marked.shape[1]):
            for i in range(marked.shape[2]):
                if not marked[k, j, i]:
                    continue
                x, y, z = first[0] + i, first[1] + j, first[2] + k
                cell = x + grid.counts[0] * (y + grid.counts[1] * z)
                offset = sub(along(grid.least, (x + 0.5, y + 0.5, z + 0.5), grid.cell_m), origin)
                rank, number = power / (dot(offset, offset) + grid.cell_m**2), lamp + 1
                for place in range(LAMPS_PER_CELL):
                    if rank > ranks[cell, place]:
                        rank, ranks[cell, place] = ranks[cell, place], rank
                        number, grid.lists[cell, place] = grid.lists[cell, place], number
                        if number == 0:
                            break


def survey_lamps(things: Obstacles, lamps: Array, before: Sights, changed: Array) -> Sights:
    """Doors count as open and props as broken, so it holds in any state.

    `before` held until the (N, 2, 3) boxes `changed`.
    """
    keys = _keys(lamps)

    def survey(lamp: int) -> Sight:
        return look(things, lamps[lamp : lamp + 1], keys[lamp][1], before.get(keys[lamp]), changed)

    return dict(zip(keys, run_all(survey, range(len(lamps))), strict=True))


def _keys(lamps: Array) -> list[tuple[bytes, float]]:
    faintest_lux = float(lamps[:, POWER : POWER + 3].mean(1).max(initial=1e-9)) / REACH_M**2
    return [(line.tobytes(), faintest_lux) for line in lamps]


def _empty_grid(bounds: Array) -> LampGrid:
    least, most = (bounds[:, 0].min(0), bounds[:, 1].max(0)) if len(bounds) else np.zeros((2, 3))
    cell_m = FINEST_CELL_M
    while np.prod(counts := np.floor((most - least) / cell_m) + 1) > MOST_CELLS:
        cell_m *= 1.15
    wide, high, deep = (int(count) for count in counts)
    lists = np.zeros((wide * high * deep + 1, LAMPS_PER_CELL), np.uint8)
    return LampGrid(lists, as_vec3(least), (wide, high, deep), cell_m)


def _marked(sight: Sight, origin: Vec3, cell_m: float, counts: Cell) -> Array:
    marked = np.zeros(counts[::-1], bool)
    _mark(origin, cell_m, DIRECTIONS, sight.depths, marked)
    return marked


def find_reach(sights: Sights, lamps: Array, mesh: SceneMesh) -> Reach:
    own = [sights[key] for key in _keys(lamps)]
    limit = mesh.bounds + np.array([[-1.0], [2.0]])  # a player may stand on the highest floor
    bounds = np.clip(np.array([sight.box for sight in own]).reshape(-1, 2, 3), *limit)
    grid = _empty_grid(bounds)
    firsts, lasts = np.moveaxis(np.floor((bounds - grid.least) / grid.cell_m).astype(int), 1, 0)
    origins = (lamps[:, POSITION : POSITION + 3] - np.array(grid.least)) / grid.cell_m - firsts

    def mark(lamp: int) -> Array:
        counts = tuple((lasts[lamp] - firsts[lamp] + 1).tolist())
        given = own[lamp], as_vec3(origins[lamp]), grid.cell_m, counts
        return mesh.memo.recall(given, partial(_marked, *given))

    ranks = np.zeros(grid.lists.shape, np.float32)
    for lamp, marked in enumerate(run_all(mark, range(len(lamps)))):
        _enlist(grid, ranks, lamps, lamp, tuple(firsts[lamp].tolist()), marked)
    depths = np.array([sight.depths for sight in own], np.float32).reshape(-1, SIGHT_SIDE**2)
    return Reach(depths, grid, bounds, tuple(sight.landings for sight in own))
