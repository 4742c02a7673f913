"""What a switch or a trigger does to its targets."""

from greylight.level.value import Entity
from greylight.world import doors, harm, lifts
from greylight.world.live import Live
from greylight.world.state import Player


def set_off(live: Live, source: Entity, player: Player) -> None:
    """A switch is pressed, or a trigger is entered."""
    if source.once:
        live.spent.add(source.id)
    if source.message:
        live.tell(player.name, source.message)
    for name in source.targets:
        target = live.catalog.by_name[name]
        if target.kind == "lamp":
            live.dark ^= {target.id}
        elif target.health:
            harm.shatter(live, target, player)
        elif live.is_locked(target):
            continue
        elif source.once:
            doors.latch(live, target, True)
        elif source.kind == "switch":
            doors.latch(live, target, not live.is_open(target.id))


def keep_open(live: Live, trigger: Entity) -> None:
    """Someone is in a trigger that works more than once."""
    for name in trigger.targets:
        target = live.catalog.by_name[name]
        if target.kind == "door" and not live.is_locked(target):
            doors.hold_open(live, target)
        elif target.kind == "lift" and target.id not in live.doors:
            lifts.call(live, target)
