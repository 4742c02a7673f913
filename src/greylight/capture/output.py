"""What a path asks to be written, and whether that is safe. All checked before drawing starts."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from greylight.capture.folder import check_replaceable
from greylight.errors import GreylightError

Kind = Literal["video", "still", "capture"]
KINDS: dict[str, Kind] = {".mp4": "video", ".png": "still", "": "capture"}


@dataclass(frozen=True)
class Output:
    path: Path
    kind: Kind

    @classmethod
    def at(cls, text: str) -> Self:
        """The extension decides. A folder's name has none, or ends in a slash, or exists."""
        path = Path(text)
        if os.pardir in path.parts:  # after a folder yet to be made, it would hide what is there
            path = Path(os.path.realpath(path))
        try:
            kind = "capture" if text.endswith(("/", os.sep)) else KINDS.get(path.suffix.lower())
            if kind is None and path.is_dir():
                kind = "capture"
            if kind is None:
                raise GreylightError(
                    f"{path}: cannot write {path.suffix} files. "
                    "Give an .mp4, a .png, or a folder (with no extension) for a capture."
                )
            if kind == "capture":
                check_replaceable(path)
            elif path.exists() and not path.is_file():
                raise GreylightError(f"{path}: this exists and is not a file. Give another --out.")
            real = Path(os.path.realpath(path))  # `resolve` has its own error for a loop of links
            parent = next(parent for parent in real.parents if os.path.lexists(parent))
        except OSError as error:
            raise GreylightError(f"{path}: cannot be written: {error.strerror}.") from None
        if not (parent.is_dir() and os.access(parent, os.W_OK)):
            raise GreylightError(f"{path}: {parent} is not a folder that you can write to.")
        return cls(path, kind)

    def protect(self, inputs: Iterable[Path]) -> None:
        """Refuse to replace any of `inputs`, by whatever link or spelling."""
        if not self.path.exists():
            return
        for source in filter(Path.exists, inputs):
            if any(map(self.path.samefile, [source, *source.resolve().parents])):
                raise GreylightError(
                    f"{self.path}: writing here would overwrite the input {source.name}. "
                    "Give another --out."
                )
