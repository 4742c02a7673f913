"""Triangles to trace against, less those of the things that are gone."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.light.embree import RayScene
from greylight.scene.mesh import SceneMesh


class Standing(NamedTuple):
    scene: RayScene
    triangles: Array  # for each of the triangles that may stand, whether it is in the scene


class Remains:
    """A scene is built anew for each set of gone things, so the order of their going is lost."""

    def __init__(self, mesh: SceneMesh, chosen: Array) -> None:
        """`chosen` flags the mesh's triangles that may stand."""
        self._mesh, self._chosen = mesh, np.flatnonzero(chosen)
        self._owners = mesh.vanishers[mesh.triangle_surface[chosen]]
        self.ids = frozenset(self._owners[self._owners > 0].tolist())
        self._latest: tuple[frozenset[int], Standing] | None = None

    @cached_property
    def lasting(self) -> Standing:
        """What is there in every state."""
        return self._built(self.ids)

    def without(self, gone: frozenset[int]) -> Standing:
        gone &= self.ids
        if gone == self.ids:
            return self.lasting
        if not self._latest or self._latest[0] != gone:
            self._latest = gone, self._built(gone)
        return self._latest[1]

    def bounds(self, id_: int) -> Array:
        return self._mesh.bounds_by_id[id_]

    def _built(self, gone: frozenset[int]) -> Standing:
        kept = ~np.isin(self._owners, list(gone))
        mesh, chosen = self._mesh, self._chosen[kept]

        def build() -> RayScene:
            return RayScene(mesh.positions, mesh.triangles.take(chosen, 0))

        if gone and gone != self.ids:  # these come and go in play, and must not pile up
            return Standing(build(), kept)
        return Standing(mesh.memo.recall(self._key(chosen), build), kept)

    def _key(self, chosen: Array) -> tuple[str, bytes, bytes]:
        """Equal for equal triangles in the same order, whatever else the mesh holds."""
        mesh, owners = self._mesh, self._mesh.triangle_surface
        used = np.bincount(owners[chosen], minlength=len(mesh.surfaces)) > 0
        flags = np.zeros(len(owners), bool)
        flags[chosen] = True
        shapes = b"".join(mesh.surfaces[index].piece.shape for index in np.flatnonzero(used))
        return "rays", shapes, flags[used[owners]].tobytes()
