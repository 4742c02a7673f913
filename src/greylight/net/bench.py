"""Has bots stand still after an edit, while their map of the new level is made off the tick."""

import threading
from collections.abc import Callable

from greylight.errors import GreylightError
from greylight.level.value import Level
from greylight.world.bots.atlas import atlas_of
from greylight.world.editing import bots_know
from greylight.world.inputs import Input
from greylight.world.world import World

QUIET_TICKS = 24  # the edit's first pictures come first, and the steps of a drag get no map


class Bench:
    """The standing is given as input, so a replay repeats it however long the map took."""

    def __init__(self, on_warning: Callable[[str], None]) -> None:
        self._on_warning = on_warning
        self._due: int | None = None  # the tick at which to start the map, while bots wait for one
        self._mapper: threading.Thread | None = None
        self._tried: Level | None = None

    def edited(self, world: World) -> None:
        self._due = world.tick + QUIET_TICKS

    def inputs(self, world: World) -> dict[str, Input]:
        if self._due is None or not (bots := [p.name for p in world.players if p.bot]):
            return {}
        if bots_know(world):
            self._due = self._tried = None
            return {}
        is_busy = self._mapper is not None and self._mapper.is_alive()
        if world.tick >= self._due and not is_busy and self._tried is not world.level:
            self._tried = world.level
            self._mapper = threading.Thread(
                target=self._map, args=(world.level,), name="The bots' map", daemon=True
            )
            self._mapper.start()
        return dict.fromkeys(bots, Input())

    def _map(self, level: Level) -> None:
        try:
            atlas_of(level)
        except GreylightError as error:
            self._on_warning(f"Bots stand still until the next edit. {error}")
