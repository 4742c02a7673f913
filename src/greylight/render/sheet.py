"""The textures of one frame. A frame keeps its sheet, so it can be read at any time."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import wgpu

from greylight.arrays import Array
from greylight.render import device as gpu
from greylight.render import pipelines
from greylight.render.pipelines import IMAGE, RADIANCE, TEXELS, Lighting
from greylight.render.transfer import Readback, Stream, write_texture
from greylight.render.view import VIEW_BYTES, Window

HINTS_WANTED = 128 * 72  # whatever the picture's size, so the light costs and looks the same
COMPOSE_GROUP, MEND_GROUP = (16, 4), 64  # as in compose.wgsl
BLOOM_HEIGHTS = (90, 30, 10)


def hint_block(size: tuple[int, int]) -> int:
    """Pixels across one light hint."""
    return min(max(1, round((size[0] * size[1] / HINTS_WANTED) ** 0.5)), min(size) // 4)


def _reduced(size: tuple[int, int], block: int) -> tuple[int, int]:
    return -(-size[0] // block), -(-size[1] // block)


class Sheet:
    def __init__(self, size: tuple[int, int], lamps: tuple[Any, ...]) -> None:
        """`lamps` are bindings 2 to 6 of lighting.wgsl."""
        self.size = width, height = size
        self.block = hint_block(size)
        small = _reduced(size, self.block)
        usage = wgpu.BufferUsage.UNIFORM | wgpu.BufferUsage.COPY_DST
        self.uniform = gpu.device().create_buffer(size=VIEW_BYTES, usage=usage)
        self.edges, self.edge_vertices = Stream(wgpu.BufferUsage.VERTEX), 0
        self.lighting = Lighting(*[False] * len(Lighting._fields))

        self._gbuffer, self._image = gpu.texture(size, TEXELS), gpu.texture(size, IMAGE)
        self._guide, self._indirect = gpu.texture(small, TEXELS), gpu.texture(small, TEXELS)
        self.gbuffer, self.guide = self._gbuffer.create_view(), self._guide.create_view()
        self.image, self.lit = (
            self._image.create_view(),
            gpu.texture(size, RADIANCE, storage=True).create_view(),
        )
        self._blocks = _reduced(size, 2)
        self._shaded = gpu.texture(self._blocks, TEXELS).create_view()
        self.depth = gpu.texture(size, gpu.DEPTH).create_view()
        storage = wgpu.BufferUsage.STORAGE
        room = 4 * (MEND_GROUP + self._blocks[0] * self._blocks[1])
        self._doubts = gpu.device().create_buffer(
            size=room, usage=storage | wgpu.BufferUsage.COPY_DST
        )
        self._mend_groups = gpu.device().create_buffer(
            size=16, usage=storage | wgpu.BufferUsage.INDIRECT
        )
        rows = [min(count, height) for count in (*BLOOM_HEIGHTS, BLOOM_HEIGHTS[0])]
        *levels, glow = (
            gpu.texture((max(1, n * width // height), n), RADIANCE).create_view() for n in rows
        )

        smooth, indirect = gpu.sampler(), self._indirect.create_view()
        self.view_group = gpu.bind(pipelines.VIEW_SLOTS, self.uniform)
        lit_by = pipelines.LIGHT_SLOTS, self.uniform, self.gbuffer, *lamps
        self.light_group, self.shaded_group = (
            gpu.bind(*lit_by, indirect),
            gpu.bind(*lit_by, self._shaded),
        )
        self._lit_group = gpu.bind(pipelines.LIT_SLOTS, self.lit, self._doubts)
        self._count_group = gpu.bind(pipelines.COUNT_SLOTS, self._mend_groups)
        self._present_group = gpu.bind(
            pipelines.PRESENT_SLOTS, self.uniform, self.lit, glow, smooth
        )
        self._bloom_steps = [
            ("shrink", target, gpu.bind(pipelines.BLOOM_SLOTS, smooth, *[source] * 3))
            for source, target in pairwise([self.lit, *levels])
        ]
        self._bloom_steps.append(("gather", glow, gpu.bind(pipelines.BLOOM_SLOTS, smooth, *levels)))

    @cached_property
    def guide_readback(self) -> Readback:
        return Readback(self._guide)

    @cached_property
    def image_readback(self) -> Readback:
        return Readback(self._image)

    def write_indirect(self, texels: Array) -> None:
        write_texture(self._indirect, texels)

    def light(self, encoder: wgpu.GPUCommandEncoder) -> None:
        """From `gbuffer` and the indirect light to `lit`."""
        encoder.clear_buffer(self._doubts, 0, 4)
        drawing = gpu.begin(encoder, self._shaded)
        cover(drawing, pipelines.shade(self.lighting), self.light_group)
        drawing.end()
        computing = encoder.begin_compute_pass()
        computing.set_pipeline(pipelines.compose(self.lighting, "compose"))
        computing.set_bind_group(0, self.shaded_group)
        computing.set_bind_group(1, self._lit_group)
        across, down = (
            -(-count // side) for count, side in zip(self._blocks, COMPOSE_GROUP, strict=True)
        )
        computing.dispatch_workgroups(across, down)
        computing.set_pipeline(pipelines.compose(self.lighting, "count_doubts"))
        computing.set_bind_group(2, self._count_group)
        computing.dispatch_workgroups(1)
        computing.set_pipeline(pipelines.compose(self.lighting, "mend"))
        computing.set_bind_group(0, self.light_group)
        computing.dispatch_workgroups_indirect(self._mend_groups, 0)
        computing.end()

    def develop(self, encoder: wgpu.GPUCommandEncoder, graded: bool, window: Window | None) -> None:
        """Bloom, tone mapping and anti-aliasing: from `lit` to `image`."""
        for entry, target, group in () if window else self._bloom_steps:
            drawing = gpu.begin(encoder, target)
            cover(drawing, pipelines.bloom(entry), group)
            drawing.end()
        self._present(encoder, self.image, pipelines.present(False, graded), window)
        self.image_readback.request(encoder)  # now, or reading it would cost another round trip

    def read_gbuffer(self) -> Array:
        return Readback(self._gbuffer).read()

    def read_radiance(self, bounce_only: bool = False) -> Array:
        """(H, W, 3) float32, anti-aliased like the picture; or the indirect light alone."""
        target, encoder = gpu.texture(self.size, RADIANCE), gpu.device().create_command_encoder()
        if bounce_only:
            drawing = gpu.begin(encoder, target.create_view())
            cover(drawing, pipelines.bounce_only(self.lighting), self.light_group)
            drawing.end()
        else:
            self._present(encoder, target.create_view(), pipelines.present(True, False))
        return Readback(target).read(encoder)[..., :3].astype(np.float32)

    def _present(
        self, encoder: wgpu.GPUCommandEncoder, target: wgpu.GPUTextureView,
        stages: tuple[wgpu.GPURenderPipeline, wgpu.GPURenderPipeline], window: Window | None = None,
    ) -> None:  # fmt: skip
        whole, edges = stages
        drawing = gpu.begin(encoder, target, self.depth, window=window)
        cover(drawing, whole, self._present_group)
        if self.edge_vertices:
            drawing.set_pipeline(edges)
            drawing.set_vertex_buffer(0, self.edges.buffer)
            drawing.draw(self.edge_vertices)
        drawing.end()


def cover(
    drawing: wgpu.GPURenderPassEncoder, pipeline: wgpu.GPURenderPipeline, group: wgpu.GPUBindGroup
) -> None:
    """Run a pipeline over the whole target."""
    drawing.set_pipeline(pipeline)
    drawing.set_bind_group(0, group)
    drawing.draw(3)
