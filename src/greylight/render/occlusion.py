"""Which triangles are hidden, worked out before a software rasteriser spends time on them.

Triangles are swept nearest first over tiles of 8 × 8 pixels. A tile gathers a bit for each pixel
covered, and once it has all 64 it keeps the farthest depth among them: nothing behind that can
show. So a wall of many small triangles hides as well as one of two, and a slit hides nothing.
Depths here are nearness, 1 / metres.
"""

import math
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import exact_kernel

TILE = 8
NEAREST = 40.0  # anything nearer may be cut by the near plane, and cannot be trusted to hide
MARGIN = 1.002  # for rounding
FULL = -1


class Screen(NamedTuple):
    """A view, and what has been swept over it."""

    eye: Array  # (3,)
    to_pixels: Array  # (3, 3): from the eye to x · depth, y · depth and depth
    width: int
    height: int
    hides: Array  # (rows, columns): the nearness behind which a tile shows nothing
    covered: Array  # (rows, columns) int64: the pixels gathered towards the next such depth
    farthest: Array  # (rows, columns): the least nearness among them
    spans: Array  # (2, 8) scratch: a triangle's first pixel and end in each row of a tile

    @classmethod
    def empty(cls, eye: Array, matrix: Array, size: tuple[int, int]) -> "Screen":
        """For a camera whose (4, 4) `matrix` takes world to clip."""
        (width, height), (x, y, _, w) = size, matrix[:, :3]
        to_pixels = np.array([(w + x) * width / 2, (w - y) * height / 2, w])
        tiles = -(-height // TILE), -(-width // TILE)
        state = (
            np.zeros(tiles),
            np.zeros(tiles, np.int64),
            np.zeros(tiles),
            np.zeros((2, TILE), np.int64),
        )
        return cls(eye, to_pixels, width, height, *state)


@exact_kernel
def on_screen(screen: Screen, x: float, y: float, z: float) -> Vec3:
    m, x, y, z = screen.to_pixels, x - screen.eye[0], y - screen.eye[1], z - screen.eye[2]
    return (
        m[0, 0] * x + m[0, 1] * y + m[0, 2] * z,
        m[1, 0] * x + m[1, 1] * y + m[1, 2] * z,
        m[2, 0] * x + m[2, 1] * y + m[2, 2] * z,
    )


@exact_kernel
def _edge(p: Vec3, q: Vec3, by: float) -> Vec3:
    return (
        (p[1] * q[2] - p[2] * q[1]) * by,
        (p[2] * q[0] - p[0] * q[2]) * by,
        (p[0] * q[1] - p[1] * q[0]) * by,
    )


@exact_kernel
def _gather(screen: Screen, row: int, column: int, pixels: int, nearness: float) -> None:
    if pixels != FULL:
        if screen.covered[row, column]:
            nearness = min(nearness, screen.farthest[row, column])
        screen.covered[row, column] |= pixels
        screen.farthest[row, column] = nearness
        if screen.covered[row, column] != FULL:
            return
        screen.covered[row, column] = 0
    screen.hides[row, column] = max(screen.hides[row, column], nearness)


@exact_kernel
def _find_spans(screen: Screen, edges: tuple[Vec3, Vec3, Vec3], row: int) -> tuple[int, int]:
    """Fill `spans` for a row of tiles, and return the pixels that any of them reaches."""
    least, most = screen.width, 0
    for line in range(TILE):
        y = min(row * TILE + line, screen.height - 1) + 0.5
        low, high = 0.0, float(screen.width)
        for a, b, c in edges:
            crossing = -(b * y + c) / (a if a != 0.0 else 1e-30)
            low, high = (max(low, crossing), high) if a >= 0.0 else (low, min(high, crossing))
        first, end = (math.ceil(low - 0.501), math.floor(high + 0.501)) if low <= high else (0, 0)
        screen.spans[0, line], screen.spans[1, line] = (
            first,
            end + (TILE if end == screen.width else 0),
        )
        if first < end:
            least, most = min(least, first), max(most, end)
    return least, most


@exact_kernel
def _hidden(
    screen: Screen, left: float, top: float, right: float, bottom: float, nearest: float
) -> bool:
    """Whether a rectangle of pixels is hidden. It is widened by one, since a pixel whose centre
    grazes an edge may be counted here and not by the rasteriser."""
    if left > right or top > bottom:  # off the picture, or between the pixels' centres
        return True
    for row in range(
        max(int(top) - 1, 0) // TILE, min(int(bottom) + 1, screen.height - 1) // TILE + 1
    ):
        for column in range(
            max(int(left) - 1, 0) // TILE, min(int(right) + 1, screen.width - 1) // TILE + 1
        ):
            if nearest * MARGIN >= screen.hides[row, column]:
                return False
    return True


@exact_kernel
def _pixels(low: float, high: float, count: int) -> tuple[float, float]:
    """The first and last pixel whose centres may lie in a range."""
    return max(np.ceil(low - 0.52), 0.0), min(np.floor(high - 0.48), count - 1.0)


@exact_kernel
def box_shows(screen: Screen, centre: Array, half: Array) -> bool:
    left = top = math.inf
    right = bottom = nearest = -math.inf
    for corner in range(8):
        x, y, depth = on_screen(
            screen,
            centre[0] + (half[0] if corner & 1 else -half[0]),
            centre[1] + (half[1] if corner & 2 else -half[1]),
            centre[2] + (half[2] if corner & 4 else -half[2]),
        )
        if depth <= 0.0:
            return True
        near = 1.0 / depth
        left, right, top, bottom = (
            min(left, x * near),
            max(right, x * near),
            min(top, y * near),
            max(bottom, y * near),
        )
        nearest = max(nearest, near)
    (left, right), (top, bottom) = (
        _pixels(left, right, screen.width),
        _pixels(top, bottom, screen.height),
    )
    return not _hidden(screen, left, top, right, bottom, nearest)


@exact_kernel
def point_shows(screen: Screen, point: Vec3, radius_m: float, focal: float) -> bool:
    """Whether a ball may show. `point` is its centre, by `on_screen`."""
    if point[2] < 4.0 * radius_m:
        return point[2] > -radius_m
    x, y, nearest = point[0] / point[2], point[1] / point[2], 1.0 / (point[2] - radius_m)
    across = radius_m * nearest * (focal + abs(x - screen.width / 2))  # wider off the axis
    down = radius_m * nearest * (focal + abs(y - screen.height / 2))
    left, right = _pixels(x - across, x + across, screen.width)
    top, bottom = _pixels(y - down, y + down, screen.height)
    return not _hidden(screen, left, top, right, bottom, nearest)


@exact_kernel
def shows(screen: Screen, a: Vec3, b: Vec3, c: Vec3, opaque: bool) -> bool:
    """Whether a triangle, given by `on_screen`, may show. If so and opaque, it now hides others."""
    left, top, right, bottom = 0.0, 0.0, screen.width - 1.0, screen.height - 1.0
    nearest, farthest = math.inf, 1.0 / max(a[2], b[2], c[2])
    if min(a[2], b[2], c[2]) > 0.0:
        p, q, r = 1.0 / a[2], 1.0 / b[2], 1.0 / c[2]
        xs, ys, nearest = (
            (a[0] * p, b[0] * q, c[0] * r),
            (a[1] * p, b[1] * q, c[1] * r),
            max(p, q, r),
        )
        left, right = _pixels(min(xs), max(xs), screen.width)
        top, bottom = _pixels(min(ys), max(ys), screen.height)
    if farthest < 0.0 or _hidden(screen, left, top, right, bottom, nearest):
        return False
    edge = _edge(b, c, 1.0)
    volume = edge[0] * a[0] + edge[1] * a[1] + edge[2] * a[2]
    if not opaque or volume == 0.0:
        return True
    # In homogeneous form the edges need no clipping, and their sum is the plane of nearness.
    edges = _edge(b, c, 1.0 / volume), _edge(c, a, 1.0 / volume), _edge(a, b, 1.0 / volume)
    across, down = edges[0][0] + edges[1][0] + edges[2][0], edges[0][1] + edges[1][1] + edges[2][1]
    corner, spread = edges[0][2] + edges[1][2] + edges[2][2], (abs(across) + abs(down)) * TILE / 2
    for row in range(int(top) // TILE, int(bottom) // TILE + 1):
        least, most = _find_spans(screen, edges, row)
        for column in range(least // TILE, (most + TILE - 1) // TILE):
            middle = corner + (across * (column + 0.5) + down * (row + 0.5)) * TILE
            nearness = max(middle - spread, farthest)
            if nearness > screen.hides[row, column] and min(middle + spread, nearest) < NEAREST:
                pixels = 0
                for line in range(TILE):
                    first = min(max(screen.spans[0, line] - column * TILE, 0), TILE)
                    end = min(max(screen.spans[1, line] - column * TILE, first), TILE)
                    pixels |= (1 << end) - (1 << first) << TILE * line
                if pixels:
                    _gather(screen, row, column, pixels, nearness)
    return True


@exact_kernel
def unhidden_part(screen: Screen, start: Vec3, end: Vec3) -> tuple[float, float]:
    """The shares along a line between which it may show. Its ends are pixel x, y and nearness."""
    steps = int(max(abs(end[0] - start[0]), abs(end[1] - start[1])) * 2 / TILE) + 1
    first, last = steps + 2, -2
    for step in range(steps + 1):
        x, y = (
            start[0] + (end[0] - start[0]) * step / steps,
            start[1] + (end[1] - start[1]) * step / steps,
        )
        row, column = (
            min(max(int(y), 0), screen.height - 1) // TILE,
            min(max(int(x), 0), screen.width - 1) // TILE,
        )
        if start[2] + (end[2] - start[2]) * step / steps >= screen.hides[row, column]:
            first, last = min(first, step), step
    return max(first - 1, 0) / steps, min(last + 1, steps) / steps
