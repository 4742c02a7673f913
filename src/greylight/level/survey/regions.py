"""Which walkable regions are the level, and which are its roof, its underside or a solid's core."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from greylight.arrays import Array
from greylight.geometry.batches import dots
from greylight.geometry.bvh import Bvh
from greylight.level.body import EYE_HEIGHT_M
from greylight.level.survey.floors import Floors
from greylight.level.survey.probes import UP, cast_fan, ring

SAMPLES = 3_000  # spots that look around; enough to judge regions, at a tenth of the rays
SURROUNDINGS_M = 20.0  # a wall further off does not make a place feel like a room or a street
SOLID_BACKS = 0.6  # a region that sees the backs of faces in this share of directions is a core
DOUBTFUL_BACKS = 0.15  # a sealed one that sees this many may be a core with some faces flipped
DOUBTFUL_WORTH = 0.15  # still more than the roof above it, in case it is a carelessly wound room
INTERIOR_WORTH = 2.0  # nobody models the inside of a closed building unless it is to be played
OPEN_GROUND_WORTH = 0.05  # of a square metre with nothing around it, against 1 inside walls
MAX_OPEN_GROUND_M2 = 400.0  # more bare ground is no more of a level
BACK_FLOOR_WORTH = 0.1  # a floor seen from behind is usually the top of a one-sided ceiling
MIN_ROOM_HEIGHT_M = 2.2  # a lower inside-out box is a slab
MIN_REGION_M2 = 2.0  # anything smaller is a ledge or the top of a prop
_AROUND = np.concatenate([ring(8, 0.0, 11.0), ring(3, 0.7, 37.0), ring(4, -0.05, 56.0), [UP]])
_LEVEL_RAYS = 8  # the first of `_AROUND`


@dataclass(frozen=True)
class Regions:
    """One value for each region of a `Floors`."""

    worth: Array  # as a place to start; 0 where a player does not belong
    area_m2: Array
    bare: Array  # nothing stands on it or around it
    doubtful: Array  # it may well be the inside of a solid


def judge_regions(bvh: Bvh, floors: Floors) -> Regions:
    count = int(floors.region.max(initial=-1)) + 1
    area = np.bincount(floors.region, floors.area_m2, count)
    spots = np.flatnonzero(area[floors.region] >= MIN_REGION_M2)
    if not len(spots):
        return Regions(np.zeros(count), area, np.ones(count, bool), np.ones(count, bool))
    spots, weights, _ = floors.thinned(spots, SAMPLES)
    region = floors.region[spots]
    sampled = np.bincount(region, weights, count)

    def mean(values: ArrayLike) -> Array:
        return np.bincount(region, np.multiply(weights, values), count) / np.maximum(sampled, 1e-9)

    hits = cast_fan(bvh, floors.feet[spots] + EYE_HEIGHT_M * UP, _AROUND)
    near = hits.distance[:, :_LEVEL_RAYS] < SURROUNDINGS_M
    enclosure = np.count_nonzero(near, axis=1) / _LEVEL_RAYS
    backs = mean(np.count_nonzero(dots(hits.normal, _AROUND) > 0, axis=1) / len(_AROUND))
    upright = np.abs(hits.normal[..., 1]) < 0.9
    bare = mean((np.isfinite(hits.distance) & upright).any(axis=1)) == 0
    bare &= _rise_m(floors, count) < 0.05
    from_behind = mean(floors.normal_y[spots] < 0) > 0.75

    tall = mean(floors.headroom_m[spots] >= MIN_ROOM_HEIGHT_M) > 0.5
    sealed = mean(np.isinf(hits.distance).any(axis=1)) < 0.1
    doubtful = sealed & ((backs > DOUBTFUL_BACKS) | ~tall)

    # Cubed, so that the ground along a building's outer walls is worth little beside its rooms.
    worth: Array = sampled * mean(enclosure * enclosure * enclosure)
    worth = worth * np.where(doubtful, DOUBTFUL_WORTH, np.where(sealed, INTERIOR_WORTH, 1.0))
    worth += OPEN_GROUND_WORTH * np.minimum(sampled, MAX_OPEN_GROUND_M2)
    core = backs > SOLID_BACKS
    proper = ~core & ~from_behind
    if (proper & ~bare & (worth > 0)).any():
        worth = np.where(core, 0.0, np.where(from_behind, BACK_FLOOR_WORTH * worth, worth))
    else:  # all that faces the right way is an empty roof: the rooms are modelled inside out
        worth = np.where(core & ~tall, 0.0, worth)
    return Regions(worth, area, bare, doubtful)


def _rise_m(floors: Floors, count: int) -> Array:
    """How far each region's highest spot is above its lowest."""
    low, high = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(low, floors.region, floors.feet[:, 1])
    np.maximum.at(high, floors.region, floors.feet[:, 1])
    return high - low
