"""The `NavMesh` value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from greylight.arrays import Array
from greylight.world.navigation.leaps import Leap
from greylight.world.navigation.squares import Squares
from greylight.world.navigation.zones import Zone

WEST, NORTH, EAST, SOUTH, HEIGHT = range(5)  # the columns of `bounds`
FIRST, END, ZONE, RIM = range(4)  # of `polygons`
OPEN, BY_WALL, BY_BRINK = range(3)  # kinds of rim
SOURCE, TARGET, LEAP, LINK_ZONE = range(4)  # of `links`


@dataclass(frozen=True, eq=False)
class NavMesh:
    """Rectangles of floor on which a body's axis may be, and one-way links between them."""

    bounds: Array  # (P, 5) float64 metres; the height is that of feet in the middle
    polygons: Array  # (P, 4) int32: its range of links, its zone and its rim
    links: Array  # (L, 4) int32, sorted by source: from, to, the number of its leap or -1, its zone
    ends: Array  # (L, 4) float64 x, z, x, z: a portal's low and high end, or a leap's start and end
    leaps: tuple[Leap, ...]
    zones: tuple[Zone, ...]
    squares: Squares  # of which the polygons are made
    owner: Array  # (N,) int32: each square's polygon
    starts: tuple[int, ...]  # the polygons under the spawns
    complete: bool  # else a limit stopped the search, and the floor far from the spawns is missing

    @cached_property
    def areas_m2(self) -> Array:
        bounds = self.bounds
        return (bounds[:, EAST] - bounds[:, WEST]) * (bounds[:, SOUTH] - bounds[:, NORTH])

    @cached_property
    def middles(self) -> Array:
        """(P, 3)."""
        x, z = ((self.bounds[:, k] + self.bounds[:, k + 2]) / 2 for k in (WEST, NORTH))
        return np.column_stack([x, self.bounds[:, HEIGHT], z])

    @cached_property
    def inward(self) -> tuple[Array, Array]:
        """The links sorted by target, and (P + 1,) where each polygon's begin among them."""
        order = self.links[:, TARGET].argsort(kind="stable")
        return order, self.links[order, TARGET].searchsorted(np.arange(len(self.bounds) + 1))
