"""Training the enhance network, resumably: trace examples, fit, and write `enhance.onnx`."""

from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from greylight.cluster.pool import Pool
from greylight.looks.enhance.hints import FEATURES, TRIPLES
from greylight.metrics.psnr import EXPOSED_MEAN, GAMMA
from greylight.train import team
from greylight.train.devices import choose_device, fast_precision, placed
from greylight.train.enhance.examples import level_stacks, make_stacks, stacks_path
from greylight.train.enhance.network import EnhanceNet, write_enhance_net
from greylight.train.fitting import Progress, fit
from greylight.train.light import HELD_OUT_EVERY, Outcome, Recipe
from greylight.train.supply import Supply

DARKEST = 0.005  # exposed radiance under which errors count no more steeply
ERROR_FLOOR = 1e-4  # 40 dB: the best views must not be all that counts
DETAIL_WEIGHT = 2.0


def _shown(radiance: Tensor) -> Tensor:
    exposed = radiance * EXPOSED_MEAN + DARKEST
    return (exposed / (1 + exposed)) ** (1 / GAMMA)


def _blurred(values: Tensor, block: int) -> Tensor:
    coarse = functional.avg_pool2d(values, block)
    return functional.interpolate(coarse, scale_factor=float(block), mode="bilinear")


def broad_error(bounce: Tensor, known: Tensor) -> Tensor:
    """Each view's squared error as shown, over blocks large enough to average the noise away."""
    truth, albedo, direct = known.split(3, dim=1)
    ours, true = (_shown(functional.avg_pool2d(direct + albedo * b, 4)) for b in (bounce, truth))
    return (ours - true).square().mean((1, 2, 3))


def _loss(bounce: Tensor, known: Tensor) -> Tensor:
    """A mean of decibels. Most error is in the light off screen, which is broad; so contact shadow
    would hardly be taught, unless it also counted with the broad error taken out."""
    truth, albedo, _ = known.split(3, dim=1)
    solid = albedo.amax(1, keepdim=True) > 0
    with torch.no_grad():
        true, ours = (_blurred(light * solid, 16) for light in (truth, bounce))
        floor = 0.1 * true.mean((1, 2, 3), keepdim=True) + 1e-6
        gain, weight = (true + 1e-6) / (ours + 1e-6), solid / (true + floor)
    detail = ((bounce * gain - truth) * weight).square().mean()
    return 0.1 * torch.log(broad_error(bounce, known) + ERROR_FLOOR).mean() + DETAIL_WEIGHT * detail


def _varied(stacks: Tensor, count: int) -> Tensor:
    """Random views with red, green and blue shuffled, half of them mirrored."""
    device = stacks.device
    chosen = stacks[torch.randint(len(stacks), (count,), device=device)]
    order, shuffle = torch.arange(stacks.shape[1], device=device), torch.rand(3, device=device)
    for triples in (order[: 3 * TRIPLES], order[FEATURES:]):
        triples.copy_(triples.view(-1, 3)[:, shuffle.argsort()].flatten())
    chosen = chosen[:, order]
    chosen[::2] = chosen[::2].flip(3)
    chosen[::2, 3 * TRIPLES] *= -1
    return chosen


def _parts(stacks: Tensor) -> tuple[Tensor, ...]:
    parts = stacks.split([FEATURES, 3, 9], dim=1)
    return tuple(part.to(torch.float32, memory_format=torch.channels_last) for part in parts)


def train_enhance(
    folder: Path, recipe: Recipe, progress: Progress, where: str = "auto", pool: Pool | None = None
) -> Outcome | None:
    """Train in `folder`, going on from the examples and checkpoint that are there."""
    device, taught, held_out = choose_device(where), list[Tensor](), list[Tensor]()
    supply = Supply(
        partial(stacks_path, folder / "examples", recipe.paths),
        partial(make_stacks, recipe.paths),
        partial(level_stacks, folder / "examples", recipe.paths),
    )
    for number, stacks in enumerate(supply.levels(recipe.levels, progress, pool)):
        (taught if number % HELD_OUT_EVERY else held_out).extend(torch.from_numpy(stacks))
    shown = torch.stack(taught).to(device)
    del taught
    torch.manual_seed(recipe.seed)
    network = placed(EnhanceNet(), device)

    def loss() -> Tensor:
        features, hint, known = _parts(_varied(shown, recipe.batch))
        with fast_precision(device):
            bounce = network(features, hint)
        return _loss(bounce, known)

    fit(network, loss, recipe.stage, folder / f"checkpoint-{recipe.seed}.pt", progress)
    if not team.leads():
        return None
    features, hint, known = _parts(torch.stack(held_out).to(device))
    with torch.no_grad():
        errors = [broad_error(bounce, known) for bounce in (network(features, hint), hint)]
    write_enhance_net(network, folder / "enhance.onnx")
    return Outcome(folder / "enhance.onnx", *(float(e.log().mean().exp()) for e in errors))
