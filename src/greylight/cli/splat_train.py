"""`greylight splat train`."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from greylight.cli import cluster, options
from greylight.cli.progress import terminal_bar
from greylight.cli.report import warn
from greylight.errors import GreylightError

if TYPE_CHECKING:
    from greylight.train.splats.source import Source


def train(
    source: Annotated[
        Path | None,
        typer.Argument(
            metavar="SOURCE",
            help="A level, or a folder of posed photographs. Left out: the default level.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The .ply, .spz or .glb to write.")
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(metavar="N", help="The time to take in all. By default 10.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(metavar="N", help="In place of --minutes: a run that repeats.")
    ] = None,
    splats: Annotated[
        int | None, typer.Option(metavar="N", help="The most splats. By default 500,000.")
    ] = None,
    size: Annotated[
        str | None,
        typer.Option(metavar="WxH", help="Of a view; photographs keep to its area. 640x360."),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML file of these and more settings.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Of the views and their order.")
    ] = None,
    device: Annotated[
        Literal["auto", "cpu", "cuda"] | None,
        typer.Option(help="Where to train: auto is CUDA, with gsplat, if both are present."),
    ] = None,
    style: options.Style = None,
    scale: options.Scale = None,
    up: Annotated[
        str | None,
        typer.Option(
            metavar="AXIS", help="The source's up axis: y or z; for poses also -y and so on."
        ),
    ] = None,
    map_name: options.Map = None,
    ray: cluster.Ray = None,
) -> None:
    """Fit splats to a level or to posed photographs. Run it again to resume."""
    begun = time.monotonic()
    if out is None:
        raise GreylightError("Say where the splats go: give --out NAME.ply.")
    if cluster.is_one_of_many():
        raise GreylightError(
            "Splats are fitted by one process: each step takes one view, and moves only the splats "
            "in it. Leave out torchrun. --ray shares out the drawing of a level's views."
        )
    from greylight.splats.files import check_writable
    from greylight.train.splats.checkpoint import Folder
    from greylight.train.splats.config import read_config
    from greylight.train.splats.training import train_splats

    check_writable(out)
    given: dict[str, Any] = {
        "minutes": minutes, "steps": steps, "splats": splats, "seed": seed, "device": device,
        "size": None if size is None else options.parse_size(size),
    }  # fmt: skip
    settings = read_config(
        config, {key: value for key, value in given.items() if value is not None}
    )
    opened = _source(source, style, scale, up, map_name, ray)
    with _stages() as progress:
        report = train_splats(opened, out, settings, progress, warn, begun)
    folder, views = Folder(out), len(report.each_db)
    print(
        f"{report.steps:,} steps on {report.views:,} views, in {report.seconds / 60:.1f} minutes.\n"
        f"Held out ({views} {'view' if views == 1 else 'views'}): {report.held_out_db:.2f} dB, "
        f"from {report.start_db:.2f} at the start. See {folder.sheet} and {folder.report.name}.\n"
        f"Wrote {out}: {report.splats:,} splats, {out.stat().st_size / 2**20:,.1f} MB."
    )


def _source(
    path: Path | None, style: str | None, scale: float | None, up: str | None, map_name: str | None,
    ray: str | None,
) -> "Source":  # fmt: skip
    from greylight.train.splats.photos.album import PhotoSource, holds_poses, read_poses

    if path and holds_poses(path):
        if style or map_name or ray:
            flag = "--style" if style else "--map" if map_name else "--ray"
            raise GreylightError(
                f"{path}: {flag} applies to a level, not photographs. Leave it out."
            )
        if scale is not None and not 0 < scale < math.inf:
            raise GreylightError(f"--scale {scale}: give the metres in one unit, a number above 0.")
        return PhotoSource(read_poses(path, warn), up, scale or 1.0)
    from greylight.cluster.pool import Pool
    from greylight.train.splats.filming import LevelSource

    options.check_style(style)
    pool = cluster.pool_at(ray) or Pool()
    level = options.opened_level(path, map_name, scale, up)
    return LevelSource(level, style, warn, (map_name, scale, up), pool)


@contextmanager
def _stages() -> Iterator[Callable[[str, float], None]]:
    """One bar, on a terminal only, that begins again with each stage."""
    with terminal_bar() as bar:
        task = bar.add_task("Starting", total=1)

        def progress(stage: str, share: float) -> None:
            if stage != bar.tasks[0].description:
                bar.reset(task, description=stage)
            bar.update(task, completed=share)

        yield progress
