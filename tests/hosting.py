"""A game hosted on a loopback port, and a client that speaks the page's protocol."""

import json
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import av
import simplejpeg
from websockets.sync.client import connect

import greylight as gl
from greylight.level.look import look_of
from greylight.web.game import Game, Match
from greylight.web.listen import listen
from greylight.web.server import PlayServer

TWO_ROOMS = Path(__file__).parent / "data" / "two_rooms.toml"
PATIENCE_S = 240  # only a failure waits this long; a first compile on a busy machine is slow


def until(condition):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
    return value


def unkept(level):
    """In place of a `Keeper`, for a game in which nothing is directed and nothing may be saved."""
    keeper = SimpleNamespace(level=level, path=Path("unkept.toml"), made=False, watched=())
    keeper.known = look_of(level)
    keeper.follow = lambda level: setattr(keeper, "known", look_of(level))
    return keeper


@contextmanager
def hosted(
    open_renderer,
    load_level=lambda: gl.load_level(TWO_ROOMS),
    on_warning=print,
    look="neural",
    **match,
):
    game = Game(lambda: unkept(load_level()), open_renderer, look, match=Match(**match))
    with serving(game, on_warning) as server:
        yield server


@contextmanager
def serving(game, on_warning=print, port=0, **options):
    with (
        listen("127.0.0.1", port) as listener,
        PlayServer(listener, game, on_warning, **options) as server,
    ):
        yield server


def pass_ticks(server, count):
    last = server.lobby.moment.snapshot.tick + count
    until(lambda: server.wait(0) and server.lobby.moment.snapshot.tick >= last)


def pose_of(server, name=None):
    """The named player, or the first, once in play."""

    def found():
        assert server.wait(0)
        return next((p for p in server.lobby.moment.snapshot.players if name in (None, p.name)), 0)

    return until(found)


def route(link, path, scheme="http"):
    """Where a link's page finds one of the server's routes."""
    parts = urlsplit(link)
    return parts._replace(scheme=scheme, path=f"/{path}", fragment="").geturl()


def host_secret(link):
    return urlsplit(link).fragment.removeprefix("host=") or None


@contextmanager
def joined(link, join=None, **options):
    """A page at the host's link or an invitation. `join` has fields for its first message."""
    with connect(route(link, "play", "ws"), proxy=None, max_queue=None, **options) as socket:
        yield Client(socket, {"host": host_secret(link), **(join or {})})


class Client:
    def __init__(self, socket, join):
        self.socket = socket
        self.pictures = []
        self.hello = self.status = self.seated = self.panel = self.scores = self.kept = None
        self.stats = None
        self._video = av.CodecContext.create("h264", "r")
        self.send("join", **join)
        while not self.status:
            self.receive()

    @property
    def name(self):
        return self.heard("seated")["player"]

    def send(self, type, **fields):
        self.socket.send(json.dumps({"type": type, **fields}))

    def receive(self, timeout=PATIENCE_S):
        message = self.socket.recv(timeout)
        if isinstance(message, str):
            fields = json.loads(message)
            setattr(self, fields["type"], fields)
            if fields["type"] == "ping":
                self.send("pong")
            return
        end = 4 + int.from_bytes(message[:4], "little")
        picture = SimpleNamespace(**json.loads(message[4:end]), bytes=len(message))
        if picture.codec == "h264":
            (frame,) = self._video.decode(av.Packet(message[end:]))
            picture.pixels = frame.to_ndarray(format="rgb24")
        else:
            picture.pixels = simplejpeg.decode_jpeg(message[end:])
        self.pictures.append(picture)

    def heard(self, type, wanted=lambda message: True):
        """The latest message of a type, once it is as wanted."""
        while not (getattr(self, type) and wanted(getattr(self, type))):
            self.receive()
        return getattr(self, type)

    def drain(self):
        with suppress(TimeoutError):
            while True:
                self.receive(timeout=0)

    def settle(self, server):
        """Take pictures until the host has had no more to send for some ticks."""
        (seat,) = (seat for seat in server.lobby.seats if seat.name == self.name)
        while True:
            while self.pictures[-1].number < seat.outbox.number:
                self.receive()
            self.send("shown", number=self.pictures[-1].number)
            until(lambda: seat.outbox.has_room or seat.outbox.number > self.pictures[-1].number)
            pass_ticks(server, 8)
            if self.pictures[-1].number == seat.outbox.number:
                return

    def status_with(self, key):
        return self.heard("status", lambda status: status[key])[key]

    def panel_with(self, key):
        return self.heard("panel", lambda panel: panel[key])[key]

    def picture(self, wanted=lambda picture: True):
        """The next wanted picture. It is acknowledged only when another is asked for."""
        while True:
            count = len(self.pictures)
            if count:
                self.send("shown", number=self.pictures[-1].number)
            while len(self.pictures) == count:
                self.receive()
                assert not self.status["failure"]
            if wanted(self.pictures[-1]):
                return self.pictures[-1]
