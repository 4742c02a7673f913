import gc
import weakref

import numpy as np
import pytest
from real_levels import MESH_LEVELS
from scenes import IN_HALL, SIZE, draw, hall_and_vault, level_of, open_gate

import greylight as gl
from greylight.level.levelfile import level_from_text
from greylight.level.value import SURFACE_CLASSES

LEVEL = hall_and_vault()


def assert_well_exposed(image):
    lightness = image.mean(-1)
    assert 30 < lightness.mean() < 200
    assert (lightness < 6).mean() < 0.1 and (lightness > 250).mean() < 0.1
    assert lightness.std() > 8


@pytest.mark.parametrize("name", [None, *MESH_LEVELS])
def test_a_levels_first_view_is_neither_black_nor_blown_out(name, request):
    if name:
        request.getfixturevalue("coarse")
    level = gl.load_level(name and request.getfixturevalue("corpus") / "levels" / name)
    world = gl.World(level)
    world.join("ada")
    with gl.Renderer(level, SIZE) as renderer:
        for renderer.look in ("neural", "classic"):
            frame = renderer.draw(world, player="ada")
            assert frame.look == renderer.look
            assert_well_exposed(frame.image)
            assert np.isfinite(frame.radiance).all()


def room_with(lamps, more=""):
    text = f"[[room]]\noutline = [[0, 0], [12, 0], [12, 12], [0, 12]]\n{more}\n"
    for x, z, intensity in lamps:
        text += f"[[entity]]\nkind = 'lamp'\nat = [{x}, 2.2, {z}]\nintensity = {intensity}\n"
    return text


SHADE = "[[entity]]\nkind = 'prop'\nat = [9, 2.2, 9]\nsize = 0.3\n"


@pytest.mark.parametrize(
    ("text", "style"),
    [
        (room_with([(6, 6, 20)]), None),
        (room_with([(6, 6, 0.02)]), None),
        (room_with([(x, z, 20) for x in (2, 5, 7, 10) for z in (2, 5, 7, 10)]), None),
        (room_with([(6, 6, 20)] + [(9, 9, 20)] * 4, SHADE), None),
        (room_with([], "sky = true"), "neon-rain"),
    ],
    ids=["one lamp", "a faint lamp", "sixteen lamps", "buried lamps", "night on a sunlit level"],
)
def test_exposure_suits_however_a_room_is_lit(text, style, tmp_path):
    (tmp_path / "room.toml").write_text(text)
    level, camera = gl.load_level(tmp_path / "room.toml"), gl.Camera((1, 1.6, 1), (9, 1, 7))
    assert 40 < draw(level, camera, "neural", style=style).image.mean() < 175


def test_a_faint_lamp_lights_as_far_as_a_bright_one():
    levels = (level_from_text(room_with([(2, 2, power)]), "room") for power in (0.02, 20))
    faint, bright = (draw(level, gl.Camera((1, 1.6, 1), (9, 1, 7))) for level in levels)
    walls = bright.classes != SURFACE_CLASSES.index("lamp")
    assert np.quantile(np.abs(1000 * faint.radiance / bright.radiance - 1)[walls], 0.99) < 0.02


def test_closing_lets_go_of_the_light_and_its_thread():
    renderer = gl.Renderer(LEVEL, SIZE)
    renderer.draw(gl.World(LEVEL), IN_HALL, wait=False)
    cache, threads = (
        weakref.ref(renderer._dresser._look.source.cache),
        renderer._dresser._look.source.cache._threads,
    )
    renderer.close()
    gc.collect()
    assert cache() is None and threads and not any(thread.is_alive() for thread in threads)


def test_every_small_gltf_file_of_the_corpus_shows(corpus, coarse):
    paths = sorted((corpus / "gltf").rglob("*.gl[bt]*"))
    assert len(paths) == 13
    for path in paths:
        level = gl.load_level(path)
        centre, size = level.vertices.mean(0), np.ptp(level.vertices, axis=0).max()
        frame = draw(level, gl.Camera(centre + size * np.array([0.3, 0.4, 1]), centre), "neural")
        assert np.isfinite(frame.radiance).all(), path
        assert frame.image[frame.ids > 0].max() > 40, path


@pytest.mark.parametrize("size", [(16, 16), (17, 301), (333, 77), (1281, 721)])
def test_any_size_gives_buffers_of_that_size(size):
    frame, (width, height) = draw(LEVEL, IN_HALL, "neural", size), size
    expected = {
        "image": ("uint8", 3), "radiance": ("float32", 3), "depth": ("float32",),
        "normal": ("float32", 3), "motion": ("float32", 2), "albedo": ("float32", 3),
        "roughness": ("float32",), "metallic": ("float32",), "classes": ("uint8",),
        "ids": ("int32",), "protected": ("bool",), "hud": ("bool",),
        "indirect": ("float32", 3),
    }  # fmt: skip
    for name, (kind, *channels) in expected.items():
        buffer = getattr(frame, name)
        assert (buffer.dtype, buffer.shape) == (kind, (height, width, *channels)), name
    assert frame.radiance.sum(-1).min() > 0, "every pixel was written, to the last row and column"


def test_a_frame_stays_itself_after_later_draws_and_closing():
    world = gl.World(LEVEL)
    with gl.Renderer(LEVEL, SIZE) as renderer:
        read_at_once = renderer.draw(world, IN_HALL)
        expected = read_at_once.image, read_at_once.radiance, read_at_once.depth
        read_later = renderer.draw(world, IN_HALL)
        open_gate(world)
        for x in range(2, 8):
            renderer.draw(world, gl.Camera((x, 1, 1), (0, 0, 0)))
    gc.collect()
    for got, wanted in zip(
        (read_later.image, read_later.radiance, read_later.depth), expected, strict=True
    ):
        assert np.array_equal(got, wanted)


def test_motion_points_to_where_a_surface_was():
    world = gl.World(LEVEL)
    with gl.Renderer(LEVEL, SIZE, "classic") as renderer:
        assert (
            np.abs(renderer.draw(world, gl.Camera((4, 1.5, 2.5), (8, 1.5, 2.5))).motion).max()
            < 1e-3
        )
        camera = gl.Camera(
            (4, 1.5, 3), (8, 1.5, 3)
        )  # half a metre to the right; the door is 4.05 off
        assert renderer.draw(world, camera).motion[45, 80] == pytest.approx(
            (80 * 0.5 / 4.05, 0), abs=0.01
        )
        open_gate(world, ticks=6)
        frame = renderer.draw(world, camera)
    door = frame.ids == world.entity("gate").id
    risen_m = 3 * dict(world.openness)[world.entity("gate").id]
    assert risen_m > 0.05
    assert frame.motion[door].mean(0) == pytest.approx((0, 80 * risen_m / 4.05), abs=0.02)
    assert np.abs(frame.motion[~door]).max() < 1e-3


@pytest.mark.parametrize("look", ["classic", "neural"])
def test_an_empty_level_is_all_sky(look):
    frame = draw(level_of(), IN_HALL, look)
    assert np.isinf(frame.depth).all() and not frame.ids.any() and not frame.image.any()


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: gl.Renderer(LEVEL, look="nueral"), "Did you mean 'neural'"),
        (lambda: gl.Renderer(LEVEL, style="neon"), "no built-in style 'neon'"),
        (lambda: gl.Renderer(LEVEL, size=(0, 90)), "from 16 to 4096"),
        (lambda: gl.Renderer(LEVEL, size=(100_000, 90)), "from 16 to 4096"),
        (lambda: gl.Renderer(LEVEL, size="640x360"), "whole pixels"),
        (lambda: gl.Renderer(LEVEL, style=5), "style is 5"),
        (lambda: gl.Renderer(LEVEL, models=5), "models is 5"),
        (lambda: gl.Renderer(LEVEL, SIZE).draw(gl.World(LEVEL), player=["ada"]), "No player"),
        (lambda: gl.Renderer("arena.glb"), "load_level"),
        (lambda: gl.Renderer(LEVEL, SIZE).draw(gl.World(LEVEL)), "give a Camera"),
        (lambda: gl.Renderer(LEVEL, SIZE).draw(gl.World(LEVEL), player="ada"), "No player"),
        (
            lambda: gl.Renderer(LEVEL, SIZE).draw(gl.World(gl.load_level()), IN_HALL),
            "another level",
        ),
        (lambda: gl.Camera((0, 0, 0), (0, 0, 0)), "its own position"),
        (lambda: gl.Camera((0, np.nan, 0), (0, 0, 1)), "finite"),
        (lambda: gl.Camera((0, 0, 0), (0, 0, 1), fov=180), "1 to 170"),
    ],
)
def test_misuse_gets_a_clear_error(misuse, message):
    with pytest.raises(gl.GreylightError, match=message):
        misuse()
