"""PlayCanvas's compressed PLY: four words a splat, within bounds that each 256 splats share."""

from pathlib import Path

import numpy as np

from greylight.arrays import Array
from greylight.splats.formats.numbers import ROOT_HALF, bit_fields, exp, with_largest
from greylight.splats.formats.ply_tables import columns
from greylight.splats.formats.ply_values import harmonics_of
from greylight.splats.formats.raw import Note, damaged
from greylight.splats.value import Splats

CHUNK = 256
_WORDS = ("packed_position", "packed_rotation", "packed_scale", "packed_color")


def unpacked(path: Path, tables: dict[str, Array], notes: list[Note]) -> Splats:
    words, count = columns(tables["vertex"], *_WORDS), len(tables["vertex"])
    if words is None or words.dtype.kind not in "iu":
        raise damaged(path, f"a compressed PLY needs the integers {', '.join(_WORDS)}")
    chunks = tables.get("chunk", np.zeros(0))
    if len(chunks) * CHUNK < count or len(tables.get("sh", words)) != count:
        raise damaged(path, f"its chunks or harmonics are not those of {count:,} splats")
    position, rotation, scale, color = words.astype(np.uint32).T
    chunk_of = np.arange(count) // CHUNK

    def within(fractions: Array, *names: str) -> Array:
        low, high = (columns(chunks, *(f"{end}_{n}" for n in names)) for end in ("min", "max"))
        if low is None or high is None:
            raise damaged(path, f"its chunks have no bounds for {', '.join(names)}")
        return low[chunk_of] * (1 - fractions) + high[chunk_of] * fractions

    steps = np.array([2047, 1023, 2047])
    turns, rgba = bit_fields(rotation, 2, 10, 10, 10), bit_fields(color, 8, 8, 8, 8) / 255
    has_tints = "min_r" in (chunks.dtype.names or ())  # the first files had none
    stored = harmonics_of(tables["sh"], notes) if "sh" in tables else np.zeros((count, 0, 3))
    return Splats(
        within(bit_fields(position, 11, 10, 11) / steps, "x", "y", "z"),
        exp(within(bit_fields(scale, 11, 10, 11) / steps, "scale_x", "scale_y", "scale_z")),
        with_largest((turns[:, 1:] / 511.5 - 1) * ROOT_HALF, turns[:, 0]),
        rgba[:, 3],
        within(rgba[:, :3], "r", "g", "b") if has_tints else rgba[:, :3],
        (stored.astype(np.float32) - 127.5) / 32,
    )
