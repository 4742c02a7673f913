"""Which things hang together."""

from collections.abc import Iterable

import numpy as np

from greylight.arrays import Array


def groups(count: int, links: Iterable[tuple[Array, Array]]) -> Array:
    """(count,): for each item, the first that links join it to. They come in batches of pairs."""
    root = np.arange(count)
    for ones, others in links:
        while ((a := root[ones]) != (b := root[others])).any():
            np.minimum.at(root, np.maximum(a, b), np.minimum(a, b))
            while (root[root] != root).any():
                root = root[root]
    return root
