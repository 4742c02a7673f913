"""What a body does by being somewhere: pickups, keys, triggers and goals."""

from greylight.geometry.boxes import Box
from greylight.geometry.vectors import length, sub
from greylight.level.value import Entity
from greylight.world import harm, rounds, signals
from greylight.world.catalog import GRAB_M, from_axis
from greylight.world.live import Live
from greylight.world.state import BODY, TICKS_PER_S, Player

RETURN_TICKS = 20 * TICKS_PER_S  # until a pickup is back
_BURN_TICKS = 32  # a harmful trigger hurts twice a second
_REACHING_FROM_M = (0.9, 1.6)  # the waist, and the eye for what lies on a shelf
_FLUSH_M = 0.01


def touch(live: Live, name: str) -> None:
    player, inside = live.players[name], []
    for entity in live.catalog.touchable.near(player.position):
        box = live.catalog.boxes[entity.id]
        if not entity.vanishes:
            if from_axis(box, player, BODY.radius) < BODY.radius and _reaches(live, player, box):
                inside.append(entity)
        elif (
            from_axis(box, player) <= GRAB_M
            and live.can_take(live.players[name], entity)
            and _reaches(live, player, box)
        ):
            _take(live, live.players[name], entity)
    ids = tuple(entity.id for entity in inside)
    if ids != player.inside:
        live.change(name, inside=ids)
    for entity in inside:
        _be_in(live, live.players[name], entity, entered=entity.id not in player.inside)


def restock(live: Live) -> None:
    for id in [id for id, tick in live.taken.items() if tick <= live.tick]:
        del live.taken[id]


def _reaches(live: Live, player: Player, box: Box) -> bool:
    """Nothing is touched through a wall or a floor."""
    x, y, z = player.position
    for height_m in _REACHING_FROM_M:
        start = x, y + height_m, z
        way = sub(box.nearest(start), start)
        if length(way) <= _FLUSH_M or not live.collision.ray(start, way, length(way) - _FLUSH_M):
            return True
    return False


def _take(live: Live, player: Player, item: Entity) -> None:
    name, game = player.name, live.game
    if item.kind == "key":
        live.change(name, keys=(*player.keys, item.id))
        live.announce(f"{name} has the {live.catalog.spoken(item.name)}")
    elif item.kind == "health":
        live.change(name, health=min(player.health + item.amount, game.health))
    elif player.ammo is not None:
        live.change(name, ammo=min(player.ammo + item.amount, game.max_ammo))
    if item.kind != "key":
        live.taken[item.id] = live.tick + RETURN_TICKS
    live.report("on_take", player, item)


def _be_in(live: Live, player: Player, volume: Entity, entered: bool) -> None:
    if volume.id in live.spent or not player.alive:
        return
    if entered:
        live.report("on_enter", player, volume)
    if volume.kind == "goal":
        if volume.key is None or live.catalog.has_key(player, volume):
            rounds.win(live, player.name)
        else:
            live.tell(player.name, f"Bring the {live.catalog.spoken(volume.key)}")
        return
    if entered:
        signals.set_off(live, volume, player)
    if not volume.once:
        signals.keep_open(live, volume)
    if volume.amount and (entered or live.tick % _BURN_TICKS == 0):
        odd = entered or live.tick % (2 * _BURN_TICKS) == 0  # so that two halves make the whole
        damage = volume.amount if volume.once else (volume.amount + odd) // 2
        harm.hurt(live, player.name, damage, cause=live.catalog.spoken(volume.name))
