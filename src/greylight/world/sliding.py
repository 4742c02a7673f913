"""How a body slides along walls, finds its footing and climbs steps, among nearby triangles."""

from math import inf
from typing import NamedTuple

from greylight.arrays import Array, Vec3
from greylight.geometry.capsule import SKIN_M, sweep
from greylight.geometry.jit import helper, kernel
from greylight.geometry.trig import sin_cos
from greylight.geometry.vectors import ZERO, add, along, cross, dot, is_zero, scale, sub, unit
from greylight.world.state import BODY, TICK_S

RADIUS_M, HEIGHT_M = BODY
STEP_M = 0.46  # Quake's 18 units, which many greybox stairs are built to, and a little slack
AIR = inf  # as the height of the ground: the body stands on nothing
_SLOPE_SIN, SLOPE_COS = sin_cos(50.5)  # the steepest ground; a ramp of just 50 degrees counts
_LIFTS_M = (STEP_M, 0.2, 0.08, 0.03)  # the lower ones fit under a lintel above a threshold
_MAX_CONTACTS = 4  # three planes stop any move
_TREAD_M = 0.1  # an edge with this much room behind it can be stood on
_BRINK_COS = 0.9  # leaning further than this off an edge with no floor below is a fall
_DOWN = (0.0, -1.0, 0.0)
_NO_PLANES = (ZERO, ZERO, ZERO)


class Slid(NamedTuple):
    position: Vec3
    velocity: Vec3
    tilt: float  # the largest upward or downward part of a normal that was met; -1 if none was


class Footing(NamedTuple):
    position: Vec3
    ground_y: float  # of the point stood on, or `AIR`
    normal: Vec3
    point: Vec3


@helper
def slide(corners: Array, position: Vec3, velocity: Vec3, airborne: bool) -> Slid:
    """Move for one tick, gliding along what is in the way.

    On the ground the move stays level, as if every obstacle were a wall. In the air it ends on
    meeting ground.
    """
    planes, left_s, wanted, tilt = _NO_PLANES, TICK_S, velocity, -1.0
    for _ in range(_MAX_CONTACTS):
        if is_zero(velocity):
            break
        free, normal, _point = sweep(corners, RADIUS_M, HEIGHT_M, position, scale(velocity, left_s))
        if free == inf:
            position = along(position, velocity, left_s)
            break
        position = along(position, velocity, left_s * free)
        left_s *= 1.0 - free
        tilt = max(tilt, abs(normal[1]))
        if airborne and normal[1] >= SLOPE_COS:
            velocity = velocity[0], 0.0, velocity[2]
            break
        plane = normal if airborne else unit((normal[0], 0.0, normal[2]))
        velocity = _clipped(wanted, plane, planes)
        planes = planes[1], planes[2], plane
    return Slid(position, velocity, tilt)


@kernel
def find_footing(corners: Array, position: Vec3, depth_m: float) -> Footing:
    """Where the body comes to stand if let down by at most `depth_m`.

    It slips down steep faces on the way, so it stands at their foot and in the crease between two.
    """
    planes, lowest, way = _NO_PLANES, position[1] - depth_m, _DOWN
    for _ in range(_MAX_CONTACTS):
        move = scale(way, (lowest - position[1]) / way[1])
        free, normal, point = sweep(corners, RADIUS_M, HEIGHT_M, position, move)
        if free == inf:
            break
        position = along(position, move, free)
        way = unit(_clipped(_DOWN, normal, planes))
        planes = planes[1], planes[2], normal
        stands = -way[1] <= _SLOPE_SIN
        if not stands and normal[1] > 0.0:
            # The round foot meets a stair's edge at a steep angle too. Unlike on a cliff's face,
            # nothing behind that rises faster than ground may.
            above = add(point, (0.0, _TREAD_M * _SLOPE_SIN / SLOPE_COS, 0.0))
            behind = scale(unit((normal[0], 0.0, normal[2])), -_TREAD_M)
            stands = sweep(corners, 2 * SKIN_M, 4 * SKIN_M, above, behind)[0] == inf
        if stands:
            return Footing(position, point[1], normal, point)
    return Footing(position, AIR, ZERO, ZERO)


@kernel
def walk(corners: Array, start: Vec3, velocity: Vec3, ground_y: float) -> tuple[Vec3, Footing]:
    """One tick on the ground: along it, up a step or slope where that gets further, and down.

    Returns the new velocity, and the footing, which is in the `AIR` after walking off an edge.
    """
    level = slide(corners, start, velocity, False)
    if level.tilt >= 0.0:
        to_beat = dot(sub(level.position, start), velocity) + 1e-9
        for lift_m in _LIFTS_M:
            free = sweep(corners, RADIUS_M, HEIGHT_M, start, (0.0, lift_m, 0.0))[0]
            rise_m = lift_m * min(free, 1.0)
            over = slide(corners, add(start, (0.0, rise_m, 0.0)), velocity, False)
            if dot(sub(over.position, start), velocity) <= to_beat:
                if max(level.tilt, over.tilt) < 1e-6:
                    break  # a plain wall, the usual case
                continue
            footing = find_footing(corners, over.position, rise_m + STEP_M)
            is_further = dot(sub(footing.position, start), velocity) > to_beat
            if is_further and abs(footing.ground_y - ground_y) <= STEP_M:
                return over.velocity, footing
    footing = find_footing(corners, level.position, STEP_M + 2 * SKIN_M)
    falls, normal = footing.ground_y == AIR or footing.ground_y < ground_y - STEP_M, footing.normal
    if not falls and normal[1] < _BRINK_COS and dot(normal, level.velocity) > 0.0:
        # Off an edge with no step below, the body falls and does not roll.
        beyond = along(footing.point, unit((normal[0], 0.0, normal[2])), _TREAD_M)
        falls = sweep(corners, 2 * SKIN_M, 4 * SKIN_M, beyond, (0.0, -STEP_M, 0.0))[0] == inf
    return level.velocity, Footing(level.position, AIR, ZERO, ZERO) if falls else footing


@helper
def _clipped(velocity: Vec3, newest: Vec3, older: tuple[Vec3, Vec3, Vec3]) -> Vec3:
    """What is left of a velocity that may go into none of the planes. Zero stands for no plane."""
    left = along(velocity, newest, -dot(velocity, newest))
    for attempt in range(4):
        if attempt > 0:
            crease = unit(cross(newest, older[attempt - 1]))
            left = scale(crease, dot(crease, velocity))
        into = dot(left, newest)
        for plane in older:
            into = min(into, dot(left, plane))
        if dot(left, left) > 1e-12 and into > -1e-9:
            return left
    return ZERO
