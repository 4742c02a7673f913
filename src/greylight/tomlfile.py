"""Reading the TOML files that people write, with errors that say where, why and what to do.

A schema is a `msgspec.Struct`. Keys that it does not name are refused, at any depth.
"""

import codecs
import math
import re
import tomllib
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import msgspec

from greylight.arrays import Vec3
from greylight.errors import GreylightError
from greylight.files import read_bytes
from greylight.limits import MAX_TEXT_BYTES, MAX_TOML_DEPTH
from greylight.tomlcheck import Keys, Mismatch, UnknownKey, check, show

Schema = TypeVar("Schema")

Color = str | tuple[float, float, float]
"""A colour as a schema holds it, before `parse_color`."""

_LONGEST_KEY = 200  # in a message
_HEADER = re.compile(r"\s*(\[\[?)\s*([\w.\-\"' ]+?)\s*\]\]?\s*(#.*)?$")
_ASSIGNMENT = re.compile(r"\s*([\w\-]+)\s*=")
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_DEEP_KEY = re.compile(rf"\.(?:[ \t]*+{_KEY_PART}[ \t]*+\.){{{MAX_TOML_DEPTH - 1}}}")
_HEX_COLOR = re.compile(r"#([0-9a-f]{3}|[0-9a-f]{6})", re.IGNORECASE)


class Document:
    """The text of a TOML file, which can be decoded and can name a place in itself."""

    def __init__(self, text: str, source: str) -> None:
        self.text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.source = source

    @classmethod
    def read(cls, path: Path) -> "Document":
        data = read_bytes(path, MAX_TEXT_BYTES)
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        try:
            return cls(data.decode("utf-16" if wide else "utf-8-sig"), str(path))
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise GreylightError(
                f"{path}:{line}: this is not UTF-8 text. Save it as UTF-8, or check that it is "
                "the right file."
            ) from None

    def decode(self, schema: type[Schema], newest_format: int = 1) -> Schema:
        too_deep = f"nested too deeply: the limit is {MAX_TOML_DEPTH} levels."
        if deep := _DEEP_KEY.search(self.text):
            line = self.text.count("\n", 0, deep.start()) + 1
            raise GreylightError(f"{self.source}:{line}: keys are {too_deep}")
        try:
            table = tomllib.loads(self.text)
        except ValueError as error:
            raise GreylightError(f"{self.source}: not valid TOML: {self._explain(error)}") from None
        except RecursionError:
            raise GreylightError(f"{self.source}: lists are {too_deep}") from None
        version = table.get("format")
        if isinstance(version, int | float) and newest_format < version < math.inf:
            raise GreylightError(
                f"{self.place('format')}: this file is format {version}, and this Greylight reads "
                f"up to format {newest_format}. Upgrade Greylight."
            )
        try:
            check(table, schema)
            return msgspec.convert(table, schema)
        except Mismatch as error:
            # In TOML, a key written below a [table] belongs to that table.
            top_level = getattr(schema, "__struct_encode_fields__", ())
            is_astray = isinstance(error, UnknownKey) and error.keys[-1] in top_level
            hint = " For the whole file, put it above the first [table]." if is_astray else ""
            raise GreylightError(f"{self.place(*error.keys)}: {error}{hint}") from None
        except msgspec.ValidationError as error:
            raise GreylightError(f"{self.source}: {error}.") from None

    def place(self, *keys: str | int) -> str:
        """The start of a message, such as "alley.toml:12: room 2, floor"."""
        known = (keys[:length] for length in range(len(keys), 0, -1))
        line = next((f":{self._lines[start]}" for start in known if start in self._lines), "")
        return f"{self.source}{line}: {in_words(keys)}" if keys else self.source

    @cached_property
    def _lines(self) -> dict[Keys, int]:
        """The line of each table and plain key. Inline tables fall back to their parent's."""
        lines: dict[Keys, int] = {}
        counts: dict[Keys, int] = {}
        table: Keys = ()
        for number, line in enumerate(self.text.split("\n"), start=1):
            if len(line) < 200 and (header := _HEADER.match(line)):
                table = tuple(part.strip("\"' ") for part in header[2].split("."))
                lines.setdefault(table[:1], number)
                if header[1] == "[[":
                    counts[table] = counts.get(table, -1) + 1
                    table = (*table, counts[table])
                lines.setdefault(table, number)
            elif assignment := _ASSIGNMENT.match(line):
                lines.setdefault((*table, assignment[1]), number)
        return lines

    def _explain(self, error: ValueError) -> str:
        where = re.search(r"at line (\d+)", str(error))
        if not where:
            return f"{error}. Look for a bracket or quote left open."
        whole = self.text.split("\n")[int(where[1]) - 1]
        line = whole.strip()
        if any(quote in line for quote in "“”‘’"):
            return f'{error}. Replace the curly quotes with straight ones (").'
        if "\N{NO-BREAK SPACE}" in whole:
            return f"{error}. That line has no-break spaces, as from a web page. Retype them."
        if "\\" in line:
            return f"{error}. Write paths with / instead of \\."
        if re.search(r"=\s*[#A-Za-z]", line):
            return f"{error}. Put words and colours in quotes; true and false are lower case."
        return f"{error}. Mend that line: {line[:60]!r}"


def in_words(keys: Keys) -> str:
    """Such as "room 2, floor"."""
    parts = (f" {key + 1}" if isinstance(key, int) else f", {_shown(key)}" for key in keys)
    return "".join(parts).removeprefix(",").removeprefix(" ")


def _shown(key: str) -> str:
    return key if key.isprintable() and len(key) <= _LONGEST_KEY else show(key)


def read_toml(path: Path, schema: type[Schema], newest_format: int = 1) -> Schema:
    """A TOML file as a value of `schema`. A `format` key above `newest_format` is refused."""
    return Document.read(path).decode(schema, newest_format)


def parse_color(value: Color | list[float], where: str) -> Vec3:
    """A linear colour from sRGB "#rrggbb" or "#rgb", or from a linear [r, g, b]."""
    if isinstance(value, str):
        if match := _HEX_COLOR.fullmatch(value.strip()):
            digits = match[1] if len(match[1]) == 6 else "".join(2 * d for d in match[1])
            red, green, blue = (_linear(byte / 255) for byte in bytes.fromhex(digits))
            return red, green, blue
    elif len(value) == 3 and all(0 <= part < math.inf for part in value):
        return float(value[0]), float(value[1]), float(value[2])
    raise GreylightError(
        f'{where}: {show(value)} is not a colour. Write "#rrggbb", "#rgb", or linear [r, g, b] '
        "with no part below 0."
    )


def _linear(srgb: float) -> float:
    # Rounded, because the last bit of a power differs between C libraries.
    return round(srgb / 12.92 if srgb <= 0.04045 else ((srgb + 0.055) / 1.055) ** 2.4, 9)
