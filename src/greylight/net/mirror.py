"""All that a guest does, with no socket and no clock: messages and inputs in, snapshots out."""

import threading
from collections.abc import Callable

from greylight.level.value import Level
from greylight.net import protocol
from greylight.net.download import Download
from greylight.net.play import Play
from greylight.net.protocol import need
from greylight.net.seating import clean_name
from greylight.scene.snapshot import Snapshot
from greylight.world import marks
from greylight.world.inputs import Input
from greylight.world.sanity import is_name


class Mirror:
    """One thread may `open`, `hear` and `lose` while another ticks. `hear` raises `Dropped`."""

    def __init__(self, name: str, source: str) -> None:
        self.name = clean_name(name)
        self.token: str | None = None
        self.game: str | None = None
        """Set at the first welcome."""
        self.download = Download(source)
        self.play: Play | None = None
        self.played: Level | None = None
        """The level of the last tick's snapshot."""
        self._edition: tuple[str | None, int] | None = None  # the game and edition of `play`
        self._lock = threading.Lock()
        self._send: Callable[[bytes], object] | None = None
        self._welcomed = self._ready = False
        self._heard = 0

    @property
    def playing(self) -> bool:
        """Whether this connection has brought an update."""
        return self._ready and self.play is not None and self.play.replica.view is not None

    def open(self, send: Callable[[bytes], object]) -> None:
        """Begin on a new connection. `send` must not block."""
        self.lose()
        self.download.restart()
        with self._lock:
            self._send, self._heard = send, 0
            send(protocol.greeting(self.name, self.token))

    def lose(self) -> None:
        with self._lock:
            self._send, self._welcomed, self._ready = None, False, False

    def pulse(self) -> None:
        """Tell the host how much has come. It needs to hear so every few seconds."""
        self._say(protocol.Inputs(self._heard))

    def hear(self, data: bytes) -> None:
        need(len(data) <= protocol.MAX_HOST_BYTES, "a message is too long")
        message = protocol.decode(protocol.FROM_HOST, data)
        if isinstance(message, protocol.Pulse):
            return
        self._heard += 1
        need(self._welcomed != isinstance(message, protocol.Welcome), "it spoke out of turn")
        match message:
            case protocol.Update() | protocol.Marks():
                need(self._ready, "it spoke out of turn")
                play = self.play
                if isinstance(message, protocol.Update):
                    play = self._play_of(message.edition)
                assert play is not None
                with self._lock:
                    self._take(play)
                    play.hear(message, self.name)
            case protocol.Welcome(name, token, game):
                need(is_name(name), "a name is not plain text")
                with self._lock:
                    if self.play:
                        self.play.restart(same_game=game == self.game)
                    self.name, self.token, self.game, self._welcomed = name, token, game, True
            case protocol.Offer():
                self._say(self.download.offered(message))
                self._start()
            case protocol.Piece(piece):
                self.download.add(piece)
                self.pulse()
                self._start()

    def _start(self) -> None:
        if self.download.finish() and not self._ready:
            play = self._play_of(self.download.edition)
            with self._lock:
                self._take(play)
            self._say(protocol.Ready(marks.count(play.replica.pages), self.download.edition))
            self._ready = True

    def _play_of(self, edition: int) -> Play:
        """A new one builds the level's collision, so the tick is not kept waiting meanwhile."""
        if self.play is not None and self._edition == (self.game, edition):
            return self.play
        level = self.download.level
        need(level and edition == self.download.edition, "it plays a level that it has not sent")
        assert level is not None
        self._edition = self.game, edition
        return Play(level)

    def _take(self, play: Play) -> None:
        if self.play is not None and self.play is not play:
            play.succeed(self.play)
        self.play = play

    def _say(self, message: protocol.FromGuest) -> None:
        with self._lock:
            if self._send:
                self._send(protocol.encode(message))

    def tick(self, command: Input) -> Snapshot:
        """Without a connection, the last snapshot again."""
        with self._lock:
            if self.play is None:
                return Snapshot()
            if self.playing and self._send and (inputs := self.play.tick(command, self._heard)):
                self._send(protocol.encode(inputs))
            self.played = self.play.shown_in
            return self.play.snapshot
