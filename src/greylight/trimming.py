"""Keeps a folder of the cache within a size."""

import shutil
from contextlib import suppress
from pathlib import Path


def trim(folder: Path, limit_bytes: int, least_bytes: int = 0) -> None:
    """Remove the oldest files or folders in it until the rest fit, as `size_of` counts them."""
    with suppress(OSError):
        for entry in sorted(folder.iterdir(), key=lambda entry: -entry.stat().st_mtime_ns):
            limit_bytes -= size_of(entry, least_bytes)
            if limit_bytes < 0:
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()


def size_of(path: Path, least_bytes: int = 0) -> int:
    """Of a file, or of the files in a folder. None counts as less than `least_bytes`."""
    try:
        found = list(path.iterdir()) if path.is_dir() else [path]
        return sum(max(file.stat().st_size, least_bytes) for file in found)
    except OSError:
        return 0
