"""The generator's floor plan: chambers on a loose grid, joined by straight passages."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

from greylight.level.dice import Dice
from greylight.level.outlines import PlanPoint, Ring

Slot = tuple[int, int]  # column, row

STEP_M = 0.18
_GRID = 3
_FLOORS_IN_STEPS = (0, 0, 0, 0, 1, 2, 4, 6)  # six steps fit the shortest passage
_HALF_WIDTH_M = (2.2, 6.0)
_GAP_M = (2.0, 3.6)  # between columns, and so the shortest passage
_STRAIGHT_M = 1.3  # this much of each wall, either side of the centre, is never cut away
_LOOP_CHANCE = 0.7
_SKY_CHANCE = 0.2


@dataclass(frozen=True)
class Chamber:
    centre: PlanPoint  # every passage can be reached from here in a straight line
    low: PlanPoint  # the corners of its bounds
    high: PlanPoint
    cuts: dict[Slot, PlanPoint]  # how much is cut from each corner, along x and along z
    outline: Ring
    floor: float
    ceiling: float
    sky: bool

    def wall(self, axis: int, end: int) -> tuple[float, float]:
        """The straight stretch of the wall at one `end` (0 or 1) of `axis`, along the other."""
        first, last = ((end, 0), (end, 1)) if axis == 0 else ((0, end), (1, end))
        other = 1 - axis
        return self.low[other] + self.cuts[first][other], self.high[other] - self.cuts[last][other]


@dataclass(frozen=True)
class Passage:
    ends: tuple[Chamber, Chamber]
    mouths: tuple[PlanPoint, PlanPoint]  # the middle of each opening
    axis: int  # it runs along x (0) or z (1), from the first end to the second
    width: float
    ceiling: float

    @property
    def outline(self) -> Ring:
        dx, dz = (0.0, self.width / 2) if self.axis == 0 else (self.width / 2, 0.0)
        (x0, z0), (x1, z1) = self.mouths
        return [(x0 - dx, z0 - dz), (x1 - dx, z1 - dz), (x1 + dx, z1 + dz), (x0 + dx, z0 + dz)]


def lay_out(dice: Dice) -> tuple[list[Chamber], list[Passage]]:
    """Three to eight chambers, each of which can be reached from every other."""
    slots, links = _grow(dice, dice.whole(3, 8))
    columns, rows = _lanes(dice), _lanes(dice)
    chambers = {slot: _chamber(dice, columns[slot[0]], rows[slot[1]]) for slot in slots}
    passages = [_passage(dice, chambers[a], chambers[b], int(a[0] == b[0])) for a, b in links]
    return list(chambers.values()), passages


def _grow(dice: Dice, count: int) -> tuple[list[Slot], list[tuple[Slot, Slot]]]:
    grid = [(column, row) for column in range(_GRID) for row in range(_GRID)]
    pairs = [(a, b) for a in grid for b in grid if (b[0] - a[0], b[1] - a[1]) in ((1, 0), (0, 1))]
    slots, links = [dice.pick(grid)], []
    while len(slots) < count:
        a, b = dice.pick([(a, b) for a, b in pairs if (a in slots) != (b in slots)])
        slots.append(b if a in slots else a)
        links.append((a, b))
    spare = [(a, b) for a, b in pairs if a in slots and b in slots and (a, b) not in links]
    return slots, links + [pair for pair in spare if dice.chance(_LOOP_CHANCE)]


def _lanes(dice: Dice) -> list[tuple[float, float]]:
    """The centre and half width of each column, or of each row."""
    halves = [dice.between(*_HALF_WIDTH_M) for _ in range(_GRID)]
    strides = [a + b + dice.between(*_GAP_M) for a, b in pairwise(halves)]
    return list(zip(accumulate(strides, initial=0.0), halves, strict=True))


def _chamber(dice: Dice, column: tuple[float, float], row: tuple[float, float]) -> Chamber:
    centre = (column[0], row[0])
    low, high = (
        (
            column[0] + sign * dice.between(max(_HALF_WIDTH_M[0], 0.6 * column[1]), column[1]),
            row[0] + sign * dice.between(max(_HALF_WIDTH_M[0], 0.6 * row[1]), row[1]),
        )
        for sign in (-1, 1)
    )
    cut_chance = dice.pick((0.0, 0.3, 0.5, 1.0))
    cuts, outline = {}, []
    for corner in ((0, 0), (1, 0), (1, 1), (0, 1)):
        x, z = (low, high)[corner[0]][0], (low, high)[corner[1]][1]
        if not dice.chance(cut_chance):
            cuts[corner] = (0.0, 0.0)
            outline.append((x, z))
            continue
        cuts[corner] = dx, dz = (
            dice.between(0.6, abs(x - centre[0]) - _STRAIGHT_M),
            dice.between(0.6, abs(z - centre[1]) - _STRAIGHT_M),
        )
        inner_x, inner_z = x + dx * (1 - 2 * corner[0]), z + dz * (1 - 2 * corner[1])
        notch = [(inner_x, inner_z)] if dice.chance(0.3) else []
        points = [(x, inner_z), *notch, (inner_x, z)]
        outline += points if corner[0] == corner[1] else points[::-1]
    sky = dice.chance(_SKY_CHANCE)
    floor = STEP_M * dice.pick(_FLOORS_IN_STEPS)
    is_tall = sky or dice.chance(0.4)
    height = dice.between(3.9, 7.0) if is_tall else dice.between(2.5, 3.6)
    return Chamber(centre, low, high, cuts, outline, floor, floor + height, sky)


def _passage(dice: Dice, first: Chamber, second: Chamber, axis: int) -> Passage:
    (low_a, high_a), (low_b, high_b) = first.wall(axis, 1), second.wall(axis, 0)
    low, high = max(low_a, low_b) + 0.2, min(high_a, high_b) - 0.2
    width = dice.between(1.2, min(3.0, high - low))
    across = dice.between(low + width / 2, high - width / 2)
    start, end = first.high[axis], second.low[axis]
    mouths = ((start, across), (end, across)) if axis == 0 else ((across, start), (across, end))
    ceiling = max(first.floor, second.floor) + dice.between(2.2, 2.8)
    return Passage((first, second), mouths, axis, width, ceiling)
