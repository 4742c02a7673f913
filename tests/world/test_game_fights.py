import math
import random

import numpy as np
import pytest
from world.rigs import hall, run, seen

from greylight.scene.publish import snapshot_of
from greylight.world.inputs import Input
from greylight.world.shots import body_entry

CRATE = 'kind = "prop", name = "crate", at = [3, 1, 0], size = 2, health = 50'


def duel(*entities, **options):
    world = hall(*entities, **options)
    world.join("bob", at=(6, 0, 0), toward=(0, 1.6, 0))
    return world


def test_five_shots_kill_and_score_and_the_dead_come_back_whole():
    world = duel()
    run(world, 25, fire=True)
    assert (world.player("bob").health, world.marks) == (20, ())
    run(world, 8, fire=True)
    assert (world.player("bob").alive, world.player("bob").deaths) == (False, 1)
    assert (world.player("ada").score, snapshot_of(world).news) == (1, ("ada shot bob",))
    for _ in range(190):
        world.step({"bob": Input(forward=1, fire=True)})
    assert world.player("bob").position == (6, 0, 0) and world.player("ada").health == 100
    run(world, 2)
    assert (world.player("bob").health, world.player("bob").position) == (100, (-8, 0, -8))


def test_shots_pass_through_the_dead_and_stop_at_the_first_living():
    world = duel(game="damage = 100")
    world.join("cy", at=(8, 0, 0))
    run(world, 1, fire=True)
    assert [p.alive for p in world.players] == [True, False, True]
    run(world, 8, fire=True)
    assert [p.alive for p in world.players] == [True, False, False]


def test_two_can_shoot_each_other_in_one_tick():
    world = duel(game="damage = 100")
    world.step({"ada": Input(fire=True), "bob": Input(fire=True)})
    assert [(p.alive, p.score) for p in world.players] == [(False, 1), (False, 1)]


def test_a_respawn_is_far_from_others_and_safe_until_it_shoots():
    spawns = ('kind = "spawn", at = [9, 0, 0], yaw = -90', 'kind = "spawn", at = [-6, 0, -6]')
    world = hall(*spawns, game="damage = 100", at=(-4, 0, 0))
    world.join("bob", at=(0, 0, 0))
    run(world, 220, fire=True)
    assert (world.player("bob").position, world.player("bob").health) == ((9, 0, 0), 100)
    world.step({"bob": Input(fire=True, turn=90)})
    run(world, 8, fire=True)
    assert world.player("bob").deaths == 2


def test_a_body_shields_a_lamp_and_a_wall_shields_a_body():
    world = duel('kind = "lamp", name = "lamp", at = [8, 1.6, 0]')
    run(world, 1, fire=True)
    assert world.player("bob").health == 80 and not world.entity("lamp").broken
    world = duel('kind = "prop", at = [3, 1, 0], size = 2')
    run(world, 1, fire=True)
    assert world.player("bob").health == 100


def test_a_ray_enters_a_body_where_marching_along_it_does():
    draw, hits = random.Random(1), 0
    steps = np.arange(0, 6, 0.0005)[:, None]
    for case in range(400):
        start = np.array([draw.uniform(-1, 1), draw.uniform(-1, 3), draw.uniform(-1, 1)])
        aim = np.array([draw.gauss(0, 0.3), draw.uniform(-0.3, 2.1), draw.gauss(0, 0.3)]) - start
        if case % 10 == 0:
            start, aim = start * (0.3, 1, 0.3), np.array([0.0, aim[1], 0.0])
        aim /= np.linalg.norm(aim)
        points = start + steps * aim
        points[:, 1] -= points[:, 1].clip(0.3, 1.5)
        inside = np.linalg.norm(points, axis=1) <= 0.3
        expected = steps[inside.argmax(), 0] if inside.any() and not inside[0] else math.inf
        assert body_entry(start.tolist(), aim.tolist()) == pytest.approx(expected, abs=1e-3)
        hits += expected < math.inf
    assert 100 < hits < 300


@pytest.mark.parametrize(("lag", "health"), [(0, 100), (20, 80), (32, 100), (1000, 100)])
def test_lag_puts_the_target_back_where_it_was_seen(lag, health):
    world = hall()
    world.join("bob", at=(6, 0, -3), toward=(6, 1.6, 9))
    while world.player("bob").position[2] < 0:
        world.step({"bob": Input(forward=1)})
    for _ in range(20):
        world.step({"bob": Input(forward=1)})
    run(world, 1, fire=True, lag=lag)
    assert world.player("bob").health == health


def test_a_broken_prop_lets_shots_and_players_through_and_takes_its_marks():
    world = duel(CRATE)
    run(world, 64, forward=1)
    assert world.player("ada").position[0] < 2
    run(world, 9, fire=True)
    assert (world.entity("crate").health, len(world.marks)) == (10, 1)
    run(world, 8, fire=True)
    crate = world.entity("crate")
    assert (crate.broken, crate.gone, crate.health, world.marks) == (True, True, 0, ())
    assert (snapshot_of(world).gone, snapshot_of(world).broken) == ({crate.id}, set())
    run(world, 32, forward=1, fire=True)
    assert world.player("ada").position[0] > 3 and world.player("bob").health < 100


def test_whoever_stood_on_it_falls():
    world = hall(CRATE)
    world.join("bob", at=(3, 2, 0))
    run(world, 80, fire=True)
    assert world.player("bob").position[1] == pytest.approx(0, abs=0.01)


def test_ammunition_is_counted_only_where_there_is_some_to_find():
    assert run(hall(), 9, fire=True)[-1].ammo is None
    assert run(hall('kind = "ammo", at = [5, 0.2, 5]'), 9, fire=True)[-1].ammo == 48
    world = duel(game="ammo = 2")
    run(world, 64, fire=True)
    assert (world.player("ada").ammo, world.player("bob").health) == (0, 60)
    assert seen(world).notice == "Out of ammunition"


def test_the_score_wins_a_round_and_the_next_keeps_the_damage():
    world = duel(CRATE, game="damage = 100\nscore = 1")
    assert snapshot_of(world).goal == "Score 1 to win"
    run(world, 20, fire=True)
    assert (world.winner, world.player("ada").wins) == ("ada", 1)
    marks = world.marks
    run(world, 6 * 64)
    assert (world.winner, [p.score for p in world.players]) == (None, [0, 0])
    assert world.entity("crate").broken and world.marks == marks != ()
    ada, bob = world.players
    assert ada.position == (-8, 0, -8) and 0.9 < math.dist(ada.position, bob.position) < 2


def test_nobody_is_hurt_between_rounds():
    world = duel(game="damage = 100\nscore = 1")
    world.join("cy", at=(8, 0, 0))
    run(world, 64, fire=True)
    assert world.winner == "ada" and world.player("cy").health == 100


def test_a_crowd_at_one_spawn_stands_apart_and_inside_the_room():
    world = hall()
    feet = np.array([world.join(f"p{n}").position for n in range(12)])
    gaps = np.linalg.norm(feet[:, None] - feet, axis=2) + 9 * np.eye(12)
    assert gaps.min() >= 0.9 and np.abs(feet).max() <= 9.7
    assert [p.color for p in world.players] == list(range(13))
