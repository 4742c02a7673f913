"""The software device, which answers to as much of wgpu's interface as `render` uses."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import numpy as np

from greylight.arrays import Array
from greylight.render.software.passes import ComputePass, RenderPass
from greylight.render.software.pipelines import ComputePipeline, RenderPipeline
from greylight.render.software.resources import BindGroup, Buffer, Sampler, Texture

BACKEND = "Software"
Commands = list[Callable[[], None]]


class Adapter:
    summary = "Greylight's software device (CPU)"
    info: ClassVar = {"adapter_type": "CPU", "backend_type": BACKEND, "description": "built in"}


class Encoder:
    def __init__(self) -> None:
        self._commands: Commands = []

    def begin_render_pass(
        self,
        color_attachments: list[dict[str, Any]],
        depth_stencil_attachment: dict[str, Any] | None,
    ) -> RenderPass:
        """What it clears, it clears to zero."""
        (colour,), depth = color_attachments or [{}], depth_stencil_attachment or {}
        cleared = [own["view"] for own in (colour, depth) if "clear" in own.values()]
        self._commands.append(drawing := RenderPass(colour.get("view"), depth.get("view"), cleared))
        return drawing

    def begin_compute_pass(self) -> ComputePass:
        self._commands.append(computing := ComputePass())
        return computing

    def clear_buffer(self, buffer: Buffer, offset: int, size: int) -> None:
        self._commands.append(partial(buffer.data[offset : offset + size].fill, 0))

    def copy_texture_to_buffer(self, source: Any, layout: Any, size: tuple[int, ...]) -> None:
        texture = source["texture"]
        rows = layout["buffer"].data.reshape(-1, layout["bytes_per_row"])
        part = np.s_[: size[1], : 4 * texture.traits.words * size[0]]
        self._commands.append(partial(np.copyto, rows[part], texture.rows()[part]))

    def finish(self) -> Commands:
        return self._commands


class Queue:
    """It does all at once, on the caller's thread and the workers'."""

    def write_buffer(self, buffer: Buffer, offset: int, values: Array) -> None:
        buffer.write(offset, values)

    def write_texture(self, target: dict[str, Any], texels: Array, *layout: object) -> None:
        target["texture"].write(texels, target["mip_level"], target["origin"][2])

    def submit(self, finished: list[Commands]) -> None:
        for commands in finished:
            for command in commands:
                command()


class SoftwareDevice:
    adapter, queue = Adapter(), Queue()
    create_command_encoder = Encoder
    create_render_pipeline = RenderPipeline
    create_compute_pipeline = ComputePipeline

    def create_shader_module(self, label: str, code: str) -> str:
        return code

    def create_buffer(self, size: int, usage: int) -> Buffer:
        return Buffer(size)

    def create_buffer_with_data(self, data: Array, usage: int) -> Buffer:
        (buffer := Buffer(data.nbytes)).write(0, data)
        return buffer

    def create_texture(
        self, size: tuple[int, int, int], format: str, usage: int, mip_level_count: int
    ) -> Texture:
        return Texture(size, format, mip_level_count)

    def create_sampler(self, address_mode_u: str, mipmap_filter: str, **rest: object) -> Sampler:
        return Sampler(address_mode_u == "repeat", mipmap_filter == "linear")

    def create_bind_group_layout(self, entries: object) -> None:
        """Nothing here needs one."""

    def create_pipeline_layout(self, bind_group_layouts: list[None]) -> int:
        return len(bind_group_layouts)

    def create_bind_group(self, layout: None, entries: list[dict[str, Any]]) -> BindGroup:
        return BindGroup(entries)
