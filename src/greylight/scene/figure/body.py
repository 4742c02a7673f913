"""The body: faceted armour on rigid bones. In each bone's own space, -Z is its front."""

from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.scene.faces import face_normals


class Bone(IntEnum):
    """A limb's bone is the left one, and the next is the right. It hangs down -Y from its joint."""

    PELVIS, CHEST, HEAD, WEAPON, FLASH = range(5)
    THIGH, UPPER_ARM, SHIN, FOREARM, FOOT = range(5, 15, 2)


BONES = 15
LEG_BONE_M, ARM_BONE_M, ANKLE_M = 0.425, 0.28, 0.09
HIP: Vec3 = (0.098, 0.0, 0.0)  # on the pelvis, to the right
WAIST: Vec3 = (0.0, 0.13, 0.0)
SHOULDER: Vec3 = (0.197, 0.345, 0.0)  # on the chest
NECK: Vec3 = (0.0, 0.46, 0.0)
GRIPS = (-0.015, -0.055, -0.27), (0.0, -0.085, -0.12)  # on the weapon, for each hand
MUZZLE: Vec3 = (0.0, 0.012, -0.52)


class Coat(NamedTuple):
    """A part's colour is `own` plus `tint` times the player's. None is quite without a tint."""

    own: Vec3
    tint: float
    glows: bool = False


ARMOR = Coat((0.012, 0.012, 0.012), 0.8)
SUIT = Coat((0.035, 0.038, 0.046), 0.035)
TRIM = Coat((0.5, 0.5, 0.5), 0.16)
STEEL = Coat((0.1, 0.105, 0.115), 0.04)
LIGHT = Coat((0.28, 0.28, 0.28), 0.72, glows=True)
FIRE = Coat((0.9, 0.42, 0.08), 0.1, glows=True)
SPARK = Coat((0.9, 0.85, 0.6), 0.1, glows=True)

# Outlines, anticlockwise from above.
_SQUARE = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)])
_HEXAGON = np.array([(1, 0.5), (1, -0.5), (0, -1), (-1, -0.5), (-1, 0.5), (0, 1)])
_OCTAGON = np.array(
    [(1, 0.5), (1, -0.45), (0.52, -1), (-0.52, -1), (-1, -0.45), (-1, 0.5), (-0.6, 1), (0.6, 1)]
)
_BURST = np.array([
    (np.cos(turn * np.pi / 6) * reach, -np.sin(turn * np.pi / 6) * reach)
    for turn, reach in enumerate((1.0, 0.25, 0.6, 0.22, 0.85, 0.3, 0.5, 0.2, 1.1, 0.26, 0.55, 0.24))
])  # fmt: skip
Ring = tuple[float, float, float, float]  # y, half width, half depth, and the z of its middle


class Part(NamedTuple):
    coat: Coat
    outline: Array
    rings: list[Ring]  # rising
    x: float = 0.0


_TRUNK = {
    Bone.PELVIS: [
        Part(ARMOR, _HEXAGON, [
            (-0.12, 0.035, 0.07, 0), (0.0, 0.13, 0.125, 0), (0.06, 0.15, 0.12, 0),
        ]),
        Part(STEEL, _OCTAGON, [(0.05, 0.165, 0.12, 0), (0.1, 0.158, 0.116, 0)]),
    ],
    Bone.CHEST: [
        Part(SUIT, _HEXAGON, [(-0.06, 0.128, 0.11, 0), (0.16, 0.145, 0.115, 0)]),
        Part(ARMOR, _OCTAGON, [
            (0.1, 0.138, 0.105, 0), (0.26, 0.19, 0.145, -0.012), (0.37, 0.195, 0.13, -0.004),
            (0.43, 0.12, 0.085, 0.012),
        ]),
        Part(TRIM, _SQUARE, [
            (0.21, 0.035, 0.02, -0.132), (0.27, 0.075, 0.02, -0.148), (0.35, 0.085, 0.02, -0.128),
        ]),
        Part(STEEL, _SQUARE, [
            (0.11, 0.085, 0.035, 0.135), (0.2, 0.115, 0.055, 0.16), (0.41, 0.1, 0.05, 0.145),
        ]),
        *(Part(LIGHT, _SQUARE, [
            (0.22, 0.014, 0.01, 0.21), (0.38, 0.014, 0.01, 0.194),
        ], x) for x in (-0.05, 0.05)),
        Part(SUIT, _SQUARE, [(0.4, 0.055, 0.055, 0.005), (0.52, 0.045, 0.045, 0)]),
    ],
    Bone.HEAD: [
        Part(ARMOR, _OCTAGON, [
            (0.01, 0.062, 0.085, -0.03), (0.08, 0.105, 0.125, -0.008), (0.19, 0.112, 0.135, -0.006),
            (0.245, 0.088, 0.108, 0.004), (0.272, 0.045, 0.06, 0.01),
        ]),
        Part(SUIT, _OCTAGON, [
            (0.05, 0.07, 0.06, -0.07), (0.11, 0.108, 0.075, -0.07), (0.185, 0.115, 0.075, -0.072),
        ]),
        Part(LIGHT, _OCTAGON, [(0.122, 0.1, 0.06, -0.09), (0.168, 0.112, 0.06, -0.094)]),
        Part(TRIM, _SQUARE, [
            (0.19, 0.022, 0.14, -0.005), (0.25, 0.02, 0.112, 0.004), (0.279, 0.016, 0.06, 0.012),
        ]),
    ],
}  # fmt: skip
_LIMBS = {  # the right ones
    Bone.THIGH: [
        Part(SUIT, _SQUARE, [(-0.45, 0.042, 0.044, 0), (0.04, 0.055, 0.055, 0)]),
        Part(ARMOR, _HEXAGON, [
            (-0.35, 0.066, 0.08, -0.004), (-0.14, 0.088, 0.108, -0.006), (-0.04, 0.08, 0.095, 0),
        ], 0.004),
    ],
    Bone.SHIN: [
        Part(ARMOR, _HEXAGON, [
            (-0.39, 0.052, 0.06, 0), (-0.16, 0.072, 0.09, 0.012), (-0.04, 0.06, 0.07, 0.004),
        ]),
        Part(TRIM, _SQUARE, [
            (-0.1, 0.028, 0.015, -0.06), (-0.01, 0.048, 0.03, -0.06), (0.05, 0.036, 0.02, -0.05),
        ]),
    ],
    Bone.FOOT: [
        Part(STEEL, _OCTAGON, [
            (-0.09, 0.06, 0.128, -0.045), (-0.035, 0.06, 0.12, -0.04), (0.06, 0.048, 0.055, 0.005),
        ]),
    ],
    Bone.UPPER_ARM: [
        Part(SUIT, _SQUARE, [(-0.3, 0.036, 0.038, 0), (0.0, 0.045, 0.048, 0)]),
        Part(ARMOR, _HEXAGON, [
            (-0.14, 0.056, 0.062, 0), (-0.01, 0.074, 0.084, 0), (0.062, 0.045, 0.056, 0),
        ]),
    ],
    Bone.FOREARM: [
        Part(ARMOR, _HEXAGON, [
            (-0.22, 0.04, 0.045, 0), (-0.05, 0.055, 0.064, 0), (0.025, 0.036, 0.04, -0.008),
        ]),
        Part(SUIT, _SQUARE, [(-0.315, 0.03, 0.036, 0), (-0.21, 0.034, 0.04, 0)]),
    ],
}  # fmt: skip
_WEAPON = {  # standing on the stock, and then laid level: y becomes ahead, and z becomes up
    Bone.WEAPON: [
        Part(STEEL, _SQUARE, [
            (0.0, 0.02, 0.05, -0.015), (0.1, 0.03, 0.04, 0.004), (0.4, 0.028, 0.034, 0.004),
        ]),
        Part(TRIM, _SQUARE, [(0.14, 0.034, 0.018, 0.036), (0.43, 0.032, 0.014, 0.03)]),
        Part(SUIT, _SQUARE, [(0.17, 0.016, 0.055, -0.07), (0.22, 0.016, 0.06, -0.08)]),
        Part(SUIT, _SQUARE, [(0.4, 0.015, 0.015, 0.012), (0.52, 0.018, 0.018, 0.012)]),
        Part(LIGHT, _SQUARE, [(0.24, 0.033, 0.006, 0.0), (0.37, 0.032, 0.006, 0.0)]),
    ],
    Bone.FLASH: [
        Part(FIRE, _BURST, [(0.0, 0.02, 0.02, 0), (0.07, 0.14, 0.14, 0), (0.045, 0.03, 0.03, 0)]),
        Part(SPARK, _HEXAGON, [
            (0.0, 0.012, 0.012, 0), (0.08, 0.036, 0.04, 0), (0.27, 0.002, 0.002, 0),
        ]),
    ],
}  # fmt: skip


class Body(NamedTuple):
    """Closed parts, wound outwards. Vertices and triangles are in order of bone."""

    points: Array  # (V, 4) float32, ending in 1
    starts: Array  # (BONES + 1,) into the points
    coats: Array  # (V, 5) float32: a `Coat`, flattened
    triangles: Array  # (T, 3) uint32
    planes: Array  # (T, 4) float32
    triangle_bone: Array  # (T,)
    edges: Array  # (E, 2) into the points
    edge_faces: Array  # (E, 2) into the triangles


def _lofted(part: Part) -> tuple[Array, Array]:
    """The points and triangles of a skin over its rings, capped at both ends."""
    y, width, depth, z = np.array(part.rings, float).T[..., None]
    across, along = part.outline.T
    points = np.stack(np.broadcast_arrays(part.x + across * width, y, z + along * depth), -1)
    index = np.arange(points.size // 3).reshape(points.shape[:2])
    a, b, c, d = index[:-1], np.roll(index[:-1], -1, 1), np.roll(index[1:], -1, 1), index[1:]
    fan = np.array([(0, n, n + 1) for n in range(1, len(across) - 1)])
    sides = np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)
    return points.reshape(-1, 3), np.vstack([sides, index[0][fan[:, ::-1]], index[-1][fan]])


def _pieces() -> Iterator[tuple[int, Coat, Array, Array]]:
    for bone, parts in (_TRUNK | _LIMBS | _WEAPON).items():
        for part in parts:
            points, triangles = _lofted(part)
            if bone in _WEAPON:
                points = points[:, [0, 2, 1]] * (1, 1, -1)
            if bone in _LIMBS:
                yield bone, part.coat, points * (-1, 1, 1), triangles[:, ::-1]
            yield bone + (bone in _LIMBS), part.coat, points, triangles


@cache
def body() -> Body:
    bones, coats, points, faces = zip(*sorted(_pieces(), key=lambda piece: piece[0]), strict=True)
    counts = [len(own) for own in points]
    firsts = np.cumsum(counts) - counts
    positions, point_bone = np.vstack(points), np.repeat(bones, counts)
    triangles = np.vstack([own + first for own, first in zip(faces, firsts, strict=True)])
    normals = face_normals(positions, triangles)[0]
    planes = np.column_stack([normals, -np.einsum("ij,ij->i", normals, positions[triangles[:, 0]])])
    sides = np.sort(np.stack([triangles, np.roll(triangles, -1, 1)], -1).reshape(-1, 2))
    pairs = np.lexsort(sides.T).reshape(-1, 2)  # every edge has just two faces
    return Body(
        np.column_stack([positions, np.ones(len(positions))]).astype(np.float32),
        np.searchsorted(point_bone, np.arange(BONES + 1)),
        np.repeat(np.array([(*c.own, c.tint, c.glows) for c in coats], np.float32), counts, 0),
        triangles.astype(np.uint32), planes.astype(np.float32), point_bone[triangles[:, 0]],
        sides[pairs[:, 0]], pairs // 3,
    )  # fmt: skip
