"""Loading Mitsuba with the fastest variant that runs on this machine."""

import os
import re
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from greylight.errors import GreylightError

_LLVM_VARIABLE = "DRJIT_LIBLLVM_PATH"
_OLDEST_LLVM = 16  # on 15, which Debian 12 has by default, Mitsuba's kernels abort the process


def require(module: str) -> Any:
    """A module of the `reference` extra."""
    try:
        return import_module(module)
    except ImportError:
        raise GreylightError(
            f"Reference pictures need {module}, which is not installed. "
            'Run: pip install "greylight[reference]"'
        ) from None


@cache
def load_mitsuba() -> tuple[Any, Any]:
    """The `mitsuba` and `drjit` modules, in the LLVM variant or else the far slower scalar one."""
    if _LLVM_VARIABLE not in os.environ and (library := _newest_llvm()):
        os.environ[_LLVM_VARIABLE] = str(library)  # read once, when drjit is imported
    mitsuba, drjit = require("mitsuba"), require("drjit")
    has_llvm = drjit.has_backend(drjit.JitBackend.LLVM)
    is_usable = has_llvm and drjit.detail.llvm_version()[0] >= _OLDEST_LLVM
    mitsuba.set_variant("llvm_ad_rgb" if is_usable else "scalar_rgb")
    return mitsuba, drjit


def _newest_llvm() -> Path | None:
    """Dr.Jit's own search takes whichever LLVM it finds first, which may be too old."""
    if sys.platform != "linux":
        return None
    found = [
        (int(version[1]), path)
        for folder in (*Path("/usr/lib").glob("*-linux-gnu"), Path("/usr/lib64"), Path("/usr/lib"))
        for path in folder.glob("libLLVM*.so*")
        if (version := re.match(r"libLLVM(?:-|\.so\.)(\d+)", path.name)) and path.exists()
    ]
    return max(found)[1] if found else None
