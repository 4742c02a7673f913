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
from greylight.light.direct import FAR_M, HIDDEN_ODDS, LIFT_M, choose_source, sky_radiance
from greylight.light.doors import IMPOSSIBLE, first_door, requiring, through_doors
from greylight.light.embree import blocked, nearest
from greylight.light.harmonics import COEFFICIENTS, TERMS, basis
from greylight.light.lattice import probe_position
from greylight.light.reach import cell_of
from greylight.light.sight import NEAREST_M2, cone
from greylight.light.stage import COLOR, EMITTED, NORMAL, ROUGHNESS, Stage
from greylight.light.vectors import (
    along,
    cosine_direction,
    dot,
    mean,
    mul,
    on_sphere,
    random,
    row,
    scale,
    sub,
)
from greylight.scene.lamps import LAMPS_PER_CELL, POSITION, POWER

PATHS = 448
LAMP_PATHS = 256
MOST_BOUNCES = 12
MOST_CHANNELS = 64
GOLDEN = (math.sqrt(5.0) - 1.0) / 2.0
DRAWS_PER_BOUNCE = 5
# Square roots of primes: multiples of them fill [0, 1) evenly, and independently of each other.
_STRIDES = np.sqrt([n for n in range(7, 400) if all(n % d for d in range(2, n))]) % 1.0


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
def _density(rays: float, normal: Vec3, way: Vec3, distance: float) -> float:
    """Hits per square metre from rays sent evenly in all directions."""
    return rays * abs(dot(normal, way)) / (4.0 * math.pi * max(distance * distance, 1e-6))


@kernel
def _surface(stage: Stage, face: int, way: Vec3) -> tuple[Vec3, Vec3]:
    """A face's normal, against the ray, and all the light that it returns, counted as matte."""
    normal = row(stage.faces, face, NORMAL)
    roughness, metallic, _ = row(stage.faces, face, ROUGHNESS)
    gloss = min(4.0 * (1.0 - roughness), 1.0) * (1.0 - metallic) * (0.085 - 0.06 * roughness)
    color = along(row(stage.faces, face, COLOR), (1.0, 1.0, 1.0), gloss)
    return (scale(normal, -1.0) if dot(normal, way) > 0.0 else normal), color


@kernel
def _spread(stream: int, path: int, draw: int) -> float:
    """Like `random`, but each draw is spread evenly over a probe's paths."""
    return float((random(stream, draw + 2) + path * _STRIDES[draw]) % 1.0)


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
                passes = distance == 0.0 or _spread(stream, path, draw) < 0.5
                channel = requiring(channel, door, doors.OPEN if passes else doors.SHUT)
                solid_angle *= 2.0 if distance > 0.0 else 1.0
                if channel == IMPOSSIBLE:
                    return
                if passes:
                    continue
            color, ours = row(stage.doors, box, doors.ALBEDO), 1e30  # lamps' paths pass doors by
        elif face >= 0:
            normal, color = _surface(stage, face, way)
            emitted = mul(carried, row(stage.faces, face, EMITTED))
            _deposit(tally, channel, first_way, scale(emitted, solid_angle))
            ours = _density(float(PATHS), normal, way, distance) if ours < 0.0 else ours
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
            stage, point, normal, _spread(stream, path, draw + 1)
        )
        if source >= 0:
            theirs = _density(tally.lamp_paths[source], normal, to_source, source_m)
            share = solid_angle / math.pi * ours / (ours + theirs + 1e-30)
            lit = through_doors(stage.doors, point, to_source, source_m, channel | source)
            _deposit(tally, lit, first_way, scale(mul(carried, lux), share))
        survival = min(1.0, 1.2 * max(carried[0], carried[1], carried[2]))
        if _spread(stream, path, draw + 2) >= survival:
            return
        carried = scale(carried, 1.0 / survival)
        way = cosine_direction(
            normal, _spread(stream, path, draw + 3), _spread(stream, path, draw + 4)
        )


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
        normal, color = _surface(stage, face, way)
        if theirs < 0.0:
            theirs = _density(tally.lamp_paths[lamp + 1], normal, way, distance)
            lux = -dot(normal, way) / max(distance * distance, NEAREST_M2)
            candela = scale(candela, lux / math.pi * 4.0 * math.pi / PATHS)
        point, carried = along(along(point, way, distance), normal, LIFT_M), mul(carried, color)
        offset = sub(point, probe)
        distance = math.sqrt(dot(offset, offset)) + 1e-9
        back = scale(offset, 1.0 / distance)
        if dot(normal, back) < 0.0 and not blocked(stage.rays, probe, back, distance):
            ours = _density(float(PATHS), normal, back, distance)
            seen = through_doors(stage.doors, probe, back, distance, channel)
            _deposit(
                tally, seen, back, scale(mul(carried, candela), ours / (ours + theirs + 1e-30))
            )
        draw = step * DRAWS_PER_BOUNCE
        survival = min(1.0, 1.2 * max(carried[0], carried[1], carried[2]))
        if _spread(stream, path, draw + 2) >= survival:
            return
        carried = scale(carried, 1.0 / survival)
        way = cosine_direction(
            normal, _spread(stream, path, draw + 3), _spread(stream, path, draw + 4)
        )


@kernel
def _share_lamp_paths(stage: Stage, probe: Vec3, lamp_paths: Array) -> None:
    """Divide the lamps' paths among them, by how bright each is at the probe, and if in sight."""
    for lamp in range(len(stage.lamps)):
        offset = sub(row(stage.lamps, lamp, POSITION), probe)
        brightness = mean(row(stage.lamps, lamp, POWER)) / (dot(offset, offset) + 4.0)
        lamp_paths[lamp + 1] = HIDDEN_ODDS * brightness
    cell, total = cell_of(stage.grid, probe), 1e-30
    for place in range(LAMPS_PER_CELL):
        lamp_paths[stage.grid.lists[cell, place]] /= HIDDEN_ODDS
    for source in range(len(lamp_paths)):
        total += lamp_paths[source]
    for source in range(len(lamp_paths)):
        lamp_paths[source] = math.floor(LAMP_PATHS * lamp_paths[source] / total + 0.5)


@kernel
def _trace(
    stage: Stage, keys: Array, seed: int, channels: Array, light: Array, lamp_paths: Array
) -> None:
    for index in range(len(keys)):
        tally = Tally(channels[index], light[index], lamp_paths)
        probe, stream = probe_position(keys[index]), keys[index] * 1_000_003 + seed * 7_919_000_011
        _share_lamp_paths(stage, probe, lamp_paths)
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
