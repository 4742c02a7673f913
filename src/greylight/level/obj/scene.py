"""An OBJ's objects and groups as a `Level`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from greylight import limits
from greylight.arrays import Array
from greylight.level.importing.builder import LevelBuilder
from greylight.level.importing.care import read_model
from greylight.level.importing.options import ImportOptions
from greylight.level.obj.mtl import Library, Surface
from greylight.level.obj.polygons import opened, triangulate
from greylight.level.obj.text import Lines
from greylight.level.value import Level, Mesh
from greylight.srgb import to_linear
from greylight.wording import counted, excerpt

_UNUSED_SHARE = 0.1  # of vertices: more than a modeller leaves lying about
_POOLS = {b"v": "vertex", b"vt": "texture coordinate", b"vn": "normal"}
_NOT_FACES = {b"l": "line", b"p": "point", b"curv": "curve", b"surf": "free-form surface"}


@dataclass(frozen=True)
class _Pools:
    """What corners refer to."""

    positions: Array  # (V, 3)
    colors: Array | None  # (V, 3) linear
    uvs: Array  # (U, 2), with v upward
    normals: Array  # (N, 3)

    def mesh(self, corners: Array, surface: Surface) -> Mesh:
        """From (3 T, 3) indices into the pools, in which -1 is none."""
        has_normals = bool((corners[:, 2] >= 0).all())
        keys = corners[:, : 3 if has_normals else 2]
        order = np.lexsort(keys.T[::-1])
        opens = np.ones(len(order), bool)
        opens[1:] = (keys[order[1:]] != keys[order[:-1]]).any(axis=1)
        triangles = np.empty(len(order), np.int32)
        triangles[order] = np.cumsum(opens) - 1
        vertex, uv, normal = corners[order[opens]].T
        uvs = None
        if (uv >= 0).any():
            uvs = np.where(uv[:, None] >= 0, self.uvs[uv], 0) * surface.uv_scale + surface.uv_offset
            uvs[:, 1] = 1 - uvs[:, 1]
        return Mesh(
            self.positions[vertex],
            triangles.reshape(-1, 3),
            surface.material,
            self.normals[normal] if has_normals else None,
            uvs,
            None if self.colors is None else self.colors[vertex],
        )


def read_obj(path: Path, options: ImportOptions) -> Level:
    builder = LevelBuilder(path)
    with np.errstate(all="ignore"):  # NaN and overflow are found in the results, and reported
        _add_objects(builder, Lines(builder, read_model(path)), options.to_world)
        return builder.finish()


def _add_objects(builder: LevelBuilder, lines: Lines, to_world: Array) -> None:
    face_lines = lines.starting(b"f")
    pool_lines = [lines.starting(keyword) for keyword in _POOLS]
    if not len(pool_lines[0]):
        raise builder.error("", "it has no vertices, so it is not an OBJ model", "Check the path.")
    builder.check_limit(len(face_lines), limits.MAX_TRIANGLES, "faces")
    builder.check_limit(max(map(len, pool_lines)), limits.MAX_VERTICES, "vertices")
    pools = _read_pools(lines, *pool_lines)
    written, sizes = lines.faces(face_lines)
    corners = _resolve(lines, written, np.repeat(face_lines, sizes), pool_lines)
    if not lines.is_ended and _is_cut_short(lines, face_lines, pool_lines[0], corners, sizes):
        raise builder.error(
            f"line {lines.number(len(lines) - 1):,}",
            "the file seems to be cut short here",
            "Export it again or, if it is whole, end it with a line break.",
        )
    corners, sizes = opened(corners, sizes, pools.positions)
    triangles, faces = triangulate(pools.positions[corners[:, 0]], sizes)
    _note_contents(builder, lines, face_lines, sizes)

    library = Library(builder)
    for names in dict.fromkeys(lines.rest(line) for line in lines.starting(b"mtllib")):
        library.read(names)
    objects, object_of = _objects(builder, lines, face_lines)
    material_lines = lines.starting(b"usemtl")
    builder.check_limit(len(material_lines), limits.MAX_TRIANGLES, "material changes")
    materials, material_of = _in_force(
        material_lines, ["", *(lines.rest(line) for line in material_lines)], face_lines
    )
    part_of = (object_of * len(materials) + material_of)[faces]
    order = np.argsort(part_of, kind="stable")
    parts, starts = np.unique(part_of[order], return_index=True)
    builder.check_limit(len(parts), limits.MAX_NODES, "nodes")
    meshes: dict[str, list[Mesh]] = {}
    for part, own in zip(parts, np.split(order, starts[1:]), strict=False):
        name, surface = objects[part // len(materials)], materials[part % len(materials)]
        mesh = pools.mesh(corners[triangles[own].ravel()], library.surface(surface))
        if cleaned := builder.cleaned(mesh, name):
            meshes.setdefault(name, []).append(cleaned)
    for name, own_meshes in meshes.items():
        builder.add_object(name, own_meshes, to_world)


def _read_pools(lines: Lines, vertices: Array, uvs: Array, normals: Array) -> _Pools:
    table, counts = lines.numbers(vertices, 3, 6)
    colors = None
    if (painted := counts >= 6).any():  # sRGB after the position, from 0 to 1 or to 255
        shades = table[:, 3:] / (255 if (table[painted, 3:] > 2).any() else 1)
        colors = np.where(painted[:, None], to_linear(shades), 1.0)
    return _Pools(
        table[:, :3], colors, lines.numbers(uvs, 1, 2)[0], lines.numbers(normals, 3, 3)[0]
    )


def _resolve(lines: Lines, written: Array, line_of: Array, pool_lines: list[Array]) -> Array:
    """Corners as indices from 0, or -1. A negative one counts back from its own line."""
    corners = written - 1
    for column, (pool, what) in enumerate(zip(pool_lines, _POOLS.values(), strict=True)):
        given, index = written[:, column], corners[:, column]
        if column and not len(pool):  # some exporters refer to what they were told not to write
            index[:] = -1
            continue
        back = given < 0
        index[back] = given[back] + np.searchsorted(pool, line_of[back])
        wrong = (index >= len(pool)) | ((index < 0) & (back | (column == 0)))
        if wrong.any():
            cause = f"it names {what} {given[wrong.argmax()]}, but there are {len(pool):,}"
            raise lines.error(line_of[wrong.argmax()], f"{cause}, counted from 1")
    return corners


def _is_cut_short(
    lines: Lines, face_lines: Array, vertex_lines: Array, corners: Array, sizes: Array
) -> bool:
    """For a file that stops in mid line. OBJ has no end mark, so this goes by what is left over."""
    if not len(face_lines):
        return False
    last = corners[len(corners) - sizes[-1] :] >= 0
    if face_lines[-1] == len(lines) - 1 and (sizes[-1] < 3 or (last != last[0]).any()):
        return True
    if any(len(lines.starting(keyword)) for keyword in _NOT_FACES):
        return False
    unused = np.bincount(corners[:, 0], minlength=len(vertex_lines)) == 0
    return bool(unused[-1] or unused.mean() > _UNUSED_SHARE)


def _objects(builder: LevelBuilder, lines: Lines, face_lines: Array) -> tuple[list[str], Array]:
    """The names of objects and their groups, and which of them each face is in."""
    object_lines = lines.starting(b"o")
    naming = np.union1d(object_lines, lines.starting(b"g"))
    builder.check_limit(len(naming), limits.MAX_TRIANGLES, "groups")
    unnamed = excerpt(builder.path.stem)
    names, outer = [unnamed], ""
    for line, is_object in zip(naming, np.isin(naming, object_lines), strict=True):
        name = excerpt(lines.rest(line))
        if is_object:
            outer = name
        elif outer and name != outer:
            name = f"{outer}/{name}" if name else outer
        names.append(name or unnamed)
    return _in_force(naming, names, face_lines)


def _in_force(changes: Array, names: list[str], face_lines: Array) -> tuple[list[str], Array]:
    """The distinct names, and each face's. `names[0]` holds until the first of the `changes`."""
    numbers: dict[str, int] = {}
    ids = np.array([numbers.setdefault(name, len(numbers)) for name in names])
    return list(numbers), ids[np.searchsorted(changes, face_lines)]


def _note_contents(builder: LevelBuilder, lines: Lines, face_lines: Array, sizes: Array) -> None:
    builder.note("read", f"OBJ with {counted(len(sizes), 'face')}.")
    for keyword, what in _NOT_FACES.items():
        if count := len(lines.starting(keyword)):
            builder.note("skipped", f"{counted(count, what)}: only faces are read.")
    if (short := sizes < 3).any():
        builder.note(
            "warning",
            f"Dropped {counted(int(short.sum()), 'face')} with fewer than three corners, the first "
            f"on line {lines.number(face_lines[short.argmax()]):,}. The file may be cut short.",
        )
