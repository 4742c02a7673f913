"""A fragment shader as a function that shades one block of 4 × 4 pixels.

The pixels may belong to different triangles. Only interpolation is done once for each of those, so
small triangles cost little more than large ones. There are no helper pixels either: for
derivatives the shader is traced again one pixel over, and LLVM keeps only what leads to them.
"""

from collections.abc import Callable
from functools import partial, reduce

from greylight.lanes import WIDTH
from greylight.render.software import tables
from greylight.render.software.resources import BLOCK, Format
from greylight.render.software.wgsl import memory, stages
from greylight.render.software.wgsl.code import Code, Number, lanes_constant, vector_of
from greylight.render.software.wgsl.memory import moved
from greylight.render.software.wgsl.syntax import Module, Slot, unsupported
from greylight.render.software.wgsl.tracer import Tracer, library
from greylight.render.software.wgsl.values import Cells, Value, binary, each, packed, scalars

Blend = tuple[tuple[str, str], tuple[str, str]]  # source and destination factors: colour, alpha
_SHIFTS = (0, 0), (1, 0), (0, 1)  # the pixel itself, and the two that derivatives are taken to
_ACROSS = lanes_constant([lane % BLOCK for lane in range(WIDTH)])
_DOWN = lanes_constant([lane // BLOCK for lane in range(WIDTH)])


def _inputs_of(code: Code, module: Module, entry: str, triangle: str) -> list[list[Value]]:
    """The shader's arguments all over the block, were it all one triangle's, for each shift."""
    steps = [code.converted(lanes, "f") for lanes in (_ACROSS, _DOWN)]
    corner = [code.let(f"sitofp i64 %{name} to double") for name in "xy"]
    centre = [code.let(f"fadd double {value}, 0.5") for value in corner]
    firsts, _ = stages.varyings(module, entry)

    def cell(index: int) -> str:
        return code.let(f"load double, ptr {moved(code, triangle, 8 * index)}")

    def single(value: str) -> Number:
        return Number("f", False, code.let(f"fptrunc double {value} to float"))

    def plane(first: int) -> list[Number]:
        """Far from the origin a plane needs doubles, but within a block floats will do."""
        slopes, value = (cell(first), cell(first + 1)), cell(first + 2)
        for slope, at in zip(slopes, centre, strict=True):
            value = code.let(f"fadd double {value}, {code.let(f'fmul double {slope}, {at}')}")
        here = single(value)
        for slope, lanes in zip(slopes, steps, strict=True):
            here = code.binary("+", here, code.binary("*", single(slope), lanes))
        return [here, *(code.binary("+", here, single(slope)) for slope in slopes)]

    edges, depths = [plane(tables.EDGES + 3 * n) for n in range(3)], plane(tables.DEPTH_PLANE)
    addresses = [code.let(f"fptosi double {cell(tables.CORNERS + n)} to i64") for n in range(3)]
    corners = [code.let(f"inttoptr i64 {address} to ptr") for address in addresses]

    def given(shift: int, weights: list[Number], inverse_w: Number, slot: Slot) -> Value:
        if "builtin" in slot.marks:  # x and y are the same for every triangle: see `_placed`
            return stages.built_in(slot, position=(0.0, 0.0, depths[shift], inverse_w))
        manner = slot.marks.get("interpolate", "perspective").split(",")[0]
        if manner not in ("flat", "perspective"):
            raise unsupported(f"@interpolate({manner})")
        (kind, count), first, parts = stages.shape_of(slot), firsts[slot.marks["location"]], []
        for word in range(first, first + count):
            words = [memory.read(code, at, word * stages.WORD_BYTES, 1)[0] for at in corners]
            base, *others = (code.reinterpreted(own, kind) for own in words)
            value = base
            for other, weight in zip(others, weights, strict=True):
                if manner == "perspective":
                    rise = code.binary("*", code.binary("-", other, base), weight)
                    value = code.binary("+", value, rise)
            parts.append(value)
        return packed(parts)

    inputs, scales = [], tuple(single(cell(tables.SCALES + n)) for n in range(3))
    for shift in range(len(_SHIFTS)):
        own = binary(code, "*", tuple(edge[shift] for edge in edges), scales)
        inverse_w = reduce(partial(code.binary, "+"), own)
        of_slot = partial(given, shift, binary(code, "/", own[1:], inverse_w), inverse_w)
        inputs.append(stages.arguments(module, module.functions[entry], of_slot))
    return inputs


def _interpolated(code: Code, module: Module, entry: str, mask: Number) -> list[list[Value]]:
    """As `_inputs_of`, with each lane's from its own triangle."""
    owners = Number("f", True, code.let(f"load {vector_of('float')}, ptr %owners, align 4"))

    def take(bits: Number) -> tuple[Value, Number, Number]:
        """The first of these lanes' triangle: its inputs, its lanes, and the lanes still left."""
        lane = code.call(
            "ctpop", code.binary("&", code.binary("-", bits, 1), code.binary("^", bits, -1))
        )
        word = memory.read(code, "%owners", code.binary("*", lane, 4), 1)[0]
        owner = code.reinterpreted(word, "f")
        start = code.binary("*", code.converted(owner, "i"), 8 * tables.TRIANGLE_COLUMNS)
        inputs = _inputs_of(code, module, entry, moved(code, "%triangles", start))
        own = code.binary("==", owners, owner)
        return inputs, own, code.binary("&", bits, code.binary("^", code.bits(own), -1))

    inputs, _, left = take(mask)  # which also fills the lanes that are not drawn with sane values
    cells = Cells(code, [left, each(code.widened, inputs)])
    with code.when(code.binary("!=", left, 0)):
        start = code.loop()
        left, before = cells.kept()
        inputs, own, left = take(left)
        cells.keep([left, each(code.select, before, inputs, own)])
        code.again(start, code.binary("!=", left, 0))
    return list(cells.kept()[1])


def _placed(code: Code, module: Module, entry: str, shift: int, inputs: list[Value]) -> list[Value]:
    """With the pixels' x and y filled in."""
    corner = [stages.parameter(code, name) for name in "xy"]
    place = [
        code.binary("+", code.converted(code.binary("+", start, lanes), "f"), further + 0.5)
        for start, lanes, further in zip(corner, (_ACROSS, _DOWN), _SHIFTS[shift], strict=True)
    ]
    flat = iter(
        [v for given in inputs for v in (given.values() if isinstance(given, dict) else [given])]
    )

    def given(slot: Slot) -> Value:
        value = next(flat)
        return (*place, *value[2:]) if "builtin" in slot.marks else value

    return stages.arguments(module, module.functions[entry], given)


def _blended(code: Code, blend: Blend, source: Value, there: Value) -> Value:
    def term(factor: str, value: Value, channel: int) -> Value:
        if factor in ("zero", "one"):
            return value[channel] if factor == "one" else 0.0
        if "constant" in factor or "saturated" in factor:
            raise unsupported(f"the blend factor {factor}")
        weight = (source if "src" in factor else there)[3 if "alpha" in factor else channel]
        weight = binary(code, "-", 1.0, weight) if "minus" in factor else weight
        return binary(code, "*", value[channel], weight)

    return tuple(
        binary(code, "+", term(blend[n == 3][0], source, n), term(blend[n == 3][1], there, n))
        for n in range(4)
    )


def _store(code: Code, tracer: Tracer, colour: Value, target: Format, blend: Blend | None) -> None:
    pitch = stages.column(code, tables.TARGET_PITCH, "i64")
    across = code.let(f"mul i64 %x, {4 * target.words}")
    start = code.let(f"getelementptr i8, ptr {stages.column(code, tables.TARGET)}, i64 {across}")
    rows = []
    for row in range(BLOCK):
        down = code.let(f"mul i64 {pitch}, {code.let(f'add i64 %y, {row}')}")
        rows.append(code.let(f"getelementptr i8, ptr {start}, i64 {down}"))
    convert = partial(tracer.call, module=library())
    old = packed(memory.read_runs(code, rows, target.words))
    if blend:
        colour = convert("saturate", colour) if target.words == 1 else colour
        colour = _blended(code, blend, colour, convert("decoded", target._asdict(), old))
    new = each(code.select, old, convert("encoded", target._asdict(), colour), tracer.alive)
    memory.write_runs(code, rows, code.alike(*scalars(new)))


def _names(value: Value) -> set[str]:
    return {part.name for part in scalars(value) if isinstance(part, Number)}


def fragment_stage(
    module: Module, traits: stages.Traits, entry: str, target: Format | None, blend: Blend | None
) -> tuple[Code, bool]:
    """The function, which returns the lanes that were kept, and whether it may discard any."""
    code = Code("i64 @fragment(ptr %draw, ptr %triangles, ptr %owners, i64 %x, i64 %y, i64 %mask)")
    result = module.functions[entry].result
    if result and result.marks != {"location": "0"}:
        raise unsupported("a fragment shader's result that is not one colour at location 0")
    mask = stages.parameter(code, "mask", "u")
    inputs, covered = _interpolated(code, module, entry, mask), code.flags(mask)

    def trace(shift: int, derivative: Callable[[int, Value], Value]) -> tuple[Tracer, Value]:
        resource = partial(stages.bound, code, module, traits)
        tracer = Tracer(code, module, resource, covered, derivative)
        return tracer, tracer.call(entry, *_placed(code, module, entry, shift, inputs[shift]))

    seen: list[list[Value]] = [[] for _ in _SHIFTS]  # what derivatives are asked of, in turn

    stand_ins: set[str] = set()

    def note(shift: int, axis: int, value: Value) -> Value:
        seen[shift].append(value)
        stand_in = each(partial(code.reinterpreted, kind="f"), value)  # by a name of its own
        stand_ins.update(_names(stand_in))
        return stand_in

    tracer, colour = trace(0, partial(note, 0))
    if seen[0]:
        if code.made_from(stand_ins) & _names(seen[0]):
            mend = "textureSample takes one: use textureSampleLevel."
            raise unsupported("a derivative of what was made with another", mend)
        for shift in (1, 2):
            trace(shift, partial(note, shift))
        beside = iter(zip(*seen[1:], strict=True))
        tracer, colour = trace(0, lambda axis, value: binary(code, "-", next(beside)[axis], value))
    if target:
        _store(code, tracer, colour, target, blend)
    code.do(f"ret i64 {code.let(f'zext {code.bits(tracer.alive)} to i64')}")
    return code, tracer.alive is not covered
