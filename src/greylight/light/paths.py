"""What the path tracers of probes and of lightmaps share: their dice, weights and bounces."""

import math

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import kernel
from greylight.light.direct import HIDDEN_ODDS
from greylight.light.reach import cell_of
from greylight.light.stage import COLOR, NORMAL, ROUGHNESS, Stage
from greylight.light.vectors import (
    along,
    cosine_direction,
    dot,
    mean,
    random,
    row,
    scale,
    sub,
)
from greylight.scene.lamps import LAMPS_PER_CELL, POSITION, POWER

LAMP_PATHS = 256
MOST_BOUNCES = 12
GOLDEN = (math.sqrt(5.0) - 1.0) / 2.0
DRAWS_PER_BOUNCE = 5
# Square roots of primes: multiples of them fill [0, 1) evenly, and independently of each other.
_STRIDES = np.sqrt([n for n in range(7, 400) if all(n % d for d in range(2, n))]) % 1.0


@kernel
def density(rays: float, normal: Vec3, way: Vec3, distance: float) -> float:
    """Hits per square metre from rays sent evenly in all directions."""
    return rays * abs(dot(normal, way)) / (4.0 * math.pi * max(distance * distance, 1e-6))


@kernel
def matte_surface(stage: Stage, face: int, way: Vec3) -> tuple[Vec3, Vec3]:
    """A face's normal, against the ray, and all the light that it returns, counted as matte."""
    normal = row(stage.faces, face, NORMAL)
    roughness, metallic, _ = row(stage.faces, face, ROUGHNESS)
    gloss = min(4.0 * (1.0 - roughness), 1.0) * (1.0 - metallic) * (0.085 - 0.06 * roughness)
    color = along(row(stage.faces, face, COLOR), (1.0, 1.0, 1.0), gloss)
    return (scale(normal, -1.0) if dot(normal, way) > 0.0 else normal), color


@kernel
def even_random(stream: int, path: int, draw: int) -> float:
    """Like `random`, but each draw is spread evenly over a point's paths."""
    return float((random(stream, draw + 2) + path * _STRIDES[draw]) % 1.0)


@kernel
def share_lamp_paths(stage: Stage, point: Vec3, lamp_paths: Array) -> None:
    """Divide LAMP_PATHS among the lamps, by how bright each is at a point, and if in sight."""
    for lamp in range(len(stage.lamps)):
        offset = sub(row(stage.lamps, lamp, POSITION), point)
        brightness = mean(row(stage.lamps, lamp, POWER)) / (dot(offset, offset) + 4.0)
        lamp_paths[lamp + 1] = HIDDEN_ODDS * brightness
    cell, total = cell_of(stage.grid, point), 1e-30
    for place in range(LAMPS_PER_CELL):
        lamp_paths[stage.grid.lists[cell, place]] /= HIDDEN_ODDS
    for source in range(len(lamp_paths)):
        total += lamp_paths[source]
    for source in range(len(lamp_paths)):
        lamp_paths[source] = math.floor(LAMP_PATHS * lamp_paths[source] / total + 0.5)


@kernel
def onward(
    carried: Vec3, normal: Vec3, stream: int, path: int, step: int, hardiness: float
) -> tuple[Vec3, Vec3]:
    """What a path carries on from a bounce, which is nothing once roulette ends it, and its way."""
    draw = step * DRAWS_PER_BOUNCE
    survival = min(1.0, hardiness * max(carried[0], carried[1], carried[2]))
    if even_random(stream, path, draw + 2) >= survival:
        return (0.0, 0.0, 0.0), normal
    u, v = even_random(stream, path, draw + 3), even_random(stream, path, draw + 4)
    return scale(carried, 1.0 / survival), cosine_direction(normal, u, v)
