import json

import pytest
import typer
from modelfiles import Gltf, box, write_obj
from typer.testing import CliRunner
from wadfiles import corridor, wad

from greylight.cli.info import info


def run(*arguments):
    app = typer.Typer()
    app.command()(info)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def room(tmp_path):
    return write_obj(tmp_path / "room.obj", box((0, 0, 0), (800, 600, 300), inward=True))


def test_json_describes_the_level_after_scale_and_up(room):
    report = json.loads(run(room, "--json", "--scale", "0.01", "--up", "Z"))
    assert (report["triangles"], report["area_m2"], report["nodes"]) == (12, 180, 1)
    assert report["classes"] == pytest.approx({"floor": 48, "wall": 84, "ceiling": 48})
    assert report["bounds"] == {"min": [0, 0, -6], "max": [8, 3, 0]}
    assert [entity["kind"] for entity in report["entities"]] == ["spawn", "lamp"]
    assert report["spawn"] == report["entities"][0] and report["spawn"]["placed"]
    assert (report["lamps"], report["sun"]["intensity"]) == (1, 7)
    assert report["files"] == [str(room)] and len(report["guessed"]) == 3
    assert report["warnings"] == []


def test_text_names_the_flags_to_try(room):
    text = run(room)
    assert "Triangles  12, covering 1,800,000.0 m²" in text
    assert "--scale 0.01" in text and "--up z" in text


def test_names_stay_text(tmp_path):
    gltf = Gltf()
    gltf.show(gltf.primitive(material=gltf.add("materials", name="[red]a[/]\x1b[2J\nb")))
    assert "1: [red]a[/]\ufffd[2J\ufffdb\n" in run(gltf.write(tmp_path / "a.glb"))


def test_it_says_what_cannot_be_reached(tmp_path):
    path = tmp_path / "locked.toml"
    path.write_text(
        """room = [{ outline = [[0, 0], [12, 0], [12, 4], [0, 4]] }]
        entity = [
          { kind = "spawn", at = [1, 0, 2] },
          { kind = "door", name = "gate", at = [6, 1.5, 2], size = [0.2, 3, 4], key = "red key" },
          { kind = "key", name = "red key", at = [9, 1, 2] },
          { kind = "health", at = [2, 0.2, 1] },
          { kind = "health", at = [2, 0.2, 3] },
          { kind = "ammo", at = [3, 0.2, 1] },
        ]"""
    )
    text, walking = run(path), json.loads(run(path, "--json"))["walking"]
    assert "2 health pickups, 1 ammo pickup" in text
    assert "key 'red key' at (9.00, 1.00, 2.00): it is behind the gate, which it unlocks" in text
    assert f"{walking['area_m2']:.0f} m² can be reached" in text and "m² of floor at" in text
    assert [thing["name"] for thing in walking["unreachable_entities"]] == ["red key"]
    assert walking["unreachable_areas"][0]["area_m2"] == pytest.approx(5.3 * 3.4, rel=0.1)


def test_it_lists_wiring_and_colliders(tmp_path):
    gltf = Gltf()
    gltf.show(gltf.primitive([(-9, 0, -9), (0, 0, 9), (9, 0, -9)]), name="Floor-colonly")
    gltf.add("nodes", name="Brass", extras={"kind": "key"})
    gltf.add("nodes", name="Gate", translation=[3, 1, 0], extras={"kind": "door", "key": "Brass"})
    gltf.add("nodes", name="Lever", extras={"kind": "switch", "target": "Gate"})
    text = run(gltf.write(tmp_path / "a.glb"))
    assert "door 'Gate' needs 'Brass'" in text and "switch 'Lever' sets off 'Gate'" in text
    assert "Colliders  1 unseen" in text and "Maps" not in text


def test_it_lists_the_maps_of_a_file_or_of_its_source(tmp_path):
    sketch = corridor((256, {}))
    (tmp_path / "a.WAD").write_bytes(wad(sketch.lumps(name="E1M1") + sketch.lumps(name="E1M2")))
    (tmp_path / "a.toml").write_text('source = "a.WAD"\nmap = "E1M2"')
    assert "Maps       E1M1 E1M2" in run(tmp_path / "a.WAD")
    assert json.loads(run(tmp_path / "a.toml", "--json"))["maps"] == ["E1M1", "E1M2"]
