"""The dream look in play: its cost beside Mitsuba with Open Image Denoise, and what it remembers.

python benchmarks/dreaming.py [LEVEL ...] [--seconds 15]

Frames are 640×360, with a player's weapon and HUD. On the tour, two opponents keep ahead. For the
cost of more players, bots play, and each one's view is drawn in turn.
Exits with 1 if a target is missed.
"""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np
from speed import PEER_EVERY, SIZE, timed

import greylight as gl
from greylight.metrics.psnr import psnr
from greylight.reference import Reference
from greylight.scene.publish import snapshot_of
from greylight.scene.tour import tour

FPS, MOST_PLAYERS, GAME_FRAMES = 20, 4, 100
TARGET_RATIO, TARGET_DB = 1 / 8, 35


def picture(renderer, *view, **who):
    frame = renderer.draw(*view, **who)
    assert frame.look == "dream", renderer.warnings
    return frame.image


def round_ms(level, count):
    """The median time to draw every player's view once, while bots play."""
    world, times = gl.World(level), []
    names = [world.join(f"bot {number}", bot=True).name for number in range(count)]
    with gl.Renderer(level, SIZE, "dream") as renderer:
        for _ in range(GAME_FRAMES):
            for _ in range(3):
                world.step({})
            times.append(timed(lambda: [picture(renderer, world, player=n) for n in names]))
    return np.median(times)


def measure(path, seconds):
    level = gl.load_level(path)
    world = gl.World(level)
    world.join("ada")
    (ada,) = snapshot_of(world).players

    def players(camera):
        ways = [(-0.7, -1.6, 3), (0.7, -1.6, 5)] @ camera.axes + camera.position
        others = (
            replace(ada, name=str(n), id=ada.id + n, color=n, position=tuple(at))
            for n, at in enumerate(ways.tolist(), 1)
        )
        return ada, *others

    stops = [
        (replace(stop.snapshot, players=players(stop.camera)), stop.camera)
        for stop in tour(level, int(seconds * FPS), FPS)
    ]
    peer, times = Reference(level, matte=True), defaultdict(list)
    if not peer.variant.startswith("llvm"):
        raise SystemExit(
            "Mitsuba has no LLVM here, so it would be no fair peer. Install libllvm19."
        )
    peer.denoised(stops[0][1], SIZE)
    with gl.Renderer(level, SIZE, "dream") as renderer:

        def draw(stop):
            return picture(renderer, *stop, player="ada")

        first = draw(stops[0])
        still = min(psnr(draw(stops[0]), first) for _ in range(60 * FPS))
        for index, stop in enumerate(stops):
            times["dream"].append(timed(draw, stop))
            if index % PEER_EVERY == 0:
                times["peer"].append(timed(peer.denoised, stop[1], SIZE))
        (state, camera), (x, y, z) = stops[0], stops[0][1].axes[2]
        yaw, pitch = np.degrees([np.arctan2(x, -z), np.arcsin(y)])
        turn = [(state, gl.Camera.facing(camera.position, yaw + 10 * n, pitch)) for n in range(37)]
        back = psnr([draw(stop) for stop in stops[::-1] + turn][-1], first)
    ours, theirs = (np.percentile(times[name], [50, 95]) for name in ("dream", "peer"))
    ratios, rounds = ours / theirs, [round_ms(level, count) for count in (1, 2, MOST_PLAYERS)]
    print(f"{level.name}: median and 95th percentile")
    print("  dream {:.0f}, {:.0f} ms   peer {:.0f}, {:.0f} ms".format(*ours, *theirs))
    print("  dream over peer {:.3f}, {:.3f}".format(*ratios), f"  target {TARGET_RATIO}")
    print(f"  still {still:.1f} dB   there, back and round {back:.1f} dB   target {TARGET_DB}")
    print("  all views of 1, 2 and 4 players {:.0f}, {:.0f}, {:.0f} ms".format(*rounds))
    return ratios.max() <= TARGET_RATIO and min(still, back) >= TARGET_DB


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("levels", nargs="*", default=["alley"])
    parser.add_argument("--seconds", type=float, default=15)
    given = parser.parse_args()
    met = [measure(path, given.seconds) for path in given.levels]
    return not all(met)


if __name__ == "__main__":
    raise SystemExit(main())
