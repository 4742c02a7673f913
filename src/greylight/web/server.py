"""Starts and stops the threads of a game: the web server, the tick, the painter and helpers."""

import logging
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import uvicorn

from greylight.level.look import look_of, with_look
from greylight.limits import MAX_MESSAGE_BYTES, STALL_S
from greylight.net.session import Session
from greylight.web.app import make_app
from greylight.web.doorman import Doorman
from greylight.web.game import Game, OpenRenderer, Running
from greylight.web.guard import Guard
from greylight.web.links import Secrets
from greylight.web.listen import is_loopback, shared_url_of, url_of
from greylight.web.lobby import Lobby
from greylight.web.notices import LEVEL
from greylight.web.page import STATUS_POLL_S, Reception
from greylight.web.protocol import View

if TYPE_CHECKING:
    from greylight.level.choices import Direction
    from greylight.level.keeper import Keeper
    from greylight.level.value import Level
    from greylight.net.table import Table
    from greylight.web.watcher import Watcher

STOP_WAIT_S = 3.0  # a thread still compiling after this long is left to end with the process
LAST_SAVE_WAIT_S = 60.0  # for a slow disk, or a rules file that never returns
FAREWELL_S = 1.0  # for the pages to hear why, before they are cut off
KEEPALIVE_S = 5.0

# uvicorn drops a client for text that is not UTF-8, but also prints a traceback for it. So it does
# when a request is answered after uvicorn has refused its malformed body.
_CLIENTS_FAULTS = ("UnicodeDecodeError", "LocalProtocolError")
logging.getLogger("uvicorn.error").addFilter(
    lambda record: not (record.exc_info and type(record.exc_info[1]).__name__ in _CLIENTS_FAULTS)
)


class PlayServer:
    """Serves from `with` until the block ends.

    `name` is one more name that it answers to, and `public` the address that guests reach it by.
    """

    def __init__(
        self,
        listener: socket.socket,
        game: Game | Running,
        on_warning: Callable[[str], None],
        name: str = "localhost",
        public: str | None = None,
        keys: Secrets | None = None,
    ) -> None:
        self.keys = keys or Secrets()
        self.url = self.keys.host_link(url_of(listener))
        """The host's own link."""
        self.invitation = self.keys.invitation(public or shared_url_of(listener))
        self.is_shared = public is not None or not is_loopback(listener)
        hosts, own_name = (True, game.match.name) if isinstance(game, Game) else (game.hosts, "")
        self.lobby = Lobby(View(classic=game.look == "classic"), on_warning, hosts, own_name)
        self.loaded = threading.Event()
        """Set once the level and the match's files have been read, or have failed to be."""
        self._listener, self._game, self._on_warning = listener, game, on_warning
        self._threads: list[threading.Thread] = []
        self._writing = threading.Lock()  # held while there is a save or a recording to finish
        self._table: Table | None = None
        computer = socket.gethostname()
        routes = game.routes if isinstance(game, Game) else None
        app = make_app(
            self.lobby,
            Reception(self.lobby, self.keys, self.invitation, self.is_shared),
            extra=routes(self.lobby, self.keys) if routes else (),
        )
        config = uvicorn.Config(
            Guard(app, self.keys, ["localhost", name, computer, f"{computer}.local"], public),
            http=Doorman().protocol(),
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,  # nothing rests on where a client is
            ws_max_size=MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,  # pictures do not shrink
            ws_ping_interval=KEEPALIVE_S,
            ws_ping_timeout=STALL_S,
            timeout_graceful_shutdown=1,
        )
        self._web = uvicorn.Server(config)

    def __enter__(self) -> Self:
        game = self._game
        self._start("The web server", lambda: self._web.run([self._listener]))
        self._start(
            "The game", lambda: self._host(game) if isinstance(game, Game) else self._run(game)
        )
        return self

    def __exit__(self, *_: object) -> None:
        self.lobby.stop()
        if self._writing.acquire(timeout=LAST_SAVE_WAIT_S):
            self._writing.release()
        deadline = time.monotonic() + FAREWELL_S
        while self.lobby.seats and time.monotonic() < deadline:
            time.sleep(STATUS_POLL_S / 10)
        self._web.should_exit = True
        deadline = time.monotonic() + STOP_WAIT_S
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))

    def wait(self, timeout_s: float) -> bool:
        """Whether the game is still running after `timeout_s`. Raises whatever stopped it."""
        stopped = self.lobby.stopping.wait(timeout_s)
        if self.lobby.failure is not None:
            raise self.lobby.failure
        return not stopped

    def _start(self, part: str, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self.lobby.fail(part, error)
                self.loaded.set()

        thread = threading.Thread(target=guarded, name=part, daemon=True)
        thread.start()
        self._threads.append(thread)

    def _warn(self, text: str) -> None:
        self.lobby.warn([text])

    def _host(self, game: Game) -> None:
        lobby, match = self.lobby, game.match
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
        self._start("The renderer", lambda: self._direct(game, keeper, level, watcher))
        with lobby.working("Building the world"):
            shown = replace(level, style=style_name(game.style)) if game.style else level
            keeping = Keeping(level, shown, match, game.tell, self._warn)
            self.loaded.set()
            keeping.prepare()
            table = Table(keeping.world, match.players or DEFAULT_PLAYERS, self._on_warning)
            if match.learned_dynamics:
                table.steer = LearnedDynamics(match.models, self._warn)
            table.show(shown)
            self._table = table
        self._start("Changing the level", lambda: change_levels(table, lobby))
        self._start("Watching the level's files", watcher.run)
        with self._writing:
            if not lobby.stopping.is_set():
                with keeping:
                    lobby.save = keeping.save
                    run_ticks(table, lobby)

    def _direct(self, game: Game, keeper: "Keeper", level: "Level", watcher: "Watcher") -> None:
        def share(direction: "Direction") -> None:
            while not (self._table or self.lobby.stopping.wait(STATUS_POLL_S)):
                pass  # the world is still being built, so there is nothing to draw meanwhile
            if self._table:
                self._table.show(replace(self._table.level, **vars(direction)))

        with self.lobby.working("Starting the renderer"):
            from greylight.web.director import Director
            from greylight.web.painter import Painter

            renderer = game.open_renderer(level)
        with renderer:
            director = Director(renderer, keeper, game.style, game.tell, share, level, watcher)
            Painter(renderer, level, director, self.lobby, _other_look(game.look)).run()

    def _run(self, game: Running) -> None:
        from greylight.net.table import Table
        from greylight.web.stagehand import change_levels
        from greylight.web.ticker import run_ticks

        if isinstance(table := game.session, Table):
            self._start("Changing the level", lambda: change_levels(table, self.lobby))
        self.lobby.name_level(game.session.level.name)
        self.lobby.begun.set()
        self.loaded.set()
        if open_renderer := game.open_renderer:
            self._start("The renderer", lambda: self._follow(game, open_renderer))
        run_ticks(game.session, self.lobby)

    def _follow(self, game: Running, open_renderer: OpenRenderer) -> None:
        with self.lobby.working("Starting the renderer"):
            from greylight.web.follower import Follower
            from greylight.web.painter import Painter

            played = game.session.played
            level = with_look(played, look_of(game.session.level))
            renderer = open_renderer(level)
        with renderer:
            follower = Follower(renderer, game.session, level, game.style, self._warn)
            Painter(renderer, played, follower, self.lobby, _other_look(game.look)).run()


def serve_table(
    listener: socket.socket,
    table: "Table",
    on_warning: Callable[[str], None] = print,
    keys: Secrets | None = None,
) -> PlayServer:
    """For state-only clients: it ticks the table, and draws nothing."""
    return PlayServer(listener, Running(table, hosts=True), on_warning, keys=keys)


def serve_session(
    listener: socket.socket,
    session: Session,
    open_renderer: OpenRenderer,
    look: str = "neural",
    style: str | None = None,
    on_warning: Callable[[str], None] = print,
) -> PlayServer:
    """The play page over a game that is hosted elsewhere: no art panel, saving or `/state`."""
    return PlayServer(listener, Running(session, False, open_renderer, look, style), on_warning)


def _other_look(first: str) -> str:
    return "neural" if first == "classic" else first
