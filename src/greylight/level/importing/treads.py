"""Unseen treads, by which a player climbs a step that another game's player walks up."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array

STRIDE_M = 0.455  # a step that needs no help: just under what `world.sliding` climbs


class Tread(NamedTuple):
    """`drop` is below the step's top; `near` and `far` are out from its face."""

    drop: float
    near: float
    far: float


def treads_needed(rise_m: Array | float) -> Array:
    counts: Array = np.maximum(np.ceil(rise_m / STRIDE_M) - 1, 0).astype(np.int64)
    return counts


def flight(rise: float, count: int, depth: float) -> Iterator[Tread]:
    """Evenly spaced, from the top down, in the units given."""
    for number in range(1, count + 1):
        yield Tread(rise * number / (count + 1), depth * (number - 1), depth * number)
