"""Real maps, against Doom's own renderer. benchmarks/wads.py does all of them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from wadfiles import Sketch, box

import greylight as gl
from greylight.reference.vizdoom_game import DEPTH_STEP, SIZE, DoomGame, bundled
from greylight.reference.vizdoom_walls import TOLERANCE_M, camera_of, view_from, wall_errors

pytest.importorskip("vizdoom", reason="needs ViZDoom, and the Freedoom maps that come with it")

MAPS = [
    *(("freedoom1.wad", name) for name in ("E1M1", "E1M8", "E2M2", "E2M8", "E3M1", "E3M2", "E3M8")),
    *(("freedoom2.wad", f"MAP{number:02}") for number in (1, 2, 6, 30, 31, 32)),
    *((f"scenarios/{name}.wad", "MAP01") for name in ("cig", "deathmatch", "my_way_home")),
]


@cache
def load(file, name):
    return gl.load_level(bundled(file), map=name)


@pytest.mark.parametrize(("file", "name"), MAPS)
def test_every_start_is_on_a_floor(file, name):
    level = load(file, name)
    world, spawns = gl.World(level), level.of_kind("spawn")
    for spawn in spawns:
        world.join(spawn.name)
    for _ in range(16):
        world.step()
    for spawn in spawns:
        player = world.player(spawn.name)
        assert player.on_ground and not spawn.placed
        assert player.position == pytest.approx(spawn.at, abs=0.05)


def test_depth_is_in_map_units(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sketch = Sketch()
    sketch.room(box(0, -500, 1200, 500), ceiling=300)
    sketch.thing(1, 64, 0)
    with DoomGame(sketch.save(tmp_path, "udmf"), "MAP01") as game:
        for away in (40, 333, 870):
            view = game.put(1200 - away, 0, 0)
            assert view.eye == (1200 - away, 0, 41)
            assert view.depth[119, 160] == pytest.approx(away, abs=DEPTH_STEP / 2 + 0.1)
    assert [path.name for path in tmp_path.iterdir()] == ["test.wad"]


def agreement(level, views):
    with gl.Renderer(level, size=SIZE, look="classic") as renderer:
        frames = [renderer.draw(gl.World(level), camera_of(view)) for view in views]
    errors = np.concatenate([wall_errors(*pair) for pair in zip(views, frames, strict=True)])
    assert len(errors) > 20_000
    return np.mean(errors <= TOLERANCE_M)


@pytest.mark.parametrize("file", ["freedoom2.wad", "scenarios/deathmatch.wad"])
def test_walls_are_where_vizdoom_sees_them(file):
    level = load(file, "MAP01")
    with DoomGame(bundled(file), "MAP01") as game:
        spawns = level.of_kind("spawn")[::5]
        views = [view_from(game, spawn, turn) for spawn in spawns for turn in (0, 100, 200)]
    assert agreement(level, views) > 0.97


def test_a_mirrored_or_rescaled_level_would_not_pass():
    level = load("freedoom2.wad", "MAP01")
    with DoomGame(bundled("freedoom2.wad"), "MAP01") as game:
        views = [view_from(game, level.of_kind("spawn")[0], turn) for turn in (0, 100, 200)]
    eye = np.array(camera_of(views[0]).position)
    for factors in ((1, 1, -1), (1.1, 1.1, 1.1)):
        change = np.column_stack([np.diag(factors), eye - eye * factors])
        nodes = tuple(replace(n, transform=change) for n in level.nodes if "/" in n.name)
        assert agreement(replace(level, nodes=nodes, entities=()), views) < 0.7


def test_a_bot_finds_the_way_out():
    world = gl.World(load("freedoom2.wad", "MAP01"))
    world.join("flint", bot=True)
    while world.winner is None and world.tick < 90 * 64:
        world.step()
    assert world.winner == "flint"
