import numpy as np
import pytest

from greylight.metrics.flicker import changes, flicker_map

BEFORE = np.random.default_rng(0).uniform(0, 200, (32, 48, 3))
DEPTH = np.full((32, 48), 4.0)
MOTION = np.broadcast_to([-3.0, -2.0], (32, 48, 2))
MOVED = np.roll(BEFORE, (2, 3), (0, 1))


def test_motion_is_taken_out_and_a_change_of_brightness_is_left():
    assert flicker_map(*changes(MOVED, DEPTH, MOTION, BEFORE, DEPTH)).max() < 1e-3
    brighter = flicker_map(*changes(MOVED + 7, DEPTH, MOTION, BEFORE, DEPTH))
    assert brighter[10:, 10:] == pytest.approx(7, abs=1e-3)


def test_what_was_hidden_or_off_the_picture_or_is_sky_does_not_count():
    was, now = DEPTH.copy(), DEPTH.copy()
    was[:, 20], now[30] = 1, np.inf
    hidden = np.zeros(DEPTH.shape, bool)
    hidden[:2] = hidden[:, :3] = hidden[:, 23] = hidden[30] = True
    assert np.array_equal(changes(MOVED, now, MOTION, BEFORE, was)[1], ~hidden)
