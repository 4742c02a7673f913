"""The host's side of one state-only connection, with no socket and no clock of its own."""

import zlib
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from greylight.errors import GreylightError
from greylight.net import delta, protocol
from greylight.net.feed import Bulletin, Cargo, Showing
from greylight.net.jitter import JitterBuffer
from greylight.net.protocol import Dropped, Why, need
from greylight.net.seating import FullError
from greylight.world import marks
from greylight.world.inputs import Input

if TYPE_CHECKING:
    from greylight.net.table import Table

STALL_S = 10.0  # of silence, or of taking nothing that it is sent
MAX_BEHIND = 256  # updates that it has not taken: twelve seconds of them
PULSE_S = 2.0
_ALLOWED_PER_S = 256.0  # inputs or other messages: four times what play needs
_BURST = 1_024.0  # what may arrive at once, after the network has hung
_PIECE_BYTES = 32 * 1024
_MARKS_AT_ONCE = 1_024  # about a millisecond of packing
_WINDOW_BYTES = 64 * 1024  # of bulk on its way in play, since updates queue behind it
_LOADING_WINDOW_BYTES = 2**20
_MAX_EARLY = 32  # editions for which news is kept while the level is on its way: seconds of a drag


class Client:
    """`hear`, `say` and `check` raise `Dropped`. The tick's thread uses `inputs` and `post`.

    `wake` is called from that thread when there is more to say.
    """

    def __init__(
        self, table: "Table", hello: bytes, now: float, wake: Callable[[], None] = lambda: None
    ) -> None:
        need(len(hello) <= protocol.MAX_GUEST_BYTES, "a message is too long")
        greeting = protocol.greeted(hello)
        try:
            self.place = table.sit(greeting.name, greeting.token, loading=True)
        except FullError:
            raise Dropped(Why.FULL, f"it takes {table.max_players}") from None
        self.inputs, self.wake, self._table = JitterBuffer(), wake, table
        self._welcome: protocol.Welcome | None = protocol.Welcome(
            self.place.name, self.place.token, table.feed.game
        )
        self._heard_at = self._said_at = self._taken_at = now
        self._allowance, self._number = _BURST, 0
        self._said = 0
        self._untaken: deque[int] = deque()  # the size of each message on its way
        self.cargo: Cargo | None = None
        """The last that it was given to offer."""
        self._offered: Cargo | None = None
        self._unanswered = False
        self._wanted: deque[memoryview] = deque()
        self._ready = False
        self._bulletins: deque[tuple[Bulletin, int]] = deque()
        self._edition = 0  # the one that it plays
        self._early: dict[int, tuple[Bulletin, int]] = {}  # the newest of each later edition
        self._last: Bulletin | None = None
        self._status: protocol.Status | None = None
        self._marks = 0  # how many it has been sent

    def close(self) -> None:
        self._table.detach(self)
        self._table.stand(self.place)

    def lacks(self, showing: Showing) -> bool:
        """Whether it is time to `offer` this. One level comes wholly before the next begins."""
        return self.cargo is None or (self._has_cargo and self.cargo.showing is not showing)

    def offer(self, cargo: Cargo) -> None:
        self.cargo = cargo

    @property
    def _has_cargo(self) -> bool:
        return self.cargo is self._offered and not (self._unanswered or self._wanted)

    def post(self, bulletin: Bulletin) -> None:
        if len(self._bulletins) <= MAX_BEHIND and self.place.name in bulletin.players:
            self._bulletins.append((bulletin, self.inputs.done))

    def check(self, now: float) -> None:
        if self.place.lost:
            raise Dropped(Why.REPLACED, "another connection has taken the player")
        if now - self._heard_at > STALL_S:
            raise Dropped(Why.STALLED, f"it sent nothing for {STALL_S:g} s")
        is_stuck = self._untaken and now - self._taken_at > STALL_S
        if is_stuck or len(self._bulletins) + len(self._untaken) > MAX_BEHIND:
            raise Dropped(Why.STALLED, "it fell too far behind")

    def hear(self, data: bytes, now: float) -> None:
        need(len(data) <= protocol.MAX_GUEST_BYTES, "a message is too long")
        message = protocol.decode(protocol.FROM_GUEST, data)
        cost = len(message.commands) if isinstance(message, protocol.Inputs) else 0
        earned = (now - self._heard_at) * _ALLOWED_PER_S
        self._allowance, self._heard_at = min(self._allowance + earned, _BURST) - (cost or 1), now
        if self._allowance < 0:
            raise Dropped(Why.FLOODING, "it sent too much")
        match message:
            case protocol.Inputs():
                self._note_taken(message.heard, now)
                self._queue(message)
            case protocol.Want(parts):
                offered = self._offered.parts if self._offered and self._unanswered else ()
                need(0 < len(parts) == len(offered), "it asked for what was not offered")
                self._wanted += [
                    memoryview(p) for p, yes in zip(offered, parts, strict=True) if yes
                ]
                self._unanswered = False
            case protocol.Ready(count, edition):
                need(self._offered and not self._ready, "it was ready out of turn")
                self._ready, self._marks, self._edition = True, count, edition
                self._table.attach(self)

    def _note_taken(self, heard: int, now: float) -> None:
        need(heard <= self._said, "it claims more than it was sent")
        while len(self._untaken) > self._said - heard:
            self._untaken.popleft()
            self._taken_at = now

    def _queue(self, message: protocol.Inputs) -> None:
        need(self._ready or not message.commands, "it played before it was ready")
        for number, c in enumerate(message.commands, message.first):
            need(self._number < number < 2**62, "its inputs are out of order")
            try:
                command = Input(c.forward, c.strafe, c.turn, c.pitch, c.jump, c.fire, c.use)
            except GreylightError:
                raise Dropped(Why.MALFORMED, "an input is not a finite number") from None
            self._number = number
            self.inputs.add(number, command, c.saw)

    @property
    def owed(self) -> bool:
        """Whether something waits for the client's answer, or for room on the way."""
        is_behind = self._last is not None and self._marks < self._last.fresh.stop
        return bool(self._wanted) or is_behind or self.cargo is not self._offered

    def say(self, now: float) -> bytes | None:
        """The next message, if one is due. Updates go first."""
        self.check(now)
        message = self._next()
        if message is None and now - self._said_at < PULSE_S:
            return None
        data, self._said_at = protocol.encode(message or protocol.Pulse()), now
        if message is not None:
            self._taken_at = self._taken_at if self._untaken else now
            self._said += 1
            self._untaken.append(len(data))
        return data

    def _next(self) -> protocol.FromHost | None:
        if welcome := self._welcome:
            self._welcome = None
            return welcome
        if due := self._due_bulletin():
            return self._update(*due)
        window = _WINDOW_BYTES if self._ready else _LOADING_WINDOW_BYTES
        if not self.owed or sum(self._untaken) >= window or len(self._untaken) > MAX_BEHIND // 2:
            return None
        self._allowance += 1  # for the answer
        if self._wanted:
            part = self._wanted.popleft()
            if len(part) > _PIECE_BYTES:
                self._wanted.appendleft(part[_PIECE_BYTES:])
            return protocol.Piece(bytes(part[:_PIECE_BYTES]))
        if self.cargo and self.cargo is not self._offered and not self._unanswered:
            self._offered, self._unanswered = self.cargo, True
            return self.cargo.offer
        if self._last and (start := self._marks) < self._last.fresh.stop:
            self._marks = min(start + _MARKS_AT_ONCE, self._last.fresh.stop)
            packed = delta.packed_marks(self._last.pages, start, self._marks)
            return protocol.Marks(start, zlib.compress(packed, 1))
        self._allowance -= 1
        return None

    def _due_bulletin(self) -> tuple[Bulletin, int] | None:
        """News of an edition waits for its level. Even if stale by then, it lets a drag show."""
        while self._bulletins:
            due = self._bulletins.popleft()
            if due[0].edition == self._edition:
                return due
            self._early[due[0].edition] = due
            if len(self._early) > _MAX_EARLY:
                del self._early[min(self._early)]
        if not (self.cargo and self._has_cargo and self.cargo.offer.edition in self._early):
            return None
        edition = self.cargo.offer.edition
        due = self._early[edition]
        self._early = {later: news for later, news in self._early.items() if later > edition}
        self._edition, self._last, self._status, self._marks = edition, None, None, 0
        return due

    def _update(self, bulletin: Bulletin, done: int) -> protocol.Update:
        p, pose = bulletin.players[self.place.name], bulletin.poses[self.place.name]
        if self._last is None:
            need(self._marks <= marks.count(bulletin.pages), "it claims marks that do not exist")
        elif self._marks == bulletin.fresh.start:
            self._marks = bulletin.fresh.stop
        shared, self._last = bulletin.shared if self._last else bulletin.whole, bulletin
        status = protocol.Status(
            p.health, p.ammo, p.keys, p.hit_at, pose.prompt, pose.notice, p.home, p.home_yaw
        )
        changed, self._status = status != self._status, status
        own = protocol.Own(
            done, p.position, p.velocity, p.ground_y, p.yaw, p.pitch, p.stride, p.using, p.next_shot
        )
        return protocol.Update(shared, own, status if changed else None, bulletin.edition)
