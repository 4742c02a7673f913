"""Training's working files: arrays, written whole and read back with a clear error."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.files import replacing


def write_arrays(path: Path, **arrays: Any) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)


@contextmanager
def stored_arrays(path: Path) -> Iterator[Mapping[str, Array]]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
            yield saved
    except Exception:  # a damaged archive raises many kinds
        raise GreylightError(f"{path}: is damaged. Delete it, and run the command again.") from None


def read_arrays(path: Path, names: Iterable[str]) -> list[Array]:
    with stored_arrays(path) as saved:
        return [saved[name] for name in names]
