"""The shipped dream, judged by its own pixels. `test_laws.py` holds it to the laws too."""

from dataclasses import replace

import numpy as np
import pytest
from scenes import HALL_AND_VAULT, IN_HALL, IN_VAULT, draw, hall_and_vault, pose

import greylight as gl
from greylight.level.levelfile import level_from_text
from greylight.metrics.psnr import psnr
from greylight.scene.colors import player_color
from greylight.scene.snapshot import Snapshot
from greylight.scene.style import DREAM_THEMES

SIZE, LEVEL = (160, 120), hall_and_vault()
IDS = {entity.name: entity.id for entity in LEVEL.entities}
ACROSS = gl.Camera((6, 1.6, 0.5), (6, 1.6, 6))


@pytest.fixture(scope="module")
def dream():
    with gl.Renderer(LEVEL, SIZE, "dream", style="dungeon") as renderer:
        yield lambda camera, **state: renderer.draw(Snapshot(100, **state), camera).image.astype(
            int
        )
        assert renderer.warnings == []


def figure(dream, **state):
    """The picture with a player 2.5 m away, and the pixels that she changes."""
    empty = dream(ACROSS)
    picture = dream(ACROSS, players=(replace(pose(0, (6.0, 0.0, 3.0)), **state),))
    return picture, np.abs(picture - empty).max(-1) > 24


def test_a_player_stands_where_she_is_and_is_gone_at_once(dream):
    empty = dream(ACROSS)
    rows, columns = np.nonzero(figure(dream)[1])
    assert len(rows) > 350 and np.median(columns) == pytest.approx(80, abs=4)
    assert np.quantile(rows, [0.01, 0.99]) == pytest.approx([55, 110], abs=6)  # 32 pixels a metre
    assert psnr(dream(ACROSS) / 255, empty / 255) > 38


@pytest.mark.parametrize("color", [0, 1, 2, 6])
def test_a_player_wears_her_colour(dream, color):
    picture, own = figure(dream, color=color)
    vivid = picture[own][np.argsort(np.ptp(picture[own], axis=1))[-60:]].mean(0)
    assert np.argmax(vivid) == np.argmax(player_color(color))


def test_a_shot_flashes_and_the_dead_lie_down(dream):
    (idle, _), (firing, _) = figure(dream), figure(dream, shot_at=99)
    assert (firing.min(-1) > 150).sum() > (idle.min(-1) > 150).sum() + 3
    rows = np.nonzero(figure(dream, alive=False, died_at=0)[1])[0]
    assert len(rows) > 100 and np.quantile(rows, 0.05) > 88


def test_her_own_weapon_shows_only_in_her_view_and_flashes():
    ada = pose(0, (6.0, 0.0, 0.5), yaw=180.0)
    with gl.Renderer(LEVEL, SIZE, "dream") as renderer:
        bare = renderer.draw(Snapshot(100), ACROSS).radiance
        held, fired = (
            renderer.draw(Snapshot(100, players=(own,)), player="0").radiance
            for own in (ada, replace(ada, shot_at=100))
        )
    changed = np.abs(held**0.45 - bare**0.45).max(-1) > 0.06
    assert changed[90:, 60:100].mean() > 0.2 and not changed[:55].any()
    assert fired[60:, 50:110].mean() > 1.3 * held[60:, 50:110].mean()


def test_a_broken_lamps_light_is_gone_in_the_next_frame(dream):
    out = frozenset([IDS["sign"], IDS["bulb"]])
    lit = [dream(IN_HALL) for _ in range(5)][-1]
    first, *_, last = (dream(IN_HALL, broken=out) for _ in range(6))
    assert first.mean() < 0.6 * lit.mean() and psnr(first / 255, last / 255) > 35
    with gl.Renderer(LEVEL, SIZE, "dream", style="dungeon") as never_lit:
        assert np.array_equal(never_lit.draw(Snapshot(100, broken=out), IN_HALL).image, first)


def test_an_open_door_shows_what_is_beyond(dream):
    shut, opened = dream(IN_VAULT), dream(IN_VAULT, openness=((IDS["gate"], 1.0),))
    doorway = draw(LEVEL, IN_VAULT, size=SIZE).ids == IDS["gate"]
    assert np.abs(opened - shut)[doorway].mean() > 10


def test_two_players_see_one_wall_alike_whatever_each_saw_before():
    def state(turned):
        ada, bob = (pose(n, (4.0, 0.0, 3.0), yaw=180 + (1 - 2 * n) * turned) for n in (0, 1))
        return Snapshot(players=(ada, replace(bob, color=0)))

    with gl.Renderer(LEVEL, SIZE, "dream") as renderer:
        for turned in range(180, -1, -10):
            ada, bob = (renderer.draw(state(turned), player=name).image for name in "01")
    assert 40 < psnr(ada, bob) < np.inf


def test_a_still_view_of_geometry_unlike_dooms_does_not_drift():
    with gl.Renderer(gl.load_level("alley"), SIZE, "dream") as renderer:
        camera = gl.Camera((0, 1.6, 2), (0, 2, -9))
        first, *_, last = (renderer.draw(Snapshot(), camera).image for _ in range(30))
    assert psnr(first, last) > 38


def test_the_style_or_else_the_seed_picks_the_theme(tmp_path):
    seeded = [replace(LEVEL, seed=seed) for seed in range(len(DREAM_THEMES))]
    pictures = [draw(level, ACROSS, "dream", SIZE).image for level in seeded]
    assert max(psnr(a, b) for n, a in enumerate(pictures) for b in pictures[:n]) < 28
    (style := tmp_path / "a.toml").write_text(f'dream = "{DREAM_THEMES[4]}"')
    assert psnr(draw(LEVEL, ACROSS, "dream", SIZE, style=style).image, pictures[4]) > 38
    style.write_text('dream = "tempel"')
    with pytest.raises(gl.GreylightError, match="Did you mean 'temple'"):
        gl.Renderer(LEVEL, style=style)


def test_a_styles_limits_hold(tmp_path):
    (style := tmp_path / "a.toml").write_text("[limits]\nprotected_classes = ['floor']")
    dreamt, classic = draw(LEVEL, IN_HALL, "dream", style=style), draw(LEVEL, IN_HALL)
    floor = classic.classes == 1
    assert dreamt.protected[floor].all() and np.array_equal(
        dreamt.image[floor], classic.image[floor]
    )
    assert (dreamt.image != classic.image).any(-1)[~floor].mean() > 0.9


def test_buffers_are_the_frames_own_after_an_edit_and_a_close():
    lower = level_from_text(HALL_AND_VAULT.replace("[8, 6], [0, 6]", "[8, 5], [0, 5]"), "hall")
    with gl.Renderer(LEVEL, SIZE, "dream") as renderer:
        before = renderer.draw(Snapshot(), ACROSS)
        renderer.relevel(lower)
        after = renderer.draw(Snapshot(), ACROSS)
    assert [frame.depth[60, 80] for frame in (before, after)] == pytest.approx([5.5, 4.5], abs=0.01)
    assert psnr(after.image, draw(lower, ACROSS, "dream", SIZE).image) > 45


@pytest.mark.parametrize("other", [b"not a model", "light.onnx"])
def test_5_a_bad_model_falls_back_to_classic_with_one_message(other, tmp_path):
    from greylight.models.network import SHIPPED

    data = other if isinstance(other, bytes) else (SHIPPED / other).read_bytes()
    (tmp_path / "dream.onnx").write_bytes(data)
    with gl.Renderer(LEVEL, SIZE, "dream", models=tmp_path) as renderer:
        frames = [renderer.draw(Snapshot(), IN_HALL) for _ in range(2)]
    assert frames[1].look == "classic" and len(renderer.warnings) == 1
    assert "dream.onnx" in renderer.warnings[0]
    assert np.array_equal(frames[0].image, draw(LEVEL, IN_HALL, size=SIZE).image)
