"""The authoritative game: one world, and everyone who has sat down to it."""

import threading
from collections import deque
from collections.abc import Callable, Mapping
from time import monotonic

from greylight.arrays import Vec3
from greylight.errors import GreylightError
from greylight.level.choices import Direction
from greylight.level.look import followed, look_of, with_look
from greylight.level.value import Level
from greylight.limits import MAX_PLAYERS
from greylight.net.bench import Bench
from greylight.net.client import Client
from greylight.net.feed import Feed, Showing
from greylight.net.protocol import UPDATE_TICKS
from greylight.net.seating import Hold, Seating
from greylight.net.session import Place
from greylight.scene.publish import snapshot_of
from greylight.scene.snapshot import Snapshot
from greylight.world import editing
from greylight.world.inputs import Input
from greylight.world.world import World, live_of

Steer = Callable[[World, dict[str, Input]], dict[str, Input]]

DEFAULT_PLAYERS = 32
_MAX_MOVES = 16  # in one tick
_WARNINGS_A_MINUTE = 40  # one who keeps coming back to be dropped must not fill the terminal


class Table:
    """A `Session`. Only `tick` changes the world.

    `max_players` counts people, not bots. `on_warning` hears why a client was dropped.
    """

    def __init__(
        self,
        world: World,
        max_players: int = DEFAULT_PLAYERS,
        on_warning: Callable[[str], None] = lambda text: None,
    ) -> None:
        if not 1 <= max_players <= MAX_PLAYERS:
            raise GreylightError(f"A game takes 1 to {MAX_PLAYERS:,} players, not {max_players}.")
        self.world, self._on_warning = world, on_warning
        self.steer: Steer = lambda world, inputs: inputs
        """It may change what people ask for, before the world hears it."""
        self._warned_at: deque[float] = deque(maxlen=_WARNINGS_A_MINUTE)
        self.feed = Feed(self.warn)
        self._clients: tuple[Client, ...] = ()
        self.showing = Showing(world.level)
        self.halt: str | None = None
        """Why the game stands still until the next edit, if it does."""
        self._edits: deque[editing.Edit] = deque()
        self._moves: deque[tuple[str, Vec3, float]] = deque(maxlen=_MAX_MOVES)
        self._bench, self._first_things = Bench(self.warn), _named_things(world.level)
        self._lock = threading.Lock()
        room = MAX_PLAYERS - sum(player.bot for player in world.players)
        self._seating = Seating(min(max_players, room))
        self._playing = {player.name for player in world.players if not player.bot}
        """The people in play. Those of a loaded world are parked until they are claimed."""

    @property
    def level(self) -> Level:
        return self.showing.level

    @property
    def played(self) -> Level:
        return self.world.level

    @property
    def is_edited(self) -> bool:
        """Whether an edit or a move waits for the next tick."""
        return bool(self._edits or self._moves)

    @property
    def max_players(self) -> int:
        return self._seating.max_players

    def show(self, level: Level) -> None:
        """Have guests draw what is played in this level's look. Any thread may call it."""
        with self._lock:
            if (shown := with_look(self.level, look_of(level))) is not self.level:
                self.showing = Showing(shown, self.showing.edition)

    def look_after(self, level: Level) -> Direction:
        """What would be shown, if the level were edited to this."""
        return followed(look_of(self.level), look_of(self.played), look_of(level))

    def edit(self, edit: editing.Edit) -> None:
        """Go over to another level in the next tick. Any thread may call it."""
        self._edits.append(edit)

    def put(self, name: str, at: Vec3, yaw: float) -> None:
        """Move a player in the next tick, if they are in play then. Any thread may call it."""
        self._moves.append((name, *editing.checked_pose(at, yaw)))

    def sit(
        self, name: str, token: str | None = None, host: bool = False, loading: bool = False
    ) -> Place:
        """A token gets its player back. A name gets a person of the world whom no token holds.

        Failing both, the `host` gets the first such person, and anyone else a new player. One who
        is `loading` the level comes into play at `attach`.
        """
        live = live_of(self.world)
        everyone = [*live.players.copy().values(), *live.away.copy().values()]
        everyone.sort(key=lambda player: player.id)
        people = [player.name for player in everyone if not player.bot]
        bots = [player.name for player in everyone if player.bot]
        with self._lock:
            return self._seating.sit(name, token, host, people, bots, loading)

    def stand(self, place: Place) -> None:
        with self._lock:
            self._seating.stand(place)

    def warn(self, text: str) -> None:
        if len(self._warned_at) < _WARNINGS_A_MINUTE or monotonic() - self._warned_at[0] > 60.0:
            self._warned_at.append(monotonic())
            self._on_warning(text)

    def attach(self, client: Client) -> None:
        """From the next tick on, play a state-only client's inputs and post it the bulletins."""
        with self._lock:
            self._clients += (client,)
            self._seating.loaded(client.place)

    def detach(self, client: Client) -> None:
        with self._lock:
            self._clients = tuple(other for other in self._clients if other is not client)

    def can_fire(self, name: str) -> bool:
        player = live_of(self.world).players.get(name)
        return player is not None and self.world.tick >= player.next_shot

    def tick(self, inputs: Mapping[str, Input]) -> Snapshot:
        """Raises `GreylightError` if the rules file fails, after which it may be called again."""
        world, clients = self.world, [client for client in self._clients if not client.place.lost]
        is_new = self._take_edits()
        if is_new or not self.halt:
            self._step({**inputs, **{c.place.name: c.inputs.take(world.tick) for c in clients}})
        snapshot = snapshot_of(world)
        if not clients:
            self.feed.pause()
        elif is_new or (world.tick % UPDATE_TICKS == 0 and not self.halt):
            bulletin = self.feed.bulletin(live_of(world), snapshot, self.showing.edition)
            for client in clients:
                client.post(bulletin)
            for wake in {client.wake for client in clients}:
                wake()
        return snapshot

    def _take_edits(self) -> bool:
        """Returns whether the level is another."""
        world, is_new = self.world, bool(self._edits)
        if is_new:
            edit = self._edits.popleft()
            edit.apply(world)
            with self._lock:
                look = followed(look_of(self.level), look_of(edit.old), look_of(edit.level))
                self.showing = Showing(with_look(edit.level, look), self.showing.edition + 1)
            self._bench.edited(world)
        while self._moves:
            name, at, yaw = self._moves.popleft()
            if name in live_of(world).players:
                editing.put(world, name, at, yaw)
        return is_new

    def _step(self, inputs: Mapping[str, Input]) -> None:
        """Rules that may be failing for want of what an edit took away wait for it to be back."""
        try:
            self._seat()
            given = {name: command for name, command in inputs.items() if name in self._playing}
            self.world.step(self.steer(self.world, given) | self._bench.inputs(self.world))
            self.halt = None
        except GreylightError as error:
            if self._first_things <= _named_things(self.played):
                raise
            self.halt = str(error)

    def _seat(self) -> None:
        """Park and join, outside the lock, since a rules file may take its time over either."""
        with self._lock:
            seated = [hold for hold in self._seating.holds.values() if hold.in_play]
            wanted = {hold.name: hold for hold in seated if not hold.loading}
            for hold in seated:
                hold.ticks_left = max(hold.ticks_left - 1, 0)
        present = live_of(self.world).players.keys()
        for name in [name for name in present if name in self._playing and name not in wanted]:
            self.world.leave(name, park=True)
            self._playing.discard(name)
        for name, hold in wanted.items():
            if name not in present:
                self._join(hold)
            self._playing.add(name)

    def _join(self, hold: Hold) -> None:
        try:
            self.world.join(hold.name)
        except GreylightError:
            with self._lock:  # the world has taken the join back, so the table does too
                self._seating.unseat(hold, forget=hold.name not in live_of(self.world).away)
            raise


def _named_things(level: Level) -> set[tuple[str, str, bool]]:
    """As much of the entities as a rules file can depend on."""
    return {(entity.name, entity.kind, entity.health > 0) for entity in level.entities}
