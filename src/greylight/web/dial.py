"""Chooses a page's grade, from how long its pictures take to cross its link."""

from collections import deque
from statistics import median

from greylight.web.grades import SLOW_S

QUICK_S = SLOW_S / 2.6  # a step back up costs about twice as much, and must still be in time
SLOW_COUNT = 5  # pictures whose median decides: a hiccup is no reason to step down
VERY_SLOW_S = 4 * SLOW_S  # two of these in a row are enough
QUICK_COUNT = 40  # stepping up is slower, since every step shows


class Dial:
    """`step` is 0 for the best pictures, and at most `last`."""

    def __init__(self, last: int) -> None:
        self.step = 0
        self._last = last
        self._times: deque[float] = deque(maxlen=QUICK_COUNT)

    def note(self, seconds: float) -> None:
        """How long one picture took to cross, at the present step."""
        self._times.append(seconds)
        times = list(self._times)
        is_slow = len(times) >= SLOW_COUNT and median(times[-SLOW_COUNT:]) > SLOW_S
        if is_slow or (len(times) >= 2 and min(times[-2:]) > VERY_SLOW_S):
            self._turn(+1)
        elif len(times) == QUICK_COUNT and median(times) < QUICK_S:
            self._turn(-1)

    def _turn(self, by: int) -> None:
        self.step = min(max(self.step + by, 0), self._last)
        self._times.clear()
