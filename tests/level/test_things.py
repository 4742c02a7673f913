"""The level file's entities."""

import numpy as np
import pytest
from meshchecks import cast, corners, normals, open_edges, volume

from greylight.errors import GreylightError
from greylight.level.building.lettering import CHARACTERS, lettering
from greylight.level.fixtures import lamp_nodes
from greylight.level.levelfile import level_from_text

ROOM = "room = [{outline = [[0, 0], [8, 0], [8, 6], [0, 6]]}]\n"


def thing(kind, keys):
    level = level_from_text(f"{ROOM}entity = [{{kind = '{kind}', {keys}}}]", "things")
    (entity,) = level.entities
    return entity, [node for node in level.nodes if node.id == entity.id]


@pytest.mark.parametrize(
    ("keys", "yaw"),
    [
        ("yaw = 30", 30),
        ("toward = [1, -5]", 0),
        ("toward = [9, 2]", 90),
        ("toward = [0, 9, 3]", -135),
    ],
)
def test_a_spawn_faces_its_yaw_or_a_point(keys, yaw):
    entity, nodes = thing("spawn", f"at = [1, 0, 2], {keys}")
    assert (entity.at, entity.yaw, nodes) == ((1, 0, 2), yaw, [])


def test_a_lamp_is_a_glowing_bulb_that_nothing_bumps_into():
    entity, (node,) = thing("lamp", "at = [4, 2, 3], color = [1, 0.5, 0], offset = [0, -1, 0]")
    assert (entity.light.position, entity.light.direction) == ((4, 1, 3), None)
    assert entity.size == pytest.approx((0.12, 0.12, 0.12))
    assert (node.fixture, node.solid, node.surface_class) == (True, False, "lamp")
    assert node.mesh.material.emissive == (8, 4, 0)
    np.testing.assert_array_equal(corners(lamp_nodes(entity)), corners([node]))


def test_a_cone_is_the_whole_angle_of_a_spot():
    entity, nodes = thing(
        "lamp", "at = [4, 2, 3], direction = [0, -3, 4], cone = 120, shape = 'none'"
    )
    assert entity.light.direction == pytest.approx((0, -0.6, 0.8))
    assert entity.light.cos_inner > entity.light.cos_outer == pytest.approx(0.5)
    assert nodes == []


@pytest.mark.parametrize(
    ("yaw", "reader", "right"), [(0, (0, 0, -1), (-1, 0, 0)), (90, (1, 0, 0), (0, 0, -1))]
)
def test_a_sign_reads_from_the_side_that_it_faces(yaw, reader, right):
    entity, nodes = thing("lamp", f"at = [0, 0, 0], text = 'l', size = 2, yaw = {yaw}")
    reader, right, mesh = np.array(reader), np.array(right), corners(nodes)
    assert entity.size[1] == pytest.approx(2, rel=0.1)
    stem = np.abs(mesh @ right).max() - 0.08
    assert (
        cast(mesh, reader - stem * right + (0, 0.5, 0), -reader) < 1
    )  # an L's stem is on the left
    assert cast(mesh, reader + stem * right + (0, 0.5, 0), -reader) == np.inf


def test_letters_run_to_the_right_or_down():
    def dot(mesh):  # a full stop's points come last
        return mesh.positions[-1]

    assert dot(lettering("H.", 1))[0] < -0.3  # the reader's right is -X
    assert dot(lettering("H.", 1, vertical=True))[1] < -1


def test_every_glyph_is_a_cheap_tube_within_the_letter_height():
    for letter in CHARACTERS - {" ", "\n"}:
        mesh = lettering(letter, 1.0)
        assert np.ptp(mesh.positions[:, 1]) < 1.15, letter
        assert len(mesh.triangles) < 220, letter


@pytest.mark.parametrize(
    ("keys", "slide"),
    [
        ("", (0, 3, 0)),
        (", slide = [0, 0, -9]", (0, 0, -2)),
        (", slide = [1, 0, 0], yaw = 90", (2, 0, 0)),
    ],
)
def test_a_door_slides_by_its_own_extent(keys, slide):
    entity, (node,) = thing("door", f"at = [8, 1.5, 3], size = [0.2, 3, 2]{keys}")
    assert entity.slide == pytest.approx(slide)
    assert (node.solid, node.surface_class) == (True, "door")


@pytest.mark.parametrize(
    ("shape", "share"), [("box", 1), ("wedge", 0.5), ("cylinder", np.pi / 4), ("sphere", np.pi / 6)]
)
def test_a_prop_is_closed_faces_out_and_fills_its_size(shape, share):
    entity, (node,) = thing("prop", f"at = [1, 2, 3], shape = '{shape}', size = [1, 2, 3]")
    mesh = corners([node])
    assert open_edges(mesh) == []
    assert volume(mesh) == pytest.approx(6 * share, rel=0.07)
    assert (*entity.at, *entity.size) == pytest.approx((1, 2, 3, 1, 2, 3))
    if shape in ("cylinder", "sphere"):
        flat = normals(mesh) / np.linalg.norm(normals(mesh), axis=1, keepdims=True)
        agreement = (node.mesh.normals[node.mesh.triangles] * flat[:, None]).sum(axis=2)
        assert 0.75 < agreement.min() < 0.999


@pytest.mark.parametrize(
    ("keys", "higher", "lower"),
    [
        ("shape = 'wedge'", (0, -0.3), (0, 0.3)),
        ("shape = 'wedge', yaw = 90", (0.3, 0), (-0.3, 0)),
        ("pitch = 10", (0, -0.3), (0, 0.3)),
        ("roll = 10", (-0.3, 0), (0.3, 0)),
        ("pitch = 10, yaw = 90", (0.3, 0), (-0.3, 0)),
    ],
)
def test_yaw_turns_right_pitch_lifts_the_front_and_roll_drops_the_right(keys, higher, lower):
    mesh = corners(thing("prop", f"at = [0, 0, 0], {keys}")[1])
    first, second = (cast(mesh, (x, 2, z), (0, -1, 0)) for x, z in (higher, lower))
    assert first + 0.1 < second < 3


def test_a_row_is_one_entity_in_one_node():
    entity, (node,) = thing("prop", "at = [1, 1, 1], repeat = 3, step = [2, 0, 0], solid = false")
    assert (entity.at, entity.size, node.solid) == ((3, 1, 1), (5, 1, 1), False)
    assert volume(corners([node])) == pytest.approx(3)


def test_a_cable_hangs_by_its_sag():
    mesh = corners(thing("prop", "from = [0, 3, 0], to = [8, 3, 6], size = 0.1, sag = 1")[1])
    assert open_edges(mesh) == []
    assert cast(mesh, (4, 0, 3), (0, 1, 0)) == pytest.approx(2 - 0.05, abs=0.01)


def test_a_key_is_protected_and_not_solid_unless_told():
    entity, (node,) = thing("key", "at = [1, 1, 1]")
    assert (entity.protected, node.solid, node.surface_class) == (True, False, "key")
    assert not thing("key", "at = [1, 1, 1], protected = false")[0].protected
    assert thing("prop", "at = [1, 1, 1], protected = true")[0].protected


@pytest.mark.parametrize(
    ("kind", "keys", "message"),
    [
        ("lmap", "at = [0, 0, 0]", r"entity 1, kind: .*Did you mean 'lamp'\?"),
        (
            "lamp",
            "at = [0, 0, 0], colour = '#fff'",
            r"a lamp has no such key. Did you mean 'color'",
        ),
        ("lamp", "color = '#fff'", "'at' is missing"),
        ("lamp", "at = [0, 0, 0], color = [255, 0, 0]", "255 is too much for a colour"),
        ("lamp", "at = [0, 0, 0], direction = [0, 0, 0]", "direction: this points nowhere"),
        ("lamp", "at = [0, 0, 0], text = 'CAFÉ'", "no tube for 'É'"),
        ("lamp", "at = [0, 0, 0], text = ' '", "no tube for ' '"),
        ("lamp", "at = [0, 0, 0], text = 'A', shape = 'box'", "not both"),
        ("lamp", "at = [0, 0, 0], text = 'A', size = [1, 1, 1]", "height of its letters"),
        ("spawn", "at = [1, 0, 1], toward = [1, 1]", "away from `at`"),
        ("door", "at = [0, 0, 0], size = [1, 0, 1]", "size 2: 0 is out of range"),
        ("door", "at = [0, 0, 0], material = 'dor'", r"no \[material.dor\].*'door'"),
        ("prop", "size = 1", "needs `at`"),
        ("prop", "at = [0, 0, 0], repeat = 2", "add `step"),
        ("prop", "at = [0, 0, 0], repeat = 9, step = [9e4, 0, 0]", "over 100 km"),
        ("prop", "from = [0, 0, 0], to = [0, 0, 0]", "same point"),
        ("prop", "from = [0, 0, 0], to = [0, 1, 0], sag = 1", "cannot sag"),
        ("prop", "from = [0, 0, 0], to = [0, 1, 0], size = [1, 1, 1]", "thickness"),
        ("prop", "from = [0, 0, 0], to = [0, 1, 0], shape = 'box'", "round pipe"),
    ],
)
def test_a_wrong_entity_is_explained(kind, keys, message):
    with pytest.raises(GreylightError, match=message):
        thing(kind, keys)
