"""A blast's hole is in the state: it is walked through, saved, replayed and shared."""

import math

import pytest
from clouds import WALL, level_with, sheet, yard
from msgspec.structs import replace
from net.wires import Net
from world.recordings import played

import greylight as gl
from greylight.export.collider import collider_glb
from greylight.level import shapes
from greylight.splats.value import joined
from greylight.world.editing import relevel
from greylight.world.replay.recorder import Recorder
from greylight.world.world import live_of

RUN, FIRE = gl.Input(forward=1.0), gl.Input(fire=True)


@pytest.fixture(scope="module")
def level(tmp_path_factory):
    return level_with(tmp_path_factory.mktemp("yard"), yard(), "blast = 1.4")


def after_running(world, ticks=80):
    for _ in range(ticks):
        world.step({"ada": RUN})
    return world.player("ada").position


def blasted(level, height=1.1):
    world = gl.World(level)
    world.join("ada", at=(-3, 0, 0), toward=(0, height, 0))
    world.step({"ada": FIRE})
    return world


@pytest.mark.parametrize("height", [0.9, 1.2, 1.6])
def test_a_hole_is_walked_through_on_ground_that_is_spared(level, height):
    x, y, _ = after_running(blasted(level, height))
    assert x > 1.5 and abs(y) < 0.06


def test_ground_that_slopes_is_spared_too(tmp_path):
    world = gl.World(level_with(tmp_path, yard(), "blast = 2\nroll = -10"))
    world.join("ada", at=(-3, 1, 0), toward=(0, 1, 0))
    ground = live_of(world).collision
    before = [ground.ray((x, 1, 1), (0, -1, 0)) for x in (-1.5, -1, 1, 1.5)]
    world.step({"ada": FIRE})
    assert world.holes and all(before)
    assert before == [ground.ray((x, 1, 1), (0, -1, 0)) for x in (-1.5, -1, 1, 1.5)]


def test_a_table_before_the_wall_goes_with_it(tmp_path):
    table = sheet((-0.7, 1, -0.5), (0.7, 0, 0), (0, 0, 1), WALL)
    world = blasted(level_with(tmp_path, joined([yard(), table]), "blast = 1.4"), 1.2)
    assert after_running(world)[0] > 1.5


def test_it_is_only_in_its_own_world_and_time(level):
    world, other = gl.World(level), gl.World(level)
    for one in (world, other):
        one.join("ada", at=(-3, 0, 0), toward=(0, 1.1, 0))
    before = world.state
    world.step({"ada": FIRE})
    assert len(world.holes) == 1 and not world.marks
    assert after_running(other)[0] < 0
    world.restore(before)
    assert not world.holes and after_running(world)[0] < 0


def test_a_shot_at_the_ground_or_at_splats_with_no_blast_leaves_a_mark(level, tmp_path):
    for world in (blasted(level, -3), blasted(level_with(tmp_path, yard()))):
        assert len(world.marks) == 1 and not world.holes


def test_it_is_saved_and_hashed(level, tmp_path):
    world = blasted(level)
    world.save(tmp_path / "a.save")
    loaded = gl.World.load(tmp_path / "a.save", level)
    assert after_running(loaded) == after_running(world) and loaded.digest() == world.digest()
    (hole,) = world.holes
    loaded.restore(replace(world.state, holes=(replace(hole, radius=1.0),)))
    assert loaded.digest() != world.digest()
    with pytest.raises(gl.GreylightError, match="a hole is out of range"):
        loaded.restore(replace(world.state, holes=(replace(hole, radius=math.nan),)))


def test_it_is_replayed(level, tmp_path):
    world = gl.World(level)
    with Recorder(world, tmp_path / "a.replay", pytest.fail):
        world.join("ada", at=(-3, 0, 0), toward=(0, 1.1, 0))
        world.step({"ada": FIRE})
        assert after_running(world)[0] > 1.5
    assert played(tmp_path / "a.replay").world.digest() == world.digest()


def test_it_outlasts_an_edit(level, tmp_path):
    world = blasted(level)
    relevel(world, level_with(tmp_path, yard(), "blast = 2"))
    assert after_running(world)[0] > 1.5


def test_every_guest_has_it_and_predicts_the_way_through(level, tmp_path, monkeypatch):
    monkeypatch.setenv("GREYLIGHT_CACHE", str(tmp_path))
    net = Net(gl.World(level))
    ada = net.join("ada", delay=4)
    net.run(30)
    ada.errors.clear()
    net.run(ada=gl.Input(pitch=-10))
    net.run(ada=FIRE)
    net.until(lambda: ada.snapshot.holes)
    net.run(80, ada=RUN)
    assert ada.pose().position[0] > 1.5 and max(ada.errors) == 0.0
    late = net.join("bob")
    net.run(3)
    assert late.snapshot.holes == ada.snapshot.holes == net.world.holes


def test_a_rule_carves_a_collider_of_large_triangles(tmp_path):
    solids = shapes.joined([shapes.box((12, 0.02, 6)), shapes.box((0.05, 8, 6))])
    (tmp_path / "scan.collider.glb").write_bytes(collider_glb(solids, "two boxes"))
    (tmp_path / "rules.py").write_text(
        "def on_tick(game):\n    if game.tick > 100:\n        game.carve((0, 0.9, 0), 1.4)\n"
    )
    world = gl.World(level_with(tmp_path, yard()), rules=tmp_path / "rules.py")
    world.join("ada")
    assert after_running(world, 100)[0] < 0
    x, y, _ = after_running(world, 50)
    assert x > 1.5 and abs(y) < 0.06 and len(world.holes) == 1
