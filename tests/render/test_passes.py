"""The passes, on scenes whose answers are known."""

import math

import numpy as np
import pytest
from devices import on_backend, on_driver
from scenes import SIZE, draw, ground, lamp, level_of, quad

import greylight as gl
from greylight.level.value import SURFACE_CLASSES, Entity, Sky, Sun, Texture
from greylight.light.brdf import finish_of, reflectance
from greylight.looks.studio import Studio
from greylight.scene.snapshot import Snapshot
from greylight.scene.tour import tour

DOWN = gl.Camera((0, 4, 0), (0, 0, 0))  # the picture's top is -Z; a pixel is 5 cm of ground
AHEAD = gl.Camera((0, 0, 0), (0, 0, -1))
X, Z = np.meshgrid((np.arange(160) - 79.5) * 0.05, (np.arange(90) - 44.5) * 0.05)


@pytest.fixture(scope="module", autouse=True, params=["software", "driver"])
def either_device(request):
    with on_driver() if request.param == "driver" else on_backend("Software"):
        yield


def direct(level, camera=DOWN):
    """Classic's radiance without its ambient, in the red channel. Test lights are red alone."""
    radiance = draw(level, camera).radiance
    return radiance[..., 0] - radiance[..., 2]


def wall(z, half=9, **more):
    return quad([(-half, -half, z), (half, -half, z), (half, half, z), (-half, half, z)], **more)


def test_a_point_lamp_follows_the_inverse_square_law():
    level = level_of(
        ground(color=(0.6,) * 3), lamps=[lamp((1, 2, -0.5), color=(1, 0, 0), intensity=10)]
    )
    squared = (X - 1) ** 2 + (Z + 0.5) ** 2 + 4
    expected = 0.6 / math.pi * 10 * (2 / np.sqrt(squared)) / squared
    assert direct(level)[:-1, :-1] == pytest.approx(expected[:-1, :-1], rel=0.02)


def test_a_spot_fades_between_its_cones():
    cone = {"direction": (0, -1, 0), "cos_inner": 0.95, "cos_outer": 0.7}
    level = level_of(ground(), lamps=[lamp((0, 2, 0), color=(1, 0, 0), intensity=10, **cone)])
    cosine = 2 / np.sqrt(X**2 + Z**2 + 4)
    expected = 0.5 / math.pi * 10 * cosine**3 / 4 * np.clip((cosine - 0.7) / 0.25, 0, 1) ** 2
    assert direct(level) == pytest.approx(expected, abs=0.04 * expected.max())


@pytest.mark.parametrize("light", ["lamp", "sun"])
@pytest.mark.parametrize("winding", [1, -1])
def test_a_sheet_casts_a_shadow_whichever_way_it_faces(light, winding):
    corners = [(2, 5, -1), (3, 5, -1), (3, 5, 0), (2, 5, 0)][::winding]  # above the camera
    if light == "sun":
        sun = Sun((-0.6, -0.8, 0), (1, 0, 0), 3)
        level, lit = level_of(ground(), quad(corners, 2), sun=sun), 0.5 / math.pi * 3 * 0.8
        left, right, top, bottom = -1.75, -0.75, -1, 0
    else:
        lamps = [lamp((4, 10, 0), color=(1, 0, 0), intensity=100)]
        level = level_of(ground(), quad(corners, 2), lamps=lamps)
        lit = 0.5 / math.pi * 1000 / ((X - 4) ** 2 + Z**2 + 100) ** 1.5
        left, right, top, bottom = 0, 2, -2, 0
    inset = np.minimum.reduce([X - left, right - X, Z - top, bottom - Z])
    share = direct(level) / lit
    assert np.abs(share[inset > 0.12]).max() < 0.01
    assert share[inset < -0.12] == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(("roughness", "metallic"), [(0.5, 0.0), (0.4, 1.0), (0.9, 0.0)])
def test_highlights_match_the_path_tracers_reflection_model(roughness, metallic):
    floor = ground(color=(0.5,) * 3, roughness=roughness, metallic=metallic)
    got = direct(level_of(floor, lamps=[lamp((2, 3, 0), color=(1, 0, 0), intensity=10)]))
    finish = finish_of((0.5, 0.5, 0.5), roughness, metallic)
    for column in range(40, 160, 10):
        point = np.array([X[44, column], 0, Z[44, column]])
        way, to_eye = (2, 3, 0) - point, (0, 4, 0) - point
        distance = np.linalg.norm(way)
        ways = tuple(to_eye / np.linalg.norm(to_eye)), tuple(way / distance)
        expected = reflectance(finish, (0.0, 1.0, 0.0), *ways)[0] * 10 * way[1] / distance**3
        assert got[44, column] == pytest.approx(expected, rel=0.03, abs=1e-3)


def test_the_gbuffer_describes_the_surface_and_the_sky():
    floor = ground(y=-1, id_=70_001, color=(0.2, 0.4, 0.8), roughness=0.3, metallic=1.0)
    frame = draw(level_of(floor, sky=Sky(zenith=(0, 0, 2), horizon=(1, 1, 0))), AHEAD)
    assert frame.depth[60:, 80] == pytest.approx(80 / (np.arange(60, 90) - 44.5), rel=1e-3)
    assert frame.normal[80, 10] == pytest.approx((0, 1, 0), abs=1e-3)
    assert frame.albedo[80, 10] == pytest.approx((0.2, 0.4, 0.8), abs=0.005)
    assert (frame.roughness[80, 10], frame.metallic[80, 10]) == pytest.approx((0.3, 1), abs=0.005)
    assert (frame.ids[80, 10], SURFACE_CLASSES[frame.classes[80, 10]]) == (70_001, "metal")
    assert np.isinf(frame.depth[:45]).all() and not frame.ids[:45].any()
    height = math.sin(math.atan(44.5 / 80))
    assert frame.radiance[0, 80] == pytest.approx((1 - height, 1 - height, 2 * height), abs=0.01)


def test_a_protected_thing_flush_with_a_wall_marks_only_the_pixels_that_it_won():
    things = [Entity(f"key{id_}", "prop", id_, (0, 0, -4), protected=True) for id_ in (2, 3)]
    frame = draw(level_of(wall(-4), wall(-4, id_=2), wall(-3, 1, id_=3), lamps=things), AHEAD)
    assert set(frame.ids.ravel()) == {1, 3} and np.array_equal(frame.protected, frame.ids == 3)


def test_the_back_of_a_surface_faces_the_camera():
    assert draw(level_of(ground(y=1)), AHEAD).normal[5, 80] == pytest.approx((0, -1, 0), abs=1e-3)


def test_edges_are_anti_aliased_by_their_true_coverage():
    corners = [(-1.3, -0.6, -2), (1.1, -0.8, -2), (0.83, 0.9, -2), (-0.9, 0.5, -2)]
    level = level_of(quad(corners, color=(0, 0, 0), emissive=(1, 1, 1)))
    coverage = (draw(level, AHEAD, size=(1280, 720)).ids > 0).reshape(90, 8, 160, 8).mean((1, 3))
    edge, frame = (coverage > 0) & (coverage < 1), draw(level, AHEAD)
    assert np.abs((frame.ids > 0) - coverage)[edge].mean() > 0.15
    assert np.abs(frame.radiance[..., 0] - coverage)[edge].mean() < 0.03


def test_bright_things_bloom_in_the_picture_but_not_in_radiance():
    frame = draw(level_of(wall(-4, half=0.2, color=(0, 0, 0), emissive=(50, 50, 50))), AHEAD)
    assert frame.radiance[45, 80] == pytest.approx(50) and frame.radiance[45, 90].max() == 0
    assert frame.image[45, 80].min() > 250
    assert frame.image[45, 90, 0] > frame.image[45, 100, 0] > frame.image[45, 150, 0]


def test_a_cut_out_has_holes_in_the_picture_and_in_its_shadow():
    texels = np.full((8, 8, 4), 255, np.uint8)
    texels[:, 4:, 3] = 0
    uvs = np.array([(0, 1), (1, 1), (1, 0), (0, 0)], np.float32)
    mask = {"uvs": uvs, "color_texture": Texture(texels, repeat=False), "alpha_mode": "mask"}
    assert list(draw(level_of(wall(-9, **mask)), AHEAD).ids[45, [60, 100]]) == [1, 0]
    roof = ground(half=4, y=5, id_=2, **mask)
    lit = direct(level_of(ground(), roof, sun=Sun((0, -1, 0), (1, 0, 0), math.pi)))
    assert lit[45, [40, 120]] == pytest.approx((0, 0.5), abs=0.01)


def test_glass_lets_its_share_through_and_is_not_in_the_gbuffer():
    glass = wall(-2, id_=2, color=(0, 0, 0), alpha=0.25, alpha_mode="blend")
    frame = draw(level_of(wall(-4, color=(0, 0, 0), emissive=(2, 2, 2)), glass), AHEAD)
    assert frame.radiance[45, 80] == pytest.approx(1.5, abs=0.01)
    assert (frame.ids[45, 80], frame.depth[45, 80]) == (1, pytest.approx(4))


def test_a_texture_is_upright_and_decoded_from_srgb():
    texels = np.array([[(255, 0, 0, 255)] * 2] * 4 + [[(0, 0, 128, 255)] * 2] * 4, np.uint8)
    uvs = np.array([(0, 1), (1, 1), (1, 0), (0, 0)], np.float32)
    frame = draw(
        level_of(wall(-2, 1, uvs=uvs, color=(1, 1, 1), color_texture=Texture(texels))), AHEAD
    )
    assert frame.albedo[25, 80] == pytest.approx((1, 0, 0), abs=0.01)
    assert frame.albedo[65, 80] == pytest.approx((0, 0, 0.216), abs=0.01)


def test_a_wet_floor_mirrors_a_lamp_until_it_breaks():
    level, camera = gl.load_level(), gl.Camera((-0.5, 1.6, 2), (-2.1, -4, -4.9), fov=40)
    hotel = next(entity.id for entity in level.entities if entity.name == "hotel")
    with gl.Renderer(level, SIZE) as renderer:
        whole = renderer.draw(Snapshot(), camera)
        broken = renderer.draw(Snapshot(broken=frozenset({hotel})), camera)
    puddle = whole.roughness < 0.1
    assert whole.radiance[puddle, 0].max() > 20 * np.quantile(broken.radiance[puddle, 0], 0.99)


def test_leaving_out_hidden_triangles_does_not_change_the_picture():
    level = gl.load_level()
    sifting, whole = Studio(level, SIZE), Studio(level, SIZE)
    sifting._rasteriser._sifts, whole._rasteriser._sifts = True, False
    for stop in tour(level, 12, fps=0.4):
        ours, theirs = (
            studio.draw(stop.snapshot, stop.camera, None) for studio in (sifting, whole)
        )
        assert np.count_nonzero(ours.ids != theirs.ids) <= 2
        assert np.count_nonzero(np.abs(ours.image.astype(int) - theirs.image).max(-1) > 8) <= 6
