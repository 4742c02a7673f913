"""Random choices that are the same on every machine and in every version of Python and NumPy."""

from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")
_MASK = 2**64 - 1
_GOLDEN = 0x9E3779B97F4A7C15


class Dice:
    """SplitMix64 (Steele, Lea and Flood, 2014)."""

    def __init__(self, seed: int) -> None:
        self._state = int(seed) & _MASK

    def bits(self) -> int:
        """The next 64 bits."""
        self._state = (self._state + _GOLDEN) & _MASK
        return _mixed(self._state)

    def fork(self) -> "Dice":
        """Separate dice: however often they are rolled, these roll on the same."""
        return Dice(self.bits())

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * ((self.bits() >> 11) / 2**53)

    def whole(self, least: int, most: int) -> int:
        """Both ends are possible."""
        return least + self.bits() % (most - least + 1)

    def chance(self, probability: float) -> bool:
        return self.between(0.0, 1.0) < probability

    def pick(self, items: Sequence[Item]) -> Item:
        return items[self.whole(0, len(items) - 1)]


def roll(seed: int, count: int) -> float:
    """The seed's number `count`, from 0 up to 1. A world keeps just the count."""
    return (_mixed(_mixed(seed + _GOLDEN) + (count + 1) * _GOLDEN) >> 11) / 2**53


def _mixed(bits: int) -> int:
    bits &= _MASK
    bits = ((bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9) & _MASK
    bits = ((bits ^ (bits >> 27)) * 0x94D049BB133111EB) & _MASK
    return bits ^ (bits >> 31)
