"""`greylight replay` and `greylight render --replay`, as a user runs them."""

import shutil
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from world.edits import HALL, SHRUNK, level_of
from world.recordings import BOB_JOINS, BOB_LEAVES, GAME, TICKS, record, rewritten

import greylight as gl
from greylight.capture.folder import Capture
from greylight.world import saves, tick
from greylight.world.editing import relevel
from greylight.world.replay.chunks import Kind
from greylight.world.replay.recorder import Recorder

SIZE = (96, 64)
SMALL = ["--size", "96x64", "--look", "classic"]


@pytest.fixture(scope="module")
def level():
    return gl.load_level(GAME)


@pytest.fixture(scope="module")
def recorded(level, tmp_path_factory):
    path = tmp_path_factory.mktemp("replay") / "game.replay"
    return path, record(path, level)


@pytest.fixture
def states(recorded, greylight):
    shutil.copy(recorded[0], "game.replay")
    return recorded[1]


@pytest.fixture
def film(greylight, states):
    def run(out, *flags):
        result = greylight("render", "--replay", "game.replay", "--out", out, *SMALL, *flags)
        assert result.status == 0, result.err
        return result

    return run


def live(level, state, camera=None, player=None, **look):
    world = gl.World(level)
    world.restore(state)
    with gl.Renderer(level, SIZE, **{"look": "classic", **look}) as renderer:
        return renderer.draw(world, camera, player=player).image


def test_a_true_replay_is_summarised_and_passes(greylight, states):
    result = greylight("replay", "game.replay")
    assert (result.status, result.err) == (0, "")
    for text in ["level-1-game", "9.4 s", "ada, bot (bot), bob", f"All {TICKS} ticks match"]:
        assert text in result.out
    assert saves.digest(states[-1]) in result.out


def test_a_difference_is_named_and_fails(greylight, states, monkeypatch):
    play = tick.play

    def bent(live, inputs):
        play(live, inputs)
        if live.tick == 203:
            live.change("ada", position=(0.0, 0.0, 0.0), wins=4)

    monkeypatch.setattr(tick, "play", bent)
    result = greylight("replay", "game.replay")
    assert result.status == 1
    assert 'First difference at tick 203 (3.17 s): players["ada"].position' in result.out
    assert "simulated: [0.0, 0.0, 0.0]" in result.out
    assert f"tick 256:\n  recorded:  {list(states[256].players[0].position)}" in result.out
    assert 'Also in that tick: players["ada"].wins' in result.out


def test_a_cut_passes_with_a_warning_and_damage_does_not(greylight, states):
    data = Path("game.replay").read_bytes()
    Path("cut").write_bytes(data[:-9_000])
    Path("bad").write_bytes(data[:-9_000] + bytes([data[-9_000] ^ 1]) + data[-8_999:])
    cut, bad = greylight("replay", "cut"), greylight("replay", "bad")
    assert (cut.status, bad.status) == (0, 2)
    assert "cut off" in cut.err and "damaged at byte" in bad.err
    assert cut.out == bad.out and "ticks match" in cut.out


def test_rules_are_asked_for_by_name(greylight, level):
    Path("dark.py").write_text("def on_tick(game):\n    game.light('lamp', game.tick < 9)\n")
    record(Path("a"), level, "dark.py", bot=False, ticks=20)
    without = greylight("replay", "a")
    assert without.status == 1 and "give --rules dark.py" in without.err
    assert "tick 9 (0.14 s): dark" in without.out
    assert greylight("replay", "a", "--rules", "dark.py").status == 0
    filmed = greylight("render", "--replay", "a", "--out", "a.mp4", *SMALL)
    assert filmed.status == 0 and "--rules dark.py" in filmed.err and "snaps" in filmed.err


def test_text_from_the_file_cannot_steer_the_terminal(greylight, states):
    rewritten(Path("game.replay"), Path("a"), Kind.HEADER, lambda h, _: h.update(rules="\x1b[2J"))
    result = greylight("replay", "a")
    assert "?[2J" in result.out and "\x1b" not in result.out + result.err


@pytest.mark.parametrize(
    ("flags", "at", "view"),
    [
        ([], 0, {"player": "ada"}),
        (["--player", "bob"], BOB_JOINS, {"player": "bob"}),
        (["--player", "bot", "--start", "8.25"], 528, {"player": "bot"}),
        (
            ["--camera", "-5,3,-5", "--target", "0,1,0", "--fov", "70", "--start", "4.5"],
            288,
            {"camera": gl.Camera((-5, 3, -5), (0, 1, 0), 70)},
        ),
        (
            ["--look", "neural", "--style", "clay", "--start", "2"],
            128,
            {"player": "ada", "look": "neural", "style": "clay"},
        ),
    ],
)
def test_a_still_is_the_picture_that_the_game_had(film, level, states, flags, at, view):
    assert film("a.png", *flags).err == ""
    with Image.open("a.png") as image:
        np.testing.assert_array_equal(image, live(level, states[at], **view))


def test_a_video_runs_from_its_start_to_the_end(film):
    film("a.mp4", "--start", "7.375", "--fps", "10")
    with av.open("a.mp4") as container:
        assert len(list(container.decode(video=0))) == 20


def test_frames_between_ticks_are_between_them(film, states):
    film("frames", "--start", "1", "--seconds", "0.1", "--fps", "40")
    eyes = [frame.camera.position for frame in Capture("frames")]
    known = np.array([state.players[0].eye for state in states[64:72]])
    expected = [[np.interp(1.6 * n, range(8), axis) for axis in known.T] for n in range(4)]
    np.testing.assert_allclose(eyes, expected, atol=1e-9)
    assert len(set(eyes)) == 4


def test_the_camera_waits_while_its_player_is_away(film, states):
    result = film("frames", "--player", "bob", "--start", "4.5", "--seconds", "2", "--fps", "4")
    assert "bob is not in the game for 1.6 s" in result.err
    frames = list(Capture("frames"))
    assert [frame.hud.any() for frame in frames] == [True] + 6 * [False] + [True]
    assert len({frame.camera for frame in frames[:7]}) == 1

    film("parked", "--player", "bob", "--start", "5", "--seconds", "0.25", "--fps", "4")
    assert Capture("parked")[0].camera.position == states[BOB_LEAVES].away[0].eye


def test_the_same_level_may_be_given_with_other_art(film, greylight):
    Path("red.toml").write_text(
        GAME.read_text().replace('"lamp", at', '"lamp", color = "#f00", at')
    )
    film("own.png")
    film("red.png", "red.toml")
    assert Path("own.png").read_bytes() != Path("red.png").read_bytes()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--replay game.replay --player adda", "Did you mean 'ada'?"),
        ("--replay game.replay --start 20", "is 9.4 s long"),
        ("--replay game.replay --start nan", "is 9.4 s long"),
        ("--replay game.replay --seconds 0", "give more than 0"),
        ("--replay game.replay --player ada --camera 0,1,0 --target 1,1,1", "Give one"),
        ("--replay game.replay --rules x.py", "made without rules"),
        ("--replay game.replay --scale 2", "only with a LEVEL"),
        ("--replay game.replay vault", "not played on vault"),
        ("--replay nothing", "no such file"),
        ("--replay a.mp4", "overwrite the input"),
        ("--player ada", "only with --replay"),
        ("--start 1", "only with --replay"),
    ],
)
def test_bad_requests_are_refused_in_a_line(greylight, states, flags, message):
    shutil.copy("game.replay", "a.mp4")
    result = greylight("render", "--out", "a.mp4", *SMALL, *flags.split())
    assert result.status == 2 and message in result.err and result.err.count("\n") == 1
    assert Path("a.mp4").read_bytes() == Path("game.replay").read_bytes()


def test_a_film_goes_on_through_an_edit(greylight):
    Path("hall.toml").write_text(SHRUNK)
    first, edited = level_of(HALL), gl.load_level("hall.toml")
    world = gl.World(first)
    world.join("ada", at=(8, 0, 3), toward=(12, 1.6, 3))
    with Recorder(world, "a.replay", pytest.fail):
        for number in range(32):
            if number == 9:
                relevel(world, edited)
            world.step()
    assert "hall, edited once" in greylight("replay", "a.replay").out
    for out, dressed in [("own", []), ("dressed", ["hall.toml"])]:
        flags = "--replay", "a.replay", "--out", out, *SMALL, "--fps", "7"
        assert greylight("render", *dressed, *flags).status == 0
        walls_m = [frame.depth[SIZE[1] // 2, SIZE[0] // 2] for frame in Capture(out)]
        assert walls_m == pytest.approx([4, 2, 2, 2], abs=0.01)
