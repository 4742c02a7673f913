"""Every pipeline of a frame, each compiled when first drawn with."""

from functools import cache
from typing import Any, NamedTuple, TypeAlias

import wgpu

from greylight.render import device as gpu
from greylight.render.meshes import PAINT, SHAPE, SHIFT, vertex_layout
from greylight.render.pictures import PICTURE_SLOTS
from greylight.render.rack import DRESS, RACK_SLOTS

TEXELS, RADIANCE, IMAGE = "rgba32uint", "rgba16float", "rgba8unorm"
VIEW_SLOTS = ("uniform",)
LIGHT_SLOTS = ("uniform", "uint", "uniform", "uint", "depth", "depth", "comparison", "uint")
LIT_SLOTS, COUNT_SLOTS = ("radiance out", "storage"), ("storage",)
PRESENT_SLOTS = ("uniform", "float", "float", "sampler")
BLOOM_SLOTS = ("sampler", "float", "float", "float")
MARK = vertex_layout("vertex", (0, "float32x3"), (1, "float32x3"))
EDGE = vertex_layout("vertex", (0, "float32x3"), (1, "float32x3"))
FACET = vertex_layout("vertex", (0, "float32x4"), (1, "float32x4"))
BOUNDS = vertex_layout("vertex", (0, "float32x3"), (1, "float32x4"))
CONTACT = vertex_layout("vertex", *((n, "float32x3") for n in range(4)), (4, "float32x4"))
CASTER = vertex_layout("vertex", *((n, "float32x3") for n in range(8)), (8, "float32x4"))
_KEEP_ALPHA = ("zero", "one")
_UNPROTECTED = "one-minus-dst-alpha"
_ADD = gpu.blending(("one", "one"), _KEEP_ALPHA)
_MULTIPLY = gpu.blending(("zero", "src"), _KEEP_ALPHA)
Pipeline: TypeAlias = wgpu.GPURenderPipeline


class Lighting(NamedTuple):
    """The switches of `lighting.wgsl` and the files built on it. What is off costs nothing."""

    LAMPS: bool
    SUN: bool
    GLOSSY: bool
    HINTED: bool
    FOGGY: bool
    DETAILED: bool


def _lit(lighting: Lighting, *more: str) -> wgpu.GPUShaderModule:
    return gpu.shader("common", "lighting", "reduced", "shade", *more, **lighting._asdict())


@cache
def surface(textured: bool, cut_out: bool) -> Pipeline:
    module = gpu.shader("common", "surface", TEXTURED=textured, CUT_OUT=cut_out)
    return gpu.pipeline(
        module, ("place", "describe"), [VIEW_SLOTS, PICTURE_SLOTS], TEXELS,
        buffers=[SHAPE, PAINT, SHIFT], depth=gpu.Depth("greater", write=True),
    )  # fmt: skip


@cache
def dressed(textured: bool, cut_out: bool, clothed: bool) -> Pipeline:
    switches = {"TEXTURED": textured, "CUT_OUT": cut_out, "CLOTHED": clothed}
    return gpu.pipeline(
        gpu.shader("common", "surface", "dress", **switches), ("place_dressed", "describe_dressed"),
        [VIEW_SLOTS, PICTURE_SLOTS, RACK_SLOTS], TEXELS, buffers=[SHAPE, PAINT, SHIFT, DRESS],
        depth=gpu.Depth("greater", write=True),
    )  # fmt: skip


@cache
def guide(lighting: Lighting) -> Pipeline:
    return gpu.pipeline(_lit(lighting, "guide"), ("whole_screen", "reduce"), [LIGHT_SLOTS], TEXELS)


@cache
def shade(lighting: Lighting) -> Pipeline:
    return gpu.pipeline(_lit(lighting), ("whole_screen", "shade_blocks"), [LIGHT_SLOTS], TEXELS)


@cache
def bounce_only(lighting: Lighting) -> Pipeline:
    return gpu.pipeline(_lit(lighting), ("whole_screen", "bounce_only"), [LIGHT_SLOTS], RADIANCE)


@cache
def compose(lighting: Lighting, entry: str) -> wgpu.GPUComputePipeline:
    groups = [LIGHT_SLOTS, LIT_SLOTS, *([COUNT_SLOTS] if entry == "count_doubts" else [])]
    stage = wgpu.ProgrammableStage(module=_lit(lighting, "compose"), entry_point=entry)
    return gpu.device().create_compute_pipeline(layout=gpu.pipeline_layout(groups), compute=stage)


_OVERLAYS = {
    "mirror": ("place_mirrored", "mirror", "less", _ADD),
    "shine": ("place_body", "shine", "greater", _ADD),
    "protect": ("place", "protect", "equal", None),
    "glow": ("place", "glow", "equal", _ADD),
    # Glass dims a protected pixel, the same in every look, but adds nothing to it.
    "glow_in_glass": ("place", "glow", "greater", gpu.blending((_UNPROTECTED, "one"), _KEEP_ALPHA)),
    "glaze": (
        "place",
        "glaze",
        "greater",
        gpu.blending((_UNPROTECTED, "one-minus-src-alpha"), _KEEP_ALPHA),
    ),
}


@cache
def overlay(lighting: Lighting, name: str) -> Pipeline:
    vertex, fragment, test, blend = _OVERLAYS[name]
    return gpu.pipeline(
        _lit(lighting, "overlay"), (vertex, fragment), [LIGHT_SLOTS, PICTURE_SLOTS], RADIANCE,
        buffers=[SHAPE, PAINT, SHIFT], depth=gpu.Depth(test), blend=blend,
    )  # fmt: skip


@cache
def marks(lighting: Lighting) -> Pipeline:
    return gpu.pipeline(
        _lit(lighting, "overlay"), ("place_mark", "scorch"), [LIGHT_SLOTS], RADIANCE,
        buffers=[MARK], depth=gpu.Depth("greater"), blend=_MULTIPLY,
    )  # fmt: skip


def _figure(lamps: bool = False, sun: bool = False) -> wgpu.GPUShaderModule:
    lighting = Lighting(lamps, sun, GLOSSY=False, HINTED=False, FOGGY=False, DETAILED=False)
    return gpu.shader("common", "lighting", "figure", **lighting._asdict())


@cache
def figures() -> Pipeline:
    return gpu.pipeline(
        _figure(), ("place_facet", "describe_facet"), [VIEW_SLOTS], TEXELS, buffers=[FACET],
        depth=gpu.Depth("greater", write=True),
    )  # fmt: skip


@cache
def figure_light(lamps: bool, sun: bool) -> Pipeline:
    return gpu.pipeline(
        _figure(lamps, sun), ("place_bounds", "light_figure"), [LIGHT_SLOTS], RADIANCE,
        buffers=[BOUNDS], depth=gpu.Depth("less"), cull="back",
    )  # fmt: skip


def _darkening(entries: tuple[str, str], layout: dict[str, Any]) -> Pipeline:
    return gpu.pipeline(
        _figure(), entries, [LIGHT_SLOTS], RADIANCE, buffers=[layout], depth=gpu.Depth("less"),
        blend=_MULTIPLY, cull="back",
    )  # fmt: skip


@cache
def figure_contacts() -> Pipeline:
    return _darkening(("place_contact", "darken_ground"), CONTACT)


@cache
def figure_shadows() -> Pipeline:
    return _darkening(("place_caster", "hide_sun"), CASTER)


@cache
def clouds() -> Pipeline:
    return gpu.pipeline(
        gpu.shader("common", "weather"), ("whole_screen", "clouds"), [VIEW_SLOTS, RACK_SLOTS],
        RADIANCE, depth=gpu.Depth("greater-equal"),
        blend=gpu.blending(("one", "one-minus-src-alpha"), _KEEP_ALPHA),
    )  # fmt: skip


@cache
def rain() -> Pipeline:
    return gpu.pipeline(
        gpu.shader("common", "weather"), ("place_streak", "streak"), [VIEW_SLOTS], RADIANCE,
        buffers=[EDGE], depth=gpu.Depth("greater"), topology="line-list",
        blend=gpu.blending((_UNPROTECTED, "one"), _KEEP_ALPHA),
    )  # fmt: skip


@cache
def bloom(entry: str) -> Pipeline:
    return gpu.pipeline(gpu.shader("bloom"), ("cover", entry), [BLOOM_SLOTS], RADIANCE)


@cache
def present(linear: bool, graded: bool) -> tuple[Pipeline, Pipeline]:
    """The whole picture, then its edges."""
    module = gpu.shader("common", "present", LINEAR=linear, GRADED=graded)
    groups, target = [PRESENT_SLOTS], RADIANCE if linear else IMAGE
    whole = gpu.pipeline(
        module, ("whole_screen", "present"), groups, target, depth=gpu.Depth("always")
    )
    edges = gpu.pipeline(
        module, ("place_edge", "soften"), groups, target, buffers=[EDGE],
        depth=gpu.Depth("greater"), topology="line-list",
    )  # fmt: skip
    return whole, edges
