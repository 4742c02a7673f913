"""The editor and the art panel, on a level that is all splats."""

from types import SimpleNamespace

import pytest
from clouds import SPAWN, level_with, random_splats, yard
from editing import edited
from hosting import joined, serving
from playwright.sync_api import expect

import greylight as gl
from greylight.level.drafting import following
from greylight.level.drafting.history import Version
from greylight.level.drafting.text import Text, data_of
from greylight.level.keeper import Keeper
from greylight.splats.files import write_splats
from greylight.web.editor.workshop import Workshop
from greylight.web.game import Game


def version(text):
    return Version(text, data_of(text))


def test_the_editor_plays_splats_with_no_room(tmp_path, page):
    level_with(tmp_path, yard())
    with edited(tmp_path / "level.toml") as server:
        page.goto(server.url.replace("/?", "/edit/?"))
        expect(page.locator("#notice")).to_be_hidden()
        expect(page.locator("#welcome")).to_be_hidden()
        expect(page.locator("#no-game")).to_be_hidden()


def test_the_map_shows_solid_splats_and_follows_their_file(tmp_path):
    level_with(tmp_path, yard(), "at = [10, 2, 0]")
    path, workshop = tmp_path / "level.toml", Workshop()
    draft = version(path.read_text())
    made = workshop.make(draft, path)
    view = workshop.view(made)
    assert view.bounds == pytest.approx((4, -3, 16, 3), abs=0.4)
    assert workshop.heights(made, ((7, 0),), None)[0] == pytest.approx(2, abs=0.05)
    assert "no floor under it" in workshop.findings(made).problems[0].text
    assert workshop.view(workshop.make(version(draft.text + SPAWN), path)) is view

    whole = (tmp_path / "scan.ply").read_bytes()
    for data in (whole[:999], whole):
        (tmp_path / "scan.ply").write_bytes(data)
        read, now = workshop.source_stamps
        assert read != now
        assert bool(workshop.make(draft, path, again=True).trial.faults.found) == (data != whole)


def test_a_source_with_nothing_solid_has_no_map(tmp_path):
    write_splats(random_splats(1), tmp_path / "one.ply")
    workshop = Workshop()
    made = workshop.make(version('source = "one.ply"'), tmp_path / "one.toml")
    assert workshop.findings(made).backdrop is None


@pytest.mark.parametrize(
    "effects",
    [
        'effect = [{ kind = "dissolve", when = "gate" }, { kind = "sway", when = "door-2" }]',
        '[[splats.effect]]\nkind = "dissolve"\nwhen = "gate"\n'
        '[[splats.effect]]\nkind = "sway"\nwhen = "door-2"',
        'effect = [{ kind = "dissolve", when = "gate" }, { kind = "sway", when = "door-2" }]\n'
        '[[splats]]\nfile = "b.ply"\n[[splats.effect]]\nkind = "sway"',
    ],
    ids=["inline", "tables", "both"],
)
def test_an_effect_follows_its_entity_s_name_and_goes_with_it(effects):
    door = '[[entity]]\nkind = "door"\n'
    words = f'{door}name = "gate"\n{door}{door}[[splats]]\nfile = "a.ply"\n{effects}\n'
    text = Text(words, data_of(words))

    def edit(op, *path, value=None):
        said = following.apply(text, [SimpleNamespace(op=op, path=path, value=value)], ())
        assert data_of(str(text)) == text.data
        return said, [effect["when"] for effect in text.data["splats"][0].get("effect", ())]

    assert edit("set", "entity", 0, "name", value="hatch") == ([], ["hatch", "door-2"])
    assert edit("remove", "entity", 1) == ([], ["hatch", "door-2"])
    assert edit("remove", "entity", 0) == (["1 effect went with it."], ["door-2"])
    assert edit("remove", "entity", 0)[1] == []


def test_a_click_on_splats_says_why_they_cannot_be_dressed(tmp_path):
    level_with(tmp_path, yard())
    game = Game(lambda: Keeper(tmp_path / "level.toml"), lambda level: gl.Renderer(level, (64, 48)))
    with serving(game) as server, joined(server.url) as host:
        host.picture(lambda picture: picture.looks == ["neural"])
        host.send("pick", at=(0.5, 0.5))
        assert "splats" in host.panel_with("problem")
