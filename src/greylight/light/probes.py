"""Path tracing one probe: the bounce and sky light at a lattice point, kept apart by channel.

Paths start from the probe, which suits nearby surfaces, and from the lamps, which suits the bright
patch beside each. The balance heuristic shares every path between the two. Between matte surfaces
both directions are equally likely, so only the first and last hops enter its weights.

A probe is a pure function of its key, the stage and the seed.
"""

import math
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.kernels import kernel
from greylight.light import doors
from greylight.light.direct import FAR_M, LIFT_M, choose_source, sky_radiance
from greylight.light.doors import IMPOSSIBLE, first_door, requiring, through_doors
from greylight.light.embree import blocked, nearest
from greylight.light.harmonics import COEFFICIENTS, TERMS, basis
from greylight.light.lattice import probe_position
from greylight.light.paths import (
    DRAWS_PER_BOUNCE,
    GOLDEN,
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
    dot,
    mean,
    mul,
    on_sphere,
    random,
    row,
    scale,
    sub,
)
from greylight.scene.lamps import POSITION, POWER

PATHS = 448
HARDINESS = 1.2  # a path outlives a bounce with this many times the odds of its brightest channel
MOST_CHANNELS = 64


class Tally(NamedTuple):
    """One probe's light so far."""

    channels: Array  # (64,) int64; IMPOSSIBLE where unused
    light: Array  # (64, 27) float32
    lamp_paths: Array  # (1 + L,) how many paths each source sends for this probe


class Traced(NamedTuple):
    """Many probes, one after another."""

    counts: Array  # (N,) channels in each
    channels: Array  # (sum of counts,) int64
    light: Array  # (sum of counts, 27) float32


@kernel
def _deposit(tally: Tally, channel: int, way: Vec3, radiance: Vec3) -> None:
    """Add radiance times solid angle, arriving from `way`."""
    if channel == IMPOSSIBLE or mean(radiance) <= 0.0:
        return
    for slot in range(MOST_CHANNELS):
        if tally.channels[slot] == IMPOSSIBLE:
            tally.channels[slot] = channel
        if tally.channels[slot] == channel:
            terms = basis(way, 1.0, 1.0)
            for term in range(TERMS):
                tally.light[slot, term] += radiance[0] * terms[term]
                tally.light[slot, TERMS + term] += radiance[1] * terms[term]
                tally.light[slot, 2 * TERMS + term] += radiance[2] * terms[term]
            return


@kernel
def _follow_path(
    stage: Stage, tally: Tally, point: Vec3, first_way: Vec3, stream: int, path: int
) -> None:
    """One path from the probe, joined to a light at each bounce."""
    way, channel = first_way, 0
    solid_angle = 4.0 * math.pi / PATHS
    carried, flown, ours = (1.0, 1.0, 1.0), 0.0, -1.0
    for step in range(MOST_BOUNCES):
        draw = step * DRAWS_PER_BOUNCE
        face, distance = nearest(stage.rays, point, way, FAR_M)
        box, distance, normal = first_door(stage.doors, point, way, distance, channel)
        if box >= 0:
            door = int(stage.doors[box, doors.DOOR])
            # Half the paths find the door open and half shut, unless this one has already chosen.
            if not doors.condition_on(channel, door):
                passes = distance == 0.0 or even_random(stream, path, draw) < 0.5
                channel = requiring(channel, door, doors.OPEN if passes else doors.SHUT)
                solid_angle *= 2.0 if distance > 0.0 else 1.0
                if channel == IMPOSSIBLE:
                    return
                if passes:
                    continue
            color, ours = row(stage.doors, box, doors.ALBEDO), 1e30  # lamps' paths pass doors by
        elif face >= 0:
            normal, color = matte_surface(stage, face, way)
            emitted = mul(carried, row(stage.faces, face, EMITTED))
            _deposit(tally, channel, first_way, scale(emitted, solid_angle))
            ours = density(float(PATHS), normal, way, distance) if ours < 0.0 else ours
        else:
            _deposit(
                tally,
                channel,
                first_way,
                scale(mul(carried, sky_radiance(stage, way)), solid_angle),
            )
            return
        flown += distance
        point = along(along(point, way, distance), normal, LIFT_M + 2e-6 * flown)
        carried = mul(carried, color)
        source, lux, to_source, source_m = choose_source(
            stage, point, normal, even_random(stream, path, draw + 1)
        )
        if source >= 0:
            theirs = density(tally.lamp_paths[source], normal, to_source, source_m)
            share = solid_angle / math.pi * ours / (ours + theirs + 1e-30)
            lit = through_doors(stage.doors, point, to_source, source_m, channel | source)
            _deposit(tally, lit, first_way, scale(mul(carried, lux), share))
        carried, way = onward(carried, normal, stream, path, step, HARDINESS)
        if mean(carried) <= 0.0:
            return


@kernel
def _follow_lamp_path(
    stage: Stage, tally: Tally, probe: Vec3, lamp: int, way: Vec3, stream: int, path: int
) -> None:
    """One path from a lamp, joined to the probe at each bounce."""
    point, channel = row(stage.lamps, lamp, POSITION), lamp + 1
    candela = scale(row(stage.lamps, lamp, POWER), cone(stage.lamps, lamp, way))
    carried, theirs = (1.0, 1.0, 1.0), -1.0
    for step in range(MOST_BOUNCES if mean(candela) > 0.0 else 0):
        face, distance = nearest(stage.rays, point, way, FAR_M)
        channel = through_doors(stage.doors, point, way, distance, channel)
        if face < 0 or channel == IMPOSSIBLE:
            return
        normal, color = matte_surface(stage, face, way)
        if theirs < 0.0:
            theirs = density(tally.lamp_paths[lamp + 1], normal, way, distance)
            lux = -dot(normal, way) / max(distance * distance, NEAREST_M2)
            candela = scale(candela, lux / math.pi * 4.0 * math.pi / PATHS)
        point, carried = along(along(point, way, distance), normal, LIFT_M), mul(carried, color)
        offset = sub(point, probe)
        distance = math.sqrt(dot(offset, offset)) + 1e-9
        back = scale(offset, 1.0 / distance)
        if dot(normal, back) < 0.0 and not blocked(stage.rays, probe, back, distance):
            ours = density(float(PATHS), normal, back, distance)
            seen = through_doors(stage.doors, probe, back, distance, channel)
            _deposit(
                tally, seen, back, scale(mul(carried, candela), ours / (ours + theirs + 1e-30))
            )
        carried, way = onward(carried, normal, stream, path, step, HARDINESS)
        if mean(carried) <= 0.0:
            return


@kernel
def _trace(
    stage: Stage, keys: Array, seed: int, channels: Array, light: Array, lamp_paths: Array
) -> None:
    for index in range(len(keys)):
        tally = Tally(channels[index], light[index], lamp_paths)
        probe, stream = probe_position(keys[index]), keys[index] * 1_000_003 + seed * 7_919_000_011
        share_lamp_paths(stage, probe, lamp_paths)
        # Fibonacci spirals, shifted for each probe so that neighbours' errors average out.
        rise, turn = random(stream, 0), random(stream, 1)
        for path in range(PATHS):
            way = on_sphere((path + rise) / PATHS, (turn + path * GOLDEN) % 1.0)
            _follow_path(stage, tally, probe, way, stream, path)
        for lamp in range(len(stage.lamps)):
            count = int(lamp_paths[lamp + 1])
            for path in range(count):
                way = on_sphere((path + turn) / count, (rise + path * GOLDEN) % 1.0)
                _follow_lamp_path(stage, tally, probe, lamp, way, stream + 1 + lamp, path)


def trace_probes(stage: Stage, keys: Array, seed: int) -> Traced:
    """Trace the probes with these lattice keys, on the calling thread."""
    channels = np.full((len(keys), MOST_CHANNELS), IMPOSSIBLE, np.int64)
    light = np.zeros((len(keys), MOST_CHANNELS, COEFFICIENTS), np.float32)
    _trace(stage, keys, seed % 2**31, channels, light, np.zeros(1 + len(stage.lamps)))
    used = channels != IMPOSSIBLE
    return Traced(used.sum(1), channels[used], light[used])
