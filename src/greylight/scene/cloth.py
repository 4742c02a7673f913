"""A material as the renderer wears it: two layers of bytes, and the means that light needs."""

from dataclasses import dataclass

import numpy as np

from greylight.arrays import Array, Vec3, as_vec3
from greylight.materials.maps import Maps
from greylight.materials.octaves import blurred, resized

SIDE = 512
STEEPEST = 2.0  # the slope at a byte's either end; dress.wgsl has the same
CAVITY_PX, CAVITY_DEPTH = 4.0, 0.42  # a hollow as deep as it is wide loses this share of its light
BLOTCH_PX = 7.0  # marks at least this wide are what the eye finds again in the next tile
GRAINED = 2.0  # times more change across than along


@dataclass(frozen=True, eq=False)
class Cloth:
    colour: Array  # (512, 512, 4): the root of the albedo; roughness, 128 at its mean
    relief: Array  # (512, 512, 4): slope right and up; height or metal; the other tinting
    size_m: float
    color: Vec3
    roughness: float
    metallic: float
    patchy_metal: bool  # metal varies, and takes the place of height
    shuffles: bool  # any part may meet any other, so the renderer lays it in shifted patches
    grained: bool  # its grain runs across, and should be turned to run up a post


def _bytes(*channels: Array) -> Array:
    return np.stack([np.round(own).clip(0, 255).astype(np.uint8) for own in channels], -1)


def _other_tinting(lightness: Array, pieces: Array | None) -> Array:
    """What to add to the log of the lightness for a second tile with the same joints."""
    if pieces is None:
        blotches = blurred(lightness, BLOTCH_PX)
        return np.roll(blotches, SIDE * 2 // 5, 1) - blotches
    nearest = np.arange(SIDE) * len(pieces) // SIDE
    pieces = pieces[np.ix_(nearest, nearest)]
    counts = np.bincount(pieces.ravel())
    tints = np.bincount(pieces.ravel(), lightness.ravel()) / np.maximum(counts, 1)
    present = np.flatnonzero(counts[1:]) + 1
    changes = np.zeros(len(tints))
    changes[present] = np.roll(tints[present], len(present) * 2 // 5) - tints[present]
    return changes[pieces] + _other_tinting(lightness - tints[pieces], None)


def cloth_of(maps: Maps, cavities: bool = True) -> Cloth:
    colours, slope = (np.moveaxis(own, -1, 0) for own in (maps.albedo, maps.slope))
    planes = np.array([*colours, maps.roughness, maps.metallic, maps.height, *slope])
    planes = resized(planes, SIDE, SIDE)
    albedo, (roughness, metallic, height, right, up) = planes[:3].clip(1e-4, 1), planes[3:]
    lightness = np.log(albedo.mean(0) + 0.01)
    # No light hint is fine enough to see into a joint, so its own shade is folded in here.
    hollow = (blurred(height, CAVITY_PX) - height) / (CAVITY_PX * maps.size_m / SIDE)
    albedo *= 1 - cavities * CAVITY_DEPTH * np.tanh(2 * hollow.clip(0))
    patchy = bool(metallic.std() > 0.1)
    level = (
        255 * metallic if patchy else 128 + 45 * (height - height.mean()) / (height.std() + 1e-4)
    )
    slopes = (128 + slope * (128 / STEEPEST) for slope in (right, up))
    other = 128 + 64 * _other_tinting(lightness, maps.pieces)
    along, across = (np.diff(lightness, axis=axis).std() for axis in (1, 0))
    return Cloth(
        _bytes(*(255 * np.sqrt(albedo)), 128 + 255 * (roughness - roughness.mean())),
        _bytes(*slopes, level, other), maps.size_m, as_vec3(albedo.mean((1, 2))),
        float(roughness.mean()), float(metallic.mean()), patchy, maps.shuffles,
        bool(across > GRAINED * along),
    )  # fmt: skip
