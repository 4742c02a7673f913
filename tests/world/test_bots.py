import gc
import random
import weakref
from itertools import pairwise

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace
from world import courses
from world.courses import WINNABLE, course
from world.rigs import FLOOR, box, level_of, spawn

import greylight as gl
from greylight.geometry.trig import wrap_degrees
from greylight.world.bots.atlas import atlas_of
from greylight.world.bots.fighting import REACTION_TICKS
from greylight.world.bots.names import add_bots
from greylight.world.bots.steering import MAX_TURN_DEGREES
from greylight.world.mind import Mind
from greylight.world.navigation import build
from greylight.world.state import State


@pytest.fixture(scope="module")
def vault():
    return gl.load_level("vault")


def alone(level, seed=0, **place):
    world = gl.World(level, seed)
    world.join("bot", bot=True, **place)
    return world


def lives(world, seconds, name="bot"):
    """A player after each tick, until the time is up or a round is won."""
    states = []
    while len(states) < 64 * seconds and world.winner is None:
        world.step()
        states.append(world.player(name))
    return states


def with_player(world, name, **fields):
    players = tuple(replace(p, **fields) if p.name == name else p for p in world.players)
    world.restore(replace(world.state, players=players))


@pytest.mark.parametrize("seed", range(3))
def test_one_bot_wins_the_vault_round_after_round_unhurt_by_the_slime(vault, seed):
    world = alone(vault, seed)
    for wins in (1, 2):
        states = lives(world, 60)
        assert (world.winner, states[-1].wins) == ("bot", wins)
        assert world.entity("gate").open and not world.entity("red door").locked
        assert min(state.health for state in states) == 100
        while world.winner:
            world.step()


@pytest.mark.parametrize("name", WINNABLE)
def test_one_bot_gets_past(name):
    level = WINNABLE[name]()
    for seed in range(2):
        world = alone(level, seed)
        lives(world, 30)
        assert world.winner == "bot"


def test_a_crowd_shares_one_lift():
    world = gl.World(course(courses.LIFT, floors=courses.CLIFF, game="damage = 0"))
    add_bots(world, 6)
    upstairs = set()
    while len(upstairs) < 6 and world.tick < 64 * 240:
        world.step()
        upstairs |= {p.name for p in world.players if p.position[0] > 10.5}
    assert len(upstairs) == 6


def test_it_goes_round_what_hurts():
    states = lives(alone(course(courses.trigger(10, [4, 0.4, 4.5], "damage = 20", 0, 0.75))), 20)
    assert states[-1].wins == 1 and states[-1].health == 100


@pytest.mark.parametrize("damage", [100, 500])
def test_it_keeps_out_of_a_deadly_trap_until_someone_has_sprung_it(damage):
    world = alone(course(courses.trigger(10, [2, 9, 6], f"damage = {damage}, once = true")))
    assert all(state.health == 100 for state in lives(world, 10)) and world.winner is None
    world.join("ada", at=(10, 0, 0))
    world.step()
    assert not world.player("ada").alive
    world.leave("ada")
    lives(world, 30)
    assert world.winner == "bot"


def test_it_roams_a_whole_level_and_keeps_out_of_a_pit():
    level = course(floors=((0, 17, 0), (17, 20, -3)), goal=None)
    x, y, z = np.array([state.position for state in lives(alone(level), 90)]).T
    assert np.ptp(x) > 11 and np.ptp(z) > 2 and y.min() > -0.5


@pytest.mark.parametrize(("kind", "short"), [("health", {"health": 30}), ("ammo", {"ammo": 2})])
def test_it_leaves_its_errand_for_what_it_is_short_of(kind, short):
    world = alone(course(f'kind = "{kind}", at = [0.6, 0.2, 2.4]', goal=None))
    lives(world, 1.5)
    with_player(world, "bot", **short)
    assert getattr(lives(world, 6)[-1], kind) == short[kind] + 40


def test_it_gets_off_a_crate_that_the_mesh_does_not_know():
    world = alone(course('kind = "prop", at = [5, 1, 0], size = 2, health = 900'), at=(5, 2, 0))
    lives(world, 20)
    assert world.winner == "bot"


@pytest.mark.parametrize("meshes", [(), (box((-0.31, 0, -0.31), (0.31, 1.9, 0.31), inward=True),)])
def test_with_no_floor_or_no_room_it_just_carries_on(meshes):
    world = gl.World(level_of(*meshes, spawn((0.0, 0.0, 0.0))))
    add_bots(world, 2)
    assert len(lives(world, 4, "Ash")) == 256


def test_it_roams_a_level_with_no_spawn():
    states = lives(alone(level_of(FLOOR), at=(0, 0, 0)), 10)
    assert max(abs(state.position[0]) + abs(state.position[2]) for state in states) > 8


def duel(seed, *meshes, toward=(8, 1.6, 0)):
    """The bot is on a perch too small to leave, 8 m from Ada."""
    perches = box((-0.4, -1, -0.4), (0.4, 0, 0.4)), box((7, -1, -1), (9, 0, 1))
    world = alone(level_of(*perches, *meshes, spawn((0.0, 0.0, 0.0))), seed, toward=toward)
    world.join("ada", at=(8, 0, 0), toward=(0, 20, 0))
    return world


def test_it_fights_within_a_persons_limits():
    seconds, shots, hits = [], 0, 0
    for seed in range(8):
        world = alone(level_of(FLOOR, spawn((0.0, 0.0, 0.0))), seed, toward=(8, 1.6, 0))
        world.join("ada", at=(8, 0, 0))
        states = [world.player("bot")]
        while world.player("ada").alive and world.tick < 64 * 60:
            states += lives(world, 1 / 64)
        fired = sorted({state.shot_at for state in states})[1:]
        assert fired[0] >= REACTION_TICKS
        turns = [abs(wrap_degrees(b.yaw - a.yaw)) for a, b in pairwise(states)]
        assert max(turns) <= MAX_TURN_DEGREES + 1e-9
        assert np.ptp([state.position for state in states], axis=0).max() > 1
        seconds.append(world.tick / 64)
        shots, hits = shots + len(fired), hits + len({state.hit_at for state in states}) - 1
    assert 3 < np.median(seconds) < 12 and min(seconds) > 1.2
    assert 0.2 < hits / shots < 0.7


def test_it_does_not_see_through_a_wall():
    world = duel(0, box((4, -5, -5), (4.1, 5, 5)))
    assert not any(state.mind.foe for state in lives(world, 5))
    assert any(state.mind.foe for state in lives(duel(0), 5))


@pytest.mark.parametrize("fire", [False, True])
def test_it_does_not_see_behind_but_hears_a_shot(fire):
    world = duel(0, toward=(-8, 1.6, 0))
    for _ in range(10):  # too short to turn that far
        world.step({"ada": gl.Input(fire=fire)})
    assert bool(world.player("bot").mind.foe) == fire


def test_a_bot_that_is_given_inputs_is_not_steered(vault):
    world = alone(vault)
    before = world.player("bot")
    for _ in range(32):
        world.step({"bot": gl.Input()})
    assert world.player("bot") == before


def test_nothing_worked_out_from_a_level_keeps_it_alive(tmp_path):
    world = alone(course())
    world.step()
    world.save(tmp_path / "a.save")
    level = weakref.ref(world.level)
    del world
    gc.collect()
    assert level() is None


def test_a_world_without_bots_builds_no_mesh():
    level = course()
    world = gl.World(level)
    world.join("ada")
    add_bots(world, 0)
    world.step()
    assert not build.navmesh_of.has(level)
    add_bots(world, 1)
    assert build.navmesh_of.has(level)


def test_bots_are_added_and_removed_by_count_under_free_names(vault):
    world = gl.World(vault)
    world.join("Ash")
    world.leave(world.join("Basalt").name, park=True)
    add_bots(world, 20)
    assert [p.name for p in world.players[:2]] == ["Ash", "Chalk"] and len(world.players) == 21
    add_bots(world, 1)
    assert [(p.name, p.bot) for p in world.players] == [("Ash", False), ("Chalk", True)]
    for count in (-1, 1024):
        with pytest.raises(gl.GreylightError, match="bots"):
            add_bots(world, count)


def test_all_that_bots_remember_is_in_the_state(vault):
    """The second world has a level, and so caches, of its own, and they are emptied as it goes."""
    straight, level = gl.World(vault, 4), gl.load_level("vault")
    add_bots(straight, 6)
    resumed, atlas = gl.World(level), atlas_of(level)
    resumed.restore(straight.state)
    for tick in range(1500):
        straight.step()
        resumed.step()
        state = msgspec.msgpack.decode(msgspec.msgpack.encode(resumed.state), type=State)
        resumed = gl.World(level)
        resumed.restore(state)
        if tick % 50 == 0:
            for cache in (atlas.field, atlas.access, atlas.stance):
                cache.cache_clear()
    assert resumed.digest() == straight.digest()
    assert any(player.deaths for player in straight.players)


def test_any_mind_that_decodes_is_harmless_and_soon_mended(vault):
    draw, world = random.Random(0), alone(vault)
    leaps = len(atlas_of(vault).mesh.leaps)

    def number():
        near = (
            draw.randint(-30, 60),
            draw.randint(leaps - 6, leaps),
            world.tick + draw.randint(-9, 9),
        )
        return draw.choice([-(2**62), 2**62, draw.randrange(leaps), 1_000_000, *near, *near])

    def point():
        return draw.choice([None, [draw.choice([-1e9, 1e9, 0.0, 5e-324, 3.0]) for _ in range(3)]])

    makers = {int: number, bool: lambda: draw.random() < 0.5, float: draw.random}
    makers |= {tuple: lambda: [180.0, -180.0], type(None): point}
    for _ in range(1500):
        fields = {name: makers[type(v)]() for name, v in msgspec.structs.asdict(Mind()).items()}
        with_player(world, "bot", mind=msgspec.convert(fields, Mind))
        world.step()
        msgspec.msgpack.decode(msgspec.msgpack.encode(world.state), type=State)
    lives(world, 90)
    assert world.winner == "bot"


@pytest.mark.parametrize("fields", [{"pace": np.nan}, {"goto": (np.inf, 0, 0)}, {"leap": 2**63}])
def test_a_mind_with_a_number_out_of_range_does_not_decode(fields):
    with pytest.raises(msgspec.ValidationError):
        msgspec.msgpack.decode(msgspec.msgpack.encode(fields), type=Mind)
