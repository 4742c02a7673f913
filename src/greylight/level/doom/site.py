"""A map that has been read and laid out, and how its units become metres."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.level.doom.movers import Movers
from greylight.level.doom.plan import Plan
from greylight.level.doom.records import DoomMap, Point
from greylight.level.outlines import distance

UNIT_M = 1 / 32
# Doom's pixels were this much taller than wide. With it, the 56 units of a player are 2.1 m and
# her eyes 1.54 m up, much as Greylight's are.
STRETCH = 1.2
PLAYER_HEIGHT, STEP = 56, 24  # Doom's, in map units


@dataclass(frozen=True, eq=False)
class Site:
    doom: DoomMap
    plan: Plan
    movers: Movers
    unit_m: float

    @property
    def rise_m(self) -> float:
        """Metres in one unit of height."""
        return self.unit_m * STRETCH

    def world(self, point: Point, height: float, above_m: float = 0.0) -> Vec3:
        """North is -Z, so that nothing is mirrored."""
        return point[0] * self.unit_m, height * self.rise_m + above_m, 0.0 - point[1] * self.unit_m

    def worlds(self, points: Array) -> Array:
        """The same for (N, 3) rows of east, north and height."""
        return points[:, [0, 2, 1]] * np.array([self.unit_m, self.rise_m, -self.unit_m]) + 0.0

    def headroom(self, sector: int) -> float:
        """At its greatest."""
        return self.movers.high[sector] - self.movers.low[sector]


class PlaceNames:
    """Names such as `door-48213`, made from a place so that edits elsewhere do not change them."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._last: dict[str, int] = {}

    def at(self, kind: str, point: Point) -> str:
        place = f"{kind} {point[0]:z.0f} {point[1]:z.0f}"
        number = self._last.get(place, crc32(place.encode()) % 100_000)
        while f"{kind}-{number}" in self._taken:
            number += 1
        self._last[place] = number
        self._taken.add(f"{kind}-{number}")
        return f"{kind}-{number}"


def between(start: Point, end: Point, share: float, ahead: float = 0.0) -> Point:
    """A point along a line, and `ahead` map units in front of it."""
    east, north, step = end[0] - start[0], end[1] - start[1], ahead / (distance(start, end) or 1)
    return start[0] + east * share + north * step, start[1] + north * share - east * step
