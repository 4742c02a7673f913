"""Maps in Doom's own format, and in Hexen's, which has longer lines and things."""

import struct
from functools import lru_cache
from typing import Any

from greylight import limits
from greylight.level.doom.records import NOTHING, DoomMap, Line, Sector, Side, Thing, checked
from greylight.level.doom.wad import MapLumps, name_of

_NO_SIDE = 0xFFFF
_BLOCKS, _UPPER_UNPEGGED, _LOWER_UNPEGGED = 0x1, 0x8, 0x10
_HEXEN_BLOCKS = _BLOCKS | 0x4000 | 0x8000  # players alone, and everything
_HEXEN_ACTIVATIONS = ("walk", "use", "", "shoot", "use", "", "use", "")  # by bits 10 to 12
_MIDDLE_SKILL, _NOT_SINGLE, _HEXEN_SINGLE = 0x2, 0x10, 0x100

_name = lru_cache(maxsize=4096)(name_of)


def read_binary(source: MapLumps) -> DoomMap:
    is_hexen = "BEHAVIOR" in source.lumps
    sides = [
        Side(x, y, _name(upper), _name(lower), _name(middle), sector)
        for x, y, upper, lower, middle, sector in _records(source, "SIDEDEFS", "<hh8s8s8sH")
    ]
    sectors = [
        Sector(floor, ceiling, _name(below), _name(above), min(max(light, 0), 255), special, tag)
        for floor, ceiling, below, above, light, special, tag in _records(
            source, "SECTORS", "<hh8s8shHH"
        )
    ]
    vertices = [(float(x), float(y)) for x, y in _records(source, "VERTEXES", "<hh")]
    lines, things = _hexen(source) if is_hexen else _doom(source)
    kind = "Hexen" if is_hexen else "Doom"
    return checked(DoomMap(source, kind, is_hexen, vertices, lines, sides, sectors, things))


def _doom(source: MapLumps) -> tuple[list[Line], list[Thing]]:
    lines = [
        _line(start, end, front, back, flags, _BLOCKS, special, (tag, 0, 0, 0, 0), "")
        for start, end, flags, special, tag, front, back in _records(source, "LINEDEFS", "<7H")
    ]
    things = [
        Thing(x, y, angle, kind, flags & (_MIDDLE_SKILL | _NOT_SINGLE) == _MIDDLE_SKILL)
        for x, y, angle, kind, flags in _records(source, "THINGS", "<hhhHH")
    ]
    return lines, things


def _hexen(source: MapLumps) -> tuple[list[Line], list[Thing]]:
    lines = []
    for start, end, flags, special, *args, front, back in _records(source, "LINEDEFS", "<3H6B2H"):
        how = _HEXEN_ACTIVATIONS[flags >> 10 & 7]
        lines.append(_line(start, end, front, back, flags, _HEXEN_BLOCKS, special, (*args,), how))
    usual = _MIDDLE_SKILL | _HEXEN_SINGLE
    things = [
        Thing(x, y, angle, kind, flags & usual == usual)
        for x, y, angle, kind, flags in _records(source, "THINGS", "<2xhh2xhHH6x")
    ]
    return lines, things


def _line(
    start: int, end: int, front: int, back: int, flags: int, blocking: int, special: int,
    args: tuple[int, ...], activation: str,
) -> Line:  # fmt: skip
    front, back = (NOTHING if side == _NO_SIDE else side for side in (front, back))
    pegs = bool(flags & _UPPER_UNPEGGED), bool(flags & _LOWER_UNPEGGED)
    return Line(start, end, front, back, bool(flags & blocking), *pegs, special, args, activation)


def _records(source: MapLumps, lump: str, layout: str) -> list[tuple[Any, ...]]:
    mend = "Save the map again in its editor."
    if lump not in source.lumps:
        raise source.error("", f"it has no {lump} lump", mend)
    data, size = source.lumps[lump], struct.calcsize(layout)
    source.check_limit(len(data) // size, limits.MAX_WAD_RECORDS, lump.lower())
    if len(data) % size:
        raise source.error(lump, f"{len(data):,} bytes are not whole records of {size}", mend)
    return list(struct.iter_unpack(layout, data))
