"""The large planes of a picture. They give its floor, and the offset of a relative depth map."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from greylight.arrays import Array

SAMPLES, TRIES, MOST_PLANES = 6_000, 200, 6
THICKNESS = 0.012  # of a plane, over its distance
LEAST_SHARE = 0.03  # of the picture, that a plane must cover
SQUARE_DEGREES = 4.0  # about how far from square or parallel the planes of a room are seen to be
MOST_TILT = 0.57  # the cosine of 55°: a camera pitched further could take a wall for the floor
MOST_ROLL = 0.4  # a sine
MOST_BELOW = 0.05  # of the picture may lie under the floor: more, and it is a table


@dataclass(frozen=True, eq=False)
class Plane:
    weights: Array  # (3,): nearness is this dot a pixel's ray. It is the normal over the distance
    share: float  # of the picture that lies on it
    behind: float  # the share that lies clearly behind it


def planes_of(rays: Array, nearness: Array) -> list[Plane]:
    """By RANSAC, the largest first. `rays` is (H, W, 3) with z = −1; the sky is left out."""
    random = np.random.default_rng(0)
    seen = np.flatnonzero(nearness > 0)
    if len(seen) < 3:
        return []
    picked = random.choice(seen, SAMPLES)
    ways, near = rays.reshape(-1, 3)[picked], nearness.ravel()[picked]
    slack = THICKNESS * np.maximum(near, 0.5 * np.median(near))
    free = np.arange(SAMPLES)
    planes: list[Plane] = []
    while len(planes) < MOST_PLANES and len(free) > LEAST_SHARE * SAMPLES:
        # Of a dozen others, the two nearest to a point are likely to share its plane.
        drawn = random.choice(free, (TRIES, 13))
        apart = np.linalg.norm(ways[drawn] - ways[drawn[:, :1]], axis=2)
        triples = np.take_along_axis(drawn, np.argsort(apart, axis=1)[:, :3], axis=1)
        tried = (np.linalg.pinv(ways[triples]) @ near[triples, None])[..., 0]
        misses = np.abs(tried @ ways[free].T - near[free]) / slack[free]
        weights = tried[np.minimum(misses, 1).sum(axis=1).argmin()]
        for tightness in (1, 1, 0.5, 0.25):  # so that the foot of a wall does not tilt the floor
            on = free[np.abs(ways[free] @ weights - near[free]) < tightness * slack[free]]
            if len(on) >= 3:
                weights = np.linalg.lstsq(ways[on], near[on], rcond=None)[0]
        gaps = (ways @ weights - near) / slack
        on = np.abs(gaps[free]) < 1
        if on.sum() < LEAST_SHARE * SAMPLES:
            break
        planes.append(Plane(weights, float(on.sum() / SAMPLES), float(np.mean(gaps > 8))))
        free = free[~on]
    return planes


def floor_of(planes: list[Plane]) -> Plane | None:
    for plane in planes:
        x, y, _ = -plane.weights / np.linalg.norm(plane.weights)
        if y > MOST_TILT and abs(x) < MOST_ROLL and plane.behind < MOST_BELOW:
            return plane
    return None


def squareness(planes: list[Plane], offsets: Array) -> Array:
    """For each offset to the nearness: how well the planes meet at right angles, or face."""
    score = np.zeros(len(offsets))
    for pair in combinations(planes, 2):
        a, b = (plane.weights - offsets[:, None] * [0, 0, 1] for plane in pair)
        angle = np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=1), (a * b).sum(axis=1)))
        off = np.minimum(np.abs(angle - 90), 180 - angle) / SQUARE_DEGREES
        score += np.sqrt(pair[0].share * pair[1].share) / (1 + off * off)
    return score
