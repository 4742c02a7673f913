"""Where to put the lamps of a `_surface` light, which makes every face of one texture shine."""

from collections.abc import Sequence
from math import floor, sqrt

import numpy as np

from greylight.arrays import Vec3
from greylight.geometry.bvh import Bvh
from greylight.geometry.groups import groups
from greylight.geometry.vectors import ZERO, along, length, sub
from greylight.level.quake import polygons
from greylight.level.quake.carving import Piece
from greylight.level.quake.overlaps import overlaps
from greylight.level.quake.site import Site

_COPY_AREA = 128.0 * 128.0  # the compiler copies the light once for so many square units
_WIDEST_UNITS = 2048.0  # of the faces that one lamp stands for
_STANDOFF = 0.25  # of their width: from there a point lights the room much as they would


def glowing_places(pieces: Sequence[Piece], opaque: Bvh, site: Site) -> list[tuple[Vec3, float]]:
    """A place before each stretch of touching brushes, and how many copies it stands for."""
    brushes = list(dict.fromkeys(piece.brush for piece in pieces))
    boxes = np.array([(*brush.low, *brush.high) for brush in brushes]).reshape(-1, 6)
    firsts = groups(len(brushes), overlaps(boxes, boxes, 1.0)).tolist()
    lows, first_of = boxes[:, :3].copy(), dict(zip(brushes, firsts, strict=True))
    np.minimum.at(lows, np.array(firsts, int), boxes[:, :3])
    stretches: dict[tuple[int, ...], list[Piece]] = {}
    for piece in pieces:
        first = first_of[piece.brush]
        cell = (floor(v / _WIDEST_UNITS) for v in polygons.middle(piece.polygon) - lows[first])
        stretches.setdefault((first, *cell), []).append(piece)
    return sorted(_place(stretch, opaque, site) for stretch in stretches.values())


def _place(stretch: list[Piece], opaque: Bvh, site: Site) -> tuple[Vec3, float]:
    middles = [polygons.middle(piece.polygon) for piece in stretch]
    total, centre = 0.0, ZERO
    for piece, middle in zip(stretch, middles, strict=True):
        area = polygons.area(piece.polygon)
        total += area
        centre = along(centre, sub(middle, centre), area / (total or 1.0))
    nearest = min(range(len(stretch)), key=lambda k: length(sub(middles[k], centre)))
    normal = stretch[nearest].face.plane[:3]
    start = along(middles[nearest], normal, 1.0)
    room = float(opaque.cast(site.metres(start), site.metres(normal)).distance[0]) / site.unit_m
    return along(start, normal, min(_STANDOFF * sqrt(total), room / 2)), max(total / _COPY_AREA, 1)
