"""Every Freedoom map and ViZDoom scenario: load it, spawn, draw, and compare walls with ViZDoom's.

python benchmarks/wads.py [--only E1M1 MAP01 cig] [--neural] [--play]
"""

import argparse
import gc
import struct
import sys
import tempfile
import time
import timeit
import tracemalloc
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

import greylight as gl
from greylight.level.doom.wad import find_maps, list_maps, read_lumps
from greylight.reference.vizdoom_game import SIZE, DoomGame, bundled
from greylight.reference.vizdoom_walls import TOLERANCE_M, camera_of, view_from, wall_errors
from greylight.world.navigation.reach import survey

MOST_LOAD_S = 5.0
MOST_GROWTH = 12.0
LEAST_AGREEMENT = 0.95  # of a map's wall pixels, within one step of ViZDoom's depth
MOST_MOVED_M = 0.5  # from a start: a body that touches a wall or a step is pushed clear
LEAST_BRIGHTNESS, LEAST_CONTRAST = 20, 8  # of 255: the mean and the spread over a map's views
STARTS, TURNS = 4, (0, 100, 200)
BOT_TICKS = 300 * 64


@dataclass(frozen=True)
class Row:
    load_s: float
    cpu_s: float
    standing: bool
    brightness: float
    contrast: float
    agreement: float
    mirrored: float
    median_m: float

    @property
    def misses(self):
        checks = {
            "slow": self.load_s <= MOST_LOAD_S,
            "spawn": self.standing,
            "picture": self.brightness >= LEAST_BRIGHTNESS and self.contrast >= LEAST_CONTRAST,
            "walls": self.agreement >= LEAST_AGREEMENT,
        }
        return [name for name, holds in checks.items() if not holds]


def all_stand(level):
    """One at a time, as a newcomer steps aside from a player who is on a start near by."""
    world = gl.World(level)
    for spawn in level.of_kind("spawn"):
        world.join(spawn.name)
        for _ in range(16):
            world.step()
        player = world.player(spawn.name)
        moved_m = np.linalg.norm(np.subtract(player.position, spawn.at))
        if spawn.placed or not player.on_ground or moved_m > MOST_MOVED_M:
            return False
        world.leave(spawn.name)
    return True


def measure(path, name, look):
    start, cpu = time.perf_counter(), time.process_time()
    level = gl.load_level(path, map=name)
    load_s, cpu_s = time.perf_counter() - start, time.process_time() - cpu
    spawns, world = level.of_kind("spawn"), gl.World(level)
    errors, mirrored, images = [], [], []
    with (
        DoomGame(path, name, deathmatch=spawns[0].name != "player 1") as game,
        gl.Renderer(level, size=SIZE, look=look) as renderer,
    ):
        for spawn in spawns[:: -(-len(spawns) // STARTS)]:
            for turn in TURNS:
                view = view_from(game, spawn, turn)
                frame = renderer.draw(world, camera_of(view))
                assert frame.look == look, renderer.warnings
                errors.append(wall_errors(view, frame))
                mirrored.append(wall_errors(view, frame, mirrored=True))
                images.append(frame.image)
    errors, mirrored = np.concatenate(errors), np.concatenate(mirrored)
    shares = [float(np.mean(each <= TOLERANCE_M)) for each in (errors, mirrored)]
    picture = np.mean(images), np.mean([image.std() for image in images])
    return level, Row(load_s, cpu_s, all_stand(level), *picture, *shares, float(np.median(errors)))


def play(level):
    """From player 1's start alone: what `info` finds, and how a lone bot fares."""
    first, *others = level.of_kind("spawn")
    level = replace(level, entities=tuple(e for e in level.entities if e not in others))
    walking, goals = survey(level), level.of_kind("goal")
    lost = {thing.name for thing in walking.unreachable_entities}
    if not walking.complete or all(goal.name in lost for goal in goals):
        return "no way to an exit" if walking.complete else "too large to check"
    world = gl.World(level)
    world.join(first.name, bot=True)
    while world.winner is None and world.tick < BOT_TICKS:
        world.step()
    return f"a bot left in {world.tick / 64:.0f} s" if world.winner else "an exit, but no bot left"


def tiled(copies):
    """A WAD whose one map is E1M1 so many times over, without its textures."""
    path = bundled("freedoom1.wad")
    own = find_maps(path, read_lumps(path))["E1M1"].lumps
    widths = {"THINGS": 5, "LINEDEFS": 7, "SIDEDEFS": 15, "VERTEXES": 2, "SECTORS": 13}
    one = {name: np.frombuffer(own[name], "<i2").reshape(-1, n) for name, n in widths.items()}
    parts = []
    for copy in range(copies):
        parts.append({name: rows.copy() for name, rows in one.items()})
        things, lines, sides, vertices, sectors = parts[-1].values()
        for points in (things[:, :2], vertices):
            points += 5000 * (copy % 4), 5000 * (copy // 4)
        lines[:, :2] += copy * len(vertices)
        lines[:, 5:][lines[:, 5:] >= 0] += copy * len(sides)
        sides[:, -1] += copy * len(sectors)
        for tags in (lines[:, 4], sectors[:, -1]):
            tags[tags > 0] += 100 * copy
        things[things[:, 3] == 1, 3] = 11  # a start in every copy, so that each is lit
    body, listing = b"", struct.pack("<ii8s", 0, 0, b"E1M1")
    for name in widths:
        data = np.concatenate([part[name] for part in parts]).tobytes()
        listing += struct.pack("<ii8s", 12 + len(body), len(data), name.encode())
        body += data
    return struct.pack("<4sii", b"PWAD", 1 + len(widths), 12 + len(body)) + body + listing


def growth():
    """How many times the CPU time and the memory a map ten times the size takes."""
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        for copies in (1, 10):
            (path := Path(folder, "tiled.wad")).write_bytes(tiled(copies))
            load = partial(gl.load_level, path)
            seconds = min(timeit.repeat(load, "gc.enable()", time.process_time, 3, 1, {"gc": gc}))
            tracemalloc.start()
            load()
            costs.append((seconds, tracemalloc.get_traced_memory()[1]))
            tracemalloc.stop()
    return np.divide(costs[1], costs[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", help="names of maps or of WADs")
    parser.add_argument("--neural", action="store_true", help="draw that look, and not classic")
    parser.add_argument("--play", action="store_true", help="also look for a way to the exit")
    given = parser.parse_args()
    games = [bundled("freedoom1.wad"), bundled("freedoom2.wad")]
    gl.load_level(bundled("scenarios/basic.wad"))  # Numba loads its kernels
    rows = {}
    print(f"{'':34}load s  CPU s  lamps  bright  walls agree  if mirrored  median cm")
    for path in (*games, *sorted(bundled("scenarios").glob("*.wad"))):
        for name in list_maps(path):
            called = {path.stem, name} if path in games else {path.stem}
            if given.only and called.isdisjoint(given.only):
                continue
            level, row = measure(path, name, "neural" if given.neural else "classic")
            rows[path, name] = row
            print(
                f"{level.name:34}{row.load_s:6.2f}{row.cpu_s:7.2f}"
                f"{len(level.of_kind('lamp')):7}"
                f"{row.brightness:8.0f}{row.agreement:13.1%}{row.mirrored:13.1%}"
                f"{100 * row.median_m:11.1f}",
                play(level) if given.play and path in games else "",
                *(f"MISS: {miss}" for miss in row.misses),
                flush=True,
            )
    freedoom = [row for (path, _), row in rows.items() if path in games]
    for title, own in (("Freedoom", freedoom), ("All", list(rows.values()))):
        if own:
            loads, shares = [row.load_s for row in own], [row.agreement for row in own]
            print(
                f"{title}: {len(own)} maps. Load: median {np.median(loads):.2f} s, most"
                f" {max(loads):.2f} ({max(row.cpu_s for row in own):.2f} of CPU). Walls agree:"
                f" median {np.median(shares):.1%}, least {min(shares):.1%};"
                f" mirrored, most {max(row.mirrored for row in own):.1%}."
            )
    ratios = growth()
    print("Ten times the map: {:.1f} times the time, {:.1f} times the memory.".format(*ratios))
    is_blind = any(row.mirrored >= LEAST_AGREEMENT for row in freedoom)
    is_missed = max(ratios) > MOST_GROWTH or any(row.misses for row in rows.values())
    sys.exit(int(is_blind or is_missed or not rows))


if __name__ == "__main__":
    main()
