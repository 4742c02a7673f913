"""A `State` opened for change. Each rule is a function of one of these."""

from collections import deque
from functools import cached_property
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from greylight.arrays import Vec3, as_vec3
from greylight.errors import GreylightError, suggest
from greylight.geometry.vectors import ZERO, length, scale
from greylight.level.value import Entity, Level
from greylight.world import holes
from greylight.world.catalog import catalog_of
from greylight.world.collision import collision_of
from greylight.world.lamps import Lamps
from greylight.world.marks import Marks
from greylight.world.state import (
    MAX_LAG_TICKS,
    TICK_S,
    TICKS_PER_S,
    EntityState,
    News,
    Player,
    State,
)

NOTICE_TICKS = 3 * TICKS_PER_S
MAX_NEWS = 5
_TRAVEL_TICKS = {"door": 32, "switch": 8}


class Event(NamedTuple):
    """Something that a rules file may want to hear of: the hook's name, and what it is given."""

    hook: str
    about: tuple[Player | Entity | None, ...] = ()


class Live:
    """The attributes are `State`'s fields, in forms that are quick to change."""

    def __init__(self, level: Level, state: State) -> None:
        self.level, self.game = level, level.game
        self.catalog, self.collision = catalog_of(level), collision_of(level)
        self.events: list[Event] = []
        self.seed, self.tick, self.joins = state.seed, state.tick, state.joins
        self.players = {player.name: player for player in state.players}
        self.away = {player.name: player for player in state.away}
        self.trail = deque(state.trail, maxlen=MAX_LAG_TICKS + 1)
        self.broken, self.dark = frozenset(state.broken), frozenset(state.dark)
        self.damage, self.taken = dict(state.damage), dict(state.taken)
        self.doors = {door.id: door for door in state.doors}
        self.unlocked, self.spent = set(state.unlocked), set(state.spent)
        self.marks = Marks(state.marks)
        self.round, self.winner, self.won_at = state.round, state.winner, state.won_at
        self.news, self.draws = state.news, state.draws
        self.rules, self.memory = state.rules, state.memory
        for id in self.doors:
            self.collision.place(id, self.offset(id))
        for id in state.broken:
            self.collision.place(id, ZERO, present=False)
        self.holes = state.holes or ()
        if self.holes:
            holes.carve(self.collision, level, self.holes)

    def relabel(self, level: Level) -> None:
        """Go on as it is, in a level that has the same solids and ids."""
        self.level, self.catalog = level, catalog_of(level)

    def state(self) -> State:
        return State(
            seed=self.seed,
            tick=self.tick,
            joins=self.joins,
            players=tuple(self.players.values()),
            away=tuple(self.away.values()),
            trail=tuple(self.trail),
            broken=tuple(sorted(self.broken)),
            damage=tuple(sorted(self.damage.items())),
            dark=tuple(sorted(self.dark)),
            doors=tuple(self.doors[id] for id in sorted(self.doors)),
            unlocked=tuple(sorted(self.unlocked)),
            taken=tuple(sorted(self.taken.items())),
            spent=tuple(sorted(self.spent)),
            marks=self.marks.pages,
            round=self.round,
            winner=self.winner,
            won_at=self.won_at,
            news=self.news,
            draws=self.draws,
            rules=self.rules,
            memory=self.memory,
            holes=self.holes or UNSET,
        )

    @property
    def everyone(self) -> tuple[Player, ...]:
        """Those in play, and then the parked."""
        return (*self.players.values(), *self.away.values())

    @cached_property
    def lamps(self) -> Lamps:
        return Lamps(self.catalog.lamps, self.collision)

    def openness(self, id: int) -> float:
        if id not in self.doors:
            return 0.0
        return eased(self.catalog.by_id[id], self.doors[id].travel)

    def offset(self, id: int) -> Vec3:
        """How far an entity is from its rest."""
        if id not in self.doors:
            return ZERO
        return scale(as_vec3(self.catalog.by_id[id].slide), self.openness(id))

    def is_open(self, id: int) -> bool:
        return id in self.doors and (self.doors[id].latched or self.doors[id].hold > 0)

    def is_locked(self, entity: Entity) -> bool:
        return entity.kind == "door" and entity.key is not None and entity.id not in self.unlocked

    def can_take(self, player: Player, item: Entity) -> bool:
        """Whether a key or a pickup is there, and the player has room for it."""
        if item.kind == "key":
            return not any(item.id in other.keys for other in self.players.values())
        if item.id in self.taken:
            return False
        if item.kind == "health":
            return player.health < self.game.health
        return item.kind == "ammo" and player.ammo is not None and player.ammo < self.game.max_ammo

    def gone(self) -> frozenset[int]:
        """A key is gone for just as long as a player who is here holds it."""
        rubble = (id for id in self.broken if self.catalog.by_id[id].vanishes)
        held = (id for player in self.players.values() for id in player.keys)
        return frozenset((*rubble, *self.taken, *held))

    def player(self, name: str) -> Player:
        if not isinstance(name, str) or name not in self.players:
            raise GreylightError(f"No player is named {name!r}. {suggest(str(name), self.players)}")
        return self.players[name]

    def entity_state(self, entity: Entity) -> EntityState:
        id, is_broken = entity.id, entity.id in self.broken
        return EntityState(
            entity.name, entity.kind, id, is_broken, self.is_open(id), self.openness(id),
            health=0 if is_broken else entity.health - self.damage.get(id, 0),
            gone=entity.vanishes and id in self.gone(),
            locked=self.is_locked(entity),
            lit=entity.kind == "lamp" and not is_broken and id not in self.dark,
        )  # fmt: skip

    def change(self, name: str, /, **fields: object) -> Player:
        player = self.players[name] = replace(self.players[name], **fields)
        return player

    def tell(self, name: str, text: str) -> None:
        """Show one player a passing message."""
        self.change(name, notice=text, notice_until=self.tick + NOTICE_TICKS)

    def announce(self, text: str) -> None:
        self.news = (*self.news, News(self.tick, text))[-MAX_NEWS:]

    def report(self, hook: str, *about: Player | Entity | None) -> None:
        self.events.append(Event(hook, about))


def travel_ticks(entity: Entity) -> int:
    """How long a door, lift or switch takes to go one way."""
    if entity.kind == "lift":
        return 1 + int(length(as_vec3(entity.slide)) / entity.speed / TICK_S)
    return _TRAVEL_TICKS[entity.kind]


def eased(entity: Entity, travel: int) -> float:
    """The share of its slide that it has moved after `travel` ticks."""
    share = travel / travel_ticks(entity)
    return share * share * (3.0 - 2.0 * share)
