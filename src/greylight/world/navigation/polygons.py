"""Joins level squares of one sort into rectangles, and their steps into portals."""

from typing import NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.world.navigation.flood import FROM, HIGH, LOW, TO, WAY

_BLOCK = 16  # cells. Nothing is joined across these lines, as long strips make for crooked paths


class Joined(NamedTuple):
    rectangles: Array  # (P, 4) cells: lowest x and z, then one past the highest
    portals: Array  # (L, 5), with the columns of a flood's steps
    owner: Array  # (N,) the rectangle that each square became part of


def joined(rectangles: Array, sorts: Array, steps: Array) -> Joined:
    """Two join if they are of one of (N,) `sorts`, and a whole side of each opens on the other."""
    owner, portals = np.arange(len(rectangles)), _united(steps.astype(np.int64))
    for axis in (0, 1, 0, 1):
        head = _heads(rectangles, sorts, portals, axis)
        is_head = head == np.arange(len(head))
        number = (np.cumsum(is_head) - 1)[head]
        grown = rectangles[is_head]
        np.maximum.at(grown[:, axis + 2], number, rectangles[:, axis + 2])
        rectangles, sorts, owner = grown, sorts[is_head], number[owner]
        portals[:, FROM], portals[:, TO] = number[portals[:, FROM]], number[portals[:, TO]]
        portals = _united(portals[portals[:, FROM] != portals[:, TO]])
    return Joined(rectangles, portals, owner)


def _heads(rectangles: Array, sorts: Array, portals: Array, axis: int) -> Array:
    """(N,): the first of the row along an axis that each rectangle belongs to."""
    count, across = len(rectangles), [1 - axis, 3 - axis]
    one, other, span = portals[:, FROM], portals[:, TO], portals[:, [LOW, HIGH]]
    is_whole = ((rectangles[one][:, across] == span) & (rectangles[other][:, across] == span)).all(
        1
    )
    is_whole &= sorts[one] == sorts[other]
    ahead, behind = np.full(count, -1), np.full(count, -1)
    for table, way in ((ahead, axis), (behind, axis + 2)):
        chosen = is_whole & (portals[:, WAY] == way)
        table[one[chosen]] = other[chosen]
    own, start = np.arange(count), rectangles[:, axis]
    joins = (behind >= 0) & (ahead[behind] == own) & (rectangles[behind, axis + 2] == start)
    head = np.where(joins & (start % _BLOCK != 0), behind, own)
    while (head[head] != head).any():
        head = head[head]
    return head


def _united(portals: Array) -> Array:
    """Sorted by where they lead from, with those that continue each other made one."""
    source, target, way, low, _ = portals.T
    key = (((source << 20 | target) << 2 | way) << 21) + low + 2**20  # cells are within a million
    portals = portals[key.argsort(kind="stable")]
    goes_on = np.zeros(len(portals), bool)
    goes_on[1:] = (portals[1:, :LOW] == portals[:-1, :LOW]).all(axis=1)
    goes_on[1:] &= portals[1:, LOW] == portals[:-1, HIGH]
    united = portals[~goes_on]
    united[:, HIGH] = portals[~np.roll(goes_on, -1), HIGH]
    return united
