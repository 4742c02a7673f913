"""An open glTF file, and the bytes that its JSON points to."""

import base64
from collections.abc import Sequence
from typing import TypeVar
from urllib.parse import unquote, unquote_to_bytes

from greylight import limits
from greylight.level.gltf import schema
from greylight.level.gltf.opening import CUT_SHORT, opened
from greylight.level.importing.builder import LevelBuilder
from greylight.level.importing.linked import UnreadableError, read_linked
from greylight.wording import excerpt

_PADDING = 3  # bytes by which exporters round a buffer's length
Item = TypeVar("Item")


class Document:
    """One glTF file. Buffers are read when first asked for."""

    def __init__(self, builder: LevelBuilder) -> None:
        self.builder = builder
        self.error = builder.error
        self.gltf, self._chunk = opened(builder)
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
            raise self.error(place, cause, CUT_SHORT)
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
                raise self.error(f"buffer {self._buffer_name(index)}", cause, CUT_SHORT)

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
