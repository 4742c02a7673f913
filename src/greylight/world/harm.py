"""Damage to players and to things, and what follows from it."""

from greylight.arrays import Vec3
from greylight.geometry.vectors import ZERO
from greylight.level.value import Entity
from greylight.limits import MAX_HOLES
from greylight.world import holes, rounds
from greylight.world.live import Live
from greylight.world.state import Player


def hurt(live: Live, name: str, damage: int, by: Player | None = None, cause: str = "") -> bool:
    """Whether it did harm. The dead, and everyone between rounds, take none."""
    player = live.players[name]
    if not player.alive or live.winner is not None or damage == 0:
        return False
    player = live.change(name, health=max(player.health - damage, 0), hurt_at=live.tick)
    live.report("on_hurt", player, by)
    if not player.alive:
        live.change(name, died_at=live.tick, deaths=player.deaths + 1, keys=(), inside=())
        live.report("on_death", player, by)
        if by is None or by.name == name:
            live.announce(f"{name} died in the {cause}" if cause else f"{name} died")
        else:
            live.announce(f"{by.name} shot {name}")
            rounds.score(live, by.name, 1)
    return True


def batter(live: Live, thing: Entity, damage: int, by: Player) -> None:
    live.damage[thing.id] = live.damage.get(thing.id, 0) + damage
    if live.damage[thing.id] >= thing.health:
        shatter(live, thing, by)


def blast(live: Live, centre: Vec3, radius: float, back: Vec3 | None) -> bool:
    """Whether it carved a hole. A shot, which comes from `back`, must take something solid."""
    if len(live.holes) == MAX_HOLES:
        return False
    hole = holes.hole_at(live.collision, centre, radius, back)
    if not holes.carve(live.collision, live.level, [hole]) and (back or hole in live.holes):
        return False
    live.holes += (hole,)
    return True


def shatter(live: Live, thing: Entity, by: Player | None) -> None:
    """Break a lamp, a prop or a wall, for good."""
    if thing.id not in live.broken:
        live.broken |= {thing.id}
        live.damage.pop(thing.id, None)
        live.collision.place(thing.id, ZERO, present=False)
        live.report("on_break", by, thing)
