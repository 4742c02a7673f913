"""What stands around the camera: this frame's surfaces, and those remembered from earlier views.

They are sorted into the cells of a cube around the eye. The nearest in each cell become one disc,
so what is near is known finely, and a room that the camera has left is hidden by its walls.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.kernels import kernel
from greylight.looks.enhance.optics import Lens, Pose
from greylight.looks.enhance.points import Points, lifted

SIDE = 18  # cells along an edge of the cube
VIEWS = 12  # that are remembered
NEW_TURN = math.cos(math.radians(18))  # a view is remembered if it differs from all others so much,
NEW_STEP = 0.2  # or stands this share of the typical depth from them
LIFETIME = 240  # calls, after which a view's lamps may no longer be as they were
FAR = 1000.0  # typical depths: where the sky is put
THICKNESS = 1.3  # how much further than its nearest point a cell's disc reaches
EDGE_ON = 0.15  # the least cosine by which a disc's area is worked out from its cell
# Rows of the table of discs.
POSITION, NORMAL, ALBEDO, LIGHT, AREA, SKY, ROWS = 0, 3, 6, 9, 12, 13, 14


class _View(NamedTuple):
    table: Array  # (N, 14) in its own view space, with the columns above
    pose: Pose
    born: int


def _table(points: Points, lens: Lens) -> Array:
    sky = ~points.solid[..., None]
    rays = lifted(np.ones(sky.shape[:2], np.float32), lens)
    position = np.where(sky, rays * np.float32(FAR * points.typical_depth()), points.position)
    normal = np.where(sky, -rays / np.linalg.norm(rays, axis=-1, keepdims=True), points.normal)
    # The sky's own light is direct, and so is in the frame already.
    parts = position, normal, points.albedo * ~sky, points.light * ~sky, 0 * sky, sky
    return np.concatenate(parts, axis=-1, dtype=np.float32).reshape(-1, ROWS)


@kernel
def _cell(x: float, y: float, z: float) -> int:
    if abs(x) >= abs(y) and abs(x) >= abs(z):
        face, major, u, v = 0, x, y, z
    elif abs(y) >= abs(z):
        face, major, u, v = 2, y, x, z
    else:
        face, major, u, v = 4, z, x, y
    scale = 0.4999 * SIDE / (abs(major) + 1e-20)
    row, column = int(SIDE / 2 + u * scale), int(SIDE / 2 + v * scale)
    return ((face + (major > 0)) * SIDE + row) * SIDE + column


@kernel
def _sort(table: Array, nearest: Array, sums: Array) -> None:
    """Sum each cell's front layer of points. `AREA` counts them."""
    for adding in range(2):
        for index in range(len(table)):
            x, y, z = table[index, 0], table[index, 1], table[index, 2]
            cell, distance = _cell(x, y, z), math.sqrt(x * x + y * y + z * z)
            if not adding:
                nearest[cell] = min(nearest[cell], distance)
            elif distance <= THICKNESS * nearest[cell]:
                for column in range(ROWS):
                    sums[cell, column] += table[index, column]
                sums[cell, AREA] += 1.0


def _discs(table: Array) -> Array:
    sums = np.zeros((6 * SIDE * SIDE, ROWS), np.float32)
    _sort(table, np.full(len(sums), np.inf, np.float32), sums)
    discs = sums[sums[:, AREA] > 0]
    discs /= discs[:, AREA, None].copy()
    position, normal = discs[:, POSITION:NORMAL], discs[:, NORMAL:ALBEDO]
    distance = np.linalg.norm(position, axis=1) + 1e-20
    normal /= np.linalg.norm(normal, axis=1, keepdims=True) + 1e-6
    solid_angle = (2 / SIDE) ** 2 * (np.abs(position).max(axis=1) / distance) ** 3
    facing = np.abs((normal * position).sum(axis=1)) / distance
    discs[:, AREA] = solid_angle * distance**2 / np.maximum(facing, EDGE_ON)
    return discs


def _turned(table: Array, turn: Array, shift: Array | float = 0.0) -> Array:
    moved = table.copy()
    moved[:, POSITION:NORMAL] = table[:, POSITION:NORMAL] @ turn + shift
    moved[:, NORMAL:ALBEDO] = table[:, NORMAL:ALBEDO] @ turn
    return moved


class Surroundings:
    """Holds a fixed number of small views, however long the clip."""

    def __init__(self) -> None:
        self._views: deque[_View] = deque(maxlen=VIEWS)
        self._calls = 0

    def forget(self) -> None:
        self._views.clear()

    def discs(self, points: Points, lens: Lens, pose: Pose) -> Array:
        """(14, N) float32 in this view's space. The view is remembered if it is a new one."""
        self._calls += 1
        while self._views and self._calls - self._views[0].born > LIFETIME:
            self._views.popleft()
        own, tables = _table(points, lens), []
        for view in self._views:
            table = _turned(view.table, *view.pose.into(pose))
            across, down = lens.project(table[:, POSITION:NORMAL])
            tables.append(table[np.maximum(abs(across - 0.5), abs(down - 0.5)) > 0.5])
        if self._is_new(pose, points.typical_depth()):
            sparse = own.reshape(*points.solid.shape, ROWS)[1::2, 1::2].reshape(-1, ROWS)
            self._views.append(_View(sparse, pose, self._calls))
        # The cube keeps to the world's axes, so that turning the camera moves no point to another.
        axes = pose.axes.astype(np.float32)
        discs = _discs(_turned(np.concatenate([own, *tables]), axes))
        return np.ascontiguousarray(_turned(discs, axes.T).T)

    def _is_new(self, pose: Pose, depth: float) -> bool:
        return not any(
            view.pose.axes[2] @ pose.axes[2] > NEW_TURN
            and math.dist(view.pose.position, pose.position) < NEW_STEP * depth
            for view in self._views
        )
