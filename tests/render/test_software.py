"""Our software device: against known answers, and against a driver that runs the same WGSL."""

import os
import platform
import threading

import numpy as np
import pytest
from devices import on_backend
from scenes import IN_HALL, hall_and_vault, pose, shoot
from scipy.spatial import Delaunay
from shading import ADD, COVERING, SIZE, drawn, on_both

import greylight as gl
from greylight.metrics.psnr import psnr
from greylight.render import device as gpu
from greylight.render.software import machine, plan
from greylight.render.transfer import Readback, write_texture
from greylight.scene.snapshot import Snapshot


@pytest.fixture
def software():
    with on_backend("Software"):
        yield


@pytest.mark.parametrize("repeat", [True, False])
@pytest.mark.parametrize("format_", ["rgba8unorm", "rgba8unorm-srgb"])
def test_sampling_gives_what_the_driver_gives(format_, repeat):
    body = "return textureSample(picture, tiling, v.xy * 0.5);"
    ours, theirs = on_both(lambda: drawn(COVERING, body, format_, repeat))
    assert ours == pytest.approx(theirs, abs=0.015)


def test_depth_culling_and_clipping_give_what_the_driver_gives():
    """Some corners are behind the eye, and some beyond either end of the depth range."""
    random = np.random.default_rng(1)
    vertices = random.uniform((-2, -2, -0.2, -0.5, 0, 0, 0, 0), (2, 2, 1.5, 3, 1, 1, 1, 1), (60, 8))
    for cull in ("none", "back"):
        options = {"depth": gpu.Depth("greater", write=True), "cull": cull}
        ours, theirs = on_both(lambda: drawn(vertices, **options))  # noqa: B023
        assert (np.abs(ours - theirs).max(-1) > 0.02).mean() < 0.005 and ours.any(-1).mean() > 0.4


@pytest.mark.parametrize("on_centres", [False, True])
@pytest.mark.parametrize("batch", [plan.BATCH_INDICES, plan.PIECE_INDICES])
def test_each_pixel_of_a_mesh_is_drawn_once(software, monkeypatch, on_centres, batch):
    monkeypatch.setattr(plan, "BATCH_INDICES", batch)
    random = np.random.default_rng(2)
    points = random.uniform(0, SIZE, (1500, 2))
    points = np.unique(np.floor(points) + 0.5, axis=0) if on_centres else points
    points = np.vstack([points, [(-9, -9), (99, -9), (-9, 99), (99, 99)]])
    vertices = np.ones((len(points), 8))
    vertices[:, :3] = np.column_stack([points / SIZE * 2 - 1, np.full(len(points), 0.5)])
    vertices[:, :4] *= 1 if on_centres else random.uniform(0.1, 50, (len(points), 1))
    corners = random.permuted(Delaunay(points).simplices, axis=1)
    assert (drawn(vertices[corners.ravel()], blend=ADD) == 1).all()


def test_a_line_is_one_pixel_wide(software):
    flat = [(-0.9, -0.3, 0, 1, 1, 0, 0, 0), (1.8, 0.8, 0, 2, 1, 0, 0, 0)]
    steep = [(0.1, -0.9, 0, 1, 0, 1, 0, 0), (0.3, 0.9, 0, 1, 0, 1, 0, 0)]
    picture = drawn(flat + steep, topology="line-list", blend=ADD)
    assert (picture[:, 4:-4, 0].sum(0) == 1).all() and (picture[3:-3, :, 1].sum(1) == 1).all()


def test_numbers_that_are_not_numbers_stay_inside_their_memory(software):
    wild = np.array([np.nan, np.inf, -np.inf, 3e38, -3e38, 0.0, 1e-40, 1.0, -1.0, 0.5])
    vertices = np.random.default_rng(3).choice(wild, (3000, 8))
    vertices[:300, :4] = np.tile(np.array(COVERING)[:, :4], (100, 1))
    body = "return textureSample(picture, tiling, v.xy) + textureLoad(picture, vec2i(v.zw), 0);"
    for repeat in (True, False):
        last = drawn([*vertices, *COVERING], body, repeat=repeat)
        assert np.array_equal(last, drawn(COVERING, body, repeat=repeat))


def test_a_huge_product_stays_inside_a_texture_that_repeats(software):
    """Fused, its fraction would be its rounding error: thousands of textures further on."""
    picture = drawn(COVERING, "return textureSample(picture, tiling, (v.xy + 9.0) * 1.37e11);")
    assert picture.min() > 0 and picture.max() <= 1 and np.ptp(picture, axis=(0, 1)).max() == 0


def test_a_write_waits_for_the_work_submitted_before_it(software):
    device, texture = gpu.device(), gpu.texture((64, 1), "rgba8unorm")
    write_texture(texture, np.full((1, 64, 4), 7, np.uint8))
    readback, encoder = Readback(texture), device.create_command_encoder()
    readback.request(encoder)
    gpu.submit(encoder)
    device.queue.write_buffer(readback._buffer, 0, np.full(4, 9, np.uint8))
    write_texture(texture, np.zeros((1, 64, 4), np.uint8))
    assert readback.collect()[0, :2].tolist() == [[9] * 4, [7] * 4]


def test_threads_may_draw_at_once(software):
    results, expected = [], drawn(COVERING)
    threads = [
        threading.Thread(target=lambda: results.extend(drawn(COVERING) for _ in range(20)))
        for _ in range(3)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(results) == 60 and all(np.array_equal(own, expected) for own in results)


def test_a_shader_is_compiled_once_and_again_if_its_file_is_damaged(
    software, monkeypatch, tmp_path
):
    monkeypatch.setenv("GREYLIGHT_CACHE", str(tmp_path))
    compiled, real = [], machine._compiled
    monkeypatch.setattr(machine, "_compiled", lambda code: compiled.append(1) or real(code))
    first = drawn(COVERING)
    assert np.array_equal(drawn(COVERING), first) and len(compiled) == 1
    (path,) = tmp_path.glob("shaders/*")
    for count, damage in enumerate((b"", path.read_bytes()[:-9], b"\xff" * 4000), 2):
        path.write_bytes(damage)
        assert np.array_equal(drawn(COVERING), first) and len(compiled) == count


@pytest.mark.parametrize(
    ("level", "options"),
    [
        ("alley", {"look": "classic"}),
        ("alley", {}),
        ("alley", {"upscale": True}),
        ("industrial", {"style": "sunlit"}),
    ],
)
def test_a_whole_frame_is_the_drivers(level, options):
    level = gl.load_level(level)
    world = gl.World(level)
    world.join("ada")
    ada = world.player("ada")
    ahead = np.array([np.sin(np.radians(ada.yaw)), 0, -np.cos(np.radians(ada.yaw))])
    world.join("bob", at=tuple(ada.position + 2.5 * ahead))
    shoot(world, ada.position, tuple(ada.position + 1.5 * ahead))

    def draw():
        with gl.Renderer(level, (320, 180), **options) as renderer:
            frame = renderer.draw(world, player="ada")
            assert not renderer.warnings
            return frame.image / 255, frame.ids

    (ours, our_ids), (theirs, their_ids) = on_both(draw)
    assert psnr(ours, theirs) > 40 and (our_ids != their_ids).mean() < 0.001
    assert world.player("bob").id in our_ids and len(world.marks)


def test_it_is_the_default_with_no_gpu_and_needs_no_driver(monkeypatch):
    import wgpu.backends.wgpu_native  # which replaces wgpu.gpu

    monkeypatch.setattr(wgpu.gpu, "enumerate_adapters_sync", list)
    monkeypatch.delenv("GREYLIGHT_BACKEND", raising=False)
    assert gpu.device.__wrapped__().adapter.info["backend_type"] == "Software"
    monkeypatch.setattr(gpu, "is_able", lambda: False)
    with pytest.raises(gl.GreylightError, match="No graphics adapter"):
        gpu.device.__wrapped__()


def test_frames_leave_nothing_behind(software):
    import gc

    from greylight.render.software.resources import Resource

    def held():
        gc.collect()
        return sum(issubclass(type(own), Resource) for own in gc.get_objects())

    with gl.Renderer(hall_and_vault(), (64, 36), "classic") as renderer:
        counts = []
        for _ in range(2):
            for _ in range(5):
                assert renderer.draw(Snapshot(players=(pose(1, (4, 0, 3)),)), IN_HALL).image.any()
            counts.append(held())
    assert counts[0] == counts[1]


def test_it_gives_the_same_bits_with_narrower_vectors(software, monkeypatch):
    """And it compiles for Apple's processors, which is as far as that can be taken here."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        pytest.skip("needs an x86 processor")
    body = "return textureSample(picture, tiling, v.xy) * exp2(v.z) + normalize(v);"
    first, written, real = drawn(COVERING, body), [], machine._compiled
    monkeypatch.setattr(machine, "_compiled", lambda code: written.append(code) or real(code))
    monkeypatch.setattr(machine, "_edition", lambda: os.urandom(8))
    monkeypatch.setattr(machine, "write_bytes", lambda *_: None)
    monkeypatch.setattr(machine, "_cpu", lambda: ("haswell", ""))
    assert np.array_equal(drawn(COVERING, body), first)
    machine.llvm.initialize_all_targets()
    machine.llvm.initialize_all_asmprinters()
    monkeypatch.setattr(machine.llvm, "get_process_triple", lambda: "arm64-apple-darwin")
    monkeypatch.setattr(machine, "_cpu", lambda: ("apple-m1", ""))
    assert real(written[0])[:4] == b"\xcf\xfa\xed\xfe"  # Mach-O
