from typing import Annotated, Literal

import pytest
from msgspec import Meta, Struct

from greylight.errors import GreylightError
from greylight.tomlfile import Color, parse_color, read_toml


class Part(Struct):
    weight: Annotated[float, Meta(ge=0, le=1)]
    color: Color = "#fff"


class Recipe(Struct):
    format: int = 1
    title: str = ""
    count: int = 0
    mode: Literal["wet", "dry"] = "dry"
    part: list[Part] = []
    named: dict[str, Part] = {}


TEXT = 'title = "café" # a comment\ncount = 3.0\n\n[[part]]\nweight = 1\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "a.toml").write_bytes(TEXT.replace("\n", newline).encode(encoding))
    recipe = read_toml(tmp_path / "a.toml", Recipe)
    assert recipe == Recipe(title="café", count=3, part=[Part(1.0)])
    assert (type(recipe.count), type(recipe.part[0].weight)) == (int, float)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("titel = 'x'", r"a.toml:1: titel: there is no such key. Did you mean 'title'\?"),
        ("[[part]]\nweight = 0\n[[part]]\n\nWieght = 1", r":5: part 2, Wieght: .*'weight'\?"),
        ("[named.oak]\nweight = 2", r":2: named, oak, weight: 2 .* at least 0 and at most 1"),
        ("[[part]]\nweight = 0\ntitle = 'x'", r"above the first \[table\]"),
        ("\u00a0count = 1", "no-break spaces"),
        ("[[part]]", r":1: part 1: 'weight' is missing"),
        ("[part]\nweight = 1", r"each headed \[\[part\]\]"),
        ("[[part]]\nweight = nan", "not a usable number"),
        ("[[part]]\nweight = -inf", "not a usable number"),
        ("count = 1" + "0" * 400, "not a usable number"),
        ("[[part]]\nweight = '1'", "'1' does not belong here. Give a number"),
        ("[[part]]\nweight = true", "true does not belong here"),
        ("[[part]]\nweight = 1\ncolor = [1, 1]", "this has 2 values. Give 3"),
        ("count = 2.5", "Give a whole number"),
        ("mode = 'Wet'", r"Did you mean 'wet'\?"),
        ("format = 2\nnovelty = 1", "format 2.*Upgrade"),
        ("\ntitle = #ff0000", "line 2.*in quotes"),
        ("title = “x”", "curly quotes"),
        ('title = "C:\\maps"', "paths with /"),
        ("part = [", "left open"),
        ("part = " + "[" * 5000, "nested too deeply"),
        ("", "empty"),
        (b"\ntitle = 'caf\xe9'", "a.toml:2: this is not UTF-8"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_an_error_names_the_file_the_place_and_the_mend(tmp_path, text, message):
    (tmp_path / "a.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    with pytest.raises(GreylightError, match=message) as caught:
        read_toml(tmp_path / "a.toml", Recipe)
    assert str(caught.value).startswith(str(tmp_path / "a.toml"))


def test_hex_colours_are_srgb_and_lists_are_linear():
    assert parse_color("#FF8002", "") == pytest.approx((1, 0.2158605, 0.000607), abs=1e-6)
    assert parse_color("#f80", "") == parse_color("#ff8800", "")
    assert parse_color([0.5, 0, 2], "") == (0.5, 0.0, 2.0)


@pytest.mark.parametrize("value", ["red", "ff0000", "#ff00", "#gg0000", (0, -1, 0), [1, 1]])
def test_anything_else_is_not_a_colour(value):
    with pytest.raises(GreylightError, match=r"^here: .* is not a colour"):
        parse_color(value, "here")
