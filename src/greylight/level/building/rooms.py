"""Floors, walls and ceilings for a plan of cells.

Every face is wound towards the air that it bounds. Faces that meet share whole edges, never part
of one, so a rasteriser or a ray finds no crack between them.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import shapely

from greylight.arrays import Vec3
from greylight.level.building.plan import Cell, Room
from greylight.level.outlines import PlanPoint, edges_of, from_rings
from greylight.level.value import Mesh, Node

Triangle = tuple[Vec3, Vec3, Vec3]


def room_nodes(cells: list[Cell], first_id: int) -> list[Node]:
    """Up to three nodes a room: its floor (with a stair's risers), its walls and its ceiling."""
    faces: dict[tuple[Room, str], list[Triangle]] = defaultdict(list)
    owners = {edge: cell for cell in cells for ring in cell.rings for edge in edges_of(ring)}
    walls = [
        (a, b, *span)
        for (a, b), cell in owners.items()
        for span in _walls(cell, owners.get((b, a)))
    ]
    heights: dict[PlanPoint, set[float]] = defaultdict(set)
    for a, b, low, high, _, _ in walls:
        heights[a] |= {low, high}
        heights[b] |= {low, high}
    for (a, _), cell in owners.items():
        if not cell.is_solid:
            heights[a] |= {cell.floor} if cell.room.sky else {cell.floor, cell.room.ceiling}
    for a, b, low, high, room, part in walls:
        left, right = (
            [(x, y, z) for y in sorted(heights[x, z]) if low <= y <= high] for x, z in (a, b)
        )
        faces[room, part] += _strip(left, right)
    for cell, corners in zip(cells, _triangulated(cells), strict=True):
        for height, is_up, part in _flats(cell):
            face = faces[_whose(cell.room, part), part]
            for triangle in corners:
                p, q, r = [(x, height, z) for x, z in triangle]
                face.append((p, r, q) if is_up else (p, q, r))

    order = sorted(faces, key=lambda face: (face[0].index, face[1]))
    return [_node(*face, faces[face], node_id) for node_id, face in enumerate(order, first_id)]


def _walls(cell: Cell, beyond: Cell | None) -> Iterator[tuple[float, float, Room, str]]:
    """What is seen from `cell` along an edge: (low, high, whose surface, which part) for each."""
    room, floor, ceiling = cell.room, cell.floor, cell.room.ceiling
    if cell.is_solid:
        return
    if beyond is None:
        yield floor, ceiling, room.lineage[-1], "wall"
        return
    # A platform, pillar or beam brings its own sides. Any other wall belongs to the outermost
    # room whose outline it stands on, so that it carries on above doorways and platforms.
    other = beyond.room
    own = next((r for r in reversed(room.lineage) if r not in other.lineage), room)
    base = None if other in room.lineage else other.parent
    if beyond.is_solid:
        yield floor, ceiling, other if base else own, "wall"
        return
    is_open_air = room.sky and other.sky
    if beyond.floor > floor:
        top = beyond.floor if is_open_air else min(beyond.floor, ceiling)
        if other.is_stairs:
            yield floor, top, other, "floor"
        else:
            yield floor, top, other if base and other.floor > base.floor else own, "wall"
    if other.ceiling < ceiling and not is_open_air:
        is_beam = base and other.ceiling < base.ceiling
        yield max(other.ceiling, floor), ceiling, other if is_beam else own, "wall"


def _whose(room: Room, part: str) -> Room:
    """The floor under a beam, or the ceiling over a platform, is that of the room around it."""
    while (
        part != "wall"
        and (around := room.parent)
        and not (part == "floor" and (room.is_stairs or around.is_stairs))
        and getattr(room, part) == getattr(around, part)
        and room.finishes[part] is around.finishes[part]
    ):
        room = around
    return room


def _flats(cell: Cell) -> Iterator[tuple[float, bool, str]]:
    """A cell's level faces: (height, whether it faces up, which part) for each."""
    room, around = cell.room, cell.room.parent
    if not cell.is_solid:
        yield cell.floor, True, "floor"
        if not room.sky:
            yield room.ceiling, False, "ceiling"
    # A pillar or canopy in a yard rises as high as the yard's walls, and needs a lid there.
    if (
        around
        and around.sky
        and (cell.is_solid or (not room.sky and room.ceiling < around.ceiling))
    ):
        yield around.ceiling, True, "wall"


def _strip(left: list[Vec3], right: list[Vec3]) -> list[Triangle]:
    """The wall between two columns of points, each from the bottom up."""
    triangles = [(left[0], lower, upper) for lower, upper in pairwise(right)]
    return triangles + [(lower, right[-1], upper) for lower, upper in pairwise(left)]


def _triangulated(cells: list[Cell]) -> list[list[list[PlanPoint]]]:
    """For each, counter-clockwise triangles that use every corner, even one on a straight edge."""
    shapes = np.array(from_rings([cell.rings for cell in cells]), object)
    pieces = shapely.orient_polygons(shapely.constrained_delaunay_triangles(shapes))
    flat, owners = shapely.get_coordinates(pieces, return_index=True)
    triangles: list[list[list[PlanPoint]]] = [[] for _ in cells]
    for owner, corners in zip(owners[::4].tolist(), flat.reshape(-1, 8).tolist(), strict=True):
        points = list(zip(corners[0:6:2], corners[1:6:2], strict=True))
        first = points.index(min(points))
        triangles[owner].append(points[first:] + points[:first])
    return [sorted(own) for own in triangles]


def _node(room: Room, part: str, triangles: list[Triangle], node_id: int) -> Node:
    index: dict[Vec3, int] = {}
    corners = [index.setdefault(point, len(index)) for face in triangles for point in face]
    finish = room.finishes[part]
    positions = np.array(list(index), np.float64)
    mesh = Mesh(positions, np.array(corners, np.int32).reshape(-1, 3), finish.material)
    usual = "stair" if room.is_stairs and part == "floor" else part
    return Node(
        f"room:{room.name}/{part}", node_id, mesh, surface_class=finish.surface_class or usual
    )
