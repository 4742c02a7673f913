"""What a failing model costs: one use and one message, and ever fewer tries if it goes on."""

from collections.abc import Callable

from greylight.errors import GreylightError

FREE_FAILURES = 2  # that each cost only their own use
FIRST_REST, LONGEST_REST = 8, 1024  # uses that go without the model, doubling from one to the other
FORGIVEN_AFTER = 30  # good uses in a row: a model that fails every few would flicker
LONGEST_CAUSE = 160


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
        if not self._failures and (cause := _cause(error)) not in self._told:
            self._told.add(cause)
            self._warn(f"{self._outcome} {cause}")
        self._failures, self._good = self._failures + 1, 0
        if self._failures > FREE_FAILURES:
            self._rest = min(FIRST_REST << self._failures - FREE_FAILURES - 1, LONGEST_REST)


def _cause(error: Exception) -> str:
    if isinstance(error, GreylightError):
        return str(error)
    words = " ".join(str(error).split())[:LONGEST_CAUSE]
    return str(GreylightError(f"{type(error).__name__}: {words}".removesuffix(": ")))
