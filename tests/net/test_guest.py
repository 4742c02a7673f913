"""Real guests and a real server, on loopback."""

import re
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, contextmanager, suppress

import pytest
from hosting import PATIENCE_S, joined, until
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
from world.rigs import hall

import greylight as gl
from greylight.net import client, guest, protocol
from greylight.net.guest import Guest
from greylight.net.link import parse_link
from greylight.net.protocol import Why
from greylight.net.table import Table
from greylight.web.listen import listen
from greylight.web.server import serve_table


@contextmanager
def hosting(table, keys=None):
    with listen("127.0.0.1", 0) as listener, serve_table(listener, table, keys=keys) as server:
        until(lambda: server.wait(0) and server.lobby.moment.snapshot.tick)
        yield server


def position(snapshot, name):
    return next((pose.position for pose in snapshot.players if pose.name == name), (0, 0, 0))


def runs(ada, metres):
    """Until the host has confirmed it."""
    start = position(ada.tick({}), ada.name)[0]

    def is_there():
        ada.tick({ada.name: gl.Input(forward=1.0)})
        return ada.mirror.playing and ada.mirror.play.replica.me.position[0] > start + metres

    until(is_there)


class Relay:
    """A port that leads to `server`, if there is one. Its `lines` can be cut."""

    def __init__(self, server):
        self.server, self.lines = server, []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.link = re.sub(r":\d+", f":{self._listener.getsockname()[1]}", server.invitation)
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                self.lines.append(near := self._listener.accept()[0])
                if not (server := self.server):
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", parse_link(server.url).port))
                self.lines.append(far)
                for pair in ((near, far), (far, near)):
                    threading.Thread(target=self._pump, args=pair, daemon=True).start()

    def _pump(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)

    def close(self):
        for line in (self._listener, *self.lines):
            with suppress(OSError), line:
                line.shutdown(socket.SHUT_RDWR)


def test_two_guests_see_each_other_and_the_lamp_that_one_broke():
    world = hall('name = "lamp", kind = "lamp", at = [8, 1.6, 0], size = 1')
    with (
        hosting(Table(world)) as server,
        Guest(server.invitation, "ada") as ada,
        Guest(server.url.replace("http", "ws"), "bob") as bob,
    ):
        runs(ada, 2.0)
        until(lambda: ada.tick({"ada": gl.Input(fire=True)}).broken)
        until(lambda: bob.tick({}).broken == {world.entity("lamp").id})
        until(lambda: position(bob.tick({}), "ada")[0] > 2)
        assert position(ada.tick({}), "bob")[::2] == (-8, -8) and ada.level.name == "hall"
        first, second = ada.sit("x"), ada.sit("y")
        assert first.lost and not second.lost and second.name == "ada"


def test_a_guest_reconnects_by_itself_before_the_host_knows_it_was_cut_off():
    table = Table(hall(), max_players=1)
    with hosting(table) as server, closing(Relay(server)) as relay:
        with Guest(relay.link, "ada") as ada:
            runs(ada, 1.0)
            relay.lines[0].shutdown(socket.SHUT_RDWR)  # the host's end stays open
            until(lambda: len(relay.lines) > 2)
            runs(ada, 1.0)
            until(lambda: ada.trouble is None)
        with Guest(relay.link, "ada") as again:  # as when the command is run anew
            assert position(again.tick({}), "ada")[0] > 1.5
    assert [player.name for player in table.world.players] == ["ada"]


def test_a_guest_says_that_it_is_reconnecting_and_in_the_end_gives_up(monkeypatch):
    with ExitStack() as later:
        with hosting(Table(hall())) as server:
            relay = later.enter_context(closing(Relay(server)))
            ada = later.enter_context(Guest(relay.link, "ada"))
            ada.tick({})
            relay.server = None
        until(lambda: ada.trouble == "Reconnecting...")
        assert ada.tick({}).players[0].name == "ada"
        with hosting(Table(hall()), server.keys) as relay.server:
            runs(ada, 1.0)
            relay.server = None
        monkeypatch.setattr(guest, "PATIENCE_S", 0.0)
        with pytest.raises(gl.GreylightError, match=parse_link(relay.link).source):
            until(lambda: not ada.tick({}))


@pytest.mark.parametrize("why", [Why.MALFORMED, Why.FLOODING, Why.STALLED])
def test_a_bad_client_is_dropped_with_a_reason_and_the_others_play_on(why, monkeypatch):
    warnings = []
    table = Table(hall(), on_warning=warnings.append)
    with hosting(table) as server, Guest(server.invitation, "ada") as ada:
        with connect(parse_link(server.invitation).url, proxy=None, max_queue=None) as line:
            line.send(protocol.greeting("eve", None))
            with pytest.raises(ConnectionClosed) as closed:
                if why == Why.MALFORMED:
                    line.send("text")
                elif why == Why.STALLED:
                    monkeypatch.setattr(client, "STALL_S", 1.0)
                while why == Why.FLOODING:
                    line.send(protocol.encode(protocol.Inputs(0)))
                while True:
                    line.recv(PATIENCE_S)
            monkeypatch.setattr(client, "STALL_S", 10.0)
        assert until(lambda: [text for text in warnings if text.startswith("Dropped eve: ")])
        if why != Why.FLOODING:  # one that is still writing may be reset before it can read
            assert closed.value.rcvd.code == why and closed.value.rcvd.reason
        runs(ada, 1.0)


def test_each_refusal_says_what_is_wrong_and_never_the_secret(monkeypatch):
    def refusal(link):
        with pytest.raises(gl.GreylightError) as error, Guest(link, "bob"):
            pass
        assert link.partition("key=")[2] not in str(error.value)
        return str(error.value)

    with hosting(Table(hall(), max_players=1)) as server, Guest(server.invitation, "ada"):
        assert "the game is full" in refusal(server.invitation)
        assert "secret is wrong" in refusal(server.invitation + "x")
        assert "TLS" in refusal(server.invitation.replace("http", "https"))
        monkeypatch.setattr(protocol, "greeting", lambda *_: b"Greylight\x07\x00")
        assert f"protocol {protocol.VERSION} and the guest 7" in refusal(server.invitation)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "no game answers" in refusal(f"127.0.0.1:{unused.getsockname()[1]}/?key=SECRET")


@pytest.mark.parametrize(
    ("text", "url", "port"),
    [
        ("http://a.example:8640/?key=K#host=H", "ws://a.example:8640/state?key=K", 8640),
        (" https://a.example/game/?x=1&key=K\n", "wss://a.example/game/state?key=K", 443),
        ("wss://a.example:9/state?key=K", "wss://a.example:9/state?key=K", 9),
        ("ws://[::1]?key=K", "ws://[::1]/state?key=K", 80),
        ("10.0.0.2:8640/?key=a%0D%0A", "ws://10.0.0.2:8640/state?key=a%0D%0A", 8640),
    ],
)
def test_links(text, url, port):
    assert (parse_link(text).url, parse_link(text).port) == (url, port)


@pytest.mark.parametrize(
    "text",
    ["", "ftp://a/?key=K", "http://a:x/?key=K", "http://[/?key=K", "http://a..b/?key=K", "a:80/"],
)
def test_bad_links(text):
    with pytest.raises(gl.GreylightError, match="whole link"):
        parse_link(text)


def test_the_join_command_shows_the_game_in_a_local_page():
    table = Table(hall())
    with hosting(table) as server:
        command = [sys.executable, "-m", "greylight", "join", server.invitation, "--name", "ada"]
        command += ["--look", "classic", "--size", "96x54", "--port", "0", "--no-open"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                url = re.search(r"http://127\.0\.0\.1:\S+", process.stdout.readline())[0]
                with joined(url) as page:
                    assert page.name == "ada" and page.picture().pixels.std() > 1
                    page.send("keys", held=["forward"])
                    until(lambda: position(server.lobby.moment.snapshot, "ada")[0] > 1)
                process.send_signal(signal.SIGINT)
                assert process.wait(PATIENCE_S) == 0
            finally:
                process.kill()
