"""Which boxes touch which, without trying every pair."""

from collections.abc import Iterator

import numpy as np

from greylight.arrays import Array
from greylight.geometry.tree import Trees, build_trees

_BATCH = 1_024  # queries at once
_MOST_PAIRS = 2**19  # in hand at once; a batch that has more is halved


def overlaps(queries: Array, boxes: Array, margin: float) -> Iterator[tuple[Array, Array]]:
    """Batches of indices into (Q, 6) and (N, 6) boxes that come within `margin`, in order."""
    if not len(boxes):
        return
    tree = build_trees(boxes, np.array([len(boxes)]), 1)
    lows, highs = queries[:, :3] - margin, queries[:, 3:] + margin
    start, size = 0, _BATCH
    while start < len(queries):
        pairs = _descend(tree, lows, highs, np.arange(start, min(start + size, len(queries))))
        if pairs is None:
            size //= 2
        else:
            yield np.divmod(np.sort(pairs), len(boxes))
            start += size


def _descend(tree: Trees, lows: Array, highs: Array, query: Array) -> Array | None:
    """Each pair as one number. None if there are too many, and more than one query."""
    may_give_up, node, found = len(query) > 1, np.zeros(len(query), np.int64), []
    while len(query):
        if may_give_up and len(query) > _MOST_PAIRS:
            return None
        bounds = tree.bounds[node]
        near = ((lows[query] <= bounds[:, 3:]) & (highs[query] >= bounds[:, :3])).all(axis=1)
        query, (first, count) = query[near], tree.links[node[near]].T
        leaf = count > 0
        found.append(query[leaf] * len(tree.order) + tree.order[first[leaf]])
        query = np.concatenate([query[~leaf], query[~leaf]])
        node = np.concatenate([first[~leaf], first[~leaf] + 1])
    return np.concatenate(found)
