from dataclasses import replace

import numpy as np
import pytest

from greylight.looks.hud import hud_layer
from greylight.scene.snapshot import PlayerPose

POSE = PlayerPose("ada", 1, (0, 0, 0), (0, 1.6, 0), yaw=0, pitch=0)
AT_DOOR = replace(POSE, prompt="open")


@pytest.mark.parametrize("size", [(16, 16), (97, 65), (640, 360), (1920, 1080), (16, 900)])
@pytest.mark.parametrize("pose", [POSE, AT_DOOR])
def test_the_layer_is_an_exact_read_only_mask(size, pose):
    layer = hud_layer(size, pose)
    assert layer.shape == (size[1], size[0], 4)
    assert set(np.unique(layer[..., 3])) == {0, 255}
    assert not layer.flags.writeable


def test_the_crosshair_is_centred_and_leaves_the_target_visible():
    covered = hud_layer((641, 361), POSE)[..., 3] > 0
    assert np.argwhere(covered).mean(axis=0).tolist() == [180, 320]
    assert not covered[180, 320]


def test_the_prompt_shows_only_at_a_door_and_below_the_crosshair():
    changed = (hud_layer((640, 360), POSE) != hud_layer((640, 360), AT_DOOR)).any(axis=2)
    assert changed.sum() > 500
    assert not changed[:190].any()


def test_moving_about_does_not_draw_it_again():
    assert hud_layer((640, 360), POSE) is hud_layer((640, 360), replace(POSE, yaw=30))
