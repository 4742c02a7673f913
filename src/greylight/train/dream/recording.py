"""`greylight record`: shards from ViZDoom, or from a replay. Sound shards are not made again."""

import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import closing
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
    with closing(arena.play(frames)) as played:  # or an interrupted game's process lives on
        write_shard(path, header, arena.level, files, played)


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
    _in_processes([(path, seed, frames) for seed, path in missing.items()], jobs, advance)
    return len(missing)


def _in_processes(
    orders: list[tuple[Path, int, int]], jobs: int, advance: Callable[[], None]
) -> None:
    """ViZDoom changes the working folder as it starts, so threads will not do."""
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _leave_ctrl_c) as pool:
        running: set[Future[None]] = set()
        try:
            while orders or running:
                while orders and len(running) < jobs:  # a queued job could not be cancelled
                    running.add(pool.submit(_work, *orders.pop(0)))
                done, running = wait(running, return_when=FIRST_COMPLETED)
                for job in done:
                    job.result()
                    advance()
        except BrokenExecutor:
            raise GreylightError(
                "A recording process died. Run it again, with fewer --jobs."
            ) from None
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.terminate()
            raise


def _leave_ctrl_c() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _work(path: Path, seed: int, frames: int) -> None:
    """When terminated, it first closes its game and removes its unfinished shard."""

    def unwind(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise SystemExit

    signal.signal(signal.SIGTERM, unwind)
    try:
        record_arena(path, seed, frames)
    except BaseException:
        if signal.getsignal(signal.SIGTERM) == signal.SIG_IGN:
            os._exit(1)
        raise
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
