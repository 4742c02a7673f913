"""An EXR or PNG file as named layers, at the precision that it was saved with."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import numpy as np
import OpenEXR
from PIL import Image

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.files import replacing
from greylight.limits import MAX_FRAME_SIDE, MIN_FRAME_SIDE

SUFFIXES = (".exr", ".png")
MAIN = ""  # the layer of a PNG file, and of an EXR file's plain R, G and B
MOST_VALUES = 2**30  # in one file: 64 channels at the largest size
_ORDER = {"R": 0, "G": 1, "B": 2, "A": 3, "X": 0, "Y": 1, "Z": 2, "W": 3, "U": 0, "V": 1}
_ORDER |= {"RED": 0, "GREEN": 1, "BLUE": 2, "ALPHA": 3}
_PNG_DEPTH_AT = 24  # the byte of the file that gives the bits of a channel
_Channel = tuple[int, str]  # its part, and its name


@dataclass(frozen=True)
class Header:
    size: tuple[int, int]  # width, height; of an EXR file, its display window
    layers: dict[str, list[_Channel]]
    notes: dict[str, Any]  # an EXR file's attributes


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise GreylightError(f"{path}: no such file. Render the frame again.") from None
    except PermissionError as error:
        raise GreylightError(f"{path}: cannot be read: {error.strerror}.") from None
    except (
        OSError, RuntimeError, ValueError, LookupError, SyntaxError, av.FFmpegError,
        Image.DecompressionBombError,
    ):  # fmt: skip
        kind = path.suffix[1:].upper()
        raise GreylightError(
            f"{path}: this is not a whole {kind} file. Render the frame again."
        ) from None


def _layers(parts: list[Any]) -> dict[str, list[_Channel]]:
    layers = defaultdict(list)
    for index, part in enumerate(parts):
        names = [channel.name for channel in part.header["channels"]]
        own = str(part.header.get("name", MAIN)) if len(parts) > 1 else MAIN
        for name in names:
            layer, _, last = name.rpartition(".")
            is_depth = name == "Z" and "X" not in names and (len(names) > 1 or not own)
            if last.upper() not in _ORDER or is_depth:
                layer = name
            layers[layer or own].append((_ORDER.get(last.upper(), 0), index, name))
    return {layer: [found[1:] for found in sorted(all_)] for layer, all_ in layers.items()}


def _size(part: Any, window: str) -> tuple[int, int]:
    low, high = part.header[window]
    return int(high[0]) - int(low[0]) + 1, int(high[1]) - int(low[1]) + 1


def _displayed(path: Path, part: Any, name: str, header: Header) -> Array:
    """Overscan is cut off, and what a cropped file leaves out is zero."""
    pixels: Array = part.channels[name].pixels
    if pixels.dtype.kind == "O" or pixels.shape[::-1] != _size(part, "dataWindow"):
        raise GreylightError(f"{path}: {name} is deep or subsampled. Save plain RGB pixels.")
    left, top = part.header["dataWindow"][0].astype(int) - header.notes["displayWindow"][0]
    if not (left or top) and pixels.shape[::-1] == header.size:
        return pixels
    whole = np.zeros(header.size[::-1], pixels.dtype)
    place, pixels = whole[max(top, 0) :, max(left, 0) :], pixels[max(-top, 0) :, max(-left, 0) :]
    rows, columns = np.minimum(place.shape, pixels.shape)
    place[:rows, :columns] = pixels[:rows, :columns]
    return whole


def read_header(path: Path) -> Header:
    """Quick, whatever the file's size."""
    with _reading(path):
        if not path.is_file():
            raise FileNotFoundError
        if path.suffix.lower() not in SUFFIXES:
            raise GreylightError(f"{path}: only PNG and EXR files are read. Save it as one.")
        if path.suffix.lower() == ".png":
            with Image.open(path, formats=["PNG"]) as image:
                header = Header(image.size, {MAIN: []}, {})
        else:
            with path.open("rb") as file:
                if file.read(4) != b"v/1\x01":
                    raise ValueError
            parts = OpenEXR.File(str(path), header_only=True).parts
            header = Header(_size(parts[0], "displayWindow"), _layers(parts), dict(parts[0].header))
            if max(max(_size(part, "dataWindow")) for part in parts) > 2 * MAX_FRAME_SIDE:
                raise GreylightError(f"{path}: holds too much outside its picture. Crop it.")
    width, height = header.size
    if min(width, height) < MIN_FRAME_SIDE or max(width, height) > MAX_FRAME_SIDE:
        raise GreylightError(
            f"{path}: is {width}×{height}. "
            f"Each side must be from {MIN_FRAME_SIDE} to {MAX_FRAME_SIDE} pixels."
        )
    if width * height * (count := sum(map(len, header.layers.values()))) > MOST_VALUES:
        raise GreylightError(f"{path}: {count} channels are too many at this size. Save fewer.")
    return header


def read_layers(path: Path, header: Header, wanted: set[str]) -> dict[str, Array]:
    """Each is (H, W, channels)."""
    with _reading(path):
        if path.suffix.lower() == ".png":
            return {MAIN: np.atleast_3d(_read_png(path))}
        parts = OpenEXR.File(str(path), separate_channels=True).parts
        return {
            layer: np.dstack(
                [_displayed(path, parts[i], n, header) for i, n in header.layers[layer]]
            )
            for layer in wanted
        }


def _read_png(path: Path) -> Array:
    with path.open("rb") as file:
        is_deep = file.read(_PNG_DEPTH_AT + 1)[_PNG_DEPTH_AT] == 16
    with Image.open(path, formats=["PNG"]) as image:
        if not is_deep:
            return np.array(image.convert("RGBA" if image.has_transparency_data else "RGB"))
        if image.mode.startswith("I"):
            return np.array(image).astype(np.uint16)
        image.load()  # FFmpeg would not say if the file is cut short
    # Pillow keeps only 8 bits of a colour picture.
    frame = av.CodecContext.create("png", "r").decode(av.Packet(path.read_bytes()))[0]
    assert isinstance(frame, av.VideoFrame)
    return frame.to_ndarray(format=None if frame.format.name.startswith("rgb") else "rgba64le")


def png_bytes(image: Array) -> bytes:
    """Of (H, W, 3) uint16."""
    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb48be")
    codec = av.CodecContext.create("png", "w")
    assert isinstance(codec, av.VideoCodecContext)
    codec.width, codec.height, codec.pix_fmt = frame.width, frame.height, "rgb48be"
    return b"".join(bytes(packet) for packet in [*codec.encode(frame), *codec.encode(None)])


def write_png(path: Path, image: Array) -> None:
    """(H, W, 3) uint8 or uint16, atomically."""
    with replacing(path) as scratch:
        if image.dtype == np.uint16:
            scratch.write_bytes(png_bytes(image))
        else:
            Image.fromarray(image).save(scratch, "PNG")
