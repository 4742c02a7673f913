"""Random crops of the examples, varied, as the tensors that the network learns from."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from greylight.arrays import Array
from greylight.looks.upscale.features import describe
from greylight.train.upscale.pairs import Pair, halved

SIDE = 40  # small pixels
# Of each batch. Other engines' frames are often filtered, where ours take one sample a pixel, and
# they may lack buffers. The one with none at all shows what the buffers are worth.
FINE_SHARE, FILTERED_CHANCE = 0.5, 0.3
KEPT_BYTES = np.array([(1, 1, 1, 1), (0, 0, 0, 1), (0, 0, 0, 0)], np.uint8)  # of a tone
KEPT_CHANCES = (0.65, 0.2, 0.15)
TRIES = 2  # the busier of so many crops is taken: bare walls teach little


class Batch(NamedTuple):
    features: Tensor
    start: Tensor
    detail: Tensor
    truth: Tensor  # (N, 12, H, W), as `start` is


def _crop(pairs: list[Pair], rng: np.random.Generator) -> Pair:
    pair = pairs[rng.integers(len(pairs))]
    height, width = pair.image.shape[:2]
    corners = rng.integers((height - SIDE + 1, width - SIDE + 1), size=(TRIES, 2)).tolist()

    def cut(values: Array, top: int, left: int) -> Array:
        times = len(values) // height
        return values[times * top : times * (top + SIDE), times * left : times * (left + SIDE)]

    corner = max(corners, key=lambda at: cut(pair.image, *at)[::4, ::4, 1].std())
    return Pair(*(cut(values, *corner) for values in pair))


def _example(pairs: list[Pair], has_fine: bool, rng: np.random.Generator) -> list[Array]:
    truth, image, tones, fine, plain = _crop(pairs, rng)
    if not has_fine:
        image = halved(truth) if rng.random() < FILTERED_CHANCE else image
        tones = plain * rng.choice(KEPT_BYTES, p=KEPT_CHANCES)
    (down, across), colours = rng.choice((1, -1), 2), [*rng.permutation(3).tolist(), 3]
    transposed = rng.random() < 0.5

    def varied(values: Array) -> Array:
        values = values[::down, ::across].take(colours[: values.shape[2]], axis=2)
        return values.swapaxes(0, 1) if transposed else values

    return [
        *describe(varied(image), varied(tones), varied(fine) if has_fine else None),
        varied(truth),
    ]


def random_batch(pairs: list[Pair], count: int) -> Batch:
    """Its chance comes from torch's generator."""
    rng = np.random.default_rng(int(torch.randint(2**62, ())))
    examples = [_example(pairs, index < count * FINE_SHARE, rng) for index in range(count)]
    *planes, truth = (torch.from_numpy(np.stack(part)) for part in zip(*examples, strict=True))
    quarters = functional.pixel_unshuffle(truth.permute(0, 3, 1, 2), 2).unflatten(1, (3, 4))
    return Batch(*planes, truth=quarters.transpose(1, 2).flatten(1, 2) / 255)  # type: ignore[misc]
