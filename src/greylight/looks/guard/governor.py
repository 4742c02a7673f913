"""Chooses the step to draw at, from what frames cost. It reads no clock and draws nothing.

It steps down when frames are late, and learns on the way what each step saves. From that it can
tell when a better step would fit again, without trying it. Since the load may have changed while
it measured, it does try now and then, and ever less often while tries fail.
"""

import math
from collections import deque

from greylight.looks.guard.steps import Budget, Step

WINDOW_S, FEWEST = 1.0, 6  # the costs that are judged together: a shorter burst is a hiccup
IN_TIME = 2 / 3  # the share of them that must be within the budget
EXCUSED, EXCUSED_S = 8, 2.0  # the most slow frames and time, at the start or after an edit
ROOM = 0.85  # of the budget, which a better step must be expected to stay within
EXPECTED_WAIT_S = 1.5  # with such room, before stepping up
BLIND_WAIT_S = 20.0  # before trying a step that is not expected to fit
BACK_OFF, MOST_FAILURES = 3, 3  # each failed step up makes the next wait so many times as long
HOLD_S = 60.0  # a step up that lasts so long has not failed
NO_HELP = 1.1  # a smaller size that saves less than this ratio is not worth its pixels


class Governor:
    def __init__(self, budget: Budget) -> None:
        self.budget, self.steps, self.index = budget, budget.steps(), 0
        self._weights = {self.step: 1.0}  # what each step costs, relative to the first
        self._left: tuple[float, float] | None = None  # the weight and cost of the step just left
        self._cycle: list[float] = []  # the frames since the network's last turn
        self._costs: deque[tuple[float, float]] = deque()  # when, and a cycle's mean frame
        self._excused = 0.0  # the share that is left
        self._begun_at = math.inf  # the first cost at this step
        self._has_moved = False
        # These three are by whether the step up is expected to fit.
        self._calm_at: dict[bool, float] = {}
        self._failures = {True: 0, False: 0}
        self._risen: tuple[bool, float] | None = None  # and when, if the last move was up
        self.excuse()

    @property
    def step(self) -> Step:
        return self.steps[self.index]

    def excuse(self) -> None:
        """The next few frames have work to catch up on, which says nothing of the load."""
        self._excused = 1.0

    def note(self, cost_s: float, now_s: float) -> None:
        """A frame at the present step took `cost_s`, and ended at `now_s`."""
        if self._excused > 0:
            self._excused -= max(1 / EXCUSED, cost_s / EXCUSED_S)
            return
        self._cycle.append(cost_s)
        if len(self._cycle) < self.step.network_every:
            return
        self._costs.append((now_s, sum(self._cycle) / len(self._cycle)))
        self._cycle, self._begun_at = [], min(self._begun_at, now_s)
        while len(self._costs) > FEWEST and self._costs[0][0] < now_s - WINDOW_S:
            self._costs.popleft()
        costs = sorted(cost for _, cost in self._costs)
        has_lasted = now_s - self._begun_at >= WINDOW_S
        # A new step at which no frame at all is in time need not be watched so long.
        is_late = self._has_moved and costs[0] > self.budget.frame_s
        is_hopeless = is_late and (has_lasted or len(costs) * self.step.network_every >= FEWEST)
        if is_hopeless or (has_lasted and len(costs) >= FEWEST):
            self._judge(max(costs[int(IN_TIME * (len(costs) - 1))], 1e-9), now_s)

    def _judge(self, cost: float, now_s: float) -> None:
        if self._left:
            self._weights[self.step], self._left = self._left[0] * cost / self._left[1], None
        if self._risen and now_s - self._risen[1] >= HOLD_S:
            self._failures, self._risen = {True: 0, False: 0}, None
        if cost > self.budget.frame_s and self.index + 1 < len(self.steps):
            self._fall(cost)
        elif self.index:
            self._rise_if_calm(cost, now_s)

    def _fall(self, cost: float) -> None:
        if self._risen:
            was_expected = self._risen[0]
            self._failures[was_expected] = min(self._failures[was_expected] + 1, MOST_FAILURES)
        elif self.index == 0:
            self.steps = self.budget.steps()  # another load, which smaller sizes may ease
        index, sizes = self.index, self.budget.sizes
        if self.step == Step(sizes[-1]):
            # On a GPU, or in the dream, the size may be no part of the cost. Then it comes back.
            weights = [self._weights[Step(size)] for size in sizes]
            index = next(n for n, weight in enumerate(weights) if weight <= NO_HELP * min(weights))
        self._left, self._risen = (self._weights[self.step], cost), None
        if index != self.index:
            self.steps = self.budget.steps(index + 1)
        self._move_to(index + 1)

    def _rise_if_calm(self, cost: float, now_s: float) -> None:
        room = ROOM * self.budget.frame_s / cost * self._weights[self.step]
        best = next((n for n in range(self.index) if self._weights[self.steps[n]] <= room), None)
        hopes = {True: best, False: self.index - 1 if cost <= ROOM * self.budget.frame_s else None}
        for is_expected, index in hopes.items():
            if index is None:
                self._calm_at.pop(is_expected, None)
                continue
            wait_s = EXPECTED_WAIT_S if is_expected else BLIND_WAIT_S
            calm_s = now_s - self._calm_at.setdefault(is_expected, now_s)
            if calm_s >= wait_s * BACK_OFF ** self._failures[is_expected]:
                self._risen = is_expected, now_s
                self._move_to(index)
                return

    def _move_to(self, index: int) -> None:
        self.index, self._begun_at, self._has_moved = index, math.inf, True
        self._costs.clear()
        self._calm_at.clear()
