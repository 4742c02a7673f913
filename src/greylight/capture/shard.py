"""A data set is a folder of shards. Each is a ZIP file of one episode in one level."""

import io
import zipfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import msgspec
import numpy as np
from PIL import Image

from greylight.arrays import Array
from greylight.capture.identity import check_identity
from greylight.capture.moments import Line, Names
from greylight.errors import GreylightError, suggest
from greylight.files import replacing
from greylight.level import parcel
from greylight.level.load import load_level
from greylight.level.value import Level
from greylight.limits import (
    MAX_EPISODE_FRAMES,
    MAX_EPISODE_MEMBER_BYTES,
    MAX_EPISODE_SIDE,
    MIN_FRAME_SIDE,
)
from greylight.scene.moment import Moment
from greylight.scene.style import DREAM_THEMES

FORMAT, VERSION = "greylight-episode", 1
HEADER, MOMENTS = "episode.json", "moments.jsonl"
LEVELS = ("level.toml", "level.parcel", "level.glb", "level.obj", "level.map", "level.wad")
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError,
    RuntimeError, SyntaxError, msgspec.DecodeError, Image.DecompressionBombError,
)  # fmt: skip

Side = Annotated[int, msgspec.Meta(ge=MIN_FRAME_SIDE, le=MAX_EPISODE_SIDE)]


class Header(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    size: tuple[Side, Side]
    fov: Annotated[float, msgspec.Meta(ge=1, le=170)]
    fps: Annotated[float, msgspec.Meta(ge=1, le=1000)]
    theme: str
    credit: str = ""  # whose art the frames show
    format: str = FORMAT
    version: int = VERSION


def _frame_name(number: int) -> str:
    return f"frames/{number:06}.png"


def write_shard(
    path: Path, header: Header, level: Level, files: Mapping[str, bytes],
    frames: Iterable[tuple[Array, Moment]],
) -> None:  # fmt: skip
    """`files` holds the level, under one of `LEVELS`. The shard appears whole, or not at all."""
    names, lines = Names(level), []
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as shard:
        for number, (image, moment) in enumerate(frames):
            png = io.BytesIO()
            Image.fromarray(image).save(png, "PNG", compress_level=1)
            shard.writestr(zipfile.ZipInfo(_frame_name(number)), png.getvalue())
            lines.append(msgspec.json.encode(names.line(moment)) + b"\n")
        texts = {HEADER: msgspec.json.encode(header), MOMENTS: b"".join(lines), **files}
        for name, data in texts.items():
            shard.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


class Shard:
    """Every fault in it becomes a `GreylightError` that names the file and the part."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._blamed("its directory"):
            self._zip = zipfile.ZipFile(_Reopened(path))
        names = self._zip.namelist()
        # A folder that was zipped whole has its name before every file's.
        found = (name for name in names if name.rpartition("/")[2] == HEADER)
        self._folder = min(found, key=len, default=HEADER).removesuffix(HEADER)
        self.header = self._header()
        with self._blamed(MOMENTS):
            text = self._read(MOMENTS).removeprefix(BOM_UTF8)
            self._lines = [line for line in text.splitlines() if line.strip()]
            if not 0 < len(self._lines) <= MAX_EPISODE_FRAMES:
                raise ValueError(f"it must have from 1 to {MAX_EPISODE_FRAMES:,} lines")

    def __len__(self) -> int:
        return len(self._lines)

    def image(self, number: int) -> Array:
        with self._png(number) as png:
            return np.asarray(png.convert("RGB"))

    @contextmanager
    def _png(self, number: int) -> Iterator[Image.Image]:
        name = _frame_name(number)
        with self._blamed(name), Image.open(io.BytesIO(self._read(name)), formats=["PNG"]) as png:
            if png.size != self.header.size:
                raise ValueError(f"its size is {png.size}, and {HEADER} says {self.header.size}")
            yield png

    def moment(self, number: int) -> Moment:
        names = self._names
        with self._blamed(f"{MOMENTS}, frame {number}"):
            return names.moment(msgspec.json.decode(self._lines[number], type=Line))

    @cached_property
    def level(self) -> Level:
        names = self._zip.namelist()
        name = next((name for name in LEVELS if self._folder + name in names), LEVELS[0])
        with self._blamed(name), TemporaryDirectory(prefix="greylight-shard-") as folder:
            if name == "level.parcel":
                return parcel.unpack(self._read(name), name)
            Path(folder, name).write_bytes(self._read(name))
            return load_level(Path(folder, name))

    def check(self) -> None:
        """Read every moment, and test every frame's size and checksums."""
        for number in range(len(self)):
            self.moment(number)
            with self._png(number) as png:
                png.verify()

    @cached_property
    def _names(self) -> Names:
        return Names(self.level)

    def _header(self) -> Header:
        with self._blamed(HEADER):
            text = self._read(HEADER).removeprefix(BOM_UTF8)
            check_identity(text, FORMAT, VERSION)
            header = msgspec.json.decode(text, type=Header)
            if (theme := header.theme) not in DREAM_THEMES:
                raise GreylightError(f"there is no theme {theme!r}. {suggest(theme, DREAM_THEMES)}")
            return header

    def _read(self, name: str) -> bytes:
        try:
            member = self._zip.getinfo(self._folder + name)
        except KeyError:
            raise ValueError("it is missing") from None
        if member.file_size > MAX_EPISODE_MEMBER_BYTES:
            raise ValueError(f"it is over the limit of {MAX_EPISODE_MEMBER_BYTES >> 20} MB")
        return self._zip.read(member)

    @contextmanager
    def _blamed(self, part: str) -> Iterator[None]:
        try:
            yield
        except GreylightError as error:
            raise GreylightError(f"{self.path}: {part}: {error}") from None
        except _DAMAGE as error:
            cause = getattr(error, "strerror", None) or str(error) or "it is cut short"
            raise GreylightError(f"{self.path}: {part}: {cause}. Record it again.") from None


class _Reopened(io.RawIOBase):
    """A file that is open only while it is read, since a data set may have more than a process can
    hold open."""

    def __init__(self, path: Path) -> None:
        self._path, self._size, self._place = path, path.stat().st_size, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        place = offset + (0, self._place, self._size)[whence]
        if place < 0:
            raise OSError("it is cut short")
        self._place = place
        return place

    def read(self, size: int = -1) -> bytes:
        with self._path.open("rb", buffering=0) as file:
            file.seek(self._place)
            data = file.read(min(size, self._size))
        self._place += len(data)
        return data


def shard_paths(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise GreylightError(f"{folder}: no such folder. Make one: greylight record --out {folder}")
    paths = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(path for path in paths if path.suffix.lower() == ".zip")
