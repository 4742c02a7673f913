"""The host's world: made or resumed, then saved and recorded for as long as it is played."""

import itertools
import os
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from greylight.errors import GreylightError
from greylight.level.value import Level
from greylight.scene.publish import snapshot_of
from greylight.web.game import Match
from greylight.world import saves
from greylight.world.autosave import Autosaver, Saveable
from greylight.world.bots.names import add_bots
from greylight.world.changes import Change
from greylight.world.editing import world_at
from greylight.world.inputs import Input
from greylight.world.world import World, watching

if TYPE_CHECKING:
    from greylight.world.replay.recorder import Recorder


class Keeping:
    """Making one refuses whatever is wrong with the match's files, and writes to none of them."""

    def __init__(
        self,
        level: Level,
        shown: Level,
        match: Match,
        tell: Callable[[str], None],
        warn: Callable[[str], None],
    ) -> None:
        """`shown` is the level in the look that is played, which a recording keeps."""
        self._match, self._tell = match, tell
        self.world = world = _opened(level, match, tell, warn)
        self._saver = Autosaver(world, match.save, warn) if match.save else None
        self._recorder: Recorder | None = None
        if match.record:
            from greylight.world.replay import recorder

            self._recorder = recorder.Recorder(world, match.record, warn, shown)
        self._exits = ExitStack()
        self._asked_path: Path | None = None  # where the save key writes without `--save`
        self._asking = threading.Lock()

    def prepare(self) -> None:
        """Add the bots, and compile in a spare world all that the first shot would need."""
        saved = sum(player.bot for player in self.world.players)
        add_bots(self.world, saved if self._match.bots is None else self._match.bots)
        spare = World(self.world.level)
        spare.join("stand-in")
        spare.step({"stand-in": Input(forward=1.0, jump=True, fire=True, use=True)})
        snapshot_of(spare)

    def __enter__(self) -> Self:
        with ExitStack() as exits:
            if self._saver:
                exits.enter_context(self._saver).save_now().result()  # better told now than later
            else:
                self._newest = Saveable(self.world.state, self.world.level)
                exits.enter_context(watching(self.world, self._hear))
            if self._recorder:
                exits.enter_context(self._recorder)
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._exits, suppress(GreylightError):  # the saver's own last try reports a failure
            if self._saver:
                self._saver.save_now().result()
                self._tell(f"The game is saved in {self._match.save}.")

    def save(self) -> str:
        """Save the last whole tick, and say where. Any thread but the tick's may call it."""
        if self._saver and self._match.save:
            self._saver.save_now().result()
            return f"Saved in {self._match.save.name}"
        with self._asking:
            newest = self._newest
            path = self._asked_path or _free_name(newest.level)
            saves.write(path, *newest)
            if self._asked_path is None:
                self._tell(f"Saved in {path}. To resume it, play with --save {path}.")
            self._asked_path = path
        return f"Saved in {path}. Resume it with --save {path}"

    def _hear(self, change: Change) -> None:
        self._newest = self._newest.after(change, self.world)


def _opened(
    level: Level, match: Match, tell: Callable[[str], None], warn: Callable[[str], None]
) -> World:
    path, rules = match.save, match.rules
    if path is None or _is_blank(path):
        return World(level, seed=level.seed, rules=rules)
    state, is_carried = saves.resumed(path, level)
    played_with = state.rules
    if played_with is not None and rules is None:
        raise GreylightError(
            f"{path}: this game was played with the rules file {played_with!r}, which a save "
            "never runs by itself. Give it with --rules, or --save to another file."
        )
    world = world_at(state, level, rules)
    if world.rules and played_with not in (None, world.rules.name):
        warn(f"{path} was played with the rules file {played_with!r}, and goes on with {rules}.")
    changed = f", on {level.name} as its files now have it" if is_carried else ""
    tell(f"Resuming {path}{changed}.")
    return world


def _is_blank(path: Path) -> bool:
    """Not there yet, or empty, as `mktemp` leaves it."""
    try:
        return not path.exists() or (path.is_file() and path.stat().st_size == 0)
    except OSError:
        return False  # reading it will say why


def _free_name(level: Level) -> Path:
    stem = level.files[0].stem if level.files else "game"
    names = (f"{stem}-{n}.save" if n > 1 else f"{stem}.save" for n in itertools.count(1))
    return next(Path(name) for name in names if not os.path.lexists(name))
