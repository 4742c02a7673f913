"""A pinhole camera."""

import math
from dataclasses import dataclass

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.errors import GreylightError
from greylight.limits import MAX_COORDINATE_M
from greylight.scene.snapshot import PlayerPose

FALL_TICKS = 40  # from a death until the body lies still
FALLEN_EYE_M = 0.35  # inside the capsule, and so clear of every wall
FALLEN_PITCH = 12.0  # degrees up, so that the floor does not fill the picture


@dataclass(frozen=True)
class Camera:
    """Stands at `position` and looks at `target`, level with the horizon."""

    position: Vec3
    target: Vec3
    fov: float = 90.0  # horizontal, in degrees

    def __post_init__(self) -> None:
        for name in ("position", "target"):
            object.__setattr__(self, name, _point(name, getattr(self, name)))
        if self.position == self.target:
            raise GreylightError("The camera's target is its own position. Move one of them.")
        if not (isinstance(self.fov, int | float | np.number) and 1 <= self.fov <= 170):
            raise GreylightError(f"The camera's fov is {self.fov!r}. Give 1 to 170 degrees.")

    @classmethod
    def facing(cls, position: Vec3, yaw: float, pitch: float, fov: float = 90.0) -> "Camera":
        """A camera turned `yaw` degrees to the right of -Z and `pitch` degrees up."""
        yaw, pitch = math.radians(yaw), math.radians(pitch)
        x, y, z = position
        level = math.cos(pitch)
        target = (x + math.sin(yaw) * level, y + math.sin(pitch), z - math.cos(yaw) * level)
        return cls(position, target, fov)

    @property
    def axes(self) -> Array:
        """(3, 3): unit rows pointing right, up and forward."""
        x, y, z = (b - a for a, b in zip(self.position, self.target, strict=True))
        length = math.hypot(x, y, z)
        x, y, z = x / length, y / length, z / length
        level = math.hypot(x, z)
        right_x, right_z = (-z / level, x / level) if level > 1e-9 else (1.0, 0.0)
        up = (-right_z * y, right_z * x - right_x * z, right_x * y)
        return np.array([(right_x, 0.0, right_z), up, (x, y, z)])

    def half_extent(self, width: int, height: int) -> tuple[float, float]:
        """Half the picture's width and height, one metre ahead."""
        half_width = math.tan(math.radians(self.fov) / 2)
        return half_width, half_width * height / width


def fallen_share(pose: PlayerPose, tick: int) -> float:
    """How far a player has fallen: 0 while alive, then ever faster to 1."""
    return 0.0 if pose.alive else min(max(tick - pose.died_at, 0) / FALL_TICKS, 1.0) ** 2


def camera_of(pose: PlayerPose, tick: int) -> Camera:
    """What a player sees through. It sinks to the floor when she dies."""
    (x, y, z), fallen = pose.eye, fallen_share(pose, tick)
    y += (pose.position[1] + FALLEN_EYE_M - y) * fallen
    return Camera.facing((x, y, z), pose.yaw, pose.pitch + (FALLEN_PITCH - pose.pitch) * fallen)


def _point(name: str, value: Vec3) -> Vec3:
    try:
        x, y, z = (float(part) for part in value)
    except (TypeError, ValueError):
        raise GreylightError(f"The camera's {name} is {value!r}. Give (x, y, z).") from None
    if not all(abs(part) <= 2 * MAX_COORDINATE_M for part in (x, y, z)):
        raise GreylightError(f"The camera's {name} is {value!r}. Give finite metres.")
    return x, y, z
