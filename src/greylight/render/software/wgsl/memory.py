"""A shader's reads and writes of memory. Every index is clamped, so none can leave its resource.

Lanes are read one by one, up to four words each, and then transposed. That costs less than a
gather instruction for each word, and textures can stay in the order that NumPy sees.
"""

from dataclasses import dataclass, replace
from typing import Any

from greylight.lanes import WIDTH
from greylight.render.software.resources import HEADER_BYTES, SPARE_AT
from greylight.render.software.wgsl.code import (
    Code,
    Number,
    Scalar,
    constant,
    lanes_constant,
    vector_of,
)
from greylight.render.software.wgsl.syntax import Module, Type
from greylight.render.software.wgsl.values import (
    Cells,
    Value,
    binary,
    each,
    numeric,
    packed,
    scalars,
)

QUAD = 4  # words in 128 bits


def moved(code: Code, pointer: str, offset: Scalar) -> str:
    """So many bytes further on."""
    far = code.let(f"zext {offset} to i64") if isinstance(offset, Number) else offset
    return code.let(f"getelementptr i8, ptr {pointer}, i64 {far}")


def _shuffled(code: Code, count: int, first: str, second: str, picks: Any) -> str:
    type_, picked = vector_of("i32", count), lanes_constant(list(picks)).name
    return code.let(
        f"shufflevector {type_} {first}, {type_} {second}, {vector_of('i32', len(picks))} {picked}"
    )


def _joined(code: Code, parts: list[str], count: int) -> str:
    """Vectors of `count` words each, end to end."""
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts, count = [_shuffled(code, count, *p, range(2 * count)) for p in pairs], 2 * count
    return parts[0]


def _unzipped(code: Code, vectors: list[str], span: int) -> list[str]:
    """From vectors of whole elements to a vector of each word, taking `span` places at a time."""
    for _ in range(len(vectors).bit_length() - 1):
        pairs, vectors = list(zip(vectors[::2], vectors[1::2], strict=True)), []
        for odd in (0, 1):
            picks = [
                start + other + place
                for start in range(0, WIDTH, span)
                for other in (0, WIDTH)
                for place in range(odd, span, 2)
            ]
            vectors += [_shuffled(code, WIDTH, *pair, picks) for pair in pairs]
    return vectors


def _zipped(code: Code, vectors: list[str]) -> list[str]:
    """The reverse, over whole vectors."""
    picks, half = [lane + other for lane in range(WIDTH) for other in (0, WIDTH)], len(vectors) // 2
    for _ in range(len(vectors).bit_length() - 1):
        vectors = [
            _shuffled(code, WIDTH, *pair, part)
            for pair in zip(vectors[:half], vectors[half:], strict=True)
            for part in (picks[:WIDTH], picks[WIDTH:])
        ]
    return vectors


def read_runs(code: Code, pointers: list[str], words: int) -> list[Number]:
    """Each word of the lanes' elements, which lie in runs of one length from these pointers."""
    run, count = WIDTH * words // len(pointers), len(pointers) // words
    parts = [code.let(f"load {vector_of('i32', run)}, ptr {at}, align 4") for at in pointers]
    span = QUAD if run <= QUAD else WIDTH  # shuffles are cheapest within 128 bits
    quad = max(span // run, 1)
    groups = [
        [part for index, part in enumerate(parts) if index // quad % words == word]
        for word in range(words)
    ]
    assert all(len(group) == count for group in groups)
    vectors = _unzipped(code, [_joined(code, group, run) for group in groups], span)
    return [Number("u", True, vector) for vector in vectors]


def write_runs(code: Code, pointers: list[str], words: list[Number]) -> None:
    """The reverse of `read_runs`."""
    vectors = _zipped(code, [code.widened(word).name for word in words])
    run = WIDTH * len(words) // len(pointers)
    for index, pointer in enumerate(pointers):
        vector, first = divmod(index * run, WIDTH)
        part = _shuffled(code, WIDTH, vectors[vector], "poison", range(first, first + run))
        code.do(f"store {vector_of('i32', run)} {part}, ptr {pointer}, align 4")


def _lane_pointers(code: Code, pointer: str, offsets: Number) -> list[str]:
    pairs_type = vector_of("i64", WIDTH // 2)  # two offsets leave a vector register at once
    pairs, pointers = code.let(f"bitcast {offsets} to {pairs_type}"), []
    for index in range(WIDTH // 2):
        pair = code.let(f"extractelement {pairs_type} {pairs}, i32 {index}")
        for half in (code.let(f"and i64 {pair}, 4294967295"), code.let(f"lshr i64 {pair}, 32")):
            pointers.append(code.let(f"getelementptr i8, ptr {pointer}, i64 {half}"))
    return pointers


def read(code: Code, pointer: str, offset: Scalar, words: int) -> list[Number]:
    """One to four words from each lane's offset. For three, it touches a fourth."""
    if isinstance(offset, Number) and offset.wide:
        return read_runs(code, _lane_pointers(code, pointer, offset), words + (words == 3))[:words]
    start = moved(code, pointer, offset)
    return [
        Number("u", False, code.let(f"load i32, ptr {moved(code, start, 4 * word)}"))
        for word in range(words)
    ]


def write(code: Code, pointer: str, offset: Scalar, words: list[Number], active: Number) -> None:
    """One, two or four words to each active lane's offset. The others write to a spare."""
    with code.when(active):
        offsets = code.widened(code.select(SPARE_AT, offset, code.widened(active)))
        write_runs(code, _lane_pointers(code, pointer, offsets), words)


@dataclass(frozen=True)
class Place:
    """Somewhere in a buffer, not yet read."""

    code: Code
    module: Module
    type: Type
    pointer: str
    offset: Scalar = HEADER_BYTES

    def _within(self, type_: Type, further: Scalar) -> "Place":
        offset = binary(self.code, "+", self.offset, further)
        return Place(self.code, self.module, type_, self.pointer, offset)

    def _measure(self, type_: Type) -> tuple[int, int]:
        """Its size and its alignment, in bytes."""
        if shape := numeric(type_):
            return 4 * shape[1], 4 * (shape[1] + (shape[1] == 3))
        if type_.of:  # an atomic, or an array
            count = int(type_.of[1].name) if len(type_.of) > 1 else 1
            return count * self._stride(type_.of[0]), self._measure(type_.of[0])[1]
        members = self.module.structs[type_.name]
        end = self._starts(type_)[members[-1].name] + self._measure(members[-1].type)[0]
        return end, max(self._measure(slot.type)[1] for slot in members)

    def _stride(self, type_: Type) -> int:
        size, alignment = self._measure(type_)
        return size + -size % alignment

    def _starts(self, struct: Type) -> dict[str, int]:
        starts, end = {}, 0
        for slot in self.module.structs[struct.name]:
            size, alignment = self._measure(slot.type)
            starts[slot.name] = end + -end % alignment
            end = starts[slot.name] + size
        return starts

    def member(self, name: str) -> "Place":
        slot = next(slot for slot in self.module.structs[self.type.name] if slot.name == name)
        return self._within(slot.type, self._starts(self.type)[name])

    def element(self, index: Scalar) -> "Place":
        code, stride = self.code, self._stride(self.type.of[0])
        if isinstance(index, Number):
            room = code.binary("-", read(code, self.pointer, 0, 1)[0], self.offset)
            last = code.binary("-", code.binary("/", room, stride), 1)
            index = code.call("umin", code.converted(index, "u"), last)
        return self._within(self.type.of[0], binary(code, "*", index, stride))

    def read(self) -> Value:
        """Lanes mostly want the same element, which is then read once."""
        code, offset = self.code, self.offset
        if not (isinstance(offset, Number) and offset.wide):
            return self._read()
        first = Number(offset.kind, False, code.let(f"extractelement {offset}, i32 0"))
        cells = Cells(code, each(code.widened, replace(self, offset=first)._read()))
        with code.when(code.binary("!=", offset, first)):
            cells.keep(self._read())
        return cells.kept()

    def _read(self) -> Value:
        if self.type.name == "atomic":
            return self._within(self.type.of[0], 0)._read()
        if shape := numeric(self.type):
            words = read(self.code, self.pointer, self.offset, shape[1])
            return packed([self.code.reinterpreted(word, shape[0]) for word in words])
        return {s.name: self.member(s.name)._read() for s in self.module.structs[self.type.name]}

    def write(self, value: Value, active: Number) -> None:
        """A value with no padding in it."""
        for index, part in enumerate(scalars(value)):
            offset = binary(self.code, "+", self.offset, 4 * index)
            write(self.code, self.pointer, offset, [self.code.reinterpreted(part, "u")], active)

    def count_up(self, step: Scalar, active: Number) -> Number:
        """`atomicAdd`, of one step in every active lane."""
        code, bits = self.code, self.code.bits(active)
        before = Cells(code, constant(0, "u"))
        with code.when(active):
            total = code.binary("*", code.call("ctpop", bits), step)
            at = moved(code, self.pointer, self.offset)
            old = code.let(f"atomicrmw add ptr {at}, {total} monotonic")
            before.keep(Number("u", False, old))
        earlier = code.binary("&", bits, lanes_constant([(1 << n) - 1 for n in range(WIDTH)]))
        return code.binary("+", before.kept(), code.binary("*", code.call("ctpop", earlier), step))
