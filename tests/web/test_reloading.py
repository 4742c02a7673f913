"""Saving one of a level's files while it is played."""

import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from flat_renderer import FlatRenderer
from hosting import joined, pass_ticks, pose_of, serving, until
from world.edits import HALL, SHRUNK

from greylight.level.keeper import Keeper
from greylight.web import watcher
from greylight.web.game import Game

FLOOR = "v 0 0 0\nv 0 0 9\nv {0} 0 9\nv {0} 0 0\nf 1 2 3 4\n"


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    for name, seconds in {"COMPLAIN_S": 0.1, "WARY_S": 0.3, "RETRY_S": 0.2}.items():
        monkeypatch.setattr(watcher, name, seconds)


@contextmanager
def playing(path, style=None):
    game = SimpleNamespace(renderer=FlatRenderer(), told=[], warned=[])
    asked = Game(lambda: Keeper(path), lambda _: game.renderer, style=style, tell=game.told.append)
    with serving(asked, game.warned.append) as server, joined(server.url) as game.page:
        server.lobby.begun.set()
        game.server, game.pose = server, pose_of(server)
        game.page.heard("panel")
        yield game


def until_drawn(game, width):
    levels = game.renderer.levels
    until(lambda: game.server.wait(0) and levels and levels[-1].vertices[:, 0].max() == width)


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "hall.toml").write_text(HALL)
    return path


def test_a_half_written_file_leaves_the_level_running_with_one_message(file):
    with playing(file) as game:
        file.write_text(SHRUNK[: SHRUNK.index("[10, 0]")])
        (warning,) = game.page.status_with("warnings")
        assert "hall.toml" in warning and "goes on" in warning
        pass_ticks(game.server, 32)  # in which it is tried again
        assert (game.renderer.levels, game.warned) == ([], [warning])
        file.write_text(SHRUNK)
        until_drawn(game, 10)
        game.page.heard("status", lambda status: not status["warnings"])
        assert pose_of(game.server) == game.pose
    assert game.told == ["Reloaded hall.toml."]


def test_a_file_that_is_gone_for_a_moment_or_is_slow_to_come_is_waited_for(file, monkeypatch):
    monkeypatch.setattr(watcher, "WARY_S", 1e9)
    start = SHRUNK[SHRUNK.index("[[room]]") :]  # which is a level too
    with playing(file) as game:
        file.write_text(start)
        time.sleep(0.15)
        file.rename(backup := file.with_suffix(".bak"))
        time.sleep(0.15)
        backup.write_text(SHRUNK)
        backup.replace(file)
        monkeypatch.setattr(watcher, "WARY_S", 0.3)
        until_drawn(game, 10)
        assert (len(game.renderer.levels), game.warned) == (1, [])


def test_a_model_saved_again_keeps_the_panels_choices_whose_saves_reload_nothing(tmp_path):
    (model := tmp_path / "yard.obj").write_text(FLOOR.format(9))
    with playing(model, style="clay") as game:
        for strength in (0.5, 0.25):
            game.page.send("strength", strength=strength)
            until(lambda: game.renderer.directions[-1:] == [("clay", strength, ())])  # noqa: B023
            time.sleep(0.15)
        assert not game.renderer.levels
        model.write_text(FLOOR.format(14))
        until_drawn(game, 14)
        assert (game.renderer.levels[-1].style, game.renderer.levels[-1].strength) == ("clay", 0.25)
        game.page.send("undo")
        until(lambda: "strength = 0.5" in model.with_suffix(".toml").read_text())
    assert len(game.renderer.levels) == 1


def test_a_style_file_and_the_one_that_it_rests_on_are_watched(file):
    (base := file.with_name("base.toml")).write_text("base = 'clay'\n")
    file.with_name("own.toml").write_text("base = 'base.toml'\n")
    file.write_text("style = 'own.toml'\n" + HALL)
    with playing(file) as game:
        base.write_text("base = 'clay\n")
        assert "base.toml" in game.page.status_with("warnings")[0]
        base.write_text("base = 'dungeon'\n")
        until_drawn(game, 12)
        file.write_text("style = 'sunlit'\n" + HALL)
        game.page.heard("panel", lambda panel: panel["style"] == "sunlit")
        assert game.server.lobby.session.level.style == "sunlit"


def test_a_source_that_is_named_before_it_is_exported_is_taken_when_it_comes(file):
    with playing(file) as game:
        file.write_text("source = 'wing.obj'\n" + HALL)
        assert "wing.obj" in game.page.status_with("warnings")[0]
        file.with_name("wing.obj").write_text(FLOOR.format(20))
        until_drawn(game, 20)
