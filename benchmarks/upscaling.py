"""Super-resolution: its gain over Lanczos on unseen levels, and its cost beside a full-size draw.

python benchmarks/upscaling.py quality [LEVEL ...] [--sizes 1280x720 ...] [--views 4] [--style NAME]
python benchmarks/upscaling.py cost [LEVEL ...] [--sizes ...] [--styles ...] [--frames 30]
"""

import argparse
import time
from collections import defaultdict

import numpy as np
from PIL import Image

import greylight as gl
from greylight.cli.options import parse_size
from greylight.looks.upscale.upscaler import Upscaler, enlarged
from greylight.metrics.psnr import psnr
from greylight.render.device import device
from greylight.scene.style import DEFAULT_STYLE
from greylight.scene.tour import tour
from greylight.train.upscale.pairs import draw_pairs, halved, lanczos

TARGET_DB = 1.5
VIEW_EVERY_S = 4
FRAMES_A_SECOND = 5  # of the tour, so that a few frames see much of it
COLUMNS = ("Lanczos", "bicubic", "no network", "network", "small buffers", "no buffers", "filtered")


def scores(network, pair):
    """Lanczos in dB, and the others over it. `filtered` is over Lanczos on its own input."""

    def over_lanczos(picture, small=pair.image):
        return psnr(picture, pair.truth) - psnr(lanczos(small), pair.truth)

    size, filtered = pair.truth.shape[1::-1], halved(pair.truth)
    return (
        psnr(lanczos(pair.image), pair.truth),
        over_lanczos(np.array(Image.fromarray(pair.image).resize(size, Image.Resampling.BICUBIC))),
        over_lanczos(enlarged(pair.image, pair.tones, pair.fine, np.zeros_like)),
        over_lanczos(network.enlarge_toned(pair.image, pair.tones, pair.fine)),
        over_lanczos(network.enlarge_toned(pair.image, pair.plain_tones)),
        over_lanczos(network.enlarge_toned(pair.image, np.zeros_like(pair.tones))),
        over_lanczos(network.enlarge_toned(filtered, pair.plain_tones), filtered),
    )


def quality(given):
    network, rows = Upscaler(given.models), []
    print(f"{'':36}", *(f"{name:>13}" for name in (*COLUMNS, "worst view")))

    def tell(name, views):
        worst = min(view[COLUMNS.index("network")] for view in views)
        print(f"{name:36}", *(f"{db:13.2f}" for db in (*np.mean(views, 0), worst)), flush=True)

    for path in given.levels or ("alley", "dungeon", "industrial", "vault"):
        level = gl.load_level(path)
        stops = list(tour(level, given.views, 1 / VIEW_EVERY_S))
        views = [(stop.snapshot, stop.camera, size) for size in given.sizes for stop in stops]
        pairs = draw_pairs(level, given.style or level.style or DEFAULT_STYLE, views)
        found = np.reshape([scores(network, p) for p in pairs], (len(given.sizes), len(stops), -1))
        for (width, height), own in zip(given.sizes, found, strict=True):
            tell(f"{level.name} {width}x{height}", own)
        rows.append(found)
    for index, (width, height) in enumerate(given.sizes):
        tell(f"all {width}x{height}", np.concatenate([found[index] for found in rows]))
    gains = np.mean(rows, axis=(0, 2))[:, COLUMNS.index("network")]
    if min(gains) < TARGET_DB:
        raise SystemExit(f"MISSED: the target is a mean of {TARGET_DB} dB at each size")


def frame_times(renderers, stops, clock):
    """Median milliseconds of each, taken in turn, so that both share the machine's moods."""
    times = defaultdict(list)
    for stop in stops:
        for renderer in renderers:
            start = clock()
            frame = renderer.draw(stop.snapshot, stop.camera)
            assert frame.image.any() and not renderer.warnings, renderer.warnings
            times[renderer].append(1000 * (clock() - start))
    return [np.median(times[renderer]) for renderer in renderers]


def cost(given):
    clock = time.process_time if given.cpu_time else time.perf_counter
    print(device().adapter.summary)
    for level in map(gl.load_level, given.levels or ["alley"]):
        stops = list(tour(level, given.frames, FRAMES_A_SECOND))
        for style in (None if name == "own" else name for name in given.styles):
            with (
                gl.Renderer(level, style=style, models=given.models) as full,
                gl.Renderer(level, style=style, models=given.models, upscale=True) as half,
            ):
                for size in given.sizes:
                    full.size = half.size = size
                    frame_times((full, half), stops, clock)  # settles the light
                    drawn, upscaled = frame_times((full, half), stops, clock)
                    print(
                        f"{level.name:16} {style or 'own style':10} {size[0]:4}x{size[1]:<4}  "
                        f"full size {drawn:6.1f} ms  upscaled {upscaled:6.1f} ms  "
                        f"ratio {upscaled / drawn:.2f}",
                        flush=True,
                    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    measures = parser.add_subparsers(required=True)
    of_quality, of_cost = measures.add_parser("quality"), measures.add_parser("cost")
    for measure, run, sizes in (
        (of_quality, quality, [(640, 360), (1280, 720)]),
        (of_cost, cost, [(640, 360), (1280, 720), (1920, 1080)]),
    ):
        measure.add_argument("levels", nargs="*", help="by default, built-in ones")
        measure.add_argument("--sizes", nargs="+", type=parse_size, default=sizes)
        measure.add_argument("--models", help="a folder that holds another upscale.onnx")
        measure.set_defaults(run=run)
    of_quality.add_argument("--views", type=int, default=4)
    of_quality.add_argument("--style", help="by default, each level's own")
    of_cost.add_argument("--styles", nargs="+", default=["own", "clay"])
    of_cost.add_argument("--frames", type=int, default=20)
    of_cost.add_argument("--cpu-time", action="store_true", help="add up all threads' CPU time")
    given = parser.parse_args()
    given.run(given)


if __name__ == "__main__":
    main()
