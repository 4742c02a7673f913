"""Convex hulls in whole numbers, so that every machine picks the same triangles."""

import numpy as np

from greylight.arrays import Array
from greylight.geometry.batches import dots

MAX_CORNERS = 256  # the farthest come first, so a rounder shape loses about 2% of its radius
_GRID = 2**19  # steps across the points: six times its cube still fits 64 bits


def convex_hull(points: Array) -> Array | None:
    """(T, 3) indices into (N, 3) finite points, wound outward. None if they lie in one plane."""
    low, span = points.min(axis=0), np.ptp(points, axis=0)
    if not 0 < span.max() < np.inf:
        return None
    grid = np.floor((points - low) / span.max() * _GRID + 0.5).astype(np.int64)
    a = int(np.lexsort(grid.T)[0])
    b = int(np.abs(grid - grid[a]).sum(axis=1).argmax())
    c = int(np.abs(np.cross(grid - grid[a], grid[b] - grid[a])).sum(axis=1).argmax())
    heights = _heights(grid, np.array([(a, b, c)]), grid)[0]
    d = int(np.abs(heights).argmax())
    if heights[d] == 0:
        return None
    if heights[d] > 0:
        b, c = c, b
    faces, new = np.zeros((0, 3), np.int64), np.array([(a, b, c), (b, a, d), (c, b, d), (a, c, d)])
    # Each point that is still outside belongs to one face that it is above.
    owner, height = np.zeros(len(grid), np.int64), np.zeros(len(grid), np.int64)
    orphans, alive = np.arange(len(grid)), np.zeros(0, bool)
    for corners in range(4, MAX_CORNERS + 1):
        heights = _heights(grid, new, grid[orphans])
        owner[orphans], height[orphans] = len(faces) + heights.argmax(axis=0), heights.max(axis=0)
        faces, alive = np.concatenate([faces, new]), np.append(alive, [True] * len(new))
        apex = int(height.argmax())
        if height[apex] <= 0 or corners == MAX_CORNERS:
            break
        seen = np.flatnonzero(alive)[_heights(grid, faces[alive], grid[apex, None])[:, 0] > 0]
        edges = {(f[k - 1], f[k]): None for f in faces[seen].tolist() for k in range(3)}
        new = np.array([(p, q, apex) for p, q in edges if (q, p) not in edges])
        alive[seen] = False
        orphans = np.flatnonzero((height > 0) & ~alive[owner])
    return faces[alive].astype(np.int32)


def _heights(grid: Array, faces: Array, points: Array) -> Array:
    """(F, N) how far each point is above each face, times twice the face's area."""
    a, b, c = (grid[faces[:, corner]] for corner in range(3))
    normals = np.cross(b - a, c - a)
    return np.asarray(dots(normals[:, None], points) - dots(normals, a)[:, None])
