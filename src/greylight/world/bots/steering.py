"""A bot's hands: from where it wants to go and look to one tick's input."""

from math import sqrt

from greylight.geometry.jit import helper, kernel
from greylight.geometry.trig import atan2_degrees, sin_cos, wrap_degrees
from greylight.world.movement import RUN_M_S

MAX_TURN_DEGREES = 5.0  # a tick: half a turn takes over half a second
_EASING = 0.3  # the share of what is left to turn that is turned in a tick
_ARRIVAL_PER_S = 10.0  # it slows to this many times the distance left
_SETTLED_DEGREES = 10.0  # it fires only this near to where it means to aim


@kernel
def steer(
    to_x: float, to_z: float, pace: float, vx: float, vz: float, yaw: float, pitch: float,
    look_x: float, look_y: float, look_z: float, miss_yaw: float, miss_pitch: float,
) -> tuple[float, float, float, float, bool]:  # fmt: skip
    """Forward, strafe, turn, pitch, and whether the aim has settled. Points are from the bot."""
    turn, tilt, run_m = 0.0, -pitch, sqrt(look_x * look_x + look_z * look_z)
    if run_m + abs(look_y) > 0.2:
        turn = wrap_degrees(atan2_degrees(look_x, -look_z) + miss_yaw - yaw)
        tilt = atan2_degrees(look_y, run_m) + miss_pitch - pitch
    is_settled = abs(turn) + abs(tilt) < _SETTLED_DEGREES
    turn, tilt = _eased(turn), _eased(tilt)
    away_m = sqrt(to_x * to_x + to_z * to_z)
    if away_m < 0.01:
        return 0.0, 0.0, turn, tilt, is_settled
    # Asking for as much again as the velocity lacks stops it from drifting wide in a bend.
    share = 2.0 * min(pace, away_m * _ARRIVAL_PER_S / RUN_M_S) / away_m
    x, z = to_x * share - vx / RUN_M_S, to_z * share - vz / RUN_M_S
    size = max(sqrt(x * x + z * z) * 1.000001, 1.0)
    sin, cos = sin_cos(yaw + turn)
    return (x * sin - z * cos) / size, (x * cos + z * sin) / size, turn, tilt, is_settled


@helper
def _eased(degrees: float) -> float:
    return min(max(_EASING * degrees, -MAX_TURN_DEGREES), MAX_TURN_DEGREES)
