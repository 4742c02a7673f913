import shlex
import tomllib
from pathlib import Path

import pytest
from drawn_plans import house, lines

import greylight as gl


def test_it_says_what_it_understood_ignored_and_made_and_what_to_run(greylight):
    sentence = "a mossy dungeon with eight rooms, a dragon and a locked vault"
    result = greylight("new", sentence, "--seed", 7)
    assert (result.status, result.err) == (0, "")
    assert "Understood  the dungeon theme, 8 rooms, 1 locked vault, mossy\n" in result.out
    assert "Ignored     'dragon'\n" in result.out and "greylight play dungeon-7.toml" in result.out
    level = gl.load_level("dungeon-7.toml")
    assert level.style == "dungeon" and all("mossy" in choice.prompt for choice in level.choices)


def test_the_file_names_the_command_that_makes_it_again(greylight):
    assert greylight("new", "two", "rooms", "--out", "sub/é 1").status == 0
    text = Path("sub/é 1.toml").read_text(encoding="utf-8")
    command = shlex.split(text.splitlines()[0].removeprefix("# Made by: greylight "))
    assert command[-2:] == ["--seed", str(tomllib.loads(text)["seed"])]
    greylight(*command, "--out", "again.toml")
    assert Path("again.toml").read_text(encoding="utf-8") == text


def test_no_file_is_written_over(greylight):
    Path("villa-1.toml").write_text("mine")
    assert "villa-1-2.toml" in greylight("new", "a one-room villa", "--seed", 1).out
    result = greylight("new", "--out", "villa-1.toml")
    assert result.status == 2 and "exists already" in result.err
    assert Path("villa-1.toml").read_text() == "mine"


def test_it_traces_a_plan_and_the_sentence_styles_it(greylight):
    lines(house(0)).image.save("my flat.JPG")
    result = greylight("new", "a factory with a tower", "--plan", "my flat.JPG", "--width", 24)
    assert "my flat.JPG, 24.0 m wide." in result.out and "Ignored     'tower'" in result.out
    level = gl.load_level("my-flat.toml")
    assert level.style == "industrial"
    assert level.vertices[:, 0].max() - level.vertices[:, 0].min() == pytest.approx(24, abs=0.2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--seed", -1], "from 0 to"),
        (["--width", 20], "Add --plan"),
        (["plan.png"], "put --plan before it"),
        (["plan.WEBP", "a dungeon"], "put --plan before it"),
        (["a dungeon", "my level.toml"], "my level.toml: to name the new file, put --out"),
        (["--plan", "missing.png"], "no such file"),
        (["--out", "level.glb"], "ends in .toml"),
        (["--out", "."], "this is a folder"),
        (["one room", "--out", "x" * 300], "cannot be written"),
        (["900 rooms"], "the most is 64"),
    ],
)
def test_bad_input_gets_a_line_and_leaves_nothing(greylight, arguments, cause):
    result = greylight("new", *arguments)
    assert result.status == 2 and cause in result.err and result.err.count("\n") == 1
    assert list(Path().iterdir()) == []
