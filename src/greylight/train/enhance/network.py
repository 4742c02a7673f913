"""A small U-Net that scales the first guess at a frame's bounce light."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from greylight.looks.enhance.bounce import INPUT_NAMES
from greylight.looks.enhance.hints import FEATURES
from greylight.looks.enhance.points import GRID
from greylight.train.blocks import conv, halvings, narrowings
from greylight.train.onnx_file import write_onnx

WIDTHS = (16, 32, 32, 48)  # at full size, then at each halving
LARGEST_LOG_RATIO = 3.0


class EnhanceNet(nn.Module):
    """Its coarsest level also sees the whole frame's mean, to judge the light off screen."""

    def __init__(self) -> None:
        super().__init__()
        self.enter = conv(FEATURES, WIDTHS[0], size=1)
        self.down = halvings(WIDTHS)
        self.whole = conv(WIDTHS[-1], WIDTHS[-1], size=1)
        self.middle = conv(WIDTHS[-1], WIDTHS[-1])
        self.narrow = narrowings(WIDTHS)
        self.up = nn.ModuleList(
            conv(fine, fine, 3 if n else 1) for n, fine in enumerate(WIDTHS[:-1])
        )
        self.leave = nn.Conv2d(WIDTHS[0], 3, 1)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.kaiming_normal_(module.weight, a=0.7)
        nn.init.zeros_(self.leave.weight)

    def forward(self, features: Tensor, bounce: Tensor) -> Tensor:
        """(N, 32, H, W) and (N, 3, H, W), as `hints_of` makes them, to (N, 3, H, W)."""
        levels = [self.enter(features)]
        for down in self.down:
            levels.append(down(levels[-1]))
        state = levels.pop()
        state = state + self.middle(state + self.whole(state.mean((2, 3), keepdim=True)))
        for level in reversed(range(len(levels))):
            coarser = self.narrow[level](state)
            coarser = functional.interpolate(coarser, scale_factor=2.0, mode="bilinear")
            state = self.up[level](levels[level] + coarser)
        ratio = self.leave(state).float().clamp(-LARGEST_LOG_RATIO, LARGEST_LOG_RATIO)
        return bounce * torch.exp(ratio)


def write_enhance_net(network: EnhanceNet, path: Path) -> None:
    given = (torch.zeros(1, channels, *GRID[::-1]) for channels in (FEATURES, 3))
    write_onnx(network, dict(zip(INPUT_NAMES, given, strict=True)), "refined", path)
