"""What was worked out for a level, kept for the edit that follows it."""

import hashlib
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from greylight.arrays import Array

Result = TypeVar("Result")


class Memo:
    """Results by all that decides them. What one level does not ask for, the next cannot have."""

    def __init__(self, earlier: "Memo | None" = None) -> None:
        self._earlier: dict[Hashable, Any] = earlier._own if earlier else {}
        self._own: dict[Hashable, Any] = {}

    def recall(self, key: Hashable, make: Callable[[], Result]) -> Result:
        """The result is shared, so nobody may change it."""
        if key not in self._own:
            self._own[key] = self._earlier[key] if key in self._earlier else make()
        result: Result = self._own[key]
        return result


def digest(*arrays: Array | None) -> bytes:
    """A short key that stands for these arrays' contents."""
    total = hashlib.sha256()
    for array in arrays:
        total.update(b"-" if array is None else f"{array.dtype.str}{array.shape}".encode())
        if array is not None:
            total.update(np.ascontiguousarray(array).data)
    return total.digest()
