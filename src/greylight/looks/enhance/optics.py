"""A pinhole lens and a camera's pose. View space is X right, Y up and Z forward."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from greylight.arrays import Array
from greylight.scene.camera import Camera


class Lens(NamedTuple):
    """Half the picture's width and height, one unit ahead."""

    half_width: float
    half_height: float

    @classmethod
    def of(cls, fov: float, width: int, height: int) -> Self:
        half = math.tan(math.radians(fov) / 2)
        return cls(half, half * height / width)

    def lift(self, across: Array, down: Array, depth: Array) -> Array:
        """(..., 3) points, from places that run from 0 to 1 over the picture."""
        x, y = (2 * across - 1) * self.half_width, (1 - 2 * down) * self.half_height
        return np.stack([x * depth, y * depth, depth], axis=-1, dtype=np.float32)

    def project(self, points: Array) -> tuple[Array, Array]:
        """The reverse of `lift`. What is behind the lens lands outside the picture."""
        ahead = points[..., 2] > 0
        z = np.where(ahead, points[..., 2], 1)
        across = np.where(ahead, 0.5 + points[..., 0] / (2 * self.half_width * z), -1)
        return across, 0.5 - points[..., 1] / (2 * self.half_height * z)


@dataclass(frozen=True, eq=False)
class Pose:
    axes: Array  # (3, 3): rows that point right, up and forward in the world
    position: Array  # (3,), in the units of depth

    @classmethod
    def origin(cls) -> Self:
        return cls(np.eye(3), np.zeros(3))

    @classmethod
    def of(cls, camera: Camera, roll: float = 0.0) -> Self:
        """`roll` is in degrees, clockwise as one stands behind the camera."""
        cos, sin = math.cos(math.radians(roll)), math.sin(math.radians(roll))
        turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        return cls(turn @ camera.axes, np.array(camera.position))

    def into(self, other: "Pose") -> tuple[Array, Array]:
        """`turn` and `shift`, so that `point @ turn + shift` takes this view's into the other's."""
        turn, shift = self.axes @ other.axes.T, (self.position - other.position) @ other.axes.T
        return turn.astype(np.float32), shift.astype(np.float32)
