"""What the light network and the enhance network are built from."""

from itertools import pairwise

from torch import nn


def conv(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2), nn.ReLU())


def halvings(widths: tuple[int, ...]) -> nn.ModuleList:
    """A U-Net's way down, from each width to the next at half the size."""
    return nn.ModuleList(
        nn.Sequential(conv(fine, coarse, stride=2), conv(coarse, coarse))
        for fine, coarse in pairwise(widths)
    )


def narrowings(widths: tuple[int, ...]) -> nn.ModuleList:
    """On its way up, from each width back to the one before."""
    return nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(widths))
