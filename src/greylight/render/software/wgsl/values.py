"""WGSL's compound values, as Python holds them while a shader is traced.

A vector is a tuple, an array or a matrix is a list, and a struct is a dict.
"""

import math
import operator
import re
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, cast

from greylight.render.software.wgsl.code import Code, Number, Scalar, constant, kind_of, known_of
from greylight.render.software.wgsl.syntax import Module, Type, unsupported

Value = Any

AXES = dict(zip("xyzwrgba", (0, 1, 2, 3) * 2, strict=True))
_NUMERIC = re.compile(r"([fiu])32|vec([234])([fiu])")
_MATRIX = re.compile(r"mat([234])x([234])f")
_FOLDS: dict[str, Callable[[Any, Any], Scalar]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge, "==": operator.eq,
    "!=": operator.ne, "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "<<": operator.lshift, ">>": operator.rshift, "%": math.fmod,
}  # fmt: skip


def numeric(type_: Type) -> tuple[str, int] | None:
    """The kind and the count of a scalar or a vector type."""
    found = _NUMERIC.fullmatch(type_.name)
    return (found[1] or found[3], int(found[2] or 1)) if found else None


def elements(module: Module, type_: Type) -> tuple[Type, int | None] | None:
    """What an array or a matrix is made of, and how many, unless its buffer decides that."""
    if found := _MATRIX.fullmatch(type_.name):
        return Type(f"vec{found[2]}f"), int(found[1])
    if type_.name != "array" or not type_.of:
        return None
    if len(type_.of) == 1:
        return type_.of[0], None
    match module.constants.get(type_.of[1].name, ("number", type_.of[1].name)):
        case "number", text:
            return type_.of[0], int(text.rstrip("iu"), 0)
    raise unsupported("an array whose length is worked out")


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
    is_hex = text[:2] in ("0x", "0X")
    if text[-1] in ("iu" if is_hex else "iuf"):
        return constant(float(text[:-1]) if text[-1] == "f" else int(text[:-1], 0), text[-1])
    return int(text, 0) if is_hex or text.isdigit() else float(text)


def unary(code: Code, sign: str, value: Value) -> Value:
    def apply(one: Scalar) -> Scalar:
        if sign != "-":
            return _scalar(code, "^", one, True if sign == "!" else -1)
        if not isinstance(one, Number):
            return -one
        return code.negated(one) if one.kind == "f" else _scalar(code, "-", 0, one)

    return each(apply, value)


def binary(code: Code, sign: str, left: Value, right: Value) -> Value:
    if sign == "*" and isinstance(right, list):  # a matrix is a list of its columns
        if isinstance(left, tuple):
            return tuple(dot(code, left, column) for column in right)
        return [binary(code, "*", left, column) for column in right]
    if sign == "*" and isinstance(left, list) and isinstance(right, tuple):
        columns = [binary(code, "*", *pair) for pair in zip(left, right, strict=True)]
        return reduce(partial(binary, code, "+"), columns)
    if sign == "/" and _shares_a_division(left, right):
        sign, right = "*", binary(code, "/", 1.0, right)
    return each(partial(_scalar, code, sign), left, right)


def _scalar(code: Code, sign: str, a: Scalar, b: Scalar) -> Scalar:
    """Constants are worked out here, so that an `if`, a `for` or an index can depend on them."""
    x, y, kind = known_of(a), known_of(b), kind_of(a, b)
    is_typed = isinstance(a, Number) or isinstance(b, Number)
    if sign in ("<<", ">>"):  # the count has no say in the result's type
        kind, is_typed = kind_of(a), isinstance(a, Number)
        a = a if is_typed else code.converted(a, kind)
    if x is None or y is None or (is_typed and type(x + y) is float) or (sign in "/%" and not y):
        if sign == "%" and kind == "f":
            whole = code.call("trunc", code.binary("/", a, b))
            return code.binary("-", a, code.binary("*", whole, b))
        return code.binary(sign, a, b)
    result: Any = _FOLDS[sign](x, y)
    if isinstance(result, bool) or kind == "f":
        return cast(Scalar, result)
    return constant(int(result), kind) if is_typed else int(result)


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
    if type_ == Type("array"):
        return unified(arguments)
    element, count = elements(module, type_) or (type_, None)
    if not count:
        raise unsupported(type_.name, "A function could be added to library.wgsl.")
    if type_.name != "array" and arguments:
        flat, rows = scalars(arguments), int(element.name[3])
        columns = (flat[first : first + rows] for first in range(0, len(flat), rows))
        return [constructed(code, module, element, column) for column in columns]
    given = arguments or [constructed(code, module, element, [])] * count
    return [coerced(element, value) for value in given]


def coerced(type_: Type, value: Value) -> Value:
    """An abstract number takes the type that it is passed as."""
    if not (shape := numeric(type_)):
        return [coerced(type_.of[0], own) for own in value] if type_.name == "array" else value
    if len(scalars(value)) != shape[1]:
        raise unsupported(f"a value of {len(scalars(value))} numbers in place of a {type_.name}")
    return value if isinstance(value, Number | tuple) else constant(value, shape[0])


def like(other: Value, value: Value) -> Value:
    """An abstract whole number takes the type of what it replaces or stands beside."""

    def apply(other: Scalar, value: Scalar) -> Scalar:
        if type(value) is not int or kind_of(other) == "i":
            return value
        return float(value) if kind_of(other) == "f" else constant(value, "u")

    return each(apply, other, value)


def unified(given: list[Value]) -> list[Value]:
    return [reduce(lambda value, other: like(other, value), given, own) for own in given]


def picked(code: Code, whole: Value, index: Scalar) -> Value:
    """An element of a vector or a local array. The index may differ from lane to lane."""
    found = whole[0]
    for place in range(1, len(whole)):
        found = each(code.select, found, whole[place], binary(code, "==", index, place))
    return found


def with_element(code: Code, whole: Value, index: Scalar, value: Value) -> Value:
    return type(whole)(
        each(code.select, old, like(old, value), binary(code, "==", index, place))
        for place, old in enumerate(whole)
    )


class Cells:
    """A value that changes in a branch or a loop. It keeps the shape and the width of its first."""

    def __init__(self, code: Code, first: Value) -> None:
        self._code, self._first = code, first
        self._cells = each(lambda number: code.local(number.type), first)
        self.keep(first)

    def keep(self, value: Value) -> None:
        def store(cell: str, first: Number, part: Number) -> None:
            self._code.do(f"store {self._code.widened(part) if first.wide else part}, ptr {cell}")

        each(store, self._cells, self._first, value)

    def kept(self) -> Value:
        def load(cell: str, first: Number) -> Number:
            return Number(first.kind, first.wide, self._code.let(f"load {first.type}, ptr {cell}"))

        return each(load, self._cells, self._first)
