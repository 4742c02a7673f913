"""A map as it is written: entities of keys and brushes, in the file's units with +Z up."""

from dataclasses import dataclass, field
from math import isfinite

from greylight import limits
from greylight.arrays import Vec3
from greylight.geometry.trig import sin_cos
from greylight.geometry.vectors import ZERO

_UP, _DOWN = -1.0, -2.0  # as an `angle`


@dataclass(frozen=True, slots=True)
class Side:
    """One plane of a brush, through three points that run clockwise from outside."""

    points: tuple[Vec3, Vec3, Vec3]
    texture: str
    contents: int = 0  # Quake 2's bits
    flags: int = 0


@dataclass(frozen=True, slots=True)
class Block:
    """A brush before it has a shape."""

    line: int
    sides: list[Side]


@dataclass(frozen=True, eq=False)
class MapEntity:
    """As in Quake, a value that is not a number counts as missing."""

    line: int
    keys: dict[str, str] = field(default_factory=dict)  # in lower case
    blocks: list[Block] = field(default_factory=list)

    @property
    def classname(self) -> str:
        return self.text("classname").lower()

    @property
    def origin(self) -> Vec3:
        return self.vector("origin") or ZERO

    def text(self, *keys: str) -> str:
        """The value of the first of these keys that has one."""
        return next((self.keys[key] for key in keys if self.keys.get(key)), "")

    def numbers(self, *keys: str) -> list[float]:
        try:
            values = [float(word) for word in self.text(*keys).split(maxsplit=4)[:4]]
        except ValueError:
            return []
        most = float(limits.MAX_MAP_UNITS)
        return [min(max(v, -most), most) for v in values] if all(map(isfinite, values)) else []

    def number(self, key: str, usual: float = 0.0) -> float:
        return next(iter(self.numbers(key)), usual)

    def vector(self, *keys: str) -> Vec3 | None:
        values = self.numbers(*keys)
        return (values[0], values[1], values[2]) if len(values) >= 3 else None

    def has_flag(self, bit: int) -> bool:
        return bool(int(self.number("spawnflags")) & bit)

    @property
    def angle(self) -> float:
        """Degrees anticlockwise from +X, seen from above."""
        return self.number("angle", (self.vector("angles") or ZERO)[1])

    @property
    def heading(self) -> Vec3:
        """The way that a door or a button moves."""
        if self.angle in (_UP, _DOWN):
            return 0.0, 0.0, 1.0 if self.angle == _UP else -1.0
        return aimed(self.angle, -(self.vector("angles") or ZERO)[0])


def aimed(yaw: float, pitch: float) -> Vec3:
    """The unit vector at `yaw` degrees from +X and `pitch` above level."""
    (north, east), (up, level) = sin_cos(yaw), sin_cos(pitch)
    return east * level, north * level, up
