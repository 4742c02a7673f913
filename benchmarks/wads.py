"""Every Freedoom map and ViZDoom scenario: load it, spawn, draw, and compare walls with ViZDoom's.

python benchmarks/wads.py [--only E1M1 MAP01 cig] [--neural] [--play]
"""

import argparse
import sys
import time
from dataclasses import dataclass, replace

import numpy as np

import greylight as gl
from greylight.level.doom.wad import list_maps
from greylight.reference.vizdoom_game import SIZE, DoomGame, bundled
from greylight.reference.vizdoom_walls import TOLERANCE_M, camera_of, view_from, wall_errors
from greylight.world.navigation.reach import survey

MOST_LOAD_S = 5.0
LEAST_AGREEMENT = 0.95  # of a map's wall pixels, within one step of ViZDoom's depth
MOST_FALL_M = 0.5  # from a start: a body on the edge of a step slips off it
LEAST_BRIGHTNESS, LEAST_CONTRAST = 20, 8  # of 255: the mean and the spread over a map's views
STARTS, TURNS = 4, (0, 100, 200)
BOT_TICKS = 300 * 64


@dataclass(frozen=True)
class Row:
    load_s: float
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
    world, spawns = gl.World(level), level.of_kind("spawn")
    for spawn in spawns:
        world.join(spawn.name)
    for _ in range(32):
        world.step()
    players = [(world.player(spawn.name), spawn.at) for spawn in spawns]
    return not any(spawn.placed for spawn in spawns) and all(
        player.on_ground and np.linalg.norm(np.subtract(player.position, at)) <= MOST_FALL_M
        for player, at in players
    )


def measure(path, name, look):
    start = time.perf_counter()
    level = gl.load_level(path, map=name)
    load_s = time.perf_counter() - start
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
    return level, Row(load_s, all_stand(level), *picture, *shares, float(np.median(errors)))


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


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", help="names of maps or of WADs")
    parser.add_argument("--neural", action="store_true", help="draw that look, and not classic")
    parser.add_argument("--play", action="store_true", help="also look for a way to the exit")
    given = parser.parse_args()
    games = [bundled("freedoom1.wad"), bundled("freedoom2.wad")]
    gl.load_level(bundled("scenarios/basic.wad"))  # Numba loads its kernels
    rows = {}
    print(f"{'':34}load s  lamps  bright  walls agree  if mirrored  median cm")
    for path in (*games, *sorted(bundled("scenarios").glob("*.wad"))):
        for name in list_maps(path):
            called = {path.stem, name} if path in games else {path.stem}
            if given.only and called.isdisjoint(given.only):
                continue
            level, row = measure(path, name, "neural" if given.neural else "classic")
            rows[path, name] = row
            print(
                f"{level.name:34}{row.load_s:6.2f}{len(level.of_kind('lamp')):7}"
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
                f"{title}: {len(own)} maps. Load {np.median(loads):.2f} s, at most {max(loads):.2f}."
                f" Walls agree {np.median(shares):.1%}, at least {min(shares):.1%};"
                f" mirrored, at most {max(row.mirrored for row in own):.1%}."
            )
    is_blind = any(row.mirrored >= LEAST_AGREEMENT for row in freedoom)
    sys.exit(int(is_blind or not rows or any(row.misses for row in rows.values())))


if __name__ == "__main__":
    main()
