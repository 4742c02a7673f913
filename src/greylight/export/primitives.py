"""Triangles in the world as a glTF primitive in their object's own space."""

import numpy as np

from greylight.arrays import Array
from greylight.export.corners import Corners, welded
from greylight.export.glb import Glb, Json
from greylight.level.value import Node, is_mirrored

_TINY = 1e-12


def own_positions(positions: Array, world: Array) -> Array:
    """(T, 3, 3) from the world into the space of a (3, 4) transform, wound as glTF wants there."""
    inverse = np.linalg.pinv(world[:, :3])
    return _wound((positions - world[:, 3]) @ inverse.T, world).astype(np.float32)


def shown_primitive(glb: Glb, corners: Corners, world: Array, lit: bool) -> Json:
    """One that is not `lit` has no use for normals, tangents or a lightmap."""
    columns = {
        "POSITION": own_positions(corners.positions, world),
        "TEXCOORD_0": _wound(corners.uvs, world),
    }
    if (corners.colors != 1).any():
        columns["COLOR_0"] = np.round(_wound(corners.colors, world).clip(0, 1) * 65535)
    if lit:
        columns["NORMAL"] = _unit(_wound(corners.normals, world) @ world[:, :3], (0.0, 1.0, 0.0))
        if not np.isnan(corners.light_uvs).any():
            columns["TEXCOORD_1"] = _wound(corners.light_uvs, world)
    flat = {name: values.reshape(-1, values.shape[2]) for name, values in columns.items()}
    kept, indices = welded(*flat.values())
    vertices = {
        name: values[kept].astype(np.uint16 if name == "COLOR_0" else np.float32)
        for name, values in flat.items()
    }
    if lit:
        ways = _uv_ways(columns["POSITION"], columns["TEXCOORD_0"])
        vertices["TANGENT"] = _tangents(ways, indices, vertices["NORMAL"])
    return _primitive(glb, vertices, indices)


def collider_corners(node: Node) -> Array:
    """(T, 3, 3) in the world."""
    return _wound(node.world_positions[node.mesh.triangles], node.transform)


def bare_primitive(glb: Glb, positions: Array) -> Json:
    """From (T, 3, 3) corners."""
    points = positions.reshape(-1, 3).astype(np.float32)
    kept, indices = welded(points)
    return _primitive(glb, {"POSITION": points[kept]}, indices)


def _primitive(glb: Glb, vertices: dict[str, Array], indices: Array) -> Json:
    attributes = {name: glb.attribute(v, name == "POSITION") for name, v in vertices.items()}
    return {"attributes": attributes, "indices": glb.indices(indices)}


def _wound(values: Array, transform: Array) -> Array:
    return values[:, ::-1] if is_mirrored(transform) else values


def _unit(vectors: Array, otherwise: Array | tuple[float, ...]) -> Array:
    vectors = vectors.astype(np.float64)
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.where(length > _TINY, vectors / np.maximum(length, _TINY), otherwise)


def _uv_ways(positions: Array, uvs: Array) -> tuple[Array, Array]:
    """Each triangle's ways to the right and to the top of its texture."""
    edges = (positions[:, 1:] - positions[:, :1]).astype(np.float64)
    (u1, v1), (u2, v2) = np.moveaxis(uvs[:, 1:] - uvs[:, :1], 0, -1).astype(np.float64)[..., None]
    sign = np.sign(u1 * v2 - u2 * v1)
    right, up = edges[:, 0] * v2 - edges[:, 1] * v1, edges[:, 0] * u2 - edges[:, 1] * u1
    return _unit(right * sign, (0.0,)), _unit(up * sign, (0.0,))


def _tangents(ways: tuple[Array, Array], indices: Array, normals: Array) -> Array:
    right, up = (
        np.stack([np.bincount(indices, np.repeat(part, 3), len(normals)) for part in way.T], -1)
        for way in ways
    )
    spare = np.cross(normals, np.eye(3)[np.abs(normals).argmin(1)])
    right -= normals * (right * normals).sum(1, keepdims=True)
    right = _unit(right * (np.abs(right).max(1, keepdims=True) > 1e-4), _unit(spare, (1.0,)))
    handedness = np.where((np.cross(normals, right) * up).sum(1) < 0, -1.0, 1.0)
    return np.column_stack([right, handedness]).astype(np.float32)
