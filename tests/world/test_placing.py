"""Nobody is set down inside a lift, a door or a crate, or pushed out of the level by one."""

import math

import pytest
from world.rigs import hall, run

from greylight.level.levelfile import level_from_text
from greylight.world.inputs import Input
from greylight.world.world import World

TALL = (
    'kind = "lift", name = "lift", size = [2, 3, 2], at = [{0}, -1.48, {0}], to = [{0}, 1.5, {0}]'
)


def walks_away(world, name):
    start = world.player(name).position
    for _ in range(64):
        world.step({name: Input(forward=-1)})
    return abs(world.player(name).position[2] - start[2]) > 3


@pytest.mark.parametrize("ticks", [70, 100, 150])
def test_a_spawn_on_a_tall_lift_rises_with_it(ticks):
    world = hall(TALL.format(-8), at=(-8, 0.02, -8))
    top = run(world, ticks)[-1].position[1]
    world.leave("ada")
    assert top > 0.3 and world.join("bob").position == pytest.approx((-8, top, -8), abs=0.01)
    assert walks_away(world, "bob")


def test_a_parked_player_does_not_come_back_inside_a_lift():
    world = hall(TALL.format(0), at=(0, 0.02, 0))
    run(world, 1)
    world.leave("ada", park=True)
    for _ in range(170):
        world.step()
    assert world.entity("lift").openness == 1 and world.join("ada").position == (-8, 0, -8)


@pytest.mark.parametrize(
    "thing",
    [
        'kind = "wall", at = [-8, 3, -8], size = [3, 6, 1]',
        'kind = "door", at = [-8, 3, -8], size = [1, 6, 1], yaw = 30',
        'kind = "lift", at = [-8, 3.8, -8], size = [1.5, 4.4, 1.5], to = [0, 3.8, 0]',
    ],
)
def test_with_no_room_on_top_a_player_starts_on_the_floor_beside_it(thing):
    world = hall(thing)
    x, y, z = world.join("bob").position
    assert abs(y) < 0.01 and math.hypot(x + 8, z + 8) > 1 and min(x, z) >= -9.7


def test_a_spawn_between_the_copies_of_a_prop_stays_where_it_is():
    row = 'kind = "prop", at = [-9, 1, -8], size = [1, 2, 2], repeat = 2, step = [2, 0, 0]'
    assert hall(row + ", health = 1").join("bob").position == (-8, 0, -8)


def test_a_rule_teleports_onto_a_crate_and_not_into_it(tmp_path):
    (rules := tmp_path / "rules.py").write_text(
        "def on_join(game, player):\n    game.teleport(player, (4, 0, 4))\n"
    )
    world = hall('kind = "prop", at = [4, 1.25, 4], size = 2.5, health = 9', rules=rules)
    assert world.player("ada").position == pytest.approx((4, 2.5, 4), abs=0.01)


def test_riding_a_lift_down_is_no_fall_off_the_level():
    things = '{ kind = "spawn", at = [0, 0.1, 0] }, '
    things += '{ kind = "lift", at = [0, 0, 0], to = [0, -20, 0], speed = 8 }'
    world = World(level_from_text(f"entity = [{things}]", "pit"))
    world.join("ada")
    assert run(world, 250)[-1].position[1] == pytest.approx(-19.9, abs=0.01)
