"""A binary glTF, put together in memory."""

import hashlib
import io
import json
import struct
from importlib.metadata import version
from typing import Any

import numpy as np
from PIL import Image

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.level.gltf.exported import GENERATOR

Json = dict[str, Any]

JPEG_QUALITY = 92
MOST_BYTES = 2**32 - 1  # a GLB's header gives its length in 32 bits
_COMPONENTS = {"uint16": 5123, "uint32": 5125, "float32": 5126}
_VERTICES, _INDICES = 34962, 34963
_LINEAR, _MIPMAPPED, _REPEAT, _CLAMP = 9729, 9987, 10497, 33071


class Glb:
    def __init__(self) -> None:
        asset = {"version": "2.0", "generator": f"{GENERATOR} {version('greylight')}"}
        self.json: Json = {"asset": asset}
        self._data = bytearray()
        self._known: dict[object, int] = {}

    def add(self, kind: str, item: Json) -> int:
        """Append to one of the top-level lists, and return the index."""
        items = self.json.setdefault(kind, [])
        items.append(item)
        return len(items) - 1

    def extend(self, item: Json, extension: str, value: Json) -> None:
        item.setdefault("extensions", {})[extension] = value
        self.json["extensionsUsed"] = sorted({extension, *self.json.get("extensionsUsed", ())})

    def attribute(self, values: Array, bounded: bool = False) -> int:
        """(V, n) float32, or uint16 that stands for 0 to 1."""
        item: Json = {"type": f"VEC{values.shape[1]}"}
        if values.dtype == np.uint16:
            item["normalized"] = True
        if bounded:
            item |= {"min": values.min(0).tolist(), "max": values.max(0).tolist()}
        return self._accessor(values, _VERTICES, item)

    def indices(self, values: Array) -> int:
        small = values.max() < 2**16 - 1  # the last value would restart the primitive
        values = values.ravel().astype(np.uint16 if small else np.uint32)
        return self._accessor(values, _INDICES, {"type": "SCALAR"})

    def texture(self, name: str, pixels: Array, lossy: bool, repeat: bool = True) -> int:
        """(H, W, 3 or 4) bytes. Equal pictures are stored once."""
        key = hashlib.sha256(pixels.tobytes()).digest(), pixels.shape
        if key not in self._known:
            file, kind = io.BytesIO(), "jpeg" if lossy else "png"
            Image.fromarray(pixels).save(file, kind, quality=JPEG_QUALITY, subsampling=0)
            image = {"mimeType": f"image/{kind}", "bufferView": self._view(file.getvalue())}
            # Importers make files of images, by these names.
            plain = "".join(letter if letter.isalnum() else "-" for letter in name[-60:])
            number = len(self.json.get("images", ()))
            self._known[key] = self.add("images", {"name": f"{number}-{plain}", **image})
        wrap = _REPEAT if repeat else _CLAMP
        filters = {"magFilter": _LINEAR, "minFilter": _MIPMAPPED}
        sampler = self._once("samplers", {**filters, "wrapS": wrap, "wrapT": wrap})
        return self._once("textures", {"source": self._known[key], "sampler": sampler})

    def packed(self) -> bytes:
        self._data += bytes(-len(self._data) % 4)
        tree = self.json | ({"buffers": [{"byteLength": len(self._data)}]} if self._data else {})
        text = json.dumps(tree, separators=(",", ":"), allow_nan=False).encode()
        text += b" " * (-len(text) % 4)
        chunks = [(b"JSON", text), *([(b"BIN\0", bytes(self._data))] if self._data else [])]
        size = 12 + sum(8 + len(data) for _, data in chunks)
        if size > MOST_BYTES:
            raise GreylightError("The export is over a .glb's 4 GB. Give a smaller --texture-size.")
        body = (struct.pack("<I4s", len(data), kind) + data for kind, data in chunks)
        return b"".join([struct.pack("<4sII", b"glTF", 2, size), *body])

    def _once(self, kind: str, item: Json) -> int:
        if (key := (kind, *item.items())) not in self._known:
            self._known[key] = self.add(kind, item)
        return self._known[key]

    def _accessor(self, values: Array, target: int, item: Json) -> int:
        view = self._view(values.tobytes(), target=target)
        kind = _COMPONENTS[values.dtype.name]
        item |= {"bufferView": view, "componentType": kind, "count": len(values)}
        return self.add("accessors", item)

    def _view(self, data: bytes, **more: int) -> int:
        self._data += bytes(-len(self._data) % 4)
        view = {"buffer": 0, "byteOffset": len(self._data), "byteLength": len(data), **more}
        self._data += data
        return self.add("bufferViews", view)
