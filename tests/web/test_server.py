"""The server over a real loopback socket, with the real world and a renderer that tests steer."""

import threading
import time
from dataclasses import replace

import httpx
import pytest
from flat_renderer import FlatRenderer
from hosting import PATIENCE_S, TWO_ROOMS, hosted, joined, pass_ticks, pose_of, route, until
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import greylight as gl
from greylight.net.guest import Guest
from greylight.net.table import Table
from greylight.scene.camera import Camera
from greylight.web.controls import Controls
from greylight.web.listen import listen
from greylight.web.lobby import Lobby
from greylight.web.server import serve_session
from greylight.world.changes import Stepped
from greylight.world.world import watching


@pytest.fixture
def renderer():
    return FlatRenderer()


@pytest.fixture
def server(renderer):
    with hosted(lambda level: renderer) as server:
        yield server


@pytest.fixture
def client(server):
    """A page that has seen its player come to rest in the neural look."""
    with joined(server.url) as client:
        client.picture(lambda picture: picture.looks == ["neural"])
        until(lambda: pose_of(server).on_ground)
        pass_ticks(server, 2)
        client.send("aim", turn=0.25, pitch=0)
        client.settle(server)
        yield client


def get(server, path=""):
    return httpx.get(route(server.url, path), trust_env=False, timeout=PATIENCE_S)


def test_the_page_is_up_and_shows_progress_while_the_level_loads(renderer):
    may_load = threading.Event()

    def load():
        may_load.wait(PATIENCE_S)
        return gl.load_level(TWO_ROOMS)

    with hosted(lambda level: renderer, load) as server, joined(server.url) as client:
        assert "<title>Greylight" in get(server).text
        assert get(server, "main.js").headers["content-type"].startswith("text/javascript")
        assert client.status_with("working") == ["Reading the level"]
        may_load.set()
        client.picture()
        assert client.status_with("level") == "two_rooms"


def test_a_classic_picture_and_a_note_cover_the_first_neural_draw(server, renderer):
    renderer.may_draw["neural"].clear()
    with joined(server.url) as client:
        assert client.picture().looks == ["classic"]
        until(lambda: client.drain() or "neural look" in str(client.status["working"]))
        renderer.may_draw["neural"].set()
        assert client.picture().looks == ["neural"]


def test_the_world_goes_on_while_a_draw_is_stuck(server, renderer, client):
    renderer.may_draw["neural"].clear()
    count = len(renderer.draws)
    client.send("keys", held=["forward"])
    until(lambda: pose_of(server).position[0] > 4)
    assert len(renderer.draws) <= count + 1
    renderer.may_draw["neural"].set()


def test_drawing_that_keeps_python_busy_does_not_slow_the_tick():
    spans = []

    def paint(snapshot, camera, size):
        start, first = time.monotonic(), server.lobby.moment.snapshot.tick
        while time.monotonic() < start + 0.5:
            pass
        spans.append((server.lobby.moment.snapshot.tick - first) / 64 / (time.monotonic() - start))
        return 0

    renderer = FlatRenderer(paint=paint)
    with hosted(lambda _: renderer, look="classic", bots=4) as server, joined(server.url) as client:
        client.send("keys", held=["turn_left", "forward", "fire"])
        # A tick that waited for the draw, or lost its turns to it, would never come near.
        client.picture(lambda _: max(spans) > 0.8 or len(spans) > 60)
    assert max(spans) > 0.8


def test_a_page_that_shows_nothing_is_sent_no_backlog_and_then_the_present(
    server, renderer, client
):
    client.send("keys", held=["turn_left"])
    outbox = server.lobby.seats[0].outbox
    until(lambda: [outbox.number, pass_ticks(server, 40)][0] == outbox.number)
    while client.pictures[-1].number < outbox.number:
        client.receive()
    now = server.lobby.moment.snapshot.tick
    assert client.picture().tick >= now


def test_a_shot_is_lag_compensated_by_the_picture_that_the_page_shows(server, client):
    world, shots = server.lobby.session.world, []

    def note(change):
        if isinstance(change, Stepped):
            shots.extend((world.tick - 1, i.lag) for i in change.inputs.values() if i.fire)

    with watching(world, note):
        while not any(0 < lag < 32 for _, lag in shots):  # a busy machine may go past the limit
            shots.clear()
            client.send("aim", turn=1, pitch=0)
            seen = client.picture()
            client.send("shown", number=seen.number)
            pass_ticks(server, 4)
            client.send("keys", held=["fire"])
            tick, lag = until(lambda: shots)[0]
            client.send("keys", held=[])
            assert lag == min(tick - seen.tick, 32) >= 4
            pass_ticks(server, 10)


def test_nothing_is_drawn_while_nobody_watches(server, renderer):
    with joined(server.url) as client:
        client.picture(lambda picture: picture.looks == ["neural"])
    renderer.animated = True
    until(lambda: not server.lobby.seats)
    count = len(renderer.draws)
    pass_ticks(server, 16)
    assert len(renderer.draws) <= count + 2  # one under way, and its crisp picture


def test_the_game_waits_until_its_first_player_has_a_picture(renderer, monkeypatch):
    def ticks_after_a_while():
        last = len(turns) + 16
        until(lambda: len(turns) > last)
        return server.lobby.session.world.tick

    turns, publish = [], Lobby.publish
    monkeypatch.setattr(Lobby, "publish", lambda *given: turns.append(publish(*given)))
    renderer.may_draw["neural"].clear()
    with hosted(lambda _: renderer, bots=2) as server:
        until(lambda: server.wait(0) and server.lobby.session)
        assert ticks_after_a_while() == 0
        with joined(server.url) as client:
            assert client.picture().looks == ["classic"]
            assert ticks_after_a_while() == 1  # in which the player joined
            renderer.may_draw["neural"].set()
            assert client.picture().tick == 1
            pass_ticks(server, 8)


def test_a_state_only_player_begins_the_game_too(server):
    with Guest(server.invitation, "Bo"):
        pass_ticks(server, 8)
        assert pose_of(server).name == "Bo"


def test_a_still_view_is_drawn_until_it_settles_and_no_more(server, renderer, client):
    renderer.settled = 0.5
    client.send("aim", turn=1, pitch=0)
    client.picture(lambda picture: picture.settled == 0.5)
    for share in (0.6, 0.7):
        renderer.settled = share
        client.picture(lambda picture: picture.settled == renderer.settled)
    renderer.settled = 1.0
    client.send("shown", number=client.picture(lambda picture: picture.settled == 1).number)
    count = len(renderer.draws)
    pass_ticks(server, 24)
    assert len(renderer.draws) == count


def test_the_view_turns_before_a_tick_has_had_the_mouse(renderer, client, monkeypatch):
    monkeypatch.setattr(Controls, "take", lambda *_: gl.Input())
    client.send("aim", turn=30, pitch=-10)
    client.picture(lambda _: renderer.draws[-1][2].axes[2, 1] < -0.1)
    _, snapshot, camera = renderer.draws[-1]
    assert snapshot.players[0].pitch == 0
    assert camera.target == pytest.approx(Camera.facing(camera.position, 120.25, -10).target)


def test_a_split_is_two_looks_of_one_snapshot(renderer, client):
    client.send("view", split=True)
    picture = client.picture(lambda picture: len(picture.looks) == 2)
    assert picture.pixels[8, [0, 15, 16, 31], 0] == pytest.approx([60, 60, 200, 200], abs=2)
    classic = [look for look, *_ in renderer.draws].index("classic", 1)
    assert renderer.draws[classic][1:] == renderer.draws[classic + 1][1:]


def test_a_warning_reaches_the_page_and_the_terminal_once(renderer):
    printed = []
    renderer.warnings.append("no model")
    with hosted(lambda _: renderer, on_warning=printed.append) as server:
        with joined(server.url) as client:
            assert client.status_with("warnings") == ["no model"]
            client.picture(lambda picture: picture.looks == ["neural"])
        pass_ticks(server, 8)
    assert printed == ["no model"]


def test_a_dead_renderer_is_told_to_the_page_and_raised(server, renderer, client):
    renderer.fault = RuntimeError("device lost")
    client.send("aim", turn=1, pitch=0)
    assert "The renderer stopped: RuntimeError: device lost" in client.status_with("failure")
    with pytest.raises(RuntimeError, match="device lost"):
        server.wait(PATIENCE_S)


def test_a_still_view_is_drawn_again_while_the_style_is_animated(renderer, client):
    renderer.paint = lambda snapshot, camera, size: snapshot.tick % 256
    renderer.animated = True
    ticks = [client.picture().tick for _ in range(4)]
    assert ticks == sorted(set(ticks))


def test_a_picture_that_is_the_last_one_over_again_is_not_sent(server, renderer, client):
    renderer.animated = True
    count, number = len(renderer.draws), server.lobby.seats[0].outbox.number
    until(lambda: len(renderer.draws) > count + 5)
    assert server.lobby.seats[0].outbox.number == number


def test_a_joined_game_follows_the_hosts_look_and_offers_nothing_of_the_hosts(renderer):
    level = gl.load_level(TWO_ROOMS)
    session = Table(gl.World(level))
    with (
        listen("127.0.0.1", 0) as listener,
        serve_session(listener, session, lambda _: renderer) as server,
        joined(server.url) as client,
    ):
        client.picture()
        session.show(replace(level, style="dungeon", strength=0.5))
        assert until(lambda: renderer.directions) == [("dungeon", 0.5, ())]
        session.trouble = "Reconnecting"
        client.heard("status", lambda status: "Reconnecting" in status["working"])
        assert (client.hello["hosts"], client.hello["invitation"], client.panel) == (
            False,
            None,
            None,
        )
        with pytest.raises(InvalidStatus), connect(route(server.url, "state", "ws"), proxy=None):
            pass
