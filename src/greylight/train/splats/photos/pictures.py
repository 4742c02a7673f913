"""A posed photograph as a view: reduced, and with its lens undone."""

import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from greylight.arrays import as_vec3
from greylight.errors import GreylightError
from greylight.splats.lift.photo import opened
from greylight.train.splats.photos.lenses import undistorted
from greylight.train.splats.photos.shots import Shot
from greylight.train.splats.views import Pinhole, View

_SAME_SHAPE = 0.02  # a reduced copy's sides are rounded


def size_of(path: Path) -> tuple[int, int]:
    with opened(path) as image:
        return image.size


def view_of(shot: Shot, most_pixels: int) -> View:
    """Poses are of the pixels as stored. EXIF turns them only where the shapes say that it did."""

    def fits(size: tuple[int, int]) -> bool:
        return abs(size[0] / size[1] * shot.lens.size[1] / shot.lens.size[0] - 1) < _SAME_SHAPE

    with opened(shot.path) as stored:
        image = stored if fits(stored.size) else ImageOps.exif_transpose(stored)
        if not fits(image.size):
            width, height = shot.lens.size
            raise GreylightError(
                f"{shot.path}: it is {image.width}×{image.height}, and its camera is "
                f"{width:g}×{height:g}. Give the photographs that were posed, or reduced copies."
            )
        shrink = min(math.sqrt(most_pixels / (image.width * image.height)), 1.0)
        size = max(round(image.width * shrink), 1), max(round(image.height * shrink), 1)
        image.draft(None, (2 * size[0], 2 * size[1]))
        if image.mode.startswith("I"):  # 16 bits of grey, which Pillow would clip
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        image = image.convert("RGBA").convert("RGBa").resize(size, Image.Resampling.LANCZOS)
    pixels, lens = undistorted(np.array(image), shot.lens.resized(size))
    right, down, forward = map(as_vec3, shot.rotation)
    return View(
        Pinhole(as_vec3(shot.eye), right, down, forward, lens.focal, lens.centre, size), pixels
    )
