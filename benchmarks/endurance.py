"""Is the wall still broken ten hours later? `python benchmarks/endurance.py [--hours N]`.

A player shoots down `vault`'s weak wall and leaves 16 bots to it. The game is then saved, and a
fresh process with an empty cache loads it. Exit status 1 if anything misses its target.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from hashlib import sha256
from pathlib import Path
from time import perf_counter, process_time

import numpy as np

import greylight as gl
from greylight.world import marks
from greylight.world.bots.names import add_bots
from greylight.world.state import TICKS_PER_S

LEVEL, WALL, BOTS = "vault", "weak wall", 16
TIMES_REAL_TIME = 20
ONWARD_TICKS = 60 * TICKS_PER_S  # that both go on for, after the reload
SIZE = (640, 360)
CAMERA = gl.Camera(position=(4.5, 1.7, 0.2), target=(9.0, 1.4, 2.3))  # at the wall, from the yard
# What memory may grow by, from the first tenth to the last. A mark is 52 bytes, and its entry in
# the set of marked cells up to 170. The rest is a few of the allocator's blocks.
MARK_BYTES = 256
SLACK_BYTES = 4 * 2**20


def resident_bytes() -> int:
    """Where there is no /proc it is the peak, which shows growth as well."""
    statm = Path("/proc/self/statm")
    if statm.exists():
        return int(statm.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # in bytes on macOS


def begun(level: gl.Level) -> gl.World:
    world = gl.World(level, seed=0)
    wall = next(entity for entity in level.entities if entity.name == WALL)
    world.join("ada", at=(6.0, 0.0, 2.1), toward=wall.at)
    for _ in range(2 * TICKS_PER_S):
        world.step({"ada": gl.Input(fire=True)})
    if not world.entity(WALL).broken:
        sys.exit(f"The {WALL} did not break.")
    world.leave("ada")
    add_bots(world, BOTS)
    world.step()  # with any compiling
    return world


def endure(world: gl.World, hours: float) -> list[tuple[str, bool]]:
    tenth = max(1, round(hours * 3_600 * TICKS_PER_S / 10))
    print(f"{'hours':>6} {'× real time':>12} {'resident MB':>12} {'marks':>9} {'rounds':>7}")
    samples, start, start_cpu = [], perf_counter(), process_time()
    for part in range(1, 11):
        before = perf_counter()
        for _ in range(tenth):
            world.step()
        speed, state = tenth / TICKS_PER_S / (perf_counter() - before), world.state
        samples.append((resident_bytes(), marks.count(state.marks)))
        print(
            f"{part * hours / 10:6.3g} {speed:12.1f} {samples[-1][0] / 2**20:12.1f} "
            f"{samples[-1][1]:9,} {state.round:7,}",
            flush=True,
        )
    played_s = 10 * tenth / TICKS_PER_S
    speed, cpu_speed = played_s / (perf_counter() - start), played_s / (process_time() - start_cpu)
    grown, marked = (last - first for first, last in zip(samples[0], samples[-1], strict=True))
    allowed = MARK_BYTES * marked + SLACK_BYTES
    return [
        (
            f"{speed:.1f} times real time ({cpu_speed:.1f} by CPU time); "
            f"the target is {TIMES_REAL_TIME}",
            speed >= TIMES_REAL_TIME,
        ),
        (
            f"memory grew by {grown / 2**20:.1f} MB after the first tenth, with {marked:,} new "
            f"marks; they allow {allowed / 2**20:.1f} MB",
            grown <= allowed,
        ),
    ]


def observed(world: gl.World) -> dict[str, object]:
    """What the two processes compare. It plays the world on."""
    wall = world.entity(WALL)
    with gl.Renderer(world.level, SIZE, "neural") as renderer:
        frames = [renderer.draw(world, CAMERA), renderer.draw(world, player=world.players[0].name)]
        unbroken = renderer.draw(gl.World(world.level), CAMERA)
        seen = {
            "digest": world.digest(),
            "pictures": [sha256(frame.image.tobytes()).hexdigest() for frame in frames],
            "neural": all(frame.look == "neural" for frame in frames) and not renderer.warnings,
            "broken": wall.broken,
            "wall pixels": int(np.count_nonzero(frames[0].ids == wall.id)),
            "unbroken wall pixels": int(np.count_nonzero(unbroken.ids == wall.id)),
        }
    onward = []
    for tick in range(ONWARD_TICKS):
        world.step()
        if (tick + 1) % TICKS_PER_S == 0:
            onward.append(world.digest())
    return seen | {"onward": onward}


def reloaded(world: gl.World) -> list[tuple[str, bool]]:
    with tempfile.TemporaryDirectory() as folder:
        save = Path(folder, "endurance.save")
        world.save(save)
        print(f"Saved tick {world.tick:,} in {save.stat().st_size / 2**20:.1f} MB.", flush=True)
        here = observed(world)
        child = subprocess.run(
            [sys.executable, __file__, "--load", str(save)],
            env={**os.environ, "GREYLIGHT_CACHE": str(Path(folder, "cache"))},
            stdout=subprocess.PIPE,
        )
    if child.returncode:
        return [("a fresh process loads the save", False)]
    there = json.loads(child.stdout)
    return [
        (f"the same digest, {there['digest'][:16]}", here["digest"] == there["digest"]),
        (
            "the same neural pictures, bit for bit, of the breach and through a bot's eyes",
            here["pictures"] == there["pictures"] and here["neural"] and there["neural"],
        ),
        (
            f"the wall is still broken: it has {there['wall pixels']} pixels, and "
            f"{there['unbroken wall pixels']:,} in a new game",
            there["broken"] and there["wall pixels"] == 0 < there["unbroken wall pixels"],
        ),
        (
            f"both go on alike for {ONWARD_TICKS // TICKS_PER_S} s",
            here["onward"] == there["onward"],
        ),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=10.0, help="of game time")
    parser.add_argument("--load", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not 0 < arguments.hours < 1e6:
        parser.error("--hours must be above 0")
    level = gl.load_level(LEVEL)
    if arguments.load:
        print(json.dumps(observed(gl.World.load(arguments.load, level))))
        return 0
    print(f"{BOTS} bots on {LEVEL} for {arguments.hours:g} hours of game time")
    world = begun(level)
    results = endure(world, arguments.hours) + reloaded(world)
    for text, met in results:
        print(f"{'ok  ' if met else 'MISS'} {text}")
    return 0 if all(met for _, met in results) else 1


if __name__ == "__main__":
    sys.exit(main())
