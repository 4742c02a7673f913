import numpy as np
import pytest
from mapfiles import box, entity, metres, room, side, start, text
from meshchecks import area, cast, corners, normals, open_edges, volume

import greylight as gl
from greylight import limits
from greylight.level.quake import overlaps, welding

M = 1 / 31


def shown(level):
    return level.vertices[level.triangles]


def solid(level):
    return corners(node for node in level.nodes if node.solid)


def test_a_brush_arrives_in_metres_and_is_not_mirrored(built, read):
    source = text([box((31, 62, 93), (62, 124, 186))])
    level = read(source)
    np.testing.assert_allclose(level.vertices.min(0), (1, 3, -4))
    np.testing.assert_allclose(level.vertices.max(0), (2, 6, -2))
    assert volume(shown(level)) == pytest.approx(6)
    assert len(level.triangles) == 12 and not open_edges(shown(level))
    assert volume(shown(read(source, scale=2 / 31))) == pytest.approx(48)
    with pytest.raises(gl.GreylightError, match=r"always has \+Z up"):
        read(source, up="y")


@pytest.mark.parametrize("seed", range(12))
def test_overlapping_brushes_become_the_watertight_skin_of_their_union(built, seed):
    """Measured against voxels. Odd seeds are turned off every axis, so that nothing is exact."""
    random, filled, brushes = np.random.default_rng(seed), np.zeros((14, 14, 14), int), []
    turn = np.linalg.qr(random.normal(size=(3, 3)))[0] if seed % 2 else np.eye(3)
    turn *= np.sign(np.linalg.det(turn))
    for _ in range(30):
        low = random.integers(1, 9, 3)
        high = low + random.integers(1, 6, 3)
        filled[tuple(map(slice, low, high))] = 1
        brushes.append(box(low * 31, high * 31, f"t{random.integers(3)}", turn=turn))
    skin = shown(built(brushes))
    assert volume(skin) == pytest.approx(filled.sum())
    assert area(skin) == pytest.approx(sum(abs(np.diff(filled, axis=k)).sum() for k in range(3)))
    assert not open_edges(skin)
    assert np.linalg.norm(normals(skin), axis=1).min() > 1e-6


def test_a_floor_under_many_pillars_is_cut_around_each(built):
    pillars = [box((x, y, 0), (x + 31, y + 31, 31)) for x in range(31, 600, 62) for y in (31, 93)]
    skin = shown(built([box((0, 0, -31), (31 * 21, 31 * 5, 0)), *pillars]))
    assert area(skin) == pytest.approx(2 * 105 + 52 + 20 * 4) and not open_edges(skin)


def test_a_long_row_of_brushes_is_not_joined_into_slivers(built):
    skin = shown(built([box((x, 0, 0), (x + 124, 31, 31)) for x in range(0, 124 * 40, 124)]))
    assert np.ptp(skin[:, :, 0], axis=1).max() == pytest.approx(32) and not open_edges(skin)


def test_a_face_with_many_corners_along_one_edge_is_cut_up_in_linear_time(monkeypatch):
    points = [(float(x), 0.0, 0.0) for x in range(500)] + [(499.0, 99.0, 0.0), (0.0, 99.0, 0.0)]
    calls, bulge = [], welding.bulge
    monkeypatch.setattr(welding, "bulge", lambda *given: calls.append(0) or bulge(*given))
    cut = welding._triangles(list(range(502)), points, (0.0, 0.0, 1.0))
    face = np.array(points)[cut].reshape(500, 3, 3)
    assert area(face) == pytest.approx(499 * 99) and normals(face)[:, 2].min() > 0
    assert len(calls) < 15 * len(points)


def test_a_brush_of_many_faces(built):
    angles = np.arange(60) * 2 * np.pi / 60
    rim = [(62 * np.cos(a), 62 * np.sin(a)) for a in angles.tolist()]
    pairs = zip(rim, rim[1:] + rim[:1], strict=True)
    sides = "".join(side((*a, 0), (*a, 1), (*b, 0)) for a, b in pairs)
    skin = shown(built([box((-99, -99, 0), (99, 99, 31)).replace("}", 2 * sides + "}")]))
    assert volume(skin) == pytest.approx(30 * 4 * np.sin(angles[1])) and not open_edges(skin)


def test_of_two_faces_in_one_place_the_later_is_drawn(built):
    level = built([box((0, 0, 0), (62, 31, 31), "old"), box((31, 0, 0), (62, 31, 31), "new")])
    assert {n.name: area(corners([n])) for n in level.nodes} == pytest.approx(
        {"world/old": 5, "world/new": 5}
    )


def test_a_sealed_map_loses_its_outside_and_a_leaking_one_keeps_it(built):
    brushes = room((0, 0, 0), (124, 124, 93))
    sealed = built(brushes, start(60, 60))
    assert volume(shown(sealed)) == pytest.approx(-48) and len(sealed.triangles) == 12
    for leaking in (
        built(brushes[1:], start(60, 60)),
        built(brushes, start(60, 60), entity("light", origin=(999, 0, 0))),
    ):
        assert volume(shown(leaking)) > 0 and not open_edges(shown(leaking))
        assert any("open to the void" in note.text for note in leaking.notes)


def test_a_sealed_room_with_nothing_in_it_stays(built):
    level = built(room((0, 0, 0), (124, 124, 93)) + room((500, 0, 0), (531, 31, 31)), start(60, 60))
    assert volume(shown(level)) == pytest.approx(-49)


@pytest.mark.parametrize(
    ("texture", "bits", "drawn", "stops"),
    [
        ("BRICK7", "", True, True),
        ("clip", "", False, True),
        ("common/caulk", "", False, True),
        ("SKY4", "", False, True),
        ("skies/dusk", "", False, True),
        ("skylight", "", True, True),
        ("{fence", "", True, True),
        ("*water1", "", True, False),
        ("*lava1", "", True, False),
        ("*waterskip", "", False, False),
        ("e1u1/pool", "32 0 0", True, False),
        ("e1u1/wall", "65536 0 0", False, True),
        ("e1u1/wall", "0 4 0", False, True),
        *((name, "", False, False) for name in ("trigger", "hint", "special/skip", "ORIGIN")),
        ("common/monsterclip", "", False, False),
    ],
)
def test_what_a_brush_is_made_of(built, texture, bits, drawn, stops):
    block = box((31, -31, 31), (62, 31, 62), texture, f"0 0 0 1 1 {bits}")
    level, ray = built([box((-99, -99, -16), (99, 99, 0)), block]), ((0, 1.4, 0.1), (1, 0, 0))
    assert cast(shown(level), *ray) == pytest.approx(1 if drawn else np.inf)
    assert cast(solid(level), *ray) == pytest.approx(1 if stops else np.inf)


def test_what_cannot_be_seen_hides_nothing_and_a_skipped_face_is_still_solid(built):
    inner = box((0, 0, 0), (31, 31, 31), top="skip")
    level = built([inner, box((-9, -9, -9), (50, 50, 50), "clip")])
    assert area(shown(level)) == pytest.approx(5)
    assert not open_edges(solid(built([inner])))


def test_classes_of_scenery(built):
    def block(y):
        return box((0, y, 0), (31, y + 31, 31))

    names = "func_detail", "func_wall", "func_illusionary", "func_detail_illusionary", "func_train"
    level = built([], *(entity(name, block(62 * n)) for n, name in enumerate(names)))
    assert (volume(shown(level)), volume(solid(level))) == pytest.approx((5, 3))
    assert any("1 func_train" in note.text for note in level.notes)


@pytest.mark.parametrize(
    ("brush", "fault"),
    [
        (box((0, 0, 0), (0, 31, 31)), "has no thickness"),
        (box((9, 0, 0), (0, 31, 31)), "encloses nothing"),
        ("{\n" + "".join(box((0, 0, 0), (9, 9, 9)).splitlines(True)[2:]), "is open on one side"),
        ("{\n" + 4 * side((0, 0, 0), (1, 1, 1), (2, 2, 2)) + "}\n", "encloses nothing"),
        (box((0, 0, 0), (9, 9, 9)).replace("( 9", "( 9e999"), "lies over"),
        ("{\n}\n", "encloses nothing"),
    ],
)
def test_a_brush_that_is_no_solid_is_skipped_with_its_line(built, brush, fault):
    level = built([box((99, 0, 0), (130, 31, 31)), brush])
    assert volume(shown(level)) == pytest.approx(1)
    (warning,) = level.warnings
    assert "line 13" in warning and fault in warning


def folder(kind, name, id, *brushes, **keys):
    return entity("func_group", *brushes, _tb_type=kind, _tb_name=name, _tb_id=id, **keys)


def test_groups_name_their_nodes_and_omitted_layers_are_left_out(built):
    def block(x):
        return box((x, 0, 0), (x + 31, 31, 31), "GSTONE1")

    level = built(
        [block(0)],
        folder("_tb_group", "arch", 1, block(100), _tb_linked_group_id="{a}"),
        folder("_tb_group", "arch", 2, block(200), _tb_linked_group_id="{a}"),
        folder("_tb_layer", "notes", 3, block(300), _tb_layer_omit_from_export=1),
        folder("_tb_group", "sketch", 4, block(400), _tb_layer=3),
        entity("func_detail", block(500), _tb_group=4),
        entity("light", origin=(0, 0, 99), _tb_group=4),
        entity("func_wall", block(600), spawnflags=1792),
    )
    names = [f"{owner}/GSTONE1 (stone)" for owner in ("arch 1", "arch 2", "world")]
    assert [node.name for node in level.nodes] == names and not level.entities
    assert {node.mesh.material.name for node in level.nodes} == {"GSTONE1"}
    hidden = built([block(0)], folder("_tb_layer", "b", 1, block(99)), _tb_layer_omit_from_export=1)
    assert [node.name for node in hidden.nodes] == ["b 1/GSTONE1 (stone)"]
    with pytest.raises(gl.GreylightError, match="in a ring"):
        built([block(0)], folder("_tb_group", "a", 1, _tb_group=1))


def test_names_last_while_the_rest_of_the_map_is_edited(built):
    def door(x):
        return entity("func_door", box((x, 0, 0), (x + 8, 64, 96)), angle=-1)

    def places(level):
        return {entity.name: entity.at for entity in level.entities}

    things = [start(-99), door(0), door(99), entity("light", origin=(0, -99, 99))]
    before = built(room(), *things)
    added = [door(-50), entity("light", origin=(-99, -99, 99)), *reversed(things)]
    after = built([box((150, 150, 0), (199, 199, 50), "new"), *reversed(room())], *added)
    assert places(before).items() < places(after).items()
    assert {node.name for node in before.nodes} < {node.name for node in after.nodes}
    assert places(before)["start"] == pytest.approx(metres(-99, 0, 0))


def test_brushes_that_all_cross_are_refused_in_time(built, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MAP_CONTACTS", 2000)
    with pytest.raises(gl.GreylightError, match="cut each other's faces"):
        built([box((0, 0, 0), (64, 64, 64))] * 100)


def test_crowded_boxes_are_searched_in_smaller_batches(monkeypatch):
    monkeypatch.setattr(overlaps, "_MOST_PAIRS", 50)
    low = np.random.default_rng(0).random((60, 3))
    boxes = np.hstack([low, low + 0.4])
    batches = [np.stack(pairs, 1) for pairs in overlaps.overlaps(boxes, boxes, 0.0)]
    touching = (abs(low[:, None] - low) <= 0.4).all(2)
    assert len(batches) > 1 and (np.concatenate(batches) == np.argwhere(touching)).all()


def test_a_map_of_only_water_or_only_a_door_loads(built):
    assert len(built([box((0, 0, 0), (9, 9, 9), "*water")], start()).triangles) == 12
    assert len(built([], entity("func_door", box((0, 0, 0), (9, 9, 9))), start()).triangles) == 12
