"""Scenes whose radiance is known in closed form."""

import math
import os
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

from greylight.errors import GreylightError
from greylight.level import shapes
from greylight.level.generator import generate
from greylight.level.levelfile import level_from_text
from greylight.level.value import Entity, Level, Light, Material, Mesh, Node, Sky, Sun, Texture
from greylight.metrics.psnr import tone_mapped_psnr
from greylight.reference import Reference
from greylight.reference.runtime import require
from greylight.scene.camera import Camera

pytestmark = pytest.mark.skipif(
    not (find_spec("mitsuba") and find_spec("pyoidn")),
    reason='needs Mitsuba and Open Image Denoise: pip install "greylight[reference]"',
)

SIZE = (32, 20)
ABOVE = Camera((0.3, 3.0, 1.0), (0.0, 0.0, 0.0), fov=70)
COLOR = (0.7, 0.5, 0.2)
NOON = Sun((0.0, -1.0, 0.0), (1.0, 1.0, 1.0), math.pi)  # a matte floor then shows its own albedo


def sheet(material, *, half=50.0, height=0.0, faces_up=True, **mesh):
    corners = np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)]) * half
    triangles = np.array([(0, 2, 1), (0, 3, 2)], np.int32)[:, :: 1 if faces_up else -1]
    shape = Mesh(corners, triangles, material, **mesh)
    return Node(f"sheet {height}", 1, shape, shapes.placed_at((0.0, height, 0.0)))


def lit(nodes, *lights, **level):
    lamps = [Entity(f"lamp {n}", "lamp", 10 + n, x.position, light=x) for n, x in enumerate(lights)]
    return Level("test", tuple(nodes), tuple(lamps), **level)


def rays(camera, fine=1):
    """The direction through the middle of each of fine × fine parts of each pixel."""
    width, height = SIZE[0] * fine, SIZE[1] * fine
    half_width, half_height = camera.half_extent(width, height)
    x = ((np.arange(width) + 0.5) / width * 2 - 1)[None, :, None] * half_width
    y = (1 - (np.arange(height) + 0.5) / height * 2)[:, None, None] * half_height
    right, up, forward = camera.axes
    return unit(forward + x * right + y * up)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def on_floor(camera, shade):
    """The box-filtered picture of `shade(points, ray directions)` on the plane y = 0."""
    ways = rays(camera, fine=8)
    points = camera.position - ways * (camera.position[1] / ways[..., 1:2])
    return shade(points, ways).reshape(SIZE[1], 8, SIZE[0], 8, 3).mean(axis=(1, 3))


def illuminance(light, points):
    away = points - light.position
    given = light.intensity * -unit(away)[..., 1:2] / (away**2).sum(-1, keepdims=True)
    if light.direction:
        cosine = (unit(away) @ light.direction)[..., None]
        given *= (
            np.clip((cosine - light.cos_outer) / (light.cos_inner - light.cos_outer), 0, 1) ** 2
        )
    return given * light.color


@pytest.mark.parametrize("faces_up", [True, False])
def test_points_and_spots_light_either_side_of_a_floor_on_the_cameras_grid(faces_up):
    point = Light((1.0, 1.0, -0.5), (1.0, 0.8, 0.6), 5.0)
    spot = Light((-1.0, 2.0, 0.0), (0.2, 1.0, 1.0), 30.0, (0.28, -0.96, 0.0), 0.97, 0.8)
    broken = Light((0.0, 1.0, 0.0))
    level = lit([sheet(Material(color=COLOR), faces_up=faces_up)], point, spot, broken)
    reference = Reference(level, matte=True, broken={12})
    for camera in (ABOVE, Camera((-1.0, 4.0, 0.0), (-1.0, 0.0, 0.0), fov=50)):
        expected = on_floor(camera, lambda p, _: illuminance(point, p) + illuminance(spot, p))
        picture = reference.render(camera, SIZE, 1024)
        assert picture.dtype == np.float32
        np.testing.assert_allclose(picture, expected * COLOR / np.pi, rtol=0.025, atol=0.002)


def test_the_sun_is_in_lux_and_any_sample_count_is_weighed_right():
    level = lit([sheet(Material(color=COLOR))], sun=Sun((0.6, -0.8, 0.0), (1.0, 0.9, 0.5), 3.0))
    expected = np.multiply(COLOR, (1.0, 0.9, 0.5)) * 3.0 * 0.8 / np.pi
    picture = Reference(level, matte=True).render(ABOVE, SIZE, 6)
    np.testing.assert_allclose(picture, np.broadcast_to(expected, picture.shape), rtol=1e-3)


def test_the_sky_is_seen_and_lights_the_floor():
    zenith, horizon = np.array([0.1, 0.4, 1.0]), np.array([0.9, 0.5, 0.2])
    level = lit([sheet(Material(color=COLOR), half=5)], sky=Sky(tuple(zenith), tuple(horizon)))
    reference = Reference(level, matte=True)
    camera = Camera((0.0, 1.0, -6.0), (0.0, 1.3, -7.0))
    height = np.maximum(rays(camera)[..., 1:2], 0)
    expected = horizon + (zenith - horizon) * height
    np.testing.assert_allclose(reference.render(camera, SIZE, 256), expected, atol=0.01)
    floor = reference.render(ABOVE, SIZE, 256).mean(axis=(0, 1))
    np.testing.assert_allclose(floor, (horizon + 2 * zenith) / 3 * COLOR, rtol=0.005)


def test_a_furnace_holds_every_bounce():
    walls = Material(color=(0.8, 0.5, 0.2), emissive=(1.0, 1.0, 1.0))
    box = replace(shapes.box((8.0, 8.0, 8.0)), material=walls)  # seen from its back
    picture = Reference(lit([Node("box", 1, box)]), matte=True).render(ABOVE, SIZE, 256)
    np.testing.assert_allclose(
        picture.mean(axis=(0, 1)), 1 / (1 - np.array(walls.color)), rtol=0.01
    )


def reflectance(material, view, light):
    """f · n·l as the package's docstring gives it, for n = +Y."""
    color, metallic = np.array(material.color), material.metallic
    half, a2 = unit(view + light), material.roughness**4
    gloss = min(1, 4 * (1 - material.roughness))
    f0, f90 = 0.04 * gloss * (1 - metallic) + color * metallic, gloss * (1 - metallic) + metallic
    fresnel = f0 + (f90 - f0) * (1 - (view * half).sum(-1, keepdims=True)) ** 5
    nv, nl, nh = view[..., 1:2], light[..., 1:2], half[..., 1:2]
    d = a2 / (np.pi * (nh**2 * (a2 - 1) + 1) ** 2)
    g = np.prod(
        [2 * c / (c + np.sqrt(a2 + (1 - a2) * c**2)) for c in np.broadcast_arrays(nv, nl)], 0
    )
    return color * (1 - metallic) / np.pi * nl + d * g * fresnel / (4 * nv)


@pytest.mark.parametrize(("roughness", "metallic"), [(0.3, 0), (0.9, 0), (1, 0), (0.5, 1)])
def test_glossy_surfaces_follow_the_stated_model(roughness, metallic):
    material = Material(color=COLOR, roughness=roughness, metallic=metallic)
    lamp, camera = Light((0.0, 1.0, -3.0)), Camera((0.0, 1.0, 3.0), (0.0, 0.0, 0.0), fov=30)

    def shade(points, ways):
        light = unit(lamp.position - points)
        return reflectance(material, -ways, light) * illuminance(lamp, points) / light[..., 1:2]

    picture = Reference(lit([sheet(material)], lamp), matte=False).render(camera, SIZE, 1024)
    np.testing.assert_allclose(picture, on_floor(camera, shade), rtol=0.02)


def test_glossy_bounces_are_sampled_without_bias():
    material = Material(color=COLOR, roughness=0.4, metallic=0.5)
    level = lit([sheet(material)], sky=Sky((1.0, 1.0, 1.0), (1.0, 1.0, 1.0)))
    camera = Camera((0.0, 1.0, 3.0), (0.0, 0.0, 0.0), fov=1)
    y, turn = np.meshgrid((np.arange(300) + 0.5) / 300, np.arange(600) / 600 * 2 * np.pi)
    out = np.sqrt(1 - y * y)
    hemisphere = np.stack([out * np.cos(turn), y, out * np.sin(turn)], axis=-1)
    expected = reflectance(material, -camera.axes[2], hemisphere).mean(axis=(0, 1)) * 2 * np.pi
    picture = Reference(level, matte=False).render(camera, SIZE, 256)
    np.testing.assert_allclose(picture.mean(axis=(0, 1)), expected, rtol=0.01)


def test_textures_and_vertex_colours_multiply_and_uv_zero_is_the_top_left():
    pixels = np.full((8, 8, 4), 255, np.uint8)
    pixels[:4, :4, :3] = (188, 0, 255)  # 188 is 0.503 in linear
    texture, uvs = Texture(pixels), np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    colors = np.tile(np.array([1.0, 0.5, 0.5, 1.0], np.float32), (4, 1))
    material = Material(color=COLOR, color_texture=texture, emissive_texture=texture)
    camera = Camera((0.0, 1.0, 0.0), (0.0, 0.0, 0.0))  # -Z is up
    for glow in (0.0, 2.0):
        node = sheet(replace(material, emissive=(glow,) * 3), half=1, uvs=uvs, colors=colors)
        picture = Reference(lit([node], sun=NOON), matte=True).render(camera, SIZE, 256)
        plain = COLOR * colors[0, :3] + glow
        np.testing.assert_allclose(picture[4, 8], plain * (0.503, 0, 1), atol=0.01)
        np.testing.assert_allclose(picture[[4, 15], [24, 8]], [plain, plain], atol=0.01)


@pytest.mark.parametrize(("mode", "passed"), [("blend", 0.7), ("mask", 1.0), ("opaque", 0.0)])
def test_light_passes_through_alpha(mode, passed):
    pane = sheet(Material(color=(0.0, 0.0, 0.0), alpha=0.3, alpha_mode=mode), height=4.0)
    lamp = Light((0.0, 6.0, 0.0))
    picture = Reference(lit([sheet(Material(color=COLOR)), pane], lamp), matte=True).render(
        ABOVE, SIZE, 256
    )
    expected = on_floor(ABOVE, lambda p, _: illuminance(lamp, p)) * COLOR / np.pi * passed
    np.testing.assert_allclose(picture, expected, rtol=0.01)


def test_a_room_is_dark_until_its_door_opens_and_a_bulb_does_not_hide_its_light():
    level = level_from_text(
        """
        room = [{outline = [[0, 0], [4, 0], [4, 2], [0, 2]]},
                {outline = [[4, 0], [8, 0], [8, 2], [4, 2]]}]
        entity = [{kind = "door", at = [4, 1.5, 1], size = [0.2, 3, 2]},
                  {kind = "lamp", at = [2, 2, 1]}]
        """,
        "two rooms",
    )
    camera, door = Camera((5.0, 1.5, 1.0), (8.0, 1.5, 1.0)), level.entities[0].id
    assert Reference(level, matte=True).render(camera, SIZE, 256).mean() < 1e-4
    opened = Reference(level, matte=True, openness=((door, 1.0),))
    assert opened.render(camera, SIZE, 256).min() > 0.01
    assert Reference(level, matte=True, gone={door}).render(camera, SIZE, 256).min() > 0.01


def test_denoising_brings_one_sample_near_the_truth():
    level = generate(3, fixtures=False)
    x, y, z = level.of_kind("spawn")[0].at
    camera, size = Camera.facing((x, y + 1.6, z), 0, 0), (64, 40)
    reference = Reference(level, matte=True)
    truth = reference.render(camera, size, 256)
    noisy = tone_mapped_psnr(reference.render(camera, size, 1), truth)
    assert tone_mapped_psnr(reference.denoised(camera, size), truth) > max(noisy + 10, 27)


def test_without_llvm_the_scalar_variant_gives_the_same_picture(tmp_path):
    text = """
    room = [{outline = [[-9, -9], [9, -9], [9, 9], [-9, 9]], ceiling = 0.01, sky = true}]
    entity = [{kind = "lamp", at = [0, 2, 0], cone = 90, direction = [0.3, -1, 0]},
              {kind = "lamp", at = [1, 1, 1], intensity = 3}]
    """
    script = f"""
import numpy as np
from greylight.level.levelfile import level_from_text
from greylight.reference import Reference
from greylight.scene.camera import Camera
level = level_from_text({text!r}, "yard")
Reference(level, matte=False).denoised(Camera((0, 1, 0), (0, 1, 1)), (4, 4))
reference = Reference(level, matte=True)
assert reference.variant == "scalar_rgb"
np.save({str(tmp_path / "scalar.npy")!r}, reference.render({ABOVE!r}, {SIZE}, 1024))
"""
    environment = os.environ | {"DRJIT_LIBLLVM_PATH": os.devnull}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True, timeout=120)
    lights = [entity.light for entity in level_from_text(text, "yard").entities]
    expected = on_floor(ABOVE, lambda p, _: sum(illuminance(light, p) for light in lights))
    albedo = np.array([0.4, 0.4, 0.41])
    scalar = np.load(tmp_path / "scalar.npy")
    np.testing.assert_allclose(scalar, expected * albedo / np.pi, rtol=0.03, atol=0.005)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyoidn", None)
    with pytest.raises(GreylightError, match=r"pyoidn.*greylight\[reference\]"):
        require("pyoidn")
