"""What the parts of the importer share: the level being built, the way to metres, and names."""

from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.level.importing.builder import LevelBuilder
from greylight.level.quake import polygons
from greylight.level.quake.brushes import Brush
from greylight.level.quake.source import MapEntity
from greylight.wording import excerpt


@dataclass(frozen=True, eq=False)
class Thing:
    """An entity of the map, with its brushes shaped. One with none is a point."""

    source: MapEntity
    brushes: list[Brush]
    low: Vec3
    high: Vec3

    @classmethod
    def of(cls, source: MapEntity, brushes: list[Brush]) -> "Thing":
        corners = [corner for brush in brushes for corner in (brush.low, brush.high)]
        return cls(source, brushes, *polygons.bounds(corners or [source.origin]))

    @property
    def middle(self) -> Vec3:
        return polygons.middle([self.low, self.high])

    @property
    def size(self) -> Vec3:
        return self.high[0] - self.low[0], self.high[1] - self.low[1], self.high[2] - self.low[2]


class Site:
    def __init__(self, builder: LevelBuilder, unit_m: float) -> None:
        self.builder, self.unit_m = builder, unit_m
        self._taken: dict[str, int] = {}

    def metres(self, units: Vec3) -> Vec3:
        """A point or a vector in the world. Z-up is turned, not swapped: nothing is mirrored."""
        x, y, z = units
        return x * self.unit_m, z * self.unit_m, 0.0 - y * self.unit_m

    def all_metres(self, units: Array) -> Array:
        points: Array = units[:, [0, 2, 1]] * np.array([self.unit_m, self.unit_m, -self.unit_m])
        return points + 0.0

    def size_m(self, size: Vec3) -> Vec3:
        return size[0] * self.unit_m, size[2] * self.unit_m, size[1] * self.unit_m

    def box_m(self, low: Vec3, high: Vec3) -> tuple[Vec3, Vec3]:
        return polygons.bounds([self.metres(low), self.metres(high)])

    def name(self, kind: str, at: Vec3, wanted: str = "") -> str:
        """`wanted` if it is free, and else with six digits that come from where the thing is.

        Things are named in the order of their places, never the file's, so that a name lasts
        while the rest of the map is edited.
        """
        name = excerpt(wanted)
        if not name or name in self._taken:
            place = " ".join(str(round(value)) for value in at)
            name = f"{name or kind}-{crc32(place.encode()) % 1_000_000:06}"
        self._taken[name] = uses = self._taken.get(name, 0) + 1
        return name if uses == 1 else self.name(kind, at, f"{name}#{uses}")


def listed(lines: Sequence[int]) -> str:
    """Where in the file: "line 7", or "lines 7, 9, 30 and 12 more"."""
    more = f" and {len(lines) - 3:,} more" if lines[3:] else ""
    return f"line{'s' if lines[1:] else ''} {', '.join(map(str, sorted(lines)[:3]))}{more}"
