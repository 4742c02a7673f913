"""An OBJ's lines, sorted by keyword and turned into numbers whole arrays at a time."""

import codecs
import re
import warnings
from collections.abc import Iterator

import numpy as np

from greylight import limits
from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.level.importing.builder import LevelBuilder
from greylight.level.importing.care import as_text
from greylight.wording import excerpt

BATCH_LINES = 100_000  # parsed at once, so that scratch arrays stay small beside the file
BATCH_BYTES = 16 * 2**20
_JOINT = b"\v"  # stands where a backslash joined two lines: blank, but it keeps the line count
_NEWLINE, _SPACE, _SLASH = b"\n /"
_COMMENT = re.compile(r"\s#(\s.*)?$")  # 3ds Max calls a material "Material #25"
_WINDOWS_NAN = re.compile(rb"1\.#[A-Z]+\d*|nan\(\w*\)")


def tidied(data: bytes) -> bytes:
    """ASCII-compatible text with no mark, indents or continuations, each line ended by \\n."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    data = data.removeprefix(codecs.BOM_UTF8).rstrip(b"\0\x1a")
    data = b"\n" + data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\t", b" ") + b"\n"
    if b"\n " in data:
        data = re.sub(rb"\n +", b"\n", data)
    if b"\\" in data:
        data = re.sub(rb"\n#[^\n]*", b"\n", data)  # a comment may end in a Windows folder
        data = re.sub(rb"\\ *\n(?=.)", b" " + _JOINT, data)
    return data[1:]


def decoded(words: bytes) -> str:
    return as_text(words).strip()


def uncommented(words: str) -> str:
    """A name or a path, less a comment after it."""
    return _COMMENT.sub("", words).strip()


class Lines:
    """Lines are known by their index from 0."""

    def __init__(self, builder: LevelBuilder, data: bytes) -> None:
        self._builder = builder
        builder.check_limit(
            max(data.count(b"\n"), data.count(b"\r")), limits.MAX_OBJ_LINES, "lines"
        )
        self._data = tidied(data)
        self.is_ended = self._data.endswith(b"\n\n")
        """Whether its last line has a line break, as every exporter writes."""
        if b"\0" in self._data:
            place = f"line {self._data.count(_NEWLINE, 0, self._data.index(0)) + 1:,}"
            raise builder.error(place, "this is binary data, not OBJ text")
        self._bytes = np.frombuffer(self._data, np.uint8)
        ends = np.flatnonzero(self._bytes == _NEWLINE) + 1
        self._starts, self._ends = np.concatenate([[0], ends[:-1]]), ends
        self._initials = self._bytes[self._starts]
        longest = int((self._ends - self._starts).argmax())
        if self._ends[longest] - self._starts[longest] > limits.MAX_OBJ_LINE_BYTES:
            raise self.error(longest, f"it is over {limits.MAX_OBJ_LINE_BYTES // 2**20} MB long")

    def __len__(self) -> int:
        return len(self._starts)

    def number(self, line: int) -> int:
        """What an editor calls the line."""
        return line + 1 + self._data.count(_JOINT, 0, self._starts[line])

    def error(self, line: int, cause: str) -> GreylightError:
        return self._builder.error(f"line {self.number(line):,}", cause)

    def starting(self, keyword: bytes) -> Array:
        lines = np.flatnonzero(self._initials == keyword[0])
        for offset in range(1, len(keyword)):
            lines = lines[self._bytes[self._starts[lines] + offset] == keyword[offset]]
        return lines[self._bytes[self._starts[lines] + len(keyword)] <= _SPACE]

    def rest(self, line: int) -> str:
        """What follows a line's keyword."""
        words = self._data[self._starts[line] : self._ends[line]].split(None, 1)
        return uncommented(decoded(words[1])) if len(words) > 1 else ""

    def numbers(self, lines: Array, least: int, most: int) -> tuple[Array, Array]:
        """(N, most) each line's first numbers, padded with 0, and (N,) how many it has."""
        table, counts = np.zeros((len(lines), most)), np.zeros(len(lines), np.int64)
        for batch, text in self._batches(lines):
            if b"#" in text or b"(" in text:
                text = _WINDOWS_NAN.sub(b"nan", text)
            text = text.replace(b",", b".")  # written under a locale with decimal commas
            counts[batch] = found = _words(text)[1]
            values = self._parse(text, lines[batch], float, int(found.sum()))
            if found.min() < least:
                cause = f"it has {found.min()} of the {least} numbers that it needs"
                raise self.error(lines[batch][found.argmin()], cause)
            first = np.cumsum(found) - found
            for column in range(min(most, found.max())):
                table[batch][found > column, column] = values[first[found > column] + column]
        return table, counts

    def faces(self, lines: Array) -> tuple[Array, Array]:
        """(C, 3) each corner's vertex, uv and normal as written, 0 for none; (N,) corner counts."""
        corners, sizes = [np.zeros((0, 3), np.int64)], np.zeros(len(lines), np.int64)
        triangles = 0
        for batch, text in self._batches(lines):
            text = text.replace(b"//", b"/0/").replace(b"/ ", b"/0 ").replace(b"/\n", b"/0\n")
            starts, sizes[batch] = _words(text)
            triangles += int(np.maximum(sizes[batch] - 2, 0).sum())
            self._builder.check_limit(triangles, limits.MAX_TRIANGLES, "triangles")
            most = int(sizes[batch].max())
            self._builder.check_limit(most, limits.MAX_FACE_CORNERS, "corners of one face")
            slashes = np.flatnonzero(np.frombuffer(text, np.uint8) == _SLASH)
            parts = 1 + np.diff(np.searchsorted(slashes, starts), append=len(slashes))
            values = self._parse(text.replace(b"/", b" "), lines[batch], int, int(parts.sum()))
            first, table = np.cumsum(parts) - parts, np.zeros((len(starts), 3), np.int64)
            for column in range(3):
                table[parts > column, column] = values[first[parts > column] + column]
            corners.append(table)
        return np.concatenate(corners), sizes

    def _batches(self, lines: Array) -> Iterator[tuple[slice, bytes]]:
        """Runs of lines that share a keyword, as text without it or comments."""
        size = np.cumsum(self._ends[lines] - self._starts[lines])
        cuts = np.flatnonzero(np.diff(size // BATCH_BYTES)) + 1
        firsts = np.union1d(cuts, np.arange(0, len(lines), BATCH_LINES)).tolist()
        for batch in map(slice, firsts, [*firsts[1:], len(lines)]):
            starts, ends = self._starts[lines[batch]], self._ends[lines[batch]]
            breaks = np.flatnonzero(starts[1:] != ends[:-1])
            runs = zip(starts[np.r_[0, breaks + 1]], ends[np.r_[breaks, -1]], strict=True)
            text = b"".join([b"\n", *(self._data[start:end] for start, end in runs)])
            text = text.replace(b"\n" + text[:16].split()[0][:2], b"\n")[1:]
            yield batch, re.sub(rb"(?<!1\.)#[^\n]*", b"", text) if b"#" in text else text

    def _parse(self, text: bytes, lines: Array, kind: type, count: int) -> Array:
        try:
            with warnings.catch_warnings(action="error"):  # NumPy before 2.3 only warns
                values: Array = np.fromstring(text, kind, sep=" ") if count else np.zeros(0, kind)
            if len(values) == count:
                return values
        except (ValueError, DeprecationWarning):
            pass
        for line, row in zip(lines, text.split(b"\n"), strict=False):
            try:
                [kind(word) for word in row.replace(b"_", b"?").split()]
            except ValueError:
                wanted = "numbers" if kind is float else "vertex numbers"
                cause = f"expected {wanted}, but found {excerpt(self.rest(line))!r}"
                raise self.error(line, cause) from None
        raise self.error(lines[0], "this line or a later one like it has a malformed number")


def _words(text: bytes) -> tuple[Array, Array]:
    """Where each word starts, and how many words each line has."""
    letters = np.frombuffer(text, np.uint8)
    blank = letters <= _SPACE
    starts = np.flatnonzero(~blank & np.concatenate([[True], blank[:-1]]))
    return starts, np.diff(np.searchsorted(starts, np.flatnonzero(letters == _NEWLINE)), prepend=0)
