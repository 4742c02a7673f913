"""A capture folder: `capture.json`, and a PNG and an EXR file for each frame."""

import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from greylight.arrays import Array
from greylight.capture.exr import LAYERS, read_buffers, write_buffers
from greylight.capture.manifest import NAME, Entry, read_manifest, write_manifest
from greylight.errors import GreylightError
from greylight.files import move_over
from greylight.scene.camera import Camera
from greylight.scene.frame import Frame

DESKTOP_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}  # left by merely looking at a folder
UNKNOWN_CAMERA = Camera((0, 0, 0), (0, 0, -1))


class Capture:
    """A capture folder as a sequence of `Frame`s, each read from disk when it is asked for."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.manifest = read_manifest(self.folder)

    def __len__(self) -> int:
        return len(self.manifest.frames)

    def __iter__(self) -> Iterator[Frame]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Frame:
        entry, size = self.manifest.frames[index], self.manifest.size
        exr = self.folder / entry.buffers if entry.buffers else None
        buffers = cache(lambda: read_buffers(exr, size) if exr else {})

        def read(name: str) -> Array:
            if name == "image" and entry.color:
                return _read_png(self.folder / entry.color, size)
            if name not in LAYERS or name not in buffers():
                raise GreylightError(f"{exr or self.folder}: this capture does not hold {name}.")
            return buffers()[name]

        return Frame(read, entry.look, entry.camera or UNKNOWN_CAMERA)


class Encoded(NamedTuple):
    """One frame's files, which have yet to be given their number."""

    camera: Camera
    look: str
    size: tuple[int, int]
    files: dict[str, bytes]  # by such names as "color.png", whose stems are fields of an `Entry`


def encoded(frame: Frame, classic: Frame | None = None) -> Encoded:
    with TemporaryDirectory(prefix="greylight-frame-") as name:
        Image.fromarray(frame.image).save(Path(name, "color.png"))
        write_buffers(Path(name, "buffers.exr"), frame)
        if classic:
            Image.fromarray(classic.image).save(Path(name, "classic.png"))
        files = {path.name: path.read_bytes() for path in Path(name).iterdir()}
    height, width = frame.image.shape[:2]
    return Encoded(frame.camera, frame.look, (width, height), files)


def write_capture(folder: Path, frames: Iterable[Encoded], fps: float) -> None:
    with replacing_capture(folder) as new:
        entries = []
        for index, frame in enumerate(frames):
            names: dict[str, Any] = {}
            for name, data in frame.files.items():
                part, kind = name.split(".")
                names[part] = f"{part}.{index:06}.{kind}"
                (new / names[part]).write_bytes(data)
            entries.append(Entry(frame.camera, frame.look, **names))
        if not entries:
            raise GreylightError("A capture needs at least one frame.")
        write_manifest(new, frame.size, fps, entries)


@contextmanager
def replacing_capture(folder: Path) -> Iterator[Path]:
    """Yield an empty folder to fill. The capture appears whole or not at all."""
    check_replaceable(folder)
    place = folder.resolve()
    scratch = place.with_name(f".{place.name[:64]}.{secrets.token_hex(4)}")
    new, old = scratch / "new", scratch / "old"
    try:
        new.mkdir(parents=True)
        yield new
        check_replaceable(folder)  # drawing took a while
        try:
            if place.exists():
                move_over(place, old)
            move_over(new, place)
        finally:
            if old.exists() and not place.exists():
                move_over(old, place)
    except OSError as error:
        raise GreylightError(f"{folder}: cannot be written: {error.strerror or error}.") from None
    finally:
        if place.exists() or not old.exists():  # else `old` is the only copy
            shutil.rmtree(scratch, ignore_errors=True)


def check_replaceable(folder: Path) -> None:
    """A capture may replace nothing, an empty folder, or a capture with nothing added to it."""
    if not folder.exists():
        return
    mend = "Give a new or empty folder."
    if not folder.is_dir():
        raise GreylightError(f"{folder}: this is a file, and a capture is a folder. {mend}")
    if folder.samefile(Path.cwd()):
        raise GreylightError(f"{folder}: a capture cannot replace the folder that you are in.")
    names = {path.name for path in folder.iterdir()} - DESKTOP_LITTER
    if not names:
        return
    try:
        own = read_manifest(folder).file_names
    except GreylightError:
        raise GreylightError(
            f"{folder}: this folder is not a capture (it has no readable {NAME}). {mend}"
        ) from None
    if names - own:
        raise GreylightError(f"{folder}: {min(names - own)} is not part of this capture. {mend}")


def _read_png(path: Path, size: tuple[int, int]) -> Array:
    try:
        with Image.open(path, formats=["PNG"]) as image:
            if image.size == size:
                return np.array(image.convert("RGB"))
            cause = f"is {image.width}×{image.height}, not {size[0]}×{size[1]}"
    except FileNotFoundError:
        cause = "no such file"
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        cause = "this is not a whole PNG file"
    raise GreylightError(f"{path}: {cause}. Render the capture again.")
