"""`greylight splat train`: fit within a budget, resumably, and write the splats and a report."""

import math
import os
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import msgspec

from greylight.errors import GreylightError
from greylight.files import is_among, write_bytes
from greylight.splats.files import write_splats
from greylight.train.splats import schedule
from greylight.train.splats.checkpoint import Folder, Standing
from greylight.train.splats.cloud import Cloud
from greylight.train.splats.config import Config
from greylight.train.splats.fitters import Fitter, fitter_for
from greylight.train.splats.growth import regrown, useful
from greylight.train.splats.review import decibels, pictures, write_sheet
from greylight.train.splats.source import Footage, Source
from greylight.train.splats.views import Progress, View

CHECKPOINT_EVERY_S = 120.0
CLOSING_SHARE = 0.025  # of the time, for the review and the files
LEAST_SHARE = 0.25  # of the time, that training gets however long its views took
# Beyond these, training only learns its own views by heart.
MOST_PASSES = 150  # over the views, in a timed run
LEAST_PIXELS = 20  # of all the views together, for each splat
LEAST_VIEWS = 4  # for each weight of a colour


class Report(msgspec.Struct, frozen=True):
    held_out_db: float  # the mean of each view's PSNR
    start_db: float
    each_db: list[float]
    splats: int
    start_splats: int
    views: int
    steps: int
    seconds: float
    device: str
    config: Config


def _suited(config: Config, views: list[View]) -> Config:
    splats = sum(math.prod(view.camera.size) for view in views) // LEAST_PIXELS + 1
    degree = max(math.isqrt(len(views) // LEAST_VIEWS) - 1, 0)
    return msgspec.structs.replace(
        config, splats=min(config.splats, splats), degree=min(config.degree, degree)
    )


class Run:
    """A cloud and its standing: all that a checkpoint holds."""

    def __init__(
        self, footage: Footage, config: Config, folder: Folder, make: Callable[[Cloud], Fitter],
        begun: float,
    ) -> None:  # fmt: skip
        config = _suited(config, footage.taught)
        self._views, self.config, self._folder, self._make = footage.taught, config, folder, make
        if resumed := folder.resumed():
            self.fitter, self.standing = make(resumed[0]), resumed[1]
            self._begun = time.monotonic() - self.standing.seconds
        else:
            start = footage.start(max(round(config.splats * config.growth.start), 50))
            self.fitter, self._begun = make(Cloud.of(start, footage.is_exact)), begun
            scores = decibels(pictures(self.fitter, footage.held_out), footage.held_out)
            self.standing = Standing(start_splats=len(start), start_db=fmean(scores))

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._begun

    def train(self, progress: Progress) -> None:
        """The rest of the schedule is spread over the steps, or else the time, that are left."""
        config, standing = self.config, self.standing
        first, began, saved = standing.share, self.seconds, self.seconds
        left_s = config.seconds * (1 - CLOSING_SHARE) - began
        left_s = max(left_s, config.seconds * LEAST_SHARE * (1 - first))
        while standing.share < 1 and not (config.steps and standing.step >= config.steps):
            progress("Training", standing.share)
            self._step()
            timed = first + (1 - first) * (self.seconds - began) / left_s
            timed = max(timed, standing.step / (MOST_PASSES * len(self._views)))
            standing.share = min(standing.step / config.steps if config.steps else timed, 1.0)
            if self.seconds - saved > CHECKPOINT_EVERY_S:
                self.save()
                saved = self.seconds

    def save(self) -> None:
        self.standing.seconds = self.seconds
        self._folder.save(self.fitter.cloud, self.standing)

    def prune(self) -> None:
        cloud = self.fitter.cloud
        self.fitter = self._make(cloud.taken(useful(cloud, self._has_seen_all)))

    @property
    def _has_seen_all(self) -> bool:
        """Whether the tallies span a whole turn through the views."""
        step, views = self.standing.step, len(self._views)
        return self.standing.tallied >= views + step % views

    def _step(self) -> None:
        config, standing = self.config, self.standing
        if standing.rounds < schedule.rounds_due(config, standing.share):
            cloud = self.fitter.cloud
            wanted = schedule.splats_after(config, standing.rounds + 1, len(cloud.values))
            self.fitter = self._make(regrown(cloud, wanted, self._has_seen_all))
            standing.rounds, standing.tallied = standing.rounds + 1, 0
        view = self._views[schedule.view_at(config, standing.step, len(self._views))]
        self.fitter.step(view, schedule.lesson_at(config, standing.step, standing.share))
        standing.step, standing.tallied = standing.step + 1, standing.tallied + 1


def train_splats(
    source: Source, out: Path, config: Config, progress: Progress, warn: Callable[[str], None],
    begun: float | None = None,
) -> Report:  # fmt: skip
    """`begun` is when the time began to count, by `time.monotonic`. An interrupted run is saved."""
    begun, folder = begun or time.monotonic(), Folder(out)
    if is_among(out, source.files):
        raise GreylightError(f"{out}: this is an input, which is never overwritten. Rename --out.")
    if os.path.isdir(os.path.realpath(out)):  # noqa: PTH112, never raises
        raise GreylightError(f"{out}: this is a folder. Give --out the name of a file.")
    make = fitter_for(config.device)
    folder.claim(source, config)
    footage = source.footage(config, folder.views, progress)
    progress("Placing splats", 0.0)
    run = Run(footage, config, folder, make, begun)
    try:
        run.train(progress)
        run.prune()
        splats, drawn = (
            run.fitter.cloud.splats(run.config.degree),
            pictures(run.fitter, footage.held_out),
        )
        write_splats(splats, out)
    except (KeyboardInterrupt, SystemExit, GreylightError):
        run.save()
        warn(
            f"Stopped at step {run.standing.step:,}, which is saved. Run the same command to go on."
        )
        raise
    write_sheet(folder.sheet, drawn, footage.held_out)
    folder.clear()
    scores, standing = decibels(drawn, footage.held_out), run.standing
    report = Report(
        round(fmean(scores), 3), round(standing.start_db, 3), scores, len(splats),
        standing.start_splats, len(footage.taught), standing.step, round(run.seconds, 1),
        run.fitter.name, config,
    )  # fmt: skip
    write_bytes(folder.report, msgspec.json.format(msgspec.json.encode(report)) + b"\n")
    return report
