"""Traced regions as rooms in metres: apart from each other, and each walkable from end to end."""

import shapely
from scipy import ndimage

from greylight.level.making.layout import Outline
from greylight.level.making.site import outline_of
from greylight.level.making.tracing.doorways import BODY_M
from greylight.level.making.tracing.islands import Pillar
from greylight.level.making.tracing.regions import OUTSIDE, Regions
from greylight.level.making.tracing.straighten import shape_of, straightened
from greylight.level.outlines import PlanPoint, polygons_of

WALL_M = 0.2  # the thinnest
_GRID_M = 0.05
_PILLAR_CLEAR_M = 0.08  # from a wall or another pillar


def ragged_shapes(regions: Regions) -> dict[int, shapely.Polygon]:
    """By label, in pixels."""
    return {
        label: shape_of(regions.labels[box] == label, (box[1].start, box[0].start))
        for label, box in enumerate(ndimage.find_objects(regions.labels), start=1)
        if box is not None and label != OUTSIDE
    }


def block_shapes(
    ragged: list[shapely.Polygon], pillars: list[Pillar], tolerance: float
) -> list[shapely.Polygon]:
    """The pillars, and the walls that stand free inside rooms. In pixels."""
    holes = [shapely.Polygon(hole) for shape in ragged for hole in shape.interiors]
    blocks = [straightened(hole, min(tolerance, hole.area / hole.length)) for hole in holes]
    for pillar in pillars:
        (x, y), (u, v) = pillar.centre, (side / 2 for side in pillar.size)
        corners = [(1, 0.42), (0.42, 1)] if pillar.is_round else [(1, 1)]
        corners += [(-a, b) for a, b in corners[::-1]]
        corners += [(-a, -b) for a, b in corners]
        blocks.append(shapely.Polygon([(x + a * u, y + b * v) for a, b in corners]))
    return blocks


def on_grid(shape: shapely.Geometry) -> shapely.Polygon:
    """Its largest piece, with corners on the grid. It is empty if there is none."""
    parts = polygons_of(shapely.set_precision(shape, _GRID_M))
    if not parts:
        return shapely.Polygon()
    largest = shapely.Polygon(max(parts, key=lambda part: part.area).exterior)
    return shapely.Polygon(outline_of(shapely.set_precision(largest, 0).simplify(0.01)))


def walkable(shape: shapely.Polygon, before: list[shapely.Polygon]) -> shapely.Polygon:
    """The part that is a wall away from the rooms `before` it, and that a body can cross."""
    for other in before:
        if not other.is_empty and shape.dwithin(other, WALL_M / 2):
            shape = on_grid(shape.difference(other.buffer(WALL_M, join_style="mitre")))
    parts = polygons_of(shape.buffer(-BODY_M, join_style="mitre"))
    if len(parts) == 1:
        return shape
    largest = max(parts, key=lambda part: part.area, default=shapely.Polygon())
    return on_grid(shape.intersection(largest.buffer(BODY_M, join_style="mitre")))


def pillars_in(
    room: shapely.Polygon, blocks: list[shapely.Polygon], mouths: list[PlanPoint]
) -> tuple[Outline, ...]:
    """The blocks that stand in a room and leave its floor and doorways in one piece."""
    free, kept = room.buffer(-BODY_M, join_style="mitre"), list[shapely.Polygon]()
    doors = [shapely.Point(mouth) for mouth in mouths]
    for block in blocks:
        near = [room.exterior, *kept]
        if not room.contains(block) or shapely.dwithin(near, block, _PILLAR_CLEAR_M).any():
            continue
        parts = polygons_of(free.difference(block.buffer(BODY_M, join_style="mitre")))
        parts = [part for part in parts if part.area > 0.3]
        if len(parts) == 1 and shapely.dwithin(doors, parts[0], BODY_M + 0.15).all():
            free = parts[0]
            kept.append(block)
    return tuple(map(outline_of, kept))
