"""What follows from a level alone is worked out once, and kept for as long as the level is."""

from collections.abc import Callable
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from greylight.level.value import Level

Value = TypeVar("Value")


class PerLevel(Generic[Value]):
    """Wraps a function of a level. A result that held its level would keep both for ever."""

    def __init__(self, make: Callable[[Level], Value]) -> None:
        self._make = make
        self._made: WeakKeyDictionary[Level, Value] = WeakKeyDictionary()

    def __call__(self, level: Level) -> Value:
        if level not in self._made:
            self._made[level] = self._make(level)
        return self._made[level]

    def has(self, level: Level) -> bool:
        """Whether a call would cost nothing."""
        return level in self._made
