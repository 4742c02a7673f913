import random
from types import SimpleNamespace

import pytest

from greylight.errors import GreylightError
from greylight.level.drafting.following import apply
from greylight.level.drafting.text import Text, data_of
from greylight.level.levelfile import level_from_text

LEVEL = """\
room = [
  { outline = [[0, 0], [9, 0], [9, 9], [0, 9]] },
  { outline = [[10, 0], [19, 0], [19, 9], [10, 9]] },
  { outline = [[20, 0], [29, 0], [29, 9], [20, 9]] },
]
entity = [
  { kind = "door", at = [1, 1, 1] },
  { kind = "door", at = [2, 1, 1], key = "red/key" },
  { kind = "door", at = [3, 1, 1] },
  { kind = "key", name = "red/key", at = [4, 1, 1] },
  { kind = "switch", at = [5, 1, 1], target = ["door-2", "door-3"] },
  { kind = "trigger", at = [6, 1, 1], target = "door-3" },
]
dress = [
  { object = "room:room-2/floor", prompt = "a" },
  { object = "room:room-3/wall", prompt = "b" },
  { object = "door:door-1", prompt = "c" },
  { object = "key:red/key", prompt = "d" },
  { object = "switch:switch-1/plate", prompt = "e" },
]
"""


def step(op, *path, value=None):
    return SimpleNamespace(op=op, path=path, value=value)


def after(text, *changes):
    draft = Text(text, data_of(text))
    said = apply(draft, changes, ())
    return str(draft), said


def meaning(text):
    """The wiring and the choices by where things are, which no edit here changes."""
    level = level_from_text(text, "level")
    assert not level.warnings
    places = {entity.name: entity.at for entity in level.entities}
    links = {(e.at, places[name]) for e in level.entities for name in (e.key, *e.targets) if name}
    nodes = {node.name: tuple(node.world_positions.min(axis=0)) for node in level.nodes}
    choices = {(choice.prompt, nodes[choice.node]) for choice in level.choices}
    return links, choices, {*places.values(), *nodes.values()}


def test_a_new_name_is_followed():
    text, said = after(LEVEL, step("set", "entity", 3, "name", value="brass"))
    assert (text, said) == (LEVEL.replace("red/key", "brass"), [])


def test_only_the_numbered_names_in_use_are_written_down():
    text, _ = after(LEVEL, step("remove", "room", 0))
    assert [room.get("name") for room in data_of(text)["room"]] == ["room-2", "room-3"]
    text, _ = after(LEVEL, step("insert", "entity", 0, value={"kind": "trigger", "at": [0, 0, 0]}))
    assert text.count("name") == 1


def test_links_and_choices_go_with_what_is_removed():
    text, said = after(LEVEL, step("remove", "entity", 2), step("remove", "entity", 0))
    data = data_of(text)
    assert [each.get("target") for each in data["entity"]] == [None, None, ["door-2"], None]
    assert said == ["2 links went with it.", "1 material choice went with it."]


def test_what_is_put_back_under_its_name_keeps_its_links():
    key = data_of(LEVEL)["entity"][3]
    text, said = after(LEVEL, step("remove", "entity", 3), step("insert", "entity", 0, value=key))
    assert (meaning(text), said) == (meaning(LEVEL), [])


@pytest.mark.parametrize("name", ["red/key", "door-3"])
def test_a_name_that_is_taken_is_refused(name):
    with pytest.raises(GreylightError, match="already"):
        after(LEVEL, step("set", "entity", 4, "name", value=name))


@pytest.mark.parametrize("seed", range(8))
def test_no_edit_moves_a_link_or_a_choice_to_something_else(seed):
    dice, text = random.Random(seed), LEVEL
    links, choices, _ = meaning(text)
    for number in range(8):
        table = dice.choice(["room", "entity", "entity"])
        count, x = len(data_of(text)[table]), 30 + 2 * number
        new = {"kind": dice.choice(["door", "key", "switch"]), "at": [x, 1, 1]}
        if table == "room":
            new = {"outline": [[x, 0], [x + 1, 0], [x, 1]]}
        index = dice.randrange(count)
        steps = [
            step("insert", table, index, value=new),
            step("set", table, index, "name", value=f"n{number}"),
            step("unset", table, index, "name"),
            step("remove", table, index),
        ]
        text, _ = after(text, dice.choice(steps[: 3 + (count > 1)]))
        now_links, now_choices, left = meaning(text)
        assert now_links == {link for link in links if left.issuperset(link)}
        assert now_choices == {choice for choice in choices if choice[1] in left}
