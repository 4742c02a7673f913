"""The part of a parcel that the art panel leaves alone: geometry, materials, entities and light.

It is one zlib stream: the length of an `_Index`, that in MessagePack, and then every array in the
order in which `unpack` asks for them. `unpack` raises `ValueError` for all that no level can hold.
"""

import struct
import zlib
from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from math import prod
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct

from greylight import limits
from greylight.arrays import Array, Vec3
from greylight.errors import GreylightError
from greylight.level.value import (
    SURFACE_CLASSES,
    Cloud,
    Effect,
    Entity,
    Game,
    Level,
    Light,
    Material,
    Mesh,
    Node,
    Sky,
    Sun,
    Texture,
)
from greylight.splats.value import Splats

MAX_SHAPE_BYTES = 1024 * 2**20  # unpacked
_MAX_INDEX_BYTES = 64 * 2**20
_MAX_NODES = 2 * limits.MAX_NODES  # lamps and the like come on top of what an importer may read
_MAX_ID = 999_999  # players' ids come next
_FAR_M = 4 * limits.MAX_COORDINATE_M
_HUGE = 1e30  # still finite as a float32
_LENGTH = struct.Struct("<I")

Number = Annotated[int, Meta(ge=0, le=2**31 - 1)]
Side = Annotated[int, Meta(ge=1, le=limits.MAX_TEXTURE_SIDE)]


class _Texture(Struct, frozen=True, array_like=True):
    height: Side
    width: Side
    repeat: bool
    name: str


class _Material(Struct, frozen=True):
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


class _Mesh(Struct, frozen=True, array_like=True):
    vertices: Number
    triangles: Number
    material: Number
    has: tuple[bool, bool, bool]  # normals, uvs, colours
    name: str


class _Node(Struct, frozen=True, array_like=True):
    name: str
    id: Annotated[int, Meta(ge=0, le=_MAX_ID)]
    mesh: Number
    surface_class: str
    visible: bool
    solid: bool
    fixture: bool


class _Cloud(Struct, frozen=True, array_like=True):
    name: str
    id: Annotated[int, Meta(ge=1, le=_MAX_ID)]
    count: Annotated[int, Meta(ge=1, le=limits.MAX_SPLATS)]
    harmonics: Literal[0, 3, 8, 15]
    blast_m: Annotated[float, Meta(ge=0, le=limits.MAX_HOLE_M)]
    effects: Annotated[tuple[Effect, ...], Meta(max_length=limits.MAX_EFFECTS)]


class _Index(Struct, frozen=True, omit_defaults=True):
    name: str
    seed: Annotated[int, Meta(ge=0)]
    textures: Annotated[list[_Texture], Meta(max_length=_MAX_NODES)]
    materials: Annotated[list[_Material], Meta(max_length=_MAX_NODES)]
    meshes: Annotated[list[_Mesh], Meta(max_length=_MAX_NODES)]
    nodes: Annotated[list[_Node], Meta(max_length=_MAX_NODES)]
    entities: Annotated[tuple[Entity, ...], Meta(max_length=2 * limits.MAX_ENTITIES)]
    sun: Sun | None
    sky: Sky
    game: Game
    clouds: Annotated[tuple[_Cloud, ...], Meta(max_length=limits.MAX_CLOUDS + 1)] = ()


def pack(level: Level) -> bytes:
    return deflated(blocks(level))


def deflated(blocks: Iterable[memoryview]) -> bytes:
    packer = zlib.compressobj(3)  # nearly as small as the default, in a third of the time
    return b"".join([*map(packer.compress, blocks), packer.flush()])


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
        mesh_rows.append(_Mesh(*sizes, materials[mesh.material], has, mesh.name))
    arrays += [_bytes(node.transform, "<f8") for node in level.nodes]
    clouds = []
    for c in level.clouds:
        arrays += [_bytes(getattr(c.splats, field.name), "<f4") for field in fields(Splats)]
        count, harmonics, _ = c.splats.harmonics.shape
        name = c.name.encode(errors="replace").decode()
        clouds.append(_Cloud(name, c.id, count, harmonics, c.blast_m, c.effects))
    index = _Index(
        level.name.encode(errors="replace").decode(),
        level.seed,
        [_Texture(t.pixels.shape[0], t.pixels.shape[1], t.repeat, t.name) for t in textures],
        [
            _Material(
                m.name, m.color, m.roughness, m.metallic, m.bump, m.emissive, m.alpha, m.alpha_mode,
                m.alpha_cutoff, textures.get(m.color_texture), textures.get(m.emissive_texture),
            )
            for m in materials
        ],
        mesh_rows,
        [
            _Node(n.name, n.id, meshes[n.mesh], n.surface_class, n.visible, n.solid, n.fixture)
            for n in level.nodes
        ],
        level.entities, level.sun, level.sky, level.game, tuple(clouds),
    )  # fmt: skip
    try:
        head = msgspec.msgpack.encode(index, enc_hook=lambda number: number.tolist())
    except (UnicodeEncodeError, OverflowError) as error:
        raise GreylightError(f"{level.name}: it cannot be packed: {error}.") from None
    size = _LENGTH.size + len(head) + sum(array.nbytes for array in arrays)
    if size > MAX_SHAPE_BYTES or len(head) > _MAX_INDEX_BYTES:
        raise GreylightError(
            f"{level.name}: it is too large to send or record, at {size / 2**20:,.0f} MB. "
            f"Bring its meshes, textures and splats under {MAX_SHAPE_BYTES // 2**20:,} MB."
        )
    return [memoryview(_LENGTH.pack(len(head)) + head), *arrays]


def _bytes(array: Array, kind: str) -> memoryview:
    return np.ascontiguousarray(array, kind).reshape(-1).view("u1").data


def _numbered(things: list[Any]) -> dict[Any, int]:
    return {thing: number for number, thing in enumerate(dict.fromkeys(things))}


class Stream:
    """Inflates no more than is asked for."""

    _GULP_BYTES = 2**14  # zlib copies what it has not yet used at every call

    def __init__(self, data: bytes) -> None:
        self._data, self._at, self._inflater = data, 0, zlib.decompressobj()

    def read(self, size: int) -> bytearray:
        out, inflater = bytearray(), self._inflater
        while len(out) < size:
            gulp = inflater.unconsumed_tail
            if not gulp:
                gulp = self._data[self._at : self._at + self._GULP_BYTES]
                self._at += len(gulp)
            more = inflater.decompress(gulp, size - len(out))
            _need(more or (gulp and not inflater.eof), "it is cut short")
            out += more
        return out

    def array(self, kind: str, *shape: int) -> Array:
        array = np.frombuffer(self.read(prod(shape) * np.dtype(kind).itemsize), kind)
        _need(kind[1] != "f" or np.isfinite(array).all(), "a number is not finite")
        return array.reshape(shape)


class _PlainStream(Stream):
    def read(self, size: int) -> bytearray:
        start, self._at = self._at, self._at + size
        _need(self._at <= len(self._data), "it is cut short")
        return bytearray(memoryview(self._data)[start : self._at])


def unpack(data: bytes, is_inflated: bool = False) -> Level:
    stream = _PlainStream(data) if is_inflated else Stream(data)
    (length,) = _LENGTH.unpack(stream.read(_LENGTH.size))
    _need(length <= _MAX_INDEX_BYTES, "it is too large")
    index = msgspec.msgpack.decode(stream.read(length), type=_Index)
    _check_sizes(index)
    _check_things(index)
    textures: dict[int | None, Texture | None] = {None: None}
    for number, t in enumerate(index.textures):
        textures[number] = Texture(stream.array("|u1", t.height, t.width, 4), t.repeat, t.name)
    materials = [
        Material(
            m.name, m.color, m.roughness, m.metallic, m.bump, m.emissive, m.alpha, m.alpha_mode,
            m.alpha_cutoff, textures[m.color_texture], textures[m.emissive_texture],
        )
        for m in index.materials
    ]  # fmt: skip
    meshes = [_mesh(stream, row, materials[row.material]) for row in index.meshes]
    transforms = stream.array("<f8", len(index.nodes), 3, 4)
    nodes = tuple(
        Node(n.name, n.id, meshes[n.mesh], place, n.surface_class, n.visible, n.solid, n.fixture)
        for n, place in zip(index.nodes, transforms, strict=True)
    )
    with np.errstate(all="ignore"):
        _need(all((abs(n.world_positions) <= _FAR_M).all() for n in nodes), "a mesh is too far off")
    name = "".join(c if c.isprintable() and c not in "/\\" else "?" for c in index.name[:255])
    level = Level(name, nodes, index.entities, index.sun, index.sky)
    clouds = tuple(_cloud(stream, row) for row in index.clouds)
    return replace(level, seed=index.seed, game=index.game, clouds=clouds)


def _cloud(stream: Stream, row: _Cloud) -> Cloud:
    shapes = (3,), (3,), (4,), (), (3,), (row.harmonics, 3)
    s = Splats(*(stream.array("<f4", row.count, *shape) for shape in shapes))
    limited = (s.positions, _FAR_M), (s.scales, _FAR_M), (s.rotations, 2), (s.opacities - 0.5, 0.5)
    _need(all((abs(values) <= most).all() for values, most in limited), "a splat is out of range")
    for e in row.effects:
        is_placed = e.radius_m > 1e-6 if e.at else e.kind != "carve"
        is_whole = is_placed and (e.kind != "tint" or e.color) and _within(e, 1e6)
        _need(is_whole and (e.period_s == 0 or e.period_s > 1e-6), "an effect is out of range")
    return Cloud(row.name, row.id, s, row.blast_m, row.effects)


def _mesh(stream: Stream, row: _Mesh, material: Material) -> Mesh:
    positions = stream.array("<f8", row.vertices, 3)
    triangles = stream.array("<i4", row.triangles, 3)
    _need(((triangles >= 0) & (triangles < row.vertices)).all(), "a triangle names no vertex")
    normals, uvs, colors = (
        stream.array("<f4", row.vertices, width) if has else None
        for has, width in zip(row.has, (3, 2, 4), strict=True)
    )
    return Mesh(positions, triangles, material, normals, uvs, colors, row.name)


def _check_sizes(index: _Index) -> None:
    """Before any array is inflated."""
    used = [t for m in index.materials for t in (m.color_texture, m.emissive_texture)]
    _need(
        all(number is None or number < len(index.textures) for number in used)
        and all(mesh.material < len(index.materials) for mesh in index.meshes)
        and all(node.mesh < len(index.meshes) for node in index.nodes),
        "it names a mesh, a material or a texture that it lacks",
    )
    size = sum(4 * texture.height * texture.width for texture in index.textures)
    for mesh in index.meshes:
        normals, uvs, colors = mesh.has
        size += mesh.vertices * (24 + 12 * normals + 8 * uvs + 16 * colors) + 12 * mesh.triangles
    size += sum(cloud.count * (56 + 12 * cloud.harmonics) for cloud in index.clouds)
    shown = [index.meshes[node.mesh] for node in index.nodes]
    _need(
        size <= MAX_SHAPE_BYTES
        and sum(mesh.triangles for mesh in shown) <= 2 * limits.MAX_TRIANGLES
        and sum(mesh.vertices for mesh in shown) <= 2 * limits.MAX_VERTICES
        and sum(entity.kind == "lamp" for entity in index.entities) <= limits.MAX_LAMPS,
        "it is too large",
    )


def _check_things(index: _Index) -> None:
    entities = index.entities
    plain = [msgspec.structs.astuple(material) for material in index.materials]
    _need(_within((plain, entities, index.sun, index.sky), _HUGE), "a number is out of range")
    _need(all(n.surface_class in SURFACE_CLASSES for n in index.nodes), "a class is unknown")
    _need(len({entity.id for entity in entities}) == len(entities), "two entities share an id")
    names = {entity.name for entity in entities}
    workable = names - {entity.name for entity in entities if not entity.can_be_set_off}
    for e in entities:
        _need(
            0 < e.id <= _MAX_ID
            and _within((e.at, e.size, e.slide, e.light and e.light.position), _FAR_M)
            and min(*e.size, e.health, e.amount) >= 0
            and (e.kind != "lift" or e.speed > 1e-6)
            and (e.light is None or _shines(e.light)),
            f"a number of {e.name[:60]!r} is out of range",
        )
        known = workable.issuperset(e.targets) and (e.key is None or e.key in names)
        _need(known, f"{e.name[:60]!r} names an entity that the level lacks")
    amounts = [amount or 0 for amount in vars(index.game).values()]
    _need(min(amounts) >= 0 and max(amounts) <= 10**9, "a number of its game is out of range")


def _shines(light: Light) -> bool:
    return min(*light.color, light.intensity) >= 0 and max(light.color) * light.intensity <= _HUGE


def _within(value: Any, limit: float) -> bool:
    """Whether every number in it is, at any depth. NaN is not."""
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, tuple | list):
        return all(_within(part, limit) for part in value)
    return not isinstance(value, float | int) or abs(value) <= limit


def _need(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
