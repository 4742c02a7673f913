"""From pieces of faces to triangles that share their corners, so that no light shows at a seam."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.geometry.batches import dots
from greylight.geometry.groups import groups
from greylight.geometry.vectors import sub
from greylight.level.quake.carving import Piece
from greylight.level.quake.overlaps import overlaps
from greylight.level.quake.polygons import ON_PLANE, bounds, bulge

Key = TypeVar("Key", bound=Hashable)
Loop = list[int]
"""A convex polygon, as indices of corners."""

_SAME_CORNER = 2 * ON_PLANE
_STRAIGHT = 1e-3  # units by which a corner may stand off an edge that is still one line
# Units along any axis that joined pieces may span. A strip across the whole map would be cut into
# a fan of slivers, and each ray or body near it would have to try them all.
_WIDEST = 1024.0


def welded(pieces: Sequence[Piece], key: Callable[[Piece], Key]) -> dict[Key, tuple[Array, Array]]:
    """For each key, the (V, 3) corners and (T, 3) triangles of the pieces that have it."""
    points, loops = _shared_corners(pieces)
    flats: dict[tuple[Key, Vec3, int], list[Loop]] = {}
    for piece, loop in zip(pieces, loops, strict=True):
        x, y, z, distance = piece.face.plane
        if len(loop) >= 3:
            normal = round(x * 1e6) / 1e6, round(y * 1e6) / 1e6, round(z * 1e6) / 1e6
            flats.setdefault((key(piece), normal, round(distance / ON_PLANE)), []).append(loop)
    faces = [
        (own, normal, loop)
        for (own, normal, _), flat in flats.items()
        for loop in _merged(flat, points, normal)
    ]
    table = np.array(points).reshape(-1, 3)
    between = _corners_on_edges([loop for _, _, loop in faces], table)
    triangles: dict[Key, list[int]] = {}
    for own, normal, loop in faces:
        whole = [k for edge in _edges(loop) for k in (edge[0], *between.get(edge, ()))]
        triangles.setdefault(own, []).extend(_triangles(whole, points, normal))
    meshes = {}
    for own, corners in triangles.items():
        if corners:
            used, renumbered = np.unique(corners, return_inverse=True)
            meshes[own] = table[used], renumbered.reshape(-1, 3).astype(np.int32)
    return meshes


def _edges(loop: Loop) -> list[tuple[int, int]]:
    return list(zip(loop, loop[1:] + loop[:1], strict=True))


def _shared_corners(pieces: Sequence[Piece]) -> tuple[list[Vec3], list[Loop]]:
    numbers: dict[Vec3, int] = {}
    loops = [[numbers.setdefault(p, len(numbers)) for p in piece.polygon] for piece in pieces]
    boxes = np.tile(np.array(list(numbers)).reshape(-1, 3), 2)
    pairs = ((a[a < b], b[a < b]) for a, b in overlaps(boxes, boxes, _SAME_CORNER))
    same = groups(len(numbers), pairs).tolist()
    return list(numbers), [list(dict.fromkeys(same[k] for k in loop)) for loop in loops]


def _merged(loops: list[Loop], points: list[Vec3], normal: Vec3) -> list[Loop]:
    """Join polygons of one plane that share an edge, for as long as they stay convex and small."""
    if len(loops) == 1:
        return loops
    kept: dict[int, Loop] = {}
    owners: dict[tuple[int, int], int] = {}
    for number, loop in enumerate(loops):
        grown = True
        while grown:
            grown = False
            for a, b in _edges(loop):
                other = owners.get((b, a), -1)
                if other in kept and (union := _union(loop, kept[other], a, b, points, normal)):
                    del kept[other]
                    loop, grown = union, True
                    break
        kept[number] = loop
        owners.update(dict.fromkeys(_edges(loop), number))
    return list(kept.values())


def _union(one: Loop, other: Loop, a: int, b: int, points: list[Vec3], normal: Vec3) -> Loop | None:
    """Of `one` with the edge a to b and `other` with b to a; None if dented or too wide."""
    from_b, from_a = one.index(b), other.index(a)
    one, other = one[from_b:] + one[:from_b], other[from_a:] + other[:from_a]
    at_a = bulge(points[one[-2]], points[a], points[other[1]], normal)
    at_b = bulge(points[other[-2]], points[b], points[one[1]], normal)
    if min(at_a, at_b) < -_STRAIGHT:
        return None
    union = one[1:-1] + [a] * (at_a > _STRAIGHT) + other[1:-1] + [b] * (at_b > _STRAIGHT)
    if not len(set(union)) == len(union) >= 3:
        return None
    low, high = bounds([points[k] for k in union])
    return union if max(sub(high, low)) <= _WIDEST else None


def _corners_on_edges(loops: list[Loop], points: Array) -> dict[tuple[int, int], list[int]]:
    """The corners of other polygons that lie along each edge, in order."""
    edges = list(dict.fromkeys(edge for loop in loops for edge in _edges(loop)))
    ends = np.array(edges, np.int64).reshape(-1, 2)
    start, end, used = points[ends[:, 0]], points[ends[:, 1]], np.unique(ends)
    boxes = np.hstack([np.minimum(start, end), np.maximum(start, end)])
    between: dict[tuple[int, int], list[int]] = {}
    for edge, near in overlaps(boxes, np.tile(points[used], 2), _SAME_CORNER):
        corner = used[near]
        run, offset = end[edge] - start[edge], points[corner] - start[edge]
        share = dots(offset, run) / dots(run, run)
        aside = offset - run * share[:, None]
        on = np.flatnonzero((share > 0) & (share < 1) & (dots(aside, aside) < _SAME_CORNER**2))
        on = on[np.lexsort((share[on], edge[on]))]
        for index, found in zip(edge[on].tolist(), corner[on].tolist(), strict=True):
            between.setdefault(edges[index], []).append(found)
    return between


def _triangles(loop: Loop, points: list[Vec3], normal: Vec3) -> list[int]:
    """Cuts off corners, and never one that would leave a line of no area.

    A corner that must stay is tried again only after a cut within two places of it.
    """
    edges = _edges(list(dict.fromkeys(loop)))
    following, preceding = dict(edges), {b: a for a, b in edges}
    corners: list[int] = []
    for least in (2 * _SAME_CORNER, 0.0):  # a sliver may have no corner that stands out
        queue, waiting = deque(following), set(following)
        while queue and len(following) > 3:
            waiting.remove(b := queue.popleft())
            a, c = preceding[b], following[b]
            before, after = points[a], points[c]
            if not bulge(before, points[b], after, normal) > least:
                continue
            far, beyond = preceding[a], following[c]
            if min(bulge(after, points[k], before, normal) for k in (beyond, far)) > least:
                corners += a, b, c
                following[a], preceding[c] = c, a
                del following[b]
                for k in (far, a, c, beyond):
                    if k not in waiting:
                        waiting.add(k)
                        queue.append(k)
                if queue[0] == c:  # cutting neighbours in turn would make a fan
                    queue.rotate(-1)
    left = list(following)
    return corners + [k for edge in _edges(left)[1:-1] for k in (left[0], *edge)]
