"""PBR sets as picture files: writing ours, and reading anyone's."""

import io
import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import fft

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.files import reading
from greylight.limits import MAX_MATERIAL_SIDE, MIN_MATERIAL_SIDE
from greylight.materials.fields import TINY
from greylight.materials.maps import Maps
from greylight.materials.photo import derive_maps, resized
from greylight.materials.pictures import read_colours, read_picture
from greylight.materials.recipe import RECIPE_FILE, read_recipe
from greylight.srgb import to_srgb

MAP_NAMES = ("albedo", "normal", "roughness", "metallic", "height")
DEFAULT_SIZE_M = 2.0
GUESSED_DEPTH = 0.008  # of the side: a height map's range, when no normal map gives its scale
STEEPEST = 0.2  # the least that a normal is taken to point out of the surface
SUFFIXES = {".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".tga", ".bmp", ".dds", ".avif"}
ROLES = {
    "albedo": "albedo basecolor basecolour color colour col diffuse diff alb bc d",
    "normal": "normal normals normalgl normaldx normalmap nor nrm norm nml n",
    "roughness": "roughness rough rgh r",
    "gloss": "gloss glossiness smoothness",
    "metallic": "metallic metalness metal mtl m",
    "height": "height heightmap displacement disp bump h",
    "packed": "orm arm occlusionroughnessmetallic metallicroughness",  # roughness G, metal B
    "unused": "ao occlusion ambientocclusion opacity emission emissive specular spec preview",
}
_ROLE_OF_WORD = {word: role for role, spellings in ROLES.items() for word in spellings.split()}


def map_pictures(maps: Maps) -> dict[str, Array]:
    """The five pictures by name. The height has 16 bits, and fills their range."""
    shares = (to_srgb(maps.albedo), maps.normal / 2 + 0.5, maps.roughness, maps.metallic)
    pictures = [np.round(np.clip(share, 0, 1) * 255).astype(np.uint8) for share in shares]
    height = (maps.height - maps.height.min()) / (np.ptp(maps.height) + TINY)
    return dict(
        zip(MAP_NAMES, [*pictures, np.round(height * 65535).astype(np.uint16)], strict=True)
    )


def png_bytes(image: Image.Image) -> bytes:
    data = io.BytesIO()
    image.save(data, "PNG", compress_level=3)
    return data.getvalue()


def find_maps(folder: Path) -> dict[str, Path]:
    """Each role's file, by the last word in its name that tells: Metal_Plate_nor_2k is a normal."""
    with reading(folder):
        files = sorted(path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES)
    files = [path for path in files if not path.name.startswith(".")]
    found: dict[str, Path] = {}
    unnamed = []
    for path in files:
        parts = re.findall("[a-z]+", path.stem.lower())
        spelled = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", path.stem).lower())
        roles = [_ROLE_OF_WORD[word] for word in parts if word in _ROLE_OF_WORD]
        roles = roles or [_ROLE_OF_WORD[word] for word in spelled if word in _ROLE_OF_WORD]
        if not roles or any(other.stem.startswith(f"{path.stem}_") for other in files):
            unnamed.append(path)  # metal.png beside metal_n.png is the colour
        else:
            found.setdefault(roles[-1], path)
    if "albedo" not in found and len(unnamed) == 1:
        found["albedo"] = unnamed[0]
    if "albedo" not in found:
        raise GreylightError(
            f"{folder}: no picture here is named as the colour map. Put albedo, basecolor, color "
            "or diffuse in its name, or give the picture itself."
        )
    return found


def read_maps(
    path: str | os.PathLike[str], size: int | None = None, size_m: float | None = None
) -> Maps:
    """A user's texture: a folder of maps, or one picture. What is missing is derived.

    The picture is taken to tile already. One that is not square is repeated until it nearly is.
    """
    path = Path(path)
    files = find_maps(path) if path.is_dir() else {"albedo": path}
    if size_m is None and (path / RECIPE_FILE).is_file():
        size_m = read_recipe(path / RECIPE_FILE).size_m
    size_m = size_m or DEFAULT_SIZE_M
    colours = read_colours(files["albedo"])
    side = size or int(np.clip(max(colours.shape[:2]), MIN_MATERIAL_SIDE, MAX_MATERIAL_SIDE))
    maps = derive_maps(_squared(colours, side), size_m)

    def channels(role: str) -> Array:
        return np.clip(_squared(read_picture(files[role])[..., :3], side), 0, 1)

    if "packed" in files:
        packed = channels("packed")
        maps = replace(maps, roughness=packed[..., 1], metallic=packed[..., 2])
    if "gloss" in files:
        maps = replace(maps, roughness=1 - channels("gloss")[..., 0])
    if "roughness" in files:
        maps = replace(maps, roughness=channels("roughness")[..., 1])
    if "metallic" in files:
        maps = replace(maps, metallic=channels("metallic")[..., 0])
    if "normal" in files:
        maps = replace(maps, height=_height_from(2 * channels("normal") - 1) * (size_m / side))
    elif "height" in files:
        height = channels("height")[..., 0]
        maps = replace(maps, height=(height - height.mean()) * (GUESSED_DEPTH * size_m))
    return maps


def _squared(picture: Array, side: int) -> Array:
    rows, columns = picture.shape[:2]
    repeats = (min(8, max(1, round(columns / rows))), min(8, max(1, round(rows / columns))), 1)
    return resized(np.tile(picture, repeats), side)


def _height_from(normal: Array) -> Array:
    """In pixels, from normals of either convention: only one sign of green is a surface's slope."""
    right, up = (fft.rfft2(normal[..., n] / np.maximum(normal[..., 2], STEEPEST)) for n in (0, 1))
    side = len(normal)
    per_row = np.sin(2 * np.pi * fft.fftfreq(side))[:, None]  # as `Maps.slope` takes differences
    per_column = np.sin(2 * np.pi * fft.rfftfreq(side))
    # The finest waves have no such difference, and must not be divided by it.
    fineness = fft.fftfreq(side)[:, None] ** 2 + fft.rfftfreq(side) ** 2
    steepness = per_row**2 + per_column**2 + 4 * fineness**2 + TINY
    fits = [1j * (per_column * right - green * per_row * up) / steepness for green in (1, -1)]
    opengl, directx = (float((abs(fit) ** 2 * steepness).sum()) for fit in fits)
    return fft.irfft2(fits[directx > 1.05 * opengl], (side, side)).astype(np.float32)
