"""From a level to its navigation mesh: once, on first need, and the same on every machine."""

from collections.abc import Callable, Iterable

import numpy as np

from greylight.arrays import Array, Vec3, as_vec3
from greylight.level.value import Level
from greylight.world.collision import Collision
from greylight.world.derived import PerLevel
from greylight.world.movement import freed
from greylight.world.navigation import zones
from greylight.world.navigation.flood import (
    BRINK,
    FROM,
    HIGH,
    LOW,
    MAX_SQUARES,
    TO,
    WALL,
    WAY,
    Flood,
)
from greylight.world.navigation.floors import floor_points, touchdown
from greylight.world.navigation.leaps import Leap, Trial, leaps_from
from greylight.world.navigation.mesh import BY_BRINK, BY_WALL, NavMesh
from greylight.world.navigation.polygons import joined
from greylight.world.navigation.rides import rides_of
from greylight.world.navigation.squares import CELL_M, SIDE, Squares
from greylight.world.state import BODY

_LEVEL_M = 1 / 16  # squares join only within one such band of height


@PerLevel
def navmesh_of(level: Level) -> NavMesh:
    """All that can be reached from the spawns or, in a level with none, all the floor."""
    return build(level, everywhere=not level.of_kind("spawn"))


def build(
    level: Level,
    everywhere: bool = False,
    leaping: bool = True,
    most: int = MAX_SQUARES,
    on_found: Callable[[float], None] | None = None,
) -> NavMesh:
    """`everywhere` adds the floor that no spawn leads to. Without `leaping` all links are walks.

    `on_found` is told now and then how many square metres have been found.
    """
    search = _Search(level, leaping, most, on_found)
    starts = [search.drop(as_vec3(spawn.at)) for spawn in level.of_kind("spawn")]
    search.spread()
    complete = search.flood.complete
    if everywhere:
        search.stand(floor_points(level, search.collision))
    return _assembled(level, search, [start for start in starts if start >= 0], complete)


class _Search:
    """A flood, and the leaps that carry it on where walking ends."""

    def __init__(
        self,
        level: Level,
        leaping: bool,
        most: int,
        on_found: Callable[[float], None] | None = None,
    ) -> None:
        self._on_found = on_found
        self.collision: Collision = zones.cleared(level)
        self.flood = Flood(self.collision.bvh, zones.fences(level), most)
        self.leaps: list[tuple[int, int, Leap]] = []  # each with its two squares
        self._trial, self._leaping, self._steps_tried = Trial(self.flood), leaping, 0
        lifts = level.of_kind("lift") if leaping else []
        self._rides = [
            ride for lift in lifts for ride in rides_of(lift, self.collision, self._trial)
        ]

    def drop(self, at: Vec3) -> int:
        """The square that a body let go at a point comes to, or -1."""
        feet = self._fall(at)
        if feet is None and (lower := touchdown(self.collision, at)):  # too far for one trial
            feet = self._fall(lower)
        return self.flood.enter(feet) if feet else -1

    def _fall(self, at: Vec3) -> Vec3 | None:
        fall = self._trial.run(freed(at, self.collision.bvh), (0.0, 0.0, -1.0), 0.0)
        return next(filter(None, fall), None)

    def stand(self, points: Iterable[Vec3]) -> None:
        """Walk on from each point where a body fits. What nobody gets to needs no leaps."""
        near = self.collision.bvh.near
        for feet in points:
            if self.flood.spent:
                break
            if self.flood.squares.at(feet) < 0 and not BODY.escape(near(*BODY.box(feet)), feet):
                self.flood.enter(feet)
                self.flood.spread()

    def spread(self) -> None:
        flood = self.flood
        flood.spread()
        while self._leaping and not flood.spent:
            steps, squares = flood.steps[self._steps_tried :], flood.squares
            if self._on_found:
                sides_m = squares.cells[:, SIDE] * CELL_M
                self._on_found(float((sides_m * sides_m).sum()))
            self._steps_tried = len(flood.steps)
            rides = [ride for ride in self._rides if squares.at(ride.start) >= 0]
            self._rides = [ride for ride in self._rides if squares.at(ride.start) < 0]
            if not (rides or len(steps)):
                break
            for leap in (*rides, *leaps_from(flood, steps)):
                source, target = squares.at(leap.start), flood.enter(leap.end)
                if min(source, target) >= 0:
                    self.leaps.append((source, target, leap))
            flood.spread()


def _assembled(level: Level, search: _Search, starts: list[int], complete: bool) -> NavMesh:
    squares, steps = Squares(*(part.copy() for part in search.flood.squares)), search.flood.steps
    leaps, middles = [leap for _, _, leap in search.leaps], squares.middles()
    distinct, zone, leap_zone = zones.zones_of(level, middles, leaps)
    rim, cells = np.zeros(len(middles), np.int64), squares.cells.astype(np.int64)
    rim[steps[steps[:, TO] == WALL, FROM]] = BY_WALL
    rim[cells[:, SIDE] > 2] = 0
    rim[steps[steps[:, TO] == BRINK, FROM]] = BY_BRINK
    band = np.floor(middles[:, 1] / _LEVEL_M + 0.5).astype(np.int64)
    rectangles, portals, owner = joined(
        np.hstack([cells[:, :2], cells[:, :2] + cells[:, SIDE, None]]),
        (band * len(distinct) + zone) * 3 + rim,
        steps[steps[:, TO] >= 0],
    )
    sample = np.unique(owner, return_index=True)[1]
    bounds = np.column_stack([rectangles * CELL_M, middles[sample, 1]])

    leap_squares = np.array([ends[:2] for ends in search.leaps], np.int64).reshape(-1, 2)
    walks = np.column_stack([portals[:, :2], np.tile([-1, 0], (len(portals), 1))])
    links = np.vstack(
        [walks, np.column_stack([owner[leap_squares], np.arange(len(leaps)), leap_zone])]
    )
    leap_ends = np.array([(*leap.start[::2], *leap.end[::2]) for leap in leaps]).reshape(-1, 4)
    ends = np.vstack([_portal_ends(rectangles, portals), leap_ends])
    order = links[:, 0].argsort(kind="stable")
    first = links[order, 0].searchsorted(np.arange(len(bounds) + 1))
    polygons = np.column_stack([first[:-1], first[1:], zone[sample], rim[sample]])
    return NavMesh(
        np.ascontiguousarray(bounds), np.ascontiguousarray(polygons, np.int32),
        np.ascontiguousarray(links[order], np.int32), np.ascontiguousarray(ends[order]),
        tuple(leaps), tuple(distinct), squares, owner.astype(np.int32),
        tuple(owner[starts].tolist()), complete,
    )  # fmt: skip


def _portal_ends(rectangles: Array, portals: Array) -> Array:
    """(L, 4) metres, on the side of the polygon that each leads from."""
    ends = np.empty((len(portals), 4))
    for way in range(4):
        chosen, axis = portals[:, WAY] == way, way % 2
        line = rectangles[portals[chosen, FROM], axis + (2 if way < 2 else 0)]
        ends[chosen, axis] = ends[chosen, axis + 2] = line
        ends[chosen, 1 - axis], ends[chosen, 3 - axis] = portals[chosen, LOW], portals[chosen, HIGH]
    return ends * CELL_M
