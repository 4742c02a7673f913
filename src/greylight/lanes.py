"""Sixteen float32 as one value in a kernel, which LLVM maps to whatever vectors the CPU has.

Numba's own vectoriser gives up on loops as short as a splat's. `+ − × ÷` work on lanes, and a plain
number stands for sixteen of itself. Nothing here can be called from Python.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from greylight.native import intrinsic

WIDTH = 16
Lanes = Any
# Where the lanes stand when they are a square of 4 × 4 pixels.
ACROSS, DOWN = (tuple(float(divmod(lane, 4)[axis]) for lane in range(WIDTH)) for axis in (1, 0))
_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_ZEROS = ir.Constant(_VECTOR, None)
_FAST = ("contract", "nsz")


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _LanesType()


def _shuffled(builder: Any, a: Any, b: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT, len(picks)), picks))


def _widened(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    one = builder.insert_element(_ZEROS, context.cast(builder, value, kind, types.float32), _INT(0))
    return _shuffled(builder, one, one, [0] * WIDTH)


def _lanewise(emit: Callable[..., Any], result: Any, *kinds: Any) -> Any:
    """What an intrinsic returns, where `emit` takes the builder and every argument as lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_widened(context, builder, *pair) for pair in pairs))

    return result(*kinds), generate


def _define(operators: tuple[Any, ...], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lanewise(lambda ir, x, y: getattr(ir, instruction)(x, y, flags=_FAST), _LANES, a, b)

    def choose(a: Any, b: Any) -> Any:
        def implementation(a: Any, b: Any) -> Any:
            return apply(a, b)

        return implementation if _LANES in (a, b) else None

    for each in operators:
        overload(each, jit_options={"forceinline": True})(choose)


_define((operator.add, operator.iadd), "fadd")
_define((operator.sub, operator.isub), "fsub")
_define((operator.mul, operator.imul), "fmul")
_define((operator.truediv,), "fdiv")


@intrinsic
def spread(_: Any, number: Any) -> Any:
    return _lanewise(lambda builder, lanes: lanes, _LANES, number)


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return _lanewise(emit, _LANES, a, b, then, otherwise)


@intrinsic
def least(_: Any, a: Any, b: Any) -> Any:
    return _lanewise(lambda ir, x, y: ir.select(ir.fcmp_ordered("<", x, y), x, y), _LANES, a, b)


@intrinsic
def greatest(_: Any, a: Any, b: Any) -> Any:
    return _lanewise(lambda ir, x, y: ir.select(ir.fcmp_ordered(">", x, y), x, y), _LANES, a, b)


@intrinsic
def bits_less(_: Any, a: Any, b: Any) -> Any:
    """An integer with a bit for each lane in which `a < b`."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return _lanewise(emit, types.int64, a, b)


def _llvm(name: str, builder: Any, lanes: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, [lanes])


@intrinsic
def root(_: Any, lanes: Any) -> Any:
    return _lanewise(partial(_llvm, "sqrt"), _LANES, lanes)


@intrinsic
def floor(_: Any, lanes: Any) -> Any:
    return _lanewise(partial(_llvm, "floor"), _LANES, lanes)


def _row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


def _is_table(array: Any) -> bool:
    return array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """`array.reshape(-1, WIDTH)[row]`, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row(context, builder, signature, values), align=4)

    return (_LANES(array, row), generate) if _is_table(array) else None


@intrinsic
def gather(_: Any, array: Any, places: Any, further: Any) -> Any:
    """`array.ravel()[places + further]`, unchecked. Floats count exactly up to 16 million."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        data, whole = builder.gep(data, [values[2]]), ir.VectorType(_INT, WIDTH)
        indices, lanes = builder.fptosi(values[1], whole), _ZEROS
        for index in map(_INT, range(WIDTH)):
            value = builder.load(builder.gep(data, [builder.extract_element(indices, index)]))
            lanes = builder.insert_element(lanes, value, index)
        return lanes

    return (_LANES(array, _LANES, types.intp), generate) if _is_table(array) else None


@intrinsic
def store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _row(context, builder, signature, values), align=4)

    return (types.void(array, row, _LANES), generate) if _is_table(array) else None


@intrinsic
def lane(_: Any, lanes: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return types.float32(_LANES, types.intp), generate


@intrinsic
def lanes_of(_: Any, numbers: Any) -> Any:
    """A tuple's numbers, and then zeros."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _ZEROS
        for index, value in enumerate(cgutils.unpack_tuple(builder, values[0])):
            single = context.cast(builder, value, numbers[index], types.float32)
            lanes = builder.insert_element(lanes, single, _INT(index))
        return lanes

    return _LANES(numbers), generate


@intrinsic
def sums(_: Any, several: Any) -> Any:
    """The sum of each of a tuple of lanes, and then zeros. Together they share their shuffles."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = cgutils.unpack_tuple(builder, values[0])
        evens, odds = (list(range(first, 2 * WIDTH, 2)) for first in (0, 1))
        for _ in range(WIDTH.bit_length() - 1):
            parts = [
                builder.fadd(_shuffled(builder, a, b, evens), _shuffled(builder, a, b, odds))
                for a, b in zip(parts[::2], [*parts[1::2], _ZEROS], strict=False)
            ]
        return parts[0]

    return _LANES(several), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest that is set. One must be."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.int64), generate


@intrinsic
def where(_: Any, bits: Any, then: Any, otherwise: Any) -> Any:
    """`then` in each lane whose bit is set."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        flags = builder.trunc(values[0], ir.IntType(WIDTH))
        sides = zip(values[1:], signature.args[1:], strict=True)
        return builder.select(
            builder.bitcast(flags, ir.VectorType(ir.IntType(1), WIDTH)),
            *(_widened(context, builder, *side) for side in sides),
        )

    return _LANES(types.int64, then, otherwise), generate


def _square_rows(builder: Any, address: Any, pitch: Any) -> list[Any]:
    starts = (builder.add(address, builder.mul(pitch, pitch.type(row))) for row in range(4))
    kind = ir.VectorType(ir.FloatType(), 4).as_pointer()
    return [builder.inttoptr(start, kind) for start in starts]


@intrinsic
def load_square(_: Any, address: Any, pitch: Any) -> Any:
    """Four rows of four floats, `pitch` bytes apart."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b, c, d = (builder.load(row, align=4) for row in _square_rows(builder, *values))
        halves = (_shuffled(builder, *pair, list(range(8))) for pair in ((a, b), (c, d)))
        return _shuffled(builder, next(halves), next(halves), list(range(WIDTH)))

    return _LANES(types.int64, types.int64), generate


@intrinsic
def store_square(_: Any, address: Any, pitch: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        for row, start in enumerate(_square_rows(builder, *values[:2])):
            picks = list(range(4 * row, 4 * row + 4))
            builder.store(_shuffled(builder, values[2], values[2], picks), start, align=4)

    return types.void(types.int64, types.int64, _LANES), generate
