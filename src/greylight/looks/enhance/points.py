"""A frame as a small grid of points, at which its bounce light is worked out."""

import math
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.looks.enhance.optics import Lens

GRID = (112, 64)  # at 16:9. Other shapes get as many points
STRIDE = 8  # the network halves the grid three times


class Points(NamedTuple):
    """float32, `[rows, columns, 3]`, in view space. The sky has a position of zero."""

    position: Array
    normal: Array
    albedo: Array
    light: Array  # what the point shows, less any flat ambient

    @property
    def solid(self) -> Array:
        return self.position[..., 2] > 0

    def typical_depth(self) -> float:
        """The unit of all lengths, so that those of the depth pass do not matter."""
        depths = self.position[..., 2][self.solid]
        return float(np.exp(np.log(depths).mean())) if len(depths) else 1.0


def grid_for(width: int, height: int) -> tuple[int, int]:
    """Columns and rows, each a multiple of `STRIDE`."""
    step = math.sqrt(width * height / math.prod(GRID))
    columns, rows = (max(round(side / step / STRIDE), 1) * STRIDE for side in (width, height))
    return columns, rows


def centres(count: int) -> Array:
    """The middles of `count` cells that cover 0 to 1."""
    return (np.arange(count, dtype=np.float32) + 0.5) / count


def lifted(depth: Array, lens: Lens) -> Array:
    """(H, W, 3) positions of a whole depth picture."""
    return lens.lift(centres(depth.shape[1]), centres(depth.shape[0])[:, None], depth)
