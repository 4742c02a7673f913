"""wgpu's encoders and passes, which write a `Plan`.

A plan is raw addresses, so what wgpu would refuse as unsafe is refused here too.
"""

from typing import Any

import numpy as np

from greylight.arrays import Array
from greylight.lanes import WIDTH
from greylight.render.software import tables as t
from greylight.render.software.machine import Program
from greylight.render.software.pipelines import RenderPipeline
from greylight.render.software.plan import Plan, Run
from greylight.render.software.resources import BindGroup, Buffer, Texture

Attachment = dict[str, Any]
_NO_GROUP = BindGroup([])


class _Pass:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._groups = plan, [_NO_GROUP] * t.MOST_GROUPS
        self._pipeline: Any = None

    def set_pipeline(self, pipeline: Any) -> None:
        self._pipeline = pipeline
        self._plan.held.append(pipeline)

    def set_bind_group(self, index: int, group: BindGroup) -> None:
        self._groups[index] = group
        self._plan.held.append(group)

    def _bound(self) -> tuple[Program, Any, list[int]]:
        """What the pipeline compiles to for these groups, and a draw's columns up to BUFFERS."""
        first, second, third = self._groups
        traits = (first.traits, second.traits, third.traits)[: self._pipeline.groups]
        program, shaders = self._pipeline.compiled(traits)
        program.check(first.sizes + second.sizes + third.sizes)
        return program, shaders, first.addresses + second.addresses + third.addresses


class RenderPass(_Pass):
    def __init__(
        self, plan: Plan, colour: Texture | None, depth: Texture | None, cleared: list[Texture]
    ) -> None:
        super().__init__(plan)
        self._cleared = [column for own in cleared for column in (own.start, own.pitch)]
        sizes = {(own.width, own.height) for own in (colour, depth) if own}
        if len(sizes) != 1:
            raise ValueError(f"A pass draws into textures of one size, not {sizes}.")
        self._size, self._targets = sizes.pop(), list[int]()
        for own in colour, depth:
            self._targets += (own.start, own.pitch) if own else (0, 0)
        if colour:
            colour.use("drawn")
        self._formats = colour and colour.format, depth and depth.format
        self._viewport = self._scissor = 0, 0, *self._size
        self._frame = [*self._viewport, *self._scissor]  # a draw's VIEWPORT and SCISSOR
        self._buffers, self._runs = [0] * t.MOST_BUFFERS, list[Run]()
        plan.held += colour, depth

    def set_pipeline(self, pipeline: RenderPipeline) -> None:
        if pipeline.formats != self._formats:
            raise ValueError(f"A pipeline for {pipeline.formats} is in a pass for {self._formats}.")
        super().set_pipeline(pipeline)

    def set_viewport(self, left: int, top: int, width: int, height: int, *depths: float) -> None:
        if depths != (0, 1):
            raise ValueError("The software device's depths run from 0 to 1.")
        self._viewport = left, top, width, height
        self._reframe()

    def set_scissor_rect(self, left: int, top: int, width: int, height: int) -> None:
        self._scissor = left, top, width, height
        self._reframe()

    def _reframe(self) -> None:
        """Triangles are not clipped, so the viewport cuts as the scissor does."""
        (x, y, wide, high), (left, top, width, height) = self._viewport, self._scissor
        right, bottom = min(x + wide, left + width), min(y + high, top + height)
        ends = min(right, self._size[0]), min(bottom, self._size[1])
        self._frame = [*self._viewport, max(x, left, 0), max(y, top, 0), *ends]

    def set_vertex_buffer(self, slot: int, buffer: Buffer) -> None:
        self._buffers[slot] = buffer.address
        self._plan.held.append(buffer)

    def set_index_buffer(self, buffer: Buffer, format_: str) -> None:
        if format_ != "uint32":
            raise ValueError("The software device's indices are uint32.")
        self._indices = buffer
        self._plan.held.append(buffer)

    def draw(self, count: int, instances: int = 1) -> None:
        self._plan.held.append(indices := np.arange(count + WIDTH, dtype=np.uint32))
        self._record(indices.ctypes.data, count, range(instances))

    def draw_indexed(
        self, count: int, instances: int = 1, first: int = 0, base: int = 0, instance: int = 0
    ) -> None:
        if base or first < 0 or 4 * (first + count) > self._indices.size:
            raise ValueError("A draw has a base vertex, or reaches outside its index buffer.")
        self._record(self._indices.start + 4 * first, count, range(instance, instance + instances))

    def _record(self, indices: int, count: int, instances: range) -> None:
        if 0 in self._buffers[: self._pipeline.buffers]:
            raise ValueError(f"Vertex buffer {self._buffers.index(0)} is not set.")
        _, columns, row = self._bound()
        draw = self._plan.draw(row + self._buffers + self._targets + columns + self._frame)
        self._runs.append((draw, indices, count, instances))

    def end(self) -> None:
        self._plan.rasterise(self._runs, self._size, self._cleared)


class ComputePass(_Pass):
    def dispatch_workgroups(self, across: int, down: int = 1) -> None:
        self._dispatch(np.array([across, down], np.uint32))

    def dispatch_workgroups_indirect(self, buffer: Buffer, offset: int) -> None:
        """The counts are copied first: a thread that comes late must find what the others did."""
        buffer.check(offset, 12)
        counts = np.zeros(2, np.uint32)
        self._plan.phase(t.COPY, 1, counts.nbytes, counts.ctypes.data, 0, buffer.start + offset)
        self._plan.held.append(buffer)
        self._dispatch(counts)

    def _dispatch(self, counts: Array) -> None:
        program, shader, row = self._bound()
        self._plan.phase(t.COMPUTE, shader, self._plan.draw(row), counts.ctypes.data, *program.note)
        self._plan.held.append(counts)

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
        buffer.check(offset, size)
        self._plan.phase(t.COPY, 1, size, buffer.start + offset)
        self._plan.held.append(buffer)

    def copy_texture_to_buffer(self, source: Any, layout: Any, size: tuple[int, ...]) -> None:
        texture, buffer, pitch = source["texture"], layout["buffer"], layout["bytes_per_row"]
        row = 4 * texture.traits.words * size[0]
        if size != texture.size or size[2] > 1 or row > pitch:
            raise ValueError("The software device copies only the whole of a texture of one layer.")
        buffer.check(0, pitch * size[1])
        self._plan.phase(t.COPY, size[1], row, buffer.start, pitch, texture.start, texture.pitch)
        self._plan.held += texture, buffer
