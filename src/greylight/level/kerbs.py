"""Unseen kerbs, by which a player walks up steps that another game's players could.

At a scale where a player fits the doorways of Doom or Quake, their stairs are a little too steep.
"""

import numpy as np

from greylight.arrays import Array
from greylight.geometry.bvh import Bvh
from greylight.level import shapes
from greylight.level.affine import lengths
from greylight.level.value import Mesh

WALKED_M = 0.45  # a step that needs no help: just under what `world.sliding` climbs
_LEFT_M = 0.42  # of a step, above its kerb
_DEPTH_M = 0.2  # enough for the body's round foot to stand on
_SPACING_M = 0.25  # between probes along an edge
_MOST_PROBES = 256  # on one edge
_BESIDE_M = 0.03
_FLOOR_COSINE = 0.7
_DOWN = np.array([0.0, -1.0, 0.0])


def kerbs(positions: Array, triangles: Array, highest_m: float) -> Mesh | None:
    """A low box at the foot of each riser in a solid mesh, from `WALKED_M` to `highest_m` high."""
    corners = positions[triangles]
    u, v = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    normals = u[:, [1, 2, 0]] * v[:, [2, 0, 1]] - u[:, [2, 0, 1]] * v[:, [1, 2, 0]]
    floors = corners[normals[:, 1] > _FLOOR_COSINE * lengths(normals)]
    start, run = floors.reshape(-1, 3), (np.roll(floors, -1, axis=1) - floors).reshape(-1, 3)
    if highest_m <= WALKED_M or not len(start):
        return None
    out = shapes.unit(run[:, [2, 1, 0]] * (-1.0, 0.0, 1.0))
    counts = np.minimum(lengths(run) // _SPACING_M + 1, _MOST_PROBES).astype(np.int64)
    edge = np.repeat(np.arange(len(start)), counts)
    place = np.arange(len(edge)) - (np.cumsum(counts) - counts)[edge]
    brinks = start[edge] + run[edge] * ((place + 0.5) / counts[edge])[:, None]
    bvh, beside = Bvh(positions, triangles), brinks + out[edge] * _BESIDE_M - _DOWN * _BESIDE_M
    hits = bvh.cast(beside, _DOWN, highest_m + _BESIDE_M)
    rise = np.where(hits.normal[:, 1] > _FLOOR_COSINE, hits.distance - _BESIDE_M, 0.0)
    steep = np.flatnonzero(rise > WALKED_M)
    if not len(steep):
        return None
    # One box for each stretch of an edge that stands over one level.
    ends = (np.diff(steep) > 1) | (np.diff(edge[steep]) > 0) | (abs(np.diff(rise[steep])) > 0.01)
    firsts, lasts = steep[np.append(True, ends)], steep[np.append(ends, True)]
    boxes = []
    for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
        own = edge[first]
        span = run[own] * ((last - first + 1) / counts[own])
        tall, deep = _DOWN * (_LEFT_M - rise[first]), out[own] * _DEPTH_M
        centre = (brinks[first] + brinks[last]) / 2 + _DOWN * _LEFT_M - tall / 2 + deep / 2
        box = shapes.box((1.0, 1.0, 1.0))
        x, y, z = (box.positions[:, axis, None] for axis in range(3))
        boxes.append(Mesh(centre + x * span + y * tall + z * deep, box.triangles))
    return shapes.joined(boxes)
