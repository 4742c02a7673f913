"""All of a frame's buffers in one OpenEXR file, as named layers."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import OpenEXR

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.scene.frame import Frame


@dataclass(frozen=True)
class Layer:
    channels: tuple[str, ...]
    stored: type  # half floats where 11 bits are more than the G-buffer has
    loaded: type


LAYERS = {
    "radiance": Layer(("R", "G", "B"), np.float32, np.float32),  # what an EXR viewer shows first
    "depth": Layer(("Z",), np.float32, np.float32),
    "normal": Layer(("normal.X", "normal.Y", "normal.Z"), np.float16, np.float32),
    "albedo": Layer(("albedo.R", "albedo.G", "albedo.B"), np.float16, np.float32),
    "roughness": Layer(("roughness",), np.float16, np.float32),
    "metallic": Layer(("metallic",), np.float16, np.float32),
    "motion": Layer(("motion.X", "motion.Y"), np.float32, np.float32),
    "ids": Layer(("ids",), np.uint32, np.int32),
    "classes": Layer(("classes",), np.uint32, np.uint8),
    "protected": Layer(("protected",), np.float16, np.bool_),
    "hud": Layer(("hud",), np.float16, np.bool_),
}
"""By the name of the `Frame` attribute that each holds."""


def write_buffers(path: Path, frame: Frame) -> None:
    write_layers(path, {name: getattr(frame, name) for name in LAYERS})


def write_layers(path: Path, buffers: dict[str, Array]) -> None:
    """Any of `LAYERS`."""
    channels: dict[str, Array] = {}
    for name, values in buffers.items():
        layer, planes = LAYERS[name], np.atleast_3d(values)
        for index, channel in enumerate(layer.channels):
            channels[channel] = np.ascontiguousarray(planes[..., index], layer.stored)
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    try:
        OpenEXR.File(header, channels).write(str(path))
    except RuntimeError as error:
        raise OSError(str(error)) from None


def read_buffers(path: Path, size: tuple[int, int]) -> dict[str, Array]:
    """Those of `LAYERS` that it has, as in a `Frame` of `size` (width, height)."""
    mend = "Render the capture again."
    if not path.is_file():
        raise GreylightError(f"{path}: no such file. {mend}")
    try:
        low, high = OpenEXR.File(str(path), header_only=True).header()["dataWindow"]
        width, height = (int(side) for side in high - low + 1)
        if (width, height) != size:
            raise GreylightError(f"{path}: is {width}×{height}, not {size[0]}×{size[1]}. {mend}")
        channels = OpenEXR.File(str(path), separate_channels=True).channels()
    except (RuntimeError, ValueError):
        raise GreylightError(f"{path}: this is not a whole OpenEXR file. {mend}") from None
    buffers: dict[str, Array] = {}
    for name, layer in LAYERS.items():
        missing = [channel for channel in layer.channels if channel not in channels]
        if channels and len(missing) == len(layer.channels):
            continue
        if missing:
            raise GreylightError(f"{path}: the channel {missing[0]} is missing. {mend}")
        planes = [channels[channel].pixels for channel in layer.channels]
        stacked = np.stack(planes, axis=-1) if len(planes) > 1 else planes[0]
        buffers[name] = stacked.astype(layer.loaded)
    return buffers
