"""wgpu's encoders and passes, which write a `Plan`."""

from typing import Any

import numpy as np

from greylight.lanes import WIDTH
from greylight.render.software import tables as t
from greylight.render.software.pipelines import ComputePipeline, RenderPipeline
from greylight.render.software.plan import Plan, Run
from greylight.render.software.resources import BindGroup, Buffer, Texture
from greylight.render.software.wgsl.stages import Traits

Attachment = dict[str, Any]
_NO_GROUP = BindGroup([])


class _Pass:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._groups = plan, [_NO_GROUP] * t.MOST_GROUPS
        self._pipeline: Any = None

    def set_pipeline(self, pipeline: RenderPipeline | ComputePipeline) -> None:
        self._pipeline = pipeline
        self._plan.held.append(pipeline)

    def set_bind_group(self, index: int, group: BindGroup) -> None:
        self._groups[index] = group
        self._plan.held.append(group)

    def _bound(self) -> tuple[Traits, list[int]]:
        """What the pipeline is compiled for, and a draw's columns up to BUFFERS."""
        first, second, third = self._groups
        traits = (first.traits, second.traits, third.traits)[: self._pipeline.groups]
        return traits, first.addresses + second.addresses + third.addresses


class RenderPass(_Pass):
    def __init__(
        self, plan: Plan, colour: Texture | None, depth: Texture | None, cleared: list[Texture]
    ) -> None:
        super().__init__(plan)
        self._cleared = [column for own in cleared for column in (own.start, own.pitch)]
        some = colour or depth
        assert some
        self._size, self._targets = (some.width, some.height), list[int]()
        for own in colour, depth:
            self._targets += (own.start, own.pitch) if own else (0, 0)
        self._viewport, self._scissor = [0, 0, *self._size], [0, 0, *self._size]
        self._buffers, self._runs = [0] * t.MOST_BUFFERS, list[Run]()
        plan.held += colour, depth

    def set_viewport(self, left: int, top: int, width: int, height: int, *depths: float) -> None:
        self._viewport = [left, top, width, height]

    def set_scissor_rect(self, left: int, top: int, width: int, height: int) -> None:
        right, bottom = min(left + width, self._size[0]), min(top + height, self._size[1])
        self._scissor = [max(left, 0), max(top, 0), right, bottom]

    def set_vertex_buffer(self, slot: int, buffer: Buffer) -> None:
        self._buffers[slot] = buffer.address
        self._plan.held.append(buffer)

    def set_index_buffer(self, buffer: Buffer, format_: str) -> None:
        assert format_ == "uint32"
        self._indices = buffer
        self._plan.held.append(buffer)

    def draw(self, count: int, instances: int = 1) -> None:
        self._plan.held.append(indices := np.arange(count + WIDTH, dtype=np.uint32))
        self._record(indices.ctypes.data, count, range(instances))

    def draw_indexed(
        self, count: int, instances: int = 1, first: int = 0, base: int = 0, instance: int = 0
    ) -> None:
        assert not base and 4 * (first + count) <= self._indices.size
        self._record(self._indices.start + 4 * first, count, range(instance, instance + instances))

    def _record(self, indices: int, count: int, instances: range) -> None:
        traits, row = self._bound()
        row += self._buffers + self._targets + self._pipeline.columns(traits)
        draw = self._plan.draw(row + self._viewport + self._scissor)
        self._runs.append((draw, indices, count, instances))

    def end(self) -> None:
        self._plan.rasterise(self._runs, self._size, self._cleared)


class ComputePass(_Pass):
    def dispatch_workgroups(self, across: int, down: int = 1) -> None:
        (counts := Buffer(8)).write(0, np.array([across, down], np.uint32))
        self.dispatch_workgroups_indirect(counts, 0)

    def dispatch_workgroups_indirect(self, buffer: Buffer, offset: int) -> None:
        traits, row = self._bound()
        shader, *size = self._pipeline.compiled(traits)
        self._plan.phase(t.COMPUTE, shader, self._plan.draw(row), buffer.start + offset, *size)
        self._plan.held.append(buffer)

    def end(self) -> None:
        """Each dispatch is in the plan already."""


class Encoder:
    def __init__(self) -> None:
        self._plan = Plan()
        self.finish = self._plan.finish

    def begin_render_pass(
        self, color_attachments: list[Attachment], depth_stencil_attachment: Attachment | None
    ) -> RenderPass:
        """What it clears, it clears to zero."""
        (colour,), depth = color_attachments or [{}], depth_stencil_attachment or {}
        cleared = [own["view"] for own in (colour, depth) if "clear" in own.values()]
        return RenderPass(self._plan, colour.get("view"), depth.get("view"), cleared)

    def begin_compute_pass(self) -> ComputePass:
        return ComputePass(self._plan)

    def clear_buffer(self, buffer: Buffer, offset: int, size: int) -> None:
        assert offset + size <= buffer.size
        self._plan.phase(t.COPY, 1, size, buffer.start + offset)
        self._plan.held.append(buffer)

    def copy_texture_to_buffer(self, source: Any, layout: Any, size: tuple[int, ...]) -> None:
        texture, buffer, pitch = source["texture"], layout["buffer"], layout["bytes_per_row"]
        row = 4 * texture.traits.words * size[0]
        assert size == texture.size and row <= pitch and pitch * size[1] <= buffer.size
        self._plan.phase(t.COPY, size[1], row, buffer.start, pitch, texture.start, texture.pitch)
        self._plan.held += texture, buffer
