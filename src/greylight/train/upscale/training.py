"""Training the upscaler, resumably: draw examples, fit, and write `upscale.onnx`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from greylight.arrays import Array
from greylight.cluster.pool import Pool
from greylight.looks.upscale.upscaler import Upscaler
from greylight.metrics.psnr import psnr
from greylight.train import team
from greylight.train.devices import choose_device, fast_precision, placed
from greylight.train.fitting import Progress, Stage, fit
from greylight.train.supply import Supply
from greylight.train.upscale.crops import random_batch
from greylight.train.upscale.network import UpscaleNet, composed, write_upscale_net
from greylight.train.upscale.pairs import Pair, lanczos, make_pairs, pairs_of_level, pairs_path

HELD_OUT_EVERY = 15  # one level in so many is only used to measure
COOLING = 0.7
ERROR_FLOOR = 3e-4  # 35 dB: a crop that is better than this counts no more steeply
BEST_DB = 60.0  # a view of nothing but a flat wall can be exact


@dataclass(frozen=True)
class Recipe:
    levels: int
    steps: int
    seed: int = 0
    batch: int = 12
    rate: float = 8e-3


@dataclass(frozen=True)
class Outcome:
    """Mean decibels over Lanczos, on held-out levels."""

    weights: Path
    fine_db: float  # with tones at full size
    small_db: float  # from small buffers alone


def _gains(upscaler: Upscaler, pair: Pair) -> Array:
    pictures = (
        lanczos(pair.image),
        upscaler.enlarge_toned(pair.image, pair.tones, pair.fine),
        upscaler.enlarge_toned(pair.image, pair.plain_tones),
    )
    scores = np.array([min(psnr(picture, pair.truth), BEST_DB) for picture in pictures])
    return scores[1:] - scores[0]


def train_upscale(
    folder: Path, recipe: Recipe, progress: Progress, pool: Pool | None = None
) -> Outcome | None:
    """Train in `folder`, going on from the examples and checkpoint that are there."""
    shown: list[Pair] = []
    held_out: list[Pair] = []
    examples = folder / "examples"
    supply = Supply(partial(pairs_path, examples), make_pairs, partial(pairs_of_level, examples))
    for number, pairs in enumerate(supply.levels(recipe.levels, progress, pool)):
        (shown if number % HELD_OUT_EVERY else held_out).extend(pairs)
    device = choose_device("cpu")  # the crops are described on the CPU, which would starve a GPU
    torch.manual_seed(recipe.seed)
    network = placed(UpscaleNet(), device)

    def loss() -> Tensor:
        features, start, detail, truth = random_batch(shown, recipe.batch)
        with fast_precision(device):
            answer = network(features.contiguous(memory_format=torch.channels_last))
        errors = composed(answer.float().contiguous(), start, detail) - truth
        # As in a mean of decibels: a few sparkling crops must not drown the rest.
        return (errors.square().mean((1, 2, 3)) + ERROR_FLOOR).log().mean()

    stage = Stage("Training", recipe.steps, recipe.rate, COOLING, recipe.seed)
    fit(network, loss, stage, folder / f"checkpoint-{recipe.seed}.pt", progress)
    if not team.leads():
        return None
    write_upscale_net(network, folder / "upscale.onnx")
    upscaler = Upscaler(folder)
    fine_db, small_db = np.mean([_gains(upscaler, pair) for pair in held_out], axis=0).tolist()
    return Outcome(folder / "upscale.onnx", fine_db, small_db)
