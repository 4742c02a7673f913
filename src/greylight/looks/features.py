"""The light network's inputs, made the same way for drawing and for training.

Light enters only as ratios and logarithms about the frame's own level, and the network can only
scale the light that it is handed. So it works at any exposure, and cannot invent any in the dark.
"""

import math
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array, Vec3, as_vec3
from greylight.kernels import inlined_kernel, kernel
from greylight.lanes import (
    WIDTH,
    Lanes,
    bits_less,
    floor,
    gather,
    greatest,
    if_less,
    lanes_of,
    least,
    spread,
    store,
    where,
)
from greylight.light.hints import Hints
from greylight.light.vectors import along, dot, mean, mul, scale, sub
from greylight.scene.camera import Camera
from greylight.scene.samples import Samples
from greylight.workers import run_all, spans

# Channels of `features`. The first five are RGB triples.
BOUNCE, DIRECT, ALBEDO, MIRROR, BLEED = 0, 3, 6, 9, 12
NORMAL_RIGHT, NORMAL_UP, NORMAL_TO_EYE, NORMAL_SKYWARD = 15, 16, 17, 18
RANGE, ROUGHNESS, METALLIC, SOLID, HINTED, MIRROR_LENGTH, LOBE = 19, 20, 21, 22, 23, 24, 25
QUALITY, OCCLUSION, FEATURES = 26, 29, 32
STRIDE = 8  # the network halves the picture three times
OCCLUSION_RADII_M = (0.15, 0.4, 1.0)
OCCLUSION_GROWS_FROM_M = 7.0  # further off the probes are coarser, and leave more to the network
LATER_BOUNCES = 1.8  # what all bounces add up to, over the first, in a typical room
LEAST_CHANNEL = 0.1  # of a light's strongest: about the purest lamp that the network has seen
TAPS = 8
RUNS_A_JOB = 144  # of sixteen samples
_TURNS = (np.arange(TAPS) + np.arange(3)[:, None] / 3) * 2 * math.pi / TAPS  # by radius, then tap
_RING = np.stack([np.cos(_TURNS), np.sin(_TURNS)], -1) * np.tile([1.0, 0.6], TAPS // 2)[:, None]
_LANE_NUMBERS = tuple(map(float, range(WIDTH)))
Triple = tuple[Lanes, Lanes, Lanes]


class NetworkInput(NamedTuple):
    """float32, padded with sky to a multiple of 8."""

    features: Array  # (32, H, W)
    light: Array  # (9, H, W): bounce, lobe and mirror


def without_hints(samples: Samples) -> Hints:
    """Stand-ins for a frame that has no world behind it: the mean of the light that it shows."""
    flat = samples.flat()
    count = len(flat.range)
    level = (flat.albedo * flat.lux).sum(0) / (math.pi * (int(np.count_nonzero(flat.range)) or 1))
    level *= LATER_BOUNCES
    even = np.tile(level.astype(np.float32), (count, 1))
    return Hints(
        even, even, np.zeros((count, 4), np.float32), np.zeros((count, 3), np.float32), 1.0
    )


class _View(NamedTuple):
    eye: Vec3
    right: Vec3
    up: Vec3
    focal: float  # in samples
    width: int
    height: int
    floor: float  # of light: below it, ratios are only noise


@inlined_kernel
def _three(table: Array, index: Lanes) -> Triple:
    places = index * table.shape[1]
    return gather(table, places, 0), gather(table, places, 1), gather(table, places, 2)


@inlined_kernel
def _write(planes: Array, channel: int, run: int, solid: int, *values: Lanes) -> None:
    """Some channels of a run of sixteen samples. Sky is left at zero."""
    for value in values:
        store(planes, channel * (planes[0].size // WIDTH) + run, where(solid, value, 0.0))
        channel += 1


@inlined_kernel
def _share(part: Triple, other: Triple, floor: float) -> Triple:
    """Each channel of `part` against `other`, from -1 to 1."""
    return (
        (part[0] - other[0]) / (part[0] + other[0] + floor),
        (part[1] - other[1]) / (part[1] + other[1] + floor),
        (part[2] - other[2]) / (part[2] + other[2] + floor),
    )


@inlined_kernel
def _paled(light: Triple) -> Triple:
    low = LEAST_CHANNEL * greatest(greatest(light[0], light[1]), light[2])
    return greatest(light[0], low), greatest(light[1], low), greatest(light[2], low)


@inlined_kernel
def _occlusion(
    around: Array, view: _View, x: Lanes, y: Lanes, here: Triple, plane: Triple, range_m: Lanes,
    size: int,
) -> tuple[Lanes, Triple]:  # fmt: skip
    """How much nearby geometry stands over a point, and as much of that geometry's light."""
    radius_m = OCCLUSION_RADII_M[size] * greatest(range_m * (1 / OCCLUSION_GROWS_FROM_M), 1.0)
    pixels = least(greatest(radius_m * view.focal / range_m, 1.5), 30.0)
    falloff, total = 1.0 / (6.0 * radius_m * radius_m), spread(0.0)
    light = total, total, total
    for tap in range(TAPS):
        column = least(greatest(floor(x + 0.5 + _RING[size, tap, 0] * pixels), 0), view.width - 1)
        line = least(greatest(floor(y + 0.5 + _RING[size, tap, 1] * pixels), 0), view.height - 1)
        other = line * view.width + column
        offset = sub(_three(around[0], other), here)
        squared, above = dot(offset, offset), greatest(dot(offset, plane) - 0.004 * range_m, 0.0)
        weight = (
            greatest(1.0 - squared * falloff, 0.0) * above * above / (squared + 1e-9) * (2 / TAPS)
        )
        total += weight
        if size == 2 and bits_less(0.0, weight):
            light = along(light, _three(around[1], other), weight)
    return total, light


@kernel
def _surroundings(points: Samples, hints: Hints, out: Array) -> None:
    """Each sample's place, which for sky is out of every reach, and the light that it shows."""
    for index in range(len(points.range)):
        for axis in range(3):
            out[0, index, axis] = points.position[index, axis] if points.range[index] > 0 else 1e9
            light = points.lux[index, axis] * np.float32(1 / math.pi) + hints.bounce[index, axis]
            out[1, index, axis] = points.albedo[index, axis] * light


@kernel
def _describe(
    points: Samples, hints: Hints, around: Array, view: _View, first: int, end: int,
    out: NetworkInput,
) -> None:  # fmt: skip
    """These runs of sixteen samples, counted through the padded picture."""
    f, padded, noise = out.features, out.features.shape[2], view.floor
    for run in range(first, end):
        place = lanes_of(_LANE_NUMBERS) + run * WIDTH
        y = floor((place + 0.5) * (1.0 / padded))
        x = place - y * padded
        inside = bits_less(x, view.width) & bits_less(y, view.height)
        index = where(inside, y * view.width + x, 0.0)
        range_m = gather(points.range, index, 0)
        solid = inside & bits_less(0.0, range_m)
        range_m = where(solid, range_m, 1.0)

        bounce, lobe = _three(hints.bounce, index), _three(hints.lobe, index)
        ray, length_m = _three(hints.mirror, index), gather(hints.mirror, index * 4, 3)
        traced = bits_less(0.0, length_m)
        mirror = (
            where(traced, ray[0], lobe[0]),
            where(traced, ray[1], lobe[1]),
            where(traced, ray[2], lobe[2]),
        )
        _write(out.light, 0, run, solid, *(bounce + lobe + mirror))
        bounce, lobe, mirror = _paled(bounce), _paled(lobe), _paled(mirror)
        albedo = _three(points.albedo, index)
        direct = scale(mul(albedo, _paled(_three(points.lux, index))), 1.0 / math.pi)
        _write(f, BOUNCE, run, solid, *bounce)
        _write(f, DIRECT, run, solid, *_share(direct, bounce, noise))
        _write(f, ALBEDO, run, solid, *along((-1.0, -1.0, -1.0), albedo, 2.0))
        _write(f, MIRROR, run, solid, *_share(mirror, lobe, noise))
        _write(f, MIRROR_LENGTH, run, solid, 2.0 * length_m / (length_m + range_m))
        _write(f, LOBE, run, solid, mean(_share(lobe, bounce, noise)))

        here, normal = _three(points.position, index), _three(points.normal, index)
        to_eye = dot(normal, sub(view.eye, here)) / range_m
        _write(f, NORMAL_RIGHT, run, solid, dot(normal, view.right), dot(normal, view.up), to_eye)
        _write(f, NORMAL_SKYWARD, run, solid, normal[1], (range_m - 5.0) / (range_m + 5.0))
        _write(f, ROUGHNESS, run, solid, 2.0 - 2.0 * gather(points.roughness, index, 0))
        _write(f, METALLIC, run, solid, gather(points.metallic, index, 0), spread(1.0))
        side_m, above, seen = _three(hints.quality, index)
        _write(f, HINTED, run, solid, if_less(0.0, side_m, 1.0, -1.0))
        _write(f, QUALITY, run, solid, side_m / (side_m + 1.0), 2.0 * above, 2.0 - 2.0 * seen)

        plane = _three(points.plane, index)
        for size in range(3):
            covered, light = _occlusion(around, view, x, y, here, plane, range_m, size)
            _write(f, OCCLUSION + size, run, solid, 3.0 * covered)
            if size == 2:
                changed = along(_paled(light), bounce, greatest(1.0 - covered, 0.0))
                _write(f, BLEED, run, solid, *scale(_share(changed, bounce, noise), 4.0))


def describe(samples: Samples, hints: Hints, camera: Camera) -> NetworkInput:
    height, width = samples.range.shape
    padded = -(-height // STRIDE) * STRIDE, -(-width // STRIDE) * STRIDE
    out = NetworkInput(*(np.empty((count, *padded), np.float32) for count in (FEATURES, 9)))
    points = Samples(*(np.ascontiguousarray(part, np.float32) for part in samples.flat()))
    hints = Hints._make([*(np.ascontiguousarray(part, np.float32) for part in hints[:-1]), 1.0])
    around = np.empty((2, height * width, 3), np.float32)
    _surroundings(points, hints, around)
    level = float(hints.bounce.sum()) / (3 * (int(np.count_nonzero(points.range)) or 1)) + 1e-12
    right, up, _ = map(as_vec3, camera.axes)
    focal = width / 2 / camera.half_extent(width, height)[0]
    view = _View(camera.position, right, up, focal, width, height, 0.01 * level)
    runs = spans(math.prod(padded) // WIDTH, RUNS_A_JOB)
    run_all(lambda own: _describe(points, hints, around, view, own.start, own.stop, out), runs)
    bounce = out.features[BOUNCE : BOUNCE + 3]
    bounce[:] = np.log(bounce * np.float32(1 / level) + np.float32(0.01)) * out.features[SOLID]
    return out
