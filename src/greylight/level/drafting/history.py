"""The draft, and every state that undo and redo lead to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from greylight.errors import GreylightError
from greylight.level.drafting.text import Data, Text
from greylight.limits import MAX_TEXT_BYTES

MOST_STEPS = 1_000
MOST_CHARACTERS = 128 * 2**20  # of all steps together: a thousand steps of a thousand rooms

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Version:
    text: str
    data: Data


@dataclass(frozen=True)
class Step:
    label: str
    version: Version  # that it leads to


class History:
    def __init__(self, first: Version) -> None:
        self.now = first
        self.past: list[Step] = []
        self.future: list[Step] = []
        self._text: Text | None = None  # `now`, parsed
        self._author: object = None  # of the last step, while more may join it

    def edit(
        self, change: Callable[[Text], Result], label: str, author: object, merge: bool = False
    ) -> Result:
        """All of the change, or if it raises none."""
        text, self._text = self._text or Text(self.now.text, self.now.data), None
        result = change(text)
        version = Version(str(text), text.data)
        if len(version.text.encode(errors="replace")) > MAX_TEXT_BYTES:
            raise GreylightError(f"That would make the file over {MAX_TEXT_BYTES >> 20} MB.")
        joins = merge and self._author == (author, label)
        is_changed = version.text != self.now.text
        if joins:
            self.now = self.past.pop().version
        is_step = self.take(version, label)
        if is_step or is_changed or not merge:
            self._author = (author, label) if is_step else None
        self._text = text
        return result

    def take(self, version: Version, label: str) -> bool:
        """Go to another text in one step. False if it is the same."""
        if version.text == self.now.text:
            return False
        self.past.append(Step(label, self.now))
        self.future.clear()
        self._go(version)
        size = sum(len(step.version.text) for step in self.past)
        while len(self.past) > MOST_STEPS or size > MOST_CHARACTERS:
            size -= len(self.past.pop(0).version.text)
        return True

    def undo(self) -> None:
        self._walk(self.past, self.future)

    def redo(self) -> None:
        self._walk(self.future, self.past)

    def end_step(self) -> None:
        """So that undo can come back to exactly this."""
        self._author = None

    def _walk(self, ahead: list[Step], behind: list[Step]) -> None:
        if ahead:
            step = ahead.pop()
            behind.append(Step(step.label, self.now))
            self._go(step.version)

    def _go(self, version: Version) -> None:
        self.now, self._text, self._author = version, None, None
