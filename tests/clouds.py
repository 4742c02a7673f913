"""Small clouds of splats."""

import numpy as np

from greylight.splats.harmonics import COUNTS
from greylight.splats.value import Splats


def random_splats(count, degree=0, seed=0):
    """Within a metre of the origin along each axis."""
    rng = np.random.default_rng(seed)
    rotations = rng.normal(size=(count, 4))
    return Splats(
        rng.uniform(-1, 1, (count, 3)),
        rng.uniform(0.02, 0.2, (count, 3)),
        rotations / np.linalg.norm(rotations, axis=1, keepdims=True),
        rng.uniform(0.1, 0.95, count),
        rng.uniform(0.1, 0.9, (count, 3)),
        rng.normal(0, 0.05, (count, COUNTS[degree], 3)),
    )
