"""An imported file goes back with its own names, tree, pivots, scales and colliders."""

import numpy as np
import pytest
from exports import bounds, export, validator_errors
from modelfiles import Gltf, box, ground, image, write_obj

import greylight as gl
from greylight.export.settings import LIGHTINGS
from greylight.level.load import FORMATS

POSES = {
    "Site": {"translation": [1, 0, 2], "rotation": [0, 0.6, 0, 0.8]},
    "Gate": {"translation": [2, 0, 0], "scale": [1, 2, 0.25]},
    "Mirrored": {"translation": [-2, 0, 0], "scale": [-1, 1, 1]},
}


def triangles(quads):
    return np.array(quads)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


@pytest.fixture
def source(tmp_path):
    gltf = Gltf()
    gltf.json["asset"]["copyright"] = "CC-BY Ada"
    cube = gltf.add("meshes", primitives=[gltf.primitive(triangles(box((0, 0, 0), (1, 1, 1))))])
    children = [
        gltf.add("nodes", name="Gate", mesh=cube, extras={"kind": "door"}, **POSES["Gate"]),
        gltf.add("nodes", name="Mirrored", mesh=cube, extras={"lod": 2}, **POSES["Mirrored"]),
        gltf.add("nodes", name="Fence-colonly", mesh=cube, translation=[0, 0, 3]),
        gltf.add("nodes", name="Rock-convcol", mesh=cube, translation=[0, 0, -3]),
        gltf.add("nodes", name="Marker"),
        *(gltf.add("nodes", name=f"Crate {n}", mesh=cube, translation=[n, 0, 5]) for n in (0, 2)),
    ]
    gltf.add("nodes", name="Site", children=children, **POSES["Site"])
    gltf.show(gltf.primitive(triangles(ground(10))), name="Ground")
    gltf.light({"type": "point", "intensity": 30}, name="Bulb", translation=[0, 3, 0])
    return gltf.write(tmp_path / "site.glb")


def solids(level):
    return {node.name: (node.solid, node.visible) for node in level.nodes}


@pytest.mark.parametrize("lighting", LIGHTINGS)
def test_the_tree_is_kept(source, tmp_path, lighting):
    level = gl.load_level(source)
    made = export(level, tmp_path / "out.glb", lighting=lighting)
    for name, pose in POSES.items():
        assert {key: made.nodes[name][key] for key in pose} == pose
    assert {"Gate", "Mirrored", "Fence-colonly", "Rock-convcol", "Marker"} < {
        name for name, parent in made.parents.items() if parent == "Site"
    }
    assert made.nodes["Mirrored"]["extras"]["lod"] == 2
    (light,) = (name for name, node in made.nodes.items() if "extensions" in node)
    assert made.parents[light] == "Bulb" and "mesh" not in made.nodes[light]
    assert not any("col" in mesh["name"] for mesh in made.json["meshes"])
    assert made.json["asset"]["copyright"] == made.manifest["copyright"] == "CC-BY Ada"
    for name, material, values in made.primitives():
        if name in ("Gate", "Mirrored"):  # still about its own pivot, and wound outward
            points = values["POSITION"]
            np.testing.assert_allclose(points.min((0, 1)), 0, atol=1e-5)
            np.testing.assert_allclose(points.max((0, 1)), 1, atol=1e-5)
            assert np.linalg.det(points).sum() / 6 == pytest.approx(1, abs=1e-4)
        alpha = material["pbrMetallicRoughness"]["baseColorFactor"][3]
        assert alpha == (name != "Fence-colonly")
    back = gl.load_level(made.path)
    assert solids(back) == solids(level)
    np.testing.assert_allclose(bounds(back), bounds(level), atol=1e-5)


def test_copies_share_a_mesh_unless_each_has_its_own_light(source, tmp_path):
    for lighting, count in (("dynamic", 1), ("baked", 2)):
        nodes = export(gl.load_level(source), tmp_path / "out.glb", lighting=lighting).nodes
        assert len({nodes[name]["mesh"] for name in ("Crate 0", "Crate 2")}) == count


def test_units_and_axes_go_into_one_root(source, tmp_path):
    (path := tmp_path / "level.toml").write_text('source = "site.glb"\nscale = 2\nup = "z"')
    level = gl.load_level(path)
    made = export(level, tmp_path / "out.glb")
    assert made.nodes[made.parents["Site"]]["scale"] == pytest.approx([2, 2, 2])
    assert made.nodes["Gate"]["scale"] == POSES["Gate"]["scale"]
    np.testing.assert_allclose(bounds(gl.load_level(made.path)), bounds(level), atol=1e-5)


def test_an_export_of_an_export_does_not_grow(source, tmp_path):
    first = export(gl.load_level(source), tmp_path / "first.glb")
    second = export(gl.load_level(first.path), tmp_path / "second.glb")
    assert list(second.nodes) == list(first.nodes) and second.parents == first.parents


def test_a_finished_surface_keeps_its_picture_and_coordinates(tmp_path):
    gltf, corners = Gltf(), triangles(ground(4))
    view = gltf.view(image((200, 40, 10, 128)))
    pbr = {"baseColorTexture": gltf.texture(bufferView=view, mimeType="image/png")}
    material = gltf.add("materials", pbrMetallicRoughness=pbr, alphaMode="MASK", alphaCutoff=0.25)
    uvs = {"TEXCOORD_0": gltf.accessor(corners[:, ::2] / 8)}
    gltf.show(gltf.primitive(corners, attributes=uvs, material=material))
    made = export(gl.load_level(gltf.write(tmp_path / "rug.glb")), tmp_path / "out.glb")
    material, values = made.at((2, 0, -1))
    np.testing.assert_allclose(values["TEXCOORD_0"], (0.25, -0.125))
    pixels = made.image(material["pbrMetallicRoughness"]["baseColorTexture"])
    assert (pixels == (200, 40, 10, 128)).all() and material["alphaCutoff"] == 0.25


@pytest.mark.parametrize("lighting", LIGHTINGS)
def test_slivers_and_twins_are_exported(tmp_path, lighting):
    slivers = [[(0, 1, 0), (1, 1, 0), (2, 1, 0)], [(0, 2, 0), (3, 2, 0), (1, 2, 1e-7)]]
    level = gl.load_level(write_obj(tmp_path / "odd.obj", [*ground(4), *ground(4), *slivers]))
    made = export(level, tmp_path / "out.glb", lighting=lighting)
    np.testing.assert_allclose(bounds(gl.load_level(made.path)), bounds(level), atol=1e-5)
    assert validator_errors(made.path) == []


def test_real_files_are_valid_and_load_back(corpus, tmp_path):
    """The small ones: benchmarks/exporting.py takes them all, dressed, in every lighting."""
    paths = [path for path in (corpus / "gltf").rglob("*") if path.suffix in FORMATS]
    names = "avian_character_demo.glb", "recast_nav_test.obj", "librequake_old_start.map"
    for number, path in enumerate([*paths, *(corpus / "levels" / name for name in names)]):
        level = gl.load_level(path)
        back = gl.load_level(export(level, tmp_path / f"{number}.glb").path)
        np.testing.assert_allclose(bounds(back), bounds(level), atol=1e-3, err_msg=path.name)
        assert solids(level).items() <= solids(back).items(), path.name
        assert {e.name for e in back.entities} == {e.name for e in level.entities}, path.name
    assert validator_errors(*tmp_path.glob("*.glb")) == []
