"""The care that every importer takes with a file's bytes and numbers."""

from collections.abc import Sequence
from pathlib import Path

from greylight import limits
from greylight.arrays import Vec3
from greylight.errors import GreylightError
from greylight.files import read_bytes

MAX_RADIANCE = 1e9  # about the sun's own; beyond it, shading would overflow

LFS_POINTER = b"version https://git-lfs"
_SIGNATURES = {
    LFS_POINTER: "a Git LFS pointer, not the file itself. Run `git lfs pull`",
    b"\x89PNG": "a PNG image. Check the path",
    b"\xff\xd8\xff": "a JPEG image. Check the path",
    b"PK\x03\x04": "a ZIP archive. Unpack it",
    b"\x1f\x8b": "compressed with gzip. Unpack it",
    b"BLENDER": "a Blender file. Export it as glTF",
    b"Kaydara FBX": "an FBX file. Export it as glTF",
    b"<!doctype html": "a web page. Download the raw file",
    b"<html": "a web page. Download the raw file",
}


def bounded(value: float, most: float = 1.0) -> float:
    """A file's number held between 0 and `most`. NaN gives 0."""
    return float(min(value, most)) if value > 0 else 0.0


def rgb(values: Sequence[float], most: float = 1.0) -> Vec3:
    return bounded(values[0], most), bounded(values[1], most), bounded(values[2], most)


def as_text(words: bytes) -> str:
    """For a format that names no encoding. What is not UTF-8 is mostly Western Windows."""
    try:
        return words.decode()
    except UnicodeDecodeError:
        return words.decode("cp1252", "replace")


def read_model(path: Path, limit_bytes: int = limits.MAX_MESH_BYTES) -> bytes:
    """A model file's bytes. Other things that get saved under such a name are refused."""
    data = read_bytes(path, limit_bytes)
    start = data[:64].lstrip().lower()
    for signature, what in _SIGNATURES.items():
        if start.startswith(signature.lower()):
            raise GreylightError(f"{path}: this is {what}.")
    return data
