"""The learned code of each cell, and the cards' codes laid over the surfaces'."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from greylight.looks.dream import sheets
from greylight.looks.dream.cards import LAYERS
from greylight.looks.dream.casting import TAPS, TINT

CHANNELS = 5  # a colour, the share of it that takes a player's tint, and a card's opacity
TINTED, OPACITY = 3, 4
FIRST_GREY = 0.3
CLEAR_BELOW, SOLID = 0.08, 0.55  # of opacity


class Codes(nn.Module):
    """Only the finest level is stored. Values lie from 0 to 1, so that a byte can hold each."""

    def __init__(self) -> None:
        super().__init__()
        is_card = torch.tensor([name in sheets.CARDS for name in sheets.NAMES])
        self.stacks = nn.ParameterList()
        self.look_up: Callable[[Tensor], Tensor] | None = None
        """A quicker way to the mean of each row of cells, while it is trained."""
        counts = [count for count, _ in sheets.STACKS]
        for cards, (count, side) in zip(is_card.split(counts), sheets.STACKS, strict=True):
            stack = torch.zeros(count, side, side, CHANNELS)
            stack[~cards, ..., :TINTED], stack[~cards, ..., OPACITY] = FIRST_GREY, 1
            self.stacks.append(nn.Parameter(stack, requires_grad=False))

    def constrain(self) -> None:
        """After each step. Colours are multiplied by opacity, so none can be over it."""
        for stack in self.stacks:
            stack.clamp_(0, 1)
            stack[..., OPACITY] = stack.amax(-1)

    def shrink(self) -> None:
        """To bytes for export, less the haze that is far from any card's solid part."""
        for number, stack in enumerate(self.stacks):
            opacity = stack[:, None, ..., OPACITY]
            solid = functional.avg_pool2d(opacity, 3, 1, 1, count_include_pad=False) > SOLID
            near = functional.max_pool2d(solid.float(), 5, 1, 2) * (opacity > CLEAR_BELOW)
            kept = (stack * near[:, 0, ..., None] * 255).round().to(torch.uint8)
            self.stacks[number] = nn.Parameter(kept, requires_grad=False)

    def table(self) -> Tensor:
        """(cells, CHANNELS), as `sheets` lays it out."""
        parts = []
        for stack in self.stacks:
            level = (stack if stack.is_floating_point() else stack.float() / 255).permute(
                0, 3, 1, 2
            )
            for number in range(sheets.LEVELS):
                level = functional.avg_pool2d(level, 2) if number else level
                parts.append(level.permute(0, 2, 3, 1).reshape(-1, CHANNELS))
        return torch.cat([*parts, parts[0].new_zeros(1, CHANNELS)])

    def forward(
        self, features: Tensor, cells: Tensor, pixels: Tensor, card_cells: Tensor,
        card_features: Tensor,
    ) -> Tensor:  # fmt: skip
        """(B, H, W, 3 + 1 + F): a colour, how much of it is cards', and the features."""
        count = cells.numel() // cells.shape[-1]
        taps = torch.cat([cells.flatten(0, 2), card_cells.flatten(0, 1)])
        codes = self.look_up(taps) if self.look_up else mean_of_rows(self.table(), taps)
        surfaces, cards = codes[:count], codes[count:].reshape(-1, LAYERS, CHANNELS)
        under = torch.cat([surfaces[:, :TINTED], 0 * surfaces[:, :1], features.flatten(0, 2)], 1)
        opacity = cards[..., OPACITY:]
        colors = cards[..., :TINTED] + cards[..., TINTED:OPACITY] * card_features[..., TINT:]
        layers, over = torch.cat([colors, opacity, card_features * opacity], 2), under[pixels]
        for layer in reversed(range(LAYERS)):
            over = layers[:, layer] + (1 - opacity[:, layer]) * over
        return under.index_put((pixels,), over).reshape(*features.shape[:3], -1)


def mean_of_rows(table: Tensor, rows: Tensor) -> Tensor:
    """As a sum of whole arrays: ONNX Runtime is slow to reduce a short axis."""
    first, *others = functional.embedding(rows.T, table).unbind(0)
    return sum(others, first) / TAPS
