"""What a game adds to a frame: players, bullet marks, breaking crates and several viewers.

python benchmarks/crowds.py [--frames 40]

Each case is drawn in turn with its baseline, and their median times are compared.
"""

import argparse
import time
from dataclasses import replace

import numpy as np

import greylight as gl
from greylight.level.levelfile import level_from_text
from greylight.scene.snapshot import PlayerPose, Snapshot
from greylight.world import marks

SIZE = (640, 360)
PLAYERS, MARKS, CRATES = 16, 150_000, 100
SIDE_M = 120  # of the yard: wide enough that the sun's shadow map follows the viewer
CAMERA = gl.Camera((60, 1.6, 24), (60, 1.4, 0))


def yard(health):
    """A sunlit yard with crates before one wall. They can be broken if they have health."""
    places = ((48 + 2.6 * (n % 10), 2 + 1.2 * (n // 10)) for n in range(CRATES))
    crates = ", ".join(
        f"{{kind='prop', at=[{x},0.4,{z}], size=0.8, health={health}}}" for x, z in places
    )
    outline = f"[[0,0],[{SIDE_M},0],[{SIDE_M},{SIDE_M}],[0,{SIDE_M}]]"
    text = (
        f"room = [{{outline={outline}, ceiling=6, sky=true}}]\n"
        f"entity = [{{kind='lamp', at=[60,4,8]}}, {{kind='spawn', at=[60,0,24]}}, {crates}]\n"
        "[sun]\ndirection = [0.5, -0.74, -0.42]\n"
    )
    return level_from_text(text.replace(", health=0", ""), "yard")


def runner(number, x, z):
    yaw, way = 47.0 * number, np.radians(47.0 * number)
    velocity = 5 * np.sin(way), 0.0, -5 * np.cos(way)
    return PlayerPose(
        str(number), 1_000_000 + number, (x, 0.0, z), (x, 1.6, z), yaw, 0.0, number, velocity,
        stride=number / PLAYERS,
    )  # fmt: skip


def marked(rng):
    """Marks all over the floor."""
    records = np.zeros(MARKS, marks.RECORD)
    records["position"], records["normal"] = (
        rng.uniform(0, (SIDE_M, 0, SIDE_M), (MARKS, 3)),
        (0, 1, 0),
    )
    return marks.extended((), records.tobytes())


def compare(title, frames, baseline, case):
    """Each is a function from a frame's number to the frame."""
    times = []
    for number in range(-2, frames):  # the first two settle the light
        for draw in (baseline, case):
            start = time.perf_counter()
            assert draw(number).image.any()
            times.append(1000 * (time.perf_counter() - start))
    before, after = np.median(np.reshape(times[4:], (-1, 2)), axis=0)
    print(f"  {title:44} {before:6.1f} ms to {after:6.1f} ms   x {after / before:.2f}")


def measure(look, frames):
    level, empty = yard(health=10), Snapshot()
    crowd = Snapshot(
        players=tuple(
            runner(n, 60 + (n * 0.618 % 1 - 0.5) * (4 + n), 20.0 - n) for n in range(PLAYERS)
        )
    )
    old = marked(np.random.default_rng(0))
    crates = [entity.id for entity in level.of_kind("prop")]
    apart = Snapshot(
        players=tuple(replace(runner(n, 30.0 + 20 * n, 25.0 * n + 20), yaw=0.0) for n in range(4))
    )
    with gl.Renderer(yard(health=0), SIZE, look) as base, gl.Renderer(level, SIZE, look) as ours:

        def plain(_):
            return base.draw(empty, CAMERA)

        def shooting(number):
            pages = marks.extended(old, old[0][: (number + 3) % 256 * marks.RECORD.itemsize])
            return ours.draw(Snapshot(marks=pages), CAMERA)

        def breaking(number):
            return ours.draw(Snapshot(gone=frozenset(crates[: number + 3])), CAMERA, wait=False)

        def in_turn(number):
            ours.size = SIZE if number % 2 else (SIZE[0] + 16, SIZE[1] - 9)
            return ours.draw(apart, player=str(number % 4))

        print(look)
        compare(
            f"{CRATES} crates that can break", frames, plain, lambda _: ours.draw(empty, CAMERA)
        )
        compare(
            f"{PLAYERS} players, 4 to 19 m off", frames, plain, lambda _: ours.draw(crowd, CAMERA)
        )
        compare(f"{MARKS:,} marks, and one more each frame", frames, plain, shooting)
        compare(
            "4 viewers far apart, at 2 sizes, in turn",
            frames,
            lambda _: base.draw(apart, player="1"),
            in_turn,
        )
        ours.size = SIZE
        compare("a crate breaks in every frame", min(frames, CRATES - 3), plain, breaking)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frames", type=int, default=40)
    frames = max(parser.parse_args().frames, 1)
    for look in ("classic", "neural"):
        measure(look, frames)


if __name__ == "__main__":
    main()
