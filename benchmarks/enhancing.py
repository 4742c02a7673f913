"""What `enhance` gains on clips that Cycles rendered with direct light only, and what it costs.

python benchmarks/enhancing.py --blender PYTHON_WITH_BPY [LEVEL ...] [--work DIR] [--models DIR]
python benchmarks/enhancing.py --costs

The Blender must have a denoiser, which the `bpy` package has and Debian's build has not.
"""

import argparse
import subprocess
import sys
import time
from collections import defaultdict
from dataclasses import replace
from itertools import cycle, islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from cycles_clips import clip

import greylight as gl
from greylight.capture.foreign.clip import Clip
from greylight.files import cache_dir
from greylight.looks.enhance.pipeline import Pipeline, Settings
from greylight.metrics.flicker import changes
from greylight.metrics.psnr import exposure_for, psnr, tone_mapped

LEVELS = ("5001", "5002", "5003", "dungeon")  # none is trained on
AMBIENTS = np.geomspace(0.002, 2, 60)
PEAK = (  # of a command, in kilobytes on Linux
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def flicker(shown, frames):
    """The mean change of a point's shown colour from frame to frame, along Cycles' own motion."""
    means = []
    for (before, was), (now, frame) in pairwise(zip(shown, frames, strict=True)):
        change, seen = changes(now, frame.depth, frame.motion[..., :2] * (1, -1), before, was.depth)
        means.append(np.abs(change[seen]).mean())
    return float(np.mean(means))


def methods(source, frames, models):
    """Each gives the clip's linear light. None is told the camera or the lens."""

    def enhanced(given=frames, refine=None, every=1, fresh=False):
        settings = Settings("plain", every=every, models=models)
        conventions = source.preset.conventions
        pipeline = Pipeline(settings, conventions, refine)
        for frame in given:
            yield (Pipeline(settings, conventions, refine) if fresh else pipeline)(frame).light

    return {
        "the hints alone": enhanced(refine=lambda hints: hints.bounce),
        "each frame by itself": enhanced(fresh=True),
        "enhance": enhanced(),
        "every third frame": enhanced(every=3),
        "no normals": enhanced([replace(frame, normal=None) for frame in frames]),
        "no albedo": enhanced([replace(frame, albedo=None) for frame in frames]),
    }


def measure(folder, models):
    """By method: PSNR against the full render, and flicker over the input's."""
    source = Clip(folder / "direct")
    frames = list(source)
    full = {int(path.stem) - 1: Clip(path)[0].color for path in (folder / "full").glob("*.exr")}
    exposure = exposure_for(np.array(list(full.values())))
    truths = {index: tone_mapped(color, exposure) for index, color in full.items()}

    def score(light_of):
        return np.mean([psnr(tone_mapped(light_of(i), exposure), t) for i, t in truths.items()])

    best = max(
        AMBIENTS / exposure, key=lambda a: score(lambda i: frames[i].color + frames[i].albedo * a)
    )
    clips = {
        "direct only": [frame.color for frame in frames],
        "the best constant ambient": [frame.color + frame.albedo * best for frame in frames],
        **methods(source, frames, models),
    }
    results = {}
    for name, lights in clips.items():
        lights = list(lights)
        shown = [tone_mapped(light, exposure) for light in lights]
        results[name] = score(lights.__getitem__), flicker(shown, frames)
    return {
        name: (db, change / results["direct only"][1]) for name, (db, change) in results.items()
    }


def quality(arguments):
    table, missed = defaultdict(list), False
    for name in arguments.levels:
        results = measure(clip(name, arguments.work, arguments.blender), arguments.models)
        print(f"\n{Path(name).stem}")
        for method, (db, change) in results.items():
            gain = db - results["direct only"][0]
            table[method].append((db, gain, change))
            print(f"  {method:26} {db:5.1f} dB  {gain:+5.1f}   flicker {change:4.2f}", flush=True)
        missed |= table["enhance"][-1][1] < 3 or table["enhance"][-1][2] > 1.1
    print("\nmean")
    for method, rows in table.items():
        print("  {:26} {:5.1f} dB  {:+5.1f}   flicker {:4.2f}".format(method, *np.mean(rows, 0)))
    print(f"\n3 dB and a flicker of 1.1, on every clip: {'MISSED' if missed else 'met'}")
    return missed


def peak_megabytes(capture, count, scratch):
    """Of the command, on a clip of so many frames that runs to and fro through the capture."""
    folder, files = scratch / f"long-{count}", sorted(capture.glob("*.exr"))
    folder.mkdir()
    for index, path in enumerate(islice(cycle(files + files[-2:0:-1]), count)):
        (folder / f"{index:05}.exr").symlink_to(path)
    command = [sys.executable, "-m", "greylight", "enhance", folder, "--out", scratch / "out.mp4"]
    return int(subprocess.check_output([sys.executable, "-c", PEAK, *command])) / 1024


def costs():
    with TemporaryDirectory() as name:
        scratch, capture = Path(name), Path(name) / "capture"
        command = ["render", "industrial", "--look", "classic", "--seconds", "1", "--out", capture]
        subprocess.run([sys.executable, "-m", "greylight", *command], check=True)
        source = Clip(capture)
        frames = list(source)
        for every in (1, 3):
            pipeline, times = Pipeline(Settings(every=every), source.preset.conventions), []
            pipeline(frames[0])
            for frame in frames[1:]:
                start = time.perf_counter()
                pipeline(frame)
                times.append(time.perf_counter() - start)
            print(f"640×360, light on every {every}: {1000 * np.mean(times):.1f} ms a frame")
        with gl.Enhancer() as enhancer:
            times = []
            for f, entry in zip(frames, source.manifest.frames, strict=True):
                start = time.perf_counter()
                enhancer.submit(
                    f.color, f.depth, normal=f.normal, albedo=f.albedo, camera=entry.camera
                )
                times.append(time.perf_counter() - start)
                time.sleep(1 / 60)
        print("submit: {:.2f} ms, at worst {:.2f}".format(*np.percentile(times, [50, 100]) * 1000))
        for count in (60, 600):
            print(f"{count} frames: {peak_megabytes(capture, count, scratch):.0f} MB at the peak")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("levels", nargs="*", default=LEVELS, help="seeds, names or files")
    parser.add_argument("--blender", default="blender", help="or a Python that has bpy")
    parser.add_argument("--work", type=Path, default=cache_dir() / "cycles", help="keeps the clips")
    parser.add_argument("--models", type=Path, help="a folder of other weights")
    parser.add_argument("--costs", action="store_true", help="time and memory, with no Blender")
    arguments = parser.parse_args()
    return costs() if arguments.costs else quality(arguments)


if __name__ == "__main__":
    raise SystemExit(main())
