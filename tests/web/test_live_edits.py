"""A game that is being played takes an edited level, over real sockets."""

import threading
import time
from dataclasses import replace

import pytest
from flat_renderer import FlatRenderer
from hosting import PATIENCE_S, hosted, joined, pass_ticks, pose_of, until
from world.edits import HALL, SHRUNK, level_of

import greylight as gl
from greylight.net import bench
from greylight.net.guest import Guest
from greylight.web import server as server_module
from greylight.web import stagehand
from greylight.web.listen import listen
from greylight.web.server import serve_session
from greylight.world.replay.playback import Playback
from greylight.world.replay.reader import Replay

FIRST_LAMP = "[[entity]]\nkind = 'lamp'\nname = 'first'\nat = [1, 2.5, 1]\n"


class Witness(FlatRenderer):
    """Paints ten shades for each entity of its level, and notes what each draw had broken."""

    def __init__(self, level):
        super().__init__(paint=self._shade)
        self.levels, self.broken = [level], set()

    def _shade(self, snapshot, camera, size):
        names = {entity.id: entity.name for entity in self.levels[-1].entities}
        self.broken |= {names.get(id) for id in snapshot.broken}
        return 10 * len(names)


def shows(level):
    return lambda picture: abs(int(picture.pixels[0, 0, 0]) - 10 * len(level.entities)) < 3


def with_lamps(count):
    """Each more lamp shifts every id by one."""
    return level_of("".join(FIRST_LAMP.replace("first", f"l{n}") for n in range(count)) + HALL)


@pytest.fixture
def witnesses():
    def open_renderer(level):
        open_renderer.made.append(witness := Witness(level))
        return witness

    open_renderer.made = []
    return open_renderer


def test_pages_and_a_guest_see_each_edit_and_stay_put(witnesses, tmp_path, monkeypatch):
    monkeypatch.setenv("GREYLIGHT_CACHE", str(tmp_path))
    with (
        hosted(witnesses, lambda: with_lamps(0)) as server,
        joined(server.url) as host,
        joined(server.invitation) as friend,
        Guest(server.invitation, "far") as guest,
        listen("127.0.0.1", 0) as listener,
        serve_session(listener, guest, witnesses) as guests_server,
        joined(guests_server.url) as far,
    ):
        pages = host, friend, far
        pose_of(server, host.name)
        server.lobby.put(host.name, (8, 0, 4), 90)
        until(lambda: pose_of(server, host.name).yaw == 90)
        host.send("keys", held=["fire"])
        until(lambda: server.lobby.moment.snapshot.broken)
        host.send("keys", held=[])
        before = [replace(pose_of(server, page.name), shot_at=0) for page in pages]
        cached = sorted(tmp_path.rglob("*"))
        for count in (1, 2, 3, 4, 9):  # as in a drag, with no wait for a picture
            server.lobby.change_level(level := with_lamps(count))
            pass_ticks(server, 2)
        for page, was in zip(pages, before, strict=True):
            assert page.picture(shows(level)).eye == pytest.approx(was.eye, abs=1e-9)
            assert replace(pose_of(server, page.name), shot_at=0) == was
        assert [witness.broken for witness in witnesses.made] == [{"target"}] * 2
        assert sorted(tmp_path.rglob("*")) == cached
        far.send("keys", held=["back"])
        until(lambda: pose_of(server, "far").position != before[2].position)


def test_the_tick_goes_on_while_a_level_is_made_ready_and_the_newest_wins(witnesses, monkeypatch):
    begun, may_end, prepared = threading.Event(), threading.Event(), []

    def slow(old, level, marks, real=stagehand.Edit):
        prepared.append(level)
        begun.set()
        may_end.wait(PATIENCE_S)
        return real(old, level, marks)

    monkeypatch.setattr(stagehand, "Edit", slow)
    levels = [with_lamps(count) for count in range(5)]
    with hosted(witnesses, lambda: levels[0]) as server, joined(server.url) as page:
        server.lobby.begun.set()
        page.picture()
        for level in levels[1:]:
            server.lobby.change_level(level)
            assert begun.wait(PATIENCE_S)
        pass_ticks(server, 5)
        may_end.set()
        page.picture(shows(levels[-1]))
    assert prepared == [levels[1], levels[-1]]


def test_bots_wait_for_their_map_and_all_is_saved_and_recorded(witnesses, tmp_path, monkeypatch):
    may_map, real = threading.Event(), bench.atlas_of
    monkeypatch.setattr(bench, "atlas_of", lambda level: may_map.wait(PATIENCE_S) and real(level))
    files = {"record": tmp_path / "a.replay", "save": tmp_path / "a.save"}
    edited = level_of(SHRUNK)
    with (
        hosted(witnesses, lambda: level_of(HALL), bots=1, **files) as server,
        joined(server.url) as page,
    ):
        server.lobby.begun.set()
        page.picture()
        server.lobby.put(page.name, (11, 0, 1), 30)
        server.lobby.change_level(edited)
        until(lambda: server.lobby.moment.level is edited)
        pass_ticks(server, bench.QUIET_TICKS + 8)
        (bot,) = (p.name for p in server.lobby.moment.snapshot.players if p.name != page.name)
        assert pose_of(server, bot).velocity == (0, 0, 0)
        may_map.set()
        until(lambda: pose_of(server, bot).velocity != (0, 0, 0))
    playback = Playback(Replay(files["record"]))
    playback.advance(playback.replay.last_tick)
    assert not playback.differences
    assert playback.world.digest() == gl.World.load(files["save"], edited).digest()


def test_rules_wait_for_an_entity_that_an_edit_took_away(witnesses, tmp_path):
    rules = tmp_path / "rules.py"
    rules.write_text("def on_tick(game):\n    game.entity('target')\n")
    with (
        hosted(witnesses, lambda: with_lamps(0), rules=rules) as server,
        joined(server.url) as page,
    ):
        server.lobby.begun.set()
        page.picture()
        server.lobby.change_level(lacking := level_of(FIRST_LAMP + HALL.replace("target", "x")))
        page.picture(shows(lacking))
        (warning,) = page.status_with("warnings")
        assert "rules.py, line 2" in warning and "'target'" in warning
        server.lobby.change_level(with_lamps(2))
        page.heard("status", lambda status: not status["warnings"])
        pass_ticks(server, 3)


def test_a_level_whose_style_cannot_be_read_is_not_taken(witnesses):
    first = with_lamps(0)
    with hosted(witnesses, lambda: first) as server, joined(server.url) as page:
        server.lobby.begun.set()
        page.picture()
        server.lobby.change_level(replace(with_lamps(1), style="dungon"))
        assert "'dungon'" in page.status_with("warnings")[0]
        assert server.lobby.moment.level is first
        server.lobby.change_level(mended := with_lamps(1))
        page.picture(shows(mended))
        page.heard("status", lambda status: not status["warnings"])


def test_a_guest_waits_for_a_host_that_is_slow_to_start(witnesses, tmp_path, monkeypatch):
    monkeypatch.setenv("GREYLIGHT_CACHE", str(tmp_path))
    monkeypatch.setattr(server_module, "KEEPALIVE_S", 0.1)
    monkeypatch.setattr(server_module, "STALL_S", 2.0)
    with (
        hosted(witnesses, lambda: time.sleep(3) or with_lamps(0)) as server,
        Guest(server.invitation, "early"),
    ):
        pose_of(server, "early")
