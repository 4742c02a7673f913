"""Running a network over a picture of any size, in tiles that fade into each other."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from greylight.arrays import Array

Pair = tuple[int, int]  # down, then across


def _starts(length: int, tile: int, overlap: int, multiple: int) -> list[int]:
    """On the network's own grid, so that its strides meet every tile as they would the whole."""
    step = max((tile - overlap) // multiple, 1) * multiple
    return [*range(0, length - tile, step), length - tile]


def _fade(tile: int, overlap: int, is_first: bool, is_last: bool) -> Array:
    """A tile's weights. The outer quarter of an overlap, which saw the padding, has almost none."""
    inside = np.arange(tile, dtype=np.float32) + 0.5
    inside = np.minimum(inside + tile * is_first, inside[::-1] + tile * is_last)
    share = np.clip(2 * inside / max(overlap, 1) - 0.5, 0, 1)
    return share * share * (3 - 2 * share) + np.float32(1e-6)


def tiled(
    run: Callable[[Sequence[Array]], Array], pictures: Sequence[Array], tile: Pair, overlap: int,
    scale: int, multiple: int = 1,
) -> Array:  # fmt: skip
    """`run` takes a tile of each (H, W, C) picture, and gives floats at `scale` times that size.

    Its tiles are always of the size `tile`: what they need past the picture's edge is mirrored.
    """
    size = pictures[0].shape[:2]
    padded = [n + max(side - n, (side - n) % multiple) for n, side in zip(size, tile, strict=True)]
    margins = [(0, padded[0] - size[0]), (0, padded[1] - size[1]), (0, 0)]
    pictures = [np.pad(picture, margins, "symmetric") for picture in pictures]
    wanted = np.s_[: size[0] * scale, : size[1] * scale]
    if tuple(padded) == tile:
        return run(pictures)[wanted]

    def along(axis: int) -> list[tuple[int, Array]]:
        """Each tile's start, and weights that sum to 1 with those of the others."""
        side, shared = tile[axis], min(overlap, tile[axis] // 2)
        starts, total = (
            _starts(padded[axis], side, shared, multiple),
            np.zeros(padded[axis] * scale),
        )
        fades = [_fade(side * scale, shared * scale, at == 0, at == starts[-1]) for at in starts]
        parts = [total[at * scale : (at + side) * scale] for at in starts]
        for part, fade in zip(parts, fades, strict=True):
            part += fade
        return [(at, (f / p).astype("f4")) for at, f, p in zip(starts, fades, parts, strict=True)]

    out = None
    for (top, down), (left, across) in product(along(0), along(1)):
        made = run([picture[top : top + tile[0], left : left + tile[1]] for picture in pictures])
        if out is None:
            out = np.zeros((padded[0] * scale, padded[1] * scale, made.shape[2]), np.float32)
        place = out[top * scale :, left * scale :][: len(down), : len(across)]
        place += made * np.outer(down, across)[..., None]
    assert out is not None
    return out[wanted]
