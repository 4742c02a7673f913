"""Training the light network, resumably: render examples, fit, and write `light.onnx`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from greylight.arrays import Array
from greylight.cluster.pool import Pool
from greylight.looks.features import HINTED, NetworkInput
from greylight.looks.neural import hints_alone
from greylight.train import team
from greylight.train.batches import Batch, Crops, as_batch
from greylight.train.devices import choose_device, device_of, fast_precision, placed, room_for
from greylight.train.examples import VIEWS, examples_path, make_examples
from greylight.train.fitting import Progress, Stage, fit
from greylight.train.light_net import LightNet, write_light_net
from greylight.train.stacks import level_stacks
from greylight.train.supply import Supply

HELD_OUT_EVERY = 20  # one level in so many is only used to measure
COOLING = 0.6
HINTLESS_WEIGHT = 0.5
STEP_WEIGHT = 0.15
UNSEEN_WEIGHT = 0.02  # light on black surfaces is still taught a little: pixels nearby may differ


@dataclass(frozen=True)
class Recipe:
    levels: int
    paths: int  # for each target pixel
    steps: int
    seed: int = 0
    batch: int = 8
    rate: float = 4e-3

    @property
    def stage(self) -> Stage:
        return Stage("Training", self.steps, self.rate, COOLING, self.seed)


@dataclass(frozen=True)
class Outcome:
    """Losses on held-out levels. Both include the targets' own noise."""

    weights: Path
    network_loss: float
    hints_loss: float


def picture_loss(indirect: Tensor, batch: Batch) -> Tensor:
    """Squared error, as the tone curve would show it."""
    albedos = batch.albedos + UNSEEN_WEIGHT * (batch.albedos > 0)
    error = (indirect - batch.target) * albedos * batch.slope.repeat(1, 2, 1, 1)
    hinted = batch.features[:, HINTED].amax(dim=(1, 2)) > 0
    # The error's steps from point to point count again: the eye minds a pattern more than a tint.
    steps = error.diff(dim=2).square().mean((1, 2, 3)) + error.diff(dim=3).square().mean((1, 2, 3))
    each = error.square().mean((1, 2, 3)) + STEP_WEIGHT * steps
    return (each * torch.where(hinted, 1.0, HINTLESS_WEIGHT)).mean()


def _gather(
    folder: Path, recipe: Recipe, device: torch.device, progress: Progress, pool: Pool | None
) -> tuple[Tensor, list[Array]]:
    """The views to train on, as one tensor on the device, and those that are held out."""
    shown, count, held_out = torch.empty(0), 0, []
    supply = Supply(
        partial(examples_path, folder, recipe.paths),
        partial(make_examples, recipe.paths),
        partial(level_stacks, folder, recipe.paths),
        reads_slowly=True,
    )
    for number, stacks in enumerate(supply.levels(recipe.levels, progress, pool)):
        if number % HELD_OUT_EVERY == 0:
            held_out += stacks
        else:
            for stack in stacks:
                if not count:
                    shown = room_for((recipe.levels * VIEWS, *stack.shape), device)
                shown[count] = torch.from_numpy(stack)
                count += 1
    return shown[:count], held_out


@torch.no_grad()
def held_out_losses(network: LightNet, stacks: list[Array]) -> tuple[float, float]:
    """The network's, and that of the hints alone, on whole views."""
    losses = []
    for stack in stacks:
        batch = as_batch(torch.from_numpy(stack)[None].to(device_of(network)))
        alone = hints_alone(
            NetworkInput(batch.features[0].cpu().numpy(), batch.light[0].cpu().numpy())
        )
        guesses = (
            network(batch.features, batch.light),
            torch.from_numpy(alone)[None].to(batch.light),
        )
        losses.append([picture_loss(guess, batch).item() for guess in guesses])
    network_loss, hints_loss = np.mean(losses, axis=0)
    return float(network_loss), float(hints_loss)


def train_light(
    folder: Path, recipe: Recipe, progress: Progress, where: str = "auto", pool: Pool | None = None
) -> Outcome | None:
    """Train in `folder`, going on from the examples and checkpoint that are there."""
    device = choose_device(where)
    shown, held_out = _gather(folder / "examples", recipe, device, progress, pool)
    torch.manual_seed(recipe.seed)
    network, crops = placed(LightNet(), device), Crops(shown)

    def loss() -> Tensor:
        batch = as_batch(crops.varied(recipe.batch))
        with fast_precision(device):
            indirect = network(batch.features, batch.light)
        return picture_loss(indirect, batch)

    fit(network, loss, recipe.stage, folder / f"checkpoint-{recipe.seed}.pt", progress)
    if not team.leads():
        return None
    losses = held_out_losses(network, held_out)
    write_light_net(network, folder / "light.onnx")
    return Outcome(folder / "light.onnx", *losses)
