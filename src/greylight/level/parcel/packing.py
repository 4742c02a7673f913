"""From a level to a parcel's shape."""

from dataclasses import fields
from typing import Any

import msgspec
import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.level.parcel.index import (
    LENGTH,
    MAX_INDEX_BYTES,
    MAX_SHAPE_BYTES,
    CloudRow,
    Index,
    MaterialRow,
    MeshRow,
    NodeRow,
    TextureRow,
)
from greylight.level.parcel.streams import deflated
from greylight.level.value import Level
from greylight.splats.value import Splats
from greylight.wording import encodable


def pack(level: Level) -> bytes:
    return deflated(blocks(level))


def blocks(level: Level) -> list[memoryview]:
    """The bytes of the index and of each array, before they are deflated."""
    meshes = _numbered([node.mesh for node in level.nodes])
    materials = _numbered([mesh.material for mesh in meshes])
    textures = _numbered([t for m in materials for t in (m.color_texture, m.emissive_texture) if t])
    arrays = [_bytes(texture.pixels, "u1") for texture in textures]
    mesh_rows = []
    for mesh in meshes:
        extras = mesh.normals, mesh.uvs, mesh.colors
        arrays += [_bytes(mesh.positions, "<f8"), _bytes(mesh.triangles, "<i4")]
        arrays += [_bytes(extra, "<f4") for extra in extras if extra is not None]
        has = mesh.normals is not None, mesh.uvs is not None, mesh.colors is not None
        sizes = len(mesh.positions), len(mesh.triangles)
        mesh_rows.append(MeshRow(*sizes, materials[mesh.material], has, mesh.name))
    arrays += [_bytes(node.transform, "<f8") for node in level.nodes]
    clouds = []
    for c in level.clouds:
        arrays += [_bytes(getattr(c.splats, field.name), "<f4") for field in fields(Splats)]
        count, harmonics, _ = c.splats.harmonics.shape
        name = encodable(c.name)
        clouds.append(CloudRow(name, c.id, count, harmonics, c.blast_m, c.effects))
    index = Index(
        encodable(level.name),
        level.seed,
        [TextureRow(t.pixels.shape[0], t.pixels.shape[1], t.repeat, t.name) for t in textures],
        [
            MaterialRow(
                m.name, m.color, m.roughness, m.metallic, m.bump, m.emissive, m.alpha, m.alpha_mode,
                m.alpha_cutoff, textures.get(m.color_texture), textures.get(m.emissive_texture),
            )
            for m in materials
        ],
        mesh_rows,
        [
            NodeRow(n.name, n.id, meshes[n.mesh], n.surface_class, n.visible, n.solid, n.fixture)
            for n in level.nodes
        ],
        level.entities, level.sun, level.sky, level.game, tuple(clouds),
    )  # fmt: skip
    try:
        head = msgspec.msgpack.encode(index, enc_hook=lambda number: number.tolist())
    except (UnicodeEncodeError, OverflowError) as error:
        raise GreylightError(f"{level.name}: it cannot be packed: {error}.") from None
    size = LENGTH.size + len(head) + sum(array.nbytes for array in arrays)
    if size > MAX_SHAPE_BYTES or len(head) > MAX_INDEX_BYTES:
        raise GreylightError(
            f"{level.name}: it is too large to send or record, at {size / 2**20:,.0f} MB. "
            f"Bring its meshes, textures and splats under {MAX_SHAPE_BYTES // 2**20:,} MB."
        )
    return [memoryview(LENGTH.pack(len(head)) + head), *arrays]


def _bytes(array: Array, kind: str) -> memoryview:
    return np.ascontiguousarray(array, kind).reshape(-1).view("u1").data


def _numbered(things: list[Any]) -> dict[Any, int]:
    return {thing: number for number, thing in enumerate(dict.fromkeys(things))}
