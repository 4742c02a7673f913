"""What a failing model costs: one use and one message, and ever fewer tries if it goes on."""

import traceback
from collections.abc import Callable
from pathlib import Path

from greylight.errors import GreylightError

FREE_FAILURES = 2  # that each cost only their own use
FIRST_REST, LONGEST_REST = 8, 1024  # uses that go without the model, doubling from one to the other
FORGIVEN_AFTER = 30  # good uses in a row: a model that fails every few would flicker
LONGEST_CAUSE = 160
_PACKAGE = Path(__file__).parents[1]


class Breaker:
    """It counts uses, such as frames or ticks, and not time."""

    def __init__(self, outcome: str, warn: Callable[[str], None]) -> None:
        """`outcome` is the sentence that tells what was done without the model."""
        self._outcome, self._warn = outcome, warn
        self._failures = self._rest = self._good = 0
        self._told: set[str] = set()

    @property
    def is_retrying(self) -> bool:
        """Whether the last use failed, and the next will try again."""
        return 0 < self._failures <= FREE_FAILURES and not self._good

    def allows(self) -> bool:
        """Ask once for each use."""
        is_resting, self._rest = self._rest > 0, max(self._rest - 1, 0)
        return not is_resting

    def worked(self) -> None:
        self._good += 1
        if self._good >= FORGIVEN_AFTER:
            self._failures = 0

    def failed(self, error: Exception) -> None:
        """A model's faults come as `GreylightError`s. Any other may be ours, and is always told."""
        if not isinstance(error, GreylightError):
            origin, words = _origin(error), " ".join(str(error).split())[:LONGEST_CAUSE]
            self._tell(origin, f"{origin}: {words}".removesuffix(": "))
        elif not self._failures:
            self._tell(str(error), str(error))
        self._failures, self._good = self._failures + 1, 0
        if self._failures > FREE_FAILURES:
            self._rest = min(FIRST_REST << self._failures - FREE_FAILURES - 1, LONGEST_REST)

    def _tell(self, once_for: str, cause: str) -> None:
        if once_for not in self._told:
            self._told.add(once_for)
            self._warn(f"{self._outcome} {GreylightError(cause)}")  # which makes it fit to print


def _origin(error: Exception) -> str:
    """Its kind, and the last line of ours that it passed through."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if (path := Path(frame.filename)).is_relative_to(_PACKAGE):
            name = path.relative_to(_PACKAGE.parent).as_posix()
            return f"{type(error).__name__} in {name}, line {frame.lineno}"
    return type(error).__name__
