"""Reads a level again when asked, and keeps the art panel's choices in a level file."""

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary

from greylight.errors import GreylightError
from greylight.files import named
from greylight.level.choices import Direction, is_style_file, read_direction
from greylight.level.home import Filed, first_text, free_name, level_file_of
from greylight.level.levelfile import read_level_file
from greylight.level.load import BUILTIN_FOLDER, is_model, load_level
from greylight.level.look import look_of, merged
from greylight.level.rewrite import rewritten
from greylight.level.schema import FORMAT, LevelSpec
from greylight.level.sources import Sources
from greylight.level.survey.complete import survey
from greylight.level.value import Level
from greylight.limits import MAX_CHOICES
from greylight.tomlfile import Document


class Keeper:
    """One level, and the file that its choices go to, which is never a model or a built-in level.

    Any thread may call it.
    """

    def __init__(
        self,
        path: Path | None,
        *,
        map: str | None = None,
        scale: float | None = None,
        up: str | None = None,
    ) -> None:
        """Load the level as `load_level` does. A model also gets the level file beside it."""
        self._map, self._scale, self._up = map, scale, up
        self._model = named(path) if path is not None and is_model(path) else None
        self._sources = Sources()
        self._lock, self._reading = threading.Lock(), threading.Lock()
        self._unsaved: Direction | None = None
        self._filed: WeakKeyDictionary[Level, Direction] = WeakKeyDictionary()
        earlier = level_file_of(self._model, map) if self._model else None
        if earlier is None:
            self.level = load_level(path, map=map, scale=scale, up=up)
        else:
            self.level = survey(read_level_file(earlier, self._import))
        self._origin = self._model or self.level.files[0]
        self.known = look_of(self.level)
        """What the caller knows of the file. A save writes only what differs from this."""
        is_own = not self._model and self._origin.resolve().parent != BUILTIN_FOLDER.resolve()
        self.made = earlier is not None or is_own
        """Whether `path` is this level's file yet, or only the name that it will have."""
        self.path = earlier or (self._origin if is_own else free_name(self._origin, map))

    @property
    def watched(self) -> tuple[Path, ...]:
        """The files whose change calls for a `reload`."""
        level = self.level
        style = [Path(level.style)] if level.style and is_style_file(level.style) else []
        files = [*([self.path] if self.made else []), *level.files, *self._sources.stamps, *style]
        return tuple(dict.fromkeys(file.absolute() for file in files))

    def reload(self) -> Level:
        """Read the files again. Choices that could not be saved are kept too."""
        with self._reading:  # a slow import must not hold up a save
            self._sources.forget_refusal()
            if self.made or not self._model:
                level = read_level_file(self.path if self.made else self._origin, self._import)
            else:
                level = self._import(self._model, None, None, None)
            level = survey(level)
            with self._lock:
                filed = look_of(level)
                if self._unsaved is not None:
                    level = replace(level, **vars(merged(self.known, self._unsaved, filed)))
                self.level, self._filed[level] = level, filed
            return level

    def follow(self, level: Level) -> None:
        """The caller has taken over the style and choices of a level from `reload`."""
        with self._lock:
            self.known = self._filed.get(level) or look_of(level)
            self._unsaved = self._unsaved and look_of(level)

    def save(self, direction: Direction) -> Direction:
        """Write it, merged with any change made to the file meanwhile. Returns what was written."""
        with self._lock:
            self._unsaved = direction
            if self.made:
                filed = Filed.read(self.path)
            else:
                self.path = free_name(self._origin, self._map)
                filed = self._first()
            text, result = directed(filed.text, self.path, self.known, direction)
            replace(filed, text=text).write(self.path)
            self.made, self.known, self._unsaved = True, result, None
            return result

    def _first(self) -> Filed:
        if self._model is None:
            return Filed.read(self._origin)
        return Filed(first_text(self._model, self._map, self._scale, self._up))

    def _import(self, path: Path, map: str | None, scale: float | None, up: str | None) -> Level:
        """The command's options come before the level file's."""
        scale = scale if self._scale is None else self._scale
        return self._sources(path, self._map or map, scale, self._up or up)


def _read(text: str, path: Path) -> Direction:
    document = Document(text, str(path))
    return read_direction(document.decode(LevelSpec, FORMAT), document, path.parent)


def directed(
    text: str,
    path: Path,
    known: Direction,
    wanted: Direction,
    read: Callable[[str, Path], Direction] = _read,
) -> tuple[str, Direction]:
    """A level file's text with the changes from `known` to `wanted`, and what it then says."""
    found = read(text, path)
    result = merged(known, wanted, found)
    if len(result.choices) > MAX_CHOICES:
        raise GreylightError(f"{path}: {MAX_CHOICES:,} choices is the limit. Reset some.")
    text = rewritten(text, found, result, path.parent)
    read(text, path)  # never leave a file that will not load
    return text, result
