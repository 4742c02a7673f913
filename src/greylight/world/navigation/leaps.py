"""Drops and jumps. Rays suggest them, and each is then tried with the game's own movement."""

from collections.abc import Iterator
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3, as_vec3
from greylight.geometry.bvh import new_stack
from greylight.geometry.trig import atan2_degrees
from greylight.geometry.vectors import along, unit
from greylight.world.movement import advance
from greylight.world.navigation.flood import BRINK, FROM, LOW, MAX_NEAR, TO, WALL, WAY, WAYS, Flood
from greylight.world.navigation.squares import CELL_M, CELL_X, CELL_Z, SAME_FLOOR_M, SIDE
from greylight.world.sliding import AIR, SLOPE_COS, STEP_M

DROP, JUMP, RIDE_OUT, RIDE_BACK = range(1, 5)  # kinds of link; 0 is a plain walk
MAX_LEAP_TICKS = 192  # a fall of some 60 m
TAKEOFF_M = 0.25  # the stretch of a run-up in which the jump is made

_SPACING = 3  # cells between tries along a wall or a brink
_SLACK = 0.9  # tried at this share of the pace that bots use, so that they have some to spare
_CLIMB_M = 1.3  # above the highest ledge that a jump mounts
_GAPS_M = (1.0, 1.5, 2.0, 2.5, 3.0, 3.5)
_FULL_JUMP_M = 3.3
_DROP_PACE = 0.5
_HOP_PACE = 0.22  # onto something narrow
_VEER_M = 0.25  # a flight that glances off further than this is not to be relied on
_RUN_UP_M = 0.5  # enough to reach full speed
_GROUNDED_TICKS = 48  # a try that has not left the ground by then is no leap
_LEAST_GAIN_M = 0.75  # nor is one that ends nearer than this, on the same floor
_SETTLE_TICKS = 5  # after landing, which takes the body off the very edge
_TICK_WORK = 40  # a tick tried from Python takes as long as looking at this many triangles


class Leap(NamedTuple):
    """A link that is not a walk: head from `start` for `end`, and jump after `run_up_m`."""

    kind: int
    start: Vec3
    end: Vec3
    pace: float = 1.0
    run_up_m: float = inf
    lift: int = 0  # rides: its id


def takes_off(run_up_m: float, gone_m: float) -> bool:
    """Whether to jump this far into a leap. A bot must do as the trial did."""
    return bool(run_up_m - 0.01 <= gone_m < run_up_m + TAKEOFF_M)


class Trial:
    """Runs a body straight ahead among a flood's solids, at the flood's expense."""

    def __init__(self, flood: Flood) -> None:
        self._flood, self._stack, self._scratch = flood, new_stack(), np.empty((3 * MAX_NEAR, 3))

    def run(
        self, start: Vec3, way: Vec3, pace: float, run_up_m: float = inf
    ) -> Iterator[Vec3 | None]:
        """The feet after each tick on the ground, and None after each in the air."""
        tools = self._flood.solids.arrays, self._stack, self._scratch
        yaw = atan2_degrees(way[0], -way[2])
        feet, velocity, ground_y, work = start, (0.0, 0.0, 0.0), AIR, 0
        try:
            for _ in range(MAX_LEAP_TICKS):
                gone_m = (feet[0] - start[0]) * way[0] + (feet[2] - start[2]) * way[2]
                jump = takes_off(run_up_m, gone_m)
                found, (feet, velocity, ground_y) = advance(
                    *tools, *feet, *velocity, ground_y, yaw, pace, 0.0, jump
                )
                work += found + _TICK_WORK
                if found > MAX_NEAR:
                    self._flood.charge(0, skipped=True)
                    return
                yield None if ground_y == AIR else as_vec3(feet)
        finally:
            self._flood.charge(work)

    def landing(self, start: Vec3, way: Vec3, pace: float, run_up_m: float = inf) -> Vec3 | None:
        """Where one flight ends, if it begins soon and ends on firm ground."""
        flown, settled = 0, 0
        for tick, feet in enumerate(self.run(start, way, pace * _SLACK, run_up_m)):
            if feet is None:
                if settled:
                    return None
                flown += 1
            elif flown > 2:
                settled += 1
                if settled > _SETTLE_TICKS:
                    return feet
            elif tick > _GROUNDED_TICKS:
                break
        return None


def leaps_from(flood: Flood, steps: Array) -> Iterator[Leap]:
    """The leaps that start where some of the flood's steps met a wall or a brink."""
    steps = steps[(steps[:, TO] < 0) & (steps[:, LOW] % _SPACING == 0)]
    squares, trial = flood.squares, Trial(flood)
    ways = np.array([(float(x), 0.0, float(z)) for x, z in WAYS])[steps[:, WAY]]
    cells, along_m = squares.cells[steps[:, FROM]], (steps[:, LOW] + 0.5) * CELL_M
    x, z = (
        np.where(
            ways[:, axis] == 0,
            along_m,
            (cells[:, k] + (ways[:, axis] > 0) * cells[:, SIDE]) * CELL_M,
        )
        for axis, k in ((0, CELL_X), (2, CELL_Z))
    )
    spots = squares.nearest(steps[:, FROM], x, z)
    at_wall, at_brink = steps[:, TO] == WALL, steps[:, TO] == BRINK
    for kind, spot, way, pace in (
        *_climbs(flood, spots[at_wall], ways[at_wall]),
        *_drops(flood, spots[at_brink], ways[at_brink]),
        *_crossings(flood, spots[at_brink], ways[at_brink]),
    ):
        if flood.spent:
            return
        start, back_m = spot, 0.0
        if pace >= _DROP_PACE:
            start, back_m = _behind(flood, spot, way, _RUN_UP_M if pace > _DROP_PACE else CELL_M)
        run_up_m = inf if kind == DROP else max(back_m - 0.15, 0.0)
        end = trial.landing(start, way, pace, run_up_m)
        if end and _veer_m(start, way, end) > _VEER_M and abs(end[1] - spot[1]) > STEP_M:
            way = unit((end[0] - start[0], 0.0, end[2] - start[2]))  # as a bot would head for it
            end = trial.landing(start, way, pace, run_up_m)
        if end and _veer_m(start, way, end) <= _VEER_M:
            gone_m = (end[0] - spot[0]) * way[0] + (end[2] - spot[2]) * way[2]
            if gone_m > _LEAST_GAIN_M or abs(end[1] - spot[1]) > SAME_FLOOR_M:
                yield Leap(kind, start, end, pace, run_up_m)


def _veer_m(start: Vec3, way: Vec3, end: Vec3) -> float:
    return abs((end[0] - start[0]) * way[2] - (end[2] - start[2]) * way[0])


Idea = tuple[int, Vec3, Vec3, float]  # a kind, where from, which way, and the pace


def _climbs(flood: Flood, spots: Array, ways: Array) -> list[Idea]:
    """Walls that are low enough to get onto or over."""
    above = spots + np.array([0.0, _CLIMB_M, 0.0])
    is_low = flood.solids.cast(above, ways, 0.8).part < 0
    spots, ways, above = spots[is_low], ways[is_low], above[is_low]
    near, far = (
        flood.solids.cast(above + ahead_m * ways, (0.0, -1.0, 0.0), _CLIMB_M - STEP_M).part >= 0
        for ahead_m in (0.55, 1.3)
    )
    is_narrow = near & ~far
    hops = _ideas(JUMP, spots[is_narrow], ways[is_narrow], _HOP_PACE)
    return _ideas(JUMP, spots, ways, _DROP_PACE) + hops


def _drops(flood: Flood, spots: Array, ways: Array) -> list[Idea]:
    beyond = spots + 0.6 * ways + np.array([0.0, 0.3, 0.0])
    has_floor = flood.solids.cast(beyond, (0.0, -1.0, 0.0), 60.0).part >= 0
    return _ideas(DROP, spots[has_floor], ways[has_floor], _DROP_PACE)


def _crossings(flood: Flood, spots: Array, ways: Array) -> list[Idea]:
    """Gaps with floor beyond them: the nearest, straight ahead or half way to either side."""
    sideways = np.column_stack([ways[:, 2], ways[:, 1], -ways[:, 0]])
    above = spots + np.array([0.0, _CLIMB_M, 0.0])
    gaps, best = np.full(len(spots), inf), ways.copy()
    for turned in (ways, (ways + sideways) * sqrt(0.5), (ways - sideways) * sqrt(0.5)):
        free_m = flood.solids.cast(above, turned, _GAPS_M[-1] + 0.3).distance
        is_over_gap = np.zeros(len(spots), bool)
        for gap_m in (0.4, *_GAPS_M):
            hits = flood.solids.cast(above + gap_m * turned, (0.0, -1.0, 0.0), 2 * _CLIMB_M)
            is_floor = np.abs(hits.normal[:, 1]) >= SLOPE_COS
            is_better = is_over_gap & is_floor & (gap_m < np.minimum(gaps, free_m - 0.3))
            gaps[is_better], best[is_better] = gap_m, turned[is_better]
            is_over_gap = (is_over_gap | (gap_m < 1.0)) & ~(hits.distance < _CLIMB_M + STEP_M)
    found = gaps < inf
    paces = np.clip((gaps[found] + 0.7) / _FULL_JUMP_M, 0.55, 1.0)
    return _ideas(JUMP, spots[found], best[found], paces)


def _ideas(kind: int, spots: Array, ways: Array, paces: Array | float) -> list[Idea]:
    rows = zip(
        spots.tolist(), ways.tolist(), np.broadcast_to(paces, len(spots)).tolist(), strict=True
    )
    return [(kind, as_vec3(spot), as_vec3(way), pace) for spot, way, pace in rows]


def _behind(flood: Flood, spot: Vec3, way: Vec3, wanted_m: float) -> tuple[Vec3, float]:
    """A place to set off from, up to a distance back on the same floor, and how far back it is."""
    squares = flood.squares
    for back_m in (wanted_m, wanted_m / 2):
        x, _, z = guess = along(spot, way, -back_m)
        if (square := squares.at(guess)) >= 0:
            start = as_vec3(squares.nearest(np.array([square]), x, z)[0])
            return start, (spot[0] - start[0]) * way[0] + (spot[2] - start[2]) * way[2]
    return spot, 0.0
