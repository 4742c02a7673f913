"""The weapon: what a shot meets first, and what that does."""

from math import inf, sqrt

from greylight.arrays import Vec3
from greylight.geometry.vectors import along, dot, scale, sub
from greylight.world import harm
from greylight.world.live import Live
from greylight.world.state import BODY, Mark, Player

SHOT_TICKS = 8  # eight shots a second while fire is held
_LOW_M, _HIGH_M = BODY.radius, BODY.height - BODY.radius  # the ends of a body's axis
_GROUND_Y, _GROUND_M = 0.7, 0.5  # a shot blasts nothing so flat, and so little over the feet
_RADIUS_2 = BODY.radius * BODY.radius


def fire(live: Live, name: str, eye: Vec3, lag: int) -> None:
    """Shoot from `eye` along the player's aim, if the weapon is ready and loaded."""
    player, tick = live.players[name], live.tick
    if tick < player.next_shot:
        return
    if player.ammo == 0:
        live.tell(name, "Out of ammunition")
        return
    ammo = None if player.ammo is None else player.ammo - 1
    player = live.change(name, next_shot=tick + SHOT_TICKS, shot_at=tick, ammo=ammo, safe_until=0)
    aim = player.aim
    hit = live.collision.ray(eye, aim)
    wall_m = hit.distance if hit else inf
    body_m, victim = _first_body(live, player, eye, aim, lag)
    lamp = live.lamps.first_hit(eye, aim, min(wall_m, body_m), live.broken)
    if lamp is not None:
        harm.shatter(live, live.catalog.by_id[lamp], player)
    elif victim is not None and body_m < wall_m:
        if tick >= victim.safe_until and harm.hurt(live, victim.name, live.game.damage, player):
            live.change(name, hit_at=tick)
    elif hit is not None:
        at_rest = sub(along(eye, aim, hit.distance), live.offset(hit.id))
        facing = scale(hit.normal, -1.0 if dot(hit.normal, aim) > 0.0 else 1.0)
        radius = live.catalog.blasts.get(hit.id)
        is_ground = facing[1] > _GROUND_Y and at_rest[1] < player.position[1] + _GROUND_M
        if radius and not is_ground and harm.blast(live, at_rest, radius, scale(aim, -1.0)):
            return
        live.marks.add(Mark(hit.id, at_rest, facing))
        if (thing := live.catalog.by_id.get(hit.id)) and thing.health:
            harm.batter(live, thing, live.game.damage, player)


def _first_body(
    live: Live, shooter: Player, eye: Vec3, aim: Vec3, lag: int
) -> tuple[float, Player | None]:
    """The nearest living player on the shot, as they all stood `lag` ticks ago."""
    places = live.trail[-min(1 + lag, len(live.trail))]
    entries = [(body_entry(sub(eye, feet), aim), id) for id, feet in places if id != shooter.id]
    for entry_m, id in sorted(entry for entry in entries if entry[0] < inf):
        for player in live.players.values():
            if player.id == id and player.alive:
                return entry_m, player
    return inf, None


def body_entry(start: Vec3, aim: Vec3) -> float:
    """How far along a unit ray a body with its feet at the origin begins: inf on a miss.

    From inside it is a miss, since players walk through each other and one inside is not drawn.
    """
    (x, y, z), (dx, dy, dz) = start, aim
    level_2, toward, outside = dx * dx + dz * dz, x * dx + z * dz, x * x + z * z - _RADIUS_2
    spread = toward * toward - level_2 * outside
    if spread < 0.0:
        return inf
    height = y
    if outside > 0.0:
        if toward >= 0.0:
            return inf
        entry_m = (-toward - sqrt(spread)) / level_2
        height += entry_m * dy
        if _LOW_M <= height <= _HIGH_M:
            return entry_m
    elif _LOW_M <= y <= _HIGH_M:
        return inf
    above = y - (_HIGH_M if height > _HIGH_M else _LOW_M)
    toward, outside = toward + above * dy, outside + above * above
    spread = toward * toward - outside
    return -toward - sqrt(spread) if outside > 0.0 > toward and spread >= 0.0 else inf
