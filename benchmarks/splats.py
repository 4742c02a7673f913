"""What splats cost to draw, beside the default level and beside Spark; and walking on them.

python benchmarks/splats.py CORPUS [--only cost|spark]
python benchmarks/splats.py CORPUS --only walk --trained alley.ply

`spark` needs Chromium and `npm install @sparkjsdev/spark three`. Exits with 1 on a missed target.
"""

import argparse
import math
import os
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np

import greylight as gl
from greylight.level.value import Cloud, Effect
from greylight.metrics.psnr import psnr
from greylight.render.device import device
from greylight.render.software.device import BACKEND
from greylight.render.splats.still import still_of
from greylight.scene.snapshot import Snapshot
from greylight.scene.tour import tour
from greylight.splats.files import read_splats, write_splats
from greylight.splats.value import joined
from greylight.world.bots.names import add_bots
from greylight.world.navigation.build import navmesh_of

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import spark

SIZE, FRAMES = (640, 360), 60
BOTS, WALK_TICKS = 16, 3 * 60 * 64


def orbit(count):
    """Round the biker, who just fills the picture's height."""
    angles = (math.tau * n / count for n in range(count))
    return [gl.Camera((3.1 * math.cos(a), 1.6, 3.1 * math.sin(a)), (0, 1.6, 0)) for a in angles]


def thickened(splats, count):
    """The same figure in so many splats: copies, each shifted a little within its original."""
    rng = np.random.default_rng(0)
    copies = joined([splats] * -(-count // len(splats)))
    copies = copies[rng.permutation(len(copies))[:count]]
    shifts = np.einsum("nij,nj->ni", copies.axes, rng.normal(0, 0.5, (count, 3)) * copies.scales)
    return replace(copies, positions=copies.positions + shifts)


def cost(biker):
    scan, alley = gl.load_level(biker), gl.load_level()
    cloud, around = scan.clouds[0], [(Snapshot(n), c) for n, c in enumerate(orbit(FRAMES))]
    stops = [(stop.snapshot, stop.camera) for stop in tour(alley, FRAMES, 5)]

    def wearing(splats, *effects):
        return replace(scan, clouds=(Cloud("biker", cloud.id, splats, effects=effects),))

    cases = {
        "the default level": (alley, stops, "classic", ""),
        "biker.spz": (scan, around, "classic", ""),
        "in the neural look": (scan, around, "neural", ""),
        "swaying": (wearing(cloud.splats, Effect("sway")), around, "classic", ""),
        "100,000 splats": (wearing(thickened(cloud.splats, 100_000)), around, "classic", ""),
        "1,000,000 splats": (wearing(thickened(cloud.splats, 1_000_000)), around, "classic", ""),
    }
    if device().adapter.info["backend_type"] != BACKEND:
        cases["as quads, through wgpu"] = scan, around, "classic", "wgpu"
    times, renderers = {name: [] for name in cases}, {}
    with ExitStack() as stack:
        for name, (level, _, look, rasteriser) in cases.items():
            os.environ["GREYLIGHT_SPLATS"] = rasteriser
            renderers[name] = stack.enter_context(gl.Renderer(level, SIZE, look))
        for frame in 2 * list(range(FRAMES)):  # the first lap is not counted
            for name, (_, views, _, _) in cases.items():
                start = perf_counter()
                _ = renderers[name].draw(*views[frame]).image
                times[name].append(1000 * (perf_counter() - start))
    ms = {name: np.percentile(own[FRAMES:], [50, 95]) for name, own in times.items()}
    for name, (median, high) in ms.items():
        print(
            f"{name:24} {median:6.1f} ms, {high:6.1f}   {median / ms['the default level'][0]:.2f}"
        )
    growth = ms["1,000,000 splats"][0] / ms["100,000 splats"][0]
    print(f"A million over a hundred thousand: {growth:.1f}")
    return ms["biker.spz"][0] <= 2 * ms["the default level"][0] and growth <= 10


def beside_spark(biker):
    level, splats, cameras = gl.load_level(biker), read_splats(biker).splats, orbit(12)
    with tempfile.TemporaryDirectory() as scratch, spark.opened() as viewer:
        renderer, world = gl.Renderer(level, SIZE, "classic"), gl.World(level)
        for suffix, options in (
            (".spz", {}),
            (".spz", spark.AS_TRAINED),
            (".ply", spark.AS_TRAINED),
        ):
            write_splats(splats, path := Path(scratch) / f"ours{suffix}")
            count, rows = viewer.load(path, options), []
            for camera in cameras:
                theirs_ms, picture = viewer.draw(camera, SIZE), viewer.picture()
                start = perf_counter()
                _ = renderer.draw(world, camera).image
                ours_ms, ours = 1000 * (perf_counter() - start), still_of(splats, camera, SIZE)
                shown, figure = ours.color.clip(0, 1), ours.alpha > 0.01
                scores = psnr(picture, shown), psnr(picture[figure], shown[figure])
                rows.append((theirs_ms, ours_ms, *scores))
            text = "Spark {:.0f} ms, ours {:.1f} ms; {:.1f} dB, or {:.1f} on the figure alone"
            kind = "as trained" if options else "its defaults"
            print(f"{path.name}, {count:,} splats, {kind}:", text.format(*np.median(rows, 0)))
    return count == len(splats)


def walk(trained):
    """Is there floor wherever the default level has it, and do bots stay on it?"""
    start = perf_counter()
    level, alley = gl.load_level(trained), gl.load_level()
    triangles = sum(len(node.mesh.triangles) for node in level.nodes)
    print(f"Loaded in {perf_counter() - start:.1f} s, with {triangles:,} collision triangles")
    mesh, standing, gaps = navmesh_of(alley), gl.World(level), []
    for x, y, z in mesh.middles.tolist():
        standing.join("ada", at=(x, y + 0.2, z))
        for _ in range(48):
            standing.step()
        gaps.append(standing.player("ada").position[1] - y)
        standing.leave("ada")
    fell, off_cm = np.less(gaps, -0.5), 100 * np.median(np.abs(gaps))
    share = mesh.areas_m2[fell].sum() / mesh.areas_m2.sum()
    print(f"Stood on {len(gaps)} polygons: {fell.sum()} sank, {share:.2%} of the area")
    print(f"The median is {off_cm:.1f} cm off the true floor")
    world, lowest, falls, walked_m = gl.World(level), alley.vertices[:, 1].min() - 1, 0, 0.0
    add_bots(world, BOTS)
    for _ in range(WALK_TICKS):
        before = world.players
        world.step()
        for was, now in zip(before, world.players, strict=True):
            falls += was.position[1] >= lowest > now.position[1]
            walked_m += math.hypot(*now.velocity[::2]) / 64
    print(f"{BOTS} bots walked {walked_m:,.0f} m, and fell through {falls} times")
    return share < 0.01 and falls == 0 and walked_m > 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", choices=("cost", "spark", "walk"))
    parser.add_argument("--trained", type=Path, help="the default level, from `splat train`")
    given, met = parser.parse_args(), True
    if given.only == "walk" and not given.trained:
        parser.error("walking needs --trained")
    biker = given.corpus / "splats" / "biker.spz"
    if given.only in (None, "cost"):
        met &= cost(biker)
    if given.only in (None, "spark"):
        met &= beside_spark(biker)
    if given.only in (None, "walk") and given.trained:
        met &= walk(given.trained)
    raise SystemExit(not met)


if __name__ == "__main__":
    main()
