"""A guest's own player, run ahead of the host by the inputs that the host has yet to apply."""

from collections import deque

from msgspec.structs import replace

from greylight.arrays import Vec3
from greylight.geometry.vectors import ZERO, add, length, scale, sub
from greylight.level.value import Level
from greylight.net.view import View
from greylight.world import doors, holes, lifts, using
from greylight.world.inputs import Input
from greylight.world.live import Live
from greylight.world.shots import SHOT_TICKS
from greylight.world.state import Door, Player, State
from greylight.world.tick import moved

SNAP_M = 1.5  # a larger correction is a teleport, and gliding would show the inside of a wall
_KEPT = 0.85  # of a correction after each tick: nine tenths are gone in a quarter of a second
_UNSEEN_M = 1e-4
_IDLE = Input()


class Prediction:
    """It runs the host's own rules for movement, `use`, doors and lifts, and no others."""

    def __init__(self, level: Level) -> None:
        self.me: Player | None = None
        self.pending: deque[tuple[int, Input]] = deque()
        self.offset: Vec3 = ZERO
        """From the predicted feet to where they are shown, while a correction fades."""
        self.error_m = 0.0
        """How far the last update moved the prediction."""
        self._live = Live(level, State(0))
        self._others: dict[str, Player] = {}
        self._rehearse()

    @property
    def tick(self) -> int:
        """The host's, when it will have applied all that is pending."""
        return self._live.tick

    @property
    def doors(self) -> dict[int, Door]:
        return self._live.doors

    def succeed(self, old: "Prediction") -> None:
        """A `rebase` must follow."""
        self.me, self.pending, self.offset = old.me, old.pending, old.offset
        self._live.tick = old.tick

    def rebase(self, view: View, me: Player, done: int) -> None:
        """Start again from the host's word, and replay what it has not yet applied."""
        if view.holes[: len(self._live.holes)] != self._live.holes:  # another game
            self._live = Live(self._live.level, State(0))
        before, live = self.me, self._live
        if fresh := view.holes[len(live.holes) :]:
            holes.carve(live.collision, live.level, fresh)
            live.holes = view.holes
        while self.pending and self.pending[0][0] <= done:
            self.pending.popleft()
        stale = {id for id, _ in live.doors.items() ^ view.doors.items()}
        stale |= live.broken ^ view.broken
        live.tick, live.doors, live.broken = view.tick, dict(view.doors), view.broken
        live.unlocked, live.spent = set(view.unlocked), set(view.spent)
        for id in stale:
            live.collision.place(id, live.offset(id), present=id not in view.broken)
        self._others = {
            p.name: Player(p.name, p.id, p.position, 0.0, 0.0, ZERO, 0.0, health=int(p.alive))
            for p in view.poses.values()
            if p.id != me.id
        }
        for _, command in self.pending:
            me = self._step(me, command)
        self.me = me
        if before is not None:
            error = sub(before.position, me.position)
            self.error_m, self.offset = length(error), add(self.offset, error)
            if length(self.offset) > SNAP_M or (me.alive and not before.alive):
                self.offset = ZERO

    def step(self, number: int, command: Input) -> None:
        assert self.me is not None
        self.pending.append((number, command))
        self.me = self._step(self.me, command)

    def fade(self) -> None:
        self.offset = scale(self.offset, _KEPT) if length(self.offset) > _UNSEEN_M else ZERO

    def _step(self, before: Player, command: Input) -> Player:
        """`tick.play` for one player."""
        live, name = self._live, before.name
        command = command if before.alive else _IDLE
        me = moved(live, before, command)
        if command.fire and live.tick >= me.next_shot and me.ammo != 0:
            ammo = None if me.ammo is None else me.ammo - 1
            me = replace(me, next_shot=live.tick + SHOT_TICKS, shot_at=live.tick, ammo=ammo)
        live.players = alone = {name: me}
        if command.use:
            using.use(live, before)
        lifts.board(live)
        for id in sorted(live.doors):
            slider = live.catalog.by_id[id]
            if slider.kind == "lift":  # others' places are too rough to carry them by
                lifts.step(live, slider, live.doors[id])
            else:  # but good enough to tell that one of them holds a door open
                live.players = self._others | alone
                doors.step(live, slider, live.doors[id])
                live.players = alone
        live.events.clear()
        live.tick += 1
        return alone[name]

    def _rehearse(self) -> None:
        """So that no kernel compiles in play."""
        spawns = self._live.catalog.spawns
        feet = spawns[0].at if spawns else ZERO
        player = Player("", 0, feet, 0.0, 0.0, feet, 0.0)
        for command in (Input(forward=1.0), Input(forward=1.0), Input(jump=True)):
            player = moved(self._live, player, command)
        self._live.collision.ray(player.eye, player.aim)
