"""Materials kept on disk by recipe, so that a level is dressed at once the second time."""

import hashlib
import os
import time
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.files import cache_dir, write_bytes
from greylight.materials.flow import Flow
from greylight.materials.make import check_recipe, follow_recipe, shipped_flow
from greylight.materials.maps import Maps
from greylight.materials.recipe import Recipe
from greylight.trimming import trim

MAX_STORE_BYTES = 512 * 2**20  # 120 to 160 sets at 512 pixels
_DIGEST_BYTES = 32


def cached_material(prompt: str, seed: int = 0, size: int = 512, flow: Flow | None = None) -> Maps:
    """As `make_material`, to 16-bit floats: the same maps whether they were kept or just made.

    A damaged entry is made again, and a cache that cannot be written is done without.
    """
    recipe = Recipe(prompt=prompt, seed=seed, size=size)
    meaning = replace(check_recipe(recipe), ignored=())
    flow = flow or shipped_flow()
    key = repr((meaning, int(seed), int(size), flow.sha256, _rules_digest()))
    path = cache_dir() / "materials" / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.maps"
    body = _read(path)
    if body is None:
        body = _packed(follow_recipe(recipe, flow).maps)
        with suppress(GreylightError, OSError):
            write_bytes(path, hashlib.sha256(body).digest() + body)
            trim(path.parent, MAX_STORE_BYTES)
    return _unpacked(body, size)


@cache
def _rules_digest() -> str:
    """Any change to the code or the kinds leaves the old entries behind."""
    files = sorted(Path(__file__).parent.iterdir())
    sources = (path.read_bytes() for path in files if path.suffix in (".py", ".toml"))
    return hashlib.sha256(b"".join(sources)).hexdigest()


def _packed(maps: Maps) -> bytes:
    # In millimetres, where 16-bit floats keep their precision.
    channels = np.dstack([maps.albedo, maps.height * 1000, maps.roughness, maps.metallic])
    pieces = b"" if maps.pieces is None else maps.pieces.astype("<u4").tobytes()
    head = np.array([maps.size_m, maps.shuffles], "<f8").tobytes()
    return head + channels.astype("<f2").tobytes() + pieces


def _unpacked(body: bytes, size: int) -> Maps:
    head = np.frombuffer(body, "<f8", 2)
    channels = np.frombuffer(body, "<f2", size * size * 6, head.nbytes).reshape(size, size, 6)
    rest = body[head.nbytes + channels.nbytes :]
    pieces = np.frombuffer(rest, "<u4").astype(int).reshape(size, size) if rest else None

    def part(index: int | slice) -> Array:
        return channels[..., index].astype(np.float32)

    fields = part(slice(3)), part(3) / 1000, part(4), part(5)
    return Maps(*fields, float(head[0]), pieces, bool(head[1]))


def _read(path: Path) -> bytes | None:
    try:
        data = path.read_bytes()
    except OSError:
        return None
    with suppress(OSError):
        # The least recently used go first. The file system's own clock is too coarse to say which.
        os.utime(path, ns=(time.time_ns(),) * 2)
    body = data[_DIGEST_BYTES:]
    return body if hashlib.sha256(body).digest() == data[:_DIGEST_BYTES] else None
