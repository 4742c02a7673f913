"""Super-resolution, and a user's own model, under the five laws."""

import os
import subprocess
import sys
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import onnx_files
import pytest
from scenes import IN_HALL, IN_VAULT, hall_and_vault, pose, shoot

import greylight as gl
from greylight.level.generator import generate
from greylight.level.levelfile import level_from_text
from greylight.looks.upscale import upscaler
from greylight.looks.upscale.upscaler import Upscaler, enlarged
from greylight.metrics.oklab import moves
from greylight.metrics.psnr import psnr
from greylight.models.network import SHIPPED
from greylight.scene.snapshot import Snapshot
from greylight.train.upscale.pairs import draw_pairs, lanczos
from greylight.train.views import random_cameras

LEVEL, SIZE = hall_and_vault(), (192, 108)
BUFFERS = (
    "image", "radiance", "depth", "normal", "motion", "albedo", "roughness", "metallic", "classes",
    "ids", "protected", "hud", "indirect",
)  # fmt: skip


@pytest.fixture(scope="module")
def pairs():
    """Of a level that it never saw, in materials of another seed than those that it learnt on."""
    level = replace(generate(11, glossy=True), seed=LEVEL.seed)
    cameras = islice(random_cameras(level, np.random.default_rng(11)), 3)
    return list(draw_pairs(level, "neon-rain", [(Snapshot(), c, (640, 360)) for c in cameras]))


def test_the_network_beats_lanczos_and_the_same_path_without_it(pairs):
    network = Upscaler()

    def score(enlarge):
        return np.mean([psnr(enlarge(pair), pair.truth) for pair in pairs])

    floor = score(lambda p: lanczos(p.image))
    guided = score(lambda p: network.enlarge_toned(p.image, p.tones, p.fine))
    assert guided > floor + 1.5
    assert guided > score(lambda p: enlarged(p.image, p.tones, p.fine, np.zeros_like)) + 0.5
    assert score(lambda p: network.enlarge_toned(p.image, p.plain_tones)) > floor


def test_strips_give_what_the_whole_frame_does(pairs, monkeypatch):
    given = pairs[0].image, pairs[0].tones, pairs[0].fine
    monkeypatch.setattr(upscaler, "STRIP_PIXELS", 1)
    strips = Upscaler().enlarge_toned(*given)
    monkeypatch.setattr(upscaler, "FEWEST_ROWS", 1000)
    assert psnr(strips, Upscaler().enlarge_toned(*given)) > 80


@pytest.mark.parametrize("size", [(1, 1), (37, 53)])
def test_another_engines_buffers_may_be_odd_and_full_of_holes(size):
    image = np.full((*size, 3), (0.2, 0.5, 0.7))
    depth, normal = np.full(size, np.inf), np.full((*size, 3), np.nan)
    made = Upscaler().enlarge(image, depth, normal, None)
    assert made.shape == (2 * size[0], 2 * size[1], 3) and made.dtype == np.float32
    assert np.abs(made - image[0, 0]).max() < 0.03
    assert (
        Upscaler().enlarge((image * 255).astype(np.uint8), depth, normal, normal).dtype == "uint8"
    )
    with pytest.raises(gl.GreylightError, match="The normal has shape"):
        Upscaler().enlarge(image, depth, depth, None)


def test_a_view_is_the_same_live_after_looking_away_and_after_a_reload(tmp_path):
    world, deadline = gl.World(LEVEL), time.monotonic() + 120
    shoot(world, (5, 0, 4), (5, 1.6, 6))
    world.save(tmp_path / "a.save")
    digest = world.digest()
    with gl.Renderer(LEVEL, SIZE, style="neon-rain", upscale=True) as renderer:
        renderer.draw(world, IN_VAULT, wait=False)
        while (live := renderer.draw(world, IN_HALL, wait=False)).settled < 1:
            assert time.monotonic() < deadline
            time.sleep(0.05)
    with gl.Renderer(LEVEL, SIZE, style="neon-rain", upscale=True) as fresh:
        again = fresh.draw(gl.World.load(tmp_path / "a.save", LEVEL), IN_HALL)
    assert np.array_equal(live.image, again.image) and world.digest() == digest


def test_opengl_draws_the_same_picture(tmp_path):
    script = (
        "import numpy, greylight as gl\nfrom scenes import *\n"
        f"renderer = gl.Renderer(level := hall_and_vault(), {SIZE}, upscale=True)\n"
        f"numpy.save({str(tmp_path / 'a.npy')!r}, renderer.draw(gl.World(level), IN_HALL).image)"
    )
    more = {"PYTHONPATH": str(Path(__file__).parents[1]), "GREYLIGHT_BACKEND": "OpenGL"}
    result = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | more, capture_output=True, check=False
    )
    if b"No graphics adapter" in result.stderr or b"could not be opened" in result.stderr:
        pytest.skip("needs an OpenGL adapter")
    assert result.returncode == 0, result.stderr
    with gl.Renderer(LEVEL, SIZE, upscale=True) as ours:
        assert psnr(ours.draw(gl.World(LEVEL), IN_HALL).image, np.load(tmp_path / "a.npy")) > 42


def test_what_is_gone_leaves_no_outline_and_a_bullet_mark_shows():
    room = (
        "room = [{outline=[[0,0],[10,0],[10,10],[0,10]], ceiling=4, sky=true}]\n"
        "entity = [{kind='lamp', at=[1,3.5,1]}, {kind='spawn', at=[5,0,9]}, %s]"
    )
    things = "{kind='prop', at=[4,0.5,5], health=1}, {kind='key', at=[5,1.5,7.5]}"
    level, bare = (level_from_text(room % text, "yard") for text in (things, ""))
    camera, images = gl.Camera((5, 2.5, 9.5), (5, 0.5, 4)), []
    gone = frozenset(entity.id for kind in ("prop", "key") for entity in level.of_kind(kind))
    for place, snapshot in ((level, Snapshot(gone=gone)), (bare, Snapshot())):
        with gl.Renderer(place, SIZE, style="plain", upscale=True) as renderer:
            renderer.draw(Snapshot(), camera)
            images.append(renderer.draw(snapshot, camera).image)
    assert np.abs(np.subtract(*images, dtype=int)).max() <= 4  # each level has its own exposure

    world, camera = gl.World(LEVEL), gl.Camera((5, 1.6, 4.8), (5, 1.6, 6), fov=50)
    with gl.Renderer(LEVEL, SIZE, style="neon-rain", upscale=True) as renderer:
        clean = renderer.draw(world, camera).image
        shoot(world, (5, 0, 4), (5, 1.6, 6))
        assert renderer.draw(world, camera).image[54, 96].sum() < 0.5 * clean[54, 96].sum()


def test_a_broken_lamp_is_as_dark_as_at_full_size():
    """Its body is among the tones, which must not light it up again."""
    world, camera, images = gl.World(LEVEL), gl.Camera((3.5, 1.9, 3), (5, 2.2, 3), fov=50), []
    shoot(world, (3, 0, 3), (5, 2.2, 3))
    for upscale in (False, True):
        with gl.Renderer(LEVEL, SIZE, style="plain", upscale=upscale) as renderer:
            assert renderer.draw(Snapshot(), camera).image[54, 96, 0] > 200
            images.append(renderer.draw(world, camera).image)
    assert images[1][..., 0].max() < images[0][..., 0].max() + 16 < 100


@pytest.fixture(params=["upscale", "model", "enlarging model"])
def finish(request, tmp_path):
    if request.param == "upscale":
        return {"upscale": True}
    path = tmp_path / "own.onnx"
    enlarges = request.param == "enlarging model"
    return {"model": onnx_files.repeating(path, 5) if enlarges else onnx_files.negative(path)}


def company():
    """`IN_HALL` shows the key, and a player who is not Ada."""
    ada, other = pose(0, (1.0, 0.0, 3.0)), pose(1, (4.0, 0.0, 2.0))
    return Snapshot(players=(ada, other)), ada.name


def test_protected_things_and_the_hud_keep_their_full_size_classic_pixels(finish):
    snapshot, name = company()
    with gl.Renderer(LEVEL, SIZE, "classic", "neon-rain", **finish) as renderer:
        classic = renderer.draw(snapshot, IN_HALL, player=name)
        renderer.look = "neural"
        frame = renderer.draw(snapshot, IN_HALL, player=name)
        renderer.draw(snapshot, IN_VAULT)
        assert np.array_equal(renderer.draw(snapshot, IN_HALL, player=name).image, frame.image)
        renderer.look = "classic"
        assert np.array_equal(renderer.draw(snapshot, IN_HALL, player=name).image, classic.image)
        assert frame.look == "neural" and renderer.warnings == []
    assert {9, 10} <= set(np.unique(classic.classes[classic.protected]))
    keep = classic.protected | classic.hud
    assert np.array_equal(frame.image[keep], classic.image[keep])
    assert (frame.image != classic.image).any(2)[~keep].mean() > 0.9
    for buffer in BUFFERS:  # after it has closed
        assert getattr(frame, buffer).shape == getattr(classic, buffer).shape
    for buffer in ("protected", "hud", "ids", "depth"):
        assert np.array_equal(getattr(frame, buffer), getattr(classic, buffer))


def test_a_styles_limits_and_masks_hold(finish, tmp_path):
    style = tmp_path / "held.toml"
    style.write_text(
        'format = 1\nbase = "clay"\nexposure = 3\n'
        '[limits]\nlightness = 0.05\nprotected_classes = ["floor"]\n'
    )
    with gl.Renderer(LEVEL, SIZE, style=style, **finish) as renderer:
        frame = renderer.draw(Snapshot(), IN_HALL)
        renderer.look = "classic"
        classic = renderer.draw(Snapshot(), IN_HALL)
    floor = classic.classes == 1
    assert floor.any() and frame.protected[floor].all()
    assert np.array_equal(frame.image[floor], classic.image[floor])
    assert 0.04 < moves(frame.image, classic.image)[0].max() <= 0.05


def test_a_model_paints_the_picture_without_its_hud(tmp_path):
    snapshot, name = company()
    frames = []
    for model in (None, onnx_files.negative(tmp_path / "own.onnx")):
        with gl.Renderer(LEVEL, SIZE, style="clay", model=model) as renderer:
            frames.append(renderer.draw(snapshot, IN_HALL, player=name))
    free = ~(frames[0].protected | frames[0].hud)
    assert np.array_equal(frames[1].image[free], 255 - frames[0].image[free])


@pytest.mark.parametrize("fault", ["cut short", "another network", "missing model"])
def test_a_bad_model_falls_back_to_the_full_size_picture_with_one_message(tmp_path, fault):
    path, finish = tmp_path / "upscale.onnx", {"upscale": True, "models": tmp_path}
    if fault == "missing model":
        finish = {"model": path}
    elif fault == "cut short":
        path.write_bytes((SHIPPED / path.name).read_bytes()[:999])
    else:
        onnx_files.negative(path)
    drawn = []
    for more in ({}, finish):
        with gl.Renderer(LEVEL, SIZE, "classic", "clay", **more) as renderer:
            renderer.draw(Snapshot(), replace(IN_HALL, fov=80))
            assert renderer.warnings == []  # classic loads no model
            renderer.look = "neural"
            drawn.append(renderer.draw(Snapshot(), IN_HALL))
            renderer.draw(Snapshot(), IN_HALL)
    (warning,) = renderer.warnings
    assert str(path) in warning
    assert np.array_equal(drawn[0].image, drawn[1].image)
    assert np.array_equal(drawn[0].motion, drawn[1].motion) and drawn[1].motion.any()


def test_an_odd_size_is_drawn_in_full():
    def images(size):
        for finish in ({}, {"upscale": True}):
            with gl.Renderer(LEVEL, size, style="clay", **finish) as renderer:
                yield renderer.draw(Snapshot(), IN_HALL).image

    assert 25 < psnr(*images(SIZE)) < 60
    assert np.array_equal(*images((193, 108)))


def test_a_held_frame_keeps_its_buffers_through_an_edit():
    with gl.Renderer(LEVEL, SIZE, style="clay", upscale=True) as renderer:
        wanted, held = renderer.draw(Snapshot(), IN_HALL).depth, renderer.draw(Snapshot(), IN_HALL)
        renderer.relevel(generate(3))
        renderer.draw(Snapshot(), IN_HALL)
        assert np.array_equal(held.depth, wanted)


@pytest.mark.parametrize("bad", [{"upscale": 2}, {"model": 3}, {"upscale": True, "model": "a"}])
def test_bad_arguments_are_refused(bad):
    with pytest.raises(gl.GreylightError, match=r"upscale|model"):
        gl.Renderer(LEVEL, SIZE, **bad)
