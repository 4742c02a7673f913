"""Chooses every bot's input for one tick."""

from collections.abc import Sequence

from greylight.level.value import Level
from greylight.world.inputs import Input
from greylight.world.live import Live
from greylight.world.mind import Mind
from greylight.world.state import Player


class Crew:
    """Holds only what follows from the level: all that a bot remembers is in its `Mind`."""

    def __init__(self, level: Level) -> None:
        self._level = level

    def think(self, live: Live, bots: Sequence[Player]) -> list[tuple[Input, Mind]]:
        """Each bot's input and next mind, from the world as it is before the tick."""
        return [(Input(), Mind()) for _ in bots]
