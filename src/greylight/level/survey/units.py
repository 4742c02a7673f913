"""Warnings for a model that seems to be in other units, or lying on its side."""

import numpy as np

from greylight.arrays import Array
from greylight.geometry.batches import lengths
from greylight.level.importing.options import ImportOptions
from greylight.level.value import Level, Note

SAMPLED_TRIANGLES = 100_000
# Too large: as tall as a tower block, with nothing on it of a size that a person would use.
HUGE_HEIGHT_M, HUGE_WIDTH_M, HUGE_DETAIL_M = 80.0, 150.0, 8.0
INCH_HEIGHT = 200.0  # a level under 200 units tall has no headroom in centimetres
MILLIMETRE_HEIGHT, MILLIMETRE_DETAIL = 2_000.0, 400.0  # a storey, and coarse even so
# Too small: shaped like a floor plan and finely detailed, but lower than a player.
TINY_HEIGHT_M, TINY_DETAIL_M, TINY_TRIANGLES = 1.8, 0.15, 100
SMALLEST_LEVEL_M = 8.0
# On its side: much taller than it is deep. The taller it is, the less it takes to be odd.
ON_SIDE = ((5.0, 1.9), (12.0, 1.4))  # metres of height, and height over depth
_UNITS = {0.01: " for centimetres", 0.001: " for millimetres", 0.0254: " for inches"}


def check_units(level: Level, options: ImportOptions) -> list[Note]:
    if not len(level.triangles):
        return []
    size = np.ptp(level.vertices, axis=0)
    corners = level.vertices[level.triangles[:: len(level.triangles) // SAMPLED_TRIANGLES + 1]]
    edges = np.roll(corners, -1, axis=1) - corners
    detail_m = float(np.quantile(lengths(edges).max(axis=1), 0.25, method="lower"))
    style = ",.0f" if size.max() >= 100 else ".3g"
    measures = f"It measures {' × '.join(format(side, style) for side in size)} m"
    warnings = []
    if _is_on_its_side(size, np.cross(edges[:, 0], edges[:, 1])):
        other = "y" if options.up == "z" else "z"
        warnings.append(f"{measures} and seems to lie on its side. Try --up {other}.")
        size = size[[0, 2, 1]]
    if factors := _better_scales(size, detail_m, len(level.triangles)):
        scales = ((options.scale or 1.0) * factor for factor in factors)
        flags = ", or ".join(f"--scale {scale:g}{_UNITS.get(scale, '')}" for scale in scales)
        seems = "small" if factors[0] > 1 else "large"
        warnings.append(f"{measures}, which seems too {seems}. Try {flags}.")
    return [Note("warning", text) for text in warnings]


def _is_on_its_side(size: Array, normals: Array) -> bool:
    """Levels are wider than tall, and their floors outweigh the walls that face any one way."""
    width, height, depth = size
    if not any(height >= least and min(width, height) >= ratio * depth for least, ratio in ON_SIDE):
        return False
    facing = np.abs(normals) > 0.9 * lengths(normals)[:, None]
    _, as_floors, as_walls = np.cumsum(np.abs(normals) * facing, axis=0)[-1]
    return bool(as_walls > as_floors)


def _better_scales(size: Array, detail_m: float, triangles: int) -> list[float]:
    """Factors to try, the likeliest first."""
    height, (narrow, wide) = size[1], sorted(size[::2])
    if height >= HUGE_HEIGHT_M and wide >= HUGE_WIDTH_M and detail_m >= HUGE_DETAIL_M:
        if height >= MILLIMETRE_HEIGHT and detail_m >= MILLIMETRE_DETAIL:
            return [0.001, 0.01]
        return [0.0254 if height < INCH_HEIGHT else 0.01]
    plan_like = 0 < 1.5 * height < narrow and triangles >= TINY_TRIANGLES
    if (
        plan_like
        and height < TINY_HEIGHT_M
        and detail_m < TINY_DETAIL_M
        and wide < SMALLEST_LEVEL_M
    ):
        return [next((f for f in (10.0, 100.0) if wide * f >= 2 * SMALLEST_LEVEL_M), 1000.0)]
    return []
