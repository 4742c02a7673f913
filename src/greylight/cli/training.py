"""What the `train` commands share: their options, their progress bars and their team."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import typer

from greylight.cli.cluster import is_one_of_many, pool_at
from greylight.cli.report import warn
from greylight.errors import GreylightError

if TYPE_CHECKING:
    from greylight.cluster.pool import Pool

Out = Annotated[Path, typer.Option(help="Folder for the weights, and for all that resuming needs.")]
Levels = Annotated[int, typer.Option(min=2, help="Generated levels to make examples of.")]
Paths = Annotated[int, typer.Option(min=2, max=2048, help="Paths traced for each target pixel.")]
Steps = Annotated[int, typer.Option(min=1, help="Optimiser steps.")]
Seed = Annotated[
    int, typer.Option(min=0, max=2**64 - 1, help="Seed of the first weights and the batches.")
]
Batch = Annotated[int, typer.Option(min=1, max=1024, help="Crops in a step, for each process.")]
Data = Annotated[Path, typer.Argument(metavar="DATA", help="A folder that `record` has filled.")]
Device = Annotated[
    Literal["auto", "cpu", "cuda"], typer.Option(help="Where to train: auto is CUDA if present.")
]


class Tools(NamedTuple):
    progress: Callable[[str, int, int], None]
    warn: Callable[[str], None]
    pool: "Pool | None"


@contextmanager
def training(ray: str | None = None) -> Iterator[Tools]:
    """Check that training can run, and give it a progress bar for each stage."""
    if not (find_spec("torch") and find_spec("onnx")):
        raise GreylightError('Training needs torch and onnx. Run: pip install "greylight[train]"')
    from greylight.train import team

    if is_one_of_many():
        team.join()
    with team.together():
        if not team.leads():
            yield Tools(lambda *_: None, lambda _: None, None)
            return
        pool = pool_at(ray)
        try:
            with _bars() as progress:
                yield Tools(progress, warn, pool)
        except (KeyboardInterrupt, GreylightError) as stop:
            for note in getattr(stop, "__notes__", ()):
                warn(note)
            raise


@contextmanager
def _bars() -> Iterator[Callable[[str, int, int], None]]:
    from rich.progress import MofNCompleteColumn, Progress, TaskID

    tasks: dict[str, TaskID] = {}
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn()) as bars:

        def progress(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=total)
            bars.update(tasks[stage], completed=done)

        yield progress
