"""The ground that a plan grows on: what is taken, and where a straight way can be driven."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from greylight.level.making.brief import Wanted
from greylight.level.making.footprints import Footprint, to_grid
from greylight.level.making.layout import CORRIDOR, Layout, Way
from greylight.level.outlines import PlanPoint, distance

Box = tuple[PlanPoint, PlanPoint]  # its lowest and highest corners

WALL_M = 0.5
LIFT_M, LIFT_STEPS = 2.5, 14  # a shaft's length, and its rise: too high to jump
TREAD_M = 0.3
_WAY_M = 2.0
_JAMB_M = 0.5  # of wall, either side of a way
_LONGEST_BEND_M = 22.0


@dataclass(frozen=True)
class Plot:
    room: Wanted
    shape: Footprint
    centre: PlanPoint = (0.0, 0.0)
    steps: int = 0  # its floor's height

    @cached_property
    def box(self) -> Box:
        (x, z), (half_x, half_z) = self.centre, self.shape.half
        return (x - half_x, z - half_z), (x + half_x, z + half_z)

    def straight(self, axis: int, sign: int) -> tuple[float, float]:
        low, high = self.shape.straights[axis, sign]
        return self.centre[1 - axis] + low, self.centre[1 - axis] + high


@dataclass(frozen=True)
class Link:
    way: Way
    box: Box

    @property
    def length(self) -> float:
        return self.way.length


@dataclass
class Ground:
    plots: list[Plot]
    links: list[Link] = field(default_factory=list)

    @property
    def loops(self) -> int:
        return len(self.links) - len(self.plots) + 1

    def is_free(self, box: Box, but: tuple[Plot, ...] = ()) -> bool:
        taken = [plot.box for plot in self.plots if not any(plot is other for other in but)]
        return all(_apart(box, other) for other in (*taken, *(link.box for link in self.links)))

    def link(
        self, host: int, plot: Plot, is_lift: bool = False, beside: Link | None = None
    ) -> Link | None:
        """A way from a room to `plot`, which is to be the next, if they face each other."""
        before = self.plots[host]
        for axis, sign in ((0, 1), (0, -1), (1, 1), (1, -1)):
            start, end = before.box[sign > 0][axis], plot.box[sign < 0][axis]
            if (end - start) * sign < WALL_M:
                continue
            lows, highs = zip(before.straight(axis, sign), plot.straight(axis, -sign), strict=True)
            low, high = max(lows) + _WAY_M / 2 + _JAMB_M, min(highs) - _WAY_M / 2 - _JAMB_M
            is_steep = abs(plot.steps - before.steps) * TREAD_M > abs(end - start) and not is_lift
            if low > high or is_steep:
                continue
            lines = (
                before.centre[1 - axis],
                plot.centre[1 - axis],
                to_grid((low + high) / 2, 0.25),
            )
            across = next(line for line in lines if low <= line <= high)
            link = _link((host, len(self.plots)), axis, (start, end), across, is_lift)
            if self.is_free(link.box, (before,)) and (not beside or _apart(link.box, beside.box)):
                return link
        return None

    def close_a_loop(self, bend: Plot) -> bool:
        """Join two rooms by a passage with one `bend`: those for which it saves the most."""
        graph = Layout((), tuple(link.way for link in self.links))
        rooms = [
            (at, plot)
            for at, plot in enumerate(self.plots)
            if plot.room.gate is None and plot.room.role != CORRIDOR
        ]
        found = []
        for first, one in rooms:
            hops = graph.hops(first)
            for second, other in rooms:
                is_far = distance(one.centre, other.centre) > 2 * _LONGEST_BEND_M
                if is_far or hops[second] < min(2, len(rooms) - 1):
                    continue
                for x in _lines(one, 0):
                    for z in _lines(other, 1):
                        plot = replace(bend, centre=(x, z), steps=(one.steps + other.steps) // 2)
                        if links := self._legs(first, second, plot):
                            length = links[0].length + links[1].length
                            found.append((min(hops[second], 4) * 5 - length, plot, links))
        if found:
            _, plot, links = max(found, key=lambda option: option[0])
            self.plots.append(plot)
            self.links += links
        return bool(found)

    def _legs(self, first: int, second: int, bend: Plot) -> list[Link]:
        one = self.link(first, bend) if self.is_free(bend.box) else None
        other = one and self.link(second, bend, beside=one)
        if one and other and one.length + other.length <= _LONGEST_BEND_M:
            return [one, other]
        return []


def _lines(plot: Plot, axis: int) -> list[float]:
    """Where a way may leave a room: by its middle, or near either end."""
    reach = plot.shape.half[axis] - _WAY_M / 2 - _JAMB_M
    return [plot.centre[axis] + shift for shift in (0.0, -reach, reach)]


def _link(
    ends: tuple[int, int], axis: int, span: tuple[float, float], across: float, is_lift: bool
) -> Link:
    def point(along: float, aside: float) -> PlanPoint:
        return (along, across + aside) if axis == 0 else (across + aside, along)

    (start, end), half = span, _WAY_M / 2
    outline = (point(start, -half), point(end, -half), point(end, half), point(start, half))
    way = Way(ends, (point(start, 0), point(end, 0)), _WAY_M, outline, is_lift)
    return Link(way, (point(min(span), -half), point(max(span), half)))


def _apart(one: Box, other: Box) -> bool:
    """Whether a wall fits between them."""
    (low, high), (other_low, other_high) = one, other
    return (
        low[0] - other_high[0] >= WALL_M
        or other_low[0] - high[0] >= WALL_M
        or low[1] - other_high[1] >= WALL_M
        or other_low[1] - high[1] >= WALL_M
    )
