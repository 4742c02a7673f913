"""Numba as the painting side uses it. The world's kernels have stricter rules: see `geometry.jit`.

These kernels allocate nothing. Without Numba's runtime, passing a tuple of arrays costs no
reference counting, which would otherwise take longer than a ray does.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from greylight.compiling import compiled

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
_FAST = {"nsz", "arcp", "contract", "afn", "reassoc"}  # all but the promise of no inf or NaN


def kernel(function: Function) -> Function:
    return cast(Function, compiled(function, fastmath=_FAST, **_OPTIONS))


def inlined_kernel(function: Function) -> Function:
    """For one that is called for each pixel with large tuples, which a call would copy."""
    return cast(Function, compiled(function, fastmath=_FAST, forceinline=True, **_OPTIONS))


def exact_kernel(function: Function) -> Function:
    """With arithmetic as written, where two triangles must agree about the edge between them."""
    return cast(Function, compiled(function, **_OPTIONS))


def inlined_exact_kernel(function: Function) -> Function:
    return cast(Function, compiled(function, forceinline=True, **_OPTIONS))
