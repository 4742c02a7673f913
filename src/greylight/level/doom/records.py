"""A Doom map's records, whichever format they were read from. Lengths are in map units."""

from dataclasses import dataclass

from msgspec import Struct

from greylight import limits
from greylight.level.doom.wad import MapLumps

Point = tuple[float, float]  # east, north
NOTHING = -1  # as a side or a sector
NO_TEXTURE = "-"


class Sector(Struct, frozen=True):
    floor: float
    ceiling: float
    floor_flat: str
    ceiling_flat: str
    light: int  # 0 to 255
    special: int
    tag: int
    damage: int = 0  # that a UDMF sector states itself, for each 32 tics

    @property
    def has_sky(self) -> bool:
        return is_sky(self.ceiling_flat)


class Side(Struct, frozen=True):
    x_offset: float
    y_offset: float
    upper: str
    lower: str
    middle: str
    sector: int


class Line(Struct, frozen=True):
    """Its front is on the right, going from `start` to `end`."""

    start: int
    end: int
    front: int
    back: int
    blocks: bool
    upper_unpegged: bool
    lower_unpegged: bool
    special: int
    args: tuple[int, ...]  # five; the first is a Doom line's tag
    activation: str = ""  # of a Hexen special: "use", "walk", "shoot", or "" if not by players
    lock: int = 0


class Thing(Struct, frozen=True):
    x: float
    y: float
    angle: float  # degrees, anticlockwise from east
    type: int
    is_usual: bool  # it is there for one player at the middle skill


@dataclass(frozen=True)
class DoomMap:
    source: MapLumps
    format: str
    hexen_specials: bool
    vertices: list[Point]
    lines: list[Line]
    sides: list[Side]
    sectors: list[Sector]
    things: list[Thing]

    def ends(self, line: Line) -> tuple[Point, Point]:
        return self.vertices[line.start], self.vertices[line.end]

    def sector_of(self, side: int) -> int:
        return NOTHING if side == NOTHING else self.sides[side].sector

    def sectors_of(self, line: Line) -> tuple[int, int]:
        """In front of it and behind it."""
        return self.sector_of(line.front), self.sector_of(line.back)


def is_sky(flat: str) -> bool:
    return flat.startswith("F_SKY")


def checked(doom: DoomMap) -> DoomMap:
    """The map, if each record names only others that exist."""
    for number, line in enumerate(doom.lines):
        for vertex in (line.start, line.end):
            _check(doom, "linedef", number, "vertex", vertex, len(doom.vertices))
        for side in (line.front, line.back):
            if side != NOTHING:
                _check(doom, "linedef", number, "sidedef", side, len(doom.sides))
                _check(doom, "sidedef", side, "sector", doom.sector_of(side), len(doom.sectors))
    names = {name for side in doom.sides for name in (side.upper, side.lower, side.middle)}
    names |= {name for one in doom.sectors for name in (one.floor_flat, one.ceiling_flat)}
    doom.source.check_limit(len(names), limits.MAX_WAD_TEXTURES, "textures")
    return doom


def _check(doom: DoomMap, kind: str, number: int, what: str, index: int, count: int) -> None:
    if not 0 <= index < count:
        cause = f"it names {what} {index}, and the map has {count:,}"
        raise doom.source.error(f"{kind} {number}", cause)
