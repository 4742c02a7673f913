"""The tick thread: the only one that touches the world."""

import sys
import time

from greylight.net.session import Session
from greylight.net.table import Table
from greylight.web.lobby import Lobby, Moment
from greylight.world.state import TICK_S

MAX_CATCH_UP_S = 0.25  # after a longer pause, such as a laptop's sleep, the lost time is let go
SWITCH_S = 0.001  # the longest that another thread's Python holds a tick up; the default is 5 ms
HALTED = "The game stands still until the level has what the rules need again."


def run_ticks(session: Session, lobby: Lobby) -> None:
    """Step the world at a steady rate, from when the game has begun until the lobby stops."""
    sys.setswitchinterval(min(SWITCH_S, sys.getswitchinterval()))
    lobby.session = session
    table = session if isinstance(session, Table) else None
    due = time.monotonic()
    while not lobby.stopping.wait(max(0.0, due - time.monotonic())):
        is_live = lobby.begun.is_set() or _has_newcomer(lobby) or (table and table.is_edited)
        lobby.publish(_tick(session, lobby) if is_live else lobby.moment)
        if table:
            lobby.note("rules", [f"{HALTED} {table.halt}"] if table.halt else [])
        due = max(due + TICK_S, time.monotonic() - MAX_CATCH_UP_S)


def _has_newcomer(lobby: Lobby) -> bool:
    """A page's player joins in a tick, and there is no picture for it before that."""
    seats, taken = lobby.seats, lobby.moment.taken
    return any(seat.place and not seat.place.lost and seat not in taken for seat in seats)


def _tick(session: Session, lobby: Lobby) -> Moment:
    tick = lobby.moment.snapshot.tick
    seats = {seat.name: seat for seat in lobby.seats if seat.place and not seat.place.lost}
    inputs = {
        name: seat.controls.take(session.can_fire(name), tick) for name, seat in seats.items()
    }
    snapshot = session.tick(inputs)
    shown = (seats[pose.name] for pose in snapshot.players if pose.name in seats)
    return Moment(snapshot, {seat: seat.controls.taken for seat in shown}, session.played)
