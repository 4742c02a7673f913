"""What a frame costs along a moving tour, beside Mitsuba with Open Image Denoise in the same run.

python benchmarks/speed.py [LEVEL ...] [--style clay] [--seconds 30] [--all]
"""

import argparse
import time
from collections import defaultdict

import light
import numpy as np
import triangles
from rich.progress import track

import greylight as gl
from greylight.reference import Reference
from greylight.render.device import device
from greylight.scene.style import DEFAULT_STYLE, load_style
from greylight.scene.tour import tour
from greylight.stopwatch import STAGES, timing

SIZE, FPS = (640, 360), 30
PEER_EVERY = 15  # frames


def timed(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - start)


def live(level, style, stops):
    """As in play: the first walk through a level, at real pace, with light traced meanwhile."""
    times, settled = [], []
    with gl.Renderer(level, SIZE, style=style) as renderer:
        renderer.draw(stops[0].snapshot, stops[0].camera)
        start = time.perf_counter()
        while (index := int((time.perf_counter() - start) * FPS)) < len(stops):
            before = time.perf_counter()
            frame = renderer.draw(stops[index].snapshot, stops[index].camera, wait=False)
            assert frame.image.any()
            times.append(1000 * (time.perf_counter() - before))
            settled.append(frame.settled)
    return times, float(np.mean(settled))


def measure(path, style, seconds):
    level = gl.load_level(path)
    stops = list(tour(level, int(seconds * FPS), FPS))
    peer = Reference(level, matte=True)  # with no style and no gloss, which is the peer's fastest
    if not peer.variant.startswith("llvm"):
        raise SystemExit(
            "Mitsuba has no LLVM here, so it would be no fair peer. Install libllvm19."
        )
    peer.denoised(stops[0].camera, SIZE)
    times, stages = defaultdict(list), []
    # A renderer for each look, so that each pays for its own shadow updates.
    with (
        gl.Renderer(level, SIZE, "classic") as classic,
        gl.Renderer(level, SIZE, style=style) as neural,
    ):

        def draw(renderer, stop):
            frame = renderer.draw(stop.snapshot, stop.camera)
            assert frame.look == renderer.look, renderer.warnings
            return frame.image

        for stop in track(stops, "Settling the light", transient=True):
            draw(neural, stop)
        for renderer in (classic, neural):
            draw(renderer, stops[0])
        for index, stop in enumerate(stops):  # in turn, so that all share the machine's moods
            times["classic"].append(timed(draw, classic, stop))
            with timing() as spent:
                draw(neural, stop)
            times["neural, settled"].append(sum(spent.values()))
            stages.append([spent[name] for name in STAGES])
            if index % PEER_EVERY == 0:
                times["Mitsuba + OIDN"].append(timed(peer.denoised, stop.camera, SIZE))
    times["neural, first walk"], settled = live(level, style, stops)

    print(f"\n{level.name}: {len(level.triangles):,} triangles, {len(level.of_kind('lamp'))} lamps")
    figures = {name: np.percentile(values, [50, 95]) for name, values in times.items()}
    for name, (median, slow) in figures.items():
        print(f"  {name:22} median {median:6.1f} ms   95th {slow:6.1f} ms")
    medians = zip(STAGES, np.median(stages, axis=0), strict=True)
    print("  settled, by stage:", ", ".join(f"{name} {ms:.1f}" for name, ms in medians))
    print(f"  on the first walk, {settled:.0%} of a frame's probes were ready on average")
    met, finishes = True, load_style(style or level.style or DEFAULT_STYLE).surface.values()
    dressed = any(finish.prompt for finish in finishes)  # generated materials get more time
    for name, most in (("classic", 2.5 if dressed else 2), ("Mitsuba + OIDN", 1 / 12)):
        median, slow = figures["neural, settled"] / figures[name]
        verdict = "met" if max(median, slow) <= most else "MISSED"
        ratios = f"median {median:.3f}  95th {slow:.3f}"
        print(f"  neural / {name:14} {ratios}  target {most:.3g}  {verdict}")
        met &= max(median, slow) <= most
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("levels", nargs="*", default=["alley"])
    parser.add_argument("--style", help="by default, each level's own")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--all", action="store_true", help="clay's score and triangles' cost too")
    arguments = parser.parse_args()
    print(device().adapter.summary)
    met = [measure(path, arguments.style, arguments.seconds) for path in arguments.levels]
    if arguments.all:
        met.append(light.measure(False, light.options([]))["neural"] >= light.CLAY_DB)
        print()
        met.append(triangles.measure())
    return not all(met)


if __name__ == "__main__":
    raise SystemExit(main())
