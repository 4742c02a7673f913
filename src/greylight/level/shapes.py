"""Small meshes: boxes, round things and tubes. They reach collision, so the arithmetic is portable.

A shape is a `Mesh` centred on the origin. Its front is -Z, its top +Y and its right +X.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.geometry.batches import units
from greylight.geometry.trig import sin_cos
from greylight.level.value import Mesh

_CORNERS = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
_BOX_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
_WEDGE_CORNERS = [0, 1, 2, 4, 5, 6]  # a box without its top back edge
_WEDGE_FACES = [(0, 1, 2), (3, 5, 4), (0, 3, 4, 1), (0, 2, 5, 3), (1, 4, 5, 2)]


def sides_for(width_m: float) -> int:
    """The fewest sides that look round at this width, given smooth normals."""
    return 4 if width_m <= 0.04 else 8 if width_m <= 0.25 else 12 if width_m <= 0.8 else 16


def box(size: Vec3) -> Mesh:
    return Mesh(_CORNERS * size, _fans(_BOX_FACES))


def wedge(size: Vec3) -> Mesh:
    """A ramp that rises towards its front."""
    return Mesh(_CORNERS[_WEDGE_CORNERS] * size, _fans(_WEDGE_FACES))


def cylinder(size: Vec3) -> Mesh:
    """Upright, with flat ends."""
    ends = np.array([(0.0, -0.5, 0.0), (0.0, 0.5, 0.0)])
    return _stretched(tube(ends, 1.0, sides_for(max(size[0], size[2]))), size)


def sphere(size: Vec3) -> Mesh:
    sides = max(8, sides_for(max(size)))
    rings = sides // 2 - 1
    sines, cosines = _circle(sides)
    down = zip(sines[1 : rings + 1], cosines[1 : rings + 1], strict=True)
    belts = [np.stack([cosines * r, np.full(sides, -y), -sines * r], axis=1) for r, y in down]
    points = np.concatenate([*belts, [(0.0, -1.0, 0.0), (0.0, 1.0, 0.0)]])
    south, last = rings * sides, (rings - 1) * sides
    faces = _sleeve(rings, sides)
    for side in range(sides):
        after = (side + 1) % sides
        faces += [(south, after, side), (south + 1, last + side, last + after)]
    return _stretched(Mesh(points / 2, _fans(faces), normals=points), size)


def tube(path: Array, width_m: float, sides: int) -> Mesh:
    """A closed pipe along an (N, 3) path that bends gently."""
    legs = units(path[1:] - path[:-1])
    tangents = units(np.concatenate([legs[:1], legs[1:] + legs[:-1], legs[-1:]]))
    sines, cosines = _circle(sides)
    across = np.eye(3)[int(np.argmin(np.abs(tangents[0])))]
    spokes = []
    for tangent in tangents:  # each ring's frame is carried from the last, so that none twists
        beside = units(_cross(tangent, across))
        across = _cross(beside, tangent)
        spokes.append(cosines[:, None] * across + sines[:, None] * beside)
    normals = np.concatenate(spokes)
    points = np.repeat(path, sides, axis=0) + normals * (width_m / 2)
    first, second = len(points), len(points) + sides
    caps = [tuple(range(second - 1, first - 1, -1)), tuple(range(second, second + sides))]
    cap_normals = np.repeat([-tangents[0], tangents[-1]], sides, axis=0)
    return Mesh(
        np.concatenate([points, points[:sides], points[-sides:]]),
        _fans(_sleeve(len(path), sides) + caps),
        normals=np.concatenate([normals, cap_normals]).astype(np.float32),
    )


SHAPES = {"box": box, "cylinder": cylinder, "sphere": sphere, "wedge": wedge}


def turned(mesh: Mesh, yaw: float, pitch: float = 0.0, roll: float = 0.0) -> Mesh:
    """Rolled right side down, then pitched front up, then turned to the right. In degrees."""

    def turn(vectors: Array) -> Array:
        vectors = vectors.astype(np.float64)
        for degrees, a, b in ((roll, 1, 0), (pitch, 1, 2), (yaw, 0, 2)):  # axis a goes towards b
            if degrees:
                sine, cosine = sin_cos(degrees)
                along_a, along_b = vectors[:, a].copy(), vectors[:, b].copy()
                vectors[:, a] = along_a * cosine - along_b * sine
                vectors[:, b] = along_a * sine + along_b * cosine
        return vectors

    normals = None if mesh.normals is None else turn(mesh.normals).astype(np.float32)
    return replace(mesh, positions=turn(mesh.positions), normals=normals)


def moved(mesh: Mesh, offset: Vec3 | Array) -> Mesh:
    return replace(mesh, positions=mesh.positions + offset)


def joined(meshes: Sequence[Mesh]) -> Mesh:
    """One mesh from several. It is shaded flat unless all of them have normals."""
    starts = np.cumsum([0] + [len(mesh.positions) for mesh in meshes[:-1]])
    triangles = [mesh.triangles + start for mesh, start in zip(meshes, starts, strict=True)]
    normals = [mesh.normals for mesh in meshes if mesh.normals is not None]
    return Mesh(
        np.concatenate([mesh.positions for mesh in meshes]),
        np.concatenate(triangles).astype(np.int32),
        normals=np.concatenate(normals) if len(normals) == len(meshes) else None,
    )


def placed_at(at: Vec3) -> Array:
    """The (3, 4) transform that moves the origin to `at`."""
    return np.array([(1.0, 0.0, 0.0, at[0]), (0.0, 1.0, 0.0, at[1]), (0.0, 0.0, 1.0, at[2])])


def _cross(a: Array, b: Array) -> Array:
    return a[[1, 2, 0]] * b[[2, 0, 1]] - a[[2, 0, 1]] * b[[1, 2, 0]]


def _stretched(mesh: Mesh, size: Vec3) -> Mesh:
    assert mesh.normals is not None
    normals = units(mesh.normals / np.array(size)).astype(np.float32)
    return replace(mesh, positions=mesh.positions * size, normals=normals)


@cache
def _circle(sides: int) -> tuple[Array, Array]:
    sines, cosines = np.array([sin_cos(360 * side / sides) for side in range(sides)]).T
    return sines, cosines


def _sleeve(rings: int, sides: int) -> list[tuple[int, ...]]:
    """The quads between consecutive rings of points."""
    return [
        (at + side, at + (side + 1) % sides, at + sides + (side + 1) % sides, at + sides + side)
        for at in range(0, (rings - 1) * sides, sides)
        for side in range(sides)
    ]


def _fans(faces: Sequence[Sequence[int]]) -> Array:
    triangles = [(f[0], f[i], f[i + 1]) for f in faces for i in range(1, len(f) - 1)]
    return np.array(triangles, np.int32)
