"""Finds a place to stand for a body that an edit has buried, or left over nothing.

Solids are hollow, and rooms have only inward faces. So a place is judged by the sides of the
surfaces around it, and by what they were before the edit: a model's faces may be turned any way.
"""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from greylight.arrays import Vec3, as_vec3
from greylight.geometry.batches import dots
from greylight.geometry.bvh import Bvh
from greylight.geometry.trig import sin_cos
from greylight.geometry.vectors import add, length, sub
from greylight.world.live import Live
from greylight.world.movement import put
from greylight.world.placing import is_clear, placed
from greylight.world.sliding import SLOPE_COS
from greylight.world.state import BODY, Player

_SOLE_M = 0.95 * BODY.radius  # a body stands on an edge that is this far from its axis
_WAIST_M = BODY.height / 2
_LEVEL_WAYS = [(1.0, 0.0, 0.0), (-1.0, 0.0, 0.0), (0.0, 0.0, 1.0), (0.0, 0.0, -1.0)]
_SOLES = np.array([(0.0, 0.0, 0.0), *_LEVEL_WAYS]) * _SOLE_M
_STARTS = np.vstack([_SOLES, np.zeros((5, 3))])
_WAYS = np.array([(0.0, -1.0, 0.0)] * 5 + [(0.0, 1.0, 0.0), *_LEVEL_WAYS])
_RINGS_M = (0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0, 24.0)
_BEARINGS = [sin_cos(22.5 * step) for step in range(16)]
_AROUND = np.array(
    [(0.0, 0.0, 0.0)] + [(sin * m, 0.0, -cos * m) for m in _RINGS_M for sin, cos in _BEARINGS]
)
_APART_M = np.array([0.0] + [m for m in _RINGS_M for _ in _BEARINGS])
_HEIGHT_WEIGHT = 0.25  # a raised floor lifts a player, but a thin pillar has them step aside
_DOUBT_M = 4.0  # added for what may be inside a solid, or on a crate that was left over nothing
_LAYERS = 3  # of surfaces looked through, above and below
_PAST_M = 1e-3
_MAX_TRIES = 48  # a tenth of a millisecond each
_NUDGE_M = 2 * BODY.radius  # a longer push out of a surface may have gone through one


class Surround(Struct, frozen=True, array_like=True):
    """What the surfaces around a body show of themselves. The default is a sound place."""

    under: Annotated[int, Meta(ge=-1, le=1)] = 1  # a surface's front; -1 only backs; 0 nothing
    enclosed: bool = False  # by backs, above and on every side


def surround_of(solids: Bvh, feet: Vec3) -> Surround:
    hits = solids.cast(_STARTS + add(feet, (0.0, _WAIST_M, 0.0)), _WAYS)
    facing = dots(hits.normal, _WAYS).tolist()
    under = 1 if min(facing[:5]) < 0.0 else -1 if max(facing[:5]) > 0.0 else 0
    return Surround(under, min(facing[5:]) > 0.0)


def rescued(live: Live, player: Player, was: Surround) -> Player:
    """The player untouched, if the place is as good as it `was`. Else set down nearby."""
    if _is_sound(live, player.position, was):
        return player
    pushed = put(player, player.position, live.collision.bvh)
    if _is_near(pushed, player.position) and _is_sound(live, pushed.position, was):
        return pushed
    return set_down(live, player, player.position, was) or placed(live, player, player.home)


def set_down(live: Live, player: Player, near: Vec3, was: Surround) -> Player | None:
    """On the nearest floor with room for a body, if there is any within 24 m."""
    was = Surround(was.under or 1, was.enclosed)
    for feet in _floors(live, near, was.under):
        there = put(player, feet, live.collision.bvh)
        if there.on_ground and _is_near(there, feet) and _is_sound(live, there.position, was):
            return there
    return None


def _is_near(player: Player, feet: Vec3) -> bool:
    return length(sub(player.position, feet)) <= _NUDGE_M


def _is_sound(live: Live, feet: Vec3, was: Surround) -> bool:
    now = surround_of(live.collision.bvh, feet)
    has_floor = now.under in (1, was.under) or was.under == 0
    return has_floor and now.enclosed <= was.enclosed and is_clear(live, feet)


def _floors(live: Live, near: Vec3, side: int) -> Iterator[Vec3]:
    """Points on level surfaces, nearest first. A roof is the back of a ceiling, and is left out."""
    solids, ids = live.collision.bvh, live.collision.ids
    found, founded = [], np.zeros(len(_AROUND), bool)
    for way in (-1.0, 1.0):
        starts, columns = _AROUND + add(near, (0.0, _WAIST_M, 0.0)), np.arange(len(_AROUND))
        for _ in range(_LAYERS):
            hits = solids.cast(starts, (0.0, way, 0.0))
            met = hits.part >= 0
            starts, columns, rise = starts[met], columns[met], hits.normal[met, 1]
            starts[:, 1] += way * hits.distance[met]
            is_floor = np.maximum(rise, side * rise) >= SLOPE_COS
            found.append((starts[is_floor], columns[is_floor]))
            is_fixed = [ids[part] not in live.catalog.by_id for part in hits.part[met].tolist()]
            founded[columns[np.array(is_fixed, bool)]] = True
            starts[:, 1] += way * _PAST_M
    points, columns = (np.concatenate(each) for each in zip(*found, strict=True))
    above = solids.cast(np.add(points, (0.0, _PAST_M, 0.0)), (0.0, 1.0, 0.0))
    is_doubtful = ~founded[columns] | (side * above.normal[:, 1] > 0.0)
    costs = _APART_M[columns] + _HEIGHT_WEIGHT * abs(points[:, 1] - near[1])
    order = (costs + _DOUBT_M * is_doubtful).argsort(kind="stable")
    order = order[above.distance[order] >= BODY.height - 2 * _PAST_M]
    return map(as_vec3, points[order[:_MAX_TRIES]].tolist())
