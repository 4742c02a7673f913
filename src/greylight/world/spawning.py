"""Where and how a player enters the world, at first and after dying."""

from math import inf, sqrt

from msgspec.structs import replace

from greylight.arrays import Vec3
from greylight.errors import GreylightError
from greylight.geometry.trig import atan2_degrees, wrap_degrees
from greylight.geometry.vectors import length, sub
from greylight.level.value import Entity
from greylight.world.inputs import checked_point
from greylight.world.live import Live
from greylight.world.placing import is_clear, placed
from greylight.world.state import PLAYER_IDS, TICKS_PER_S, Player

DEAD_TICKS = 3 * TICKS_PER_S
SAFE_TICKS = 2 * TICKS_PER_S  # after a respawn, unless the player shoots first


def newcomer(live: Live, name: str, at: Vec3 | None, toward: Vec3 | None) -> Player:
    """A player at the next spawn in turn, or with the feet `at` a point. It changes nothing."""
    spawns = live.catalog.spawns
    spawn = spawns[live.joins % len(spawns)] if spawns else None
    home = checked_point("spawn", spawn.at) if spawn else at
    if home is None:
        raise GreylightError(f"{live.level.name}: there is no spawn. Join with at=(x, y, z).")
    home_yaw = wrap_degrees(float(spawn.yaw)) if spawn else 0.0
    player = Player(
        name, _free_id(live), home, home_yaw if at is None else 0.0, 0.0, home, home_yaw,
        color=_free_color(live), health=live.game.health, ammo=live.catalog.ammo,
    )  # fmt: skip
    player = _at_home(live, player) if at is None else placed(live, player, at)
    return facing(player, toward)


def returning(live: Live, player: Player, at: Vec3 | None, toward: Vec3 | None) -> Player:
    """A parked player, less the keys that others have taken since.

    One whose place a door or a lift has filled meanwhile goes to their spawn.
    """
    gone = live.gone()
    player = replace(player, keys=tuple(id for id in player.keys if id not in gone))
    if at is not None:
        player = placed(live, player, at)
    elif not is_clear(live, player.position):
        player = _at_home(live, player)
    return facing(player, toward)


def facing(player: Player, toward: Vec3 | None) -> Player:
    if toward is None:
        return player
    x, y, z = sub(toward, player.eye)
    return replace(player, yaw=atan2_degrees(x, -z), pitch=atan2_degrees(y, sqrt(x * x + z * z)))


def _free_color(live: Live) -> int:
    taken = {player.color for player in live.everyone}
    return next(color for color in range(len(taken) + 1) if color not in taken)


def respawn(live: Live, name: str) -> None:
    """Bring a player back, whole, at the spawn that is farthest from the living."""
    player = live.players[name]
    others = _others(live, player)

    def room_m(spawn: Entity) -> float:
        return min((length(sub(spawn.at, feet)) for feet in others), default=inf)

    if spawn := max(live.catalog.spawns, key=room_m, default=None):
        home, yaw = checked_point("spawn", spawn.at), wrap_degrees(float(spawn.yaw))
        player = replace(player, home=home, home_yaw=yaw)
    player = replace(
        player, health=live.game.health, ammo=live.catalog.ammo, keys=(), inside=(),
        yaw=player.home_yaw, pitch=0.0, safe_until=live.tick + SAFE_TICKS,
    )  # fmt: skip
    live.players[name] = _at_home(live, player)
    live.report("on_respawn", player)


def _at_home(live: Live, player: Player) -> Player:
    return placed(live, player, player.home, _others(live, player))


def _others(live: Live, player: Player) -> list[Vec3]:
    """The feet of the living."""
    return [p.position for p in live.players.values() if p.alive and p.id != player.id]


def _free_id(live: Live) -> int:
    """Ids go round, so a newcomer is not mistaken for a player who has just left."""
    taken = {thing.id for thing in live.level.nodes + live.level.entities}
    taken |= {player.id for player in live.everyone}
    for turn in range(len(PLAYER_IDS)):
        if (id := PLAYER_IDS[(live.joins + turn) % len(PLAYER_IDS)]) not in taken:
            return id
    raise GreylightError(f"{live.level.name}: its nodes take every id kept for players.")
