"""Entities in `extras`, and Godot's suffixes."""

from dataclasses import replace

import numpy as np
import pytest
import tomlkit
from modelfiles import box, ground, notes, refusal

import greylight as gl
from greylight.level.levelfile import level_from_text
from greylight.world.collision import collision_of

QUARTER_LEFT = [0, 0.70710677, 0, 0.70710677]
BLENDER = "Khronos glTF Blender I/O v4.1.63"


def show(gltf, quads, **node):
    corners = np.array(quads)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return gltf.show(gltf.primitive(corners, **node.pop("primitive", {})), **node)


def empty(gltf, name, at=(0, 0, 0), node=None, **extras):
    return gltf.add("nodes", name=name, translation=list(at), extras=extras, **node or {})


def named(level):
    return {entity.name: entity for entity in level.entities}


def hit(level, start, way):
    found = collision_of(level).ray(start, way)
    return found and found.distance


@pytest.fixture(autouse=True)
def floor(gltf):
    show(gltf, ground(10), name="Floor")


TABLES = [
    {"kind": "spawn", "yaw": 30},
    {"kind": "lamp", "color": "#ff2fa0", "intensity": 40, "cone": 50, "direction": [1, -1, 0]},
    {"kind": "lamp", "text": "12", "offset": [0, 0, 0.5], "size": 0.5},
    {"kind": "key", "color": [1, 0, 0]},
    {"kind": "door", "size": [2, 3, 0.25], "slide": [1, 0, 0], "key": "e3"},
    {"kind": "lift", "to": [5, 4, 1], "speed": 3},
    {"kind": "wall", "size": [1, 2, 3], "health": 7},
    {"kind": "prop", "shape": "wedge", "repeat": 2, "step": [0, 1, 2], "solid": False},
    {"kind": "health", "amount": 5},
    {"kind": "ammo", "protected": False},
    {"kind": "switch", "target": ["e4", "e1"], "message": "Click", "once": True},
    {"kind": "trigger", "size": [1, 2, 3], "target": "e5", "damage": 10},
    {"kind": "goal", "key": "e3"},
]


@pytest.mark.parametrize("through_blender", [False, True])
def test_an_empty_is_what_the_level_files_table_would_be(gltf, read, through_blender):
    tables = [table | {"name": f"e{n}", "at": [n, 1, 2]} for n, table in enumerate(TABLES)]
    room = {"outline": [[0, 0], [9, 0], [0, 9]]}
    expected = level_from_text(tomlkit.dumps({"room": [room], "entity": tables}), "a")
    if through_blender:  # which hands properties on as they are
        gltf.json["asset"]["generator"] = BLENDER
    for n, table in enumerate(TABLES):
        empty(gltf, f"e{n}", (n, 1, 2), **table, **{"up": "y"} if through_blender else {})
    level = read()
    assert not level.warnings
    assert [replace(e, id=0) for e in level.entities] == [
        replace(e, id=0) for e in expected.entities
    ]
    shapes = {node.name: node.world_positions.tolist() for node in level.nodes[:-1]}
    bodies = [node for node in expected.nodes if not node.name.startswith("room:")]
    assert shapes == {node.name: node.world_positions.tolist() for node in bodies}
    assert len({entity.id for entity in level.entities} | {level.nodes[-1].id}) == len(TABLES) + 1


def test_a_mesh_and_its_children_are_a_door_that_its_key_opens(gltf, tmp_path):
    knob = show(gltf, box((0.5, 1, 0.1), (0.6, 1.1, 0.2)), name="Knob")
    extras = {"kind": "door", "key": "Brass", "slide": [1, 0, 0]}
    leaf = box((-1, 0, -0.1), (1, 3, 0.1))
    show(gltf, leaf, name="Gate-col", translation=[0, 0, -3], children=[knob], extras=extras)
    empty(gltf, "Brass", (0, 1, -1.5), kind="key")
    empty(gltf, "Start", kind="spawn")
    level = gl.load_level(gltf.write(tmp_path / "a.glb"))
    gate = named(level)["Gate"]
    assert gate.slide == (2, 0, 0) and gate.at == pytest.approx((0, 1.5, -2.95))
    assert [n.name for n in level.nodes if n.id == gate.id] == ["door:Gate", "door:Gate/Knob"]
    world = gl.World(level)
    world.join("ada")
    for _ in range(64):
        world.step({"ada": gl.Input(forward=1)})
    assert world.player("ada").position[2] == pytest.approx(-2.6, abs=0.05)
    for tick in range(96):
        world.step({"ada": gl.Input(forward=1, use=tick == 0)})
    assert world.entity("Gate").open and world.player("ada").position[2] < -4


def test_blenders_values_and_axes(gltf, read):
    gltf.json["asset"]["generator"] = BLENDER
    empty(gltf, "Gate", kind=" Door", size=[2, 0.25, 3], slide="(0, 0, 1)", key="")
    empty(gltf, "Top", (1, 5, -2))
    empty(gltf, "Lift", (1, 1, -2), kind="lift", to={"name": "Top", "type": "Object"}, speed="3")
    empty(gltf, "Ferry", kind="lift", to=[1, 2, 3])
    empty(gltf, "Red", Kind="key", color=[1.0, 0.25, 0.0, 1.0], protected=0)
    empty(gltf, "Lever", kind="switch", target="Gate, Lift", once=1.0, message="12")
    empty(gltf, "Exit", kind="goal", key={"name": "Red", "type": "Object"})
    empty(gltf, "Start", kind="spawn", toward=[0, -5])
    found = named(read())
    assert found["Gate"].size == (2, 3, 0.25) and found["Gate"].slide == (0, 3, 0)
    assert found["Lift"].slide == (0, 4, 0) and found["Lift"].speed == 3
    assert found["Ferry"].slide == (1, 3, -2)
    assert found["Red"].color == (1, 0.25, 0) and not found["Red"].protected
    lever = found["Lever"]
    assert (lever.targets, lever.once, lever.message) == (("Gate", "Lift"), True, "12")
    assert found["Exit"].key == "Red" and abs(found["Start"].yaw) == 180


def test_a_nodes_turn_and_scale_count(gltf, read):
    empty(gltf, "Left", node={"rotation": QUARTER_LEFT}, kind="spawn")
    empty(gltf, "Arrow", node={"rotation": [0, 0, -0.70710677, 0.70710677]}, kind="spawn")
    empty(gltf, "Zone", node={"rotation": QUARTER_LEFT, "scale": [1, 2, 3]}, kind="trigger")
    found = named(read())
    assert (found["Left"].yaw, found["Arrow"].yaw) == (-90, 90)
    assert found["Zone"].size == pytest.approx((6, 4, 2))


def test_the_files_unit_and_axis_apply_to_properties(gltf, read):
    empty(gltf, "Start", (100, 200, 0), kind="spawn")
    empty(gltf, "Lift", kind="lift", size=[200, 100, 50], to=[0, 0, 300])
    found = named(read(scale=0.01, up="z"))
    assert (found["Start"].at, found["Start"].yaw) == ((1, 0, -2), 0)
    assert (found["Lift"].size, found["Lift"].slide) == ((2, 0.5, 1), (0, 3, 0))


def test_meshes_as_markers_volumes_and_tokens(gltf, read):
    cube, blue = box((0, 0, 0), (2, 2, 2)), {"baseColorFactor": [0, 0, 1, 1]}
    paint = {"material": gltf.add("materials", name="blue", pbrMetallicRoughness=blue)}
    for kind in ("spawn", "trigger", "key", "lamp"):
        show(gltf, cube, name=kind, extras={"kind": kind}, primitive=paint)
    level = read()
    found = named(level)
    assert found["spawn"].at == (1, 0, 1) and found["trigger"].size == (2, 2, 2)
    assert found["key"].color == (0, 0, 1) and found["key"].protected
    nodes = {node.name: node for node in level.nodes}
    assert set(nodes) == {"Floor", "key:key", "lamp:lamp"} and nodes["lamp:lamp"].fixture
    assert hit(level, (1, 5, 1), (0, -1, 0)) == 5


def test_lights_can_be_entities_and_targets(gltf, read):
    bulb = gltf.light({"type": "spot", "intensity": 9, "color": [1, 0, 0]}, name="Orientation")
    empty(gltf, "Spot", (0, 2, 0), {"children": [bulb]}, kind="lamp", intensity=30)
    gltf.light({"type": "point"}, name="Plain")
    empty(gltf, "Lever", kind="switch", target='["Plain", "Spot"]')
    level = read()
    light = named(level)["Spot"].light
    assert (light.color, light.intensity, light.direction) == ((1, 0, 0), 30, (0, 0, -1))
    assert [lamp.name for lamp in level.of_kind("lamp")] == ["Spot", "Plain"]


@pytest.mark.parametrize(
    ("extras", "words"),
    [
        ({"kind": "dor"}, "Did you mean 'door'?"),
        ({"kind": "spwan"}, "Did you mean 'spawn'?"),
        ({"knid": "door"}, "Did you mean 'kind'?"),
        ({"kind": "lamp", "colour": "#fff"}, "Did you mean 'color'?"),
        ({"kind": "lamp", "slide": [0, 1, 0]}, "a lamp has no key 'slide'"),
    ],
)
def test_a_slip_names_the_nearest_word(gltf, read, extras, words):
    gltf.add("nodes", name="Thing", extras=extras)
    (warning,) = read().warnings
    assert warning.startswith("Node 'Thing': ") and words in warning


def test_other_tools_extras_are_left_in_peace(gltf, read):
    for extras in (7, "door", [1], {"kind": 3}, {"kind": "floor"}, {"type": "door", "hops": {}}):
        gltf.add("nodes", extras=extras)
    empty(gltf, "Start", kind="spawn", ant_landscape={"seed": 1})
    level = read()
    assert not level.warnings and list(named(level)) == ["Start"]
    assert "kind = floor, type, hops, ant_landscape." in notes(level, "skipped")


@pytest.mark.parametrize(
    ("extras", "words"),
    [
        ({"kind": "door", "key": "Bras"}, "'Thing', key: no key is named 'Bras'. Did you mean 'Br"),
        ({"kind": "switch", "target": "Brass"}, "'Brass' is a key that cannot be set off"),
        ({"kind": "switch", "target": "Gate"}, "'Gate': there is no kind 'dor'. Did you mean"),
        ({"kind": "lift", "to": "Flor"}, "no object is named 'Flor'. Did you mean 'Floor'?"),
        ({"kind": "lift"}, "node 'Thing': 'to' is missing"),
        ({"kind": "lamp", "intensity": "high"}, "'Thing', intensity: 'high' does not belong"),
        ({"kind": "door", "slide": [0, 0, 0]}, "'Thing', slide: this points nowhere"),
    ],
)
def test_a_wrong_value_names_its_node_and_key(gltf, tmp_path, extras, words):
    empty(gltf, "Brass", kind="key")
    empty(gltf, "Gate", kind="dor")
    gltf.add("nodes", name="Thing", extras=extras)
    assert words in refusal(gltf.write(tmp_path / "a.glb"))


@pytest.mark.parametrize(
    ("name", "shown", "solid"),
    [
        *((name, True, True) for name in ("A-col", "A_COL.001", "protocol", "A-colonly-b")),
        *((name, False, True) for name in ("A-colonly", "A_ColOnly.002", "A$colonly b")),
        *((name, False, False) for name in ("A-noimp", "A_noimp_001", "A$noimp")),
        ("A-convcol", True, True),
        ("A-convcolonly", False, True),
    ],
)
def test_suffixes(gltf, read, name, shown, solid):
    child = show(gltf, box((5, 0, 5), (6, 1, 6)), name="Child")
    show(gltf, box((0, 0, 0), (1, 1, 1)), name=name, children=[child])
    level = read()
    assert len(level.triangles) == 2 + 12 * shown + 12 * ("noimp" not in name)
    assert hit(level, (0.5, 3, 0.5), (0, -1, 0)) == (2 if solid else 3)


@pytest.mark.parametrize(("suffix", "depth"), [("col", 3), ("convcol", 1), ("convcolonly", 1)])
def test_a_convex_collider_closes_a_cup(gltf, read, suffix, depth):
    show(gltf, box((0, 0, 0), (2, 2, 2), without=["+y"]), name=f"Cup-{suffix}")
    assert hit(read(), (1, 3, 0.5), (0, -1, 0)) == depth


def test_a_collider_stands_in_for_the_object_of_its_name(gltf, read):
    show(gltf, box((0, 0, 0), (1, 2, 1)), name="Bush.001")
    show(gltf, box((0, 0, 0), (1, 1, 1)), name="Bush-colonly.001")
    assert hit(read(), (0.5, 3, 0.5), (0, -1, 0)) == 2
