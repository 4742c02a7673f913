"""The warnings on the host's page. Each goes to the terminal once, when it is new."""

from collections.abc import Iterable

MAX_SHOWN = 50  # the terminal has them all
LEVEL = "level"  # the topic of the level's own warnings


class Notices:
    """Not thread-safe. Both ways of adding return those that are new."""

    def __init__(self) -> None:
        self.shown: tuple[str, ...] = ()
        self._lasting: dict[str, None] = {}
        self._topics: dict[str, tuple[str, ...]] = {LEVEL: ()}

    def add(self, warnings: Iterable[str]) -> list[str]:
        if new := [text for text in dict.fromkeys(warnings) if text not in self._lasting]:
            self._lasting |= dict.fromkeys(new)
            self._list()
        return new

    def replace(self, topic: str, warnings: Iterable[str]) -> list[str]:
        before, now = self._topics.get(topic, ()), tuple(dict.fromkeys(warnings))
        if now != before:
            self._topics[topic] = now
            self._list()
        return [text for text in now if text not in before]

    def _list(self) -> None:
        """The level's own are the first to give way."""
        own, *others = self._topics.values()
        listed = dict.fromkeys(
            (*own, *self._lasting, *(text for texts in others for text in texts))
        )
        self.shown = tuple(listed)[-MAX_SHOWN:]
