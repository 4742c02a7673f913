"""From a `PlayerPose` and a tick to a stance: where the trunk, the feet and the weapon are.

A stance is in the player's own space, with the feet at the origin, -Z ahead and +X to the right.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from greylight.arrays import Vec3
from greylight.scene.camera import FALL_TICKS, fallen_share
from greylight.scene.figure.body import ANKLE_M
from greylight.scene.snapshot import PlayerPose
from greylight.world.movement import RUN_M_S

FLASH_TICKS = 3  # longer than a frame at 30 a second, so that no shot is missed
RECOIL_TICKS = 8
FLINCH_TICKS = 18
HIPS_M = 0.925  # standing, with the knees just bent
BLADE = 24.0  # degrees that the chest turns to the right, to bring the left hand to the weapon
MOST_TWIST = 55.0  # of the hips, towards the way of running
BACKWARD = 110.0  # degrees off the view, beyond which a runner backs away
TAKE_OFF_M_S = 4.0  # the climb or fall at which a jump's pose is fullest

# One foot through a pair of steps: metres along the way, metres up, and degrees that the toe rises.
# On the ground it goes back just as fast as the body goes on, so at a full run it does not slide.
_STEP = {
    0.0: (0.32, 0.01, 8.0), 0.12: (-0.04, 0.0, 0.0), 0.24: (-0.4, 0.07, -32.0),
    0.35: (-0.56, 0.27, -75.0), 0.5: (-0.4, 0.44, -95.0), 0.66: (0.0, 0.36, -55.0),
    0.8: (0.34, 0.24, -10.0), 0.91: (0.43, 0.1, 14.0), 1.0: (0.32, 0.01, 8.0),
}  # fmt: skip


class Stance(NamedTuple):
    """Turns are yaw, pitch and roll in degrees: to the right, front up, and right side down."""

    pelvis: Vec3
    pelvis_turn: Vec3
    chest_turn: Vec3
    head_turn: Vec3
    left_ankle: Vec3
    right_ankle: Vec3
    left_foot_turn: Vec3
    right_foot_turn: Vec3
    stock: Vec3  # the weapon's, from the pelvis
    weapon_turn: Vec3
    free_hand: Vec3  # where the left hand goes as it lets go


_FALLEN = Stance(
    (0.0, 0.13, -0.08), (0.0, 80.0, 0.0), (8.0, 80.0, 4.0), (-20.0, 100.0, 25.0),
    (-0.13, ANKLE_M, -0.52), (0.27, 0.07, -0.74), (-10.0, 0.0, 0.0), (50.0, 55.0, 30.0),
    (0.42, -0.09, 0.2), (18.0, 0.0, 88.0), (-0.48, 0.04, 0.12),
)  # fmt: skip


def fading(since: int, tick: int, ticks: int) -> float:
    """1 in the first picture after something has happened, easing to 0 after so many more."""
    return (1 - max(tick - since - 1, 0) / ticks) ** 2 if 0 <= tick - since <= ticks else 0.0


def is_flashing(pose: PlayerPose, tick: int) -> bool:
    return pose.alive and 0 <= tick - pose.shot_at <= FLASH_TICKS


def in_motion(pose: PlayerPose, tick: int) -> bool:
    """Whether a later tick alone would change this player's figure or camera."""
    falling = not pose.alive and tick < pose.died_at + FALL_TICKS
    return falling or tick <= max(pose.shot_at + RECOIL_TICKS, pose.hurt_at + FLINCH_TICKS)


def stance_of(pose: PlayerPose, tick: int) -> Stance:
    upright = _upright(pose, tick)
    if pose.alive:
        return upright
    # The knees give way first, and the trunk follows.
    fallen = fallen_share(pose, tick)
    shares = np.full((len(upright), 1), fallen)
    shares[0] = math.sin(fallen**0.75 * math.pi / 2)
    return Stance(*(upright + np.subtract(_FALLEN, upright) * shares).tolist())


def _stepping(phase: float) -> list[float]:
    start, end = next(span for span in pairwise(_STEP) if phase <= span[1])
    share = (phase - start) / (end - start)
    return [a + (b - a) * share for a, b in zip(_STEP[start], _STEP[end], strict=True)]


def _upright(pose: PlayerPose, tick: int) -> Stance:
    east, climb, south = pose.velocity
    pace = min(math.hypot(east, south) / RUN_M_S, 1.0)
    heading = (math.degrees(math.atan2(east, -south)) - pose.yaw + 180) % 360 - 180
    right, ahead = math.sin(math.radians(heading)), math.cos(math.radians(heading))
    facing = heading if abs(heading) < BACKWARD else heading - math.copysign(180, heading)
    twist = min(max(facing, -MOST_TWIST), MOST_TWIST) * pace + 0.6 * BLADE * (1 - pace)
    recoil = fading(pose.shot_at, tick, RECOIL_TICKS)
    flinch = fading(pose.hurt_at, tick, FLINCH_TICKS)
    cycle = 2 * math.pi * pose.stride
    swing = math.cos(cycle) * pace * pose.on_ground
    bounce = -math.cos(2 * cycle - 1.5) * pace * pose.on_ground

    ankles, feet = [], []
    for side in (-1, 1):
        if pose.on_ground:
            phase = (pose.stride + (side + 1) / 4) % 1
            along, lift, toe = (pace * value for value in _stepping(phase))
            lift, toe = lift * (0.7 + 0.3 * ahead), toe * (0.6 + 0.4 * ahead)
            x, z = along * right, -along * ahead
        else:  # one knee leads, and both feet reach for the ground again as it nears
            tuck = 1.0 - 0.65 * min(max(-climb / TAKE_OFF_M_S, 0.0), 1.0)
            lift, toe = tuck * (0.3 - 0.07 * side), tuck * (-40.0 - 20.0 * side)
            x, z = 0.0, tuck * (0.08 + 0.2 * side)
        apart, turned = side * (0.13 - 0.05 * pace), math.radians(twist)
        x, z = x + apart * math.cos(turned), z + apart * math.sin(turned)
        ankles.append((x, ANKLE_M + lift, z + 0.05 * side * (1 - pace)))
        feet.append((twist + 10.0 * side * (1 - pace), toe, 0.0))

    pitch, sink = pose.pitch, 0.055 * pace * pose.on_ground + 0.04 * flinch
    lean = 0.11 * pitch - 10.0 * pace * ahead + 3.0 * recoil + 13.0 * flinch
    bank = 5.0 * pace * right
    sine, cosine = math.sin(math.radians(pitch)), math.cos(math.radians(pitch))
    back = 0.05 * recoil - 0.1  # of the stock from the shoulder, along the aim
    shoulder_z = 0.31 * math.sin(math.radians(lean))
    return Stance(
        (0.0, HIPS_M - sink + 0.028 * bounce, -0.3 * math.radians(lean)),
        (twist + 9.0 * swing, -4.0 * pace * ahead, 0.0),
        (BLADE - 5.0 * swing - 10.0 * flinch, lean, bank + 5.0 * flinch),
        (0.0, 0.5 * pitch + 16.0 * flinch, -8.0 * flinch),
        ankles[0], ankles[1], feet[0], feet[1],
        (
            0.115 + 0.006 * bank + 0.01 * swing, 0.42 - back * sine - 0.008 * bounce,
            shoulder_z + back * cosine - 0.07 * abs(sine),
        ),
        (0.0, pitch + 6.0 * recoil, 0.0),
        (-0.4, 1.2, -0.2),
    )  # fmt: skip
