"""`greylight edit`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from greylight.cli import options
from greylight.cli.hosting import (
    DEFAULT_HOST,
    Bots,
    Host,
    NoOpen,
    Players,
    Port,
    Public,
    game_of,
    serve,
)
from greylight.cli.report import complain, warn

Edited = Annotated[
    Path | None,
    typer.Argument(
        metavar="LEVEL",
        help="A level file, new or not; a model; or a built-in level to copy. Left out: a new one.",
    ),
]


def edit(
    level: Edited = None,
    look: options.Look = options.DEFAULT_LOOK,
    size: options.Size = options.DEFAULT_SIZE,
    budget: options.Budget = None,
    stats: options.Stats = False,
    name: options.Name = "",
    bots: Bots = None,
    rules: options.Rules = None,
    players: Players = None,
    host: Host = DEFAULT_HOST,
    port: Port = None,
    public: Public = None,
    no_open: NoOpen = False,
    scale: options.Scale = None,
    up: options.Up = None,
    map_name: options.Map = None,
) -> None:
    """Draw a level in the browser, with the running game beside it."""
    from greylight.level.drafting.draft import Draft
    from greylight.level.home import is_read_only
    from greylight.web.editor.editor import Editor
    from greylight.web.editor.routes import editor_routes
    from greylight.web.game import Match, Pace

    pace = Pace(options.checked_budget(budget), stats)
    draft = Draft(level, map=map_name, scale=scale, up=up)
    editor = Editor(draft, complain)
    match = Match(bots, rules, None, None, name, players)
    game = game_of(editor.open, look, None, size, match, pace)
    if not draft.made:
        complain(f"The first save makes the level file {draft.path}.")
    elif is_read_only(draft.path):
        warn(f"{draft.path} is read-only. Check it out, or make it writable, before you save.")
    elif draft.path != level:
        complain(f"Editing the level file {draft.path}.")
    if draft.recovery:
        complain(f"{draft.recovery} The editor offers them.")
    try:
        game = replace(game, routes=partial(editor_routes, editor))
        serve(game, host, port, public, no_open, edit=True)
    finally:
        editor.close()
