"""Cutting triangles until colours at their corners can follow a lightmap."""

import numpy as np

from greylight.arrays import Array
from greylight.export.atlas import Atlas
from greylight.export.corners import Corners
from greylight.scene.joins import edge_keys, point_keys

TOLERANCE = 4 / 255  # of an sRGB channel
LONGEST_TEXELS = 14.0  # a longer triangle could hide a thin shadow between its probes
SHORTEST_TEXELS = 1.6
MOST_NEW_TRIANGLES = 400_000  # a phone still draws it
MOST_ROUNDS = 40
_PROBES = np.array(
    [(1, 1, 0), (0, 1, 1), (1, 0, 1), (1, 1, 1), (4, 1, 1), (1, 4, 1), (1, 1, 4)], np.float32
)
_PROBES /= _PROBES.sum(1, keepdims=True)
_VALUES = ("positions", "normals", "uvs", "colors", "light_uvs")


def refined(corners: Corners, atlas: Atlas, shown: Array) -> Corners:
    """`shown` is (N, 3) sRGB. An edge is cut in all triangles that share it, so no crack opens."""
    widths = np.cumsum([getattr(corners, name).shape[2] for name in _VALUES])
    table = np.concatenate([getattr(corners, name) for name in _VALUES], axis=2)
    owners, need = corners.surface, _need(table, atlas, shown)
    most = len(table) + MOST_NEW_TRIANGLES
    for _ in range(MOST_ROUNDS):
        # The worst go first, so that a level that runs out of triangles does so evenly.
        wanted = np.flatnonzero(need > need.max() / 4)
        room = (most - len(table)) // 3
        if not len(wanted) or room < len(table) // 100:
            break
        marked = _marked(table[..., :3], wanted[np.argsort(-need[wanted], kind="stable")[:room]])
        cut = marked.any(1)
        parts, parents = _split(table[cut], marked[cut])
        table = np.concatenate([table[~cut], parts])
        owners = np.concatenate([owners[~cut], owners[cut][parents]])
        need = np.concatenate([need[~cut], _need(parts, atlas, shown)])
    order = np.argsort(owners, kind="stable")
    return Corners(owners[order], *np.split(table[order], widths[:-1], axis=2))


def _lengths(points: Array) -> Array:
    """(T, 3): of the edge that leaves each corner."""
    return np.linalg.norm(np.roll(points, -1, 1) - points, axis=2)


def _need(table: Array, atlas: Atlas, shown: Array) -> Array:
    """(T,): how much cutting each triangle would mend; 0 where it is good enough."""
    uvs = np.nan_to_num(table[..., -2:])
    longest = _lengths(uvs * np.array((atlas.width, atlas.height), np.float32)).max(1)
    places = np.concatenate([uvs, _PROBES @ uvs], axis=1)
    read = (atlas.reading(places.reshape(-1, 2)) @ shown).reshape(len(uvs), -1, 3)
    error = np.abs(_PROBES @ read[:, :3] - read[:, 3:]).max((1, 2))
    error = np.where(longest > LONGEST_TEXELS, np.maximum(error, 2 * TOLERANCE), error)
    return error * longest * ((error > TOLERANCE) & (longest > SHORTEST_TEXELS))


def _marked(points: Array, wanted: Array) -> Array:
    """(T, 3) edges to cut. A triangle that is cut at all is cut across its longest edge."""
    edges = np.unique(edge_keys(point_keys(points)), return_inverse=True)[1].reshape(-1, 3)
    longest = edges[np.arange(len(edges)), _lengths(points).argmax(1)]
    marks = np.zeros(edges.max() + 1, bool)
    while len(wanted):
        marks[longest[wanted]] = True
        wanted = np.flatnonzero(marks[edges].any(1) & ~marks[longest])
    return marks[edges]


def _split(table: Array, marked: Array) -> tuple[Array, Array]:
    """The parts, wound as they were, and the triangle that each came from."""
    parents = np.arange(len(table))
    while (cut := marked.any(1)).any():
        first = (_lengths(table[cut, :, :3]) + 1e-9) * marked[cut]
        turn = np.flatnonzero(cut)[:, None], (first.argmax(1)[:, None] + (0, 1, 2)) % 3
        (a, b, c), (_, bc, ca) = np.moveaxis(table[turn], 1, 0), marked[turn].T
        middle, no = (a + b) / 2, np.zeros_like(bc)
        table = np.vstack([table[~cut], np.stack([a, middle, c], 1), np.stack([middle, b, c], 1)])
        marked = np.vstack([marked[~cut], np.stack([no, no, ca], 1), np.stack([no, bc, no], 1)])
        parents = np.concatenate([parents[~cut], parents[cut], parents[cut]])
    return table, parents
