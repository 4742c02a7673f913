"""One reflected ray for each glossy point of a view.

Rays fan out over the surface's specular lobe in a pattern that repeats every 4 × 4 points, so any
such block holds an even sample of the lobe, and on a smooth surface all are the mirror ray.
"""

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import kernel
from greylight.light import doors
from greylight.light import stage as faces
from greylight.light.brdf import finish_of, lobe_albedo, visible_facet
from greylight.light.direct import FAR_M, LIFT_M, quick_radiance, sky_radiance
from greylight.light.embree import nearest
from greylight.light.paths import GOLDEN
from greylight.light.stage import Stage, Switches
from greylight.light.vectors import add, along, dot, mean, put, row, scale, sub, unit
from greylight.scene.samples import Samples

MIRROR_BELOW = 0.5  # roughness; above it a non-metal reflects too little to be worth a ray
LOBE_SHARE = 0.85  # the far tail is left to the probes: one ray in it would only sparkle
LEAST_ROUGHNESS = 0.33  # of what a ray hits: a sharper highlight would flicker between rays
SKY_M = 1000.0
_ORDER = np.array(
    [0, 9, 2, 11, 14, 7, 12, 5, 3, 10, 1, 8, 13, 4, 15, 6]
)  # each 2 × 2 spans the lobe


def traced(points: Samples) -> Array:
    """Which points get a ray."""
    return (points.range > 0) & ((points.roughness < MIRROR_BELOW) | (points.metallic > 0.5))


@kernel
def reflected(to_eye: Vec3, facet: Vec3, plane: Vec3) -> Vec3:
    """The mirror direction, kept above the true surface however the facet tilts."""
    way = along(scale(to_eye, -1.0), facet, 2.0 * dot(to_eye, facet))
    return unit(along(way, plane, max(0.02 - dot(way, plane), 0.0)))


@kernel
def trace_mirrors(
    stage: Stage,
    now: Switches,
    points: Samples,
    chosen: Array,
    width: int,
    eye: Vec3,
    mirror: Array,
    hits: Samples,
) -> None:
    """Follow the `chosen` points' rays. What each finds goes in `hits`, for its bounce."""
    for ray in range(len(chosen)):
        index = chosen[ray]
        range_m, plane = points.range[index], row(points.plane, index)
        start = along(row(points.position, index), plane, LIFT_M + 1e-3 * range_m)
        turn = _ORDER[(index // width & 3) * 4 + (index % width & 3)]
        to_eye, alpha = unit(sub(eye, start)), np.float64(points.roughness[index]) ** 2
        tilt = LOBE_SHARE * (turn + 0.5) / 16
        way = reflected(
            to_eye,
            visible_facet(alpha, row(points.normal, index), to_eye, tilt, turn * GOLDEN),
            plane,
        )
        face, distance = nearest(stage.rays, start, way, FAR_M)
        door, distance, normal = doors.first_door(now.doors, start, way, distance, 0)
        roughness, metallic, emitted = 1.0, 0.0, (0.0, 0.0, 0.0)
        if door >= 0:
            color = row(now.doors, door, doors.ALBEDO)
        elif face >= 0:
            color, emitted = (
                row(stage.faces, face, faces.COLOR),
                row(stage.faces, face, faces.EMITTED),
            )
            roughness, metallic, _ = row(stage.faces, face, faces.ROUGHNESS)
            normal = row(stage.faces, face, faces.NORMAL)
            normal = scale(normal, -1.0) if dot(normal, way) > 0.0 else normal
        else:
            put(mirror, ray, 0, sky_radiance(stage, way))
            mirror[ray, 3] = SKY_M
            continue
        hit, back = along(along(start, way, distance), normal, LIFT_M), scale(way, -1.0)
        finish = finish_of(color, max(roughness, LEAST_ROUGHNESS), metallic)
        put(mirror, ray, 0, add(emitted, quick_radiance(stage, now, hit, normal, finish, back)))
        mirror[ray, 3] = min(distance + 1e-3, SKY_M)
        # One look at the probes serves both of its lobes, aimed between them by their weights.
        gloss = lobe_albedo(finish, dot(normal, back))
        aim = along(
            scale(normal, mean(finish.matte) + 1e-6), reflected(back, normal, normal), mean(gloss)
        )
        put(hits.position, ray, 0, hit)
        put(hits.plane, ray, 0, normal)
        put(hits.normal, ray, 0, unit(aim))
        put(hits.albedo, ray, 0, add(finish.matte, gloss))
        hits.range[ray], hits.roughness[ray] = range_m + distance, 1.0
