"""What a guest shows of itself and of the others, on a simulated network."""

from dataclasses import replace
from itertools import pairwise
from math import atan2, degrees, dist, hypot

import numpy as np
import pytest
from net.wires import Net
from world.rigs import chaos, hall

import greylight as gl
from greylight.net import jitter
from greylight.world import harm
from greylight.world.world import live_of

RUN = gl.Input(forward=1.0)
STEP_M = 5 / 64
LIFT = 'name = "lift", kind = "lift", at = [0, 0.1, 0], to = [0, 3, 0], size = [3, 0.2, 3]'
DOOR = 'name = "gate", kind = "door", at = [3, 1.5, 0], size = [0.2, 3, 4]'


def test_an_undisturbed_run_is_predicted_exactly(vault):
    net = Net(gl.World(vault))
    ada = net.join("ada", delay=5)
    shown, true = [], []
    for command in chaos(3, 900):
        net.run(ada=replace(command, fire=False))
        shown.append(ada.pose().position)
        true.append(net.world.player("ada").position)
    assert len(set(true)) > 700
    assert max(ada.errors) == 0.0
    lead = true.index(shown[400]) - 400
    assert lead >= 5 and shown[:-lead] == true[lead:]


def test_a_door_opens_at_once_and_is_walked_through_exactly():
    net = Net(hall(DOOR, at=(1.5, 0, 0)))
    ada = net.join("ada", delay=8)
    net.run(2, ada=gl.Input(use=True))
    assert ada.snapshot.openness and not net.snapshot.openness
    net.run(100, ada=RUN)
    assert net.world.player("ada").position[0] > 5 and max(ada.errors) == 0.0


def test_a_door_that_another_holds_open_is_shown_open():
    world = hall(DOOR, at=(1.5, 0, 0))
    net = Net(world)
    net.table.sit("ada")
    bob = net.join("bob", delay=8)
    net.run(40, ada=gl.Input(use=True))
    net.until(lambda: world.player("ada").position[0] > 2.5, ada=RUN)
    for _ in range(400):
        net.run()
        assert bob.snapshot.openness == ((world.entity("gate").id, 1.0),)


def test_a_broken_wall_stops_nobody():
    net = Net(hall('name = "w", kind = "wall", at = [2, 1.5, 0], size = [0.3, 3, 4], health = 20'))
    ada = net.join("ada", delay=4)
    net.run(60, ada=RUN)
    assert ada.pose().position[0] < 2
    net.run(ada=gl.Input(fire=True))
    net.until(lambda: ada.snapshot.gone)
    net.run(60, ada=RUN)
    assert ada.pose().position[0] > 4 and max(ada.errors) == 0.0


def test_a_rider_stays_on_the_lift_without_judder():
    world = hall(LIFT, at=(-4, 0, 0))
    world.join("bob", at=(2.5, 0, 0), toward=(0, 1.6, 0))
    world.join("eve", at=(0, 0, 8))
    net = Net(world)
    net.table.sit("bob"), net.table.sit("eve")
    ada, eve = net.join("ada", delay=6), net.join("far", delay=6)
    net.run(25, ada=RUN, bob=RUN)
    net.run(20, ada=RUN)
    heights = []
    for _ in range(520):
        net.run()
        for peer in (ada, eve):
            top = 0.2 + 2.9 * dict(peer.snapshot.openness).get(world.entity("lift").id, 0.0)
            assert peer.pose("bob").position[1] == pytest.approx(top, abs=0.015)
        top = 0.2 + 2.9 * dict(ada.snapshot.openness).get(world.entity("lift").id, 0.0)
        heights.append(ada.pose().position[1])
        assert heights[-1] == pytest.approx(top, abs=0.002)
    assert max(heights) > 3 and max(ada.errors) == 0.0
    assert np.abs(np.diff(heights, 2)).max() < 0.005


@pytest.mark.parametrize(("push_m", "glides"), [(0.5, True), (6.0, False)])
def test_a_small_correction_glides_and_a_teleport_does_not(push_m, glides):
    net = Net(hall())
    ada = net.join("ada", delay=3)
    _, y, z = net.world.player("ada").position
    live_of(net.world).change("ada", position=(push_m, y, z))
    xs = [0.0]
    for _ in range(90):
        net.run()
        xs.append(ada.pose().position[0])
    assert xs[-1] == push_m and xs == sorted(xs)
    assert max(np.diff(xs)) < 0.1 if glides else set(xs) == {0.0, push_m}


def test_the_dead_lie_still_and_come_back_at_a_spawn():
    net = Net(hall())
    ada, bob = net.join("ada", delay=4), net.join("bob", delay=4)
    harm.hurt(live_of(net.world), "ada", 1000)
    net.until(lambda: not ada.pose().alive, ada=RUN)
    net.run(60, ada=RUN)
    lying = ada.pose()
    net.run(30, ada=gl.Input(forward=1.0, turn=3.0, fire=True))
    assert ada.pose() == lying and lying.health == 0 and not bob.pose("ada").alive
    seen = set()
    for _ in range(140):
        net.run()
        seen |= {(p.alive, round(p.position[0])) for p in (ada.pose(), bob.pose("ada"))}
    assert seen == {(False, 0), (True, round(net.world.player("ada").position[0]))}
    assert ada.pose().health == 100 and ada.pose().position == net.world.player("ada").position


def test_others_move_evenly_though_updates_come_unevenly():
    net = Net(hall(at=(-9, 0, 0)), seed=4)
    net.table.sit("ada")
    bob = net.join("bob", delay=3, jitter=3)
    net.run(100)
    net.run(40, ada=RUN)
    xs = []
    for _ in range(150):
        net.run(ada=RUN)
        xs.append(bob.pose("ada").position[0])
    assert all(b - a == pytest.approx(STEP_M, abs=0.001) for a, b in pairwise(xs))


@pytest.mark.parametrize("delay", [5, 10])  # 156 ms there and back, and then each way
@pytest.mark.parametrize("compensated", [True, False])
def test_a_shot_at_where_a_runner_was_seen_hits(delay, compensated, monkeypatch):
    if not compensated:
        monkeypatch.setattr(jitter, "MAX_LAG_TICKS", 0)
    world = hall(at=(-9, 0, 0), game="health = 1000")
    world.join("bob", at=(0, 0, 8))
    net = Net(world)
    net.table.sit("ada")
    bob = net.join("bob", delay=delay)
    net.run(40, ada=RUN)
    for tick in range(160):
        me, (x, y, z) = bob.pose(), bob.pose("ada").position
        dx, dy, dz = x - me.eye[0], y + 1.0 - me.eye[1], z - me.eye[2]
        turn = degrees(atan2(dx, -dz)) - me.yaw
        pitch = degrees(atan2(dy, hypot(dx, dz))) - me.pitch
        net.run(ada=RUN, bob=gl.Input(turn=turn, pitch=pitch, fire=tick % 12 == 0 and tick < 120))
    assert dist(bob.pose("ada").position, world.player("ada").position) > 0.6
    assert world.player("ada").health == (800 if compensated else 1000)


def test_a_shot_shows_at_once_and_is_counted_once():
    net = Net(hall(game="ammo = 5"))
    ada = net.join("ada", delay=6)
    assert ada.mirror.play.can_fire()
    net.run(ada=gl.Input(fire=True))
    assert ada.snapshot.tick - ada.pose().shot_at == 1 and not ada.mirror.play.can_fire()
    for _ in range(40):
        assert ada.pose().ammo == 4
        net.run()
    assert net.world.player("ada").ammo == 4 and len(net.world.marks) == 1
