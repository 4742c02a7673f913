"""The rooms and corridors of a plan, as pixels, and where they open into each other."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from greylight.arrays import Array
from greylight.level.making.tracing.basins import basins
from greylight.level.making.tracing.ink import AROUND, opened

OUTSIDE = 1  # its label; walls are 0

_LEAST_ROOM_PX = 11  # from its middle to its walls
_LEAST_DOOR_PX = 8  # a narrower gap is a break in the stroke
_CRACK = 0.4  # and so is one under this share of the usual doorway
_CORRIDOR_FROM = 1.2  # a neck this many times as long as it is wide is no doorway
_JUNCTION = 1.55  # a place no more than this many times as wide as its necks is where they cross


@dataclass(frozen=True)
class Opening:
    sides: tuple[int, int]  # labels, the lower first
    at: tuple[float, float]  # x, y in pixels
    width: float


@dataclass(frozen=True)
class Regions:
    labels: Array  # (H, W), without the doorways
    corridors: frozenset[int]
    openings: tuple[Opening, ...]


def find_regions(walls: Array, has_outside: bool, most: int) -> Regions | None:
    """None if there are far more than `most`."""
    free = ~walls
    free[[0, -1]] = free[:, [0, -1]] = False
    clearance = (
        ndimage.distance_transform_edt(~walls if has_outside and walls.any() else free) * free
    )
    labels = basins(clearance)
    peaks = np.zeros(labels.max() + 1)
    np.maximum.at(peaks, labels.ravel(), clearance.ravel())
    kept = np.flatnonzero(peaks >= _LEAST_ROOM_PX)
    if len(kept) > 4 * most:
        return None
    number = np.zeros(len(peaks), np.int32)
    number[kept] = np.arange(len(kept)) + OUTSIDE + 1
    if has_outside:
        edge = np.concatenate([labels[1], labels[-2], labels[:, 1], labels[:, -2]])
        number[edge[edge > 0]] = OUTSIDE
    labels = number[labels]

    necks = _openings(labels)
    bodies, corridors = _bodies(labels, necks), set[int]()
    _add_leftovers(labels, bodies, corridors, clearance)
    _split_rings(labels, bodies, corridors)
    return Regions(bodies, frozenset(corridors), tuple(_openings(labels)))


def _openings(labels: Array) -> list[Opening]:
    """Each stretch along which two labels meet."""
    across = np.zeros_like(labels)
    for here, there in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        for one, other in ((here, there), (there, here)):
            meets = (labels[one] > 0) & (labels[other] > labels[one])
            across[one][meets] = labels[other][meets]
    stretches, _ = ndimage.label(across, AROUND)
    found = []
    for number, (rows, columns) in enumerate(ndimage.find_objects(stretches), start=1):
        ys, xs = np.nonzero(stretches[rows, columns] == number)
        ys, xs = ys + rows.start, xs + columns.start
        pairs = labels[ys, xs].astype(np.int64) * 2**20 + across[ys, xs]
        for pair in np.unique(pairs).tolist():
            x, y = xs[pairs == pair], ys[pairs == pair]
            width = float(np.sqrt(np.ptp(x) * np.ptp(x) + np.ptp(y) * np.ptp(y))) + 1
            middle = (float(x.min() + x.max()) / 2 + 0.5, float(y.min() + y.max()) / 2 + 0.5)
            if width >= _LEAST_DOOR_PX:
                found.append(Opening((pair >> 20, pair % 2**20), middle, width))
    usual = float(np.median([opening.width for opening in found])) if found else 0.0
    return [opening for opening in found if opening.width >= _CRACK * usual]


def _bodies(labels: Array, necks: list[Opening]) -> Array:
    """Each basin without its necks: what a square or a disc too large for them can cover."""
    bodies = np.where(labels == OUTSIDE, labels, 0)
    for label, box in enumerate(ndimage.find_objects(labels), start=1):
        if box is None or label == OUTSIDE:
            continue
        own = np.pad(labels[box] == label, 1)
        widths = [neck.width for neck in necks if label in neck.sides]
        depth = ndimage.distance_transform_edt(own)
        neck, peak = max(widths, default=0.0), float(depth.max())
        if len(widths) > 2 and 2 * peak < _JUNCTION * min(widths):
            continue
        if widths:
            side = round(min(1.15 * neck + 2, 1.4 * peak))
            radius = min(1.25 * neck, 0.9 * peak)
            square = opened(own, side)
            disc = own & (ndimage.distance_transform_edt(depth < radius) <= radius)
            # A disc bulges into doorways, so it is used only where it finds much more.
            is_round = (disc & ~square).sum() > 0.25 * neck * neck * len(widths)
            own = square | disc if is_round else square
        parts, count = ndimage.label(own)
        if count:
            largest = 1 + np.argmax(np.bincount(parts.ravel())[1:])
            bodies[box][(parts == largest)[1:-1, 1:-1]] = label
    return bodies


def _add_leftovers(labels: Array, bodies: Array, corridors: set[int], clearance: Array) -> None:
    """What lies by one room is its corner or alcove. What joins two is a doorway or a corridor."""
    parts, _ = ndimage.label((labels > 0) & (bodies == 0))
    spare = int(labels.max()) + 1
    for number, (rows, columns) in enumerate(ndimage.find_objects(parts), start=1):
        box = np.s_[rows.start - 1 : rows.stop + 1, columns.start - 1 : columns.stop + 1]
        own = parts[box] == number
        beside = np.unique(bodies[box][ndimage.binary_dilation(own)])
        beside = beside[beside > 0].tolist()
        width = 2 * float(clearance[box][own].max())
        if len(beside) == 1 and beside != [OUTSIDE]:
            bodies[box][own] = labels[box][own] = beside[0]
        elif len(beside) > 1 and width >= _LEAST_DOOR_PX:
            core = opened(own, max(_LEAST_DOOR_PX, round(width / 2)))
            if core.sum() > _CORRIDOR_FROM * width * width:
                bodies[box][own] = labels[box][own] = spare
                corridors.add(spare)
                spare += 1


def _split_rings(labels: Array, bodies: Array, corridors: set[int]) -> None:
    """A region that runs right round another is cut in two: an outline cannot have a hole."""
    spare = int(labels.max()) + 1
    for label, box in enumerate(ndimage.find_objects(bodies), start=1):
        if box is None or label == OUTSIDE:
            continue
        own = bodies[box] == label
        held = np.nonzero(ndimage.binary_fill_holes(own) & ~own & (bodies[box] > 0))[1]
        if len(held):
            cut = box[1].start + int(held.min() + (held.max() - held.min()) // 5)
            for image in (labels, bodies):
                image[:, :cut][image[:, :cut] == label] = spare
            corridors |= {label, spare}
            spare += 1
