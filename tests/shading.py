"""Running a few lines of WGSL on whichever device is current."""

import numpy as np
import wgpu
from devices import on_backend, on_driver

from greylight.render import device as gpu
from greylight.render.meshes import vertex_buffer, vertex_layout
from greylight.render.transfer import Readback, write_texture

SIZE = 61, 35  # no multiple of a block, a band or a vector
SHADER = """
@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var tiling: sampler;
struct Varyings { @builtin(position) clip: vec4f, @location(0) v: vec4f }
@vertex fn place(@location(0) clip: vec4f, @location(1) v: vec4f) -> Varyings {
    return Varyings(clip, v);
}
@fragment fn shade(in: Varyings) -> @location(0) vec4f { let v = in.v; BODY }
MORE
"""
COVERING = [(-1, -1, 0.5, 1, -3, -2, 0, 1), (6, -2, 1, 2, 9, -1, 1, 2), (-3, 9, 1, 3, -2, 8, 4, 0)]
ADD = gpu.blending(("one", "one"), ("one", "one"))
TEXELS = np.random.default_rng(0).integers(0, 256, (8, 6, 4), np.uint8)


def drawn(vertices, body="return v;", format_="rgba8unorm", repeat=True, more="", **options):
    """Rows of a clip position and four varyings."""
    device, slots = gpu.device(), ("float", "sampler")
    code = SHADER.replace("BODY", body).replace("MORE", more)
    module = device.create_shader_module(label="test", code=code)
    layout = vertex_layout("vertex", (0, "float32x4"), (1, "float32x4"))
    entries = "place", "shade"
    pipeline = gpu.pipeline(module, entries, [slots], "rgba16float", buffers=[layout], **options)
    picture, target = gpu.texture((6, 8), format_), gpu.texture(SIZE, "rgba16float")
    write_texture(picture, TEXELS)
    depth = gpu.texture(SIZE, gpu.DEPTH).create_view() if "depth" in options else None
    encoder = device.create_command_encoder()
    drawing = gpu.begin(encoder, target.create_view(), depth, clear=True)
    drawing.set_pipeline(pipeline)
    drawing.set_bind_group(0, gpu.bind(slots, picture.create_view(), gpu.sampler(repeat=repeat)))
    drawing.set_vertex_buffer(0, vertex_buffer(np.array(vertices, np.float32)))
    drawing.draw(len(vertices))
    drawing.end()
    return Readback(target).read(encoder).astype(float)


def on_both(draw):
    with on_backend("Software"):
        ours = draw()
    with on_driver():
        return ours, draw()


def stored(declarations, body, words=64, workgroup=1):
    """What a compute shader leaves in `data`, whose floats begin as 0, 1, 2 and so on."""
    device, slots = gpu.device(), ("storage",)
    code = f"""{declarations}
    @group(0) @binding(0) var<storage, read_write> data: Data;
    @compute @workgroup_size({workgroup})
    fn run(@builtin(global_invocation_id) id: vec3u) {{ {body} }}"""
    compute = {"module": device.create_shader_module(label="test", code=code), "entry_point": "run"}
    pipeline = device.create_compute_pipeline(layout=gpu.pipeline_layout([slots]), compute=compute)
    usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC
    buffer = device.create_buffer_with_data(data=np.arange(words, dtype=np.float32), usage=usage)
    encoder = device.create_command_encoder()
    computing = encoder.begin_compute_pass()
    computing.set_pipeline(pipeline)
    computing.set_bind_group(0, gpu.bind(slots, buffer))
    computing.dispatch_workgroups(1)
    computing.end()
    gpu.submit(encoder)
    if isinstance(buffer, wgpu.GPUBuffer):
        return np.frombuffer(device.queue.read_buffer(buffer), np.float32)
    device.queue.wait()
    return buffer.data.view(np.float32)
