"""Doors of any shape, and any number of them, as the boxes that rays are tested against."""

import numpy as np
import pytest
import shapely

from greylight.level.value import Mesh, Node
from greylight.light.doors import CENTRE, DOOR, SPAN, any_door, first_door
from greylight.light.fitting import fitted, grouped

UP = (0.0, 1.0, 0.0)
PLANS = {
    "diagonal": [(0, 0), (3, 3), (2.9, 3.1), (-0.1, 0.1)],
    "bent": [(0, 0), (4, 0), (4, 0.3), (0.3, 0.3), (0.3, 3), (0, 3)],
    "three sides": [(0, 0), (4, 0), (4, 3), (3.7, 3), (3.7, 0.3), (0.3, 0.3), (0.3, 3), (0, 3)],
}


def prism(plan):
    """Its top and bottom, 2 m apart."""
    parts = shapely.constrained_delaunay_triangles(shapely.Polygon(plan)).geoms
    corners = [(x, y, z) for y in (0, 2) for part in parts for x, z in part.exterior.coords[:3]]
    triangles = np.arange(len(corners), dtype=np.int32).reshape(-1, 3)
    return [Node("door", 1, Mesh(np.array(corners, float), triangles))]


@pytest.mark.parametrize("plan", PLANS.values(), ids=PLANS)
def test_the_boxes_cover_a_door_and_leave_the_room_beside_it_free(plan):
    boxes, shape = fitted(prism(plan)), shapely.Polygon(plan)
    points = np.random.default_rng(0).uniform(-0.5, 4.5, (1500, 2))
    blocked = np.array([any_door(boxes, (x, -1.0, z), UP, 9.0) for x, z in points])
    away = shapely.distance(shapely.points(points), shape)
    assert blocked[away == 0].all() and not blocked[away > 0.1].any()


def test_any_triangles_get_finite_boxes_round_their_corners():
    rng = np.random.default_rng(1)
    for case in range(40):
        count = 1 + case % 5
        corners = rng.integers(0, 3, (3 * count, 3)) * (1.0, case % 2, case % 3)  # many are flat
        triangles = np.arange(3 * count, dtype=np.int32).reshape(-1, 3)
        boxes = fitted([Node("door", 1, Mesh(corners, triangles))])
        assert np.isfinite(boxes).all() and 1 <= len(boxes) <= 8
        for triangle in corners[triangles]:
            x, _, z = triangle.mean(0)
            assert any_door(boxes, (x, -1.0, z), UP, 9.0)


def test_grouping_changes_no_answer_wherever_the_doors_have_slid():
    rng = np.random.default_rng(2)
    boxes = np.repeat(fitted(prism(PLANS["diagonal"])), 200, axis=0)
    boxes[:, CENTRE : CENTRE + 3] += rng.uniform(0, 60, (200, 3)) * (1, 0.1, 1)
    boxes[:, DOOR], slides = range(200), rng.uniform(-3, 3, (200, 3))
    tree = grouped(boxes, slides)
    assert len(tree) > len(boxes)
    shifts = slides * rng.integers(0, 2, (200, 1))
    for table in (boxes, tree):
        leaves = table[:, SPAN] == 0
        table[leaves, CENTRE : CENTRE + 3] += shifts[table[leaves, DOOR].astype(int)]
    hits = 0
    for origin, way in zip(rng.uniform(0, 60, (500, 3)), rng.normal(size=(500, 3)), strict=True):
        ray = tuple(origin * (1, 0.1, 1)), tuple(way / np.linalg.norm(way)), 30.0, 0
        assert first_door(tree, *ray)[1:] == first_door(boxes, *ray)[1:]
        hits += first_door(tree, *ray)[0] >= 0
    assert hits > 20
