"""Splats as they land on the screen, from every cloud, in one order."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3, as_vec3
from greylight.geometry.vectors import along, dot, scale, sub, unit
from greylight.kernels import inlined_kernel, kernel
from greylight.render.splats.stock import COLOR, COVARIANCE, OPACITY, triple
from greylight.scene.camera import Camera
from greylight.splats import harmonics
from greylight.splats.value import BLUR_PX2, JACOBIAN_MARGIN, LEAST_ALPHA
from greylight.workers import CORES, run_all

# A blot's columns, which splats.wgsl reads too. Nearness is 1 / depth: it has a slope across the
# blot, so that a flat splat cuts a mesh where its plane does.
X, Y, NEARNESS, ALPHA, XX, XY, YY, OWNER, SLOPE_X, SLOPE_Y, HALF_X, HALF_Y, RED = range(13)
WIDTH = 16
NEAR_M = 0.2  # as in training
GUARD = 1 + 2 * JACOBIAN_MARGIN  # times the frustum

_basis = inlined_kernel(harmonics.basis)


class Batch(NamedTuple):
    """Spans of a `Stock`'s rows."""

    id: int
    rows: Array
    harmonics: Array
    spans: Array


class Blots(NamedTuple):
    table: Array  # (N, WIDTH) float32. Only the rows in `order` are written
    boxes: Array  # (N, 4) int16: left, top, right and bottom pixel, all inside the picture
    order: Array  # (M,) uint32, nearest first
    size: tuple[int, int]


class _Lens(NamedTuple):
    eye: Vec3
    right: Vec3
    up: Vec3
    forward: Vec3
    focal: float
    width: int
    height: int


def blots_of(batches: Sequence[Batch], camera: Camera, size: tuple[int, int]) -> Blots:
    right, up, forward = map(as_vec3, camera.axes)
    lens = _Lens(
        camera.position, right, up, forward, size[0] / 2 / camera.half_extent(*size)[0], *size
    )
    jobs, total = [], 0
    for batch in batches:
        for spans in np.array_split(batch.spans, max(1, min(2 * CORES, len(batch.spans) // 8))):
            jobs.append((batch._replace(spans=np.ascontiguousarray(spans)), total))
            total += int((spans[:, 1] - spans[:, 0]).sum())
    room = np.empty((total + 1) * WIDTH, np.float32)  # so that each row can be one cache line
    table = room[-room.ctypes.data % 64 // 4 :][: total * WIDTH].reshape(-1, WIDTH)
    boxes = np.empty((total, 4), np.int16)
    keys = np.empty(total, np.int64)

    def project(job: tuple[Batch, int]) -> Array:
        return keys[job[1] : _project(*job, lens, table, boxes, keys)]

    ranked = np.concatenate([keys[:0], *run_all(project, jobs)])
    ranked.sort()
    return Blots(table, boxes, ranked.astype(np.uint32), size)


@inlined_kernel
def _spread(rows: Array, at: int, way: Vec3) -> Vec3:
    """The covariance, times a vector."""
    xx, xy, xz = triple(rows, at, COVARIANCE)
    yy, yz, zz = triple(rows, at, COVARIANCE + 3)
    return dot((xx, xy, xz), way), dot((xy, yy, yz), way), dot((xz, yz, zz), way)


@inlined_kernel
def _color(batch: Batch, at: int, offset: Vec3) -> Vec3:
    color, weights = triple(batch.rows, at, COLOR), batch.harmonics
    if weights.shape[1]:
        x, y, z = unit(offset)
        values = _basis(x, y, z)
        for k in range(weights.shape[1]):
            color = along(
                color, (weights[at, k, 0], weights[at, k, 1], weights[at, k, 2]), values[k]
            )
    return max(color[0], 0.0), max(color[1], 0.0), max(color[2], 0.0)


@kernel
def _project(batch: Batch, free: int, lens: _Lens, table: Array, boxes: Array, keys: Array) -> int:
    """Write what shows from row `free` on, and return the next free one."""
    rows, focal = batch.rows, lens.focal
    most_x, most_y = GUARD * lens.width / 2 / focal, GUARD * lens.height / 2 / focal
    for span in range(len(batch.spans)):
        for at in range(batch.spans[span, 0], batch.spans[span, 1]):
            offset, opacity = sub(triple(rows, at, 0), lens.eye), rows[at, OPACITY]
            depth = dot(offset, lens.forward)
            if not (depth > NEAR_M and opacity >= LEAST_ALPHA):
                continue
            near = 1.0 / depth
            across, rise = dot(offset, lens.right) * near, dot(offset, lens.up) * near
            u = scale(
                along(lens.right, lens.forward, -min(max(across, -most_x), most_x)), focal * near
            )
            v = scale(along(lens.up, lens.forward, -min(max(rise, -most_y), most_y)), -focal * near)
            spread_u, spread_v = _spread(rows, at, u), _spread(rows, at, v)
            xx, xy, yy = dot(u, spread_u) + BLUR_PX2, dot(v, spread_u), dot(v, spread_v) + BLUR_PX2
            reach = 2.0 * math.log(opacity * np.float32(1.0 / LEAST_ALPHA))
            half_x, half_y = math.sqrt(reach * xx), math.sqrt(reach * yy)
            x, y = lens.width / 2 + across * focal, lens.height / 2 - rise * focal
            left, right = np.ceil(x - half_x - 0.5), np.floor(x + half_x - 0.5)
            top, bottom = np.ceil(y - half_y - 0.5), np.floor(y + half_y - 0.5)
            area = xx * yy - xy * xy
            shows = right >= 0 and left < lens.width and bottom >= 0 and top < lens.height
            if not (shows and left <= right and top <= bottom and 0.0 < area < 1e30):
                continue
            boxes[free, 0], boxes[free, 2] = max(left, 0.0), min(right, lens.width - 1.0)
            boxes[free, 1], boxes[free, 3] = max(top, 0.0), min(bottom, lens.height - 1.0)
            out, half = table[free], 0.5 / area
            out[X], out[Y], out[NEARNESS], out[ALPHA] = x, y, near, opacity
            out[XX], out[XY], out[YY], out[OWNER] = yy * half, -2 * xy * half, xx * half, batch.id
            with_u, with_v = dot(lens.forward, spread_u), dot(lens.forward, spread_v)
            out[SLOPE_X] = (with_v * xy - with_u * yy) * 2 * half * near * near
            out[SLOPE_Y] = (with_u * xy - with_v * xx) * 2 * half * near * near
            out[HALF_X], out[HALF_Y] = half_x, half_y
            out[RED], out[RED + 1], out[RED + 2] = _color(batch, at, offset)
            keys[free] = np.int64(np.float32(depth).view(np.int32)) << 32 | free
            free += 1
    return free
