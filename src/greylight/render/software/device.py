"""The software device, which answers to as much of wgpu's interface as `render` uses."""

from typing import Any, ClassVar

from greylight.arrays import Array
from greylight.render.software.encoder import Encoder
from greylight.render.software.pipelines import ComputePipeline, RenderPipeline
from greylight.render.software.queue import Queue
from greylight.render.software.resources import BindGroup, Buffer, Sampler, Texture

BACKEND = "Software"
_SAMPLING = "linear", "greater-equal", None  # the only filter, and the only comparison


class Adapter:
    summary = "Greylight's software device (CPU)"
    info: ClassVar = {"adapter_type": "CPU", "backend_type": BACKEND, "description": "built in"}


class MappableBuffer(Buffer):
    def __init__(self, size: int, queue: Queue) -> None:
        super().__init__(size)
        self._queue = queue

    def map_sync(self, mode: int) -> None:
        self._queue.wait()

    def read_mapped(self, copy: bool) -> Array:
        return self.data.copy() if copy else self.data

    def unmap(self) -> None:
        """It is ordinary memory all along."""


class SoftwareDevice:
    adapter, queue = Adapter(), Queue()
    create_command_encoder = Encoder
    create_render_pipeline = RenderPipeline
    create_compute_pipeline = ComputePipeline

    def create_shader_module(self, label: str, code: str) -> str:
        return code

    def create_buffer(self, size: int, usage: int) -> Buffer:
        return MappableBuffer(size, self.queue)

    def create_buffer_with_data(self, data: Array, usage: int) -> Buffer:
        (buffer := Buffer(data.nbytes)).write(0, data)
        return buffer

    def create_texture(
        self, size: tuple[int, int, int], format: str, usage: int, mip_level_count: int
    ) -> Texture:
        return Texture(size, format, mip_level_count)

    def create_sampler(self, address_mode_u: str, mipmap_filter: str, **rest: object) -> Sampler:
        if address_mode_u == "mirror-repeat" or set(rest.values()) - {address_mode_u, *_SAMPLING}:
            raise ValueError(f"The software device has no such sampler: {address_mode_u}, {rest}.")
        return Sampler(address_mode_u == "repeat", mipmap_filter == "linear")

    def create_bind_group_layout(self, entries: object) -> None:
        """Nothing here needs one."""

    def create_pipeline_layout(self, bind_group_layouts: list[None]) -> int:
        return len(bind_group_layouts)

    def create_bind_group(self, layout: None, entries: list[dict[str, Any]]) -> BindGroup:
        return BindGroup(entries)
