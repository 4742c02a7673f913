"""The threads of a game, started in order: the tick, the painter and their helpers."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from greylight.level.look import look_of, with_look
from greylight.web.game import Game, OpenRenderer, Running
from greylight.web.lobby import Lobby
from greylight.web.notices import LEVEL
from greylight.web.page import STATUS_POLL_S

if TYPE_CHECKING:
    from greylight.level.choices import Direction
    from greylight.level.keeper import Keeper
    from greylight.level.value import Level
    from greylight.net.table import Table
    from greylight.web.watcher import Watcher

STOP_WAIT_S = 3.0  # a thread still compiling after this long is left to end with the process
LAST_SAVE_WAIT_S = 60.0  # for a slow disk, or a rules file that never returns


class Crew:
    """A thread that raises stops the game, and the lobby keeps the cause."""

    def __init__(self, lobby: Lobby, on_warning: Callable[[str], None]) -> None:
        self.loaded = threading.Event()
        """Set once the level and the match's files have been read, or have failed to be."""
        self._lobby, self._on_warning = lobby, on_warning
        self._threads: list[threading.Thread] = []
        self._writing = threading.Lock()  # held while there is a save or a recording to finish
        self._table: Table | None = None

    def begin(self, game: Game | Running) -> None:
        self.start(
            "The game", lambda: self._host(game) if isinstance(game, Game) else self._run(game)
        )

    def start(self, part: str, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self._lobby.fail(part, error)
                self.loaded.set()

        thread = threading.Thread(target=guarded, name=part, daemon=True)
        thread.start()
        self._threads.append(thread)

    def finish_writing(self) -> None:
        """After the lobby has stopped: wait for the last save, and the end of the recording."""
        if self._writing.acquire(timeout=LAST_SAVE_WAIT_S):
            self._writing.release()

    def join(self) -> None:
        deadline = time.monotonic() + STOP_WAIT_S
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))

    def _host(self, game: Game) -> None:
        lobby, match = self._lobby, game.match
        with lobby.working("Reading the level"):
            since_ns = time.time_ns()
            keeper = game.open_level()
            level = keeper.level
            # These are slow, so not before the page is up.
            from greylight.net.dynamics import LearnedDynamics
            from greylight.net.table import DEFAULT_PLAYERS, Table
            from greylight.scene.style import style_name
            from greylight.web.keeping import Keeping
            from greylight.web.stagehand import change_levels
            from greylight.web.ticker import run_ticks
            from greylight.web.watcher import Watcher
        watcher = Watcher(keeper, lobby, game.style, game.tell, since_ns)
        lobby.name_level(level.name)
        lobby.note(LEVEL, level.warnings)
        if not (match.save or match.record or match.rules):
            self.loaded.set()
        self.start("The renderer", lambda: self._direct(game, keeper, level, watcher))
        with lobby.working("Building the world"):
            shown = replace(level, style=style_name(game.style)) if game.style else level
            keeping = Keeping(level, shown, match, game.tell, self._lobby.warn_of)
            self.loaded.set()
            keeping.prepare()
            table = Table(keeping.world, match.players or DEFAULT_PLAYERS, self._on_warning)
            if match.learned_dynamics:
                table.steer = LearnedDynamics(match.models, self._lobby.warn_of)
            table.show(shown)
            self._table = table
        self.start("Changing the level", lambda: change_levels(table, lobby))
        self.start("Watching the level's files", watcher.run)
        with self._writing:
            if not lobby.stopping.is_set():
                with keeping:
                    lobby.save = keeping.save
                    run_ticks(table, lobby)

    def _direct(self, game: Game, keeper: "Keeper", level: "Level", watcher: "Watcher") -> None:
        def share(direction: "Direction") -> None:
            while not (self._table or self._lobby.stopping.wait(STATUS_POLL_S)):
                pass  # the world is still being built, so there is nothing to draw meanwhile
            if self._table:
                self._table.show(replace(self._table.level, **vars(direction)))

        with self._lobby.working("Starting the renderer"):
            from greylight.web.director import Director
            from greylight.web.ledger import Ledger
            from greylight.web.painter import Painter

            renderer = game.open_renderer(level)
        with renderer:
            ledger = Ledger(renderer, keeper, game.style, game.tell, share, level, watcher)
            Painter(renderer, level, Director(ledger), self._lobby, *_painting(game)).run()

    def _run(self, game: Running) -> None:
        from greylight.net.table import Table
        from greylight.web.stagehand import change_levels
        from greylight.web.ticker import run_ticks

        if isinstance(table := game.session, Table):
            self.start("Changing the level", lambda: change_levels(table, self._lobby))
        self._lobby.name_level(game.session.level.name)
        self._lobby.begun.set()
        self.loaded.set()
        if open_renderer := game.open_renderer:
            self.start("The renderer", lambda: self._follow(game, open_renderer))
        run_ticks(game.session, self._lobby)

    def _follow(self, game: Running, open_renderer: OpenRenderer) -> None:
        with self._lobby.working("Starting the renderer"):
            from greylight.web.follower import Follower
            from greylight.web.painter import Painter

            played = game.session.played
            level = with_look(played, look_of(game.session.level))
            renderer = open_renderer(level)
        with renderer:
            follower = Follower(renderer, game.session, level, game.style, self._lobby.warn_of)
            Painter(renderer, played, follower, self._lobby, *_painting(game)).run()


def _painting(game: Game | Running) -> tuple[str, float | None]:
    """The look that classic is flipped with, and the budget."""
    return "neural" if game.look == "classic" else game.look, game.pace.budget_ms
