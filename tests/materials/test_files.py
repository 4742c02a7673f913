from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from greylight.errors import GreylightError
from greylight.materials import store
from greylight.materials.make import follow_recipe, make_material
from greylight.materials.maker import png_files
from greylight.materials.mapfiles import find_maps, read_maps
from greylight.materials.output import SET_FILES, write_material
from greylight.materials.recipe import Model, Recipe, Source, read_recipe, recipe_text
from greylight.materials.store import cached_material

FIXTURE = Path(__file__).parents[1] / "fixtures/recipe-1.toml"


@pytest.fixture
def cobble(flow, tmp_path):
    made = make_material("cobble", 1, 256, flow=flow)
    write_material(png_files(made.maps), made.recipe, tmp_path / "set")
    return made


@pytest.fixture
def entries(tmp_path, monkeypatch):
    monkeypatch.setenv("GREYLIGHT_CACHE", str(tmp_path))
    return lambda: sorted((tmp_path / "materials").iterdir())


def test_the_normal_picture_is_the_slope_of_the_height_picture(cobble, tmp_path):
    recipe = read_recipe(tmp_path / "set/recipe.toml")
    height = np.asarray(Image.open(tmp_path / "set/height.png")) / 65535 * recipe.height_m
    normal = np.asarray(Image.open(tmp_path / "set/normal.png")) / 127.5 - 1
    down, right = np.gradient(height, recipe.size_m / 256)
    expected = np.dstack([-right, down, np.ones_like(down)])
    expected /= np.linalg.norm(expected, axis=-1, keepdims=True)
    assert abs(normal - expected)[1:-1, 1:-1].max() < 0.01


@pytest.mark.parametrize("directx", [False, True])
def test_a_written_set_reads_back_with_either_normal(cobble, tmp_path, directx):
    if directx:
        normal = np.array(Image.open(tmp_path / "set/normal.png"))
        normal[..., 1] = 255 - normal[..., 1]
        Image.fromarray(normal).save(tmp_path / "set/normal.png")
    maps = read_maps(tmp_path / "set")
    assert maps.size_m == cobble.maps.size_m
    assert abs(maps.albedo - cobble.maps.albedo).max() < 0.01
    assert abs(maps.roughness - cobble.maps.roughness).max() < 0.01
    assert abs(maps.normal - cobble.maps.normal).mean() < 0.025


def test_a_failed_write_leaves_the_old_set_whole(cobble, flow, tmp_path, monkeypatch):
    def contents():
        return {path.name: path.read_bytes() for path in (tmp_path / "set").iterdir()}

    before, other, real = contents(), make_material("plate", 2, 32, flow=flow), Path.write_bytes
    for name in SET_FILES:

        def write(path, data, name=name):
            if Path(name).stem in path.name:
                raise OSError(28, "No space left on device")
            return real(path, data)

        monkeypatch.setattr(Path, "write_bytes", write)
        with pytest.raises(GreylightError, match="No space"):
            write_material(png_files(other.maps), other.recipe, tmp_path / "set")
        assert contents() == before


@pytest.mark.parametrize(
    "names",
    [
        {
            "albedo": "Metal032_2K-JPG_Color.jpg",
            "normal": "Metal032_2K-JPG_NormalDX.jpg",
            "metallic": "Metal032_2K-JPG_Metalness.jpg",
        },
        {
            "albedo": "metal_plate_diff_1k.jpg",
            "normal": "metal_plate_nor_gl_1k.png",
            "packed": "metal_plate_arm_1k.jpg",
        },
        {
            "albedo": "T_Rough_Wall_D.TGA",
            "normal": "T_Rough_Wall_N.TGA",
            "unused": "T_Rough_Wall_AO.TGA",
        },
        {"albedo": "metal.png", "normal": "metal_n.png"},
        {"albedo": "wallBaseColor.png", "gloss": "wallGloss.png", "height": "wall height 16.tif"},
    ],
)
def test_maps_are_found_as_people_name_them(tmp_path, names):
    for name in (*names.values(), "._color.png", "readme.txt"):
        (tmp_path / name).touch()
    assert {role: path.name for role, path in find_maps(tmp_path).items()} == names


def test_packed_maps_of_another_size(tmp_path):
    Image.new("RGB", (64, 32), "red").save(tmp_path / "a_albedo.png")
    Image.new("RGB", (8, 8), (255, 51, 204)).save(tmp_path / "a_orm.png")
    maps = read_maps(tmp_path)
    assert maps.albedo.shape == (64, 64, 3)
    assert (maps.roughness.mean(), maps.metallic.mean()) == pytest.approx((0.2, 0.8), abs=0.01)
    (tmp_path / "a_albedo.png").unlink()
    with pytest.raises(GreylightError, match="colour map"):
        read_maps(tmp_path)


def test_a_format_1_recipe_is_followed_and_its_differences_are_told(flow):
    made = follow_recipe(read_recipe(FIXTURE), flow)
    direct = make_material("worn red brick, mossy, sparkly", 3, 64, flow=flow)
    assert np.array_equal(made.maps.albedo, direct.maps.albedo)
    assert "sparkly" in made.warnings[0] and "other weights" in made.warnings[1]


def test_a_recipe_survives_awkward_text(tmp_path):
    photo = Source(str(tmp_path.resolve() / 'a "b"/é.png'), "ab")
    recipe = Recipe(prompt='"brick"\\\n\x7f 🧱', model=Model("cd", "MIT"), photo=photo)
    (tmp_path / "recipe.toml").write_text(recipe_text(recipe, tmp_path), encoding="utf-8")
    assert read_recipe(tmp_path / "recipe.toml") == recipe


def test_the_store_makes_each_meaning_once(flow, entries):
    first = cached_material("red brick", 1, 64, flow)
    again = cached_material("Brick, red", 1, 64, flow)
    assert len(flow.calls) == 1 and np.array_equal(first.height, again.height)
    assert abs(first.normal - make_material("red brick", 1, 64, flow=flow).maps.normal).max() < 0.01
    cached_material("red brick", 2, 64, flow), cached_material("red brick", 1, 32, flow)
    flow.sha256 = "1" * 64
    cached_material("red brick", 1, 64, flow)
    assert len(entries()) == 4


@pytest.mark.parametrize(
    "damage", [lambda d: b"", lambda d: d[:-9], lambda d: d[:99] + b"??" + d[101:]]
)
def test_a_damaged_entry_is_made_again(flow, entries, damage):
    first = cached_material("brick", 1, 32, flow)
    (path,) = entries()
    whole = path.read_bytes()
    path.write_bytes(damage(whole))
    assert np.array_equal(cached_material("brick", 1, 32, flow).albedo, first.albedo)
    assert path.read_bytes() == whole


def test_the_store_drops_what_was_used_longest_ago(flow, entries, monkeypatch):
    cached_material("brick", 0, 32, flow)
    monkeypatch.setattr(store, "MAX_STORE_BYTES", 2 * entries()[0].stat().st_size)
    for seed in (1, 0, 2, 0):
        cached_material("brick", seed, 32, flow)
    assert len(entries()) == 2 and len(flow.calls) == 3


def test_a_store_that_cannot_be_written_is_done_without(flow, entries, tmp_path):
    (tmp_path / "materials").write_text("in the way")
    assert cached_material("brick", 0, 32, flow).height.shape == (32, 32)
