"""The software device writes through raw addresses. Misuse and bad luck must not reach those."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from devices import on_backend
from scenes import IN_HALL, hall_and_vault, pose
from shading import ADD, COVERING, TEXELS, drawn, on_both

import greylight as gl
from greylight import workers
from greylight.render import device as gpu
from greylight.render.meshes import vertex_buffer, vertex_layout
from greylight.render.software import queue
from greylight.render.transfer import Readback, write_texture
from greylight.scene.snapshot import Snapshot

SHADER = """
@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(0) var depths: texture_depth_2d;
@vertex fn place(@location(0) clip: vec4f) -> @builtin(position) vec4f { return clip; }
@fragment fn bright() -> @location(0) vec4f { return vec4f(3.0, 0.5, -1.0, 0.25); }
@fragment fn mip() -> @location(0) vec4f { return textureLoad(picture, vec2i(1), 1); }
@fragment fn deep(@builtin(position) clip: vec4f) -> @location(0) vec4f {
    return vec4f(textureLoad(depths, vec2i(clip.xy), 0));
}
@fragment fn cut(@builtin(position) clip: vec4f) { if clip.x < 4.0 { return; } discard; }
"""
CORNERS = np.array([(-9, -9, 0.6), (30, -9, 0.6), (-9, 30, 0.6)], np.float32)  # the shader adds w
IMAGE = "rgba8unorm"
OPEN = gpu.device.__wrapped__


@pytest.fixture(autouse=True)
def software():
    with on_backend("Software"):
        yield


def pipeline(entry, target=IMAGE, groups=(), **options):
    module = gpu.device().create_shader_module(label="test", code=SHADER)
    buffers = [vertex_layout("vertex", (0, "float32x3"))]
    return gpu.pipeline(module, ("place", entry), groups, target, buffers=buffers, **options)


def cover(encoder, own, colour, depth=None, group=None, viewport=None):
    drawing = gpu.begin(encoder, colour and colour.create_view(), depth and depth.create_view())
    drawing.set_pipeline(own)
    if group:
        drawing.set_bind_group(0, group)
    if viewport:
        drawing.set_viewport(*viewport, 0.0, 1.0)
    drawing.set_vertex_buffer(0, vertex_buffer(CORNERS))
    drawing.draw(3)
    drawing.end()


def blended_in_a_viewport(encoder, target):
    write_texture(target, np.full((8, 8, 4), 100, np.uint8))
    blend = gpu.blending(("src-alpha", "one"), ("one", "one"))
    cover(encoder, pipeline("bright", blend=blend), target, viewport=(1, 2, 5, 3))


def from_a_mip(encoder, target):
    picture, slots = gpu.texture((12, 16), IMAGE, mips=2), ("float",)
    write_texture(picture, TEXELS, mip=1)
    group = gpu.bind(slots, picture.create_view())
    cover(encoder, pipeline("mip", groups=[slots]), target, group=group)


def from_the_depth_that_an_early_return_leaves(encoder, target):
    depth, slots = gpu.texture((8, 8), gpu.DEPTH), ("depth",)
    cover(encoder, pipeline("cut", None, depth=gpu.Depth("always", True)), None, depth)
    group = gpu.bind(slots, depth.create_view())
    cover(encoder, pipeline("deep", groups=[slots]), target, group=group)


@pytest.mark.parametrize(
    "record", [blended_in_a_viewport, from_a_mip, from_the_depth_that_an_early_return_leaves]
)
def test_a_pass_gives_what_the_driver_gives(record):
    def draw():
        encoder, target = gpu.device().create_command_encoder(), gpu.texture((8, 8), IMAGE)
        record(encoder, target)
        return Readback(target).read(encoder).astype(int)

    ours, theirs = on_both(draw)
    assert np.abs(ours - theirs).max() <= 1 and np.ptp(ours) > 50


def test_what_would_leave_its_memory_is_refused():
    encoder, target = gpu.device().create_command_encoder(), gpu.texture((8, 8), IMAGE)
    deep = pipeline("bright", depth=gpu.Depth("always", True))
    for own in pipeline("bright", "rgba32uint"), deep:
        with pytest.raises(ValueError, match="is in a pass for"):
            cover(encoder, own, target)
    with pytest.raises(ValueError, match="of one size"):
        cover(encoder, deep, target, gpu.texture((4, 4), gpu.DEPTH))
    with pytest.raises(ValueError, match="Nothing is bound to picture"):
        cover(encoder, pipeline("mip", groups=[("float",)]), target)
    with pytest.raises(ValueError, match="holds 8 bindings"):
        gpu.bind(("float",) * 9, *[target] * 9)
    with pytest.raises(ValueError, match="cannot repeat"):
        gpu.bind(("float", "sampler"), target, gpu.sampler(repeat=True))
    with pytest.raises(gl.GreylightError, match="4 GB at most"):
        gpu.texture((4096, 4096), "rgba32uint", layers=16)
    drawing = gpu.begin(encoder, gpu.texture((8, 8), IMAGE))
    drawing.set_pipeline(pipeline("bright"))
    with pytest.raises(ValueError, match="Vertex buffer 0 is not set"):
        drawing.draw(3)
    drawing.set_index_buffer(vertex_buffer(np.zeros(3, np.uint32)), "uint32")
    with pytest.raises(ValueError, match="outside its index buffer"):
        drawing.draw_indexed(3, 1, 1)


def test_a_write_that_does_not_fit_fails_at_once_and_only_once():
    device = gpu.device()
    gpu.submit(device.create_command_encoder())
    with pytest.raises(ValueError, match="do not lie in a buffer"):
        device.queue.write_buffer(device.create_buffer(size=16, usage=0), 8, np.zeros(4))
    assert drawn(COVERING).any()


@pytest.mark.parametrize("where", ["start_on_spare_cores", "work"])
def test_a_plan_that_ctrl_c_interrupts_is_finished_before_the_next(monkeypatch, where):
    def interrupt(*_):
        raise KeyboardInterrupt

    encoder, target = gpu.device().create_command_encoder(), gpu.texture((8, 8), IMAGE)
    cover(encoder, pipeline("bright", blend=ADD), target)
    gpu.device().queue.wait()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(queue, where, interrupt)
        Readback(target).read(encoder)
    assert (Readback(target).read() == (255, 128, 0, 64)).all()


def test_a_frame_has_the_same_bits_on_any_cores_and_with_the_pool_held(monkeypatch):
    def frame(cores, held=0):
        release = threading.Event()
        with ThreadPoolExecutor(max(cores - 1, 1)) as pool:
            monkeypatch.setattr(workers, "CORES", cores)
            monkeypatch.setattr(workers, "_POOL", pool)
            for _ in range(held):
                pool.submit(release.wait)
            try:
                with gl.Renderer(hall_and_vault(), (97, 55)) as renderer:
                    return renderer.draw(Snapshot(players=(pose(1, (4, 0, 3)),)), IN_HALL).image
            finally:
                release.set()

    alone = frame(1)
    assert alone.any() and np.array_equal(frame(7), alone) and np.array_equal(frame(3, 2), alone)


def test_work_goes_on_while_python_exits():
    script = (
        "import atexit; from greylight import workers; workers.CORES = 3\n"
        "atexit.register(lambda: print(workers.run_all(abs, [-1, -2, -3])))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[1, 2, 3]\n", "")


def test_it_draws_with_nowhere_to_keep_its_shaders(monkeypatch, tmp_path):
    (tmp_path / "file").write_text("")
    monkeypatch.setenv("GREYLIGHT_CACHE", str(tmp_path / "file" / "cache"))
    assert drawn(COVERING).any()


@pytest.mark.parametrize(
    ("backend", "is_able", "said"),
    [
        ("Vulcan", True, "Did you mean 'Vulkan'"),
        ("cuda", True, "Choose from: D3D12, Metal"),
        ("software", False, "AVX2"),
    ],
)
def test_a_backend_that_cannot_be_had_says_why(monkeypatch, backend, is_able, said):
    monkeypatch.setenv("GREYLIGHT_BACKEND", backend)
    monkeypatch.setattr(gpu, "is_able", lambda: is_able)
    with pytest.raises(gl.GreylightError, match=said):
        OPEN()
