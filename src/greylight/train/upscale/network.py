"""The super-resolution network: four convolutions, all at the small size."""

from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn

from greylight.looks.upscale.features import ANSWER_SCALE, ANSWERS, FEATURES, GATES, LAYOUT
from greylight.looks.upscale.upscaler import INPUT_NAME
from greylight.train.fitting import write_onnx

WIDTHS = (FEATURES, 16, 16, 16)  # ONNX Runtime works in sixteens


class UpscaleNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.hidden = nn.ModuleList(nn.Conv2d(a, b, 3, padding=1) for a, b in pairwise(WIDTHS))
        self.leave = nn.Conv2d(WIDTHS[-1], ANSWERS, 3, padding=1)
        nn.init.zeros_(self.leave.weight)

    def forward(self, features: Tensor) -> Tensor:
        """(N, 16, H, W) to the same, as `looks.upscale.features` describes them."""
        first, *rest = self.hidden
        values = first(features).relu()
        for layer in rest:
            values = (values + layer(values)).relu()
        return self.leave(values)


def composed(answer: Tensor, start: Tensor, detail: Tensor) -> Tensor:
    """(N, 12, H, W), as `features.compose` has it before rounding."""
    gates = answer[:, GATES:].repeat_interleave(3, dim=1)
    return start + detail * (1 + gates) + answer[:, :GATES] * float(ANSWER_SCALE)


def write_upscale_net(network: UpscaleNet, path: Path) -> None:
    given = {INPUT_NAME: torch.zeros(1, FEATURES, 32, 32)}
    write_onnx(network, given, "answer", path, {"layout": LAYOUT})
