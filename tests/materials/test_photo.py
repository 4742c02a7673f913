import numpy as np
import pytest
from PIL import Image

from greylight.errors import GreylightError
from greylight.materials.fields import Chance
from greylight.materials.make import make_material
from greylight.materials.photo import derive_maps, tile_from_photo
from greylight.materials.pictures import read_colours
from greylight.srgb import to_srgb


def unevenly_lit():
    """A part of a larger texture, four times as bright on the right."""
    marks = np.exp(0.3 * Chance(0, 400).noise("marks", 30, 3))[:200, :220]
    return (marks * np.linspace(0.1, 0.4, 220))[..., None] * np.float32([1, 0.8, 0.6])


def test_a_photo_becomes_seamless_and_even_and_keeps_its_colour():
    photo = unevenly_lit()
    tile = tile_from_photo(photo, 128)
    for axis in (0, 1):
        steps = abs(tile - np.roll(tile, 1, axis)).mean((1 - axis, 2))
        assert steps.max() < 2 * np.median(steps)  # a straight cut gives 4
    assert tile[:, 16:48].mean() == pytest.approx(tile[:, -32:].mean(), rel=0.12)
    assert tile.mean((0, 1)) == pytest.approx(photo.mean((0, 1)), rel=0.08)


@pytest.mark.parametrize("joint", [0.03, 0.7])
def test_thin_lines_are_sunk_whether_dark_or_light(joint):
    lines = (np.indices((256, 256)) % 32 < 3).any(0)
    maps = derive_maps(np.dstack([np.where(lines, joint, 0.2)] * 3), 2.0)
    assert maps.height[lines].mean() < maps.height[~lines].mean() - 0.001
    assert maps.roughness[lines].mean() > maps.roughness[~lines].mean()


def test_a_plain_photo_gives_a_flat_set_with_the_prompts_finish(tmp_path):
    Image.new("RGB", (16, 40), "black").save(tmp_path / "black.png")
    maps = make_material("steel", size=32, photo=tmp_path / "black.png").maps
    assert maps.normal[..., 2].min() > 0.9999 and maps.metallic.min() == 1


def test_a_photo_is_turned_as_its_camera_says(tmp_path):
    pixels = np.zeros((20, 40, 3), np.uint8)
    pixels[:, :20] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(pixels).save(tmp_path / "phone.jpg", exif=exif)
    colours = read_colours(tmp_path / "phone.jpg")
    assert colours.shape == (40, 20, 3) and colours[5].min() > 0.9 > 0.1 > colours[35].max()


@pytest.mark.parametrize(
    ("mode", "fill", "name", "srgb"),
    [
        ("CMYK", (0, 255, 255, 0), "a.jpg", (1, 0, 0)),
        ("I;16", 32768, "a.png", (0.5, 0.5, 0.5)),
        ("F", 0.25, "a.tif", (0.25, 0.25, 0.25)),
        ("LA", (51, 255), "a.png", (0.2, 0.2, 0.2)),
    ],
)
def test_other_kinds_of_pixel(tmp_path, mode, fill, name, srgb):
    Image.new(mode, (20, 20), fill).save(tmp_path / name)
    assert to_srgb(read_colours(tmp_path / name))[9, 9] == pytest.approx(srgb, abs=0.01)


def test_what_is_transparent_takes_the_colour_of_the_rest(tmp_path):
    image = Image.new("RGBA", (20, 20), (255, 0, 255, 0))
    image.save(tmp_path / "clear.png")
    image.paste((0, 255, 0, 255), (0, 0, 10, 20))
    image.save(tmp_path / "half.png")
    assert read_colours(tmp_path / "half.png")[5, 15] == pytest.approx((0, 1, 0))
    with pytest.raises(GreylightError, match="wholly transparent"):
        read_colours(tmp_path / "clear.png")


def test_a_picture_over_the_limit_is_refused(tmp_path):
    Image.new("1", (20_000, 16)).save(tmp_path / "long.png")
    with pytest.raises(GreylightError, match="too many pixels"):
        read_colours(tmp_path / "long.png")
