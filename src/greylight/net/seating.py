"""Who holds which player: names, tokens and the cap. It never changes a world."""

import itertools
import secrets
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from greylight.errors import GreylightError
from greylight.limits import MAX_NAME_CHARACTERS
from greylight.net.session import Place
from greylight.world.world import MAX_AWAY

LINGER_TICKS = 5 * 64  # a dropped player stands this long: a blip or a reload loses no key


class FullError(GreylightError):
    """There is no room for one more."""


@dataclass(eq=False)
class Hold:
    """A token's right to a player."""

    name: str
    place: Place | None = None  # while connected
    ticks_left: int = 0  # in play, when not connected
    host: bool = False  # it gets a place even in a full game, or guests could lock the host out
    loading: bool = False  # it has a seat, but no body to be shot while it fetches the level

    @property
    def in_play(self) -> bool:
        return self.place is not None or self.ticks_left > 0


def clean_name(name: str) -> str:
    """Printable, on one line, and no longer than a world allows. It may be empty."""
    spaced = " ".join(name[: 8 * MAX_NAME_CHARACTERS].split())
    words = "".join(filter(str.isprintable, spaced)).split()
    return " ".join(words)[:MAX_NAME_CHARACTERS].rstrip()


def _likeness(name: str) -> str:
    return unicodedata.normalize("NFKC", clean_name(name)).casefold()


class Seating:
    """Not thread-safe."""

    def __init__(self, max_players: int) -> None:
        self.max_players = max_players
        self.holds: dict[str, Hold] = {}  # by token, the longest unused first

    def sit(
        self, name: str, token: str | None, host: bool, people: Sequence[str],
        bots: Collection[str], loading: bool = False,
    ) -> Place:  # fmt: skip
        """`people` are the world's, in play or parked, the earliest to have joined first."""
        hold = self.holds.get(token or "")
        playing = sum(other.in_play for other in self.holds.values() if other is not hold)
        needs_room = not (host or (hold and (hold.host or hold.in_play)))
        if needs_room and playing >= self.max_players:
            raise FullError(f"The game is full: it takes {self.max_players}. Try again later.")
        if hold is None or token is None:
            token = secrets.token_urlsafe(16)
            hold = self.holds[token] = Hold(self._name_for(clean_name(name), host, people, bots))
        if hold.place is not None:
            hold.place.lost = True
        hold.host |= host
        hold.loading = loading and (hold.loading or not hold.in_play)
        hold.place = Place(hold.name, token)
        parked = [key for key, other in self.holds.items() if not other.in_play]
        for key in parked[:-MAX_AWAY]:  # the world has forgotten their players too
            del self.holds[key]
        return hold.place

    def loaded(self, place: Place) -> None:
        if hold := self.holds.get(place.token):
            hold.loading = False

    def stand(self, place: Place) -> None:
        hold = self.holds.get(place.token)
        if hold is not None and hold.place is place:
            hold.place, hold.ticks_left = None, LINGER_TICKS
            self.holds[place.token] = self.holds.pop(place.token)

    def unseat(self, hold: Hold, forget: bool) -> None:
        """Take a player out of play at once, and if it is to `forget`, void the token too."""
        if hold.place is not None:
            hold.place.lost = True
        hold.place, hold.ticks_left = None, 0
        if forget:
            self.holds = {key: other for key, other in self.holds.items() if other is not hold}

    def _name_for(
        self, wanted: str, host: bool, people: Sequence[str], bots: Collection[str]
    ) -> str:
        held = {hold.name for hold in self.holds.values()}
        unclaimed = [name for name in people if name not in held]
        alike = [name for name in unclaimed if _likeness(name) == _likeness(wanted)]
        if wanted in alike:
            return wanted
        if alike or (host and unclaimed):
            return (alike or unclaimed)[0]
        taken = {_likeness(name) for name in (*held, *people, *bots)}
        if wanted and _likeness(wanted) not in taken:
            return wanted
        stem = wanted[: MAX_NAME_CHARACTERS - 5].rstrip() or "player"
        numbered = (f"{stem} {number}" for number in itertools.count(2 if wanted else 1))
        return next(name for name in numbered if _likeness(name) not in taken)
