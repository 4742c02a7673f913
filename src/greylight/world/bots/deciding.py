"""One thought of one bot: from its mind to its next."""

from math import inf

from msgspec.structs import replace

from greylight.geometry.trig import sin_cos
from greylight.geometry.vectors import along, length, sub
from greylight.world.bots import errands, fighting, travel
from greylight.world.bots.luck import Die
from greylight.world.bots.moment import THINK_TICKS, Moment
from greylight.world.bots.riding import ride
from greylight.world.mind import Mind
from greylight.world.movement import RUN_M_S
from greylight.world.navigation.fields import COST
from greylight.world.navigation.paths import straight
from greylight.world.state import TICK_S, Player

_STUCK_M, _STUCK_TICKS = 0.75, 96  # getting no further than this for so long is being stuck
_WANDER_M, _WANDER_TICKS = 2.5, 32
_WANDER_PACE, _DODGE_PACE = 0.7, 0.8  # shares of a run
_HOP_TICKS, _HELD_M_S = 44, 0.5  # before that it tries a hop, though not while a door opens
_RESTOCK_TICKS = 64  # between looks for what it is short of
_STAND_TICKS, _STAND_SHARE = 160, 0.6  # in spells, it stays to fight or shoots on the move


def decide(now: Moment, mind: Mind, foe: Player | None) -> Mind:
    """`foe` is the player that the mind names, if there is one."""
    tick, beat = now.live.tick, (now.live.tick + now.bot.id) % THINK_TICKS
    if beat == 0:
        mind, foe = fighting.watch(now, mind, foe)
    mind = _move(now, replace(mind, look=None, fire=False, use=False, jump=False), foe)
    if foe is not None and mind.look is None:
        mind = fighting.shoot(now, mind, foe)
    ticks = THINK_TICKS - beat
    if mind.leap >= 0 and not now.atlas.mesh.leaps[mind.leap].lift:
        ticks = 1
    elif mind.goto is not None and mind.leap < 0:  # think again before getting there
        ticks = min(ticks, 2 + int(now.away_m(mind.goto) / (RUN_M_S * TICK_S) * 0.6))
    return replace(mind, think_at=tick + ticks)


def _move(now: Moment, mind: Mind, foe: Player | None) -> Mind:
    bot, tick, leaps = now.bot, now.live.tick, now.atlas.mesh.leaps
    if 0 <= mind.leap < len(leaps):
        leap = leaps[mind.leap]
        mind = (ride if leap.lift else travel.fly)(now, mind, leap)
        if mind.leap >= 0:
            return _anchored(now, mind)
    elif mind.leap != -1:
        mind = replace(mind, leap=-1)
    if mind.anchor is None or length(sub(mind.anchor, bot.position)) > _STUCK_M:
        mind = _anchored(now, mind)
    elif not 0 <= tick - mind.anchor_since < _STUCK_TICKS:
        return replace(_wander(now, _anchored(now, mind)), jump=True, errand_until=0)
    if not bot.on_ground or tick < mind.wander_until <= tick + _WANDER_TICKS:
        return mind
    if now.polygon < 0:
        return _wander(now, mind)
    if foe is not None and _stands(now, mind) and (goto := fighting.dodge(now, foe)):
        return replace(_anchored(now, mind), goto=goto, pace=_DODGE_PACE)
    mind = _with_errand(now, mind)
    if mind.errand == 0:
        return _wander(now, mind)
    mind = travel.follow(now, mind)
    if mind.goto is None:
        return _anchored(now, mind)  # waiting is not being stuck
    is_held_up = tick - mind.anchor_since >= _HOP_TICKS and length(bot.velocity) < _HELD_M_S
    return replace(mind, jump=True) if is_held_up and mind.pace == 1.0 and mind.leap < 0 else mind


def _stands(now: Moment, mind: Mind) -> bool:
    """A bot with a key, or on its way to what it is short of, does not stop for a fight."""
    if mind.errand > 0 and (now.bot.keys or errands.is_short(now)):
        return False
    return now.roll(Die.STAND, _STAND_TICKS) < _STAND_SHARE


def _with_errand(now: Moment, mind: Mind) -> Mind:
    tick = now.live.tick
    if not errands.is_wanted(now, mind.errand):
        return errands.choose(now, mind)
    if not tick < mind.errand_until <= tick + errands.MAX_TICKS:
        return errands.choose(now, mind, idly=mind.errand > 0)
    if now.atlas.field(mind.errand, now.bars)[now.polygon, COST] == inf:
        return errands.choose(now, mind)
    if (tick + now.bot.id) % _RESTOCK_TICKS == 0 and errands.is_short(now):
        return errands.restock(now, mind)
    return mind


def _anchored(now: Moment, mind: Mind) -> Mind:
    return replace(mind, anchor=now.bot.position, anchor_since=now.live.tick)


def _wander(now: Moment, mind: Mind) -> Mind:
    """Set off for a moment in any direction, a safe one if the mesh knows of any."""
    feet, yaw = now.bot.position, 360.0 * now.roll(Die.WANDER)
    for turn in range(8):
        sin, cos = sin_cos(yaw + 135.0 * turn)
        goto = along(feet, (sin, 0.0, -cos), _WANDER_M if turn < 4 else _WANDER_M / 3)
        mesh, factors = now.atlas.mesh, now.access.factors
        if now.polygon < 0 or straight(mesh, factors, now.polygon, feet, goto) >= 0:
            break
    return replace(mind, goto=goto, pace=_WANDER_PACE, wander_until=now.live.tick + _WANDER_TICKS)
