"""Triangles with values of their own at each corner, which are simple to cut, sort and weld."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from greylight.arrays import Array
from greylight.export.dressing import Dressed
from greylight.export.tiles import Cut
from greylight.scene.paint import vertex_colors


@dataclass(frozen=True, eq=False)
class Corners:
    """All but `surface` are (T, 3, n) float32."""

    surface: Array  # (T,) rising
    positions: Array  # in the world
    normals: Array
    uvs: Array
    colors: Array
    light_uvs: Array  # NaN where there is no lightmap

    def take(self, which: Array | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))

    def of(self, surface: int) -> Self:
        return self.take(slice(*np.searchsorted(self.surface, [surface, surface + 1])))


def laid_corners(dressed: Dressed, cuts: list[Cut | None]) -> Corners:
    """The level's triangles, with tiles laid as `Rack.lay` lays cloths. A surface that has neither
    a tile nor coordinates of its own gets a metre to the unit."""
    mesh, charts = dressed.mesh, dressed.charts
    owner, first = mesh.triangle_surface, mesh.triangles[:, 0]
    positions, frames = mesh.positions[mesh.triangles], charts.frames[first]
    grained = np.array([bool(cut and cut.cloth.grained) for cut in cuts], bool)
    turned = charts.posts[first] & grained[owner]
    frames[turned] = frames[turned, ::-1]
    spans = np.array([cut.span_m if cut else 1.0 for cut in cuts], np.float32)
    laid = np.einsum("tij,tcj->tci", frames, positions) * (1, -1) / spans[owner, None, None]
    pairs = zip(mesh.surfaces, cuts, strict=True)
    keeps = np.array([not cut and own.node.mesh.uvs is not None for own, cut in pairs], bool)
    uvs = np.where(keeps[owner, None, None], mesh.uvs[mesh.triangles], laid).astype(np.float32)
    colors = vertex_colors(mesh, dressed.paints)[mesh.triangles]
    unmapped = np.full_like(uvs, np.nan)
    return Corners(owner, positions, mesh.normals[mesh.triangles], uvs, colors, unmapped)


def welded(*columns: Array) -> tuple[Array, Array]:
    """For (N, n) values: one corner for each distinct row, in order of first use, and each
    corner's place among those."""
    table = np.ascontiguousarray(np.hstack(columns).astype(np.float32) + np.float32(0))
    rows = table.view(f"V{table.shape[1] * 4}").ravel()
    _, first, inverse = np.unique(rows, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return first[order], np.argsort(order)[inverse]
