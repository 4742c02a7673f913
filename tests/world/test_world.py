import gc
import math
import weakref

import numpy as np
import pytest
from world.rigs import FLOOR, level_of, run, spawn, two_rooms, world_with_ada

from greylight.errors import GreylightError
from greylight.level.value import Entity, Level, Node
from greylight.scene.publish import snapshot_of
from greylight.world import collision
from greylight.world.inputs import Input
from greylight.world.world import World


def test_players_take_the_spawns_in_turn():
    second = Entity("second", "spawn", 99, (5.0, 0.0, 5.0), yaw=270.0)
    world = World(level_of(FLOOR, spawn((1.0, 0.0, 2.0), yaw=30.0), second))
    poses = [(p.position, p.yaw) for p in map(world.join, "ab")]
    world.leave("a")
    poses.append((world.join("c").position, world.player("c").yaw))
    assert poses == [((1, 0, 2), 30), ((5, 0, 5), -90), ((1, 0, 2), 30)]
    assert world.player("c").eye == (1, 1.6, 2)


@pytest.mark.parametrize("toward", [(3, 0.2, -4), (-2, 5, 1), (1, 9, 2), np.array([1, 1, 7])])
def test_toward_aims_the_eye_exactly(toward):
    ada = World(level_of(FLOOR)).join("ada", at=np.array([1, 0, 2]), toward=toward)
    way = np.subtract(toward, ada.eye)
    assert ada.aim == pytest.approx(way / np.linalg.norm(way), abs=1e-14)


def test_ids_avoid_nodes_and_players_who_left():
    world = World(Level("rig", (Node("floor", 1_000_001, FLOOR),), (spawn((0, 0, 0)),)))
    assert world.join("ada").id == 1_000_000
    world.leave("ada")
    assert [world.join(name).id for name in ("bob", "cy")] == [1_000_002, 1_000_003]
    assert [player.name for player in world.players] == ["bob", "cy"]


def test_a_player_left_out_stands_still():
    world = World(two_rooms())
    world.join("ada")
    bob = world.join("bob")
    run(world, 20, forward=1)
    assert world.player("bob").position == bob.position != world.player("ada").position
    assert world.tick == 20


def test_a_level_with_nothing_solid_can_be_played():
    world = world_with_ada()
    assert min(state.position[1] for state in run(world, 300, fire=True)) > -11


def test_inputs_are_clamped_plain_values():
    command = Input(forward=np.float32(7), strafe=-3, turn=1e300, pitch=-1e9, jump=np.True_)
    assert command == Input(1.0, -1.0, 360.0, -180.0, True)
    assert (type(command.forward), type(command.jump)) == (float, bool)


@pytest.mark.parametrize("value", [math.nan, math.inf, "1", None, 10**400], ids=type)
@pytest.mark.parametrize("field", ["forward", "strafe", "turn", "pitch", "fire"])
def test_an_input_that_is_not_a_finite_number_is_refused(field, value):
    with pytest.raises(GreylightError, match=field):
        Input(**{field: value})


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda w: w.player("adda"), "Did you mean 'ada'"),
        (lambda w: w.leave("adda"), "Did you mean 'ada'"),
        (lambda w: w.entity("gates"), "Did you mean 'gate'"),
        (lambda w: w.step({"ada": Input(forward=1), "adda": Input()}), "Did you mean 'ada'"),
        (lambda w: w.step({"ada": {"forward": 1}}), "Give an Input"),
        (lambda w: w.step(Input()), "player's name"),
        (lambda w: w.join("ada"), "already joined"),
        (lambda w: w.join(""), "cannot name a player"),
        (lambda w: w.join("bob", at=(0, 0)), r"Give \(x, y, z\)"),
        (lambda w: w.join("bob", at=(0, math.nan, 0)), "finite"),
        (lambda w: w.join("bob", toward=(0, 1e300, 0)), "finite"),
        (lambda w: World(w.level, seed=0.5), "whole number"),
        (lambda w: World("arena.glb"), "load_level"),
        (lambda w: World(level_of(FLOOR)).join("ada"), "at="),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(mistake, message):
    world = World(two_rooms())
    world.join("ada")
    before = world.digest()
    with pytest.raises(GreylightError, match=message):
        mistake(world)
    assert world.digest() == before


def test_worlds_share_one_build_of_a_level_but_not_its_doors(monkeypatch):
    level = two_rooms()
    first = World(level)
    monkeypatch.setattr(collision, "Bvh", None)
    second = World(level)
    first.join("ada")
    second.join("ada")
    assert run(first, 100, forward=1, use=True)[-1].position[0] > 4
    assert run(second, 100, forward=1)[-1].position[0] < 3


def test_no_cache_keeps_a_level_alive(tmp_path):
    world = World(two_rooms())
    world.join("ada")
    run(world, 1, fire=True)
    snapshot_of(world)
    world.save(tmp_path / "a.save")
    level = weakref.ref(world.level)
    del world
    gc.collect()
    assert level() is None
