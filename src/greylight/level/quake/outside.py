"""Finds the outside of a sealed map, which no player can see.

Two faces that see each other border the same air. So rays join faces into spaces, and the space
from which a ray escapes is the void. A face that no ray joins to it is kept: a miss makes no hole.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from greylight.arrays import Array, Vec3
from greylight.geometry.batches import dots
from greylight.geometry.bvh import Bvh
from greylight.geometry.groups import groups
from greylight.level.quake import polygons
from greylight.level.quake.carving import Piece
from greylight.level.survey.probes import spread

_SEALING = ("solid", "sky")
_FACE_RAYS = 10  # over the whole sphere, each turned to the face's front
_ENTITY_RAYS = 64
_CLEARANCE = 2 * polygons.ON_PLANE


def without_outside(pieces: list[Piece], places: Sequence[Vec3]) -> tuple[list[Piece], int | None]:
    """The pieces less those that face the void, and None; or all, and a place that is in it."""
    hull = [piece for piece in pieces if piece.brush.contents in _SEALING]
    if not hull or not places:
        return pieces, None
    void = len(hull) + len(places)
    space = groups(void + 1, _sightings(hull, np.array(places))).tolist()
    homes = space[len(hull) : void]
    if space[void] in homes:
        return pieces, homes.index(space[void])
    if min(homes) >= len(hull):  # every place is inside a brush
        return pieces, None
    inside = [piece for piece, own in zip(hull, space, strict=False) if own != space[void]]
    return inside + [piece for piece in pieces if piece.brush.contents not in _SEALING], None


def _sightings(hull: list[Piece], places: Array) -> Iterator[tuple[Array, Array]]:
    """Links between pieces, then places, then the void, numbered in that order."""
    sizes = np.array([len(piece.polygon) for piece in hull])
    owner = np.repeat(np.arange(len(hull)), sizes - 2)
    first = (np.cumsum(sizes) - sizes)[owner]
    second = np.arange(len(owner)) + 2 * owner + 1
    corners = np.array([point for piece in hull for point in piece.polygon])
    bvh = Bvh(corners, np.stack([first, second, second + 1], axis=1))
    normals = np.array([piece.face.plane[:3] for piece in hull])
    middles = np.array([polygons.middle(piece.polygon) for piece in hull]) + normals * _CLEARANCE

    def links(start: int, origins: Array, ways: Array) -> tuple[Array, Array]:
        hit = bvh.cast(origins, ways).triangle
        seen = np.where(hit < 0, len(hull) + len(places), owner[hit])
        in_air = (hit < 0) | (dots(normals[owner[hit]], ways) < 0)
        return start + np.flatnonzero(in_air), seen[in_air]

    for way in spread(_FACE_RAYS):
        yield links(0, middles, np.where(dots(normals, way)[:, None] < 0, -way, way))
    for way in spread(_ENTITY_RAYS):
        yield links(len(hull), places, way)
