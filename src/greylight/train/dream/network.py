"""The dream's denoiser, and the few-step sampler round it that is exported whole."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from greylight.looks.dream.casting import FEATURES
from greylight.looks.dream.history import COVERED
from greylight.looks.dream.inputs import Design
from greylight.train.dream.codes import Codes
from greylight.train.dream.rivals import RIVAL_FEATURES

SIGMAS = (5.0, 0.1)  # the sampler's noise levels, for pictures from 0 to 1
SIGMA_DATA = 0.2
MOST_CONTEXT_NOISE = 0.3
GUIDANCE = 1.1  # 1 is the clean context alone; more leans away from the noised one
MEMORY = 0.5  # of how an earlier frame differs from the first guess; at 1, errors build up
SHADER_WIDTH = 16
MOST_NORM = 1.2  # of the weights of one output channel


class Prior(NamedTuple):
    """What does not change from one denoising step to the next."""

    picture: Tensor  # (B, 3, H, W): a first guess, which the U-Net corrects
    cover: Tensor  # (B, 1, H, W)
    stem: Tensor


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(width, width, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(x + self.conv(x))


class UNet(nn.Module):
    """It starts at half the picture's size, and each level is half the last."""

    def __init__(self, widths: tuple[int, ...], blocks: int) -> None:
        super().__init__()
        counts = [blocks] * (len(widths) - 1) + [3 * blocks]
        self.down = nn.ModuleList(
            nn.Sequential(*(Block(width) for _ in range(count)))
            for width, count in zip(widths, counts, strict=True)
        )
        self.halve = nn.ModuleList(nn.Conv2d(a, b, 3, 2, 1) for a, b in pairwise(widths))
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(widths))
        self.up = nn.ModuleList(Block(width) for width in widths[:-1])

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for level, halve in enumerate(self.halve):
            skips.append(self.down[level](x))
            x = functional.relu(halve(skips[-1]))
        x = self.down[-1](x)
        for level, skip in reversed(list(enumerate(skips))):
            x = self.up[level](
                skip + functional.interpolate(self.narrow[level](x), scale_factor=2.0)
            )
        return x


class Denoiser(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        width, is_world = design.widths[0], design.conditioning == "world"
        features = 4 + FEATURES if is_world else RIVAL_FEATURES
        self.shader = nn.Sequential(
            nn.Linear(features, SHADER_WIDTH), nn.ReLU(), nn.Linear(SHADER_WIDTH, 3)
        ) if is_world else None  # fmt: skip
        self.of_features = nn.Conv2d(features + 3, width, 2, 2)
        self.of_history = nn.Conv2d(4 * design.context, width, 2, 2, bias=False)
        self.of_noisy = nn.Conv2d(3, width, 2, 2, bias=False)
        self.of_levels = nn.Sequential(nn.Linear(2, width), nn.ReLU(), nn.Linear(width, width))
        self.unet = UNet(design.widths, design.blocks)
        # Two heads, so that each is too small for Muon. They give an offset, a gain and a trust.
        self.heads = nn.ModuleList(nn.Conv2d(width, 4 * count, 1) for count in (3, 2))
        for parameter in self.heads.parameters():
            nn.init.zeros_(parameter)

    @torch.no_grad()
    def constrain(self) -> None:
        """After each step. With no normalising layers, kernels that grew freely would blow up."""
        for kernel in (parameter for parameter in self.parameters() if parameter.ndim == 4):
            norms = kernel.square().sum((1, 2, 3), keepdim=True).sqrt()
            kernel.mul_((MOST_NORM / (norms + 1e-9)).clamp(max=1))

    def prior(self, features: Tensor, history: Tensor) -> Prior:
        """From (B, H, W, F) and (B, C, H, W). Without codes, the first guess is the last frame."""
        if self.shader:
            picture = features[..., :3] * (2 * self.shader(features.detach()).float().sigmoid())
            cover = features[..., 3:4]
        else:
            picture = history[:, :3].permute(0, 2, 3, 1)
            cover = torch.zeros_like(picture[..., :1])
        stem = self.of_features(planes(torch.cat([features.detach(), picture.detach()], 3)))
        return Prior(planes(picture), planes(cover), stem)

    def forward(self, prior: Prior, context: Tensor, noisy: Tensor, levels: Tensor) -> Tensor:
        """The clean frame. `levels` is (B, 2): the noise in `noisy`, and that in the context."""
        first = prior.picture.detach()  # the codes' optimiser needs a loss of known curvature
        sigma, unexplained = levels[:, :1, None, None], noisy - first
        told = self.of_levels(torch.cat([levels[:, :1].log() / 2, levels[:, 1:] * 4], 1))
        x = self.of_noisy(
            unexplained * (sigma**2 + SIGMA_DATA**2).rsqrt() * (SIGMA_DATA / sigma).clamp(max=1)
        )
        x = self.unet(functional.relu(x + prior.stem + context + told[..., None, None]))
        offset, more = (functional.pixel_shuffle(head(x), 2).float() for head in self.heads)
        change = 0.25 * offset + more[:, :1] * first
        # For Gaussian errors of the size that it predicts, this is the exact posterior mean.
        trust = (2 * (more[:, 1:] * 4 - 3 - sigma.log())).sigmoid()
        return first + change + trust * (unexplained - change)


def planes(picture: Tensor) -> Tensor:
    return picture.permute(0, 3, 1, 2)


def noised(history: Tensor, noise: Tensor, amount: Tensor | float) -> Tensor:
    """Adds the (B, 3, H, W) noise to each frame's colour, wherever that is known."""
    frames = history.reshape(history.shape[0], -1, 4, *history.shape[2:])
    added = (
        torch.cat([noise * amount, torch.zeros_like(noise[:, :1])], 1)[:, None] * frames[:, :, 3:]
    )
    return (frames + added).flatten(1, 2)


def anchored(history: Tensor, length: int, prior: Prior) -> Tensor:
    """Drawn towards the first guess, which also stands in for surfaces that were not seen."""
    guess, is_bare, parts = prior.picture, (prior.cover < COVERED).float(), []
    bare = guess * is_bare
    seen = (1 - MEMORY) * guess - bare
    for start in range(0, 4 * length, 4):
        color, known = history[:, start : start + 3], history[:, start + 3 : start + 4]
        parts += [bare + known * seen + MEMORY * color, torch.maximum(known, is_bare)]
    return torch.cat(parts, 1)


class Dream(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design, self.guidance = design, GUIDANCE
        self.denoiser = Denoiser(design)
        self.codes = Codes() if design.conditioning == "world" else None

    def described(self, features: Tensor, *cells: Tensor) -> Tensor:
        return self.codes(features, *cells) if self.codes else features

    def forward(self, features: Tensor, history: Tensor, noise: Tensor, *cells: Tensor) -> Tensor:
        """Takes a batch of `Inputs`. Gives (B, H, W, 4): the frame, and where cards cover it."""
        return self.sample(self.described(features, *cells), history, noise, in_play=True)

    def sample(self, features: Tensor, history: Tensor, noise: Tensor, in_play: bool) -> Tensor:
        """In training there is no guidance and no anchor, so that it meets its own drift."""
        net, history, noise = self.denoiser, planes(history), planes(noise)
        prior, guidance = net.prior(features, history), self.guidance if in_play else 1
        if in_play and self.codes:
            history = anchored(history, self.design.context, prior)
        picture, clean = prior.picture, net.of_history(history)
        for step, sigma in enumerate(SIGMAS):
            noisy = picture + sigma * noise
            picture = net(prior, clean, noisy, noise.new_tensor([[sigma, 0.0]]))
            if step == 0 and guidance != 1:  # the first step settles what the frame shows
                vague = noised(history, noise.roll(1, 1), MOST_CONTEXT_NOISE)
                loose = net(
                    prior if net.shader else net.prior(features, vague),
                    net.of_history(vague),
                    noisy,
                    noise.new_tensor([[sigma, MOST_CONTEXT_NOISE]]),
                )
                picture = loose + guidance * (picture - loose)
        return torch.cat([picture, prior.cover], 1).clamp(0, 1).permute(0, 2, 3, 1)
