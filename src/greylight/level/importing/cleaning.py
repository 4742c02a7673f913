"""An imported mesh made safe: finite numbers, unit normals and no unused vertices."""

from dataclasses import replace

import numpy as np

from greylight.arrays import Array
from greylight.geometry.batches import lengths
from greylight.level.value import Mesh

_POOL_RATIO = 8  # with more vertices than this to a corner, they are a shared pool: do not scan it


def without_bad_triangles(mesh: Mesh) -> tuple[Mesh, int]:
    """The mesh less its triangles with a NaN or infinite vertex, and how many those were."""
    is_small_part = mesh.triangles.size * _POOL_RATIO < len(mesh.positions)
    if not is_small_part and np.isfinite(mesh.positions).all():
        return mesh, 0
    used, triangles = _used_vertices(mesh.triangles, len(mesh.positions))
    finite = np.asarray(np.isfinite(mesh.positions[used]).all(axis=1))
    if finite.all():
        return mesh, 0
    whole = finite[triangles].all(axis=1)
    return replace(mesh, triangles=mesh.triangles[whole]), int(np.count_nonzero(~whole))


def tidied(mesh: Mesh, name: str) -> Mesh:
    used, triangles = _used_vertices(mesh.triangles, len(mesh.positions))
    return Mesh(
        mesh.positions[used].astype(np.float64, copy=False),
        triangles,
        mesh.material,
        None if mesh.normals is None else _unit_normals(mesh.normals[used]),
        None if mesh.uvs is None else _finite(mesh.uvs[used], 0.0),
        None if mesh.colors is None else _rgba(mesh.colors[used]),
        name,
    )


def _used_vertices(triangles: Array, vertex_count: int) -> tuple[Array, Array]:
    """The vertices that triangles name, in order, and the triangles as indices into those."""
    if triangles.size * _POOL_RATIO < vertex_count:
        used = np.unique(triangles)
        return used, np.searchsorted(used, triangles).astype(np.int32)
    named = np.zeros(vertex_count, bool)
    named[triangles] = True
    return np.flatnonzero(named), (np.cumsum(named, dtype=np.int32) - 1)[triangles]


def _finite(values: Array, instead: float) -> Array:
    values = values.astype(np.float32)
    return np.where(np.isfinite(values), values, np.float32(instead))


def _rgba(colors: Array) -> Array:
    result = np.ones((len(colors), 4), np.float32)
    result[:, : colors.shape[1]] = _finite(colors, 1.0).clip(0, 1)
    return result


def _unit_normals(normals: Array) -> Array | None:
    """None, for flat shading, if any has no direction: one such vertex would draw black."""
    size = lengths(normals.astype(np.float64))
    if not (np.isfinite(size) & (size > 0)).all():
        return None
    return (normals / size[:, None]).astype(np.float32)
