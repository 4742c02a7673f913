"""How the camera moved between two frames, and whether they belong to one shot."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from greylight.arrays import Array
from greylight.looks.enhance.optics import Lens, Pose
from greylight.looks.enhance.surfaces import Surfaces

POINTS, FEWEST = 600, 12
ROUNDS = 6
SAME_DEPTH, SAME_LIGHT = 0.06, 0.25  # relative differences, within which a point is found again
CUT_BELOW = 0.4  # of the points that should be found again
LEAST_OVERLAP = 0.15
SIGNS = ((1, 1), (1, -1), (-1, 1), (-1, -1))
CLEARLY = 0.5  # of the colour error as the motion is read now, for another reading to replace it


class Step(NamedTuple):
    pose: Pose
    is_cut: bool
    surfaces: Surfaces  # with the motion's signs mended


class _Few(NamedTuple):
    """Some solid pixels that are not masked."""

    rows: Array
    columns: Array
    places: Array  # (N, 2): across and down, from 0 to 1
    points: Array  # (N, 3)


def _few(now: Surfaces) -> _Few:
    height, width = now.depth.shape
    step = max(int(np.sqrt(now.depth.size / POINTS)), 1)
    rows, columns = np.mgrid[step // 2 : height : step, step // 2 : width : step]
    usable = now.depth[rows, columns] > 0
    if now.mask is not None:
        usable &= ~now.mask[rows, columns]
    rows, columns = rows[usable], columns[usable]
    places = np.stack([(columns + 0.5) / width, (rows + 0.5) / height], axis=-1)
    points = now.lens.lift(places[:, 0], places[:, 1], now.depth[rows, columns])
    return _Few(rows, columns, places, points)


def rigid_move(points: Array, places: Array, lens: Lens) -> tuple[Array, Array]:
    """The turn and shift that bring most points to those places on the screen.

    It is Gauss-Newton on the screen error, reweighted so that things which move count little.
    """
    unit = float(np.median(points[:, 2]))
    wanted = lens.lift(places[:, 0], places[:, 1], np.ones(len(places)))[:, :2]
    turn, shift, points = np.eye(3), np.zeros(3), points / unit
    for _ in range(ROUNDS):
        moved = points @ turn + shift
        near = 1 / np.maximum(moved[:, 2], 1e-3)
        x, y, zero = moved[:, 0] * near, moved[:, 1] * near, np.zeros(len(points))
        miss = np.concatenate([wanted[:, 0] - x, wanted[:, 1] - y])
        slopes = np.hstack([
            [-x * y, 1 + x * x, -y, near, zero, -x * near],
            [-1 - y * y, x * y, x, zero, near, -y * near],
        ])  # fmt: skip
        squared = np.square(miss).reshape(2, -1).sum(axis=0)
        weighed = slopes * np.tile(1 / (1 + squared / (np.median(squared) + 1e-10)) ** 2, 2)
        change = np.linalg.lstsq(weighed @ slopes.T, weighed @ miss, rcond=1e-9)[0]
        more = Rotation.from_rotvec(change[:3]).as_matrix().T
        turn, shift = turn @ more, shift @ more + change[3:]
    return turn, shift * unit


def _looked_up(before: Surfaces, places: Array) -> tuple[Array, Array, Array]:
    """Which places are in the earlier frame, and its depth and brightness there."""
    inside = (places.min(axis=1) >= 0) & (places.max(axis=1) < 1)
    columns, rows = (places[inside] * before.depth.shape[::-1]).astype(int).T
    return inside, before.depth[rows, columns], before.light[rows, columns].sum(axis=-1)


def _differs(ours: Array, theirs: Array, floor: float = 1e-12) -> Array:
    return np.abs(ours - theirs) / (np.maximum(ours, theirs) + floor)


class Tracker:
    def __init__(self) -> None:
        self._before: Surfaces | None = None
        self._pose, self._signs, self._is_sure = Pose.origin(), SIGNS[0], False
        self.notes: dict[str, str] = {}

    def follow(self, now: Surfaces) -> Step:
        """Poses are from the shot's first. With no cameras and no motion, they stay there."""
        before, self._before = self._before, now
        few = _few(now)
        if before and before.depth.shape == now.depth.shape and len(few.rows) >= FEWEST:
            now, turn, shift, is_found = self._compared(now, before, few)
            if is_found:
                was = self._pose
                self._pose = Pose(turn @ was.axes, was.position + shift @ was.axes)
                return Step(self._pose, False, now)
        self._pose = Pose.origin()
        return Step(self._pose, True, now)

    def _compared(
        self, now: Surfaces, before: Surfaces, few: _Few
    ) -> tuple[Surfaces, Array, Array, bool]:
        """The turn and shift into the earlier view, and whether it showed the same things."""
        brightness = now.light[few.rows, few.columns].sum(axis=-1)
        turn, shift, places = np.eye(3), np.zeros(3), None
        if now.motion is not None:
            moves = now.motion[few.rows, few.columns] / now.depth.shape[::-1]
            self._check_signs(before, few.places, moves, brightness)
            places = np.clip(few.places + moves * self._signs, -2, 3)
            if self._signs != SIGNS[0]:
                now = replace(now, motion=now.motion * np.array(self._signs, np.float32))
        if now.pose and before.pose:
            turn = now.pose.axes @ before.pose.axes.T
            shift = (now.pose.position - before.pose.position) @ before.pose.axes.T
        elif places is not None:
            turn, shift = rigid_move(few.points, places, before.lens)
        moved = few.points @ turn + shift
        if places is None:
            places = np.stack(before.lens.project(moved), axis=-1)
        inside, depth, light = _looked_up(before, places)
        floor = 0.1 * float(brightness.mean()) + 1e-12
        found = _differs(moved[inside, 2], depth) < SAME_DEPTH
        found &= _differs(brightness[inside], light, floor) < SAME_LIGHT
        return now, turn, shift, bool(inside.mean() >= LEAST_OVERLAP and found.mean() >= CUT_BELOW)

    def _check_signs(self, before: Surfaces, places: Array, moves: Array, shown: Array) -> None:
        """Engines' manuals seldom say which way their vectors point. The pictures do."""
        if self._is_sure:
            return
        errors = {}
        for signs in SIGNS:
            inside, _, light = _looked_up(before, places + moves * signs)
            misses = np.minimum(_differs(shown[inside], light), SAME_LIGHT)
            errors[signs] = misses.mean() + 1e-3 if inside.mean() > 0.5 else SAME_LIGHT
        best, second = sorted(SIGNS, key=lambda signs: errors[signs])[:2]
        if errors[best] < CLEARLY * errors[self._signs]:
            self._signs = best
            self.notes["motion"] = "motion vectors point the other way, and are turned round"
        self._is_sure = errors[best] < CLEARLY * errors[second]
