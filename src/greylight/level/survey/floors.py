"""Every spot where a player could stand, and which spots can be walked between."""

from dataclasses import dataclass

import numpy as np

from greylight.arrays import Array
from greylight.geometry.bvh import Bvh
from greylight.geometry.groups import groups
from greylight.level.body import PLAYER_HEIGHT_M
from greylight.level.survey.grid import Grid
from greylight.level.survey.probes import UP, in_sight

MIN_FLOOR_NORMAL_Y = 0.7  # slopes up to 45°
MAX_LAYERS = 96  # surfaces down one line: a tower of 48 storeys
SAME_SURFACE_M = 1e-3  # faces closer than this are one, as where a box rests on a floor
STEP_M = 0.35  # a rise between neighbouring spots that does not count as an edge
CLIMB_SLOPE = 0.7  # further rise allowed for each metre between them, as on stairs
MAX_CLIMB_M = 1.7  # under a storey, however far apart the lines are
WAIST_M = 0.9  # where the way between two spots must be open
MAX_DEPTH = 6  # further than this from any edge, spots are all alike


@dataclass(frozen=True)
class Floors:
    """N spots on a grid's lines, any number to a line."""

    grid: Grid
    feet: Array  # (N, 3)
    normal_y: Array  # (N,) by the winding: negative where the floor is seen from its back
    headroom_m: Array  # (N,) inf under the sky
    area_m2: Array  # (N,) the floor that each stands for
    region: Array  # (N,) from 0; spots that can be walked between share one
    depth: Array  # (N,) grid steps to the nearest wall, drop or step, up to MAX_DEPTH

    def blocks(self, spots: Array, side_m: float) -> tuple[Array, Array]:
        """Thin out spots: the deepest in each block of each region, and its block's floor area."""
        feet = self.feet[spots]
        cells = np.floor(feet / (side_m, PLAYER_HEIGHT_M, side_m))
        off_middle = np.abs(feet / side_m - cells - 0.5)
        keys = np.column_stack([cells.astype(np.int64), self.region[spots]])
        order = np.lexsort((off_middle[:, 0] + off_middle[:, 2], -self.depth[spots], *keys.T))
        opens = np.ones(len(spots), bool)
        opens[1:] = (keys[order[1:]] != keys[order[:-1]]).any(axis=1)
        return spots[order[opens]], np.bincount(np.cumsum(opens) - 1, self.area_m2[spots[order]])

    def thinned(self, spots: Array, most: int, least: int = 1) -> tuple[Array, Array, float]:
        """`blocks` at the smallest side that leaves about `most` spots, and that side.

        It is no less than `least` steps of the grid.
        """
        side_m = self.grid.step_m * max(np.floor(np.sqrt(len(spots) / most)), least)
        for _ in range(8):  # regions never merge, so `most` may be out of reach
            kept, areas = self.blocks(spots, side_m)
            if len(kept) <= most:
                break
            side_m *= 1.3
        largest = np.sort(np.argsort(-areas, kind="stable")[:most])
        return kept[largest], areas[largest], float(side_m)


def find_floors(bvh: Bvh, grid: Grid, top_m: float) -> Floors:
    line, height, normal_y, headroom = _sound(bvh, grid, top_m)
    feet = np.column_stack([grid.x[line // len(grid.z)], height, grid.z[line % len(grid.z)]])
    links = np.concatenate([_links(bvh, grid, line, feet, axis) for axis in (0, 2)])
    level = links[np.abs(height[links[:, 0]] - height[links[:, 1]]) <= STEP_M]
    regions = np.unique(groups(len(feet), [(links[:, 0], links[:, 1])]), return_inverse=True)[1]
    depths = _depths(len(feet), level)
    return Floors(grid, feet, normal_y, headroom, grid.areas_m2[line], regions, depths)


def _sound(bvh: Bvh, grid: Grid, top_m: float) -> list[Array]:
    """Drop down each line through every surface: line, height, normal y and headroom of floors."""
    line = np.arange(len(grid.x) * len(grid.z))
    above = np.full(len(line), np.inf)
    found = []
    for _ in range(MAX_LAYERS):
        start = np.minimum(above - SAME_SURFACE_M, top_m + 1)
        origins = np.column_stack([grid.x[line // len(grid.z)], start, grid.z[line % len(grid.z)]])
        hits = bvh.cast(origins, -UP)
        hit = np.isfinite(hits.distance)
        line, height, normal_y = line[hit], (start - hits.distance)[hit], hits.normal[hit, 1]
        headroom, above = above[hit] - height, height
        stands = (np.abs(normal_y) >= MIN_FLOOR_NORMAL_Y) & (headroom > PLAYER_HEIGHT_M)
        found.append([values[stands] for values in (line, height, normal_y, headroom)])
        if not len(line):
            break
    columns = [np.concatenate(values) for values in zip(*found, strict=True)]
    order = np.lexsort((columns[1], columns[0]))
    return [values[order] for values in columns]


def _links(bvh: Bvh, grid: Grid, line: Array, feet: Array, axis: int) -> Array:
    """(L, 2) pairs of spots, on neighbouring lines along an axis, with an open way between."""
    if not len(line):
        return np.zeros((0, 2), np.int64)
    stride = len(grid.z) if axis == 0 else 1
    line_gap_m = 1e6  # more than any level's height, so one sorted key orders lines and heights
    keys = line * line_gap_m + feet[:, 1]
    wanted = keys + stride * line_gap_m
    higher = np.searchsorted(keys, wanted).clip(0, len(keys) - 1)
    lower = np.maximum(higher - 1, 0)
    other = np.where(np.abs(keys[lower] - wanted) < np.abs(keys[higher] - wanted), lower, higher)
    apart = feet[other] - feet
    climb = np.minimum(STEP_M + CLIMB_SLOPE * apart[:, axis], MAX_CLIMB_M)
    beside = (line[other] == line + stride) & (apart[:, axis] > 0) & (np.abs(apart[:, 1]) <= climb)
    pairs = np.column_stack([np.flatnonzero(beside), other[beside]])
    waists = feet + WAIST_M * UP
    return pairs[in_sight(bvh, waists[pairs[:, 0]], waists[pairs[:, 1]])]


def _depths(count: int, links: Array) -> Array:
    depth = np.zeros(count, np.int64)
    inner = np.ones(count, bool)
    for _ in range(MAX_DEPTH):
        links = links[inner[links[:, 0]] & inner[links[:, 1]]]
        inner = np.bincount(links.ravel(), minlength=count) == 4
        depth += inner
    return depth
