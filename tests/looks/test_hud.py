from dataclasses import replace

import numpy as np
import pytest

from greylight.looks.hud.layout import hud_of
from greylight.scene.snapshot import PlayerPose, Snapshot

SIZE = (640, 360)
ADA = PlayerPose("ada", 1, (0, 0, 0), (0, 1.6, 0), yaw=0, pitch=0)
BOB = replace(ADA, name="bob", id=2, color=1, score=3)
LONG = "W" * 300 + "\n<b>中"
BUSY = replace(
    ADA, name=LONG, health=7, ammo=10**9, keys=((1, 0, 0),) * 40, prompt="open", notice=LONG,
    hurt_at=99, hit_at=99, shot_at=99,
)  # fmt: skip


def painted(pose=ADA, size=SIZE, under=90, **fields):
    image = np.full((size[1], size[0], 3), under, np.uint8)
    hud = hud_of(size, pose, Snapshot(**{"tick": 100, "players": (pose,), **fields}))
    hud.paint(image)
    return image, hud.mask()


@pytest.mark.parametrize("size", [(16, 16), (240, 135), (640, 360), (1920, 1080), (250, 900)])
@pytest.mark.parametrize("winner", [None, LONG])
def test_it_covers_exactly_its_mask_whatever_is_under_it(size, winner):
    fields = {"players": (BUSY, BOB), "news": (LONG,) * 5, "goal": LONG, "winner": winner}
    (dark, mask), (light, _) = (painted(BUSY, size, under, **fields) for under in (1, 254))
    assert mask.any()
    assert np.array_equal((dark == light).all(axis=2), mask)


def test_the_crosshair_is_centred_and_leaves_the_target_visible():
    covered = painted(size=(641, 361))[1]
    covered[300:] = False
    assert np.argwhere(covered).mean(axis=0).tolist() == [180, 320]
    assert not covered[180, 320]


@pytest.mark.parametrize(
    ("pose", "fields", "rows", "columns"),
    [
        ({"prompt": "open"}, {}, (200, 260), (270, 370)),
        ({"notice": "Locked"}, {}, (200, 260), (270, 370)),
        ({"health": 80}, {}, (310, 360), (0, 100)),
        ({"ammo": 12}, {}, (310, 360), (540, 640)),
        ({"keys": ((1, 0, 0),)}, {}, (310, 360), (540, 640)),
        ({"hit_at": 95}, {}, (170, 190), (310, 330)),
        ({"shot_at": 99}, {}, (170, 190), (310, 330)),
        ({"hurt_at": 95}, {}, (150, 210), (270, 370)),
        ({"alive": False, "died_at": 95}, {}, (140, 220), (250, 390)),
        ({}, {"news": ("bob shot cy",)}, (0, 40), (0, 320)),
        ({}, {"goal": "Reach the exit"}, (0, 40), (0, 320)),
        ({}, {"players": (ADA, BOB)}, (0, 40), (0, 320)),
        ({}, {"winner": "ada"}, (120, 240), (200, 440)),
    ],
)
def test_each_fact_shows_in_its_own_place(pose, fields, rows, columns):
    changed = (painted(replace(ADA, **pose), **fields)[0] != painted()[0]).any(axis=2)
    assert 8 <= changed.sum() == changed[slice(*rows), slice(*columns)].sum()


def test_old_shots_and_wounds_leave_no_trace():
    past = replace(ADA, shot_at=60, hit_at=60, hurt_at=60, yaw=30)
    assert np.array_equal(painted(past)[0], painted()[0])


def test_names_beyond_ascii_have_their_own_letters():
    pictures = {painted(news=(name,))[0].tobytes() for name in ("ë", "é", "Ж", "λ", "\uffff")}
    assert len(pictures) == 5


@pytest.mark.parametrize("size", [(240, 135), (480, 270), (960, 540)])
def test_outlines_leave_the_gaps_between_words_open(size):
    with_news = painted(size=size, news=("Ash shot Dune",))[1] & ~painted(size=size)[1]
    assert np.count_nonzero(np.diff(np.flatnonzero(with_news.any(axis=0))) > 2) == 2
