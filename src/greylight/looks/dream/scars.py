"""Bullet marks, darkened into a dreamt picture. The model never sees them, so none can fade."""

import math

import numpy as np

from greylight.arrays import Array
from greylight.kernels import kernel
from greylight.light.vectors import along, dot, row, sub
from greylight.looks.dream.casting import Lens, ray_through
from greylight.looks.dream.guide import Guide, to_screen
from greylight.render.marks import RADIUS_M
from greylight.scene.poses import Poses
from greylight.world import marks

HOLE_KEEPS = 0.12  # of the light, at a mark's middle
NEAR_M = 0.1


@kernel
def _scorch(places: Array, lens: Lens, matrix: Array, depth: Array, kept: Array) -> None:
    height, width = depth.shape
    pixel_m = math.sqrt(dot(lens.across, lens.across))  # a metre ahead
    for index in range(len(places)):
        offset = sub(row(places, index), lens.eye)
        far = dot(row(matrix, 2), offset)
        if far < NEAR_M:
            continue
        across, down = dot(row(matrix, 0), offset) / far, dot(row(matrix, 1), offset) / far
        radius_m = max(RADIUS_M, pixel_m * far)  # a far one is spread over a pixel, and fainter
        reach, strength = 1.5 * radius_m / (pixel_m * far), (RADIUS_M / radius_m) ** 2
        for y in range(int(max(down - reach, 0.0)), int(min(down + reach + 1, height))):
            for x in range(int(max(across - reach, 0.0)), int(min(across + reach + 1, width))):
                way = ray_through(lens, x + 0.5, y + 0.5)
                apart = along(offset, way, -np.float64(depth[y, x]))
                share = min(max(1.6 - 1.6 * math.sqrt(dot(apart, apart)) / radius_m, 0.0), 1.0)
                kept[y, x] = min(kept[y, x], 1 - (1 - HOLE_KEEPS) * share * strength)


class Scars:
    def __init__(self) -> None:
        self._latest: tuple[object, object, Array] = (), None, np.zeros((0, 3))

    def over(self, picture: Array, guide: Guide, pages: tuple[bytes, ...], poses: Poses) -> Array:
        """From the model's (H, W, 4) to (H, W, 3). Cards stay in front."""
        if not pages:
            return picture[..., :3]
        if self._latest[0] is not pages or self._latest[1] != (poses.moved, poses.gone):
            places = marks.shown(pages, poses.shifts(), poses.gone)["position"]
            self._latest = pages, (poses.moved, poses.gone), np.ascontiguousarray(places)
        kept = np.ones(picture.shape[:2], np.float32)
        _scorch(self._latest[2], guide.lens, to_screen(guide.lens), guide.canvas.depth, kept)
        return picture[..., :3] * (kept + (1 - kept) * picture[..., 3])[..., None]
