"""Triangles gathered into patches: the stretches of one slope that the eye takes for one face."""

from dataclasses import dataclass

import numpy as np

from greylight.arrays import Array
from greylight.scene.joins import components

UP, STEEP, DOWN = 0, 1, 2
FLOOR_COSINE = 0.7  # within 45 degrees of level, a face is a floor or a ceiling
SMOOTH_COSINE = 0.82  # a bend of under 35 degrees is a curve drawn in facets, not a corner
WELD_M = 1e-3
SAME_LINE_M = 0.01
SAME_DIRECTION = 0.01  # between unit vectors
_MIXERS = np.random.default_rng(0).integers(1 << 62, size=8) | 1


@dataclass(frozen=True)
class Faces:
    """Triangles in world space, wound counter-clockwise."""

    positions: Array  # (V, 3)
    triangles: Array  # (T, 3)
    normals: Array  # (T, 3)
    areas: Array  # (T,)
    owners: Array  # (T,) the object that each belongs to


@dataclass(frozen=True)
class Rim:
    """The edges at which patches end. Each runs with its patch on its left."""

    start: Array  # (E, 3)
    end: Array  # (E, 3)
    length_m: Array  # (E,)
    normal: Array  # (E, 3), of the triangle that it bounds
    patch: Array  # (E,)


@dataclass(frozen=True)
class Patches:
    of_triangle: Array  # (T,)
    corners: Array  # (T, 3), one number for all the vertices that stand in one place
    slope: Array  # (P,) UP, STEEP or DOWN
    area_m2: Array  # (P,)
    perimeter_m: Array  # (P,)
    width_m: Array  # (P,) of the rectangle with that area and perimeter, so a strip may bend
    rim: Rim

    @property
    def length_m(self) -> Array:
        return self.area_m2 / np.maximum(self.width_m, 1e-9)


def find_patches(faces: Faces) -> Patches:
    """Join triangles that meet along an edge, or along part of one as octrees and brushes do."""
    rising = faces.normals[:, 1]
    slope = STEEP - (rising > FLOOR_COSINE) + (rising < -FLOOR_COSINE)
    corners = numbered(hashed(faces.positions / WELD_M))[faces.triangles]
    one, other = _shared_edges(corners, faces, slope)
    is_open = np.repeat(faces.areas > 0, 3)
    is_open[one] = is_open[other] = False
    edges = np.flatnonzero(is_open)
    triangle = edges // 3
    start = faces.positions[faces.triangles.ravel()[edges]]
    end = faces.positions[faces.triangles[triangle, (edges + 1) % 3]]
    normal = faces.normals[triangle]
    stretch, run_m = _stretches(start, end, normal)
    member = np.zeros(len(stretch), np.int64)  # one triangle of each stretch
    member[stretch] = triangle
    links = np.concatenate([[one // 3, other // 3], [triangle, member[stretch]]], axis=1)
    count, patch = components(len(slope), links[0], links[1])

    # Where two triangles lie along one stretch their edges run opposite ways, and cancel.
    bare_m = np.abs(np.bincount(stretch, run_m))
    perimeter = np.bincount(patch[member[: len(bare_m)]], bare_m, count)
    area = np.bincount(patch, faces.areas, count)
    spare = (perimeter / 4) ** 2 - area
    width = np.where(spare > 0, perimeter / 4 - np.sqrt(np.abs(spare)), np.sqrt(area))
    slopes = np.zeros(count, np.int8)
    slopes[patch] = slope
    bare = (bare_m > np.bincount(stretch, np.abs(run_m)) / 2)[stretch]
    rim = Rim(start[bare], end[bare], np.abs(run_m[bare]), normal[bare], patch[triangle[bare]])
    return Patches(patch, corners, slopes, area, perimeter, width, rim)


def hashed(columns: Array) -> Array:
    """(N,) int64, equal for rows of (N, up to 8) that round to the same whole numbers."""
    # Off the half, where values on a binary or decimal grid would round either way by noise.
    cells = np.floor(columns + 0.37).astype(np.int64)
    return (cells * _MIXERS[: cells.shape[1]]).sum(1)


def numbered(keys: Array) -> Array:
    """Keys replaced by numbers from 0."""
    return np.unique(keys, return_inverse=True)[1]


def _shared_edges(corners: Array, faces: Faces, slope: Array) -> tuple[Array, Array]:
    """Pairs of edges, each as 3 × triangle + corner, across which a patch carries on."""
    start, end = corners.ravel(), np.roll(corners, -1, axis=1).ravel()
    keys = (np.minimum(start, end) * (int(corners.max()) + 1) + np.maximum(start, end)) * 3
    keys += np.repeat(slope, 3)
    order = np.argsort(keys, kind="stable")
    twins = np.flatnonzero(np.diff(keys[order]) == 0)
    one, other = order[twins], order[twins + 1]
    normals = (faces.normals * (faces.areas > 0)[:, None]).astype(np.float32)
    bend = np.einsum("ij,ij->i", normals[one // 3], normals[other // 3])
    smooth = (bend > SMOOTH_COSINE) & (start[one] == end[other])
    return one[smooth], other[smooth]


def _stretches(start: Array, end: Array, normal: Array) -> tuple[Array, Array]:
    """Number the edges so that those that overlap on one line and in one plane share a number.

    Also gives each edge's length, signed by the way that it runs along its line.
    """
    along = end - start
    length = np.linalg.norm(along, axis=1)
    sign = np.where(along @ (0.83, 0.47, 0.29) < 0, -1.0, 1.0)  # any slant that no edge crosses
    along *= (sign / np.maximum(length, 1e-30))[:, None]
    from_m = np.einsum("ij,ij->i", start, along)
    nearest = start - along * from_m[:, None]
    line = hashed(np.hstack([along / SAME_DIRECTION, nearest / SAME_LINE_M]))
    line = numbered(line * 31 + hashed(normal / SAME_DIRECTION))
    low = np.minimum(from_m, from_m + sign * length)
    low += line * (2 * np.abs(low).max(initial=0) + length.max(initial=0) + 1)  # lines end to end
    order = np.argsort(low, kind="stable")
    reached = np.maximum.accumulate((low + length)[order])
    stretch = np.zeros(len(order), np.int64)
    stretch[order[1:]] = np.cumsum(low[order[1:]] > reached[:-1] - WELD_M)
    return stretch, sign * length
