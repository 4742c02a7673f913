import codecs

import numpy as np
import pytest
from modelfiles import TRIANGLE, corners, image, normals, notes, refusal, write_obj
from numpy.testing import assert_allclose, assert_array_equal

from greylight.level.load import import_source
from greylight.level.obj import text

POINTS = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
PLAIN = POINTS + "f 1 2 3\n"


@pytest.fixture
def obj(tmp_path):
    def read(content, mtl=None):
        path = tmp_path / "model.obj"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        if mtl is not None:
            (tmp_path / "my colours.mtl").write_text(mtl)
        return import_source(path)

    return read


SPELLINGS = {
    "mark": codecs.BOM_UTF8 + PLAIN.encode(),
    "utf-16": PLAIN.encode("utf-16"),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "tabs and indents": "  " + PLAIN.replace(" ", "\t ").replace("\n", " \n\t"),
    "no last newline": PLAIN.strip(),
    "comments": "# from C:\\levels\\\n" + PLAIN.replace("\n", " # v 7 7 7\n\n"),
    "continuation": POINTS + "f 1 \\\r\n 2\\\n3\n",
    "negative": POINTS + "f -3 -2 -1\nv 9 9 9\n",
    "face first": "f 1 2 3\n" + POINTS,
    "decimal commas": "v 0,0 0,0 0,0\nv 1,0 0,0 0,0\nv 0,0 1,0 0,0\nf 1 2 3\n",
    "exponents and w": "v 0 -0 +0. 1\nv 1E0 .0 0 1\nv 0 10e-1 0 1\nf 1 2 3\n",
    "mixed corners": POINTS + "vt 0\nvn 0 0 1\nf 1// 2/1/ 3//1\n",
    "unwritten uvs": POINTS + "f 1/1/1 2/2/2 3/3/3\n",
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_triangle(obj, name):
    level = obj(SPELLINGS[name])
    assert_array_equal(corners(level), [TRIANGLE])
    assert not level.warnings


def test_a_vertex_is_split_where_its_uv_or_normal_differs(obj, monkeypatch):
    monkeypatch.setattr(text, "BATCH_LINES", 2)
    pools = "vt 0 0\nvt 0.5 0.25\nvn 0 0 2\nvn 0 0 -1\n"
    faces = "f 1/1/1 2/2/1 3/1/1\nf 1/1/2 3/1/2 2/2/2\nf 1/1/1 2/1/1 3/1/1\n"
    mesh = obj(POINTS + pools + faces).nodes[0].mesh
    assert len(mesh.positions) == 7
    assert_array_equal(mesh.uvs[mesh.triangles[0]], [(0, 1), (0.5, 0.75), (0, 1)])
    assert_array_equal(mesh.normals[mesh.triangles[:, 0], 2], [1, -1, 1])


@pytest.mark.parametrize(
    ("outline", "area"),
    [
        ([(0, 0), (2, 1), (4, 0), (2, 3)], 4),
        ([(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)], 7),
    ],
    ids=["dart", "u"],
)
def test_a_concave_face_is_covered_once_in_any_plane_and_winding(tmp_path, outline, area):
    flat = np.pad(outline, ((0, 0), (0, 1)))
    for axis in range(3):
        for way in (1, -1):
            faces = [np.roll(flat[::way], (start, axis), (0, 1)) for start in range(len(flat))]
            facing = way * normals(import_source(write_obj(tmp_path / "a.obj", faces)))
            assert facing.min() >= 0
            assert facing[:, (2 + axis) % 3].sum() == area * len(faces)


def test_objects_groups_and_materials_become_nodes(obj):
    face = "f 1 2 3\n"
    body = f"{face}o Caf\xe9\n{face}usemtl red\n{face}g roof\n{face}o Caf\xe9\n{face}l 1 2\n"
    level = obj((POINTS + body).encode("cp1252"))
    assert [(node.name, node.id, len(node.mesh.triangles)) for node in level.nodes] == [
        ("model", 1, 1),
        ("Café/default", 2, 1),
        ("Café/red", 2, 2),
        ("Café/roof", 3, 1),
    ]
    assert "1 line" in notes(level, "skipped")


@pytest.mark.parametrize("color", ["1 0.5 0", "255 127.5 0"])
def test_vertex_colours_are_made_linear(obj, color):
    mesh = obj(POINTS.replace("\n", f" {color}\n") + "f 1 2 3").nodes[0].mesh
    assert_allclose(mesh.colors, [(1, 0.214, 0, 1)] * 3, atol=1e-3)


def test_material_values(obj):
    mtl = (
        "newmtl Material #2\n\tKd 0.1 0.2 0.3\nKe 4\nNs 250\nPm 1\nd 0.5\nillum 4\nnewmtl x\nKd 1\n"
    )
    node = obj("mtllib my colours.mtl\nusemtl Material #2\n" + PLAIN, mtl).nodes[0]
    ours = node.mesh.material
    assert (ours.name, ours.color, ours.emissive) == ("Material #2", (0.1, 0.2, 0.3), (4, 4, 4))
    assert (ours.roughness, ours.metallic, ours.alpha) == (0.5, 1, 0.5)
    assert (ours.alpha_mode, node.surface_class) == ("blend", "glass")


def test_a_texture_with_options_and_a_cutout(obj, tmp_path):
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps/2 bricks.png").write_bytes(image((200, 0, 0)))
    (tmp_path / "holes.tga").write_bytes(image((9, 9, 9), "TGA", (4, 4)))
    mtl = "newmtl a\nKd 0 0 0\nmap_Kd -bm 1 -s 2 4 1 -o 0.5 0 -clamp on maps\\2 bricks.png\n"
    content = "mtllib my colours.mtl\nusemtl a\nvt 1 0.125\n" + POINTS + "f 1/1 2/1 3/1"
    level = obj(content, mtl + "map_d holes.tga")
    mesh = level.nodes[0].mesh
    assert_array_equal(mesh.uvs[0], (2.5, 0.5))
    assert (mesh.material.color, mesh.material.alpha_mode) == ((1, 1, 1), "mask")
    assert tuple(mesh.material.color_texture.pixels[0, 0]) == (200, 0, 0, 9)
    assert not mesh.material.color_texture.repeat
    names = [file.name for file in level.files]
    assert names == ["model.obj", "my colours.mtl", "2 bricks.png", "holes.tga"]


@pytest.mark.parametrize(
    ("mtl", "lost"),
    [(None, "my colours.mtl"), ("newmtl b", "'a'"), ("newmtl a\nmap_Kd wall.png", "wall.png")],
)
def test_a_lost_library_material_or_texture_is_one_warning(obj, mtl, lost):
    (warning,) = obj("mtllib my colours.mtl\nusemtl a\n" + PLAIN, mtl).warnings
    assert lost in warning


@pytest.mark.parametrize("word", ["nan", "-inf", "-nan(ind)", "1.#QNAN0", "1e999"])
def test_a_non_finite_vertex_drops_its_face(obj, word):
    level = obj(PLAIN + f"v {word} 0 0\nf 1 2 4\n")
    assert len(level.triangles) == 1 and "NaN or infinite" in level.warnings[0]


def test_a_face_cut_short_is_a_warning(obj):
    assert "line 5" in obj(PLAIN + "f 1 2\n").warnings[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (POINTS + "f 1 2 \\\n3\nf 1 2 4", "line 6: it names vertex 4, but there are 3"),
        (POINTS + "f 0 1 2", "line 4: it names vertex 0"),
        (POINTS + "f -4 1 2", "line 4: it names vertex -4"),
        (POINTS + "vn 0 0 1\nf 1//1 2//1 3//2", "line 5: it names normal 2"),
        (POINTS + "f 1 2 three", "line 4: expected vertex numbers, but found '1 2 three'"),
        ("v 0 0 0\nv 1 O 0\n", "line 2: expected numbers"),
        (PLAIN + "v 1 2", "line 5: it has 2 of the 3 numbers"),
        (PLAIN + "\0\1\2v", "line 5: this is binary"),
        (POINTS, "no triangles"),
        ("v nan 0 0\nf 1 1 1", "NaN"),
    ],
)
def test_damage_is_reported_with_its_line(tmp_path, content, cause):
    path = tmp_path / "model.obj"
    path.write_text(content)
    assert cause in refusal(path)
