"""How long levels take to load, how that grows with their size, and what an edit costs here.

python benchmarks/loading.py [CORPUS] [--only real|growth|edit]

Times are of one core's CPU, once Numba's kernels are compiled. Memory is Python's and NumPy's.
Exits with 1 if a target is missed.
"""

import argparse
import gc
import multiprocessing
import os
import tempfile
import tracemalloc
from dataclasses import replace
from pathlib import Path
from time import process_time

import numpy as np
from mazes import WRITERS

import greylight as gl
from greylight.level.load import BUILTIN_FOLDER, FORMATS
from greylight.level.survey.complete import survey

MOST_S = 5.0
MOST_GROWTH = 12.0  # for ten times the size
MOST_EDIT_MS = 100.0  # a fifth of the half second in which an edit must show
RUNS = 3


def timed(work, runs=1):
    best = np.inf
    for _ in range(runs):
        result = None
        gc.collect()
        start = process_time()
        result = work()
        best = min(best, process_time() - start)
    return result, best


def real(corpus: Path) -> bool:
    print(
        "| Level | Triangles | Loads in | Drop from spawn | Surface in view |\n" + "|---" * 5 + "|"
    )
    met = True
    for path in sorted(path for path in (corpus / "levels").rglob("*") if path.suffix in FORMATS):
        level, seconds = timed(lambda path=path: gl.load_level(path))
        world = gl.World(level)
        start = world.join("ada").position
        for _ in range(128):
            world.step()
        drop_m = start[1] - world.player("ada").position[1]
        with gl.Renderer(level, size=(160, 90), look="classic") as renderer:
            frame = renderer.draw(world, player="ada")
            surface = np.isfinite(frame.depth)
            draws = surface.mean() > 0.1 and frame.image[surface].std() > 4
        stands = world.player("ada").on_ground and abs(drop_m) < 0.5
        met &= seconds <= MOST_S and stands and draws
        print(
            f"| {path.name} | {len(level.triangles):,} | {seconds:.2f} s "
            f"| {drop_m:z.2f} m{'' if stands else ' MISS'} "
            f"| {surface.mean():.0%}{'' if draws else ' MISS'} |",
            flush=True,
        )
    return met


def play(path: Path, traced: bool) -> tuple[int, float]:
    """Triangles; and the seconds, or else the peak megabytes, from a file to a world."""
    if traced:
        tracemalloc.start()
    start = process_time()
    level = gl.load_level(path)
    gl.World(level)
    spent = tracemalloc.get_traced_memory()[1] / 2**20 if traced else process_time() - start
    return len(level.triangles), spent


def cost(path: Path) -> tuple[int, float, float]:
    """Each run has a process to itself, so that a small level finds no memory ready for it."""
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        seconds = min(pool.apply(play, (path, False))[1] for _ in range(RUNS))
        triangles, megabytes = pool.apply(play, (path, True))
    return triangles, seconds, megabytes


def growth(formats: list[str]) -> bool:
    """Each has a spawn and light: the survey's cost is capped, and would flatter the ratio."""
    print("| Format | Triangles | Seconds | Ratio | Megabytes | Ratio |\n" + "|---" * 6 + "|")
    met = True
    for name in formats:
        write, rooms = WRITERS[name]
        costs = []
        for count in (rooms, 10 * rooms):
            with tempfile.TemporaryDirectory() as folder:
                costs.append(cost(write(Path(folder), count)))
        (few, fast, light), (many, slow, heavy) = costs
        met &= max(slow / fast, heavy / light) <= MOST_GROWTH
        print(
            f"| {name} | {few:,} → {many:,} | {fast:.2f} → {slow:.2f} | {slow / fast:.1f}× "
            f"| {light:.1f} → {heavy:.1f} | {heavy / light:.1f}× |",
            flush=True,
        )
    return met


def edit() -> bool:
    print("| Level | Loading | Survey, less its spawn and lights | World |\n" + "|---" * 4 + "|")
    met = True
    for path in sorted(BUILTIN_FOLDER.glob("*.toml")):
        level, load_s = timed(lambda path=path: gl.load_level(path), RUNS)
        gone = {entity.id for entity in level.entities if entity.kind in ("lamp", "spawn")}
        entities = tuple(entity for entity in level.entities if entity.id not in gone)
        nodes = tuple(node for node in level.nodes if node.id not in gone)
        bare = replace(level, sun=None, entities=entities, nodes=nodes)
        survey_s = timed(lambda bare=bare: survey(bare), RUNS)[1]
        world_s = timed(lambda level=level: gl.World(replace(level)), RUNS)[1]
        met &= 1000 * (load_s + survey_s + world_s) <= MOST_EDIT_MS
        times = " | ".join(f"{1000 * seconds:.0f} ms" for seconds in (load_s, survey_s, world_s))
        print(f"| {path.stem} | {times} |")
    return met


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", nargs="?", type=Path, default=os.environ.get("GREYLIGHT_CORPUS"))
    parser.add_argument("--only", choices=["real", "growth", "edit"])
    parser.add_argument("--formats", nargs="+", choices=WRITERS, default=list(WRITERS))
    arguments = parser.parse_args()
    if arguments.only in (None, "real") and not (Path(arguments.corpus or "") / "levels").is_dir():
        parser.error("give the corpus's folder, or set GREYLIGHT_CORPUS")
    with tempfile.TemporaryDirectory() as folder:
        for write, _ in WRITERS.values():
            gl.World(gl.load_level(write(Path(folder), 4)))
    parts = {
        "growth": lambda: growth(arguments.formats),  # first: it forks, and drawing starts threads
        "real": lambda: real(arguments.corpus),
        "edit": edit,
    }
    met = True
    for name, part in parts.items():
        if arguments.only in (None, name):
            met &= part()
            print()
    print("Targets met." if met else "A target was MISSED.")
    return met


if __name__ == "__main__":
    raise SystemExit(not main())
