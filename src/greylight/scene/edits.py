"""Telling what an edit has left alone in a mesh, so that what was made of it can be kept."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from greylight.arrays import Array
from greylight.scene.mesh import SceneMesh

Made = TypeVar("Made")
Roster = dict[Hashable, Array]
"""Some surfaces' (2, 3) boxes, each under a key that says all that matters of it."""


def roster_of(mesh: SceneMesh, facts: Iterable[Hashable | None]) -> Roster:
    """`facts` has what matters of each surface beside its shape, or None to leave it out."""
    seen: Counter[Hashable] = Counter()
    roster: Roster = {}
    for surface, fact in zip(mesh.surfaces, facts, strict=True):
        if fact is not None:
            key = surface.piece.shape, fact
            seen[key] += 1
            roster[key, seen[key]] = surface.piece.box
    return roster


def changed_boxes(one: Roster, other: Roster) -> Array:
    """(N, 2, 3): of all that is in only one of them."""
    boxes = [box for key, box in one.items() if key not in other]
    boxes += [box for key, box in other.items() if key not in one]
    return np.array(boxes, np.float64).reshape(-1, 2, 3)


def overlapping(boxes: Array, others: Array) -> Array:
    """(N, M) bool, for (N, 2, 3) and (M, 2, 3) boxes."""
    meet = (boxes[:, None, 0] <= others[:, 1]) & (boxes[:, None, 1] >= others[:, 0])
    return np.asarray(meet.all(2))


class Half:
    """A level's fabric, or the things in it. Most edits of a large level change only the things."""

    def __init__(self, whole: SceneMesh, chosen: Array) -> None:
        self._whole = whole
        self.surfaces = np.flatnonzero(chosen)
        self.triangles = np.flatnonzero(chosen[whole.triangle_surface])
        """Both by their numbers in the whole."""
        self._shapes = b"".join(whole.surfaces[index].piece.shape for index in self.surfaces)

    @cached_property
    def _mesh(self) -> SceneMesh:
        return SceneMesh.of([self._whole.surfaces[index] for index in self.surfaces])

    def recall(self, make: Callable[[SceneMesh, Any], Made], facts: Hashable) -> Made:
        """`make(mesh, facts)`, which may read nothing of the half's mesh but its geometry."""
        key = make, self._shapes, facts
        return self._whole.memo.recall(key, lambda: make(self._mesh, facts))


def halves_of(mesh: SceneMesh) -> list[Half]:
    """Those of the two that have any surface."""
    things = np.array([bool(s.entity) or s.surface_class == "key" for s in mesh.surfaces], bool)
    return [Half(mesh, chosen) for chosen in (~things, things) if chosen.any()]
