"""Paces one page's pictures to its connection, so that they neither queue nor wait for replies."""

import threading
import time
from collections import deque
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

from greylight.web.dial import Dial
from greylight.web.grades import GRADES

MIN_GAP_S = 1 / 75  # just under a tick, so that every tick can be shown and no more
HEADROOM = 1.2  # the link is left idle for a sixth of the time, in which any queue drains
SLACK_S = 0.08  # for decoding, the display's next frame and jitter
MAX_IN_FLIGHT = 48
MAX_BYTES_A_TRIP = 2**20  # if the link narrows, what is on its way must still get through soon
MIN_CROSSING_S = 0.0002
RATES_KEPT, ROUND_TRIPS_KEPT = 5, 60


class _Sent(NamedTuple):
    number: int
    tick: int
    bytes: int
    at: float
    step: int | None  # of the dial, if the dial chose its quality


class Outbox:
    """Filled by the render thread, emptied by the connection.

    No picture is dropped, since H.264 needs them all: one is drawn only when it can go at once.
    """

    def __init__(
        self, notify: Callable[[], object], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._notify, self._clock = notify, clock
        self._lock = threading.Lock()
        self._ready: deque[bytes] = deque()
        self._flying: deque[_Sent] = deque()
        self._rates: deque[float] = deque(maxlen=RATES_KEPT)  # bytes a second
        self._round_trips: deque[float] = deque(maxlen=ROUND_TRIPS_KEPT)
        self._arrived_at = self._begun_at = self._free_at = -1.0
        self.number = 0
        """Of the newest picture put here."""
        self.dial = Dial(len(GRADES) - 1)
        """The grade that the link can carry."""

    @property
    def has_room(self) -> bool:
        """Not while the link is busy, nor once a reply is overdue, as a hidden tab's are."""
        now = self._clock()
        with self._lock:
            if self._ready or now < self._begun_at + MIN_GAP_S:
                return False
            if not self._flying:
                return True
            if not self._rates or now < self._free_at or len(self._flying) >= MAX_IN_FLIGHT:
                return False
            oldest = self._flying[0]
            return now - oldest.at < self._round_trip_s + self._crossing_s(oldest.bytes) + SLACK_S

    def crossing_s(self, size_bytes: int) -> float:
        """How long the link would be busy with so many bytes."""
        with self._lock:
            return self._crossing_s(size_bytes)

    def put(self, packet: bytes, tick: int, draw_s: float, graded: bool = True) -> None:
        """Send picture `number + 1`. The next may begin `draw_s` before the link is free."""
        now = self._clock()
        with self._lock:
            self.number += 1
            step = self.dial.step if graded else None
            self._ready.append(packet)
            self._flying.append(_Sent(self.number, tick, len(packet), now, step))
            self._begun_at = now - draw_s
            self._free_at = self._begun_at + HEADROOM * self._crossing_s(len(packet))
        self._notify()

    def take(self) -> bytes | None:
        with self._lock:
            return self._ready.popleft() if self._ready else None

    def time_round_trip(self, seconds: float) -> None:
        with self._lock:
            self._round_trips.append(seconds)

    def acknowledge(self, number: int, held_s: float = 0.0) -> int | None:
        """The page shows this picture, `held_s` after getting it. Returns the picture's tick."""
        now = self._clock()
        with self._lock:
            sent = None
            while self._flying and self._flying[0].number <= number:
                sent = self._flying.popleft()
            if sent is None:
                return None
            # Both are as seen from here, a return trip later. It could not start before the last.
            started_at = max(sent.at + self._round_trip_s, self._arrived_at)
            self._arrived_at = now - held_s
            least_s = max(sent.bytes / MAX_BYTES_A_TRIP * self._round_trip_s, MIN_CROSSING_S)
            crossing_s = max(self._arrived_at - started_at, least_s)
            self._rates.append(sent.bytes / crossing_s)
            if sent.step == self.dial.step:
                self.dial.note(crossing_s)
            return sent.tick

    @property
    def _round_trip_s(self) -> float:
        return min(self._round_trips, default=0.0)  # the longer ones waited behind pictures

    def _crossing_s(self, size_bytes: int) -> float:
        return size_bytes / median(self._rates) if self._rates else 0.0
