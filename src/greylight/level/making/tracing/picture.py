"""A picture of a plan as grey levels, upright and of one size."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from greylight.arrays import Array
from greylight.decoding import decoding
from greylight.errors import GreylightError
from greylight.files import read_bytes
from greylight.limits import MAX_PLAN_BYTES, MAX_PLAN_PIXELS

SIDE = 900  # of the longer side: a pencil line in a photo is still two pixels wide
_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF")
_LEAST_SIDE = 16


def read_greys(path: Path) -> Array:
    """(H, W) uint8."""
    too_large = GreylightError(
        f"{path}: the picture is over the limit of {MAX_PLAN_PIXELS // 10**6} megapixels. "
        f"Reduce it: {SIDE} pixels a side are enough."
    )
    damaged = GreylightError(f"{path}: this is damaged, or not a picture. Give a PNG or JPEG file.")
    with decoding(read_bytes(path, MAX_PLAN_BYTES), _FORMATS, too_large, damaged) as image:
        if image.width * image.height > MAX_PLAN_PIXELS:
            raise too_large
        image.draft(None, (SIDE, SIDE))
        greys = _flattened(ImageOps.exif_transpose(image))
    scale = SIDE / max(greys.size)
    width, height = (max(_LEAST_SIDE, round(side * scale)) for side in greys.size)
    method = Image.Resampling.BOX if scale < 1 else Image.Resampling.BILINEAR
    return np.asarray(greys.resize((width, height), method))


def _flattened(image: Image.Image) -> Image.Image:
    """What is transparent becomes black or white: whichever the drawing is less like."""
    if image.mode.startswith(("I", "F")):  # deep grey, which `convert` would clip
        deep = np.nan_to_num(np.asarray(image, np.float32))
        return Image.fromarray((deep * (255 / max(float(deep.max()), 1e-6))).astype(np.uint8))
    if not image.has_transparency_data:
        return image.convert("L")
    greys, alpha = image.convert("RGBA").convert("LA").split()
    tones = np.array(greys.histogram(alpha.point(lambda value: 255 * (value > 127))))
    is_light = tones[:128].sum() * 50 < tones.sum()  # light floors with dark walls go on white
    return Image.composite(greys, Image.new("L", greys.size, 0 if is_light else 255), alpha)
