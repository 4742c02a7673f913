"""One tick of the built-in game, in order."""

from collections.abc import Mapping
from math import floor, sqrt

from msgspec.structs import replace

from greylight.world import doors, lifts, rounds, shots, spawning, touching, using
from greylight.world.inputs import Input
from greylight.world.live import Live
from greylight.world.movement import move
from greylight.world.placing import placed
from greylight.world.state import TICK_S, Player

STRIDE_M = 3.0  # two steps at a run
_FALL_M = 10.0  # below the lowest solid: about a second to see that one has fallen
_IDLE = Input()


def play(live: Live, inputs: Mapping[str, Input]) -> None:
    """Everyone moves before anyone acts, and all who began the tick alive act in it.

    So two players can shoot each other at once. A shot or a use starts from where the player saw
    the last frame.
    """
    before = tuple(live.players.values())
    live.trail.append(tuple([(p.id, p.position) for p in before if p.health]))
    commands = [inputs.get(p.name, _IDLE) if p.health else _IDLE for p in before]
    for player, command in zip(before, commands, strict=True):
        live.players[player.name] = moved(live, player, command)
    for player, command in zip(before, commands, strict=True):
        if command.fire:
            shots.fire(live, player.name, player.eye, command.lag)
        if command.use:
            using.use(live, player)
    near = live.catalog.touchable.near
    for name, player in tuple(live.players.items()):
        if not player.health:
            if live.tick >= player.died_at + spawning.DEAD_TICKS:
                spawning.respawn(live, name)
        elif player.inside or near(player.position):
            touching.touch(live, name)
    lifts.board(live)
    for id in sorted(live.doors):
        slider = live.catalog.by_id[id]
        (lifts if slider.kind == "lift" else doors).step(live, slider, live.doors[id])
    touching.restock(live)
    rounds.step(live)
    live.tick += 1


def moved(live: Live, before: Player, command: Input) -> Player:
    player = move(before, command, live.collision.bvh)
    if player.position[1] < live.collision.lowest_m - _FALL_M:
        player = placed(live, replace(player, yaw=player.home_yaw, pitch=0.0), player.home)
    (x, _, z), stride = player.velocity, player.stride
    if player.ground_y is not None:
        stride += sqrt(x * x + z * z) * TICK_S / STRIDE_M
    return replace(player, stride=stride - floor(stride), using=command.use)
