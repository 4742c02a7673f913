"""Run as a module, this prints the `outcome` of a small game with bots."""

import hashlib
import json
import math
import os
import random
import subprocess
import sys
from dataclasses import replace as replace_fields
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from world.rigs import FLOOR, box, chaos, level_of, ramp, spawn
from world.test_determinism import rotated_gltf
from world.test_movement import slope, stairs

import greylight as gl
from greylight.level.generator import generate
from greylight.level.levelfile import level_from_text
from greylight.world.bots.access import NO_BARS
from greylight.world.bots.atlas import atlas_of
from greylight.world.bots.names import add_bots
from greylight.world.mind import Mind
from greylight.world.navigation.build import build, navmesh_of
from greylight.world.navigation.fields import COST
from greylight.world.navigation.mesh import HEIGHT, ZONE
from greylight.world.navigation.paths import locate, straight

START = spawn((0.0, 0.0, 0.0))


def is_on(mesh, feet):
    return locate(mesh, feet, np.ones(len(mesh.zones))) >= 0


def test_a_room_is_a_few_polygons_that_cover_where_a_body_fits():
    mesh = navmesh_of(level_of(box((-10, 0, -6), (10, 3, 6), inward=True), START))
    assert mesh.areas_m2.sum() == pytest.approx(19.4 * 11.4, rel=0.02)
    assert len(mesh.bounds) < 80 and not mesh.leaps


def test_a_straight_walk_is_stopped_by_a_post_and_by_a_hole():
    around = [ramp(-9, 0, 4, 0), ramp(6, 0, 9, 0), box((4, -1, 1), (6, 0, 9))]
    mesh = navmesh_of(level_of(*around, box((-3, 0, -0.02), (-2.96, 3, 0.02)), START))
    ends = {(0, 0, 9): True, (-6, 0, 3): True, (-6, 0, 0): False, (8, 0, 0): False}
    for end, is_free in ends.items():
        reached = straight(
            mesh, np.ones(1), mesh.starts[0], (0.0, 0.0, 0.0), tuple(map(float, end))
        )
        assert (reached >= 0) == is_free


@pytest.mark.parametrize(
    ("meshes", "top", "walks", "leaps"),
    [
        (slope(45), 3, True, True),
        (slope(60), 3, False, False),
        (stairs(0.25, 0.25), 2, True, True),
        (stairs(0.45, 1), 3.6, True, True),
        (stairs(0.5, 1, 1), 0.5, False, True),
        (stairs(1.0, 1, 1), 1.0, False, True),
        (stairs(1.5, 1, 1), 1.5, False, False),
    ],
)
def test_it_goes_up_what_a_player_does(meshes, top, walks, leaps):
    level = level_of(box((-2, 0, -2), (12, 8, 2), inward=True), *meshes, START)
    assert is_on(build(level, leaping=False), (11.0, float(top), 0.0)) == walks
    assert is_on(build(level), (11.0, float(top), 0.0)) == leaps


def test_storeys_are_kept_apart():
    mesh = build(level_of(FLOOR, box((-5, 2.5, -5), (5, 2.7, 5)), START), everywhere=True)
    below, above = (locate(mesh, (1.0, y, 1.0), np.ones(1)) for y in (0.0, 2.7))
    assert mesh.bounds[[below, above], HEIGHT] == pytest.approx([0, 2.7], abs=0.01)
    assert not is_on(mesh, (1.0, 1.3, 1.0))


def test_a_vast_floor_takes_few_squares_and_a_limit_ends_the_search():
    level = level_of(box((-150, -1, -150), (150, 0, 150)), START)
    mesh = build(level)
    assert mesh.complete and mesh.areas_m2.sum() == pytest.approx(90_000, rel=0.01)
    assert len(mesh.owner) < 20_000  # of 1,440,000 cells
    small = build(level, most=5_000)
    assert not small.complete and len(small.owner) <= 5_000 and is_on(small, (9.0, 0.0, 9.0))


def test_a_place_too_dense_to_look_at_is_owned_up_to():
    dense = replace_fields(FLOOR, triangles=np.tile(FLOOR.triangles, (20_000, 1)))
    assert not build(level_of(dense, START)).complete


@pytest.fixture(scope="module")
def levels(tmp_path_factory):

    hall = tmp_path_factory.mktemp("levels") / "hall.gltf"
    hall.write_text(json.dumps(rotated_gltf()))
    made = {f"generated {seed}": generate(seed) for seed in range(2)}
    return (
        made
        | {name: gl.load_level(name) for name in ("alley", "industrial")}
        | {"tilted": gl.load_level(hall)}
    )


NAMES = ["generated 0", "generated 1", "alley", "industrial", "tilted"]


def check_that_paths_can_be_walked(level, count):
    """From anywhere on the mesh, a bot is at a landmark in about the time that the field says."""
    atlas, draw, walked = atlas_of(level), random.Random(0), 0
    places = atlas.mesh.squares.middles()
    for _ in range(count):
        square, errand = draw.randrange(len(places)), -1 - draw.randrange(len(atlas.landmarks))
        cost_m = atlas.field(errand, NO_BARS)[atlas.mesh.owner[square], COST]
        if (
            cost_m == np.inf
            or atlas.mesh.zones[atlas.mesh.polygons[atlas.mesh.owner[square], ZONE]]
        ):
            continue
        world = gl.World(level)
        bot = world.join("bot", at=places[square], bot=True)
        mind = Mind(errand=errand, errand_until=30_000)
        world.restore(replace(world.state, players=(replace(bot, mind=mind),)))
        while world.player("bot").mind.errand == errand and world.tick < 128 + 24 * cost_m:
            world.step()
        goal = atlas.mesh.middles[atlas.landmarks[-1 - errand]]
        assert math.dist(world.player("bot").position, goal) < 1, (places[square], goal)
        walked += 1
    assert walked > count / 2


@pytest.mark.parametrize("name", NAMES)
def test_paths_on_the_mesh_can_be_walked(levels, name):
    check_that_paths_can_be_walked(levels[name], 30)


@pytest.mark.parametrize("name", ["godot_zdm2.glb", "recast_dungeon.obj", "recast_nav_test.obj"])
def test_paths_in_a_real_level_can_be_walked(corpus, name):
    check_that_paths_can_be_walked(gl.load_level(corpus / "levels" / name), 20)


@pytest.mark.parametrize("name", NAMES)
def test_wherever_a_wild_player_stands_is_on_the_mesh(levels, name):
    world, mesh, found = gl.World(levels[name]), navmesh_of(levels[name]), []
    world.join("ada")
    for command in chaos(3, 3000):
        world.step({"ada": command})
        if world.player("ada").on_ground:
            found.append(is_on(mesh, world.player("ada").position))
    assert len(found) > 1000 and np.mean(found) > 0.98  # the rest are perched on small things


SMALL = """
room = [
  { outline = [[0, 0], [4, -0.3], [4, 2.5], [0, 2.5]], ceiling = 5 },
  { outline = [[4, 0], [5.5, 0], [5.5, 2.5], [4, 2.5]], floor = 2, ceiling = 5 },
]
entity = [
  { kind = "spawn", at = [0.5, 0, 0.5] },
  { kind = "lift", at = [3.4, 0.1, 1.8], to = [3.4, 1.9, 1.8], size = [1.1, 0.2, 1.1] },
  { kind = "prop", at = [2, 0.4, 0.3], shape = "wedge", size = [1, 0.8, 1], yaw = 23 },
  { kind = "prop", at = [1.5, 0.4, 2], size = 0.8, yaw = 10, health = 40 },
  { kind = "key", at = [5, 3, 1] },
]
"""


def outcome():
    level = level_from_text(SMALL, "small")
    world, mesh = gl.World(level, seed=2), navmesh_of(level)
    add_bots(world, 3)
    for _ in range(300):
        world.step()
    parts = mesh.bounds, mesh.polygons, mesh.links, mesh.ends, mesh.squares.feet
    return (
        f"{hashlib.sha256(b''.join(part.tobytes() for part in parts)).hexdigest()} {world.digest()}"
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"NUMBA_DISABLE_JIT": "1"},
        {
            "NUMBA_CPU_NAME": "generic",
            "NPY_DISABLE_CPU_FEATURES": "X86_V3",
            "OPENBLAS_CORETYPE": "Nehalem",
            "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4",
        },
    ],
)
def test_the_mesh_and_the_bots_are_the_same_on_other_code_paths(settings):
    result = subprocess.run(
        [sys.executable, "-m", "world.test_navigation"],
        cwd=Path(__file__).parents[1],
        env={**os.environ, **settings},
        capture_output=True,
        text=True,
    )
    assert result.stdout.strip() == outcome(), result.stderr


if __name__ == "__main__":
    print(outcome())
