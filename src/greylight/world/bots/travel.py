"""Following the way to an errand: through doors and breakables, and over drops and jumps."""

from math import sqrt

from msgspec.structs import replace

from greylight.arrays import Vec3
from greylight.geometry.vectors import along, length, sub
from greylight.level.value import Entity
from greylight.world.bots.luck import Die
from greylight.world.bots.moment import Moment
from greylight.world.catalog import REACH_M, from_axis
from greylight.world.mind import Mind
from greylight.world.navigation.leaps import MAX_LEAP_TICKS, RIDE_OUT, TAKEOFF_M, Leap, takes_off
from greylight.world.navigation.paths import Lead, lead
from greylight.world.sliding import STEP_M
from greylight.world.state import BODY

_BRINK_PACE = 0.55
_THERE_M = 0.7  # from the end of a way
_LINED_UP_M = 0.1  # from the start of a leap
_LINED_UP_M_S = 1.5
_STAND_OFF_M = 1.2  # from what must be shot or waited for
_DOOR_TICKS = 64  # a door with less time left open is opened again
_MISSED_M = 1.5  # from the end of a leap
_GIVING_UP = 0.3  # the chance that a missed leap ends the errand
_SPOT_TICKS = 32
_RUN_UP_TICKS = 64  # a leap that has not left the ground by then has failed


def follow(now: Moment, mind: Mind) -> Mind:
    """The next stretch of the way, which must exist. At a landmark, the errand is over."""
    atlas, bot, access = now.atlas, now.bot, now.access
    table = atlas.field(mind.errand, now.bars)
    way = lead(atlas.mesh, access.factors, access.heed, table, now.polygon, bot.position)
    goto = way.x, bot.position[1], way.z
    mind = replace(mind, goto=goto, pace=_BRINK_PACE if way.by_brink else 1.0)
    if way.zone:
        mind = _clear(now, mind, way)
        if mind.goto is None:
            return mind
    if way.leap >= 0 and _is_ready(now, atlas.mesh.leaps[way.leap]):
        return replace(mind, leap=way.leap, leap_since=now.live.tick, aloft=False)
    if way.is_end and now.away_m(goto) < _THERE_M:
        if mind.errand < 0:
            return replace(mind, errand=0)
        return work(now, mind, now.live.catalog.by_id[mind.errand])
    return mind


def work(now: Moment, mind: Mind, thing: Entity) -> Mind:
    """Go straight for something near by: press it if it is a switch, and jump if it is high."""
    bot, box = now.bot, now.live.catalog.boxes[thing.id]
    if thing.kind == "switch" and from_axis(box, bot) <= REACH_M and not bot.using:
        return replace(mind, goto=None, look=thing.at, use=True)
    is_high = box.low[1] > bot.position[1] + BODY.height
    return replace(mind, goto=thing.at, jump=is_high)


def fly(now: Moment, mind: Mind, leap: Leap) -> Mind:
    """One tick of a drop or a jump."""
    bot, ticks = now.bot, now.live.tick - mind.leap_since
    has_failed = not 0 <= ticks < (2 * MAX_LEAP_TICKS if mind.aloft else _RUN_UP_TICKS)
    has_landed = bot.on_ground and mind.aloft and _gone_m(leap, bot.position) > _takeoff_m(leap)
    if has_failed or has_landed or (bot.on_ground and mind.aloft and ticks > _RUN_UP_TICKS):
        is_off = abs(bot.position[1] - leap.end[1]) > STEP_M or now.away_m(leap.end) > _MISSED_M
        until = 0 if is_off and now.roll(Die.GIVING_UP) < _GIVING_UP else mind.errand_until
        return replace(mind, leap=-1, aloft=False, errand_until=until)
    jump = takes_off(leap.run_up_m, _gone_m(leap, bot.position))
    aloft = mind.aloft or not bot.on_ground
    return replace(mind, goto=leap.end, pace=leap.pace, jump=jump and not aloft, aloft=aloft)


def _takeoff_m(leap: Leap) -> float:
    return min(leap.run_up_m, TAKEOFF_M)


def _gone_m(leap: Leap, feet: Vec3) -> float:
    x, z = leap.end[0] - leap.start[0], leap.end[2] - leap.start[2]
    gone = (feet[0] - leap.start[0]) * x + (feet[2] - leap.start[2]) * z
    return gone / max(sqrt(x * x + z * z), 1e-6)


def _is_ready(now: Moment, leap: Leap) -> bool:
    away_m = now.away_m(leap.start)
    if leap.kind == RIDE_OUT:  # from the platform's edge on, for it may leave at any time
        size = now.live.catalog.by_id[leap.lift].size
        return away_m < max(size[0], size[2]) / 2 + _THERE_M
    if leap.lift:
        return away_m < _THERE_M
    return away_m < _LINED_UP_M and length(now.bot.velocity) < _LINED_UP_M_S


def _clear(now: Moment, mind: Mind, way: Lead) -> Mind:
    """Open, shoot or wait for what is ahead. Waiting is to have nowhere to go to."""
    live, bot = now.live, now.bot
    for thing in now.atlas.mesh.zones[way.zone]:
        box, state = live.catalog.boxes[thing.id], live.doors.get(thing.id)
        if thing.kind == "door":
            is_held = state is not None and (state.latched or state.hold > _DOOR_TICKS)
            if not is_held and way.zone_m < REACH_M / 2:
                mind = replace(mind, use=True)
        elif thing.kind == "lift":
            is_away = state is not None and length(live.offset(thing.id)) > 0.2
            if is_away and 0.0 < way.zone_m < _STAND_OFF_M:
                mind = replace(mind, goto=None)
        elif thing.health and thing.id not in live.broken and mind.look is None:
            nearest = box.nearest(bot.eye)  # a part may be hidden, so it tries one after another
            spot = along(thing.at, sub(nearest, thing.at), 0.8 * now.roll(Die.SPOT, _SPOT_TICKS))
            hit = live.collision.ray(bot.eye, sub(spot, bot.eye))
            if hit is not None and hit.id == thing.id:
                goto = None if way.zone_m < _STAND_OFF_M else mind.goto
                mind = replace(mind, goto=goto, look=spot, fire=True)
    return mind
