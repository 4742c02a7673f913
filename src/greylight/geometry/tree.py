"""Building bounding volume hierarchies over boxes, by the binned surface area heuristic."""

from math import inf
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.geometry.jit import helper, long_kernel

_BINS = 12  # more gives slower builds and no faster rays
_HEURISTIC_DEPTH = 32  # deeper nodes are halved by count, which bounds the depth on any input
STACK_SIZE = 2 * _HEURISTIC_DEPTH + 2  # enough to walk a tree of 2**32 items


class Trees(NamedTuple):
    """One tree for each run of items. Node `i` is the root for run `i`."""

    bounds: Array  # (M, 6) float64: the low corner, then the high one
    links: Array  # (M, 2) int32: a leaf's (first in `order`, count), else (first child of two, 0)
    order: Array  # (N,) int32 item numbers, leaf by leaf


def build_trees(boxes: Array, counts: Array, leaf_size: int) -> Trees:
    """Trees over (N, 6) `boxes`, taken in runs of `counts`, none of them zero."""
    bounds = np.empty((2 * len(boxes), 6))
    links = np.empty((2 * len(boxes), 2), np.int32)
    links[: len(counts), 0] = np.cumsum(counts) - counts
    links[: len(counts), 1] = counts
    order = np.arange(len(boxes), dtype=np.int32)
    depths = np.zeros(len(links), np.int32)
    boxes = np.array(boxes, np.float64, order="C")
    bins = np.empty((_BINS, 8))
    used = _split_nodes(boxes, order, bounds, links, depths, bins, len(counts), leaf_size)
    return Trees(bounds[:used].copy(), links[:used].copy(), order)


@long_kernel
def _split_nodes(
    boxes: Array,
    order: Array,
    bounds: Array,
    links: Array,
    depths: Array,
    bins: Array,
    used: int,
    leaf_size: int,
) -> int:
    """Bound each node in turn and split it if it is too full. Returns the number of nodes."""
    node = -1
    while node + 1 < used:
        node += 1
        first, end = int(links[node, 0]), int(links[node, 0] + links[node, 1])
        axis, start, spread = 0, 0.0, 0.0  # where the centres, doubled, lie widest apart
        for k in range(3):
            low, high, least, most = inf, -inf, inf, -inf
            for item in range(first, end):
                low, high = min(low, boxes[item, k]), max(high, boxes[item, k + 3])
                centre = boxes[item, k] + boxes[item, k + 3]
                least, most = min(least, centre), max(most, centre)
            bounds[node, k], bounds[node, k + 3] = low, high
            if most - least > spread:
                axis, start, spread = k, least, most - least
        if end - first <= leaf_size:
            continue
        middle = first
        if spread > 0.0 and depths[node] < _HEURISTIC_DEPTH:
            cut = _cheapest_cut(boxes, bins, first, end, axis, start, spread)
            for item in range(first, end):
                if boxes[item, axis] + boxes[item, axis + 3] < cut:
                    order[item], order[middle] = order[middle], order[item]
                    for k in range(6):
                        boxes[item, k], boxes[middle, k] = boxes[middle, k], boxes[item, k]
                    middle += 1
        if middle == first or middle == end:  # noqa: SIM109  (a tuple test compiles slowly)
            middle = (first + end) // 2
        links[node, 0], links[node, 1] = used, 0
        links[used, 0], links[used, 1] = first, middle - first
        links[used + 1, 0], links[used + 1, 1] = middle, end - middle
        depths[used] = depths[used + 1] = depths[node] + 1
        used += 2
    return used


@helper
def _cheapest_cut(
    boxes: Array, bins: Array, first: int, end: int, axis: int, start: float, spread: float
) -> float:
    """The doubled coordinate that parts the boxes with the least area times count.

    A row of `bins` is scratch space for a box, a count, and the cost of all the bins before it.
    """
    for slot in range(_BINS):
        for k in range(8):
            bins[slot, k] = inf if k < 3 else -inf if k < 6 else 0.0
    for item in range(first, end):
        share = (boxes[item, axis] + boxes[item, axis + 3] - start) / spread
        slot = int(share * (_BINS - 0.001))
        bins[slot, 6] += 1.0
        for k in range(3):
            bins[slot, k] = min(bins[slot, k], boxes[item, k])
            bins[slot, k + 3] = max(bins[slot, k + 3], boxes[item, k + 3])
    best, least = 1, inf
    for backward in range(2):
        x0, y0, z0, x1, y1, z1, count = inf, inf, inf, -inf, -inf, -inf, 0.0
        for step in range(_BINS - 1):
            slot = _BINS - 1 - step if backward else step
            x0, y0, z0 = min(x0, bins[slot, 0]), min(y0, bins[slot, 1]), min(z0, bins[slot, 2])
            x1, y1, z1 = max(x1, bins[slot, 3]), max(y1, bins[slot, 4]), max(z1, bins[slot, 5])
            count += bins[slot, 6]
            cost = count * ((x1 - x0) * (y1 - y0 + z1 - z0) + (y1 - y0) * (z1 - z0))
            if not backward:
                bins[slot + 1, 7] = cost
            elif cost + bins[slot, 7] < least:
                best, least = slot, cost + bins[slot, 7]
    return start + spread * best / (_BINS - 0.001)
