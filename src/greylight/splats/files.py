"""Reading and writing splat files. What is read has +Y up, whatever the format's habit."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from greylight.errors import GreylightError
from greylight.files import read_bytes, replacing
from greylight.limits import MAX_SPLAT_BYTES
from greylight.splats.formats import dot_splat, gltf, gltf_writing, ply, sog, spz
from greylight.splats.formats.axes import axis_named, upright
from greylight.splats.formats.raw import Note, mended
from greylight.splats.harmonics import COUNTS
from greylight.splats.value import Splats

_READERS = {".ply": ply.read, ".spz": spz.read, ".splat": dot_splat.read, ".sog": sog.read}
_WRITERS = {".ply": ply.write, ".spz": spz.write, ".glb": gltf_writing.write}
SUFFIXES = tuple(_READERS)  # of files that are always splats: a .glb only may be
WRITTEN_SUFFIXES = tuple(_WRITERS)
# Pickles of protocols 2 to 5; and a zip archive, which is what torch.save writes.
_PICKLES = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05", b"PK\x03\x04")


@dataclass(frozen=True)
class Reading:
    splats: Splats
    notes: tuple[Note, ...]  # what was read, guessed and skipped, each as (kind, text)
    files: tuple[Path, ...]  # all that were read, the main one first


def is_splat_file(path: Path | str) -> bool:
    """By its suffix; or a SOG's folder or `meta.json`; or a `.glb` that holds splats."""
    path = _entry(Path(path))
    suffix = path.suffix.lower()
    if suffix == ".glb":
        return os.path.isfile(path) and gltf.holds_splats(path)  # noqa: PTH113, never raises
    return suffix in SUFFIXES or sog.is_meta(path)


def read_splats(path: Path | str, *, up: str | None = None, scale: float | None = None) -> Reading:
    """`up` is the file's own axis that points up, such as "-y". `scale` is metres to its unit."""
    path = _entry(Path(path))
    up = None if up is None else axis_named(up, path)
    if scale is not None and not (math.isfinite(scale) and scale > 0):
        raise GreylightError(f"{path}: a scale of {scale} is no size. Give a number above 0.")
    suffix = path.suffix.lower()
    reader = sog.read if path.name == sog.META else {**_READERS, ".glb": gltf.read}.get(suffix)
    if not reader:
        raise GreylightError(
            f"{path}: this is not a splat file. Give {', '.join(SUFFIXES)}, .glb or a SOG folder."
        )
    if suffix in (".ply", ".spz"):
        _refuse_pickle(path)
    with np.errstate(all="ignore"):  # files hold NaN and infinities, which `mended` reports
        raw = reader(path, read_bytes(path, MAX_SPLAT_BYTES))
        notes = list(raw.notes)
        splats = mended(path, raw.splats, scale or 1.0, notes)
    degree = COUNTS.index(splats.harmonics.shape[1])
    notes.insert(0, ("read", f"{raw.kind}: {len(splats):,} splats, harmonics of degree {degree}"))
    if up is None and suffix != ".glb":
        notes.append(("guessed", f"{raw.up} is up, as is usual in {raw.kind}; --up changes that"))
    return Reading(upright(splats, up or raw.up, scale or 1.0), tuple(notes), (path, *raw.beside))


def check_writable(path: Path) -> None:
    """Refuse a suffix that `write_splats` would, before any work is done."""
    if path.suffix.lower() not in _WRITERS:
        raise GreylightError(
            f"{path}: splats cannot be written as this. End it in {', '.join(WRITTEN_SUFFIXES)}."
        )


def write_splats(splats: Splats, path: Path | str) -> None:
    """Atomically, in the format that the suffix names and with that format's usual axes."""
    path = Path(path)
    check_writable(path)
    if not len(splats):
        raise GreylightError(f"{path}: there are no splats to write.")
    with replacing(path) as scratch, scratch.open("wb") as file:
        _WRITERS[path.suffix.lower()](splats, file)


def _entry(path: Path) -> Path:
    return path / sog.META if os.path.isdir(path) else path  # noqa: PTH112, never raises


def _refuse_pickle(path: Path) -> None:
    try:
        if not path.is_file():
            return
        with path.open("rb") as file:
            head = file.read(4)
    except OSError:
        return  # reading it will say why
    if head.startswith(_PICKLES):
        raise GreylightError(
            f"{path}: this is a pickle or a zip archive, such as a PyTorch checkpoint. It could "
            "hold code, so it is not read.\nExport a real PLY from the program that made it."
        )
