"""How fast a headless world runs: `python benchmarks/world.py [LEVEL ...] [--seconds N]`.

Each level is played by 16 bots, thinking included. The baseline is the same game with the bots'
inputs recorded and given back, so that nobody thinks. Times are of one core's CPU.
"""

import argparse
from time import process_time

import greylight as gl
from greylight.scene.tour import tour
from greylight.world.bots.names import add_bots
from greylight.world.navigation.build import navmesh_of
from greylight.world.state import TICK_S
from greylight.world.world import watching

BOTS = 16
TOUR_FRAMES = 900


def crowded(level: gl.Level) -> gl.World:
    world = gl.World(level)
    add_bots(world, BOTS)
    return world


def speed(world: gl.World, script: list[dict[str, gl.Input]]) -> float:
    """Times real time."""
    start = process_time()
    for inputs in script:
        world.step(inputs)
    return len(script) * TICK_S / (process_time() - start)


def watched(world: gl.World, ticks: int) -> tuple[list[dict[str, gl.Input]], int]:
    """What the bots chose at each tick, and how many were shot dead."""
    script, kills = [], 0
    with watching(world, lambda step: script.append(step.bot_inputs)):
        for _ in range(ticks):
            world.step()
            if any(player.hit_at == world.tick - 1 for player in world.players):
                kills += sum(player.died_at == world.tick - 1 for player in world.players)
    return script, kills


def measure(level: gl.Level, ticks: int) -> str:
    gl.World(level)
    start = process_time()
    mesh = navmesh_of(level)
    mesh_s = process_time() - start
    thinking, recorded, given = crowded(level), crowded(level), crowded(level)
    with_bots = speed(thinking, [{}] * ticks)  # first, so that it fills the bots' caches itself
    script, kills = watched(recorded, ticks)
    baseline = speed(given, script)
    if len({tuple(p.position for p in w.players) for w in (thinking, recorded, given)}) != 1:
        raise SystemExit(f"{level.name}: the three runs were not the same game.")
    start = process_time()
    tour(level, TOUR_FRAMES)
    return (
        f"| {level.name} | {len(level.triangles):,} | {len(mesh.bounds):,} | {mesh_s:.2f} s "
        f"| {with_bots:.0f}× | {baseline:.0f}× | {kills} "
        f"| {sum(player.wins for player in thinking.players)} | {process_time() - start:.2f} s |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("levels", nargs="*", default=["vault", "alley"])
    parser.add_argument("--seconds", type=int, default=180, help="of play on each level")
    arguments = parser.parse_args()
    start = process_time()
    crowded(gl.load_level("industrial")).step()
    print(f"First tick with bots, with any compiling: {process_time() - start:.1f} s\n")
    print(
        f"| Level | Triangles | Polygons | Building the mesh | {BOTS} bots, times real time "
        "| Their inputs alone | Kills | Rounds won | Planning a 30 s tour |"
    )
    print("|---" * 9 + "|")
    for name in arguments.levels:
        print(measure(gl.load_level(name), round(arguments.seconds / TICK_S)), flush=True)
