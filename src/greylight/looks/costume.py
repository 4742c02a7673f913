"""A style and an artist's choices applied to one level: its paints so far, and its limits."""

import math
from collections import Counter
from functools import cached_property

import numpy as np

from greylight.arrays import Array, as_vec3
from greylight.level.value import SURFACE_CLASSES, Choice, Level
from greylight.light.direct import FAR_M
from greylight.light.embree import RayScene, nearest
from greylight.limits import MAX_WORN_MATERIALS
from greylight.looks.bounds import Bounds
from greylight.looks.doubts import doubts
from greylight.looks.wardrobe import Order, Worn, dress, paint_of
from greylight.scene.cloth import Cloth
from greylight.scene.frame import Frame
from greylight.scene.mesh import SceneMesh
from greylight.scene.paint import Paint
from greylight.scene.style import Limits, Style


def _bounds(limits: Limits, strength: float | None) -> Bounds:
    def by_class(key: str) -> Array:
        given = [getattr(limits.by_class.get(name), key, None) for name in SURFACE_CLASSES]
        given = [getattr(limits, key) if value is None else value for value in given]
        return np.array([math.inf if value is None else value for value in given])

    strength = limits.strength if strength is None else strength
    return Bounds(strength, by_class("lightness"), by_class("chroma"))


class Costume:
    def __init__(
        self, level: Level, mesh: SceneMesh, style: Style, choices: list[Choice],
        strength: float | None = None,
    ) -> None:  # fmt: skip
        self.style, self._mesh = style, mesh
        self.outfit = dress(level, mesh, style, choices)
        self.bounds = _bounds(style.limits, strength)
        areas: Counter[Order] = Counter()
        sizes = mesh.areas
        for worn, area in zip(self.outfit, sizes, strict=True):
            if worn.order:
                areas[worn.order] += area
        self.orders = [order for order, _ in areas.most_common(MAX_WORN_MATERIALS)]
        """The cloths that it needs, the most seen first."""
        # Coarse, so that one more choice seldom changes the exposure.
        self.covered = round(4 * float(areas.total()) / (float(sizes.sum()) + 1e-9)) / 4
        self.warnings = list(doubts(level, mesh, style, self.outfit))
        if len(areas) > MAX_WORN_MATERIALS:
            self.warnings.append(
                f"{level.name} asks for {len(areas)} materials, and wears the {MAX_WORN_MATERIALS} "
                "that cover most. Let more surfaces share a prompt and a seed."
            )
        # What only the style protects. The level's own protected objects need no second picture.
        pairs = zip(self.outfit, mesh.surfaces, strict=True)
        self._kept = [_key(worn) for worn, own in pairs if worn.protected and not own.protected]

    @cached_property
    def needs_classic(self) -> bool:
        bounds = self.bounds
        limited = np.isfinite([bounds.lightness, bounds.chroma]).any()
        return bool(self._kept or bounds.strength < 1 or limited)

    def kept(self, ids: Array, classes: Array) -> Array:
        """The pixels that the style protects."""
        return np.isin(ids * len(SURFACE_CLASSES) + classes, self._kept)

    def paints(self, cloths: dict[Order, Cloth]) -> list[Paint]:
        return [
            paint_of(
                surface, worn, self.style.matte, cloths.get(worn.order) if worn.order else None
            )
            for surface, worn in zip(self._mesh.surfaces, self.outfit, strict=True)
        ]

    def worn_at(self, frame: Frame, x: int, y: int) -> Worn | None:
        """One object may have several materials in a class. The pixel's ray tells them apart."""
        key = int(frame.ids[y, x]) * len(SURFACE_CLASSES) + int(frame.classes[y, x])
        alike = np.array([_key(worn) == key for worn in self.outfit])
        if not alike.any():
            return None
        mesh, camera, (height, width) = self._mesh, frame.camera, frame.ids.shape
        across, up = camera.half_extent(width, height)
        way = (across * (2 * (x + 0.5) / width - 1), up * (1 - 2 * (y + 0.5) / height), 1)
        chosen = alike[mesh.triangle_surface]
        rays = RayScene(mesh.positions, mesh.triangles[chosen])
        hit, _ = nearest(rays.rays, as_vec3(camera.position), as_vec3(way @ camera.axes), FAR_M)
        return self.outfit[mesh.triangle_surface[chosen][max(hit, 0)]]


def _key(worn: Worn) -> int:
    """All that the G-buffer knows of a surface."""
    return worn.id * len(SURFACE_CLASSES) + SURFACE_CLASSES.index(worn.surface_class)
