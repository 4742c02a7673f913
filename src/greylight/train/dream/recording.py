"""`greylight record`: shards from ViZDoom, or from a replay. Sound shards are not made again."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from greylight.capture.shard import Header, Shard, write_shard
from greylight.cluster.pool import Pool
from greylight.cluster.processes import processes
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


def record_arena(frames: int, path: Path, seed: int) -> None:
    theme = DREAM_THEMES[seed % len(DREAM_THEMES)]
    arena = Arena(seed, theme)
    files = {"level.toml": arena.text.encode(), "map.wad": arena.wad}
    header = Header(SIZE, FOV, 1 / FRAME_S, theme, FREEDOOM)
    with closing(arena.play(frames)) as played:  # or an interrupted game's process lives on
        write_shard(path, header, arena.level, files, played)


def record_arenas(
    folder: Path, seeds: range, frames: int, workers: int | Pool, advance: Callable[[], None],
    warn: Warn,
) -> int:  # fmt: skip
    """Returns how many were new. `workers` may be a number of processes on this machine."""
    missing = []
    for seed in seeds:
        if is_recorded(path := folder.absolute() / f"arena-{seed:06}.zip", frames, warn):
            advance()
        else:
            missing.append((path, seed))
    if isinstance(workers, int):
        load_vizdoom()
        # ViZDoom changes the working folder as it starts, so threads will not do.
        workers = processes(min(workers, len(missing)))
    with workers.write(partial(record_arena, frames), missing) as made:
        for _ in made:
            advance()
    return len(missing)
