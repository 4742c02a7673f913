"""What a path asks to be written, and whether that is safe. All checked before drawing starts."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from greylight.capture.folder import check_replaceable
from greylight.errors import GreylightError
from greylight.files import check_folder_of, unwound, writing

Kind = Literal["video", "still", "capture"]
KINDS: dict[str, Kind] = {".mp4": "video", ".png": "still", "": "capture"}


@dataclass(frozen=True)
class Output:
    path: Path
    kind: Kind

    @classmethod
    def at(cls, text: str) -> Self:
        """The extension decides. A folder's name has none, or ends in a slash, or exists."""
        path = unwound(Path(text))
        with writing(path):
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
            check_folder_of(path)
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
