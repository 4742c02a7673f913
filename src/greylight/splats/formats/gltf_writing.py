"""Splats as a binary glTF with `KHR_gaussian_splatting`."""

import json
import struct
from typing import Any, BinaryIO

import numpy as np

from greylight.arrays import Array
from greylight.splats.harmonics import CONSTANT
from greylight.splats.value import Splats
from greylight.srgb import to_linear

EXTENSION = "KHR_gaussian_splatting"
WEIGHTS = [f"{EXTENSION}:SH_DEGREE_{d}_COEF_{n}" for d in range(4) for n in range(2 * d + 1)]
_FLOAT, _BYTE, _VERTICES, _POINTS = 5126, 5121, 34962, 0


def write(splats: Splats, file: BinaryIO) -> None:
    weights = [(splats.colors - 0.5) / CONSTANT, *splats.harmonics.transpose(1, 0, 2)]
    attributes = {
        "POSITION": splats.positions,
        "COLOR_0": _point_colors(splats),
        f"{EXTENSION}:ROTATION": np.roll(splats.rotations, -1, axis=1),
        f"{EXTENSION}:SCALE": splats.scales,
        f"{EXTENSION}:OPACITY": splats.opacities[:, None],
        **dict(zip(WEIGHTS, weights, strict=False)),
    }
    views, size = [], 0
    accessors: list[dict[str, Any]] = []
    for at, values in enumerate(attributes.values()):
        views.append(
            {"buffer": 0, "byteOffset": size, "byteLength": values.nbytes, "target": _VERTICES}
        )
        size += values.nbytes
        kind = "SCALAR" if values.shape[1] == 1 else f"VEC{values.shape[1]}"
        accessors.append(
            {"bufferView": at, "count": len(splats), "type": kind, "componentType": _FLOAT}
        )
    accessors[0]["min"], accessors[0]["max"] = splats.bounds.tolist()
    accessors[1].update(componentType=_BYTE, normalized=True)
    primitive = {
        "mode": _POINTS,
        "attributes": {name: at for at, name in enumerate(attributes)},
        "extensions": {EXTENSION: {"kernel": "ellipse", "colorSpace": "srgb_rec709_display"}},
    }
    document = {
        "asset": {"version": "2.0", "generator": "Greylight"},
        "extensionsUsed": [EXTENSION],
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "splats", "mesh": 0}],
        "meshes": [{"primitives": [primitive]}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": size}],
    }
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    if 28 + len(text) + size >= 2**32:
        raise OSError("a GLB holds 4 GB at most, so write SPZ or a lower degree")
    file.write(struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + size, len(text), b"JSON"))
    file.write(text + struct.pack("<I4s", size, b"BIN\0"))
    for values in attributes.values():
        file.write(values.tobytes())


def _point_colors(splats: Splats) -> Array:
    """Linear RGBA bytes, for viewers that do not know the extension and so draw points."""
    linear = to_linear(np.clip(splats.colors, 0, 1))
    return np.rint(np.column_stack([linear, splats.opacities]) * 255).astype(np.uint8)
