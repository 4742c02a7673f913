"""A model that throws, or gives NaN, costs one frame and one message."""

import linecache
import re
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import onnx_files
import pytest
from scenes import IN_HALL, SIZE, hall_and_vault, same

import greylight as gl
from greylight.level.value import Choice
from greylight.looks import neural
from greylight.models.breaker import Breaker
from greylight.models.network import Network
from greylight.scene.cloth import SIDE
from greylight.scene.snapshot import Snapshot

LEVEL, STATE = hall_and_vault(), Snapshot()


def throws(answer):
    raise ZeroDivisionError("out of\nluck")


def gives(value):
    def spoil(answer):
        answer.flat[answer.size // 2] = value
        return answer

    return spoil


FAULTS = (throws, gives(np.nan), gives(np.inf), lambda answer: None)


@contextmanager
def failing(name, fault, times=1):
    """Yields a list that grows with each run of that network."""
    run, runs = Network.run, []

    def faulty(network, *values):
        answer = run(network, *values)
        if network.path.stem != name:
            return answer
        runs.append(None)
        return fault(answer) if len(runs) <= times else answer

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Network, "run", faulty)
        yield runs


@pytest.mark.parametrize(("look", "name"), [("neural", "light"), ("dream", "dream")])
@pytest.mark.parametrize("fault", FAULTS)
def test_one_failure_costs_that_frame_and_one_message(look, name, fault):
    turned = replace(IN_HALL, fov=80)
    with gl.Renderer(LEVEL, SIZE, "classic", "clay") as renderer:
        renderer.draw(STATE, IN_HALL)
        classic = renderer.draw(STATE, turned)
        renderer.look = look
        before = renderer.draw(STATE, IN_HALL)
        with failing(name, fault):
            spoilt, after = renderer.draw(STATE, turned), renderer.draw(STATE, IN_HALL)
    assert (spoilt.look, after.look, len(renderer.warnings)) == ("classic", look, 1)
    assert "\n" not in renderer.warnings[0]
    assert np.array_equal(spoilt.image, classic.image)
    assert np.array_equal(spoilt.motion, classic.motion) and classic.motion.any()
    assert same(look, after.image, before.image)


@pytest.mark.parametrize("name", ["upscale", "own"])
@pytest.mark.parametrize("fault", FAULTS[:2])
def test_a_finishing_model_that_fails_once_is_left_out_of_that_frame(name, fault, tmp_path):
    own = {"model": onnx_files.negative(tmp_path / "own.onnx")}
    with gl.Renderer(LEVEL, SIZE, style="clay") as renderer:
        plain = renderer.draw(STATE, IN_HALL).image
    finish = own if name == "own" else {"upscale": True}
    with gl.Renderer(LEVEL, SIZE, style="clay", **finish) as renderer:
        before = renderer.draw(STATE, IN_HALL).image
        with failing(name, fault):
            spoilt, after = (renderer.draw(STATE, IN_HALL).image for _ in range(2))
    assert np.array_equal(spoilt, plain) and not np.array_equal(before, plain)
    assert np.array_equal(after, before) and len(renderer.warnings) == 1


def test_a_material_that_fails_once_is_made_again_and_only_that_is_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("GREYLIGHT_CACHE", str(tmp_path))
    level = replace(LEVEL, choices=(Choice(surface_class="wall", prompt="rust"),))
    with gl.Renderer(level, SIZE, style="clay") as renderer:
        with failing("materials", gives(np.nan)):
            frames = [renderer.draw(STATE, IN_HALL) for _ in range(2)]
        assert [frame.look for frame in frames] == ["classic", "neural"]
        assert "materials.onnx" in renderer.warnings[0] and len(renderer.warnings) == 1
    (kept,) = (tmp_path / "materials").iterdir()
    assert np.isfinite(np.fromfile(kept, "<f2", SIDE**2 * 6, offset=48)).all()


def test_a_model_that_keeps_failing_is_tried_ever_less_often_and_can_come_back():
    with gl.Renderer(LEVEL, (64, 36), style="clay") as renderer:
        with failing("light", throws, times=999) as runs:
            frames = [renderer.draw(STATE, IN_HALL).look for _ in range(40)]
        assert set(frames) == {"classic"} and len(runs) == 5
        assert "neural" in (renderer.draw(STATE, IN_HALL).look for _ in range(32))
    (told,) = renderer.warnings
    assert told.startswith("The neural look fell back to classic. ZeroDivisionError in ")


def test_a_fault_of_our_own_is_told_once_with_its_place_even_just_after_a_models(monkeypatch):
    with gl.Renderer(LEVEL, (64, 36), style="clay") as renderer:
        with failing("light", gives(np.nan)):
            renderer.draw(STATE, IN_HALL)
        monkeypatch.setattr(neural, "describe", None)
        assert {renderer.draw(STATE, IN_HALL).look for _ in range(12)} == {"classic"}
    models, ours = renderer.warnings
    assert "not finite" in models
    line = int(re.search(r"TypeError in greylight/looks/neural\.py, line (\d+): 'None", ours)[1])
    assert "describe(" in linecache.getline(neural.__file__, line)


def test_a_live_frame_is_unsettled_only_while_the_next_would_try_again():
    with gl.Renderer(LEVEL, (64, 36), style="clay") as renderer:
        renderer.draw(STATE, IN_HALL)
        with failing("light", throws, times=999):
            frames = [renderer.draw(STATE, IN_HALL, wait=False) for _ in range(4)]
    assert [frame.settled == 1 for frame in frames] == [False, False, True, True]


def uses(fails, count):
    """Whether each use had the model, and the messages."""
    told, had = [], []
    breaker = Breaker("Left out.", told.append)
    for use in range(count):
        had.append(breaker.allows() and (not fails(use) or bool(breaker.failed(OSError(use)))))
        if had[-1]:
            breaker.worked()
    return had, told


def test_a_model_that_fails_every_few_frames_does_not_flicker():
    had, told = uses(lambda use: use % 5 == 0, 3000)
    assert np.count_nonzero(np.diff(had)) < 25 and told == ["Left out. OSError: 0"]


def test_failures_far_apart_each_cost_one_use():
    had, _ = uses(lambda use: use % 100 == 0, 1000)
    assert had.count(False) == 10
