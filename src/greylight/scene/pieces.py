"""Nodes cut by surface class into pieces in world space. An edit keeps those that it leaves."""

from functools import cache, partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.level.value import SURFACE_CLASSES, Mesh, Node, merged
from greylight.scene.classes.decide import classify, inside_out, stated_class
from greylight.scene.classes.names import role
from greylight.scene.classes.patches import Faces
from greylight.scene.faces import face_normals
from greylight.scene.memo import Memo, digest

_digests: WeakKeyDictionary[Mesh, bytes] = WeakKeyDictionary()


class Piece(NamedTuple):
    """The triangles of one node that share a class. The arrays are as a `SceneMesh`'s."""

    surface_class: str
    shape: bytes  # equal only for pieces with equal arrays
    box: Array  # (2, 3)
    positions: Array
    normals: Array
    uvs: Array
    colors: Array
    triangles: Array


def pieces_of(nodes: list[Node], spawns: list[Vec3], memo: Memo) -> list[list[Piece]]:
    """For each node."""
    stated = {node: stated_class(node) for node in nodes}
    unsure = [node for node in nodes if stated[node] is None]
    guessed = dict(zip(unsure, _guesses(unsure, spawns, memo), strict=True)) if unsure else {}
    pieces = []
    for node in nodes:
        name = stated[node]
        classes = np.array([SURFACE_CLASSES.index(name)]) if name else guessed[node]
        key = _placed(node) + (name.encode() if name else digest(classes))
        pieces.append(memo.recall(key, partial(_split, node, classes, key)))
    return pieces


def _placed(node: Node) -> bytes:
    """A key for a node's geometry in the world."""
    mesh = node.mesh
    if mesh not in _digests:
        _digests[mesh] = digest(mesh.positions, mesh.triangles, mesh.normals, mesh.uvs, mesh.colors)
    return _digests[mesh] + node.transform.tobytes()


def _guesses(nodes: list[Node], spawns: list[Vec3], memo: Memo) -> list[Array]:
    """For each node, its triangles' indices into `SURFACE_CLASSES`."""
    counts = [len(node.mesh.triangles) for node in nodes]
    objects = np.unique([node.id for node in nodes], return_inverse=True)[1]

    @cache
    def faces() -> Faces:
        positions, triangles = merged(nodes)
        normals, areas = face_normals(positions, triangles)
        return Faces(positions, triangles, normals, areas, np.repeat(objects, counts))

    key = tuple(_placed(node) for node in nodes), digest(objects)
    turned = memo.recall(("inside out", key, *spawns), lambda: inside_out(faces(), spawns))
    return memo.recall(
        ("classes", key, turned, *map(role, nodes)),
        lambda: np.split(classify(nodes, faces(), turned), np.cumsum(counts)[:-1]),
    )


def _split(node: Node, classes: Array, key: bytes) -> list[Piece]:
    """`classes` are its triangles', or one for all."""
    mesh, positions = node.mesh, node.world_positions
    linear = node.transform[:, :3]
    # Cofactors carry normals through any scale, and unlike an inverse they always exist.
    one, other = linear[[1, 2, 0]], linear[[2, 0, 1]]
    cofactors = one[:, [1, 2, 0]] * other[:, [2, 0, 1]] - one[:, [2, 0, 1]] * other[:, [1, 2, 0]]
    handedness = -1.0 if np.dot(cofactors[0], linear[0]) < 0 else 1.0
    wound = mesh.triangles[:, :: int(handedness)]
    faces = face_normals(positions, wound)[0]
    pieces = []
    for index in np.flatnonzero(np.bincount(classes)):
        chosen = classes == index if len(classes) > 1 else slice(None)
        corners = wound[chosen].ravel()
        flat = np.repeat(faces[chosen], 3, axis=0)
        if mesh.normals is None:
            used, renumbered, normals = corners, np.arange(len(corners)), flat
        else:
            used, first, renumbered = np.unique(corners, return_index=True, return_inverse=True)
            normals = mesh.normals[used] @ cofactors.T * handedness
            length = np.linalg.norm(normals, axis=1, keepdims=True)
            normals = np.where(length > 1e-20, normals / np.maximum(length, 1e-20), flat[first])
        uvs = np.zeros((len(used), 2)) if mesh.uvs is None else mesh.uvs[used]
        colors = np.ones((len(used), 4)) if mesh.colors is None else mesh.colors[used]
        points, *more = (
            part.astype(np.float32) for part in (positions[used], normals, uvs, colors)
        )
        box = np.array([points.min(0), points.max(0)], np.float64)
        triangles = renumbered.reshape(-1, 3).astype(np.int32)
        name, shape = SURFACE_CLASSES[index], key + bytes([index])
        pieces.append(Piece(name, shape, box, points, more[0], more[1], more[2], triangles))
    return pieces
