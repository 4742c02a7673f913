import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from importlib.metadata import version

import pytest
from hosting import PATIENCE_S, TWO_ROOMS, joined, until
from modelfiles import box, write_obj

from greylight.web.listen import listen

RENDER = ["render", TWO_ROOMS, "--out"]
PLAY = ["play", "--no-open", "--port", "0"]


@contextmanager
def started(*arguments):
    command = [sys.executable, "-m", "greylight", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell's background job inherits an ignored Ctrl-C; a handled one is reset for the child.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, **pipes) as process:
        signal.signal(signal.SIGINT, inherited)
        try:
            yield process
        finally:
            process.kill()


def test_version(greylight):
    assert greylight("--version").out == f"greylight {version('greylight')}\n"


@pytest.mark.parametrize("group", [[], ["splat"], ["train"]])
def test_help_cuts_no_commands_line_short(greylight, group):
    assert "..." not in greylight(*group, "--help").out.partition("Commands:")[2]


@pytest.mark.parametrize(
    "command",
    [
        ["render", "--out", "a.png", "--size", "32x32", "--look", "classic"],
        ["export", "--out", "a.glb", "--style", "clay", "--no-navmesh"],
    ],
)
def test_choices_kept_beside_a_model_are_not_passed_over_in_silence(greylight, tmp_path, command):
    write_obj(tmp_path / "hall.obj", box((0, 0, 0), (6, 3, 6), inward=True))
    assert greylight(*command, "hall.obj").err == ""
    (tmp_path / "hall.toml").write_text('source = "hall.obj"\n')
    assert "choices are in hall.toml" in greylight(*command, "hall.obj").err
    assert greylight(*command, "hall.toml").err == ""


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "greylight", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert {"play", "render", "info", "train"} <= set(result.stdout.split())
    assert not {"numpy", "numba", "wgpu", "torch", "av", "uvicorn"} & set(result.stderr.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*PLAY, "missing[1].glb"], "missing[1].glb: no such file"),
        ([*PLAY, "--size", "big"], "WIDTHxHEIGHT"),
        ([*PLAY, "--size", "9000x100"], "from 16 to 4096"),
        ([*PLAY, "--look", "nueral"], "Did you mean 'neural'?"),
        ([*PLAY, "--public", "ftp://game.example"], "not an address"),
        ([*PLAY, "--name", "x" * 65], "64 plain characters"),
        ([*PLAY, "--save", "a", "--record", "./a"], "both name this file"),
        ([*PLAY, "--style", "no-such-style"], "no-such-style"),
        (["render", "missing.glb", "--out", "a.gif"], "cannot write .gif"),
        (["render", "\x1b[2J.glb", "--out", "a.png"], "\ufffd[2J.glb: no such file"),
        ([*RENDER, "a.mp4", "--seconds", "nan"], "--seconds nan"),
        ([*RENDER, "a.mp4", "--seconds", "0"], "--seconds 0"),
        ([*RENDER, "a.png", "--fov", "0"], "1 to 170"),
        ([*RENDER, "a.png", "--camera", "1,2,3"], "go together"),
        ([*RENDER, "a.png", "--camera", "1,2", "--target", "0,0,0"], "--camera 1,2: not a point"),
        ([*RENDER, "a.png", "--camera", "nan,0,0", "--target", "0,0,0"], "finite"),
        ([*RENDER, "a.mp4", "--camera", "1,2,3", "--target", "0,0,0"], "one still"),
    ],
)
def test_bad_input_gets_a_short_message_and_status_2(greylight, tmp_path, arguments, message):
    result = greylight(*arguments)
    assert result.status == 2
    assert message in result.err
    assert len(result.err.splitlines()) <= 2
    assert not list(tmp_path.iterdir())


def test_a_busy_port_is_refused_before_the_level_is_read(greylight):
    with listen("127.0.0.1", 0) as busy:
        result = greylight("play", "missing.glb", "--no-open", "--port", busy.getsockname()[1])
    assert result.status == 2
    assert "already in use" in result.err


def test_play_prints_its_url_serves_pictures_and_stops_quietly():
    with started(*PLAY, TWO_ROOMS, "--size", "64x48", "--look", "classic") as process:
        url = re.match(r"Play at (http://127\.0\.0\.1:\d+/\S+)", process.stdout.readline())[1]
        assert process.stdout.readline().startswith(f"Invite with {url.partition('#')[0]} ")
        assert "--host 0.0.0.0" in process.stdout.readline()
        with joined(url) as client:
            picture = client.picture()
            assert (picture.pixels.shape, picture.looks) == ((48, 64, 3), ["classic"])
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=PATIENCE_S) == ("", "")
        assert process.returncode == 0


def test_a_stopped_render_leaves_nothing_behind(tmp_path):
    long = ["--seconds", "600", "--size", "64x48", "--look", "classic"]
    with started(*RENDER, tmp_path / "clip", *long) as process:
        until(lambda: process.poll() is not None or any(tmp_path.glob(".clip*/*/*.exr")))
        process.terminate()
        assert process.communicate(timeout=PATIENCE_S) == ("", "")
    assert process.returncode == 130
    assert not list(tmp_path.iterdir())


def test_an_interrupt_that_lands_in_a_finaliser_is_not_lost():
    program = """
import signal, time
from greylight.cli.interrupt import unwind_on_signals
class Unlucky:
    def __del__(self): signal.raise_signal(signal.SIGTERM)
unwind_on_signals()
try:
    Unlucky()
    for _ in range(6000): time.sleep(0.01)
except KeyboardInterrupt:
    print("stopped")
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("stopped\n", "")


def test_a_closed_terminal_unwinds_once():
    program = """
import signal
from greylight.cli.interrupt import unwind_on_signals
signal.signal(signal.SIGHUP, signal.SIG_DFL)
unwind_on_signals()
try:
    signal.raise_signal(signal.SIGHUP)
except KeyboardInterrupt:
    signal.raise_signal(signal.SIGHUP)
    print("saved")
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("saved\n", "")


def test_splat_train_tells_of_choices_kept_beside_a_model_too(greylight, tmp_path, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("greylight.train.splats.training.train_splats", stop)
    write_obj(tmp_path / "hall.obj", box((0, 0, 0), (6, 3, 6), inward=True))
    (tmp_path / "hall.toml").write_text('source = "hall.obj"\n')
    assert "choices are in hall.toml" in greylight("splat", "train", "hall.obj", "--out=a.ply").err
