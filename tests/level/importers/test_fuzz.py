"""Damaged files give a sound level or a short error, and never anything else."""

import copy
import math
import os
import random

import DracoPy
import meshopt
import numpy as np
import pytest
from modelfiles import Gltf, box, data_uri, image

from greylight.errors import GreylightError
from greylight.level.gltf.extras import KEYS
from greylight.level.load import load_level
from greylight.level.report import as_text, make_report
from greylight.scene.mesh import class_areas

ROUNDS = int(os.environ.get("GREYLIGHT_FUZZ_ROUNDS", "300"))
ODD_VALUES = [
    -1, 0, 1, 2, 3, 5, 255, 5121, 5126, 2**31, 10**30, 10**400, 0.5, 1e300, 1e-300, math.nan,
    -math.inf, None, True, "", "VEC4", "MAT4", "\x1b[2J\n\ud800", "a\0b", "x" * 5000,
    "data:;base64,A", [], [0, 0, 0], [1e308] * 4, {},
]  # fmt: skip
ODD_WORDS = [
    b"", b"0", b"-1", b"-99", b"9" * 30, b"1e400", b"nan", b"/", b"//", b"1/1/1/1", b"\\", b"#",
    b"\n", b"\xff", b"\x1b", b"\v", b"f", b"v", b"o", b"-s", b"-", b"1-2", b"0x1",
    b"usemtl", b"1.#",
]  # fmt: skip
OBJ = b"""mtllib a.mtl
o room
v -3 0 -3 1 0 0
v -3 0 3
v 0 0 1
v 3 0 3
v 3 0 -3
v 0 3 0
vt 0 1
vn 0 1 0
usemtl a
f 1/1/1 2/1/1 3/1/1 4/1/1 5/1/1
g wall
f -1 -2 -3 -4
f 1//1 2//1 6//1
"""
MTL = b"newmtl a\nKd 1 0.5 0\nKe 1 1 1\nNs 10\nd 0.5\nmap_Kd -s 1 2 -o 1 a.png\nmap_d a.png\n"

pytestmark = pytest.mark.filterwarnings("error")


def every_feature():
    gltf = Gltf()
    room = np.concatenate(box((0, 0, 0), (4, 3, 4), inward=True)).astype(np.float32)
    faces = np.uint32([np.add((0, 1, 2, 0, 2, 3), 4 * side) for side in range(6)]).reshape(-1, 3)
    transform = {"KHR_texture_transform": {"rotation": 1, "scale": [2, 2], "texCoord": 0}}
    texture = gltf.texture(uri=data_uri(image((1, 2, 3)))) | {"extensions": transform}
    material = gltf.add(
        "materials",
        name="a",
        pbrMetallicRoughness={"baseColorTexture": texture, "baseColorFactor": [1, 1, 1, 1]},
        emissiveTexture=gltf.texture(bufferView=gltf.view(image((4, 5, 6), "JPEG"))),
        extensions={"KHR_materials_transmission": {"transmissionFactor": 0.5}},
    )
    attributes = {
        "NORMAL": gltf.accessor([(0, 0, 127)] * 3, "int8", normalized=True),
        "TEXCOORD_0": gltf.accessor([(0, 1)] * 3),
        "COLOR_0": gltf.accessor([(0, 1, 1)] * 3),
        "JOINTS_0": gltf.accessor([(0, 0, 0, 0)] * 3, "uint8"),
        "WEIGHTS_0": gltf.accessor([(1, 0, 0, 0)] * 3),
    }
    sparse = {
        "count": 1,
        "indices": {"bufferView": gltf.view(b"\1"), "componentType": 5121},
        "values": {"bufferView": gltf.view(bytes(12))},
    }
    targets = [{"POSITION": gltf.accessor([(0, 0, 1)] * 3, sparse=sparse)}]
    skin = gltf.add("skins", joints=[0], inverseBindMatrices=gltf.accessor([np.eye(4)]))
    posed = gltf.primitive(attributes=attributes, material=material, targets=targets, mode=5)
    child = gltf.show(posed, skin=skin, weights=[0.5], name="posed")
    copies = {"attributes": {"TRANSLATION": gltf.accessor([(0, 0, 0), (9, 0, 0)])}}
    walls = gltf.primitive(room, faces)
    gltf.show(walls, children=[child], extensions={"EXT_mesh_gpu_instancing": copies})
    source = gltf.json["bufferViews"][gltf.view(meshopt.encode_gltf_buffer(room, "ATTRIBUTES"))]
    packing = source | {"byteStride": 12, "count": len(room), "mode": "ATTRIBUTES"}
    gltf.json["bufferViews"][-2]["extensions"] = {"EXT_meshopt_compression": packing}
    draco = {"bufferView": gltf.view(DracoPy.encode(room, faces)), "attributes": {"POSITION": 0}}
    packed = gltf.primitive(extensions={"KHR_draco_mesh_compression": draco})
    gltf.show(packed, translation=[0, 9, 0], rotation=[0, 0, 0, 1], scale=[1, 1, 1])
    spot = {"type": "spot", "intensity": 5, "color": [1, 1, 1], "spot": {"outerConeAngle": 1}}
    gltf.light(spot, matrix=np.eye(4).ravel().tolist(), name="spot")
    gltf.json["scenes"] = [{"nodes": [1, 2, 3]}]
    return gltf


def slots(value):
    """Every (container, key) in a JSON tree."""
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def survives(path):
    """Whether it loads. If it does, all that the engine relies on holds."""
    try:
        level = load_level(path)
    except GreylightError as error:
        assert str(error).startswith(str(path)) and str(error).isprintable()
        assert len(str(error)) < 600
        return False
    assert np.isfinite(level.vertices).all() and level.triangles.max() < len(level.vertices)
    assert np.isfinite([entity.at for entity in level.entities]).all()
    assert len({node.name for node in level.nodes}) == len(level.nodes)
    for mesh in (node.mesh for node in level.nodes):
        assert np.isfinite([*mesh.material.color, *mesh.material.emissive]).all()
        for values in (mesh.normals, mesh.uvs, mesh.colors):
            assert values is None or (
                len(values) == len(mesh.positions) and np.isfinite(values).all()
            )
    as_text(make_report(level, class_areas(level))).encode()
    return True


def check(write_damaged):
    """Both outcomes must be common, or the damage is not reaching far into the reader."""
    loaded = sum(survives(write_damaged(random.Random(seed))) for seed in range(ROUNDS))
    assert 0.05 * ROUNDS < loaded < 0.95 * ROUNDS


def test_gltf_with_odd_values(tmp_path):
    sound = every_feature()
    assert not load_level(sound.write(tmp_path / "a.glb")).warnings

    def write_damaged(rng):
        gltf = copy.deepcopy(sound)
        for container, key in rng.sample(list(slots(gltf.json)), rng.randint(1, 2)):
            kind = str if isinstance(container[key], str) else int | float
            alike = [value for value in ODD_VALUES if isinstance(value, kind)]
            scalar = isinstance(container[key], kind)
            container[key] = rng.choice(alike if scalar and rng.random() < 0.8 else ODD_VALUES)
        return gltf.write(tmp_path / "a.glb")

    check(write_damaged)


def test_extras_and_suffixes(tmp_path):
    keys = sorted(set().union(*KEYS.values()))
    usual = ["red", "gate", "(0, 0, 1)", "True", '["gate"]', [1, 2, 3], [1, 0, 0, 1], 2, 0.5]
    usual += [{"name": "gate"}, ["gate", {}], "z", '["\\ud800"]', [[1]], [1e17, 0, 0]]

    def write_damaged(rng):
        gltf = Gltf()
        gltf.json["asset"]["generator"] = rng.choice(["Blender", ""])
        cube = gltf.primitive(np.concatenate(box((0, 0, 0), (1, 1, 1))))
        gltf.add("nodes", name="red", extras={"kind": "key"})
        gltf.show(name="gate-convcol", extras={"kind": "door"})
        gltf.add("nodes", extras={"kind": "spawn"})
        gltf.light({"type": "spot"})
        kind = rng.choice(sorted(KEYS))
        own = sorted(KEYS[kind]) if rng.random() < 0.9 else keys
        extras = {key: rng.choice(rng.choice([usual, ODD_VALUES])) for key in rng.sample(own, 2)}
        node = {"name": "a" + rng.choice(["", "-colonly", "-convcol", "-convcolonly"])}
        node |= {"scale": [rng.choice([1, -2, 0, 1e30]), 1, 1], "children": rng.choice([[], [3]])}
        node["extras"] = dict(list(extras.items())[: rng.randint(0, 2)], kind=kind)
        gltf.show(cube, **node) if rng.random() < 0.5 else gltf.add("nodes", **node)
        return gltf.write(tmp_path / "a.glb")

    check(write_damaged)


def test_glb_with_changed_bytes(tmp_path):
    gltf = every_feature()
    path = gltf.write(tmp_path / "a.glb")
    sound = path.read_bytes()

    def write_damaged(rng):
        data = bytearray(sound)
        span = rng.choice([len(data), len(gltf.data), 400])  # all, the binary chunk, packed data
        for _ in range(rng.randint(1, 3)):
            data[-rng.randint(1, span)] = rng.choice([0, 127, 255, rng.randrange(256)])
        path.write_bytes(data)
        return path

    check(write_damaged)


def test_obj_and_mtl_with_odd_words(tmp_path):
    (tmp_path / "a.png").write_bytes(image((1, 2, 3)))

    def write_damaged(rng):
        for name, sound in {"a.mtl": MTL, "a.obj": OBJ}.items():
            words = sound.replace(b"\n", b" \n ").split(b" ")
            for _ in range(rng.randint(1, 2)):
                words[rng.randrange(len(words))] = rng.choice(ODD_WORDS)
            (tmp_path / name).write_bytes(b" ".join(words))
        return tmp_path / "a.obj"

    check(write_damaged)
