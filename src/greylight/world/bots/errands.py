"""Where a bot wants to go: for what it lacks, toward winning, or just somewhere else."""

from collections.abc import Iterator
from math import inf

from msgspec.structs import replace

from greylight.level.value import Entity
from greylight.world.bots.access import NO_BARS
from greylight.world.bots.luck import Die
from greylight.world.bots.moment import Moment
from greylight.world.mind import Mind
from greylight.world.navigation.fields import COST
from greylight.world.state import TICKS_PER_S

_LOW_HEALTH = 0.45  # of the full amount
_LOW_AMMO = 10
_AMBITION = 0.25  # the share of errands that go toward winning, in company; alone, all do
_THRIFT = 0.3  # the share that top up health or ammunition before it is short
_METHOD = 0.75  # how often it tries first the switch that is nearest to its prize
_TRIES = 4  # of each kind, which bounds the searches in one tick
_TOO_NEAR_M = 4.0  # for a landmark
_SPARE_TICKS = 20 * TICKS_PER_S  # beyond `_TICKS_PER_M`: doors, lifts and fights take time
_TICKS_PER_M = 32
MAX_TICKS = 600 * TICKS_PER_S


def is_wanted(now: Moment, errand: int) -> bool:
    """Whether an errand names something, and there is still a point in going there."""
    if errand <= 0:
        return 0 < -errand <= len(now.atlas.landmarks)
    live, bot = now.live, now.bot
    if (thing := live.catalog.by_id.get(errand)) is None:
        return False
    if thing.kind == "goal":
        return live.winner is None and live.catalog.has_key(bot, thing)
    if thing.kind in ("key", "health", "ammo"):
        return live.can_take(bot, thing)
    targets = (live.catalog.by_name[name] for name in thing.targets)
    return errand not in live.spent and any(_is_in_the_way(now, target) for target in targets)


def is_short(now: Moment) -> bool:
    return any(_lacks(now))


def choose(now: Moment, mind: Mind, idly: bool = False) -> Mind:
    """A new errand that there is a way to, or none. `idly` is for one that has just failed."""
    for errand in _landmarks(now) if idly else _ideas(now, mind):
        cost_m = float(now.atlas.field(errand, now.bars)[now.polygon, COST])
        if cost_m < inf and (errand > 0 or cost_m > _TOO_NEAR_M):
            ticks = min(_SPARE_TICKS + int(cost_m * _TICKS_PER_M), MAX_TICKS)
            return replace(mind, errand=errand, errand_until=now.live.tick + ticks)
    return replace(mind, errand=0)


def restock(now: Moment, mind: Mind) -> Mind:
    """Leave an errand for what the bot is short of, if there is a way to any."""
    thing = now.live.catalog.by_id.get(mind.errand)
    if thing is not None and thing.kind in ("health", "ammo", "goal"):
        return mind
    better = choose(now, mind)
    thing = now.live.catalog.by_id.get(better.errand)
    return better if thing is not None and thing.kind in ("health", "ammo") else mind


def _lacks(now: Moment) -> Iterator[str]:
    bot, things = now.bot, now.atlas.things
    if bot.health <= _LOW_HEALTH * now.live.game.health and things["health"]:
        yield "health"
    if bot.ammo is not None and bot.ammo < _LOW_AMMO and things["ammo"]:
        yield "ammo"


def _ideas(now: Moment, mind: Mind) -> Iterator[int]:
    for kind in _lacks(now):
        yield from _pickups(now, kind)
    last = now.live.catalog.by_id.get(mind.errand)
    is_under_way = bool(now.bot.keys) or (last is not None and bool(last.targets))
    if is_under_way or len(now.live.players) == 1 or now.roll(Die.AMBITION) < _AMBITION:
        prizes = _nearest(now, "goal") + _nearest(now, "key")
        yield from (prize.id for prize in prizes)
        if prizes or now.roll(Die.CURIOSITY) < _AMBITION:
            yield from _controls(now, prizes)
    if now.roll(Die.THRIFT) < _THRIFT:
        yield from _pickups(now, "health" if now.roll(Die.PICKUP) < 0.5 else "ammo")
    yield from _landmarks(now)


def _nearest(now: Moment, kind: str) -> list[Entity]:
    """The nearest few that are wanted, and one more by chance so that none is left out for good."""
    wanted = [thing for thing in now.atlas.things[kind] if is_wanted(now, thing.id)]
    wanted.sort(key=lambda thing: now.away_m(thing.at))
    rest = wanted[_TRIES:]
    return wanted[:_TRIES] + ([rest[int(now.roll(Die.FAR_THING) * len(rest))]] if rest else [])


def _pickups(now: Moment, kind: str) -> Iterator[int]:
    """None is worth a jump into a pit."""
    room_m2 = now.atlas.room_m2
    for thing in _nearest(now, kind):
        if (room_m2[now.atlas.stance(thing).polygons] >= room_m2[now.polygon]).any():
            yield thing.id


def _controls(now: Moment, prizes: list[Entity]) -> list[int]:
    """Switches and triggers that would open something, as a rule those nearest to a prize first."""
    controls = _nearest(now, "control")
    if prizes and now.roll(Die.ORDER) < _METHOD:
        costs = now.atlas.field(prizes[0].id, NO_BARS)[:, COST]
        controls.sort(
            key=lambda control: costs[now.atlas.stance(control).polygons].min(initial=inf)
        )
    else:
        first = int(now.roll(Die.CONTROL) * len(controls))
        controls = controls[first:] + controls[:first]
    return [control.id for control in controls]


def _landmarks(now: Moment) -> list[int]:
    landmarks, room_m2 = now.atlas.landmarks, now.atlas.room_m2
    here_m2 = room_m2[now.polygon]
    fit = [-1 - number for number, polygon in enumerate(landmarks) if room_m2[polygon] >= here_m2]
    first = int(now.roll(Die.LANDMARK) * len(fit))
    return (fit[first:] + fit[:first])[:: 1 + len(fit) // (2 * _TRIES)]


def _is_in_the_way(now: Moment, target: Entity) -> bool:
    if target.kind == "door":
        return target.key is None and target.id in now.bars.doors
    return target.health > 0 and target.id not in now.live.broken
