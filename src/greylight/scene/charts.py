"""Flat faces of a level, found without UVs, each given a frame and a place in one atlas."""

from dataclasses import dataclass

import numpy as np

from greylight.arrays import Array
from greylight.scene.joins import components, edge_keys
from greylight.scene.mesh import SceneMesh

SAME_PLANE, NEARLY_FLAT = 0.9995, 0.99  # cosines: between neighbours, and over a whole face
LEVEL = 0.97  # a face whose normal is this near to vertical is laid out as a floor
SIDES = (256, 512, 1024)  # of the atlas: the least that gives the finest texel, or else the last
FINEST_TEXEL_M = 0.04
NARROWEST_TEXELS = 1.2  # a narrower face has no inside to weather
PADDING = 1.5  # texels
POST_M = 0.45  # a tall face narrower than this is a post


@dataclass(frozen=True, eq=False)
class Chart:
    """A rectangle of the atlas. Texel (column, row) is so many steps from `origin`."""

    left: int
    top: int
    columns: int
    rows: int
    origin: Array  # (3,)
    axes: Array  # (3, 3): across, upward, normal
    texel_m: float
    borders: Array  # (E, 2, 3): the face's own edges, anticlockwise


@dataclass(frozen=True, eq=False)
class Charts:
    side: int
    charts: list[Chart]
    frames: Array  # (V, 2, 3) float32: the way across and the way up, for laying a material
    places: Array  # (V, 2) float32 in the atlas; NaN where the surface is curved or too small
    posts: Array  # (V,) bool


def frames_of(normals: Array) -> Array:
    """(N, 2, 3): level across, and up the slope. On a floor, east and north."""
    across = np.cross((0.0, 1.0, 0.0), normals)
    level = np.abs(normals[:, 1]) > LEVEL
    across[level] = np.cross((0.0, 0.0, -1.0), normals[level])
    across /= np.linalg.norm(across, axis=1, keepdims=True) + 1e-12
    return np.stack([across, np.cross(normals, across)], 1)


def _snapped(normals: Array) -> Array:
    """To steps of 45 degrees: a curved surface is then stretched by a sixth at the most."""
    step = np.pi / 4
    rise = np.round(np.arcsin(normals[:, 1].clip(-1, 1)) / step) * step
    turn = np.round(np.arctan2(normals[:, 0], normals[:, 2]) / step) * step
    return np.stack([np.cos(rise) * np.sin(turn), np.sin(rise), np.cos(rise) * np.cos(turn)], -1)


def _faces(mesh: SceneMesh, normals: Array) -> tuple[Array, Array]:
    """Each triangle's face, and which of its three edges are that face's border."""
    keys = (edge_keys(mesh.point_hashes[mesh.triangles]) + mesh.triangle_surface[:, None]).ravel()
    order = np.argsort(keys, kind="stable")
    shared = np.flatnonzero(keys[order[1:]] == keys[order[:-1]])
    one, other = order[shared], order[shared + 1]
    flat = np.einsum("ij,ij->i", normals[one // 3], normals[other // 3]) > SAME_PLANE
    one, other, count = one[flat], other[flat], len(normals)
    border = np.ones(3 * count, bool)
    border[one] = border[other] = False
    return components(count, one // 3, other // 3)[1], border.reshape(-1, 3)


def _shelved(sizes: Array, side: int) -> Array | None:
    """The corners of (N, 2) rectangles put in rows, tallest first; None if they do not fit."""
    corners, left, top, bottom = np.zeros_like(sizes), 0, 0, 0
    for index in np.argsort(-sizes[:, 1], kind="stable"):
        width, height = sizes[index].tolist()
        if left + width > side:
            left, top = 0, bottom
        corners[index], left, bottom = (left, top), left + width, max(bottom, top + height)
        if bottom > side:
            return None
    return corners


def _pack(extents: Array, sides: tuple[int, ...]) -> tuple[int, Array, Array, Array, Array]:
    """The atlas's side, which faces get a place, and each one's texel, size and corner."""
    texel_m = FINEST_TEXEL_M
    while True:
        side, kept = sides[0], np.flatnonzero(extents.min(1) >= NARROWEST_TEXELS * texel_m)
        # A ground plane gets coarser texels, or it would leave no room for the level on it.
        vast = np.maximum(np.sqrt(extents[kept].prod(1)) * 3, extents[kept].max(1) * 1.1)
        texels = np.maximum(texel_m, vast / sides[-1])
        sizes = np.ceil(extents[kept] / texels[:, None] + 2 * PADDING).astype(int)
        fits = sizes.prod(1).sum() < side**2 and sizes.max(initial=0) <= side
        if fits and (corners := _shelved(sizes, side)) is not None:
            return side, kept, texels, sizes, corners
        sides, texel_m = (sides[1:], texel_m) if sides[1:] else (sides, texel_m * 1.1)


def find_charts(mesh: SceneMesh, sides: tuple[int, ...] = SIDES) -> Charts:
    normals, areas = mesh.faces
    faces, border = _faces(mesh, normals)
    count = faces.max(initial=-1) + 1
    facing = np.stack([np.bincount(faces, areas * part, count) for part in normals.T], -1)
    facing = facing / (np.linalg.norm(facing, axis=1, keepdims=True) + 1e-30)
    owner = np.zeros(len(mesh.positions), int)
    owner[mesh.triangles] = faces[:, None]
    # A face that bends, or shares a vertex with another, is part of something curved.
    bent = np.einsum("ij,ij->i", normals, facing[faces]) < NEARLY_FLAT
    disputed = np.zeros(len(owner), bool)
    disputed[mesh.triangles[owner[mesh.triangles] != faces[:, None]]] = True
    flat = np.bincount(faces, bent | disputed[mesh.triangles].any(1), count) == 0

    frames = frames_of(np.where(flat[owner, None], facing[owner], _snapped(mesh.normals)))
    plan = np.einsum("vij,vj->vi", frames, mesh.positions)
    low, high = np.full((count, 2), np.inf), np.full((count, 2), -np.inf)
    np.minimum.at(low, owner, plan)
    np.maximum.at(high, owner, plan)
    extents = np.where(flat[:, None], high - low, 0)
    posts = (extents[:, 0] < POST_M) & (extents[:, 1] > 2 * extents[:, 0])

    side, kept, texels, sizes, corners = _pack(extents, sides)
    step, shift = np.full(count, np.nan), np.zeros((count, 2))
    step[kept], shift[kept] = texels, corners + PADDING
    places = ((plan - low[owner]) / step[owner, None] + shift[owner]) / side
    triangle, corner = np.nonzero(border & np.isfinite(step[faces, None]))
    order = np.argsort(faces[triangle], kind="stable")
    ends = mesh.triangles[triangle[order, None], (corner[order, None] + (0, 1)) % 3]
    borders = np.split(mesh.positions[ends], np.searchsorted(faces[triangle[order]], kept[1:]))
    member = np.zeros(count, int)
    member[owner] = np.arange(len(owner))
    charts = []
    for face, texel_m, size, at, edges in zip(kept, texels, sizes, corners, borders, strict=False):
        axes = np.vstack([frames[member[face]], facing[face]])
        depth = mesh.positions[member[face]] @ facing[face]
        origin = np.append(low[face] - (PADDING - 0.5) * texel_m, depth) @ axes
        (left, top), (columns, rows) = at.tolist(), size.tolist()
        charts.append(Chart(left, top, columns, rows, origin, axes, float(texel_m), edges))
    return Charts(side, charts, frames.astype(np.float32), places.astype(np.float32), posts[owner])
