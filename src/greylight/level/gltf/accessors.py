"""Typed arrays out of a glTF's buffers: strided, sparse, quantised or packed by Draco."""

from dataclasses import dataclass

import numpy as np

from greylight import limits
from greylight.arrays import Array
from greylight.level.gltf import schema
from greylight.level.gltf.document import Document

_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4", 5126: "<f4"}
_BOUNDS_SLACK = 1e-3
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}


@dataclass(frozen=True)
class DracoMesh:
    triangles: Array  # (T, 3)
    attributes: dict[int, Array]  # each (V, width), by Draco's own id


class Accessors:
    """Reads each accessor once, however many primitives share it."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._arrays: dict[int, Array] = {}

    def describe(self, index: int, place: str) -> schema.Accessor:
        return self._document.item(self._document.gltf.accessors, index, "accessor", place)

    def read(self, index: int, place: str, *types: str, unpacked: Array | None = None) -> Array:
        """(count, width): integers as stored unless normalised. `unpacked` is Draco's data."""
        accessor = self.describe(index, place)
        if accessor.type not in types:
            cause = f"accessor {index} is {accessor.type}, not {' or '.join(types)}"
            raise self._document.error(place, cause)
        if unpacked is not None:
            if unpacked.shape[1:] != (_WIDTHS[accessor.type],):
                raise self._document.error(place, f"its Draco data is not {accessor.type}")
            return _dequantised(unpacked, accessor)
        if index not in self._arrays:
            self._arrays[index] = _dequantised(self._stored(accessor, index), accessor)
        return self._arrays[index]

    def read_draco(self, draco: schema.Draco, place: str) -> DracoMesh:
        import DracoPy

        data = bytes(self._document.view(draco.buffer_view, place))
        claimed = _draco_count(data)
        self._document.builder.check_limit(claimed, limits.MAX_VERTICES, "Draco elements")
        self._document.spend(claimed * 12)
        try:
            mesh = DracoPy.decode(data)
            attributes = {each["unique_id"]: np.asarray(each["data"]) for each in mesh.attributes}
            return DracoMesh(np.asarray(mesh.faces, np.int64).reshape(-1, 3), attributes)
        except Exception:  # its own types, and whatever its C++ throws
            raise self._document.error(place, "its Draco data is damaged") from None

    def _stored(self, accessor: schema.Accessor, index: int) -> Array:
        place, document = f"accessor {index}", self._document
        document.builder.check_limit(accessor.count, limits.MAX_VERTICES, f"values in {place}")
        shape, kind = (accessor.count, _WIDTHS[accessor.type]), accessor.component_type
        document.spend(shape[0] * shape[1] * 8)
        if accessor.buffer_view is None:
            values = np.zeros(shape, _TYPES[kind])
        else:
            values = self._rows(accessor.buffer_view, accessor.byte_offset, shape, kind, place)
        if (sparse := accessor.sparse) and sparse.count:
            at, new = sparse.indices, sparse.values
            rows = self._rows(
                at.buffer_view, at.byte_offset, (sparse.count, 1), at.component_type, place
            )[:, 0]
            if rows.max() >= accessor.count:
                cause = f"sparse index {rows.max():,} is past its {accessor.count:,} values"
                raise document.error(place, cause)
            values = values.copy()
            values[rows] = self._rows(
                new.buffer_view, new.byte_offset, (sparse.count, shape[1]), kind, place
            )
        elif accessor.buffer_view is not None and self._is_stale(accessor, values):
            cause = "its data is not what the JSON describes, as in a half-written file"
            raise document.error(place, cause, "Export it again, with its .bin.")
        return values

    def _is_stale(self, accessor: schema.Accessor, values: Array) -> bool:
        """Positions that are all zero, or from another export's longer buffer.

        Wrong bounds alone prove nothing: some exporters are careless with them.
        """
        if (accessor.type, accessor.component_type) != ("VEC3", 5126) or not len(values):
            return False
        is_longer = self._document.is_longer(accessor.buffer_view or 0)
        if not is_longer and (values[-1].any() or values.any()):
            return False
        try:
            said = np.array([accessor.min, accessor.max], np.float64).reshape(2, 3)
        except (ValueError, TypeError, OverflowError):
            return False
        off = np.abs(said - [values.min(axis=0), values.max(axis=0)])
        return bool((off > _BOUNDS_SLACK * (1 + np.abs(said))).any())

    def _rows(self, view: int, offset: int, shape: tuple[int, int], kind: int, place: str) -> Array:
        """A window on a buffer view, with no copy."""
        data, dtype = self._document.view(view, place), np.dtype(_TYPES[kind])
        row_bytes = shape[1] * dtype.itemsize
        stride = self._document.gltf.buffer_views[view].byte_stride or row_bytes
        if shape[0] == 0:
            return np.zeros(shape, dtype)
        if stride < row_bytes:
            cause = f"its rows take {row_bytes} bytes, but buffer view {view} steps by {stride}"
            raise self._document.error(place, cause)
        end = offset + stride * (shape[0] - 1) + row_bytes
        if end > len(data):
            cause = f"it needs {end:,} bytes, but buffer view {view} has {len(data):,}"
            raise self._document.error(place, cause)
        return np.ndarray(shape, dtype, data, offset, (stride, dtype.itemsize))


def _dequantised(values: Array, accessor: schema.Accessor) -> Array:
    if not accessor.normalized or values.dtype.kind == "f" or accessor.component_type == 5126:
        return values
    return np.maximum(values / np.iinfo(_TYPES[accessor.component_type]).max, -1.0)


def _draco_count(data: bytes) -> int:
    """The larger of the face and vertex counts that open a Draco 2.2 stream, else 0."""
    if data[:8] != b"DRACO\x02\x02\x01" or data[9:11] != b"\0\0":  # another kind, or metadata
        return 0
    start = 11 + data[8]  # the edgebreaker method, number 1, has one more byte before them
    counts, value, shift = [0], 0, 0
    for byte in data[start : start + 10]:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            counts.append(value)
            value, shift = 0, 0
    return max(counts[:3])
