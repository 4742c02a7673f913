"""Reading the `KHR_gaussian_splatting` primitives of a binary glTF."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy  # its parts load on first use, so a level with no splats does not wait for them

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.limits import MAX_SPLAT_PARTS, MAX_TEXT_BYTES
from greylight.splats.formats.gltf_writing import EXTENSION, WEIGHTS
from greylight.splats.formats.raw import Note, Raw, check_count, damaged, mended
from greylight.splats.harmonics import CONSTANT, COUNTS
from greylight.splats.value import Splats, joined

_HEAD = struct.Struct("<4sIII4s")  # magic, version, length; the first chunk's length and kind
_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5126: "<f4"}
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)
Json = dict[str, Any]


def holds_splats(path: Path) -> bool:
    """Only the JSON chunk is read."""
    try:
        with path.open("rb") as file:
            magic, _, _, length, _ = _HEAD.unpack(file.read(_HEAD.size))
            text = file.read(length) if magic == b"glTF" and length <= MAX_TEXT_BYTES else b""
        return EXTENSION.encode() in text and EXTENSION in json.loads(text)["extensionsUsed"]
    except (OSError, struct.error, *_MALFORMED):
        return False


def read(path: Path, data: bytes) -> Raw:
    if len(data) < _HEAD.size or not data.startswith(b"glTF"):
        raise damaged(path, "it does not begin with a whole GLB header")
    _, _, total, length, _ = _HEAD.unpack_from(data)
    if total > len(data):
        raise damaged(path, f"it is cut short, at {len(data):,} bytes of {total:,}")
    if not holds_splats(path):
        raise GreylightError(f"{path}: it has no {EXTENSION}, so it holds no splats.")
    document = json.loads(data[_HEAD.size : _HEAD.size + length])
    binary = memoryview(data)[_HEAD.size + length + 8 :]
    notes: list[Note] = []
    try:
        found = list(_primitives(path, document))
        ours = [(p, nodes) for p, nodes in found if EXTENSION in p.get("extensions", {})]
        counts = [document["accessors"][p["attributes"]["POSITION"]]["count"] for p, _ in ours]
        check_count(path, sum(max(count, 0) for count in counts), len(data))
        parts = []
        for primitive, nodes in ours:
            splats = _splats(path, document, binary, primitive, notes)
            for node in reversed(nodes):
                if node.keys() & {"matrix", "rotation", "scale", "translation"}:
                    splats = _placed(path, mended(path, splats, 0, notes), node)
            parts.append(splats)
    except KeyError as error:
        raise damaged(path, f"its glTF has no {error}") from None
    except _MALFORMED:
        raise damaged(path, "its glTF is malformed, or has a false count or offset") from None
    if len(found) > len(ours):
        notes.append(("skipped", f"{len(found) - len(ours):,} mesh primitives beside the splats"))
    return Raw("glTF", "y", joined(parts), list(dict.fromkeys(notes)))


def _primitives(path: Path, document: Json) -> Iterator[tuple[Json, list[Json]]]:
    """Each primitive of the scene, with the nodes from the root down to it."""
    roots = document["scenes"][document.get("scene", 0)]["nodes"]
    waiting: list[tuple[int, list[Json]]] = [(root, []) for root in reversed(roots)]
    parts = len(waiting)
    while waiting:
        index, above = waiting.pop()
        node = document["nodes"][index]
        primitives = document["meshes"][node["mesh"]]["primitives"] if "mesh" in node else []
        children, nodes = node.get("children", []), [*above, node]
        parts += len(children) + len(primitives)
        if parts > MAX_SPLAT_PARTS:
            raise damaged(path, f"its nodes loop, or it has over {MAX_SPLAT_PARTS:,} parts")
        waiting += [(child, nodes) for child in reversed(children)]
        yield from ((primitive, nodes) for primitive in primitives)


def _splats(
    path: Path, document: Json, binary: memoryview, primitive: Json, notes: list[Note]
) -> Splats:
    attributes, settings = primitive["attributes"], primitive["extensions"][EXTENSION]
    count = document["accessors"][attributes["POSITION"]]["count"]
    if settings.get("colorSpace") == "lin_rec709_display":
        notes.append(("warning", "its colours are linear and are taken as sRGB: it will look dark"))

    def values(name: str, width: int) -> Array:
        accessor = document["accessors"][attributes[name]]
        view = document["bufferViews"][accessor["bufferView"]] if "bufferView" in accessor else {}
        if not view or view.get("extensions") or "uri" in document["buffers"][view["buffer"]]:
            raise GreylightError(
                f"{path}: its splats are compressed, or lie in another file. Export PLY or SPZ."
            )
        kind = np.dtype(_TYPES[accessor["componentType"]])
        start, stride = view.get("byteOffset", 0), view.get("byteStride", width * kind.itemsize)
        if accessor["count"] != count or stride < width * kind.itemsize:
            raise damaged(path, f"{name} has a false count or stride")
        stored = binary[start : start + view["byteLength"]]
        offset, strides = accessor.get("byteOffset", 0), (stride, kind.itemsize)
        array = np.ndarray((count, width), kind, stored, offset, strides)
        return np.maximum(array / np.iinfo(kind).max, -1) if accessor.get("normalized") else array

    kept = max(each for each in COUNTS if attributes.keys() >= set(WEIGHTS[1 : each + 1]))
    weights = np.stack([values(name, 3) for name in WEIGHTS[: kept + 1]], axis=1)
    return Splats(
        values("POSITION", 3),
        values(f"{EXTENSION}:SCALE", 3),
        np.roll(values(f"{EXTENSION}:ROTATION", 4), 1, axis=1),
        values(f"{EXTENSION}:OPACITY", 1)[:, 0],
        0.5 + CONSTANT * weights[:, 0],
        weights[:, 1:],
    )


def _placed(path: Path, splats: Splats, node: Json) -> Splats:
    if "matrix" in node:
        matrix = np.array(node["matrix"], np.float64).reshape(4, 4).T
        linear, shift = matrix[:3, :3], matrix[:3, 3]
    else:
        quaternion = node.get("rotation", [0, 0, 0, 1])
        turn = scipy.spatial.transform.Rotation.from_quat(quaternion).as_matrix()
        linear, shift = turn * node.get("scale", 1), np.array(node.get("translation", [0, 0, 0]))
    x, y, z = linear[:, 0]
    scale = float(np.sqrt(x * x + y * y + z * z))
    if not (scale > 0 and np.allclose(linear.T @ linear / scale**2, np.eye(3), atol=1e-3)):
        raise GreylightError(
            f"{path}: a node stretches its splats unevenly. Apply its scale, and export it again."
        )
    return splats.placed(linear / scale, scale, shift)
