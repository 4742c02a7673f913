"""Earlier frames, moved to where their surfaces are in this one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import kernel
from greylight.light.vectors import along, dot, row, sub
from greylight.looks.dream.casting import SKY, Lens, ray_through
from greylight.looks.dream.guide import Guide, to_screen

COVERED = 0.05  # a pixel with more of a card over it tells nothing of the surface behind


class Past(NamedTuple):
    picture: Array  # (H, W, 4) float32: sRGB from 0 to 1, and how much of it cards cover
    stamps: Array
    eye: Vec3
    matrix: Array  # `to_screen`


def past_of(guide: Guide, picture: Array) -> Past:
    return Past(picture, guide.canvas.stamps, guide.lens.eye, to_screen(guide.lens))


@kernel
def _reproject(past: Past, lens: Lens, depth: Array, stamps: Array, out: Array, start: int) -> None:
    height, width = past.stamps.shape
    picture, moved = past.picture, sub(lens.eye, past.eye)
    for y in range(len(depth)):
        for x in range(depth.shape[1]):
            stamp = stamps[y, x]
            point = along(moved, ray_through(lens, x + 0.5, y + 0.5), np.float64(depth[y, x]))
            far = dot(row(past.matrix, 2), point)
            if stamp == SKY or far < 1e-3:
                continue
            across = dot(row(past.matrix, 0), point) / far
            down = dot(row(past.matrix, 1), point) / far
            if not (0.0 <= across < width and 0.0 <= down < height):
                continue
            left, top = int(across + 0.5) - 1, int(down + 0.5) - 1
            red = green = blue = total = 0.0
            for line in range(max(top, 0), min(top + 2, height)):
                for column in range(max(left, 0), min(left + 2, width)):
                    if past.stamps[line, column] == stamp and picture[line, column, 3] < COVERED:
                        share = (1 - abs(column + 0.5 - across)) * (1 - abs(line + 0.5 - down))
                        red += share * picture[line, column, 0]
                        green += share * picture[line, column, 1]
                        blue += share * picture[line, column, 2]
                        total += share
            if total > 0.5:
                out[y, x, start], out[y, x, start + 1] = red / total, green / total
                out[y, x, start + 2], out[y, x, start + 3] = blue / total, 1.0


def reprojected(guide: Guide, pasts: Sequence[Past], length: int) -> Array:
    """(H, W, 4 × length): for each frame, newest first, its colour and 1, or zeros if unseen."""
    canvas = guide.canvas
    history = np.zeros((*canvas.depth.shape, 4 * length), np.float32)
    for age, past in zip(range(length), reversed(pasts), strict=False):
        _reproject(past, guide.lens, canvas.depth, canvas.stamps, history, 4 * age)
    return history
