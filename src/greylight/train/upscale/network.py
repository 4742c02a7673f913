"""The super-resolution network: five convolutions, all at the small size."""

from pathlib import Path

import torch
from torch import Tensor, nn

from greylight.looks.upscale.features import ANSWER_SCALE, ANSWERS, FEATURES, GATES, LAYOUT
from greylight.looks.upscale.upscaler import INPUT_NAME
from greylight.train.onnx_file import write_onnx

WIDTH = 16  # ONNX Runtime works in sixteens


class UpscaleNet(nn.Module):
    """A full 3×3 layer costs a twentieth of a full-size draw, and more of them gain only 0.1 dB."""

    def __init__(self) -> None:
        super().__init__()
        self.enter = nn.Conv2d(FEATURES, WIDTH, 3, padding=1)
        self.mix = nn.Conv2d(WIDTH, WIDTH, 1)
        self.spread = nn.Conv2d(WIDTH, WIDTH, 3, padding=1, groups=WIDTH)
        self.gather = nn.Conv2d(WIDTH, WIDTH, 1)
        self.leave = nn.Conv2d(WIDTH, ANSWERS, 1)
        nn.init.zeros_(self.leave.weight)

    def forward(self, features: Tensor) -> Tensor:
        """(N, 16, H, W) to the same, as `looks.upscale.features` describes them."""
        values = self.enter(features).relu()
        values = (values + self.mix(values)).relu()
        return self.leave((values + self.gather(self.spread(values))).relu())


def composed(answer: Tensor, start: Tensor, detail: Tensor) -> Tensor:
    """(N, 12, H, W), as `features.compose` has it before rounding."""
    gates = answer[:, GATES:].repeat_interleave(3, dim=1)
    return start + detail * (1 + gates) + answer[:, :GATES] * float(ANSWER_SCALE)


def write_upscale_net(network: UpscaleNet, path: Path) -> None:
    given = {INPUT_NAME: torch.zeros(1, FEATURES, 32, 32)}
    write_onnx(network, given, "answer", path, {"layout": LAYOUT})
