"""A client's inputs, which come in bursts, let out one a tick."""

import threading
from collections import deque
from typing import NamedTuple

from greylight.geometry.trig import wrap_degrees
from greylight.world.inputs import Input
from greylight.world.state import MAX_LAG_TICKS

SPARE = 2  # inputs kept in hand, so that one may be 30 ms late
MAX_WAITING = 12  # a longer queue would be felt more than the jitter that it hides
COAST_TICKS = 8  # with nothing to apply, a runner most likely runs on, but not off a cliff
REVIEW_TICKS = 128  # a queue that was never short for this long is cut down


class _Waiting(NamedTuple):
    number: int
    command: Input
    saw: int


class JitterBuffer:
    """The queue grows by each tick for which it runs dry, and shrinks when that was not needed.

    It shrinks by folding two inputs into one, so sending more never moves a player further.
    """

    def __init__(self) -> None:
        self.done = 0
        """The number of the last input let out."""
        self._lock = threading.Lock()
        self._queue: deque[_Waiting] = deque()
        self._filling = SPARE  # ticks to wait, from the first input on
        self._coast = Input()
        self._dry = 0
        self._since_review, self._least = 0, MAX_WAITING

    def add(self, number: int, command: Input, saw: int) -> None:
        with self._lock:
            self._queue.append(_Waiting(number, command, saw))
            if len(self._queue) > MAX_WAITING:
                self._fold()

    def take(self, tick: int) -> Input:
        """The input for the step from `tick`."""
        with self._lock:
            if self._filling:
                self._filling -= bool(self._queue)
                return self._coast
            if not self._queue:
                self._dry, self._least = self._dry + 1, 0
                return self._coast if self._dry <= COAST_TICKS else Input(use=self._coast.use)
            self.done, c, saw = self._queue.popleft()
            self._review()
        self._coast, self._dry = Input(c.forward, c.strafe, use=c.use), 0
        lag = min(max(tick - saw, 0), MAX_LAG_TICKS)
        return Input(c.forward, c.strafe, c.turn, c.pitch, c.jump, c.fire, c.use, lag)

    def _review(self) -> None:
        self._since_review, self._least = self._since_review + 1, min(self._least, len(self._queue))
        if self._since_review == REVIEW_TICKS:
            for _ in range((self._least - SPARE + 1) // 2):
                self._fold()
            self._since_review, self._least = 0, MAX_WAITING

    def _fold(self) -> None:
        """No turn and no press is lost: only a tick of walking."""
        a, (number, b, saw) = self._queue.popleft().command, self._queue[0]
        both = Input(
            b.forward, b.strafe, wrap_degrees(a.turn + b.turn), a.pitch + b.pitch,
            a.jump or b.jump, a.fire or b.fire, a.use or b.use,
        )  # fmt: skip
        self._queue[0] = _Waiting(number, both, saw)
