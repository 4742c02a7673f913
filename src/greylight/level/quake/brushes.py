"""From a brush's planes to the faces of the convex solid that they enclose."""

from dataclasses import dataclass
from math import floor
from typing import NamedTuple

import numpy as np

from greylight import limits
from greylight.arrays import Array, Vec3
from greylight.level.quake import polygons
from greylight.level.quake.contents import Contents, contents_of, is_drawn, liquid_of
from greylight.level.quake.polygons import ON_PLANE, Plane, Polygon
from greylight.level.quake.source import Block

_FAR = 4.0 * limits.MAX_MAP_UNITS  # a square this large covers a plane's part of the world
_ROUNDING = 1e-5  # units: what clipping so large a square may be out by, and more
_GRID = 8.0  # a corner within rounding of an eighth of a unit is put on it
_ALIKE_COSINE = 0.999  # two planes so nearly parallel may be one, written twice
_FEW_PLANES = 24  # with more, it pays to search for the ones that bound a face


class Face(NamedTuple):
    polygon: Polygon
    plane: Plane
    texture: str | None  # None is not drawn


@dataclass(frozen=True, eq=False, slots=True)
class Brush:
    faces: list[Face]
    contents: Contents
    low: Vec3
    high: Vec3
    liquid: str = ""
    owner: str = ""  # the name of its group or layer


def shaped(block: Block, owner: str = "") -> Brush | str:
    """The brush, or else what is wrong with it."""
    if any(abs(v) > _FAR for side in block.sides for point in side.points for v in point):
        return f"lies over {limits.MAX_MAP_UNITS:,} units from the origin"
    planes: list[Plane] = []
    textures: list[str | None] = []
    for side in block.sides:
        if plane := polygons.plane_through(*side.points):
            planes.append(plane)
            textures.append(side.texture if is_drawn(side) else None)
    table = np.array(planes) if len(planes) > _FEW_PLANES else None
    faces = []
    for index, plane in enumerate(planes):
        polygon = _face(index, planes) if table is None else _face_among_many(index, planes, table)
        if polygon:
            faces.append(Face([_snapped(point) for point in polygon], plane, textures[index]))
    if not faces:
        return "encloses nothing"
    corners = [point for face in faces for point in face.polygon]
    low, high = polygons.bounds(corners)
    if max(*high, -min(low)) > limits.MAX_MAP_UNITS:
        return f"is open on one side, or reaches over {limits.MAX_MAP_UNITS:,} units"
    if len(faces) < 4 or min(polygons.heights(corners, faces[0].plane)) > -2 * ON_PLANE:
        return "has no thickness"
    contents = contents_of(block.sides)
    if contents == "sky":
        faces = [face._replace(texture=None) for face in faces]
    liquid = liquid_of(block.sides) if contents == "liquid" else ""
    return Brush(faces, contents, low, high, liquid, owner)


def _face(index: int, planes: list[Plane]) -> Polygon:
    """What the other planes leave of one. Of two that are the same, the first has the face."""
    polygon = polygons.square_on(planes[index], _FAR)
    for other, plane in enumerate(planes):
        if other != index:
            polygon = polygons.split(polygon, polygons.heights(polygon, plane), _ROUNDING)[1]
            if not polygon:
                return []
    return [] if any(_repeats(polygon, planes[index], p) for p in planes[:index]) else polygon


def _face_among_many(index: int, planes: list[Plane], table: Array) -> Polygon:
    """As `_face`, cutting each time by the plane that one corner lies farthest outside."""
    polygon = polygons.square_on(planes[index], _FAR)
    a, b, c, d = table.T
    settled: set[Vec3] = set()
    while corner := next((point for point in polygon if point not in settled), None):
        above = corner[0] * a + corner[1] * b + corner[2] * c - d
        worst = int(above.argmax())
        settled.add(corner)
        if above[worst] > _ROUNDING:
            over = polygons.heights(polygon, planes[worst])
            polygon = polygons.split(polygon, over, _ROUNDING)[1]
    x, y, z, _ = planes[index]
    cosines = (x * a + y * b + z * c)[:index]
    alike = np.flatnonzero(cosines > _ALIKE_COSINE).tolist() if polygon else []
    return [] if any(_repeats(polygon, planes[index], planes[k]) for k in alike) else polygon


def _repeats(polygon: Polygon, own: Plane, other: Plane) -> bool:
    is_alike = own[0] * other[0] + own[1] * other[1] + own[2] * other[2] > _ALIKE_COSINE
    return is_alike and min(polygons.heights(polygon, other)) >= -_ROUNDING


def _snapped(point: Vec3) -> Vec3:
    x, y, z = (
        near if abs((near := floor(value * _GRID + 0.5) / _GRID) - value) < _ROUNDING else value
        for value in point
    )
    return x, y, z
