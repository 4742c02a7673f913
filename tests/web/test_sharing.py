"""Who gets in, what a guest may do, and what becomes of a page that misbehaves."""

import json
import socket
from contextlib import ExitStack, suppress
from dataclasses import replace

import httpx
import pytest
from flat_renderer import FlatRenderer
from hosting import PATIENCE_S, TWO_ROOMS, hosted, joined, pose_of, route, serving, unkept, until
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import greylight as gl
from greylight.level.value import Note
from greylight.limits import MAX_MESSAGE_BYTES, MAX_PAGES
from greylight.web import doorman, page
from greylight.web import server as serving_module
from greylight.web.game import Game


def flat(level):
    return FlatRenderer()


@pytest.fixture
def server():
    with hosted(flat) as server:
        yield server


def ask(method, link, path, **headers):
    address = route(link, path)
    return httpx.request(method, address, headers=headers, trust_env=False, timeout=PATIENCE_S)


def closing_of(client):
    with pytest.raises(ConnectionClosed) as closed:
        while True:
            client.receive()
    return closed.value.rcvd


def plays_on(client):
    client.send("view", buffer="depth")
    return client.picture(lambda picture: picture.buffer == "depth")


def test_all_but_the_pages_files_needs_the_key(server):
    bare, key = server.invitation.split("?key=")
    assert ask("GET", bare, "").headers["referrer-policy"] == "no-referrer"
    assert ask("POST", server.invitation, "check").status_code == 204
    for query in ["", "?key=", f"?key={key[:-1]}", f"?key={key}x", "?key=%ff%00", "?key=%C3%A9"]:
        for path in ("check", "texture"):
            assert ask("POST", bare + query, path).status_code == 403
        for path in ("play", "state"):
            with pytest.raises(InvalidStatus, match="403"):
                connect(route(bare + query, path, "ws"), proxy=None)
    with pytest.raises(InvalidStatus, match="403"):
        connect(route(server.invitation, "main.js", "ws"), proxy=None)
    with hosted(flat) as other:
        assert len({*vars(server.keys).values(), *vars(other.keys).values()}) == 4


def test_only_our_own_page_may_connect(server):
    port = httpx.URL(server.url).port
    for origin in ["http://other.example", "null", f"http://127.0.0.1:{port + 1}"]:
        for path in ("play", "state"):
            with pytest.raises(InvalidStatus, match="403"):
                connect(route(server.url, path, "ws"), proxy=None, origin=origin)
    with joined(server.url, origin=f"http://127.0.0.1:{port}") as client:
        assert client.hello["hosts"]
    hosts = {f"other.example:{port}": 403, "[broken": 403, "localhost:1": 200, "[::1]:1": 200}
    assert {host: ask("GET", server.url, "", host=host).status_code for host in hosts} == hosts


def test_a_public_address_is_in_the_invitation_and_is_answered_to():
    game, public = Game(lambda: unkept(gl.load_level(TWO_ROOMS)), flat), "https://game.example"
    with serving(game, public=f"{public}/") as server, joined(server.url) as host:
        assert host.hello["invitation"] == f"{public}/?key={server.keys.key}"
        for headers, status in [
            ({"host": "game.example", "origin": public}, 204),
            ({"origin": public}, 204),  # from a proxy that rewrites Host
            ({"host": "game.example", "origin": "https://other.example"}, 403),
            ({"host": "other.example", "origin": public}, 403),
        ]:
            assert ask("POST", server.url, "check", **headers).status_code == status


def test_a_guest_on_this_very_computer_cannot_save_and_learns_no_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    level = replace(gl.load_level(TWO_ROOMS), notes=(Note("warning", "/home/ada/a.png is bad"),))
    with hosted(flat, lambda: level) as server, joined(server.url) as host:
        host.picture()  # or the guest may be in play before the host is
        claims = {"host": server.keys.key, "nearby": True}
        with joined(server.invitation, claims) as guest:
            guest.picture()
            guest.send("keep")
            plays_on(guest)
            assert not (
                guest.hello["hosts"] or guest.kept or guest.panel or any(tmp_path.iterdir())
            )

            host.send("keep")
            assert "two_rooms.save" in host.heard("kept")["text"]
            assert len(gl.World.load(tmp_path / "two_rooms.save", level).players) == 2

            server.lobby.fail("The game", gl.GreylightError("/home/ada/rules.py, line 3"))
            assert "/home/ada" in host.status_with("failure") and host.status["warnings"]
            guest.status_with("failure")
            told = json.dumps([guest.hello, guest.status, guest.seated])
            assert "/home" not in told and server.keys.host not in told


def test_pages_are_capped_but_the_host_and_a_reconnection_get_in(server):
    with ExitStack() as pages:
        guests = [pages.enter_context(joined(server.invitation)) for _ in range(MAX_PAGES)]
        assert len({guest.name for guest in guests}) == MAX_PAGES
        with (
            pytest.raises(ConnectionClosed, match="places for browsers"),
            joined(server.invitation),
        ):
            pass
        with joined(server.invitation, {"token": guests[0].seated["token"]}) as again:
            assert again.name == guests[0].name
            assert closing_of(guests[0]).code == 4001
            with joined(server.url) as host:
                host.picture()


def test_players_are_capped():
    with hosted(flat, players=1) as server, joined(server.url) as host:
        host.picture()
        with joined(server.invitation) as guest:
            assert "The game is full" in closing_of(guest).reason


def test_the_hosts_link_leads_back_to_the_hosts_player_unless_it_is_in_use():
    with hosted(flat, name="Ada") as server:
        with joined(server.url) as first:
            assert first.name == "Ada"
            with joined(server.url) as second:
                assert second.name != "Ada"
        until(lambda: not server.lobby.seats)
        with joined(server.url) as again:
            assert again.name == "Ada"


def test_a_malformed_message_ends_only_its_own_connection(server, caplog):
    with joined(server.url) as host:
        for message in [
            "",
            b"\x00\x01",
            "[" * 5000,
            '{"type": "teleport"}',
            '{"type": "join"}',
            '{"type": "aim", "turn": NaN, "pitch": 0}',
            '{"type": "aim", "turn": 1e999, "pitch": 0}',
            '{"type": "aim", "turn": 1e300, "pitch": 0}',
            '{"type": "shown", "number": 1, "held_ms": -1}',
            '{"type": "keys", "held": ["fly"]}',
            '{"type": "view", "buffer": "__class__"}',
            '{"type": "keys", "held": []}' + " " * MAX_MESSAGE_BYTES,
        ]:
            with joined(server.invitation) as other:
                other.socket.send(message)
                assert closing_of(other).code in (1008, 1009), message
        with joined(server.invitation) as other:
            other.socket.send(b"\xff", text=True)
            assert closing_of(other).code == 1007
        assert not caplog.records
        for join in [{"name": "x" * 65}, {"name": "\ud800"}, {"token": 7}]:
            with pytest.raises(ConnectionClosed, match="1008"), joined(server.invitation, join):
                pass
        plays_on(host)


def test_a_request_with_a_malformed_body_prints_no_traceback(server, caplog):
    for line in ("POST /check", "GET /", f"POST /texture?key={server.keys.key}"):
        with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port)) as client:
            head = f"{line} HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
            client.sendall(f"{head}zz\r\n".encode())
            assert client.recv(12) == b"HTTP/1.1 400"
    assert ask("GET", server.url, "").status_code == 200
    assert not caplog.records


def test_a_flooding_page_is_dropped(server, monkeypatch):
    with joined(server.url) as host:
        host.picture()
        monkeypatch.setattr(page, "MESSAGES_A_SECOND", 10)  # which even a busy machine outruns
        monkeypatch.setattr(page, "MESSAGE_BURST", 500)
        with joined(server.invitation) as flooder:
            with suppress(ConnectionClosed):
                for _ in range(5000):
                    flooder.send("aim", turn=1, pitch=0)
            assert "too many messages" in closing_of(flooder).reason
        plays_on(host)


def test_a_page_that_stops_reading_is_dropped(monkeypatch):
    monkeypatch.setattr(serving_module, "KEEPALIVE_S", 0.1)
    monkeypatch.setattr(serving_module, "STALL_S", 1.0)
    with hosted(flat) as server:
        with connect(route(server.invitation, "play", "ws"), proxy=None, max_queue=1) as stalled:
            stalled.send(json.dumps({"type": "join", "name": "stalled"}))
            until(lambda: server.lobby.seats)
            until(lambda: not server.lobby.seats)
            with suppress(ConnectionClosed):
                while True:
                    stalled.recv(PATIENCE_S)
        with joined(server.url) as host:
            assert pose_of(server, host.name)


def test_a_page_that_never_joins_is_dropped(server, monkeypatch):
    monkeypatch.setattr(page, "STALL_S", 0.05)
    with connect(route(server.invitation, "play", "ws"), proxy=None) as silent:
        with pytest.raises(ConnectionClosed, match="stopped answering"):
            silent.recv(PATIENCE_S)
        assert not server.lobby.seats


def test_idle_connections_are_capped_and_keep_no_player_out(server, monkeypatch):
    monkeypatch.setattr(doorman, "MAX_CONNECTIONS", 8)
    address = "127.0.0.1", httpx.URL(server.url).port
    with joined(server.url) as host, ExitStack() as stack:
        idlers = [stack.enter_context(socket.create_connection(address)) for _ in range(20)]
        for idler in idlers[:13]:
            idler.settimeout(PATIENCE_S)
            with suppress(ConnectionResetError):
                assert idler.recv(1) == b""
        with joined(server.invitation) as guest:
            guest.picture()
        plays_on(host)
