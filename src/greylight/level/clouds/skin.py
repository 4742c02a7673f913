"""A collision mesh for splats: a thin skin over the cells that they cover.

It reaches collision, so the arithmetic is portable.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
import scipy  # its parts load on first use, so a level with no splats does not wait for them

from greylight.arrays import Array
from greylight.level.value import Mesh
from greylight.splats.value import Splats

CELLS_M = (0.125, 0.1875, 0.25, 0.375, 0.5, 0.75, 1.0)  # the finest that fits is taken
MOST_CELLS, MOST_SOLID = 24_000_000, 70_000  # in the grid; and solid, at about 4 triangles each
SMOOTH_M, ROUGH_M = 0.25, 0.375  # cells that give a good floor, and the most that gives a fair one
FOREGROUND = 0.7  # of the splats: with so many in a smooth grid, the rest are a backdrop
WIDEST_M = 2.0  # a splat's standard deviation, beyond which it is sky or haze
STRAYS = 0.002  # of the splats at each side, which do not stretch the grid
MARGIN_M = 2.0
LONELY_M, COMPANY = 8.0, 3  # fewer splats in so large a cube do not stretch it either
FENCE = 10  # times the size of most of a cloud: what lies further out is no part of its bulk
SOLID_SIZE_M = (500, 90, 500)  # what is kept of a scan too large for the coarsest grid
COVERED = 0.6  # of a cell's face, in opacity times area, that is solid. Less lets haze make lumps
LEAST_PIECE_M2 = 0.4  # a smaller one that touches nothing is a floater
_WIDTH = 3.5  # standard deviations across the even patch that stands for a Gaussian
_MOST_SAMPLES = 64  # along each side of one
_THICKNESS = 0.1  # of the way from the splats to the cells' corners, so that two sides differ
_SHIFT = 0.37  # of a cell: floors lie on round numbers, where they would be split between two
_STEPS_A_METRE = 1024  # corners are rounded, so that a GLB's 32 bits hold them exactly
_BATCH = 1_000_000


def core_bounds(positions: Array) -> Array:
    """(2, 3): the bounds without the stray few that every scan has."""
    skipped, ranked = int(STRAYS * len(positions)), np.sort(positions, axis=0)
    return ranked[[skipped, -1 - skipped]].astype(np.float64)


def bulk_bounds(splats: Splats) -> Array:
    """(2, 3): of what there is to look at, however far off some strays lie."""
    some = splats.positions[:: len(splats) // 50_000 + 1]
    low, high = np.sort(some, axis=0)[[len(some) // 20, -1 - len(some) // 20]]
    reach = FENCE * (high - low).max()
    return core_bounds(some[((some >= low - reach) & (some <= high + reach)).all(axis=1)])


def is_vast(splats: Splats) -> bool:
    """Whether its skin would cover only the middle."""
    splats = splats[np.sort(splats.scales, axis=1)[:, 1] < WIDEST_M]
    size = np.ptp(core_bounds(_framing(splats)), axis=0) if len(splats) else np.zeros(3)
    return bool((size + 2 * MARGIN_M).prod() > MOST_CELLS * CELLS_M[-1] ** 3)


def skin_of(splats: Splats) -> Mesh | None:
    """None if they cover nothing."""
    splats = splats[np.sort(splats.scales, axis=1)[:, 1] < WIDEST_M]
    if not len(splats):
        return None
    framing = _framing(splats)
    for cell_m in CELLS_M:
        low, shape = _grid(framing, cell_m)
        if shape.prod() > MOST_CELLS and cell_m < CELLS_M[-1]:
            continue
        keys, sums = _deposits(splats, low, shape, cell_m)
        covered = keys[sums[:, 3] >= COVERED * cell_m * cell_m]
        if len(covered) <= MOST_SOLID:
            break
    solid = _mended(covered, shape, cell_m)
    corners, triangles = _faces(solid)
    if not len(triangles):
        return None
    positions = (_drawn_in(corners, keys, sums, shape) + low) * cell_m
    return Mesh(np.floor(positions * _STEPS_A_METRE + 0.5) / _STEPS_A_METRE, triangles)


def _framing(splats: Splats) -> Array:
    """The positions that the grid must hold. Dust far off would make its cells coarse."""
    if _grid(splats.positions, CELLS_M[0])[1].prod() <= MOST_CELLS:
        return splats.positions
    cubes = np.floor(splats.positions / LONELY_M).astype(np.int64)
    cubes -= cubes.min(axis=0)
    _, which, counts = np.unique(
        _keys(cubes, cubes.max(axis=0) + 1), return_inverse=True, return_counts=True
    )
    _, middle, longest = np.sort(splats.scales, axis=1).astype(np.float64).T
    areas = np.bincount(which, 2 * np.pi * middle * longest * splats.opacities)
    is_kept = ((counts >= COMPANY) & (areas >= LEAST_PIECE_M2))[which]
    return _foreground(splats.positions[is_kept] if is_kept.any() else splats.positions)


def _foreground(positions: Array) -> Array:
    """Without a sky or a horizon, if that is all that would make the cells too coarse to walk."""
    if _grid(positions, ROUGH_M)[1].prod() <= MOST_CELLS:
        return positions
    middle = np.sort(positions, axis=0)[len(positions) // 2]
    ranked = positions[np.abs(positions - middle).max(axis=1).argsort(kind="stable")]
    x, y, z = (np.maximum.accumulate(ranked) - np.minimum.accumulate(ranked) + 2 * MARGIN_M + 1).T
    count = np.count_nonzero(x * y * z <= MOST_CELLS * SMOOTH_M**3)
    return ranked[:count] if count >= FOREGROUND * len(positions) else positions


def _grid(positions: Array, cell_m: float) -> tuple[Array, Array]:
    """Its least corner and its size, in cells. The coarsest is cut down about the median."""
    low, high = core_bounds(positions) + np.array([[-MARGIN_M], [MARGIN_M]])
    if cell_m == CELLS_M[-1] and (high - low).prod() > MOST_CELLS * cell_m**3:
        middle, most = np.sort(positions, axis=0)[len(positions) // 2], np.divide(SOLID_SIZE_M, 2)
        low, high = np.maximum(low, middle - most), np.minimum(high, middle + most)
    first = np.floor(low / cell_m) - _SHIFT
    return first, np.floor(high / cell_m - first) + 1


def _samples(splats: Splats, spacing_m: float) -> Iterator[tuple[Array, Array]]:
    """Points over each splat's two widest axes, with the area that each one covers."""
    rank = np.argsort(-splats.scales, axis=1, kind="stable")[:, :2]
    scales = np.take_along_axis(splats.scales, rank, 1).astype(np.float64)
    sides = np.take_along_axis(splats.axes, rank[:, None], 2) * (_WIDTH * scales[:, None])
    areas = 2 * np.pi * splats.opacities * scales[:, 0] * scales[:, 1]
    counts = np.minimum(_WIDTH * scales / spacing_m + 1, _MOST_SAMPLES).astype(np.int64)
    kinds = counts[:, 0] * (_MOST_SAMPLES + 1) + counts[:, 1]
    order = np.argsort(kinds, kind="stable")
    for alike in np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1):
        along, across = counts[alike[0]]
        u, v = (
            (k.ravel() + 0.5) / n - 0.5
            for k, n in zip(np.indices((along, across)), (along, across), strict=True)
        )
        for some in np.array_split(alike, len(alike) * len(u) // _BATCH + 1):
            points = splats.positions[some, None] + sides[some, None, :, 0] * u[:, None]
            points += sides[some, None, :, 1] * v[:, None]
            yield points.reshape(-1, 3), np.repeat(areas[some] / len(u), len(u))


def _deposits(splats: Splats, low: Array, shape: Array, cell_m: float) -> tuple[Array, Array]:
    """The cells that anything falls in, in order, and (N, 4) sums of place times area, and area."""
    found, totals, centres = [], [], splats.positions / cell_m - low
    near = np.asarray(((centres > 0) & (centres < shape)).all(axis=1))
    for points, areas in _samples(splats[near] if near.any() else splats, cell_m / 2):
        places = points / cell_m - low
        inside = ((places >= 2) & (places < shape - 2)).all(axis=1)
        places, areas = places[inside], areas[inside, None]
        keys, sums = _summed(_keys(places, shape), np.hstack([places * areas, areas]))
        found.append(keys)
        totals.append(sums)
    return _summed(np.concatenate(found), np.concatenate(totals))


def _keys(places: Array, shape: Array) -> Array:
    x, y, z = places.astype(np.int64).T
    return np.asarray((x * int(shape[1]) + y) * int(shape[2]) + z)


def _summed(keys: Array, values: Array) -> tuple[Array, Array]:
    distinct, which = np.unique(keys, return_inverse=True)
    return distinct, np.column_stack([np.bincount(which, v, len(distinct)) for v in values.T])


def _mended(covered: Array, shape: Array, cell_m: float) -> Array:
    """The solid cells: without floaters, and with gaps of up to two cells closed."""
    solid = np.zeros(shape.astype(int), bool)
    solid.flat[covered] = True
    grown = scipy.ndimage.maximum_filter(solid, 3)
    pieces = scipy.ndimage.label(grown)[0]
    is_kept = np.bincount(pieces.flat[covered], minlength=1) * cell_m * cell_m >= LEAST_PIECE_M2
    return np.asarray(scipy.ndimage.minimum_filter(grown, 3) & is_kept[pieces])


def _faces(solid: Array) -> tuple[Array, Array]:
    """Corners in cells, and triangles that face outwards."""
    cells, steps, quads = np.argwhere(solid), np.eye(3, dtype=np.int64), []
    for axis, side in product(range(3), (0, 1)):
        u, v = steps[(axis + 1) % 3], steps[(axis + 2) % 3]
        bare = cells[~solid[tuple((cells + steps[axis] * (2 * side - 1)).T)]]
        ring = np.array([0 * u, u, u + v, v])[:: 2 * side - 1]
        quads.append((bare + steps[axis] * side)[:, None] + ring)
    corners = np.concatenate(quads).reshape(-1, 3)
    keys = _keys(corners, np.array(solid.shape))
    _, first, index = np.unique(keys, return_index=True, return_inverse=True)
    triangles = index.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return corners[first], triangles.astype(np.int32)


def _drawn_in(corners: Array, keys: Array, sums: Array, shape: Array) -> Array:
    """Each corner moved to the middle of the splats about it, so that a slope is no stair."""
    places, left = corners.astype(np.float64), np.arange(len(corners))
    for reach in (1, 2):
        near, own = np.zeros((len(left), 4)), _keys(corners[left], shape)
        for offset in _keys(np.array(list(product(range(-reach, reach), repeat=3))), shape):
            at = np.minimum(np.searchsorted(keys, own + offset), len(keys) - 1)
            near += sums[at] * (keys[at] == own + offset)[:, None]
        found = near[:, 3] > 0
        middles = near[found, :3] / near[found, 3:]
        places[left[found]] = middles + _THICKNESS * (places[left[found]] - middles)
        left = left[~found]
    return places
