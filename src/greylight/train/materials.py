"""Training the material network, resumably: flow matching, then distilling it to a few steps."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec
import torch
from torch import Tensor

from greylight.materials.flow import CHANNELS, CONTEXT, INPUT_NAMES, QUARTER_TURN, Card
from greylight.train import team
from greylight.train.devices import choose_device, fast_precision, placed
from greylight.train.fitting import Progress, Stage, fit
from greylight.train.material_net import MaterialNet
from greylight.train.onnx_file import write_onnx
from greylight.train.scans import ScannedSet, read_sets
from greylight.train.swatch_crops import Batch, SwatchCrops
from greylight.train.swatches import Swatch, swatch_of
from greylight.workers import CORES, run_all, spans

# Sets that are one made pattern or one flat colour. Rules draw those better.
LEFT_OUT = (
    "tiles_", "fabric_Fabric032", "marble_marble_01", "metal_Metal032", "metalplate_Corrugated",
    "metalplate_MetalPlates006", "metalplate_factory", "planks_WoodSiding", "roof_RoofingTiles004",
)  # fmt: skip
# The eye minds the first colour and the relief most. The last colour is mostly JPEG noise.
CHANNEL_WEIGHTS = (1.0, 0.5, 0.15, 0.3, 0.8)
STUDENT_STEPS = 4
TEACHER_STEPS = 3  # within each of the student's; a multistep rule makes them second order


@dataclass(frozen=True)
class Recipe:
    steps: int
    distilling_steps: int
    seed: int = 0
    licence: str = "unstated"
    batch: int = 16
    crop: int = 36  # pixels a side, even. A small batch needs small crops, to show many scans
    rate: float = 2.5e-3


def _noised(batch: Batch, time: Tensor) -> tuple[Tensor, Tensor]:
    """Noise turned towards the detail until `time`, and the way that it is moving."""
    noise = torch.randn_like(batch.detail)
    angle = time[:, None, None, None] * QUARTER_TURN
    cos, sin = angle.cos(), angle.sin()
    return sin * batch.detail + cos * noise, cos * batch.detail - sin * noise


@cache
def _channel_weights(device: torch.device) -> Tensor:
    """Kept, since a CUDA graph cannot copy them from the host."""
    return torch.tensor(CHANNEL_WEIGHTS, device=device)


def _error(network: MaterialNet, batch: Batch, noisy: Tensor, time: Tensor, aim: Tensor) -> Tensor:
    with fast_precision(aim.device):
        guess = network(noisy, batch.context, batch.label, time)
    return ((guess - aim).square().mean((0, 2, 3)) * _channel_weights(aim.device)).mean()


def flow_loss(network: MaterialNet, batch: Batch) -> Tensor:
    count, device = len(batch.label), batch.label.device
    time = ((torch.arange(count, device=device) + torch.rand(count, device=device)) / count) ** 1.3
    noisy, velocity = _noised(batch, time)
    return _error(network, batch, noisy, time, velocity)


def distilling_loss(student: MaterialNet, teacher: MaterialNet, batch: Batch) -> Tensor:
    """One of the student's steps must land where several of the teacher's do."""
    device = batch.label.device
    time = torch.arange(len(batch.label), device=device) % STUDENT_STEPS / STUDENT_STEPS
    start = moved = _noised(batch, time)[0]
    stride, before = 1 / (STUDENT_STEPS * TEACHER_STEPS), None
    with torch.no_grad(), fast_precision(device):
        for step in range(TEACHER_STEPS):
            velocity = teacher(moved, batch.context, batch.label, time + step * stride)
            ahead = velocity if before is None else 1.5 * velocity - 0.5 * before
            moved, before = moved + ahead * (stride * QUARTER_TURN), velocity
    return _error(student, batch, start, time, (moved - start) * (STUDENT_STEPS / QUARTER_TURN))


def write_material_net(network: MaterialNet, card: Card, path: Path) -> None:
    pictures = (torch.zeros(1, depth, 64, 64) for depth in (CHANNELS, CONTEXT))
    given = (*pictures, torch.zeros(1, dtype=torch.int64), torch.zeros(1))
    notes = {"greylight": msgspec.json.encode(card).decode()}
    write_onnx(network, dict(zip(INPUT_NAMES, given, strict=True)), "velocity", path, notes)


def _swatches(sets: list[ScannedSet], progress: Progress) -> Iterator[Swatch]:
    for span in spans(len(sets), CORES):
        yield from run_all(swatch_of, sets[span])
        progress("Reading scans", span.stop, len(sets))


def train_materials(
    scans: Path, folder: Path, recipe: Recipe, progress: Progress, where: str = "auto"
) -> Path | None:
    """Train in `folder`, going on from the checkpoints that are there. Returns the weights."""
    device, sets = choose_device(where), read_sets(scans, LEFT_OUT)
    crops = SwatchCrops(_swatches(sets, progress), len(sets), device)
    torch.manual_seed(recipe.seed)
    teacher = placed(MaterialNet(len(sets)), device)
    fit(
        teacher,
        lambda: flow_loss(teacher, crops.batch(recipe.batch, recipe.crop)),
        Stage("Training", recipe.steps, recipe.rate, 0.5, recipe.seed),
        folder / f"teacher-{recipe.seed}.pt",
        progress,
    )
    student = copy.deepcopy(teacher)
    fit(
        student,
        lambda: distilling_loss(student, teacher, crops.batch(recipe.batch, recipe.crop)),
        Stage("Distilling", recipe.distilling_steps, recipe.rate / 5, 0.8, recipe.seed + 1),
        folder / f"student-{recipe.seed}-{recipe.steps}.pt",
        progress,
    )
    if not team.leads():
        return None
    named = {scanned.name: scan for scanned, scan in zip(sets, crops.scans, strict=True)}
    card = Card(recipe.licence, STUDENT_STEPS, named)
    write_material_net(student, card, folder / "materials.onnx")
    return folder / "materials.onnx"
