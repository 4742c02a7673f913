"""Where Numba keeps compiled kernels.

Numba judges a kernel's cache by the kernel's own file alone, and pip leaves caches behind. After an
upgrade, an unchanged kernel would go on with the old code of those that it calls. So each installed
build has a folder of its own. A checkout has none, and uses its `__pycache__` folders.
"""

import hashlib
import shutil
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba

from greylight.files import cache_dir

PACKAGE = Path(__file__).parent
_SETTING = threading.Lock()  # modules are imported on several threads


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """`numba.njit`, cached on disk if there is anywhere to write."""
    config: Any = numba.config
    with _SETTING:
        # Numba reads this as it decorates, so a user's own kernels are not moved.
        usual = config.CACHE_DIR
        folder = kernel_folder(PACKAGE, usual)
        config.CACHE_DIR = folder or usual
        try:
            return numba.njit(cache=folder is not None, **options)(function)
        except RuntimeError:  # a checkout on a read-only disk, with no home folder
            return numba.njit(**options)(function)
        finally:
            config.CACHE_DIR = usual


@cache
def kernel_folder(package: Path, chosen: str) -> str | None:
    """`chosen` is `NUMBA_CACHE_DIR` or empty. None if an installed build can write nowhere."""
    records = sorted(package.parent.glob("greylight-*.dist-info/RECORD"))
    if not records:
        return chosen
    # An installer's record holds the hash of every file.
    name = "kernels-" + hashlib.sha256(records[-1].read_bytes()).hexdigest()[:8]
    own = package / "__pycache__"
    for root in [Path(chosen)] * bool(chosen) + [own, cache_dir()]:
        with suppress(OSError):
            (root / name).mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=root / name).close()
            for earlier in set(own.glob("kernels-*")) - {own / name}:
                shutil.rmtree(earlier, ignore_errors=True)
            return str(root / name)
    return None
