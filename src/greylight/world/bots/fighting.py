"""Whom a bot sees and how it fights: within a person's limits, leaving a person time to answer."""

from math import sqrt

from msgspec.structs import replace

from greylight.arrays import Vec3
from greylight.geometry.trig import sin_cos
from greylight.geometry.vectors import along, length, sub
from greylight.world.bots.luck import Die
from greylight.world.bots.moment import THINK_TICKS, Moment
from greylight.world.mind import Mind
from greylight.world.navigation.paths import straight
from greylight.world.state import Player

REACTION_TICKS = 32  # from seeing someone to the first shot
SIGHT_M = 40.0
_VIEW_COS = sin_cos(55.0)[1]  # of half the field of view
_EARSHOT_M = 12.0  # it turns to a shot fired this near, and to whoever is about when it is hit
_NOISE_TICKS = 2 * THINK_TICKS
_LOOKS = 2  # rays to new faces in one look, the nearest first
_CHEST_M = 1.15
_TRACKING_S = 0.04  # it aims where its foe was this long ago, so moving helps
_MISS_DEGREES = 3.0  # at most, either way
_MISS_M = 0.3  # and this much more at the foe, so that it is not perfect from close by
_DEGREES_A_RADIAN = 57.0  # near enough, for an error of aim
_BURST_TICKS = 24
_BURST_SHARE = 0.45  # of the time that it holds fire
_DODGE_TICKS = 56  # between changes of side
_DODGE_M = 1.5
_NEAR_M, _FAR_M = 4.0, 11.0  # the distances that it likes to keep between


def watch(now: Moment, mind: Mind, foe: Player | None) -> tuple[Mind, Player | None]:
    """Keep to a foe who is still in sight, or else look for another."""
    if now.bot.ammo == 0 or now.live.winner is not None or now.live.game.damage == 0:
        foe = None
    elif foe is None or not foe.alive or not _sees(now, foe):
        foe = next((other for other in _noticed(now)[:_LOOKS] if _sees(now, other)), None)
    id = foe.id if foe else 0
    return mind if id == mind.foe else replace(mind, foe=id, foe_since=now.live.tick), foe


def aim_point(foe: Player) -> Vec3:
    (x, y, z), (vx, _, vz) = foe.position, foe.velocity
    return x - vx * _TRACKING_S, y + _CHEST_M, z - vz * _TRACKING_S


def shoot(now: Moment, mind: Mind, foe: Player) -> Mind:
    tick = now.live.tick
    spread = _MISS_DEGREES + _DEGREES_A_RADIAN * _MISS_M / max(now.away_m(foe.position), 1.0)
    draw = now.roll(Die.MISS, 2 * THINK_TICKS)
    miss = spread * (2 * draw - 1), spread * (draw * 1024 % 1 - 0.5)
    is_ready = tick >= mind.foe_since + REACTION_TICKS and tick >= foe.safe_until
    fire = is_ready and now.roll(Die.BURST, _BURST_TICKS) < _BURST_SHARE
    return replace(mind, look=None, miss=miss, fire=fire)


def dodge(now: Moment, foe: Player) -> Vec3 | None:
    """A safe place to step to, sideways and toward a good distance, if there is one."""
    feet = now.bot.position
    x, _, z = sub(foe.position, feet)
    away_m = sqrt(x * x + z * z)
    x, z = (x / away_m, z / away_m) if away_m > 0.01 else (1.0, 0.0)
    closing = 0.8 if away_m > _FAR_M else -0.6 if away_m < _NEAR_M else 0.0
    side = 1.0 if now.roll(Die.SIDE, _DODGE_TICKS) < 0.5 else -1.0
    for across, on in (
        (side, closing),
        (0.3 * side, 1.0 if closing >= 0.0 else -1.0),
        (-side, 0.0),
    ):
        goto = along(feet, (x * on - z * across, 0.0, z * on + x * across), _DODGE_M)
        if straight(now.atlas.mesh, now.access.factors, now.polygon, feet, goto) >= 0:
            return goto
    return None


def _noticed(now: Moment) -> list[Player]:
    """Those in its field of view, or heard, whatever is between. The nearest comes first."""
    bot, lately = now.bot, now.live.tick - _NOISE_TICKS
    (x, y, z), (sin, cos), found = bot.position, sin_cos(bot.yaw), []
    is_alarmed = bot.hurt_at > lately
    for other in now.live.players.values():
        ox, oy, oz = other.position
        dx, dy, dz = ox - x, oy - y, oz - z
        away_m = sqrt(dx * dx + dy * dy + dz * dz)
        if away_m > SIGHT_M or other.id == bot.id or not other.health:
            continue
        is_heard = other.shot_at > lately and (is_alarmed or away_m < _EARSHOT_M)
        if is_heard or dx * sin - dz * cos >= _VIEW_COS * sqrt(dx * dx + dz * dz):
            found.append((away_m, other.id, other))
    found.sort()
    if len(found) > _LOOKS:  # those behind a wall must not hide the rest for good
        found.insert(1, found.pop(1 + now.live.tick // THINK_TICKS % (len(found) - 1)))
    return [other for _, _, other in found]


def _sees(now: Moment, other: Player) -> bool:
    x, y, z = other.position
    eye, chest = now.bot.eye, (x, y + _CHEST_M, z)
    return length(sub(chest, eye)) <= SIGHT_M and now.live.collision.bvh.is_clear(eye, chest)
