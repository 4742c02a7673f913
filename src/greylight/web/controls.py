"""Turns a page's presses and mouse movement, which come at any time, into one `Input` a tick."""

import threading
from collections import Counter
from typing import NamedTuple

from greylight.web.protocol import Button
from greylight.world.inputs import Input
from greylight.world.state import MAX_LAG_TICKS

KEY_TURN_DEGREES = 2.25  # a tick: a full turn in two and a half seconds
MAX_WAITING_PRESSES = 4  # more than fingers manage between ticks; bounds the lag of a burst


class Travel(NamedTuple):
    """All the mouse movement so far, in degrees. The difference of two is a change of aim."""

    turn: float = 0.0
    pitch: float = 0.0


class Controls:
    """Written by the connection, taken by the tick."""

    def __init__(self) -> None:
        self.travel = Travel()
        self.taken = Travel()
        """The part of `travel` that ticks have had."""
        self.seen_tick: int | None = None
        """Of the picture that the page is showing."""
        self._aimed_at_tick: int | None = None  # the same, when fire was last pressed
        self._lock = threading.Lock()
        self._held: frozenset[Button] = frozenset()
        self._presses: Counter[Button] = Counter()  # that no tick has had yet
        self._down: set[Button] = set()  # as the last tick saw it

    def hold(self, held: frozenset[Button]) -> None:
        with self._lock:
            for button in held - self._held:
                self._presses[button] = min(self._presses[button] + 1, MAX_WAITING_PRESSES)
            if "fire" in held - self._held:
                self._aimed_at_tick = self.seen_tick
            self._held = held

    def aim(self, turn: float, pitch: float) -> None:
        self.travel = Travel(self.travel.turn + turn, self.travel.pitch + pitch)

    def take(self, can_fire: bool = True, tick: int = 0) -> Input:
        """The next tick's input. Every press is down for a tick or more, with a release between.

        A click waits until the weapon `can_fire`. A shot reaches back from the world's `tick` to
        the picture that it was aimed at.
        """
        with self._lock:
            waiting = set(self._presses)
            fresh = {b for b in waiting - self._down if can_fire or b != "fire"}
            self._presses -= Counter(fresh)
            down = self._down = fresh | (self._held - waiting)
            seen = self._aimed_at_tick if "fire" in fresh else self.seen_tick
        before, now = self.taken, self.travel
        self.taken = now

        def axis(negative: Button, positive: Button) -> float:
            return float((positive in down) - (negative in down))

        return Input(
            forward=axis("back", "forward"),
            strafe=axis("left", "right"),
            turn=now.turn - before.turn + KEY_TURN_DEGREES * axis("turn_left", "turn_right"),
            pitch=now.pitch - before.pitch,
            jump="jump" in down,
            fire="fire" in down,
            use="use" in down,
            lag=min(max(tick - seen, 0), MAX_LAG_TICKS) if "fire" in down and seen else 0,
        )
