"""Filling a world with bots."""

from itertools import count as counting

import numpy as np

from greylight.arrays import as_vec3
from greylight.errors import GreylightError
from greylight.geometry.vectors import ZERO
from greylight.level.value import Level
from greylight.limits import MAX_PLAYERS
from greylight.world.navigation.build import navmesh_of
from greylight.world.navigation.paths import straight
from greylight.world.world import World, live_of

_NAMES = (
    "Ash", "Basalt", "Chalk", "Dune", "Ember", "Flint", "Gravel", "Haze",
    "Iron", "Jet", "Kiln", "Loam", "Mica", "Nickel", "Onyx", "Pewter",
)  # fmt: skip
_REHEARSAL_TICKS = 64  # enough to settle on the floor and set off


def add_bots(world: World, count: int) -> None:
    """Join bots under free names, or remove the newest, until the world has `count` of them.

    It also builds the navigation mesh and compiles what bots run, so that no later tick stalls.
    """
    bots = [player.name for player in world.players if player.bot]
    room = MAX_PLAYERS - len(world.players) + len(bots)
    if not 0 <= count <= room:
        raise GreylightError(f"There is no room for {count} bots. Ask for 0 to {room}.")
    for name in bots[count:]:
        world.leave(name)
    taken = {player.name for player in (*world.players, *world.state.away)}
    free = (name for name in map(_name, counting()) if name not in taken)
    for _ in range(count - len(bots)):
        world.join(next(free), bot=True)
    if count:
        _rehearse(world.level)


def _rehearse(level: Level) -> None:
    """Run each kernel that a bot needs, in a world of its own."""
    mesh, world = navmesh_of(level), World(level)
    if len(mesh.bounds):
        feet = as_vec3(mesh.middles[0])
        straight(mesh, np.ones(len(mesh.zones)), 0, feet, feet)
    else:
        feet = ZERO
    world.join(_NAMES[0], at=feet, bot=True)
    live_of(world).collision.bvh.is_clear(feet, ZERO)
    for _ in range(_REHEARSAL_TICKS):
        world.step()


def _name(number: int) -> str:
    lap, index = divmod(number, len(_NAMES))
    return f"{_NAMES[index]} {lap + 1}" if lap else _NAMES[index]
