"""One frame through `enhance`: its light, the ways to read its passes, its masks and its grade."""

from dataclasses import replace

import numpy as np
import pytest
from engine_frames import BLOCK_ID, FAR, FOV, NEAR, OURS, RED_WALL, pipeline, shot, srgb, walk

from greylight.errors import GreylightError
from greylight.looks.enhance.optics import Lens
from greylight.looks.enhance.passes import Conventions, Passes
from greylight.looks.enhance.pipeline import Pipeline, Settings
from greylight.looks.enhance.points import lifted
from greylight.metrics.psnr import psnr, tone_mapped_psnr
from greylight.scene.camera import Camera

ONE = walk(1)[0]
RAYS = lifted(np.ones_like(ONE.depth), Lens.of(FOV, *ONE.depth.shape[::-1]))
VIEW_NORMAL = (ONE.normal @ ONE.camera.axes.T).astype(np.float32)
DEPTHS = {
    "linear": ONE.depth,
    "distance": ONE.depth * np.linalg.norm(RAYS, axis=-1),
    "inverted": (FAR - ONE.depth) / (FAR - NEAR),
    "device": FAR * (ONE.depth - NEAR) / (ONE.depth * (FAR - NEAR)),
    "reversed": NEAR * (FAR - ONE.depth) / (ONE.depth * (FAR - NEAR)),
}


@pytest.fixture(scope="module")
def made():
    return pipeline()(ONE.passes())


@pytest.mark.parametrize("albedo", [0.2, 0.6])
def test_the_hints_find_the_known_light_inside_an_evenly_lit_sphere(albedo):
    normal = -RAYS / np.linalg.norm(RAYS, axis=-1, keepdims=True)
    color = np.full_like(RAYS, 0.3)
    passes = Passes(color, -3 * normal[..., 2], normal * (1, 1, -1), np.full_like(RAYS, albedo))
    conventions = Conventions(depth="linear", normals="view", fov=FOV)
    hints_alone = Pipeline(Settings(ambient=0), conventions, lambda hints: hints.bounce)
    np.testing.assert_allclose(hints_alone(passes).light, 0.3 / (1 - albedo), rtol=0.02)


def test_shadows_are_lit_and_a_red_wall_tints_the_floor_beside_it(made):
    assert made.light[ONE.color.sum(-1) == 0].min() > 0.002
    bounce = (made.light - ONE.color) / ONE.albedo
    redness, x = (
        bounce[..., 0] / bounce[..., 1],
        (RAYS * ONE.depth[..., None]) @ ONE.camera.axes[:, 0],
    )
    floor, x = ONE.normal[..., 1] > 0, x + ONE.camera.position[0]
    assert redness[floor & (x < -2)].mean() > 1.2 * redness[floor & (x > 0)].mean()


def test_a_dark_room_stays_dark():
    assert pipeline()(ONE.passes(color=0 * ONE.color)).light.max() < 1e-9


def test_neither_brightness_nor_the_unit_of_depth_matters(made):
    other = pipeline()(ONE.passes(color=ONE.color / 64, depth=ONE.depth * 128))
    np.testing.assert_allclose(other.light * 64, made.light, rtol=0.01)


def test_an_engines_flat_ambient_is_found_and_replaced():
    lit = shot(Camera((2, 1.6, -3.6), (0, 0.6, -1), FOV), ambient=0.03)
    found, told, none = (pipeline(ambient=a)(lit.passes()).light for a in (None, 0.03, 0))
    np.testing.assert_allclose(found, told, rtol=0.01)
    assert (none - found).mean() > 0.02 * lit.albedo.mean()


def test_the_sky_is_given_no_light():
    sky = ONE.normal[..., 1] < 0
    light = pipeline()(ONE.passes(depth=np.where(sky, np.inf, ONE.depth))).light
    np.testing.assert_array_equal(light[sky], ONE.color[sky])


@pytest.mark.parametrize("depth", [np.inf, 0.0, 2.0])
def test_a_frame_of_only_sky_or_one_wall_goes_through(depth):
    enhance = pipeline(Conventions())
    for _ in range(2):
        made = enhance(Passes(ONE.color, np.full_like(ONE.depth, depth), motion=ONE.motion))
    assert np.isfinite(made.light).all()
    assert (made.light >= ONE.color).all() and made.light.mean() < 3 * ONE.color.mean()


@pytest.mark.parametrize("kind", DEPTHS)
def test_each_kind_of_depth_gives_the_same_metres(kind):
    enhance = pipeline(replace(OURS, depth=kind, clip=(NEAR, FAR)))
    read = enhance(ONE.passes(depth=DEPTHS[kind])).surfaces.depth
    np.testing.assert_allclose(read, ONE.depth, rtol=1e-4)


@pytest.mark.parametrize("kind", ["linear", "inverted", "device", "reversed"])
def test_the_kind_of_depth_is_guessed(kind, made):
    enhance = pipeline(Conventions())
    guessed = enhance(ONE.passes(depth=DEPTHS[kind], pose=None))
    assert enhance.notes == [f"depth is {kind}"]
    assert psnr(guessed.image, made.image) > 38


@pytest.mark.parametrize(
    ("kind", "normal"),
    [
        ("view", VIEW_NORMAL * (1, 1, -1)),
        ("auto", VIEW_NORMAL),
        ("auto", ONE.normal[..., [0, 2, 1]]),
        ("auto", np.round(ONE.normal * 127.5 + 127.5).astype(np.uint8)),
        ("auto", None),
    ],
)
def test_normals_in_any_space_or_none_come_to_the_views(kind, normal):
    enhance = pipeline(replace(OURS, normals=kind))
    read = enhance(ONE.passes(normal=normal, pose=None)).surfaces.normal
    assert ((read * VIEW_NORMAL).sum(-1) > 0.999).mean() > 0.97


def test_the_lens_is_fitted_to_the_normals():
    enhance = pipeline()
    enhance(ONE.passes(pose=None, fov=None))
    assert enhance.notes == [f"the field of view is {FOV:.0f}°"]


@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
def test_a_picture_comes_back_bit_for_bit_with_no_strength_and_no_grade(kind):
    picture = np.random.default_rng(0).integers(np.iinfo(kind).max + 1, size=RAYS.shape, dtype=kind)
    image = pipeline(strength=0)(ONE.passes(color=picture)).image
    np.testing.assert_array_equal(image, picture, strict=True)


def test_an_srgb_picture_gets_the_light_that_linear_colour_gets(made):
    light = pipeline()(ONE.passes(color=srgb(ONE.color), albedo=srgb(ONE.albedo))).light
    under_the_shoulder = ONE.color < 0.6
    assert np.abs(light - made.light)[under_the_shoulder].max() < 0.01


def test_with_no_albedo_linear_colour_still_gets_much_of_its_bounce(made):
    guessed = pipeline()(ONE.passes(albedo=None)).light
    assert tone_mapped_psnr(guessed, made.light) > tone_mapped_psnr(ONE.color, made.light) + 6


def test_with_no_albedo_a_pictures_corners_darken_and_the_brightness_stays():
    flat = np.full((*ONE.depth.shape, 3), 128, np.uint8)
    image = pipeline()(ONE.passes(color=flat, albedo=None)).image[..., 1]
    beside_the_floor = (np.roll(ONE.normal[..., 1], -1, 0) > 0) & (ONE.ids == RED_WALL)
    assert image[beside_the_floor].mean() < image[ONE.ids == RED_WALL].mean() - 4
    assert image.mean() == pytest.approx(128, abs=10)


def test_the_styles_grade_is_applied(tmp_path, made):
    (tmp_path / "grey.toml").write_text("[grade]\nsaturation = 0")
    grey = pipeline(style=tmp_path / "grey.toml")(ONE.passes()).image
    assert np.ptp(grey, axis=-1).max() == 0 < np.ptp(made.image, axis=-1).max()


@pytest.mark.parametrize("upscale", [False, True])
def test_masked_pixels_are_untouched_and_the_feather_lies_outside_them(upscale):
    picture, mask = srgb(ONE.color), np.zeros(ONE.depth.shape, bool)
    mask[10:30, 60:80] = True
    enhance = pipeline(style="neon-rain", exposure=4, upscale=upscale)
    step = 1 + upscale
    image = enhance(ONE.passes(color=picture, mask=mask)).image[::step, ::step]
    np.testing.assert_array_equal(image[mask], picture[mask])
    change = np.abs(image.astype(int) - picture)[12:28, 79:83].mean((0, 2))
    assert 0 == change[0] < change[1] < change[2] < change[3]


def test_a_bright_hud_lends_no_light_and_no_glow():
    mask = ONE.ids == BLOCK_ID
    dark, bright = (np.where(mask[..., None], np.float32(c), ONE.color) for c in (0, 9))
    first, second = (
        pipeline(style="neon-rain")(ONE.passes(color=color, mask=mask)) for color in (dark, bright)
    )
    np.testing.assert_array_equal(first.light[~mask], second.light[~mask])
    np.testing.assert_array_equal(first.image[~mask], second.image[~mask])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Conventions(depth="reverse"), "no kind of depth 'reverse'.*reversed"),
        (lambda: Conventions(fov=0), "fov is 0"),
        (lambda: Conventions(clip=(5, 1)), "clip planes"),
        (lambda: Settings(strength=float("nan")), "strength is nan"),
        (lambda: Settings(every=0), "every is 0"),
    ],
)
def test_a_bad_setting_is_named(make, message):
    with pytest.raises(GreylightError, match=message):
        make()
