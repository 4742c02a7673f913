"""Taking a lift: sending for it, getting on, sending it off and getting off."""

from msgspec.structs import replace

from greylight.arrays import as_vec3
from greylight.geometry.vectors import ZERO, add, length, sub
from greylight.level.value import Entity
from greylight.world.bots.moment import Moment
from greylight.world.bots.travel import work
from greylight.world.live import travel_ticks
from greylight.world.mind import Mind
from greylight.world.navigation.leaps import RIDE_OUT, Leap
from greylight.world.navigation.rides import platform
from greylight.world.state import TICKS_PER_S

_DOCKED_M = 0.2  # from an end of its way: near enough to step across
_NEAR_M = 0.3  # to the platform or a landing: as good as on it
_FALLEN_M = 1.5  # below the platform
_BOARDING_TICKS = 32  # a lift that waits for less is let go
_PATIENCE_TICKS = 12 * TICKS_PER_S  # beyond three trips


def ride(now: Moment, mind: Mind, leap: Leap) -> Mind:
    """`mind.aloft` says that the bot has boarded."""
    live, bot, is_out = now.live, now.bot, leap.kind == RIDE_OUT
    lift, over = live.catalog.by_id[leap.lift], replace(mind, leap=-1, aloft=False)
    if not 0 <= live.tick - mind.leap_since < _PATIENCE_TICKS + 3 * travel_ticks(lift):
        return replace(over, errand_until=0)
    offset, state = live.offset(lift.id), live.doors.get(lift.id)
    start, end = (ZERO, as_vec3(lift.slide)) if is_out else (as_vec3(lift.slide), ZERO)
    deck, middle = add(leap.start if is_out else leap.end, offset), platform(lift, offset)
    x, y, z = sub(bot.position, (middle[0], deck[1], middle[2]))
    is_in_shaft = abs(x) < lift.size[0] / 2 + _NEAR_M and abs(z) < lift.size[2] / 2 + _NEAR_M
    is_on = is_in_shaft and abs(y) < _NEAR_M
    mind = replace(mind, pace=1.0, aloft=mind.aloft or is_on)

    if mind.aloft and length(sub(offset, end)) < _DOCKED_M / 2:
        if not is_out or now.away_m(leap.end) < _NEAR_M or y < -_FALLEN_M:
            return over
        return replace(mind, goto=leap.end)
    if length(sub(offset, start)) < _DOCKED_M:
        is_leaving = state is not None and not state.latched and state.hold < _BOARDING_TICKS
        if is_out or is_on or not is_leaving:
            control = _control(now, lift, going_out=is_out, at_rest=is_out)
            can_press = control is not None and (is_on or is_out)
            return work(now, mind, control) if control and can_press else replace(mind, goto=deck)
    if is_on:
        return replace(mind, goto=deck)
    if mind.aloft or (is_in_shaft and y < 0.0):  # it fell off, or is in the lift's way
        return replace(over, errand_until=0)
    if control := _control(now, lift, going_out=not is_out, at_rest=is_out):
        return work(now, mind, control)
    return replace(mind, goto=None if is_out else leap.start, use=state is None)


def _control(now: Moment, lift: Entity, going_out: bool, at_rest: bool) -> Entity | None:
    """What to work at one end to send a lift one way, unless it will go that way by itself."""
    state = now.live.doors.get(lift.id)
    is_latched = state is not None and state.latched
    if (state is not None) if going_out else not is_latched:
        return None
    controls = now.atlas.gates.lift_controls(now.live, lift, at_rest)
    fit = [control for control in controls if going_out or control.kind == "switch"]
    return min(fit, key=lambda control: now.away_m(control.at), default=None)
