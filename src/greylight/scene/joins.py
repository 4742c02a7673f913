"""Which corners and edges of a mesh are the same ones, and what hangs together by them."""

import numpy as np
from scipy import sparse

from greylight.arrays import Array

WELD_M = 1e-4
_MIXERS = (0x2545F4914F6CDD1D, 0x1B8735939E3779B1, 0x5851F42D4C957F2D)


def point_keys(points: Array) -> Array:
    """int64 from (..., 3), equal for points that stand in the same place."""
    mixed = (np.round(points / WELD_M).astype(np.int64) * _MIXERS).sum(-1)
    return mixed ^ mixed >> 29


def edge_keys(corners: Array) -> Array:
    """From (T, 3) `point_keys`: of the edge that leaves each corner, whichever way that runs."""
    ends = np.roll(corners, -1, axis=1)
    return corners + ends + (corners ^ ends) * 31


def components(count: int, one: Array, other: Array) -> tuple[int, Array]:
    """How many groups the links make of `count` items, and each item's."""
    graph = sparse.coo_array((np.ones(len(one), bool), (one, other)), shape=(count, count))
    groups, labels = sparse.csgraph.connected_components(graph, directed=False)
    return int(groups), labels
