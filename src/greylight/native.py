"""What a Numba kernel cannot otherwise do: call an address, use one, and count across threads."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

intrinsic: Any = extending.intrinsic  # whose first parameter the caller does not give
_WORD = ir.IntType(64)


@intrinsic
def call(_: Any, address: Any, words: Any) -> Any:
    """Call a C function with a tuple of 64-bit integers or addresses. It may return one too."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = cgutils.unpack_tuple(builder, values[1])
        shape = ir.FunctionType(_WORD, [_WORD] * len(given))
        return builder.call(builder.inttoptr(values[0], shape.as_pointer()), given)

    return types.int64(address, words), generate


@intrinsic
def float_at(_: Any, address: Any) -> Any:
    """The float32 at an address, as a float64."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        single = builder.load(builder.inttoptr(values[0], ir.FloatType().as_pointer()))
        return builder.fpext(single, ir.DoubleType())

    return types.float64(types.int64), generate


@intrinsic
def word_at(_: Any, address: Any) -> Any:
    """The uint32 at an address, as an int64."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = builder.load(builder.inttoptr(values[0], ir.IntType(32).as_pointer()))
        return builder.zext(word, _WORD)

    return types.int64(types.int64), generate


@intrinsic
def copy_bytes(_: Any, target: Any, source: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        to, start = (builder.inttoptr(address, cgutils.voidptr_t) for address in values[:2])
        cgutils.raw_memcpy(builder, to, start, values[2], 1)

    return types.void(types.int64, types.int64, types.int64), generate


@intrinsic
def zero_bytes(_: Any, target: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        cgutils.memset(builder, builder.inttoptr(values[0], cgutils.voidptr_t), values[1], 0)

    return types.void(types.int64, types.int64), generate


def _element(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(data, [values[1]])


@intrinsic
def add_one(_: Any, counters: Any, index: Any) -> Any:
    """To an element of a contiguous int64 array, atomically. Returns what it was."""

    def generate(context: Any, builder: Any, *given: Any) -> Any:
        return builder.atomic_rmw("add", _element(context, builder, *given), _WORD(1), "acq_rel")

    return types.int64(counters, types.int64), generate


@intrinsic
def newest(_: Any, counters: Any, index: Any) -> Any:
    """Read such an element. All that a thread wrote before it added to it can then be seen."""

    def generate(context: Any, builder: Any, *given: Any) -> Any:
        return builder.load_atomic(_element(context, builder, *given), "acquire", 8)

    return types.int64(counters, types.int64), generate


@intrinsic
def prefetch(_: Any, array: Any) -> Any:
    """Start bringing an array's first bytes into the cache."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        whole = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, whole, whole, whole])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(data, cgutils.voidptr_t), *map(whole, (0, 3, 1))])

    return types.void(array), generate
