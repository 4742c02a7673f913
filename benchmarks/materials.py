"""Speed, seams, likeness and variety: `python benchmarks/materials.py SCANS [KIND ...]`.

Likeness is the distance between albedos' ResNet-50 statistics: the mean and spread of each channel
in its first four stages. Needs torch and transformers.
"""

import argparse
import csv
from pathlib import Path
from time import perf_counter

import numpy as np
import torch
from PIL import Image
from transformers import ResNetModel

from greylight.materials.flow import Flow
from greylight.materials.kinds import KINDS
from greylight.materials.make import make_material
from greylight.materials.mapfiles import map_pictures
from greylight.models.network import SHIPPED
from greylight.srgb import to_srgb

SIDE, SEEN_SIDE = 512, 256
IMAGENET_MEAN, IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
COLUMNS = """\
seconds   the median for one set; of which rules: all but the network
seam      the step across the border over the mean inner step, and over the strongest (worst map)
own       the distance to the nearest of the kind's own scans
other     the distance to the nearest scan that only other kinds have, and its name
nearer    the seeds that are nearer their own
no net    `own` with the network not run
spread    the mean distance between seeds
copy      the highest correlation with its scans at any shift: 1 is a copy
"""


class TimedFlow:
    def __init__(self, flow: Flow, steps: int | None = None) -> None:
        self.sha256, self.licence, self.scans = flow.sha256, flow.licence, flow.scans
        self.learnt = flow.learnt
        self._flow, self._steps, self.seconds = flow, steps, 0.0

    def sample(self, *arguments):
        start = perf_counter()
        maps = self._flow.sample(*arguments, steps=self._steps)
        self.seconds = perf_counter() - start
        return maps


class Statistics:
    def __init__(self) -> None:
        self._network = ResNetModel.from_pretrained("microsoft/resnet-50").eval()

    @torch.inference_mode()
    def __call__(self, srgb: np.ndarray) -> np.ndarray:
        pixels = ((srgb - IMAGENET_MEAN) / IMAGENET_SPREAD).astype(np.float32)
        batch = torch.from_numpy(pixels).permute(2, 0, 1)[None]
        batch = torch.nn.functional.avg_pool2d(batch, SIDE // SEEN_SIDE)
        stages = self._network(batch, output_hidden_states=True).hidden_states[:4]
        parts = [torch.cat([stage.mean((0, 2, 3)), stage.std((0, 2, 3))]) for stage in stages]
        return torch.cat([part / part.norm() for part in parts]).numpy()


def read_scans(folder: Path) -> dict[str, np.ndarray]:
    """Each albedo. One that was stretched square is given its shape back, and repeated."""
    with (folder / "INDEX.tsv").open(encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    scans = {}
    for row in rows:
        width, height = map(int, row["source_size"].split("x"))
        repeats = max(1, round(width / height))
        image = Image.open(folder / row["name"] / "albedo.jpg").convert("RGB")
        pixels = np.asarray(image.resize((SIDE, SIDE // repeats), Image.Resampling.LANCZOS))
        scans[row["name"]] = np.tile(pixels, (repeats, 1, 1)) / 255
    return scans


def seam(maps) -> tuple[float, float]:
    ratios = []
    for picture in map_pictures(maps).values():
        values = np.atleast_3d(picture).astype(np.float32)
        for axis in (0, 1):
            steps = abs(values - np.roll(values, 1, axis)).mean((1 - axis, 2))
            if steps.mean() > 0.1:  # less is the rounding of a flat map
                ratios.append((steps[0] / steps[1:].mean(), steps[0] / steps[1:].max()))
    return tuple(np.max(ratios, 0))


def peak_correlation(tile: np.ndarray, scan: np.ndarray) -> float:
    tile, scan = ((grey - grey.mean()) / grey.std() for grey in (tile.mean(2), scan.mean(2)))
    spectrum = np.fft.rfft2(scan).conj()
    peaks = (np.fft.irfft2(np.fft.rfft2(turned) * spectrum).max() for turned in (tile, tile.T))
    return max(peaks) / tile.size


def measure(name, seeds, flow, scans, statistics, known) -> tuple[dict, str]:
    kind, timed, untrained = KINDS[name], TimedFlow(flow), TimedFlow(flow, steps=0)
    own = set(kind.like or kind.scans)
    others = {scan for other in KINDS.values() for scan in other.like or other.scans} - own

    def nearest(features, among):
        return min((float(np.linalg.norm(features - known[scan])), scan) for scan in among)

    rows, features, rivals = [], [], []
    for seed in range(seeds):
        start = perf_counter()
        maps = make_material(name, seed, SIDE, flow=timed).maps
        seconds = perf_counter() - start
        albedo = to_srgb(maps.albedo)
        features.append(statistics(albedo))
        plain = statistics(to_srgb(make_material(name, seed, SIDE, flow=untrained).maps.albedo))
        rivals.append(nearest(features[-1], others))
        copy = max(peak_correlation(albedo, scans[scan]) for scan in kind.scans)
        distances = nearest(features[-1], own)[0], rivals[-1][0], nearest(plain, own)[0]
        rows.append((seconds, seconds - timed.seconds, *seam(maps), *distances, copy))
    seconds, rules, to_mean, to_most, near, far, plain, copy = np.array(rows).T
    apart = [np.linalg.norm(a - b) for at, a in enumerate(features) for b in features[:at]]
    return {
        "seconds": np.median(seconds),
        "rules": np.median(rules),
        "seam/mean": to_mean.mean(),
        "seam/most": to_most.max(),
        "own": near.mean(),
        "other": far.mean(),
        "nearer": (near < far).mean(),
        "no net": plain.mean(),
        "spread": np.mean(apart),
        "copy": copy.max(),
    }, min(rivals)[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scans", type=Path, help="the folder of scans, with INDEX.tsv")
    parser.add_argument("kinds", nargs="*", help="by default, all")
    parser.add_argument("--seeds", type=int, default=3, choices=range(2, 17), metavar="N")
    parser.add_argument("--models", type=Path, default=SHIPPED, help="a folder of other weights")
    given = parser.parse_args()
    if unknown := set(given.kinds) - set(KINDS):
        parser.error(f"no such kind: {', '.join(sorted(unknown))}")

    flow, scans, statistics = Flow(given.models), read_scans(given.scans), Statistics()
    known = {name: statistics(albedo) for name, albedo in scans.items()}
    megabytes = (given.models / "materials.onnx").stat().st_size / 1e6
    print(
        f"Weights: {megabytes:.2f} MB. {given.seeds} seeds a kind, at {SIDE} pixels.\n\n{COLUMNS}"
    )
    results = []
    for name in given.kinds or KINDS:
        figures, rival = measure(name, given.seeds, flow, scans, statistics, known)
        if not results:
            print(" " * 17 + "".join(f"{title:>10}" for title in figures))
        results.append(list(figures.values()))
        print(f"{name:<17}" + "".join(f"{n:10.3f}" for n in results[-1]), f" {rival}", flush=True)
    for title, summary in (("mean", np.mean), ("least", np.min), ("most", np.max)):
        print(f"{title:<17}" + "".join(f"{n:10.3f}" for n in summary(results, 0)))


if __name__ == "__main__":
    main()
