import pytest

from greylight.level.texture_names import hint, label, material
from greylight.level.value import SURFACE_CLASSES


@pytest.mark.parametrize(
    ("name", "surface_class", "substance"),
    [
        ("BRICK7", "wall", "brick"),
        ("METAL2", "metal", "metal"),
        ("STEP1", "stair", ""),
        ("BIGDOOR2", "door", ""),
        ("DOORTRAK", "metal", "metal"),
        ("DOORRED", "trim", ""),
        ("CRATELIT", "prop", "crate"),
        ("GSTONE1", "none", "stone"),
        ("FLOOR4_8", "floor", ""),
        ("SLIME14", "none", ""),
        ("city4_6", "wall", "brick"),
        ("wizwood1_5", "none", "wood"),
        ("wizmet1_2", "metal", "metal"),
        ("may_rck1_3", "none", "rock"),
        ("base/+0tek_flr3", "floor", ""),
        ("zzz", "none", ""),
        ("", "none", ""),
    ],
)
def test_a_name_gives_a_class_and_a_substance(name, surface_class, substance):
    said = hint(name)
    assert (said.surface_class, said.substance) == (surface_class, substance)
    assert said.surface_class in SURFACE_CLASSES
    assert not said.glow and not said.liquid
    assert all(0 < part < 1 for part in said.color)
    assert hint(name.swapcase()) == said


def test_lights_glow_in_their_colour_and_liquids_are_told_apart():
    red, _, blue = material("LITEBLU4").emissive
    assert blue > 3 * red > 0
    assert all(hint(name).glow for name in ("LITE3", "tlight13", "tek_lit2"))
    names = "*lava1", "NUKAGE1", "*slime2", "#water0", "FWATER1", "BLOOD1"
    assert [hint(n).liquid for n in names] == ["lava", "slime", "slime", "water", "water", "blood"]


def test_the_shape_overrules_a_name_that_only_says_where_it_usually_goes():
    assert hint("FLOOR4_8").class_on("ceiling") == "ceiling"
    assert hint("METAL2").class_on("wall") == "metal"


def test_a_label_spells_out_the_word_that_styles_know():
    assert (label("GSTONE1"), label("zzz")) == ("GSTONE1 (stone)", "zzz")
    assert material("GSTONE1").name == "GSTONE1"
    assert hint("BRICK7").color != hint("BRICK8").color
