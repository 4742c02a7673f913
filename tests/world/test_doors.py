from dataclasses import replace

import pytest
from world.rigs import FLOOR, door, level_of, run, sheet, two_rooms, world_with_ada

from greylight.world.world import World


def history(world, ticks, **command):
    gates = []
    for _ in range(ticks):
        run(world, 1, **command)
        gates.append(world.entity("gate"))
    return gates


@pytest.fixture
def world():
    world = World(two_rooms())
    world.join("ada")
    return world


def test_a_shut_door_stops_a_player_and_an_open_one_does_not(world):
    assert run(world, 64, forward=1)[-1].position[0] == pytest.approx(2.6, abs=0.002)
    run(world, 1, use=True)
    assert run(world, 64, forward=1)[-1].position[0] > 4


def test_it_slides_for_half_a_second_and_closes_after_five(world):
    gates = history(world, 1, use=True) + history(world, 400)
    assert [gate.open for gate in gates] == [True] * 319 + [False] * 82
    assert 0 < gates[0].openness < gates[15].openness == 0.5 < gates[31].openness == 1
    assert gates[318].openness == 1 > gates[319].openness > gates[350].openness == 0


def test_holding_use_keeps_it_open(world):
    assert all(gate.open and gate.openness == 1 for gate in history(world, 800, use=True)[31:])


@pytest.mark.parametrize(("x", "opens"), [(0.95, True), (0.85, False), (5.05, True), (5.15, False)])
def test_reach_is_two_metres_from_the_box(x, opens):
    world = world_with_ada(FLOOR, door(), at=(x, 0, 0))
    assert world.can_use("ada") == opens
    assert history(world, 1, use=True)[0].open == opens


@pytest.mark.parametrize("wall_x", [2.5, 2.9])
def test_it_cannot_be_used_through_a_wall_even_one_that_it_touches(wall_x):
    level = level_of(FLOOR, sheet(wall_x), door())
    floor, wall, gate = level.nodes
    world = World(replace(level, nodes=(floor, gate, replace(wall, id=gate.id + 1))))
    world.join("ada", at=(1.5, 0, 0))
    assert not history(world, 1, use=True)[0].open


def test_it_can_be_used_from_beside_its_frame():
    world = World(two_rooms())
    world.join("ada", at=(2.2, 0, 2))
    assert history(world, 1, use=True)[0].open


@pytest.mark.parametrize("wait", [40, 300, 312])
def test_it_never_closes_on_a_player(world, wait):
    """She reaches the doorway while it is open, just as it starts to close, and later."""
    run(world, 1, use=True)
    run(world, wait)
    while world.player("ada").position[0] < 2.65:
        run(world, 1, forward=1)
        assert world.tick < 400
    run(world, 700)
    assert world.entity("gate").open
    assert world.entity("gate").openness == 1
    run(world, 30, forward=1)
    assert history(world, 400)[-1].openness == 0


def test_a_door_that_opens_toward_a_player_waits_for_her():
    world = world_with_ada(FLOOR, door(slide=(-30.0, 0.0, 0.0)), at=(1, 0, 0))
    assert 0 < history(world, 64, use=True)[-1].openness * 30 <= 1.6
    assert world.player("ada").position == (1, 0, 0)
    assert history(world, 64, strafe=1)[-1].openness == 1
