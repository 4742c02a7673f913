"""Cuts away the parts of faces that other brushes bury, so that none overlap or flicker."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from greylight import limits
from greylight.geometry.vectors import dot
from greylight.level.importing.builder import LevelBuilder
from greylight.level.quake import polygons
from greylight.level.quake.brushes import Brush, Face
from greylight.level.quake.contents import Contents
from greylight.level.quake.overlaps import overlaps
from greylight.level.quake.polygons import ON_PLANE, Polygon

_BURIED_BY: dict[Contents, tuple[Contents, ...]] = {
    "solid": ("solid", "sky"),
    "sky": ("solid", "sky"),
    "clear": ("solid", "sky", "clear"),
    "clip": ("solid", "sky", "clip"),
    "liquid": ("solid", "sky", "liquid"),
    "mist": ("solid", "sky", "mist"),
}
_FEW_CUTTERS = 12  # a face under more is halved first, or each piece would meet them all
_LEAST_HALVED = 32.0  # units across


class Piece(NamedTuple):
    """What is left in the open of a face, or a part of that."""

    polygon: Polygon
    face: Face
    brush: Brush


class Carver:
    """Keeps count of its work, which brushes that all cross each other would square."""

    def __init__(self, builder: LevelBuilder) -> None:
        self._builder = builder
        self._contacts = self._pieces = 0

    def carve(self, brushes: Sequence[Brush]) -> list[Piece]:
        brushes = [brush for brush in brushes if brush.contents != "nothing"]
        faces = [(face, own) for own, brush in enumerate(brushes) for face in brush.faces]
        pieces = []
        for (face, own), near in zip(faces, self._neighbours(faces, brushes), strict=True):
            buriers = _BURIED_BY[brushes[own].contents]
            cutters = [
                (brushes[other], other > own)
                for other in near
                if other != own and brushes[other].contents in buriers
            ]
            left = self._uncovered(Piece(face.polygon, face, brushes[own]), cutters)
            pieces += left
            self._pieces += len(left)
            self._builder.check_limit(self._pieces, limits.MAX_MAP_PIECES, "pieces of faces")
        return pieces

    def _neighbours(
        self, faces: Sequence[tuple[Face, int]], brushes: Sequence[Brush]
    ) -> Iterator[list[int]]:
        """For each face, the brushes whose boxes meet more than an edge of its box."""
        own = np.array([polygons.bounds(face.polygon) for face, _ in faces]).reshape(-1, 6)
        boxes = np.array([(*brush.low, *brush.high) for brush in brushes])
        for face, brush in overlaps(own, boxes, ON_PLANE):
            self._spend(len(face) // 8)
            low = np.maximum(own[face, :3], boxes[brush, :3])
            high = np.minimum(own[face, 3:], boxes[brush, 3:])
            broad = (high - low > ON_PLANE).sum(axis=1) >= 2
            starts = np.flatnonzero(np.diff(face)) + 1  # each face meets its own brush, at least
            for near, keep in zip(np.split(brush, starts), np.split(broad, starts), strict=True):
                yield near[keep].tolist()

    def _uncovered(self, whole: Piece, cutters: list[tuple[Brush, bool]]) -> list[Piece]:
        if len(cutters) > _FEW_CUTTERS and (halves := _halves(whole, cutters)):
            self._spend(len(cutters))
            return [piece for half, near in halves for piece in self._uncovered(half, near)]
        pieces = [whole]
        for cutter, is_later in cutters:
            self._spend(len(pieces))
            pieces = [part for piece in pieces for part in _outside(piece, cutter, is_later)]
        return pieces

    def _spend(self, contacts: int) -> None:
        self._contacts += contacts
        if self._contacts > limits.MAX_MAP_CONTACTS:
            cause = f"its brushes cut each other's faces over {limits.MAX_MAP_CONTACTS:,} times"
            raise self._builder.error("", cause, "Remove doubled brushes, or split the map.")


def _halves(
    whole: Piece, cutters: list[tuple[Brush, bool]]
) -> list[tuple[Piece, list[tuple[Brush, bool]]]]:
    """Two parts, each with the cutters that reach it; none if no cut would part them."""
    low, high = polygons.bounds(whole.polygon)
    for axis in sorted(range(3), key=lambda k: low[k] - high[k]):
        edges = [edge for brush, _ in cutters for edge in (brush.low[axis], brush.high[axis])]
        edges = sorted(edge for edge in edges if low[axis] + 1 < edge < high[axis] - 1)
        if not edges or high[axis] - low[axis] < _LEAST_HALVED:
            continue
        at = edges[len(edges) // 2]
        beyond = [cutter for cutter in cutters if cutter[0].high[axis] > at]
        before = [cutter for cutter in cutters if cutter[0].low[axis] < at]
        if 8 * max(len(beyond), len(before)) <= 7 * len(cutters):
            front, back = polygons.split(whole.polygon, [p[axis] - at for p in whole.polygon])
            return [(whole._replace(polygon=front), beyond), (whole._replace(polygon=back), before)]
    return []


def _outside(piece: Piece, cutter: Brush, is_later: bool) -> list[Piece]:
    """The parts of a piece that a brush leaves in the open."""
    polygon, face, brush = piece
    crossing = []
    for other in cutter.faces:
        above = polygons.heights(polygon, other.plane)
        if max(above) > ON_PLANE:
            if min(above) >= -ON_PLANE:
                return [piece]
            crossing.append(other.plane)
        elif min(above) >= -ON_PLANE:
            is_alike = dot(face.plane[:3], other.plane[:3]) > 0
            if is_alike and _prevails(face, brush, other, cutter, is_later):
                return [piece]
    parts = []
    for plane in crossing:
        front, polygon = polygons.split(polygon, polygons.heights(polygon, plane))
        if not polygon:
            return [piece]
        if front:
            parts.append(Piece(front, face, brush))
    return parts


def _prevails(face: Face, brush: Brush, other: Face, cutter: Brush, is_later: bool) -> bool:
    """Of two faces in one place, the drawn one stays, and else the later, as in Quake."""
    if brush.contents not in _BURIED_BY[cutter.contents]:
        return other.texture is None and face.texture is not None
    return (face.texture is not None, not is_later) > (other.texture is not None, is_later)
