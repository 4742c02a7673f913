from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from splat_files import cloud

from greylight.pretrained import depth
from greylight.pretrained.settings import Weights
from greylight.splats.files import read_splats, write_splats


@pytest.fixture
def inputs(greylight):
    write_splats(cloud(), "a.ply")
    Image.new("RGB", (32, 24), "red").save("a.png")
    np.save("a.npy", np.full((24, 32), 2.0))


def test_convert_turns_scales_and_trims(greylight, inputs):
    result = greylight(
        "splat", "convert", "a.ply", "b.glb", "--up", "y", "--scale", 2, "--degree", 1
    )
    assert result.status == 0 and "100 splats" in result.out
    splats = read_splats("b.glb").splats
    assert splats.positions == pytest.approx(cloud().positions * [2, -2, -2])
    assert splats.harmonics.shape == (100, 3, 3)


@pytest.mark.parametrize("options", [("--depth", "a.npy", "--fov", 90), ("--model", "a/b")])
def test_lift_takes_a_map_or_a_model(greylight, inputs, monkeypatch, options):
    estimate = depth.Estimate(np.load("a.npy"), True, 90, Weights(name="a/b"))
    monkeypatch.setattr(depth, "estimate_depth", lambda _, name: {"a/b": estimate}[name])
    result = greylight("splat", "lift", "a.png", "--out", "b.ply", *options)
    assert result.status == 0 and "warning: no floor" in result.err
    assert read_splats("b.ply").splats.bounds[1] == pytest.approx([1.9375, 1.6 + 1.4375, -2])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("convert a.ply ./a.ply", "never overwritten"),
        ("convert a.ply new/../a.ply", "never overwritten"),
        ("convert a.ply b.sog", "End it in .ply, .spz, .glb"),
        ("convert a.ply b.spz --up w", "not an axis"),
        ("convert a.ply b.spz --scale 0", "above 0"),
        ("convert none.ply b.spz", "no such file"),
        ("lift a.npy --out b.ply --depth a.npy", "not a picture"),
        ("lift a.png --out b.ply --depth a.npy --model a/b", "Leave one out"),
        ("lift a.png --out a.png --depth a.npy", "End it in"),
    ],
)
def test_bad_input_writes_nothing(greylight, inputs, arguments, words):
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    result = greylight("splat", *arguments.split())
    assert result.status == 2 and words in result.err
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before
