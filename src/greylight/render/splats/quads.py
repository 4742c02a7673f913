"""Blots to pixels on a GPU, as quads."""

from functools import cache

import wgpu

from greylight.render import device as gpu
from greylight.render.meshes import vertex_layout
from greylight.render.pipelines import IMAGE, RADIANCE, VIEW_SLOTS, Pipeline
from greylight.render.sheet import Sheet, cover
from greylight.render.splats.blots import WIDTH, Blots
from greylight.render.transfer import Stream

_LAYER_SLOTS = ("float",)
_BLOT = vertex_layout("instance", *((n, "float32x4") for n in range(WIDTH // 4)))
_MOST_AT_ONCE = 2**20  # a buffer that grows to twice their size is within every device's limit


@cache
def _pipelines() -> tuple[Pipeline, Pipeline]:
    module, under = gpu.shader("common", "splats"), ("one-minus-dst-alpha", "one")
    blot = gpu.pipeline(
        module, ("place_blot", "blot"), [VIEW_SLOTS], RADIANCE, buffers=[_BLOT],
        depth=gpu.Depth("greater-equal"), blend=gpu.blending(under, under),
        topology="triangle-strip",
    )  # fmt: skip
    over = gpu.blending(("one", "one-minus-src-alpha"), ("zero", "one"))
    groups = [VIEW_SLOTS, _LAYER_SLOTS]
    return blot, gpu.pipeline(module, ("whole_screen", "lay"), groups, IMAGE, blend=over)


class Quads:
    def __init__(self) -> None:
        self._stream = Stream(wgpu.BufferUsage.VERTEX)
        self._layer: tuple[tuple[int, int], wgpu.GPUTextureView, wgpu.GPUBindGroup] | None = None

    def paint(self, blots: Blots, sheet: Sheet) -> None:
        """Over the sheet's finished picture. They are summed in floats first: many are faint."""
        if self._layer is None or self._layer[0] != sheet.size:
            target = gpu.texture(sheet.size, RADIANCE).create_view()
            self._layer = sheet.size, target, gpu.bind(_LAYER_SLOTS, target)
        (_, target, group), (blot, lay) = self._layer, _pipelines()
        encoder = gpu.device().create_command_encoder()
        gpu.begin(encoder, target, clear=True).end()
        for start in range(0, len(blots.order), _MOST_AT_ONCE):
            table = blots.table.take(blots.order[start : start + _MOST_AT_ONCE], axis=0)
            drawing = gpu.begin(encoder, target, sheet.depth)
            drawing.set_pipeline(blot)
            drawing.set_bind_group(0, sheet.view_group)
            drawing.set_vertex_buffer(0, self._stream.write(table))
            drawing.draw(4, len(table))
            drawing.end()
            gpu.submit(encoder)
            encoder = gpu.device().create_command_encoder()
        drawing = gpu.begin(encoder, sheet.image)
        drawing.set_bind_group(1, group)
        cover(drawing, lay, sheet.view_group)
        drawing.end()
        sheet.image_readback.request(encoder)
        gpu.submit(encoder)
