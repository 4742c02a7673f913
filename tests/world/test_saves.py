import math
import os
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import msgspec
import pytest
from world.rigs import FLOOR, chaos, hall, level_of, run, two_rooms

from greylight.errors import GreylightError
from greylight.level.levelfile import level_from_text
from greylight.level.load import load_level
from greylight.level.value import Material
from greylight.scene.publish import snapshot_of
from greylight.world.inputs import Input
from greylight.world.state import State
from greylight.world.world import World

FIXTURES = Path(__file__).parents[1] / "fixtures"
VERSION_1, FIXTURE = FIXTURES / "save-1.save", FIXTURES / "save-2.save"
HEADER = b"Greylight save 2\n"
GAME = load_level(FIXTURES / "level-1-game.toml")
RULES = """
def on_tick(game):
    game.state["luck"] = game.state.get("luck", 0) + game.random()

def on_join(game, player):
    if player.name == "winner":
        game.win(player)
"""


def busy_world(folder):
    """Something in every part of the state: the version 2 fixture was saved from this."""
    (folder / "luck.py").write_text(RULES)
    world = World(GAME, seed=7, rules=folder / "luck.py")
    world.join("winner")
    for _ in range(400):
        world.step()
    world.leave("winner")
    world.join("ada", at=(5, 0, 0), toward=(2, 1.6, 0))
    world.join("zoë", at=(-3, 0.2, -3), toward=(5, 1, 0))
    world.join("bot", bot=True)
    world.step({"ada": Input(fire=True), "zoë": Input(fire=True)})
    run(world, 12, use=True, jump=True)
    world.join("winner")
    world.leave("winner", park=True)
    return world


def test_the_busy_world_uses_every_field(tmp_path):
    state, blank = busy_world(tmp_path).state, State(0)
    unused = [f for f in State.__struct_fields__ if getattr(state, f) == getattr(blank, f)]
    assert unused == ["holes"]  # which need splats: see test_holes.py


def test_the_version_1_fixture_loads_and_plays_on():
    world = World.load(VERSION_1, two_rooms())
    assert (world.seed, world.tick, [p.name for p in world.players]) == (7, 13, ["ada", "zoë"])
    assert world.entity("lamp").broken
    assert world.entity("gate").open
    assert not world.player("ada").on_ground
    assert world.marks[0].position == pytest.approx(
        (2.9, 1.6 + 3 * world.entity("gate").openness, 0)
    )
    assert [(p.health, p.color) for p in world.players] == [(100, 0), (100, 1)]
    assert run(world, 64, fire=True)[-1].on_ground and world.entity("gate").openness == 1


def test_the_version_2_fixture_loads_and_plays_on():
    world = World.load(FIXTURE, GAME)
    ada, state = world.player("ada"), world.state
    assert (world.seed, world.tick, world.winner, state.round) == (7, 413, "winner", 1)
    assert [(p.name, p.bot) for p in world.players] == [("ada", 0), ("zoë", 0), ("bot", 1)]
    assert (ada.health, ada.ammo, ada.notice, len(ada.keys)) == (30, 96, "Dark", 1)
    assert world.entity("gate").open and not world.entity("gate").locked
    assert world.entity("crate").gone and world.entity("box").gone and world.entity("lift").open
    assert world.entity("barrel").health == 275 and not world.entity("lamp").lit
    assert world.marks[0].position == pytest.approx((2.5, 1.6, 0), abs=0.02)
    assert state.rules == "luck.py" and 190 < msgspec.msgpack.decode(state.memory)["luck"] < 225
    assert world.join("winner").wins == 1
    run(world, 400)
    assert world.state.round == 2


def test_saving_and_loading_at_every_tick_equals_the_uninterrupted_run(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda file: None)  # a disk flush a tick is slow
    straight, resumed = busy_world(tmp_path), busy_world(tmp_path)
    for tick, (ada, zoe) in enumerate(zip(chaos(1, 1500), chaos(2, 1500), strict=True)):
        resumed.save(tmp_path / "a.save")
        resumed = World.load(tmp_path / "a.save", GAME, rules=tmp_path / "luck.py")
        for world in (straight, resumed):
            if tick == 500:
                world.join("winner", bot=True)
            world.step({"ada": ada, "zoë": zoe})
        assert resumed.digest() == straight.digest()
        assert snapshot_of(resumed) == snapshot_of(straight)
    assert len(straight.marks) > 50 and straight.state.round > 1


def test_marks_of_many_pages_are_all_saved_and_hashed(tmp_path):
    world = hall()
    run(world, 8 * 600, fire=True, turn=0.3, pitch=0.005)
    world.save(tmp_path / "a.save")
    assert World.load(tmp_path / "a.save", world.level).marks == world.marks
    state, digests = world.state, {world.digest()}
    for index, page in enumerate(state.marks):
        pages = list(state.marks)
        pages[index] = page[:4] + bytes([page[4] ^ 1]) + page[5:]
        world.restore(msgspec.structs.replace(state, marks=tuple(pages)))
        digests.add(world.digest())
    assert len(digests) == 4


def edited(path, change):
    """The fixture with its state changed and its checksum made good."""
    save = msgspec.msgpack.decode(FIXTURE.read_bytes()[len(HEADER) + 32 :])
    change(save["state"])
    body = msgspec.msgpack.encode(save)
    path.write_bytes(HEADER + sha256(body).digest() + body)
    return path


def numbers(value, place=()):
    """The place of every number in some decoded state."""
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from numbers(part, (*place, key))
    elif isinstance(value, int | float):
        yield place, value


def setter(place, value):
    def change(state):
        for key in place[:-1]:
            state = state[key]
        state[place[-1]] = value

    return change


def test_every_saved_number_reaches_the_digest_and_none_may_be_nan(tmp_path):
    path = tmp_path / "a.save"
    state = msgspec.msgpack.decode(FIXTURE.read_bytes()[len(HEADER) + 32 :])["state"]
    places = [(place, value) for place, value in numbers(state) if place[:2] <= ("trail", 0)]
    places += [(place, value) for place, value in numbers(state) if place[0] > "trail"]
    digests = [World.load(FIXTURE, GAME).digest()]
    for place, value in places:
        other = value + 1e-12 if isinstance(value, float) else value + 8
        other = not value if isinstance(value, bool) else other
        with suppress(GreylightError):  # such as an id that the level lacks
            digests.append(World.load(edited(path, setter(place, other)), GAME).digest())
        with pytest.raises(GreylightError, match="damaged"):
            World.load(edited(path, setter(place, math.nan)), GAME)
    assert len(set(digests)) == len(digests) > 0.9 * len(places) > 120


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (("broken", 0), 4),
        (("dark", 0), 4),
        (("unlocked", 0), 1),
        (("taken", 0, 0), 999),
        (("damage", 0, 0), 1),
        (("doors", 0, "id"), 1),
        (("doors", 0, "travel"), 33),
        (("players", 1, "name"), "ada"),
        (("players", 1, "name"), "\x1b[2J"),
        (("away", 0, "name"), "ada"),
        (("players", 0, "keys", 0), 1),
        (("players", 0, "health"), -1),
        (("players", 0, "velocity", 0), 1e300),
        (("marks", 0), b"123"),
        (("marks", 0), b"\xff" * 52),
        (("memory",), b"\x93"),
        (("tick",), -1),
    ],
)
def test_a_state_that_the_rules_cannot_make_is_refused(tmp_path, place, value):
    with pytest.raises(GreylightError, match="damaged"):
        World.load(edited(tmp_path / "a.save", setter(place, value)), GAME)


@pytest.mark.parametrize(("fixture", "level"), [(VERSION_1, two_rooms()), (FIXTURE, GAME)])
def test_every_cut_and_every_flipped_byte_is_an_error(tmp_path, fixture, level):
    good, path = fixture.read_bytes(), tmp_path / "a.save"
    for at in range(len(good)):
        for data in (good[:at], good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :]):
            path.write_bytes(data)
            with pytest.raises(GreylightError, match=r"a\.save"):
                World.load(path, level)


def test_a_newer_version_or_a_missing_file_says_so(tmp_path):
    (tmp_path / "a.save").write_bytes(b"Greylight save 4\n...")
    with pytest.raises(GreylightError, match=r"version 4.*Upgrade"):
        World.load(tmp_path / "a.save", two_rooms())
    with pytest.raises(GreylightError, match="no such file"):
        World.load(tmp_path / "b.save", two_rooms())


def test_a_save_is_for_one_level_however_it_is_painted():
    level = two_rooms()
    with pytest.raises(GreylightError, match="another level, 'rig', not 'field'"):
        World.load(VERSION_1, level_of(FLOOR, name="field"))
    for changed in (
        replace(level, nodes=level.nodes[1:]),
        replace(level, entities=level.entities[:-1]),
    ):
        with pytest.raises(GreylightError, match="has changed"):
            World.load(VERSION_1, changed)
    red = tuple(replace(n, mesh=replace(n.mesh, material=Material("red"))) for n in level.nodes)
    assert World.load(VERSION_1, replace(level, nodes=red, name="copy", style="clay")).tick == 13


@pytest.mark.parametrize(
    ("old", "new"),
    [("health = 75", "health = 76"), ("once = true, ", ""), ("score = 4", "score = 5")],
)  # fmt: skip
def test_a_change_to_the_game_is_a_change_to_the_level(old, new):
    text = (FIXTURES / "level-1-game.toml").read_text("utf-8")
    assert World.load(FIXTURE, level_from_text(text, GAME.name)).tick
    with pytest.raises(GreylightError, match="has changed"):
        World.load(FIXTURE, level_from_text(text.replace(old, new), GAME.name))


@pytest.mark.parametrize(
    ("owner", "step"), [(Path, "write_bytes"), (os, "fsync"), (Path, "replace")]
)
def test_a_failed_write_leaves_the_old_save(tmp_path, monkeypatch, owner, step):
    world, path = hall(), tmp_path / "a.save"
    world.save(path)
    old = world.digest()
    world.step()

    def fail(*args):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(owner, step, fail)
    with pytest.raises(GreylightError, match="No space"):
        world.save(path)
    assert World.load(path, world.level).digest() == old
    assert list(tmp_path.iterdir()) == [path]


def test_a_save_never_overwrites_its_level(tmp_path):
    source = tmp_path / "level.toml"
    source.write_text("format = 1")
    with pytest.raises(GreylightError, match="level's own"):
        World(replace(two_rooms(), files=(source,))).save(source)
    assert source.read_text() == "format = 1"


@pytest.mark.parametrize("path", [None, 3, "a\0b.save", "long" * 100])
def test_what_can_be_no_saves_path_is_refused(path):
    for attempt in (World(GAME).save, lambda path: World.load(path, GAME)):
        with pytest.raises(GreylightError, match=r"named by its path|cannot be"):
            attempt(path)
