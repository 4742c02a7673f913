"""Files that a job reads, for a worker that may not have them."""

from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import Any

from greylight.files import cache_dir, write_bytes


def _is_inside(part: str) -> bool:
    path = Path(part)
    return not (path.anchor or ".." in path.parts or "\0" in part)


class Baggage:
    """A file or folder. Pickled, it takes its contents along and unpacks them in the cache."""

    def __init__(self, path: Path, parts: Iterable[str] | None = None) -> None:
        """`parts` name the files to take, from `path`'s parent. By default, `path` alone.

        One that leads out of that folder is left behind, or it would be unpacked outside the cache.
        """
        self.path, self._home = path, str(path)
        self._parts = [path.name] if parts is None else list(filter(_is_inside, parts))

    @classmethod
    def of_weights(cls, folder: Path) -> "Baggage":
        """Without the examples and checkpoints that training leaves beside them."""
        real = folder.resolve()
        baggage = cls(real, (f"{real.name}/{path.name}" for path in sorted(real.glob("*.onnx"))))
        baggage._home = str(folder)
        return baggage

    def as_at_home(self, text: str) -> str:
        """A message or a path, naming this as the user did."""
        return text.replace(str(self.path), self._home)

    def __getstate__(self) -> tuple[str, str, dict[str, bytes]]:
        contents = {}
        for part in self._parts:
            with suppress(OSError):  # it is then missing there too, which whoever reads it tells
                if (path := self.path.parent / part).is_file():
                    contents[part] = path.read_bytes()
        return self._home, self.path.name, contents

    def __setstate__(self, state: tuple[str, str, dict[str, Any]]) -> None:
        self._home, name, contents = state
        listing = sorted((part, sha256(data).hexdigest()) for part, data in contents.items())
        folder = cache_dir().resolve() / "baggage" / sha256(repr(listing).encode()).hexdigest()[:32]
        for part, data in contents.items():
            if not (path := folder / PurePosixPath(part)).is_file():
                write_bytes(path, data)
        self.path, self._parts = folder / name, list(contents)
