"""Two traces that need only a frame: light from the discs around it, and occlusion on screen."""

import math

import numpy as np

from greylight.arrays import Array
from greylight.kernels import kernel
from greylight.light.vectors import along, dot, row, sub
from greylight.looks.enhance.surroundings import AREA, LIGHT, NORMAL, SKY

NEAR = 0.3  # typical depths. Discs within this are likely to hide those beyond
# Columns that `from_discs` fills: near light and its cover, far light and its cover, the sky's.
NEAR_LIGHT, NEAR_COVER, FAR_LIGHT, FAR_COVER, SKY_COVER, GATHERED = 0, 3, 4, 7, 8, 9
REACHES = (2.0, 5.0, 14.0)  # of the occlusion rings, in points of the grid
TAPS = 16
_ANGLES = np.arange(TAPS // 2) * 2.399963  # the golden angle; each tap has one opposite to it
_HALF = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], -1) * np.linspace(0.4, 1, TAPS // 2)[:, None]
_SPIRAL = np.concatenate([_HALF, -_HALF])


@kernel
def from_discs(position: Array, normal: Array, discs: Array, near: float, out: Array) -> None:
    """Each disc's form factor times its light. All in float32, so the inner loop is vectorised."""
    zero, pi, near2 = np.float32(0), np.float32(math.pi), np.float32(near * near)
    tiny = np.float32(1e-6) * near2
    for index in range(len(position)):
        px, py, pz = position[index, 0], position[index, 1], position[index, 2]
        nx, ny, nz = normal[index, 0], normal[index, 1], normal[index, 2]
        r = g = b = cover = near_r = near_g = near_b = near_cover = sky = zero
        for disc in range(discs.shape[1] if pz > 0 else 0):
            x, y, z = discs[0, disc] - px, discs[1, disc] - py, discs[2, disc] - pz
            squared, area = x * x + y * y + z * z + tiny, discs[AREA, disc]
            leaving = x * discs[NORMAL, disc] + y * discs[NORMAL + 1, disc]
            leaving = max(-leaving - z * discs[NORMAL + 2, disc], zero)
            share = max(x * nx + y * ny + z * nz, zero) * leaving / squared
            share *= area / (pi * squared + area)
            close = share * near2 / (near2 + squared)
            red, green, blue = discs[LIGHT, disc], discs[LIGHT + 1, disc], discs[LIGHT + 2, disc]
            r, g, b, cover = r + share * red, g + share * green, b + share * blue, cover + share
            near_r, near_g = near_r + close * red, near_g + close * green
            near_b, near_cover = near_b + close * blue, near_cover + close
            sky += share * discs[SKY, disc]
        out[index, 0], out[index, 1], out[index, 2] = near_r, near_g, near_b
        out[index, 4], out[index, 5], out[index, 6] = r - near_r, g - near_g, b - near_b
        out[index, NEAR_COVER], out[index, FAR_COVER] = near_cover, cover - near_cover
        out[index, SKY_COVER] = sky


@kernel
def on_screen(
    position: Array, normal: Array, light: Array, columns: int, pitch: float, first: int, out: Array
) -> None:
    """For each ring, how much stands over a point; then the light of what does, in the middle one.

    `pitch` is the distance between points, one unit ahead. `out` is (N, 6), from point `first`.
    """
    rows = len(position) // columns
    for place in range(len(out)):
        index = first + place
        here, facing = row(position, index), row(normal, index)
        if here[2] <= 0.0:
            continue
        y, x = divmod(index, columns)
        for ring in range(len(REACHES)):
            reach, total, lent = REACHES[ring], 0.0, (0.0, 0.0, 0.0)
            limit = (3.0 * reach * pitch * here[2]) ** 2
            for tap in range(TAPS):
                column = min(max(int(x + 0.5 + _SPIRAL[tap, 0] * reach), 0), columns - 1)
                other = min(max(int(y + 0.5 + _SPIRAL[tap, 1] * reach), 0), rows - 1)
                other = other * columns + column
                offset = sub(row(position, other), here)
                squared, above = dot(offset, offset), dot(offset, facing) - 0.003 * here[2]
                if above > 0.0 and squared < limit and position[other, 2] > 0.0:
                    weight = (1.0 - squared / limit) * above * above / squared * (2.0 / TAPS)
                    total, lent = total + weight, along(lent, row(light, other), weight)
            out[place, ring] = total
            if ring == 1:
                out[place, 3], out[place, 4], out[place, 5] = lent
