"""`greylight enhance`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from greylight.cli import options
from greylight.cli.progress import progress
from greylight.cli.report import complain, warn
from greylight.errors import GreylightError

FPS = 30


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


def enhance(
    capture: Annotated[
        Path,
        typer.Argument(metavar="CAPTURE", help="A folder of EXR or PNG frames, or one frame."),
    ],
    out: Annotated[str, _option("PATH", "An .mp4, a .png, or a folder for a capture.")],
    style: Annotated[
        str | None, _option("NAME", "The style whose grade to use.", "--style")
    ] = None,
    compare: Annotated[bool, typer.Option("--compare", help="Put the input on the left.")] = False,
    strength: Annotated[float, _option("FACTOR", "Of the change in light. 0 only grades.")] = 1.0,
    exposure: Annotated[float | None, _option("FACTOR", "Multiplies the input's light.")] = None,
    ambient: Annotated[
        float | None, _option("LIGHT", "The engine's flat ambient, as it shows on white.")
    ] = None,
    mask: Annotated[Path | None, _option("FILE", "A picture of what to leave untouched.")] = None,
    protect: Annotated[
        list[int] | None, _option("ID", "Leave this value of the ids pass untouched.")
    ] = None,
    upscale: Annotated[bool, typer.Option("--upscale", help="Double the size.")] = False,
    model: Annotated[
        Path | None, _option("FILE", "Your own ONNX network, run last.", "--model")
    ] = None,
    models: options.Models = None,
    fps: Annotated[
        int | None, typer.Option(min=1, max=240, metavar="N", help="The capture's, or else 30.")
    ] = None,
    preset: Annotated[
        str | None, _option("NAME", "blender, unity, unreal or generic. Left out: guessed.")
    ] = None,
    passes: Annotated[
        list[str] | None,
        _option("PASS=NAME", "Where a pass is, or none to leave it out.", "--pass"),
    ] = None,
    color: Annotated[str | None, _option("KIND", "linear or srgb.")] = None,
    depth: Annotated[
        str | None, _option("KIND", "linear, distance, inverted, device or reversed.")
    ] = None,
    normals: Annotated[str | None, _option("KIND", "world or view.")] = None,
    motion: Annotated[str | None, _option("KIND", "pixels, blender, unity or unreal.")] = None,
    fov: Annotated[float | None, _option("DEGREES", "Horizontal, if there are no cameras.")] = None,
    clip: Annotated[
        str | None, _option("NEAR,FAR", "The camera's planes, for a depth from 0 to 1.")
    ] = None,
) -> None:
    """Add bounce light and a style's grade to frames from any engine."""
    from greylight.capture.enhancing import enhance_clip
    from greylight.capture.foreign.clip import Clip
    from greylight.capture.foreign.names import parse_choices
    from greylight.capture.output import Output
    from greylight.looks.enhance.pipeline import Pipeline, Settings

    settings = Settings(style, strength, exposure, ambient, 1, upscale, model, models)
    frames = Clip(capture, preset, parse_choices(passes or ()), mask, protect or ())
    told: dict[str, Any] = {"color": color, "depth": depth, "normals": normals, "motion": motion}
    told |= {"fov": fov, "clip": _planes(clip)}
    conventions = replace(
        frames.preset.conventions, **{k: v for k, v in told.items() if v is not None}
    )
    if capture.is_dir() and os.path.realpath(capture) == os.path.realpath(out):
        raise GreylightError(f"{out}: writing here would overwrite the input. Give another --out.")
    output = Output.at(out)
    output.protect([capture, *(Path(name) for name in (style, model) if name)])
    output.protect(frames.files())
    pipeline = Pipeline(settings, conventions)
    count = 1 if output.kind == "still" else len(frames)
    with progress("Checking", count) as advance:
        for index in range(count):
            frames.check(index)
            advance()
    found = ", ".join(frames.passes + ["cameras"] * frames.has_cameras)
    complain(f"Reading {frames.preset.name} frames of {frames.size[0]}×{frames.size[1]}: {found}")
    if count > 1 and "motion" not in frames.passes and not frames.has_cameras:
        warn("there are no motion vectors and no cameras, so the light may flicker in motion.")
    if frames.manifest and frames.manifest.frames[0].look in ("neural", "dream", "restyle"):
        warn("this capture has bounce light already. Render it with --look classic.")
    rate = fps or (frames.manifest.fps if frames.manifest else FPS)
    with progress("Enhancing", count) as advance:
        has_surfaces = enhance_clip(frames, pipeline, output, rate, compare, advance)
    if not has_surfaces:
        warn(
            f"{capture}: the depth is all sky, so no light was added. "
            "It must be positive and under 65,000; check --depth and --clip too."
        )
    for note in pipeline.notes:
        complain(f"guessed: {note}")
    print(f"Wrote {out} ({count} frames)" if count > 1 else f"Wrote {out}")


def _planes(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        near, far = map(float, text.split(","))
    except ValueError:
        raise GreylightError(f"--clip {text}: give NEAR,FAR, such as 0.3,1000.") from None
    return near, far
