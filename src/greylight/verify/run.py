"""One run of every check, in order."""

import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np

from greylight.scene.tour import TourStop, tour
from greylight.verify import baseline, laws, room, traced, walk, weights
from greylight.verify.claims import CLAIMS, group_of
from greylight.verify.findings import Exhibit, Findings
from greylight.verify.record import Costs, Record, Setup, View
from greylight.verify.subject import FellBackError, Subject

Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
"""From a label and a count of steps, to what is called as each is done."""

LAMP_VIEWS = 3


@dataclass(frozen=True)
class Plan:
    frames: int
    budget_ms: float | None = None
    memory_mb: float | None = None
    samples: int | None = None  # for each pixel of the path trace; None traces nothing
    earlier: baseline.Baseline | None = None


@dataclass(frozen=True)
class Outcome:
    record: Record
    exhibits: list[Exhibit]
    earlier: Record | None


def verify(
    subject: Subject, plan: Plan, progress: Progress = lambda *_: nullcontext(lambda: None)
) -> Outcome:
    stops = list(tour(subject.level, plan.frames, walk.FPS))
    setup, findings = _setup(subject, stops), Findings()
    if plan.earlier:
        baseline.refuse_unlike(plan.earlier, setup)
    if plan.samples:
        traced.require_extra()
    warnings = list(subject.level.warnings)
    costs: Costs | None = None
    views: list[View] = []

    def spread(count: int) -> list[TourStop]:
        return [stops[index] for index in walk.chosen_frames(len(stops), count)]

    try:
        with subject.easel() as easel:
            with progress("Walking the path", 2 * len(stops)) as advance:
                images = walk.walk_out(easel, stops, findings, advance)
                meter = walk.walk_back(easel, stops, images, findings, advance)
            costs = meter.judge(findings, subject.size, plan.budget_ms, plan.memory_mb)
            views = baseline.views_of(subject.level, stops, images)
            if plan.earlier:
                baseline.compare_pictures(easel, plan.earlier, findings)
            with progress("Trying the laws on the level", 2) as advance:
                laws.check_game(easel, findings)
                advance()
                laws.check_lamps(easel, spread(LAMP_VIEWS), findings)
            warnings += easel.renderer.warnings
        with progress("Trying the laws in the test room", len(room.CHECKS)) as advance:
            for check in room.CHECKS:
                check(subject, findings)
                advance()
            weights.check_light(subject, findings)
        if plan.samples:
            with progress("Path tracing", traced.VIEWS) as advance:
                traced.check_reference(
                    subject, spread(traced.VIEWS), plan.samples, findings, advance
                )
        if plan.earlier:
            baseline.compare_measures(plan.earlier.record, setup, costs, findings)
        findings.judge("look.drawn", 0, 0)
    except FellBackError as error:
        # A check is judged a frame at a time, so one that has only passed so far has not passed.
        findings.checks = {name: one for name, one in findings.checks.items() if not one.passed}
        findings.judge("look.drawn", 1, 0)
        warnings.append(str(error))

    for name in CLAIMS:
        if group_of(name) == "reference" and not plan.samples:
            findings.skip(name, "--reference was not given")
        elif group_of(name) != "baseline" or plan.earlier:
            findings.skip(name, "the look fell back")
    record = _record(setup, findings, warnings, costs, views)
    return Outcome(record, findings.exhibits, plan.earlier.record if plan.earlier else None)


def _setup(subject: Subject, stops: list[TourStop]) -> Setup:
    places = [(*stop.camera.position, *stop.camera.target) for stop in stops]
    centimetres = np.floor(100 * np.array(places) + 0.37).astype("<i8")  # off the round numbers
    path = hashlib.sha256(centimetres.tobytes()).hexdigest()[:16]
    level, style = _text(subject.level.name), _text(Path(subject.worn).name)
    return Setup(level, subject.look, style, subject.size, len(stops), path)


def _text(name: str) -> str:
    """A file's name may hold bytes that are not UTF-8."""
    return name.encode(errors="replace").decode()


def _record(
    setup: Setup, findings: Findings, warnings: list[str], costs: Costs | None, views: list[View]
) -> Record:
    checks = [findings.checks[name] for name in CLAIMS if name in findings.checks]
    return Record(
        greylight=version("greylight"),
        passed=all(check.passed for check in checks),
        setup=setup,
        checks=checks,
        unchecked=[findings.unchecked[name] for name in CLAIMS if name in findings.unchecked],
        warnings=[_text(warning) for warning in warnings],
        costs=costs,
        series={
            name: [None if value is None else round(value, 3) for value in values]
            for name, values in findings.series.items()
        },
        views=views,
    )
