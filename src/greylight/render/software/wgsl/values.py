"""WGSL's compound values, as Python holds them while a shader is traced.

A vector is a tuple, an array or a matrix is a list, and a struct is a dict.
"""

import operator
import re
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from greylight.render.software.wgsl.code import Code, Number, Scalar, constant, kind_of
from greylight.render.software.wgsl.syntax import Module, Type

Value = Any

AXES = dict(zip("xyzwrgba", (0, 1, 2, 3) * 2, strict=True))
_NUMERIC = re.compile(r"([fiu])32|vec([234])([fiu])")
_FOLDS: dict[str, Callable[[Any, Any], Scalar]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge, "==": operator.eq,
    "!=": operator.ne, "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "<<": operator.lshift, ">>": operator.rshift,
}  # fmt: skip


def numeric(type_: Type) -> tuple[str, int] | None:
    """The kind and the count of a scalar or a vector type."""
    found = _NUMERIC.fullmatch(type_.name)
    return (found[1] or found[3], int(found[2] or 1)) if found else None


def each(function: Callable[..., Value], *values: Value) -> Value:
    """Apply a function to the scalars of values of one shape. A scalar fits every shape."""
    shaped = next((value for value in values if isinstance(value, tuple | list | dict)), None)
    if shaped is None:
        return function(*values)

    def at(key: Any) -> Value:
        return each(function, *(v[key] if isinstance(v, type(shaped)) else v for v in values))

    if isinstance(shaped, dict):
        return {key: at(key) for key in shaped}
    return type(shaped)(map(at, range(len(shaped))))


def scalars(value: Value) -> list[Scalar]:
    found: list[Scalar] = []
    each(found.append, value)
    return found


def packed(parts: list[Any]) -> Value:
    return parts[0] if len(parts) == 1 else tuple(parts)


def literal(text: str) -> Scalar:
    if text.endswith("u"):
        return constant(int(text[:-1], 0), "u")
    return int(text, 0) if text.isdigit() or text.startswith("0x") else float(text)


def unary(code: Code, sign: str, value: Value) -> Value:
    def apply(one: Scalar) -> Scalar:
        if sign != "-":
            return binary(code, "^", one, True if sign == "!" else -1)
        return code.negated(one) if isinstance(one, Number) else -one

    return each(apply, value)


def binary(code: Code, sign: str, left: Value, right: Value) -> Value:
    if isinstance(left, list):  # a matrix is a list of its columns
        columns = [binary(code, "*", *pair) for pair in zip(left, right, strict=True)]
        return reduce(partial(binary, code, "+"), columns)
    if isinstance(right, list):
        return tuple(dot(code, left, column) for column in right)
    if sign == "/" and _shares_a_division(left, right):
        sign, right = "*", binary(code, "/", 1.0, right)

    def apply(a: Scalar, b: Scalar) -> Scalar:
        if isinstance(a, Number) or isinstance(b, Number):
            return code.binary(sign, a, b)
        return int(a / b) if sign == "/" and kind_of(a, b) == "i" else _FOLDS[sign](a, b)

    return each(apply, left, right)


def _shares_a_division(left: Value, right: Value) -> bool:
    """Whether one reciprocal can serve many lanes or components."""
    if isinstance(right, tuple) or kind_of(*scalars(left), right) != "f":
        return False
    is_wide = [isinstance(value, Number) and value.wide for value in (left, right)]
    return isinstance(left, tuple) or is_wide == [True, False]


def dot(code: Code, left: Value, right: Value) -> Value:
    return reduce(partial(binary, code, "+"), scalars(binary(code, "*", left, right)))


def constructed(code: Code, module: Module, type_: Type, arguments: list[Value]) -> Value:
    """What calling a type gives: zeros, if it is given nothing."""
    if shape := numeric(type_):
        parts = [code.converted(part, shape[0]) for part in scalars(arguments or 0)]
        return packed(parts * shape[1] if len(parts) == 1 else parts)
    if members := module.structs.get(type_.name):
        given = arguments or [constructed(code, module, slot.type, []) for slot in members]
        return {s.name: coerced(s.type, value) for s, value in zip(members, given, strict=True)}
    return list(arguments)


def coerced(type_: Type, value: Value) -> Value:
    """An abstract number takes the type that it is passed as."""
    shape = numeric(type_)
    return constant(value, shape[0]) if shape and isinstance(value, int | float) else value


class Cells:
    """A value that changes in a branch or a loop. It keeps the shape and the width of its first."""

    def __init__(self, code: Code, first: Value) -> None:
        self._code, self._first = code, first
        self._cells = each(lambda number: code.local(number.type), first)
        self.keep(first)

    def keep(self, value: Value) -> None:
        def store(cell: str, like: Number, part: Number) -> None:
            self._code.do(f"store {self._code.widened(part) if like.wide else part}, ptr {cell}")

        each(store, self._cells, self._first, value)

    def kept(self) -> Value:
        def load(cell: str, like: Number) -> Number:
            return Number(like.kind, like.wide, self._code.let(f"load {like.type}, ptr {cell}"))

        return each(load, self._cells, self._first)
