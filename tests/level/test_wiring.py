import re
from pathlib import Path

import pytest
from world.rigs import hall, run

from greylight.errors import GreylightError
from greylight.level.levelfile import level_from_text
from greylight.level.value import Game
from greylight.world.world import World

MANUAL = re.findall(
    r"```toml\n(.*?)```", (Path(__file__).parents[2] / "docs/game.md").read_text("utf-8"), re.DOTALL
)
AT = "at = [0, 1, 0]"


def test_the_manuals_level_can_be_won_and_its_numbers_are_the_defaults():
    world = World(level_from_text(MANUAL[1] + MANUAL[0], "manual"))
    assert world.level.game == Game(ammo=50)
    world.join("ada")
    run(world, 300, forward=1, use=True)
    assert world.winner is None
    run(world, 100, forward=1, fire=True)
    assert world.winner == "ada"


@pytest.mark.parametrize(
    ("entity", "message"),
    [
        (f'kind = "door", {AT}, key = "red kye"', "Did you mean 'red key'"),
        (f'kind = "goal", {AT}, key = "spawn-1"', "no key is named 'spawn-1'"),
        (f'kind = "switch", {AT}, target = ["nothing"]', "no entity is named 'nothing'"),
        (f'kind = "trigger", {AT}, target = "red key"', "is a key that cannot be set off"),
        (f'kind = "trigger", {AT}, yaw = 30', "along the axes"),
        (f'kind = "lift", {AT}, to = [0, 1, 0]', "where the lift already is"),
        (f'kind = "lift", {AT}, to = [0, 2, 0], speed = 0', "speed"),
        (f'kind = "prop", {AT}, health = 5, solid = false', "not solid"),
        (f'kind = "wall", {AT}, size = 1, health = 0', "health"),
        (f'kind = "ammo", {AT}, amount = -1', "amount"),
    ],
)
def test_a_mistake_is_named_with_its_place(entity, message):
    with pytest.raises(GreylightError, match="entity 3.*" + re.escape(message)):
        hall(f'kind = "key", name = "red key", {AT}', entity)


def test_more_ammunition_than_can_be_carried_is_refused():
    with pytest.raises(GreylightError, match="over `max_ammo`"):
        hall(game="ammo = 201")


def test_only_a_switchs_handle_has_its_id():
    level = hall(*(f'kind = "switch", name = "a/{n}", {AT}' for n in "bc")).level
    ids = {node.name: node.id for node in level.nodes}
    assert ids["switch:a/b"] == level.of_kind("switch")[0].id
    assert ids["switch:a/b/plate"] == ids["switch:a/b/slot"] != ids["switch:a/c/plate"]
    assert len(set(ids.values())) == len(ids) - 2
