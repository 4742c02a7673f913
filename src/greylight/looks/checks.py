"""A `Renderer`'s arguments, checked: a wrong one gets a message, and no traceback from within."""

import operator

from greylight.errors import GreylightError, suggest
from greylight.level.value import Level
from greylight.limits import MAX_FRAME_SIDE, MIN_FRAME_SIDE
from greylight.scene.publish import snapshot_of
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.world.world import World


def checked_size(size: tuple[int, int]) -> tuple[int, int]:
    try:
        width, height = (operator.index(side) for side in size)
    except (TypeError, ValueError):
        width = height = 0
    if not MIN_FRAME_SIDE <= min(width, height) <= max(width, height) <= MAX_FRAME_SIDE:
        raise GreylightError(
            f"The size is {size!r}. Give (width, height) in whole pixels, each from "
            f"{MIN_FRAME_SIDE} to {MAX_FRAME_SIDE}."
        )
    return width, height


def checked_snapshot(world: World | Snapshot, level: Level) -> Snapshot:
    if isinstance(world, Snapshot):
        return world
    if not isinstance(world, World):
        raise GreylightError(f"draw takes a World first, not {world!r}.")
    if world.level is not level and world.level.entities != level.entities:
        raise GreylightError(
            f"This world plays {world.level.name}, but the Renderer was made for another level. "
            "Make one for each level."
        )
    return snapshot_of(world)


def checked_viewer(snapshot: Snapshot, name: str) -> PlayerPose:
    players = {pose.name: pose for pose in snapshot.players}
    if not isinstance(name, str) or name not in players:
        raise GreylightError(f"No player is called {name!r}. {suggest(str(name), players)}")
    return players[name]
