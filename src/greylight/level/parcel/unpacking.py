"""From a parcel's shape to a level. `unpack` raises `ValueError` for all that no level can hold."""

from dataclasses import fields, is_dataclass, replace
from typing import Any

import msgspec
import numpy as np

from greylight import limits
from greylight.level.parcel.index import (
    LENGTH,
    MAX_ID,
    MAX_INDEX_BYTES,
    MAX_SHAPE_BYTES,
    CloudRow,
    Index,
    MeshRow,
)
from greylight.level.parcel.streams import PlainStream, Stream, need
from greylight.level.value import (
    SURFACE_CLASSES,
    Cloud,
    Level,
    Light,
    Material,
    Mesh,
    Node,
    Texture,
)
from greylight.limits import MAX_STRAY_M
from greylight.splats.value import Splats

_HUGE = 1e30  # still finite as a float32


def unpack(data: bytes, is_inflated: bool = False) -> Level:
    stream = PlainStream(data) if is_inflated else Stream(data)
    (length,) = LENGTH.unpack(stream.read(LENGTH.size))
    need(length <= MAX_INDEX_BYTES, "it is too large")
    index = msgspec.msgpack.decode(stream.read(length), type=Index)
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
        need(
            all((abs(n.world_positions) <= MAX_STRAY_M).all() for n in nodes),
            "a mesh is too far off",
        )
    name = "".join(c if c.isprintable() and c not in "/\\" else "?" for c in index.name[:255])
    level = Level(name, nodes, index.entities, index.sun, index.sky)
    clouds = tuple(_cloud(stream, row) for row in index.clouds)
    return replace(level, seed=index.seed, game=index.game, clouds=clouds)


def _cloud(stream: Stream, row: CloudRow) -> Cloud:
    shapes = (3,), (3,), (4,), (), (3,), (row.harmonics, 3)
    s = Splats(*(stream.array("<f4", row.count, *shape) for shape in shapes))
    limited = (
        (s.positions, MAX_STRAY_M),
        (s.scales, MAX_STRAY_M),
        (s.rotations, 2),
        (s.opacities - 0.5, 0.5),
    )
    need(all((abs(values) <= most).all() for values, most in limited), "a splat is out of range")
    for e in row.effects:
        is_placed = e.radius_m > 1e-6 if e.at else e.kind != "carve"
        is_whole = is_placed and (e.kind != "tint" or e.color) and _within(e, 1e6)
        need(is_whole and (e.period_s == 0 or e.period_s > 1e-6), "an effect is out of range")
    return Cloud(row.name, row.id, s, row.blast_m, row.effects)


def _mesh(stream: Stream, row: MeshRow, material: Material) -> Mesh:
    positions = stream.array("<f8", row.vertices, 3)
    triangles = stream.array("<i4", row.triangles, 3)
    need(((triangles >= 0) & (triangles < row.vertices)).all(), "a triangle names no vertex")
    normals, uvs, colors = (
        stream.array("<f4", row.vertices, width) if has else None
        for has, width in zip(row.has, (3, 2, 4), strict=True)
    )
    return Mesh(positions, triangles, material, normals, uvs, colors, row.name)


def _check_sizes(index: Index) -> None:
    """Before any array is inflated."""
    used = [t for m in index.materials for t in (m.color_texture, m.emissive_texture)]
    need(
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
    need(
        size <= MAX_SHAPE_BYTES
        and sum(mesh.triangles for mesh in shown) <= 2 * limits.MAX_TRIANGLES
        and sum(mesh.vertices for mesh in shown) <= 2 * limits.MAX_VERTICES
        and sum(entity.kind == "lamp" for entity in index.entities) <= limits.MAX_LAMPS,
        "it is too large",
    )


def _check_things(index: Index) -> None:
    entities = index.entities
    plain = [msgspec.structs.astuple(material) for material in index.materials]
    need(_within((plain, entities, index.sun, index.sky), _HUGE), "a number is out of range")
    need(all(n.surface_class in SURFACE_CLASSES for n in index.nodes), "a class is unknown")
    need(len({entity.id for entity in entities}) == len(entities), "two entities share an id")
    names = {entity.name for entity in entities}
    workable = names - {entity.name for entity in entities if not entity.can_be_set_off}
    for e in entities:
        need(
            0 < e.id <= MAX_ID
            and _within((e.at, e.size, e.slide, e.light and e.light.position), MAX_STRAY_M)
            and min(*e.size, e.health, e.amount) >= 0
            and (e.kind != "lift" or e.speed > 1e-6)
            and (e.light is None or _shines(e.light)),
            f"a number of {e.name[:60]!r} is out of range",
        )
        known = workable.issuperset(e.targets) and (e.key is None or e.key in names)
        need(known, f"{e.name[:60]!r} names an entity that the level lacks")
    amounts = [amount or 0 for amount in vars(index.game).values()]
    need(min(amounts) >= 0 and max(amounts) <= 10**9, "a number of its game is out of range")


def _shines(light: Light) -> bool:
    return min(*light.color, light.intensity) >= 0 and max(light.color) * light.intensity <= _HUGE


def _within(value: Any, limit: float) -> bool:
    """Whether every number in it is, at any depth. NaN is not."""
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, tuple | list):
        return all(_within(part, limit) for part in value)
    return not isinstance(value, float | int) or abs(value) <= limit
