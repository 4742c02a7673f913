"""A parcel's shape, which the art panel leaves alone: geometry, materials, entities and light.

It is one zlib stream: the length of an `Index`, that in MessagePack, and then every array in the
order in which `unpacking` asks for them.
"""

import struct
from typing import Annotated, Literal

from msgspec import Meta, Struct

from greylight import limits
from greylight.arrays import Vec3
from greylight.level.value import Effect, Entity, Game, Sky, Sun

MAX_SHAPE_BYTES = 1024 * 2**20  # unpacked
MAX_INDEX_BYTES = 64 * 2**20
_MAX_NODES = 2 * limits.MAX_NODES  # lamps and the like come on top of what an importer may read
MAX_ID = 999_999  # players' ids come next
LENGTH = struct.Struct("<I")

Number = Annotated[int, Meta(ge=0, le=2**31 - 1)]
Side = Annotated[int, Meta(ge=1, le=limits.MAX_TEXTURE_SIDE)]


class TextureRow(Struct, frozen=True, array_like=True):
    height: Side
    width: Side
    repeat: bool
    name: str


class MaterialRow(Struct, frozen=True):
    name: str
    color: Vec3
    roughness: float
    metallic: float
    bump: float
    emissive: Vec3
    alpha: float
    alpha_mode: Literal["opaque", "mask", "blend"]
    alpha_cutoff: float
    color_texture: Number | None
    emissive_texture: Number | None


class MeshRow(Struct, frozen=True, array_like=True):
    vertices: Number
    triangles: Number
    material: Number
    has: tuple[bool, bool, bool]  # normals, uvs, colours
    name: str


class NodeRow(Struct, frozen=True, array_like=True):
    name: str
    id: Annotated[int, Meta(ge=0, le=MAX_ID)]
    mesh: Number
    surface_class: str
    visible: bool
    solid: bool
    fixture: bool


class CloudRow(Struct, frozen=True, array_like=True):
    name: str
    id: Annotated[int, Meta(ge=1, le=MAX_ID)]
    count: Annotated[int, Meta(ge=1, le=limits.MAX_SPLATS)]
    harmonics: Literal[0, 3, 8, 15]
    blast_m: Annotated[float, Meta(ge=0, le=limits.MAX_HOLE_M)]
    effects: Annotated[tuple[Effect, ...], Meta(max_length=limits.MAX_EFFECTS)]


class Index(Struct, frozen=True, omit_defaults=True):
    name: str
    seed: Annotated[int, Meta(ge=0)]
    textures: Annotated[list[TextureRow], Meta(max_length=_MAX_NODES)]
    materials: Annotated[list[MaterialRow], Meta(max_length=_MAX_NODES)]
    meshes: Annotated[list[MeshRow], Meta(max_length=_MAX_NODES)]
    nodes: Annotated[list[NodeRow], Meta(max_length=_MAX_NODES)]
    entities: Annotated[tuple[Entity, ...], Meta(max_length=2 * limits.MAX_ENTITIES)]
    sun: Sun | None
    sky: Sky
    game: Game
    clouds: Annotated[tuple[CloudRow, ...], Meta(max_length=limits.MAX_CLOUDS + 1)] = ()
