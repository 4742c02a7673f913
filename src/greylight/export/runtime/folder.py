"""`write_runtime`: the folder that `greylight export --runtime` makes. Format 1 is read forever."""

import hashlib
import io
import tomllib
from contextlib import ExitStack, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from greylight.errors import GreylightError
from greylight.export.manifest import hashed
from greylight.export.runtime.vectors import Vectors, make_vectors
from greylight.files import (
    read_bytes,
    replacing,
    unwound,
    writing,
)
from greylight.limits import MAX_MODEL_BYTES, MAX_TEXT_BYTES
from greylight.looks.enhance.developing import finish_of
from greylight.models.network import SHIPPED, Network
from greylight.scene.style import built_in_styles, load_style

FORMAT = 1
HERE, CONTRACT = Path(__file__).parent, "contract.json"
SHADERS = ("compose.glsl", "compose.hlsl")


class _Listing(msgspec.Struct):
    format: int
    files: dict[str, str]  # SHA-256, by name


def write_runtime(folder: Path, models: Path | None = None) -> None:
    """Files of the user's own in `folder`, and ours that she has changed, are never replaced."""
    folder = unwound(folder)
    earlier = _earlier(folder)
    contract: dict[str, Any] = {"format": FORMAT, "greylight": version("greylight")}
    contract |= tomllib.loads((HERE / "contract.toml").read_text("utf-8"))
    files = {name: (HERE / name).read_bytes() for name in SHADERS}
    for name, step in contract["models"].items():
        path = Network(name, step["inputs"], models).path
        step["file"], step["licence"] = path.name, "MIT" if path.parent == SHIPPED else None
        files[path.name] = read_bytes(path, MAX_MODEL_BYTES)
    for name, vectors in make_vectors(models).items():
        step = contract["compose"] if name == "compose" else contract["models"][name]
        files |= _stored(f"vectors/{name}", vectors, step["arrays"])
    contract["grades"] = {name: finish_of(load_style(name))._asdict() for name in built_in_styles()}
    contract["files"] = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    for name, digest in contract["files"].items():
        path = folder / name
        if path.exists() and hashed(path).sha256 not in (digest, earlier.get(name)):
            raise GreylightError(
                f"{path}: this file is yours, or you have changed it. "
                "Move it, or give --runtime another folder."
            )
    files[CONTRACT] = msgspec.json.format(msgspec.json.encode(contract), indent=1) + b"\n"
    with ExitStack() as stack:  # none takes its place until all are whole
        for name, data in files.items():
            stack.enter_context(replacing(folder / name)).write_bytes(data)


def _earlier(folder: Path) -> dict[str, str]:
    """What the last export to this folder wrote."""
    path = folder / CONTRACT
    with writing(folder):
        if folder.exists() and not folder.is_dir():
            raise GreylightError(f"{folder}: this is no folder. Give --runtime another.")
        if not path.exists():
            return {}
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        listing = msgspec.json.decode(read_bytes(path, MAX_TEXT_BYTES), type=_Listing)
        if listing.format > FORMAT:
            raise GreylightError(f"{path}: format {listing.format} needs a newer Greylight.")
        return listing.files
    raise GreylightError(f"{path}: Greylight did not write this. Give --runtime another folder.")


def _stored(place: str, vectors: Vectors, entries: dict[str, Any]) -> dict[str, bytes]:
    """NumPy files. Each one's entry gains what a reader without NumPy needs."""
    files = {}
    for name, entry in entries.items():
        kind = np.dtype("u1" if vectors[name].dtype == np.uint8 else "<f4")
        values, buffer = np.ascontiguousarray(vectors[name], kind), io.BytesIO()
        np.save(buffer, values)
        entry |= {"file": f"{place}/{name}.npy", "type": kind.name, "shape": values.shape}
        entry["offset"] = buffer.tell() - values.nbytes
        files[entry["file"]] = buffer.getvalue()
    return files
