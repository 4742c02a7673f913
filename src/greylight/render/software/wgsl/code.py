"""One function of LLVM IR being written, and arithmetic on the numbers in it.

A number is the same in every lane, and then costs one scalar instruction, or it is `wide`. Nothing
is left to fast-math, so an expression gives the same bits in every shader that has it.
"""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from greylight.lanes import WIDTH

_ELEMENTS = {"f": "float", "i": "i32", "u": "i32", "b": "i1"}
_FLOAT_OPS = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}
_WHOLE_OPS = {"+": "add", "-": "sub", "*": "mul", "&": "and", "|": "or", "^": "xor", "<<": "shl"}
_SIGNED_OPS = {"/": ("sdiv", "udiv"), "%": ("srem", "urem"), ">>": ("ashr", "lshr")}
_NAME = re.compile(r"%v\d+")
_LARGEST_WORD = 2.0**32 - 256  # that a float32 holds
COMPARISONS = {"<": "lt", ">": "gt", "<=": "le", ">=": "ge", "==": "eq", "!=": "ne"}


def vector_of(element: str, count: int = WIDTH) -> str:
    return f"<{count} x {element}>"


@dataclass(frozen=True)
class Number:
    kind: str  # f, i, u or b
    wide: bool
    name: str
    factors: tuple["Number", "Number"] | None = None  # if it is a product that a sum may fuse
    known: int | None = None  # if it is a constant whole number

    @property
    def type(self) -> str:
        return vector_of(_ELEMENTS[self.kind]) if self.wide else _ELEMENTS[self.kind]

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


Scalar = Number | bool | int | float
"""Python's own numbers are WGSL's abstract ones, which take the kind of whatever they meet."""


def kind_of(*values: Scalar) -> str:
    for value in values:
        if isinstance(value, Number):
            return value.kind
    if isinstance(values[0], bool):
        return "b"
    return "f" if any(isinstance(value, float) for value in values) else "i"


def known_of(value: Scalar) -> float | None:
    return value.known if isinstance(value, Number) else value


def constant(value: float, kind: str) -> Number:
    if kind == "f":
        single = struct.unpack("f", struct.pack("f", value))[0]
        return Number(kind, False, "0x" + struct.pack(">d", single).hex())
    if kind == "b":
        return Number(kind, False, str(bool(value)).lower())
    if isinstance(value, float):
        raise SyntaxError(f"WGSL: {value} stands where a whole number must")
    least = -(2**31) if kind == "i" else 0
    whole = (value - least) % 2**32 + least
    return Number(kind, False, str(whole), known=whole)


def lanes_constant(values: list[int]) -> Number:
    return Number("i", True, "<" + ", ".join(f"i32 {value}" for value in values) + ">")


class Code:
    def __init__(self, heading: str) -> None:
        self._heading, self._locals, self._lines = heading, list[str](), list[str]()
        self._count = 0
        self.declarations: set[str] = set()
        self.least_bytes: dict[int, int] = {}  # of each buffer that it uses, by the draw's column

    def __str__(self) -> str:
        return "\n".join([f"define {self._heading} #0 {{", *self._locals, *self._lines, "}"])

    def _fresh(self) -> str:
        self._count += 1
        return f"v{self._count}"

    def do(self, instruction: str) -> None:
        self._lines.append(instruction)

    def let(self, instruction: str) -> str:
        self.do(f"%{(name := self._fresh())} = {instruction}")
        return f"%{name}"

    def made_from(self, names: set[str]) -> set[str]:
        """These, and all that has so far been worked out from them."""
        names = set(names)
        for line in self._lines:
            if not names.isdisjoint(found := _NAME.findall(line)) and not line.startswith("br"):
                names.add(found[-1 if line.startswith("store") else 0])
        return names

    def local(self, type_: str) -> str:
        """Memory on the stack, which LLVM turns into registers where it can."""
        self._locals.append(f"%{(name := self._fresh())} = alloca {type_}")
        return f"%{name}"

    def intrinsic(self, name: str, type_: str, *arguments: object) -> str:
        """Call one whose arguments and result are all of one type. LLVM names it for that."""
        suffix = type_.strip("<>").replace(" x ", "").replace("float", "f32")
        function = f"{type_} @llvm.{name}.{'v' * type_.startswith('<')}{suffix}"
        self.declarations.add(f"declare {function}({', '.join([type_] * len(arguments))})")
        return self.let(f"call {function}({', '.join(map(str, arguments))})")

    @contextmanager
    def when(self, condition: Number) -> Iterator[None]:
        """The block is skipped unless some lane's condition holds."""
        then, after = self._fresh(), self._fresh()
        self.do(f"br {self.any_lane(condition)}, label %{then}, label %{after}\n{then}:")
        yield
        self.do(f"br label %{after}\n{after}:")

    def loop(self) -> str:
        self.do(f"br label %{(start := self._fresh())}\n{start}:")
        return start

    def again(self, start: str, condition: Number) -> None:
        """Go back to a `loop`'s start if some lane's condition holds."""
        after = self._fresh()
        self.do(f"br {self.any_lane(condition)}, label %{start}, label %{after}\n{after}:")

    def bits(self, flags: Number) -> Number:
        """A bit for each lane."""
        packed = self.let(f"bitcast {self.widened(flags)} to i{WIDTH}")
        return Number("u", False, self.let(f"zext i{WIDTH} {packed} to i32"))

    def flags(self, bits: Number) -> Number:
        packed = self.let(f"trunc {bits} to i{WIDTH}")
        return Number("b", True, self.let(f"bitcast i{WIDTH} {packed} to {vector_of('i1')}"))

    def any_lane(self, flags: Number) -> Number:
        return self.binary("!=", self.bits(flags), 0) if flags.wide else flags

    def widened(self, value: Scalar) -> Number:
        (number,) = self.alike(value)
        if number.wide:
            return number
        if not number.name.startswith("%"):
            return Number(number.kind, True, f"splat ({number})")
        type_ = vector_of(number.type)
        one = self.let(f"insertelement {type_} poison, {number}, i32 0")
        picks = f"{vector_of('i32')} zeroinitializer"
        spread = self.let(f"shufflevector {type_} {one}, {type_} poison, {picks}")
        return Number(number.kind, True, spread)

    def alike(self, *values: Scalar) -> list[Number]:
        """All with a kind, and all wide if any is."""
        kind = kind_of(*values)
        numbers = [v if isinstance(v, Number) else constant(v, kind) for v in values]
        if len({_ELEMENTS[number.kind] for number in numbers}) > 1:
            raise SyntaxError("WGSL: floats, whole numbers and flags do not mix. Convert one.")
        if any(number.wide for number in numbers):
            return [number if number.wide else self.widened(number) for number in numbers]
        return numbers

    def binary(self, sign: str, left: Scalar, right: Scalar) -> Number:
        is_sum = kind_of(left, right) == "f" and sign in ("+", "-")
        if is_sum and (fused := self._fused(sign, left, right)):
            return fused
        a, b = self.alike(left, right)
        if test := COMPARISONS.get(sign):
            if a.kind == "f":
                test = "fcmp une" if test == "ne" else f"fcmp o{test}"
            else:
                test = f"icmp {'' if test in ('eq', 'ne') else 's' if a.kind == 'i' else 'u'}{test}"
            return Number("b", a.wide, self.let(f"{test} {a}, {b.name}"))
        if a.kind == "f":
            name = self.let(f"{_FLOAT_OPS[sign]} {a}, {b.name}")
            return Number("f", a.wide, name, (a, b) if sign == "*" else None)
        if sign in ("<<", ">>"):  # LLVM leaves a longer shift undefined
            b = self.binary("&", b, 31)
        if sign in ("/", "%") and not (isinstance(known := known_of(right), int) and known > 0):
            b = self._safe_divisor(a, b)
        operation = _WHOLE_OPS.get(sign) or _SIGNED_OPS[sign][a.kind == "u"]
        return Number(a.kind, a.wide, self.let(f"{operation} {a}, {b.name}"))

    def _safe_divisor(self, a: Number, b: Number) -> Number:
        """1 where the CPU would trap, as WGSL says. Lanes that an `if` shuts out divide too."""
        traps = self.binary("==", b, 0)
        if a.kind == "i":
            overflows = self.binary("&", self.binary("==", a, -(2**31)), self.binary("==", b, -1))
            traps = self.binary("|", traps, overflows)
        return self.alike(self.select(b, 1, traps))[0]

    def _fused(self, sign: str, left: Scalar, right: Scalar) -> Number | None:
        """A product and a sum in one instruction, unless that would widen a uniform product."""
        wide = any(isinstance(value, Number) and value.wide for value in (left, right))
        for side, (product, other) in ((1, (right, left)), (0, (left, right))):
            if isinstance(product, Number) and product.factors and product.wide == wide:
                a, b, c = self.alike(*product.factors, other)
                if sign == "-":
                    a, c = (self.negated(a), c) if side else (a, self.negated(c))
                return self.call("fmuladd", a, b, c)
        return None

    def negated(self, value: Number) -> Number:
        if value.kind == "f":
            return Number("f", value.wide, self.let(f"fneg {value}"))
        return self.binary("-", 0, value)

    def call(self, name: str, *values: Scalar) -> Number:
        first, *_ = numbers = self.alike(*values)
        return Number(first.kind, first.wide, self.intrinsic(name, first.type, *numbers))

    def select(self, otherwise: Scalar, then: Scalar, condition: Scalar) -> Scalar:
        if not isinstance(condition, Number) or otherwise is then:
            return then if condition else otherwise
        a, b = self.alike(then, otherwise)
        if condition.wide:
            a, b = self.widened(a), self.widened(b)
        return Number(a.kind, a.wide, self.let(f"select {condition}, {a}, {b}"))

    def converted(self, value: Scalar, kind: str) -> Number:
        if isinstance(known := known_of(value), int | float):
            return constant(known if kind == "f" else int(known), kind)
        assert isinstance(value, Number)
        if value.kind == "b" and kind != "b":
            return self.alike(self.select(constant(0, kind), constant(1, kind), value))[0]
        if (value.kind == "f") == (kind == "f"):
            return value if value.kind == kind else self.reinterpreted(value, kind)
        type_ = Number(kind, value.wide, "").type
        if kind == "f":
            sign = "s" if value.kind == "i" else "u"
            return Number(kind, value.wide, self.let(f"{sign}itofp {value} to {type_}"))
        if kind == "u":
            limited = self.call("minnum", self.call("maxnum", value, 0.0), _LARGEST_WORD)
            return Number(kind, value.wide, self.let(f"fptoui {limited} to {type_}"))
        # Frozen: a NaN or a huge float must give some number, which can then be clamped. WGSL would
        # have the nearest, which every pixel would pay for.
        whole = self.let(f"fptosi {value} to {type_}")
        return Number(kind, value.wide, self.let(f"freeze {type_} {whole}"))

    def reinterpreted(self, value: Scalar, kind: str) -> Number:
        (number,) = self.alike(value)
        type_ = Number(kind, number.wide, "").type
        return Number(kind, number.wide, self.let(f"bitcast {number} to {type_}"))
