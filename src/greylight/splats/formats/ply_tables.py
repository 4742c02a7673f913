"""The PLY container: a header, then one table for each element."""

import io
import re
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.limits import MAX_PLY_HEADER_BYTES
from greylight.splats.formats.raw import check_count, damaged

_TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
    "int8": "i1", "uint8": "u1", "int16": "i2", "uint16": "u2", "int32": "i4", "uint32": "u4",
    "int64": "i8", "uint64": "u8", "half": "f2", "float": "f4", "double": "f8",
    "float16": "f2", "float32": "f4", "float64": "f8",
}  # fmt: skip
_ORDERS = {"binary_little_endian": "<", "binary_big_endian": ">", "ascii": "="}
_END = re.compile(rb"^end_header[ \t]*(\r?\n|\Z)", re.MULTILINE)


@dataclass
class Element:
    name: str
    count: int
    types: dict[str, str] = field(default_factory=dict)  # NumPy's, by property
    has_lists: bool = False


@dataclass(frozen=True)
class Header:
    encoding: str
    elements: dict[str, Element]
    comments: list[str]
    end: int  # where the tables start


def read_header(path: Path, data: bytes) -> Header:
    if not data.removeprefix(b"\xef\xbb\xbf").startswith(b"ply"):
        raise GreylightError(f"{path}: this is not a PLY file. Check that its suffix is right.")
    end = _END.search(data[:MAX_PLY_HEADER_BYTES])
    if not end:
        raise damaged(path, "its header has no end_header, so it is cut short or damaged")
    encoding, element, elements, comments = None, None, {}, []
    for number, line in enumerate(data[: end.start()].split(b"\n")[1:], start=2):
        text = line.decode(errors="replace").strip()
        match text.lower().split():
            case [] | ["comment" | "obj_info", *_]:
                comments.append(text)
            case ["format", name, _] if name in _ORDERS:
                encoding = name
            case ["element", name, count] if re.fullmatch("[0-9]{1,20}", count):
                if name in elements:
                    raise damaged(path, f"line {number} names the element {name!r} again")
                element = elements[name] = Element(name, int(count))
            case ["property", "list", _, _, _] if element:
                element.has_lists = True
            case ["property", kind, name] if element and kind in _TYPES:
                if name in element.types:
                    raise damaged(path, f"line {number} names the property {name!r} again")
                element.types[name] = _TYPES[kind]
            case _:
                raise damaged(path, f"line {number} of its header, {text[:60]!r}, is not PLY")
    if not encoding:
        raise damaged(path, "its header has no format line")
    return Header(encoding, elements, comments, end.end())


def read_tables(path: Path, data: bytes, header: Header) -> dict[str, Array]:
    """Structured arrays by element, up to the first that holds lists, which splats never need."""
    stream = io.BytesIO(data)
    tables: dict[str, Array] = {}
    stream.seek(header.end)
    is_text = header.encoding == "ascii"
    for element in header.elements.values():
        if element.count and element.has_lists:
            return tables
        if not (element.count and element.types):
            continue
        row = np.dtype([(name, _ORDERS[header.encoding] + t) for name, t in element.types.items()])
        row_bytes = 2 * len(element.types) if is_text else row.itemsize  # a digit and a space
        room = (len(data) - stream.tell() + is_text) // row_bytes
        if element.count > room:
            raise _short(path, element, room)
        check_count(path, element.count, len(data))
        if is_text:
            tables[element.name] = _parsed(path, stream, element, row)
        else:
            tables[element.name] = np.frombuffer(data, row, element.count, stream.tell())
            stream.seek(element.count * row_bytes, io.SEEK_CUR)
    if left := len(stream.read().strip()):
        raise damaged(
            path, f"{left:,} bytes follow the last row, so a count in its header is false"
        )
    return tables


def _short(path: Path, element: Element, room: int) -> GreylightError:
    return damaged(
        path,
        f"it is cut short, or its count is false: the header promises {element.count:,} "
        f"{element.name} rows, and it holds {room:,} at most",
    )


def _parsed(path: Path, stream: io.BytesIO, element: Element, row: np.dtype) -> Array:
    try:
        with warnings.catch_warnings(action="ignore"):  # of blank lines
            values = np.loadtxt(iter(stream.readline, b""), max_rows=element.count, ndmin=2)
    except ValueError as error:
        cause = str(error).split(";")[0].rstrip(".")[:120]
        raise damaged(path, f"its {element.name} rows are cut short or wrong: {cause}") from None
    if len(values) < element.count:
        raise _short(path, element, len(values))
    if values.shape[1] != len(element.types):
        raise damaged(path, f"its rows hold {values.shape[1]} values, not {len(element.types)}")
    table = np.empty(element.count, row)
    for name, column in zip(element.types, values.T, strict=True):
        table[name] = column
    return table


def columns(table: Array, *names: str) -> Array | None:
    """(N, len(names)) in their common type, or None if one is missing."""
    if not set(names) <= set(table.dtype.names or ()):
        return None
    return np.stack([table[name] for name in names], axis=1)
