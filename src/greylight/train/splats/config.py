"""All that can be set about a training run. A config file is this, as TOML."""

from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from greylight.errors import GreylightError
from greylight.limits import MAX_FRAME_SIDE, MIN_FRAME_SIDE
from greylight.tomlcheck import Mismatch, check
from greylight.tomlfile import read_toml

MOST_SPLATS = 8_000_000  # training takes about a kilobyte for each
USUAL_MINUTES = 10.0

Rate = Annotated[float, Meta(ge=0, le=0.5)]
Share = Annotated[float, Meta(ge=0, le=1)]
Side = Annotated[int, Meta(ge=MIN_FRAME_SIDE, le=MAX_FRAME_SIDE)]
Count = Annotated[int, Meta(ge=1, le=100_000)]


class Rates(Struct, frozen=True):
    """Adam's, at the start."""

    position: Rate = 0.05  # of the splat's own size
    scale: Rate = 0.03  # of its logarithm
    rotation: Rate = 0.012
    opacity: Rate = 0.08  # of its logit
    color: Rate = 0.004
    harmonics: Rate = 0.004
    last: Share = 0.02  # of these, at the end


class Growth(Struct, frozen=True):
    start: Annotated[float, Meta(ge=0.01, le=1)] = 0.65  # the share of `splats` to begin with
    rounds: Annotated[int, Meta(ge=0, le=1000)] = 8  # of pruning and splitting
    until: Annotated[float, Meta(gt=0, le=0.95)] = 0.6  # the share of the run that they take


class Config(Struct, frozen=True):
    format: Annotated[int, Meta(ge=1)] = 1
    minutes: Annotated[float, Meta(gt=0, le=10_000)] | None = None  # in all
    steps: Annotated[int, Meta(ge=1)] | None = None  # in place of minutes, for a run that repeats
    splats: Annotated[int, Meta(ge=100, le=MOST_SPLATS)] = 500_000  # at most
    degree: Annotated[int, Meta(ge=0, le=3)] = 3  # of the harmonics
    size: tuple[Side, Side] = (640, 360)  # of a level's views; photographs keep to its area
    views: Count | None = None  # of a level; by default, as many as there is time to draw
    held_out: Count | None = None  # by default 32 of a level's views, or every eighth photograph
    seed: Annotated[int, Meta(ge=0)] = 0
    device: Literal["auto", "cpu", "cuda"] = "auto"
    rates: Rates = Rates()
    growth: Growth = Growth()

    @property
    def seconds(self) -> float:
        return 60 * (self.minutes or USUAL_MINUTES)


def read_config(path: Path | None, options: dict[str, Any]) -> Config:
    """The command's options win over the file."""
    config = Config() if path is None else read_toml(path, Config)
    if {"minutes", "steps"} <= set(options):
        raise GreylightError("--minutes and --steps each say when to stop. Give one.")
    if {"minutes", "steps"} & set(options):
        config = replace(config, minutes=None, steps=None)
    elif config.minutes and config.steps:
        raise GreylightError(f"{path}: `minutes` and `steps` each say when to stop. Keep one.")
    for name, value in options.items():
        try:
            check({name: list(value) if isinstance(value, tuple) else value}, Config)
        except Mismatch as error:
            raise GreylightError(f"--{name}: {error}") from None
    return replace(config, **options)
