"""Whole runs of splat training, on photographs and on a level."""

import json
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import posed_photos as made
import pytest
import torch
from clouds import random_splats
from slow_splats import slow_render
from typer.testing import CliRunner

import greylight as gl
from greylight.cli import app
from greylight.errors import GreylightError
from greylight.metrics.psnr import psnr
from greylight.splats.files import read_splats, write_splats
from greylight.train.splats import cloud as c
from greylight.train.splats.cloud import Cloud
from greylight.train.splats.config import Config, read_config
from greylight.train.splats.filming import LevelSource, view_numbers
from greylight.train.splats.fitters import fitter_for
from greylight.train.splats.growth import regrown
from greylight.train.splats.photos.album import PhotoSource, read_poses
from greylight.train.splats.raster.fitter import CpuFitter
from greylight.train.splats.schedule import lesson_at
from greylight.train.splats.standpoints import APART_M
from greylight.train.splats.training import train_splats
from greylight.train.splats.views import Pinhole, View

PYTHON = sys.executable, "-X", "importtime", "-m", "greylight"
ROOMS = """
format = 1
style = "clay"
room = [
  { outline = [[20, 0], [25, 0], [25, 5], [20, 5]], floor = 1, ceiling = 4, sky = true },
  { outline = [[25, 1], [29, 1], [29, 4], [25, 4]], floor = 1, ceiling = 4 },
]
entity = [
  { kind = "spawn", at = [22, 1, 2] },
  { kind = "door", at = [25.2, 2.5, 2.5], size = [0.2, 3, 3] },
  { kind = "lamp", at = [27, 3.5, 2.5], color = "#ff8040" },
]
"""


def quiet(*_):
    pass


@pytest.fixture
def photos(tmp_path):
    return made.write_colmap(tmp_path / "photos", binary=True)


def trained(photos, out, progress=quiet, **settings):
    source = PhotoSource(read_poses(photos, quiet))
    return train_splats(source, out, Config(**{"splats": 1500, **settings}), progress, quiet)


def stopping_after(calls, stage):
    left = [calls]

    def progress(now, _):
        left[0] -= now == stage
        if left[0] < 0:
            raise KeyboardInterrupt

    return progress


def test_the_command_learns_photographs_without_torch(photos, tmp_path):
    out, config = tmp_path / "floor.ply", tmp_path / "config.toml"
    config.write_text("minutes = 5\nsplats = 1500\n")
    words = ["splat", "train", photos, "--out", out, "--config", config, "--steps", "300"]
    done = subprocess.run([*PYTHON, *words, "--device", "cpu"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    assert " numba\n" in done.stderr and " torch\n" not in done.stderr
    folder, splats = tmp_path / "floor.ply.training", read_splats(out).splats
    report = json.loads((folder / "report.json").read_text())
    assert sorted(path.name for path in folder.iterdir()) == ["held-out.png", "report.json"]
    assert f"{report['held_out_db']:.2f} dB" in done.stdout and report["steps"] == 300
    assert report["held_out_db"] > report["start_db"] + 5
    assert report["start_splats"] < len(splats) <= 1500 and not splats.harmonics.size
    camera = made.cameras()[0]
    shown = CpuFitter(Cloud.of(splats)).picture(camera)[..., :3].clip(0, 1)
    assert psnr(shown, made.photograph(camera) / 255) == pytest.approx(
        report["each_db"][0], abs=0.1
    )


def test_a_stopped_run_goes_on_to_the_same_file(photos, tmp_path):
    trained(photos, tmp_path / "whole.ply", steps=60)
    with pytest.raises(KeyboardInterrupt):
        trained(photos, tmp_path / "parts.ply", stopping_after(25, "Training"), steps=60)
    with pytest.raises(GreylightError, match="differs in its degree"):
        trained(photos, tmp_path / "parts.ply", steps=60, degree=0)
    stages = []
    trained(photos, tmp_path / "parts.ply", lambda stage, _: stages.append(stage), steps=60)
    assert stages.count("Training") == 35
    assert (tmp_path / "parts.ply").read_bytes() == (tmp_path / "whole.ply").read_bytes()


def test_a_damaged_checkpoint_or_changed_source_is_refused(photos, tmp_path):
    out = tmp_path / "a.ply"
    with pytest.raises(KeyboardInterrupt):
        trained(photos, out, stopping_after(2, "Training"), steps=9)
    checkpoint = tmp_path / "a.ply.training/checkpoint.npz"
    checkpoint.write_bytes(checkpoint.read_bytes()[:999])
    with pytest.raises(GreylightError, match=r"checkpoint\.npz: is damaged"):
        trained(photos, out, steps=9)
    (photos / "images/shot 1.png").write_bytes((photos / "images/shot 2.png").read_bytes())
    with pytest.raises(GreylightError, match="differs in its source"):
        trained(photos, out, steps=9)


def test_the_time_is_kept_to(photos, tmp_path, monkeypatch):
    now = [1.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    report = trained(photos, tmp_path / "a.ply", lambda *_: now.insert(0, now[0] + 1), minutes=1)
    assert 55 < report.seconds <= 60 and report.steps > 40


def test_a_run_of_steps_draws_no_more_views_than_memory_is_allowed_for(tmp_path):
    def taught(size):
        return len(list(view_numbers(Config(steps=1, size=size), 0, tmp_path, quiet)))

    assert (taught((640, 360)), taught((3840, 2160))) == (600, 72)


def test_a_level_keeps_its_place_and_gets_solid_floors_and_a_sky(tmp_path):
    (tmp_path / "rooms.toml").write_text(ROOMS)
    source, out = (
        LevelSource(gl.load_level(tmp_path / "rooms.toml"), None, quiet),
        tmp_path / "a.ply",
    )
    config = Config(steps=400, splats=6000, size=(64, 40), views=60, held_out=4)
    with pytest.raises(KeyboardInterrupt):
        train_splats(source, out, config, stopping_after(30, "Drawing views"), quiet)
    footage = source.footage(config, tmp_path / "a.ply.training/views", quiet)
    taught, held = (
        [view.camera.eye for view in views] for views in (footage.taught, footage.held_out)
    )
    assert np.linalg.norm(np.array(taught)[:, None] - held, axis=2).min() > APART_M

    report = train_splats(source, out, config, quiet, quiet)
    assert report.views == 60 and report.held_out_db > max(report.start_db + 3, 26)
    splats = read_splats(out).splats
    assert splats.harmonics.shape[1] == 8  # as many as 60 views can tell
    floor = CpuFitter(Cloud.of(splats[np.abs(splats.positions[:, 1] - 1) < 0.1]))
    for x in (22.5, 27):  # the second is behind the door
        down = Pinhole.of(gl.Camera((x, 2.6, 2.5), (x, 0, 2.5), 70), (32, 32))
        assert np.percentile(floor.picture(down)[..., 3], 2) > 0.7
    up = Pinhole.of(gl.Camera((22.5, 2.6, 2.5), (21.5, 4, 2.5), 40), (32, 32))
    assert CpuFitter(Cloud.of(splats)).picture(up)[..., 3].mean() > 0.9


def test_growth_drops_the_useless_and_splits_the_most_blamed_along_its_length():
    splats = random_splats(6)
    splats.opacities[0], splats.scales[3] = 0.005, (0.01, 0.3, 0.02)
    cloud = Cloud.of(splats)
    cloud.tallies[:] = [(9, 9), (0, 0), (9, 1), (9, 5), (9, 2), (9, 1)]
    grown = regrown(cloud, 5, has_seen_all=True).splats(0)
    assert np.array_equal(grown.colors, splats.colors[[2, 3, 3, 4, 5]])
    assert np.allclose(
        grown.positions[2] - grown.positions[1], 0.36 * splats.axes[3, :, 1], atol=1e-5
    )
    assert len(regrown(cloud, 5, has_seen_all=False).values) == 5


def rasterization(
    *, means, quats, scales, opacities, colors, viewmats, Ks, width, height, near_plane, eps2d
):
    """A stand-in for gsplat's, for one camera and colours of any number of channels."""
    assert viewmats.shape == (1, 4, 4) and Ks.shape == (1, 3, 3) and eps2d == 0.3
    assert opacities.shape == (len(means),)
    turn, shift, inner = viewmats[0, :3, :3].numpy(), viewmats[0, :3, 3].numpy(), Ks[0].numpy()
    lens = -turn.T @ shift, turn, inner[[0, 1], [0, 1]], inner[:2, 2], (width, height), near_plane
    none = colors.new_zeros(len(means), 0, colors.shape[1])
    lifted = slow_render(means, scales, quats, opacities, colors + 1, none, *lens)[
        None
    ]  # unclamped
    return lifted[..., :-1] - lifted[..., -1:], lifted[..., -1:], {}


def test_the_gsplat_fitter_takes_the_same_steps(monkeypatch):
    monkeypatch.setitem(sys.modules, "gsplat", SimpleNamespace(rasterization=rasterization))
    monkeypatch.setattr("greylight.train.splats.fitters.find_spec", lambda name: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    splats, camera = random_splats(60, 3), made.cameras()[0]
    start = Cloud.of(splats, leashed=True)
    start.leashes[:, 3] *= 0.38 * (np.arange(60) % 2)
    ours = CpuFitter(start.taken(np.arange(60)))
    theirs = fitter_for("auto")(start, "cpu")
    for step, camera in enumerate(made.cameras(3)):
        view = View(camera, np.dstack([made.photograph(camera), np.full((48, 64), 255, np.uint8)]))
        for fitter in (ours, theirs):
            fitter.step(view, lesson_at(Config(), step, 0.0))
    assert theirs.name == "cuda" and psnr(theirs.picture(camera), ours.picture(camera)) > 50
    for name in ("values", "harmonics", "moments"):
        a, b, was = (getattr(cloud, name) for cloud in (ours.cloud, theirs.cloud, start))
        assert np.linalg.norm(a - b) < 0.03 * np.linalg.norm(a - was), name
    assert np.allclose(theirs.cloud.tallies[:, c.SHOWN], ours.cloud.tallies[:, c.SHOWN], atol=0.2)
    assert np.corrcoef(*(f.cloud.tallies[:, c.BLAMED] for f in (ours, theirs)))[0, 1] > 0.98


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "give --out"),
        ("--out a.obj", "cannot be written as this"),
        ("--out a.ply --minutes 0", "--minutes"),
        ("--out a.ply --minutes nan", "--minutes"),
        ("--out a.ply --minutes 1 --steps 9", "Give one"),
        ("--out a.ply --splats 3", "--splats"),
        ("--out a.ply --style clay", "applies to a level"),
        ("--out a.ply --up w", "not an axis"),
        ("--out a.ply --device cuda", "give --device cpu"),
    ],
)
def test_bad_options_are_refused(words, message, photos, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    error = CliRunner().invoke(app, ["splat", "train", str(photos), *words.split()]).exception
    assert isinstance(error, GreylightError) and message in str(error)


def test_the_starting_points_are_not_overwritten(tmp_path):
    points, top = tmp_path / "points.ply", made.write_transforms(tmp_path) / "transforms.json"
    write_splats(random_splats(99), points)
    top.write_text(json.dumps(json.loads(top.read_text()) | {"ply_file_path": "points.ply"}))
    with pytest.raises(GreylightError, match="never overwritten"):
        trained(top, tmp_path / "missing/../points.ply", steps=1)
    assert trained(top, tmp_path / "other.ply", steps=1).start_splats == 99


def test_a_config_names_a_misspelt_key(tmp_path):
    (tmp_path / "a.toml").write_text("[rates]\npositon = 0.1\n")
    with pytest.raises(GreylightError, match=r"a\.toml:2.*'position'"):
        read_config(tmp_path / "a.toml", {})


def test_settings_of_the_first_format_open():
    config = read_config(Path(__file__).parents[1] / "fixtures" / "splat-training-1.toml", {})
    assert (config.steps, config.size, config.held_out) == (50, (96, 54), 4)
    assert (config.rates.position, config.growth.rounds) == (0.02, 2)
