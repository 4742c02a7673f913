"""Keeps an imported model until one of its files changes."""

from collections.abc import Iterable
from pathlib import Path

from greylight.errors import GreylightError
from greylight.level.load import import_source
from greylight.level.value import Level

Stamps = dict[Path, tuple[int, int, int] | None]


def stamps_of(files: Iterable[Path]) -> Stamps:
    """What differs once a file has been written, replaced or removed."""
    stamps: Stamps = {}
    for file in files:
        try:
            status = file.stat()
            stamps[file] = status.st_mtime_ns, status.st_size, status.st_ino
        except OSError:
            stamps[file] = None
    return stamps


class Sources:
    """In place of `import_source`. It remembers the last answer, and so also the last refusal."""

    def __init__(self) -> None:
        self.stamps: Stamps = {}
        """Of the files behind that answer, from before they were read where that is known."""
        self._asked: tuple[object, ...] = ()
        self._answer: Level | str = ""

    def __call__(self, path: Path, map: str | None, scale: float | None, up: str | None) -> Level:
        asked, before = (path, map, scale, up), stamps_of(self.stamps)
        if asked != self._asked or before != self.stamps:
            before = (before if self._asked[:1] == (path,) else {}) | stamps_of([path])
            try:
                self._answer = import_source(path, map=map, scale=scale, up=up)
                files = self._answer.files
                before = stamps_of(files) | {file: before[file] for file in files if file in before}
            except GreylightError as error:
                self._answer = str(error)
            self._asked, self.stamps = asked, before
        if isinstance(self._answer, str):
            raise GreylightError(self._answer)
        return self._answer

    def forget_refusal(self) -> None:
        """What was missing may be a file that no stamp covers."""
        if isinstance(self._answer, str):
            self._asked = ()
