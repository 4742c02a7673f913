"""Where charts meet on a smooth surface, their texels are moved until filtering reads the same."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from greylight.arrays import Array
from greylight.export.atlas import Atlas
from greylight.kernels import kernel
from greylight.light.embree import Rays, blocked
from greylight.light.vectors import row, sub
from greylight.scene.joins import edge_keys
from greylight.scene.mesh import SceneMesh

SMOOTH_COSINE = 0.98  # between the normals on an edge's two sides; a sharper one shows anyway
READINGS_A_TEXEL = 3
STIFFNESS = 30.0  # of agreement, against keeping a texel as it was baked
ASIDE_M = 0.02  # from an edge, where a wall that stands on it is looked for


@dataclass(frozen=True, eq=False)
class Seams:
    ends: Array  # (2, E, 2, 2): on each side, each edge's two ends in the atlas

    def readings(self, atlas: Atlas, phase: float = 0.5) -> tuple[sparse.csr_array, ...]:
        """What is read on the one side and on the other, at places spread along the seams."""
        spans = np.diff(self.ends, axis=2)[:, :, 0] * (atlas.width, atlas.height)
        counts = (READINGS_A_TEXEL * np.linalg.norm(spans, axis=2).max(0)).astype(int) + 2
        edge = np.repeat(np.arange(len(counts)), counts)
        share = (np.arange(len(edge)) - (np.cumsum(counts) - counts)[edge] + phase) / counts[edge]
        start, end = self.ends[:, edge, 0], self.ends[:, edge, 1]
        return tuple(atlas.reading(uvs) for uvs in start + (end - start) * share[:, None])


@kernel
def _mark_parted(rays: Rays, one: Array, other: Array, parted: Array) -> None:
    for index in range(len(parted)):
        start = row(one, index)
        parted[index] = blocked(rays, start, sub(row(other, index), start), 1.0)


def find_seams(mesh: SceneMesh, atlas: Atlas, sides: Array, rays: Rays) -> Seams:
    """`sides` is (T,) 1 or -1, for the side of each triangle that is lit."""
    start = mesh.point_hashes[mesh.triangles]
    has_area = np.ptp(np.nan_to_num(atlas.uvs), axis=1).min(1) > 0
    edges = np.flatnonzero(np.repeat(has_area, 3))
    keys = edge_keys(start).ravel()[edges]
    order = np.argsort(keys, kind="stable")
    edges, keys = edges[order], keys[order]
    # Where two rooms meet, a floor's edge is also that of a wall or two.
    pairs = [np.stack([edges[:-n], edges[n:]])[:, keys[:-n] == keys[n:]] for n in (1, 2, 3)]
    paired: Array = np.hstack(pairs)
    triangles = paired // 3
    corners: Array = (paired[..., None] + np.arange(2)) % 3
    turned = start[triangles[0], corners[0, :, 0]] != start[triangles[1], corners[1, :, 0]]
    corners[1, turned] = corners[1, turned, ::-1]
    ends = atlas.uvs[triangles[..., None], corners]
    vertices = mesh.triangles[triangles[..., None], corners]
    normals = mesh.normals[vertices] * sides[triangles, None, None]
    smooth = ((normals[0] * normals[1]).sum(-1) > SMOOTH_COSINE).all(1)
    chosen = smooth & (ends[0] != ends[1]).any((1, 2))

    triangles, points = triangles[:, chosen], mesh.positions[vertices[:, chosen]]
    middles, way = points.mean(2), points[:, :, 1] - points[:, :, 0]
    planes = mesh.faces[0][triangles] * sides[triangles, None]
    inward = np.cross(planes, way / (np.linalg.norm(way, axis=2, keepdims=True) + 1e-30))
    centres = mesh.positions[mesh.triangles[triangles]].mean(2)
    inward *= np.sign((inward * (centres - middles)).sum(2, keepdims=True))
    parted = np.zeros(triangles.shape[1], bool)
    one, other = np.ascontiguousarray(middles + ASIDE_M * (inward + planes))
    _mark_parted(rays, one, other, parted)
    return Seams(ends[:, chosen][:, ~parted])


class Stitcher:
    """Least squares, factorised once for all layers."""

    def __init__(self, seams: Seams, atlas: Atlas) -> None:
        one, other = seams.readings(atlas)
        steps = (one - other).astype(np.float64)
        self._texels = np.unique(steps.indices)
        steps = steps[:, self._texels]
        system = sparse.eye_array(len(self._texels)) + STIFFNESS * steps.T @ steps
        self._solve = splu(system.tocsc(), "MMD_AT_PLUS_A").solve if len(self._texels) else None

    def stitch(self, light: Array) -> Array:
        """(N, 3), in place."""
        if self._solve:
            light[self._texels] = self._solve(light[self._texels].astype(np.float64)).clip(0)
        return light
