"""A data set, checked and parted into what is trained on and what is scored."""

from collections.abc import Callable
from pathlib import Path
from zlib import crc32

from greylight.capture.shard import Shard, shard_paths
from greylight.errors import GreylightError
from greylight.looks.dream.inputs import STRIDE
from greylight.train.dream.rollout import Episode
from greylight.train.fitting import Progress

HELD_OUT_EVERY = 20  # about one shard in so many is only used to measure


def open_episodes(folder: Path, progress: Progress, warn: Callable[[str], None]) -> list[Episode]:
    """A faulty shard is left out, with a warning."""
    episodes, paths = [], shard_paths(folder)
    for done, path in enumerate(paths, 1):
        try:
            (shard := Shard(path)).check()
            if len(shard) < 2:
                raise GreylightError(f"{path}: it has only one frame.")
            episodes.append(Episode(shard))
        except GreylightError as error:
            warn(f"This shard is left out. {error}")
        progress("Checking shards", done, len(paths))
    if not episodes:
        raise GreylightError(
            f"{folder}: it has no sound shard. Run: greylight record --out {folder}"
        )
    if len(episodes) < sum(map(len, split(episodes))):
        warn(
            "There are too few shards to hold any out, so the scores are of frames that it learns."
        )
    return episodes


def split(episodes: list[Episode]) -> tuple[list[Episode], list[Episode]]:
    """Those to train on, and those to score. It goes by name, so adding shards moves none across.

    A small set may have none held out, and is then scored on some that it is trained on.
    """
    held_out = [e for e in episodes if crc32(e.shard.path.name.encode()) % HELD_OUT_EVERY == 0]
    taught = [episode for episode in episodes if episode not in held_out]
    return taught or episodes, held_out or taught[::HELD_OUT_EVERY]


def check_sizes(episodes: list[Episode]) -> None:
    first = episodes[0].shard
    for shard in (episode.shard for episode in episodes):
        size = "{}×{}".format(*shard.header.size)
        if shard.header.size != first.header.size:
            raise GreylightError(
                f"{shard.path}: its frames are {size}, unlike {first.path.name}'s."
            )
        if any(side % STRIDE for side in shard.header.size):
            raise GreylightError(f"{shard.path}: {size} is not a multiple of {STRIDE} each way.")
