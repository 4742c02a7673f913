"""Batches of crops from the swatches, which stay on the training device and are cut there."""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor

from greylight.materials.flow import CHANNELS, CONTEXT, SIDES, Scan
from greylight.train.devices import room_for
from greylight.train.swatches import SHIFTS, Swatch

JOINTED_WEIGHT = 2.2  # how much more often jointed scans are shown: they have more to learn
OCTAVE_SHARES = (0.2, 0.3, 0.3, 0.2)  # the middle ones decide most of what the eye sees
CONTEXT_NOISE = 0.2  # the most; the octave before will be the network's own, and imperfect
PIXELS_A_SWATCH = len(SHIFTS) * sum(side * side for side in SIDES)  # at most


class Batch(NamedTuple):
    detail: Tensor
    context: Tensor
    label: Tensor


class SwatchCrops:
    """Every swatch's pixels in one list, and for each label a table of where its own are."""

    def __init__(self, swatches: Iterable[Swatch], count: int, device: torch.device) -> None:
        self.scans: list[Scan] = []
        self._pixels = room_for((count * PIXELS_A_SWATCH, CHANNELS + CONTEXT), device)
        places, odds, end = [], [], 0
        for swatch in swatches:
            self.scans.append(swatch.scan)
            jointed = swatch.scan.jointed
            for octave, share in enumerate(OCTAVE_SHARES):
                _, height, width = swatch.stacks[0][octave].shape
                places.append((end, height, width, swatch.turns, swatch.turns or not jointed))
                odds.append(share * (JOINTED_WEIGHT if jointed else 1))
                for shifted in swatch.stacks:
                    start, end = end, end + height * width
                    self._pixels[start:end] = torch.from_numpy(shifted[octave]).flatten(1).T
        self._places = torch.tensor(places, device=device)
        self._bounds = (torch.tensor(odds).cumsum(0)[:-1] / sum(odds)).to(device)

    def windows(self, label: Tensor, side: int) -> Tensor:
        """(N, side, side, 19), from anywhere in each label's tile, perhaps flipped or turned."""
        start, height, width, turns, flips = self._places[label].T[..., None, None]
        chance = torch.rand(6, len(label), 1, 1, device=label.device)
        steps = torch.arange(side, device=label.device)
        down = torch.where(chance[0] < 0.5 * flips, steps.flip(0)[:, None], steps[:, None])
        across = torch.where(chance[1] < 0.5, steps.flip(0), steps)
        turned = chance[2] < 0.25 * turns
        down, across = torch.where(turned, across, down), torch.where(turned, down, across)
        # Even offsets keep a pixel's place within the one that it was doubled from.
        rows = (2 * (chance[3] * height).long() + down) % height
        columns = (2 * (chance[4] * width).long() + across) % width
        pixels = start + ((chance[5] * len(SHIFTS)).long() * height + rows) * width + columns
        return self._pixels.index_select(0, pixels.flatten()).view(len(label), side, side, -1)

    def batch(self, count: int, side: int) -> Batch:
        device = self._pixels.device
        label = torch.bucketize(torch.rand(count, device=device), self._bounds)
        values = self.windows(label, side).float()
        strength = CONTEXT_NOISE * torch.rand(count, device=device) ** 2 * (label % len(SIDES) > 0)
        noise = torch.randn(count, side // 2, 1, side // 2, 1, 2 * CHANNELS, device=device)
        blocks = values.view(count, side // 2, 2, side // 2, 2, -1)
        blocks[..., CHANNELS : 3 * CHANNELS].addcmul_(noise, strength.view(-1, 1, 1, 1, 1, 1))
        stack = values.permute(0, 3, 1, 2)
        return Batch(stack[:, :CHANNELS], stack[:, CHANNELS:], label)
