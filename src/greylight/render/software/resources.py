"""Buffers, textures and what binds them, with as much of wgpu's interface as the passes use.

A resource is one block of memory that begins with its own description, in 32-bit words, so compiled
code needs only its address. A buffer's first word is where it ends. A texture's next three are its
last layer, the bytes of a layer and its last mip level. Then each level has four: where it starts,
its width and height, and the bytes of a row.
"""

from typing import Any, NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.render.software.tables import MOST_BINDINGS

SPARE_AT = 320  # after 19 mip levels: a cache line that idle lanes write to, and nothing reads
HEADER_BYTES = SPARE_AT + 64
SPARE_BYTES = 256  # after the end, since reads are whole vectors
MOST_BYTES = 2**32 - 1 - HEADER_BYTES - SPARE_BYTES  # offsets are one word
BLOCK = 4  # pixels are drawn in squares of this side, so textures are padded to it


class Format(NamedTuple):
    words: int  # to a texel. One is four bytes, two are four halves, and four are whole numbers
    srgb: bool = False
    paired: bool = False  # the two words are four bytes each, of an even layer and of the next
    depth: bool = False


FORMATS = {
    "rgba32uint": Format(4),
    "rgba16float": Format(2),
    "rgba8unorm": Format(1),
    "rgba8unorm-srgb": Format(1, srgb=True),
    "depth32float": Format(1, depth=True),
}


class Sampler(NamedTuple):
    repeats: bool
    blends: bool  # between mip levels


def aligned_zeros(size: int) -> Array:
    """Bytes that start on a cache line."""
    memory = np.zeros(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size]


class Resource:
    traits: Format | None = None  # what a shader that uses it is compiled for

    def __init__(self, size: int) -> None:
        if size > MOST_BYTES:
            raise GreylightError(
                f"The level needs a buffer or a texture of {size / 2**30:.1f} GB, and one holds "
                "4 GB at most.\nGive it fewer vertices or materials."
            )
        self._memory = aligned_zeros(HEADER_BYTES + size + SPARE_BYTES)
        self._header = self._memory[:HEADER_BYTES].view(np.uint32)
        self._header[0] = HEADER_BYTES + size
        self.address: int = self._memory.ctypes.data
        self.start = self.address + HEADER_BYTES  # of its contents


class Buffer(Resource):
    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.size, self.data = size, self._memory[HEADER_BYTES : HEADER_BYTES + size]

    def check(self, offset: int, size: int) -> None:
        if not 0 <= offset <= offset + size <= self.size:
            raise ValueError(f"{size} bytes from {offset} do not lie in a buffer of {self.size}.")

    def write(self, offset: int, values: Array) -> None:
        data = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
        self.data[offset : offset + len(data)] = data


def _padded(count: int) -> int:
    return count + -count % BLOCK


class Texture(Resource):
    traits: Format

    def __init__(self, size: tuple[int, int, int], format_: str, mips: int) -> None:
        self.size, self.format, self.mip_level_count = size, format_, mips
        self.width, self.height, layers = size
        self.traits, self._levels, end = FORMATS[format_], [], HEADER_BYTES
        self._uses: set[str] = set()
        if format_ == "rgba8unorm" and layers > 1 and mips > 1:  # a cloth's two are read together
            self.traits, layers = Format(2, paired=True), -(-layers // 2)
        for mip in range(mips):
            width, height = max(self.width >> mip, 1), max(self.height >> mip, 1)
            pitch = 4 * self.traits.words * _padded(width + 1)
            self._levels.append((end, width, height, pitch))
            end += pitch * _padded(height)
        self._layer_bytes, self.pitch = end - HEADER_BYTES, self._levels[0][3]
        super().__init__(self._layer_bytes * layers)
        self._header[1:4] = layers - 1, self._layer_bytes, mips - 1
        self._header[4 : 4 + 4 * mips] = np.ravel(self._levels)

    def create_view(self, dimension: str | None = None) -> "Texture":
        return self

    def use(self, use: str) -> None:
        """As "drawn" or "tiled", but not both: only `write` keeps the texel after each row."""
        self._uses.add(use)
        if len(self._uses) > 1:
            raise ValueError("The software device cannot repeat a texture that is drawn into.")

    def write(self, texels: Array, mip: int, layer: int) -> None:
        """Each row gets its first texel again after its last, for samplers that repeat."""
        (start, width, height, pitch), words = self._levels[mip], self.traits.words
        layer, half = divmod(layer, 2) if self.traits.paired else (layer, 0)
        rows = self._memory[start + layer * self._layer_bytes :][: height * pitch]
        rows = rows.view(np.uint32).reshape(height, -1, words)
        given = texels.view(np.uint32)
        rows[: len(given), : given.shape[1], half : half + given.shape[2]] = given
        rows[:, width] = rows[:, 0]


class BindGroup:
    def __init__(self, entries: list[dict[str, Any]]) -> None:
        if len(entries) > MOST_BINDINGS:
            raise ValueError(f"A group holds {MOST_BINDINGS} bindings. Raise MOST_BINDINGS.")
        given = [entry["resource"] for entry in entries]
        self._held = [item["buffer"] if isinstance(item, dict) else item for item in given]
        self.traits = tuple(i if isinstance(i, Sampler) else i.traits for i in self._held)
        padded = self._held + [None] * (MOST_BINDINGS - len(given))
        self.addresses = [i.address if isinstance(i, Resource) else 0 for i in padded]
        self.sizes = [i.size if isinstance(i, Buffer) else 0 for i in padded]
        if any(isinstance(i, Sampler) and i.repeats for i in given):
            for item in given:
                if isinstance(item, Texture):
                    item.use("tiled")
