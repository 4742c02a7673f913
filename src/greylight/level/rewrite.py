"""Puts new choices into a level file's text, and leaves every other line as it is.

tomlkit edits one table at a time. Given the whole file, it would gather `[[room]]` and
`[[entity]]` tables that the designer has interleaved.
"""

import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

import tomlkit

from greylight.files import relative
from greylight.level.choices import Direction, is_style_file
from greylight.level.drafting.syntax import BREAK, LINE
from greylight.level.drafting.text import data_of
from greylight.level.value import Choice

Value = str | float | tuple[float, ...] | None  # None is a key left out
Values = Mapping[str, Value]

_HEADER = re.compile(r"\s*\[")
_NEW_TABLE = "[[dress]]\n"


def rewritten(text: str, old: Direction, new: Direction, folder: Path) -> str:
    """`text`, which says `old`, made to say `new`. Paths are written relative to `folder`."""
    newline = found[0] if (found := BREAK.search(text)) else "\n"
    top, *tables = _blocks(text)
    changes = _changes(_top_values(old, folder), _top_values(new, folder))
    slots = [index for index, table in enumerate(tables) if "dress" in data_of(table)]
    if "dress" in data_of(top):  # written inline, and now to become tables
        changes["dress"] = None
    head, rest = _split_head(top)
    below = {key: changes.pop(key) for key in data_of(rest) if key in changes}
    top = _edited(head, changes, newline) + _edited(rest, below, newline)

    sources = _sources(old.choices[: len(slots)], new.choices)
    dressed = []
    for choice, source in zip(new.choices, sources, strict=True):
        table = _NEW_TABLE if source is None else tables[slots[source]]
        before = {} if source is None else _dress_values(old.choices[source], folder)
        dressed.append(_edited(table, _changes(before, _dress_values(choice, folder)), newline))

    # Tables that stay keep their places, in the new order. Added ones go at the end.
    for source, slot in enumerate(slots):
        if source not in sources:
            tables[slot] = "".join(filter(_is_comment, LINE.findall(tables[slot])))
        elif (table := dressed.pop(0)) != tables[slot]:
            tables[slot] = table.rstrip() + newline + _split_gap(tables[slot])[1]
    result = "".join([top, *tables])
    for table in dressed:
        result = result.rstrip() + 2 * newline + table
    return result if result == text else result.rstrip() + newline


def _style_value(style: str | None, folder: Path) -> str | None:
    return relative(Path(style), folder) if style and is_style_file(style) else style


def _top_values(direction: Direction, folder: Path) -> Values:
    return {"style": _style_value(direction.style, folder), "strength": direction.strength}


def _dress_values(choice: Choice, folder: Path) -> Values:
    return {
        "object": choice.node,
        "material": choice.material,
        "class": choice.surface_class,
        "prompt": choice.prompt,
        "texture": relative(choice.texture, folder) if choice.texture else None,
        "seed": choice.seed,
        **vars(choice.tuning),
        "style": _style_value(choice.style, folder),
        "locked": choice.style is None or None,
    }


def _changes(old: Values, new: Values) -> dict[str, Value]:
    return {key: value for key, value in new.items() if value != old.get(key)}


def _sources(old: Sequence[Choice], new: Sequence[Choice]) -> list[int | None]:
    """For each new choice, the old one whose table it takes over, with that table's comments."""
    sources: list[int | None] = [None] * len(new)
    for key in (lambda c: c, lambda c: (c.target, c.style), lambda c: c.target):
        free: dict[object, list[int]] = {}
        for index in sorted(set(range(len(old))).difference(sources)):
            free.setdefault(key(old[index]), []).append(index)
        for index, choice in enumerate(new):
            if sources[index] is None and free.get(key(choice)):
                sources[index] = free[key(choice)].pop(0)
    return sources


def _blocks(text: str) -> list[str]:
    """The top-level keys, then each table with the comment lines directly above it."""
    blocks: list[list[str]] = [[]]
    for line in LINE.findall(text):
        last = blocks[-1]
        if _HEADER.match(line) and _is_whole(line) and _is_whole("".join(last)):
            start = len(last)
            while start and _is_comment(last[start - 1]):
                start -= 1
            if not _is_whole("".join(last[:start])):  # those lines were the end of a string
                start = len(last)
            blocks[-1:] = [last[:start], last[start:]]
        blocks[-1].append(line)
    return ["".join(block) for block in blocks]


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _is_whole(block: str) -> bool:
    """False where it ends inside a list or a string, whose next line may look like a header."""
    try:
        data_of(block)
    except tomllib.TOMLDecodeError:
        return False
    return True


def _split_head(top: str) -> tuple[str, str]:
    """The first paragraph of keys, where new ones belong, and any long lists after it."""
    head = ""
    for line in LINE.findall(top):
        if not line.strip() and _is_whole(head) and data_of(head):
            break
        head += line
    return head, top[len(head) :]


def _split_gap(block: str) -> tuple[str, str]:
    """A block without the blank lines at its end, and those lines."""
    lines = LINE.findall(block)
    end = len(lines)
    while end and not lines[end - 1].strip():
        end -= 1
    return "".join(lines[:end]), "".join(lines[end:])


def _edited(block: str, changes: Values, newline: str) -> str:
    """The top-level keys, or one `[[dress]]` table, with keys set or removed."""
    if not changes:
        return block
    body, gap = _split_gap(block)
    document = tomlkit.parse(BREAK.sub("\n", body).rstrip() + "\n" if body else "")
    is_table = any(re.match(r"\s*\[\[\s*[\"']?dress", line) for line in LINE.findall(body))
    table = document["dress"][0] if is_table else document
    for key, value in changes.items():
        if value is not None:
            table[key] = value
        elif key in table:
            del table[key]
    return document.as_string().replace("\n", newline) + gap
