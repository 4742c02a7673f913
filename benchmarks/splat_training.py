"""A step of splat training in Numba, beside the same step in the tests' PyTorch version.

python benchmarks/splat_training.py SPLATS [--level LEVEL] [--views 4]

SPLATS is what `greylight splat train LEVEL` wrote. The PyTorch version culls by depth and by tile,
blends each 16×16 tile as one tensor in float32, and steps with `torch.optim.Adam`, on all cores.
"""

import argparse
import sys
import tempfile
import time
from dataclasses import fields
from pathlib import Path

import numpy as np
import torch

import greylight as gl
from greylight.splats.files import read_splats
from greylight.train.splats.cloud import Cloud
from greylight.train.splats.config import Config
from greylight.train.splats.filming import LevelSource
from greylight.train.splats.raster.fitter import CpuFitter
from greylight.train.splats.schedule import lesson_at
from greylight.workers import CORES

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from slow_splats import slow_loss, slow_render

TARGET = 20


def torch_stepper(splats):
    leaves = [torch.tensor(getattr(splats, f.name), requires_grad=True) for f in fields(splats)]
    optimiser = torch.optim.Adam(leaves, 1e-6, fused=True)

    def step(view, lesson):
        c = view.camera
        picture = slow_render(*leaves, c.eye, c.rotation, c.focal, c.centre, c.size, c.near)
        optimiser.zero_grad()
        slow_loss(picture, view.pixels, lesson.background).backward()
        optimiser.step()

    return step


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("splats")
    parser.add_argument("--level")
    parser.add_argument("--views", type=int, default=4)
    given = parser.parse_args()
    splats, config = read_splats(given.splats).splats, Config(views=given.views, held_out=1)
    with tempfile.TemporaryDirectory() as store:
        source = LevelSource(gl.load_level(given.level), None, print)
        views = source.footage(config, Path(store), lambda *_: None).taught
    lesson, means = lesson_at(config, 0, 1.0), []
    print(f"{len(splats):,} splats at {config.size[0]}×{config.size[1]}, on {CORES} cores")
    for name, step in (
        ("Numba", CpuFitter(Cloud.of(splats)).step),
        ("PyTorch", torch_stepper(splats)),
    ):
        times = []
        for view in (views[0], *views):  # the first warms up
            begun = time.perf_counter()
            step(view, lesson)
            times.append(1000 * (time.perf_counter() - begun))
        means.append(np.mean(times[1:]))
        print(f"{name:8} {means[-1]:9.1f} ms a step: {np.round(times[1:]).tolist()}", flush=True)
    print(f"{means[1] / means[0]:.0f} times as fast. The target is {TARGET}.")


if __name__ == "__main__":
    main()
