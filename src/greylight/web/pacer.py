"""The budget guard in play: which budget holds, and what the pages are told of it."""

import time
from collections import deque
from collections.abc import Mapping
from statistics import fmean

from greylight.looks.guard.governor import Governor
from greylight.looks.guard.steps import NETWORK_PERIODS, Budget, Size, Step
from greylight.stopwatch import STAGES
from greylight.web.grades import SLOW_S, sizes_from
from greylight.web.lobby import Lobby
from greylight.web.protocol import Stats

ENCODING = "encoding"
LEAST_UNASKED_WIDTH = 320  # without `--budget`, other players cost no more of the picture than this
PLOTTED, AVERAGED = 90, 24  # frames; the second is a whole number of each of the network's periods
STATS_GAP_S = 0.25  # figures that change more often cannot be read


def budget_for(frame_ms: float | None, full: Size, look: str) -> Budget:
    """With no time asked for, it is the one that a shared game keeps to, by its size alone."""
    if frame_ms is None:
        return Budget(SLOW_S, sizes_from(full, LEAST_UNASKED_WIDTH), (), falls_back=False)
    return Budget(frame_ms / 1000, sizes_from(full), NETWORK_PERIODS if look == "neural" else ())


class Pacer:
    """Only the render thread uses it. A frame is every changing view, drawn and encoded once."""

    def __init__(self, lobby: Lobby, frame_ms: float | None, full: Size, look: str) -> None:
        self._lobby, self._is_asked, self._look = lobby, frame_ms is not None, look
        self.governor = Governor(budget_for(frame_ms, full, look))
        self._frames: deque[tuple[Step, Mapping[str, float]]] = deque(maxlen=PLOTTED)
        self._told_at = 0.0

    @property
    def _is_on(self) -> bool:
        """A host who plays alone has asked for `--size`, and gets it however long it takes."""
        return self._is_asked or [seat.is_host for seat in self._lobby.seats] != [True]

    @property
    def step(self) -> Step:
        return self.governor.step if self._is_on else self.governor.steps[0]

    @property
    def withholds_look(self) -> bool:
        """Whether someone is shown classic who has asked for more."""
        views = (seat.view for seat in self._lobby.seats)
        return self.step.is_classic and any(view.split or not view.classic for view in views)

    def note(self, stages_ms: Mapping[str, float]) -> None:
        self._frames.append((self.step, stages_ms))
        if self._is_on:
            self.governor.note(sum(stages_ms.values()) / 1000, time.monotonic())

    def tell(self) -> None:
        lobby, budget_ms = self._lobby, 1000 * self.governor.budget.frame_s
        fallen = (
            f"The {self._look} look does not fit the budget of {budget_ms:g} ms, so this is "
            "classic until it does. A larger --budget would keep it."
        )
        lobby.note("budget", [fallen] if self.withholds_look else [])
        is_wanted = self._frames and any(seat.view.stats for seat in lobby.seats)
        if is_wanted and time.monotonic() >= self._told_at + STATS_GAP_S:
            lobby.stats, self._told_at = self._stats(budget_ms), time.monotonic()

    def _stats(self, budget_ms: float) -> Stats:
        steps, last = self.governor.steps, self._frames[-1][0]
        latest = [frame for step, frame in list(self._frames)[-AVERAGED:] if step == last]
        return Stats(
            stages={
                name: round(fmean(frame.get(name, 0.0) for frame in latest), 2)
                for name in (*STAGES, ENCODING)
            },
            frames=tuple(round(sum(frame.values()), 1) for _, frame in self._frames),
            budget_ms=round(budget_ms, 1) if self._is_on else None,
            step=steps.index(self.step),
            steps=len(steps),
            network_every=self.step.network_every,
            is_classic=self.step.is_classic,
        )
