"""Splat programs: what one is given, and the four that are built in."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.level.value import Effect, Level
from greylight.scene.snapshot import Snapshot
from greylight.world.catalog import catalog_of
from greylight.world.state import TICK_S, Hole

SWAY_M, SWAY_S, GUST_M = 0.08, 3.0, 4.0  # at full height; its period; and its wavelength
EMBER: Vec3 = (1.0, 0.25, 0.03)  # linear
RIM_M, _SCORCH = 0.3, 0.6  # how far out a hole's edge is darkened, and by how much
_CLEARANCE = 2.0  # standard deviations of a splat that are kept out of a hole
_SMALLEST = 0.7  # of its size, to which that may shrink it
_FRONT = 0.12  # the share of a cloud that is glowing while it dissolves
_SPARK_M = 0.3  # the most that its sparks rise


@dataclass(frozen=True, eq=False)
class Seen:
    """The splats of one cloud. A program changes the first four arrays, in place."""

    position: Array  # (N, 3) metres
    color: Array  # (N, 3) sRGB from 0 to 1
    opacity: Array  # (N,)
    size: Array  # (N,) metres: the standard deviation along its longest axis
    noise: Array  # (N,) from 0 to 1, and always the same for one splat
    name: str
    bounds: Array  # (2, 3): of the bulk of the cloud


class Now:
    """The world as a program sees it. It is a copy: nothing here reaches the game."""

    def __init__(self, level: Level, snapshot: Snapshot) -> None:
        self._level, self._snapshot = level, snapshot
        self.tick, self.seconds = snapshot.tick, snapshot.tick * TICK_S
        self.players, self.holes = snapshot.players, snapshot.holes

    def changed(self, entity: str | int) -> float:
        """How far a door, lift or switch has moved; or 1 for what is dark, broken or taken."""
        id = catalog_of(self._level).named(entity).id if isinstance(entity, str) else entity
        if id in self._snapshot.broken or id in self._snapshot.gone:
            return 1.0
        return dict(self._snapshot.openness).get(id, 0.0)


Program = Callable[[Seen, Now], object]


def apply(effect: Effect, splats: Seen, now: Now) -> None:
    amount = effect.amount * (now.changed(effect.when) if effect.when else 1.0)
    if effect.period_s and effect.kind != "sway":
        amount *= 0.5 - 0.5 * math.cos(math.tau * now.seconds / effect.period_s)
    if amount > 0:
        _BUILT_IN[effect.kind](effect, splats, now, amount)


def carve_hole(splats: Seen, hole: Hole) -> None:
    """What is left is shrunk until it keeps out of the hole, and scorched at the rim."""
    outside_m = -hole.depths(*splats.position.T)
    near = np.flatnonzero(outside_m < np.maximum(_CLEARANCE * splats.size, RIM_M))
    near = near[splats.position[near, 1] > hole.floor]
    outside_m, size = outside_m[near], splats.size[near]
    splats.opacity[near] *= outside_m > 0
    splats.size[near] = np.clip(outside_m / _CLEARANCE, _SMALLEST * size, size)
    splats.color[near] *= 1 - _SCORCH * np.clip(1 - outside_m / RIM_M, 0, 1)[:, None]


def _distances(splats: Seen, point: Vec3) -> Array:
    x, y, z = (splats.position[:, k] - np.float32(point[k]) for k in range(3))
    return np.asarray(np.sqrt(x * x + y * y + z * z))


def _weights(effect: Effect, splats: Seen) -> Array:
    """1 in the inner half of the effect's sphere, and 0 outside it."""
    if effect.at is None:
        return np.ones_like(splats.opacity)
    return np.asarray(np.clip(2 - 2 * _distances(splats, effect.at) / effect.radius_m, 0, 1))


def _height(splats: Seen) -> Array:
    low, high = splats.bounds[:, 1].tolist()
    return np.asarray(np.clip((splats.position[:, 1] - low) / max(high - low, 1e-6), 0, 1))


def _shown(linear: Vec3) -> Array:
    return np.asarray(np.clip(linear, 0, 1) ** (1 / 2.2), np.float32)


def _dissolve(effect: Effect, splats: Seen, now: Now, amount: float) -> None:
    """From the top down, behind a glowing front whose sparks rise."""
    order = 0.8 * (1 - _height(splats)) + 0.2 * splats.noise
    progress = min(amount, 1.0) * (1 + _FRONT) * _weights(effect, splats)
    gone = np.clip((progress - order) / _FRONT, 0, 1)
    glow = np.minimum(2.5 * gone, 1)[:, None]
    splats.color[:] += (_shown(effect.color or EMBER) - splats.color) * glow
    splats.position[:, 1] += _SPARK_M * gone * gone * splats.noise
    splats.size[:] *= 1 - 0.8 * gone
    splats.opacity[:] *= 1 - gone * gone


def _carve(effect: Effect, splats: Seen, now: Now, amount: float) -> None:
    assert effect.at
    carve_hole(splats, Hole(effect.at, effect.radius_m * amount, -math.inf))


def _tint(effect: Effect, splats: Seen, now: Now, amount: float) -> None:
    """It keeps each splat's lightness, so detail still shows."""
    assert effect.color
    red, green, blue = splats.color.T
    lightness = (0.3 * red + 0.59 * green + 0.11 * blue)[:, None]
    share = (min(amount, 1.0) * _weights(effect, splats))[:, None]
    splats.color[:] += (1.3 * lightness * _shown(effect.color) - splats.color) * share


def _sway(effect: Effect, splats: Seen, now: Now, amount: float) -> None:
    """In gusts that cross the cloud, and the more the higher a splat is."""
    x, z = splats.position[:, 0], splats.position[:, 2]
    turns = (0.8 * x + 0.6 * z) / GUST_M - now.seconds / (effect.period_s or SWAY_S) % 1
    push = SWAY_M * amount * _weights(effect, splats) * _height(splats) ** 2
    x += push * np.sin(math.tau * turns)
    z += push * 0.4 * np.sin(2 * math.tau * turns + 1)


_BUILT_IN = {"dissolve": _dissolve, "carve": _carve, "tint": _tint, "sway": _sway}


def reach_m(effect: Effect) -> float:
    """How far it may move a splat."""
    return {"sway": 1.1 * SWAY_M * effect.amount, "dissolve": _SPARK_M}.get(effect.kind, 0.0)


def is_timed(effect: Effect) -> bool:
    return effect.kind == "sway" or effect.period_s > 0
