"""The built-in functions that cannot be written in WGSL. The others are in `library.wgsl`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

from greylight.render.software.wgsl import memory
from greylight.render.software.wgsl.code import Code, Number, Scalar, kind_of, vector_of
from greylight.render.software.wgsl.values import Value, binary, dot, each, packed, scalars, unified


def _lanewise(function: Callable[..., Scalar]) -> Callable[..., Value]:
    return lambda code, *values: each(partial(function, code), *values)


def _extreme(sign: str, code: Code, a: Scalar, b: Scalar) -> Scalar:
    """With a NaN it gives `b`, so clamping to constants always ends in a number."""
    a, b = unified([a, b])
    return code.select(b, a, binary(code, sign, a, b))


def _absolute(code: Code, value: Scalar) -> Scalar:
    if kind_of(value) == "f":
        return code.call("fabs", value)
    if kind_of(value) == "u":
        return value
    return _extreme(">", code, value, binary(code, "-", 0, value))


def _of_float(name: str, code: Code, value: Scalar) -> Number:
    return code.call(name, code.converted(value, "f"))


def _fraction(code: Code, value: Scalar) -> Number:
    """Never fused with a product, which would take it past 1, and a texel past its texture."""
    number = replace(code.converted(value, "f"), factors=None)
    return code.binary("-", number, code.call("floor", number))


def _typed(like: Number, element: str) -> str:
    return vector_of(element) if like.wide else element


def _to_half(code: Code, value: Scalar) -> Number:
    (number,) = code.alike(value)
    half, short, whole = (_typed(number, element) for element in ("half", "i16", "i32"))
    bits = code.let(f"bitcast {half} {code.let(f'fptrunc {number} to {half}')} to {short}")
    return Number("u", number.wide, code.let(f"zext {short} {bits} to {whole}"))


def _from_half(code: Code, word: Number) -> Number:
    half, short, single = (_typed(word, element) for element in ("half", "i16", "float"))
    bits = code.let(f"bitcast {short} {code.let(f'trunc {word} to {short}')} to {half}")
    return Number("f", word.wide, code.let(f"fpext {half} {bits} to {single}"))


def _select(code: Code, otherwise: Value, then: Value, condition: Value) -> Value:
    return each(code.select, *unified([otherwise, then]), condition)


PRIMITIVES: dict[str, Callable[..., Value]] = {
    "min": _lanewise(partial(_extreme, "<")),
    "max": _lanewise(partial(_extreme, ">")),
    "abs": _lanewise(_absolute),
    "floor": _lanewise(partial(_of_float, "floor")),
    "fract": _lanewise(_fraction),
    "sqrt": _lanewise(partial(_of_float, "sqrt")),
    "select": _select,
    "dot": dot,
    "all": lambda code, flags: reduce(partial(binary, code, "&"), scalars(flags)),
    "any": lambda code, flags: reduce(partial(binary, code, "|"), scalars(flags)),
    # For the library alone.
    "to_half": _lanewise(_to_half),
    "from_half": _lanewise(_from_half),
    "read_words": lambda code, *where: packed(memory.read(code, *where)),
}
