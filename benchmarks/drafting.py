"""What an edit costs the editor's host, and how reading a level file grows with its rooms.

    python benchmarks/drafting.py

Times are CPU time, the least of several runs. Exits with 1 if a target is missed.
"""

import gc
import math
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import tomlkit

import greylight as gl
from greylight.level.drafting.draft import Draft
from greylight.level.load import BUILTIN_FOLDER
from greylight.web.editor import protocol
from greylight.web.editor.desk import Desk
from greylight.web.editor.workshop import Workshop

RUNS = 5
BUILD_MS = 120  # the host's share of the half second from an edit to the 3D view
GROWTH = 12  # for ten times the rooms


def grid(rooms: int) -> str:
    """Rooms that are open to their neighbours, with a prop in each and a lamp in one of twenty."""
    width, text = math.isqrt(rooms), "format = 1\n"
    for number in range(rooms):
        x, z = number % width * 6, number // width * 6
        outline = [[x, z], [x + 6, z], [x + 6, z + 6], [x, z + 6]]
        kind = "spawn" if number == 0 else "lamp" if number % 20 == 1 else "prop"
        text += f"\n[[room]]\noutline = {outline}\nfloor = {number % 3 / 5}\n"
        text += f'\n[[entity]]\nkind = "{kind}"\nat = {[x + 3, 1, z + 3]}\n'
    return text


def spent_ms(work: Callable[[], object]) -> float:
    gc.collect()
    started = time.process_time()
    work()
    return 1000 * (time.process_time() - started)


def edit_ms(file: Path) -> list[float]:
    """The change with the message that answers it, the level, and its problems."""
    workshop = Workshop()
    desk = Desk(Draft(file), workshop)
    page = desk.enter("", lambda: None)

    def change() -> None:
        ceiling = protocol.Change("set", ("room", 0, "ceiling"), 20 + page.document.revision)
        desk.obey(page, protocol.Edit(base=page.document.revision, changes=(ceiling,)))
        protocol.encode(page.document)

    steps = change, desk.made, lambda: workshop.findings(desk.made())
    runs = [[spent_ms(step) for step in steps] for _ in range(RUNS)]
    assert not page.news and workshop.last and workshop.last.trial.level
    return [min(times) for times in zip(*runs, strict=True)]


def tomlkit_ms(file: Path) -> float:
    text = file.read_text("utf-8")
    return spent_ms(lambda: tomlkit.parse(text).as_string())


def load_ms(*files: Path) -> list[float]:
    """In turns, so that a busy spell slows all of them."""
    runs = [[spent_ms(partial(gl.load_level, file)) for file in files] for _ in range(RUNS)]
    return [min(times) for times in zip(*runs, strict=True)]


def peak_mb(file: Path) -> float:
    tracemalloc.start()
    gl.load_level(file)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def main(folder: Path) -> bool:
    grids = {rooms: folder / f"{rooms} rooms.toml" for rooms in (100, 400, 1_000, 4_000)}
    for rooms, file in grids.items():
        file.write_text(grid(rooms))
    met = True
    print(f"{'ms':14}{'change':>8}{'tomlkit':>9}{'level':>8}{'problems':>10}")
    for file in [*sorted(BUILTIN_FOLDER.glob("*.toml")), grids[100], grids[1_000]]:
        change, level, problems = edit_ms(file)
        print(f"{file.stem:14}{change:8.1f}{tomlkit_ms(file):9.0f}{level:8.0f}{problems:10.0f}")
        met &= file.parent == folder or change + level <= BUILD_MS
    for rooms in (100, 400):
        files = grids[rooms], grids[10 * rooms]
        (time_ms, more_ms), (peak, more) = load_ms(*files), map(peak_mb, files)
        print(
            f"Loading {rooms:,} rooms takes {time_ms:.0f} ms and {peak:.1f} MB. Ten times as many "
            f"take {more_ms / time_ms:.1f} times the time and {more / peak:.1f} times the memory."
        )
        met &= max(more_ms / time_ms, more / peak) <= GROWTH
    return met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(Path(scratch)) else 1)
