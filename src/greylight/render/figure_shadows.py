"""The soft shadows of figures: the boxes that they can fall in, and the joints that cast them.

The shadow maps are drawn once, which a running figure would undo. So `figure.wgsl` works these out
for each pixel, from a few rods and balls. All positions are from the eye.
"""

from itertools import product

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.scene.figure.body import MUZZLE, Bone

LONGEST_M = 4.0  # as in figure.wgsl
CONTACT_M = np.array([0.27, 0.27, 0.42, 0.42])  # round each foot, the pelvis and the head; the same
WIDEST_M = 0.3  # the thickest rod's radius, with its soft edge
STEP_M, DROP_M = 0.35, 1.6  # how far below the feet a shadow lands: standing, and in the air
LOWEST_SUN = 0.05  # a sine: below it a shadow would lie wholly beyond its longest
_JOINTS = [Bone.FOOT, Bone.FOOT + 1, Bone.PELVIS, Bone.HEAD, Bone.SHIN, Bone.SHIN + 1]
_WEAPON = np.array([(0.0, 0.0, 0.0, 1.0), (*MUZZLE, 1.0)])
_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
_BOX = np.array(list(product((0, 1), repeat=3)))[np.array(_FACES)[:, [0, 2, 1, 0, 3, 2]].ravel()]


def box_vertices(boxes: Array, facts: Array, axes: Array | None = None) -> Array:
    """(F, 2, 3) boxes as triangles wound inwards, so that their far sides are drawn.

    Each corner is followed by its box's (F, N) facts. `axes` are rows, for boxes that lean.
    """
    corners = boxes[:, _BOX, np.arange(3)].reshape(-1, 3)
    corners = corners if axes is None else corners @ axes
    return np.hstack([corners, np.repeat(facts, len(_BOX), 0)], dtype=np.float32)


def joints_of(bones: Array) -> Array:
    """(F, 8, 3): the feet, the pelvis, the head, the knees and the weapon's ends."""
    weapon = _WEAPON @ bones[:, Bone.WEAPON].transpose(0, 2, 1)
    joints = np.concatenate([bones[..., 3][:, _JOINTS], weapon], 1)
    joints[:, 3] += 0.15 * bones[:, Bone.HEAD, :, 1]  # up from the neck
    return joints


def contact_vertices(joints: Array, feet_y: Array, lowest_y: Array) -> Array:
    """For the dark patch under each figure."""
    joints, reach = joints[:, :4], CONTACT_M[:, None]
    boxes = np.stack([(joints - reach).min(1), (joints + reach).max(1)], 1)
    boxes[:, 0, 1], boxes[:, 1, 1] = lowest_y, feet_y + STEP_M
    return box_vertices(boxes, np.column_stack([joints.reshape(-1, 12), lowest_y]))


def sun_vertices(joints: Array, lowest_y: Array, to_sun: Vec3, sun_axes: Array) -> Array:
    """For the sun's shadow. A box leans along the light, so on the ground it fits closely."""
    if to_sun[1] < LOWEST_SUN:
        return np.zeros(0, np.float32)
    x, rise, z = to_sun
    level = np.hypot(x, z)
    x, z = (x / level, z / level) if level > 1e-6 else (0.0, 1.0)
    axes = np.array([(z, 0.0, -x), to_sun, (x, 0.0, z)])
    leaning = joints @ np.linalg.inv(axes)
    pad = WIDEST_M / np.array([1.0, rise, rise])
    boxes = np.stack([leaning.min(1) - pad, leaning.max(1) + pad], 1)
    boxes[:, 0, 1] = lowest_y / rise
    facts = np.column_stack([(joints @ sun_axes.T).reshape(-1, 24), lowest_y])
    return box_vertices(boxes, facts, axes)
