"""What every reader gives, the checks that they share, and the mending of bad values."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from greylight.errors import GreylightError
from greylight.limits import FEW_SPLATS, MAX_COORDINATE_M, MAX_SPLATS, MAX_SPLATS_A_BYTE
from greylight.splats.formats.numbers import squared_lengths
from greylight.splats.value import Splats

Note = tuple[Literal["read", "guessed", "skipped", "warning"], str]

LEAST_SCALE = 1e-9  # so that every scale has a logarithm
MOST_COLOR = 1e4  # far past any real value, and safe to add up in float32
MOST_STRAYS = 0.1  # of splats out of range: with more, it is the unit that is wrong


@dataclass(frozen=True)
class Raw:
    kind: str  # such as "SPZ 3"
    up: str  # the axis that usually points up in such a file
    splats: Splats  # in the file's axes, and perhaps not finite
    notes: list[Note] = field(default_factory=list)
    beside: tuple[Path, ...] = ()  # other files that it was read from


def damaged(path: Path, cause: str) -> GreylightError:
    return GreylightError(f"{path}: {cause}. Copy or export it again.")


def check_count(path: Path, count: int, file_bytes: int) -> None:
    """Refuse a count that is empty, over the limit, or more than so many bytes could hold."""
    if count < 1:
        raise GreylightError(f"{path}: it holds no splats. Export it again.")
    if count > max(FEW_SPLATS, MAX_SPLATS_A_BYTE * file_bytes):
        raise damaged(path, f"it claims {count:,} splats, too many for its {file_bytes:,} bytes")
    if count > MAX_SPLATS:
        raise GreylightError(
            f"{path}: {count:,} splats are over the limit of {MAX_SPLATS:,}. Crop or thin it."
        )


def mended(path: Path, splats: Splats, scale: float, notes: list[Note]) -> Splats:
    """Finite and within range once it is multiplied by `scale`, with unit quaternions."""
    reach = np.maximum(np.abs(splats.positions), np.abs(splats.scales)).max(axis=1)
    sound = np.isfinite(reach) & ~np.isnan(splats.opacities)
    sound &= np.isfinite(splats.colors).all(axis=1)
    strays = sound & (reach.astype(np.float64) * scale > MAX_COORDINATE_M)
    too_far = f"farther or larger than {MAX_COORDINATE_M / 1000:.0f} km"
    if not sound.any():
        raise damaged(path, "none of its splats has a finite position, size and colour")
    if strays.sum() > MOST_STRAYS * sound.sum():
        raise GreylightError(
            f"{path}: {strays.sum():,} of its splats are {too_far}. "
            "Give a smaller scale, or move it to the origin."
        )
    for lost, cause in ((~sound, "whose values are not finite"), (strays, too_far)):
        if lost.any():
            notes.append(("skipped", f"{lost.sum():,} of {len(splats):,} splats, {cause}"))
    kept = sound & ~strays
    splats = splats if kept.all() else splats[kept]

    lengths = np.sqrt(squared_lengths(splats.rotations))
    unturned = ~(np.isfinite(lengths) & (lengths > 0))
    rotations = splats.rotations / np.where(unturned, 1, lengths)[:, None]
    rotations[unturned] = 1, 0, 0, 0
    if unturned.any():
        notes.append(("guessed", f"no rotation for {unturned.sum():,} zero or broken quaternions"))
    harmonics = splats.harmonics
    wild = ~(np.abs(harmonics) < MOST_COLOR)
    if wild.any():
        notes.append(("skipped", f"{wild.sum():,} harmonic weights that are huge or not finite"))
        harmonics = np.where(wild, np.float32(0), harmonics)
    return Splats(
        splats.positions,
        np.maximum(np.abs(splats.scales), LEAST_SCALE),
        rotations,
        np.clip(splats.opacities, 0, 1),
        np.clip(splats.colors, -MOST_COLOR, MOST_COLOR),
        harmonics,
    )
