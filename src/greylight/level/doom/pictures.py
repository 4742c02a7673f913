"""The pictures that a WAD holds: flats, wall textures made of patches, and PNGs of either."""

import io
import struct
from dataclasses import dataclass

import numpy as np
from PIL import Image

from greylight import limits
from greylight.arrays import Array
from greylight.level.doom.wad import Lump, name_of

FLAT_SIDE = 64
_PNG = b"\x89PNG"
_END_OF_COLUMN = 255
_POST_TEXELS = 32  # what a run of a column costs to read, beside its texels
_TEXTURE, _PATCH = struct.Struct("<8s4xhh4xh"), struct.Struct("<hhH4x")
_SECTIONS = {"F": "flat", "FF": "flat", "TX": "texture"}  # by the prefix of X_START and X_END
_DAMAGE = (struct.error, IndexError, ValueError, OSError, SyntaxError, Image.DecompressionBombError)


@dataclass(frozen=True)
class Picture:
    size: tuple[int, int]  # width and height, in map units
    pixels: Array | None = None  # (H, W, 4) uint8; None where its patches are in another WAD


class Pictures:
    """Looks up each by name. One that is damaged or too large is listed, and counts as absent."""

    def __init__(self, lumps: list[Lump]) -> None:
        self.unread: dict[str, None] = {}
        self._lumps = {lump.name: lump.data for lump in lumps}
        self._loose: dict[str, dict[str, memoryview]] = {"flat": {}, "texture": {}, "": {}}
        self._patches: dict[str, Array] = {}
        self._texels_left = limits.MAX_WAD_TEXELS
        section = ""
        for lump in lumps:
            prefix, _, mark = lump.name.partition("_")
            if prefix in _SECTIONS and mark in ("START", "END"):
                section = _SECTIONS[prefix] if mark == "START" else ""
            elif len(lump.data):
                self._loose[section][lump.name] = lump.data
        colors = np.frombuffer(self._lumps.get("PLAYPAL", b"")[:768], np.uint8)
        self._palette = np.full((256, 4), 255, np.uint8)
        self._has_palette = len(colors) == 768
        if self._has_palette:
            self._palette[:, :3] = colors.reshape(256, 3)
        self._layouts = {**self._listed("TEXTURE2"), **self._listed("TEXTURE1")}

    def find(self, name: str, is_flat: bool) -> Picture | None:
        """Its own kind is tried first, but ports let a flat be on a wall and the reverse."""
        try:
            if name in self._loose["texture"]:
                return _whole(self._patch(self._loose["texture"][name]))
            if name in self._loose["flat"] and (is_flat or name not in self._layouts):
                return _whole(self._flat(self._loose["flat"][name]))
            return self._texture(self._layouts[name]) if name in self._layouts else None
        except _DAMAGE:
            self.unread[name] = None
            return None

    def _listed(self, lump: str) -> dict[str, memoryview]:
        data = self._lumps.get(lump, memoryview(b""))
        count = min(int.from_bytes(data[:4], "little"), len(data) // 4 - 1, limits.MAX_WAD_LUMPS)
        starts = struct.unpack_from(f"<{count}I", data, 4) if count > 0 else ()
        return {name_of(bytes(data[at : at + 8])): data[at:] for at in reversed(starts)}

    def _spend(self, width: int, height: int) -> None:
        if not 0 < min(width, height) <= max(width, height) <= limits.MAX_WAD_TEXTURE_SIDE:
            raise ValueError
        self._texels_left -= width * height
        if self._texels_left < 0:
            raise ValueError

    def _flat(self, data: memoryview) -> Array | None:
        if data[:4] == _PNG:
            return self._png(data)
        side = next((side for side in (128, 256) if len(data) == side * side), FLAT_SIDE)
        self._spend(side, side)
        indices = np.frombuffer(data, np.uint8, side * side).reshape(side, side)
        return self._palette[indices] if self._has_palette else None

    def _texture(self, layout: memoryview) -> Picture:
        _, width, height, count = _TEXTURE.unpack_from(layout)
        self._spend(width, height)
        pixels, names = np.zeros((height, width, 4), np.uint8), self._lumps.get("PNAMES", b"")
        for number in range(count):
            x, y, index = _PATCH.unpack_from(layout, _TEXTURE.size + number * _PATCH.size)
            name = name_of(bytes(names[4 + 8 * index : 12 + 8 * index]))
            if name not in self._patches:
                data = self._loose[""].get(name) or self._loose["texture"].get(name)
                if data is None or (made := self._patch(data)) is None:
                    return Picture((width, height))
                self._patches[name] = made
            patch = self._patches[name]
            self._spend(max(patch.shape[1], _POST_TEXELS), max(patch.shape[0], _POST_TEXELS))
            patch = patch[max(-y, 0) : max(height - y, 0), max(-x, 0) : max(width - x, 0)]
            under = pixels[max(y, 0) :, max(x, 0) :][: patch.shape[0], : patch.shape[1]]
            np.copyto(under, patch, where=patch[..., 3:] > 0)
        return Picture((width, height), pixels)

    def _patch(self, data: memoryview) -> Array | None:
        """Doom's picture format: each column is runs of texels, with holes between them."""
        if data[:4] == _PNG:
            return self._png(data)
        if not self._has_palette:
            return None
        width, height = struct.unpack_from("<hh", data)
        self._spend(width, height)
        indices, cover = bytearray(width * height), bytearray(width * height)
        for column, at in enumerate(struct.unpack_from(f"<{width}I", data, 8)):
            top = -1
            while data[at] != _END_OF_COLUMN:
                self._spend(_POST_TEXELS, 1)
                top = data[at] + (top if data[at] <= top else 0)  # a tall patch counts on
                run = data[at + 3 : at + 3 + min(data[at + 1], max(height - top, 0))]
                start = column * height + top
                indices[start : start + len(run)] = run
                cover[start : start + len(run)] = b"\xff" * len(run)
                at += data[at + 1] + 4
        pixels = self._palette[np.frombuffer(indices, np.uint8).reshape(width, height).T]
        pixels[..., 3] = np.frombuffer(cover, np.uint8).reshape(width, height).T
        return pixels

    def _png(self, data: memoryview) -> Array:
        self._spend(*struct.unpack_from(">II", data, 16))
        with Image.open(io.BytesIO(data), formats=["PNG"]) as image:
            if image.size != struct.unpack_from(">II", data, 16):
                raise ValueError
            return np.array(image.convert("RGBA"))


def _whole(pixels: Array | None) -> Picture | None:
    return None if pixels is None else Picture((pixels.shape[1], pixels.shape[0]), pixels)
