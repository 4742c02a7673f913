"""The few boxes that stand for a door of any shape, and the spheres that group many boxes."""

import numpy as np
import shapely

from greylight.arrays import Array
from greylight.level.value import Node, merged
from greylight.light.doors import CENTRE, COLUMNS, RADIUS, SPAN, TO_BOX

THINNEST_M = 0.005
OVERLAP_M = 1e-4  # so that no ray slips between two boxes
SNUG = 0.85  # the share of its box's plan that a door must fill, or it is cut in two
MOST_CUTS = 3  # so at most 8 boxes
MOST_TRIANGLES = 2_000  # a door with more is taken for its convex hull
UNGROUPED = 8  # so many boxes are quicker to test than to group
GROUP = 3  # boxes in the smallest groups


def fitted(nodes: list[Node]) -> Array:
    """Rows of the door table for one body: upright boxes, in the axes of its first node."""
    axes = nodes[0].transform[:, :3].T
    axes = np.linalg.qr(axes.T)[0].T if abs(np.linalg.det(axes)) > 1e-12 else np.eye(3)
    positions, triangles = merged(nodes)
    local = positions @ axes.T
    plan = local[:, ::2]
    at_rim = np.abs(plan - (plan.min(0) + plan.max(0)) / 2) > np.ptp(plan, axis=0) / 2 - THINNEST_M
    corners = np.unique((plan > plan.mean(0)) @ (1, 2))
    if at_rim.all() and len(corners) == 4 and len(triangles) <= 12:  # a plain box
        return np.array([_row(local, axes)])
    if len(triangles) > MOST_TRIANGLES:
        footprint = shapely.MultiPoint(plan).convex_hull
    else:
        footprint = shapely.union_all(shapely.convex_hull(shapely.multipoints(plan[triangles])))
    heights, rows = (local[:, 1].min(), local[:, 1].max()), []
    for rectangle in _rectangles(footprint.buffer(THINNEST_M / 5, join_style="bevel"), MOST_CUTS):
        x, z = _unit(rectangle[1] - rectangle[0])
        turn = np.array([(x, 0, z), (0, 1, 0), (-z, 0, x)])
        points = np.array([(x, y, z) for x, z in rectangle for y in heights])
        rows.append(_row(points @ turn.T, turn @ axes))
    return np.array(rows or [_row(local, axes)])


def _unit(way: Array) -> Array:
    return way / np.linalg.norm(way)


def _row(local: Array, axes: Array) -> Array:
    """The box round points that are given along (3, 3) `axes`."""
    half, line = np.maximum(np.ptp(local, axis=0) / 2, THINNEST_M), np.zeros(COLUMNS)
    line[CENTRE : CENTRE + 3] = (local.min(0) + local.max(0)) / 2 @ axes
    line[RADIUS], line[TO_BOX : TO_BOX + 9] = np.linalg.norm(half), (axes / half[:, None]).ravel()
    return line


def _envelope(shape: shapely.Geometry) -> tuple[Array, float]:
    """The (4, 2) corners and the area of the least rectangle round a shape."""
    if shape.area < 1e-9:
        return np.zeros((0, 2)), 0.0
    hull = shapely.get_coordinates(shape.convex_hull)
    sides = np.diff(hull, axis=0)
    x, z = (sides / np.linalg.norm(sides, axis=1, keepdims=True)).T
    frames = np.array([(x, z), (-z, x)]).transpose(2, 0, 1)
    turned = frames @ hull.T
    areas = np.ptp(turned, axis=2).prod(1)
    best = areas.argmin()
    (left, low), (right, high) = turned[best].min(1) - OVERLAP_M, turned[best].max(1) + OVERLAP_M
    corners = np.array([(left, low), (right, low), (right, high), (left, high)])
    return corners @ frames[best], float(areas[best])


def _rectangles(shape: shapely.Geometry, cuts: int) -> list[Array]:
    """(4, 2) rectangles that together cover a shape."""
    corners, area = _envelope(shape)
    if not area or not cuts or shape.area >= SNUG * area:
        return [corners] if area else []
    halves = min(_halvings(shape, corners), key=lambda pair: sum(_envelope(h)[1] for h in pair))
    return [rectangle for half in halves for rectangle in _rectangles(half, cuts - 1)]


def _halvings(shape: shapely.Geometry, rectangle: Array) -> list[Array]:
    """A shape cut along and across its rectangle: at the middle, and at its deepest notch."""
    points = shapely.get_coordinates(shape)
    notch = points[shapely.distance(shapely.points(points), shape.convex_hull.boundary).argmax()]
    sides = [_unit(rectangle[n] - rectangle[0]) for n in (1, 3)]
    notched = [*sides, _unit(sides[0] + sides[1]), _unit(sides[0] - sides[1])]
    cuts = [(rectangle.mean(0), way) for way in sides] + [(notch, way) for way in notched]
    reach_m, found = 2 * float(np.linalg.norm(rectangle[2] - rectangle[0])), []
    for through, (x, z) in cuts:
        along, across = reach_m * np.array([(x, z), (-z, x)])
        side = np.array([-along, along, along + across, across - along])
        found.append(
            shapely.intersection(shape, shapely.polygons([through + side, through - side]))
        )
    return found


def grouped(boxes: Array, slides: Array) -> Array:
    """The rows of `boxes`, each group of near ones after a sphere that holds them as they slide."""
    if len(boxes) <= UNGROUPED:
        return boxes
    centres = boxes[:, CENTRE : CENTRE + 3] + slides / 2
    radii = boxes[:, RADIUS] + np.linalg.norm(slides, axis=1) / 2

    def rows(members: Array) -> list[Array]:
        own = centres[members]
        if len(members) <= GROUP:
            inner = list(boxes[members])
        else:
            order = members[np.argsort(own[:, np.ptp(own, axis=0).argmax()], kind="stable")]
            inner = rows(order[: len(order) // 2]) + rows(order[len(order) // 2 :])
        sphere, middle = np.zeros(COLUMNS), (own.min(0) + own.max(0)) / 2
        sphere[CENTRE : CENTRE + 3], sphere[SPAN] = middle, len(inner)
        sphere[RADIUS] = (np.linalg.norm(own - middle, axis=1) + radii[members]).max() + THINNEST_M
        return [sphere, *inner]

    return np.array(rows(np.arange(len(boxes)))[1:])
