"""The budget guard on the real renderer: what each step saves, and how it meets a load on the CPU.

python benchmarks/budget.py [LEVEL] [--budget MS] [--loads 1 6] [--seconds 20]
"""

import argparse
import itertools
import subprocess
import sys
import time
from contextlib import contextmanager
from statistics import fmean, median
from typing import NamedTuple

from rich.progress import track

import greylight as gl
from greylight.looks.guard.governor import Governor
from greylight.looks.guard.steps import Step
from greylight.metrics.psnr import psnr
from greylight.scene.tour import tour
from greylight.stopwatch import timing
from greylight.web.pacer import budget_for
from greylight.workers import CORES

SIZE, FPS, TOUR_S = (640, 360), 30, 8
RUN = 6  # frames in a row at one step: a whole number of each of the network's periods
HEADROOM = 1.5  # the budget, unless one is given, over a frame on the idle machine


class Drawn(NamedTuple):
    at_s: float
    step: Step
    ms: float


def name_of(step):
    network = f", the network 1 in {step.network_every}" if step.network_every > 1 else ""
    return "{}×{}".format(*step.size) + (" classic" if step.is_classic else network)


def draw(renderer, step, stop, wait=False):
    renderer.look = "classic" if step.is_classic else "neural"
    renderer.size, renderer.network_every = step.size, step.network_every
    with timing() as stages_ms:
        frame = renderer.draw(stop.snapshot, stop.camera, wait=wait)
        assert frame.image.any() and not renderer.warnings, renderer.warnings
    return frame.image, stages_ms


def price(renderer, steps, stops):
    """Prints each step's cost, and its error against the network run on every frame."""
    ms, network_ms, scores = ({step: [] for step in steps} for _ in range(3))
    for start in track(range(0, len(stops) - RUN, FPS), "Timing the steps", transient=True):
        for step in steps:  # in turn, so that all share the machine's moods
            run = stops[start : start + RUN]
            exact = [draw(renderer, step, stop, wait=True)[0] for stop in run]
            images, stages = zip(*(draw(renderer, step, stop) for stop in run), strict=True)
            ms[step].append(fmean(sum(frame.values()) for frame in stages))
            network_ms[step].append(fmean(frame["network"] for frame in stages))
            carried = [n for n in range(RUN) if n % step.network_every]
            scores[step] += [psnr(images[n], exact[n]) for n in carried]
    print("| Step | ms | of which the network | dB without it: median, worst |\n|---|---|---|---|")
    for step in steps:
        error = f"{median(scores[step]):.1f}, {min(scores[step]):.1f}" if scores[step] else ""
        costs = f"{median(ms[step]):.1f} | {median(network_ms[step]):.1f}"
        print(f"| {name_of(step)} | {costs} | {error} |")
    return median(ms[steps[0]])


@contextmanager
def loaded(count):
    """So many processes that do nothing but keep a core busy."""
    busy = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for process in busy:
            process.kill()
            process.wait()


def play(renderer, governor, stops, seconds):
    frames, start = [], time.monotonic()
    while (now := time.monotonic()) < start + seconds:
        stop, step = stops[int(now * FPS) % len(stops)], governor.step
        frames.append(Drawn(now - start, step, sum(draw(renderer, step, stop)[1].values())))
        governor.note(frames[-1].ms / 1000, time.monotonic())
    return frames


def report(title, frames, budget_ms):
    runs = [next(run) for _, run in itertools.groupby(frames, lambda frame: frame.step)]
    shares = (
        fmean(frame.ms <= budget_ms for frame in part)
        for part in (frames, [frame for frame in frames if frame.at_s >= runs[-1].at_s])
    )
    print(
        f"\n{title}: {len(runs) - 1} changes of step, the last after {runs[-1].at_s:.1f} s. "
        "{:.0%} of the frames were within the budget, and {:.0%} since then.".format(*shares)
    )
    print("  " + " → ".join(name_of(run.step) for run in runs))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("level", nargs="?")
    parser.add_argument("--budget", type=float, metavar="MS")
    parser.add_argument("--loads", type=int, nargs="+", default=[1, 6], help="processes a core")
    parser.add_argument("--seconds", type=float, default=20, help="with each load, and after it")
    arguments = parser.parse_args()
    level = gl.load_level(arguments.level)
    stops = list(tour(level, TOUR_S * FPS, FPS))
    with gl.Renderer(level, SIZE) as renderer:
        for stop in track(stops[::3], "Settling the light", transient=True):
            renderer.draw(stop.snapshot, stop.camera)
        idle_ms = price(renderer, budget_for(1, SIZE, "neural").steps(), stops)
        budget_ms = arguments.budget or HEADROOM * idle_ms
        print(f"\nThe budget is {budget_ms:.1f} ms.")
        stops += stops[::-1]  # there and back, so that it can go round with no leap
        for load in arguments.loads:
            governor = Governor(budget_for(budget_ms, SIZE, "neural"))
            play(renderer, governor, stops, 2)
            with loaded(load * CORES):
                frames = play(renderer, governor, stops, arguments.seconds)
            report(f"With {load * CORES} busy processes", frames, budget_ms)
            report("Once they end", play(renderer, governor, stops, arguments.seconds), budget_ms)


if __name__ == "__main__":
    main()
