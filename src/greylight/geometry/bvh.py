"""Ray casts against triangles: two-sided, watertight, and the same on every machine."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from math import inf

import numpy as np
from numpy.typing import ArrayLike

from greylight.arrays import Array, Vec3
from greylight.geometry.jit import kernel
from greylight.geometry.queries import Hierarchy, cast_rays, gather_triangles
from greylight.geometry.tree import STACK_SIZE, build_trees
from greylight.geometry.vectors import length, sub

_LEAF_TRIANGLES = 4
_BOX_MARGIN_M = 1e-7  # far above rounding at 100 km, so a box never hides a hit on its own face
_BATCH = 16_384  # triangles boxed at once, so that the scratch arrays stay in the cache
_MISS = [(inf, -1.0, -1.0, 0.0, 0.0, 0.0)]
USUAL_GATHER = 128  # triangles; a fuller box costs a second walk


@dataclass(frozen=True)
class Hits:
    """The first thing on each of N rays."""

    distance: Array  # (N,) float64 metres; inf on a miss
    triangle: Array  # (N,) int32; -1 on a miss
    part: Array  # (N,) int32; -1 on a miss
    normal: Array  # (N, 3) float64, unit, by the winding whichever side was hit; zero on a miss


class Bvh:
    """A two-level hierarchy over (V, 3) finite `positions` and (T, 3) `triangles`.

    `part_sizes` cuts the triangles into runs, none empty, that can each move or vanish. By default
    they are all one part.
    """

    def __init__(
        self, positions: Array, triangles: Array, part_sizes: Sequence[int] | None = None
    ) -> None:
        positions = np.array(positions, np.float64, order="C").reshape(-1, 3)
        triangles = np.array(triangles, np.int32, order="C").reshape(-1, 3)
        if len(triangles) == 0:  # no query sees a triangle of no area
            positions, triangles, part_sizes = np.zeros((1, 3)), np.zeros((1, 3), np.int32), None
        sizes = np.array([len(triangles)] if part_sizes is None else part_sizes)
        if sizes.min() < 1 or sizes.sum() != len(triangles):
            raise ValueError("part_sizes must be positive and add up to the number of triangles")
        if triangles.min() < 0 or not np.isfinite(positions).all():
            raise ValueError("positions must be finite and indices must not be negative")
        parts = build_trees(_boxes(positions, triangles), sizes, _LEAF_TRIANGLES)
        top = build_trees(parts.bounds[: len(sizes)], np.array([len(sizes)]), 1)
        offsets, present = np.zeros((len(sizes), 3)), np.ones(len(sizes), bool)
        self._tree = Hierarchy(*top, offsets, present, *parts, positions, triangles)
        self.arrays = tuple(self._tree)
        """For the kernels of `queries.py`, which take a plain tuple fastest."""
        self._owns_triangles = False
        first, is_leaf = top.links[:, 0], top.links[:, 1] > 0
        self._leaf_of_part = np.empty(len(sizes), np.int32)
        self._leaf_of_part[top.order[first[is_leaf]]] = np.flatnonzero(is_leaf)
        self._parent = np.full(len(first), -1, np.int32)
        self._parent[first[~is_leaf]] = self._parent[first[~is_leaf] + 1] = np.flatnonzero(~is_leaf)

    def cast(
        self, origins: ArrayLike, directions: ArrayLike, reach_m: float = inf, ignore: int = -1
    ) -> Hits:
        """Cast (N, 3) rays; either side may be a single (3,). Directions need not be unit.

        Rays pass through the part numbered `ignore`.
        """
        origins, directions = np.asarray(origins), np.asarray(directions)
        rays = np.empty((np.broadcast(origins, directions).size // 3, 6))
        rays[:, :3], rays[:, 3:] = origins, directions
        hits = np.empty((len(rays), 6))
        hits[:] = _MISS[0]
        cast_rays(self.arrays, rays, float(reach_m), ignore, new_stack(), hits)
        return Hits(
            hits[:, 0], hits[:, 1].astype(np.int32), hits[:, 2].astype(np.int32), hits[:, 3:]
        )

    def is_clear(self, start: Vec3, end: Vec3) -> bool:
        """Whether nothing lies between two points. Much quicker than a `cast` of one ray."""
        way, hit = sub(end, start), np.array(_MISS)
        cast_rays(self.arrays, np.array([start + way], float), length(way), -1, new_stack(), hit)
        return bool(hit[0, 1] < 0)

    def near(self, low: Vec3, high: Vec3, part: int = -1) -> Array:
        """(3 K, 3) corners of every triangle that touches a box, and of a few close by.

        They are where their parts are now. Naming a `part` leaves the others out.
        """
        room = USUAL_GATHER
        while True:
            corners = np.empty((3 * room, 3))
            found = gather_triangles(self.arrays, low, high, part, new_stack(), corners)
            if found <= room:
                return corners[: 3 * found]
            room = found

    def fork(self) -> "Bvh":
        """A hierarchy that shares these triangles, and whose parts move on their own."""
        other, tree = copy(self), self._tree
        other._tree = tree._replace(
            top_bounds=tree.top_bounds.copy(),
            offsets=tree.offsets.copy(),
            present=tree.present.copy(),
        )
        other.arrays = tuple(other._tree)
        self._owns_triangles = other._owns_triangles = False
        return other

    def remove(self, numbers: Array) -> int:
        """Take triangles away for good, from this fork alone. Returns how many were still there."""
        corners = self._tree.triangles[numbers]
        there = numbers[corners[:, 0] != corners[:, 1]]
        if len(there) and not self._owns_triangles:
            self._tree = self._tree._replace(triangles=self._tree.triangles.copy())
            self.arrays, self._owns_triangles = tuple(self._tree), True
        triangles = self._tree.triangles
        triangles[there] = triangles[there, :1]
        return len(there)

    def place(self, part: int, offset: Vec3, present: bool = True) -> None:
        """Put a part `offset` from where it was built, or take it away."""
        tree = self._tree
        tree.offsets[part], tree.present[part] = offset, present
        leaf = int(self._leaf_of_part[part])
        tree.top_bounds[leaf] = tree.bounds[part] + (*offset, *offset)
        _refit(tree.top_bounds, tree.top_links, self._parent, leaf)


@kernel
def _refit(bounds: Array, links: Array, parent: Array, node: int) -> None:
    """Make each box above a node fit its two children again."""
    while parent[node] >= 0:
        node = parent[node]
        child = links[node, 0]
        for k in range(3):
            bounds[node, k] = min(bounds[child, k], bounds[child + 1, k])
            bounds[node, k + 3] = max(bounds[child, k + 3], bounds[child + 1, k + 3])


def new_stack() -> Array:
    """Room to walk both levels. Each query has its own, so threads may share a hierarchy."""
    return np.empty(2 * STACK_SIZE, np.int32)


def _boxes(positions: Array, triangles: Array) -> Array:
    boxes = np.empty((len(triangles), 6))
    for first in range(0, len(triangles), _BATCH):
        batch = slice(first, first + _BATCH)
        a, b, c = (positions.take(triangles[batch, corner], axis=0) for corner in range(3))
        boxes[batch, :3] = np.minimum(np.minimum(a, b), c) - _BOX_MARGIN_M
        boxes[batch, 3:] = np.maximum(np.maximum(a, b), c) + _BOX_MARGIN_M
    return boxes
