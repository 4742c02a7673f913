"""What a buffer holds, laid out by WGSL's rules.

Every index is clamped, and a draw checks that its buffers are of their types' sizes. So no read or
write can leave its buffer.
"""

from dataclasses import dataclass, replace

from greylight.lanes import WIDTH
from greylight.render.software.resources import HEADER_BYTES
from greylight.render.software.wgsl.code import (
    Code,
    Number,
    Scalar,
    constant,
    known_of,
    lanes_constant,
)
from greylight.render.software.wgsl.memory import moved, read, write
from greylight.render.software.wgsl.syntax import Module, Type, unsupported
from greylight.render.software.wgsl.values import (
    Cells,
    Value,
    binary,
    coerced,
    each,
    elements,
    numeric,
    packed,
    scalars,
)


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

    @property
    def size(self) -> int:
        """In bytes, with one element in an array that has no length."""
        return self._measure(self.type)[0]

    def _measure(self, type_: Type) -> tuple[int, int]:
        """Its size and its alignment, in bytes."""
        if shape := numeric(type_.of[0] if type_.name == "atomic" else type_):
            return 4 * shape[1], 4 * (shape[1] + (shape[1] == 3))
        if row := elements(self.module, type_):
            return (row[1] or 1) * self._stride(row[0]), self._measure(row[0])[1]
        if not (members := self.module.structs.get(type_.name)):
            raise unsupported(f"{type_.name} in a buffer")
        end = self._starts(type_)[members[-1].name] + self._measure(members[-1].type)[0]
        alignment = max(self._measure(slot.type)[1] for slot in members)
        return end + -end % alignment, alignment

    def _stride(self, type_: Type) -> int:
        size, alignment = self._measure(type_)
        return size + -size % alignment

    def _starts(self, struct: Type) -> dict[str, int]:
        starts, end = {}, 0
        for slot in self.module.structs[struct.name]:
            if "align" in slot.marks or "size" in slot.marks:
                raise unsupported("@align or @size", "Pad the struct with members.")
            size, alignment = self._measure(slot.type)
            starts[slot.name] = end + -end % alignment
            end = starts[slot.name] + size
        return starts

    def member(self, name: str) -> "Place":
        slot = next(slot for slot in self.module.structs[self.type.name] if slot.name == name)
        return self._within(slot.type, self._starts(self.type)[name])

    def element(self, index: Scalar) -> "Place":
        """Of an array, a matrix or a vector."""
        code, shape = self.code, numeric(self.type)
        row = (Type(f"{shape[0]}32"), shape[1]) if shape else elements(self.module, self.type)
        assert row
        (type_, count), stride, known = row, self._stride(row[0]), known_of(index)
        if count is None:
            room = code.binary("-", read(code, self.pointer, 0, 1)[0], self.offset)
            last: Scalar = code.binary("-", code.binary("/", room, stride), 1)
        elif known is not None and 0 <= known < count:
            return self._within(type_, int(known) * stride)
        else:
            last = count - 1
        index = code.call("umin", code.converted(index, "u"), last)
        return self._within(type_, code.binary("*", index, stride))

    def _parts(self) -> Value:
        """The places of an array's elements or a struct's members."""
        if row := elements(self.module, self.type):
            return [self.element(index) for index in range(row[1] or 0)]
        return {slot.name: self.member(slot.name) for slot in self.module.structs[self.type.name]}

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
        return each(Place._read, self._parts())

    def write(self, value: Value, active: Number) -> None:
        if not numeric(self.type):
            parts = self._parts()
            for key in parts if isinstance(parts, dict) else range(len(parts)):
                parts[key].write(value[key], active)
            return
        for index, part in enumerate(scalars(coerced(self.type, value))):
            offset = binary(self.code, "+", self.offset, 4 * index)
            write(self.code, self.pointer, offset, [self.code.reinterpreted(part, "u")], active)

    def count_up(self, step: Scalar, active: Number) -> Number:
        """`atomicAdd`, of one step in every active lane."""
        if any(isinstance(own, Number) and own.wide for own in (step, self.offset)):
            raise unsupported("an atomicAdd whose counter or step differs between invocations")
        code, bits = self.code, self.code.bits(active)
        before = Cells(code, constant(0, "u"))
        with code.when(active):
            total = code.binary("*", code.call("ctpop", bits), step)
            at = moved(code, self.pointer, self.offset)
            old = code.let(f"atomicrmw add ptr {at}, {total} monotonic")
            before.keep(Number("u", False, old))
        earlier = code.binary("&", bits, lanes_constant([(1 << n) - 1 for n in range(WIDTH)]))
        own = code.binary("+", before.kept(), code.binary("*", code.call("ctpop", earlier), step))
        return code.converted(own, self.type.of[0].name[0])
