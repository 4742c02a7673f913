"""However a file is saved it gives the same level, and half of one gives an error."""

import codecs
import json
import random
import re
import select
import socket
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from modelfiles import Gltf, box, image, refusal

from greylight import limits
from greylight.errors import GreylightError
from greylight.files import beside
from greylight.level.load import import_source, load_level
from greylight.materials.recipe import read_recipe
from greylight.scene.style import load_style

FIXTURES = Path(__file__).parents[2] / "fixtures"
NAMES = ["plain", "two words", "Café 地図"]
REMOTE = [
    "//HOST/share/a", "\\\\HOST\\share\\a", "/\\HOST/a", "\\??\\UNC\\HOST\\a", "http://HOST/a",
    "file://HOST/a",
]  # fmt: skip
ROOMS = """style = "clay"
[[room]]
outline = [[0.0, 0.0], [8.0, 0.0], [8.0, 6.0], [0.0, 6.0]]
ceiling = 3.0
[[entity]]
kind = "lamp"
at = [4.0, 2.0, 3.0]
[[entity]]
kind = "spawn"
at = [1.0, 0.0, 1.0]
"""
OBJ = """mtllib NAME.mtl
o yard
v 0.0 0.0 0.0
v 0.0 0.0 4.0
v 2.0 0.0 1.0
v 4.0 0.0 4.0
v 4.0 0.0 0.0
usemtl Material #25
f 1 2 3 4 5
"""
MTL = "newmtl Material #25\nKd 1.0 0.5 0.0\nmap_Kd art/NAME.png\n"


def summary(level):
    surfaces = [
        (node.name, node.world_positions[node.mesh.triangles].tolist(), material.name,
         material.color, material.color_texture and material.color_texture.pixels.tolist())
        for node in level.nodes
        for material in [node.mesh.material]
    ]  # fmt: skip
    return surfaces, level.entities, level.warnings


def save(path, text, rng, comments=True):
    """With some of people's habits, or with none if there is no `rng`."""
    if rng:
        if rng.random() < 0.5:
            text = re.sub(r"(\d)\.0\b", r"\1", text)
        if comments and rng.random() < 0.5:
            text = "# é, C:\\levels\\\n" + text.replace("\n", "  # a note\n\n")
        text = text.rstrip("\n") if rng.random() < 0.5 else text
        text = text.replace("\n", rng.choice(["\n", "\r\n"]))
        path = path.with_suffix(rng.choice([path.suffix, path.suffix.upper()]))
    path.write_bytes((rng.choice([b"", codecs.BOM_UTF8]) if rng else b"") + text.encode())
    return path


def write_rooms(folder, name, rng):
    text = ROOMS.replace("6.0]]", "6.0], [0.0, 0.0]]") if rng and rng.random() < 0.5 else ROOMS
    return save(folder / f"{name}.toml", text, rng)


def write_texture(folder, name, rng):
    (folder / "art").mkdir()
    stored = unicodedata.normalize(rng.choice(["NFC", "NFD"]), name) if rng else name
    (folder / "art" / f"{stored}.{rng.choice(['png', 'PNG']) if rng else 'png'}").write_bytes(
        image((9, 8, 7))
    )
    return "art" + (rng.choice("/\\") if rng else "/")


def write_obj(folder, name, rng):
    art = write_texture(folder, name, rng)
    save(folder / f"{name}.mtl", MTL.replace("NAME", name).replace("art/", art), rng)
    text = OBJ.replace(" 5\n", " 5 1\n") if rng and rng.random() < 0.5 else OBJ
    return save(folder / f"{name}.obj", text.replace("NAME", name), rng)


def write_gltf(folder, name, rng):
    gltf, art = Gltf(), write_texture(folder, name, rng)
    paint = {"baseColorTexture": gltf.texture(uri=f"{art}{name}.png")}
    primitive = gltf.primitive(material=gltf.add("materials", pbrMetallicRoughness=paint))
    gltf.show(primitive, translation=[1.0, 2.0, 3.0], extras={"kind": "wall", "health": 7.0})
    (folder / f"{name}.bin").write_bytes(gltf.data)
    gltf.add("buffers", uri=f"{name}.bin", byteLength=len(gltf.data))
    text = json.dumps(gltf.json, indent=1, ensure_ascii=False)
    return save(folder / f"{name}.gltf", text, rng, comments=False)


@pytest.mark.parametrize("write", [write_rooms, write_obj, write_gltf])
def test_every_way_of_saving_gives_the_same_level(tmp_path, write):
    read = load_level if write is write_rooms else import_source
    expected = summary(read(write(tmp_path, "a", None)))
    assert not expected[2]
    for seed in range(30):
        rng = random.Random(seed)
        folder = tmp_path / f"{rng.choice(NAMES)} {seed}"
        folder.mkdir()
        assert summary(read(write(folder, rng.choice(NAMES), rng))) == expected, seed


@pytest.mark.parametrize("written", [r"'art\town.obj'", r'"art\\town.obj"', r'"ART\town.OBJ"'])
def test_a_level_files_paths_may_come_from_windows(tmp_path, written):
    (tmp_path / "art").mkdir()
    (tmp_path / "art/town.obj").write_text("v 0 0 0\nv 0 0 9\nv 9 0 0\nf 1 2 3\n")
    (tmp_path / "a.toml").write_text(f"source = {written}")
    assert len(load_level(tmp_path / "a.toml").triangles) == 1


@pytest.fixture
def host():
    """The address of a server here, which nobody may call."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"
        assert not select.select([server], [], [], 0)[0]


@pytest.mark.parametrize("name", REMOTE)
def test_no_path_in_a_file_leads_to_the_network(tmp_path, host, name):
    name = name.replace("HOST", host)
    path, recipe = tmp_path / "a.toml", (FIXTURES / "recipe-1.toml").read_text()
    recipe = re.sub(r"(?ms)^\[structure\].*?(?=^\[|\Z)", "", recipe)
    dress = "[[dress]]\nclass = 'wall'\n"
    for read, text in [
        (load_level, f"source = '{name}.glb'"),
        (load_level, ROOMS.replace('"clay"', f"'{name}.toml'")),
        (load_level, ROOMS.replace('"clay"', f"'{name}'")),
        (load_level, f"{ROOMS}{dress}texture = '{name}.png'"),
        (load_level, f"{ROOMS}{dress}seed = 1\nstyle = '{name}.toml'"),
        (load_style, f"base = '{name}.toml'"),
        (read_recipe, f"{recipe}\n[structure]\npath = '{name}.png'\nsha256 = '{'0' * 64}'"),
    ]:
        path.write_text(text)
        with pytest.raises(GreylightError, match="not a file on this disk"):
            read(path)
    gltf = Gltf()
    gltf.show()
    gltf.add("buffers", uri=f"{name}.bin")
    assert "on the network" in refusal(gltf.write(tmp_path / "a.gltf"))
    (tmp_path / "a.mtl").write_text(f"newmtl Material #25\nmap_Kd {name}.png")
    (tmp_path / "a.obj").write_text(OBJ.replace("NAME", "a"))
    assert "on the network" in import_source(tmp_path / "a.obj").warnings[0]
    assert beside(tmp_path, "a//b.png", "") == tmp_path / "a/b.png"


def hall():
    gltf, corners = Gltf(), np.array(box((1, 1, 1), (5, 4, 5)))[:, [0, 1, 2, 0, 2, 3]]
    bounds = {"min": [1, 1, 1], "max": [5, 4, 5]}
    primitive = {"attributes": {"POSITION": gltf.accessor(corners.reshape(-1, 3), **bounds)}}
    paint = {"baseColorTexture": gltf.texture(bufferView=gltf.view(image((1, 2, 3))))}
    gltf.show(primitive | {"material": gltf.add("materials", pbrMetallicRoughness=paint)})
    return gltf


@pytest.mark.parametrize("name", ["a.glb", "a.gltf", "a.bin"])
def test_any_part_of_a_gltf_is_an_error(tmp_path, name):
    gltf = hall()
    if name != "a.glb":
        gltf.add("buffers", uri="a.bin", byteLength=len(gltf.data))
        (tmp_path / "a.bin").write_bytes(gltf.data)
    path = gltf.write(tmp_path / name.replace(".bin", ".gltf"))
    assert not import_source(path).warnings
    whole = (tmp_path / name).read_bytes()
    for size in range(0, len(whole) - 4, 7):
        (tmp_path / name).write_bytes(whole[:size])
        refusal(path)


def test_a_buffer_of_zeros_or_from_another_export_is_an_error(tmp_path):
    gltf = hall()
    gltf.add("buffers", uri="a.bin", byteLength=len(gltf.data))
    path = gltf.write(tmp_path / "a.gltf")
    for data in (bytes(len(gltf.data)), np.float32([7] * 30).tobytes() + gltf.data):
        (tmp_path / "a.bin").write_bytes(data)
        assert "half-written" in refusal(path)
    (tmp_path / "a.bin").write_bytes(gltf.data + bytes(64))  # as glTF allows
    assert len(import_source(path).triangles) == 12


def test_an_obj_that_stops_in_mid_line_is_an_error(tmp_path):
    rows = [f"v {x} 0 {z}" for x in range(20) for z in range(2)] + ["vn 0 1 0"]
    rows += [f"f {n}//1 {n + 1}//1 {n + 3}//1 {n + 2}//1" for n in range(1, 38, 2)]
    whole, path = "\n".join(rows), tmp_path / "a.obj"
    for size in range(1, whole.rindex("\n") + 12):
        if whole[size - 1] != "\n":
            path.write_text(whole[:size])
            refusal(path)
    path.write_text(whole)
    assert len(import_source(path).triangles) == 38


@pytest.mark.parametrize(
    ("name", "text", "limit", "words"),
    [
        ("a.toml", "a" + ".a" * 100_000 + " = 1", None, "limit is 32 levels"),
        ("a.toml", "[" + " . ".join([r'"\""'] * 40) + "]", None, "limit is 32 levels"),
        ("a.toml", "a = " + "[" * 100_000, None, "limit is 32 levels"),
        ("a.gltf", '{"a": ' + "[" * 201, None, "limit is 200 levels"),
        ("a.gltf", '{"a": "\\\\", "b": "\\"' + "[" * 999 + '"}', None, "no 'asset'"),
        ("a.gltf", '{"a": [' + "0," * 100, "MAX_JSON_VALUES", "JSON values are over"),
        ("a.obj", "\r" * 100, "MAX_OBJ_LINES", "lines are over"),
        ("a.obj", "v 0 0 0\nf" + " 1" * 100, "MAX_OBJ_LINE_BYTES", "MB long"),
        ("a.obj", "v 0 0 0\nf" + " 1" * 100, "MAX_FACE_CORNERS", "corners of one face"),
        ("a.obj", "v 0 0 0\nmtllib" + " a.mtl" * 100, "MAX_MATERIAL_LIBRARIES", "libraries are"),
    ],
    ids=range(10),
)
def test_limits(tmp_path, monkeypatch, name, text, limit, words):
    if limit:
        monkeypatch.setattr(limits, limit, 50)
    (tmp_path / name).write_bytes(text.encode())
    assert words in refusal(tmp_path / name)
