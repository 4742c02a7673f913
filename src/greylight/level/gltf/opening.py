"""Opening a .gltf or .glb: its container and its JSON, checked."""

import json
import struct
from typing import Any

import msgspec
import numpy as np

from greylight import limits
from greylight.level.gltf import schema
from greylight.level.importing.builder import LevelBuilder
from greylight.level.importing.care import read_model
from greylight.wording import excerpt

READ_EXTENSIONS = frozenset({
    "EXT_mesh_gpu_instancing", "EXT_meshopt_compression", "EXT_texture_avif", "EXT_texture_webp",
    "KHR_draco_mesh_compression", "KHR_lights_punctual", "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness", "KHR_materials_transmission", "KHR_mesh_quantization",
    "KHR_meshopt_compression", "KHR_node_visibility", "KHR_texture_transform",
})  # fmt: skip
COSMETIC_EXTENSIONS = ("KHR_materials_", "KHR_texture_", "EXT_texture_", "MSFT_texture_")
"""Families that cannot change a level's shape, so it loads even if the file requires them."""

CUT_SHORT = "Copy or export it again."
_NOT_MARKS = bytes(byte for byte in range(256) if byte not in b'"[]{}')


def opened(builder: LevelBuilder) -> tuple[schema.Gltf, memoryview | None]:
    """The JSON of the builder's file, and a GLB's binary chunk."""
    data = read_model(builder.path)
    text, chunk = _split_glb(builder, data) if data[:4] == b"glTF" else (data, None)
    gltf = _parse(builder, text)
    _check_extensions(builder, gltf)
    return gltf, chunk


def _split_glb(builder: LevelBuilder, data: bytes) -> tuple[bytes, memoryview | None]:
    """A GLB's JSON chunk and its binary one."""
    if len(data) < 20:
        raise builder.error("header", f"the file is cut short at {len(data)} bytes", CUT_SHORT)
    version, length = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise builder.error("header", f"this is GLB version {version}", "Export it as glTF 2.0.")
    if length > len(data):
        cause = f"the file is cut short at {len(data):,} of {length:,} bytes"
        raise builder.error("", cause, CUT_SHORT)
    chunks: dict[bytes, memoryview] = {}
    start = 12
    while start + 8 <= length and len(chunks) < 2:
        size, kind = struct.unpack_from("<I4s", data, start)
        if size == 0 or start + 8 + size > len(data):
            raise builder.error(f"byte {start:,}", "a chunk is empty or cut short", CUT_SHORT)
        if kind in (b"JSON", b"BIN\0"):
            chunks.setdefault(kind, memoryview(data)[start + 8 : start + 8 + size])
        start += 8 + size
    if b"JSON" not in chunks:
        raise builder.error("header", "the GLB has no JSON chunk")
    return bytes(chunks[b"JSON"]).rstrip(b"\0"), chunks.get(b"BIN\0")


def _parse(builder: LevelBuilder, data: bytes) -> schema.Gltf:
    # The standard parser, because exporters write the NaN and Infinity that it allows.
    text = data.decode(json.detect_encoding(data), errors="replace")
    if not text.lstrip().startswith("{"):
        raise builder.error("", "this is not a glTF file", "Export it as glTF 2.0.")
    _check_size(builder, text)
    try:
        tree = json.loads(text, object_hook=_without_nulls, strict=False)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        cause = f"the JSON is damaged or cut short ({error.msg.removesuffix(' at')})"
        raise builder.error(place, cause, CUT_SHORT) from None
    except ValueError:
        raise builder.error("", "the JSON holds an absurd number") from None
    asset = tree.get("asset")
    if not isinstance(asset, dict):
        cause = "this JSON is not glTF: it has no 'asset'"
        raise builder.error("", cause, "Export it as glTF 2.0.")
    version = excerpt(str(asset.get("version", "2.0")))
    if version.split(".")[0] != "2":
        raise builder.error("asset", f"this is glTF {version}", "Export it as glTF 2.0.")
    maker = f", written by {excerpt(str(asset['generator']))}" if "generator" in asset else ""
    builder.note("read", f"glTF {version}{maker}.")
    try:
        return msgspec.convert(tree, schema.Gltf, strict=False)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$.")
        raise builder.error(place.rstrip("`"), excerpt(cause[0].lower() + cause[1:])) from None
    except (UnicodeError, OverflowError):
        raise builder.error("", "the JSON holds damaged text or an absurd number") from None


def _check_size(builder: LevelBuilder, text: str) -> None:
    """Before it is parsed, when each value takes dozens of times its size."""
    commas, brackets = text.count(","), text.count("[") + text.count("{")
    builder.check_limit(commas + brackets, limits.MAX_JSON_VALUES, "JSON values")
    plain = text.replace("\\\\", "").replace('\\"', "").encode(errors="replace")
    marks = np.frombuffer(plain.translate(None, _NOT_MARKS), np.uint8)
    quoted = np.logical_xor.accumulate(marks == ord('"'))
    marks = marks[~quoted & (marks != ord('"'))]
    steps = np.where((marks == ord("[")) | (marks == ord("{")), np.int8(1), np.int8(-1))
    if np.cumsum(steps, dtype=np.int32).max(initial=0) > limits.MAX_JSON_DEPTH:
        cause = f"the JSON nests too deeply: the limit is {limits.MAX_JSON_DEPTH} levels"
        raise builder.error("", cause)


def _check_extensions(builder: LevelBuilder, gltf: schema.Gltf) -> None:
    for name in gltf.extensions_required:
        if name not in READ_EXTENSIONS and not name.startswith(COSMETIC_EXTENSIONS):
            cause = f"it requires {excerpt(name)}, which Greylight does not read"
            raise builder.error("extensionsRequired", cause, "Export it without that extension.")
    used = {excerpt(name) for name in gltf.extensions_used}
    if read := sorted(used & READ_EXTENSIONS):
        builder.note("read", f"Extensions: {', '.join(read)}.")
    if skipped := sorted(used - READ_EXTENSIONS):
        builder.note("skipped", f"Extensions: {', '.join(skipped)}.")


def _without_nulls(members: dict[str, Any]) -> dict[str, Any]:
    """Some exporters write `null` for what they mean to leave out."""
    return {key: value for key, value in members.items() if value is not None}
