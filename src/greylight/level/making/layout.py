"""A level's plan as plain data: rooms, the ways between them, and what must be done to win."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass

from greylight.level.outlines import PlanPoint, distance

Outline = tuple[PlanPoint, ...]

CORRIDOR = "corridor"  # the role of a bend or a passage, which is not counted as a room
DOORWAY_M = 2.6  # from a way's higher floor to its ceiling


@dataclass(frozen=True)
class Room:
    name: str
    role: str  # a key of `catalogue.ROLES`
    outline: Outline
    floor: float
    ceiling: float
    gate: str | None = None  # "locked" or "secret": what shuts all of its ways
    pillars: tuple[Outline, ...] = ()  # those that a plan drew


@dataclass(frozen=True)
class Way:
    """A straight doorway or passage. Between different floors it is a stair, or a lift."""

    ends: tuple[int, int]  # places in `Layout.rooms`
    mouths: tuple[PlanPoint, PlanPoint]  # the middle of each opening
    width: float
    outline: Outline
    is_lift: bool = False

    @property
    def length(self) -> float:
        return distance(*self.mouths)

    @property
    def direction(self) -> PlanPoint:
        """From its first end to its second."""
        (x0, z0), (x1, z1) = self.mouths
        return (x1 - x0) / self.length, (z1 - z0) / self.length


@dataclass(frozen=True)
class Lock:
    colour: str
    room: int  # that it shuts
    key_room: int


@dataclass(frozen=True)
class Layout:
    """It starts in the first room."""

    rooms: tuple[Room, ...]
    ways: tuple[Way, ...]
    goal: int | None = None
    locks: tuple[Lock, ...] = ()  # in the order that players open them

    @property
    def room_count(self) -> int:
        return sum(room.role != CORRIDOR for room in self.rooms)

    @property
    def loops(self) -> int:
        return len(self.ways) - len(self.rooms) + 1

    def rise(self, way: Way) -> float:
        return self.rooms[way.ends[1]].floor - self.rooms[way.ends[0]].floor

    def ways_of(self, room: int) -> list[Way]:
        return [way for way in self.ways if room in way.ends]

    def hops(self, start: int, shut: Collection[int] = ()) -> dict[int, int]:
        """How many ways lie between `start` and each room that it leads to, but those `shut`."""
        found, queue = {start: 0}, deque([start])
        while queue:
            here = queue.popleft()
            for way in self.ways_of(here):
                there = way.ends[way.ends[0] == here]
                if there not in found and there not in shut:
                    found[there] = found[here] + 1
                    queue.append(there)
        return found


class Names:
    """Gives out each name once: the second "store" is "store 2"."""

    def __init__(self) -> None:
        self._given: set[str] = set()

    def __call__(self, wanted: str) -> str:
        name, number = wanted, 1
        while name in self._given:
            number += 1
            name = f"{wanted} {number}"
        self._given.add(name)
        return name
