"""`greylight record`: shards from ViZDoom, or from a replay. Sound shards are not made again."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from greylight.capture.shard import Header, Shard, write_shard
from greylight.errors import GreylightError
from greylight.reference.freedoom.session import FOV, FRAME_S, SIZE, Arena
from greylight.reference.vizdoom_game import load_vizdoom
from greylight.scene.style import DREAM_THEMES

FREEDOOM = "Freedoom, by its contributors, under the BSD 3-Clause licence"
Warn = Callable[[str], None]


def is_recorded(path: Path, frames: int, warn: Warn) -> bool:
    """A damaged shard is moved aside, and not lost."""
    if not path.exists():
        return False
    try:
        (shard := Shard(path)).check()
    except GreylightError as error:
        aside = next(
            p for n in range(10**6) if not (p := path.with_suffix(f".damaged-{n}")).exists()
        )
        try:
            path.rename(aside)
        except OSError:
            raise error from None
        warn(f"{error} It has been renamed {aside.name}.")
        return False
    return len(shard) >= frames


def record_arena(path: Path, seed: int, frames: int) -> None:
    theme = DREAM_THEMES[seed % len(DREAM_THEMES)]
    arena = Arena(seed, theme)
    files = {"level.toml": arena.text.encode(), "map.wad": arena.wad}
    header = Header(SIZE, FOV, 1 / FRAME_S, theme, FREEDOOM)
    write_shard(path, header, arena.level, files, arena.play(frames))


def record_arenas(
    folder: Path, seeds: range, frames: int, jobs: int, advance: Callable[[], None], warn: Warn
) -> int:
    """Returns how many were new."""
    load_vizdoom()
    missing = {}
    for seed in seeds:
        if is_recorded(path := folder.absolute() / f"arena-{seed:06}.zip", frames, warn):
            advance()
        else:
            missing[seed] = path
    if jobs == 1 or len(missing) < 2:
        for seed, path in missing.items():
            record_arena(path, seed, frames)
            advance()
        return len(missing)
    # ViZDoom changes the working folder as it starts, so threads will not do.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"))
    try:
        for job in as_completed(
            pool.submit(record_arena, p, s, frames) for s, p in missing.items()
        ):
            job.result()
            advance()
    finally:
        pool.shutdown(cancel_futures=True)
    return len(missing)
