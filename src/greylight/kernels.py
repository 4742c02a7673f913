"""Numba as the painting side uses it. The world's kernels have stricter rules: see `geometry.jit`.

These kernels allocate nothing. Without Numba's runtime, passing a tuple of arrays costs no
reference counting, which would otherwise take longer than a ray does.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
_FAST = {"nsz", "arcp", "contract", "afn", "reassoc"}  # all but the promise of no inf or NaN


def kernel(function: Function) -> Function:
    compiled: Any = numba.njit(fastmath=_FAST, **_OPTIONS)(function)
    return compiled


def inlined_kernel(function: Function) -> Function:
    """For one that is called for each pixel with large tuples, which a call would copy."""
    compiled: Any = numba.njit(fastmath=_FAST, forceinline=True, **_OPTIONS)(function)
    return compiled


def exact_kernel(function: Function) -> Function:
    """With arithmetic as written, where two triangles must agree about the edge between them."""
    compiled: Any = numba.njit(**_OPTIONS)(function)
    return compiled
