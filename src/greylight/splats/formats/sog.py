"""PlayCanvas's SOG: `meta.json` and lossless WebP pictures, in a folder or a zip archive."""

import io
import json
import warnings
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from PIL import Image

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.files import read_bytes
from greylight.limits import FEW_SPLATS, MAX_MESH_BYTES, MAX_TEXT_BYTES
from greylight.splats.formats.numbers import ROOT_HALF, exp, sigmoid, with_largest
from greylight.splats.formats.raw import Raw, check_count, damaged
from greylight.splats.harmonics import CONSTANT, COUNTS
from greylight.splats.value import Splats

META = "meta.json"
_PALETTE_ROW = 64  # entries
_PALETTE_PIXELS = 65_536 * COUNTS[-1]
_MOST_ZIP_RATIO = 100  # WebP does not shrink further, and JSON a few times


def is_meta(path: Path) -> bool:
    """Whether this is a SOG's `meta.json`: other things have a file of that name too."""
    try:
        return path.name == META and b'"means"' in read_bytes(path, MAX_TEXT_BYTES)
    except GreylightError:
        return False


def read(path: Path, data: bytes) -> Raw:
    """`path` is the archive or `meta.json`."""
    try:
        bundle = _Bundle(path, data)
        meta = json.loads(bundle.file(META, MAX_TEXT_BYTES))
        version = meta.get("version", 1)
        if version not in (1, 2):
            raise GreylightError(f"{path}: this is SOG {version!r:.20}. Export it as 2, or as PLY.")
        splats = _decoded(bundle, meta, version)
        return Raw(f"SOG {version}", "-y", splats, beside=tuple(bundle.beside))
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError):
        raise damaged(path, "it is cut short, or is not a SOG") from None
    except KeyError as error:
        raise damaged(path, f"{META} has no {error}") from None
    except (ValueError, TypeError, IndexError, AttributeError, OverflowError):
        raise damaged(path, f"{META} is cut short, or does not describe these pictures") from None


class _Bundle:
    def __init__(self, path: Path, data: bytes) -> None:
        self.path, self.size = path, len(data)
        self.archive = zipfile.ZipFile(io.BytesIO(data)) if path.suffix.lower() == ".sog" else None
        self.beside: list[Path] = []

    def file(self, name: str, limit_bytes: int = MAX_MESH_BYTES) -> bytes:
        if not name.isprintable() or set(name) & set("/\\:"):
            raise damaged(self.path, f"it names {name[:60]!r}, which is not a file beside {META}")
        if not self.archive:
            self.beside += [] if name == META else [self.path.parent / name]
            return read_bytes(self.path if name == META else self.path.parent / name, limit_bytes)
        for entry in self.archive.infolist():
            if PurePosixPath(entry.filename).name == name:
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise damaged(self.path, f"{name} is neither stored nor deflated")
                if entry.file_size > min(limit_bytes, _MOST_ZIP_RATIO * self.size):
                    raise damaged(self.path, f"{name} would unpack to {entry.file_size:,} bytes")
                with self.archive.open(entry) as member:
                    return member.read(entry.file_size)
        raise damaged(self.path, f"the archive has no {name}")

    def picture(self, name: str, data: bytes, least: int, most: int) -> Array:
        """(H, W, 4) bytes. It must have from `least` to `most` pixels."""
        try:
            with warnings.catch_warnings(action="ignore"):
                picture = Image.open(io.BytesIO(data), formats=["WEBP", "PNG"])
            pixels = picture.width * picture.height
            if not least <= pixels <= most:
                raise damaged(self.path, f"{name} has {pixels:,} pixels, so its count is false")
            return np.asarray(picture.convert("RGBA"))
        except (OSError, SyntaxError, Image.DecompressionBombError):
            raise damaged(self.path, f"{name} is cut short, or is not WebP") from None


def _decoded(bundle: _Bundle, meta: dict[str, Any], version: int) -> Splats:
    count = int(meta["count"] if version == 2 else meta["means"]["shape"][0])
    parts = [part for part in ("means", "scales", "quats", "sh0", "shN") if part in meta]
    files = {name: bundle.file(name) for part in parts for name in meta[part]["files"][:2]}
    check_count(
        bundle.path, count, bundle.size if bundle.archive else sum(map(len, files.values()))
    )

    def rows(part: str, at: int = 0) -> Array:
        name = meta[part]["files"][at]
        picture = bundle.picture(name, files[name], count, 2 * count + FEW_SPLATS)
        return picture.reshape(-1, 4)[:count]

    def between(part: str, fractions: Array) -> Array:
        low, high = (np.array(meta[part][end], np.float64) for end in ("mins", "maxs"))
        return low + (high - low) * fractions

    def values(part: str, codes: Array) -> Array:
        if version == 1:
            return between(part, codes / 255)
        return np.array(meta[part]["codebook"], np.float32).reshape(-1)[codes]

    logs = between("means", (rows("means")[:, :3] + 256.0 * rows("means", 1)[:, :3]) / 65535)
    turns, base = rows("quats"), rows("sh0")
    weights = values("sh0", base if version == 1 else base[:, :3])
    harmonics = np.zeros((count, 0, 3))
    if "shN" in meta:
        name = meta["shN"]["files"][0]
        palette = bundle.picture(name, files[name], 1, 2 * _PALETTE_PIXELS)
        each = palette.shape[1] // _PALETTE_ROW
        if each not in COUNTS[1:]:
            raise damaged(bundle.path, f"{name} is {palette.shape[1]} wide, not 192, 512 or 960")
        labels = rows("shN", 1).astype(np.int32)
        entries = values("shN", palette[..., :3].reshape(-1, each, 3))
        harmonics = entries[labels[:, 0] + 256 * labels[:, 1]]
    return Splats(
        np.sign(logs) * (exp(np.abs(logs)) - 1),
        exp(values("scales", rows("scales")[:, :3])),
        with_largest((turns[:, :3] / 127.5 - 1) * ROOT_HALF, turns[:, 3] % 4),
        sigmoid(weights[:, 3]) if version == 1 else base[:, 3] / 255,
        0.5 + CONSTANT * weights[:, :3],
        harmonics,
    )
