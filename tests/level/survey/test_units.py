from dataclasses import replace

import numpy as np
import pytest
from modelfiles import box, ground, notes

from greylight.level.affine import compose
from greylight.level.importing.options import ImportOptions
from greylight.level.load import import_source
from greylight.level.survey.units import check_units

ROOM = np.array(box((0, 0, 0), (8, 3, 6), inward=True))


@pytest.mark.parametrize(
    ("faces", "flag", "mend"),
    [
        (ROOM * 100, "--scale 0.01", {"scale": 0.01}),
        (ROOM * 1000, "--scale 0.001", {"scale": 0.001}),
        (ROOM / 0.0254, "--scale 0.0254", {"scale": 0.0254}),
        (ROOM[..., [0, 2, 1]] * (1, -1, 1), "--up z", {"up": "z"}),
    ],
)
def test_the_flag_that_a_warning_names_mends_the_level(built, faces, flag, mend):
    assert flag in notes(built(faces), "warning")
    mended = built(faces, **mend)
    assert not mended.warnings
    assert np.ptp(mended.vertices, axis=0) == pytest.approx((8, 3, 6))


def test_a_needless_flag_is_questioned(built):
    assert "--scale 1." in notes(built(ROOM, scale=100), "warning")
    assert "--up y" in notes(built(ROOM, up="z"), "warning")


@pytest.mark.parametrize(
    "faces",
    [
        box((0, 0, 0), (40, 4, 2), inward=True),
        box((0, 0, 0), (10, 90, 10), inward=True),
        box((0, 0, 0), (200, 30, 120), inward=True),
        ground(1000),
    ],
    ids=["corridor", "tower", "hangar", "plain"],
)
def test_odd_shapes_in_metres_raise_no_alarm(built, faces):
    assert "Try" not in notes(built(faces), "warning")


def advice(level, **wrongly):
    """The warnings for a level that was exported through the given options."""
    wrong = ImportOptions(**wrongly).to_world
    nodes = tuple(replace(node, transform=compose(wrong, node.transform)) for node in level.nodes)
    return " ".join(note.text for note in check_units(replace(level, nodes=nodes), ImportOptions()))


def test_real_levels_raise_an_alarm_only_when_they_are_wrong(real_level):
    assert advice(real_level) == ""
    assert "--scale 0.01 " in advice(real_level, scale=100)
    assert "--up z" in advice(real_level, up="z")


def test_a_real_level_at_a_hundredth_of_its_size(corpus):
    level = import_source(corpus / "levels/godot_zdm2.glb")
    assert "--scale 100." in advice(level, scale=0.01)
