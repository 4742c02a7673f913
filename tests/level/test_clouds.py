"""Splats as parts of a level, and the collision that they get."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from clouds import FLOOR, SPAWN, level_with, random_splats, sheet, yard
from exports import validator_errors

import greylight as gl
from greylight.export.collider import collider_glb
from greylight.geometry.bvh import Bvh
from greylight.level import parcel, shapes
from greylight.level.choices import Direction
from greylight.level.clouds.skin import skin_of
from greylight.level.keeper import Keeper
from greylight.level.value import Effect
from greylight.scene.tour import tour
from greylight.splats.files import write_splats
from greylight.splats.value import joined
from greylight.world import saves

FIXTURES = Path(__file__).parents[1] / "fixtures"


def greylight(*arguments, **more):
    command = [sys.executable, "-m", "greylight", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **more)


def heights(mesh, places):
    starts = np.insert(np.asarray(places, float), 1, 50, axis=1)
    return 50 - Bvh(mesh.positions, mesh.triangles).cast(starts, (0, -1, 0)).distance


@pytest.mark.parametrize("spacing", [0.03, 0.1, 0.6])
@pytest.mark.parametrize("rise", [0, 0.07, 2.5])
def test_the_skin_lies_on_the_splats_and_a_slope_is_no_stair(spacing, rise):
    places = np.random.default_rng(0).uniform(0.8, 4.2, (300, 2))
    found = heights(skin_of(sheet((0, 0, 0), (5, rise, 0), (0, 0, 5), FLOOR, spacing)), places)
    assert np.abs(found - places[:, 0] * rise / 5).max() < 0.04


def test_floaters_haze_and_sky_are_not_solid_and_a_crack_is_closed():
    floor = sheet((0, 0, 0), (5, 0, 0), (0, 0, 5), FLOOR, 0.03)
    cracked = floor[np.abs(floor.positions[:, 0] - 2.5) > 0.09]
    floater = sheet((2.4, 1.5, 2.4), (0.2, 0, 0), (0, 0, 0.2), FLOOR, 0.03)
    haze = sheet((0, 2, 0), (5, 0, 0), (0, 0, 5), FLOOR, 0.5)
    sky = sheet((-40, 20, -40), (80, 0, 0), (0, 0, 80), FLOOR, 8)
    mesh = skin_of(joined([cracked, floater, replace(haze, opacities=haze.opacities / 30), sky]))
    assert np.abs(heights(mesh, [(x, 2.5) for x in np.linspace(2, 3, 40)])).max() < 0.05


def test_a_bare_scan_gets_a_spawn_on_its_floor_and_a_tour_that_stays_on_it(tmp_path):
    write_splats(yard(), tmp_path / "yard.spz")
    level = gl.load_level(tmp_path / "yard.spz")
    assert not level.warnings and not len(level.triangles) and not level.of_kind("lamp")
    assert abs(level.of_kind("spawn")[0].at[1]) < 0.06
    eyes = np.array([stop.camera.position for stop in tour(level, 60, 10)])
    assert np.ptp(eyes[:, ::2], axis=0).max() > 2 and np.abs(eyes[:, 1] - 1.6).max() < 0.1
    assert (np.sign(eyes[:, 0]) == np.sign(eyes[0, 0])).all()


def with_dust(splats):
    """One in fifty, up to a kilometre off."""
    dust = random_splats(len(splats) // 50)
    return joined([splats, replace(dust, positions=dust.positions * 1000)])


def test_far_dust_neither_coarsens_the_skin_nor_sends_the_onlooker_away(tmp_path):
    assert len(skin_of(with_dust(yard())).triangles) == len(skin_of(yard()).triangles)
    statue = sheet((0, 0, 0), (1, 0, 0), (0, 2, 0), FLOOR)
    (spawn,) = level_with(tmp_path, with_dust(statue), rest="").of_kind("spawn")
    assert np.linalg.norm(spawn.at) < 4


@pytest.mark.parametrize(
    "keys, cause",
    [
        ('up = "y"', "upside down"),
        ("scale = 100", "too wide to be solid.*--scale 0.01"),
        ("scale = 0.01", "no floor.*--up -y"),
    ],
)
def test_a_scan_with_the_wrong_axes_or_units_is_told(tmp_path, keys, cause):
    assert any(re.search(cause, text) for text in level_with(tmp_path, yard(), keys, "").warnings)


def test_a_sky_of_small_splats_is_a_backdrop_and_coarsens_nothing(tmp_path):
    sky = joined([sheet((x, 150, x), (30, 0, 0), (0, 0, 30), FLOOR, 1.5) for x in (-200, 200)])
    level = level_with(tmp_path, joined([yard(), sky]))
    assert len(level.nodes[0].mesh.triangles) == len(skin_of(yard()).triangles)
    assert not level.warnings and any("8% lie beyond it" in note.text for note in level.notes)


def test_a_scan_too_large_to_be_all_solid_is_told(tmp_path):
    patches = [sheet((n, n, n), (2, 0, 0), (0, 0, 2), FLOOR) for n in (-300, 0, 300)]
    assert "solid only in their middle" in level_with(tmp_path, joined(patches)).warnings[0]


@pytest.mark.parametrize("name", [".", "meta.json"])
def test_a_sog_folder_is_watched_whole_and_keeps_choices(tmp_path, corpus, monkeypatch, name):
    folder = tmp_path / "bot"
    folder.mkdir()
    for file in (corpus / "splats" / "playbot_sog_v2").iterdir():
        shutil.copyfile(file, folder / file.name)
    monkeypatch.chdir(folder)
    keeper = Keeper(Path(name))
    before = keeper.level.clouds[0].splats.colors
    assert folder / "sh0.webp" in keeper.watched
    keeper.save(Direction("clay", None, ()))
    assert gl.load_level(keeper.path).style == "clay"
    shutil.copyfile("scales.webp", "sh0.webp")
    assert (keeper.reload().clouds[0].splats.colors != before).any()


def test_a_cloud_and_its_collision_are_placed_alike(tmp_path):
    level = level_with(tmp_path, yard(), "at = [10, 2, 0]\nyaw = 90\nscale = 0.5", "")
    solid, wanted = level.nodes[0].world_positions, [[8.5, 2, -3], [11.5, 4, 3]]
    np.testing.assert_allclose(level.clouds[0].splats.bounds, wanted, atol=1e-4)
    np.testing.assert_allclose([solid.min(axis=0), solid.max(axis=0)], wanted, atol=0.1)


def test_a_backdrop_is_not_solid(tmp_path):
    room = "[[room]]\noutline = [[0, 0], [4, 0], [4, 4], [0, 4]]\nsky = true\n"
    level = level_with(tmp_path, yard(), "solid = false", room)
    assert all(node.visible for node in level.nodes) and tmp_path / "scan.ply" in level.files
    assert level.clouds[0].id not in {thing.id for thing in (*level.nodes, *level.entities)}


def test_a_stored_collider_is_valid_is_found_and_is_the_same_level(tmp_path):
    built = level_with(tmp_path, yard())
    assert greylight("splat", "collider", tmp_path / "scan.ply").returncode == 0
    stored = gl.load_level(tmp_path / "level.toml")
    assert stored.files[-1].name == "scan.collider.glb"
    assert saves.fingerprint(stored) == saves.fingerprint(built)
    assert "already" in greylight("splat", "collider", tmp_path / "scan.ply").stderr
    assert validator_errors(stored.files[-1]) == []


def test_a_collider_with_y_down_is_turned_and_one_astray_is_told(tmp_path):
    slab = shapes.moved(shapes.box((12, 0.1, 6)), (0, -3, 0))
    (tmp_path / "c.glb").write_bytes(collider_glb(slab, "slab"))
    for height, is_astray in ((3, False), (9, True)):
        floor = sheet((-6, height, -3), (12, 0, 0), (0, 0, 6), FLOOR, 0.3)
        level = level_with(tmp_path, floor, 'collider = "c.glb"')
        assert any("from its splats" in text for text in level.warnings) == is_astray
        if not is_astray:
            assert heights(level.nodes[0].mesh, [(1, 1)]) == pytest.approx(3.05)


def test_collision_has_the_same_bits_on_other_code_paths(corpus):
    files = [
        corpus / "splats" / name for name in ("biker.spz", "biker.compressed.ply", "playbot_sog_v2")
    ]
    code = (
        "import sys, greylight as gl; from greylight.world.saves import fingerprint;"
        "print(*(fingerprint(gl.load_level(f)).hex() for f in sys.argv[1:]))"
    )
    plain = {"NPY_DISABLE_CPU_FEATURES": "X86_V3", "OPENBLAS_CORETYPE": "Nehalem"}
    plain["GLIBC_TUNABLES"] = "glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4"
    printed = subprocess.check_output([sys.executable, "-c", code, *files], env=os.environ | plain)
    assert printed.decode().split() == [saves.fingerprint(gl.load_level(f)).hex() for f in files]


def test_info_gives_the_count_and_the_bounds(tmp_path):
    write_splats(splats := yard(), tmp_path / "yard.ply")
    report = json.loads(greylight("info", tmp_path / "yard.ply", "--json").stdout)
    assert report["splats"] == len(splats) and report["walking"]["area_m2"] > 20
    assert report["bounds"] == {"min": [-6, 0, -3], "max": [6, 4, 3]}


def test_the_first_formats_open_whole():
    level = gl.load_level(FIXTURES / "level-1-splats.toml")
    stored = parcel.unpack((FIXTURES / "parcel-1-splats.parcel").read_bytes(), "fixture")
    for other in (stored, parcel.unpack(parcel.pack(level), "wire")):
        assert saves.fingerprint(other) == saves.fingerprint(level)
        for ours, theirs in zip(level.clouds, other.clouds, strict=True):
            assert vars(ours) | {"splats": 0} == vars(theirs) | {"splats": 0}
            for name, values in vars(ours.splats).items():
                np.testing.assert_allclose(getattr(theirs.splats, name), values, atol=1e-6)
    assert [e.kind for e in stored.clouds[1].effects] == ["sway", "tint", "dissolve", "carve"]
    (hole,) = gl.World.load(FIXTURES / "save-2-holes.save", level).holes
    assert hole.radius == level.clouds[0].blast_m == 1.25


@pytest.mark.parametrize(
    "effect", [Effect("sway", np.nan), Effect("carve"), Effect("sway", 1.0, (0, 0, 0), 1e-300)]
)
def test_a_parcel_with_an_impossible_effect_is_refused(effect):
    level = gl.load_level(FIXTURES / "level-1-splats.toml")
    level = replace(level, clouds=(replace(level.clouds[0], effects=(effect,)),))
    with pytest.raises(gl.GreylightError, match="an effect is out of range"):
        parcel.unpack(parcel.pack(level), "wire")


@pytest.mark.parametrize(
    "keys, cause",
    [
        ("solid = false\nblast = 1", "not solid"),
        ("blast = 100", "blast"),
        ('up = "w"', "up"),
        ('collider = "none.glb"', "no such file"),
        ("at = [99999.9, 0, 0]", "100 km"),
        ('[[splats.effect]]\nkind = "melt"', "dissolve"),
        ('[[splats.effect]]\nkind = "carve"', "`at` and `radius`"),
        ('[[splats.effect]]\nkind = "tint"', "needs a `color`"),
        ('[[splats.effect]]\nkind = "sway"\nwhen = "wind"', "nothing named 'wind'"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, keys, cause):
    with pytest.raises(gl.GreylightError, match=cause):
        level_with(tmp_path, random_splats(5), keys, SPAWN)


@pytest.mark.parametrize("up", [2, [0, 0, 1]])
def test_an_up_axis_that_is_no_name_is_refused(up):
    file = gl.load_level(FIXTURES / "level-1-splats.toml").files[1]
    with pytest.raises(gl.GreylightError, match="is not an axis for up"):
        gl.load_level(file, up=up)
