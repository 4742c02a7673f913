"""Splats in a frame with meshes, in every look and through both rasterisers; and their programs."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from clouds import FLOOR, SPAWN, WALL, level_with, random_splats, sheet, yard

import greylight as gl
from greylight.metrics.psnr import psnr
from greylight.scene.snapshot import Snapshot
from greylight.splats.files import write_splats

SIZE, MIDDLE = (128, 72), np.s_[36, 64]
AT_WALL = gl.Camera((-3, 1.6, 0), (0, 1.6, 0))
CRATE = '[[entity]]\nname = "crate"\nkind = "prop"\ncolor = "#0000ff"\nat = [{}, 1.6, 0]\n'
ROOT = Path(__file__).parents[2]


def frame_of(level, world=None, camera=AT_WALL, look="classic", **more):
    with gl.Renderer(level, SIZE, look, **more) as renderer:
        frame = renderer.draw(world or gl.World(level), camera)
        assert renderer.warnings == []
    return frame


def shows(pixel, color):
    return np.abs(pixel / 255 - color).max() < 0.03


@pytest.fixture(params=["numba", "wgpu"])
def rasteriser(request, monkeypatch):
    monkeypatch.setenv("GREYLIGHT_SPLATS", request.param)
    if request.param == "wgpu":
        request.getfixturevalue("on_a_driver")


@pytest.mark.parametrize("look", ["classic", "neural"])
def test_meshes_and_splats_hide_each_other(tmp_path, rasteriser, look):
    before = level_with(tmp_path, yard(), rest=SPAWN + CRATE.format(-1))
    behind = level_with(tmp_path, yard(), rest=SPAWN + CRATE.format(1))
    crate, wall = frame_of(before, look=look), frame_of(behind, look=look)
    assert crate.image[MIDDLE].argmax() == 2 and shows(wall.image[MIDDLE], WALL)
    assert (
        crate.ids[MIDDLE] == before.of_kind("prop")[0].id
        and wall.ids[MIDDLE] == behind.clouds[0].id
    )
    assert (crate.depth[MIDDLE], wall.depth[MIDDLE]) == pytest.approx((1.5, 3), abs=0.01)
    assert wall.normal[MIDDLE] == pytest.approx([-1, 0, 0], abs=0.05)
    assert wall.radiance[MIDDLE].argmax() == wall.albedo[MIDDLE].argmax() == 0


def test_a_bare_scan_takes_a_style_though_it_has_nothing_to_dress(tmp_path):
    frame = frame_of(level_with(tmp_path, yard()), look="neural", style="neon-rain")
    assert frame.look == "neural" and shows(frame.image[MIDDLE], WALL)


def test_any_colour_gives_a_finite_radiance(tmp_path):
    level = level_with(tmp_path, replace(yard(), colors=yard().colors * 1e30))
    assert np.isfinite(frame_of(level).radiance).all()


def test_a_wide_splat_cuts_a_mesh_where_its_plane_does(tmp_path, rasteriser):
    floor = sheet((-6, 1.2, -3), (12, 0, 0), (0, 0, 6), FLOOR, spacing=0.6)
    frame = frame_of(level_with(tmp_path, floor, "solid = false", SPAWN + CRATE.format(-1)))
    waterline = 36 + round(64 * 0.4 / 1.5)
    assert (frame.image[38 : waterline - 1, 64].argmax(axis=1) == 2).all()
    assert (frame.image[waterline + 2 :, 64].argmax(axis=1) == 1).all()


def test_both_rasterisers_give_one_picture(on_a_driver, tmp_path, monkeypatch):
    level, images = (
        level_with(tmp_path, random_splats(900, 2), "at = [0, 1.6, 0]", SPAWN + CRATE.format(0)),
        [],
    )
    for name in ("numba", "wgpu"):
        monkeypatch.setenv("GREYLIGHT_SPLATS", name)
        images.append(frame_of(level).image.astype(int))
    assert np.abs(images[0] - images[1]).mean() < 0.3 and psnr(*np.divide(images, 255)) > 45


def test_two_clouds_are_sorted_as_one(tmp_path):
    splats, place = random_splats(400), "at = [0, 1.6, 0]\nsolid = false"
    whole = frame_of(level_with(tmp_path, splats, place)).image
    write_splats(splats[1::2], tmp_path / "odd.ply")
    halves = level_with(tmp_path, splats[::2], f'{place}\n[[splats]]\nfile = "odd.ply"\n{place}')
    frame = frame_of(halves)
    np.testing.assert_array_equal(frame.image, whole)
    assert set(np.unique(frame.ids)) == {0, *(cloud.id for cloud in halves.clouds)}


def test_the_two_biker_files_give_the_same_picture(corpus):
    camera, names = gl.Camera((2.5, 1.8, 1), (0, 1.6, 0)), ("biker.spz", "biker.compressed.ply")
    one, other = (
        frame_of(gl.load_level(corpus / "splats" / name), camera=camera) for name in names
    )
    assert (one.ids > 0).mean() > 0.04 and psnr(one.image / 255, other.image / 255) > 45


def test_holes_and_marks_show_as_the_state_says_and_only_so(tmp_path):
    level = level_with(tmp_path, yard(), "blast = 1.25")
    world, down = gl.World(level), gl.Camera((-3, 1.6, 0), (-2, 0, 0), 40)
    with gl.Renderer(level, SIZE, "classic") as renderer:
        whole = renderer.draw(world, AT_WALL).image
        assert shows(renderer.draw(world, down).image[MIDDLE], FLOOR)
        for name, toward in (("ada", (0, 1.6, 0)), ("bob", (-2, 0, 0))):
            world.join(name, at=(-3, 0, 0), toward=toward)
            world.step({name: gl.Input(fire=True)})
            world.leave(name)
        carved = renderer.draw(world, AT_WALL)
        assert carved.depth[MIDDLE] == np.inf and shows(carved.image[36, 105], WALL)
        assert renderer.draw(world, down).image[32:40, 60:68].sum(axis=2).min() < 100
        np.testing.assert_array_equal(renderer.draw(gl.World(level), AT_WALL).image, whole)
    np.testing.assert_array_equal(frame_of(level, world).image, carved.image)


def effect(folder, keys, rest=SPAWN):
    return level_with(folder, yard(), "[[splats.effect]]\n" + keys.replace("; ", "\n"), rest)


def test_tint_and_carve_work_inside_their_spheres(tmp_path):
    sphere = "at = [0, 1.6, 0]; radius = 1"
    tinted = frame_of(effect(tmp_path, f'kind = "tint"; color = "#2040ff"; {sphere}'))
    carved = frame_of(effect(tmp_path, f'kind = "carve"; {sphere}'))
    assert tinted.image[MIDDLE].argmax() == 2 and carved.depth[MIDDLE] == np.inf
    assert shows(tinted.image[36, 105], WALL) and shows(carved.image[36, 105], WALL)


def test_a_dissolve_follows_a_door(tmp_path):
    gate = '[[entity]]\nname = "gate"\nkind = "door"\nat = [-5, 1.2, 2]\n'
    level = effect(tmp_path, 'kind = "dissolve"; when = "gate"', SPAWN + gate)
    id = level.of_kind("door")[0].id
    shares = [(frame_of(level, Snapshot(openness=((id, n),))).ids > 0).mean() for n in (0, 0.5, 1)]
    assert shares[0] > 0.8 > shares[1] > 0.1 and shares[2] == 0


def test_sway_is_a_function_of_the_tick(tmp_path):
    level = effect(tmp_path, 'kind = "sway"; amount = 5; period = 2')
    with gl.Renderer(level, SIZE, "classic") as renderer:
        first, half, again = (renderer.draw(Snapshot(n), AT_WALL).depth for n in (0, 64, 128))
        assert renderer.splats_move
    np.testing.assert_array_equal(first, again)
    assert np.abs(first - half)[:10, 40:90].max() > 0.1 > np.abs(first - half)[-2:, 50:80].max()


def test_the_example_program_lights_the_floor_about_a_player(tmp_path):
    level, above = level_with(tmp_path, yard()), gl.Camera((-3, 6, 0.1), (-3, 0, 0))
    world = gl.World(level)
    world.join("ada")
    digest, plain = world.digest(), frame_of(level, world, above).image.astype(int)
    lit = frame_of(level, world, above, splat_program=ROOT / "examples" / "splat_lantern.py").image
    assert lit[36, 72, 1] >= plain[36, 72, 1] > 2 * lit[10, 40, 1] and world.digest() == digest


def throws(splats, world):
    splats.color[:] = 0
    world.changed("nothing")


def gives_nan(splats, world):
    splats.position[0] = np.nan


@pytest.mark.parametrize(
    "program, cause", [(throws, r"line \d+: .*'nothing'"), (gives_nan, "not finite")]
)
def test_a_program_that_fails_is_turned_off_with_one_message(tmp_path, program, cause):
    level = level_with(tmp_path, yard())
    with gl.Renderer(level, SIZE, "classic", splat_program=program) as renderer:
        for _ in range(2):
            assert shows(renderer.draw(gl.World(level), AT_WALL).image[MIDDLE], WALL)
    assert len(renderer.warnings) == 1 and re.search(cause, renderer.warnings[0])


@pytest.mark.parametrize("text, cause", [("x = 1", "defines no program"), ("\ndef (", "line 2")])
def test_a_faulty_program_file_is_refused(tmp_path, text, cause):
    (tmp_path / "p.py").write_text(text)
    with pytest.raises(gl.GreylightError, match=cause):
        gl.Renderer(level_with(tmp_path, yard()), SIZE, splat_program=tmp_path / "p.py")


@pytest.mark.parametrize(
    "options, look", [({"look": "dream"}, "classic"), ({"upscale": True}, "neural")]
)
def test_what_cannot_draw_splats_says_so_and_falls_back(tmp_path, options, look):
    level = level_with(tmp_path, yard())
    with gl.Renderer(level, SIZE, **options) as renderer:
        frame = renderer.draw(gl.World(level), AT_WALL)
    assert frame.look == look and shows(frame.image[MIDDLE], WALL)
    assert len(renderer.warnings) == 1 and "splats" in renderer.warnings[0]
