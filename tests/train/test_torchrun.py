"""The trainers under `torchrun`: two gloo processes on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from PIL import Image

torch = pytest.importorskip("torch", reason="needs the train extra")
pytest.importorskip("vizdoom", reason="needs the train extra")

from train import ranks  # noqa: E402

from greylight.cli.cluster import is_one_of_many  # noqa: E402
from greylight.train.devices import reseed  # noqa: E402
from greylight.train.dream.recording import record_arenas  # noqa: E402
from greylight.train.fitting import fit  # noqa: E402

PATIENCE_S = 600
SHORT = "--steps 3 --batch 2"
COMMANDS = {
    "light": f"light --levels 2 --paths 2 {SHORT} --device cpu",
    "enhance": f"enhance --levels 2 --paths 2 {SHORT} --device cpu",
    "upscale": f"upscale --levels 2 {SHORT}",
    "materials": f"materials ../scans --distilling-steps 2 {SHORT} --device cpu",
    "dream": "dream ../data --steps 7 --batch 1 --device cpu",  # its codes move at the sixth
    "dynamics": "dynamics ../data --steps 3 --out out/dynamics",
}
ONLY_THE_LEADER_HAS_DATA = "dynamics own --out out/never"
ONLY_THE_LEADER_HAS_A_GPU = "light --levels 2 --paths 2 --device cuda --out out/never"


def torchrun(folder, *arguments):
    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    # torch would ask a name server about each of its own connections, only to log the answer.
    own = {"GLOO_SOCKET_IFNAME": loopback, "RES_OPTIONS": "attempts:0"}
    command = [sys.executable, Path(__file__).with_name("launcher.py"), *arguments]
    return subprocess.Popen(
        command, cwd=folder, env=os.environ | own, text=True,
        stdout=subprocess.PIPE, stderr=subprocess.PIPE,
    )  # fmt: skip


def finish(process):
    try:
        return process.communicate(timeout=PATIENCE_S)
    finally:
        process.terminate()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    record_arenas(folder / "data", range(1), 20, 1, lambda: None, pytest.fail)
    shutil.copytree(folder / "data", folder / "rank-0/own")
    (scan := folder / "scans/rock_grain").mkdir(parents=True)
    grain = np.random.default_rng(0).integers(100, 150, (256, 256, 3), np.uint8)
    for kind in ("albedo", "roughness", "normal"):
        Image.fromarray(grain).save(scan / f"{kind}.png")
    faulty = ONLY_THE_LEADER_HAS_DATA, ONLY_THE_LEADER_HAS_A_GPU
    process = torchrun(folder, ranks.__file__, *COMMANDS.values(), *faulty)
    out, err = finish(process)
    assert process.returncode == 0, err
    notes = [json.loads((folder / f"rank-{rank}.json").read_text()) for rank in (0, 1)]
    return SimpleNamespace(folder=folder, out=out, err=err, notes=notes)


def test_two_ranks_learn_what_one_process_does_from_both_their_batches(run, tmp_path):
    (alone, own_loss), (both, loss), steps = ranks.toy(), ranks.toy(), iter(range(99))

    def both_losses():
        first = loss()
        reseed(torch.device("cpu"), ranks.STAGE.seed, next(steps), 1)
        return (first + loss()) / 2

    fit(alone, own_loss, ranks.STAGE, tmp_path / "alone.pt", lambda *_: None)
    fit(both, both_losses, ranks.STAGE, tmp_path / "both.pt", lambda *_: None)
    first, second = (torch.tensor(notes["whole"][1]) for notes in run.notes)
    assert torch.equal(first, second)
    assert (first - ranks.weights(both)).abs().max() < 1e-5
    assert (first - ranks.weights(alone)).abs().max() > 1e-3


def test_a_signal_to_one_rank_stops_both_at_one_step_and_they_resume_exactly(run):
    for notes in run.notes:
        assert (notes["cut"][0], notes["resumed"][0]) == ([1, 2, 3, 4, 5], list(range(6, 13)))
        assert notes["resumed"][1] == notes["whole"][1]


@pytest.mark.parametrize("name", COMMANDS)
def test_ranks_see_other_batches_and_end_with_the_same_weights(run, name):
    first, second = (notes["stages"] for notes in run.notes)
    stages = [path for path in first if path.startswith(f"out/{name}/")]
    assert len(stages) == (2 if name == "materials" else 1)
    for path in stages:
        assert first[path]["gradient"] != second[path]["gradient"]
        assert first[path]["weights"] == second[path]["weights"]
    assert (run.folder / f"rank-0/out/{name}/{name}.onnx").exists()
    assert run.out.count(f"Wrote {Path('out', name, name)}.onnx") == 1


def test_only_the_leader_writes_and_it_tells_another_ranks_fault(run):
    assert not list((run.folder / "rank-1").iterdir())
    assert [notes["statuses"] for notes in run.notes] == [[0] * 6 + [2, 2], [0] * 8]
    assert run.err.count("no such folder") == run.err.count("On rank 1: own: no such folder") == 1


def test_another_ranks_fault_is_told_before_any_example_is_made(run):
    assert "On rank 1: torch" in run.err and not (run.folder / "rank-0/out/never").exists()


def test_a_schedulers_variables_alone_do_not_make_a_team(monkeypatch):
    monkeypatch.delenv("RANK", raising=False)
    for name, value in {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "1", "WORLD_SIZE": "2"}.items():
        monkeypatch.setenv(name, value)
    assert not is_one_of_many()
    monkeypatch.setenv("RANK", "0")
    assert is_one_of_many()


def test_ctrl_c_on_torchrun_saves_the_step_that_was_reached(run, tmp_path):
    flags = str(run.folder / "data"), "--out", "out", "--steps", "1000000"
    process = torchrun(tmp_path, "-m", "greylight", "train", "dynamics", *flags)
    while not (checkpoint := tmp_path / "out/dynamics-0.pt").exists() and process.poll() is None:
        time.sleep(0.05)
    family = [agent := psutil.Process(process.pid), *agent.children()]
    heard = {c.laddr.ip for p in family for c in p.net_connections() if c.status == "LISTEN"}
    process.send_signal(signal.SIGINT)
    err = finish(process)[1]
    assert heard == {"127.0.0.1"}
    assert "forcefully" not in err  # as torchrun says of a rank that it has to kill
    step = torch.load(checkpoint)["step"]
    assert err.count("Stopped at step") == err.count(f"Stopped at step {step:,}, which is") == 1
