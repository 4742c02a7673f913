"""Styles: short TOML files that say what surfaces wear, and set the air and the limits."""

import os
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field

from greylight.errors import GreylightError, suggest
from greylight.files import beside
from greylight.level.building.palette import parse_tint
from greylight.level.schema import Brightness, Factor, Name, Scale, Share
from greylight.level.value import SURFACE_CLASSES
from greylight.materials.prompt import parse_prompt
from greylight.tomlfile import Color, Document, parse_color

FORMAT = 1
DEFAULT_STYLE = "natural"
BUILT_IN = Path(__file__).parent / "styles"
MOST_BASES = 8
DREAM_THEMES = ("tech", "factory", "castle", "brick", "temple", "desert")

Prompt = Annotated[str, Meta(min_length=1, max_length=400)]


class SurfaceStyle(Struct, frozen=True):
    """What is left out stays as the prompt's material has it, or else as the level does."""

    prompt: Prompt | Annotated[tuple[Prompt, ...], Meta(min_length=1)] | None = None
    scale: Scale = 1.0
    color: Color | None = None
    keep_color: bool = False  # unless the level's is grey
    roughness: Share | None = None
    metallic: Share | None = None
    bump: Factor | None = None
    grime: Share = 0.0
    wear: Share = 0.0
    wet: Share = 0.0
    classes: tuple[str, ...] = ()  # where its key counts as a word of a name; by default, anywhere

    @property
    def prompts(self) -> tuple[str, ...]:
        return (self.prompt,) if isinstance(self.prompt, str) else self.prompt or ()


class SkyStyle(Struct, frozen=True):
    zenith: Color | None = None
    horizon: Color | None = None
    sun: Color = (1.0, 1.0, 1.0)  # multiplies the level's sun
    sun_lux: Brightness | None = None  # in place of the level's, and also where it has no sun
    clouds: Share = 0.0


class Fog(Struct, frozen=True):
    color: Color = (0.5, 0.5, 0.5)
    density: Share = 0.0  # per metre


class Weather(Struct, frozen=True):
    rain: Share = 0.0


class Grade(Struct, frozen=True):
    tint: Color = (1.0, 1.0, 1.0)
    shadows: Color = (0.0, 0.0, 0.0)  # added, after exposure
    saturation: Factor = 1.0
    contrast: Share = 0.0


class Reach(Struct, frozen=True):
    """How far a pixel may move from classic, in OKLab."""

    lightness: Share | None = None
    chroma: Share | None = None


class Limits(Reach, frozen=True):
    strength: Share = 1.0
    protected: tuple[Name, ...] = ()
    protected_classes: tuple[str, ...] = ()
    by_class: dict[str, Reach] = field(default={}, name="class")


class Style(Struct, frozen=True):
    format: Annotated[int, Meta(ge=1)] = FORMAT
    base: Annotated[str, Meta(min_length=1)] | None = None
    matte: bool = False
    repaint: bool = False  # finished textures too
    exposure: Annotated[float, Meta(ge=0.001, le=1000)] = 1.0  # times the level's own
    bloom: Share = 0.04
    dream: str | None = None  # the theme of the dream look; by default the level's seed picks one
    lamps: tuple[Color, ...] = ()  # white lamps take these colours in turn
    sky: SkyStyle = SkyStyle()
    fog: Fog = Fog()
    weather: Weather = Weather()
    grade: Grade = Grade()
    limits: Limits = field(default_factory=Limits)
    surface: dict[str, SurfaceStyle] = {}  # by name, or else by class


def built_in_styles() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def style_name(name: str | os.PathLike[str]) -> str:
    """As a `Level` and its choices hold it: a built-in name, or an absolute path."""
    return str(name) if str(name) in built_in_styles() else str(Path(name).resolve())


def _find(name: str, folder: Path) -> Path:
    if name in built_in_styles():
        return BUILT_IN / f"{name}.toml"
    path = folder / name
    if path.suffix.lower() != ".toml" and not os.path.isfile(path):  # noqa: PTH113 (never raises)
        raise GreylightError(
            f"There is no built-in style {name!r}, and a style file ends in .toml. "
            f"{suggest(name, built_in_styles())}"
        )
    return path


def _check(style: Style, document: Document) -> None:
    tables = {("sky",): style.sky, ("fog",): style.fog, ("grade",): style.grade}
    for keys, table in tables.items():
        for key in ("color", "zenith", "horizon", "sun", "tint", "shadows"):
            if (color := getattr(table, key, None)) is not None:
                parse_color(color, document.place(*keys, key))
    if style.dream not in (None, *DREAM_THEMES):
        raise GreylightError(
            f"{document.place('dream')}: there is no theme {style.dream!r}. "
            f"{suggest(str(style.dream), DREAM_THEMES)}"
        )
    for color in style.lamps:
        parse_color(color, document.place("lamps"))
    for name, finish in style.surface.items():
        if finish.color is not None:
            parse_tint(finish.color, document.place("surface", name, "color"))
        _check_classes(finish.classes, document.place("surface", name, "classes"))
        for prompt in finish.prompts:
            try:
                parse_prompt(prompt)
            except GreylightError as error:
                place = document.place("surface", name, "prompt")
                raise GreylightError(f"{place}: {error}") from None
    _check_classes(style.limits.protected_classes, document.place("limits", "protected_classes"))
    _check_classes(style.limits.by_class, document.place("limits", "class"))


def _check_classes(names: Iterable[str], place: str) -> None:
    for name in names:
        if name not in SURFACE_CLASSES:
            raise GreylightError(
                f"{place}: there is no class {name!r}. {suggest(name, SURFACE_CLASSES)}"
            )


def _table(path: Path, depth: int) -> dict[str, Any]:
    """A style file's keys, laid over those of its base."""
    document = Document.read(path)
    style = document.decode(Style, FORMAT)
    _check(style, document)
    own = tomllib.loads(document.text)
    if style.base is None:
        return own
    if depth == MOST_BASES:
        raise GreylightError(f"{document.place('base')}: the bases go round in a circle.")
    if style.base not in built_in_styles():
        beside(path.parent, style.base, document.place("base"))  # refuses a share or a URL
    try:
        found = _find(style.base.replace("\\", "/"), path.parent)
    except GreylightError as error:
        raise GreylightError(f"{document.place('base')}: {error}") from None
    base = _built_in_table(found, 0) if found.parent == BUILT_IN else _table(found, depth + 1)
    tables = {key: base.get(key, {}) | new for key, new in own.items() if isinstance(new, dict)}
    return base | own | tables


def _read(path: Path) -> Style:
    return msgspec.convert(_table(path, 0), Style)


_built_in, _built_in_table = cache(_read), cache(_table)  # each edit of a level asks again


def load_style(name: str | os.PathLike[str]) -> Style:
    """A built-in style by its name, or a style file by its path."""
    path = _find(os.fspath(name), Path())
    return _built_in(path) if path.parent == BUILT_IN else _read(path)
