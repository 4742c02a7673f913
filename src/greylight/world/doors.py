"""How doors and the handles of switches slide. Lifts carry people, so they are in `lifts.py`."""

from greylight.arrays import Vec3, as_vec3
from greylight.geometry.capsule import SKIN_M
from greylight.geometry.vectors import length, scale
from greylight.level.value import Entity
from greylight.world.catalog import from_axis
from greylight.world.live import Live, eased, travel_ticks
from greylight.world.state import BODY, TICKS_PER_S, Door, Player

HOLD_TICKS = 5 * TICKS_PER_S  # long enough to look around before walking through


def hold_open(live: Live, door: Entity) -> None:
    now = live.doors.get(door.id, Door(door.id))
    live.doors[door.id] = Door(door.id, now.travel, HOLD_TICKS, now.latched)


def latch(live: Live, entity: Entity, out: bool) -> None:
    """Send a door, lift or switch out to stay, or back at once."""
    now = live.doors.get(entity.id, Door(entity.id))
    live.doors[entity.id] = Door(entity.id, now.travel, 0, out)


def step(live: Live, entity: Entity, door: Door) -> None:
    full = travel_ticks(entity)
    if door.latched and door.travel == full:
        return
    travel, hold, players = door.travel, max(door.hold - 1, 0), live.players.values()
    closing = hold == 0 and not door.latched and entity.kind == "door"
    if closing and any(_in_doorway(live, entity, player) for player in players):
        hold = 1 if door.hold else HOLD_TICKS
    goal = min(travel + 1, full) if hold or door.latched else max(travel - 1, 0)
    if goal != travel:
        shift = scale(as_vec3(entity.slide), eased(entity, goal) - eased(entity, travel))
        if any(would_push(live, entity, shift, player) for player in players):
            goal, hold = travel, hold or HOLD_TICKS  # pushing could force a player through a wall
    settle(live, Door(entity.id, goal, hold, door.latched), moved=goal != travel)


def settle(live: Live, door: Door, moved: bool) -> None:
    """Keep a slider's new state, and its solid part where it now is."""
    live.doors[door.id] = door
    if moved:
        live.collision.place(door.id, live.offset(door.id))
    if door == Door(door.id):
        del live.doors[door.id]


def would_push(live: Live, entity: Entity, shift: Vec3, player: Player) -> bool:
    """Whether the entity's solid part would meet the player in moving by `shift`."""
    part, far_m = live.collision.parts.get(entity.id), length(shift)
    clear_m = length(as_vec3(entity.slide)) + BODY.radius + far_m
    if part is None or from_axis(live.catalog.boxes[entity.id], player) > clear_m:
        return False
    corners = live.collision.bvh.near(*BODY.box(player.position, far_m), part)
    return BODY.sweep(corners, player.position, scale(shift, -1.0)) is not None


def _in_doorway(live: Live, door: Entity, player: Player) -> bool:
    return from_axis(live.catalog.boxes[door.id], player, BODY.radius) < BODY.radius - 2 * SKIN_M
