"""`greylight verify`."""

import math
from pathlib import Path
from typing import Annotated

import typer

import greylight as gl
from greylight.cli import options
from greylight.cli.progress import progress
from greylight.cli.report import warn
from greylight.errors import GreylightError
from greylight.files import reading, unwound

EXIT_FAILED = 1
SECONDS = 0.25, 600.0  # three frames, and about half an hour's work
DEFAULT_SAMPLES = 16


def verify(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for report.html and report.json.")
    ],
    level: options.LevelPath = None,
    look: options.Look = options.DEFAULT_LOOK,
    style: options.Style = None,
    models: options.Models = None,
    size: options.Size = options.DEFAULT_SIZE,
    upscale: options.Upscale = False,
    own_model: options.OwnModel = None,
    splat_program: options.SplatProgram = None,
    seconds: Annotated[float, typer.Option(metavar="N", help="The camera path's length.")] = 8,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="An earlier run's folder or report.json, to compare."),
    ] = None,
    reference: Annotated[
        bool, typer.Option("--reference", help="Compare with a path trace. Needs that extra.")
    ] = False,
    samples: Annotated[
        int | None,
        typer.Option(min=1, max=65_536, metavar="N", help="For each pixel of --reference: 16."),
    ] = None,
    budget: Annotated[
        float | None, typer.Option(metavar="MS", help="Fail if the median frame takes longer.")
    ] = None,
    memory: Annotated[
        float | None, typer.Option(metavar="MB", help="Fail if the process holds more.")
    ] = None,
    scale: options.Scale = None,
    up: options.Up = None,
    map_name: options.Map = None,
) -> None:
    """Check the five laws and the picture's quality, and write a report."""
    pixels, out = options.parse_size(size), unwound(out)
    _check_numbers(seconds, budget, memory)
    if samples and not reference:
        raise GreylightError("--samples applies only with --reference. Give that, or leave it out.")
    if models:
        with reading(models):
            if not models.is_dir():
                raise GreylightError(f"--models {models}: no such folder. Check the path.")
    options.check_look(look)
    options.check_style(style)
    finish = options.finishing(look, pixels, upscale, own_model)
    finish |= options.programming(splat_program)

    from greylight.verify import output, run
    from greylight.verify.baseline import read_baseline
    from greylight.verify.record import amount
    from greylight.verify.subject import Subject
    from greylight.verify.walk import FPS

    earlier = read_baseline(baseline) if baseline else None
    loaded = gl.load_level(level, map=map_name, scale=scale, up=up)
    inputs = style, loaded.style, own_model, splat_program, earlier.path if earlier else None
    output.check_folder(out, [*loaded.files, *(Path(name) for name in inputs if name)])
    options.warn_of_choices(level, map_name)

    samples = (samples or DEFAULT_SAMPLES) if reference else None
    plan = run.Plan(round(seconds * FPS), budget, memory, samples, earlier)
    outcome = run.verify(Subject(loaded, pixels, look, style, models, finish), plan, progress)
    output.write_report(out, outcome)

    record = outcome.record
    for warning in record.warnings:
        warn(warning)
    for check in record.checks:
        state, value = "passed" if check.passed else "FAILED", amount(check.value, check.unit)
        print(f"{state:12}{check.name:21}{value} ({check.bound()})")
    for skipped in record.unchecked:
        print(f"{'not checked':12}{skipped.name:21}{skipped.why}")
    print(f"{record.tally()}. See {out / output.PAGE_NAME}")
    if not record.passed:
        raise typer.Exit(EXIT_FAILED)


def _check_numbers(seconds: float, budget: float | None, memory: float | None) -> None:
    if not SECONDS[0] <= seconds <= SECONDS[1]:
        raise GreylightError(f"--seconds {seconds:g}: give from {SECONDS[0]} to {SECONDS[1]:g}.")
    for flag, value in (("--budget", budget), ("--memory", memory)):
        if value is not None and not 0 < value < math.inf:
            raise GreylightError(f"{flag} {value:g}: give a number above 0.")
