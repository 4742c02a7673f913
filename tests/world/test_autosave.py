"""Autosave: a crash, a slow disk or a full one costs a few seconds at most."""

import queue
import signal
import subprocess
import sys
import threading

import pytest
from world.recordings import GAME, played

import greylight as gl
from greylight import files
from greylight.world import saves
from greylight.world.autosave import AUTOSAVE_TICKS, Autosaver
from greylight.world.world import live_of

PATIENCE_S = 60
WALK = {"ada": gl.Input(forward=1.0, turn=2.0, fire=True)}

# The fourth save stops with half of its bytes written, and the game plays on until it is killed.
HOST = f"""
import os, sys, threading
import greylight as gl
from greylight.world import saves
from greylight.world.autosave import AUTOSAVE_TICKS, Autosaver
from greylight.world.replay.recorder import Recorder
from greylight.world.replay.reader import Replay

write, fsync, begun, done = saves.write, os.fsync, [], threading.Semaphore(0)

def counted(*given):
    begun.append(1)
    write(*given)
    done.release()

def stuck(descriptor):
    if len(begun) == 4 and threading.current_thread().name == "autosave":
        os.ftruncate(descriptor, os.fstat(descriptor).st_size // 2)
        done.release()
        threading.Event().wait()
    fsync(descriptor)

def recorded():
    try:
        return Replay("a.replay").last_tick
    except gl.GreylightError:
        return 0

saves.write, os.fsync = counted, stuck
world = gl.World(gl.load_level(sys.argv[1]))
world.join("ada")
with Autosaver(world, "a.save", print), Recorder(world, "a.replay", print):
    for _ in range(4):
        done.acquire()
        for _ in range(AUTOSAVE_TICKS):
            world.step({{"ada": gl.{WALK["ada"]!r}}})
    while recorded() < world.tick:
        threading.Event().wait(0.02)
    print(world.tick, flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def level():
    return gl.load_level(GAME)


@pytest.fixture
def world(level):
    world = gl.World(level)
    world.join("ada")
    return world


def walk(world, ticks):
    for _ in range(ticks):
        world.step(WALK)


def test_a_host_killed_while_saving_loses_only_the_time_since_its_last_autosave(world, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOST, GAME], cwd=tmp_path, **pipes) as host:
        try:
            assert int(host.stdout.readline()) == 4 * AUTOSAVE_TICKS
        finally:
            host.kill()
    assert host.returncode == -signal.SIGKILL
    (scratch,) = tmp_path.glob(".a.*.save")

    resumed = gl.World.load(tmp_path / "a.save", world.level)
    walk(world, 2 * AUTOSAVE_TICKS)
    assert resumed.digest() == world.digest()

    walk(world, 2 * AUTOSAVE_TICKS)
    recording = played(tmp_path / "a.replay")
    assert recording.replay.cut and recording.world.digest() == world.digest()

    others = [tmp_path / name for name in (".a.notes.save", ".b.0123abcd.save", "a.0123abcd.save")]
    for path in others:
        path.touch()
    with Autosaver(resumed, tmp_path / "a.save", pytest.fail):
        pass
    assert not scratch.exists() and all(path.exists() for path in others)


def test_an_interrupt_in_a_tick_saves_the_tick_before(world, tmp_path):
    with pytest.raises(KeyboardInterrupt), Autosaver(world, tmp_path / "a.save", pytest.fail):
        walk(world, 7)
        whole = world.digest()
        live_of(world).change("ada", score=3)
        raise KeyboardInterrupt
    assert gl.World.load(tmp_path / "a.save", world.level).digest() == whole


def test_a_slow_disk_delays_no_tick_and_skips_to_the_newest(world, tmp_path, monkeypatch):
    begun, freed, write, ticks = threading.Event(), threading.Event(), saves.write, []

    def slow(path, state, *level):
        begun.set()
        assert freed.wait(PATIENCE_S)
        ticks.append(state.tick)
        write(path, state, *level)

    monkeypatch.setattr(saves, "write", slow)
    with Autosaver(world, tmp_path / "a.save", pytest.fail, every_ticks=10):
        assert begun.wait(PATIENCE_S)
        walk(world, 50)
        assert not ticks
        freed.set()
    assert set(ticks) == {0, 50}


def test_a_failing_disk_warns_once_and_is_tried_again(world, tmp_path, monkeypatch):
    write, tries, warnings, full = files.write_bytes, queue.Queue(), [], True

    def cramped(path, data):
        if full:
            tries.put("refused")
            raise gl.GreylightError(f"{path}: cannot be written: No space left on device.")
        write(path, data)
        tries.put("written")

    monkeypatch.setattr(files, "write_bytes", cramped)
    with Autosaver(world, tmp_path / "a.save", warnings.append, every_ticks=10):
        assert tries.get(timeout=PATIENCE_S) == "refused"
        for expected in ("refused", "refused", "written"):
            full = expected == "refused"
            walk(world, 10)
            assert tries.get(timeout=PATIENCE_S) == expected
        assert len(warnings) == 1 and "No space left" in warnings[0]
        walk(world, 5)
        full = True
    assert len(warnings) == 2 and "not saved" in warnings[1]
    assert gl.World.load(tmp_path / "a.save", world.level).tick == 30


def test_saving_now_tells_its_outcome(world, tmp_path):
    path, warnings = tmp_path / "a.save", []
    with Autosaver(world, path, warnings.append) as saver:
        walk(world, 3)
        saver.save_now().result(PATIENCE_S)
        assert gl.World.load(path, world.level).tick == 3
        path.write_bytes(b"Greylight replay 1\n")
        assert "not a Greylight save" in str(saver.save_now().exception(PATIENCE_S))
    assert path.read_bytes() == b"Greylight replay 1\n"
    assert "has ended" in str(saver.save_now().exception(0))


def test_only_a_save_is_saved_over(world, tmp_path):
    for path in (GAME, tmp_path):
        with pytest.raises(gl.GreylightError, match="not a Greylight save"):
            Autosaver(world, path, pytest.fail)
