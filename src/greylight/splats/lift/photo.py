"""A picture, the right way up, with the lens that its EXIF tells of."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

from greylight.arrays import Array
from greylight.decoding import decoding
from greylight.errors import GreylightError
from greylight.files import read_bytes
from greylight.limits import MAX_LIFT_PIXELS, MAX_MESH_BYTES, MIN_FRAME_SIDE

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP")
_FULL_FRAME_DIAGONAL_MM = 43.27
_MM_IN_UNIT = {2: 25.4, 3: 10.0, 4: 1.0}  # by FocalPlaneResolutionUnit


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: Array  # (H, W, 4) uint8 sRGB and alpha
    fov: float | None = None  # horizontal, in degrees
    orientation: int = 1  # EXIF's, already applied


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """A picture that is not yet decoded, and is of a size that may be."""
    too_large = GreylightError(f"{path}: it has too many pixels. Reduce it.")
    damaged = GreylightError(
        f"{path}: this is cut short, or is not a picture. Give JPEG, PNG, WebP or TIFF."
    )
    with decoding(read_bytes(path, MAX_MESH_BYTES), FORMATS, too_large, damaged) as image:
        check_size(path, *image.size)
        yield image


def check_size(path: Path, width: int, height: int) -> None:
    if min(width, height) < MIN_FRAME_SIDE or width * height > MAX_LIFT_PIXELS:
        raise GreylightError(
            f"{path}: it is {width}×{height}. Give at least {MIN_FRAME_SIDE} pixels a side, and "
            f"at most {MAX_LIFT_PIXELS:,} in all."
        )


def read_photo(path: Path, most_pixels: int) -> Photo:
    with opened(path) as stored:
        exif = stored.getexif()
        orientation, lens = exif.get(ExifTags.Base.Orientation), exif.get_ifd(ExifTags.IFD.Exif)
        image, profile = ImageOps.exif_transpose(stored), stored.info.get("icc_profile")
        if image.mode.startswith("I"):  # 16 bits of grey, which Pillow would clip
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        image = image.convert("RGBA")
    fov = _fov(lens, *image.size)
    shrink = math.sqrt(most_pixels / (image.width * image.height))
    if shrink < 1:
        width, height = (max(int(side * shrink), 2) for side in image.size)
        image = image.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=3)
    if profile:  # phones save Display P3
        with suppress(OSError, ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb) or image
    return Photo(np.asarray(image), fov, orientation if isinstance(orientation, int) else 1)


def _fov(lens: dict, width: int, height: int) -> float | None:
    def number(tag: int) -> float:
        value = 0.0
        with suppress(TypeError, ValueError, ZeroDivisionError):
            value = float(lens.get(tag, 0))
        return value if math.isfinite(value) else 0.0

    tags = ExifTags.Base
    focal = number(tags.FocalLengthIn35mmFilm) / _FULL_FRAME_DIAGONAL_MM * math.hypot(width, height)
    unit_mm = _MM_IN_UNIT.get(int(number(tags.FocalPlaneResolutionUnit)) or 2)
    if not focal and unit_mm:
        taken = max(number(tags.ExifImageWidth), number(tags.ExifImageHeight))
        focal = number(tags.FocalLength) * number(tags.FocalPlaneXResolution) / unit_mm
        focal *= max(width, height) / taken if taken else 1  # it may have been reduced since
    fov = math.degrees(2 * math.atan2(width / 2, focal))
    return fov if 1 <= fov <= 150 else None
