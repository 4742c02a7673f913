"""Opening a .gltf or .glb: its JSON, checked, and the bytes that it points to."""

import base64
import json
import struct
from collections.abc import Sequence
from typing import Any, TypeVar
from urllib.parse import unquote, unquote_to_bytes

import msgspec
import numpy as np

from greylight import limits
from greylight.level.gltf import schema
from greylight.level.importing.builder import LevelBuilder
from greylight.level.importing.care import read_model
from greylight.level.importing.linked import UnreadableError, read_linked
from greylight.wording import excerpt

READ_EXTENSIONS = frozenset({
    "EXT_mesh_gpu_instancing", "EXT_meshopt_compression", "EXT_texture_avif", "EXT_texture_webp",
    "KHR_draco_mesh_compression", "KHR_lights_punctual", "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness", "KHR_materials_transmission", "KHR_mesh_quantization",
    "KHR_meshopt_compression", "KHR_node_visibility", "KHR_texture_transform",
})  # fmt: skip
COSMETIC_EXTENSIONS = ("KHR_materials_", "KHR_texture_", "EXT_texture_", "MSFT_texture_")
"""Families that cannot change a level's shape, so it loads even if the file requires them."""

_CUT_SHORT = "Copy or export it again."
_NOT_MARKS = bytes(byte for byte in range(256) if byte not in b'"[]{}')
_PADDING = 3  # bytes by which exporters round a buffer's length
Item = TypeVar("Item")


class Document:
    """One glTF file. Buffers are read when first asked for."""

    def __init__(self, builder: LevelBuilder) -> None:
        self.builder = builder
        self.error = builder.error
        data = read_model(builder.path)
        text, self._chunk = self._split_glb(data) if data[:4] == b"glTF" else (data, None)
        self.gltf = self._parse(text)
        self._check_extensions()
        self._buffers: dict[int, memoryview] = {}
        self._views: dict[int, memoryview] = {}
        self._spent_bytes = 0

    def item(self, items: Sequence[Item], index: int, kind: str, place: str) -> Item:
        """`items[index]`, or an error that says who asked for it."""
        if not 0 <= index < len(items):
            raise self.error(place, f"it names {kind} {index}, but the file has {len(items)}")
        return items[index]

    def spend(self, size_bytes: int) -> None:
        """Call before unpacking: a small file can describe gigabytes."""
        self._spent_bytes += size_bytes
        megabytes, limit = self._spent_bytes // 2**20, limits.MAX_DECODED_BYTES // 2**20
        self.builder.check_limit(megabytes, limit, "MB of unpacked geometry")

    def read_uri(self, uri: str) -> bytes:
        """What a data URI holds, or a local file."""
        if uri[:5].lower() != "data:":
            return read_linked(self.builder, self.builder.path.parent, unquote(uri), uri)[1]
        header, _, payload = uri.partition(",")
        try:
            data = unquote_to_bytes(payload)
            return base64.b64decode(data + b"==") if header.endswith(";base64") else data
        except ValueError:
            raise UnreadableError("its data URI is damaged") from None

    def view(self, index: int, place: str) -> memoryview:
        """A buffer view's bytes, decompressed."""
        view = self.item(self.gltf.buffer_views, index, "buffer view", place)
        if index not in self._views:
            place, more = f"buffer view {index}", view.extensions
            packed = more.KHR_meshopt_compression or more.EXT_meshopt_compression
            self._views[index] = self._unpack(packed, place) if packed else self._cut(view, place)
        return self._views[index]

    def _cut(self, view: schema.BufferView | schema.Meshopt, place: str) -> memoryview:
        data, end = self._buffer(view.buffer, place), view.byte_offset + view.byte_length
        if end > len(data):
            name = self._buffer_name(view.buffer)
            cause = f"it ends at byte {end:,}, but buffer {name} is cut short at {len(data):,}"
            raise self.error(place, cause, _CUT_SHORT)
        return data[view.byte_offset : end]

    def _buffer(self, index: int, place: str) -> memoryview:
        uri = self.item(self.gltf.buffers, index, "buffer", place).uri
        if uri is None:
            if index != 0 or self._chunk is None:
                raise self.error(f"buffer {index}", "it has neither a URI nor data in the file")
            return self._chunk
        if index not in self._buffers:
            try:
                self._buffers[index] = memoryview(self.read_uri(uri))
            except UnreadableError as why:
                mend = "Put the whole file beside this one, or export as .glb."
                raise self.error(f"buffer {self._buffer_name(index)}", str(why), mend) from None
            self.spend(len(self._buffers[index]))
        return self._buffers[index]

    def check_buffers(self) -> None:
        """Call last. What was cut from a buffer's end may be just a texture, which only warns."""
        for index, data in self._buffers.items():
            whole = self.gltf.buffers[index].byte_length
            if len(data) + _PADDING < whole:
                cause = f"it is cut short at {len(data):,} of {whole:,} bytes"
                raise self.error(f"buffer {self._buffer_name(index)}", cause, _CUT_SHORT)

    def is_longer(self, view: int) -> bool:
        """Whether the buffer under a view that has been read is longer than the JSON says."""
        index = self.gltf.buffer_views[view].buffer
        data = self._buffers.get(index, b"")
        return 0 < self.gltf.buffers[index].byte_length < len(data) - _PADDING if data else False

    def _buffer_name(self, index: int) -> str:
        uri = self.gltf.buffers[index].uri or "data:"
        return str(index) if uri.startswith("data:") else repr(excerpt(unquote(uri)))

    def _unpack(self, packed: schema.Meshopt, place: str) -> memoryview:
        import meshopt

        stride = packed.byte_stride
        if packed.mode == "ATTRIBUTES":
            strides = {"OCTAHEDRAL": (4, 8), "COLOR": (4, 8), "QUATERNION": (8,)}
            valid = stride % 4 == 0 and stride in strides.get(packed.filter, (stride,))
        else:
            whole = packed.mode == "INDICES" or packed.count % 3 == 0
            valid = whole and stride in (2, 4) and packed.filter == "NONE"
        if not valid:  # the decoder asserts these, which would end the process
            raise self.error(place, "its meshopt mode, filter, stride and count do not agree")
        self.spend(packed.count * stride)
        data = bytes(self._cut(packed, place))
        try:
            rows = meshopt.decode_gltf_buffer(
                data, packed.count, stride, packed.mode, packed.filter
            )
        except (ValueError, RuntimeError):
            raise self.error(place, "its meshopt data is damaged") from None
        return memoryview(rows.tobytes())

    def _split_glb(self, data: bytes) -> tuple[bytes, memoryview | None]:
        """A GLB's JSON chunk and its binary one."""
        if len(data) < 20:
            raise self.error("header", f"the file is cut short at {len(data)} bytes", _CUT_SHORT)
        version, length = struct.unpack_from("<II", data, 4)
        if version != 2:
            raise self.error("header", f"this is GLB version {version}", "Export it as glTF 2.0.")
        if length > len(data):
            cause = f"the file is cut short at {len(data):,} of {length:,} bytes"
            raise self.error("", cause, _CUT_SHORT)
        chunks: dict[bytes, memoryview] = {}
        start = 12
        while start + 8 <= length and len(chunks) < 2:
            size, kind = struct.unpack_from("<I4s", data, start)
            if size == 0 or start + 8 + size > len(data):
                raise self.error(f"byte {start:,}", "a chunk is empty or cut short", _CUT_SHORT)
            if kind in (b"JSON", b"BIN\0"):
                chunks.setdefault(kind, memoryview(data)[start + 8 : start + 8 + size])
            start += 8 + size
        if b"JSON" not in chunks:
            raise self.error("header", "the GLB has no JSON chunk")
        return bytes(chunks[b"JSON"]).rstrip(b"\0"), chunks.get(b"BIN\0")

    def _parse(self, data: bytes) -> schema.Gltf:
        # The standard parser, because exporters write the NaN and Infinity that it allows.
        text = data.decode(json.detect_encoding(data), errors="replace")
        if not text.lstrip().startswith("{"):
            raise self.error("", "this is not a glTF file", "Export it as glTF 2.0.")
        self._check_size(text)
        try:
            tree = json.loads(text, object_hook=_without_nulls, strict=False)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            cause = f"the JSON is damaged or cut short ({error.msg.removesuffix(' at')})"
            raise self.error(place, cause, _CUT_SHORT) from None
        except ValueError:
            raise self.error("", "the JSON holds an absurd number") from None
        asset = tree.get("asset")
        if not isinstance(asset, dict):
            cause = "this JSON is not glTF: it has no 'asset'"
            raise self.error("", cause, "Export it as glTF 2.0.")
        version = excerpt(str(asset.get("version", "2.0")))
        if version.split(".")[0] != "2":
            raise self.error("asset", f"this is glTF {version}", "Export it as glTF 2.0.")
        maker = f", written by {excerpt(str(asset['generator']))}" if "generator" in asset else ""
        self.builder.note("read", f"glTF {version}{maker}.")
        try:
            return msgspec.convert(tree, schema.Gltf, strict=False)
        except msgspec.ValidationError as error:
            cause, _, place = str(error).partition(" - at `$.")
            raise self.error(place.rstrip("`"), excerpt(cause[0].lower() + cause[1:])) from None
        except (UnicodeError, OverflowError):
            raise self.error("", "the JSON holds damaged text or an absurd number") from None

    def _check_size(self, text: str) -> None:
        """Before it is parsed, when each value takes dozens of times its size."""
        commas, brackets = text.count(","), text.count("[") + text.count("{")
        self.builder.check_limit(commas + brackets, limits.MAX_JSON_VALUES, "JSON values")
        plain = text.replace("\\\\", "").replace('\\"', "").encode(errors="replace")
        marks = np.frombuffer(plain.translate(None, _NOT_MARKS), np.uint8)
        quoted = np.logical_xor.accumulate(marks == ord('"'))
        marks = marks[~quoted & (marks != ord('"'))]
        steps = np.where((marks == ord("[")) | (marks == ord("{")), np.int8(1), np.int8(-1))
        if np.cumsum(steps, dtype=np.int32).max(initial=0) > limits.MAX_JSON_DEPTH:
            cause = f"the JSON nests too deeply: the limit is {limits.MAX_JSON_DEPTH} levels"
            raise self.error("", cause)

    def _check_extensions(self) -> None:
        for name in self.gltf.extensions_required:
            if name not in READ_EXTENSIONS and not name.startswith(COSMETIC_EXTENSIONS):
                cause = f"it requires {excerpt(name)}, which Greylight does not read"
                raise self.error("extensionsRequired", cause, "Export it without that extension.")
        used = {excerpt(name) for name in self.gltf.extensions_used}
        if read := sorted(used & READ_EXTENSIONS):
            self.builder.note("read", f"Extensions: {', '.join(read)}.")
        if skipped := sorted(used - READ_EXTENSIONS):
            self.builder.note("skipped", f"Extensions: {', '.join(skipped)}.")


def _without_nulls(members: dict[str, Any]) -> dict[str, Any]:
    """Some exporters write `null` for what they mean to leave out."""
    return {key: value for key, value in members.items() if value is not None}
