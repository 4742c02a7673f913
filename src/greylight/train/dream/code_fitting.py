"""The optimiser of the codes: each cell steps by its gradient over how often it has been seen.

That is near to a running mean of what the frames say of it. Adam takes a full step for one glimpse
of a cell, however small the error, which leaves blotches on walls and a haze round cards.
"""

import torch
from torch import Tensor

from greylight.arrays import Array
from greylight.kernels import kernel
from greylight.looks.dream import sheets
from greylight.looks.dream.casting import TAPS
from greylight.train import team
from greylight.train.dream.codes import CHANNELS, Codes, mean_of_rows

STEPS_AN_UPDATE = 6  # building the table again costs as much as a step of the U-Net
MEMORY = 0.9  # the share of a cell's sightings that count at the next update
FEWEST_SIGHTINGS, LONGEST_STEP = 0.3, 0.25
REACH = (0.6, 0.6, 0.6, 0.4, 2.0)  # of each channel: about the inverse of the loss's curvature


class CodeFitter:
    def __init__(self, codes: Codes) -> None:
        self._codes, self._steps = codes, 0
        self.sightings = [torch.zeros_like(stack[..., :1]) for stack in codes.stacks]
        self.rebuild()
        codes.look_up = self._look_up

    def rebuild(self) -> None:
        self._table = self._codes.table()
        self._sums = self._table.new_zeros(len(self._table), CHANNELS + 1)  # the last counts taps

    def step(self, share: float, pixels: int) -> None:
        """Take a `share` of a full step, after a backward pass of a mean over `pixels`."""
        self._steps += 1
        if self._steps % STEPS_AN_UPDATE:
            return
        team.combine([self._sums], mean=False)
        reach = self._table.new_tensor(REACH) * (share * pixels)
        for stack, seen, sums in zip(
            self._codes.stacks, self.sightings, _finest(self._sums), strict=True
        ):
            seen.mul_(MEMORY).add_(sums[..., CHANNELS:])
            steps = sums[..., :CHANNELS] * reach / (seen + FEWEST_SIGHTINGS)
            stack.sub_(steps.clamp_(-LONGEST_STEP, LONGEST_STEP))
        self._codes.constrain()
        self.rebuild()

    def _look_up(self, rows: Tensor) -> Tensor:
        table = self._table
        if table.is_cpu:
            codes = table.new_zeros(len(rows), CHANNELS)
            _gather(table.numpy(), rows.numpy(), codes.numpy())
        else:
            codes = mean_of_rows(table, rows)

        def note(gradient: Tensor) -> None:
            if table.is_cpu:  # where torch's own way is twenty times as slow
                _scatter(self._sums.numpy(), rows.numpy(), gradient.contiguous().numpy())
            else:
                counted = torch.cat([gradient, torch.ones_like(gradient[:, :1])], 1)
                self._sums.index_add_(0, rows.flatten(), counted.repeat_interleave(TAPS, 0))

        codes.requires_grad_().register_hook(note)
        return codes


def _finest(sums: Tensor) -> list[Tensor]:
    """For each stack, what the table's cells hold, shared out among the stored cells under them."""
    stacks, start = [], 0
    for count, side in sheets.STACKS:
        levels = []
        for level in range(sheets.LEVELS):
            stop = start + count * (side >> level) ** 2
            levels.append(sums[start:stop].reshape(count, side >> level, side >> level, -1))
            start = stop
        for coarse, fine in zip(levels[:0:-1], levels[-2::-1], strict=True):
            squares = fine.unflatten(2, (-1, 2)).unflatten(1, (-1, 2))
            squares.add_(coarse[:, :, None, :, None], alpha=0.25)
        stacks.append(levels[0])
    return stacks


@kernel
def _gather(table: Array, rows: Array, codes: Array) -> None:
    for index in range(len(rows)):
        for tap in range(TAPS):
            for channel in range(CHANNELS):
                codes[index, channel] += table[rows[index, tap], channel] / TAPS


@kernel
def _scatter(sums: Array, rows: Array, gradient: Array) -> None:
    for index in range(len(rows)):
        for tap in range(TAPS):
            sums[rows[index, tap], CHANNELS] += 1
            for channel in range(CHANNELS):
                sums[rows[index, tap], channel] += gradient[index, channel]
