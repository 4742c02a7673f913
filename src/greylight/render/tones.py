"""Tones: four bytes a pixel that guide the upscaler, at a sheet's size and at twice that."""

from functools import cache

import wgpu

from greylight.arrays import Array
from greylight.render import device as gpu
from greylight.render.meshes import PAINT, SHAPE, SHIFT
from greylight.render.pictures import PICTURE_SLOTS
from greylight.render.pipelines import FACET, IMAGE, LIGHT_SLOTS, Lighting, Pipeline
from greylight.render.rack import DRESS, RACK_SLOTS
from greylight.render.transfer import Readback

_ADD = gpu.blending(("one", "one"), ("one", "one"))


class ToneSheet:
    def __init__(self, size: tuple[int, int]) -> None:
        """`size` is the small frame's."""
        self.size, double = size, (2 * size[0], 2 * size[1])
        textures = gpu.texture(size, IMAGE), gpu.texture(double, IMAGE)
        self.small, self.fine = (texture.create_view() for texture in textures)
        self.depth = gpu.texture(double, gpu.DEPTH).create_view()
        self._readbacks = [Readback(texture) for texture in textures]

    def read(self, encoder: wgpu.GPUCommandEncoder) -> tuple[Array, Array]:
        """The small tones and the fine ones, after submitting `encoder`'s work."""
        small, fine = self._readbacks
        small.request(encoder)
        texels = fine.read(encoder)
        return small.collect(), texels


@cache
def fine(detailed: bool, textured: bool, cut_out: bool, clothed: bool) -> Pipeline:
    module = gpu.shader(
        "common", "surface", "dress", "tones", "fine_tones",
        DETAILED=detailed, TEXTURED=textured, CUT_OUT=cut_out, CLOTHED=clothed,
    )  # fmt: skip
    return gpu.pipeline(
        module, ("place_dressed", "tone_dressed") if detailed else ("place", "tone_bare"),
        [LIGHT_SLOTS, PICTURE_SLOTS, *[RACK_SLOTS] * detailed], IMAGE,
        buffers=[SHAPE, PAINT, SHIFT, *[DRESS] * detailed], depth=gpu.Depth("greater", write=True),
    )  # fmt: skip


def _over(lighting: Lighting) -> wgpu.GPUShaderModule:
    names = "common", "lighting", "reduced", "shade", "overlay", "tones", "small_tones"
    return gpu.shader(*names, **lighting._asdict())


@cache
def small(lighting: Lighting) -> Pipeline:
    entries = "whole_screen", "tone_gbuffer"
    return gpu.pipeline(_over(lighting), entries, [LIGHT_SLOTS], IMAGE, depth=gpu.Depth("always"))


@cache
def overlay(lighting: Lighting, vertex: str, fragment: str) -> Pipeline:
    return gpu.pipeline(
        _over(lighting), (vertex, fragment), [LIGHT_SLOTS, PICTURE_SLOTS], IMAGE,
        buffers=[SHAPE, PAINT, SHIFT], depth=gpu.Depth("greater-equal"), blend=_ADD,
    )  # fmt: skip


@cache
def figures(lighting: Lighting) -> Pipeline:
    return gpu.pipeline(
        _over(lighting), ("place_point", "mark"), [LIGHT_SLOTS], IMAGE, buffers=[FACET],
        depth=gpu.Depth("greater-equal"), blend=_ADD,
    )  # fmt: skip
