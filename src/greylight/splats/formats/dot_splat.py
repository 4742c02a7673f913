"""The `.splat` file of the first web viewers: 32 bytes a splat, and no header."""

from pathlib import Path

import numpy as np

from greylight.splats.formats.raw import Raw, check_count, damaged
from greylight.splats.value import Splats

_ROW = np.dtype([("at", "<f4", 3), ("scale", "<f4", 3), ("rgba", "u1", 4), ("turn", "u1", 4)])


def read(path: Path, data: bytes) -> Raw:
    if len(data) % _ROW.itemsize:
        raise damaged(path, f"it is cut short: {len(data):,} bytes are not whole rows of 32")
    check_count(path, len(data) // _ROW.itemsize, len(data))
    rows = np.frombuffer(data, _ROW)
    rgba, rotations = rows["rgba"] / np.float32(255), rows["turn"] / np.float32(128) - 1
    # With no header, unit quaternions are the only sign that this is the format at all.
    if np.mean(np.abs(np.square(rotations).sum(axis=1) - 1) < 0.1) < 0.5 and len(rows) > 1:
        raise damaged(path, "this is not a .splat file: most of its rotations are none")
    none = np.zeros((len(rows), 0, 3))
    splats = Splats(rows["at"], rows["scale"], rotations, rgba[:, 3], rgba[:, :3], none)
    return Raw(".splat", "-y", splats)
