"""The first law's ground: the same level and inputs give the same bits on every machine.

Run as a module, this prints the `outcome` of each level named on its command line.
"""

import ast
import base64
import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from world.rigs import box, chaos

import greylight as gl
from greylight.world.editing import relevel
from greylight.world.state import SIMULATION

# A change to the rules, or to how a level is built, changes these. Then raise `SIMULATION`, so that
# older replays are known to differ, and pin them again.
PINNED_SIMULATION = 2
PINNED = [
    "59f89e0e642a84ab1821ca5c6293ca41de37b431219d85180c1253dd01242ba2",
    "ac5df28a9e955754faf48c0baf1c4d7efeaa308de41f34eb7ad4bd5609da97b1",
    "4eedece5f84639d88d0f2bfe5bccbb86b14c392ac1ca4c65694cce4424537391",
]

GAME = Path(__file__).parents[1] / "fixtures/level-1-game.toml"
LEVEL_FILE = """
format = 1
room = [
    { outline = [[0, 0], [6, -1], [6, 5], [-1, 4]], floor = 0.0, ceiling = 3.0 },
    { outline = [[6, 1], [9, 1], [9, 3], [6, 3]], floor = 0.3, ceiling = 3.0 },
]
entity = [
    { kind = "spawn", at = [4, 0, 2], yaw = 77 },
    { kind = "lamp", name = "lamp", at = [3, 2.2, 3], shape = "box", size = 1.0, yaw = 31 },
    { kind = "door", name = "gate", at = [6.5, 1.65, 2], size = [0.2, 2.7, 2] },
    { kind = "prop", at = [2, 0.4, 1], shape = "wedge", size = [2, 0.8, 1.5], yaw = 23 },
    { kind = "prop", at = [1, 0.3, 3], shape = "sphere", size = 1.2 },
]
"""


def rotated_gltf():
    """A tilted hall of tumbled crates. It has no spawn and no light."""
    cube = box((-1, -1, -1), (1, 1, 1))
    data = cube.positions[cube.triangles].astype("<f4").tobytes()
    slabs = [((0, -0.2, 0), (6, 0.2, 6)), ((0, 4.2, 0), (6, 0.2, 6))]
    slabs += [((side, 2, 0), (0.2, 2.4, 6)) for side in (-5, 5)]
    slabs += [((0, 2, side), (6, 2.4, 0.2)) for side in (-5, 5)]
    nodes = [{"mesh": 0, "translation": at, "scale": half} for at, half in slabs]
    tumbles = [(0.1, 0.7, 0.1, 0.7), (0.2, 0.4, 0.4, 0.8), (0.28, 0, 0, 0.96)]
    nodes += [
        {"mesh": 0, "translation": (3 * i - 3, 0, 2), "rotation": turn, "scale": (-1, 0.5, 0.8)}
        for i, turn in enumerate(tumbles)
    ]
    hall = {"children": list(range(len(nodes))), "rotation": (0.02, 0.34, 0.02, 0.94)}
    points = {"bufferView": 0, "componentType": 5126, "count": 36, "type": "VEC3"}
    uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    return {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [len(nodes)]}],
        "nodes": [*nodes, hall],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{**points, "min": [-1] * 3, "max": [1] * 3}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"byteLength": len(data), "uri": uri}],
    }


def played(level, nudge=0.0):
    """What Greylight placed is left out, so that better placing does not move the pins."""
    authored = tuple(entity for entity in level.entities if not entity.placed)
    world = gl.World(replace(level, entities=authored), seed=3)
    world.join("ada", at=(4.5, 0.5, 2), toward=(6, 1, 2.5))
    world.join("bob", at=(3, 0.5, 0))
    for number in range(3 if level.of_kind("goal") else 0):
        world.join(f"bot {number}", bot=True)
    world.step({"ada": gl.Input(turn=nudge, use=True)})
    for ada, bob in zip(chaos(1, 500), chaos(2, 500), strict=True):
        world.step({"ada": ada, "bob": bob})
    return world


def edited(world):
    """Every mesh is moved from under the players, and takes its marks along."""
    shift = np.column_stack([np.zeros((3, 3)), (2.3, 0.7, -1.1)])
    nodes = tuple(replace(node, transform=node.transform + shift) for node in world.level.nodes)
    relevel(world, replace(world.level, nodes=nodes))
    return world


def outcome(path):
    world = played(level := gl.load_level(path))
    placed = repr([(e.kind, e.at, e.yaw) for e in level.entities])
    return [world.digest(), placed, edited(world).digest()]


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("levels")
    (tmp_path / "rooms.toml").write_text(LEVEL_FILE)
    (tmp_path / "hall.gltf").write_text(json.dumps(rotated_gltf()))
    return [tmp_path / "rooms.toml", tmp_path / "hall.gltf", GAME]


def test_chaotic_runs_have_their_pinned_digests(paths):
    worlds = [played(gl.load_level(path)) for path in paths]
    assert all(len(world.marks) > 30 for world in worlds)
    assert any(player.deaths for player in worlds[2].players)
    assert ([world.digest() for world in worlds], SIMULATION) == (PINNED, PINNED_SIMULATION)


def test_the_smallest_difference_shows(paths):
    level = gl.load_level(paths[0])
    ada, nudged = played(level), played(level, nudge=1e-12)
    assert ada.digest() != nudged.digest()
    assert not np.array_equal(ada.player("ada").position, nudged.player("ada").position)


@pytest.mark.parametrize(
    "setting",
    [
        "NUMBA_DISABLE_JIT=1",
        "NUMBA_CPU_NAME=generic",
        "NPY_DISABLE_CPU_FEATURES=X86_V3",
        "OPENBLAS_CORETYPE=Nehalem",
        "GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4",
    ],
)
def test_digests_and_placed_spawns_hold_on_other_code_paths(paths, setting):
    name, value = setting.split("=", 1)
    result = subprocess.run(
        [sys.executable, "-m", "world.test_determinism", *map(str, paths)],
        cwd=Path(__file__).parents[1],
        env={**os.environ, name: value},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == [outcome(path) for path in paths]


ALLOWED_MATH = {"sqrt", "floor", "inf", "isfinite"}
BANNED_NUMPY = {
    "sin", "cos", "tan", "arcsin", "arccos", "arctan", "arctan2", "hypot", "exp", "log", "power",
    "dot", "matmul", "einsum", "inner", "linalg", "random", "argsort", "sum", "mean",
}  # fmt: skip


def is_unportable(node):
    match node:
        case ast.BinOp(op=ast.MatMult()) | ast.AugAssign(op=ast.MatMult()):
            return True
        case ast.BinOp(op=ast.Pow(), left=base):  # only powers of two, as constants
            return not (isinstance(base, ast.Constant) and base.value == 2)
        case ast.Import(names=names):
            return any(alias.name in ("math", "random", "time") for alias in names)
        case ast.ImportFrom(module="math", names=names):
            return any(alias.name not in ALLOWED_MATH for alias in names)
        case ast.ImportFrom(module="numpy" | "random" | "time"):
            return True
        case ast.Attribute(value=ast.Name(id="np"), attr=name):
            return name in BANNED_NUMPY
        case ast.keyword(arg="fastmath" | "parallel") | ast.Name(id="sum" | "pow"):
            return True
    return False


@pytest.mark.parametrize(
    "code", ["a @ b", "from math import sin", "import math", "np.cos(a)", "a**0.5", "f(fastmath=1)"]
)
def test_the_ban_notices(code):
    assert any(map(is_unportable, ast.walk(ast.parse(code))))


@pytest.mark.parametrize("package", ["geometry", "world"])
def test_no_arithmetic_that_differs_between_machines(package):
    sources = sorted((Path(gl.__file__).parent / package).rglob("*.py"))
    assert len(sources) > 5
    assert not [
        f"{source.name}:{node.lineno}"
        for source in sources
        for node in ast.walk(ast.parse(source.read_text("utf-8")))
        if is_unportable(node)
    ]


if __name__ == "__main__":
    print(json.dumps([outcome(path) for path in sys.argv[1:]]))
