"""What each step does, as a function of its number and of how far through the run it is."""

import numpy as np

from greylight.arrays import as_vec3
from greylight.splats.harmonics import COUNTS
from greylight.train.splats import cloud as c
from greylight.train.splats.cloud import Lesson
from greylight.train.splats.config import Config


def view_at(config: Config, step: int, views: int) -> int:
    """Every view once, in a new order each time round."""
    return int(
        np.random.default_rng([config.seed, 2, step // views]).permutation(views)[step % views]
    )


def lesson_at(config: Config, step: int, share: float) -> Lesson:
    """The background is any colour, so that what is opaque in a picture must become so."""
    given, rates = config.rates, np.zeros((2, c.ROW), np.float32)
    each = given.position, given.scale, given.rotation, given.opacity, given.color
    rates[0, : c.UNIT] = np.repeat(each, (3, 3, 4, 1, 3))
    rates[1, : COUNTS[config.degree]] = given.harmonics
    rates *= given.last + (1 - given.last) * (1 - share)
    return Lesson(rates, as_vec3(np.random.default_rng([config.seed, 3, step]).random(3)))


def rounds_due(config: Config, share: float) -> int:
    return min(int(share / config.growth.until * config.growth.rounds), config.growth.rounds)


def splats_after(config: Config, rounds: int, count: int) -> int:
    """How many to have after this round: even ratios lead from `count` to the most."""
    return round(count * (config.splats / count) ** (1 / (config.growth.rounds - rounds + 1)))
