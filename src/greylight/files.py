"""Finding what a file names, reading within a limit, writing atomically, and the cache folder."""

import errno
import os
import re
import secrets
import sys
import time
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

import platformdirs

from greylight.errors import GreylightError

FilePath = str | os.PathLike[str]

# A Windows share, also by way of the kernel's own names, or a URL.
_REMOTE = re.compile(r"//|/\?\?/|[a-z][a-z0-9+.-]+://", re.IGNORECASE)
# In TOML's double quotes, "art\brick.png" holds a backspace and "maps\town.glb" a tab.
_SEPARATORS = str.maketrans({"\\": "/", "\b": "/b", "\t": "/t", "\n": "/n", "\f": "/f", "\r": "/r"})
# Windows moves nothing that is open, and a virus scanner opens each new file for a moment.
_MOVE_WAITS_S = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0) if sys.platform == "win32" else ()


def cache_dir() -> Path:
    """Where things that can be made again are kept. `GREYLIGHT_CACHE` moves it."""
    return Path(os.environ.get("GREYLIGHT_CACHE") or platformdirs.user_cache_dir("greylight"))


def as_path(given: FilePath, what: str) -> Path:
    """A path that a caller gave for `what`, such as "A save"."""
    if not isinstance(given, str | os.PathLike) or "\0" in str(given):
        raise GreylightError(f"{what} is named by its path, not by {given!r:.60}.")
    return Path(given)


def relative(path: Path, folder: Path) -> str:
    """As a file in `folder` would give it: the reverse of `beside`."""
    try:
        return Path(os.path.relpath(path, os.path.realpath(folder))).as_posix()
    except ValueError:  # on another Windows drive
        return path.as_posix()


def is_remote(name: str) -> bool:
    """Whether merely looking for a path that a file gives could reach the network."""
    return bool(_REMOTE.match(name.translate(_SEPARATORS).lstrip()))


def beside(folder: Path, name: str, where: str) -> Path:
    """A path that a file in `folder` gives, made absolute. It may have been written on Windows."""
    if is_remote(name) or "\0" in name:
        shown = repr(name[:200])
        raise GreylightError(f"{where}: {shown} is not a file on this disk. Copy it here first.")
    name = name.translate(_SEPARATORS)
    return (in_any_case(folder, name) or folder / name).absolute()


def in_any_case(folder: Path, name: str) -> Path | None:
    """What Windows or macOS would find, which ignore case and how an accent is encoded."""
    try:
        if (folder / name).exists():
            return folder / name
        for part in PurePosixPath(name).parts:
            if not (folder / part).exists():
                wanted = _folded(part)
                alike = (path.name for path in folder.iterdir() if _folded(path.name) == wanted)
                part = min(alike, default=part)
            folder /= part
        return folder if folder.exists() else None
    except (OSError, ValueError):
        return None


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Puts the system's refusal to read into words."""
    try:
        yield
    except OSError as error:
        raise GreylightError(f"{path}: cannot be read: {error.strerror or error}.") from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Puts the system's refusal to write into words."""
    try:
        yield
    except OSError as error:
        raise GreylightError(f"{path}: cannot be written: {error.strerror or error}.") from None


def check_is_file(path: Path) -> None:
    if not path.is_file():
        cause = "this is not a file" if path.exists() else "no such file"
        raise GreylightError(f"{path}: {cause}. Check the path.")


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    """A whole file. One that is missing, empty or too large is refused before it is read."""
    with reading(path):
        check_is_file(path)
        size = path.stat().st_size
        if size == 0:
            raise GreylightError(f"{path}: the file is empty. Save or export it again.")
        if size > limit_bytes:
            raise GreylightError(
                f"{path}: {size / 2**20:,.1f} MB is over the limit of "
                f"{limit_bytes / 2**20:,.0f} MB for this kind of file."
            )
        return path.read_bytes()


def named(path: Path) -> Path:
    """With a name of its own, which `.` and `..` lack."""
    return Path(os.path.realpath(path)) if path.name in ("", os.pardir) else path


def unwound(path: Path) -> Path:
    """Without any `..`, which after a folder that is yet to be made would hide what is there."""
    return Path(os.path.realpath(path)) if os.pardir in path.parts else path


def check_folder_of(path: Path) -> None:
    """Refuse a place whose folder cannot be written to, or made."""
    real = Path(os.path.realpath(path))  # `resolve` has its own error for a loop of links
    folder = next(folder for folder in real.parents if os.path.lexists(folder))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise GreylightError(f"{path}: {folder} is not a folder that you can write to.")


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Whether it names one of them: by any link, or by way of a folder that is yet to be made."""
    real = os.path.realpath(path)
    for other in others:
        with suppress(OSError):
            if real == os.path.realpath(other) or other.samefile(real):
                return True
    return False


def make_folder_of(path: Path) -> None:
    """Never one that a `..` leaves again: the path would come to name what no check had seen."""
    for folder in path.parents:
        if folder.name == os.pardir and not folder.parent.is_dir():
            raise FileNotFoundError(errno.ENOENT, f"there is no folder {folder.parent}")
    path.parent.mkdir(parents=True, exist_ok=True)


def move_over(source: Path, target: Path) -> None:
    """Rename a file or a folder, in place of any file of that name."""
    for wait_s in _MOVE_WAITS_S:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(wait_s)
    source.replace(target)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` on success, so `path` is never half written."""
    scratch = path.with_name(f".{path.stem[:64]}.{secrets.token_hex(4)}{path.suffix}")
    with writing(path):
        make_folder_of(path)
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            move_over(scratch, path)
        finally:
            scratch.unlink(missing_ok=True)


def clear_scratch(path: Path) -> None:
    """Remove what `replacing(path)` left in a process that was killed."""
    scratch = re.compile(rf"\.{re.escape(path.stem[:64])}\.[0-9a-f]{{8}}{re.escape(path.suffix)}")
    with suppress(OSError), os.scandir(path.parent) as entries:
        for entry in entries:
            if scratch.fullmatch(entry.name):
                with suppress(OSError):
                    Path(entry).unlink()


def write_bytes(path: Path, data: bytes) -> None:
    """Write a whole file atomically."""
    with replacing(path) as scratch:
        scratch.write_bytes(data)
