"""The budget guard's choices, on simulated machines with a simulated clock."""

import random
from itertools import pairwise
from typing import NamedTuple

import pytest

from greylight.looks.guard.governor import Governor
from greylight.looks.guard.steps import Budget, Step

SIZES = ((640, 360), (480, 270), (320, 180), (240, 136))
FULL = Step(SIZES[0])


class Drawn(NamedTuple):
    at_s: float
    step: Step
    ms: float


def machine(pixels_ms=30.0, hints_ms=4.0, network_ms=6.0):
    """A frame's cost, which is their sum at the first step."""

    def cost_ms(step, number):
        share = step.size[0] * step.size[1] / (640 * 360)
        if step.is_classic:
            return 1 + pixels_ms * share / 2
        return pixels_ms * share + hints_ms + network_ms * (number % step.network_every == 0)

    return cost_ms


def play(budget_ms, seconds, load=lambda now: 1, cost_ms=None, noise=0.05, seed=0, **allowed):
    governor, dice = Governor(Budget(budget_ms / 1000, SIZES, **allowed)), random.Random(seed)
    now, frames, cost_ms = 0.0, [], cost_ms or machine()
    while now < seconds:
        ms = cost_ms(governor.step, len(frames)) * load(now) * dice.lognormvariate(0, noise)
        frames.append(Drawn(now, governor.step, ms))
        now += max(ms / 1000, 1 / 64)
        governor.note(ms / 1000, now)
    return frames


def changes(frames, after_s=0):
    return [b for a, b in pairwise(frames) if a.step != b.step and b.at_s > after_s]


def test_a_machine_that_keeps_up_is_left_alone():
    assert {frame.step for frame in play(50, 120)} == {FULL}


def test_size_goes_first_then_the_networks_runs_and_then_the_look():
    steps = [frame.step for frame in changes(play(1, 120))]
    assert steps == [
        *map(Step, SIZES[1:]),
        *(Step(SIZES[-1], every) for every in (2, 3)),
        *(Step(size, is_classic=True) for size in SIZES[2:]),
    ]


@pytest.mark.parametrize(
    ("budget_ms", "step"),
    [
        (33, Step(SIZES[1])),
        (20, Step(SIZES[2])),
        (12.5, Step(SIZES[3], 2)),
        (8, Step(SIZES[2], is_classic=True)),
    ],
)
def test_steady_overload_finds_the_best_step_that_fits_and_stays(budget_ms, step):
    frames = play(budget_ms, 600)
    later = [frame for frame in frames if frame.at_s > 5]
    assert later[0].step == step
    assert sum(frame.step == step for frame in later) > 0.99 * len(later)
    assert len(changes(frames, 5)) <= 6, "three tries in ten minutes"


def test_frames_of_a_second_are_not_put_up_with_for_long():
    frames = play(50, 30, lambda now: 25)
    assert next(frame for frame in frames if frame.step.is_classic).at_s < 20


def test_only_what_is_allowed_is_given_up():
    frames = play(1, 30, network_periods=(), falls_back=False)
    assert [frame.step for frame in changes(frames)] == [*map(Step, SIZES[1:])]


@pytest.mark.parametrize("noise", [0.02, 0.1, 0.3])
@pytest.mark.parametrize("budget_ms", [38, 40, 41, 43, 46, 50])
def test_a_cost_at_the_boundary_does_not_flap(budget_ms, noise):
    for seed in range(3):
        frames = play(budget_ms, 300, noise=noise, seed=seed)
        assert len(changes(frames)) <= 9


def test_each_failed_step_up_makes_the_next_wait_longer():
    def deceiving(step, number):
        """It always seems that the first step would fit again."""
        entered[0] = number if step == FULL else entered[0]
        return 60 if step == FULL else 45 if number - entered[0] < 40 else 20

    entered = [0]
    ups = [f.at_s for f in changes(play(50, 120, cost_ms=deceiving)) if f.step == FULL]
    gaps = [b - a for a, b in pairwise(ups)]
    assert len(gaps) >= 3 and gaps[1] > 1.5 * gaps[0] and len(ups) <= 6


@pytest.mark.parametrize("slow", [{0: 9000, 1: 700, 2: 300}, {200: 5000, 203: 2000}])
def test_compiling_is_no_reason_to_step_down(slow):
    assert not changes(play(50, 40, cost_ms=lambda step, number: slow.get(number, 40)))


def test_a_slow_frame_now_and_then_is_no_reason_either():
    assert not changes(play(50, 60, cost_ms=lambda step, number: 30 if number % 7 else 150))


@pytest.mark.parametrize("is_excused", [True, False])
def test_the_frames_after_an_edit_are_excused(is_excused):
    governor, now = Governor(Budget(0.05, SIZES)), 0.0
    for number in range(108):
        if number == 100 and is_excused:
            governor.excuse()
        now += (cost := 0.04 if number < 100 else 0.2)
        governor.note(cost, now)
    assert (governor.step == FULL) == is_excused


@pytest.mark.parametrize("busy_s", [10, 45, 900])
@pytest.mark.parametrize("times", [2, 8])
def test_it_recovers_soon_however_long_the_load_has_lasted(busy_s, times):
    frames = play(50, busy_s + 60, lambda now: times if 10 < now < 10 + busy_s else 1)
    busy = [frame for frame in frames if 20 < frame.at_s + 1 < 11 + busy_s]
    assert sum(frame.ms <= 50 for frame in busy) > 0.9 * len(busy)
    assert busy[0].step.is_classic == (times == 8)
    assert {frame.step for frame in frames if frame.at_s > busy_s + 15} == {FULL}


@pytest.mark.parametrize("ends_s", [10.4 + tenths / 10 for tenths in range(0, 40, 3)])
def test_it_recovers_even_if_the_load_ends_while_it_measures(ends_s):
    frames = play(50, 60, lambda now: 8 if 10 < now < ends_s else 1)
    assert frames[-1].step == FULL


def test_a_step_that_costs_more_than_the_one_above_is_passed_both_ways():
    def cost_ms(step, number):
        return machine()(step, number) * (4 if step == Step(SIZES[2]) else 1)

    frames = play(50, 40, lambda now: 3 if 5 < now < 20 else 1, cost_ms)
    assert {frame.step for frame in frames if 10 < frame.at_s < 20} == {Step(SIZES[3])}
    assert {frame.step for frame in frames if frame.at_s > 25} == {FULL}


@pytest.mark.parametrize(
    ("budget_ms", "step"), [(9, Step(SIZES[0], 2)), (4, Step(SIZES[0], is_classic=True))]
)
def test_where_size_saves_nothing_it_is_given_back(budget_ms, step):
    frames = play(budget_ms, 100, cost_ms=machine(pixels_ms=0.3, network_ms=8), noise=0.02)
    assert frames[-1].step == step
    assert {frame.step.size for frame in frames if frame.at_s > 5} == {SIZES[0]}
