"""What is given up to meet a budget, in order: size, the network's runs, and the look itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

Size = tuple[int, int]

NETWORK_PERIODS = (2, 3)  # frames to a run. Longer ones save little more, and reflections lag


class Step(NamedTuple):
    size: Size
    network_every: int = 1
    is_classic: bool = False


@dataclass(frozen=True)
class Budget:
    """The time for one frame, and what may be given up for it."""

    frame_s: float
    sizes: Sequence[Size]  # the largest first
    network_periods: Sequence[int] = NETWORK_PERIODS
    falls_back: bool = True

    def steps(self, useful: int | None = None) -> list[Step]:
        """The best first. With `useful`, only so many of the sizes come before the rest."""
        sizes = self.sizes[:useful]
        # Classic costs under half as much, so it can start again from one size larger.
        classic = self.sizes[max(len(sizes) - 2, 0) :] if self.falls_back else ()
        return [
            *map(Step, sizes),
            *(Step(sizes[-1], every) for every in self.network_periods),
            *(Step(size, is_classic=True) for size in classic),
        ]
