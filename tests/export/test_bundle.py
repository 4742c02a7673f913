"""The manifest, and writing all of an export's files or none."""

import errno
import hashlib
import os
from pathlib import Path

import msgspec
import pytest
from exports import export
from scenes import hall_and_vault

import greylight as gl
from greylight.export.bundle import Places, bundle_at
from greylight.export.manifest import read_manifest
from greylight.materials.recipe import Recipe

FIXTURES = Path(__file__).parents[1] / "fixtures"
WEIGHTS = Path(gl.__file__).parent / "models" / "weights"
TINY = {"lighting": "baked", "lightmap_size": 32, "paths": 4, "navmesh": True}


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def contents(folder):
    return {p.relative_to(folder).as_posix(): sha256(p) for p in folder.rglob("*") if p.is_file()}


def test_the_manifest_says_what_went_in_and_came_out(tmp_path):
    (style := tmp_path / "style.toml").write_text('surface.wall.prompt = "red brick"')
    (path := tmp_path / "level.toml").write_text(
        "seed = 5\nroom = [{ outline = [[0, 0], [4, 0], [4, 4], [0, 4]] }]"
    )
    out = tmp_path / "out" / "a.glb"
    manifest = export(gl.load_level(path), out, style=str(style), **TINY).manifest
    files = contents(out.parent)
    del files["a.manifest.json"]
    assert {file["name"]: file["sha256"] for file in manifest["files"]} == files
    assert manifest["sources"] == [{"name": p.name, "sha256": sha256(p)} for p in (path, style)]
    assert manifest["seed"] == 5 and str(tmp_path) not in str(manifest)
    (model,), (cloth,) = manifest["models"], manifest["cloths"]
    assert model["sha256"] in map(sha256, WEIGHTS.glob("*.onnx")) and model["licence"]
    recipe = msgspec.convert(cloth["recipe"], Recipe)
    assert recipe.prompt == "red brick" and recipe.model.sha256 == model["sha256"]


def test_format_1_is_read_and_a_later_one_is_refused(tmp_path):
    manifest = read_manifest(FIXTURES / "export-1.manifest.json")
    assert manifest.cloths[0].recipe.prompt == "red brick"
    assert manifest.lightmaps.lamps == {"bulb": "room.lightmaps/lamp-001-bulb.exr"}
    (later := tmp_path / "a.json").write_text('{"format": 2}')
    with pytest.raises(gl.GreylightError, match="newer Greylight"):
        read_manifest(later)


def test_a_path_through_a_folder_that_is_not_there_hides_no_input(tmp_path):
    (source := tmp_path / "a.glb").write_text("mine")
    with pytest.raises(gl.GreylightError, match="would overwrite the input"):
        Places(tmp_path / "new" / ".." / "a.glb").protect([source])
    with bundle_at(places := Places(tmp_path / "new" / ".." / "b.glb")) as bundle:
        bundle.scratch(places.scene).write_text("ours")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.glb", "b.glb"]


def test_an_export_of_format_1_loads():
    level = gl.load_level(FIXTURES / "export-1.glb")
    assert {e.name: e.kind for e in level.entities} == {
        "start": "spawn", "bulb": "lamp", "gate": "door",
    }  # fmt: skip
    assert level.of_kind("door")[0].slide == (0, 2, 0) and level.game.health == 60
    assert level.style == "plain"


def test_a_second_export_takes_away_only_what_the_first_left_unchanged(tmp_path):
    export(hall_and_vault(), tmp_path / "a.glb", **TINY)
    for name in ("base.exr", "notes.txt"):
        (tmp_path / "a.lightmaps" / name).write_text("mine")
    export(hall_and_vault(), tmp_path / "a.glb")
    kept = {"a.lightmaps/base.exr", "a.lightmaps/notes.txt"}
    assert set(contents(tmp_path)) == {"a.glb", "a.manifest.json", *kept}


@pytest.mark.parametrize("call", ["write_bytes", "fsync"])
def test_a_full_disk_leaves_the_earlier_export_whole(tmp_path, monkeypatch, call):
    export(hall_and_vault(), tmp_path / "a.glb", **TINY)
    owner, before = Path if call == "write_bytes" else os, contents(tmp_path)
    real, calls = getattr(owner, call), []

    def third_fails(*arguments):
        calls.append(call)
        if len(calls) == 3:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(owner, call, third_fails)
    with pytest.raises(gl.GreylightError, match="No space left"):
        export(hall_and_vault(), tmp_path / "a.glb", **TINY | {"lightmap_size": 48})
    assert contents(tmp_path) == before
