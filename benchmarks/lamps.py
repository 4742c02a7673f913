"""What a frame of a level with many lamps costs, beside the default level in the same run.

python benchmarks/lamps.py LEVEL [--map NAME] [--style NAME] [--views 60]

Both levels wear the same style and take turns, at 640×360 with read-back and settled light. Views
are taken along the tour, and again beside the lamps, since a tour may stay where there are none.
"""

import argparse
import time

import numpy as np

import greylight as gl
from greylight.render.device import device
from greylight.scene.snapshot import Snapshot
from greylight.scene.style import DEFAULT_STYLE
from greylight.scene.tour import TourStop, tour
from greylight.world.collision import collision_of

SIZE, MOST = (640, 360), 1.5
TOUR_S, REPEATS = 60, 3


def beside_lamps(level, count):
    """From under each lamp in turn, the way that sees furthest."""
    solids, lamps = collision_of(level).bvh, level.of_kind("lamp")
    turns = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ways = np.stack([np.sin(turns), np.zeros(16), np.cos(turns)], 1)
    for number in range(count):
        eye = np.array(lamps[number * len(lamps) // count].light.position)
        drop = solids.cast(eye, np.array([0.0, -1.0, 0.0])).distance[0]
        eye[1] -= drop - 1.6 if 1.6 < drop < np.inf else 0
        reach = np.minimum(solids.cast(np.tile(eye, (16, 1)), ways).distance, 50)
        yield TourStop(gl.Camera(tuple(eye), tuple(eye + ways[reach.argmax()])), Snapshot())


def costs(renderers, views, clock):
    """(views, levels) milliseconds."""
    for renderer, stops in zip(renderers, views, strict=True):
        for stop in stops:
            renderer.draw(stop.snapshot, stop.camera)
    times = np.zeros((len(views[0]), len(renderers), REPEATS))
    for view, level, repeat in np.ndindex(times.shape):
        stop, renderer, start = views[level][view], renderers[level], clock()
        frame = renderer.draw(stop.snapshot, stop.camera)
        assert frame.image.size and frame.look == renderer.look, renderer.warnings
        times[view, level, repeat] = 1000 * (clock() - start)
    return np.median(times, axis=2)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("level")
    parser.add_argument("--map")
    parser.add_argument("--style", help="by default, the level's own")
    parser.add_argument("--views", type=int, default=60)
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    arguments = parser.parse_args()
    levels = gl.load_level(arguments.level, map=arguments.map), gl.load_level()
    style, count = arguments.style or levels[0].style or DEFAULT_STYLE, arguments.views
    clock, met = time.process_time if arguments.cpu else time.perf_counter, True
    routes = {
        "tour": [list(tour(level, count, count / TOUR_S)) for level in levels],
        "beside lamps": [list(beside_lamps(level, count)) for level in levels],
    }
    print(device().adapter.summary)
    for level in levels:
        print(
            f"{level.name}: {len(level.triangles):,} triangles, {len(level.of_kind('lamp'))} lamps"
        )
    with (
        gl.Renderer(levels[0], SIZE, style=style) as one,
        gl.Renderer(levels[1], SIZE, style=style) as other,
    ):
        for look in ("classic", "neural"):
            one.look = other.look = look
            for route, views in routes.items():
                figures = np.percentile(costs((one, other), views, clock), [50, 95], axis=0)
                (median, slow), (own, default) = figures[:, 0] / figures[:, 1], figures[0]
                met &= (is_met := max(median, slow) <= MOST)
                print(
                    f"{look:8} {route:13} {own:5.1f} ms beside {default:5.1f}: median {median:.2f}"
                    f"  95th {slow:.2f}  target {MOST}  {'met' if is_met else 'MISSED'}"
                )
    return not met


if __name__ == "__main__":
    raise SystemExit(main())
