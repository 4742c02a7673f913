"""Maps in the Universal Doom Map Format: a text of blocks that hold `key = value;`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import nan

from greylight import limits
from greylight.errors import GreylightError
from greylight.level.doom.records import (
    NO_TEXTURE,
    NOTHING,
    DoomMap,
    Line,
    Sector,
    Side,
    Thing,
    checked,
)
from greylight.level.doom.wad import MapLumps
from greylight.wording import excerpt

_GAP = r"(?:\s++|//[^\n]*+|/\*.*?\*/)*+"
_STATEMENT = re.compile(
    rf'{_GAP}(?:(\w++){_GAP}(?:={_GAP}("(?:[^"\\]|\\.)*+"|[\w.+-]++){_GAP};|\{{)|(\}})|\Z)', re.S
)
_BLANK = re.compile(_GAP, re.S)
_MAX_KEYS = 1_024  # in a block: ZDoom knows about a hundred
_DOOM_SPECIALS = ("doom", "heretic", "strife", "zdoomtranslated")  # namespaces
_ACTIVATIONS = {
    "playeruse": "use", "playerpush": "use", "playercross": "walk", "anycross": "walk",
    "impact": "shoot",
}  # fmt: skip


@dataclass
class _Block:
    source: MapLumps
    text: str
    kind: str
    offset: int
    values: dict[str, str] = field(default_factory=dict)

    def error(self, cause: str) -> GreylightError:
        return _error(self.source, self.text, self.offset, f"this {self.kind}{cause}")

    def number(self, key: str, default: float | None = None, most: float = 2.0**32) -> float:
        if (word := self.values.get(key)) is None:
            if default is None:
                raise self.error(f" has no `{key}`")
            return default
        try:
            value = float.fromhex(word) if "x" in word[:3].lower() else float(word)
        except (ValueError, OverflowError):
            value = nan
        if not abs(value) <= most:
            raise self.error(f"'s `{key}` is {excerpt(word)}, not a number within ±{most:,.0f}")
        return value

    def length(self, key: str, default: float | None = None) -> float:
        return self.number(key, default, limits.MAX_WAD_COORDINATE)

    def whole(self, key: str, default: int | None = None) -> int:
        return int(self.number(key, default))

    def flag(self, key: str) -> bool:
        return key in self.values and self.values[key].lower() == "true"

    def name(self, key: str) -> str:
        return excerpt(self.values.get(key, NO_TEXTURE).strip('"').upper())


def read_udmf(source: MapLumps) -> DoomMap:
    data = source.lumps["TEXTMAP"]
    source.check_limit(len(data), limits.MAX_UDMF_BYTES, "bytes of TEXTMAP")
    text = str(data, "utf-8-sig", "replace").rstrip("\0")
    top = _Block(source, text, "map", 0)
    vertices, lines, sides, sectors, things = [], [], [], [], []
    for block in _blocks(top):
        match block.kind:
            case "vertex":
                vertices.append((block.length("x"), block.length("y")))
            case "linedef":
                lines.append(_line(block))
            case "sidedef":
                sides.append(_side(block))
            case "sector":
                sectors.append(_sector(block))
            case "thing":
                things.append(_thing(block))
    is_hexen = top.name("namespace").lower() not in _DOOM_SPECIALS
    return checked(DoomMap(source, "UDMF", is_hexen, vertices, lines, sides, sectors, things))


def _blocks(top: _Block) -> Iterator[_Block]:
    """Each block as it closes. What stands outside any goes into `top`."""
    source, text, block, at = top.source, top.text, top, 0
    counts: dict[str, int] = {}
    while match := _STATEMENT.match(text, at):
        key, value, closing = match.groups()
        if value is not None:
            block.values[key.lower()] = value
            if len(block.values) > _MAX_KEYS:
                raise block.error(f" has over {_MAX_KEYS:,} keys")
        elif key is not None and block is top:
            block = _Block(source, text, excerpt(key.lower()), match.start(1))
            counts[block.kind] = counts.get(block.kind, 0) + 1
            source.check_limit(counts[block.kind], limits.MAX_WAD_RECORDS, f"{block.kind} blocks")
            source.check_limit(len(counts), _MAX_KEYS, "kinds of block")
        elif closing and block is not top:
            yield block
            block = top
        elif block is not top:
            raise block.error(" has no closing }")
        elif closing:
            raise _error(source, text, match.start(3), "this } closes nothing")
        else:
            return
        at = match.end()
    at = blank.end() if (blank := _BLANK.match(text, at)) else at
    found = excerpt(text[at : at + 30].splitlines()[0])
    raise _error(source, text, at, f"{found!r} is not `key = value;` or the start of a block")


def _error(source: MapLumps, text: str, offset: int, cause: str) -> GreylightError:
    line = text.count("\n", 0, offset) + 1
    return source.error(f"TEXTMAP line {line}", cause, "Mend it, or save the map again.")


def _line(block: _Block) -> Line:
    special = block.whole("special", 0)
    args = tuple(block.whole(f"arg{n}", 0) for n in range(5)) if special else (0,) * 5
    return Line(
        block.whole("v1"),
        block.whole("v2"),
        block.whole("sidefront"),
        block.whole("sideback", NOTHING),
        any(map(block.flag, ("blocking", "blockplayers", "blockeverything"))),
        block.flag("dontpegtop"),
        block.flag("dontpegbottom"),
        special,
        args,
        next((how for key, how in _ACTIVATIONS.items() if block.flag(key)), ""),
        block.whole("locknumber", 0),
    )


def _side(block: _Block) -> Side:
    names = (block.name(f"texture{part}") for part in ("top", "bottom", "middle"))
    upper, lower, middle = names
    offsets = block.number("offsetx", 0), block.number("offsety", 0)
    return Side(*offsets, upper, lower, middle, block.whole("sector"))


def _sector(block: _Block) -> Sector:
    return Sector(
        block.length("heightfloor", 0),
        block.length("heightceiling", 0),
        block.name("texturefloor"),
        block.name("textureceiling"),
        min(max(block.whole("lightlevel", 160), 0), 255),
        block.whole("special", 0),
        block.whole("id", 0),
        block.whole("damageamount", 0) * 32 // max(block.whole("damageinterval", 32), 1),
    )


def _thing(block: _Block) -> Thing:
    place = block.length("x"), block.length("y"), block.number("angle", 0)
    return Thing(*place, block.whole("type"), block.flag("skill3") and block.flag("single"))
