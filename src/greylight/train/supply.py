"""Training examples, a file for each level: made where they are missing, and then read."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from greylight.cluster.pool import Pool
from greylight.cluster.processes import processes
from greylight.train import team
from greylight.train.fitting import Progress
from greylight.workers import CORES

Examples = TypeVar("Examples")

LEVELS_A_PROCESS = 8  # the fewest that repay starting one


def _nearby(levels: int) -> Pool:
    """Much of a level's time is Python's, so threads would not do."""
    return processes(min(CORES, levels // LEVELS_A_PROCESS))


@dataclass(frozen=True)
class Supply(Generic[Examples]):
    """Its functions take a level's number. Workers import them, and should not need torch."""

    path_of: Callable[[int], Path]
    make: Callable[[Path, int], None]
    read: Callable[[int], Examples]
    reads_slowly: bool = False

    def levels(self, count: int, progress: Progress, pool: Pool | None) -> Iterator[Examples]:
        """Each level's, on every rank. They are made on `pool`, or else on this machine."""
        team.meet()  # another rank's fault is told now, and not after hours of tracing
        with closing(self._own(count, progress, pool)) as own:
            for number in range(count):
                yield team.share(partial(next, own))
                progress("Reading examples", number + 1, count)

    def _own(self, count: int, progress: Progress, pool: Pool | None) -> Generator[Examples]:
        missing = [(path, n) for n in range(count) if not (path := self.path_of(n)).exists()]
        with (pool or _nearby(len(missing))).write(self.make, missing) as made:
            for done, _ in enumerate(made, count - len(missing) + 1):
                progress("Making examples", done, count)
        readers = _nearby(count) if self.reads_slowly else Pool()
        with readers.run(self.read, range(count)) as read:
            yield from read
