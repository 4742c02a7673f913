"""Players in the picture, and one renderer for several of them."""

import runpy
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from scenes import IN_HALL, IN_VAULT, SIZE, ground, hall_and_vault, level_of, pose, quad, same

import greylight as gl
from greylight.level.value import SURFACE_CLASSES, Sun
from greylight.looks.renderer import LOOKS
from greylight.render.figures import Figures
from greylight.scene.camera import camera_of
from greylight.scene.colors import player_color
from greylight.scene.poses import FIGURE_REACH_M
from greylight.scene.snapshot import Snapshot

every_look = pytest.mark.parametrize("look", LOOKS)
DOWN = gl.Camera((0, 8, 0), (0, 0, 0))  # the picture's top is -Z; a pixel is 10 cm of ground


@pytest.fixture(scope="module")
def shared():
    with gl.Renderer(hall_and_vault(), SIZE, style="plain") as made:
        yield made
        assert made.warnings == []


@pytest.fixture
def hall(shared):
    shared.size, shared.look = SIZE, "classic"
    return shared


def among(*players, tick=100):
    return Snapshot(tick=tick, players=players)


def nearest_color(pixels):
    """Which of the first eight players' colours the brighter of some sRGB pixels are most like."""
    light = (pixels / 255) ** 2.2
    light = np.median(light[light.max(1) >= np.median(light.max(1))], axis=0)
    colors = np.array([player_color(index) for index in range(8)])
    return np.argmax(colors @ light / np.linalg.norm(colors, axis=1))


def test_4_each_player_is_protected_and_wears_her_own_colour(hall):
    """Under a red lamp, and in a room with no light at all."""
    for camera, x in ((IN_HALL, 5.0), (gl.Camera((12.8, 1.6, 3), (8.3, 1, 3)), 9.0)):
        players = [
            pose(n, (x, 0.0, 0.6 + 0.68 * n), yaw=45.0 * n, shot_at=90 + n) for n in range(8)
        ]
        hall.look = "classic"
        classic = hall.draw(among(*players), camera)
        hall.look = "neural"
        neural = hall.draw(among(*players), camera)
        for player in players:
            own = neural.ids == player.id
            assert own.sum() > 100 and neural.protected[own].all()
            assert (neural.classes[own] == SURFACE_CLASSES.index("player")).all()
            assert np.array_equal(neural.image[own], classic.image[own])
            assert nearest_color(neural.image[own]) == player.color
            assert np.median(neural.image[own].max(-1)) > 70


@every_look
def test_2_a_figure_does_not_depend_on_what_was_drawn_before(hall, look):
    hall.look = look
    state = among(pose(1, (4.0, 0.0, 2.0), velocity=(5, 0, 0), stride=0.3, hurt_at=95))
    first = hall.draw(state, IN_HALL).image
    hall.draw(among(*(pose(n, (3.0 + n, 0.0, 3.0)) for n in range(4)), tick=7), IN_HALL)
    assert same(look, hall.draw(state, IN_HALL).image, first)
    assert not np.array_equal(hall.draw(replace(state, tick=130), IN_HALL).image, first)


@every_look
def test_3_a_player_behind_a_wall_changes_no_pixel(hall, look):
    hall.look = look
    hidden = pose(1, (7.7, 0.0, 4.6), yaw=-90.0, shot_at=99)
    there, away = (hall.draw(state, IN_VAULT) for state in (among(hidden), among()))
    assert there.radiance == pytest.approx(away.radiance, rel=0, abs=0.005 * (look == "dream"))


def test_a_viewer_sees_no_body_of_her_own_and_sinks_when_dead(hall):
    ada = pose(0, (4.0, 0.0, 3.0), pitch=-80.0)
    assert ada.id not in hall.draw(among(ada), player="0").ids
    dead = replace(ada, alive=False, died_at=0)
    frame = hall.draw(among(dead), player="0")
    assert ada.id not in frame.ids and frame.camera == camera_of(dead, 100)
    over_her = replace(ada, name="bob", id=ada.id + 1)
    assert ada.id not in hall.draw(among(ada, over_her), player="bob").ids
    assert ada.id in hall.draw(among(dead, over_her), player="bob").ids


def test_a_figure_is_whole_however_near_it_is(hall):
    for x in (1.37, 1.5, 1.8):
        bob = pose(1, (x, 0.0, 3.0), yaw=-90.0)
        frame = hall.draw(among(bob), IN_HALL)
        assert (frame.ids == bob.id).mean() > 0.1 and frame.protected[frame.ids == bob.id].all()


@pytest.mark.parametrize("look", ["classic", "neural"])  # as in Doom, dreamt players cast none
def test_3_a_shadow_falls_away_from_the_sun_and_only_where_it_shines(look):
    roof = quad([(-13, 9, -9), (-7.5, 9, -9), (-7.5, 9, 0), (-13, 9, 0)], 2)
    level = level_of(ground(), roof, sun=Sun((0.6, -0.8, 0)))  # shades x -6.25 to -0.75, z below 0
    players = pose(0, (-4.0, 0.0, 2.0)), pose(1, (-4.0, 0.0, -2.0))
    with gl.Renderer(level, SIZE, look, style="plain") as renderer:
        empty, peopled = (renderer.draw(state, DOWN) for state in (among(), among(*players)))
    kept = peopled.radiance[..., 1] / empty.radiance[..., 1]
    assert kept[65, 48] < 0.5, "0.8 m east of the one in the sun"
    assert kept[25, 48] == pytest.approx(1, abs=0.1), "and of the one under the roof"
    assert kept[65, 62] == pytest.approx(1, abs=0.05), "beyond the head's shadow"


def test_a_low_suns_shadow_ends_within_the_stated_reach():
    with gl.Renderer(level_of(ground(), sun=Sun((0.995, -0.1, 0))), SIZE, "classic") as renderer:
        empty, peopled = (
            renderer.draw(s, DOWN) for s in (among(), among(pose(at=(-6.0, 0.0, 0.0))))
        )
    columns = np.nonzero(peopled.radiance != empty.radiance)[1]
    assert 3 < (columns.max() - 20) / 10 < FIGURE_REACH_M


def test_the_ground_darkens_under_a_figure_but_not_under_the_floor_below():
    level = level_of(ground(), ground(1.0, y=1.0, id_=2))
    camera = gl.Camera((0, 0.6, 1.5), (0, 0, 0), fov=60)
    with gl.Renderer(level, SIZE, "classic") as renderer:
        empty, standing, upstairs = (
            renderer.draw(among(*players), camera)
            for players in ([], [pose()], [pose(at=(0.0, 1.0, 0.0))])
        )
    floor = standing.ids == 1
    assert np.quantile(standing.radiance[floor] / empty.radiance[floor], 0.02) < 0.7
    assert np.array_equal(upstairs.radiance, empty.radiance)


def test_motion_is_each_viewers_own_at_any_size(hall):
    def at(z):
        return among(pose(0, (4.0, 0.0, z), yaw=90.0), pose(1, (7.0, 0.0, 1.0), yaw=-90.0))

    for name in "01":
        hall.draw(at(2.5), player=name)
    hall.draw(at(3.0), IN_HALL)
    hall.size = (240, 90)
    ada, bob = (hall.draw(at(3.0), player=name) for name in "01")
    assert ada.motion[45, 120] == pytest.approx((120 * 0.5 / 4.05, 0), abs=0.02)  # on the door
    sees_ada = bob.ids == at(0).players[0].id
    assert sees_ada.any()
    assert bob.motion[sees_ada][:, 0] == pytest.approx(120 * 0.5 / bob.depth[sees_ada], abs=0.02)
    assert np.abs(bob.motion[~sees_ada]).max() < 1e-3


@every_look
def test_2_a_resized_renderer_draws_as_a_new_one_does(hall, look):
    hall.look, state = look, among(pose(1, (4.0, 0.0, 2.0)))
    large = hall.draw(state, IN_HALL)
    hall.size = (96, 64)
    small = hall.draw(state, IN_HALL)
    with gl.Renderer(hall_and_vault(), (96, 64), look, style="plain") as fresh:
        assert same(look, small.image, fresh.draw(state, IN_HALL).image)
    hall.size = SIZE
    again = hall.draw(state, IN_HALL, wait=False)
    assert again.settled == 1 and same(look, again.image, large.image)
    with pytest.raises(gl.GreylightError, match="from 16 to 4096"):
        hall.size = (8, 8)
    assert hall.size == SIZE


def test_the_opponent_shows_exactly_when_geometry_says_so(monkeypatch):
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/visibility.py"))
    size, measure = (320, 180), benchmark["measure"]
    cases = list(islice(benchmark["views"](0, size), 20))
    kinds, wrong = measure(cases, ["classic"], size)
    assert len(kinds) == 4 and not wrong.total()
    assert not measure(cases[:3], ["neural"], size)[1].total()

    monkeypatch.setattr(Figures, "describe", lambda *_: None)  # the check can fail, either way
    assert measure(cases[:3], ["classic"], size)[1].total() == 4
    monkeypatch.undo()
    level, snapshot, _ = cases[0]
    assert measure([(level, snapshot, "hidden")], ["classic"], size)[1].total() == 2
