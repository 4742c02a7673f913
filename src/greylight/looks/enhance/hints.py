"""A first guess at a frame's bounce light, and the network's inputs, for use and for training.

Light enters the features only as ratios, and lengths only in typical depths. So neither the
exposure nor the units matter, and the network, which scales the guess, cannot light a dark room.
"""

from typing import NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.looks.enhance import gather
from greylight.looks.enhance.optics import Lens
from greylight.looks.enhance.points import Points
from greylight.looks.enhance.surroundings import ALBEDO, AREA, LIGHT, SIDE, SKY
from greylight.workers import CORES, run_all, spans

TRIPLES, FEATURES = 6, 32  # the first channels are so many RGB triples; the next points right
MOST_RETURNED = 0.75  # of the light in a room, at each bounce
FLOOR = 0.02  # of the frame's level: darker than this, ratios are only noise


class Hints(NamedTuple):
    features: Array  # (32, rows, columns) float32
    bounce: Array  # (3, rows, columns) float32: what matte white would show
    openness: Array  # (rows, columns) float32: the share of a flat ambient that arrives


def _share(part: Array, other: Array, floor: float) -> Array:
    """From -1 to 1."""
    return (part - other) / (part + other + floor)


def _traced(points: Points, light: Array, discs: Array, lens: Lens) -> tuple[Array, Array]:
    position, normal = points.position.reshape(-1, 3), points.normal.reshape(-1, 3)
    columns, near = points.position.shape[1], gather.NEAR * points.typical_depth()
    gathered = np.zeros((len(position), gather.GATHERED), np.float32)
    rings = np.zeros((len(position), 6), np.float32)
    pitch = 2 * lens.half_width / columns

    def trace(span: slice) -> None:
        gather.from_discs(position[span], normal[span], discs, near, gathered[span])
        gather.on_screen(position, normal, light, columns, pitch, span.start, rings[span])

    run_all(trace, spans(len(position), -(-len(position) // CORES)))
    return np.maximum(gathered, 0), rings


def hints_of(points: Points, discs: Array, lens: Lens) -> Hints:
    """`discs` are from `Surroundings`."""
    position, normal, albedo, direct = (part.reshape(-1, 3) for part in points)
    solid, sky = position[:, 2:] > 0, float(discs[SKY].mean())
    returned = np.minimum(discs[ALBEDO:LIGHT].mean(axis=1), MOST_RETURNED)
    even = discs[LIGHT:AREA].mean(axis=1) / (1 - returned)  # all bounces, were the room a sphere
    level = float(even.mean()) + 1e-12
    floor = FLOOR * level
    discs = discs.copy()
    discs[LIGHT:AREA] += discs[ALBEDO:LIGHT] * even[:, None]
    gathered, rings = _traced(points, direct + albedo * even, discs, lens)

    starts = gather.NEAR_COVER, gather.FAR_LIGHT, gather.FAR_COVER, gather.SKY_COVER
    near, near_cover, far, far_cover, sky_cover = np.split(gathered, starts, axis=1)
    left = np.maximum(1 - near_cover, 0)
    unseen = np.maximum(left - far_cover, 0)
    seen = near / np.maximum(near_cover, 1) + far * np.minimum(left / (far_cover + 1e-6), 1)
    bounce = (seen + unseen * even + 0.1 * floor) * solid

    distance = np.linalg.norm(position, axis=1, keepdims=True) + 1e-20
    typical, one = points.typical_depth(), np.ones_like(distance)
    lux = direct.mean(axis=1, keepdims=True) / (albedo.mean(axis=1, keepdims=True) + 0.01)
    parts = [
        np.log(bounce / level + FLOOR),
        2 * albedo - 1,
        _share(direct, bounce, floor),
        _share(near, near_cover * bounce, floor),
        _share(far, far_cover * bounce, floor),
        4 * (rings[:, 3:] - rings[:, 1:2] * bounce) / (rings[:, 3:] + bounce + floor),
        normal[:, :2],
        -(normal * position).sum(axis=1, keepdims=True) / distance,
        position[:, 1:2] / distance,
        (distance - typical) / (distance + typical),
        0.5 * np.log(lux / level + 5 * FLOOR),
        2 * np.minimum(near_cover, 1.5),
        2 * unseen - 1,
        3 * np.minimum(sky_cover, 1),
        4 * rings[:, :3],
        one * (discs.shape[1] / (3 * SIDE * SIDE)),  # how much of the surroundings is known
        one,
    ]
    features = np.concatenate(parts, axis=1, dtype=np.float32) * solid
    if sky:
        features[:, 6:9] += _share(direct, even, floor) * ~solid
    shape = points.solid.shape
    openness = np.exp(-rings[:, :3] @ np.array([0.8, 1.1, 1.3], np.float32))
    planes = (np.ascontiguousarray(p.T, np.float32).reshape(-1, *shape) for p in (features, bounce))
    return Hints(next(planes), next(planes), openness.reshape(shape))
