"""Path tracing the bounce and sky light on a spot, by the source that it came from.

As for a probe, paths start from the spot and from the lamps, and the balance heuristic shares every
path between the two. From the spot alone, the bright patch beside a lamp would leave blotches.
"""

import math

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import kernel
from greylight.light.baking.spots import Spots
from greylight.light.direct import FAR_M, LIFT_M, choose_source, sky_radiance
from greylight.light.embree import blocked, nearest
from greylight.light.paths import (
    DRAWS_PER_BOUNCE,
    GOLDEN,
    LAMP_PATHS,
    MOST_BOUNCES,
    density,
    even_random,
    matte_surface,
    onward,
    share_lamp_paths,
)
from greylight.light.sight import NEAREST_M2, cone
from greylight.light.stage import EMITTED, Stage
from greylight.light.vectors import (
    along,
    cosine_direction,
    dot,
    mean,
    mul,
    on_sphere,
    put,
    random,
    row,
    scale,
    sub,
)
from greylight.scene.lamps import POSITION, POWER

LAMP_SHARE = 0.5  # paths from the lamps, for each from the spot
HARDINESS = 1.5  # more than a probe's: a texel shows its noise


@kernel
def _add(lux: Array, source: int, light: Vec3, share: float) -> None:
    put(lux, source, 0, along(row(lux, source), light, share))


@kernel
def _from_spot(
    stage: Stage, lux: Array, sent: Array, spot: Vec3, facing: Vec3, way: Vec3, stream: int,
    path: int,
) -> None:  # fmt: skip
    """`sent` is how many paths leave the spot, and then each lamp."""
    point, carried, ours, flown, paths = spot, (1.0, 1.0, 1.0), -1.0, 0.0, sent[0]
    for step in range(MOST_BOUNCES):
        face, distance = nearest(stage.rays, point, way, FAR_M)
        if face < 0:
            _add(lux, 0, mul(carried, sky_radiance(stage, way)), math.pi / paths)
            return
        normal, color = matte_surface(stage, face, way)
        _add(lux, 0, mul(carried, row(stage.faces, face, EMITTED)), math.pi / paths)
        if ours < 0.0:
            ours = density(4.0 * paths * abs(dot(facing, way)), normal, way, distance)
        flown += distance
        point = along(along(point, way, distance), normal, LIFT_M + 2e-6 * flown)
        carried, chance = (
            mul(carried, color),
            even_random(stream, path, step * DRAWS_PER_BOUNCE + 1),
        )
        source, light, to_source, source_m = choose_source(stage, point, normal, chance)
        if source >= 0:
            theirs = density(sent[source], normal, to_source, source_m) if source else 0.0
            _add(lux, source, mul(carried, light), ours / (ours + theirs + 1e-30) / paths)
        carried, way = onward(carried, normal, stream, path, step, HARDINESS)
        if mean(carried) <= 0.0:
            return


@kernel
def _from_lamp(
    stage: Stage, lux: Array, sent: Array, spot: Vec3, facing: Vec3, way: Vec3, stream: int,
    path: int, lamp: int,
) -> None:  # fmt: skip
    point, carried, theirs = row(stage.lamps, lamp, POSITION), (1.0, 1.0, 1.0), -1.0
    light = scale(row(stage.lamps, lamp, POWER), cone(stage.lamps, lamp, way))
    for step in range(MOST_BOUNCES if mean(light) > 0.0 else 0):
        face, distance = nearest(stage.rays, point, way, FAR_M)
        if face < 0:
            return
        normal, color = matte_surface(stage, face, way)
        if theirs < 0.0:
            theirs = density(sent[lamp + 1], normal, way, distance)
            light = scale(light, -dot(normal, way) / max(distance * distance, NEAREST_M2))
        point, carried = along(along(point, way, distance), normal, LIFT_M), mul(carried, color)
        offset = sub(point, spot)
        distance = math.sqrt(dot(offset, offset)) + 1e-9
        back = scale(offset, 1.0 / distance)
        faced = dot(normal, back) < 0.0 and dot(facing, back) > 0.0
        if faced and not blocked(stage.rays, spot, back, distance):
            ours = density(4.0 * sent[0] * dot(facing, back), normal, back, distance)
            _add(lux, lamp + 1, mul(carried, light), ours / (ours + theirs + 1e-30) / sent[0])
        carried, way = onward(carried, normal, stream, path, step, HARDINESS)
        if mean(carried) <= 0.0:
            return


@kernel
def gather(stage: Stage, spots: Spots, paths: int, first: int, sent: Array, lux: Array) -> None:
    """Into (N, 1 + L, 3) zeros: daylight and what glows, then each lamp. `sent` is (1 + L,) room
    to work in, and `first` the first spot's random stream."""
    for index in range(len(lux)):
        spot, facing, own = row(spots.points, index), row(spots.normals, index), lux[index]
        plane, stream = row(spots.planes, index), (first + index) * 1_000_003
        sent[0] = 0.0
        share_lamp_paths(stage, spot, sent)
        for source in range(len(sent)):
            sent[source] = np.floor(sent[source] * (LAMP_SHARE * paths / LAMP_PATHS) + 0.5)
        sent[0] = paths
        rise, turn = random(stream, 0), random(stream, 1)
        for path in range(paths):
            way = cosine_direction(facing, (path + rise) / paths, (turn + path * GOLDEN) % 1.0)
            way = along(way, plane, -2.0 * min(dot(way, plane), 0.0))  # a smooth normal leans
            _from_spot(stage, own, sent, spot, facing, way, stream, path)
        for lamp in range(len(stage.lamps)):
            count = int(sent[lamp + 1])
            for path in range(count):
                way = on_sphere((path + turn) / count, (rise + path * GOLDEN) % 1.0)
                _from_lamp(stage, own, sent, spot, facing, way, stream + 1 + lamp, path, lamp)
