"""How this package compiles: no `fastmath` and no threads, so results are the same everywhere.

Kernels allocate nothing, so they are compiled without reference counts, which would cost more than
the work in most of them. Callers pass scratch arrays in.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba.extending import register_jitable

from greylight.compiling import compiled

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compiled on first use and cached on disk. Always pass it the same types."""
    return cast(Function, compiled(function, **_OPTIONS))


def long_kernel(function: Function) -> Function:
    """A kernel that lets other threads run.

    A short one must not: it would wait longer to get Python's lock back than it works.
    """
    return cast(Function, compiled(function, nogil=True, **_OPTIONS))


def helper(function: Function) -> Function:
    """Plain Python when Python calls it, and compiled into any kernel that does."""
    return cast(Function, register_jitable(**_OPTIONS)(function))
