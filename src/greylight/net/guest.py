"""A game on another computer, joined with state only."""

import queue
import secrets
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from time import monotonic
from typing import Self

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection

from greylight.errors import GreylightError
from greylight.level.value import Level
from greylight.net import tickets
from greylight.net.link import Unreachable, closed_by_host, dial, parse_link
from greylight.net.mirror import Mirror
from greylight.net.protocol import Dropped, Why
from greylight.net.session import Place
from greylight.scene.snapshot import Snapshot
from greylight.world.inputs import Input

SILENCE_S = 6.0  # three of the host's pulses
OPENING_S = 60.0  # a host that has just printed its link may still be building the world
PATIENCE_S = 120.0  # of trying to reconnect: enough to change networks
RETRY_S = (0.1, 0.5, 1.0, 2.0)  # between tries; the last repeats
_PULSE_S = 0.25
_WAITING_S = 1.0  # without an update, before the player is told
_MAX_UNSENT = 1_024
_POLL_S = 0.1


class Guest:
    """A `Session` with one place. It is in play from `with` on, and reconnects by itself.

    `on_progress` hears the bytes of the level that have come and those needed, while entering.
    """

    def __init__(
        self, url: str, name: str = "", on_progress: Callable[[int, int], None] | None = None
    ) -> None:
        self._link = parse_link(url)
        self.mirror = Mirror(name, self._link.source)
        self._asked, self._on_progress = name, on_progress
        self._place: Place | None = None
        self._failure: Exception | None = None
        self._heard_at = monotonic()
        self._entered, self._leaving = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="The connection", daemon=True)

    def __enter__(self) -> Self:
        self.mirror.token = tickets.take(self._link.url, self._asked)
        self._thread.start()
        try:
            while not self._entered.wait(_POLL_S):
                if self._on_progress:
                    self._on_progress(*self.mirror.download.progress)
            self._raise_failure()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()
        self._thread.join(2.0)  # one still dialling or compiling then ends by itself
        if self.mirror.token:
            tickets.keep(self._link.url, self._asked, self.mirror.token)

    @property
    def name(self) -> str:
        """As the host gave it."""
        return self.mirror.name

    @property
    def level(self) -> Level:
        assert self.mirror.download.level is not None, "enter the guest first"
        return self.mirror.download.level

    @property
    def played(self) -> Level:
        return self.mirror.played or self.level

    @property
    def trouble(self) -> str | None:
        if not self.mirror.playing:
            return "Reconnecting..."
        return "Waiting for the host..." if monotonic() - self._heard_at > _WAITING_S else None

    def sit(self, name: str, token: str | None = None) -> Place:
        """There is one player, so the newest page has it."""
        old, self._place = self._place, Place(self.name, secrets.token_urlsafe(16))
        if old is not None:
            old.lost = True
        return self._place

    def stand(self, place: Place) -> None:
        """The player stands in the game for as long as the guest is connected."""

    def can_fire(self, name: str) -> bool:
        play = self.mirror.play
        return play is not None and name == self.name and play.can_fire()

    def tick(self, inputs: Mapping[str, Input]) -> Snapshot:
        """Raises `GreylightError` once the game is lost for good."""
        self._raise_failure()
        if self._place is not None and self._place.name != self.name:
            self._place.lost = True  # the host has forgotten the token, and given another name
        return self.mirror.tick(inputs.get(self.name) or Input())

    def _raise_failure(self) -> None:
        if self._failure is not None:
            raise self._failure

    def _run(self) -> None:
        tries, lost_at = 0, monotonic()
        try:
            while not self._leaving.is_set():
                try:
                    with dial(self._link) as connection:
                        self._converse(connection)
                except Unreachable:
                    if self.mirror.playing:
                        tries, lost_at = 0, monotonic()
                    if self.mirror.game is None or monotonic() - lost_at > PATIENCE_S:
                        raise
                finally:
                    self.mirror.lose()
                self._leaving.wait(RETRY_S[min(tries, len(RETRY_S) - 1)])
                tries += 1
        except Exception as error:
            self._failure = error
        finally:
            self._entered.set()

    def _converse(self, connection: ClientConnection) -> None:
        """Returns only when leaving. Sending has its own thread, so that no tick waits for it."""
        unsent: queue.Queue[bytes | None] = queue.Queue(_MAX_UNSENT)

        def send(data: bytes | None) -> None:
            with suppress(queue.Full):  # the host is not reading, and will drop us
                unsent.put_nowait(data)

        self.mirror.open(send)
        threading.Thread(target=self._write, args=(connection, unsent), daemon=True).start()
        source, self._heard_at = self._link.source, monotonic()
        try:
            while not self._leaving.is_set():
                self._read(connection)
        except ConnectionClosed as closed:
            code, reason = (closed.rcvd.code, closed.rcvd.reason) if closed.rcvd else (None, "")
            if closed.sent and closed.sent.code == 1009 and not closed.rcvd_then_sent:
                raise self._nonsense("a message is too long") from None
            raise closed_by_host(self._link, code, reason) from None
        except Dropped as dropped:
            if dropped.why == Why.STALLED:
                raise Unreachable(f"{source}: {dropped.reason}. Check the network.") from None
            raise self._nonsense(dropped.reason) from None
        finally:
            send(None)

    def _nonsense(self, reason: str) -> GreylightError:
        return GreylightError(
            f"{self._link.source}: the host sent what no Greylight would: {reason}. Check the link."
        )

    def _read(self, connection: ClientConnection) -> None:
        try:
            data = connection.recv(_POLL_S)
        except TimeoutError:
            if monotonic() - self._heard_at > (SILENCE_S if self.mirror.game else OPENING_S):
                raise Dropped(Why.STALLED, "the host has fallen silent") from None
            return
        self.mirror.hear(data if isinstance(data, bytes) else b"")
        self._heard_at = monotonic()
        if self.mirror.playing:
            self._entered.set()

    def _write(self, connection: ClientConnection, unsent: "queue.Queue[bytes | None]") -> None:
        with suppress(ConnectionClosed):
            while True:
                try:
                    data = unsent.get(timeout=_PULSE_S)
                except queue.Empty:
                    self.mirror.pulse()
                    continue
                if data is None:
                    return
                connection.send(data)
