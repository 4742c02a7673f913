"""`greylight train dream`: fit, resumably, and write `dream.onnx`, a curve and a sample sheet."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import torch

from greylight.looks.dream.inputs import NOTE, TRAINING_NOTE, Design, Inputs
from greylight.train import team
from greylight.train.devices import choose_device, placed
from greylight.train.dream.code_fitting import CodeFitter
from greylight.train.dream.episodes import check_sizes, open_episodes, split
from greylight.train.dream.lessons import Lessons
from greylight.train.dream.network import Dream
from greylight.train.dream.review import Point, review, write_curves
from greylight.train.dream.rollout import Episode, Rollout, batched
from greylight.train.fitting import Diverged, Learner, Progress, Stage
from greylight.train.onnx_file import write_onnx

RATE, COOLING = 2e-3, 0.6
OWN_FRAMES_AFTER = 0.15  # of the steps


@dataclass(frozen=True)
class Recipe:
    design: Design
    steps: int
    batch: int
    seed: int = 0


PRESETS = {
    "cpu": Recipe(Design(), 6_000, 4),
    "gpu": Recipe(Design(widths=(64, 128, 192), blocks=2), 60_000, 16),
}


class Run(Learner):
    """Its checkpoint also holds the design, the codes' sightings and the curve."""

    checkpoint_every = 500

    def __init__(
        self, design: Design, device: torch.device, path: Path, held_out: Sequence[Episode] = ()
    ) -> None:
        self.model, self._held_out = Dream(design).to(device), held_out
        self.curve: list[Point] = []
        self._losses: list[float] = []
        self._codes = CodeFitter(self.model.codes) if self.model.codes else None
        super().__init__(self.model, path, placed(self.model.denoiser, device))

    def learn(self, loss: torch.Tensor, rate: float, pixels: int) -> None:
        if not loss.isfinite():
            raise Diverged(self.step)
        self.model.denoiser.zero_grad()
        loss.backward()
        self.average_gradients()
        if self._codes:
            self._codes.step(rate / RATE, pixels)
        self.optimiser.step()
        self.model.denoiser.constrain()
        self._losses.append(loss.item())

    def review(self) -> None:
        scores = review(self.model, self._held_out, self.path.with_name("samples.png"))
        self.curve.append(Point(self.step, sum(self._losses) / len(self._losses), *scores))
        self._losses = []
        write_curves(self.curve, self.path.parent)

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "design": msgspec.json.encode(self.model.design).decode(),
            "sightings": self._codes and self._codes.sightings,
            "curve": [tuple(point) for point in self.curve],
        }

    def load(self, state: dict[str, Any]) -> None:
        saved = msgspec.json.decode(state["design"], type=Design)
        for key in saved.__struct_fields__:
            was, now = getattr(saved, key), getattr(self.model.design, key)
            if key != "themes" and was != now:
                raise self.unfit(f"it was trained with {key} {was}, and this run has {now}")
        super().load({"network": state.get("model")} | state)  # its name in earlier releases
        self.model.design, self.curve = saved, [Point(*point) for point in state["curve"]]
        if self._codes:
            self._codes.sightings = state["sightings"]
            self._codes.rebuild()


def train_dream(
    data: Path, out: Path, recipe: Recipe, progress: Progress, warn: Callable[[str], None],
    where: str = "auto",
) -> Point | None:  # fmt: skip
    """Returns the last review."""
    device, episodes = choose_device(where), open_episodes(data, progress, warn)
    check_sizes(episodes)
    taught, held_out = split(episodes)
    torch.manual_seed(recipe.seed)
    run = Run(recipe.design, device, out / "checkpoint.pt", held_out)
    if run.step >= recipe.steps:
        warn(f"{run.path} already has {run.step:,} steps. To learn more, raise --steps.")
    else:
        themes = {*run.model.design.themes, *(episode.shard.header.theme for episode in taught)}
        run.model.design = msgspec.structs.replace(run.model.design, themes=tuple(sorted(themes)))
    stage = Stage("Training", recipe.steps, RATE, COOLING, recipe.seed)
    seed = (team.rank() << 96) + (recipe.seed << 32) + run.step
    lessons = Lessons(taught, run.model, recipe.batch, seed)
    pixels = recipe.batch * math.prod(taught[0].shard.header.size)

    def learn() -> None:
        loss = lessons.loss(own_frames=run.step >= OWN_FRAMES_AFTER * stage.steps)
        run.learn(loss, stage.rate_at(run.step), pixels)

    run.follow(stage, learn, progress)
    if not team.leads():
        return None
    training = f"{run.step} steps of {recipe.batch * team.size()}"
    write_dream(run.model, held_out[0], out / "dream.onnx", training)
    scores = review(run.model, held_out, out / "samples.png")
    return Point(run.step, run.curve[-1].loss if run.curve else float("nan"), *scores)


def write_dream(model: Dream, episode: Episode, path: Path, training: str) -> None:
    """The whole sampler as one graph, for a batch of one picture of any size."""
    weights, model = model.state_dict(), Dream(model.design).eval()
    model.load_state_dict(weights)
    if model.codes:
        model.codes.shrink()
    frame = Rollout(episode, model.design, 0).inputs(episode.shard.moment(0))
    inputs = dict(zip(Inputs._fields, batched([frame], torch.device("cpu")), strict=False))
    free = {
        name: {0: "covered"} if "card" in name else {1: "height", 2: "width"}
        for name in (*inputs, "frame")
    }
    notes = {NOTE: msgspec.json.encode(model.design).decode(), TRAINING_NOTE: training}
    write_onnx(model, inputs, "frame", path, notes, free=free, fold=False)  # codes stay as bytes
