import math
import subprocess
import sys

import pytest
from modelfiles import box, refusal, write_obj

import greylight as gl


@pytest.fixture
def room(tmp_path):
    return write_obj(tmp_path / "Room.OBJ", box((0, 0, 0), (8, 3, 6), inward=True))


@pytest.mark.parametrize("path", [None, "alley"])
def test_the_default_level(path):
    level = gl.load_level(path)
    assert level.name == "alley" and level.of_kind("spawn")
    assert not any(entity.placed for entity in level.entities)


def test_ids_are_distinct_and_count_from_one(room):
    level = gl.load_level(str(room))
    bodies = [node.id for node in level.nodes if not node.fixture]
    assert sorted(bodies + [entity.id for entity in level.entities]) == [1, 2, 3]
    assert level.name == "Room" and level.files == (room,)


def test_a_level_file_keeps_its_spawn_and_is_lit_around_its_source(room):
    path = room.with_name("level.TOML")
    path.write_text(
        'format = 1\nsource = "Room.OBJ"\nscale = 2\n'
        '[[entity]]\nname = "lamp1"\nkind = "spawn"\nat = [1, 0, 1]\n'
    )
    level = gl.load_level(path)
    assert [spawn.at for spawn in level.of_kind("spawn")] == [(1, 0, 1)]
    assert level.of_kind("lamp") and level.vertices.max() == 16
    assert len({entity.name for entity in level.entities}) == len(level.entities)
    assert level.files == (path, room)
    assert "set `scale` beside `source`" in refusal(path, scale=2)


@pytest.mark.parametrize(
    ("options", "mend"),
    [
        ({"map": "MAP01"}, "Leave --map out"),
        ({"up": "x"}, "--up y or --up z"),
        *(({"scale": bad}, "--scale 0.01") for bad in (0, -1, math.nan, math.inf, 10**400, "big")),
    ],
)
def test_a_bad_option_is_refused(room, options, mend):
    assert mend in refusal(room, **options)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.fbx", ".fbx files are not read"), ("ally", "no extension"), ("a.glb", "no such file")],
)
def test_a_bad_path_is_refused(tmp_path, name, cause):
    assert cause in refusal(tmp_path / name)


def test_a_level_file_waits_for_no_importer():
    script = "import sys, greylight as gl; gl.World(gl.load_level()); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    importers = {f"greylight.level.{name}" for name in ("doom", "gltf", "obj", "quake")}
    assert "greylight.level.levelfile" in loaded
    assert not loaded & {*importers, "scipy.spatial", "scipy.ndimage"}


def test_a_texture_that_is_a_loop_of_links_does_not_stop_the_level(tmp_path):
    (loop := tmp_path / "brick.png").symlink_to(loop)
    (path := tmp_path / "a.toml").write_text(
        "[[room]]\noutline = [[0, 0], [4, 0], [4, 4]]\n"
        "[[dress]]\nclass = 'wall'\ntexture = 'brick.png'\n"
    )
    assert gl.load_level(path).choices[0].texture.name == "brick.png"
