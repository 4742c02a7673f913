"""What the panel's changes do to a level file that its owner also edits."""

from contextlib import contextmanager
from dataclasses import replace

import pytest

import greylight as gl
from greylight.level.keeper import Keeper
from greylight.level.value import Choice, Tuning
from greylight.scene.snapshot import Snapshot
from greylight.web import ledger, protocol
from greylight.web.director import Director
from greylight.web.ledger import Ledger

ROOM = "[[room]]\noutline = [[0, 0], [4, 0], [4, 4], [0, 4]]\nceiling = 3\n"
DRESS = "[[dress]]\nclass = 'wall'\nprompt = 'marble'\ncolor = [1, 0, 0]\n"
MARBLE = Choice(surface_class="wall", prompt="marble", tuning=Tuning(color=(1, 0, 0)))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "room.toml"


@contextmanager
def panel(file, text, style=None):
    """Gives a function that makes a request and returns the style in the file after it."""
    file.write_text(text)
    keeper = Keeper(file)
    with gl.Renderer(keeper.level, (32, 32), "classic", style) as renderer:
        director = Director(Ledger(renderer, keeper, style, print))

        def ask(request):
            director.obey("seat", request, None)
            return gl.load_level(file).style

        yield ask


def test_edits_that_cannot_be_shown_stay_in_the_file(file):
    with panel(file, "style = 'clay'\n" + ROOM) as ask:
        file.write_text("style = 'dungon'\n" + ROOM + DRESS)
        assert [ask(protocol.Strength(value)) for value in (0.5, 0.25)] == ["dungon"] * 2
    level = gl.load_level(file)
    assert (level.choices, level.strength) == ((MARBLE,), 0.25)


def test_a_style_given_for_one_run_is_not_saved_unless_it_is_chosen(file):
    with panel(file, "style = 'dungeon'\n" + ROOM, "clay") as ask:
        assert ask(protocol.Strength(0.5)) == "dungeon"
        assert ask(protocol.Restyle("sunlit")) == "sunlit"
        assert ask(protocol.Undo()) == "dungeon"
        assert ask(protocol.Restyle("clay")) == "clay"


def test_a_style_added_by_hand_is_kept(file):
    with panel(file, ROOM) as ask:
        assert ask(protocol.Strength(0.5)) is None
        file.write_text("style = 'dungeon'\n" + file.read_text())
        assert [ask(protocol.Strength(value)) for value in (0.3, 0.2)] == ["dungeon"] * 2


def test_a_choices_tuning_is_written_and_read_back(file):
    file.write_text(ROOM)
    keeper = Keeper(file)
    keeper.save(replace(keeper.known, choices=(MARBLE,)))
    assert gl.load_level(file).choices == (MARBLE,)


class Page:
    is_host, panel = True, None


def test_the_panel_keeps_its_surface_and_its_newer_choice_through_an_edit(file, monkeypatch):
    monkeypatch.setattr(ledger, "ECHO_S", 1e9)
    file.write_text("style = 'clay'\n" + ROOM)
    keeper, page, camera = Keeper(file), Page(), gl.Camera((2, 1.5, 2), (4, 1.5, 2))
    with gl.Renderer(keeper.level, (32, 32), "classic") as renderer:
        director = Director(Ledger(renderer, keeper, None, print))

        def shown():
            director.publish((page,), changed=True)
            return page.panel.strength, page.panel.picked and page.panel.picked.node

        director.obey(page, protocol.Pick((0.5, 0.5)), lambda: renderer.draw(Snapshot(), camera))
        director.obey(page, protocol.Strength(0.5), None)
        stale = keeper.reload()
        director.obey(page, protocol.Strength(0.25), None)
        for level in (stale, keeper.reload()):
            director.relevel(level)
            assert shown() == (0.25, "room:room-1/wall") and page.panel.can_undo
        lamp = "[[entity]]\nkind = 'lamp'\nat = [1, 2, 1]\n"
        file.write_text("style = 'clay'\nstrength = 0.75\n" + ROOM + lamp)
        director.relevel(keeper.reload())
        assert shown() == (0.25, None)
        monkeypatch.setattr(ledger, "ECHO_S", 0)
        assert shown() == (0.75, None) and not page.panel.can_undo
