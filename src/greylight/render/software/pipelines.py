"""Pipelines. Each is compiled when first used, for the formats and samplers that are then bound."""

from collections import ChainMap
from functools import partial
from typing import Any

from greylight.render.software import tables
from greylight.render.software.machine import Program
from greylight.render.software.resources import FORMATS
from greylight.render.software.wgsl.code import Code, constant, known_of
from greylight.render.software.wgsl.fragments import Blend, fragment_stage
from greylight.render.software.wgsl.stages import (
    Attribute,
    Traits,
    compute_stage,
    varyings,
    vertex_stage,
)
from greylight.render.software.wgsl.syntax import parse, unsupported
from greylight.render.software.wgsl.tracer import Tracer

_TESTS = {
    "less": tables.LESS,
    "less-equal": tables.LESS | tables.EQUAL,
    "equal": tables.EQUAL,
    "greater": tables.GREATER,
    "greater-equal": tables.GREATER | tables.EQUAL,
    "always": tables.LESS | tables.EQUAL | tables.GREATER,
}
_TOPOLOGIES = {"triangle-list": 0, "line-list": tables.LINES}
_CULLING = {"none": 0, "back": tables.CULLS_BACKS}


class RenderPipeline:
    def __init__(
        self, layout: int, vertex: dict[str, Any], fragment: dict[str, Any] | None,
        primitive: dict[str, str], depth_stencil: dict[str, Any] | None,
    ) -> None:  # fmt: skip
        """As wgpu's descriptors, but a layout is a count of groups, and a module is its text."""
        self.groups, self._source = layout, vertex["module"]
        self._entries = vertex["entry_point"], fragment["entry_point"] if fragment else None
        self._layout = tuple(
            Attribute(
                a["shader_location"],
                slot,
                b["array_stride"],
                a["offset"],
                _words(a["format"]),
                b["step_mode"] == "instance",
            )
            for slot, b in enumerate(vertex["buffers"])
            for a in b["attributes"]
        )
        (target,) = (fragment and fragment["targets"]) or [{"format": None, "blend": None}]
        self._target, self._blend = FORMATS.get(target["format"]), _factors(target["blend"])
        if self._target and self._target.srgb:
            raise unsupported("drawing into an sRGB texture")
        depth = depth_stencil or {}
        self.formats = target["format"], depth.get("format")  # of the passes that it can draw in
        self.buffers = len(vertex["buffers"])
        if primitive["topology"] not in _TOPOLOGIES:
            raise unsupported(primitive["topology"])
        self.flags = _TESTS[depth.get("depth_compare", "always")] | _CULLING[primitive["cull_mode"]]
        self.flags |= _TOPOLOGIES[primitive["topology"]] | tables.BLENDS * bool(self._blend)
        self.flags |= tables.WRITES_DEPTH * depth.get("depth_write_enabled", False)
        self._bias = round(depth.get("depth_bias_slope_scale", 0) * tables.BIAS_UNIT)
        self._compiled: dict[Traits, tuple[Program, list[int]]] = {}

    def compiled(self, traits: Traits) -> tuple[Program, list[int]]:
        """With a draw's columns from PLACE_SHADER to SLOPE_BIAS."""
        if not (found := self._compiled.get(traits)):
            key = self._source, self._entries, self._layout, self._target, self._blend, traits
            program = Program(repr(key), lambda: self._write(traits))
            words, discards = program.note
            shaders = [program.address(name) for name in ("place", "vertex", "fragment")]
            columns = [*shaders, words, self.flags | tables.DISCARDS * discards, self._bias]
            found = self._compiled.setdefault(traits, (program, columns))
        return found

    def _write(self, traits: Traits) -> tuple[list[Code], list[int]]:
        module, entry = parse(self._source), self._entries[1]
        vertex = partial(vertex_stage, module, traits, self._layout, self._entries[0])
        functions, discards = [vertex("place", None)], False
        if entry:
            code, discards = fragment_stage(module, traits, entry, self._target, self._blend)
            functions += vertex("vertex", entry), code
        return functions, [varyings(module, entry)[1], discards]


def _words(format_: str) -> int:
    """In a vertex attribute."""
    element, _, count = format_.partition("x")
    if not element.endswith("32"):
        raise unsupported(f"the vertex format {format_}")
    return int(count or 1)


def _factors(blend: dict[str, dict[str, str]] | None) -> Blend | None:
    if not blend:
        return None
    if any(part["operation"] != "add" for part in blend.values()):
        raise unsupported("blending that does not add")
    colour, alpha = ((blend[p]["src_factor"], blend[p]["dst_factor"]) for p in ("color", "alpha"))
    return colour, alpha


class ComputePipeline:
    def __init__(self, layout: int, compute: Any) -> None:
        self.groups, self._source, self._entry = layout, compute["module"], compute["entry_point"]
        self._compiled: dict[Traits, tuple[Program, int]] = {}

    def compiled(self, traits: Traits) -> tuple[Program, int]:
        """With its shader's address. Its note is its workgroups' width and height."""
        if not (found := self._compiled.get(traits)):
            key = self._source, self._entry, traits
            program = Program(repr(key), lambda: self._write(traits))
            found = self._compiled.setdefault(traits, (program, program.address("compute")))
        return found

    def _write(self, traits: Traits) -> tuple[list[Code], list[int]]:
        module = parse(self._source)
        tracer = Tracer(Code(""), module, str, constant(True, "b"))
        sides = [tracer.value(side, ChainMap()) for side in module.functions[self._entry].workgroup]
        width, height, deep, *_ = *(int(known_of(side) or 0) for side in sides), 1, 1
        if deep != 1:
            raise unsupported("a workgroup of three dimensions")
        return [compute_stage(module, traits, self._entry)], [width, height]
