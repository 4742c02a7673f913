"""Where dirt gathers, edges wear and water stands: an atlas that rays bake once for a level."""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np
from scipy import special

from greylight.arrays import Array, Vec3, as_vec3
from greylight.kernels import kernel
from greylight.light.embree import Rays, blocked, nearest
from greylight.light.vectors import along, dot, row, scale, sub, unit
from greylight.scene.charts import Chart, Charts
from greylight.scene.stains import SIDE, stains
from greylight.workers import run_all

STAINS_M = 19.0
SECOND_SCALE = 0.618  # the stains are read twice, at sizes that never repeat together
LIFT_M = 0.015
CORNER_M, SPLASH_M, RUN_M = 0.4, 0.9, 2.2  # dirt's reach: from a corner, the ground, a ledge
EDGE_M = 0.25  # the furthest from an edge that is recorded; dress.wgsl has the same
PIECE_M = 0.5  # an edge is tested in pieces, since only part of it may stand free
MEAN_GRIME = 80  # a byte; dress.wgsl has the same
GROUND, GRIME, EDGE, PATCH = range(4)


@kernel
def _stain(fields: Array, field: int, x: float, y: float) -> float:
    total = 0.0
    for size in (SIDE / STAINS_M, -SIDE / STAINS_M * SECOND_SCALE):
        left, top = math.floor(x * size), math.floor(y * size)
        across, down = x * size - left, y * size - top
        a, b, c, d = left % SIDE, (left + 1) % SIDE, top % SIDE, (top + 1) % SIDE
        upper = fields[field, c, a] + (fields[field, c, b] - fields[field, c, a]) * across
        lower = fields[field, d, a] + (fields[field, d, b] - fields[field, d, a]) * across
        total += upper + (lower - upper) * down
    return total * math.sqrt(0.5)


@kernel
def _nearness(rays: Rays, point: Vec3, way: Vec3, reach_m: float) -> float:
    return 1.0 - nearest(rays, point, way, reach_m)[1] / reach_m


@kernel
def _bake(rays: Rays, fields: Array, origin: Vec3, axes: Array, texel_m: float, out: Array) -> None:
    """Ground, grime and patches, at about unit variance, into a chart's (rows, columns, 4)."""
    across, upward, normal = row(axes, 0), row(axes, 1), row(axes, 2)
    steep = abs(normal[1]) < 0.7
    for line in range(out.shape[0]):
        for column in range(out.shape[1]):
            point = along(along(origin, across, column * texel_m), upward, line * texel_m)
            x, y = dot(point, across), dot(point, upward)
            x += 7.3 * dot(point, normal) if steep else 0.0  # or facing walls would match
            point = along(point, normal, LIFT_M)
            blotch = _stain(fields, 1, x, y)
            below = _nearness(rays, point, scale(upward, -1.0), SPLASH_M if steep else CORNER_M)
            above = _nearness(rays, point, upward, RUN_M if steep else CORNER_M)
            corner = max(below, 1.0 - (1.0 - above) * RUN_M / CORNER_M if steep else above) ** 2
            for side in (-1.0, 1.0):
                corner += (1 - corner) * _nearness(rays, point, scale(across, side), CORNER_M) ** 2
            grime = 0.75 * blotch + corner * max(2.6 + 1.1 * blotch, 0.5) - 0.3
            if steep:
                streak = _stain(fields, 2, x, y)
                grime += 0.35 * streak + 1.7 * above * max(streak + 0.3, 0.0)
            out[line, column, GROUND] = _stain(fields, 0, x, y)
            out[line, column, GRIME] = grime
            out[line, column, PATCH] = _stain(fields, 3, x, y)


@kernel
def _mark_edge(start: Vec3, end: Vec3, texel_m: float, out: Array) -> None:
    """Distances from a piece of edge, in a chart's plane. Beyond the face they are negative, so
    that filtering finds the edge between two texels."""
    way, length = unit(sub(end, start)), math.sqrt(dot(sub(end, start), sub(end, start)))
    low = (min(start[0], end[0]) - EDGE_M) / texel_m, (min(start[1], end[1]) - EDGE_M) / texel_m
    high = (max(start[0], end[0]) + EDGE_M) / texel_m, (max(start[1], end[1]) + EDGE_M) / texel_m
    for line in range(max(int(low[1]), 0), min(int(high[1]) + 2, out.shape[0])):
        for column in range(max(int(low[0]), 0), min(int(high[0]) + 2, out.shape[1])):
            offset = sub((column * texel_m, line * texel_m, 0.0), start)
            inward = way[0] * offset[1] - way[1] * offset[0]
            beyond = max(-dot(offset, way), dot(offset, way) - length, 0.0)
            distance = math.sqrt(inward * inward + beyond * beyond)
            if distance < abs(out[line, column, EDGE]):
                out[line, column, EDGE] = -distance if inward < 0 and beyond < texel_m else distance


@kernel
def _mark_edges(
    rays: Rays, borders: Array, origin: Vec3, axes: Array, texel_m: float, out: Array
) -> None:
    """An edge stands free where a ray can pass over it and then drop."""
    across, upward, normal = row(axes, 0), row(axes, 1), row(axes, 2)
    for edge in range(len(borders)):
        first, span = row(borders, edge), sub(row(borders, edge, 3), row(borders, edge))
        pieces = int(math.sqrt(dot(span, span)) / PIECE_M) + 1
        outward = unit(sub(scale(across, dot(span, upward)), scale(upward, dot(span, across))))
        for piece in range(pieces):
            middle = along(along(first, span, (piece + 0.5) / pieces), normal, LIFT_M)
            if blocked(rays, along(middle, outward, -LIFT_M), outward, 2 * LIFT_M) or blocked(
                rays, along(middle, outward, LIFT_M), scale(normal, -1.0), 2 * LIFT_M
            ):
                continue
            start = sub(along(first, span, piece / pieces), origin)
            end = along(start, span, 1.0 / pieces)
            _mark_edge(
                (dot(start, across), dot(start, upward), 0.0),
                (dot(end, across), dot(end, upward), 0.0), texel_m, out,
            )  # fmt: skip


def _as_bytes(values: Array) -> Array:
    """The ground and the patches are spread evenly, so that a level floods just its share."""
    ground, grime, edge, patch = np.moveaxis(values, -1, 0)
    shares = 255 * special.ndtr(ground), 255 * special.ndtr(patch)
    channels = shares[0], MEAN_GRIME + 42 * grime, 128 + edge * (127 / EDGE_M), shares[1]
    return np.stack([np.round(values).clip(0, 255).astype(np.uint8) for values in channels], -1)


_fields = lru_cache(1)(stains)


@lru_cache(1)
def plain_stains(seed: int) -> Array:
    """A (256, 256, 4) tile of bytes, for what has no chart."""
    ground, grime, _, patch = _fields(seed)
    return _as_bytes(np.dstack([ground, grime, np.full_like(ground, EDGE_M), patch]))


def weathering(
    rays: Rays, charts: Charts, seed: int,
    each: Callable[[Callable[[Chart], None], Iterable[Chart]], object] = run_all,
) -> Array:  # fmt: skip
    """The charts' (S, S, 4) atlas of bytes. `each` has a job done for every chart."""
    fields = _fields(seed)
    atlas = np.zeros((charts.side, charts.side, 4), np.float32)
    atlas[..., EDGE] = EDGE_M

    def bake(chart: Chart) -> None:
        place = np.s_[chart.top : chart.top + chart.rows, chart.left : chart.left + chart.columns]
        out = atlas[place].copy()
        frame = as_vec3(chart.origin), chart.axes, chart.texel_m
        _bake(rays, fields, *frame, out)
        _mark_edges(rays, np.ascontiguousarray(chart.borders).reshape(-1, 6), *frame, out)
        atlas[place] = out

    each(bake, charts.charts)
    return _as_bytes(atlas)
