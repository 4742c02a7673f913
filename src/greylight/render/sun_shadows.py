"""The sun's shadow map: up to three cascades, which follow the camera in a large level."""

from itertools import product

import numpy as np
import wgpu

from greylight.arrays import Array, Vec3
from greylight.render import device as gpu
from greylight.render.casting import Casters, Tile

SUN_TEXELS = 2048
CASCADE_HALF_EXTENTS_M = (16.0, 64.0, 256.0)  # a level that one nearly covers gets no wider ones
# Casters lean this many texels towards the sun, or it would seep in along the foot of a thin wall.
SUN_SLOPE_BIAS = 1.0
MOST_PATCHED = 12  # changes at once; with more, drawing the map anew is quicker


class SunShadows:
    def __init__(
        self, casters: Casters, bounds: Array, to_sun: Vec3, earlier: "SunShadows | None"
    ) -> None:
        self._casters = casters
        self._extents: list[float] = []
        self._fit(np.array(to_sun), bounds)
        self._centres: list[tuple[float, float] | None] = [None] * len(self._extents)
        self._tiles: dict[int, Tile] = {}
        self._edited: list[Array] = []
        self.map: wgpu.GPUTextureView
        if not earlier or len(earlier._extents) != len(self._extents):
            size = SUN_TEXELS * len(self._extents), SUN_TEXELS
            self.map = gpu.texture(size, gpu.DEPTH).create_view()
            return
        self.map = earlier.map
        if np.array_equal(self.axes, earlier.axes) and np.array_equal(self._box, earlier._box):
            self._centres, self._tiles = earlier._centres, earlier._tiles
            self._edited = [*earlier._edited, *casters.since(earlier._casters)]

    def _fit(self, to_sun: Array, bounds: Array) -> None:
        across = np.cross((0.0, 1.0, 0.0) if abs(to_sun[1]) < 0.99 else (1.0, 0.0, 0.0), to_sun)
        across /= np.linalg.norm(across)
        self.axes = np.array([across, np.cross(to_sun, across), to_sun])
        corners = np.array(list(product(*bounds.T))) @ self.axes.T
        self._box = np.array([corners.min(0) - 4.0, corners.max(0) + 4.0])
        self._whole_m = float(np.ptp(self._box[:, :2], axis=0).max()) / 2
        for extent in CASCADE_HALF_EXTENTS_M:
            self._extents.append(self._whole_m if self._whole_m < 1.5 * extent else extent)
            if self._extents[-1] == self._whole_m:
                break

    def fields(self, eye: Array) -> Array:
        """(5, 4): the view's `sun_across`, `sun_along` and `cascades`."""
        fields = np.zeros((5, 4))
        place, (low, high) = self.axes @ eye, self._box[:, 2]
        fields[:2, :3] = self.axes[:2]
        fields[:2, 3] = 1 / (high - low), (place[2] - low) / (high - low)
        for index in range(3):
            used = min(index, len(self._extents) - 1)
            centre = np.subtract(self._centres[used] or (0, 0), place[:2])
            fields[2 + index] = (*centre, 1 / self._extents[used], 1 / len(self._extents))
        return fields

    def update(self, changed: list[int], eye: Array, sunny: bool) -> None:
        boxes = [*self._edited, *(self._casters.sweeps[id_] for id_ in changed)]
        self._edited, patches = [], []
        if not sunny or len(boxes) > MOST_PATCHED:
            self._centres = [None] * len(self._extents)
        for index, extent in enumerate(self._extents if sunny else ()):  # else nothing reads it
            step = extent / 2  # a whole number of texels, so shadows hold still as it follows
            following = np.round(self.axes[:2] @ eye / step) * step
            x, y = self._box[:, :2].mean(0) if extent == self._whole_m else following
            stale, self._centres[index] = self._centres[index] != (x, y), (x, y)
            if stale:
                self._tiles[index] = self._tile(index, x, y)
            tile = self._tiles[index]
            areas = [tile.whole] if stale else [tile.covering(box) for box in boxes]
            patches += [self._casters.patch(tile, area) for area in areas if area]
        self._casters.draw(self.map, patches, SUN_SLOPE_BIAS)

    def _tile(self, index: int, x: float, y: float) -> Tile:
        extent, (low, high) = self._extents[index], self._box[:, 2]
        matrix = np.eye(4)
        matrix[:3] = np.column_stack([self.axes, (-x, -y, -low)])
        matrix[:3] /= np.array([[extent], [-extent], [high - low]])
        return Tile(matrix, index * SUN_TEXELS, 0, SUN_TEXELS)
