"""Runs a compose shader on its test vectors, as a team's own engine would: from the folder alone.

python run_shader.py FOLDER glsl|hlsl OUT.npz
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

ENABLED = 32  # its place among the settings
ALPHA = 0.25


def read(folder, entry):
    """With no knowledge of NumPy's header."""
    values = np.fromfile(folder / entry["file"], entry["type"], offset=entry["offset"])
    return values.reshape(entry["shape"])


def rgba(values):
    planes = np.atleast_3d(values)
    out = np.full((*planes.shape[:2], 4), ALPHA, np.float32)
    out[..., : planes.shape[2]] = planes
    return out


def with_opengl(folder, settings, textures):
    import moderngl

    context = moderngl.create_context(430, standalone=True, backend="egl")
    height, width = textures[0].shape[:2]
    context.buffer(settings).bind_to_uniform_block(0)
    made = [context.texture(t.shape[1::-1], 4, t, dtype="f4") for t in textures]
    outputs = [context.texture((width, height), 4, dtype="f4") for _ in range(2)]
    for unit, texture in enumerate(made, 1):
        texture.use(unit)
    for unit, texture in enumerate(outputs):
        texture.bind_to_image(unit, read=False)
    shader = context.compute_shader((folder / "compose.glsl").read_text())
    shader.run(-(-width // 8), -(-height // 8))
    context.memory_barrier()
    drawn = [np.frombuffer(t.read(), np.float32).reshape(height, width, 4) for t in outputs]
    context.release()
    return drawn


def with_wgpu(folder, settings, textures, spirv):
    import wgpu

    command = ["glslangValidator", "-V", "-D", "-S", "comp", "-e", "main", "--shift-image-binding"]
    subprocess.run([*command, "9", folder / "compose.hlsl", "-o", spirv], check=True)
    read_write = ["texture-adapter-specific-format-features"]
    device = wgpu.gpu.request_adapter_sync().request_device_sync(required_features=read_write)
    height, width = textures[0].shape[:2]

    def texture(shape, usage):
        return device.create_texture(size=(*shape[1::-1], 1), format="rgba32float", usage=usage)

    made = [texture(t.shape, "TEXTURE_BINDING|COPY_DST") for t in textures]
    for target, t in zip(made, textures, strict=True):
        device.queue.write_texture(
            {"texture": target}, t, {"bytes_per_row": t.strides[0]}, target.size
        )
    outputs = [texture((height, width), "STORAGE_BINDING|COPY_SRC") for _ in range(2)]
    module = device.create_shader_module(code=spirv.read_bytes())
    pipeline = device.create_compute_pipeline(
        layout="auto", compute={"module": module, "entry_point": "main"}
    )
    resources = [{"buffer": device.create_buffer_with_data(data=settings, usage="UNIFORM")}]
    resources += [t.create_view() for t in made + outputs]
    entries = [{"binding": n, "resource": resource} for n, resource in enumerate(resources)]
    encoder = device.create_command_encoder()
    work = encoder.begin_compute_pass()
    work.set_pipeline(pipeline)
    layout = pipeline.get_bind_group_layout(0)
    work.set_bind_group(0, device.create_bind_group(layout=layout, entries=entries))
    work.dispatch_workgroups(-(-width // 8), -(-height // 8))
    work.end()
    device.queue.submit([encoder.finish()])
    rows = {"bytes_per_row": 16 * width}
    drawn = (device.queue.read_texture({"texture": t}, rows, t.size) for t in outputs)
    return [np.frombuffer(data, np.float32).reshape(height, width, 4) for data in drawn]


def main(folder, language, out):
    step = json.loads((folder / "contract.json").read_bytes())["compose"]
    settings = read(folder, step["arrays"]["settings"])
    textures, results = [rgba(read(folder, step["arrays"][n])) for n in step["textures"]], {}
    for suffix, enabled in (("", 1), ("_off", 0)):
        settings[ENABLED] = enabled
        if language == "glsl":
            drawn = with_opengl(folder, settings, textures)
        else:
            drawn = with_wgpu(folder, settings, textures, out.with_suffix(".spv"))
        results |= {name + suffix: t for name, t in zip(step["outputs"], drawn, strict=True)}
    np.savez(out, **results)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
