"""Sorts the small marks that stand free in a plan into pillars, bits of wall, and lettering."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy import ndimage

from greylight.arrays import Array
from greylight.level.making.tracing.ink import AROUND, Ink

_SMALL_PX = 110  # an eighth of the picture
_PILLAR_PX = (7, 70)
_CONVEX = 0.82  # the share of its hull that a pillar fills
_LEAST_WALL_PX = 40
_MOST_CROSSINGS = 2  # more make a word in joined writing
_FRAME_PX = 12
_MOST_MARKS = 5_000  # more is noise, or hatching: none of it is looked at closely


@dataclass(frozen=True)
class Pillar:
    centre: tuple[float, float]  # in pixels
    size: tuple[float, float]
    is_round: bool


def sort_islands(ink: Ink) -> tuple[Array, list[Pillar]]:
    """The walls without what is not wall, and the pillars."""
    labels, _ = ndimage.label(ink.walls, AROUND)
    boxes = ndimage.find_objects(labels)
    sides = np.array([(0, 0), *((x.stop - x.start, y.stop - y.start) for y, x in boxes)])
    is_large = sides.max(1) > _SMALL_PX
    is_wall, pillars = is_large.copy(), []
    is_wall[0 if ink.is_filled else _frame(labels, boxes)] = False
    looked_at = np.flatnonzero(~is_large & (sides.max(1) >= _PILLAR_PX[0]))
    for label in looked_at.tolist() if len(looked_at) <= _MOST_MARKS else ():
        (rows, columns), (width, height) = boxes[label - 1], sides[label].tolist()
        own, long, short = labels[rows, columns] == label, max(width, height), min(width, height)
        reach = long
        near = labels[
            max(0, rows.start - reach) : rows.stop + reach,
            max(0, columns.start - reach) : columns.stop + reach,
        ]
        others = np.unique(near[(near != label) & (near > 0)])
        is_alone = not (~is_large[others] & (3 * sides[others].max(1) > long)).any()  # no letter
        solid = ndimage.binary_fill_holes(own)
        stretch = 1.5 if own.sum() > 0.95 * solid.sum() else 1.1  # an O or a 0 is taller than that
        is_compact = _PILLAR_PX[0] <= short and long <= min(_PILLAR_PX[1], stretch * short)
        if is_alone and is_compact and _is_convex(solid):
            centre = ((columns.start + columns.stop) / 2, (rows.start + rows.stop) / 2)
            pillars.append(Pillar(centre, (width, height), solid.sum() < 0.86 * width * height))
        elif long >= _LEAST_WALL_PX and (long > 6 * short or _crossings(own) <= _MOST_CROSSINGS):
            is_loop = short >= _LEAST_WALL_PX and solid.sum() > 1.3 * own.sum()  # round some rock
            is_plain = own.sum() <= 1.3 * (width + height) * (ink.thickness + 1)
            is_wall[label] = is_loop or (is_plain and (is_alone or long > 4 * short))
    return is_wall[labels], pillars


def _frame(labels: Array, boxes: list[tuple[slice, slice]]) -> int:
    """The label of the border that is ruled round a sheet, or else 0."""
    if len(boxes) < 2:
        return 0
    spans = [(y.stop - y.start) * (x.stop - x.start) for y, x in boxes]
    inner, outer = np.argsort(spans, kind="stable")[-2:].tolist()
    own = labels[boxes[outer]] == outer + 1
    within = own[_FRAME_PX:-_FRAME_PX, _FRAME_PX:-_FRAME_PX]
    edges = (own[:_FRAME_PX], own[-_FRAME_PX:], own.T[:_FRAME_PX], own.T[-_FRAME_PX:])
    is_ruled = all(edge.any(0).all() for edge in edges) and 4 * within.sum() < own.sum()
    return outer + 1 if is_ruled and 4 * spans[inner] > spans[outer] else 0


def _is_convex(solid: Array) -> bool:
    hull = shapely.multipoints(np.argwhere(solid)).convex_hull
    return bool(solid.sum() >= _CONVEX * (hull.area + hull.length / 2 + 1))


def _crossings(mark: Array) -> float:
    """How many strokes a line along the mark usually meets."""
    rows = mark if mark.shape[1] >= mark.shape[0] else mark.T
    starts = rows[:, 1:] & ~rows[:, :-1]
    return float(np.median(starts.sum(1) + rows[:, 0]))
