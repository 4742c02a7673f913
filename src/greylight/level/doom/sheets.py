"""Gathers a map's surfaces into one mesh for each owner, shape and texture."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from greylight import limits
from greylight.arrays import Array
from greylight.level.doom.records import Point
from greylight.level.doom.site import Site
from greylight.level.value import Material, Mesh

FIXED = ""  # as an owner: the level itself
UNSEEN = Material("collider")
_DARKEST = 104  # of Doom's 255: any darker would be black, with no gun flash to see by
_UNSHADED = 208 / 255  # a brighter sector has only brighter lamps
_QUAD = np.array([(0, 1, 2), (0, 2, 3)], np.int32)

Corner = tuple[float, float, float, float, float]  # east, north, height, u, v


class Part(NamedTuple):
    owner: str  # a body's name, or FIXED
    shape: str  # "floor", "wall", "ceiling", or what an unseen part is for
    material: Material


def brightness(light: int) -> float:
    """From a sector's light. It darkens the sector's surfaces, and its square dims the lamps."""
    return max(light, _DARKEST) / 255


@dataclass
class _Sheet:
    corners: list[Corner] = field(default_factory=list)
    shades: list[float] = field(default_factory=list)
    quads: list[int] = field(default_factory=list)  # the first corner of each
    triangles: list[Array] = field(default_factory=list)


class Sheets:
    def __init__(self, site: Site) -> None:
        self._site, self._corners = site, 0
        self._sheets: dict[Part, _Sheet] = {}

    def add(
        self, part: Part, corners: list[Corner], light: int = 255, triangles: Array | None = None
    ) -> None:
        """Without `triangles`, four corners that run anticlockwise as seen from the front."""
        self._corners += len(corners)
        self._site.doom.source.check_limit(self._corners, limits.MAX_WAD_CORNERS, "corners")
        if part not in self._sheets:
            self._sheets[part] = _Sheet()
        sheet = self._sheets[part]
        if triangles is None:
            sheet.quads.append(len(sheet.corners))
        else:
            sheet.triangles.append(triangles + len(sheet.corners))
        sheet.corners += corners
        sheet.shades += [min(brightness(light) / _UNSHADED, 1.0)] * len(corners)

    def add_unseen(self, owner: str, purpose: str, corners: list[tuple[Point, float]]) -> None:
        self.add(Part(owner, purpose, UNSEEN), [(*at, z, 0.0, 0.0) for at, z in corners])

    def meshes(self) -> dict[Part, Mesh]:
        """In the order of their names, which the order of a map's records does not change."""
        order = sorted(self._sheets, key=lambda part: (part.owner, part.shape, part.material.name))
        meshes = {part: _mesh(self._site, self._sheets[part], part.material) for part in order}
        return {part: mesh for part, mesh in meshes.items() if len(mesh.triangles)}


def _mesh(site: Site, sheet: _Sheet, material: Material) -> Mesh:
    corners = np.array(sheet.corners, np.float64)
    quads = (np.array(sheet.quads, np.int32)[:, None, None] + _QUAD).reshape(-1, 3)
    colors = np.ones((len(corners), 4), np.float32)
    colors[:, :3] = np.array(sheet.shades)[:, None]
    triangles, uvs = np.concatenate([quads, *sheet.triangles]), corners[:, 3:].astype(np.float32)
    return Mesh(site.worlds(corners), triangles, material, uvs=uvs, colors=colors)
