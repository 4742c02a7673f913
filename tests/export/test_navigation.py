"""The navigation mesh, as an engine that joins polygons by their edges would see it."""

import numpy as np
import pytest
import shapely
from exports import Export
from scipy import sparse

from greylight.export.navigation import navigation_glb
from greylight.level.levelfile import level_from_text
from greylight.world.navigation.build import navmesh_of

STAIRS = """
room = [
  { outline = [[0, 0], [8, 0], [8, 6], [0, 6]] },
  { outline = [[3, 2], [5, 2], [5, 4], [3, 4]], floor = 3 },
  { outline = [[8, 2], [11, 2], [11, 4], [8, 4]], steps = 6, rise_to = 1, direction = [1, 0], ceiling = 4 },
  { outline = [[11, 0], [15, 0], [15, 6], [11, 6]], floor = 1 },
]
entity = [{ kind = "spawn", at = [1, 0, 1] }]
"""  # noqa: E501


def written(level, folder):
    (path := folder / "level.navmesh.glb").write_bytes(navigation_glb(level, navmesh_of(level)))
    made = Export(path)
    (part,) = made.json["meshes"][0]["primitives"]
    points, triangles = made.array(part["attributes"]["POSITION"]), made.array(part["indices"])
    return points, triangles.reshape(-1, 3), made.json["nodes"][0]["extras"]["greylight"]


def test_rooms_and_stairs_are_one_sheet_inside_the_walls(tmp_path):
    points, triangles, notes = written(level_from_text(STAIRS, "stairs"), tmp_path)
    a, b, c = np.moveaxis(points[triangles], 1, 0)
    assert (np.cross(b - a, c - a)[:, 1] > 0).all()
    edges = np.sort(np.stack([triangles, np.roll(triangles, 1, 1)], -1).reshape(-1, 2), axis=1)
    _, edge, uses = np.unique(edges, axis=0, return_inverse=True, return_counts=True)
    has = sparse.coo_array((np.ones(len(edges)), (np.arange(len(edges)) // 3, edge.ravel())))
    assert uses.max() == 2 and sparse.csgraph.connected_components(has @ has.T)[0] == 1
    rooms = shapely.box([0, 8, 11], [0, 2, 0], [8, 11, 15], [6, 4, 6])
    floor = shapely.union_all(rooms) - shapely.box(3, 2, 5, 4)
    sheet = shapely.union_all(shapely.polygons(points[triangles][..., ::2]))
    assert floor.contains(sheet)
    assert sheet.bounds == pytest.approx(floor.buffer(-notes["agent"]["radius"]).bounds, abs=0.125)
    assert sheet.contains(floor.buffer(-2 * notes["agent"]["radius"]))
    assert points[points[:, 0] < 7, 1] == pytest.approx(0, abs=0.02)
    assert points[points[:, 0] > 12, 1] == pytest.approx(1, abs=0.02)


def test_a_lift_is_a_link(tmp_path):
    level = level_from_text(
        "room = [{ outline = [[0, 0], [6, 0], [6, 4], [0, 4]], ceiling = 7 },"
        "{ outline = [[6, 0], [10, 0], [10, 4], [6, 4]], floor = 3, ceiling = 7 }]\n"
        "entity = [{ kind = 'spawn', at = [1, 0, 2] },"
        "{ kind = 'lift', name = 'hoist', at = [5, 0.1, 2], to = [5, 2.9, 2] }]",
        "lift",
    )
    links = written(level, tmp_path)[2]["links"]
    rises = {
        (one["kind"], one.get("lift"), round(one["end"][1] - one["start"][1])) for one in links
    }
    assert {("ride", "hoist", 3), ("drop", None, -3)} <= rises
