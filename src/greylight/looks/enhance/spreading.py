"""From the small grid's light to every pixel, along surfaces, mixed with what each pixel had."""

import math
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import inlined_kernel, kernel
from greylight.light.vectors import add, along, dot, scale, sub
from greylight.light.vectors import row as row_of
from greylight.looks.enhance.bounce import Lighting
from greylight.looks.enhance.optics import Lens, Pose
from greylight.looks.enhance.surfaces import Surfaces
from greylight.workers import CORES, run_all, spans

MOST_AGE = 16.0  # frames that a pixel averages: more is steadier, and slower to follow a lamp
PLANE = 0.015  # of the depth: how far off a pixel's plane a point may lie and count half
SAME_DEPTH = 0.04  # and how far from the expected depth its history may
SEEN = 1.0  # the weight of points about a place, of about 2.6, that shows it was in view


class Sight(NamedTuple):
    """From this view's space to the picture of another."""

    turn: Array
    shift: Array
    lens: Lens


class History(NamedTuple):
    light: Array  # (H, W, 4): indirect light, and the frames behind it. Zero frames is none
    depth: Array
    normal: Array


class _Now(NamedTuple):
    depth: Array
    normal: Array
    motion: Array  # empty without
    lens: Lens


class _Grid(NamedTuple):
    position: Array
    normal: Array
    indirect: Array


@inlined_kernel
def _at(picture: Array, y: int, x: int) -> Vec3:
    return np.float64(picture[y, x, 0]), np.float64(picture[y, x, 1]), np.float64(picture[y, x, 2])


@inlined_kernel
def _turned(v: Vec3, turn: Array) -> Vec3:
    return (
        v[0] * turn[0, 0] + v[1] * turn[1, 0] + v[2] * turn[2, 0],
        v[0] * turn[0, 1] + v[1] * turn[1, 1] + v[2] * turn[2, 1],
        v[0] * turn[0, 2] + v[1] * turn[1, 2] + v[2] * turn[2, 2],
    )


@inlined_kernel
def _seen(point: Vec3, sight: Sight, width: int, height: int) -> tuple[Vec3, float, float]:
    """The point in the other view's space, and its pixel there."""
    moved = add(_turned(point, sight.turn), (sight.shift[0], sight.shift[1], sight.shift[2]))
    near = 0.5 / max(moved[2], 1e-3 * point[2])
    x = (0.5 + moved[0] * near / sight.lens.half_width) * width - 0.5
    return moved, x, (0.5 - moved[1] * near / sight.lens.half_height) * height - 0.5


@inlined_kernel
def _fresh(point: Vec3, normal: Vec3, grid: _Grid, sight: Sight) -> tuple[Vec3, float]:
    """A smooth mean of the nine nearest points that lie in the pixel's plane, and their weight."""
    rows, columns = grid.position.shape[:2]
    point, x, y = _seen(point, sight, columns, rows)
    x, y = min(max(x, 0.0), columns - 1.0), min(max(y, 0.0), rows - 1.0)
    normal, inverse = _turned(normal, sight.turn), 1.0 / (PLANE * abs(point[2]) + 1e-20)
    light, total = (0.0, 0.0, 0.0), 0.0
    for row in range(max(int(y + 0.5) - 1, 0), min(int(y + 0.5) + 2, rows)):
        down = 1.0 - (row - y) ** 2 / 2.25
        for column in range(max(int(x + 0.5) - 1, 0), min(int(x + 0.5) + 2, columns)):
            if grid.position[row, column, 2] > 0.0:
                off = dot(sub(_at(grid.position, row, column), point), normal) * inverse
                facing = max(dot(_at(grid.normal, row, column), normal), 0.0) ** 4 + 0.01
                weight = (down * (1.0 - (column - x) ** 2 / 2.25)) ** 2 * facing / (1.0 + off * off)
                light, total = along(light, _at(grid.indirect, row, column), weight), total + weight
    return scale(light, 1.0 / (total + 1e-30)), total


@inlined_kernel
def _past(x: float, y: float, depth: float, normal: Vec3, past: History) -> tuple[Vec3, float]:
    """What the four pixels about a place held, of those that showed this surface, and its age."""
    height, width = past.depth.shape
    light, age, total = (0.0, 0.0, 0.0), 0.0, 0.0
    if not (-1.0 < x < width and -1.0 < y < height):
        return light, age
    top, left = math.floor(y), math.floor(x)
    for row in range(max(top, 0), min(top + 2, height)):
        for column in range(max(left, 0), min(left + 2, width)):
            if (
                past.light[row, column, 3] > 0.0
                and abs(past.depth[row, column] - depth) < SAME_DEPTH * depth
                and dot(_at(past.normal, row, column), normal) > 0.6
            ):
                weight = (1.0 - abs(row - y)) * (1.0 - abs(column - x))
                light = along(light, _at(past.light, row, column), weight)
                age, total = age + past.light[row, column, 3] * weight, total + weight
    return scale(light, 1.0 / (total + 1e-30)), age / max(total, 0.25)


@kernel
def _spread(
    now: _Now, grid: _Grid, to_grid: Sight, past: History, to_past: Sight, usual: Vec3,
    first: int, last: int, out: Array,
) -> None:  # fmt: skip
    height, width = now.depth.shape
    for y in range(first, last):
        up = (1.0 - (2 * y + 1) / height) * now.lens.half_height
        for x in range(width):
            depth = np.float64(now.depth[y, x])
            if depth <= 0.0:
                continue
            point = ((2 * x + 1) / width - 1.0) * now.lens.half_width * depth, up * depth, depth
            normal = _at(now.normal, y, x)
            light, trust = _fresh(point, normal, grid, to_grid)
            moved, was_x, was_y = _seen(point, to_past, width, height)
            if len(now.motion):
                was_x, was_y = x + now.motion[y, x, 0], y + now.motion[y, x, 1]
            old, age = _past(was_x, was_y, moved[2], _turned(normal, to_past.turn), past)
            light, weight = light if trust > 0.0 else usual, min(4.0 * trust + 0.05, 1.0)
            age = min(age, MOST_AGE - 1.0) + weight
            light = along(old, sub(light, old), weight / age)
            out[y, x, 0], out[y, x, 1], out[y, x, 2] = light
            out[y, x, 3] = age


@kernel
def _look_up(position: Array, normal: Array, grid: _Grid, sight: Sight, out: Array) -> None:
    rows, columns = grid.position.shape[:2]
    for index in range(len(position)):
        point = row_of(position, index)
        _, x, y = _seen(point, sight, columns, rows)
        if point[2] > 0.0 and 0.5 < x < columns - 1.5 and 0.5 < y < rows - 1.5:
            light, out[index, 3] = _fresh(point, row_of(normal, index), grid, sight)
            out[index, 0], out[index, 1], out[index, 2] = light


def looked_up(position: Array, normal: Array, pose: Pose, other: Lighting) -> tuple[Array, Array]:
    """(2, N, 3): a view's indirect light at points and what it showed; and which it saw."""
    out = np.zeros((2, len(position), 4), np.float32)
    sight = Sight(*pose.into(other.pose), other.lens)
    for light, part in zip((other.indirect, other.shown), out, strict=True):
        _look_up(position, normal, _Grid(other.position, other.normal, light), sight, part)
    return out[..., :3], out[0, :, 3] > SEEN


class Spreader:
    def __init__(self) -> None:
        self._before: tuple[History, Pose, Lens] | None = None

    def forget(self) -> None:
        self._before = None

    def carry(self, factors: Array, offset: Array) -> None:
        """Change the history as the lamps and the ambient that it replaces have changed."""
        if self._before and ((factors != 1).any() or offset.any()):
            light = self._before[0].light[..., :3]
            np.maximum(light * factors + offset, 0, out=light)

    def spread(self, frame: Surfaces, pose: Pose, lighting: Lighting) -> Array:
        """(H, W, 3) indirect light. `lighting` may be that of an earlier frame."""
        none = np.zeros((0, 0, 4), np.float32)
        past, was, lens = self._before or (
            History(none, none[..., 0].copy(), none),
            pose,
            frame.lens,
        )
        motion = none if frame.motion is None else frame.motion
        now = _Now(frame.depth, frame.normal, motion, frame.lens)
        grid, to_grid = _Grid(*lighting[:3]), Sight(*pose.into(lighting.pose), lighting.lens)
        to_past, solid = Sight(*pose.into(was), lens), lighting.position[..., 2] > 0
        red, green, blue = lighting.indirect[solid].sum(axis=0, dtype=float) / max(solid.sum(), 1)
        out = np.zeros((*frame.depth.shape, 4), np.float32)

        def fill(rows: slice) -> None:
            usual = red, green, blue
            _spread(now, grid, to_grid, past, to_past, usual, rows.start, rows.stop, out)

        run_all(fill, spans(len(out), -(-len(out) // CORES)))
        if frame.mask is not None:
            out[frame.mask, 3] = 0
        self._before = History(out, frame.depth, frame.normal), pose, frame.lens
        return out[..., :3]
