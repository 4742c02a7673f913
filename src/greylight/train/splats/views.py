"""A picture with its camera, and all that a source of pictures gives to training."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3, as_vec3
from greylight.scene.camera import Camera

NEAR_M = 0.1

Progress = Callable[[str, float], None]
"""Told the stage, and the share of it that is done."""


class Pinhole(NamedTuple):
    """In pixels from the top left corner, so the first pixel's centre is (0.5, 0.5)."""

    eye: Vec3
    right: Vec3
    down: Vec3
    forward: Vec3
    focal: tuple[float, float]
    centre: tuple[float, float]
    size: tuple[int, int]
    near: float = NEAR_M  # a splat whose centre is less far ahead is not drawn

    @classmethod
    def of(cls, camera: Camera, size: tuple[int, int]) -> "Pinhole":
        right, up, forward = camera.axes
        focal, centre = size[0] / 2 / camera.half_extent(*size)[0], (size[0] / 2, size[1] / 2)
        axes = as_vec3(right), as_vec3(-up), as_vec3(forward)
        return cls(camera.position, *axes, (focal, focal), centre, size)

    @property
    def rotation(self) -> Array:
        return np.array([self.right, self.down, self.forward])

    def rays(self, columns: Array, rows: Array) -> Array:
        """(..., 3): through these pixels' centres, to one unit ahead."""
        x = (columns + 0.5 - self.centre[0]) / self.focal[0]
        y = (rows + 0.5 - self.centre[1]) / self.focal[1]
        return x[..., None] * self.right + y[..., None] * self.down + self.forward

    def project(self, points: Array) -> tuple[Array, Array, Array]:
        """The column, row and depth of (..., 3) points. Whole numbers are pixels' centres."""
        x, y, depth = np.moveaxis((points - self.eye) @ self.rotation.T, -1, 0)
        ahead = np.maximum(depth, 1e-9)
        (fx, fy), (cx, cy) = self.focal, self.centre
        return x / ahead * fx + cx - 0.5, y / ahead * fy + cy - 0.5, depth

    def resized(self, size: tuple[int, int]) -> "Pinhole":
        x, y = size[0] / self.size[0], size[1] / self.size[1]
        (fx, fy), (cx, cy) = self.focal, self.centre
        return self._replace(focal=(fx * x, fy * y), centre=(cx * x, cy * y), size=size)


@dataclass(frozen=True, eq=False)
class View:
    camera: Pinhole
    pixels: Array  # (H, W, 4) uint8 sRGB, premultiplied
