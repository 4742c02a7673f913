"""A depth map from a PNG, TIFF, EXR or npy file, and a guess at what its numbers mean."""

import io
import tokenize
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import OpenEXR
from PIL import ImageOps

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.files import read_bytes
from greylight.limits import MAX_MESH_BYTES
from greylight.splats.formats.raw import Note, damaged
from greylight.splats.lift.photo import Photo, check_size, opened

Kind = Literal["metres", "millimetres", "relative", "inverse"]

SHAPE_TOLERANCE = 0.03  # of the aspect ratio: models round their sizes
CLEARLY = 1.2  # times: the bottom of a picture is nearer than its middle
_EXR_CHANNELS = ("z", "depth", "v", "y", "r")  # the likeliest first
_QUARTER_TURNS = {6: -1, 8: 1}  # by EXIF orientation


@dataclass(frozen=True, eq=False)
class DepthMap:
    values: Array  # (H, W) of any size, along the view axis. NaN where it is not known
    kind: Kind  # "relative" grows with depth and "inverse" shrinks, both by unknown amounts
    step: float = 0.0  # between the values that it could hold


def read_depth(path: Path, photo: Photo, kind: Kind | None, notes: list[Note]) -> DepthMap:
    reader = {".npy": _npy, ".exr": _exr}.get(path.suffix.lower(), _picture)
    stored = _fitted(path, reader(path), photo, notes)
    values = stored.astype(np.float32)
    if not (np.isfinite(values) & (values > 0)).any():
        raise GreylightError(f"{path}: none of its depths is above 0. Export it again.")
    if kind is None:
        kind = _guessed(values, stored.dtype)
        notes.append(("guessed", f"the depth map is {kind}; --depth-kind changes that"))
    if kind == "millimetres":
        values[values == 65_535] = np.inf
    return DepthMap(values, kind, step=float(stored.dtype.kind != "f"))


def _guessed(values: Array, stored: np.dtype) -> Kind:
    usable = np.isfinite(values) & (values > 0) & (values != 65_535)
    fifths = [v[u] for v, u in zip(*(np.array_split(a, 5) for a in (values, usable)), strict=True)]
    middle, bottom = (np.median(fifths[at]) if fifths[at].size else np.nan for at in (2, 4))
    if stored.itemsize == 1:  # most are white where near
        return "relative" if middle > CLEARLY * bottom else "inverse"
    if bottom > CLEARLY * middle:
        return "inverse"
    most = values[usable].max(initial=0)
    if stored.kind != "f":
        return "relative" if most > 64_000 else "millimetres"
    return "relative" if most <= 1 else "millimetres" if bottom > 300 else "metres"


def _fitted(path: Path, values: Array, photo: Photo, notes: list[Note]) -> Array:
    height, width = photo.pixels.shape[:2]

    def fits(rows: int, columns: int) -> bool:
        return abs(columns / rows * height / width - 1) <= SHAPE_TOLERANCE

    rows, columns = values.shape
    if fits(rows, columns):
        return values
    if photo.orientation in _QUARTER_TURNS and fits(columns, rows):
        notes.append(("guessed", "the depth map lies on its side, as the picture is stored"))
        return np.rot90(values, _QUARTER_TURNS[photo.orientation])
    notes.append(("warning", f"{path} is {columns}×{rows}, so it is stretched to fit the picture"))
    return values


def _picture(path: Path) -> Array:
    with opened(path) as stored:
        image = ImageOps.exif_transpose(stored)
        if image.mode.startswith(("I", "F")):
            return np.asarray(image)
        rgb = np.asarray(image.convert("RGB"))
    if np.ptp(rgb, axis=2).mean() > 4:
        raise GreylightError(f"{path}: this is in colour, not a depth map. Save the depth as grey.")
    return rgb[..., 1]


def _npy(path: Path) -> Array:
    data = read_bytes(path, MAX_MESH_BYTES)
    stream, npy = io.BytesIO(data), np.lib.format
    try:
        is_first = npy.read_magic(stream) == (1, 0)
        header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, by_column, kind = header(stream)
        sides = [side for side in shape if side != 1]
        if kind.kind not in "fiu" or len(sides) != 2:
            raise GreylightError(
                f"{path}: it holds {kind} of shape {shape}. Give numbers, as (height, width)."
            )
        check_size(path, sides[1], sides[0])
        values = np.frombuffer(data, kind, sides[0] * sides[1], stream.tell())
    except (ValueError, SyntaxError, tokenize.TokenError):
        raise damaged(path, "it is cut short, or is not an npy file") from None
    return values.reshape(sides, order="F" if by_column else "C")


def _exr(path: Path) -> Array:
    if not read_bytes(path, MAX_MESH_BYTES).startswith(b"\x76\x2f\x31\x01"):
        raise damaged(path, "this is not an EXR file")
    try:
        for part in OpenEXR.File(str(path), header_only=True).parts:
            low, high = np.array(part.header["dataWindow"], np.int64)
            check_size(path, *(high - low + 1).tolist())
        parts = OpenEXR.File(str(path), separate_channels=True).parts
        channels = {name.lower(): c for part in parts for name, c in part.channels.items()}
        names = [name for name in channels if "depth" in name] or list(channels)
        ends = {name.rpartition(".")[2]: name for name in reversed(names)}
        name = next((ends[end] for end in _EXR_CHANNELS if end in ends), names[0])
        return np.array(channels[name].pixels, np.float32)
    except (RuntimeError, OSError, ValueError, TypeError, IndexError):
        raise damaged(path, "it is cut short or damaged") from None
