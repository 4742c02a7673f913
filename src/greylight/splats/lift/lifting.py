"""A picture and its depth, as a scene in metres that stands on its floor."""

import math
from dataclasses import dataclass

import numpy as np

from greylight.arrays import Array, Vec3, as_vec3
from greylight.errors import GreylightError
from greylight.splats.formats.raw import Note
from greylight.splats.lift.depth_files import DepthMap
from greylight.splats.lift.discs import discs_of
from greylight.splats.lift.edges import sharpened
from greylight.splats.lift.nearness import nearness_of
from greylight.splats.lift.photo import Photo
from greylight.splats.lift.planes import floor_of, planes_of
from greylight.splats.value import Splats

USUAL_FOV = 67.0  # across the longer side: a phone's main camera
USUAL_HEIGHT_M = 1.6  # of the camera: a player's eyes
USUAL_DEPTH_M = 3.0  # the median, where neither the map nor a floor gives a scale
DOUBTFUL = 0.01  # the share of a relative map, at its far end, that may as well be sky
SKY_RANGE_M = (30.0, 200.0)  # the sky stands twice as far as all else, within this


@dataclass(frozen=True)
class Lifted:
    splats: Splats
    eye: Vec3  # the camera that sees the picture again
    target: Vec3
    fov: float
    notes: tuple[Note, ...]


def lift(
    photo: Photo,
    depth: DepthMap,
    *,
    fov: float | None = None,
    height_m: float | None = None,
    level: bool = True,
    sky: bool = True,
) -> Lifted:
    """`height_m` is the camera's above the floor. With it, even a metric map is scaled to fit."""
    notes: list[Note] = []
    rows, columns = photo.pixels.shape[:2]
    fov = fov or _fov_of(photo, notes)
    focal = columns / 2 / math.tan(math.radians(fov) / 2)
    down, across = np.indices((rows, columns)) + 0.5
    rays = np.dstack([across - columns / 2, rows / 2 - down, np.full_like(down, -focal)]) / focal

    nearness = nearness_of(depth, rays)
    kept = ~np.isnan(nearness) & (photo.pixels[..., 3] > 0)
    if not kept.all():
        notes.append(("skipped", f"{(~kept).sum():,} pixels that are clear or have no depth"))
    nearness = sharpened(np.nan_to_num(nearness), photo.pixels, focal)
    solid = kept & (nearness > 0)
    if not solid.any():
        raise GreylightError("No pixel has both a colour and a depth. Check the depth map.")

    floor = floor_of(planes_of(rays, nearness * solid)) if level else None
    is_metric = depth.kind in ("metres", "millimetres")
    if floor:
        found = 1 / float(np.linalg.norm(floor.weights))
        eye_m = height_m or (found if is_metric else USUAL_HEIGHT_M)
        turn, scale = _levelling(-floor.weights * found), eye_m / found
        notes.append(("read", f"a floor in {floor.share:.0%} of the picture, levelled at y = 0"))
    else:
        eye_m, turn = height_m or USUAL_HEIGHT_M, np.eye(3)
        scale = 1.0 if is_metric else USUAL_DEPTH_M * float(np.median(nearness[solid]))
        if level:
            notes.append(("warning", "no floor was found, so there may be nothing to walk on"))
    if not (is_metric or (floor and height_m)):
        basis = f"a camera {eye_m} m up" if floor else f"a median depth of {USUAL_DEPTH_M} m"
        notes.append(("guessed", f"the scale, from {basis}"))

    nearness = nearness / scale
    farthest = np.quantile(nearness[solid], 0 if is_metric else DOUBTFUL)
    sky_m = float(np.clip(2 / farthest, *SKY_RANGE_M))
    kept &= sky | (nearness > 1 / sky_m)
    if not kept.any():
        raise GreylightError(f"All of the picture is over {sky_m:.0f} m away. Check --depth-kind.")
    discs = discs_of(photo.pixels, rays, np.maximum(nearness, 1 / sky_m), kept, focal)
    eye = np.array([0, eye_m, 0])
    splats = discs.placed(turn, shift=eye)
    return Lifted(splats, as_vec3(eye), as_vec3(eye - turn[:, 2]), fov, tuple(notes))


def _fov_of(photo: Photo, notes: list[Note]) -> float:
    if photo.fov:
        notes.append(("read", f"a field of view of {photo.fov:.0f}°"))
        return photo.fov
    rows, columns = photo.pixels.shape[:2]
    half = math.tan(math.radians(USUAL_FOV) / 2) * columns / max(rows, columns)
    fov = math.degrees(2 * math.atan(half))
    notes.append(("guessed", f"a field of view of {fov:.0f}°; --fov changes that"))
    return fov


def _levelling(up: Array) -> Array:
    """(3, 3): from the camera's space to one where `up` is +Y and the camera faces along −Z."""
    right = np.cross(up, [0, 0, 1])
    right /= np.linalg.norm(right)
    return np.array([right, up, np.cross(right, up)])
