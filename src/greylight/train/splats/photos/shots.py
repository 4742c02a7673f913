"""What a file of poses says, before any photograph is opened."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.train.splats.photos.lenses import Lens


@dataclass(frozen=True, eq=False)
class Shot:
    path: Path
    eye: Array  # (3,)
    rotation: Array  # (3, 3): rows pointing right, down and forward
    lens: Lens


@dataclass(frozen=True, eq=False)
class Poses:
    path: Path  # to name in a message
    shots: list[Shot]
    files: list[Path]  # that they were read from
    points: Array | None = None  # (N, 6): each a position, and a colour from 0 to 1


def checked_shot(path: Path, eye: Array, rotation: Array, lens: Lens, where: str) -> Shot:
    """A rotation may be scaled, as in a file that has been normalised."""
    numbers = np.concatenate(
        [eye, rotation.ravel(), lens.focal, lens.centre, lens.size, lens.terms]
    )
    if not (np.abs(numbers) < 1e12).all() or min(*lens.focal, *lens.size) <= 0:
        raise GreylightError(
            f"{where}: the camera of {path.name} has a number that is not finite, or a focal "
            "length or size that is not positive. Export the poses again."
        )
    left, stretch, right = np.linalg.svd(rotation)
    if not (np.linalg.det(rotation) > 0 and stretch[0] < 1.02 * stretch[2]):
        raise GreylightError(
            f"{where}: the pose of {path.name} is not a rotation. Export the poses again."
        )
    return Shot(path, eye, left @ right, lens)
