"""What an editor does to a world in play. None of it is public surface."""

from math import isfinite

from msgspec.structs import replace

from greylight.arrays import Vec3
from greylight.errors import GreylightError
from greylight.files import FilePath
from greylight.geometry.trig import wrap_degrees
from greylight.level.value import Level
from greylight.world import saves
from greylight.world.bots.atlas import atlas_of
from greylight.world.catalog import catalog_of
from greylight.world.changes import Edited, Moved
from greylight.world.inputs import checked_point
from greylight.world.kinship import things_of
from greylight.world.passage import Passage, surrounds_of
from greylight.world.placing import placed
from greylight.world.rescue import set_down, surround_of
from greylight.world.state import State
from greylight.world.world import World, live_of


class Edit:
    """From one level to the next. Making it is the slow part, and any thread may do that.

    `marks` are the world's as they were lately, so that few are left for `apply` to carry.
    """

    def __init__(self, old: Level, level: Level, marks: tuple[bytes, ...] = ()) -> None:
        self.old, self.level = old, level
        self._passage: Passage | None = None
        catalog_of(level)
        if saves.fingerprint(level) != saves.fingerprint(old):
            self._passage = Passage(things_of(old), level)
            self._passage.carry_marks(marks)

    def apply(self, world: World) -> None:
        live = live_of(world)
        if live.level is not self.old:
            raise ValueError("the edit was made for another level")
        if self._passage is None:
            live.relabel(self.level)
        else:
            world._live = self._passage.live(live.state(), surrounds_of(live))
            world._crew = None
        world._tell(Edited(self.level))


def relevel(world: World, level: Level) -> None:
    Edit(world.level, level).apply(world)


def bots_know(world: World) -> bool:
    """Whether bots can think without first making their map of the level, which is slow."""
    return world._crew is not None or atlas_of.has(world.level)


def world_at(state: State, level: Level, rules: FilePath | None) -> World:
    """As `World.load`, from a state that has been read."""
    world = World(level)
    world.restore(state)
    world._adopt(rules)
    return world


def put(world: World, name: str, at: Vec3, yaw: float) -> None:
    """Stand a player on the floor nearest to a point, looking level."""
    live, player, (at, yaw) = live_of(world), world.player(name), checked_pose(at, yaw)
    turned = replace(player, yaw=wrap_degrees(yaw), pitch=0.0)
    usual = surround_of(live.collision.bvh, player.home)
    live.players[name] = set_down(live, turned, at, usual) or placed(live, turned, at)
    world._tell(Moved(name, at, yaw))


def checked_pose(at: Vec3, yaw: float) -> tuple[Vec3, float]:
    if not isfinite(yaw):
        raise GreylightError(f"The yaw is {yaw!r}. Give a number of degrees.")
    return checked_point("at", at), float(yaw)
