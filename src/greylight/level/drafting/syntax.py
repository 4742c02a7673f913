"""Valid TOML as a tree that holds every character, so that it can be changed and written back.

tomlkit gathers interleaved tables, and takes seconds over a thousand rooms. Here a list or an
inline table stays one string until something inside it changes.
"""

import re
import tomllib
from dataclasses import dataclass, field

BREAK = re.compile(r"\r\n|\r|\n")

_STRING = (
    r'"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{3,5}'
    r"|'''(?:[^']|'(?!''))*+'{3,5}"
    r'|"(?:[^"\\]|\\.)*+"'
    r"|'[^']*+'"
)
_PART = r"""(?:[\w-]+|"(?:[^"\\]|\\.)*+"|'[^']*+')"""
_KEY = rf"{_PART}(?:[ \t]*\.[ \t]*{_PART})*"
_HEADER = re.compile(rf"\[(\[?)[ \t]*({_KEY})[ \t]*\]\]?")
_HEAD = re.compile(rf"({_KEY})[ \t]*=[ \t]*")
_SPACE = re.compile(r"(?:\s+|#[^\r\n]*)*+")
_LINE_END = re.compile(r"[ \t]*(?:#[^\r\n]*)?(?:\r\n|\r|\n|\Z)")
_SCALAR = re.compile(rf"{_STRING}|[^\s,\]}}#]+(?: \d\d:[^\s,\]}}#]+)?")  # a date may hold a space
_TO_BRACKET = re.compile(rf"""(?:[^\[\]{{}}"'#]++|{_STRING}|#[^\r\n]*+)*+([\[\]{{}}])""")
_COMMENT_LINES = re.compile(r"(?:[ \t]*#[^\r\n]*(?:\r\n|\r|\n))*+")
LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


@dataclass(eq=False, slots=True)
class Item:
    """A key with its value, or one value of a list."""

    lead: str  # the space and comment lines before it
    key: tuple[str, ...]  # empty in a list
    head: str  # the key as it is written, and its equals sign
    value: "str | Group"
    comma: str = ""  # with any space before it
    trail: str = ""  # the rest of its line, if it is the last thing there

    def __str__(self) -> str:
        return f"{self.lead}{self.head}{self.value}{self.comma}{self.trail}"

    def opened(self) -> "Group":
        if isinstance(self.value, str):
            self.value = _group(self.value)
        return self.value


@dataclass(eq=False, slots=True)
class Group:
    """A list or an inline table."""

    brackets: str
    items: list[Item]
    tail: str  # between the last item and the closing bracket

    def __str__(self) -> str:
        return f"{self.brackets[0]}{''.join(map(str, self.items))}{self.tail}{self.brackets[1]}"


@dataclass(eq=False, slots=True)
class Section:
    """A table under a header. The first section of a file has none, and holds the top level."""

    gap: str  # blank lines before it, and comments that belong to no table
    header: str  # its own comment lines, and the header's line
    key: tuple[str, ...]
    is_listed: bool  # its header has double brackets
    items: list[Item] = field(default_factory=list)
    tail: str = ""  # comment lines directly under its last key

    def __str__(self) -> str:
        return f"{self.gap}{self.header}{''.join(map(str, self.items))}{self.tail}"


def parse(text: str) -> tuple[list[Section], str]:
    """The sections, and what follows the last. `text` ends with a line break, or is empty."""
    sections, at = [Section("", "", (), False)], 0
    while True:
        start = _end(_SPACE, text, at)
        lead, last = text[at:start], sections[-1]
        if head := _HEAD.match(text, start):
            stop = _value_end(text, head.end())
            at = _end(_LINE_END, text, stop)
            value = text[head.end() : stop]
            last.items.append(Item(lead, _key(head[1]), head[0], value, "", text[stop:at]))
            continue
        header = _HEADER.match(text, start)
        # Comments at the very top are about the file, whatever follows them.
        lead, own = split_own(lead) if header and at else (lead, "")
        under = _end(_COMMENT_LINES, lead, 0)
        last.tail, gap = lead[:under], lead[under:]
        if header is None:
            return sections, gap
        at = _end(_LINE_END, text, header.end())
        sections.append(Section(gap, own + text[start:at], _key(header[2]), bool(header[1])))


def split_own(lead: str) -> tuple[str, str]:
    """The lead up to the comment lines directly above a thing, then those and its indent."""
    lines = LINE.findall(lead)
    start = len(lines) - (bool(lines) and not BREAK.search(lines[-1]))
    while start and lines[start - 1].lstrip().startswith("#"):
        start -= 1
    return "".join(lines[:start]), "".join(lines[start:])


def split_indent(lead: str) -> tuple[str, str]:
    """Its whole lines, and the space after them."""
    lines = lead.rstrip(" \t")
    return lines, lead[len(lines) :]


def _group(text: str) -> Group:
    items: list[Item] = []
    at = 1
    while (start := _end(_SPACE, text, at)) < len(text) - 1:
        head = _HEAD.match(text, start) if text[0] == "{" else None
        begin = head.end() if head else start
        stop = _value_end(text, begin)
        after = _end(_SPACE, text, stop)
        after = after + 1 if text[after] == "," else stop
        line = _LINE_END.match(text, after)
        lead, key, at = text[at:start], _key(head[1]) if head else (), line.end() if line else after
        value, comma, trail = text[begin:stop], text[stop:after], text[after:at]
        items.append(Item(lead, key, text[start:begin], value, comma, trail))
    return Group(text[0] + text[-1], items, text[at:-1])


def _value_end(text: str, at: int) -> int:
    if text[at] not in "[{":
        return _end(_SCALAR, text, at)
    depth = 0
    while found := _TO_BRACKET.match(text, at):
        at = found.end()
        depth += 1 if found[1] in "[{" else -1
        if not depth:
            break
    return at


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    assert found, "the text is not valid TOML"
    return found.end()


def _key(written: str) -> tuple[str, ...]:
    if '"' not in written and "'" not in written:
        return tuple(part.strip(" \t") for part in written.split("."))
    table, parts = tomllib.loads(f"{written} = 0"), []
    while isinstance(table, dict):
        ((part, table),) = table.items()
        parts.append(part)
    return tuple(parts)
