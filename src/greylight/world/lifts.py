"""Lifts: they go when stood on or called, carry their riders, and turn back rather than crush."""

from greylight.arrays import Vec3, as_vec3
from greylight.geometry.vectors import add, length, scale, sub
from greylight.level.value import Entity
from greylight.world import doors
from greylight.world.catalog import from_axis
from greylight.world.live import Live, eased, travel_ticks
from greylight.world.state import BODY, TICKS_PER_S, Door, Player

BOARDING_TICKS = 48  # before it sets off, and so also between two trips
WAITING_TICKS = 2 * TICKS_PER_S  # at the far end
_BESIDE_M = 1.0  # from its shaft: no tick of a lift reaches a body that is further off
_UNDERFOOT: Vec3 = (0.0, 0.02, 0.0)  # a rider is one whom this small a rise would meet


def call(live: Live, lift: Entity) -> None:
    """Send it to its far end, to wait there and come back."""
    now = live.doors.get(lift.id)
    if now is None:
        live.doors[lift.id] = Door(lift.id, 0, BOARDING_TICKS + _trip_ticks(lift, 0))
    elif not now.latched:
        live.doors[lift.id] = Door(
            lift.id, now.travel, max(now.hold, _trip_ticks(lift, now.travel))
        )


def board(live: Live) -> None:
    """Start each resting lift that someone stands on."""
    for lift in live.catalog.lifts:
        resting = lift.id not in live.doors and lift.id not in live.catalog.remote
        if resting and any(p.alive and _rides(live, lift, p) for p in _beside(live, lift)):
            call(live, lift)


def step(live: Live, lift: Entity, now: Door) -> None:
    travel, hold = now.travel, max(now.hold - 1, 0)
    goal = min(travel + 1, travel_ticks(lift)) if hold or now.latched else max(travel - 1, 0)
    if travel == 0 and hold > _trip_ticks(lift, 0):
        goal = 0
    shift = scale(as_vec3(lift.slide), eased(lift, goal) - eased(lift, travel))
    if goal != travel and not _carry(live, lift, shift):
        goal, hold = travel, 0 if goal > travel else _trip_ticks(lift, travel)
    doors.settle(live, Door(lift.id, goal, hold, now.latched), moved=goal != travel)


def _trip_ticks(lift: Entity, travel: int) -> int:
    return travel_ticks(lift) - travel + WAITING_TICKS


def _beside(live: Live, lift: Entity) -> list[Player]:
    shaft = live.catalog.boxes[lift.id]
    (x0, _, z0), (x1, _, z1) = shaft
    return [
        player
        for player in live.players.values()
        if x0 - _BESIDE_M < player.position[0] < x1 + _BESIDE_M
        and z0 - _BESIDE_M < player.position[2] < z1 + _BESIDE_M
        and from_axis(shaft, player) < _BESIDE_M
    ]


def _rides(live: Live, lift: Entity, player: Player) -> bool:
    return player.on_ground and doors.would_push(live, lift, _UNDERFOOT, player)


def _carry(live: Live, lift: Entity, shift: Vec3) -> bool:
    """Move all who are on it or in its way, as far as other solids let them.

    If that is not far enough for one of them, nobody moves and the answer is False.
    """
    moved = [
        player
        for player in _beside(live, lift)
        if _rides(live, lift, player) or doors.would_push(live, lift, shift, player)
    ]
    if not moved:
        return True
    live.collision.place(lift.id, live.offset(lift.id), present=False)
    ways = [_free_way(live, player, shift) for player in moved]
    live.collision.place(lift.id, live.offset(lift.id))
    for player, way in zip(moved, ways, strict=True):
        if way != shift and doors.would_push(live, lift, sub(shift, way), player):
            return False
    for player, way in zip(moved, ways, strict=True):
        ground_y = None if player.ground_y is None else player.ground_y + way[1]
        live.change(player.name, position=add(player.position, way), ground_y=ground_y)
    return True


def _free_way(live: Live, player: Player, shift: Vec3) -> Vec3:
    corners = live.collision.bvh.near(*BODY.box(player.position, length(shift)))
    contact = BODY.sweep(corners, player.position, shift)
    return scale(shift, contact.fraction) if contact else shift
