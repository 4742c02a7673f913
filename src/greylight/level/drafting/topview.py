"""An imported model from above, with its roofs off: a picture, and the heights that it shows."""

import io
import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from greylight.arrays import Array
from greylight.geometry.batches import face_normals
from greylight.geometry.bvh import Bvh
from greylight.level.value import Level, merged

SIDE = 2_048  # of the picture, at most; walls are drawn at this size
_SAMPLES = 768  # of the floors along the longer side: each costs a ray for every storey
_LAYERS = 24  # surfaces one above another that are looked through
# Not round numbers: models are built to those, and rounding would then speckle the picture.
_HEADROOM_M = 1.53  # less is a crawl space, a shelf or the inside of a slab
_FLAT = 0.5  # of a normal's y: steeper than 60 degrees is no floor
_UPRIGHT = 0.25  # of a normal's y: less is a wall
_SKIN_M = 0.002
_CUT_M = 1.23  # above the floor: a wall is what a plan cut at this height meets
_KERB_M = 0.09  # a lower face only gets a faint line
_SPECK = 0.25  # of the whole model's width
_LOW, _HIGH = np.array([44, 56, 74]), np.array([132, 152, 172])
_WALL, _KERB = (236, 240, 245, 255), (176, 190, 206, 255)
_DOWN = np.array([0.0, -1.0, 0.0])


class TopView:
    """Of the source's fixed parts. Doors and lifts are entities, which the page draws."""

    def __init__(self, source: Level) -> None:
        bodies = {entity.id for entity in source.entities}
        fixed = [node for node in source.nodes if node.id not in bodies and not node.fixture]
        solid = [node for node in fixed if node.solid]
        shown = [node for node in solid if node.visible] or solid or fixed or list(source.nodes)
        self._positions, self._triangles = merged(shown)
        self._shown = Bvh(self._positions, self._triangles)
        self.solid = Bvh(*merged(solid)) if solid and solid != shown else self._shown
        corners = self._positions[self._triangles]
        normals = face_normals(corners)
        under = normals[:, 1] < -np.hypot(normals[:, 0], normals[:, 2])
        self._undersides = Bvh(self._positions, self._triangles[under]) if under.any() else None
        self.bounds = _framed(corners[:, :, ::2])
        self.heights = float(corners[:, :, 1].min()), float(corners[:, :, 1].max())

    def floors(self, points: Array, below: float | None = None) -> Array:
        """For (N, 2) points the highest floor with something over it, else the top; NaN for none.

        So a roof never hides a room. Nothing above `below` counts as a floor.
        """
        count, most = len(points), math.inf if below is None else below
        origins = np.column_stack([points[:, 0], np.full(count, self.heights[1] + 1), points[:, 1]])
        indoors, top, bottom = np.full((3, count), np.nan)
        over, left = np.full(count, math.inf), np.arange(count)
        under_a_top = np.zeros(count, bool)
        for _ in range(_LAYERS):
            hits = self._shown.cast(origins, _DOWN)
            met = np.isfinite(hits.distance)
            left, origins, upward = left[met], origins[met], hits.normal[met, 1]
            origins[:, 1] -= hits.distance[met]
            y, room = origins[:, 1], over[left] - origins[:, 1]
            is_floor = (upward > _FLAT) & (y <= most) & (room >= _HEADROOM_M)
            first = is_floor & np.isnan(top[left])
            top[left[first]] = y[first]
            is_lower = (y <= most) & (np.isnan(bottom[left]) | (below is None))
            bottom[left[is_lower]] = y[is_lower]
            found = is_floor & np.isfinite(room)
            if self._undersides and (doubted := found & under_a_top[left]).any():
                # That top is a roof with no underside, or else a block's that stands on this floor.
                base = self._undersides.cast(origins[doubted] - _SKIN_M * _DOWN, _DOWN)
                found[doubted] = np.isinf(base.distance) | (over[left[doubted]] > most)
            indoors[left[found]] = y[found]
            over[left], under_a_top[left] = y, upward > 0
            left, origins = left[~found], origins[~found] + _SKIN_M * _DOWN
            if not len(left):
                break
        # A floor that was wound upside down is still the last thing that a ray meets.
        return np.where(np.isnan(indoors), np.where(np.isnan(top), bottom, top), indoors)

    def png(self, below: float | None = None) -> bytes:
        x0, z0, x1, z1 = self.bounds
        longer = max(x1 - x0, z1 - z0)
        across, down = (max(2, round(_SAMPLES * side / longer)) for side in (x1 - x0, z1 - z0))
        xs = x0 + (np.arange(across) + 0.5) * (x1 - x0) / across
        zs = z0 + (np.arange(down) + 0.5) * (z1 - z0) / down
        points = np.stack(np.meshgrid(xs, zs), axis=-1).reshape(-1, 2)
        floors = self.floors(points, below).reshape(down, across)
        size = round(across * SIDE / _SAMPLES), round(down * SIDE / _SAMPLES)
        image = Image.fromarray(_shaded(floors)).resize(size, Image.Resampling.BILINEAR)
        pen = ImageDraw.Draw(image)
        for (color, width), lines in zip(
            ((_KERB, 1), (_WALL, 3)), self._lines(floors), strict=True
        ):
            for line in (lines * (*size, *size)).tolist():
                pen.line(line, color, width)
        file = io.BytesIO()
        image.save(file, "PNG", compress_level=1)
        return file.getvalue()

    def _lines(self, floors: Array) -> Sequence[Array]:
        """Kerbs, then walls: each (N, 4), as shares of the picture."""
        corners = self._positions[self._triangles]
        normals = face_normals(corners)
        flat = np.hypot(normals[:, 0], normals[:, 2])
        is_upright = np.abs(normals[:, 1]) < _UPRIGHT * flat
        corners, facing = corners[is_upright], normals[is_upright][:, ::2] / flat[is_upright, None]
        along = corners[:, :, 0] * facing[:, 1:] - corners[:, :, 2] * facing[:, :1]
        rows = np.arange(len(corners))
        start, end = (corners[rows, at][:, ::2] for at in (along.argmin(1), along.argmax(1)))

        origin, span = np.array(self.bounds[:2]), np.subtract(self.bounds[2:], self.bounds[:2])
        cells = np.array(floors.shape[::-1])
        cell_m = float((span / cells).max())
        pieces = np.ceil(np.ptp(along, axis=1) / (4 * cell_m)).astype(int)  # a floor may change
        pieces = pieces.clip(0, _SAMPLES)
        face = np.repeat(rows, pieces)
        number = np.arange(len(face)) - np.repeat(np.cumsum(pieces) - pieces, pieces)
        step = (end - start)[face] / pieces[face, None]
        first = start[face] + step * number[:, None]
        middle = along.min(1)[face] + np.ptp(along, axis=1)[face] * (number + 0.5) / pieces[face]
        low, high = _span_at(along[face], corners[face, :, 1], middle)
        is_wall, is_kerb = np.zeros((2, len(face)), bool)
        for side in (1, -1):
            beside = first + step / 2 + facing[face] * (side * cell_m)
            column, row = ((beside - origin) / span * cells).astype(int).clip(0, cells - 1).T
            floor = floors[row, column]
            is_wall |= (low < floor + _CUT_M) & (high > floor + _CUT_M)
            is_kerb |= (low < floor + _KERB_M) & (high > floor + _KERB_M)
        lines = np.hstack([(first - origin) / span, (first + step - origin) / span]).round(4)
        return [np.unique(lines[kept], axis=0) for kept in (is_kerb & ~is_wall, is_wall)]


def _framed(corners: Array) -> tuple[float, float, float, float]:
    """Around (T, 3, 2) triangles, but not around a plain that would leave the rest a speck."""
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    detail = corners[np.ptp(corners, axis=1).max(axis=1) < _SPECK * (high - low).max()]
    if len(detail) > len(corners) / 2:
        least, most = detail.min(axis=(0, 1)), detail.max(axis=(0, 1))
        if (size := (most - least).max()) < _SPECK * (high - low).max():
            low, high = np.maximum(low, least - size / 4), np.minimum(high, most + size / 4)
    margin = 0.01 * (high - low).max() + 0.1
    x0, z0, x1, z1 = np.concatenate([low - margin, high + margin]).tolist()
    return x0, z0, x1, z1


def _span_at(along: Array, heights: Array, at: Array) -> tuple[Array, Array]:
    """How low and how high (N, 3) upright triangles are at one place, so that an arch is open."""
    run, rise = np.roll(along, 1, axis=1) - along, np.roll(heights, 1, axis=1) - heights
    share = np.divide(at[:, None] - along, run, out=np.full_like(run, -1), where=run != 0)
    crossed, there = (share >= 0) & (share <= 1), heights + share * rise
    return np.where(crossed, there, np.inf).min(1), np.where(crossed, there, -np.inf).max(1)


def _shaded(floors: Array) -> Array:
    """(H, W, 4) uint8. Lighter is higher, half by rank so that one deep pit flattens nothing."""
    there = ~np.isnan(floors)
    pixels = np.zeros((*floors.shape, 4), np.uint8)
    if there.any():
        heights = floors[there].round(2)
        ranked = np.sort(heights)
        rank = np.searchsorted(ranked, heights) + np.searchsorted(ranked, heights, "right")
        least, most = np.percentile(ranked, [2, 98])
        spread = ((heights - (least + most) / 2) / max(most - least, 2.0) + 0.5).clip(0, 1)
        share = (rank / (2 * len(ranked)) + spread) / 2
        pixels[there, :3] = _LOW + share[:, None] * (_HIGH - _LOW)
        pixels[there, 3] = 255
    return pixels
