"""What a server is asked to serve. Nothing here is slow to import."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from greylight.level.value import Level
from greylight.net.session import Session

if TYPE_CHECKING:
    from starlette.routing import BaseRoute

    from greylight.level.keeper import Keeper
    from greylight.looks.renderer import Renderer
    from greylight.web.links import Secrets
    from greylight.web.lobby import Lobby

OpenRenderer = Callable[[Level], "Renderer"]


@dataclass(frozen=True)
class Match:
    """The options of `play` that bear on the world."""

    bots: int | None = None  # None keeps those of a save
    rules: Path | None = None
    save: Path | None = None
    record: Path | None = None
    name: str = ""  # the host's
    players: int | None = None
    learned_dynamics: bool = False
    models: Path | None = None  # a folder of other weights


@dataclass(frozen=True)
class Pace:
    """The options that bear on the time of a frame."""

    budget_ms: float | None = None
    shows_stats: bool = False  # from the start


@dataclass(frozen=True)
class Game:
    """A level to host. The slow parts are functions, called once the page is up."""

    open_level: Callable[[], "Keeper"]
    open_renderer: OpenRenderer
    look: str = "neural"
    style: str | None = None  # the renderer's, if not the level's
    tell: Callable[[str], None] = print  # where things were saved, or why they were not
    match: Match = Match()
    routes: Callable[["Lobby", "Secrets"], Sequence["BaseRoute"]] | None = None  # the editor's
    pace: Pace = Pace()


@dataclass(frozen=True)
class Running:
    """A session that is already made."""

    session: Session
    hosts: bool  # it is a `Table`, which state-only clients may join
    open_renderer: OpenRenderer | None = None
    look: str = "neural"
    style: str | None = None
    pace: Pace = Pace()
