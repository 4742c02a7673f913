"""Writing a new level file, and never over a file that is there."""

import os
import re
from contextlib import suppress
from itertools import count
from pathlib import Path

from greylight.errors import GreylightError
from greylight.files import make_folder_of, write_bytes, writing
from greylight.level.load import LEVEL_FILE_SUFFIX

_LONGEST_STEM = 60


def checked(out: Path) -> Path:
    """The file that `--out` names, if it may be written."""
    if os.path.isdir(out):  # noqa: PTH112 - unlike Path's, it does not raise for a name too long
        raise GreylightError(f"{out}: this is a folder. Name a file, such as {out / 'level.toml'}.")
    if not out.suffix:
        out = out.with_suffix(LEVEL_FILE_SUFFIX)
    if out.suffix.lower() != LEVEL_FILE_SUFFIX:
        raise GreylightError(f"{out}: a level file's name ends in {LEVEL_FILE_SUFFIX}. Change it.")
    if os.path.lexists(out):
        raise _taken(out)
    return out


def save_new(text: str, out: Path | None, stem: str) -> Path:
    """To `out`, or else to the first free one of `stem`.toml, `stem`-2.toml and so on."""
    stem = re.sub(r"[^\w-]+", "-", stem).strip("-")[:_LONGEST_STEM] or "level"
    for number in count(1):
        path = out or Path(stem + (f"-{number}" if number > 1 else "") + LEVEL_FILE_SUFFIX)
        if _reserve(path):
            break
        if out:
            raise _taken(out)
    try:
        write_bytes(path, text.encode())
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return path


def _reserve(path: Path) -> bool:
    """Make the file, empty, unless it is there: two commands at once cannot both have it."""
    with writing(path):
        with suppress(FileExistsError):  # a file in the folder's place is reported below
            make_folder_of(path)
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            return False
    return True


def _taken(path: Path) -> GreylightError:
    return GreylightError(f"{path}: this exists already, and is left alone. Give another --out.")
