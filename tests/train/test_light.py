import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from scenes import IN_HALL, SIZE, closed_box, draw, hall_and_vault, level_of

import greylight as gl
from greylight.looks.features import NORMAL_RIGHT, RANGE, ROUGHNESS
from greylight.looks.neural import hints_alone
from greylight.looks.studio import Studio
from greylight.scene.snapshot import Snapshot
from greylight.scene.style import Style
from greylight.train.examples import examples_path
from greylight.train.truth import trace_truth

torch = pytest.importorskip("torch", reason="needs the train extra")

from greylight.train import batches, light, stacks, supply  # noqa: E402


def test_the_path_tracer_finds_a_glowing_boxs_known_radiance():
    studio = Studio(level_of(*closed_box(2, color=(0.5,) * 3, emissive=(1, 1, 1))), SIZE)
    look, camera = studio.neural_look(Style(), hints_alone), gl.Camera((0, 0, 1), (1, 1, -2))
    studio.draw(Snapshot(), camera, look)
    samples, _, now = look.last
    truth = trace_truth(look.source.stage, now, samples, camera.position, paths=32, seed=0)
    assert truth[:3].mean() == pytest.approx(2, rel=0.005)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("light")
    options = ["--out", str(folder), "--levels", "2", "--paths", "4", "--steps", "6"]
    command = [sys.executable, "-m", "greylight", "train", "light", *options]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return folder


def test_the_command_writes_weights_that_the_renderer_draws_with(trained):
    level = hall_and_vault()
    ours, shipped = (draw(level, IN_HALL, "neural", models=folder) for folder in (trained, None))
    assert not np.array_equal(ours.radiance, shipped.radiance)
    assert ours.radiance.mean() == pytest.approx(shipped.radiance.mean(), rel=0.2)


def test_a_run_that_is_cut_off_resumes_to_the_same_weights(trained, tmp_path):
    recipe, steps = light.Recipe(levels=2, paths=4, steps=6), []
    for name in ("whole", "cut"):
        shutil.copytree(trained / "examples", tmp_path / name / "examples")

    def cut_off(stage, done, _total):
        if (stage, done) == ("Training", 3):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        light.train_light(tmp_path / "cut", recipe, cut_off, "cpu")
    resumed = light.train_light(tmp_path / "cut", recipe, lambda *told: steps.append(told), "cpu")
    whole = light.train_light(tmp_path / "whole", recipe, lambda *_: None, "cpu")
    assert [done for stage, done, _ in steps if stage == "Training"] == [4, 5, 6]
    assert resumed.weights.read_bytes() == whole.weights.read_bytes()


@pytest.mark.parametrize("name", ["checkpoint-0.pt", "examples/level-00001-4.npz"])
def test_a_damaged_file_is_named(trained, tmp_path, name):
    shutil.copytree(trained, tmp_path / "run")
    (tmp_path / "run" / name).write_bytes(b"PK cut short")
    with pytest.raises(gl.GreylightError, match=name.split("/")[-1]):
        light.train_light(tmp_path / "run", light.Recipe(2, 4, 6), lambda *_: None)


def test_a_crop_mirrors_its_normals_and_shuffles_every_colour_alike():
    views = torch.zeros(2, 72, 128, stacks.CHANNELS, dtype=torch.float16)
    views[..., RANGE], views[..., ROUGHNESS] = torch.arange(128), torch.arange(72)[:, None]
    views[..., NORMAL_RIGHT] = 1
    views[..., :3] = views[..., stacks.TRUTH : stacks.TRUTH + 3] = torch.tensor([1, 2, 3])
    torch.manual_seed(0)
    batch = batches.as_batch(batches.Crops(views).varied(64))
    rightward = batch.features[:, NORMAL_RIGHT]
    assert torch.equal(batch.features[:, RANGE].diff(dim=2), rightward[..., 1:])
    assert (batch.features[:, ROUGHNESS].diff(dim=1) == 1).all()
    assert torch.equal(batch.features[:, :3], batch.target[:, :3])
    assert rightward.unique().tolist() == [-1, 1]
    assert len(batch.target[:, :3, 0, 0].unique(dim=0)) == 6


def test_processes_give_the_same_examples_and_pass_on_their_errors(trained, tmp_path, monkeypatch):
    folder = shutil.copytree(trained / "examples", tmp_path / "examples")
    read = partial(stacks.level_stacks, folder, 4)
    (folder / "level-00001-4.npz").write_bytes(b"PK cut short")
    monkeypatch.setattr(supply, "LEVELS_A_PROCESS", 1)
    monkeypatch.setattr(supply, "CORES", 2)
    kept = supply.Supply(partial(examples_path, folder, 4), pytest.fail, read, reads_slowly=True)
    levels = kept.levels(2, lambda *_: None, None)
    np.testing.assert_allclose(next(levels), read(0), rtol=2e-3, atol=1e-3)
    with pytest.raises(gl.GreylightError, match="level-00001-4"):
        next(levels)


def test_asking_for_cuda_without_any_is_refused_before_tracing(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(gl.GreylightError, match="--device cpu"):
        light.train_light(tmp_path, light.Recipe(2, 4, 6), lambda *_: None, "cuda")
    assert not list(tmp_path.iterdir())
