"""A cloud made ready to draw: in chunks that can be culled, each with coarser versions of itself.

A coarser version merges the small splats that share a cell of an octree. It is drawn only where
that cell is under a pixel across.
"""

import math
from dataclasses import dataclass

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import kernel
from greylight.splats.value import BLUR_PX2, MOST_ALPHA, Splats

# A row: position, covariance (xx, xy, xz, yy, yz, zz), opacity, colour, and these two.
COVARIANCE, OPACITY, COLOR, NOISE, SPREAD, COLUMNS = 3, 9, 10, 13, 14, 15
CHUNK = 512
LEVELS = 21  # of the octree: three bits each fit one word
CELL_PX = 0.8  # the most that a merged cell may span
SMALL = 2.0  # cells: the longest standard deviation that is merged
WORTH = 0.6  # a version is kept if it has at most this share of the last one's splats
REACH = 3.4  # standard deviations, at which an opaque splat falls under 1/255
PAIRS = ((0, 0), (0, 1), (0, 2), (1, 1), (1, 2), (2, 2))


@dataclass(frozen=True, eq=False)
class Stock:
    rows: Array  # (R, COLUMNS) float32: the splats, and then the merged ones
    harmonics: Array  # (R, K, 3) float32
    spans: Array  # (chunks, LEVELS, 2): the rows to draw at each level
    spheres: Array  # (chunks, 5): centre, radius of the centres, and how far splats reach beyond
    finest_m: float  # a cell at level 0

    def select(self, eye: Array, planes: Array, focal: float, margin_m: float = 0.0) -> Array:
        """(N, 2): the spans of rows to draw. `planes` face inwards."""
        centres, radii, reaches = self.spheres[:, :3], self.spheres[:, 3], self.spheres[:, 4]
        normals = planes / np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
        inside = (centres @ normals[:, :3].T + normals[:, 3]).min(1) > -(radii + reaches + margin_m)
        away_m = np.linalg.norm(centres - eye, axis=1) - radii
        cells = np.maximum(CELL_PX * away_m / focal / self.finest_m, 1)
        levels = np.minimum(np.log2(cells), LEVELS - 1).astype(int)
        return self.spans[inside, levels[inside]]

    def around(self, centre: Array, radius_m: float) -> Array:
        """(N, 2): the spans, at every level, of the chunks that may reach into a sphere."""
        away_m = np.linalg.norm(self.spheres[:, :3] - centre, axis=1) - self.spheres[:, 3:].sum(1)
        return np.unique(self.spans[away_m < radius_m].reshape(-1, 2), axis=0)


def rows_of(splats: Splats) -> Array:
    rows = np.empty((len(splats), COLUMNS), np.float32)
    spread = splats.axes * splats.scales[:, None]
    for column, (i, j) in enumerate(PAIRS, COVARIANCE):
        rows[:, column] = np.einsum("nk,nk->n", spread[:, i], spread[:, j])
    rows[:, :COVARIANCE], rows[:, COLOR:NOISE] = splats.positions, splats.colors
    rows[:, OPACITY], rows[:, SPREAD] = splats.opacities, splats.scales.max(axis=1)
    rows[:, NOISE] = (np.arange(len(splats), dtype=np.uint32) * np.uint32(0x9E3779B9)) / 2.0**32
    return rows


def stock_of(splats: Splats) -> Stock:
    low, high = splats.bounds
    finest_m = max(float((high - low).max()), 1e-3) / (2**LEVELS - 1)
    keys = _morton(((splats.positions - low) / finest_m).astype(np.int64))
    order, count = np.argsort(keys, kind="stable"), len(splats)
    room = math.ceil(count / (1 - WORTH)) + CHUNK  # pages that are never written cost nothing
    rows = np.empty((room, COLUMNS), np.float32)
    harmonics = np.empty((room, *splats.harmonics.shape[1:]), np.float32)
    rows[:count], harmonics[:count] = rows_of(splats)[order], splats.harmonics[order]
    starts = np.arange(0, count, CHUNK)
    least, most = (f.reduceat(rows[:count, :3], starts) for f in (np.minimum, np.maximum))
    reaches = REACH * np.maximum.reduceat(rows[:count, SPREAD], starts)
    spheres = np.column_stack(
        [(least + most) / 2, np.linalg.norm(most - least, axis=1) / 2, reaches]
    )
    spans = np.empty((len(starts), LEVELS, 2), np.int64)
    flat = harmonics.reshape(room, -1)
    used = _coarsen(rows, flat, np.resize(keys[order], room), count, finest_m, spans)
    return Stock(rows[:used], harmonics[:used], spans, spheres.astype(float), finest_m)


def _morton(cells: Array) -> Array:
    for shift, mask in (
        (32, 0x1F00000000FFFF), (16, 0x1F0000FF0000FF), (8, 0x100F00F00F00F00F),
        (4, 0x10C30C30C30C30C3), (2, 0x1249249249249249),
    ):  # fmt: skip
        cells = (cells | cells << shift) & mask
    return cells[:, 0] << 2 | cells[:, 1] << 1 | cells[:, 2]


@kernel
def triple(rows: Array, at: int, start: int) -> Vec3:
    return (
        np.float64(rows[at, start]),
        np.float64(rows[at, start + 1]),
        np.float64(rows[at, start + 2]),
    )


@kernel
def _coarsen(
    rows: Array, harmonics: Array, keys: Array, count: int, finest_m: float, spans: Array
) -> int:
    """Append each chunk's coarser versions, and return how many rows there then are."""
    used = count
    for chunk in range(len(spans)):
        start, stop = chunk * CHUNK, min(chunk * CHUNK + CHUNK, count)
        for level in range(LEVELS):
            small_m, left, cell = SMALL * finest_m * (1 << level), 0, -1
            for index in range(start, stop):
                is_small = rows[index, SPREAD] < small_m
                left += not is_small or keys[index] >> 3 * level != cell
                cell = keys[index] >> 3 * level if is_small else cell
            if left <= WORTH * (stop - start):
                _merge(rows, harmonics, keys, start, stop, used, level, small_m)
                start, stop, used = used, used + left, used + left
            spans[chunk, level, 0], spans[chunk, level, 1] = start, stop
    return used


@kernel
def _merge(
    rows: Array, harmonics: Array, keys: Array, start: int, stop: int, free: int, level: int,
    small_m: float,
) -> None:  # fmt: skip
    into, cell = -1, -1
    for index in range(start, stop):
        is_small = rows[index, SPREAD] < small_m
        if is_small and keys[index] >> 3 * level == cell:
            _absorb(rows, harmonics, into, index, BLUR_PX2 * (small_m / SMALL / CELL_PX) ** 2)
            continue
        if is_small:
            into, cell = free, keys[index] >> 3 * level
        for column in range(COLUMNS):
            rows[free, column] = rows[index, column]
        for column in range(harmonics.shape[1]):
            harmonics[free, column] = harmonics[index, column]
        keys[free] = keys[index]
        free += 1


@kernel
def _footprint(rows: Array, at: int, blur_m2: float) -> float:
    """In proportion to its area on the screen, from a typical side."""
    xx, xy, xz = triple(rows, at, COVARIANCE)
    yy, yz, zz = triple(rows, at, COVARIANCE + 3)
    xx, yy, zz = xx + blur_m2, yy + blur_m2, zz + blur_m2
    return math.sqrt(max(xx * yy + yy * zz + zz * xx - xy * xy - yz * yz - xz * xz, 1e-60))


@kernel
def _absorb(rows: Array, harmonics: Array, into: int, other: int, blur_m2: float) -> None:
    """Match their moments, and keep their optical depth times their area."""
    own = -math.log(1.0 - min(rows[into, OPACITY], 0.999999)) + 1e-9
    more = -math.log(1.0 - min(rows[other, OPACITY], MOST_ALPHA))
    own, more = own * _footprint(rows, into, blur_m2), more * _footprint(rows, other, blur_m2)
    share, column = more / (own + more), COVARIANCE
    for i in range(3):
        for j in range(i, 3):
            apart = (rows[other, i] - rows[into, i]) * (rows[other, j] - rows[into, j])
            rows[into, column] += share * (
                rows[other, column] - rows[into, column] + (1.0 - share) * apart
            )
            column += 1
    for k in range(3):
        rows[into, k] += share * (rows[other, k] - rows[into, k])
        rows[into, COLOR + k] += share * (rows[other, COLOR + k] - rows[into, COLOR + k])
    for k in range(harmonics.shape[1]):
        harmonics[into, k] += share * (harmonics[other, k] - harmonics[into, k])
    rows[into, OPACITY] = 1.0 - math.exp(-(own + more) / _footprint(rows, into, blur_m2))
    rows[into, SPREAD] = max(rows[into, SPREAD], rows[other, SPREAD])
