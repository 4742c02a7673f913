"""A guest's token, kept in the cache between one `greylight join` and the next.

It is there only while no guest uses it, so that two on one computer are two players.
"""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from greylight import files
from greylight.errors import GreylightError
from greylight.trimming import trim

_MAX_TOKEN_BYTES = 64
_MAX_GAMES = 64


def _path(url: str, name: str) -> Path:
    key = f"{url} {name}".encode(errors="replace")
    return files.cache_dir() / "tickets" / sha256(key).hexdigest()


def take(url: str, name: str) -> str | None:
    try:
        token = files.read_bytes(_path(url, name), _MAX_TOKEN_BYTES).decode()
        _path(url, name).unlink()
    except (GreylightError, OSError, UnicodeDecodeError):
        return None
    return token


def keep(url: str, name: str, token: str) -> None:
    with suppress(GreylightError):
        files.write_bytes(_path(url, name), token.encode())
    trim(_path(url, name).parent, _MAX_GAMES * _MAX_TOKEN_BYTES, least_bytes=_MAX_TOKEN_BYTES)
