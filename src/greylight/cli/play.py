"""`greylight play`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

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
from greylight.cli.report import complain

if TYPE_CHECKING:
    from greylight.level.keeper import Keeper

Save = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Resume this game if it exists, and keep saving to it."),
]
Record = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Record a replay in this new file.")
]
Dynamics = Annotated[
    Literal["engine", "learned"],
    typer.Option(help="learned lets a network propose each move, as it saw Doom's player move."),
]


def play(
    level: options.LevelPath = None,
    look: options.Look = options.DEFAULT_LOOK,
    style: options.Style = None,
    size: options.Size = options.DEFAULT_SIZE,
    budget: options.Budget = None,
    stats: options.Stats = False,
    name: options.Name = "",
    bots: Bots = None,
    rules: options.Rules = None,
    save: Save = None,
    record: Record = None,
    players: Players = None,
    dynamics: Dynamics = "engine",
    models: options.Models = None,
    upscale: options.Upscale = False,
    model: options.OwnModel = None,
    splat_program: options.SplatProgram = None,
    host: Host = DEFAULT_HOST,
    port: Port = None,
    public: Public = None,
    no_open: NoOpen = False,
    scale: options.Scale = None,
    up: options.Up = None,
    map_name: options.Map = None,
) -> None:
    """Host a level and play it in the browser."""
    from greylight.web.game import Match, Pace

    pace = Pace(options.checked_budget(budget), stats)
    match = Match(bots, rules, save, record, name, players, dynamics == "learned", models)
    open_level = partial(_open_level, level, map_name, scale, up)
    game = game_of(open_level, look, style, size, match, pace, upscale, model, splat_program)
    serve(game, host, port, public, no_open)


def _open_level(
    path: Path | None, map: str | None, scale: float | None, up: str | None
) -> "Keeper":
    from greylight.level.keeper import Keeper

    keeper = Keeper(path, map=map, scale=scale, up=up)
    if keeper.made and keeper.path != path:
        complain(f"Using the choices saved in {keeper.path}.")
    return keeper
