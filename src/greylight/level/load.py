"""`load_level`: from any supported file to a level that is ready to play."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from greylight.errors import GreylightError
from greylight.files import FilePath, as_path
from greylight.level.clouds.scans import read_scan
from greylight.level.importing.options import ImportOptions
from greylight.level.levelfile import read_level_file
from greylight.level.survey.complete import survey
from greylight.level.survey.units import check_units
from greylight.level.value import Level
from greylight.splats.files import SUFFIXES, is_splat_file

BUILTIN_FOLDER = Path(__file__).parent / "builtin"
DEFAULT_LEVEL = "alley"
LEVEL_FILE_SUFFIX = ".toml"
_AXES: dict[str, Literal["y", "z"]] = {"y": "y", "z": "z"}


@dataclass(frozen=True)
class Format:
    """Its functions are named from `greylight.level`, and imported when such a file is met."""

    read: str  # (path, ImportOptions) -> Level
    maps: str | None = None  # path -> the names of a file's several levels
    known_units: bool = False  # the format fixes its unit and axes, so they are never doubted


FORMATS = {
    ".glb": Format("gltf.scene:read_gltf"),
    ".gltf": Format("gltf.scene:read_gltf"),
    ".map": Format("quake.scene:read_map", known_units=True),
    ".obj": Format("obj.scene:read_obj"),
    ".wad": Format("doom.scene:read_wad", maps="doom.wad:list_maps", known_units=True),
}


@contextmanager
def _uncollected() -> Iterator[None]:
    """A reader keeps most of what it makes, and Python's collector would search it often."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_uncollected()
def load_level(
    path: FilePath | None = None,
    *,
    map: str | None = None,
    scale: float | None = None,
    up: str | None = None,
) -> Level:
    """Read a level, and give it a spawn and lights if it has none.

    `path` is a file or a built-in level's name; None is the default level. `scale` is the metres
    in one of the file's units, `up` is "y" or "z" (for splats, any axis, such as "-y"), and `map`
    picks one level of several.
    """
    file = _find(DEFAULT_LEVEL if path is None else path)
    if file.suffix.lower() != LEVEL_FILE_SUFFIX:
        return survey(import_source(file, map=map, scale=scale, up=up))
    for name, value in {"map": map, "scale": scale, "up": up}.items():
        if value is not None:
            raise GreylightError(
                f"{file}: --{name} does not apply to a level file. "
                f"Leave it out, or set `{name}` beside `source` in the file."
            )
    return survey(read_level_file(file, import_source))


@_uncollected()
def import_source(
    path: Path, *, map: str | None = None, scale: float | None = None, up: str | None = None
) -> Level:
    """A model file as it is, in metres with +Y up: nothing is guessed or added."""
    is_scan = is_splat_file(path)
    chosen = None if is_scan else FORMATS.get(path.suffix.lower())
    if chosen is None and not is_scan:
        raise _unknown_format(path)
    if map is not None and not (chosen and chosen.maps):
        raise GreylightError(
            f"{path}: a {path.suffix} file holds one level, so there is no map {map!r} to choose. "
            "Leave --map out."
        )
    if scale is not None and not (isinstance(scale, Real) and 0 < scale <= sys.float_info.max):
        raise GreylightError(
            f"{path}: the scale {scale!r:.40} is not a positive number. "
            "Give the metres in one of the file's units: --scale 0.01 for centimetres."
        )
    scale = None if scale is None else float(scale)
    if chosen is None:
        return read_scan(path, None if up is None else str(up), scale)
    axis = _AXES.get(str(up).lower())
    if up is not None and axis is None:
        raise GreylightError(f"{path}: the up axis cannot be {up!r}. Use --up y or --up z.")
    options = ImportOptions(map, scale, axis)
    level: Level = _function(chosen.read)(path, options)
    if chosen.known_units:
        return level
    return replace(level, notes=(*level.notes, *check_units(level, options)))


def is_model(path: Path) -> bool:
    """Whether a level file could name it as its `source`."""
    return path.suffix.lower() in FORMATS or is_splat_file(path)


def maps_in(path: Path) -> tuple[str, ...]:
    """The names of the levels in a file that can hold several; none for any other file."""
    chosen = FORMATS.get(path.suffix.lower())
    return tuple(_function(chosen.maps)(path)) if chosen and chosen.maps else ()


def _function(name: str) -> Any:
    return resolve_name(f"greylight.level.{name}")


def _find(path: FilePath) -> Path:
    builtin = {file.stem: file for file in BUILTIN_FOLDER.glob(f"*{LEVEL_FILE_SUFFIX}")}
    return builtin.get(str(path), as_path(path, "A level"))


def _unknown_format(path: Path) -> GreylightError:
    kinds = ", ".join(sorted({*FORMATS, *SUFFIXES}))
    if path.suffix.lower() == LEVEL_FILE_SUFFIX:
        return GreylightError(f"{path}: a level file cannot be a source. Name a model: {kinds}.")
    cause = f"{path.suffix} files are not read" if path.suffix else "the name has no extension"
    return GreylightError(
        f"{path}: {cause}. Give a level file ({LEVEL_FILE_SUFFIX}), a model ({kinds}) "
        f"or a built-in level such as {DEFAULT_LEVEL!r}."
    )
