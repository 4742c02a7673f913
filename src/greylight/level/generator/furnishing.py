"""What the generator puts in a chamber: pillars, beams, furniture and lamps.

Each is a table of the level file. Lanes from the centre to every passage are kept clear.
"""

import math
from collections.abc import Callable
from typing import Any

import shapely

from greylight.geometry.trig import atan2_degrees
from greylight.level.dice import Dice
from greylight.level.generator.layout import Chamber, Passage
from greylight.level.outlines import PlanPoint, edges_of, rectangle

Table = dict[str, Any]

LAMP_CLEARANCE_M = 0.45  # nearer, a lamp burns a hot spot that no sparse light hint can follow
_LANE_M = 0.6  # half the width of a clear way
_FLOOR_PER_THING_M2 = (4.0, 12.0)
_ATTEMPTS = 12
_BOARD_M = 0.06


class Furnisher:
    """Fills one chamber. `paint` names a material for each thing."""

    def __init__(
        self, dice: Dice, chamber: Chamber, passages: list[Passage], paint: Callable[[], str]
    ) -> None:
        self.rooms: list[Table] = []
        self.entities: list[Table] = []
        self.area = shapely.Polygon(chamber.outline)
        self._dice, self._chamber, self._paint = dice, chamber, paint
        self._height = chamber.ceiling - chamber.floor
        self._headroom = self._height  # under any beams
        self._taken: list[tuple[shapely.Polygon, float]] = []  # footprint, height above the floor
        self._lanes = shapely.union_all(
            [
                _lane(chamber, passage, mouth)
                for passage in passages
                for end, mouth in zip(passage.ends, passage.mouths, strict=True)
                if end is chamber
            ]
        )

    def furnish(self) -> None:
        if self._height > 3.0 and self._dice.chance(0.4):
            self._beams()
        makers = (self._pillar, self._dais, self._crates, self._crates, self._round, self._round)
        makers_with_room_under = (self._table, self._shelves)
        for _ in range(2 + int(self.area.area / self._dice.between(*_FLOOR_PER_THING_M2))):
            self._dice.pick((*makers, *makers_with_room_under))()

    def lamp_place(self) -> tuple[float, float, float]:
        """A point in the air, clear of every surface, and often beside a wall."""
        dice, chamber = self._dice, self._chamber
        top = self._headroom - LAMP_CLEARANCE_M
        for _ in range(_ATTEMPTS):
            height = dice.between(max(1.9, top - 1.2) if dice.chance(0.8) else 1.0, top)
            x, z = self._by_wall(dice.between(0.5, 0.8))[0] if dice.chance(0.35) else self._spot()
            point = shapely.Point(x, z)
            near = [shape for shape, tall in self._taken if tall + LAMP_CLEARANCE_M > height]
            clear = shapely.distance([self.area.boundary, *near], point).min() > LAMP_CLEARANCE_M
            if clear and self.area.contains(point):
                return x, chamber.floor + height, z
        return chamber.centre[0], chamber.floor + top, chamber.centre[1]

    def _beams(self) -> None:
        dice, chamber, axis = self._dice, self._chamber, self._dice.whole(0, 1)
        depth, width, stride = dice.between(0.2, 0.5), dice.between(0.15, 0.4), dice.between(1.2, 3)
        span = [high - low for low, high in zip(chamber.low, chamber.high, strict=True)]
        at = [(high + low) / 2 for low, high in zip(chamber.low, chamber.high, strict=True)]
        count = int(span[axis] / stride)
        at[axis] -= stride * (count - 1) / 2
        span[axis], step = width, [stride, 0, 0] if axis == 0 else [0, 0, stride]
        size = [span[0], depth, span[1]]
        self._prop((at[0], at[1]), self._height - depth, size, repeat=count, step=step)
        self._headroom -= depth

    def _pillar(self) -> None:
        width, depth = self._dice.between(0.3, 0.9), self._dice.between(0.3, 0.9)
        if self._dice.chance(0.5):
            if site := self._claim(width, width, self._height):
                self._prop(site[0], 0, [width, self._height, width], shape="cylinder")
        elif site := self._claim(width, depth * self._dice.pick((1, 1, 3)), self._height):
            self._inner_room(self._chamber.ceiling)

    def _dais(self) -> None:
        rise = self._dice.pick((-0.25, 0.2, 0.3, 0.6))
        if self._claim(self._dice.between(1.2, 2.8), self._dice.between(1.2, 2.8), max(rise, 0)):
            self._inner_room(self._chamber.floor + rise)

    def _crates(self) -> None:
        width, height, depth = (self._dice.between(0.4, 1.4) for _ in range(3))
        small = min(width, depth, 1.0) * self._dice.between(0.4, 0.7) * self._dice.chance(0.4)
        if site := self._claim(width, depth, height + small):
            shape = "box" if small or self._dice.chance(0.8) else "wedge"
            self._prop(site[0], 0, [width, height, depth], yaw=site[1], shape=shape)
            if small:
                self._prop(site[0], height, [small] * 3, yaw=self._dice.between(0, 90))

    def _round(self) -> None:
        shape, width = self._dice.pick(("cylinder", "sphere")), self._dice.between(0.4, 1.3)
        height = width if shape == "sphere" else self._dice.between(0.4, 1.6)
        if site := self._claim(width, width, height):
            self._prop(site[0], 0, [width, height, width], shape=shape)

    def _table(self) -> None:
        width, depth = self._dice.between(1.0, 2.2), self._dice.between(0.6, 1.1)
        height, material = self._dice.between(0.45, 1.0), self._paint()
        if site := self._claim(width, depth, height + _BOARD_M):
            (at, yaw), leg = site, [0.08, height, 0.08]
            self._prop(at, height, [width, _BOARD_M, depth], yaw=yaw, material=material)
            for foot in rectangle(at, yaw, width - 0.2, depth - 0.2):
                self._prop(foot, 0, leg, yaw=yaw, material=material)

    def _shelves(self) -> None:
        width, depth = self._dice.between(1.0, 2.4), self._dice.between(0.3, 0.6)
        count, gap = self._dice.whole(1, 4), self._dice.between(0.4, 0.55)
        height, material = count * gap + _BOARD_M, self._paint()
        if site := self._claim(width, depth, height, wall_chance=0.9):
            (at, yaw), board = site, [width - 2 * _BOARD_M, _BOARD_M, depth]
            self._prop(at, gap, board, yaw=yaw, material=material, repeat=count, step=[0, gap, 0])
            for side in rectangle(at, yaw, width - _BOARD_M, 0)[:2]:
                self._prop(side, 0, [_BOARD_M, height, depth], yaw=yaw, material=material)

    def _claim(
        self, width: float, depth: float, height: float, wall_chance: float = 0.4
    ) -> tuple[PlanPoint, float] | None:
        """A free place and yaw for a thing of this size, if one is found soon."""
        for _ in range(_ATTEMPTS):
            if self._dice.chance(wall_chance):
                at, yaw = self._by_wall(depth / 2 + self._dice.pick((0.03, 0.03, 0.25)))
            else:
                at, yaw = self._spot(), self._dice.pick((0, 90, self._dice.between(0, 180)))
            shape = shapely.Polygon(rectangle(at, yaw, width, depth))
            others = [self.area.boundary, *(taken for taken, _ in self._taken)]
            if (
                self.area.contains(shape)
                and shape.distance(self._lanes) > _LANE_M
                and shapely.distance(others, shape).min() > 0.02
            ):
                self._taken.append((shape, height))
                return at, yaw
        return None

    def _spot(self) -> PlanPoint:
        (x0, z0), (x1, z1) = self._chamber.low, self._chamber.high
        return self._dice.between(x0, x1), self._dice.between(z0, z1)

    def _by_wall(self, distance_m: float) -> tuple[PlanPoint, float]:
        """A point this far in from a wall, and the yaw that lays a thing's width along it."""
        (x0, z0), (x1, z1) = self._dice.pick(edges_of(self._chamber.outline))
        dx, dz, share = x1 - x0, z1 - z0, self._dice.between(0.1, 0.9)
        inward = distance_m / math.sqrt(dx * dx + dz * dz)
        return (x0 + dx * share - dz * inward, z0 + dz * share + dx * inward), atan2_degrees(dz, dx)

    def _prop(self, at: PlanPoint, base: float, size: list[float], **keys: Any) -> None:
        centre = [at[0], self._chamber.floor + base + size[1] / 2, at[1]]
        keys["material"] = keys.get("material") or self._paint()
        self.entities.append({"kind": "prop", "at": centre, "size": size, **keys})

    def _inner_room(self, floor: float) -> None:
        """Make the footprint that was last claimed a room of its own."""
        outline, paint = list(self._taken[-1][0].exterior.coords)[:-1], self._paint()
        table = {"outline": outline, "floor": floor, "wall_material": paint}
        self.rooms.append(table | {"floor_material": paint})


def _lane(chamber: Chamber, passage: Passage, mouth: PlanPoint) -> shapely.Geometry:
    """From the centre to a point in front of the mouth, and on through it."""
    before = list(mouth)
    before[passage.axis] += math.copysign(0.7, chamber.centre[passage.axis] - mouth[passage.axis])
    return shapely.LineString([chamber.centre, before, mouth])
