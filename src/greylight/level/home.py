"""Which level file stands for a model or a built-in level, and how its text meets the disk."""

import codecs
import itertools
import os
import re
import shutil
import stat
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from greylight.errors import GreylightError
from greylight.files import beside, read_bytes, replacing
from greylight.level.load import LEVEL_FILE_SUFFIX
from greylight.level.schema import FORMAT
from greylight.limits import MAX_TEXT_BYTES
from greylight.tomlfile import Document

_ENCODINGS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"": "utf-8",
}


@dataclass(frozen=True)
class Filed:
    """A file's text with its own line endings, and the byte-order mark that it came with."""

    text: str
    mark: bytes = b""

    @classmethod
    def read(cls, path: Path) -> "Filed":
        data = read_bytes(path, MAX_TEXT_BYTES)
        mark = next(mark for mark in _ENCODINGS if data.startswith(mark))
        try:
            return cls(data.removeprefix(mark).decode(_ENCODINGS[mark]), mark)
        except UnicodeError:
            raise _not_unicode(path) from None

    def write(self, path: Path) -> None:
        try:
            data = self.mark + self.text.encode(_ENCODINGS[self.mark])
        except UnicodeError:
            raise _not_unicode(path) from None
        if is_read_only(path):
            raise GreylightError(
                f"{path}: the file is read-only. Check it out, or make it writable."
            )
        target = path.resolve()  # a link stays a link
        with replacing(target) as scratch:
            scratch.write_bytes(data)
            if target.exists():
                shutil.copymode(target, scratch)


def is_read_only(path: Path) -> bool:
    """Version control marks a file so, and replacing it would go round that."""
    with suppress(OSError):
        return not path.stat().st_mode & stat.S_IWUSR
    return False


def first_text(model: Path, map: str | None, scale: float | None, up: str | None) -> str:
    """The level file for a model that has none yet."""
    given = {"format": FORMAT, "source": model.name, "map": map, "scale": scale, "up": up}
    return tomlkit.dumps({key: value for key, value in given.items() if value is not None})


def free_name(origin: Path, map: str | None = None) -> Path:
    """Beside a model, or for a copy of a built-in level in the working folder."""
    folder = Path() if origin.suffix.lower() == LEVEL_FILE_SUFFIX else origin.parent
    numbers = (f"-{number}" if number > 1 else "" for number in itertools.count(1))
    paths = (folder / f"{origin.stem}{_tag(map)}{each}{LEVEL_FILE_SUFFIX}" for each in numbers)
    return next(path for path in paths if not os.path.lexists(path))


def level_file_of(model: Path, map: str | None) -> Path | None:
    """The level file beside a model that is named after it, and has it and `map` as its source."""
    stem, suffix = re.escape(model.stem), re.escape(LEVEL_FILE_SUFFIX)
    named = re.compile(rf"{stem}({re.escape(_tag(map))})?(-\d+)?{suffix}")
    try:
        files = [path for path in model.parent.iterdir() if named.fullmatch(path.name)]
    except OSError:
        return None
    for path in sorted(files, key=lambda path: (len(path.name), path.name)):
        # By those lines alone: a mistake elsewhere is to be reported, not passed over.
        with suppress(GreylightError, ValueError, OSError):
            text = Document.read(path).text
            is_its_map = map is None or _line(text, "map").upper() == map.upper()
            if is_its_map and beside(path.parent, _line(text, "source"), "").samefile(model):
                return path
    return None


def _line(text: str, key: str) -> str:
    line = re.search(rf"^[ \t]*{key}[ \t]*=.*", text, re.MULTILINE)
    return str(tomllib.loads(line[0])[key]) if line else ""


def _tag(map: str | None) -> str:
    return "" if map is None else "-" + re.sub(r"\W", "_", map.upper())


def _not_unicode(path: Path) -> GreylightError:
    return GreylightError(
        f"{path}: it, or a path for it, is not UTF-8. Save or rename that as UTF-8."
    )
