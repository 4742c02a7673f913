"""`greylight record`."""

from pathlib import Path
from typing import Annotated

import typer

from greylight.cli import cluster, options
from greylight.cli.progress import progress
from greylight.cli.report import warn
from greylight.errors import GreylightError
from greylight.limits import MAX_EPISODE_FRAMES
from greylight.workers import CORES

USUAL_MAPS, MOST_JOBS = 120, 8


def record(
    replay: Annotated[
        Path | None,
        typer.Argument(metavar="REPLAY", help="Made by `play --record`. Left out: play ViZDoom."),
    ] = None,
    out: Annotated[Path, typer.Option(help="The data set's folder.")] = Path("out/data"),
    maps: Annotated[
        int | None,
        typer.Option(
            min=1, max=100_000, help=f"Generated maps, a shard each; {USUAL_MAPS} if not given."
        ),
    ] = None,
    frames: Annotated[
        int, typer.Option(min=2, max=MAX_EPISODE_FRAMES, help="In each shard.")
    ] = 400,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="Of the first map.")] = 0,
    jobs: Annotated[int, typer.Option(min=1, max=256, help="Maps at once, without --ray.")] = min(
        CORES, MOST_JOBS
    ),
    player: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose eyes, in a replay.")
    ] = None,
    look: options.Look = options.DEFAULT_LOOK,
    style: options.Style = None,
    rules: options.Rules = None,
    ray: cluster.Ray = None,
) -> None:
    """Record frames, actions, poses and maps to train the dream look on. Run it again to resume."""
    if replay is None:
        if player or style or rules or look != options.DEFAULT_LOOK:
            raise GreylightError(
                "--player, --look, --style and --rules are for a replay. Name one."
            )
        from greylight.train.dream.recording import record_arenas

        total, workers = maps or USUAL_MAPS, cluster.pool_at(ray) or jobs
        with progress("Playing maps", total) as advance:
            new = record_arenas(out, range(seed, seed + total), frames, workers, advance, warn)
    else:
        if maps or seed:
            raise GreylightError("--maps and --seed are for ViZDoom. Leave them out for a replay.")
        options.check_look(look)
        options.check_style(style)
        pool = cluster.pool_at(ray)
        from greylight.train.dream.refilming import Refilming

        job = Refilming(replay, player, look, style, rules, warn)
        with progress("Drawing frames", job.count) as advance:
            new, total = job.write(out, frames, advance, pool)
    print(f"Shards in {out}: {new} new, {total - new} already there.")
    print(f"Train on them: greylight train dream {out}")
