import numpy as np
import pytest

from greylight.metrics.edges import invented_edges, outline_votes

DEPTH = np.full((48, 48), 5.0, np.float32)
DEPTH[:, 24:] = 2
NORMAL = np.broadcast_to(np.float32([0, 0, 1]), (48, 48, 3))
PLAIN = np.repeat(np.where(DEPTH > 3, 0.3, 0.6)[..., None], 3, -1)
TEXTURE = np.random.default_rng(0).uniform(-0.2, 0.2, (48, 48, 1))


def test_a_step_on_an_outline_votes_its_contrast():
    votes = outline_votes(PLAIN, PLAIN, DEPTH, NORMAL)
    assert votes[:, 23] == pytest.approx(0.3) and np.count_nonzero(votes) == 48


def test_texture_does_not_lose_an_outline_and_a_shift_does():
    assert (outline_votes(PLAIN + TEXTURE, PLAIN, DEPTH, NORMAL)[:, 23] > 0).all()
    assert (outline_votes(np.roll(PLAIN, 2, 1) + TEXTURE, PLAIN, DEPTH, NORMAL)[:, 23] < 0).all()


def test_an_outline_that_the_plain_picture_does_not_show_has_no_vote():
    even = np.full_like(PLAIN, 0.5)
    assert not outline_votes(even + TEXTURE, even, DEPTH, NORMAL).any()
    assert (outline_votes(even, PLAIN, DEPTH, NORMAL)[:, 23] < 0).all()


def test_a_floor_that_runs_to_the_horizon_has_no_outline():
    floor = np.repeat(30 / np.arange(1, 49, dtype=np.float32)[:, None], 48, 1)
    assert not outline_votes(PLAIN + TEXTURE, PLAIN + TEXTURE, floor, NORMAL).any()


def test_only_a_shape_with_no_cause_is_invented():
    picture = PLAIN + TEXTURE
    assert not invented_edges(picture, [PLAIN]).any()
    picture[10:30, 4:12] = 1
    found = invented_edges(picture, [PLAIN])
    assert found[20, 4] and not found[:, 18:].any()
