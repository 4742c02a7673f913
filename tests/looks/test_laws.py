"""The five laws: every look passes `verify`, and what only a known level or a process can show."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from scenes import (
    HALL_AND_VAULT,
    IN_HALL,
    IN_VAULT,
    SIZE,
    draw,
    hall_and_vault,
    open_gate,
    same,
    shoot,
)

import greylight as gl
from greylight.level.levelfile import level_from_text
from greylight.looks.renderer import LOOKS
from greylight.metrics.psnr import psnr
from greylight.verify.run import Plan, verify
from greylight.verify.subject import Subject
from greylight.verify.traced import NAMES

LEVEL = hall_and_vault()
every_look = pytest.mark.parametrize("look", LOOKS)


@pytest.fixture
def renderer(look):
    with gl.Renderer(LEVEL, SIZE, look, style="neon-rain") as made:
        yield made
        assert made.warnings == []


def play(after_each_tick):
    world = gl.World(LEVEL, seed=3)
    world.join("ada")
    for tick in range(96):
        world.step({"ada": gl.Input(forward=1, turn=0.2, fire=tick % 20 == 0, use=tick > 70)})
        after_each_tick(world)
    return world


@every_look
def test_it_passes_every_check_of_verify(look, tmp_path):
    (tmp_path / "a.toml").write_text('base = "neon-rain"\nlimits.class.ceiling.chroma = 0.05')
    record = verify(Subject(LEVEL, SIZE, look, str(tmp_path / "a.toml")), Plan(12)).record
    assert [check for check in record.checks if not check.passed] == record.warnings == []
    unasked = {*NAMES, "look.light", "cost.frame_time", "cost.memory"}
    assert {one.name for one in record.unchecked} == unasked


@every_look
def test_2_a_view_is_the_same_after_looking_away(renderer, look):
    world = gl.World(LEVEL)
    before = renderer.draw(world, IN_HALL)
    other = play(lambda world: world.tick % 8 or renderer.draw(world, player="ada"))
    renderer.draw(other, IN_VAULT)
    after = renderer.draw(world, IN_HALL)
    assert same(look, before.image, after.image)
    assert look == "dream" or np.array_equal(before.radiance, after.radiance)


@every_look
def test_2_only_the_neural_look_has_to_settle(renderer, look):
    assert (renderer.draw(gl.World(LEVEL), IN_HALL, wait=False).settled < 1) == (look == "neural")


def in_another_process(script, **environment):
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1]), **environment}
    command = [sys.executable, "-c", f"import greylight as gl\nfrom scenes import *\n{script}"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@every_look
def test_2_another_graphics_api_draws_the_same_picture(look, tmp_path):
    script = (
        "import numpy\nfrom greylight.render.device import device\n"
        "assert device().adapter.info['backend_type'] == 'OpenGL'\n"
        "level = gl.load_level()\nworld = gl.World(level)\nworld.join('ada')\n"
        "world.join('bob', at=(0, 0, -2))\n"
        f"frame = gl.Renderer(level, (320, 180), {look!r}).draw(world, player='ada')\n"
        f"numpy.save({str(tmp_path / 'other.npy')!r}, frame.image)"
    )
    result = in_another_process(script, GREYLIGHT_BACKEND="OpenGL")
    if "No graphics adapter" in result.stderr or "could not be opened" in result.stderr:
        pytest.skip("needs an OpenGL adapter")
    assert result.returncode == 0, result.stderr
    level = gl.load_level()
    world = gl.World(level)
    world.join("ada")
    world.join("bob", at=(0, 0, -2))
    with gl.Renderer(level, (320, 180), look) as ours:
        image = ours.draw(world, player="ada").image
    assert psnr(image / 255, np.load(tmp_path / "other.npy") / 255) > 42


def test_3_a_broken_lamp_gives_no_light_bounce_or_reflection():
    """The sign is the only red light, so once it is shot no red may be left anywhere."""
    world = gl.World(LEVEL)
    with gl.Renderer(LEVEL, SIZE, "neural") as renderer:
        lit = renderer.draw(world, IN_HALL)
        shoot(world, (3, 0, 3), (5, 2.2, 3))
        dark = renderer.draw(world, IN_HALL, wait=False)
    assert world.entity("sign").broken
    assert dark.settled == 1, "nothing has to be traced again"
    near_key = np.zeros_like(dark.protected)
    for shift in ((0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)):  # anti-aliasing reaches one pixel
        near_key |= np.roll(dark.protected, shift, (0, 1))
    assert lit.indirect[..., 0].mean() > 0.05
    assert dark.radiance[~near_key][:, 0].max() == 0
    assert dark.radiance[..., 1].mean() == pytest.approx(lit.radiance[..., 1].mean(), rel=0.1)


def test_3_in_classic_a_broken_lamp_leaves_only_the_ambient():
    world = gl.World(LEVEL)
    with gl.Renderer(LEVEL, SIZE, "classic") as renderer:
        shoot(world, (3, 0, 3), (5, 2.2, 3))
        frame = renderer.draw(world, IN_HALL)
    grey = np.ptp(frame.albedo, axis=-1) < 1e-3
    red, _, blue = frame.radiance[grey].T  # no lamp was ever blue
    assert np.median(red) > 0 and np.quantile(np.abs(red - blue) / blue, 0.99) < 0.05


def test_3_a_sealed_room_stays_dark_until_its_door_opens():
    world = gl.World(LEVEL)
    with gl.Renderer(LEVEL, SIZE, "neural") as renderer:
        assert renderer.draw(world, IN_HALL).radiance.mean() > 0.05
        shut = renderer.draw(world, IN_VAULT)
        open_gate(world)
        opened = renderer.draw(world, IN_VAULT)
        for _ in range(64 * 8):
            world.step({})
        again = renderer.draw(world, IN_VAULT)
    assert shut.indirect.max() == 0
    assert shut.radiance.mean() < 2e-4 * opened.radiance.mean()
    assert np.median(opened.indirect[..., 0]) > 0.005, "bounce fills the room, not only the beam"
    assert np.array_equal(shut.radiance, again.radiance)


def test_3_in_classic_a_shut_door_blocks_direct_light():
    world, beam = gl.World(LEVEL), gl.Camera((10.5, 1.6, 3), (10, 0, 3), fov=20)
    with gl.Renderer(LEVEL, SIZE, "classic") as renderer:
        shut = renderer.draw(world, beam).radiance.mean((0, 1))
        open_gate(world)
        opened = renderer.draw(world, beam).radiance.mean((0, 1))
    assert shut[0] == pytest.approx(shut[2], rel=0.01)
    assert opened[0] > 1.5 * shut[0]


@every_look
def test_3_a_bullet_mark_changes_only_its_own_place(renderer, look):
    world, camera = gl.World(LEVEL), gl.Camera((5, 1.6, 4.8), (5, 1.6, 6), fov=50)
    clean = renderer.draw(world, camera).radiance
    shoot(world, (5, 0, 4), (5, 1.6, 6))
    marked = renderer.draw(world, camera).radiance
    assert marked[45, 80].sum() < 0.2 * clean[45, 80].sum()
    assert marked[:, :50] == pytest.approx(clean[:, :50], rel=0, abs=0.02 * (look == "dream"))


@every_look
def test_4_only_keys_players_and_the_hud_keep_their_classic_pixels(renderer, look):
    world = gl.World(LEVEL)
    world.join("ada")
    world.join("bob", at=(4, 0, 2))
    frame = renderer.draw(world, player="ada")
    with gl.Renderer(LEVEL, SIZE, "classic") as plain:
        classic = plain.draw(world, player="ada")
    key, bob = world.entity("key").id, world.player("bob").id
    assert set(classic.ids[classic.protected]) == {key, bob}
    dreamt = (classic.ids == bob) & (look == "dream")
    assert np.array_equal(frame.protected, classic.protected & ~dreamt) and frame.hud.any()
    kept = frame.protected | frame.hud
    assert np.array_equal(frame.image[kept], classic.image[kept])
    changed = (frame.image != classic.image).any(-1)[~kept].mean()
    assert changed > 0.9 if look != "classic" else changed == 0, "classic ignores the style"


def test_4_a_key_behind_glass_is_still_protected():
    pane = "[material.glass]\nalpha = 0.3\n[[entity]]\nkind = 'prop'\nmaterial = 'glass'\n"
    level = level_from_text(
        f"{HALL_AND_VAULT}{pane}at = [1.8, 1.5, 3]\nsize = [0.02, 2, 2]", "case"
    )
    classic, neural = (
        draw(level, IN_HALL, look, style="neon-rain") for look in ("classic", "neural")
    )
    key = neural.ids == gl.World(level).entity("key").id
    assert key.any() and np.array_equal(neural.protected, key)
    assert np.array_equal(neural.image[key], classic.image[key])


def test_5_classic_loads_no_model_and_the_others_no_torch():
    script = (
        "import sys\ndraw(hall_and_vault(), IN_HALL).image\n"
        "assert 'onnxruntime' not in sys.modules\n"
        "draw(hall_and_vault(), IN_HALL, 'neural').image\nassert 'onnxruntime' in sys.modules\n"
        "draw(hall_and_vault(), IN_HALL, 'dream').image\n"
        "assert not {'torch', 'vizdoom'} & set(sys.modules)"
    )
    result = in_another_process(script)
    assert result.returncode == 0, result.stderr


def poisoned(data):
    onnx = pytest.importorskip("onnx", reason="needs the train extra")
    model = onnx.load_from_string(data)
    bias = next(item for item in model.graph.initializer if item.name == "leave.bias")
    bias.raw_data = np.full(bias.dims, np.nan, np.float32).tobytes()
    return model.SerializeToString()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (None, "no such file"),
        (lambda data: b"", "empty"),
        (lambda data: data[: len(data) // 2], "not a usable ONNX model"),
        (lambda data: data.replace(b"features", b"pictures"), "is expected"),
        (poisoned, "not finite"),
    ],
)
def test_5_a_bad_model_falls_back_to_classic_with_one_message(damage, cause, tmp_path):
    from greylight.models.network import SHIPPED

    if damage:
        (tmp_path / "light.onnx").write_bytes(damage((SHIPPED / "light.onnx").read_bytes()))
    world = gl.World(LEVEL)
    with gl.Renderer(LEVEL, SIZE, "neural", style="neon-rain", models=tmp_path) as renderer:
        frames = [renderer.draw(world, IN_HALL) for _ in range(2)]
        renderer.look = "classic"
        classic = renderer.draw(world, IN_HALL)
    assert [frame.look for frame in frames] == ["classic", "classic"]
    assert np.array_equal(frames[0].image, classic.image)
    (warning,) = renderer.warnings
    assert cause in warning and "light.onnx" in warning


def test_no_adapter_names_the_package_to_install():
    script = (
        "import wgpu.backends.wgpu_native\n"  # which replaces wgpu.gpu
        "wgpu.gpu.enumerate_adapters_sync = list\ngl.Renderer(hall_and_vault())"
    )
    last_lines = in_another_process(script, GREYLIGHT_BACKEND="Vulkan").stderr.splitlines()[-2:]
    assert "GreylightError: No graphics adapter" in last_lines[0]
    assert sys.platform != "linux" or "mesa-vulkan-drivers" in last_lines[1]


def test_5_a_failure_in_the_background_falls_back_with_a_message(monkeypatch):
    from greylight.light import cache

    real, world = cache.trace_probes, gl.World(LEVEL)

    def trace(*arguments):
        if threading.current_thread().name == "greylight-light":
            raise MemoryError
        return real(*arguments)

    monkeypatch.setattr(cache, "trace_probes", trace)
    deadline = time.monotonic() + 60
    with gl.Renderer(LEVEL, SIZE, style="plain") as renderer:
        while renderer.draw(world, IN_HALL, wait=False).look == "neural":
            assert time.monotonic() < deadline
    (warning,) = renderer.warnings
    assert "MemoryError" in warning
