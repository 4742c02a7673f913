"""`--upscale` and `--model`, and `train upscale`."""

import sys
from pathlib import Path

import numpy as np
import onnx_files
import pytest
from hosting import TWO_ROOMS
from PIL import Image

import greylight as gl
from greylight.capture.folder import Capture
from greylight.looks.upscale.upscaler import Upscaler

CAMERA, SIZE = gl.Camera((1, 1.5, 3), (5, 1, 1)), (96, 64)
STILL = "--size", "96x64", "--camera", "1,1.5,3", "--target", "5,1,1"


def drawn(renderer):
    with renderer:
        return renderer.draw(gl.World(gl.load_level(TWO_ROOMS)), CAMERA).image


def library(**finish):
    return drawn(gl.Renderer(gl.load_level(TWO_ROOMS), SIZE, **finish))


def test_render_writes_what_the_library_draws(greylight):
    model = onnx_files.negative("own.onnx")
    for flags in (("--out", "a.png", "--model", model), ("--out", "frames", "--upscale")):
        assert greylight("render", TWO_ROOMS, *STILL, *flags).status == 0
    with Image.open("a.png") as image:
        assert np.array_equal(image, 255 - library())
    (frame,) = Capture("frames")
    assert np.array_equal(frame.image, library(upscale=True))
    assert frame.normal.shape == frame.image.shape and (frame.image != library()).any()


@pytest.mark.parametrize(
    ("flags", "finish"),
    [((), {}), (("--upscale",), {"upscale": True}), (("--model", "a.onnx"), {"model": "a.onnx"})],
)
def test_play_draws_as_its_flags_say(greylight, monkeypatch, flags, finish):
    games = []
    monkeypatch.setattr(
        sys.modules["greylight.cli.play"], "serve", lambda game, *_: games.append(game)
    )
    onnx_files.negative("a.onnx")
    assert greylight("play", TWO_ROOMS, "--size", "96x64", *flags).status == 0
    image = drawn(games[0].open_renderer(gl.load_level(TWO_ROOMS)))
    assert np.array_equal(image, library(**finish))


@pytest.mark.parametrize("command", [("render", "--out", "a.png"), ("play", "--no-open")])
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--model", "words.onnx"), "words.onnx: its input x has shape [1, 77]"),
        (("--model", "none.onnx"), "none.onnx: no such file"),
        (("--model", "words.onnx", "--upscale"), "Give one"),
        (("--upscale", "--look", "classic"), "only to the neural look"),
        (("--upscale", "--size", "97x64"), "give even sides"),
    ],
)
def test_what_cannot_be_done_is_refused_in_one_line(greylight, command, flags, message):
    onnx_files.negative("words.onnx", (1, 77))
    result = greylight(*command, *flags)
    assert result.status == 2 and message in result.err and result.err.count("\n") == 1
    assert not Path("a.png").exists()


def test_render_never_overwrites_the_model(greylight):
    before = onnx_files.negative(Path("own.png")).read_bytes()
    assert greylight("render", "--out", "own.png", "--model", "own.png").status == 2
    assert Path("own.png").read_bytes() == before


def test_training_writes_weights_that_enlarge_better_than_the_first_ones(greylight, monkeypatch):
    pytest.importorskip("torch", reason="needs the train extra")
    from greylight.metrics.psnr import psnr
    from greylight.train.upscale import pairs

    monkeypatch.setattr(pairs, "SIZES", ((192, 108),) * 3)
    monkeypatch.setattr(pairs, "STYLES", ("plain",))
    scores = []
    for steps in (1, 120):
        result = greylight("train", "upscale", "--out", "run", "--levels", 2, "--steps", steps)
        assert result.status == 0 and "Over Lanczos" in result.out
        network, seen = Upscaler("run"), pairs.pairs_of_level(Path("run/examples"), 1)
        made = [psnr(network.enlarge_toned(p.image, p.tones, p.fine), p.truth) for p in seen]
        scores.append(np.mean(made))
    assert scores[1] > scores[0] + 0.3

    Path("run/examples/level-00001.npz").write_bytes(b"cut")
    result = greylight("train", "upscale", "--out", "run", "--levels", 2)
    assert result.status == 2 and "level-00001.npz: is damaged" in result.err
