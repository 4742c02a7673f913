"""Which boxes touch which, and what hangs together, without trying every pair."""

from collections.abc import Iterable, Iterator

import numpy as np

from greylight.arrays import Array
from greylight.geometry.tree import build_trees

_BATCH = 256  # queries at once: even if each touches every box, that fits in memory


def overlaps(queries: Array, boxes: Array, margin: float) -> Iterator[tuple[Array, Array]]:
    """Batches of indices into (Q, 6) and (N, 6) boxes that come within `margin`, in order."""
    if not len(boxes):
        return
    tree = build_trees(boxes, np.array([len(boxes)]), 1)
    lows, highs = queries[:, :3] - margin, queries[:, 3:] + margin
    for start in range(0, len(queries), _BATCH):
        query = np.arange(start, min(start + _BATCH, len(queries)))
        node = np.zeros(len(query), np.int64)
        found = []
        while len(query):
            bounds = tree.bounds[node]
            near = ((lows[query] <= bounds[:, 3:]) & (highs[query] >= bounds[:, :3])).all(axis=1)
            query, (first, count) = query[near], tree.links[node[near]].T
            leaf = count > 0
            found.append(query[leaf] * len(boxes) + tree.order[first[leaf]])
            query = np.concatenate([query[~leaf], query[~leaf]])
            node = np.concatenate([first[~leaf], first[~leaf] + 1])
        yield np.divmod(np.sort(np.concatenate(found)), len(boxes))


def groups(count: int, links: Iterable[tuple[Array, Array]]) -> list[int]:
    """For each of `count` items, the first item that links join it to."""
    parent = list(range(count))

    def root(item: int) -> int:
        while parent[item] != item:
            parent[item] = parent[parent[item]]
            item = parent[item]
        return item

    for ones, others in links:
        for one, other in zip(ones.tolist(), others.tolist(), strict=True):
            a, b = root(one), root(other)
            parent[max(a, b)] = min(a, b)
    return [root(item) for item in range(count)]
