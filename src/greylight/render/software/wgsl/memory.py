"""A shader's reads and writes of memory. Every index is clamped, so none can leave its resource.

Lanes are read one by one, up to four words each, and then transposed. That costs less than a
gather instruction for each word, and textures can stay in the order that NumPy sees.
"""

from dataclasses import dataclass
from typing import Any

from greylight.lanes import WIDTH
from greylight.render.software.resources import HEADER_BYTES
from greylight.render.software.wgsl.code import Code, Number, Scalar, lanes_constant, vector_of
from greylight.render.software.wgsl.syntax import Module, Type
from greylight.render.software.wgsl.values import Value, binary, numeric, packed, scalars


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


def read_runs(code: Code, pointers: list[str], words: int) -> list[Number]:
    """Each word of the lanes' elements, which lie in runs of one length from these pointers."""
    run = WIDTH * words // len(pointers)
    parts = [code.let(f"load {vector_of('i32', run)}, ptr {at}, align 4") for at in pointers]
    whole, count = _joined(code, parts, run), WIDTH * words
    return [
        Number("u", True, _shuffled(code, count, whole, "poison", range(word, count, words)))
        for word in range(words)
    ]


def write_runs(code: Code, pointers: list[str], words: list[Number]) -> None:
    """The reverse of `read_runs`."""
    whole = _joined(code, [code.widened(word).name for word in words], WIDTH)
    picks = [word * WIDTH + lane for lane in range(WIDTH) for word in range(len(words))]
    run = len(picks) // len(pointers)
    for index, pointer in enumerate(pointers):
        part = _shuffled(code, len(picks), whole, "poison", picks[index * run : (index + 1) * run])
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
    """One, two or four words to each active lane's offset. The other lanes write to the stack."""
    with code.when(active):
        spare, flags = code.local(vector_of("i32", 4)), code.widened(active)
        pointers = _lane_pointers(code, pointer, code.widened(offset))
        for lane, own in enumerate(pointers):
            flag = code.let(f"extractelement {flags}, i32 {lane}")
            pointers[lane] = code.let(f"select i1 {flag}, ptr {own}, ptr {spare}")
        write_runs(code, pointers, words)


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
        if self.type.name == "atomic":
            return self._within(self.type.of[0], 0).read()
        if shape := numeric(self.type):
            words = read(self.code, self.pointer, self.offset, shape[1])
            return packed([self.code.reinterpreted(word, shape[0]) for word in words])
        return {s.name: self.member(s.name).read() for s in self.module.structs[self.type.name]}

    def write(self, value: Value, active: Number) -> None:
        """A value with no padding in it."""
        for index, part in enumerate(scalars(value)):
            offset = binary(self.code, "+", self.offset, 4 * index)
            write(self.code, self.pointer, offset, [self.code.reinterpreted(part, "u")], active)

    def count_up(self, step: Scalar, active: Number) -> Number:
        """`atomicAdd`, of one step in every active lane."""
        code, bits, before = self.code, self.code.bits(active), self.code.local("i32")
        code.do(f"store i32 0, ptr {before}")
        with code.when(active):
            total = code.binary("*", code.call("ctpop", bits), step)
            at = moved(code, self.pointer, self.offset)
            old = code.let(f"atomicrmw add ptr {at}, {total} monotonic")
            code.do(f"store i32 {old}, ptr {before}")
        earlier = code.binary("&", bits, lanes_constant([(1 << n) - 1 for n in range(WIDTH)]))
        first = Number("u", False, code.let(f"load i32, ptr {before}"))
        return code.binary("+", first, code.binary("*", code.call("ctpop", earlier), step))
