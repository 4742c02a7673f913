import pytest

from greylight.web.controls import MAX_WAITING_PRESSES, Controls
from greylight.world.state import MAX_LAG_TICKS


def tap(controls, button):
    controls.hold(frozenset({button}))
    controls.hold(frozenset())


def test_each_tap_between_two_ticks_gets_a_tick_of_its_own():
    controls = Controls()
    tap(controls, "jump")
    tap(controls, "jump")
    assert [controls.take().jump for _ in range(5)] == [True, False, True, False, False]


def test_a_click_waits_for_the_weapon():
    controls = Controls()
    tap(controls, "fire")
    fired = [controls.take(can_fire).fire for can_fire in (False, False, True, True)]
    assert fired == [False, False, True, False]


def test_a_burst_of_taps_does_not_play_on_for_long():
    controls = Controls()
    for _ in range(1000):
        tap(controls, "use")
    assert sum(controls.take().use for _ in range(100)) == MAX_WAITING_PRESSES


def test_a_held_key_acts_until_it_is_released_and_opposites_cancel():
    controls = Controls()
    controls.hold(frozenset({"back", "left", "right"}))
    assert {(step.forward, step.strafe) for step in (controls.take() for _ in range(3))} == {
        (-1, 0)
    }
    controls.hold(frozenset())
    assert controls.take().forward == 0


def test_mouse_movement_adds_up_and_is_given_once():
    controls = Controls()
    controls.aim(1.5, -1)
    controls.aim(2.0, 0.25)
    first, second = controls.take(), controls.take()
    assert (first.turn, first.pitch) == pytest.approx((3.5, -0.75))
    assert (second.turn, second.pitch) == (0, 0)


def test_a_shot_reaches_back_to_the_picture_that_it_was_aimed_at():
    controls = Controls()
    controls.seen_tick = 100
    controls.hold(frozenset({"fire"}))
    controls.seen_tick = 104  # after the click
    assert [controls.take(True, tick).lag for tick in (110, 111, 999)] == [10, 7, MAX_LAG_TICKS]
