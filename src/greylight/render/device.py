"""The process's one wgpu device, and the few verbs that every pass needs."""

import os
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, TypeAlias, cast

import wgpu

from greylight.errors import GreylightError, suggest
from greylight.render.software import device as software
from greylight.render.software.machine import is_able
from greylight.render.type_names import look_up_simple_types

Texture: TypeAlias = wgpu.GPUTexture
DEPTH = "depth32float"
_BACKENDS = software.BACKEND, "Vulkan", "OpenGL", "Metal", "D3D12"
_BEST_FIRST = ("DiscreteGPU", "IntegratedGPU", "VirtualGPU", "Unknown", "CPU")
_NO_ADAPTER = {
    "linux": "Install Mesa's drivers, which also work without a GPU: "
    "`apt install mesa-vulkan-drivers libvulkan1` "
    "(Fedora: mesa-vulkan-drivers; Arch: vulkan-swrast).",
    "win32": "Install your graphics card's current driver, with DirectX 12 or Vulkan.",
    "darwin": "Greylight needs Metal: update macOS.",
}


@cache
def device() -> wgpu.GPUDevice:
    """The best GPU, or else our own software device, which is quicker than any driver's.

    `GREYLIGHT_BACKEND` (Software, Vulkan, OpenGL, Metal, D3D12) narrows the choice.
    """
    backend = os.environ.get("GREYLIGHT_BACKEND", "")
    if backend and backend.lower() not in map(str.lower, _BACKENDS):
        raise GreylightError(f"GREYLIGHT_BACKEND is {backend!r}. {suggest(backend, _BACKENDS)}")
    is_wanted = backend.lower() == software.BACKEND.lower()
    if is_wanted and not is_able():
        raise GreylightError(
            "The software device needs an Arm processor or one with AVX2.\n"
            "Leave GREYLIGHT_BACKEND unset, to draw with a driver."
        )
    adapters = [] if is_wanted else _adapters(backend)
    has_gpu = any(adapter.info["adapter_type"] != "CPU" for adapter in adapters)
    if (is_wanted or not (backend or has_gpu)) and is_able():
        return cast(wgpu.GPUDevice, software.SoftwareDevice())
    return _opened(adapters, backend)


def _adapters(backend: str) -> list[wgpu.GPUAdapter]:
    if sys.platform == "linux":  # without it, Mesa's search for a Wayland display prints errors
        os.environ.setdefault("XDG_RUNTIME_DIR", tempfile.gettempdir())
    from wgpu.backends.wgpu_native import ffi  # loads the library

    look_up_simple_types(ffi)
    return [
        adapter
        for adapter in wgpu.gpu.enumerate_adapters_sync()
        if backend.lower() in ("", str(adapter.info["backend_type"]).lower())
    ]


def _opened(adapters: list[wgpu.GPUAdapter], backend: str) -> wgpu.GPUDevice:
    if not adapters:
        wanted = f" for GREYLIGHT_BACKEND={backend}" if backend else ""
        mend = _NO_ADAPTER.get(sys.platform, _NO_ADAPTER["linux"])
        spare = " Leave that unset, and none is needed." if backend and is_able() else ""
        raise GreylightError(f"No graphics adapter was found{wanted}.{spare}\n{mend}")

    def rank(adapter: wgpu.GPUAdapter) -> tuple[int, bool]:
        kind = str(adapter.info["adapter_type"])
        place = _BEST_FIRST.index(kind if kind in _BEST_FIRST else "Unknown")
        return place, adapter.info["backend_type"] == "OpenGL"

    best = min(adapters, key=rank)
    try:
        return best.request_device_sync()
    except RuntimeError:  # as through OpenGL on NVIDIA's driver, which has no compute shaders there
        raise GreylightError(
            f"{best.summary} could not be opened.\n"
            "Install its Vulkan driver and libvulkan1, and leave GREYLIGHT_BACKEND unset."
        ) from None


@cache
def shader(*names: str, **switches: bool) -> wgpu.GPUShaderModule:
    """WGSL files joined in order, under constants that let the compiler drop unused branches."""
    folder = files("greylight.render") / "shaders"
    parts = [f"const {name} = {str(value).lower()};" for name, value in switches.items()]
    parts += [(folder / f"{name}.wgsl").read_text("utf-8") for name in names]
    return device().create_shader_module(label=names[-1], code="\n".join(parts))


def texture(
    size: tuple[int, int], format_: str, layers: int = 1, mips: int = 1, storage: bool = False
) -> Texture:
    """A texture to draw into and sample; a colour one can be written and read back too."""
    usage = wgpu.TextureUsage.TEXTURE_BINDING | wgpu.TextureUsage.RENDER_ATTACHMENT
    if storage:
        usage |= wgpu.TextureUsage.STORAGE_BINDING
    if format_ != DEPTH:
        usage |= wgpu.TextureUsage.COPY_SRC | wgpu.TextureUsage.COPY_DST
    return device().create_texture(
        size=(*size, layers), format=format_, usage=usage, mip_level_count=mips
    )


def submit(encoder: wgpu.GPUCommandEncoder) -> None:
    device().queue.submit([encoder.finish()])


_SLOTS: dict[str, dict[str, Any]] = {
    "uniform": {"buffer": {"type": "uniform"}},
    "storage": {"buffer": {"type": "storage"}, "visibility": wgpu.ShaderStage.COMPUTE},
    "radiance out": {
        "storage_texture": {"format": "rgba16float", "access": "write-only"},
        "visibility": wgpu.ShaderStage.COMPUTE,
    },
    "float": {"texture": {"sample_type": "float"}},
    "layers": {"texture": {"sample_type": "float", "view_dimension": "2d-array"}},
    "uint": {"texture": {"sample_type": "uint"}},
    "depth": {"texture": {"sample_type": "depth"}},
    "sampler": {"sampler": {"type": "filtering"}},
    "comparison": {"sampler": {"type": "comparison"}},
}
Slots = tuple[str, ...]


@cache
def _layout(slots: Slots) -> wgpu.GPUBindGroupLayout:
    stages = wgpu.ShaderStage.VERTEX | wgpu.ShaderStage.FRAGMENT | wgpu.ShaderStage.COMPUTE
    entries = [{"binding": n, "visibility": stages, **_SLOTS[kind]} for n, kind in enumerate(slots)]
    return device().create_bind_group_layout(entries=entries)


def pipeline_layout(groups: Sequence[Slots]) -> wgpu.GPUPipelineLayout:
    return device().create_pipeline_layout(bind_group_layouts=[_layout(g) for g in groups])


def bind(slots: Slots, *resources: Any) -> wgpu.GPUBindGroup:
    """A bind group of buffers, texture views and samplers, numbered in order."""
    entries = [
        {"binding": n, "resource": {"buffer": item} if "buffer" in _SLOTS[kind] else item}
        for n, (kind, item) in enumerate(zip(slots, resources, strict=True))
    ]
    return device().create_bind_group(layout=_layout(slots), entries=entries)


class Depth(NamedTuple):
    test: str
    write: bool = False
    slope_bias: float = 0.0

    def state(self) -> dict[str, Any]:
        return {
            "format": DEPTH,
            "depth_compare": self.test,
            "depth_write_enabled": self.write,
            "depth_bias_slope_scale": self.slope_bias,
        }


def pipeline(
    module: wgpu.GPUShaderModule,
    entries: tuple[str, str | None],
    groups: Sequence[Slots],
    target: str | None,
    *,
    buffers: Sequence[dict[str, Any]] = (),
    depth: Depth | None = None,
    blend: dict[str, Any] | None = None,
    topology: str = "triangle-list",
    cull: str = "none",
) -> wgpu.GPURenderPipeline:
    """`entries` are the vertex and fragment functions."""
    vertex, fragment = entries
    targets = [{"format": target, "blend": blend}] if target else []
    return device().create_render_pipeline(
        layout=pipeline_layout(groups),
        vertex={"module": module, "entry_point": vertex, "buffers": list(buffers)},
        fragment={"module": module, "entry_point": fragment, "targets": targets}
        if fragment
        else None,
        primitive={"topology": topology, "cull_mode": cull},
        depth_stencil=depth.state() if depth else None,
    )


def blending(color: tuple[str, str], alpha: tuple[str, str]) -> dict[str, Any]:
    """Source and destination factors, added."""
    return {
        name: {"src_factor": source, "dst_factor": destination, "operation": "add"}
        for name, (source, destination) in (("color", color), ("alpha", alpha))
    }


def begin(
    encoder: wgpu.GPUCommandEncoder,
    color: wgpu.GPUTextureView | None,
    depth: wgpu.GPUTextureView | None = None,
    clear: bool = False,
    window: tuple[int, int, int, int] | None = None,
) -> wgpu.GPURenderPassEncoder:
    """A pass over these attachments, which start as they are unless cleared to zero."""
    load = "clear" if clear else "load"
    colors = [{"view": color, "load_op": load, "store_op": "store", "clear_value": (0, 0, 0, 0)}]
    depths = {
        "view": depth,
        "depth_load_op": load,
        "depth_store_op": "store",
        "depth_clear_value": 0.0,
    }
    drawing = encoder.begin_render_pass(
        color_attachments=colors if color else [],
        depth_stencil_attachment=depths if depth else None,
    )
    if window:
        drawing.set_scissor_rect(*window)
    return drawing


@cache
def sampler(
    repeat: bool = False, compare: bool = False, blend_mips: bool = False
) -> wgpu.GPUSampler:
    mode = "repeat" if repeat else "clamp-to-edge"
    return device().create_sampler(
        address_mode_u=mode, address_mode_v=mode, mag_filter="linear", min_filter="linear",
        mipmap_filter="linear" if blend_mips else "nearest",
        compare="greater-equal" if compare else None,
    )  # fmt: skip
