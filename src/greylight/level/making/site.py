"""One room while it is fitted out: its tables so far, and what is left of its floor.

Nothing is put down that would split the free floor, so every way and pickup stays in reach.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import shapely
from msgspec.structs import replace

from greylight.geometry.trig import wrap_degrees
from greylight.level.dice import Dice
from greylight.level.making.brief import Brief
from greylight.level.making.catalogue import PIECES, ROLES, Piece, Theme
from greylight.level.making.layout import Names, Room
from greylight.level.outlines import SNAP_M, PlanPoint, polygons_of, rectangle, rings_of, turned
from greylight.level.schema import EntitySpec, LampSpec, PropSpec, RoomSpec

_BODY_M = 0.437  # half of a gap that bots pass with ease; off the grid, so that no test is a tie
_POCKET_M2 = 0.05  # a smaller scrap of free floor is a corner between two things
_TOUCH_M = 0.013
_HALLWAY_FROM = 3.0  # times as long as it is wide
_UNDER_DAYLIGHT = {"sunlit": 2.0, "industrial": 1.7}  # one exposure serves indoors and out


@dataclass(frozen=True)
class Glow:
    color: str
    candela: float


@dataclass(frozen=True)
class Job:
    """What all the rooms of a level share."""

    brief: Brief
    theme: Theme
    style: str
    room_names: Names
    entity_names: Names

    @property
    def brightness(self) -> float:
        """Times the lamps' usual strength."""
        return _UNDER_DAYLIGHT.get(self.style, 1.0)

    def allows(self, feature: str) -> bool:
        return feature not in self.brief.without

    def piece(self, name: str) -> Piece:
        return PIECES[self.theme.swaps.get(name, name)]


class Site:
    def __init__(self, room: Room, job: Job, dice: Dice) -> None:
        self.room, self.job, self.dice = room, job, dice
        self.role = ROLES[room.role]
        self.area = shapely.Polygon(room.outline)
        self.drawn = [shapely.Polygon(pillar) for pillar in room.pillars if job.allows("pillars")]
        self.rooms: list[RoomSpec] = []
        self.entities: list[EntitySpec] = []
        self.ceiling = room.ceiling  # over the middle
        self.is_open = False  # the middle is under the sky
        self.prize: tuple[float, float, float] | None = None  # a place that is worth a climb
        x0, z0, x1, z1 = self.area.bounds
        self.centre = (x0 + x1) / 2, (z0 + z1) / 2
        middle, clear_m = shapely.Point(self.centre), min(1.4, 0.4 * min(x1 - x0, z1 - z0))
        if not self.holds(middle) or self.area.boundary.distance(middle) < clear_m:
            x, z = shapely.maximum_inscribed_circle(self.area, 0.05).coords[0]
            self.centre = round(x, 1), round(z, 1)
        self.yaw = 0.0 if x1 - x0 >= z1 - z0 else 90.0  # turns X to the room's length
        self.half = max(x1 - x0, z1 - z0) / 2, min(x1 - x0, z1 - z0) / 2
        self.kept: list[shapely.Geometry] = []  # clear of furniture
        self._taken: list[shapely.Geometry] = []
        self._levels: list[tuple[shapely.Polygon, float]] = []
        self._free = self.area.buffer(-_BODY_M, join_style="mitre")
        self._anchors: list[shapely.Point] = []

    @property
    def is_hallway(self) -> bool:
        return self.half[0] > _HALLWAY_FROM * self.half[1]

    def at(self, along: float, across: float) -> PlanPoint:
        """A point by the room's length and width, from its middle."""
        x, z = turned((along, across), self.yaw)
        return self.centre[0] + x, self.centre[1] + z

    def box(self, along: float, across: float, length: float, width: float) -> shapely.Polygon:
        return shapely.Polygon(rectangle(self.at(along, across), self.yaw, length, width))

    def inset(self, by_m: float) -> shapely.Polygon | None:
        """The outline drawn in by so much, if that leaves one piece."""
        parts = polygons_of(self.area.buffer(-by_m, join_style="mitre"))
        if len(parts) != 1 or parts[0].area < 2:
            return None
        shape = shapely.Polygon(outline_of(parts[0].simplify(0.05)))
        return shape if is_sound(shape) else None

    def holds(self, shape: shapely.Geometry) -> bool:
        return bool(self.area.buffer(_TOUCH_M, join_style="mitre").contains(shape))

    def floor_at(self, point: PlanPoint) -> float:
        inside = (
            floor for shape, floor in self._levels[::-1] if shapely.contains_xy(shape, *point)
        )
        return next(inside, self.room.floor)

    def is_clear(self, shape: shapely.Geometry) -> bool:
        """Whether it is in the room, on one level, and off all that is there."""
        edges = [level.boundary for level, _ in self._levels]
        others = [*self.kept, *self._taken, *edges]
        return self.holds(shape) and not shapely.dwithin(others, shape, _TOUCH_M).any()

    def keep(self, shape: shapely.Geometry, anchor: PlanPoint) -> None:
        """Leave `shape` empty, and `anchor` in reach."""
        self.kept.append(shape)
        self._anchors.append(shapely.Point(anchor))

    def can_stand(self, point: PlanPoint) -> bool:
        return bool(shapely.contains_xy(self._free, *point))

    def claim(self, *shapes: shapely.Geometry) -> bool:
        """Take the floor under all of these, if it is clear and the rest stays in one piece."""
        if not all(map(self.is_clear, shapes)):
            return False
        grown = shapely.union_all(shapely.buffer(shapes, _BODY_M, join_style="mitre"))
        parts = [
            part for part in polygons_of(self._free.difference(grown)) if part.area > _POCKET_M2
        ]
        if len(parts) != 1 or not shapely.dwithin(self._anchors, parts[0], _BODY_M).all():
            return False
        self._free = parts[0]
        self._taken += shapes
        return True

    def block(self, shape: shapely.Geometry) -> None:
        """Take floor whatever that does: for what a plan drew."""
        self._taken.append(shape)
        parts = polygons_of(self._free.difference(shape.buffer(_BODY_M, join_style="mitre")))
        self._free = max(parts, key=lambda part: part.area, default=self._free)

    def inner(self, name: str, shape: shapely.Polygon, **keys: Any) -> None:
        """A room inside this one, unless it would cut across another."""
        shape = shapely.Polygon(outline_of(shape))
        others = [*self.drawn, *(shapely.Polygon(room.outline) for room in self.rooms)]
        if shapely.overlaps(others, shape).any() or shapely.equals(others, shape).any():
            return
        name = self.job.room_names(f"{self.room.name} {name}")
        self.rooms.append(RoomSpec(outline_of(shape), name, **keys))
        if "floor" in keys:
            self._levels.append((shape, keys["floor"]))

    def pillar(self, shape: shapely.Polygon) -> None:
        name, top = self.job.room_names(f"{self.room.name} pillar"), self.ceiling
        self.rooms.append(RoomSpec(outline_of(shape), name, top, top, wall_material="pillar"))

    def add(self, name: str, spec: EntitySpec) -> None:
        self.entities.append(replace(spec, name=self.job.entity_names(f"{self.room.name} {name}")))

    def row(self, name: str, points: Sequence[PlanPoint], height: float, **keys: Any) -> None:
        """The same prop with its centre over each point. Evenly spaced ones share a table."""
        left = [(round(x, 3), round(z, 3)) for x, z in points]
        while left:
            (x, z), (next_x, next_z) = left[0], left[min(1, len(left) - 1)]
            dx, dz, count = next_x - x, next_z - z, 1
            while count < len(left) and (
                abs(left[count][0] - x - count * dx) + abs(left[count][1] - z - count * dz) < 0.01
            ):
                count += 1
            step = (dx, 0.0, dz) if count > 1 else None
            self.add(name, PropSpec(at=(x, height, z), repeat=count, step=step, **keys))
            left = left[count:]

    def furnish(self, piece: Piece, at: PlanPoint, yaw: float) -> bool:
        """Stand a piece on the floor, if it fits."""
        if not self.claim(shapely.Polygon(rectangle(at, yaw, *piece.plan))):
            return False
        self.put(piece, (at[0], self.floor_at(at), at[1]), yaw)
        return True

    def put(self, piece: Piece, at: Sequence[float], yaw: float, light: Glow | None = None) -> None:
        for part in piece.parts:
            changes: dict[str, Any] = {}
            for key in ("at", "start", "end", "step", "offset"):
                if (vector := getattr(part, key, None)) is not None:
                    x, z = turned((vector[0], vector[2]), yaw)
                    base = (0.0, 0.0, 0.0) if key in ("step", "offset") else at
                    changes[key] = (base[0] + x, base[1] + vector[1], base[2] + z)
            is_round = getattr(part, "shape", None) in ("sphere", "cylinder")
            if "at" in changes and (not is_round or getattr(part, "roll", None)):
                changes["yaw"] = wrap_degrees(part.yaw + yaw)
            if light and isinstance(part, LampSpec):
                changes |= {"color": light.color, "intensity": round(light.candela, 1)}
            self.add(str(part.name), replace(part, **changes))


def is_pillar(room: RoomSpec) -> bool:
    return room.floor is not None and room.floor == room.ceiling


def is_sound(shape: shapely.Polygon) -> bool:
    """Whether it stays clear of itself when the level file's near corners are welded."""
    return bool(shape.is_valid and shape.minimum_clearance > 2 * SNAP_M)


def outline_of(shape: shapely.Polygon) -> tuple[PlanPoint, ...]:
    """Its corners to the centimetre, from the same one whichever way GEOS listed them."""
    points = list(dict.fromkeys((round(x, 2), round(z, 2)) for x, z in rings_of(shape)[0]))
    first = points.index(min(points))
    return tuple(points[first:] + points[:first])
