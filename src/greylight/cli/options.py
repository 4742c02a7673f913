"""Arguments that several commands share, and their checks."""

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from greylight.cli.report import warn
from greylight.errors import GreylightError, suggest
from greylight.limits import MAX_FRAME_SIDE, MIN_FRAME_SIDE

if TYPE_CHECKING:
    from greylight.level.value import Level

DEFAULT_LOOK = "neural"
DEFAULT_SIZE = "640x360"  # what two cores with no GPU draw at a playable rate

LevelPath = Annotated[
    Path | None,
    typer.Argument(
        metavar="LEVEL", help="A level file, model, map or splats. Left out: the default level."
    ),
]
Look = Annotated[str, typer.Option("--look", metavar="NAME", help="neural, classic or dream.")]
Style = Annotated[
    str | None,
    typer.Option(
        "--style", metavar="NAME", help="A built-in style or a style file, in place of the level's."
    ),
]
Size = Annotated[str, typer.Option(metavar="WxH", help="The picture's size in pixels.")]
Scale = Annotated[
    float | None, typer.Option(metavar="METRES", help="Metres in one unit of the level's file.")
]
Up = Annotated[
    str | None, typer.Option(metavar="AXIS", help="The file's up axis: y or z. Splats: any.")
]
Map = Annotated[
    str | None, typer.Option("--map", metavar="NAME", help="Which map, in a file of several.")
]
Rules = Annotated[
    Path | None,
    typer.Option("--rules", metavar="FILE", help="A Python file of extra rules. It is run."),
]
Models = Annotated[
    Path | None, typer.Option("--models", metavar="DIR", help="A folder of your own weights.")
]
Upscale = Annotated[bool, typer.Option("--upscale", help="Draw at half the size and enlarge it.")]
OwnModel = Annotated[
    Path | None,
    typer.Option("--model", metavar="FILE", help="An ONNX network of your own to finish frames."),
]
SplatProgram = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A Python file that changes splats as they are drawn."),
]
Budget = Annotated[
    float | None,
    typer.Option(metavar="MS", help="A frame's time. Size, then the look, give way to keep to it."),
]
Stats = Annotated[bool, typer.Option("--stats", help="Show what each stage of a frame costs.")]
Name = Annotated[str, typer.Option("--name", metavar="NAME", help="Your player's name.")]


def parse_size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,9})[xX×]([0-9]{1,9})", text.strip())
    if not found:
        raise GreylightError(f"--size {text}: not a size. Give WIDTHxHEIGHT, such as 1280x720.")
    width, height = int(found[1]), int(found[2])
    if min(width, height) < MIN_FRAME_SIDE or max(width, height) > MAX_FRAME_SIDE:
        raise GreylightError(
            f"--size {text}: each side must be from {MIN_FRAME_SIDE} to {MAX_FRAME_SIDE} pixels."
        )
    return width, height


def checked_budget(ms: float | None) -> float | None:
    if ms is not None and not 0 < ms < math.inf:
        raise GreylightError(
            f"--budget {ms:g}: not a time. Give milliseconds, such as 33 for 30 frames a second."
        )
    return ms


def check_look(look: str) -> None:
    if look == DEFAULT_LOOK:  # spares the usual case a slow import
        return
    from greylight.looks.renderer import LOOKS

    if look not in LOOKS:
        raise GreylightError(f"--look {look}: no such look. {suggest(look, LOOKS)}")


def finishing(
    look: str, size: tuple[int, int], upscale: bool, model: Path | None
) -> dict[str, Any]:
    """A `Renderer`'s arguments for `--upscale` and `--model`. An unfit model is refused now."""
    if upscale and model:
        raise GreylightError("--upscale and --model each finish the picture. Give one.")
    if (upscale or model) and look != DEFAULT_LOOK:
        check_look(look)
        flag = "--model" if model else "--upscale"
        raise GreylightError(f"{flag} applies only to the neural look. Leave out --look {look}.")
    if upscale and any(side % 2 or side < 2 * MIN_FRAME_SIDE for side in size):
        raise GreylightError(
            f"--size {size[0]}x{size[1]}: --upscale halves it, so give even sides of "
            f"{2 * MIN_FRAME_SIDE} or more."
        )
    if model is None:
        return {"upscale": upscale}
    from greylight.models.custom import CustomModel

    return {"model": CustomModel(model)}


def programming(path: Path | None) -> dict[str, Any]:
    """A `Renderer`'s argument for `--splat-program`. A faulty file is refused now."""
    if path is None:
        return {}
    from greylight.looks.splats.programs import load_program

    return {"splat_program": load_program(path)}


def opened_level(
    path: Path | None, map_name: str | None, scale: float | None, up: str | None
) -> "Level":
    """For a command that draws it once. The user hears of all that is amiss with it."""
    from greylight.level.load import load_level

    level = load_level(path, map=map_name, scale=scale, up=up)
    warn_of_choices(path, map_name)
    for warning in level.warnings:
        warn(warning)
    return level


def warn_of_choices(level: Path | None, map_name: str | None) -> None:
    """`play` takes a model's choices from the level file beside it, and other commands do not."""
    from greylight.level.home import level_file_of
    from greylight.level.load import is_model

    if level and is_model(level) and (kept := level_file_of(level, map_name)):
        warn(f"{level}: its style and choices are in {kept}. Name that file to use them.")


def check_style(style: str | None) -> None:
    if style is not None:
        from greylight.scene.style import load_style

        load_style(style)
