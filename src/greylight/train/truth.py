"""The light network's targets: bounce and reflection, path traced from each sample of a view.

They are noisy but unbiased, apart from a cap on fireflies, which is all that a squared loss needs.
"""

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import kernel
from greylight.light import doors
from greylight.light import stage as faces
from greylight.light.brdf import finish_of, lobe_albedo, reflectance, sample_lobe
from greylight.light.direct import FAR_M, LIFT_M, choose_source, sky_radiance
from greylight.light.embree import nearest
from greylight.light.paths import DRAWS_PER_BOUNCE, GOLDEN, MOST_BOUNCES
from greylight.light.stage import Stage, Switches
from greylight.light.vectors import (
    add,
    along,
    cosine_direction,
    dot,
    mean,
    mul,
    put,
    random,
    row,
    scale,
    sub,
    unit,
)
from greylight.scene.samples import Samples
from greylight.workers import run_all, spans

# Columns of the result: the two targets, then what the renderer multiplies each by.
BOUNCE, REFLECTION, MATTE, LOBE_ALBEDO, COLUMNS = 0, 3, 6, 9, 12
FIREFLY = 60.0  # the most that one highlight along a path may add, in radiance for each lux


@kernel
def incoming(stage: Stage, now: Switches, point: Vec3, way: Vec3, stream: int) -> Vec3:
    """One path's estimate of the radiance that arrives at a point from a direction."""
    total, carried = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
    for step in range(MOST_BOUNCES):
        draw = step * DRAWS_PER_BOUNCE
        face, distance = nearest(stage.rays, point, way, FAR_M)
        door, distance, normal = doors.first_door(now.doors, point, way, distance, 0)
        if door >= 0:
            finish = finish_of(row(now.doors, door, doors.ALBEDO), 1.0, 0.0)
        elif face >= 0:
            roughness, metallic, _ = row(stage.faces, face, faces.ROUGHNESS)
            finish = finish_of(row(stage.faces, face, faces.COLOR), roughness, metallic)
            normal = row(stage.faces, face, faces.NORMAL)
            normal = scale(normal, -1.0) if dot(normal, way) > 0.0 else normal
            total = add(total, mul(carried, row(stage.faces, face, faces.EMITTED)))
        else:
            return add(total, mul(carried, sky_radiance(stage, way)))
        point, back = along(along(point, way, distance), normal, LIFT_M), scale(way, -1.0)
        source, lux, to_source, source_m = choose_source(stage, point, normal, random(stream, draw))
        if (
            source >= 0
            and now.lit[source]
            and not doors.any_door(now.doors, point, to_source, source_m)
        ):
            returned = mul(carried, reflectance(finish, normal, back, to_source))
            total = along(total, mul(returned, lux), min(1.0, FIREFLY / (mean(returned) + 1e-9)))
        glossy = mean(lobe_albedo(finish, dot(normal, back)))
        odds = glossy / (glossy + mean(finish.matte) + 1e-9)
        u, v = random(stream, draw + 1), random(stream, draw + 2)
        if random(stream, draw + 3) < odds:
            way, weight = sample_lobe(finish, normal, back, u, v)
            carried = scale(mul(carried, weight), 1.0 / odds)
        else:
            way = cosine_direction(normal, u, v)
            carried = scale(mul(carried, finish.matte), 1.0 / (1.0 - odds))
        survival = min(1.0, 1.2 * max(carried[0], carried[1], carried[2]))
        if random(stream, draw + 4) >= survival:
            break
        carried = scale(carried, 1.0 / survival)
    return total


@kernel
def _above(way: Vec3, plane: Vec3) -> Vec3:
    """A direction that a bump sent under the true surface, folded back over it."""
    return along(way, plane, -2.0 * min(dot(way, plane), 0.0))


@kernel
def _trace(
    stage: Stage, now: Switches, points: Samples, eye: Vec3, paths: int, seed: int, out: Array
) -> None:
    for index in range(len(points.range)):
        if points.range[index] <= 0.0:
            continue
        normal, plane = row(points.normal, index), row(points.plane, index)
        point = along(row(points.position, index), plane, LIFT_M)
        to_eye = unit(sub(eye, point))
        roughness, metallic = (
            np.float64(points.roughness[index]),
            np.float64(points.metallic[index]),
        )
        finish = finish_of(row(points.albedo, index), roughness, metallic)
        gloss = lobe_albedo(finish, min(max(dot(normal, to_eye), 0.0), 1.0))
        stream = (seed * 1_000_003 + index) * 4096
        rise, turn = random(stream, 0), random(stream, 1)
        # Paths go where the picture takes its light from.
        lobe_paths = int(paths * (0.25 + 0.7 * metallic)) if mean(gloss) > 0.0 else 0
        matte_paths = paths - lobe_paths
        bounce = reflection = (0.0, 0.0, 0.0)
        for path in range(matte_paths):
            way = cosine_direction(
                normal, (path + rise) / matte_paths, (turn + path * GOLDEN) % 1.0
            )
            radiance = incoming(stage, now, point, _above(way, plane), stream + 1 + path)
            bounce = along(bounce, radiance, 1.0 / matte_paths)
        for path in range(lobe_paths):
            u, v = (path + rise) / lobe_paths, (turn + path * GOLDEN) % 1.0
            way, weight = sample_lobe(finish, normal, to_eye, u, v)
            radiance = incoming(stage, now, point, _above(way, plane), stream + 2048 + path)
            reflection = along(reflection, mul(radiance, weight), 1.0 / lobe_paths)
        put(out, index, BOUNCE, bounce)
        for channel in range(3):
            out[index, REFLECTION + channel] = reflection[channel] / (gloss[channel] + 1e-4)
        put(out, index, MATTE, finish.matte)
        put(out, index, LOBE_ALBEDO, gloss)


def trace_truth(
    stage: Stage, now: Switches, samples: Samples, eye: Vec3, paths: int, seed: int
) -> Array:
    """(12, H, W) float32: bounce, reflection, and the two albedos that they are multiplied by."""
    points = samples.flat()
    out = np.zeros((len(points.range), COLUMNS), np.float32)

    def trace(span: slice) -> None:
        _trace(stage, now, points.take(span), eye, paths, seed * 4099 + span.start, out[span])

    run_all(trace, spans(len(out), 1024))
    return np.ascontiguousarray(out.T).reshape(COLUMNS, *samples.range.shape)
