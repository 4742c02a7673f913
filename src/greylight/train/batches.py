"""Examples as batches of crops, varied in ways that leave the physics true.

The examples stay on the training device and are cut there, so a GPU never waits for a batch.
"""

from itertools import permutations
from typing import NamedTuple

import torch
from torch import Tensor

from greylight.looks.features import FEATURES, NORMAL_RIGHT, SOLID
from greylight.train.stacks import CHANNELS, LIGHT

CROP = (64, 80)
_TRIPLES = [*range(0, NORMAL_RIGHT, 3), *range(LIGHT, CHANNELS, 3)]


class Batch(NamedTuple):
    """(N, C, H, W). Light is exposed as the benchmark exposes it."""

    features: Tensor
    light: Tensor
    target: Tensor  # bounce and reflection
    albedos: Tensor  # what each is multiplied by
    slope: Tensor  # the tone curve's at the pixel, over the size of the view's error


def as_batch(stacks: Tensor) -> Batch:
    """From (N, H, W, 56)."""
    parts = stacks.permute(0, 3, 1, 2).split([FEATURES, 9, 6, 6, 3], dim=1)
    features, light, target, albedos, slope = (part.float() for part in parts)
    return Batch(features, light, target, albedos * features[:, SOLID : SOLID + 1], slope)


def _channel_orders() -> Tensor:
    """(6, 56): the channels, under each order of red, green and blue."""
    orders = torch.arange(CHANNELS).repeat(6, 1)
    for first in _TRIPLES:
        orders[:, first : first + 3] = first + torch.tensor(list(permutations(range(3))))
    return orders


class Crops:
    def __init__(self, stacks: Tensor) -> None:
        """`stacks` is (views, H, W, 56)."""
        self._stacks, self._orders = stacks, _channel_orders().to(stacks.device)

    def varied(self, count: int) -> Tensor:
        """Random windows, half of them mirrored, with red, green and blue shuffled."""
        views, height, width, _ = self._stacks.shape
        device = self._stacks.device

        def below(limit: int) -> Tensor:
            return torch.randint(limit, (count, 1, 1), device=device)

        down, across = (torch.arange(side, device=device) for side in CROP)
        mirrored = below(2)
        rows = below(height - CROP[0] + 1) + down[:, None]
        columns = below(width - CROP[1] + 1) + torch.where(mirrored > 0, across.flip(0), across)
        pixels = (below(views) * height + rows) * width + columns
        crops = self._stacks.view(-1, CHANNELS).index_select(0, pixels.flatten())
        crops = crops.view(count, *CROP, CHANNELS)
        crops = crops.gather(3, self._orders[below(len(self._orders))].expand_as(crops))
        crops[..., NORMAL_RIGHT].mul_(1 - 2 * mirrored)
        return crops
