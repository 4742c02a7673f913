"""A replay rebuilds its game, and says exactly where a simulation leaves it."""

import math

import pytest
from msgspec.structs import replace
from world.recordings import (
    BOB_JOINS,
    BOB_LEAVES,
    BOB_RETURNS,
    GAME,
    TICKS,
    played,
    record,
    rewritten,
    split,
)

import greylight as gl
from greylight.world import marks, tick
from greylight.world.bots.crew import Crew
from greylight.world.replay import playback
from greylight.world.replay.chunks import Kind
from greylight.world.replay.playback import Playback
from greylight.world.replay.reader import Replay
from greylight.world.replay.recorder import STORE_TICKS, Recorder
from greylight.world.state import SIMULATION, Mark

RULES = """
from pathlib import Path
Path(__file__).with_suffix(".ran").touch()

def on_tick(game):
    if game.tick == 100:
        game.state["bonus"] = {bonus}
        game.shatter("lamp")
"""


@pytest.fixture(scope="module")
def level():
    return gl.load_level(GAME)


@pytest.fixture(scope="module")
def game(level, tmp_path_factory):
    path = tmp_path_factory.mktemp("replay") / "game.replay"
    return path, record(path, level)


def bend(monkeypatch, at, change):
    """From now on, the simulation does something more in the step that ends at tick `at`."""
    play = tick.play

    def bent(live, inputs):
        play(live, inputs)
        if live.tick == at:
            change(live)

    monkeypatch.setattr(tick, "play", bent)


def nudge(live):
    x, y, z = live.players["ada"].position
    live.change("ada", position=(math.nextafter(x, 99), y, z))


def test_every_tick_is_rebuilt_from_the_file_alone(game):
    path, states = game
    replay = Replay(path)
    follower = Playback(replay)
    for at, state in enumerate(states):
        follower.advance(at)
        assert follower.world.state == state
    assert marks.count(states[-1].marks) > 10
    assert not (follower.differences or follower.snaps or follower.caveats or replay.warnings)
    assert {name: who.bot for name, who in replay.players.items()} == {
        "ada": False, "bot": True, "bob": False
    }  # fmt: skip
    spans = [range(BOB_JOINS, BOB_LEAVES), range(BOB_RETURNS, TICKS + 1)]
    assert replay.players["bob"].spans == spans


@pytest.mark.parametrize("at", [0, BOB_JOINS, 255, 256, 257, BOB_RETURNS, 599, TICKS])
def test_a_seek_starts_from_the_last_stored_state(game, monkeypatch, at):
    path, states = game
    steps, play = [], tick.play
    monkeypatch.setattr(tick, "play", lambda *given: steps.append(play(*given)))
    assert Playback(Replay(path), tick=at).world.state == states[at]
    assert len(steps) == (0 if at == TICKS else at % STORE_TICKS)


@pytest.mark.parametrize("at", [1, 64, 77, 255, 257, 599])
def test_the_last_bit_of_a_position_is_traced_to_its_tick(game, monkeypatch, at):
    path, states = game
    bend(monkeypatch, at, nudge)
    result = played(path)
    assert [(d.tick, d.path) for d in result.differences] == [(at, 'players["ada"].position')]
    assert result.world.state == states[-1]


def test_both_positions_are_known_at_a_stored_state(game, monkeypatch):
    path, states = game
    bend(monkeypatch, 256, nudge)
    (found,) = played(path).differences
    assert found.recorded == repr(list(states[256].players[0].position)) != found.simulated


@pytest.mark.parametrize(
    ("change", "path", "recorded", "simulated"),
    [
        (lambda live: live.change("bob", wins=7), 'players["bob"].wins', "0", "7"),
        (lambda live: setattr(live, "draws", 3), "draws", "0", "3"),
        (lambda live: setattr(live, "memory", b"\x81\xa1a\x01"), "game.state", "{}", "{'a': 1}"),
    ],
)
def test_other_fields_come_with_both_values(game, monkeypatch, change, path, recorded, simulated):
    bend(monkeypatch, 90, change)
    (found,) = played(game[0]).differences
    assert (found.tick, found.path) == (90, path)
    assert (found.recorded, found.simulated) == (recorded, simulated)


def test_a_mark_too_many_is_named(game, monkeypatch):
    bend(monkeypatch, 90, lambda live: live.marks.add(Mark(1, (9.0, 9.0, 9.0), (0.0, 1.0, 0.0))))
    result = played(game[0])
    (found,) = result.differences
    count = marks.count(game[1][90].marks)
    assert (found.tick, found.path) == (90, "marks")
    assert found.recorded.startswith(f"{count} ") and found.simulated.startswith(f"{count + 1} ")
    assert result.world.state == game[1][-1]


def test_a_bot_that_chooses_otherwise_is_the_cause(game, monkeypatch):
    think = Crew.think

    def giddy(crew, live, bots):
        thoughts = think(crew, live, bots)
        return [(gl.Input(0.123), mind) for _, mind in thoughts] if live.tick == 40 else thoughts

    monkeypatch.setattr(Crew, "think", giddy)
    first = played(game[0]).differences[0]
    assert (first.tick, first.path, first.simulated) == (41, 'inputs["bot"].forward', "0.123")


def test_a_stored_digest_is_checked(game, tmp_path):
    def forge(stored, at):
        stored["digest"] = "0" * 64 if at == 512 else stored["digest"]

    (found,) = played(rewritten(game[0], tmp_path / "a", Kind.STATE, forge)).differences
    assert (found.tick, found.path) == (512, "digest")


def test_rules_run_only_when_they_are_named(level, tmp_path):
    rules, ran, path = tmp_path / "bonus.py", tmp_path / "bonus.ran", tmp_path / "a.replay"
    rules.write_text(RULES.format(bonus=1))
    states = record(path, level, rules, bot=False, ticks=280)
    ran.unlink()

    without = played(path)
    assert not ran.exists()
    assert "--rules bonus.py" in without.caveats[0]
    assert without.differences[0].tick == 100
    assert without.world.state == states[-1] and without.world.entity("lamp").broken

    same = played(path, rules)
    assert ran.exists() and not same.differences and not same.caveats

    rules.write_text(RULES.format(bonus=2))
    changed = played(path, rules)
    (found,) = changed.differences
    assert (found.tick, found.recorded, found.simulated) == (100, "{'bonus': 1}", "{'bonus': 2}")
    assert "is not the bonus.py" in changed.caveats[0]
    assert changed.world.state == states[-1]

    rules.write_text(RULES.format(bonus="game.state['new']"))
    failed = played(path, rules)
    assert "bonus.py, line 7: KeyError" in failed.rules_failure
    assert failed.differences[0].tick == 100 and failed.world.state == states[-1]


def test_another_simulation_plays_the_recorded_inputs_and_snaps(game, monkeypatch):
    path, states = game
    monkeypatch.setattr(playback, "SIMULATION", SIMULATION + 1)
    monkeypatch.setattr(Crew, "think", None)
    bend(monkeypatch, 270, lambda live: live.change("ada", position=(0.0, 0.0, 0.0)))
    follower = Playback(Replay(path))
    assert f"simulation version {SIMULATION}," in follower.caveats[0]
    for at, same in [(250, True), (269, True), (270, False), (512, True), (590, True)]:
        follower.advance(at)
        places = [[p.position for p in s.players] for s in (follower.world.state, states[at])]
        assert (places[0] == places[1]) == same
    assert follower.differences[0].tick == 270 and follower.snaps


def test_states_with_other_fields_than_this_releases_are_read(game, tmp_path):
    def age(stored, _):
        state = stored["state"]
        del state["draws"]
        state["weather"] = "rain"
        for player in state["players"]:
            del player["wins"]
            player["armour"] = 3
            player["mind"] = player["mind"] if player["mind"] is None else {"mood": "cross"}

    def older(header, _):
        header["simulation"] = 1

    rewritten(game[0], tmp_path / "a", Kind.STATE, age)
    result = played(rewritten(tmp_path / "a", tmp_path / "b", Kind.HEADER, older))
    assert [(p.name, p.bot, p.position) for p in result.world.players] == [
        (p.name, p.bot, p.position) for p in game[1][-1].players
    ]


def test_it_starts_from_a_loaded_save_and_stores_each_mark_once(game, level, tmp_path):
    many = b"".join(
        marks.packed(Mark(1, (n / 4, 0.0, 0.0), (0.0, 1.0, 0.0))) for n in range(17_000)
    )
    world = gl.World(level)
    world.restore(replace(game[1][-1], marks=marks.extended(game[1][-1].marks, many)))
    world.save(tmp_path / "a.save")
    world = gl.World.load(tmp_path / "a.save", level)
    with Recorder(world, tmp_path / "a.replay", pytest.fail):
        for _ in range(2 * STORE_TICKS + 5):
            world.step({"ada": gl.Input(turn=1.0, fire=True)})
    result = played(tmp_path / "a.replay")
    assert result.replay.first_tick == TICKS and not result.differences
    assert result.world.digest() == world.digest()
    chunks = [chunk for chunk, _ in split((tmp_path / "a.replay").read_bytes())]
    stored = b"".join(chunk.body() for chunk in chunks if chunk.kind is Kind.MARKS)
    assert stored == b"".join(world.state.marks)
    assert max(len(chunk.body()) for chunk in chunks if chunk.kind is Kind.STATE) < 10_000


def test_a_world_put_back_ends_its_recording(level, tmp_path):
    world, warnings = gl.World(level), []
    world.join("ada")
    start = world.state
    with Recorder(world, tmp_path / "a", warnings.append):
        for step in range(20):
            if step == 10:
                world.restore(start)
            world.step({"ada": gl.Input(forward=1.0)})
    result = played(tmp_path / "a")
    assert result.world.tick == 10 and not result.differences
    assert len(warnings) == 1 and "ends at tick 10" in warnings[0]
