"""What a frame costs on this graphics adapter, and how near its pictures are to another's.

python benchmarks/gpu.py [LEVEL ...] [--sizes 640x360 ...] [--save DIR] [--against DIR]

Save pictures on one adapter, then give that folder as --against on another, at the same commit.
GREYLIGHT_BACKEND chooses between Vulkan, OpenGL, Metal and D3D12.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import onnxruntime
from PIL import Image

import greylight as gl
from greylight.looks.renderer import LOOKS
from greylight.metrics.psnr import psnr
from greylight.render.device import device
from greylight.scene.tour import tour
from greylight.workers import CORES

FPS, SECONDS = 30, 15
VIEWS = 4  # of the tour, evenly spaced, are saved and compared
LEAST_DB = 40  # the same picture to rounding: an error of 2.5 in 255, as a root mean square
VISIBLE = 8  # in 255


def draw(renderer, stop):
    frame = renderer.draw(stop.snapshot, stop.camera)
    assert frame.look == renderer.look and not renderer.warnings, renderer.warnings
    return frame.image


def frame_times(renderer, stops):
    """Milliseconds with read-back, on a second walk, when the light has settled."""
    for stop in stops:
        draw(renderer, stop)
    times = []
    for stop in stops:
        start = time.perf_counter()
        draw(renderer, stop)
        times.append(1000 * (time.perf_counter() - start))
    return np.percentile(times, [50, 95])


def compare(pictures, folder):
    """The worst view's PSNR, and the largest share of a view's pixels that differ visibly."""
    scores, shares = [], []
    for name, picture in pictures.items():
        if not (folder / name).is_file():
            raise SystemExit(f"{folder / name}: no such picture. Save the same levels and sizes.")
        other = np.asarray(Image.open(folder / name))
        scores.append(psnr(picture, other))
        shares.append((abs(picture.astype(int) - other).max(2) > VISIBLE).mean())
    return min(scores), max(shares)


def measure(level, stops, size, look, arguments):
    label = f"{level.name}-{size[0]}x{size[1]}-{look}"
    line, met = f"{label:34}", True
    with gl.Renderer(level, size, look) as renderer:
        views = stops[:: len(stops) // VIEWS][:VIEWS]
        pictures = {f"{label}-{n}.png": draw(renderer, stop) for n, stop in enumerate(views)}
        if arguments.frames:
            median, slow = frame_times(renderer, stops[: arguments.frames])
            line += f" median {median:6.1f} ms   95th {slow:6.1f} ms"
    if arguments.against:
        worst, share = compare(pictures, arguments.against)
        met = worst >= LEAST_DB
        line += f"   worst {worst:5.1f} dB {'met' if met else 'MISSED'}   {share:.2%} differ"
    if arguments.save:
        arguments.save.mkdir(parents=True, exist_ok=True)
        for name, picture in pictures.items():
            Image.fromarray(picture).save(arguments.save / name)
    print(line, flush=True)
    return met


def size_of(text):
    width, height = text.split("x")
    return int(width), int(height)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("levels", nargs="*", default=["alley"])
    parser.add_argument("--sizes", nargs="+", type=size_of, default=[(640, 360), (1920, 1080)])
    parser.add_argument("--frames", type=int, default=FPS * SECONDS, help="to time; 0 for none")
    parser.add_argument("--save", type=Path, help="a folder for this adapter's pictures")
    parser.add_argument("--against", type=Path, help="a folder of another adapter's pictures")
    arguments = parser.parse_args()
    adapter = device().adapter
    print(f"{adapter.summary}, driver {adapter.info['description']}; {CORES} cores")
    print(f"ONNX Runtime {onnxruntime.__version__} has", *onnxruntime.get_available_providers())
    met = []
    for path in arguments.levels:
        level = gl.load_level(path)
        stops = list(tour(level, FPS * SECONDS, FPS))
        for size in arguments.sizes:
            met += [measure(level, stops, size, look, arguments) for look in LOOKS]
    return not all(met)


if __name__ == "__main__":
    raise SystemExit(main())
