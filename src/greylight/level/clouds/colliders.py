"""A collider that comes with its splats, made fit to be carved."""

import numpy as np
import scipy  # its parts load on first use, so a level with no splats does not wait for them

from greylight.arrays import Array
from greylight.geometry.batches import lengths
from greylight.level.value import Level, Mesh, merged

LONGEST_M = 0.5  # of an edge: a hole takes whole triangles
MOST_TRIANGLES = 600_000
_FLIP = np.array([1.0, -1.0, -1.0])  # between Y up and Y down, which generators write
_COMPARED = 4_000


def collider_of(model: Level, centres: Array) -> tuple[Mesh, float, bool]:
    """The mesh, a typical splat's distance from it, and whether it had to be turned over."""
    positions, triangles = _cut(*merged([n for n in model.nodes if not n.fixture]))
    tree, some = scipy.spatial.KDTree(positions), centres[:: len(centres) // _COMPARED + 1]
    as_given, turned = (float(np.median(tree.query(some * k)[0])) for k in (1.0, _FLIP))
    if turned < as_given / 2:
        return Mesh(positions * _FLIP, triangles), turned, True
    return Mesh(positions, triangles), as_given, False


def _cut(positions: Array, triangles: Array) -> tuple[Array, Array]:
    """Halve the longest edges until all are short, or there would be too many."""
    while True:
        corners = positions[triangles]
        edges = lengths(np.roll(corners, -1, axis=1) - corners)
        is_long = edges.max(axis=1) > max(LONGEST_M, edges.max() / 2)
        if not is_long.any() or len(triangles) + is_long.sum() > MOST_TRIANGLES:
            return positions, triangles
        turn = (edges[is_long].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(triangles[is_long], turn, 1).T
        new = len(positions) + np.arange(len(a), dtype=np.int32)
        positions = np.concatenate([positions, (positions[a] + positions[b]) / 2])
        halves = np.stack([a, new, c], 1), np.stack([new, b, c], 1)
        triangles = np.concatenate([triangles[~is_long], *halves])
