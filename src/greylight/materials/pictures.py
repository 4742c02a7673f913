"""Reading a picture that a user gives, whatever made it."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps

from greylight.arrays import Array
from greylight.decoding import TEXTURE_FORMATS, decoding
from greylight.errors import GreylightError
from greylight.files import read_bytes
from greylight.limits import MAX_MATERIAL_SIDE, MAX_MESH_BYTES, MAX_TEXTURE_SIDE
from greylight.srgb import to_linear


def read_picture(path: Path, is_colour: bool = False) -> Array:
    """(H, W, 4) float32 from 0 to 1, upright, and reduced if far larger than any material.

    With `is_colour`, a colour profile in the file is applied, which gives sRGB.
    """
    too_large = GreylightError(f"{path}: the picture has too many pixels. Reduce it.")
    damaged = GreylightError(
        f"{path}: this is damaged, or not a picture. Give a PNG, JPEG, WebP or TIFF file."
    )
    with decoding(read_bytes(path, MAX_MESH_BYTES), TEXTURE_FORMATS, too_large, damaged) as image:
        if max(image.size) > MAX_TEXTURE_SIDE:
            raise too_large
        image.draft(None, (MAX_MATERIAL_SIDE, MAX_MATERIAL_SIDE))
        return _channels(ImageOps.exif_transpose(image), is_colour)


def _channels(image: Image.Image, is_colour: bool) -> Array:
    factor = max(1, min(image.size) // MAX_MATERIAL_SIDE)
    if image.mode.startswith(("I", "F")):  # deep grey, which `convert` would clip
        grey = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
        grey = np.asarray(Image.fromarray(grey).reduce(factor))
        low, full = min(0.0, float(grey.min())), 1.0 if image.mode == "F" else 65535.0
        grey = (grey - low) / max(full, float(grey.max()) - low)
        return np.dstack([grey, grey, grey, np.ones_like(grey)])
    if is_colour and image.mode in ("RGB", "RGBA", "CMYK") and image.info.get("icc_profile"):
        image = _in_srgb(image)
    # Channel by channel, or Pillow would blacken what lies under a clear alpha.
    bands = [np.asarray(band.reduce(factor)) for band in image.convert("RGBA").split()]
    return np.dstack(bands).astype(np.float32) / 255


def _in_srgb(image: Image.Image) -> Image.Image:
    profile, mode = io.BytesIO(image.info["icc_profile"]), image.mode.replace("CMYK", "RGB")
    try:
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(image, profile, srgb, outputMode=mode) or image
    except ImageCms.PyCMSError:  # a broken profile is no reason to refuse the pixels
        return image


def read_colours(path: Path) -> Array:
    """(H, W, 3) linear. What is transparent takes the mean colour of the rest."""
    picture = read_picture(path, is_colour=True)
    colours, alpha = to_linear(picture[..., :3]), picture[..., 3:]
    if not alpha.any():
        raise GreylightError(f"{path}: the picture is wholly transparent. Save it without alpha.")
    mean = (colours * alpha).sum((0, 1), dtype=np.float64) / alpha.sum(dtype=np.float64)
    return colours * alpha + mean.astype(np.float32) * (1 - alpha)
