"""The commands on a real Ray cluster, on loopback, against the same commands without it."""

import os
import secrets
import signal
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import pytest
from cluster.ending import survivors
from PIL import Image
from world.edits import HALL, SHRUNK, level_of

import greylight as gl
from greylight.capture.folder import Capture
from greylight.world.editing import relevel
from greylight.world.replay.recorder import Recorder

pytestmark = pytest.mark.skipif(
    not all(map(find_spec, ("ray", "torch", "vizdoom"))),
    reason="needs the cluster and train extras",
)

PATIENCE_S = 300
SMALL = "--size", "64x36"
ON_LOOPBACK = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on Linux too, Ray then seeks no outward address
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(),  # or Ray leaves one in the home folder
}


class Cluster:
    """Its workers have their own working folder and cache, and look in `shadows` for modules."""

    def __init__(self, head, shadows):
        self.address, self.shadows = head.stdout.readline().strip(), shadows
        assert self.address.startswith("127.0.0.1:")
        self._head = psutil.Process(head.pid)

    def named(self, word):
        """Its processes with that in their title. Ray names a worker after its running task."""
        found = []
        for process in self._head.children(recursive=True):
            with suppress(psutil.Error):
                found += [process] * (word in "".join(process.cmdline()[:1]))
        return found

    def start(self, *arguments):
        return start(*arguments, "--ray", self.address)


@pytest.fixture(scope="module")
def cluster():
    with TemporaryDirectory(prefix="ray") as name:  # short, since Ray keeps sockets in it
        (shadows := Path(name, "shadows")).mkdir()
        paths = os.pathsep.join(filter(None, [str(shadows), os.environ.get("PYTHONPATH")]))
        own = {"GREYLIGHT_CACHE": str(Path(name, "cache")), "PYTHONPATH": paths, "TMPDIR": name}
        with subprocess.Popen(
            [sys.executable, Path(__file__).with_name("ray_head.py"), name], cwd=name, text=True,
            env=os.environ | ON_LOOPBACK | own, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
        ) as head:  # fmt: skip
            yield Cluster(head, shadows)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def start(*arguments):
    command = [sys.executable, "-m", "greylight", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=os.environ | ON_LOOPBACK, text=True, **pipes)


def finish(process, status=0):
    """What it said on stderr."""
    try:
        said = process.communicate(timeout=PATIENCE_S)[1]
    finally:
        process.kill()
    assert process.returncode == status and "Traceback" not in said, said
    return said


def until(find):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def files(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def assert_as_at_home(cluster, *arguments, out="", meanwhile=lambda: None):
    """The same files and the same warnings. Returns the files' names."""
    shared = cluster.start(*arguments, "--out", Path("there", out))
    meanwhile()
    said = finish(shared)
    assert said == finish(start(*arguments, "--out", Path("here", out)))
    here, there = files("here"), files("there")
    assert sorted(there) == sorted(here)
    assert [name for name in here if there[name] != here[name]] == []
    return sorted(here)


def record_game():
    """Ada turns and fires, is away twice, and sees the level edited."""
    world = gl.World(level_of(HALL))
    world.join("ada", at=(8, 0, 3), toward=(12, 1.6, 3))
    with Recorder(world, "a.replay", pytest.fail):
        for tick in range(128):
            if tick in (20, 66):
                world.leave("ada", park=True)
            elif tick in (28, 76):
                world.join("ada")
            elif tick == 90:
                relevel(world, level_of(SHRUNK))
            world.step({p.name: gl.Input(turn=1.5, fire=tick % 9 == 0) for p in world.players})
    Path("own.toml").write_text('format = 1\nbase = "clay"\n[fog]\ndensity = 0.05\n')


def test_recording_is_the_same_though_a_worker_is_killed_in_mid_game(cluster):
    games = []

    def kill_one():
        games.extend(until(lambda: cluster.named("vizdoom")))
        worker = games[0].parent()
        assert worker in cluster.named("greylight_job")
        worker.kill()

    names = assert_as_at_home(
        cluster, "record", "--maps", 2, "--frames", 60, "--jobs", 1, meanwhile=kill_one
    )
    assert len(names) == 2 and not survivors(games)


def test_a_replays_capture_is_the_same_with_its_motion_though_a_worker_is_killed(cluster):
    def kill_one():
        """Once frames have landed, so that what the worker had learnt of the level is lost."""
        until(lambda: list(Path("there").glob(".*/new/color.*")))
        until(lambda: cluster.named("greylight_job"))[0].kill()

    record_game()
    flags = "--replay", "a.replay", "--style", "own.toml", "--compare", "--fps", 48, *SMALL
    names = assert_as_at_home(cluster, "render", *flags, out="clip", meanwhile=kill_one)
    clip = Capture("there/clip")
    assert len(names) == 1 + 3 * 96 and clip[12].look == "neural"
    assert np.abs(clip[12].motion).mean() > 0.5  # the first frame of a job


def test_a_tours_video_is_the_same(cluster):
    flags = "--style", "clay", "--seconds", 1, "--upscale", "--size", "96x64"
    assert assert_as_at_home(cluster, "render", *flags, out="a.mp4") == ["a.mp4"]


def test_a_replays_shards_are_the_same_even_in_the_dream_look(cluster):
    record_game()
    assert (
        len(assert_as_at_home(cluster, "record", "a.replay", "--look", "dream", "--frames", 4)) > 6
    )


def test_a_batch_of_materials_is_the_same(cluster):
    rows, columns = np.indices((64, 64))
    Image.fromarray(np.uint8(255 * ((rows % 16 > 1) & (columns % 32 > 1)))).save("joints.png")
    flags = "--size", 64, "--variants", 2, "--structure", "joints.png"
    assert len(assert_as_at_home(cluster, "material", "{red|zzz} brick", *flags)) == 4 * 6 + 1


def test_training_examples_and_so_the_weights_are_the_same(cluster):
    flags = "--levels", 2, "--paths", 2, "--steps", 2, "--batch", 2, "--device", "cpu"
    names = assert_as_at_home(cluster, "train", "enhance", *flags)
    assert len(names) == 4 and "enhance.onnx" in names


def test_ctrl_c_cancels_the_jobs_and_leaves_nothing(cluster):
    process = cluster.start("record", "--maps", 4, "--frames", 100_000, "--out", "data")
    games = until(lambda: found if len(found := cluster.named("vizdoom")) == 2 else None)
    process.send_signal(signal.SIGINT)
    assert finish(process, 130).strip() == "" and not files(".")
    assert not survivors(games)
    until(lambda: not cluster.named("greylight_job"))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("greylight.py", "raise ImportError('No greylight here')", "No greylight here"),
        ("greylight-9.9.dist-info/METADATA", "Name: greylight\nVersion: 9.9", "is Greylight 9.9"),
        ("vizdoom.py", "1 / 0", "failed in vizdoom.py, line 1: ZeroDivisionError"),
    ],
    ids=["no Greylight", "another version", "a job raises"],
)
def test_an_unfit_worker_is_named_with_the_cause(cluster, name, text, message):
    (shadow := cluster.shadows / name).parent.mkdir(exist_ok=True)
    shadow.write_text(text)
    try:
        said = finish(cluster.start("record", "--maps", 1, "--frames", 2), 2)
    finally:
        shadow.unlink()
        if shadow.parent != cluster.shadows:
            shadow.parent.rmdir()
    assert said.startswith("On the worker") and message in said and len(said.splitlines()) <= 2
    assert not files(".")
