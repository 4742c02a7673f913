"""Bounce light is traced on some of the spots, and each spot blends those near it that it can see.

The filter works in the world and knows nothing of charts, so it runs across their seams, and a ray
to each neighbour keeps it from reaching through a wall. It is linear, so layers still add up.
"""

import math

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from greylight.arrays import Array
from greylight.kernels import kernel
from greylight.light.baking.spots import Spots
from greylight.light.embree import Rays, blocked
from greylight.light.vectors import along, dot, row, sub
from greylight.workers import run_all, spans

SPACING = 3.0  # texels between the spots that are traced
MOST_DENSE = 2_500_000  # spots; with more, the spacing grows, which bounds time and memory
NEIGHBOURS = 16
TURN_TEXELS = 14.0  # how far apart it counts, when normals differ by a whole unit
SPAN = 16_384


def choose_traced(spots: Spots, buried: Array) -> tuple[Array, Array]:
    """One spot to a cell and a way of facing, in the open if it can be; and each spot's own."""
    spacing = SPACING * max(1.0, math.sqrt(len(buried) / MOST_DENSE))
    steps = np.round(4 * np.log2(spots.texels_m))
    place = spots.points / (spacing * 2 ** (steps[:, None] / 4))
    keys = np.zeros(len(buried), np.int64)
    for column in (*np.floor(place).T, *np.round(1.4 * spots.normals).T, steps):
        keys = keys * 0x2545F4914F6CDD1D + column.astype(np.int64)
    order = np.lexsort([((place % 1 - 0.5) ** 2).sum(1) + buried, keys])
    opens = np.diff(keys[order], prepend=keys[order[0]] - 1) != 0
    own = np.empty(len(keys), np.int32)
    own[order] = np.cumsum(opens) - 1
    return order[opens], own


@kernel
def _weigh(rays: Rays, spots: Spots, traced: Spots, near: Array, weights: Array) -> None:
    """The weights come in by distance alone. The last is each spot's own, for when it sees none."""
    for index in range(len(near)):
        point, plane, total = row(spots.points, index), row(spots.planes, index), 0.0
        texel_m = float(spots.texels_m[index])
        for place in range(near.shape[1]):
            other = near[index, place]
            offset = sub(row(traced.points, other), point)
            alike = max(dot(row(spots.normals, index), row(traced.normals, other)), 0.0) ** 4
            off_plane = dot(offset, plane) / texel_m
            weight = weights[index, place] * alike / (1.0 + 4.0 * off_plane * off_plane)
            # The ray aims a little high, to clear the bulge of a curved surface.
            aim = along(offset, row(traced.planes, other), 0.5 * abs(dot(offset, plane)))
            if weight > 0.0 and blocked(rays, point, aim, 1.0):
                weight = 0.0
            weights[index, place] = weight + (1e-12 if place == near.shape[1] - 1 else 0.0)
            total += weights[index, place]
        for place in range(near.shape[1]):
            weights[index, place] /= total


def blend(rays: Rays, spots: Spots, traced: Spots, own: Array) -> sparse.csr_array:
    """(N, M) weights, whose rows add up to 1."""
    turn_m = TURN_TEXELS * float(np.median(spots.texels_m))
    tree = KDTree(np.hstack([traced.points, traced.normals * turn_m]), balanced_tree=False)
    count = min(NEIGHBOURS, len(traced.points)) + 1
    near, weights = np.empty((len(own), count), np.int32), np.empty((len(own), count), np.float32)

    def weigh(span: slice) -> None:
        some = spots.take(span)
        far, near[span] = tree.query(np.hstack([some.points, some.normals * turn_m]), count)
        weights[span, :-1] = (1 - (far[:, :-1] / (far[:, -1:] + 1e-9)) ** 2) ** 2
        near[span, -1], weights[span, -1] = own[span], 1e-3
        _weigh(rays, some, traced, near[span], weights[span])

    run_all(weigh, spans(len(own), SPAN))
    starts = np.arange(len(own) + 1) * count
    return sparse.csr_array((weights.ravel(), near.ravel(), starts), (len(own), len(traced.points)))
