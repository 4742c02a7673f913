"""What is placed in a level of rooms, and that it stays put while the level is edited."""

import numpy as np
import pytest
from modelfiles import box, write_obj

from greylight.geometry.bvh import Bvh
from greylight.level.levelfile import level_from_text
from greylight.level.load import load_level
from greylight.level.survey.complete import survey
from greylight.level.survey.lamps import ENOUGH_LUX

HOUSE = [(0, 0, 8, 6), (8, 2, 12, 4), (12, -3, 24, 9), (16, 9, 18, 21), (10, 21, 22, 29)]


def surveyed(rooms, more=""):
    tables = [f"[[room]]\noutline = {[[a, b], [c, b], [c, d], [a, d]]}\n" for a, b, c, d in rooms]
    return survey(level_from_text("".join(tables) + more, "house"))


def placed(level):
    return {entity.name: (entity.at, entity.yaw) for entity in level.entities if entity.placed}


@pytest.mark.parametrize(
    "rooms",
    [HOUSE, [(0, 0, 2, 2)], [(0, 0, 40, 2.5)], [(0, 0, 30, 30)], [(0, 0, 1.2, 20)]],
    ids=["house", "cupboard", "corridor", "car park", "passage"],
)
def test_the_spawn_is_in_the_first_room_and_every_floor_is_lit(rooms):
    level = surveyed(rooms)
    x, y, z = level.of_kind("spawn")[0].at
    assert 0.3 < x < rooms[0][2] - 0.3 and 0.3 < z < rooms[0][3] - 0.3 and y == pytest.approx(0)
    rng, bvh = np.random.default_rng(0), Bvh(level.vertices, level.triangles)
    for a, b, c, d in rooms:
        points, lux = rng.uniform((a + 0.3, 0.01, b + 0.3), (c - 0.3, 0.01, d - 0.3), (200, 3)), 0
        for lamp in level.of_kind("lamp"):
            way = lamp.at - points
            far = np.linalg.norm(way, axis=1)
            lux += (
                (bvh.cast(points, way).distance > far) * lamp.light.intensity * way[:, 1] / far**3
            )
        assert ENOUGH_LUX < lux.mean() < 2.5 and lux.min() > 0.03
    assert not level.warnings


@pytest.mark.parametrize(
    "rooms",
    [
        [*HOUSE, (-30.3, 12, -9, 40.1)],
        [*HOUSE, (22, 24, 31.5, 26)],
        [*HOUSE[:4], (9.75, 21, 23, 33)],
    ],
    ids=["a larger room apart", "a room added on", "a far wall dragged"],
)
def test_an_edit_leaves_the_rest_of_the_level_alone(rooms):
    before, after = placed(surveyed(HOUSE)), placed(surveyed(rooms))
    far = {name: pose for name, pose in before.items() if pose[0][2] < 9}
    assert len(far) >= 4 and far == {name: after[name] for name in far}


def test_the_spawn_avoids_a_doorway_a_dark_room_and_the_inside_of_a_prop():
    assert surveyed([(8, 2, 9, 4), HOUSE[0]]).of_kind("spawn")[0].at[0] < 8
    lamp = '[[entity]]\nkind = "lamp"\nat = [12, 2, 27]\n'
    assert surveyed(HOUSE, lamp).of_kind("spawn")[0].at[2] > 9
    block = '[[entity]]\nkind = "prop"\nat = [3, 1.2, 3]\nsize = [5.9, 2.6, 5.9]\n'
    assert surveyed(HOUSE, block).of_kind("spawn")[0].at[0] > 6.2


def test_a_prop_on_a_model_moves_no_lamp_and_is_not_spawned_in(tmp_path):
    bare = placed(load_level(write_obj(tmp_path / "a.obj", box((0, 0, 0), (20, 3, 9), True))))
    (x, _, z), _ = bare.pop("spawn")
    path = tmp_path / "a.toml"
    path.write_text(f'source = "a.obj"\n[[entity]]\nkind = "prop"\nat = [{x}, 0.5, {z}]\n')
    furnished = placed(load_level(path))
    assert np.abs(np.subtract(furnished.pop("spawn")[0], (x, 0, z))).max() > 0.8
    assert furnished == bare
