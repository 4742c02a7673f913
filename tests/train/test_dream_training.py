"""Recording in ViZDoom and from a replay, and training on what was recorded."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from scenes import IN_HALL, draw, hall_and_vault

import greylight as gl
from greylight.capture.shard import Shard, shard_paths
from greylight.looks.dream.inputs import Design
from greylight.looks.dream.model import DreamModel
from greylight.metrics.ssim import ssim

torch = pytest.importorskip("torch", reason="needs the train extra")
pytest.importorskip("vizdoom", reason="needs the train extra")

from greylight.train.dream import training  # noqa: E402
from greylight.train.dream.dynamics import train_dynamics  # noqa: E402
from greylight.train.dream.recording import record_arenas  # noqa: E402
from greylight.train.dream.rollout import Episode, Rollout, batched  # noqa: E402

SEEDS, FRAMES = range(3_000_000, 3_000_002), 90  # maps that the shipped weights never saw
RECIPE = training.Recipe(Design(context=2, widths=(16, 16)), steps=4, batch=2)


def quietly(*_):
    pass


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    assert record_arenas(folder, SEEDS, FRAMES, 1, quietly, pytest.fail) == 2
    return folder


def train(data, out, recipe=RECIPE, progress=quietly, warn=quietly):
    return training.train_dream(data, out, recipe, progress, warn, "cpu")


def test_the_agent_explores_and_fights_among_opponents(data):
    moments = [s.moment(n) for s in map(Shard, shard_paths(data)) for n in range(FRAMES)]
    assert np.ptp([m.eye for m in moments[:FRAMES]], axis=0).max() > 3
    assert any(m.action.fire for m in moments) and np.ptp([m.yaw for m in moments]) > 180
    assert any(not player.alive for m in moments for player in m.snapshot.players)


def test_the_shipped_dream_follows_vizdoom_on_new_maps_and_beats_its_guess_from_history(data):
    model, ours, held = DreamModel(None), [], []
    for episode in (Episode(Shard(path)) for path in shard_paths(data)):
        rollout = Rollout(episode, model.design, 0)
        for number in range(1, FRAMES, 2):
            rollout.remember(picture := model.paint(rollout.inputs(episode.shard.moment(number))))
            ours.append(ssim(picture[..., :3], episode.truth(number)))
            held.append(ssim(episode.truth(number - 1), episode.truth(number)))
    assert np.mean(ours) > 0.85 and np.mean(ours) > np.mean(held) + 0.15


def test_recording_again_makes_only_what_is_damaged_and_makes_it_the_same(data, tmp_path):
    shutil.copytree(data, tmp_path, dirs_exist_ok=True)
    path, warnings = shard_paths(tmp_path)[0], []
    whole = path.read_bytes()
    path.write_bytes(whole[:5000] + b"oops" + whole[5004:])
    assert record_arenas(tmp_path, SEEDS, FRAMES, 1, quietly, warnings.append) == 1
    assert path.read_bytes() == whole and path.with_suffix(".damaged-0").exists()
    assert len(warnings) == 1 and "frames/000000.png" in warnings[0]


@pytest.mark.parametrize("conditioning", ["world", "columns", "frames"])
def test_the_written_graph_paints_what_the_checkpoint_does(conditioning, data, tmp_path):
    recipe = replace(RECIPE, design=Design(conditioning, 2, (16, 16)))
    assert train(data, tmp_path, recipe).step == 4
    assert all((tmp_path / n).exists() for n in ("samples.png", "curves.csv", "curves.svg"))
    graph = DreamModel(tmp_path, any_kind=True)
    run = training.Run(graph.design, torch.device("cpu"), tmp_path / "checkpoint.pt")
    rollout = Rollout(episode := Episode(Shard(shard_paths(data)[1])), graph.design, 0)
    for number in range(0, FRAMES, 30):
        given = rollout.inputs(episode.shard.moment(number))
        rollout.remember(picture := graph.paint(given))
        with torch.no_grad():
            assert np.abs(run.model(*batched([given], "cpu"))[0].numpy() - picture).max() < 0.02
    with gl.Renderer(hall_and_vault(), (64, 36), "dream", "dungeon", tmp_path) as renderer:
        look = renderer.draw(gl.World(hall_and_vault()), IN_HALL).look
    wanted = ("dream", "has not learnt") if conditioning == "world" else ("classic", "comparison")
    assert look == wanted[0] and wanted[1] in renderer.warnings[0]


def test_training_learns_and_an_interrupted_run_goes_on(data, tmp_path):
    shutil.copy(shard_paths(data)[0], tmp_path)
    (tmp_path / "torn.zip").write_bytes(b"PK\x03\x04")
    out, warnings, steps = tmp_path / "out", [], []
    first = train(tmp_path, out, replace(RECIPE, steps=1), warn=warnings.append)
    assert "torn.zip" in warnings[0]

    def cut_off(stage, done, _total):
        if stage == "Training" and (steps.append(done) or done == 7):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stop:
        train(tmp_path, out, replace(RECIPE, steps=70), cut_off, warnings.append)
    assert "step 7, which is saved" in stop.value.__notes__[0]
    last = train(tmp_path, out, replace(RECIPE, steps=70), cut_off, warnings.append)
    assert steps == list(range(2, 71)) and last.psnr > first.psnr + 2
    assert draw(hall_and_vault(), IN_HALL, "dream", models=out).image.std() > 2


def test_a_finished_run_says_so_and_claims_no_theme_that_it_has_not_learnt(data, tmp_path):
    (first, second), warnings = shard_paths(data), []
    shutil.copy(first, tmp_path)
    train(tmp_path, tmp_path / "out", replace(RECIPE, steps=1))
    shutil.copy(second, tmp_path)
    train(tmp_path, tmp_path / "out", replace(RECIPE, steps=1), warn=warnings.append)
    assert "raise --steps" in warnings[-1]
    assert DreamModel(tmp_path / "out").design.themes == (Shard(first).header.theme,)


def test_ctrl_c_stops_every_recording_process_and_leaves_no_part_of_a_shard(tmp_path):
    options = ["--out", tmp_path, "--maps", "4", "--jobs", "2", "--frames", "100000"]
    command = [sys.executable, "-m", "greylight", "record", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            while sum(path.stat().st_size > 0 for path in tmp_path.iterdir()) < 2:
                assert process.poll() is None
                time.sleep(0.1)
            os.killpg(process.pid, signal.SIGINT)
            assert b"Traceback" not in process.communicate(timeout=60)[1]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert not list(tmp_path.iterdir())


def test_a_checkpoint_that_does_not_fit_is_refused_and_kept(data, tmp_path):
    train(data, tmp_path, replace(RECIPE, steps=1))
    path = tmp_path / "checkpoint.pt"
    whole = path.read_bytes()
    with pytest.raises(gl.GreylightError, match="trained with context 2, and this run has 3"):
        train(data, tmp_path, replace(RECIPE, design=Design(context=3, widths=(16, 16))))
    assert path.read_bytes() == whole
    path.write_bytes(whole[:-100])
    with pytest.raises(gl.GreylightError, match=r"checkpoint\.pt: is damaged"):
        train(data, tmp_path)


def test_a_checkpoint_that_calls_its_network_model_still_resumes(tmp_path):
    given = RECIPE.design, torch.device("cpu"), tmp_path / "checkpoint.pt"
    state = training.Run(*given).state() | {"step": 5}
    state["model"] = weights = state.pop("network")
    torch.save(state, given[2])
    run = training.Run(*given)
    assert run.step == 5
    torch.testing.assert_close(run.model.state_dict(), weights)


def test_the_dynamics_learn_more_than_to_keep_going(data, tmp_path):
    learned, held = train_dynamics(data, tmp_path, 200, 0, quietly, quietly)
    assert learned < 0.8 * held and (tmp_path / "dynamics.onnx").exists()
