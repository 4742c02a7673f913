"""`play --save`, `--record`, `--rules` and `--bots`."""

import re
import signal
import subprocess
import sys

import pytest
from flat_renderer import FlatRenderer
from hosting import PATIENCE_S, TWO_ROOMS, hosted, joined, pass_ticks, pose_of, until

import greylight as gl

FAILS_AT_A_SHOT = """
def on_tick(game):
    if any(player.shot_at > 0 for player in game.players):
        1 / 0
"""


def flat(level):
    return FlatRenderer()


@pytest.fixture
def level():
    return gl.load_level(TWO_ROOMS)


@pytest.fixture
def save(tmp_path):
    return tmp_path / "a.save"


def everyone(world):
    return {player.name: player for player in (*world.players, *world.state.away)}


def test_a_resumed_game_has_its_host_and_its_bots(save, level):
    with hosted(flat, save=save, bots=2, name="Ada") as server, joined(server.url) as host:
        host.picture(lambda picture: picture.looks == ["neural"])
        host.send("aim", turn=0, pitch=30)
        until(lambda: pose_of(server, "Ada").pitch == 30)
        host.send("keep")
        assert host.heard("kept") == {"type": "kept", "text": "Saved in a.save", "failed": False}
        assert gl.World.load(save, level).player("Ada").pitch == 30
        before = {(pose.name, pose.id) for pose in server.lobby.moment.snapshot.players}
    saved_at = gl.World.load(save, level).tick
    assert saved_at == server.lobby.moment.snapshot.tick
    with hosted(flat, save=save) as server, joined(server.url) as host:
        assert host.picture().tick > saved_at and host.name == "Ada"
        assert {(pose.name, pose.id) for pose in server.lobby.moment.snapshot.players} == before
    with hosted(flat, save=save, bots=0) as server:
        until(lambda: server.wait(0) and server.lobby.session)
    assert list(everyone(gl.World.load(save, level))) == ["Ada"]


def changed_level(save, level):
    other = save.with_name("two_rooms.toml")
    other.write_text(TWO_ROOMS.read_text().replace("ceiling = 3.0", "ceiling = 3.5"))
    gl.World(gl.load_level(other)).save(save)
    return "has changed"


def damaged(save, level):
    gl.World(level).save(save)
    save.write_bytes(save.read_bytes()[:-3])
    return "damaged"


def ruled(save, level):
    save.with_name("mine.py").write_text(FAILS_AT_A_SHOT)
    gl.World(level, rules=save.with_name("mine.py")).save(save)
    return "'mine.py'.*--rules"


def no_save(save, level):
    save.write_text("my notes")
    return "not a Greylight save"


def read_only(save, level):
    gl.World(level).save(save)
    save.chmod(0o444)
    return "read-only"


@pytest.mark.parametrize("make", [changed_level, damaged, ruled, no_save, read_only])
def test_a_save_that_cannot_be_resumed_is_refused_and_left_alone(save, level, make):
    message, before = make(save, level), save.read_bytes()
    record = save.with_name("a.replay")
    with (
        hosted(flat, save=save, record=record) as server,
        pytest.raises(gl.GreylightError, match=message),
    ):
        server.wait(PATIENCE_S)
    assert save.read_bytes() == before and not record.exists()


def test_an_empty_file_starts_a_new_game_and_a_link_stays_a_link(save, level):
    save.touch()
    link = save.with_name("link.save")
    link.symlink_to(save.name)
    with hosted(flat, save=link, name="Ada") as server, joined(server.url) as host:
        host.picture()
    assert link.is_symlink() and list(everyone(gl.World.load(save, level))) == ["Ada"]


def test_a_second_game_may_not_save_over_one_that_is_running(save, level):
    with hosted(flat, save=save) as first:
        until(lambda: first.wait(0) and first.lobby.session)
        with (
            hosted(flat, save=save, bots=1) as second,
            pytest.raises(gl.GreylightError, match="another game is saving"),
        ):
            second.wait(PATIENCE_S)
        assert not gl.World.load(save, level).players
        assert first.lobby.save() == "Saved in a.save"
    with hosted(flat, save=save) as third:
        until(lambda: third.wait(0) and third.lobby.session)


def test_a_save_that_cannot_be_written_is_told_at_the_start(save):
    save.write_text("a file, where a folder is needed")
    record = save.with_name("a.replay")
    with (
        hosted(flat, save=save / "b.save", record=record) as server,
        pytest.raises(gl.GreylightError, match="cannot be"),
    ):
        server.wait(PATIENCE_S)
    assert not record.exists()


def test_a_fault_in_the_rules_stops_the_game_with_its_line_after_saving(save, level):
    rules = save.with_name("mine.py")
    rules.write_text(FAILS_AT_A_SHOT)
    with hosted(flat, save=save, rules=rules) as server, joined(server.url) as host:
        host.picture(lambda picture: picture.looks == ["neural"])
        pass_ticks(server, 8)
        host.send("keys", held=["fire"])
        assert "mine.py, line 4: ZeroDivisionError" in host.status_with("failure")
        assert gl.World.load(save, level).tick == server.lobby.moment.snapshot.tick


def test_nothing_is_compiled_once_the_game_is_live():
    program = f"""
import sys
sys.path.insert(0, {str(TWO_ROOMS.parents[1])!r})
from numba.core.dispatcher import Dispatcher
from hosting import hosted, joined, until
import greylight as gl

def compiled():
    modules = [m for name, m in list(sys.modules.items()) if name.startswith("greylight")]
    named = [getattr(k, "_outer", k) for m in modules for k in list(vars(m).values())]
    kernels = [k for k in named if isinstance(k, Dispatcher)]
    return {{(k.__module__, k.__name__, str(types)) for k in kernels for types in k.signatures}}

def small(level):
    return gl.Renderer(level, size=(96, 64), look="classic")

with hosted(small, lambda: gl.load_level("vault"), look="classic", bots=6) as server:
    until(lambda: server.wait(0) and server.lobby.session)
    ticking = {{kernel for kernel in compiled() if ".world." in kernel[0]}}
    with joined(server.url) as host:
        host.picture()
        until(lambda: not server.lobby.status.working)
        before = ticking | {{kernel for kernel in compiled() if ".world." not in kernel[0]}}
        host.send("keys", held=["forward", "turn_left", "jump", "fire", "use"])
        first = host.picture().tick
        host.picture(lambda picture: picture.tick > first + 96)
    print(bool(before), sorted(compiled() - before))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("True []\n", "")


def test_the_command_saves_and_finishes_its_recording_when_it_is_terminated(save, level):
    record = save.with_name("a.replay")
    greylight = [sys.executable, "-m", "greylight"]
    command = [*greylight, "play", TWO_ROOMS, "--no-open", "--port", "0", "--size", "64x48"]
    command += ["--look", "classic", "--name", "Zoë", "--save", save, "--record", record]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            with joined(re.match(r"Play at (\S+)", process.stdout.readline())[1]) as host:
                host.send("keys", held=["turn_left"])
                first = host.picture().tick
                last = host.picture(lambda picture: picture.tick > first + 10).tick
                process.send_signal(signal.SIGTERM)
                assert process.wait(PATIENCE_S) == 0
        finally:
            process.kill()
    world = gl.World.load(save, level)
    assert world.tick >= last and list(everyone(world)) == ["Zoë"]
    checked = subprocess.run([*greylight, "replay", record], capture_output=True, text=True)
    assert checked.returncode == 0 and "cut" not in checked.stdout + checked.stderr
