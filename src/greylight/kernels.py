"""Numba as the painting side uses it. The world's kernels have stricter rules: see `geometry.jit`.

These kernels allocate nothing. Without Numba's runtime, passing a tuple of arrays costs no
reference counting, which would otherwise take longer than a ray does.
"""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any, TypeVar, cast

import numba
from numba.core.types import unliteral

from greylight.compiling import compiled

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
_FAST = {"nsz", "arcp", "contract", "afn", "reassoc"}  # all but the promise of no inf or NaN


class _Kernel:
    """One function, compiled for Python's calls and, apart, for other kernels' calls.

    Those need no wrapper for Python, no file of their own and no version for each constant that
    they pass. Leaving these out takes a third off the very first start.
    """

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        self._outer = compiled(function, **_OPTIONS, **options)
        options = {**_OPTIONS, **options, "no_cpython_wrapper": True}
        self._inner: Any = numba.njit(**options)(function)
        if choose := getattr(self._inner, "get_call_template", None):  # unless Numba is off
            self._inner.get_call_template = lambda types, named: choose(
                tuple(map(unliteral, types)), named
            )

    @property
    def _numba_type_(self) -> Any:
        return numba.typeof(self._inner)

    def __call__(self, *given: Any, **named: Any) -> Any:
        return self._outer(*given, **named)


def kernel(function: Function) -> Function:
    return cast(Function, _Kernel(function, fastmath=_FAST))


def inlined_kernel(function: Function) -> Function:
    """For one that is called for each pixel with large tuples, which a call would copy."""
    return cast(Function, _Kernel(function, fastmath=_FAST, forceinline=True))


def exact_kernel(function: Function) -> Function:
    """With arithmetic as written, where two triangles must agree about the edge between them."""
    return cast(Function, _Kernel(function))


def inlined_exact_kernel(function: Function) -> Function:
    return cast(Function, _Kernel(function, forceinline=True))
