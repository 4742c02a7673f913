"""What a Numba kernel cannot otherwise do: call an address, read one, and count across threads."""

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
def take_next(_: Any, counter: Any) -> Any:
    """Add one to an int64 array's first element, atomically, and return what it was."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        return builder.atomic_rmw("add", data, _WORD(1), "monotonic")

    return types.int64(counter), generate
