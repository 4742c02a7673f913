"""A game's web server, from its start until the pages have been told of its end."""

import logging
import socket
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

import uvicorn

from greylight.limits import MAX_MESSAGE_BYTES, STALL_S
from greylight.net.session import Session
from greylight.web.app import make_app
from greylight.web.crew import Crew
from greylight.web.doorman import Doorman
from greylight.web.game import Game, OpenRenderer, Pace, Running
from greylight.web.gate import Gate
from greylight.web.links import Secrets
from greylight.web.listen import is_loopback, shared_url_of, url_of
from greylight.web.lobby import Lobby
from greylight.web.page import STATUS_POLL_S, Reception
from greylight.web.protocol import View

if TYPE_CHECKING:
    from greylight.net.table import Table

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
        first_view = View(classic=game.look == "classic", stats=game.pace.shows_stats)
        self.lobby = Lobby(first_view, on_warning, hosts, own_name)
        self._listener, self._game, self._crew = listener, game, Crew(self.lobby, on_warning)
        self.loaded = self._crew.loaded
        computer = socket.gethostname()
        routes = game.routes if isinstance(game, Game) else None
        app = make_app(
            self.lobby,
            Reception(self.lobby, self.keys, self.invitation, self.is_shared),
            extra=routes(self.lobby, self.keys) if routes else (),
        )
        config = uvicorn.Config(
            Gate(app, self.keys, ["localhost", name, computer, f"{computer}.local"], public),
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
        self._crew.start("The web server", lambda: self._web.run([self._listener]))
        self._crew.begin(self._game)
        return self

    def __exit__(self, *_: object) -> None:
        self.lobby.stop()
        self._crew.finish_writing()
        deadline = time.monotonic() + FAREWELL_S
        while self.lobby.seats and time.monotonic() < deadline:
            time.sleep(STATUS_POLL_S / 10)
        self._web.should_exit = True
        self._crew.join()

    def wait(self, timeout_s: float) -> bool:
        """Whether the game is still running after `timeout_s`. Raises whatever stopped it."""
        stopped = self.lobby.stopping.wait(timeout_s)
        if self.lobby.failure is not None:
            raise self.lobby.failure
        return not stopped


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
    pace: Pace | None = None,
) -> PlayServer:
    """The play page over a game that is hosted elsewhere: no art panel, saving or `/state`."""
    game = Running(session, False, open_renderer, look, style, pace or Pace())
    return PlayServer(listener, game, on_warning)
