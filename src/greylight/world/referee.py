"""The `game` that a rules file's functions are given: all that they can see and do."""

from math import isfinite
from numbers import Integral, Real
from typing import Any

import msgspec

from greylight.arrays import Vec3
from greylight.errors import GreylightError
from greylight.level.dice import roll
from greylight.level.value import Entity
from greylight.limits import MAX_HOLE_M, MAX_NOTICE_CHARACTERS, MAX_RULES_STATE_BYTES
from greylight.wording import encodable, printable
from greylight.world import doors, harm, rounds, spawning
from greylight.world.inputs import checked_point
from greylight.world.live import Live
from greylight.world.placing import placed
from greylight.world.state import MAX_AMOUNT, TICK_S, EntityState, Player

_MAX_DEPTH = 32  # of lists and dicts in `state`; it also stops one that holds itself


class Referee:
    """Players and entities are named by their values, or by their names."""

    __slots__ = ("_live", "_state")

    def __init__(self, live: Live) -> None:
        self._live = live
        self._state: dict[Any, Any] | None = None

    @property
    def state(self) -> dict[Any, Any]:
        """The rules' own plain data, which is saved and hashed with the world."""
        if self._state is None:
            self._state = msgspec.msgpack.decode(self._live.memory) if self._live.memory else {}
        return self._state

    @state.setter
    def state(self, state: dict[Any, Any]) -> None:
        if not isinstance(state, dict):
            raise GreylightError(f"game.state is set to {state!r}. Give a dict.")
        self._state = state

    @property
    def tick(self) -> int:
        return self._live.tick

    @property
    def seconds(self) -> float:
        return self._live.tick * TICK_S

    @property
    def winner(self) -> str | None:
        return self._live.winner

    @property
    def players(self) -> tuple[Player, ...]:
        return tuple(self._live.players.values())

    def player(self, player: Player | str) -> Player:
        if isinstance(player, Player) and player.name not in self._live.players:
            raise GreylightError(
                f"{player.name!r} has left the game. Read the player's fields, and ask no more."
            )
        return self._live.player(player.name if isinstance(player, Player) else player)

    def entity(self, entity: EntityState | str) -> EntityState:
        return self._live.entity_state(self._entity(entity))

    def inside(self, trigger: EntityState | str) -> tuple[Player, ...]:
        """The living players in a trigger or a goal."""
        id = self._entity(trigger, "trigger", "goal").id
        return tuple(player for player in self.players if id in player.inside)

    def random(self) -> float:
        """From 0 up to 1, and the same in every run with this seed."""
        self._live.draws += 1
        return roll(self._live.seed, self._live.draws)

    def say(self, text: str, to: Player | str | None = None) -> None:
        """Show a line to everyone, or to one player."""
        line = printable(str(text)[:MAX_NOTICE_CHARACTERS], " ")
        if to is None:
            self._live.announce(line)
        else:
            self._live.tell(self.player(to).name, line)

    def hurt(self, player: Player | str, damage: int, by: Player | str | None = None) -> None:
        attacker = None if by is None else self.player(by)
        harm.hurt(self._live, self.player(player).name, _whole("damage", damage), attacker)

    def give(self, player: Player | str, health: int = 0, ammo: int = 0) -> None:
        """Add to a living player's health and ammunition, up to the level's limits."""
        now, game = self.player(player), self._live.game
        more_health, more_ammo = _whole("health", health), _whole("ammo", ammo)
        if now.alive:
            self._live.change(now.name, health=min(now.health + more_health, game.health))
            if now.ammo is not None:
                self._live.change(now.name, ammo=min(now.ammo + more_ammo, game.max_ammo))

    def score(self, player: Player | str, points: int = 1) -> None:
        rounds.score(self._live, self.player(player).name, _whole("points", points, -MAX_AMOUNT))

    def win(self, player: Player | str) -> None:
        rounds.win(self._live, self.player(player).name)

    def teleport(self, player: Player | str, to: Vec3, toward: Vec3 | None = None) -> None:
        moved = placed(self._live, self.player(player), checked_point("to", to))
        aim = None if toward is None else checked_point("toward", toward)
        self._live.players[moved.name] = spawning.facing(moved, aim)

    def open(self, entity: EntityState | str) -> None:
        """Send a door or a lift out, locked or not, until `close` or the next round."""
        doors.latch(self._live, self._entity(entity, "door", "lift"), True)

    def close(self, entity: EntityState | str) -> None:
        doors.latch(self._live, self._entity(entity, "door", "lift"), False)

    def light(self, lamp: EntityState | str, on: bool = True) -> None:
        ids = {self._entity(lamp, "lamp").id}
        self._live.dark = self._live.dark - ids if on else self._live.dark | ids

    def shatter(self, entity: EntityState | str) -> None:
        """Break a lamp, or a prop or wall that has `health`."""
        thing = self._entity(entity)
        if thing.kind != "lamp" and not thing.health:
            raise GreylightError(f"{thing.name!r} cannot break. Name a lamp, or give it `health`.")
        harm.shatter(self._live, thing, None)

    def carve(self, at: Vec3, radius: float) -> None:
        """Blast a hole in the level's splats."""
        if not self._live.level.clouds:
            raise GreylightError("only splats can be carved, and this level has none.")
        if not (isinstance(radius, Real) and 0 < radius <= MAX_HOLE_M):
            raise GreylightError(f"`radius` is {radius!r}. Give up to {MAX_HOLE_M:g} metres.")
        centre = checked_point("at", at)
        harm.blast(self._live, centre, float(radius), None)

    def _entity(self, entity: EntityState | str, *kinds: str) -> Entity:
        found = self._live.catalog.named(entity.name if isinstance(entity, EntityState) else entity)
        if kinds and found.kind not in kinds:
            raise GreylightError(f"{found.name!r} is a {found.kind}. Name a {' or '.join(kinds)}.")
        return found


def keep_state(referee: Referee) -> None:
    """Pack `state` into the world. The next tick unpacks it, just as a loaded save would."""
    if referee._state is None:
        return
    _check_plain(referee._state, "game.state", 0)
    memory = msgspec.msgpack.encode(referee._state) if referee._state else b""
    if len(memory) > MAX_RULES_STATE_BYTES:
        raise GreylightError(f"game.state is over {MAX_RULES_STATE_BYTES >> 20} MB. Keep less.")
    referee._live.memory = memory


def _check_plain(value: object, place: str, depth: int) -> None:
    if depth > _MAX_DEPTH:
        raise GreylightError(f"game.state is nested over {_MAX_DEPTH} deep. Flatten it.")
    if isinstance(value, dict):
        for key, part in value.items():
            if type(key) not in (str, int):
                raise GreylightError(f"{place} has the key {key!r}. Use text or a whole number.")
            _check_plain(key, place, depth + 1)
            _check_plain(part, f"{place}[{key!r}]", depth + 1)
    elif isinstance(value, list | tuple):
        for index, part in enumerate(value):
            _check_plain(part, f"{place}[{index}]", depth + 1)
    elif not _is_plain_scalar(value):
        raise GreylightError(
            f"{place} is {value!r:.60}, which cannot be saved. "
            "Keep to finite numbers, text, True, False, None, lists and dicts."
        )


def _is_plain_scalar(value: object) -> bool:
    if type(value) is float:
        return isfinite(value)
    if type(value) is int:
        return -(2**63) <= value < 2**64
    if type(value) is str:
        return encodable(value) == value
    return value is None or type(value) is bool


def _whole(name: str, value: int, least: int = 0) -> int:
    if not (isinstance(value, Integral) and least <= value <= MAX_AMOUNT):
        raise GreylightError(f"`{name}` is {value!r}. Give a whole number from {least:,}.")
    return int(value)
