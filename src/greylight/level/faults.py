"""Where a level file's mistakes go: the first is raised, unless an editor wants them all."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from greylight.errors import GreylightError

Table = tuple[str, int]  # such as ("room", 2)


@dataclass(frozen=True)
class Fault:
    text: str
    at: tuple[float, float] | None = None  # x and z, where a spot says more than its table does


class Faults:
    def __init__(self, gather: bool = False) -> None:
        self.found: list[Fault] = []
        self.left_out: set[Table] = set()
        """Building goes on without these, and says no more of them."""
        self._gather = gather

    def add(
        self, text: str, at: tuple[float, float] | None = None, spoils: Table | None = None
    ) -> None:
        if not self._gather:
            raise GreylightError(text)
        if spoils not in self.left_out:
            self.found.append(Fault(text, at))
        if spoils is not None:
            self.left_out.add(spoils)

    @contextmanager
    def caught(self, spoils: Table | None = None) -> Iterator[None]:
        try:
            yield
        except GreylightError as error:
            if not self._gather:
                raise
            self.add(str(error), spoils=spoils)
