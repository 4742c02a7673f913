"""Falling rain, as lit streaks. A drop's place follows from its column and the tick."""

import math

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import kernel
from greylight.light.brdf import finish_of
from greylight.light.direct import FAR_M, quick_radiance
from greylight.light.doors import any_door
from greylight.light.embree import Rays, blocked
from greylight.light.stage import Stage, Switches
from greylight.light.vectors import add, along, dot, put, random, scale, sub, unit

COLUMN_M, COLUMNS = 0.4, 16  # to each side of the eye
PERIOD_M, FALL_TICKS = 6.0, 48  # a column has a drop in each such height, which falls 8 m a second
STREAK_M = 0.32
FALL = (0.08, -1.0, 0.04)
NEAREST_M = 0.7
GLINT = 0.11  # a streak's radiance, as a share of matte white's


@kernel
def _streaks(
    stage: Stage, now: Switches, shelter: Rays, eye: Vec3, ahead: Vec3, fallen: float,
    amount: float, out: Array,
) -> int:  # fmt: skip
    count, white, reach_m = 0, finish_of((1.0, 1.0, 1.0), 1.0, 0.0), COLUMN_M * COLUMNS
    east, south = math.floor(eye[0] / COLUMN_M), math.floor(eye[2] / COLUMN_M)
    for x in range(east - COLUMNS, east + COLUMNS + 1):
        for z in range(south - COLUMNS, south + COLUMNS + 1):
            stream = x * 1_000_003 + z
            if random(stream, 0) >= amount:
                continue
            phase = random(stream, 1) - fallen
            turn = math.floor((eye[1] + 1.0) / PERIOD_M - phase + 0.5)  # which of its drops is near
            stream = stream * 8191 + turn
            drop = (
                (x + random(stream, 2)) * COLUMN_M, (phase + turn) * PERIOD_M,
                (z + random(stream, 3)) * COLUMN_M,
            )  # fmt: skip
            offset = sub(drop, eye)
            distance = math.sqrt(dot(offset, offset))
            if not NEAREST_M < distance < reach_m or dot(offset, ahead) < 0.4 * distance:
                continue
            skyward = unit(scale(FALL, -1.0))
            if blocked(shelter, drop, skyward, FAR_M) or any_door(now.doors, drop, skyward, FAR_M):
                continue
            way = unit(offset)  # a drop throws light onwards, so it is lit from behind and above
            lit = add(
                quick_radiance(stage, now, drop, unit(add(way, (0.0, 0.7, 0.0))), white, way),
                add(stage.zenith, stage.horizon),
            )
            # A streak is drawn a pixel wide, so a far one is fainter.
            fade = GLINT * min(3.0 / distance, 1.5) * min(2.0 - 2.0 * distance / reach_m, 1.0)
            put(out, count, 0, offset)
            put(out, count, 3, scale(lit, 2.0 * fade))
            put(out, count + 1, 0, along(offset, FALL, -STREAK_M))
            count += 2
    return count


def rain_lines(
    stage: Stage, now: Switches, shelter: Rays, eye: Vec3, ahead: Vec3, tick: int, amount: float
) -> Array:
    """(2N, 6) float32: each streak's two ends, as a place from the eye and a radiance."""
    out = np.zeros((2 * (2 * COLUMNS + 1) ** 2, 6), np.float32)
    return out[: _streaks(stage, now, shelter, eye, ahead, tick / FALL_TICKS, amount, out)]
