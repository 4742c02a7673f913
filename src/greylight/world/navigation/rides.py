"""Lifts as links: from the platform at rest to each landing at its far end, and back."""

from greylight.arrays import Vec3
from greylight.geometry.boxes import Box
from greylight.geometry.trig import sin_cos
from greylight.geometry.vectors import ZERO, add, length, plain, sub, unit
from greylight.level.value import Entity
from greylight.world.collision import Collision
from greylight.world.navigation.leaps import RIDE_BACK, RIDE_OUT, Leap, Trial
from greylight.world.state import BODY

_CLEAR_M = 0.8  # a landing is this far from the platform, so that one waits outside the shaft
_TURNS = (0.0, 22.5, -22.5, 45.0)  # from straight out of each side, until one leads somewhere


def platform(lift: Entity, offset: Vec3 = ZERO) -> Vec3:
    """The middle of its top."""
    return add(add(plain(lift.at), offset), (0.0, lift.size[1] / 2, 0.0))


def rides_of(lift: Entity, collision: Collision, trial: Trial) -> list[Leap]:
    """`collision` is the trial's, with the lift at rest, and is left so."""
    slide, rides = plain(lift.slide), []
    rest, far = platform(lift), platform(lift, slide)
    collision.place(lift.id, slide)
    if BODY.escape(collision.bvh.near(*BODY.box(far)), far) is None:
        deck = Box.around(far, (lift.size[0], 1e6, lift.size[2]))
        for side in range(4):
            tries = (_landing(trial, far, deck, 90.0 * side + turn) for turn in _TURNS)
            if landing := next(filter(None, tries), None):
                rides.append(Leap(RIDE_OUT, rest, landing, lift=lift.id))
                if _boards(trial, landing, far):
                    rides.append(Leap(RIDE_BACK, landing, rest, lift=lift.id))
    collision.place(lift.id, ZERO)
    return rides


def _landing(trial: Trial, far: Vec3, deck: Box, yaw: float) -> Vec3 | None:
    """Where walking off the platform one way leads, unless that is just a fall back down."""
    sin, cos = sin_cos(yaw)
    last = None
    for feet in filter(None, trial.run(far, (sin, 0.0, -cos), 0.8)):
        if feet[1] < far[1] - 1.0:
            break
        if deck.distance(feet) >= _CLEAR_M:
            return feet
        last = feet
    return last if last and deck.distance(last) > BODY.radius else None


def _boards(trial: Trial, landing: Vec3, far: Vec3) -> bool:
    x, _, z = sub(far, landing)
    path = filter(None, trial.run(landing, unit((x, 0.0, z)), 0.8))
    return any(length(sub(feet, far)) < 0.3 for feet in path)
