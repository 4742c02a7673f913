"""Weighs what a file says of a node against what its triangles look like."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.level.value import SURFACE_CLASSES, Node
from greylight.scene.classes import names
from greylight.scene.classes.patches import DOWN, FLOOR_COSINE, STEEP, UP, Faces, find_patches
from greylight.scene.classes.shapes import CEILING, FLOOR, STAIR, WALL, by_shape

BROAD_M = 1.5  # a face this wide is a floor, wall or ceiling of its own, whatever its object's name
BROAD_ON_A_THING_M = 4.0  # the same for props, doors and trim: a lorry's side is still the lorry
LARGEST_PIECE_M = 12.0  # a larger object named "Ironworks_metal" is a place, not a piece of metal
UNDERFOOT_M = 0.1
_SLOPES = {FLOOR: UP, STAIR: UP, WALL: STEEP, CEILING: DOWN}


def stated_class(node: Node) -> str | None:
    """The class of all of the node, where its file or its substance settles that."""
    if node.surface_class != "none":
        return node.surface_class
    if substance := names.substance(node.mesh.material):
        return substance
    # "WindowGlass/frame" is the part that is not glass.
    named = names.named_substance(node.name.rpartition("/")[2])
    return named if named and np.ptp(node.world_positions, axis=0).max() < LARGEST_PIECE_M else None


def classify(nodes: Sequence[Node], faces: Faces, turned: frozenset[int]) -> Array:
    """(T,) indices into `SURFACE_CLASSES`, for `faces`: the triangles of `nodes`, in order.

    `turned` are the objects that are `inside_out`.
    """
    faces = _turned_over(faces, turned) if turned else faces
    patches = find_patches(faces)
    shape = by_shape(faces, patches)
    roles = [SURFACE_CLASSES.index(names.role(node) or "none") for node in nodes]
    role = np.repeat(roles, [len(node.mesh.triangles) for node in nodes])
    slope, width = patches.slope[patches.of_triangle], patches.width_m[patches.of_triangle]
    expected = np.array([_SLOPES.get(index, -1) for index in range(len(SURFACE_CLASSES))])[role]
    broad = width > np.where(expected < 0, BROAD_ON_A_THING_M, BROAD_M)
    overruled = (role == 0) | broad & (slope != expected) | (role == FLOOR) & (shape == STAIR)
    overruled &= (role != CEILING) | (slope != UP)  # the top of a roof is no floor
    return np.where(overruled, shape, role)


def inside_out(faces: Faces, spawns: Sequence[Vec3]) -> frozenset[int]:
    """The objects on whose back a player starts: a box used as a room, from inside."""
    level = np.flatnonzero(np.abs(faces.normals[:, 1]) > FLOOR_COSINE)
    heights = faces.positions[:, 1][faces.triangles[level]]
    low, high = heights.min(1, initial=np.inf), heights.max(1, initial=-np.inf)
    found: set[int] = set()
    for x, y, z in spawns:
        near = level[(low < y + UNDERFOOT_M) & (high > y - UNDERFOOT_M)]
        plan = faces.positions[faces.triangles[near]][..., [0, 2]] - (x, z)
        onward = np.roll(plan, -1, axis=1)
        sides = plan[..., 0] * onward[..., 1] - plan[..., 1] * onward[..., 0]
        under = near[(sides >= 0).all(1) | (sides <= 0).all(1)]
        if len(under) and (faces.normals[under, 1] < 0).all():
            found.update(faces.owners[under].tolist())
    return frozenset(found)


def _turned_over(faces: Faces, objects: frozenset[int]) -> Faces:
    turn = np.isin(faces.owners, list(objects))[:, None]
    return replace(
        faces,
        triangles=np.where(turn, faces.triangles[:, ::-1], faces.triangles),
        normals=np.where(turn, -faces.normals, faces.normals),
    )
