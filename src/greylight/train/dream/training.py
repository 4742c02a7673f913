"""`greylight train dream`: fit, resumably, and write `dream.onnx`, a curve and a sample sheet."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec
import onnx
import torch

from greylight.errors import GreylightError
from greylight.files import replacing
from greylight.looks.dream.inputs import NOTE, TRAINING_NOTE, Design, Inputs
from greylight.train.devices import choose_device, placed, reseed
from greylight.train.dream.code_fitting import CodeFitter
from greylight.train.dream.episodes import check_sizes, open_episodes, split
from greylight.train.dream.lessons import Lessons
from greylight.train.dream.network import Dream
from greylight.train.dream.review import Point, review, write_curves
from greylight.train.dream.rollout import Episode, Rollout, batched
from greylight.train.fitting import Progress, Stage
from greylight.train.optimiser import Optimiser

CHECKPOINT_EVERY = 500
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
        self.model.denoiser.constrain()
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
            self.model.design = was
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
    check_sizes(episodes)
    taught, held_out = split(episodes)
    torch.manual_seed(recipe.seed)
    run = Run(recipe.design, device, out / "checkpoint.pt")
    if run.step >= recipe.steps:
        warn(f"{run.path} already has {run.step:,} steps. To learn more, raise --steps.")
    else:
        themes = {*run.model.design.themes, *(episode.shard.header.theme for episode in taught)}
        run.model.design = msgspec.structs.replace(run.model.design, themes=tuple(sorted(themes)))
        run.save()  # a folder that cannot be written is found before any work is done
    stage = Stage("Training", recipe.steps, RATE, COOLING, recipe.seed)
    lessons, losses = Lessons(taught, run.model, recipe.batch, recipe.seed * 2**32 + run.step), []
    pixels = recipe.batch * math.prod(taught[0].shard.header.size)
    try:
        while run.step < stage.steps:
            reseed(device, stage.seed, run.step)
            loss = lessons.loss(own_frames=run.step >= OWN_FRAMES_AFTER * stage.steps)
            if not loss.isfinite():
                raise FloatingPointError
            run.learn(loss, stage.rate_at(run.step), pixels)
            losses.append(loss.item())
            if run.step % CHECKPOINT_EVERY == 0 or run.step == stage.steps:
                scores = review(run.model, held_out, out / "samples.png")
                run.curve.append(Point(run.step, sum(losses) / len(losses), *scores))
                losses = []
                run.save()
                write_curves(run.curve, out)
            progress(stage.name, run.step, stage.steps)
    except FloatingPointError:
        raise GreylightError(f"Training diverged at step {run.step}. Try another --seed.") from None
    except (KeyboardInterrupt, SystemExit, GreylightError):
        run.save()
        warn(f"Stopped at step {run.step:,}, which is saved. Run the same command to go on.")
        raise
    write_dream(run.model, held_out[0], out / "dream.onnx", f"{run.step} steps of {recipe.batch}")
    scores = review(run.model, held_out, out / "samples.png")
    return Point(run.step, run.curve[-1].loss if run.curve else float("nan"), *scores)


def write_dream(model: Dream, episode: Episode, path: Path, training: str) -> None:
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
        notes = {NOTE: msgspec.json.encode(model.design).decode(), TRAINING_NOTE: training}
        onnx.helper.set_model_props(graph, notes)
        onnx.save(graph, scratch)
