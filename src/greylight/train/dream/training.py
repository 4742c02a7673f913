"""`greylight train dream`: fit, resumably, and write `dream.onnx`, a curve and a sample sheet."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec
import onnx
import torch

from greylight.capture.shard import Shard, shard_paths
from greylight.errors import GreylightError
from greylight.files import replacing
from greylight.looks.dream.inputs import NOTE, STRIDE, Design, Inputs
from greylight.train.devices import choose_device, placed, reseed
from greylight.train.dream.code_fitting import CodeFitter
from greylight.train.dream.lessons import Lessons
from greylight.train.dream.network import Dream
from greylight.train.dream.review import Point, review, write_curves
from greylight.train.dream.rollout import Episode, Rollout, batched
from greylight.train.fitting import Progress, Stage
from greylight.train.optimiser import Optimiser

HELD_OUT_EVERY = 20  # one shard in so many is only used to measure
CHECKPOINT_EVERY = 500
RATE, COOLING = 3e-3, 0.6
OWN_FRAMES_AFTER = 0.15  # of the steps


@dataclass(frozen=True)
class Recipe:
    design: Design
    steps: int
    batch: int
    seed: int = 0


PRESETS = {
    "cpu": Recipe(Design(), 10_000, 4),
    "gpu": Recipe(Design(widths=(64, 128, 192), blocks=2), 60_000, 16),
}


def open_episodes(folder: Path, progress: Progress, warn: Callable[[str], None]) -> list[Episode]:
    """A faulty shard is left out, with a warning."""
    episodes, paths = [], shard_paths(folder)
    for done, path in enumerate(paths, 1):
        try:
            (shard := Shard(path)).check()
            episodes.append(Episode(shard))
        except GreylightError as error:
            warn(f"This shard is left out. {error}")
        progress("Checking shards", done, len(paths))
    if not episodes:
        raise GreylightError(
            f"{folder}: it has no sound shard. Run: greylight record --out {folder}"
        )
    return episodes


def split(episodes: list[Episode]) -> tuple[list[Episode], list[Episode]]:
    """Those to train on, and those held out. A lone episode is both."""
    held_out = episodes[::-1][::HELD_OUT_EVERY]
    return [episode for episode in episodes if episode not in held_out] or episodes, held_out


def _check_sizes(episodes: list[Episode]) -> None:
    first = episodes[0].shard
    for shard in (episode.shard for episode in episodes):
        size = "{}×{}".format(*shard.header.size)
        if shard.header.size != first.header.size:
            raise GreylightError(
                f"{shard.path}: its frames are {size}, unlike {first.path.name}'s."
            )
        if any(side % STRIDE for side in shard.header.size):
            raise GreylightError(f"{shard.path}: {size} is not a multiple of {STRIDE} each way.")


class Run:
    """A model with its optimisers and its curve: all that a checkpoint holds."""

    def __init__(self, design: Design, device: torch.device, path: Path) -> None:
        self.model, self.path, self.step = Dream(design).to(device), path, 0
        placed(self.model.denoiser, device)
        self.curve: list[Point] = []
        self._optimiser = Optimiser(self.model.denoiser)
        codes = self.model.codes
        self._codes = CodeFitter(codes) if codes else None
        if path.exists():
            self._resume(device)

    def learn(self, loss: torch.Tensor, rate: float, pixels: int) -> None:
        self.model.denoiser.zero_grad()
        loss.backward()
        self._optimiser.rate.fill_(rate)
        self._optimiser.step()
        if self._codes:
            self._codes.step(rate / RATE, pixels)
        self.step += 1

    def save(self) -> None:
        state = {
            "design": msgspec.json.encode(self.model.design).decode(),
            "model": self.model.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "sightings": self._codes and self._codes.sightings,
            "step": self.step,
            "curve": [tuple(point) for point in self.curve],
        }
        with replacing(self.path) as scratch:
            torch.save(state, scratch)

    def _resume(self, device: torch.device) -> None:
        mend = "Give another --out, or move it away to start again."
        try:
            saved = torch.load(self.path, map_location=device, weights_only=True)
            was, now = msgspec.json.decode(saved["design"], type=Design), self.model.design
            for key in now.__struct_fields__:
                if key != "themes" and getattr(was, key) != getattr(now, key):
                    raise GreylightError(
                        f"{self.path}: it was trained with {key} {getattr(was, key)}, and this "
                        f"run has {getattr(now, key)}. {mend}"
                    )
            self.model.load_state_dict(saved["model"])
            self._optimiser.load_state_dict(saved["optimiser"])
            if self._codes:
                self._codes.sightings = saved["sightings"]
                self._codes.rebuild()
            self.step, self.curve = saved["step"], [Point(*point) for point in saved["curve"]]
        except GreylightError:
            raise
        except Exception:  # torch raises many kinds for a damaged or foreign file
            raise GreylightError(f"{self.path}: is damaged, or not a dream's. {mend}") from None


def train_dream(
    data: Path, out: Path, recipe: Recipe, progress: Progress, warn: Callable[[str], None],
    where: str = "auto",
) -> Point:  # fmt: skip
    """Returns the last review. An interrupted run saves the step that it has reached."""
    device, episodes = choose_device(where), open_episodes(data, progress, warn)
    _check_sizes(episodes)
    taught, held_out = split(episodes)
    themes = tuple(sorted({episode.shard.header.theme for episode in taught}))
    torch.manual_seed(recipe.seed)
    run = Run(msgspec.structs.replace(recipe.design, themes=themes), device, out / "checkpoint.pt")
    stage = Stage("Training", recipe.steps, RATE, COOLING, recipe.seed)
    lessons, losses = Lessons(taught, run.model, recipe.batch, recipe.seed * 2**32 + run.step), []
    pixels = recipe.batch * math.prod(taught[0].shard.header.size)
    try:
        while run.step < stage.steps:
            reseed(device, stage.seed, run.step)
            loss = lessons.loss(own_frames=run.step >= OWN_FRAMES_AFTER * stage.steps)
            if not loss.isfinite():
                raise GreylightError(f"Training diverged at step {run.step}. Try another --seed.")
            run.learn(loss, stage.rate_at(run.step), pixels)
            losses.append(loss.item())
            if run.step % CHECKPOINT_EVERY == 0 or run.step == stage.steps:
                scores = review(run.model, held_out, out / "samples.png")
                run.curve.append(Point(run.step, sum(losses) / len(losses), *scores))
                losses = []
                run.save()
                write_curves(run.curve, out)
            progress(stage.name, run.step, stage.steps)
    except (KeyboardInterrupt, SystemExit):
        run.save()
        warn(f"Stopped at step {run.step:,}, which is saved. Run the same command to go on.")
        raise
    write_dream(run.model, held_out[0], out / "dream.onnx")
    scores = review(run.model, held_out, out / "samples.png")
    return Point(run.step, run.curve[-1].loss if run.curve else float("nan"), *scores)


def write_dream(model: Dream, episode: Episode, path: Path) -> None:
    """The whole sampler as one graph, for a batch of one picture of any size."""
    weights, model = model.state_dict(), Dream(model.design).eval()
    model.load_state_dict(weights)
    if model.codes:
        model.codes.shrink()
    frame = Rollout(episode, model.design, 0).inputs(episode.shard.moment(0))
    arguments = tuple(batched([frame], torch.device("cpu")))
    names = list(Inputs._fields[: len(arguments)])
    axes = {name: {0: "covered"} if "card" in name else {1: "height", 2: "width"} for name in names}
    with replacing(path) as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the newer exporter needs another package, for no gain
        torch.onnx.export(
            model, arguments, scratch, input_names=names, output_names=["frame"], opset_version=17,
            dynamo=False, do_constant_folding=False,  # or the codes would be stored as floats
            dynamic_axes=axes | {"frame": {1: "height", 2: "width"}},
        )  # fmt: skip
        graph = onnx.load(scratch)
        onnx.helper.set_model_props(graph, {NOTE: msgspec.json.encode(model.design).decode()})
        onnx.save(graph, scratch)
