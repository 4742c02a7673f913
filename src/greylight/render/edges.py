"""The mesh's edges that can alias, projected into the lines that `present.wgsl` softens."""

import numpy as np

from greylight.arrays import Array, Vec3, as_vec3
from greylight.kernels import exact_kernel
from greylight.render.occlusion import Screen, on_screen, unhidden_part
from greylight.scene.edits import Half
from greylight.scene.mesh import SceneMesh
from greylight.scene.poses import Poses

CREASE_COSINE = 0.9  # a sharper fold always shows; a gentler one only as a silhouette
FLAT_COSINE = 0.9999
SHORTEST_PIXELS = 2.0
NEAR_M = 0.02
PULL = 1.04  # lines are drawn this much nearer, to win the depth test against their own faces


def _find(mesh: SceneMesh, apart: tuple[int, ...]) -> tuple[Array, Array]:
    """(E, 12) edges (two ends, two face normals or zeros if it always shows), and surfaces.

    Surfaces whose numbers in `apart` differ share no edge.
    """
    owner = mesh.triangle_surface
    point = mesh.point_hashes + np.array(apart, np.int64)[mesh.vertex_surface]
    point = np.unique(point, return_inverse=True)[1]
    start, end = mesh.triangles.ravel(), np.roll(mesh.triangles, -1, axis=1).ravel()
    key = np.minimum(point[start], point[end]) << 32 | np.maximum(point[start], point[end])
    order = np.argsort(key, kind="stable")
    _, first, count = np.unique(key[order], return_index=True, return_counts=True)
    one, other = order[first], order[first + count - 1]
    normals = mesh.faces[0]
    same_way = np.where(point[start[one]] == point[start[other]], -1.0, 1.0)  # a flipped neighbour
    a, b = normals[one // 3], normals[other // 3] * same_way[:, None]
    fold = np.einsum("ij,ij->i", a, b)
    always = (count != 2) | (fold < CREASE_COSINE) | (owner[one // 3] != owner[other // 3])
    a[always] = b[always] = 0.0
    keep = always | (fold < FLAT_COSINE)
    edges = np.hstack([mesh.positions[start[one]], mesh.positions[end[one]], a, b])
    return edges[keep].astype(np.float32), owner[one // 3][keep]


@exact_kernel
def _project(edges: Array, screen: Screen, shift: Vec3, out: Array) -> int:
    """Write two vertices for each edge in view: pixel x, y and depth, then the line's equation."""
    count, eye, width, height = 0, screen.eye, screen.width, screen.height
    for edge in range(len(edges)):
        e = edges[edge]
        x, y, z = e[0] + shift[0], e[1] + shift[1], e[2] + shift[2]
        ax, ay, az = x - eye[0], y - eye[1], z - eye[2]
        if (ax * e[6] + ay * e[7] + az * e[8]) * (ax * e[9] + ay * e[10] + az * e[11]) > 0.0:
            continue
        x0, y0, w0 = on_screen(screen, x, y, z)
        x1, y1, w1 = on_screen(screen, e[3] + shift[0], e[4] + shift[1], e[5] + shift[2])
        if max(w0, w1) < 2.0 * NEAR_M or max(x0, x1) < 0.0 or (x0 > width * w0 and x1 > width * w1):
            continue
        enter, leave = 0.0, 1.0
        for p, q in (
            (x0, x1), (y0, y1), (width * w0 - x0, width * w1 - x1),
            (height * w0 - y0, height * w1 - y1), (w0 - 2.0 * NEAR_M, w1 - 2.0 * NEAR_M),
        ):  # fmt: skip
            if p < 0.0:
                enter = max(enter, p / (p - q) if q > 0.0 else 2.0)
            elif q < 0.0:
                leave = min(leave, p / (p - q))
        if enter >= leave:
            continue
        near0, near1 = 1.0 / (w0 + (w1 - w0) * enter), 1.0 / (w0 + (w1 - w0) * leave)
        x0, x1 = (x0 + (x1 - x0) * enter) * near0, (x0 + (x1 - x0) * leave) * near1
        y0, y1 = (y0 + (y1 - y0) * enter) * near0, (y0 + (y1 - y0) * leave) * near1
        dx, dy = x1 - x0, y1 - y0
        if max(abs(dx), abs(dy)) < SHORTEST_PIXELS:
            continue
        a, b = (1.0, -dx / dy) if abs(dy) > abs(dx) else (min(-dy / dx, 0.9999), 1.0)
        first, last = unhidden_part(screen, (x0, y0, near0 * PULL), (x1, y1, near1 * PULL))
        if first >= last:
            continue
        for share in (first, last):
            out[count, 0], out[count, 1] = x0 + dx * share, y0 + dy * share
            out[count, 2] = NEAR_M * PULL * (near0 + (near1 - near0) * share)
            out[count, 3], out[count, 4], out[count, 5] = a, b, -a * x0 - b * y0
            count += 1
    return count


def outlined(ends: Array, screen: Screen) -> Array:
    """As `Edges.lines`, for (E, 2, 3) edges that are given from the eye."""
    edges, out = np.zeros((len(ends), 12), np.float32), np.empty((2 * len(ends), 6), np.float32)
    edges[:, :6] = ends.reshape(-1, 6)
    return out[: _project(edges, screen, as_vec3(screen.eye), out)]


class Edges:
    def __init__(self, mesh: SceneMesh, halves: list[Half]) -> None:
        apart = np.array([surface.mover or surface.vanisher for surface in mesh.surfaces], np.int64)
        edges, surfaces = np.zeros((0, 12), np.float32), np.zeros(0, np.int64)
        for half in halves:
            found, owners = half.recall(_find, tuple(apart[half.surfaces].tolist()))
            edges, surfaces = np.vstack([edges, found]), np.append(surfaces, half.surfaces[owners])
        movers = np.array([surface.mover for surface in mesh.surfaces], np.int64)[surfaces]
        self._edges, self._movers, self._vanishers = edges, movers, mesh.vanishers[surfaces]
        self._sorted_for: tuple[frozenset[int], frozenset[int]] | None = None
        self._by_mover: dict[int, Array] = {}  # all that is at rest is under 0

    def lines(self, screen: Screen, poses: Poses) -> Array:
        """(2N, 6) float32 vertices, less the parts that the screen hides."""
        if self._sorted_for != (state := (poses.gone, frozenset(poses.moved))):
            self._sorted_for, away = state, np.isin(self._movers, list(poses.moved))
            still = self._edges[~away & ~np.isin(self._vanishers, list(poses.gone))]
            moved = {id_: self._edges[self._movers == id_] for id_ in sorted(poses.moved)}
            self._by_mover = {0: still, **moved}
        parts = [np.zeros((0, 6), np.float32)]
        for mover, edges in self._by_mover.items():
            for copy in poses.copies(mover):
                out = np.empty((2 * len(edges), 6), np.float32)
                parts.append(out[: _project(edges, screen, as_vec3(copy[:3]), out)])
        return np.concatenate(parts)
