"""Which floors and ceilings move, how far, and which lines set them off."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field

from greylight import limits
from greylight.level.doom.records import NOTHING, DoomMap
from greylight.level.doom.specials import Action, action_of

_LINTEL = 4  # an open door stops this far under the lowest ceiling beside it
_BOSS_TAG = 666  # it opens when the map's great monsters are dead


@dataclass
class Motion:
    """One trip of a sector's floor or ceiling. Greylight gives each a single one."""

    move: str
    goal: float
    causes: list[tuple[int, Action]] = field(default_factory=list)  # lines, and their actions


class Movers:
    def __init__(self, doom: DoomMap) -> None:
        self.floors: dict[int, Motion] = {}
        self.ceilings: dict[int, Motion] = {}
        self.actions = {
            number: action
            for number, line in enumerate(doom.lines)
            if line.special and line.front != NOTHING and (action := action_of(doom, line))
        }
        self.overruled: set[int] = set()  # sectors whose floor has further trips
        self._doom, self._sectors, self._links = doom, doom.sectors, 0
        self._behind: list[list[int]] = [[] for _ in doom.sectors]  # across lines that face it
        beside: list[dict[int, None]] = [{} for _ in doom.sectors]
        for front, back in map(doom.sectors_of, doom.lines):
            if NOTHING not in (front, back) and front != back:
                beside[front][back] = beside[back][front] = None
                self._behind[front].append(back)
        self.beside = [list(own) for own in beside]
        tagged: dict[int | None, list[int]] = {}
        for number, sector in enumerate(doom.sectors):
            tagged.setdefault(sector.tag, []).append(number)
        tagged.pop(0, None)
        for number, action in self.actions.items():
            back = doom.sector_of(doom.lines[number].back)
            chosen = [back] if action.tag is None else tagged.get(action.tag, [])
            for each in chosen if action.move != "exit" and chosen != [NOTHING] else ():
                self._add(each, action, [(number, action)])
        for each in [] if doom.hexen_specials else tagged.get(_BOSS_TAG, []):
            if each not in self.floors and each not in self.ceilings:
                self._add(each, Action("lowest", "use"), [])
                if each not in self.floors and self._is_shut(each):
                    self._add(each, Action("door", "use"), [])
            for motions in (self.floors, self.ceilings):
                if each in motions:
                    motions[each].causes = []  # so that it opens by hand
        self.low = [min(one.floor, self.last_floor(n)) for n, one in enumerate(doom.sectors)]
        """Each sector's floor at its lowest; `high` is its ceiling at its highest."""
        self.high = [
            self.ceilings[n].goal if n in self.ceilings else max(one.ceiling, one.floor)
            for n, one in enumerate(doom.sectors)
        ]

    def last_floor(self, sector: int) -> float:
        """At the far end of its trip."""
        return self.floors[sector].goal if sector in self.floors else self._sectors[sector].floor

    def is_lift(self, sector: int) -> bool:
        return sector in self.floors and self.floors[sector].move == "lift"

    def usual_floor(self, sector: int) -> float:
        """Where it stays: a lift comes back."""
        return self._sectors[sector].floor if self.is_lift(sector) else self.last_floor(sector)

    def opening_onto(self, sectors: Iterable[int], shut: Container[int] = ()) -> set[int]:
        """All that these lead to with every door open but `shut`, however high the steps."""
        low, high, queue = self.low, self.high, list(sectors)
        seen = set(queue)
        for here in queue:
            for there in self.beside[here]:
                is_open = min(high[here], high[there]) > max(low[here], low[there])
                if is_open and there not in seen and there not in shut:
                    seen.add(there)
                    queue.append(there)
        return seen

    def _add(self, first: int, action: Action, causes: list[tuple[int, Action]]) -> None:
        self._count(1 + len(self.beside[first]))
        if action.move in ("door", "ceiling"):
            goal = self._ceiling_goal(first, action.move)
            if goal > max(self._sectors[first].ceiling, self._sectors[first].floor):
                self.ceilings.setdefault(first, Motion("door", goal)).causes += causes
            return
        for sector, goal in self._floor_goals(first, action):
            self._count(1 + len(self._behind[sector]))
            if goal == self._sectors[sector].floor:
                continue
            new = Motion(action.move, goal, list(causes))
            old = self.floors.setdefault(sector, new)
            if old is new:
                continue
            if self._rank(sector, old)[:2] == self._rank(sector, new)[:2]:
                old.causes += causes
                new.causes = old.causes
            if old.goal != goal:
                self.overruled.add(sector)
            self.floors[sector] = max(old, new, key=lambda one: self._rank(sector, one))

    def _count(self, links: int) -> None:
        self._links += links
        what = "links between lines and the sectors that they move"
        self._doom.source.check_limit(self._links, limits.MAX_WAD_LINKS, what)

    def _rank(self, sector: int, motion: Motion) -> tuple[bool, bool, float]:
        """A lift opens most ways, and a floor that sinks more than one that rises."""
        trip = motion.goal - self._sectors[sector].floor
        return motion.move == "lift", trip < 0, abs(trip)

    def _is_shut(self, sector: int) -> bool:
        return self._sectors[sector].ceiling <= self._sectors[sector].floor

    def _ceiling_goal(self, sector: int, move: str) -> float:
        own = self._sectors[sector]
        around = [self._sectors[n].ceiling for n in self.beside[sector]]
        if move == "ceiling":
            return max(around, default=own.ceiling)
        # The next leaf of a door is open too by the time that this one is reached.
        return min((top for top in around if top > own.floor), default=own.ceiling) - _LINTEL

    def _floor_goals(self, sector: int, action: Action) -> Iterator[tuple[int, float]]:
        own = self._sectors[sector]
        floors = [self._sectors[n].floor for n in self.beside[sector]]
        match action.move:
            case "lift" | "lowest":
                yield sector, min([own.floor, *floors])
            case "highest":
                yield sector, min(max(floors, default=own.floor) + action.amount, own.ceiling)
            case "above":
                yield sector, min((z for z in floors if z > own.floor), default=own.floor)
            case "below":
                yield sector, max((z for z in floors if z < own.floor), default=own.floor)
            case "by":
                yield sector, min(own.floor + action.amount, max(own.ceiling, own.floor))
            case "roof":
                roof = min(self._sectors[n].ceiling for n in (sector, *self.beside[sector]))
                # One that fills its sector is a trap. Maps also "raise" a floor downward.
                if roof < own.ceiling:
                    yield sector, roof + action.amount
            case "stairs":
                yield from self._stairs(sector, action.amount)
            case "donut":
                for ring in self.beside[sector][:1]:
                    for outer in [n for n in self.beside[ring] if n != sector][:1]:
                        yield from ((n, self._sectors[outer].floor) for n in (sector, ring))

    def _stairs(self, sector: int, rise: float) -> Iterator[tuple[int, float]]:
        """Each step is behind a line that faces the last, and has the same flat."""
        flat, height, built = self._sectors[sector].floor_flat, self._sectors[sector].floor, set()
        while sector != NOTHING:
            height += rise
            built.add(sector)
            yield sector, height
            alike = (n for n in self._behind[sector] if self._sectors[n].floor_flat == flat)
            sector = next((n for n in alike if n not in built), NOTHING)
