"""Lifts as links: from the platform at rest to each landing at its far end, and back."""

from collections.abc import Callable
from functools import partial

import numpy as np

from greylight.arrays import Array, Vec3, as_vec3
from greylight.geometry.batches import lengths
from greylight.geometry.boxes import Box
from greylight.geometry.capsule import Capsule
from greylight.geometry.trig import sin_cos
from greylight.geometry.vectors import ZERO, add, length, sub, unit
from greylight.level.value import Entity
from greylight.world.collision import Collision
from greylight.world.movement import freed
from greylight.world.navigation.leaps import RIDE_BACK, RIDE_OUT, Leap, Trial
from greylight.world.state import BODY

_CLEAR_M = 0.8  # a landing is this far from the platform, so that one waits outside the shaft
_TURNS = (0.0, 22.5, -22.5, 45.0)  # from straight out of each side, until one leads somewhere
_BERTH = Capsule(radius=_CLEAR_M + 0.05, height=BODY.height + 2 * _CLEAR_M)
_SOLE_M = 0.05
_BOX_CORNERS = 36
_WIDEST_M = 20.0  # a trial runs 12 m
_PACE = 0.8  # of a trial on or off the platform
_LEVEL_COS = 0.98
_MAX_FACES, _MAX_DECKS, _DECKS_APART_M = 64, 6, 1.5  # each deck costs up to 20 trial runs


def platform(lift: Entity, offset: Vec3 = ZERO) -> Vec3:
    """The middle of its top."""
    return add(add(as_vec3(lift.at), offset), (0.0, lift.size[1] / 2, 0.0))


def rides_of(lift: Entity, collision: Collision, trial: Trial) -> list[Leap]:
    """`collision` is the trial's, with the lift at rest, and is left so."""
    if (part := collision.parts.get(lift.id)) is None:
        return []
    slide, rides = as_vec3(lift.slide), []
    corners = collision.bvh.near(*Box.around(lift.at, add(lift.size, (1.0, 1.0, 1.0))), part)
    is_slab = _is_slab(lift, corners)
    decks = [] if is_slab else _decks(lift, corners, collision)
    collision.place(lift.id, slide)
    if is_slab:
        shaft = Box.around(platform(lift, slide), (lift.size[0], 1e6, lift.size[2]))
        rides = _rides(lift, platform(lift), shaft.distance, collision, trial)
    for deck in decks:
        rides += _rides(lift, deck, partial(_clearance, corners + slide), collision, trial)
    collision.place(lift.id, ZERO)
    return rides


def _rides(
    lift: Entity, rest: Vec3, away_m: Callable[[Vec3], float], collision: Collision, trial: Trial
) -> list[Leap]:
    far, rides = add(rest, as_vec3(lift.slide)), []
    if BODY.escape(collision.bvh.near(*BODY.box(far)), far) is None:
        for side in range(4):
            tries = (_landing(trial, far, away_m, 90.0 * side + turn) for turn in _TURNS)
            if landing := next(filter(None, tries), None):
                rides.append(Leap(RIDE_OUT, rest, landing, lift=lift.id))
                if _boards(trial, landing, far):
                    rides.append(Leap(RIDE_BACK, landing, rest, lift=lift.id))
    return rides


def _is_slab(lift: Entity, corners: Array) -> bool:
    """Whether it is a box, turned or not, and small enough to walk off from its middle."""
    is_box = len(corners) == _BOX_CORNERS and len(np.unique(corners, axis=0)) == 8
    return is_box and max(lift.size[::2]) < _WIDEST_M and _is_deck(corners, platform(lift))


def _is_deck(corners: Array, feet: Vec3) -> bool:
    return bool(BODY.sweep(corners, add(feet, (0.0, _SOLE_M, 0.0)), (0.0, -2 * _SOLE_M, 0.0)))


def _decks(lift: Entity, corners: Array, collision: Collision) -> list[Vec3]:
    """Places to stand on a lift of any shape: well apart, in its middle and on level faces."""
    a, b, c = corners[0::3], corners[1::3], corners[2::3]
    normals = np.cross(b - a, c - a)
    faces = np.flatnonzero(normals[:, 1] > _LEVEL_COS * lengths(normals))
    faces = faces[(-normals[faces, 1]).argsort(kind="stable")][:_MAX_FACES]
    decks: list[Vec3] = []
    for feet in map(as_vec3, [platform(lift), *((a + b + c)[faces] / 3).tolist()]):
        feet = freed(feet, collision.bvh)  # from a rail or the shaft's wall
        is_new = all(length(sub(feet, other)) > _DECKS_APART_M for other in decks)
        if is_new and len(decks) < _MAX_DECKS and _is_deck(corners, feet):
            decks.append(feet)
    return decks


def _clearance(corners: Array, feet: Vec3) -> float:
    """How far a body's axis is from some triangles, up to a little over `_CLEAR_M`."""
    push = _BERTH.escape(corners, sub(feet, (0.0, _BERTH.radius + _SOLE_M, 0.0)))
    return _BERTH.radius - (length(push) if push else 0.0)


def _landing(trial: Trial, far: Vec3, away_m: Callable[[Vec3], float], yaw: float) -> Vec3 | None:
    """Where walking off the platform one way leads, unless that is just a fall back down."""
    sin, cos = sin_cos(yaw)
    last = None
    for feet in filter(None, trial.run(far, (sin, 0.0, -cos), _PACE)):
        if feet[1] < far[1] - 1.0:
            break
        if away_m(feet) >= _CLEAR_M:
            return feet
        last = feet
    return last if last and away_m(last) > BODY.radius else None


def _boards(trial: Trial, landing: Vec3, far: Vec3) -> bool:
    x, _, z = sub(far, landing)
    path = filter(None, trial.run(landing, unit((x, 0.0, z)), _PACE))
    return any(length(sub(feet, far)) < 0.3 for feet in path)
