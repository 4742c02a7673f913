"""A square field of like rooms, written in each format at any size, for `loading.py`."""

import json
import struct
from itertools import product
from math import ceil, isqrt, sqrt
from pathlib import Path

import numpy as np

from greylight.level import shapes

SIDE = 8  # metres
UNITS = 32 * SIDE  # the same, in a Doom or Quake map
START = '[sun]\n[[entity]]\nkind = "spawn"\nat = [1, 0.5, 1]\n'


def places(count):
    """Each room's column and row, and the height of its floor in steps."""
    width = ceil(sqrt(count))
    return [(n % width, n // width, (n % width + 2 * (n // width)) % 3) for n in range(count)]


def level_file(folder: Path, source: str, data: bytes) -> Path:
    (folder / source).write_bytes(data)
    (folder / "maze.toml").write_text(f'source = "{source}"\n{START}')
    return folder / "maze.toml"


def square(x, z, side):
    return [[x, z], [x + side, z], [x + side, z + side], [x, z + side]]


def rooms(folder, count):
    text = START
    for i, j, step in places(count):
        x, z = SIDE * i, SIDE * j
        text += f"[[room]]\noutline = {square(x, z, SIDE)}\nfloor = {step / 4}\nceiling = 4\n"
        text += f"[[room]]\noutline = {square(x + 3, z + 3, 1)}\nfloor = 4\n"
        text += f'[[entity]]\nkind = "prop"\nat = [{x + 6}, 1, {z + 6}]\n'
    (folder / "maze.toml").write_text(text)
    return folder / "maze.toml"


def objects(count):
    """A slab, a pillar and a ball for each room, each a mesh of its own."""
    slab, pillar, ball = (
        shapes.box((SIDE, 1, SIDE)),
        shapes.cylinder((1, 4, 1)),
        shapes.sphere((1,) * 3),
    )
    for i, j, step in places(count):
        for mesh, y in ((slab, step / 4 - 0.5), (pillar, 2), (ball, 4.5)):
            yield shapes.moved(mesh, (SIDE * (i + 0.5), y, SIDE * (j + 0.5)))


def gltf(folder, count):
    tree = {key: [] for key in ("nodes", "meshes", "accessors", "bufferViews")}
    data = bytearray()
    for n, mesh in enumerate(objects(count)):
        arrays = (mesh.positions.astype("<f4"), mesh.triangles.astype("<u4").ravel())
        for values, kind, code in zip(arrays, ("VEC3", "SCALAR"), (5126, 5125), strict=True):
            accessor = {"bufferView": len(tree["bufferViews"]), "count": len(values)}
            tree["accessors"].append(accessor | {"type": kind, "componentType": code})
            view = {"buffer": 0, "byteOffset": len(data), "byteLength": values.nbytes}
            tree["bufferViews"].append(view)
            data += values.tobytes()
        primitive = {"attributes": {"POSITION": 2 * n}, "indices": 2 * n + 1}
        tree["meshes"].append({"primitives": [primitive]})
        extras = {"kind": "prop", "health": 20} if n % 3 == 2 else {}
        tree["nodes"].append({"mesh": n, "name": f"Thing.{n}", "extras": extras})
    tree |= {"asset": {"version": "2.0"}, "buffers": [{"byteLength": len(data)}]}
    text = json.dumps(tree).encode()
    text += b" " * (-len(text) % 4)
    body = struct.pack("<I4s", len(text), b"JSON") + text
    body += struct.pack("<I4s", len(data), b"BIN\0") + data
    return level_file(folder, "maze.glb", struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)


def obj(folder, count):
    lines, first = [], 1
    for n, mesh in enumerate(objects(count)):
        lines.append(f"o Thing.{n}")
        lines += ["v {:.6f} {:.6f} {:.6f}".format(*point) for point in mesh.positions.tolist()]
        lines += ["f {} {} {}".format(*face) for face in (mesh.triangles + first).tolist()]
        first += len(mesh.positions)
    return level_file(folder, "maze.obj", "\n".join([*lines, ""]).encode())


def brush(low, high):
    sides = []
    for axis in range(3):
        u, v = np.eye(3, dtype=int)[[(axis + 1) % 3, (axis + 2) % 3]]
        for corner, ways in ((low, (u, v)), (high, (v, u))):
            points = (corner, np.add(corner, ways[0]), np.add(corner, ways[1]))
            sides.append(" ".join("( {} {} {} )".format(*p) for p in points) + " brick 0 0 0 1 1\n")
    return "{\n" + "".join(sides) + "}\n"


def quake(folder, count):
    text = '{\n"classname" "worldspawn"\n'
    for i, j, step in places(count):
        x, y = UNITS * i, -UNITS * (j + 1)
        text += brush((x, y, -32), (x + UNITS, y + UNITS, 8 * step))
        text += brush((x, y, 128), (x + UNITS, y + UNITS, 160))
        text += brush((x + 96, y + 96, 0), (x + 128, y + 128, 128))
        text += brush((x, y, 0), (x + 160, y + 16, 128))
    return level_file(folder, "maze.map", (text + "}\n").encode())


def hall(folder, count):
    """One sealed room, whose floor and roof every bay cuts with a pillar, a beam and steps."""
    columns = max(n for n in range(1, isqrt(count) + 1) if count % n == 0)
    x, y = UNITS * columns, UNITS * (count // columns)
    boxes = [
        ((0, 0, -16), (x, y, 0)), ((0, 0, 192), (x, y, 208)),
        ((-16, 0, 0), (0, y, 192)), ((x, 0, 0), (x + 16, y, 192)),
        ((0, -16, 0), (x, 0, 192)), ((0, y, 0), (x, y + 16, 192)),
    ]  # fmt: skip
    points = [("info_player_start", "32 32 24")]
    for u, v in product(range(0, x, UNITS), range(0, y, UNITS)):
        boxes.append(((u + 96, v + 96, 0), (u + 160, v + 160, 192)))
        boxes.append(((u, v + 112, 160), (u + UNITS, v + 144, 192)))
        for edge, top in ((56, 16), (72, 32), (88, 48)):
            boxes.append(((u + edge, v + edge, 0), (u + UNITS - edge, v + UNITS - edge, top)))
        points.append(("light", f"{u + 32} {v + 32} 128"))
    text = '{\n"classname" "worldspawn"\n' + "".join(brush(*box) for box in boxes) + "}\n"
    text += "".join(f'{{\n"classname" "{name}"\n"origin" "{at}"\n}}\n' for name, at in points)
    (folder / "hall.map").write_text(text)
    return folder / "hall.map"


def doom(folder, count):
    text = ['namespace = "doom";', "thing { x = 32.0; y = -32.0; type = 1; }"]
    vertices, edges = {}, {}
    for n, (i, j, step) in enumerate(places(count)):
        text.append(
            f"sector {{ heightfloor = {8 * step}; heightceiling = 128; lightlevel = 160; "
            'texturefloor = "FLAT1"; textureceiling = "FLAT1"; }'
        )
        x, y = UNITS * i, -UNITS * (j + 1)
        for ring in (square(x, y, UNITS)[::-1], square(x + 96, y + 96, 32)):  # a room, a pillar
            corners = [vertices.setdefault(tuple(point), len(vertices)) for point in ring]
            edges |= {(corners[k - 1], corners[k]): n for k in range(4)}
    text += [f"vertex {{ x = {x}.0; y = {y}.0; }}" for x, y in vertices]
    sides = {edge: number for number, edge in enumerate(edges)}
    for (a, b), sector in edges.items():
        part = "texturebottom" if (b, a) in edges else "texturemiddle"
        text.append(f'sidedef {{ sector = {sector}; {part} = "BRICK1"; }}')
        back = f"sideback = {sides[b, a]}; twosided = true;" if (b, a) in edges else ""
        if not back or a < b:
            text.append(f"linedef {{ v1 = {a}; v2 = {b}; sidefront = {sides[a, b]}; {back} }}")
    lump = "\n".join(text).encode()
    lumps = [(12, 0, b"MAP01"), (12, len(lump), b"TEXTMAP"), (12, 0, b"ENDMAP")]
    data = struct.pack("<4sii", b"PWAD", len(lumps), 12 + len(lump)) + lump
    return level_file(folder, "maze.wad", data + b"".join(struct.pack("<ii8s", *x) for x in lumps))


WRITERS = {
    "rooms": (rooms, 200),  # ten times this, with pillars, is near the level file's limit
    "gltf": (gltf, 300),
    "obj": (obj, 300),
    "map": (quake, 250),
    "map-hall": (hall, 100),
    "wad": (doom, 800),  # with fewer, its fixed costs would flatter it
}
