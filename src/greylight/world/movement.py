"""The one movement function. It is pure, so a host and a predicting client can both call it."""

from math import sqrt

import numpy as np
from msgspec.structs import replace

from greylight.arrays import Array, Vec3, as_vec3
from greylight.geometry.bvh import USUAL_GATHER, Bvh, new_stack
from greylight.geometry.capsule import SKIN_M
from greylight.geometry.jit import helper, kernel
from greylight.geometry.queries import EVERY_PART, gather_triangles
from greylight.geometry.trig import sin_cos, wrap_degrees
from greylight.geometry.vectors import ZERO, add, along, dot, is_zero, length, scale, sub
from greylight.world.inputs import Input
from greylight.world.sliding import AIR, HEIGHT_M, RADIUS_M, STEP_M, find_footing, slide, walk
from greylight.world.state import BODY, TICK_S, Player

RUN_M_S = 5.0
_GROUND_M_S2 = 60.0  # against friction, full speed comes in an eighth of a second
_AIR_M_S2 = 12.0  # enough to steer a jump onto a ledge, too little to climb a cliff
_FRICTION_PER_S = 8.0  # a stop from a run takes half a metre
_FRICTION_FLOOR_M_S = 1.5  # slower bodies brake as if at this speed, so that they really stop
_GRAVITY_M_S2 = 20.0  # twice the Earth's, as in Quake: true gravity feels floaty
JUMP_M = 1.1
_JUMP_M_S = sqrt(2 * _GRAVITY_M_S2 * JUMP_M)
MAX_FALL_M_S = 50.0
_LANDING_M = 0.01  # a falling body this near to ground is on it
_MAX_ESCAPES = 8  # a corner needs three pushes; a space that is too small needs a limit

Motion = tuple[Vec3, Vec3, float]
"""A body's feet, its velocity, and the height of the point that it stands on or else `AIR`."""


def move(player: Player, command: Input, solids: Bvh) -> Player:
    """The player one tick later."""
    yaw = wrap_degrees(player.yaw + command.turn)
    pitch = player.pitch + command.pitch
    if not -90.0 <= pitch <= 90.0:
        pitch = 90.0 if pitch > 0.0 else -90.0
    (x, y, z), (vx, vy, vz), ground_y = player.position, player.velocity, player.ground_y
    room = USUAL_GATHER
    while True:
        found, (position, velocity, ground) = advance(
            solids.arrays, new_stack(), np.empty((3 * room, 3)),
            x, y, z, vx, vy, vz, AIR if ground_y is None else ground_y,
            yaw, command.forward, command.strafe, command.jump,
        )  # fmt: skip
        if found <= room:
            break
        room = found
    return replace(
        player, position=as_vec3(position), velocity=as_vec3(velocity),
        ground_y=None if ground == AIR else float(ground), yaw=yaw, pitch=pitch,
    )  # fmt: skip


def put(player: Player, feet: Vec3, solids: Bvh) -> Player:
    """The player at rest at `feet`, pushed out of anything that the body would be in there."""
    feet = freed(feet, solids)
    ground_y = find_footing(solids.near(*BODY.box(feet, STEP_M)), feet, _LANDING_M).ground_y
    return replace(
        player, position=feet, velocity=ZERO, ground_y=None if ground_y == AIR else float(ground_y)
    )


def freed(feet: Vec3, solids: Bvh) -> Vec3:
    """Pushed out of anything that a body would be in, as far as a few pushes can."""
    for _ in range(_MAX_ESCAPES):
        escape = BODY.escape(solids.near(*BODY.box(feet)), feet)
        if escape is None:
            break
        feet = add(feet, escape)
    return feet


@kernel
def advance(
    tree: tuple[Array, ...], stack: Array, scratch: Array,
    x: float, y: float, z: float, vx: float, vy: float, vz: float, ground_y: float,
    yaw: float, forward: float, strafe: float, jump: bool,
) -> tuple[int, Motion]:  # fmt: skip
    """How many triangles are near, and the motion one tick later if `scratch` holds them all.

    Numbers come one by one, because Numba takes longer to unpack tuples than to move a body.
    """
    start = x, y, z
    vx, vz = _steered((vx, vy, vz), _wish(forward, strafe, yaw), ground_y != AIR)
    if jump and ground_y != AIR:
        vy, ground_y = _JUMP_M_S, AIR
    margin_m = STEP_M + 0.1 + length((vx, vy, vz)) * TICK_S
    side_m = RADIUS_M + margin_m
    low = x - side_m, y - margin_m, z - side_m
    high = x + side_m, y + HEIGHT_M + margin_m, z + side_m
    found = gather_triangles(tree, low, high, EVERY_PART, stack, scratch)
    if 3 * found > len(scratch):
        return found, (start, ZERO, ground_y)
    corners = scratch[: 3 * found]
    if ground_y == AIR:
        return found, _fly(corners, start, (vx, vy, vz))
    velocity, footing = walk(corners, start, (vx, 0.0, vz), ground_y)
    position = footing.position
    if is_zero(velocity) and length(sub(position, start)) < 2 * SKIN_M:
        position = start  # rounding must not make a standing body creep
    return found, (position, velocity, footing.ground_y)


@helper
def _wish(forward: float, strafe: float, yaw: float) -> Vec3:
    """The level velocity that the player asks for. A diagonal is no faster."""
    sin, cos = sin_cos(yaw)
    wish = sin * forward + cos * strafe, 0.0, sin * strafe - cos * forward
    return scale(wish, RUN_M_S / max(length(wish), 1.0))


@helper
def _steered(velocity: Vec3, wish: Vec3, on_ground: bool) -> tuple[float, float]:
    """Quake's friction and acceleration, less its ways of gaining speed. Returns x and z."""
    velocity = velocity[0], 0.0, velocity[2]
    speed, wanted = length(velocity), length(wish)
    if on_ground and speed > 0.0:
        kept = speed - max(speed, _FRICTION_FLOOR_M_S) * _FRICTION_PER_S * TICK_S
        velocity = scale(velocity, kept / speed) if kept > 0.0 else ZERO
    if wanted > 0.0:
        lacking = max(wanted - dot(velocity, wish) / wanted, 0.0)
        gain = min(lacking, (_GROUND_M_S2 if on_ground else _AIR_M_S2) * TICK_S)
        velocity = along(velocity, wish, gain / wanted)
        limit = max(speed, wanted)
        velocity = scale(velocity, limit / max(length(velocity), limit))
    return velocity[0], velocity[2]


@helper
def _fly(corners: Array, start: Vec3, velocity: Vec3) -> Motion:
    """One tick in the air."""
    half_pull = _GRAVITY_M_S2 * TICK_S / 2  # half before and half after gives the exact parabola
    vx, vy, vz = velocity[0], velocity[1] - half_pull, velocity[2]
    slid = slide(corners, start, (vx, vy, vz), True)
    x, y, z = slid.velocity
    y = min(y, max(vy, 0.0))  # an edge or a cliff met at a run must not throw the body upward
    if y <= 0.0:
        footing = find_footing(corners, slid.position, _LANDING_M)
        if footing.ground_y != AIR:
            # Clipping turns some of a fall into sideways speed, which a landing does not keep.
            level = (x, 0.0, z) if x * x + z * z <= vx * vx + vz * vz else (vx, 0.0, vz)
            return footing.position, level, footing.ground_y
    return slid.position, (x, max(y - half_pull, -MAX_FALL_M_S), z), AIR
