"""Makes each new level ready on a thread of its own, so that the tick has only to step onto it."""

from greylight.errors import GreylightError
from greylight.level.value import Level
from greylight.net.table import Table
from greylight.scene.style import load_style
from greylight.web.lobby import Lobby
from greylight.web.notices import LEVEL
from greylight.world.editing import Edit
from greylight.world.state import TICK_S

KEPT = "The level from before goes on."


def change_levels(table: Table, lobby: Lobby) -> None:
    """Until the lobby stops. Of the levels that come while one is made ready, the last is next."""
    while (level := lobby.next_level()) is not None:
        try:
            edit = _prepared(table, lobby, level)
        except GreylightError as error:
            lobby.note("style", [f"{error} {KEPT}"])
            continue
        table.edit(edit)
        while table.played is not level and not lobby.stopping.wait(TICK_S / 4):
            pass
        lobby.name_level(level.name)
        lobby.note("style", [])
        lobby.note(LEVEL, level.warnings)


def _prepared(table: Table, lobby: Lobby, level: Level) -> Edit:
    for style in {level.style, table.look_after(level).style} - {None}:
        load_style(str(style))
    return Edit(table.played, level, lobby.moment.snapshot.marks)
