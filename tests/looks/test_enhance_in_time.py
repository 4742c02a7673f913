"""`enhance` from frame to frame: following the camera, history, cuts, and the live `Enhancer`."""

import gc
import sys
import threading
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from engine_frames import BLOCK_ID, FOV, OURS, UNGRADED, pipeline, shot, walk

import greylight as gl
from greylight.looks.enhance import pipeline as pipeline_module
from greylight.looks.enhance.bounce import Lighter
from greylight.looks.enhance.optics import Pose
from greylight.looks.enhance.pipeline import Pipeline, Settings
from greylight.looks.enhance.spreading import Spreader
from greylight.looks.enhance.surfaces import Interpreter
from greylight.looks.enhance.surroundings import VIEWS
from greylight.looks.enhance.tracking import Tracker
from greylight.metrics.psnr import psnr

WALK = walk(8)
WAYS = {
    "cameras": lambda one: one.passes(),
    "motion": lambda one: one.passes(pose=None, motion=one.motion),
}


def giving(*levels):
    """A pipeline whose bounce is, on each run, the next of these everywhere."""
    levels = iter(levels)
    return Pipeline(Settings(ambient=0), OURS, lambda h: np.full_like(h.bounce, next(levels)))


def bounce(enhance, passes):
    return ((enhance(passes).light - passes.color) / passes.albedo)[..., 1]


@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (-1, -1)])
def test_the_camera_is_recovered_from_motion_whichever_way_it_points(signs):
    tracker, interpret = Tracker(), Interpreter(OURS, None)
    for one in WALK:
        pose = tracker.follow(interpret(one.passes(pose=None, motion=one.motion * signs))).pose
    true = Pose.of(WALK[-1].camera).into(Pose.of(WALK[0].camera))
    for ours, theirs in zip(pose.into(Pose.origin()), true, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=2e-3)
    assert bool(tracker.notes) == (signs != (1, 1))


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_light_that_flickers_is_steadied_while_the_camera_moves(way):
    enhance = giving(*[0.1, 0.3] * 4)
    lights = np.array([bounce(enhance, way(one)) for one in WALK])
    assert enhance.shots == 1
    assert np.abs(np.diff(np.median(lights, axis=(1, 2)))).max() < 0.004  # of 0.2
    assert np.percentile(lights[-1], 99) < 0.125  # no seam where the view has been filled in


def test_a_still_view_stays_as_it_is():
    enhance = pipeline()
    first, *_, last = (enhance(WALK[0].passes()).light for _ in range(12))
    np.testing.assert_allclose(last, first, rtol=1e-3)


def test_a_new_estimate_is_taken_up_in_time():
    enhance, one = giving(0.1, *[0.2] * 60), shot(WALK[0].camera, size=(32, 18))
    *_, last = (bounce(enhance, one.passes()) for _ in range(61))
    assert 0.14 < np.median(last) < 0.2


@pytest.mark.parametrize(("step", "count", "slack"), [(0.97, 12, 0.03), (0.8, 2, 0.001)])
def test_the_bounce_follows_a_lamp_that_fades_or_is_turned_down(step, count, slack):
    enhance, one = pipeline(), WALK[0]
    dimmed = [one.passes(color=one.color * np.float32(step**n)) for n in range(count)]
    first, *_, last = (bounce(enhance, passes).mean() for passes in dimmed)
    assert last / first == pytest.approx(step ** (count - 1), rel=slack)


def test_what_a_moving_block_uncovers_has_no_history_and_the_block_keeps_its_own():
    first, second = shot(WALK[0].camera), shot(WALK[0].camera, slid=-0.4, sliding=-0.4)
    spreader, interpret = Spreader(), Interpreter(OURS, None)
    for one, level in ((first, 0.1), (second, 0.3)):
        frame = interpret(one.passes(motion=one.motion))
        even = Lighter(lambda hints, level=level: np.full_like(hints.bounce, level), ambient=0)
        light = spreader.spread(frame, frame.pose, even.light(frame, frame.pose))
    uncovered = (first.ids == BLOCK_ID) & (second.ids != BLOCK_ID)
    assert uncovered.sum() > 50
    assert np.percentile(light[uncovered], 10) == pytest.approx(0.3, abs=1e-3)
    covered = (first.ids != BLOCK_ID) & (second.ids == BLOCK_ID)
    assert np.median(light[covered]) == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_nothing_is_carried_over_a_cut(way):
    enhance, other = pipeline(), shot(gl.Camera((2, 1, -3.5), (-1, 1.4, 3), FOV))
    other.depth *= 2  # another, larger room
    for one in WALK[:3]:
        enhance(way(one))
    after = enhance(way(other)).image
    assert enhance.shots == 2
    np.testing.assert_array_equal(after, pipeline()(way(other)).image)


def test_a_lens_that_is_found_late_is_no_cut():
    enhance = pipeline()
    for number, one in enumerate(WALK[:4]):
        normal = one.normal if number > 1 else None
        enhance(one.passes(pose=None, fov=None, motion=one.motion, normal=normal))
    assert enhance.shots == 1
    assert "the field of view is unknown" not in enhance.notes[0]


def test_a_lamp_that_goes_out_takes_its_bounce_with_it():
    enhance = pipeline()
    for one in WALK[:3]:
        enhance(one.passes())
    assert enhance(WALK[3].passes(color=0 * WALK[3].color)).light.max() < 1e-9


def test_light_on_every_third_frame_is_reprojected_to_the_others():
    runs = []

    def counted(hints):
        runs.append(hints)
        return hints.bounce

    third = Pipeline(Settings(every=3), OURS, counted)
    each = Pipeline(Settings(), OURS, lambda hints: hints.bounce)
    assert min(psnr(third(one.passes()).image, each(one.passes()).image) for one in WALK) > 38
    assert len(runs) == 3


def test_memory_does_not_grow_with_the_clip():
    enhance, held = pipeline(), []
    cameras = [gl.Camera.facing((np.sin(n / 5), 2, 1), 20 * n, 0, FOV) for n in range(4 * VIEWS)]
    enhance(WALK[0].passes())
    tracemalloc.start()
    try:
        for number, camera in enumerate(cameras, 1):
            enhance(shot(camera, size=(64, 36)).passes())
            if number % (2 * VIEWS) == 0:
                gc.collect()
                sys._clear_type_cache()  # it holds up to 4,096 names that Numba has looked up
                held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert held[1] - held[0] < 64 * 36 * 4 * 3 * 2  # two pictures, over two dozen frames


def submit(enhancer, one, **replaced):
    given = {"normal": one.normal, "albedo": one.albedo, "camera": one.camera} | replaced
    enhancer.submit(given.pop("color", one.color), given.pop("depth", one.depth), **given)


@pytest.fixture
def held_up(monkeypatch):
    """The network says when it has begun a frame, and then waits to be let go."""
    begun, go, real = threading.Event(), threading.Event(), pipeline_module.enhance_network(None)

    def refine(hints):
        begun.set()
        assert go.wait(120)
        return real(hints)

    monkeypatch.setattr(pipeline_module, "enhance_network", lambda _folder: refine)
    yield begun, go
    go.set()


def test_the_enhancer_gives_the_pipelines_pictures():
    expected = pipeline(replace(OURS, normals="auto"), every=3)
    with gl.Enhancer(UNGRADED) as enhancer:
        assert enhancer.latest is None
        for one in WALK[:4]:
            submit(enhancer, one)
            np.testing.assert_array_equal(enhancer.wait(), expected(one.passes()).image)


@pytest.mark.parametrize("way", ["camera", "motion"])
def test_submit_returns_while_the_network_is_busy_and_late_frames_are_skipped(held_up, way):
    begun, go = held_up
    with gl.Enhancer(UNGRADED, fov=FOV) as enhancer:
        for one in WALK:
            color = one.color.copy()
            submit(enhancer, one, color=color, **{"camera": None, way: getattr(one, way)})
            color[:] = 0  # the caller's buffer is its own again
            assert begun.wait(120)
        assert enhancer.wait(timeout=0) is None
        go.set()
        picture = enhancer.wait()
    first_and_last = pipeline(every=3)
    first_and_last(WALK[0].passes())
    assert psnr(picture, first_and_last(WALK[-1].passes()).image) > 45


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"depth": WALK[0].depth[:32]}, "the depth is 112×32, not 112×64"),
        ({"color": WALK[0].color * np.float32("nan")}, "the color is NaN at x=0, y=0"),
        ({"normal": WALK[0].depth}, r"the normal has the shape \(64, 112\)"),
        ({"color": WALK[0].color.astype(int)}, "the color is of type int64"),
        ({"depth": None}, "the depth is of type object"),
    ],
)
def test_a_bad_frame_is_reported_once_and_the_next_is_enhanced(bad, message):
    with gl.Enhancer() as enhancer:
        submit(enhancer, WALK[0], **bad)
        with pytest.raises(gl.GreylightError, match=f"Frame 1 given to the Enhancer: {message}"):
            enhancer.wait()
        submit(enhancer, WALK[1])
        assert enhancer.wait().shape == (64, 112, 3)


def test_the_enhancers_planes_are_any_pair_and_its_camera_is_ours():
    with pytest.raises(gl.GreylightError, match="clip planes"):
        gl.Enhancer(clip=(1,))
    with (
        gl.Enhancer(clip=np.array([0.3, 50])) as enhancer,
        pytest.raises(gl.GreylightError, match=r"Give a gl\.Camera"),
    ):
        submit(enhancer, WALK[0], camera=np.eye(4))


@pytest.mark.parametrize("option", [{"fov": "90"}, {"clip": "ab"}, {"style": 3}, {"models": True}])
def test_an_option_of_the_wrong_type_is_refused(option):
    with pytest.raises(gl.GreylightError, match=f"The {next(iter(option))}"):
        gl.Enhancer(**option)


def test_the_window_may_change_its_size():
    with gl.Enhancer() as enhancer:
        for size in ((112, 64), (50, 70)):
            submit(enhancer, shot(WALK[0].camera, size=size))
            assert enhancer.wait().shape == (*size[::-1], 3)


def test_closing_ends_the_thread_and_refuses_more_frames():
    enhancer = gl.Enhancer()
    enhancer.close()
    assert "greylight-enhancer" not in [thread.name for thread in threading.enumerate()]
    with pytest.raises(gl.GreylightError, match="closed"):
        submit(enhancer, WALK[0])
