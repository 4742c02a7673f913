"""The files that a model names: found on this disk only, and decoded if they are images."""

import re
from pathlib import Path, PurePosixPath

import numpy as np

from greylight import limits
from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.files import in_any_case, is_remote, read_bytes
from greylight.level.importing.builder import LevelBuilder
from greylight.level.importing.care import LFS_POINTER

KEPT_TEXTURE_SIDE = 2048  # larger ones are reduced: no frame shows more, and 8K takes 256 MB


class UnreadableError(Exception):
    """Why a linked file cannot be used. The caller knows whether that is fatal."""


def read_linked(
    builder: LevelBuilder, folder: Path, *spellings: str, limit_bytes: int = limits.MAX_MESH_BYTES
) -> tuple[Path, bytes]:
    """The first of a reference's spellings that names a file, and that file's bytes."""
    names = [re.sub(r"^file:///", "/", name.replace("\\", "/")) for name in spellings]
    local = [name for name in names if not is_remote(name)]
    if not local:
        raise UnreadableError("it is on the network, which is never read")
    # A path from the author's own disk usually means a file that was shipped beside the model.
    beside = [place + PurePosixPath(name).name for name in local for place in ("", "textures/")]
    for name in local + beside:
        if (path := in_any_case(folder, name)) and path.is_file():
            try:
                data = read_bytes(path, limit_bytes)
            except GreylightError as error:
                cause = str(error).removeprefix(f"{path}: ").split(". ")[0].rstrip(".")
                raise UnreadableError(cause) from None
            if data.startswith(LFS_POINTER):
                raise UnreadableError("it is a Git LFS pointer (run `git lfs pull`)")
            builder.was_read(path)
            return path, data
    raise UnreadableError("it is missing")


class ImageDecoder:
    """Decodes one model's images, within a limit on them all."""

    def __init__(self) -> None:
        self._bytes_left = limits.MAX_TEXTURE_BYTES

    def decode(self, data: bytes, side: int = KEPT_TEXTURE_SIDE) -> Array:
        """(H, W, 4) uint8, no larger than `side` either way."""
        from PIL import Image  # a greybox seldom has textures, and this import takes 30 ms

        from greylight.decoding import TEXTURE_FORMATS, decoding

        too_large = UnreadableError("it has too many pixels")
        damaged = UnreadableError("it is damaged, or not a PNG, JPEG or WebP image")
        with decoding(data, TEXTURE_FORMATS, too_large, damaged) as image:
            self._spend(image.size, side)
            image.draft(None, (side, side))
            if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            image = image.convert("RGBA")
            image.thumbnail((side, side), Image.Resampling.BOX)
            return np.array(image)

    def _spend(self, size: tuple[int, int], side: int) -> None:
        width, height = size
        if max(size) > limits.MAX_TEXTURE_SIDE:
            raise UnreadableError(
                f"{width}×{height} is over the limit of {limits.MAX_TEXTURE_SIDE:,} pixels a side"
            )
        cost = 4 * min(width, side) * min(height, side)
        if cost > self._bytes_left:
            megabytes = limits.MAX_TEXTURE_BYTES // 2**20
            raise UnreadableError(f"the textures are over the limit of {megabytes:,} MB in all")
        self._bytes_left -= cost


def warn_of_texture(builder: LevelBuilder, name: str, why: UnreadableError) -> None:
    builder.note(
        "warning",
        f"Texture {name!r} is left out: {why}. Put it beside {builder.path.name}, or embed it.",
    )
