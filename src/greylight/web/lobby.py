"""Where the threads meet: connections add seats, the tick publishes, the painter reads."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from greylight.arrays import Vec3
from greylight.errors import GreylightError
from greylight.level.value import Level
from greylight.limits import MAX_PAGES
from greylight.net.session import Place, Session
from greylight.scene.snapshot import Snapshot
from greylight.web.controls import Controls, Travel
from greylight.web.notices import Notices
from greylight.web.outbox import Outbox
from greylight.web.protocol import Art, Join, Panel, Scores, Stats, Status, View
from greylight.web.scores import scores_of
from greylight.web.uploads import Upload

MAX_WAITING_REQUESTS = 64  # more than hands make while a look compiles; the oldest then go
FAILURE_FOR_GUESTS = "Something went wrong on the host's computer. The host has the details."

Request = Art | Upload


@dataclass(eq=False)
class Seat:
    """One open page, which is one player."""

    join: Join
    view: View
    outbox: Outbox
    is_host: bool  # it has shown the host's secret
    decodes_video: bool
    restarts: int = 0  # of its decoder, each of which needs a key frame
    place: Place | None = None  # until the world is there
    controls: Controls = field(default_factory=Controls)
    panel: Panel | None = None

    @property
    def name(self) -> str:
        return self.place.name if self.place else ""


@dataclass(frozen=True)
class Moment:
    """What one tick published."""

    snapshot: Snapshot = field(default_factory=Snapshot)
    taken: Mapping[Seat, Travel] = field(default_factory=dict)
    """For each seat whose player is in the snapshot, the mouse movement that it holds."""
    level: Level | None = None
    """The one that the snapshot is of, whose ids mean nothing in any other."""

    @cached_property
    def scores(self) -> Scores:
        return scores_of(self.snapshot)


class Lobby:
    """Attributes are replaced whole, never changed in place, so reading needs no lock."""

    def __init__(
        self, first_view: View, on_warning: Callable[[str], None], hosts: bool, host_name: str = ""
    ) -> None:
        self.hosts = hosts
        """Whether the world is this server's own, and so its session a `Table`."""
        self.session: Session | None = None
        self.save: Callable[[], str] = _cannot_save
        """Saves the game, and says where. It waits for the disk."""
        self.seats: tuple[Seat, ...] = ()
        self.moment = Moment()
        self.status = Status()
        self.stats: Stats | None = None
        self.failure: Exception | None = None
        self.changed = threading.Event()
        """Set whenever there may be something new to draw."""
        self.requests: deque[tuple[Seat, Request]] = deque(maxlen=MAX_WAITING_REQUESTS)
        """From art panels. The one exception: it is added to here and emptied by the painter."""
        self.begun = threading.Event()
        """Set once someone can see the game. Until then, bots would have it to themselves."""
        self.stopping = threading.Event()
        self._first_view, self._host_name = first_view, host_name
        self._host_place: Place | None = None
        self._host_asked = ""  # the name that its page asked for
        self._on_warning = on_warning
        self._notices = Notices()
        self._next_level: Level | None = None
        self._lock = threading.Condition()

    # Only the web thread calls these three.

    def enter(self, join: Join, outbox: Outbox, is_host: bool) -> Seat:
        """A page that takes over another's player needs no room. The host has one place more."""
        others = [s for s in self.seats if not (s.place and s.place.token == join.token)]
        if len(others) >= MAX_PAGES + (is_host and not any(s.is_host for s in others)):
            raise GreylightError(f"All {MAX_PAGES} places for browsers are taken.")
        seat = Seat(join, self._first_view, outbox, is_host, join.video)
        self.seats += (seat,)
        return seat

    def place(self, seat: Seat) -> Place | None:
        """The seat's player, once there is a world. Raises `GreylightError` if that is full."""
        if seat.place is None and self.session is not None:
            seat.place = self._sit(self.session, seat)
        return seat.place

    def leave(self, seat: Seat) -> None:
        self.seats = tuple(other for other in self.seats if other is not seat)
        if seat.place and self.session:
            self.session.stand(seat.place)

    def _sit(self, session: Session, seat: Seat) -> Place:
        """The host's link leads back to the host's player, unless another page is playing it."""
        name, token, own = seat.join.name, seat.join.token, self._host_place
        if not token and all(s.place.token != seat.join.left for s in self.seats if s.place):
            token = seat.join.left
        is_in_use = own is not None and any(other.place is own for other in self.seats)
        if not seat.is_host or (own and is_in_use and token != own.token):
            return session.sit(name, token)
        if own is None and self.hosts:
            from greylight.net.table import Table

            assert isinstance(session, Table)
            place = session.sit(self._host_name or name, token, host=True)
        else:
            is_renamed = name not in ("", self._host_asked) and self.hosts
            place = session.sit(name, own.token if own and not (token or is_renamed) else token)
        self._host_place, self._host_asked = place, name
        return place

    def ask(self, seat: Seat, request: Request) -> None:
        if seat.is_host and self.hosts:
            self.requests.append((seat, request))
            self.changed.set()

    def change_level(self, level: Level) -> None:
        """Have the game go over to this level. Any thread may ask, and the newest call wins."""
        with self._lock:
            self._next_level = level
            self._lock.notify_all()

    def next_level(self) -> Level | None:
        """Waits for a `change_level`. None once the game stops."""
        with self._lock:
            self._lock.wait_for(lambda: self._next_level or self.stopping.is_set())
            level, self._next_level = self._next_level, None
        return None if self.stopping.is_set() else level

    def put(self, name: str, at: Vec3, yaw: float) -> None:
        """Stand a player on the floor nearest to a point. Raises `GreylightError` for a bad one."""
        from greylight.net.table import Table

        if isinstance(self.session, Table):
            self.session.put(name, at, yaw)

    def publish(self, moment: Moment) -> None:
        self.moment = moment
        self.changed.set()

    def scores(self) -> Scores | None:
        return self.moment.scores if self.moment.snapshot.players else None

    def status_for(self, seat: Seat) -> Status:
        """Warnings and failures name the host's files, so guests get neither."""
        status = self.status
        if trouble := getattr(self.session, "trouble", None):
            status = replace(status, working=(*status.working, trouble))
        if seat.is_host:
            return status
        return replace(status, warnings=(), failure=status.failure and FAILURE_FOR_GUESTS)

    def name_level(self, name: str) -> None:
        with self._lock:
            self.status = replace(self.status, level=name)

    @contextmanager
    def working(self, step: str) -> Iterator[None]:
        """Tell the pages about a slow step while it lasts."""
        with self._lock:
            self.status = replace(self.status, working=(*self.status.working, step))
        try:
            yield
        finally:
            with self._lock:
                others = tuple(other for other in self.status.working if other != step)
                self.status = replace(self.status, working=others)

    def warn(self, warnings: Iterable[str]) -> None:
        """Pass on each warning that is new."""
        self._notify(lambda: self._notices.add(warnings))

    def warn_of(self, warning: str) -> None:
        self.warn([warning])

    def note(self, topic: str, warnings: Iterable[str]) -> None:
        """Warnings that hold only until the next word on their topic."""
        self._notify(lambda: self._notices.replace(topic, warnings))

    def _notify(self, change: Callable[[], list[str]]) -> None:
        with self._lock:
            new = change()
            if self.status.warnings != self._notices.shown:
                self.status = replace(self.status, warnings=self._notices.shown)
        for text in new:
            self._on_warning(text)

    def fail(self, part: str, error: Exception) -> None:
        """Stop the game, keeping the first cause."""
        text = str(error)
        if not isinstance(error, GreylightError):
            text = f"{part} stopped: {type(error).__name__}: {text}\nThe terminal has the details."
        with self._lock:
            if self.failure is None:
                self.failure = error
                self.status = replace(self.status, failure=text)
        self.stop()

    def stop(self) -> None:
        self.stopping.set()
        self.changed.set()
        with self._lock:
            self._lock.notify_all()


def _cannot_save() -> str:
    raise GreylightError("There is no game here to save.")
