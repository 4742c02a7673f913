"""The dream against ViZDoom on maps that it never saw, beside other conditionings.

python benchmarks/dream.py DATA [MODELS ...] [--work out/dream-benchmark] [--maps 12]

DATA is the training set, from which only the judge of opponents learns. Each of MODELS is a folder
that `greylight train dream` wrote; the shipped weights are always measured. A rollout is given the
true first frame, and then only poses and actions. Exits with 1 if a target is missed.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
from perceptual import Lpips
from PIL import Image
from rich.progress import track
from spotter import in_sight, trained_spotter

from greylight.capture.shard import Shard, shard_paths
from greylight.looks.dream.model import DreamModel
from greylight.metrics.psnr import psnr
from greylight.metrics.ssim import ssim
from greylight.train.dream.recording import record_arenas
from greylight.train.dream.rollout import Episode, Rollout
from greylight.workers import CORES
from greylight.world.inputs import Input

FIRST_SEED, LONG_SEED = 1_000_000, 2_000_000  # far from those that are trained on
HALF, LONG, LONG_MAPS, LPIPS_EVERY = 128, 5_000, 2, 16
STILL_FRAMES, AWAY_FRAMES, SOME_MAPS = 1_050, 128, 3  # a minute is 1,050 frames
HELD, TRUE = "first frame held", "ViZDoom"


class FirstGuess(DreamModel):
    """The shipped codes with no U-Net: with its heads and the noise at zero, it adds nothing."""

    def __init__(self, folder):
        graph = onnx.load(DreamModel(None).path)
        for weight in graph.graph.initializer:
            if ".heads." in weight.name:
                weight.raw_data = bytes(len(weight.raw_data))
        folder.mkdir(parents=True, exist_ok=True)
        onnx.save(graph, folder / "dream.onnx")
        super().__init__(folder)

    def paint(self, given):
        return super().paint(given._replace(noise=0 * given.noise))


def recorded(folder, seeds, frames):
    record_arenas(folder, seeds, frames, CORES, lambda: None, print)
    return [Episode(Shard(folder / f"arena-{seed:06}.zip")) for seed in seeds]


def dreamt(model, episode, moments, first=None, known=None):
    """A picture for each moment. `first` takes the place of the first."""
    rollout = Rollout(episode, model.design, 0)
    for moment in moments:
        picture = model.paint(rollout.inputs(moment, known))
        if first is not None:
            picture[..., :3], first = first, None
        rollout.remember(picture)
        yield picture[..., :3]


def followed(model, episode, start, stop, known=None):
    """The pictures of frames `start + 1` to `stop`."""
    moments = (episode.shard.moment(number) for number in range(start, stop + 1))
    pictures = dreamt(model, episode, moments, episode.truth(start), known)
    next(pictures)
    return pictures


def quality(models, episodes, spotter, table, sheet):
    lpips, scores, rows = Lpips(), defaultdict(list), []
    for episode in track(episodes, "Rolling out", transient=True):
        runs = {name: followed(model, episode, 0, 2 * HALF) for name, model in models.items()}
        held, shown = episode.truth(0), []
        for number in range(1, 2 * HALF + 1):
            truth, span = episode.truth(number), "1–128" if number <= HALF else "129–256"
            pictures = {name: next(run) for name, run in runs.items()}
            moment = episode.shard.moment(number)
            present = in_sight(episode, moment, dead=False)
            is_clear = present == in_sight(episode, moment)  # the columns are not told of corpses
            real = number % LPIPS_EVERY == 0 and lpips.features(truth)
            for name, picture in (pictures | {HELD: held, TRUE: truth}).items():
                if is_clear:
                    row = "Opponent seen" if present else "Opponent absent"
                    scores[row, name].append(spotter.sees(picture) == present)
                if name != TRUE:
                    scores[f"SSIM {span}", name].append(ssim(picture, truth))
                    scores[f"PSNR {span}", name].append(psnr(picture, truth))
                    if real:
                        distance = lpips.distance(lpips.features(picture), real)
                        scores[f"LPIPS {span}", name].append(distance)
            if number in (8, 130, 250):
                shown.append(np.vstack([truth, *pictures.values()]))
        rows.append(np.hstack(shown))
    table |= {key: np.mean(values) for key, values in scores.items()}
    for name in [*models, HELD, TRUE]:  # as if half of all frames had one
        both = table["Opponent seen", name], table["Opponent absent", name]
        table["Opponent presence", name] = np.mean(both)
    Image.fromarray((np.hstack(rows[:SOME_MAPS]) * 255 + 0.5).astype(np.uint8)).save(sheet)


def lap(path):
    """Along a path and back in reverse, then a full turn, to meet the first view anew."""
    out = [replace(m, snapshot=path[0].snapshot, shot_at=path[0].shot_at) for m in path]
    undone = [Input(-m.action.forward, -m.action.strafe, -m.action.turn) for m in path[:0:-1]]
    home = [replace(m, action=action) for m, action in zip(out[-2::-1], undone, strict=True)]
    turning = replace(out[0], action=Input(turn=10))
    return out + home + [replace(turning, yaw=turning.yaw + 10 * n) for n in range(1, 37)]


def memory(name, model, episodes, table):
    """Against its first view, which ours paints from nothing and the others from the truth."""
    still, back = [], []
    for episode in episodes:
        path = [episode.shard.moment(number) for number in range(AWAY_FRAMES)]
        first = None if model.design.conditioning == "world" else episode.truth(0)
        resting, given = replace(path[0], action=Input()), int(first is not None)
        moments = [resting] * (given + STILL_FRAMES)
        start, *rest = list(dreamt(model, episode, moments, first))[given:]
        still.append(min(psnr(picture, start) for picture in rest))
        *_, last = dreamt(model, episode, [resting] * given + lap(path), first)
        back.append(psnr(last, start))
    table["Still, worst dB", name], table["Revisit, worst dB", name] = min(still), min(back)


def mean_ssim(pictures, episode, start):
    return np.mean([ssim(picture, episode.truth(n)) for n, picture in enumerate(pictures, start)])


def context(name, model, episodes, table):
    for known in (0, 1, 2, model.design.context):
        runs = [mean_ssim(followed(model, e, 0, HALF // 2, known), e, 1) for e in episodes]
        table[f"SSIM 1–64, context {known}", name] = np.mean(runs)


def endurance(name, model, episodes, table):
    """The same last frames, reached after 5,000 and after 256: views differ more than ages do."""
    for age in (LONG, 2 * HALF):
        scores = []
        for episode in episodes:
            run = followed(model, episode, LONG - age, LONG)
            late = (picture for number, picture in enumerate(run) if number >= age - HALF)
            scores.append(mean_ssim(late, episode, LONG - HALF + 1))
        table[f"SSIM of the same 128 frames, at {age:,}", name] = np.mean(scores)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--work", type=Path, default=Path("out/dream-benchmark"))
    parser.add_argument("--maps", type=int, default=12)
    given, table = parser.parse_args(), {}
    models = {"shipped": DreamModel(None)} | {str(p): DreamModel(p, True) for p in given.models}
    if len(lengths := {model.training for model in models.values()}) > 1:
        raise SystemExit(f"These were not trained equally: {', '.join(sorted(lengths))}.")
    episodes = recorded(given.work, range(FIRST_SEED, FIRST_SEED + given.maps), 2 * HALF + 1)
    spotter = trained_spotter(
        lambda: [Episode(Shard(path)) for path in shard_paths(given.data)],
        given.work / "spotter.pt",
    )
    bare = {"no U-Net": FirstGuess(given.work / "bare")}
    quality(models | bare, episodes, spotter, table, given.work / "rollouts.png")
    for name, model in track(models.items(), "Remembering", transient=True):
        memory(name, model, episodes[:SOME_MAPS], table)
        context(name, model, episodes[:SOME_MAPS], table)
    long = recorded(given.work, range(LONG_SEED, LONG_SEED + LONG_MAPS), LONG + 1)
    endurance("shipped", models["shipped"], long, table)

    names = [*models, *bare, HELD, TRUE]
    print(f"| | {' | '.join(names)} |\n|{'---|' * (len(names) + 1)}")
    for row in sorted({row for row, _ in table}):
        cells = (f"{table[row, name]:.3f}" if (row, name) in table else "" for name in names)
        print(f"| {row} | {' | '.join(cells)} |")
    ours = {row: value for (row, name), value in table.items() if name == "shipped"}
    columns = [n for n, model in models.items() if model.design.conditioning == "columns"]
    ages = [ours[f"SSIM of the same 128 frames, at {age:,}"] for age in (LONG, 2 * HALF)]
    targets = {
        "SSIM of 0.80": ours["SSIM 129–256"] >= 0.8,
        "0.15 over the columns, at equal training": bool(columns)
        and all(ours["SSIM 129–256"] - table["SSIM 129–256", n] >= 0.15 for n in columns),
        "no worse at 5,000": round(ages[0], 3) >= max(round(ages[1], 3), 0.8),
        "35 dB": min(ours["Still, worst dB"], ours["Revisit, worst dB"]) >= 35,
        "opponent presence of 95%": ours["Opponent presence"] >= 0.95,
    }
    for target, is_met in targets.items():
        print(f"{target}: {'met' if is_met else 'MISSED'}")
    return not all(targets.values())


if __name__ == "__main__":
    raise SystemExit(main())
