"""From stances to bones in the world, and from those to the figures' vertices and colours."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from greylight.arrays import Array
from greylight.scene.camera import fallen_share
from greylight.scene.colors import player_color
from greylight.scene.figure import body as shape
from greylight.scene.figure.body import BONES, Bone, body
from greylight.scene.figure.stance import FLINCH_TICKS, fading, is_flashing, stance_of
from greylight.scene.snapshot import PlayerPose

ROUGHNESS = 0.55  # of the armour: too rough to be given a mirror ray. What glows has 0
HURT_WHITE = 0.16  # how far a wound bleaches the colours for a moment
DEAD_SHADE = 0.45  # what is left of them in death, so that nobody aims at a body
FLASH_TURN = 47.0  # degrees a tick, so that no two flashes look alike
_SIDES = np.array([(-1.0, 1.0, 1.0), (1.0, 1.0, 1.0)])
_KNEES = _SIDES * (0.15, 0.0, -1.0)  # the ways that they point, from the pelvis
_ELBOWS = np.array([(-0.5, -1.0, 0.0), (0.8, -1.0, 0.3)])  # from the chest
_LIMB_BONES_M = np.array([shape.LEG_BONE_M] * 2 + [shape.ARM_BONE_M] * 2)[:, None]


def _rotations(turns: Array) -> Array:
    """(..., 3, 3) from (..., 3) yaw, pitch and roll."""
    radians = np.moveaxis(np.radians(turns), -1, 0)
    (sy, sp, sr), (cy, cp, cr) = np.sin(radians), np.cos(radians)
    entries = [
        cy * cr + sy * sp * sr, cy * sr - sy * sp * cr, -sy * cp,
        -cp * sr, cp * cr, -sp,
        sy * cr - cy * sp * sr, sy * sr + cy * sp * cr, cy * cp,
    ]  # fmt: skip
    return np.stack(entries, -1).reshape(*turns.shape, 3)


def _length(vectors: Array) -> Array:
    return np.sqrt((vectors * vectors).sum(-1, keepdims=True)) + 1e-9


def _limbs(roots: Array, ends: Array, bends: Array) -> tuple[Array, Array]:
    """The (F, 8, 3, 4) upper and then lower bones of four limbs, and where those end.

    Each reaches from its root as near to its end as it can, with its joint towards `bends`.
    """
    span = _length(ends - roots)
    down, half = (ends - roots) / span, np.minimum(span / 2, 0.999 * _LIMB_BONES_M)
    out = bends - down * (bends * down).sum(-1, keepdims=True)
    out /= _length(out)
    across = np.cross(down, out)
    cosine = half / _LIMB_BONES_M
    sine = np.sqrt(1 - cosine * cosine)
    joints = roots + (down * cosine + out * sine) * _LIMB_BONES_M
    bones = [
        np.stack([-across, -down * cosine - out * lean, down * lean - out * cosine, origin], -1)
        for lean, origin in ((sine, roots), (-sine, joints))
    ]
    return np.concatenate(bones, 1), roots + 2 * half * down


def bones_of(poses: Sequence[PlayerPose], tick: int) -> Array:
    """(F, BONES, 3, 4): from each bone's own space to the world's axes, about the player's feet."""
    stances = np.array([stance_of(pose, tick) for pose in poses])
    fallen = np.array([fallen_share(pose, tick) for pose in poses])[:, None]
    pelvis, ankles, stock, free_hand = stances[:, 0], stances[:, 4:6], stances[:, 8], stances[:, 10]
    spin = stances[:, 9] + (0.0, 0.0, tick * FLASH_TURN % 360)
    yaws = np.array([(pose.yaw, 0.0, 0.0) for pose in poses])
    turns = np.concatenate([stances[:, [1, 2, 3, 9, 6, 7]], spin[:, None], yaws[:, None]], 1)
    rotations = _rotations(turns)
    bones = np.zeros((len(poses), BONES, 3, 4))
    rigid = [Bone.PELVIS, Bone.CHEST, Bone.HEAD, Bone.WEAPON, Bone.FOOT, Bone.FOOT + 1, Bone.FLASH]
    bones[:, rigid, :, :3] = rotations[:, :-1]

    def along(bone: Bone, ways: Array) -> Array:
        return ways @ bones[:, bone, :, :3].transpose(0, 2, 1)

    def on(bone: Bone, points: object) -> Array:
        return along(bone, np.array(points).reshape(-1, 3)) + bones[:, bone, None, :, 3]

    bones[:, Bone.PELVIS, :, 3], bones[:, Bone.WEAPON, :, 3] = pelvis, pelvis + stock
    bones[:, Bone.CHEST, :, 3] = on(Bone.PELVIS, shape.WAIST)[:, 0]
    bones[:, Bone.HEAD, :, 3] = on(Bone.CHEST, shape.NECK)[:, 0]
    bones[:, Bone.FLASH, :, 3] = on(Bone.WEAPON, shape.MUZZLE)[:, 0]
    hands = on(Bone.WEAPON, shape.GRIPS)
    hands[:, 0] += (free_hand - hands[:, 0]) * np.sqrt(fallen)
    roots = on(Bone.PELVIS, _SIDES * shape.HIP), on(Bone.CHEST, _SIDES * shape.SHOULDER)
    bends = along(Bone.PELVIS, _KNEES), along(Bone.CHEST, _ELBOWS)
    limbs, ends = _limbs(*(np.concatenate(pair, 1) for pair in (roots, (ankles, hands), bends)))
    bones[:, Bone.THIGH : Bone.FOOT], bones[:, Bone.FOOT :, :, 3] = limbs, ends[:, :2]
    return rotations[:, -1, None] @ bones


def points_of(bones: Array) -> Array:
    """(F, V, 3) float32: the body's points, in the space that the bones lead to."""
    own, matrices = body(), bones.transpose(1, 0, 3, 2).astype(np.float32)
    spans = zip(pairwise(own.starts.tolist()), matrices, strict=True)
    return np.concatenate([own.points[first:end] @ matrix for (first, end), matrix in spans], 1)


def present_triangles(poses: Sequence[PlayerPose], tick: int) -> Array:
    """(F, T) bool: all of the body's triangles, but the flash's only just after a shot."""
    flashing = np.array([is_flashing(pose, tick) for pose in poses])
    return flashing[:, None] | (body().triangle_bone != Bone.FLASH)


def finish_of(pose: PlayerPose, tick: int) -> Array:
    """(V, 4) float32 linear colour and roughness. The lights go out in death."""
    hurt = fading(pose.hurt_at, tick, FLINCH_TICKS // 2)
    return _finish(pose.color, hurt, pose.alive, fallen_share(pose, tick))


@lru_cache(maxsize=128)
def _finish(color: int, hurt: float, alive: bool, fallen: float) -> Array:
    own, tint, glows = np.split(body().coats, [3, 4], 1)
    colors = own + tint * np.array(player_color(color), np.float32)
    colors += (1 - colors) * (HURT_WHITE * hurt)
    colors *= 1 - (1 - DEAD_SHADE * (1 - 0.8 * glows)) * fallen
    return np.hstack([colors, ROUGHNESS * (1 - glows * alive)], dtype=np.float32)
