"""A shader's entry points as whole functions: inputs fetched, and outputs blended and stored.

Shaded vertices are kept sixteen to a block, word by word.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from greylight.lanes import WIDTH
from greylight.render.software import tables
from greylight.render.software.resources import HEADER_BYTES, Format, Sampler
from greylight.render.software.wgsl import memory
from greylight.render.software.wgsl.code import Code, Number, constant, lanes_constant, vector_of
from greylight.render.software.wgsl.memory import moved
from greylight.render.software.wgsl.places import Place
from greylight.render.software.wgsl.syntax import Function, Module, Slot, Type, unsupported
from greylight.render.software.wgsl.tracer import Tracer
from greylight.render.software.wgsl.values import Cells, Value, numeric, packed, scalars

Traits = tuple[tuple[Format | Sampler | None, ...], ...]  # of each resource, group by group
LANE_NUMBERS = lanes_constant(list(range(WIDTH)))
WORD_BYTES = 4 * WIDTH  # from one word of a shaded vertex to its next


class Attribute(NamedTuple):
    location: int
    buffer: int
    stride: int
    offset: int
    words: int
    instanced: bool


def column(code: Code, index: int, type_: str = "ptr") -> str:
    """A value from the draw's row."""
    return code.let(f"load {type_}, ptr {moved(code, '%draw', 8 * index)}")


def parameter(code: Code, name: str, kind: str = "i") -> Number:
    return Number(kind, False, code.let(f"trunc i64 %{name} to i32"))


def bound(code: Code, module: Module, traits: Traits, name: str) -> Value:
    slot = module.resources[name]
    group, binding = int(slot.marks["group"]), int(slot.marks["binding"])
    if group >= len(traits) or binding >= len(traits[group]):
        raise ValueError(f"Nothing is bound to {name}, at group {group} and binding {binding}.")
    own, pointer = (
        traits[group][binding],
        column(code, at := group * tables.MOST_BINDINGS + binding),
    )
    if own:
        return own._asdict() | {"memory": pointer}
    place = Place(code, module, slot.type, pointer)
    code.least_bytes[at] = place.size
    return place


def built_in(slot: Slot, **supported: Value) -> Value:
    if (name := slot.marks["builtin"]) not in supported:
        raise unsupported(f"@builtin({name})")
    return supported[name]


def shape_of(slot: Slot) -> tuple[str, int]:
    shape = numeric(slot.type)
    if not shape:
        raise unsupported(f"a {slot.type.name} between stages")
    return shape


def flattened(module: Module, slots: list[Slot]) -> Iterator[Slot]:
    for slot in slots:
        yield from module.structs.get(slot.type.name, [slot])


def arguments(module: Module, function: Function, given: Callable[[Slot], Value]) -> list[Value]:
    """An entry point's, from the value of each built-in and location."""
    return [
        {member.name: given(member) for member in module.structs[slot.type.name]}
        if slot.type.name in module.structs
        else given(slot)
        for slot in function.parameters
    ]


def varyings(module: Module, entry: str | None) -> tuple[dict[str, int], int]:
    """The first word of each location that a fragment shader takes, and the words in all."""
    firsts, end = {}, 0
    for slot in flattened(module, module.functions[entry].parameters if entry else []):
        if "location" in slot.marks:
            firsts[slot.marks["location"]], end = end, end + shape_of(slot)[1]
    return firsts, end


def _by_location(slots: Iterable[Slot]) -> dict[str, Type]:
    return {slot.marks["location"]: slot.type for slot in slots if "location" in slot.marks}


def _over_lanes(code: Code, body: Callable[[Number, Number], None]) -> Code:
    """Run `body` from %first to %end, with where its lanes start and which are before the end."""
    counter, end = Cells(code, parameter(code, "first")), parameter(code, "end")
    start, first = code.loop(), counter.kept()
    body(first, code.binary("<", code.binary("+", first, LANE_NUMBERS), end))
    counter.keep(following := code.binary("+", first, WIDTH))
    code.again(start, code.binary("<", following, end))
    code.do("ret i64 0")
    return code


def vertex_stage(
    module: Module, traits: Traits, layout: tuple[Attribute, ...], entry: str, name: str,
    fragment_entry: str | None,
) -> Code:  # fmt: skip
    """It stores what that fragment shader takes, or with none, the clip position."""
    code = Code(
        f"i64 @{name}(ptr %draw, ptr %indices, i64 %first, i64 %end, i64 %copy, ptr noalias %out)"
    )
    function, (firsts, words) = module.functions[entry], varyings(module, fragment_entry)
    firsts, words = (firsts, words) if fragment_entry else ({"position": 0}, 4)
    instance = parameter(code, "copy", "u")
    assert function.result
    outputs = list(flattened(module, [function.result]))
    if fragment_entry:
        given_out = _by_location(outputs)
        taken = _by_location(flattened(module, module.functions[fragment_entry].parameters))
        if not taken.items() <= given_out.items():
            raise SyntaxError(f"WGSL: {fragment_entry} takes what {entry} does not give")

    def shade(first: Number, alive: Number) -> None:
        at = moved(code, "%indices", code.binary("*", first, 4))
        index = Number("u", True, code.let(f"load {vector_of('i32')}, ptr {at}, align 4"))

        def given(slot: Slot) -> Value:
            if "builtin" in slot.marks:
                return built_in(slot, vertex_index=index, instance_index=instance)
            own = next(a for a in layout if a.location == int(slot.marks["location"]))
            pointer, (kind, count) = column(code, tables.BUFFERS + own.buffer), shape_of(slot)
            start = code.binary("*", instance if own.instanced else index, own.stride)
            start = code.binary("+", start, HEADER_BYTES + own.offset)
            start = code.call("umin", start, memory.read(code, pointer, 0, 1)[0])
            found = memory.read(code, pointer, start, min(count, own.words))
            rest = [constant(int(word == 3), kind) for word in range(len(found), count)]
            return packed([code.reinterpreted(word, kind) for word in found] + rest)

        tracer = Tracer(code, module, partial(bound, code, module, traits), alive)
        result = tracer.call(entry, *arguments(module, function, given))
        block = moved(code, "%out", code.binary("*", first, 4 * words))
        for slot in outputs:
            start = firsts.get(slot.marks.get("builtin") or slot.marks["location"])
            if start is not None:
                parts = scalars(result[slot.name] if isinstance(result, dict) else result)
                for word, part in enumerate(parts, start):
                    at = moved(code, block, word * WORD_BYTES)
                    code.do(f"store {code.widened(part)}, ptr {at}, align 4")

    return _over_lanes(code, shade)


def compute_stage(module: Module, traits: Traits, entry: str) -> Code:
    """One run of a row of invocations. They share nothing, so workgroups are only a count."""
    code = Code("i64 @compute(ptr %draw, i64 %row, i64 %first, i64 %end)")
    row = parameter(code, "row", "u")

    def run(first: Number, alive: Number) -> None:
        place = code.converted(code.binary("+", first, LANE_NUMBERS), "u"), row, constant(0, "u")
        given = partial(built_in, global_invocation_id=place)
        tracer = Tracer(code, module, partial(bound, code, module, traits), alive)
        tracer.call(entry, *arguments(module, module.functions[entry], given))

    return _over_lanes(code, run)
