"""Splats as training holds them: in rows of sixteen, with the optimiser's state."""

import math
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.splats.harmonics import COUNTS
from greylight.splats.value import Splats

ROW = 16
POSITION, SCALE, ROTATION, OPACITY, COLOR, UNIT = 0, 3, 6, 10, 11, 14  # where each starts in a row
SHOWN, BLAMED = range(2)
MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.99, 1e-12  # Adam's, by the steps in which a splat shows
OPACITY_LIMITS = 0.001, 0.999
LEAST_SCALE = 1e-3  # of a splat's largest, which keeps its logarithm in range of packed formats
FINEST_PX2 = 1.0  # a splat with less variance on the screen gains nothing by being split
ROBUST_ABOVE = 0.08  # an error counts by its square up to about this, and then by its size
LEASH = 2.5  # times the largest scale that a splat began with
_ROWS = (ROW,), (3, ROW), (2, ROW), (2,), (4,)


class Cloud(NamedTuple):
    """All arrays are float32."""

    values: Array  # (N, ROW)
    harmonics: Array  # (N, 3, ROW): for each of red, green and blue; the last is unused
    moments: Array  # (N, 2, ROW). The gradient at UNIT is always 1, which gives Adam's corrections
    tallies: Array  # (N, 2): the pixels that it has painted, and its share of their squared error
    leashes: Array  # (N, 4): a place, and a reach that bounds its distance and its scales; or zeros

    @classmethod
    def of(cls, splats: Splats, leashed: bool = False) -> "Cloud":
        """Unless `leashed`, a level's splats slip under its wet floors, which then turn clear."""
        cloud = cls(*(aligned(len(splats), *row) for row in _ROWS))
        parts = splats.positions, splats.scales, splats.rotations, splats.opacities, splats.colors
        cloud.values[:, :UNIT] = np.column_stack(parts)
        cloud.harmonics[..., : splats.harmonics.shape[1]] = splats.harmonics.transpose(0, 2, 1)
        if leashed:
            cloud.leashes[:] = np.column_stack([splats.positions, LEASH * splats.scales.max(1)])
        return cloud

    @classmethod
    def checked(cls, arrays: list[Array]) -> "Cloud":
        """Of arrays from a file, which the kernels would trust. Raises ValueError."""
        count = len(arrays[0])
        if [(a.dtype, a.shape) for a in arrays] != [(np.float32, (count, *row)) for row in _ROWS]:
            raise ValueError
        return cls(*arrays).taken(np.arange(count))

    def splats(self, degree: int) -> Splats:
        positions, scales, rotations, opacities, colors = np.split(
            self.values[:, :UNIT].copy(), [SCALE, ROTATION, OPACITY, COLOR], axis=1
        )
        harmonics = self.harmonics[..., : COUNTS[degree]].transpose(0, 2, 1)
        return Splats(positions, scales, rotations, opacities[:, 0], colors, harmonics)

    def taken(self, indices: Array) -> "Cloud":
        return Cloud(
            *(a.take(indices, 0, aligned(len(indices), *a.shape[1:]), "clip") for a in self)
        )


class Lesson(NamedTuple):
    """What one step does, apart from its view."""

    rates: Array  # (2, ROW) float32: of the values, and of each channel's harmonics
    background: tuple[float, float, float]  # behind both the splats and the picture


def aligned(*shape: int) -> Array:
    """Zeros of float32 whose rows each lie in one cache line."""
    count = math.prod(shape)
    spare = np.zeros(count + ROW, np.float32)
    first = -spare.ctypes.data // 4 % ROW
    return spare[first : first + count].reshape(shape)
