"""The numbered files of a folder, sorted into series that each hold one pass, or several."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from greylight.capture import manifest
from greylight.capture.foreign.pictures import SUFFIXES
from greylight.errors import GreylightError
from greylight.limits import MAX_TOUR_FRAMES

MOST_FILES = 8 * MAX_TOUR_FRAMES
_NUMBERED = re.compile(r"(.*?)((?:(?<=\.)-)?[0-9]{1,9})([^0-9]*)", re.DOTALL)


@dataclass(frozen=True)
class Series:
    """Its files are named again when they are asked for, so a long clip costs no more to hold."""

    folder: Path
    before: str
    after: str  # with the suffix
    digits: int  # 0 for a lone file with no number
    label: str  # its folder and name, with no number or suffix

    def path(self, number: int) -> Path:
        figures = f"{'-' * (number < 0)}{abs(number):0{self.digits}}" if self.digits else ""
        return self.folder / f"{self.before}{figures}{self.after}"


def _pictures(folder: Path) -> list[Path]:
    """In the folder and in those directly inside it, but for captures: an earlier result, say."""
    try:
        inner = [path for path in folder.iterdir() if path.is_dir() and path.name[0] != "."]
        inner = [path for path in inner if os.access(path, os.R_OK | os.X_OK)]  # not lost+found
        inner = [path for path in inner if not (path / manifest.NAME).exists()]
        return [
            path
            for place in (folder, *inner)
            for path in place.iterdir()
            if path.suffix.lower() in SUFFIXES and path.name[0] != "." and not path.is_dir()
        ]
    except OSError as error:
        raise GreylightError(f"{error.filename}: cannot be read: {error.strerror}.") from None


def split(path: Path) -> tuple[str, str, str]:
    """What comes before the last number in a file's name, the number, and what comes after."""
    found = _NUMBERED.fullmatch(path.stem)
    before, figures, after = found.groups() if found else (path.stem, "", "")
    return before, figures, after + path.suffix


def find_series(folder: Path) -> dict[Series, list[int]]:
    """Each with its frames' numbers, in order."""
    groups: dict[tuple[Path, str, str, bool], list[str]] = {}
    paths = _pictures(folder)
    if len(paths) > MOST_FILES:
        raise GreylightError(f"{folder}: holds over {MOST_FILES:,} pictures. Split the clip.")
    for path in paths:
        before, figures, after = split(path)
        groups.setdefault((path.parent, before, after, bool(figures)), []).append(figures)
    found = {}
    for (place, before, after, _), numbers in sorted(groups.items()):
        inner = place.name if place != folder else ""
        label = f"{inner}/{before}{after.rpartition('.')[0]}".strip("/._- ")
        digits = min(len(figures.lstrip("-")) for figures in numbers)
        found[Series(place, before, after, digits, label)] = sorted(int(n or 0) for n in numbers)
    return found


def check_whole(series: Series, has: list[int], wanted: range, role: str) -> None:
    """A lone file with no number serves for every frame."""
    present = {number for number in has if number in wanted}
    if series.digits and (missing := len(wanted) - len(present)):
        first = next(number for number in wanted if number not in present)
        more = f", and so are {missing - 1:,} more" * (missing > 1)
        raise GreylightError(
            f"{series.path(first)}: is missing{more}: a gap in the {role} pass's numbering, "
            f"which runs from {wanted[0]} to {wanted[-1]}. Render the missing frames."
        )
