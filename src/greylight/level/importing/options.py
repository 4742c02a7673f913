"""What a user may ask of an importer."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from greylight.arrays import Array


@dataclass(frozen=True)
class ImportOptions:
    """What the user asked for. None is the format's own: metres and +Y up, unless it says."""

    map: str | None = None
    scale: float | None = None  # metres in one of the file's units
    up: Literal["y", "z"] | None = None

    @property
    def to_world(self) -> Array:
        """(3, 4), from the file's space. Z-up is turned, not swapped, so nothing is mirrored."""
        rows = [0, 2, 1] if self.up == "z" else [0, 1, 2]
        signs = [1, 1, -1] if self.up == "z" else [1, 1, 1]
        transform = np.zeros((3, 4))
        transform[[0, 1, 2], rows] = np.multiply(signs, self.scale or 1.0)
        return transform
