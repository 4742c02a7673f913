"""The `World`: a level being played."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral

from msgspec.structs import replace

from greylight.arrays import Vec3
from greylight.errors import GreylightError
from greylight.files import FilePath, as_path
from greylight.level.value import Level
from greylight.limits import MAX_NAME_CHARACTERS, MAX_PLAYERS
from greylight.world import marks, sanity, saves, spawning, tick, using
from greylight.world.bots.crew import Crew
from greylight.world.changes import Change, Joined, Left, Stepped
from greylight.world.inputs import Input, checked_point
from greylight.world.live import Live
from greylight.world.mind import Mind
from greylight.world.rules import Rules
from greylight.world.state import EntityState, Hole, Mark, Player, State

MAX_AWAY = 256  # parked players; the one parked longest is then forgotten


class World:
    """The same level, seed, joins and inputs give the same `digest()` on every machine.

    `rules` is a Python file, which is run.
    """

    def __init__(self, level: Level, seed: int = 0, rules: FilePath | None = None) -> None:
        if not isinstance(level, Level):
            raise GreylightError(f"A world needs a level, not {level!r}. Use `load_level`.")
        if not (isinstance(seed, Integral) and -(2**63) <= seed < 2**64):
            raise GreylightError(f"The seed is {seed!r}. Give a whole number of up to 64 bits.")
        self._live: Live = Live(level, State(int(seed)))
        self._crew: Crew | None = None
        self._watchers: tuple[Callable[[Change], object], ...] = ()
        self._shown: tuple[object, tuple[Mark, ...]] = None, ()
        self._rules: Rules | None = None
        self._adopt(rules)

    @property
    def level(self) -> Level:
        return self._live.level

    @property
    def seed(self) -> int:
        return self._live.seed

    @property
    def tick(self) -> int:
        """The number of steps taken, each 1/64 s."""
        return self._live.tick

    @property
    def players(self) -> tuple[Player, ...]:
        """In the order of joining."""
        return tuple(self._live.players.values())

    @property
    def winner(self) -> str | None:
        """Who won the round that has just ended. None during a round."""
        return self._live.winner

    @property
    def broken(self) -> frozenset[int]:
        """The ids of the broken entities."""
        return self._live.broken

    @property
    def openness(self) -> tuple[tuple[int, float], ...]:
        """The id of each door, lift and switch that has moved, with the share of its slide."""
        live = self._live
        return tuple((id, live.openness(id)) for id in sorted(live.doors) if live.doors[id].travel)

    @property
    def marks(self) -> tuple[Mark, ...]:
        """Every bullet mark where it is now, oldest first. The same tuple until one changes."""
        live = self._live
        key = live.marks.pages, {id: live.offset(id) for id, _ in self.openness}, live.broken
        if key != self._shown[0]:
            shown = tuple(marks.listed(marks.shown(*key)))
            self._shown = key, self._shown[1] if shown == self._shown[1] else shown
        return self._shown[1]

    @property
    def holes(self) -> tuple[Hole, ...]:
        """What blasts have carved out of splats, oldest first."""
        return self._live.holes

    @property
    def state(self) -> State:
        """All of it, as one immutable value that `restore` takes."""
        return self._live.state()

    @property
    def rules(self) -> Rules | None:
        return self._rules

    def player(self, name: str) -> Player:
        return self._live.player(name)

    def entity(self, name: str) -> EntityState:
        return self._live.entity_state(self._live.catalog.named(name))

    def can_use(self, name: str) -> bool:
        """Whether `use` would do anything for this player."""
        return bool(using.hint(self._live, self.player(name)).prompt)

    def join(
        self, name: str, at: Vec3 | None = None, toward: Vec3 | None = None, bot: bool = False
    ) -> Player:
        """Add a player at the next spawn, or with the feet `at` a point, aiming `toward` one.

        A parked player comes back as they were. A `bot` plays by itself in every step that gives
        it no input.
        """
        live = self._live
        self._check_newcomer(name)
        at = None if at is None else checked_point("at", at)
        toward = None if toward is None else checked_point("toward", toward)
        with self._ruled():
            if (player := live.away.pop(name, None)) is None:
                player = spawning.newcomer(live, name, at, toward)
                live.joins += 1
            else:
                player = spawning.returning(live, player, at, toward)
            live.players[name] = replace(player, mind=Mind() if bot else None)
            live.report("on_join", player)
        self._tell(Joined(name, at, toward, bool(bot)))
        return self.player(name)

    def leave(self, name: str, park: bool = False) -> None:
        """Remove a player. One who is parked is kept, out of play, for a `join` of that name."""
        live, player = self._live, self.player(name)
        with self._ruled():
            del live.players[name]
            if park:
                live.away[name] = player
                if len(live.away) > MAX_AWAY:
                    del live.away[next(iter(live.away))]
            live.report("on_leave", player)
        self._tell(Left(name, bool(park)))

    def step(self, inputs: Mapping[str, Input] | None = None) -> None:
        """Advance one tick. A player left out stands still. A refused step changes nothing."""
        inputs = {} if inputs is None else inputs
        if not isinstance(inputs, Mapping):
            raise GreylightError(f"The inputs are {inputs!r}. Give {{player's name: Input(...)}}.")
        for name, command in inputs.items():
            self.player(name)
            if not isinstance(command, Input):
                raise GreylightError(f"The input for {name!r} is {command!r}. Give an Input.")
        with self._ruled():
            chosen = self._steer_bots(inputs)
            tick.play(self._live, {**inputs, **chosen} if chosen else inputs)
            self._live.report("on_tick")
        if self._watchers:
            self._tell(Stepped(dict(inputs), chosen))

    def digest(self) -> str:
        """A SHA-256 over the whole state, in hexadecimal."""
        return saves.digest(self.state)

    def restore(self, state: State) -> None:
        """Go back, or on, to a `state` of a world on this level."""
        if not isinstance(state, State):
            raise GreylightError(f"The state is {state!r:.60}. Give a world's `state`.")
        if fault := sanity.fault(state, self.level):
            raise GreylightError(f"{self.level.name}: the state does not fit: {fault}.")
        self._live = Live(self.level, state)

    def save(self, path: FilePath) -> None:
        saves.write(as_path(path, "A save"), self.state, self.level)

    @classmethod
    def load(cls, path: FilePath, level: Level, rules: FilePath | None = None) -> "World":
        """Resume a save, on the level that it was made on. Only `rules` can run any code."""
        world = cls(level)
        world._live = Live(level, saves.read(as_path(path, "A save"), level))
        world._adopt(rules)
        return world

    def _adopt(self, rules: FilePath | None) -> None:
        """A state that has had no rules starts them, and they meet whoever is already in play.

        One that has had some goes on with their memory.
        """
        if rules is None:
            return
        self._rules = Rules(as_path(rules, "A rules file"))
        if self._live.rules is None:
            with self._ruled():
                self._live.rules = self._rules.name
                self._live.report("on_start")
                for player in self.players:
                    self._live.report("on_join", player)

    @contextmanager
    def _ruled(self) -> Iterator[None]:
        """Let the rules file hear what a change caused. If it fails, the change is taken back."""
        live = self._live
        before = live.state() if self._rules else None
        try:
            yield
            if self._rules:
                self._rules.hear(live)
        except GreylightError:
            if before is not None:
                self._live = Live(live.level, before)
            raise
        finally:
            live.events.clear()

    def _tell(self, change: Change) -> None:
        for watcher in self._watchers:
            watcher(change)

    def _steer_bots(self, given: Mapping[str, Input]) -> dict[str, Input]:
        live = self._live
        bots = [p for p in live.players.values() if p.mind is not None and p.name not in given]
        if not bots:
            return {}
        self._crew = self._crew or Crew(live.level)
        chosen = {}
        for bot, (command, mind) in zip(bots, self._crew.think(live, bots), strict=True):
            chosen[bot.name] = command
            if mind is not bot.mind:
                live.players[bot.name] = replace(bot, mind=mind)
        return chosen

    def _check_newcomer(self, name: str) -> None:
        if not sanity.is_name(name):
            raise GreylightError(
                f"{name!r:.80} cannot name a player. "
                f"Give 1 to {MAX_NAME_CHARACTERS} plain characters."
            )
        if name in self._live.players:
            raise GreylightError(
                f"A player named {name!r} has already joined. Choose another name."
            )
        if len(self._live.players) >= MAX_PLAYERS:
            raise GreylightError(f"The world is full: it holds {MAX_PLAYERS} players.")


def live_of(world: World) -> Live:
    """The world's inside, for the engine's own packages to read. It is no public surface."""
    return world._live


@contextmanager
def watching(world: World, watcher: Callable[[Change], object]) -> Iterator[None]:
    """Call `watcher` after each change, on the thread that made it."""
    world._watchers += (watcher,)
    try:
        yield
    finally:
        world._watchers = tuple(other for other in world._watchers if other is not watcher)
