"""Which thing in an edited level is which in the level before. Ids shift, so they cannot say."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from msgspec import Struct

from greylight.arrays import Vec3, as_vec3
from greylight.geometry.boxes import Box
from greylight.geometry.queries import Hierarchy
from greylight.geometry.vectors import ZERO, length, sub
from greylight.level.value import Level
from greylight.world.collision import collision_of
from greylight.world.derived import PerLevel
from greylight.world.live import travel_ticks
from greylight.world.state import Count

SURFACE = ""  # the kind of a solid that is no entity
_NUMBERED = re.compile(r"[-#]\d+(/|$)")  # "lamp-3" becomes "lamp-2" when the first lamp goes
_SAME_SIZE_M = 1e-6


class Thing(Struct, frozen=True, array_like=True):
    """An entity, or the solid nodes of one id."""

    name: str
    kind: str
    id: Count
    low: Vec3
    high: Vec3
    travel_ticks: Count = 0  # of a door, lift or switch


class Kin(Struct, frozen=True):
    old: Thing
    new: Thing

    @property
    def shift(self) -> Vec3:
        """How far it was moved, if that is all that was done to its bounds."""
        shift = sub(self.new.low, self.old.low)
        is_whole = length(sub(sub(self.new.high, self.old.high), shift)) < _SAME_SIZE_M
        return shift if is_whole else ZERO


@PerLevel
def things_of(level: Level) -> tuple[Thing, ...]:
    things = []
    for e in level.entities:
        low, high = Box.around(as_vec3(e.at), as_vec3(e.size))
        ticks = travel_ticks(e) if e.slides else 0
        things.append(Thing(e.name, e.kind, e.id, low, high, ticks))
    collision, entities = collision_of(level), {entity.id for entity in level.entities}
    names = {node.id: node.name for node in reversed(level.nodes)}
    bounds = Hierarchy(*collision.bvh.arrays).bounds[: len(collision.ids)].tolist()
    things += [
        Thing(names[id], SURFACE, id, as_vec3(box[:3]), as_vec3(box[3:]))
        for id, box in zip(collision.ids, bounds, strict=True)
        if id not in entities
    ]
    return tuple(things)


_CLUES: tuple[Callable[[Thing], Hashable], ...] = (
    lambda thing: None if _NUMBERED.search(thing.name) else thing.name,
    lambda thing: (thing.name, thing.low, thing.high),
    lambda thing: (thing.low, thing.high),  # renamed, or numbered anew
    lambda thing: thing.name,
)


def kin_of(old: Sequence[Thing], new: Sequence[Thing]) -> dict[int, Kin]:
    """By old id, each thing that is still there: the same kind, with the same name or place."""
    found: dict[int, Kin] = {}
    for clue in _CLUES:
        waiting: defaultdict[Hashable, deque[Thing]] = defaultdict(deque)
        for thing in new:
            if (key := clue(thing)) is not None:
                waiting[thing.kind, key].append(thing)
        for thing in old:
            if alike := waiting.get((thing.kind, clue(thing))):
                found[thing.id] = Kin(thing, alike.popleft())
        taken = {kin.new.id for kin in found.values()}
        old = [thing for thing in old if thing.id not in found]
        new = [thing for thing in new if thing.id not in taken]
    return found
