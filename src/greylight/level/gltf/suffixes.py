"""Godot's name suffixes, which say how an object collides or that it is not to be imported."""

import re
from dataclasses import dataclass, replace

import numpy as np

from greylight.geometry.hull import convex_hull
from greylight.level.value import Mesh, Node

_WORDS = "noimp|convcolonly|convcol|colonly|col"
# After - or _ it ends the name, but for the number of a copy. After $ it may stand anywhere.
_SUFFIX = re.compile(rf"[-_]({_WORDS})(?=[\d\s._]*$)|\$({_WORDS})(?![a-z])", re.I | re.ASCII)


@dataclass(frozen=True)
class Suffix:
    word: str  # in lower case; empty if the name has none
    rest: str  # the name without it

    @classmethod
    def of(cls, name: str) -> "Suffix":
        found = _SUFFIX.search(name)
        if not found:
            return cls("", name)
        return cls((found[1] or found[2]).lower(), name[: found.start()] + name[found.end() :])

    @property
    def hidden(self) -> bool:
        return self.word.endswith("only")

    @property
    def convex(self) -> bool:
        return self.word.startswith("conv")


class Colliders:
    """Makes each hull once, for all the objects that show the same meshes."""

    def __init__(self) -> None:
        self._hulls: dict[tuple[Mesh, ...], Mesh | None] = {}

    def applied(self, suffix: Suffix, name: str, parts: list[Node]) -> list[Node]:
        """One object's nodes, as its suffix wants them."""
        hull = self._hull(tuple(part.mesh for part in parts)) if suffix.convex and parts else None
        if hull is None:
            return [replace(part, visible=False) for part in parts] if suffix.hidden else parts
        collider = Node(f"{name}/hull", 0, hull, parts[0].transform, visible=False)
        shown = [] if suffix.hidden else [replace(part, solid=False) for part in parts]
        return [*shown, collider]

    def _hull(self, meshes: tuple[Mesh, ...]) -> Mesh | None:
        if meshes not in self._hulls:
            points = np.concatenate([mesh.positions for mesh in meshes])
            faces, self._hulls[meshes] = convex_hull(points), None
            if faces is not None:
                used, triangles = np.unique(faces, return_inverse=True)
                self._hulls[meshes] = Mesh(points[used], triangles.reshape(-1, 3).astype(np.int32))
        return self._hulls[meshes]
