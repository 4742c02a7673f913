"""Frames on which the light network is not run."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import IN_HALL, IN_VAULT, SIZE, hall_and_vault, open_gate, pose, shoot

import greylight as gl
from greylight.looks.neural import hints_alone
from greylight.metrics.psnr import psnr
from greylight.models.network import Network
from greylight.scene.snapshot import Snapshot

LEVEL = hall_and_vault()
WALK = [gl.Camera.facing((1 + 0.1 * n, 1.6, 3), 90 + 3 * n, -10) for n in range(6)]


@pytest.fixture
def runs(monkeypatch):
    run, seen = Network.run, []
    monkeypatch.setattr(Network, "run", lambda *given: seen.append(None) or run(*given))
    return seen


@pytest.fixture(scope="module")
def opened():
    with gl.Renderer(LEVEL, SIZE, style="clay") as made:
        yield made
        assert made.warnings == []


@pytest.fixture
def renderer(opened):
    opened.network_every = 3
    return opened


def test_a_carried_frame_is_close_to_the_networks_and_closer_than_the_hints(renderer, runs):
    full = [renderer.draw(Snapshot(), camera) for camera in WALK]
    assert len(runs) == 6, "a draw that waits always runs it"
    live = [renderer.draw(Snapshot(), camera, wait=False) for camera in WALK]
    assert len(runs) == 8
    assert [np.array_equal(a.image, b.image) for a, b in zip(full, live, strict=True)] == [
        *(True, False, False) * 2
    ]
    assert min(psnr(a.image, b.image) for a, b in zip(full, live, strict=True)) > 42
    look = renderer._dresser._look
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(look, "refine", hints_alone)
        alone = renderer.draw(Snapshot(), WALK[2])
    assert psnr(live[2].image, full[2].image) > psnr(alone.image, full[2].image) + 3


def test_a_still_view_is_the_exact_picture(renderer, runs):
    full = renderer.draw(Snapshot(), IN_HALL).image
    for _ in range(3):
        assert np.array_equal(renderer.draw(Snapshot(), IN_HALL, wait=False).image, full)
    assert len(runs) == 2


def test_3_a_shot_lamp_and_a_shut_door_leave_no_light_in_the_next_frame(renderer):
    lit, shot, opened = (gl.World(LEVEL) for _ in range(3))
    shoot(shot, (3, 0, 3), (5, 2.2, 3))
    open_gate(opened)
    for before, after, camera in ((lit, shot, IN_HALL), (opened, lit, IN_VAULT)):
        was, wanted = (renderer.draw(world, camera).radiance for world in (before, after))
        renderer.draw(before, camera, wait=False)
        assert np.array_equal(renderer.draw(after, camera, wait=False).radiance, wanted)
        assert wanted[..., 0].mean() < 0.5 * was[..., 0].mean()


def test_a_leap_runs_the_network(renderer):
    back = replace(IN_HALL, position=(7, 1.6, 3), target=(0, 1, 3))
    wanted, _ = (renderer.draw(Snapshot(), camera).image for camera in (back, IN_HALL))
    renderer.draw(Snapshot(), IN_HALL, wait=False)
    assert np.array_equal(renderer.draw(Snapshot(), back, wait=False).image, wanted)


def test_each_viewer_has_her_own(renderer, runs):
    snapshot = Snapshot(players=(pose(0, (1, 0, 3), 90), pose(1, (7, 0, 1), 270)))
    for wait in (True, False, False, False):
        for name in "01":
            renderer.draw(snapshot, player=name, wait=wait)
    assert len(runs) == 4
