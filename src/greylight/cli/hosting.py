"""What `play`, `edit` and `join` share: their options, and serving a game until it stops."""

import os
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

import greylight as gl
from greylight.cli import options
from greylight.cli.report import complain, warn
from greylight.errors import GreylightError
from greylight.limits import MAX_NAME_CHARACTERS, MAX_PLAYERS

if TYPE_CHECKING:
    from greylight.level.keeper import Keeper
    from greylight.web.game import Game, Match, Pace
    from greylight.web.server import PlayServer

BROWSER_DELAY_S = 3.0  # a level refused within this time opens no page
WAKE_S = 0.5  # Windows notices Ctrl-C only between waits


Bots = Annotated[
    int | None,
    typer.Option(
        min=0, max=MAX_PLAYERS - 1, metavar="N", help="Bots to play against.  [default: a save's]"
    ),
]
Players = Annotated[
    int | None,
    typer.Option(
        min=1, max=MAX_PLAYERS, metavar="N", help="The most people at once.  [default: 32]"
    ),
]
Host = Annotated[
    str, typer.Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets others join.")
]
Port = Annotated[
    int | None,
    typer.Option(min=0, max=65535, metavar="N", help="0 picks any.  [default: from 8640 up]"),
]
Public = Annotated[
    str | None,
    typer.Option(metavar="URL", help="The name or URL that guests use, as behind a tunnel."),
]
NoOpen = Annotated[bool, typer.Option("--no-open", help="Do not open a browser.")]
DEFAULT_HOST = "127.0.0.1"


def game_of(
    open_level: Callable[[], "Keeper"], look: str, style: str | None, size: str, match: "Match",
    pace: "Pace", upscale: bool = False, model: Path | None = None,
    splat_program: Path | None = None,
) -> "Game":  # fmt: skip
    from greylight.web.game import Game

    pixels = options.parse_size(size)
    _check_match(match.name, match.save, match.record)
    finish = options.finishing(look, pixels, upscale, model) | options.programming(splat_program)
    return Game(
        open_level=open_level,
        open_renderer=lambda level: gl.Renderer(level, pixels, look, style, match.models, **finish),
        look=look,
        style=style,
        tell=complain,
        match=match,
        pace=pace,
    )


def serve(
    game: "Game", host: str, port: int | None, public: str | None, no_open: bool, edit: bool = False
) -> None:
    """Host the game until it is stopped. To `edit`, the host's link leads to the editor."""
    from greylight.web.links import public_address
    from greylight.web.listen import listen

    with listen(host, port) as listener, suppress(KeyboardInterrupt):
        address = None if public is None else public_address(public, listener.getsockname()[1])
        options.check_look(game.look)
        options.check_style(game.style)
        from greylight.web.server import PlayServer

        with PlayServer(listener, game, warn, name=host, public=address) as server:
            attend(server, no_open, edit)


def attend(server: "PlayServer", no_open: bool, edit: bool = False) -> None:
    """Print the links, open the browser, and wait until the game stops."""
    server.loaded.wait(BROWSER_DELAY_S)
    server.wait(0)
    url = urlsplit(server.url)._replace(path="/edit/").geturl() if edit else server.url
    lines = [f"{'Edit' if edit else 'Play'} at {url} (Ctrl-C stops)"]
    if server.lobby.hosts:
        reach = "anyone who has it can join" if server.is_shared else "on this computer only"
        lines += [
            f"Invite with {server.invitation} ({reach})",
            "Keep the first link to yourself: it can edit and save."
            + ("" if server.is_shared else " For other computers, add --host 0.0.0.0."),
        ]
    print("\n".join(lines), flush=True)
    if not no_open:  # on a thread, because some browsers return only when closed
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    while server.wait(WAKE_S):
        pass


def _check_match(name: str, save: Path | None, record: Path | None) -> None:
    if len(name) > MAX_NAME_CHARACTERS or not name.isprintable():
        raise GreylightError(f"--name: give up to {MAX_NAME_CHARACTERS} plain characters.")
    if save and record and os.path.realpath(save) == os.path.realpath(record):
        raise GreylightError(f"{save}: --save and --record both name this file. Give two files.")
