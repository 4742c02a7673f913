"""What `use` does: doors, locks, calling lifts, and switches."""

from typing import NamedTuple

from greylight.arrays import Vec3
from greylight.geometry.capsule import SKIN_M
from greylight.geometry.vectors import along, length, sub
from greylight.level.value import Entity
from greylight.world import doors, lifts, signals
from greylight.world.catalog import REACH_M, from_axis
from greylight.world.live import Live
from greylight.world.state import Player


class Hint(NamedTuple):
    prompt: str = ""  # what `use` would do
    refusal: str = ""  # or why it would do nothing


def hint(live: Live, player: Player) -> Hint:
    hints = [_hint(live, player, entity) for entity in _in_reach(live, player)]
    return max(hints, key=lambda hint: (bool(hint.prompt), bool(hint.refusal)), default=Hint())


def use(live: Live, player: Player) -> None:
    """Work all that is in reach, so that both leaves of a double door go together.

    `player` is as before the tick, so that a held key presses a switch only once.
    """
    for entity in _in_reach(live, player):
        if not _hint(live, player, entity).prompt:
            continue
        if entity.kind == "door":
            if live.is_locked(entity):
                live.unlocked.add(entity.id)
                live.announce(f"{player.name} unlocked the {live.catalog.spoken(entity.name)}")
            doors.hold_open(live, entity)
        elif entity.kind == "lift":
            lifts.call(live, entity)
        elif not player.using:
            doors.latch(live, entity, not live.is_open(entity.id))
            signals.set_off(live, entity, player)
        if not player.using:
            live.report("on_use", player, entity)


def _hint(live: Live, player: Player, entity: Entity) -> Hint:
    if entity.kind == "switch":
        return Hint() if entity.id in live.spent else Hint("press")
    if live.is_locked(entity):
        if entity.key is None or live.catalog.has_key(player, entity):
            return Hint("unlock")
        if live.is_open(entity.id):  # by a rule
            return Hint()
        return Hint(refusal=f"Locked: it needs the {live.catalog.spoken(entity.key)}")
    if entity.id in live.catalog.remote and entity.key is None:
        is_shut_door = entity.kind == "door" and not live.is_open(entity.id)
        return Hint(refusal="It opens from elsewhere" if is_shut_door else "")
    if entity.kind == "lift":
        return Hint() if live.is_open(entity.id) else Hint("call the lift")
    return Hint("open")


def _in_reach(live: Live, player: Player) -> list[Entity]:
    """The doors, lifts and switches that are near enough to use, and not behind a wall."""
    return [
        entity
        for entity in live.catalog.usable.near(player.position)
        if player.alive
        and from_axis(live.catalog.boxes[entity.id], player) <= REACH_M
        and _in_sight(live, entity, player.eye)
    ]


def _in_sight(live: Live, entity: Entity, eye: Vec3) -> bool:
    """A frame may hide the nearest point of a door, so a point further in is tried too."""
    ray, nearest = live.collision.ray, live.catalog.boxes[entity.id].nearest(eye)
    for share in (0.0, 0.25, 1.0):
        way = sub(along(nearest, sub(entity.at, nearest), share), eye)
        hit = ray(eye, way, length(way) + SKIN_M)
        if hit is not None and hit.id == entity.id:  # its edge may be flush with a wall's back
            hit = ray(eye, way, hit.distance + SKIN_M, ignore=entity.id)
        if hit is None:
            return True
    return False
