"""Reads a map's text. A file that stops early is an error, never a smaller level."""

import codecs
import re
import sys
from collections.abc import Iterator

from greylight import limits
from greylight.errors import GreylightError
from greylight.level.importing.builder import LevelBuilder
from greylight.level.importing.care import as_text
from greylight.level.quake.source import Block, MapEntity, Side
from greylight.wording import counted, excerpt

# Every repeat is possessive or bounded, so no text takes more than linear time.
_NUMBER = r"[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+"
_POINT = rf"\(\s*+({_NUMBER})\s++({_NUMBER})\s++({_NUMBER})\s*+\)\s*+"
_LOOSE = r"(?:[-+.\d][-+.#\w]{0,63}+|nan|inf)"  # editors do write NaN as a texture's offset
_AXIS = rf"\[\s*+(?:{_LOOSE}\s*+){{4}}\]\s*+"
_MATRIX = rf"\(\s*+(?:\(\s*+(?:{_LOOSE}\s*+){{3}}\)\s*+){{2}}\)\s*+"
_TEXTURE = r'(?:"((?:\\"(?![ \t]++[-\d\[])|[^"\n]){0,256}+)"|([^\s(][^\n]{0,255}?))'
_TRAILING = rf"((?:[ \t]++{_LOOSE}){{0,8}}+)(?=[ \t]*+(?:[\n(}};]|//|/\*|\Z))"
_SIDE = re.compile(
    rf"{_POINT * 3}{_TEXTURE}[ \t]++"
    rf"(?:{_AXIS * 2}{_LOOSE}(?:[ \t]++{_LOOSE}){{2}}|{_LOOSE}(?:[ \t]++{_LOOSE}){{4}}){_TRAILING}",
    re.ASCII,
)
_PRIMITIVE_SIDE = re.compile(rf"{_POINT * 3}{_MATRIX}{_TEXTURE}{_TRAILING}", re.ASCII)
# A backslash before the last quote of a line ends a Windows folder, and escapes nothing.
_PAIR = re.compile(r'"([^"\n]*+)"\s*+"((?:[^"\\]++|\\"(?![ \t]*+(?:\n|\Z))|\\)*+)"')
_BLANK = re.compile(r"(?:[\s\x1a]++|(?://|;)[^\n]*+|/\*(?:[^*]++|\*(?!/))*+\*/)*+")
_KEYWORD = re.compile(r"(brushDef3|brushDef|patchDef\d|terrainDef)\s*+(?=\{)")
_TO_BRACE = re.compile(r"(?<!\S)[{}](?!\S)")
_OPEN, _CLOSE, _END = re.compile(r"\{"), re.compile(r"\}"), re.compile(r"\Z")
_NEXT_ENTITY = "// entity "  # editors write this and a number above each one
_MEND = "Save it again from the editor."


def parse(data: bytes, builder: LevelBuilder) -> list[MapEntity]:
    reader = _Reader(_decoded(data), builder)
    entities = list(reader.entities())
    if not entities:
        raise builder.error("", "it has no entities", _MEND)
    if lines := reader.unread:
        text = f"{counted(len(lines), 'block')} of curved patches or Doom 3 brushes"
        builder.note("skipped", f"{text}, the first on line {lines[0]}.")
    return entities


def _decoded(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    else:
        text = as_text(data.removeprefix(codecs.BOM_UTF8))
    return text.replace("\r\n", "\n").replace("\r", "\n")


class _Reader:
    def __init__(self, text: str, builder: LevelBuilder) -> None:
        self.unread: list[int] = []  # the lines of blocks of kinds that are not read
        self._text, self._builder = text, builder
        self._at = self._counted_to = self._entities = self._brushes = self._sides = self._keys = 0
        self._lines = 1

    def entities(self) -> Iterator[MapEntity]:
        ended_at = 0
        while not self._take(_END):
            if not self._take(_OPEN):
                raise self._unexpected("'{' to begin an entity")
            self._entities += 1
            self._builder.check_limit(self._entities, limits.MAX_MAP_ENTITIES, "entities")
            yield self._entity()
            ended_at = self._at
        last = self._text[ended_at:].strip().rstrip("0123456789")
        if last and _NEXT_ENTITY.startswith(last) and _NEXT_ENTITY in self._text[:ended_at]:
            raise self._unexpected("another entity")

    def _entity(self) -> MapEntity:
        entity = MapEntity(self._line())
        while not self._take(_CLOSE):
            if pair := self._take(_PAIR):
                self._keys += 1
                self._builder.check_limit(self._keys, limits.MAX_MAP_KEYS, "keys")
                entity.keys[pair[1].lower()] = pair[2].replace('\\"', '"').strip()
            elif self._take(_OPEN):
                self._brushes += 1
                self._builder.check_limit(self._brushes, limits.MAX_BRUSHES, "brushes")
                entity.blocks.extend(self._block())
            else:
                raise self._unexpected("a quoted key and value, a brush or '}'")
        return entity

    def _block(self) -> list[Block]:
        line, keyword = self._line(), self._take(_KEYWORD)
        if keyword is None:
            return [Block(line, self._brush_sides(_SIDE))]
        self._take(_OPEN)
        blocks = []
        if keyword[1] == "brushDef":
            blocks.append(Block(line, self._brush_sides(_PRIMITIVE_SIDE)))
        else:
            self.unread.append(line)
            brace = _TO_BRACE.search(self._text, self._at)
            self._at = brace.start() if brace else len(self._text)
            self._close()
        self._close()
        return blocks

    def _brush_sides(self, pattern: re.Pattern[str]) -> list[Side]:
        sides: list[Side] = []
        while found := self._take(pattern):
            self._sides += 1
            self._builder.check_limit(self._sides, limits.MAX_MAP_SIDES, "brush faces")
            if len(sides) == limits.MAX_BRUSH_SIDES:
                cause = f"a brush has over {limits.MAX_BRUSH_SIDES:,} faces"
                raise self._builder.error(f"line {self._line()}", cause, "Split it.")
            sides.append(_side(found.groups()))
        if not self._take(_CLOSE):
            raise self._unexpected("a face, as three points, a texture and its alignment, or '}'")
        return sides

    def _close(self) -> None:
        if not self._take(_CLOSE):
            raise self._unexpected("'}'")

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Pass blanks and comments, and then the pattern if it comes next."""
        blank = _BLANK.match(self._text, self._at)
        self._at = blank.end() if blank else self._at
        if found := pattern.match(self._text, self._at):
            self._at = found.end()
        return found

    def _line(self) -> int:
        self._lines += self._text.count("\n", self._counted_to, self._at)
        self._counted_to = self._at
        return self._lines

    def _unexpected(self, wanted: str) -> GreylightError:
        place = f"line {self._line()}"
        if self._entities and self._text.find("}", self._at) < 0:
            return self._builder.error(place, "the file is cut short", _MEND)
        found = excerpt(self._text[self._at : self._at + 60].partition("\n")[0])
        mend = "Mend the line." if self._entities else "Is this a Quake map's source?"
        return self._builder.error(place, f"expected {wanted}, and found {found!r}", mend)


def _side(groups: tuple[str, ...]) -> Side:
    ax, ay, az, bx, by, bz, cx, cy, cz = map(float, groups[:9])
    texture = groups[10] or (groups[9] or "").replace('\\"', '"')
    texture = sys.intern(excerpt(texture.replace("\\", "/").strip()) or "unnamed")
    bits = [int(word) if word.isdecimal() else 0 for word in groups[11].split()]
    contents, flags = bits[:2] if len(bits) >= 3 else (0, 0)
    return Side(((ax, ay, az), (bx, by, bz), (cx, cy, cz)), texture, contents, flags)
