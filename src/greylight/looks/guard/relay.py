"""Light for the frames on which the network is not run.

The network's last answer is kept as a ratio over the hints that it was given. Each point takes the
ratio from where its surface was then, and applies it to its own fresh hints. Ratios always come
from the network itself, never from another carried frame, so nothing builds up or smears.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import inlined_kernel, kernel
from greylight.light.hints import Hints
from greylight.light.mirrors import MIRROR_BELOW
from greylight.light.vectors import along, dot, put, row, sub
from greylight.render.view import View
from greylight.scene.samples import Samples

OFF_PLANE = 0.02  # of a point's range: further from an old point's plane, it is another surface
SAME_FACING = 0.8  # the cosine between two planes that are taken for one
MOST_UNSEEN = 0.3  # of the points: after a leap or a quick turn, the network is run after all
DARK = 1e-4  # radiance that keeps a ratio over no light at 1
LARGEST_RATIO = 20.0  # of bounce over its hint, as in the network
REFLECTION_CHANGE = 0.1, 4.0  # the least and the most that its hints are believed to have changed
RATIO, REFLECTION, REFLECTED = 0, 3, 6  # columns of `_Kept.light`; the last is what was hinted


class _Kept(NamedTuple):
    """The points that the network last saw, row by row, and its answer."""

    position: Array  # (N, 3)
    plane: Array  # (N, 3), zero for sky
    light: Array  # (N, 9)
    to_grid: Array  # (3, 4): from the world to a column and a row, each times the depth, and that
    width: int


@inlined_kernel
def _reflected(points: Samples, hints: Hints, index: int) -> Vec3:
    """By the hints alone: the mirror ray, which fades into the lobe as the surface roughens."""
    lobe, sharp = row(hints.lobe, index), max(1.0 - points.roughness[index] / MIRROR_BELOW, 0.0)
    is_traced = hints.mirror[index, 3] > 0.0
    return along(lobe, sub(row(hints.mirror, index), lobe), sharp if is_traced else 0.0)


@kernel
def _keep(points: Samples, hints: Hints, light: Array, width: int, out: Array) -> None:
    for index in range(len(out)):
        y, x = index // width, index % width
        put(out, index, REFLECTED, _reflected(points, hints, index))
        for channel in range(3):
            ratio = (light[channel, y, x] + DARK) / (hints.bounce[index, channel] + DARK)
            out[index, RATIO + channel] = min(ratio, LARGEST_RATIO)
            out[index, REFLECTION + channel] = light[3 + channel, y, x]


@inlined_kernel
def _look_up(
    kept: _Kept, here: Vec3, plane: Vec3, range_m: float, out: Array
) -> tuple[float, bool]:
    """Sums a row of the kept light. Returns its weight, and whether the place was in view."""
    width, height = kept.width, len(kept.light) // kept.width
    depth = max(dot(row(kept.to_grid, 2), here) + kept.to_grid[2, 3], 1e-3)
    across = (dot(row(kept.to_grid, 0), here) + kept.to_grid[0, 3]) / depth
    down = (dot(row(kept.to_grid, 1), here) + kept.to_grid[1, 3]) / depth
    is_inside = -1.0 <= across <= width and -1.0 <= down <= height
    # What has just come into view takes after the same surface at the old picture's edge.
    across, down = min(max(across, 0.0), width - 1.001), min(max(down, 0.0), height - 1.001)
    total = 0.0
    for part in range(9):
        out[part] = 0.0
    for corner in range(4):
        column, line = int(across) + (corner & 1), int(down) + (corner >> 1)
        old = line * width + column
        apart_m = abs(dot(sub(row(kept.position, old), here), plane))
        if dot(row(kept.plane, old), plane) > SAME_FACING and apart_m < OFF_PLANE * range_m:
            share = (1.0 - abs(column - across)) * (1.0 - abs(line - down)) + 1e-4
            total += share
            for part in range(9):
                out[part] += share * kept.light[old, part]
    return total, is_inside


@kernel
def _carry(kept: _Kept, points: Samples, hints: Hints, found: Array, out: Array) -> int:
    """Fills (6, H, W) light, and counts the points that the kept frame did not show."""
    unseen, (least, most) = 0, REFLECTION_CHANGE
    for index in range(len(points.range)):
        if points.range[index] <= 0.0:
            continue
        here, plane = row(points.position, index), row(points.plane, index)
        total, is_inside = _look_up(kept, here, plane, points.range[index], found)
        unseen += not (is_inside and total > 0.0)
        y, x, reflected = (
            index // out.shape[2],
            index % out.shape[2],
            _reflected(points, hints, index),
        )
        for channel in range(3):
            bounce, reflection = hints.bounce[index, channel], reflected[channel]
            if total > 0.0:
                bounce *= found[RATIO + channel] / total
                # Half of the change, as a ratio: all of it would bring the rays' noise back.
                change = (reflection + DARK) / (found[REFLECTED + channel] / total + DARK)
                reflection = found[REFLECTION + channel] / total
                reflection *= math.sqrt(min(max(change, least), most))
            out[channel, y, x], out[3 + channel, y, x] = bounce, reflection
    return unseen


class Relay:
    """For one viewer: it runs the network on one frame in `every`, and carries its answer on."""

    def __init__(self) -> None:
        self.every = 1
        self._age = 0
        self._kept: _Kept | None = None
        self._setting: object = None
        self._given: Array = np.zeros(0)
        self._answer: Array = np.zeros(0)

    def light(
        self, network: Callable[[], Array], samples: Samples, hints: Hints, view: View, block: int
    ) -> Array:
        """(6, H, W), as `network` gives. `block` is the pixels across one sample."""
        # A blurred reflection would still show a lamp that is broken, or a door that has shut.
        points, now = samples.flat(), view.snapshot
        setting = now.broken, now.gone, frozenset(dict(now.openness))
        self._age += 1
        if self._kept and self._age < self.every and setting == self._setting:
            is_still = np.array_equal(points.position, self._kept.position)
            if is_still and np.array_equal(hints.bounce, self._given):
                return self._answer  # to the bit, so that the view is seen to be still
            light, found = np.zeros((6, *samples.range.shape), np.float32), np.empty(9)
            if _carry(self._kept, points, hints, found, light) <= MOST_UNSEEN * len(points.range):
                return light
        light, width = network(), samples.range.shape[1]
        kept = np.empty((len(points.range), 9), np.float32)
        _keep(points, hints, light, width, kept)
        places = points.position.copy(), points.plane.copy()
        self._kept = _Kept(*places, kept, _to_grid(view, block), width)
        self._age, self._setting = 0, setting
        self._given, self._answer = hints.bounce.copy(), light.copy()
        return light


def _to_grid(view: View, block: int) -> Array:
    (width, height), first = view.size, block // 2 + 0.5
    x, y, _, depth = view.matrix
    across, down = (depth + x) * width / 2, (depth - y) * height / 2
    return np.array([(across - first * depth) / block, (down - first * depth) / block, depth])
