"""The light network: a small U-Net whose outputs only scale and blur the light that it is given."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from greylight.looks.features import FEATURES, MIRROR_LENGTH, NORMAL_SKYWARD, SOLID
from greylight.looks.neural import INPUT_NAMES
from greylight.train.blocks import conv, halvings, narrowings
from greylight.train.onnx_file import write_onnx

WIDTHS = (16, 32, 32, 48)  # at full size, then at each halving; ONNX Runtime works in sixteens
LARGEST_LOG_RATIO = 3.0


def _double(values: Tensor, mode: str = "bilinear") -> Tensor:
    return functional.interpolate(values, scale_factor=2.0, mode=mode)


def _mix(start: Tensor, end: Tensor, share: Tensor) -> Tensor:
    """`torch.lerp`, which would export as twice the work."""
    return start + (end - start) * share


class LightNet(nn.Module):
    """Bounce is the hints' times a ratio. Reflection is the mirror rays, blurred through a pyramid
    as far as the network says at each point, mixed with the probes' lobe, times a ratio."""

    def __init__(self) -> None:
        super().__init__()
        self.enter = conv(FEATURES, WIDTHS[0], size=1)
        self.down = halvings(WIDTHS)
        self.middle = conv(WIDTHS[-1], WIDTHS[-1])
        self.narrow = narrowings(WIDTHS)
        self.up = nn.ModuleList(conv(fine, fine) for fine in WIDTHS[:-1])
        self.sharpness = nn.ModuleList(nn.Conv2d(width, 1, 1) for width in WIDTHS[1:-1])
        # Ratios for bounce and reflection; the mirror's share; its sharpness; a ray's weight.
        self.leave = nn.Conv2d(WIDTHS[0], 9, 1)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.kaiming_normal_(
                    module.weight, a=1.0 if module.kernel_size == (1, 1) else 0.3
                )
        nn.init.zeros_(self.leave.weight)
        self.leave.bias = nn.Parameter(torch.tensor([0.0] * 6 + [1.0, -2.0, 0.0]))  # start blurred

    def forward(self, features: Tensor, light: Tensor) -> Tensor:
        """(N, 32, H, W) and (N, 9, H, W), as `looks.features` makes them, to (N, 6, H, W)."""
        levels = [self.enter(features)]
        for down in self.down:
            levels.append(down(levels[-1]))
        levels[-1] = levels[-1] + self.middle(levels[-1])
        for level in reversed(range(len(self.up))):
            coarser = _double(
                self.narrow[level](levels[level + 1]), "nearest" if not level else "bilinear"
            )
            levels[level] = self.up[level](levels[level] + coarser)
        says = self.leave(levels[0]).float()
        sharp = [
            torch.sigmoid(head(levels[1 + n]).float()) for n, head in enumerate(self.sharpness)
        ]
        with torch.autocast(light.device.type, enabled=False):
            return self._apply_to(light, features, says, sharp)

    @staticmethod
    def _apply_to(light: Tensor, features: Tensor, says: Tensor, sharp: list[Tensor]) -> Tensor:
        bounce, lobe, mirror = light.split(3, dim=1)
        ratios, shares = says.split([6, 3], dim=1)
        traced, finest, weight = torch.sigmoid(shares).split(1, dim=1)
        # Sky and matte neighbours have no ray to lend. Floors and walls are blurred apart.
        weight = (
            weight
            * (features[:, MIRROR_LENGTH : MIRROR_LENGTH + 1] * 1e4).clamp(1e-3, 1.0)
            * features[:, SOLID : SOLID + 1]
            + 1e-5
        )
        floor = (features[:, NORMAL_SKYWARD : NORMAL_SKYWARD + 1] * 4 - 2).clamp(0.0, 1.0)
        weighed = torch.cat([mirror * weight, weight], dim=1)
        on_floors = weighed * floor
        pyramid = [torch.cat([on_floors, weighed - on_floors], dim=1)]
        for _ in range(3):
            pyramid.append(functional.avg_pool2d(pyramid[-1], 4, 2, 1))
        blurred = pyramid[3]
        for level in (2, 1):
            blurred = _mix(_double(blurred), pyramid[level], sharp[level - 1])
        floors, others = _double(blurred).split(4, dim=1)
        color, total = _mix(others, floors, floor).split([3, 1], dim=1)
        reflection = _mix(lobe, _mix(color / (total + 1e-9), mirror, finest), traced)
        scale = torch.exp(ratios.clamp(-LARGEST_LOG_RATIO, LARGEST_LOG_RATIO))
        return torch.cat([bounce, reflection], dim=1) * scale


def write_light_net(network: LightNet, path: Path) -> None:
    given = torch.zeros(1, FEATURES, 72, 128), torch.zeros(1, 9, 72, 128)
    write_onnx(network, dict(zip(INPUT_NAMES, given, strict=True)), "indirect", path)
