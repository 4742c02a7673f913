"""An arena's floor, cut into small flat tiles, so that light can vary across a room."""

from dataclasses import dataclass

import numpy as np
import shapely

from greylight.arrays import Array
from greylight.level.building.plan import Cell
from greylight.level.doom.site import UNIT_M
from greylight.level.outlines import from_rings
from greylight.level.value import Entity, Level
from greylight.reference.freedoom.arena import RISE_M

TILE_M = 0.5
SNAP_M = UNIT_M / 8


@dataclass(frozen=True, eq=False)
class Tile:
    """Heights are in Doom's units, and the shape in metres of x and z."""

    shape: shapely.Polygon
    inside: tuple[float, float]
    floor: int
    ceiling: int  # with any door open
    sky: bool
    door: Entity | None


def tiles_of(level: Level, cells: list[Cell]) -> list[Tile]:
    cells = [cell for cell in cells if not cell.is_solid]
    areas = from_rings([cell.rings for cell in cells])
    whole = shapely.union_all(areas, grid_size=SNAP_M)
    things = {e.id: e for e in level.entities if e.kind in ("prop", "lamp", "door")}
    bodies = [(things[n.id], n.world_positions) for n in level.nodes if n.id in things]
    footprints = [shapely.MultiPoint(points[:, ::2]).convex_hull for _, points in bodies]
    doorways = [f for f, (e, _) in zip(footprints, bodies, strict=True) if e.kind == "door"]
    lines = [
        *shapely.boundary(areas),
        *shapely.intersection(shapely.boundary(footprints), whole.buffer(SNAP_M * 4)),
        _grid(whole)
        .intersection(whole.buffer(SNAP_M * 4))
        .difference(shapely.union_all(doorways).buffer(-SNAP_M * 4)),
    ]
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all(lines, grid_size=SNAP_M)]))
    insides = shapely.point_on_surface(faces)
    owners = dict(shapely.STRtree(areas).query(insides, "within").T.tolist())
    under: dict[int, list[int]] = {}
    for face, body in shapely.STRtree(footprints).query(insides, "within").T.tolist():
        under.setdefault(face, []).append(body)

    tiles = []
    for face, owner in owners.items():
        cell, door = cells[owner], None
        floor, ceiling = round(cell.floor / RISE_M), round(cell.room.ceiling / RISE_M)
        for entity, points in (bodies[body] for body in under.get(face, ())):
            low, high = (round(h / RISE_M) for h in (points[:, 1].min(), points[:, 1].max()))
            if entity.kind == "door":
                door = entity
            elif low <= floor:
                floor = max(floor, high)
            else:
                ceiling = min(ceiling, low)
        if floor < ceiling:
            inside = insides[face].x, insides[face].y
            tiles.append(Tile(faces[face], inside, floor, ceiling, cell.room.sky, door))
    return tiles


def _grid(area: shapely.Geometry) -> shapely.Geometry:
    west, north, east, south = area.bounds

    def marks(least: float, most: float) -> Array:
        return np.arange(np.floor(least / TILE_M), most / TILE_M) * TILE_M

    lines = [[(x, north), (x, south)] for x in marks(west, east)]
    return shapely.MultiLineString(lines + [[(west, z), (east, z)] for z in marks(north, south)])
