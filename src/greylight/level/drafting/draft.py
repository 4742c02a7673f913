"""A draft and its file: which that is, saving to it, and what to do when it changes on disk."""

import os
from dataclasses import replace
from pathlib import Path

from greylight.errors import GreylightError
from greylight.files import named
from greylight.level.drafting.history import History, Version
from greylight.level.drafting.rescue import Mirror, discard, mark
from greylight.level.drafting.text import Text, data_of
from greylight.level.home import Filed, first_text, free_name, level_file_of
from greylight.level.load import BUILTIN_FOLDER, LEVEL_FILE_SUFFIX, is_model, load_level
from greylight.level.schema import FORMAT, LevelSpec
from greylight.level.sources import stamps_of
from greylight.tomlfile import Document
from greylight.wording import encodable

UNTITLED = Path(f"level{LEVEL_FILE_SUFFIX}")
BLANK = f"format = {FORMAT}\n"


class Draft:
    """Not for several threads at once."""

    def __init__(
        self,
        path: Path | None,
        *,
        map: str | None = None,
        scale: float | None = None,
        up: str | None = None,
    ) -> None:
        """Opening writes nothing. Only a file that is not TOML at all is refused."""
        self._named_after: Path | None = None  # while a save is free to choose the name
        self._map = map
        self.path, self._filed, self.made = self._find(path, map, scale, up)
        """`made` is whether there is a file at `path`, as far as is known."""
        self.history = History(_version(self._filed, self.path))
        self.conflict: str | None = None
        """Why the file on disk is no longer what the draft was begun from."""
        self._stamps = self._seen = stamps_of([self.path])
        self._changed: tuple[Filed, Version] | None = None
        self._mirror = Mirror(self.path)
        self.rescued = self._mirror.earlier(self._filed.text)
        if self.made and (scale, up) != (None, None):
            self.history.edit(lambda text: _set_options(text, scale, up), "Options", None)

    def _find(
        self, path: Path | None, map: str | None, scale: float | None, up: str | None
    ) -> tuple[Path, Filed, bool]:
        if path is not None and is_model(path):
            path = named(path)
            if not os.path.exists(path):  # noqa: PTH110 (never raises)
                raise GreylightError(f"{path}: no such file. Check the path.")
            if earlier := level_file_of(path, map):
                return earlier, Filed.read(earlier), True
            if path.name != encodable(path.name):
                raise GreylightError(f"{path}: a level file cannot hold this name. Rename it.")
            self._named_after = path
            return free_name(path, map), Filed(first_text(path, map, scale, up)), False
        for name, value in {"map": map, "scale": scale, "up": up}.items():
            if value is not None:
                raise GreylightError(f"--{name} applies only to a model. Leave it out.")
        if path is None:
            self._named_after = UNTITLED
            return free_name(UNTITLED), Filed(BLANK), False
        for file in BUILTIN_FOLDER.glob(f"*{LEVEL_FILE_SUFFIX}"):
            if str(path) == file.stem or os.path.realpath(path) == os.path.realpath(file):
                self._named_after = file
                return free_name(file), Filed.read(file), False
        if path.suffix.lower() != LEVEL_FILE_SUFFIX:
            load_level(path)  # says what can be opened
        if _is_blank(path):
            return path, Filed(BLANK), False
        return path, Filed.read(path), True

    @property
    def dirty(self) -> bool:
        return self.history.now.text != self._filed.text

    @property
    def recovery(self) -> str | None:
        """A sentence that offers the `rescued` draft."""
        if self.rescued is None:
            return None
        is_stale = self.rescued.base != mark(self._filed.text)
        since = " The file has changed since." if is_stale else ""
        return f"Edits to {self.path.name} from {self.rescued.when} were never saved.{since}"

    def recover(self, take: bool) -> None:
        if (rescued := self.rescued) is None:
            return
        if take:
            self.history.take(rescued.version, "Recover")
            if self.made and rescued.base != mark(self._filed.text):
                self.conflict = f"{self.path.name} has changed since these edits were made."
                self._changed = self._filed, _version(self._filed, self.path)
            self.mirror()
        discard(rescued.file)
        older = self._mirror.earlier(self._filed.text)
        self.rescued = None if older and older.file == rescued.file else older

    def mirror(self) -> None:
        """Call it often. It alone may be called beside the others, since it waits for the disk."""
        if self.dirty:
            self._mirror.keep(self.path, self.history.now.text, self._filed.text)
        else:
            self._mirror.clear()

    def save(self, overwrite: bool = False) -> None:
        if self._named_after:
            self.path = free_name(self._named_after, self._map)
        else:
            self._look()
        if self.conflict and not overwrite:
            raise GreylightError(f"{self.conflict} Overwrite it, or revert to it.")
        ours = self.history.now
        filed = replace(self._filed, text=ours.text)
        filed.write(self.path)
        if self._changed:  # so that undo leads to what was written over
            self.history.take(self._changed[1], "Change on disk")
            self.history.take(ours, "Overwrite")
        self._named_after, self.made = None, True
        self._settle(filed)
        self.history.end_step()
        self._mirror.clear()

    def revert(self) -> None:
        if not self._named_after:
            self._look()
        if self.conflict and not self._changed:
            raise GreylightError(self.conflict)
        filed, version = self._changed or (self._filed, _version(self._filed, self.path))
        self.history.take(version, "Revert")
        self._settle(filed)

    def watch(self) -> None:
        """Call it often. A file that has been left alone since the last call is taken up."""
        if self._named_after:
            return
        stamps, seen = stamps_of([self.path]), self._seen
        self._seen = stamps
        if stamps == seen != self._stamps:
            self._look()
        self._take_if_clean()

    def _look(self) -> None:
        name, self._stamps = self.path.name, stamps_of([self.path])
        if _is_blank(self.path):
            self.made, self.conflict, self._changed = False, None, None
            return
        try:
            filed, self.made = Filed.read(self.path), True
            if filed.text == self.history.now.text:
                self._settle(filed)
            elif filed != self._filed:
                self._changed = filed, _version(filed, self.path)
                self.conflict = f"{name} was changed by another program."
            elif not self._changed or self._changed[0] != filed:  # else `recover` set it
                self._settle(filed)
        except GreylightError as error:
            self._changed = None
            self.conflict = f"{name} was changed by another program, and cannot be read. {error}"
        self._take_if_clean()

    def _take_if_clean(self) -> None:
        """Not while there is something to redo, which taking it would forget."""
        if self._changed and not self.dirty and not self.history.future:
            self.history.take(self._changed[1], "Change on disk")
            self._settle(self._changed[0])

    def _settle(self, filed: Filed) -> None:
        self._filed, self.conflict, self._changed = filed, None, None


def _set_options(text: Text, scale: float | None, up: str | None) -> None:
    for key, value in {"scale": scale, "up": up}.items():
        if value is not None:
            text.set((key,), value)


def _version(filed: Filed, path: Path) -> Version:
    document = Document(filed.text, str(path))
    try:
        version = Version(filed.text, data_of(filed.text))
        if version.data.get("format", FORMAT) == FORMAT:
            return version
    except (ValueError, RecursionError):
        pass
    document.decode(LevelSpec, FORMAT)  # says why
    raise GreylightError(f"{path}: this is not a level file.")


def _is_blank(path: Path) -> bool:
    """Not there, or empty as `touch` leaves it."""
    try:
        return not os.path.lexists(path) or (path.is_file() and not path.stat().st_size)
    except OSError:
        return False  # reading it will say why
