"""`greylight render`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import greylight as gl
from greylight.cli import cluster, diffusion, options
from greylight.cli.progress import progress
from greylight.cli.report import warn
from greylight.errors import GreylightError
from greylight.limits import MAX_TOUR_FRAMES

if TYPE_CHECKING:
    from greylight.looks.restyle import Restyle

TOUR_S = 8.0


def render(
    out: Annotated[
        str, typer.Option(metavar="PATH", help="An .mp4, a .png, or a folder for a capture.")
    ],
    level: options.LevelPath = None,
    look: options.Look = options.DEFAULT_LOOK,
    style: options.Style = None,
    models: options.Models = None,
    size: options.Size = options.DEFAULT_SIZE,
    upscale: options.Upscale = False,
    own_model: options.OwnModel = None,
    splat_program: options.SplatProgram = None,
    seconds: Annotated[
        float | None, typer.Option(metavar="N", help="The length. A tour: 8. A replay: all of it.")
    ] = None,
    fps: Annotated[int, typer.Option(min=1, max=240, metavar="N", help="Frames a second.")] = 30,
    compare: Annotated[bool, typer.Option("--compare", help="Put classic on the left.")] = False,
    camera: Annotated[
        str | None,
        typer.Option(metavar="X,Y,Z", help="Take one still, or film a replay, from here."),
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="X,Y,Z", help="What --camera looks at.")
    ] = None,
    fov: Annotated[
        float | None, typer.Option(metavar="DEGREES", help="The horizontal field of view.")
    ] = None,
    replay: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Film this recorded game, not a tour.")
    ] = None,
    player: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose view of the replay, with their HUD.")
    ] = None,
    start: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="How far into the replay to begin.")
    ] = None,
    rules: options.Rules = None,
    scale: options.Scale = None,
    up: options.Up = None,
    map_name: options.Map = None,
    restyle: Annotated[
        str | None,
        typer.Option(metavar="PROMPT", help="Paint over each frame with Stable Diffusion."),
    ] = None,
    denoise: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="How much of a frame --restyle repaints, up to 1."),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Of --restyle, in place of the level's.")
    ] = None,
    model: diffusion.Model = None,
    control: diffusion.Controls = None,
    lora: diffusion.Loras = None,
    negative: diffusion.Negative = None,
    steps: diffusion.Steps = None,
    guidance: diffusion.Guidance = None,
    sampler: diffusion.Sampler = None,
    resolution: diffusion.Resolution = None,
    ray: cluster.Ray = None,
) -> None:
    """Film a tour of a level or a recorded game, or take a still."""
    from greylight.capture.output import Output

    pixels = options.parse_size(size)
    seconds = TOUR_S if seconds is None and replay is None else seconds
    frames = None if seconds is None else _frame_count(seconds, fps)
    if fov is not None:
        gl.Camera((0, 0, 0), (0, 0, 1), fov)  # refuses a bad one now
    fixed = _chosen_camera(camera, target)
    output = Output.at(out)
    if replay is None:
        _refuse_without("--replay FILE", player=player, start=start, rules=rules)
        if fixed and output.kind == "video":
            raise GreylightError(
                f"{out}: --camera takes one still. Write a .png or a capture folder."
            )
    elif fixed and player is not None:
        raise GreylightError("--camera and --player each say where to film from. Give one.")
    elif level is None:
        _refuse_without("a LEVEL", scale=scale, up=up, map=map_name)
    options.check_look(look)
    options.check_style(style)
    flags = diffusion.Flags(model, control, lora, negative, steps, guidance, sampler, resolution)
    order = _chosen_restyle(restyle, flags, denoise, seed)
    if order and ray:  # a worker starts in another folder
        order = replace(order, settings=order.settings.seen_from(Path.cwd()))
    output.protect(Path(name) for name in (style, replay, rules, own_model, splat_program) if name)
    finish = options.finishing(look, pixels, upscale, own_model)
    options.programming(splat_program)
    if ray is not None and look == "dream":
        raise GreylightError(
            "--look dream paints each frame from the ones before, so it cannot be shared out. "
            "Leave out --ray."
        )
    pool = cluster.pool_at(ray, use_gpus=order is not None)
    loaded = None
    if level or not replay:
        loaded = gl.load_level(level, map=map_name, scale=scale, up=up)
        options.warn_of_choices(level, map_name)
        output.protect([*loaded.files, *([Path(loaded.style)] if loaded.style else [])])
        for warning in loaded.warnings:
            warn(warning)

    from greylight.capture.easel import Easel
    from greylight.capture.film import Cameraman, film
    from greylight.cli import filming
    from greylight.cluster.pool import Pool

    shot = filming.Shot(fixed, fov, fps, 1 if output.kind == "still" else frames, seconds)
    if replay:
        subject = filming.replayed(replay, loaded, shot, player, start, rules)
    else:
        assert loaded
        subject = filming.toured(loaded, shot)
    easel = Easel(subject.level, pixels, look, style, models, **finish, splat_program=splat_program)
    seeded = (order, subject.level.seed if seed is None else seed) if order else None
    cameraman, count = Cameraman(easel, output, compare, seeded), subject.count
    with progress("Rendering", count) as advance:
        warnings = film(cameraman, subject.views(), fps, pool or Pool(), advance)
    for warning in subject.warnings() + warnings:
        warn(warning)
    print(f"Wrote {out} ({count} frames)" if count > 1 else f"Wrote {out}")


def _refuse_without(needed: str, **given: object) -> None:
    for name, value in given.items():
        if value is not None:
            raise GreylightError(
                f"--{name} applies only with {needed}. Give that, or leave it out."
            )


def _frame_count(seconds: float, fps: int) -> int:
    if not 0 < seconds * fps <= MAX_TOUR_FRAMES:
        raise GreylightError(
            f"--seconds {seconds:g}: give more than 0, and at most {MAX_TOUR_FRAMES // fps} "
            f"at {fps} frames a second."
        )
    return max(1, round(seconds * fps))


def _chosen_restyle(
    prompt: str | None, flags: diffusion.Flags, denoise: float | None, seed: int | None
) -> "Restyle | None":
    if prompt is None:
        flags.refuse_without("--restyle PROMPT", denoise=denoise, seed=seed)
        return None
    from greylight.looks.restyle import DEFAULT_DENOISE, DEFAULT_SETTINGS, Restyle

    share = DEFAULT_DENOISE if denoise is None else denoise
    return Restyle(prompt, flags.settings(DEFAULT_SETTINGS), share)


def _chosen_camera(camera: str | None, target: str | None) -> "gl.Camera | None":
    if camera is None and target is None:
        return None
    if camera is None or target is None:
        raise GreylightError("--camera and --target go together. Give both, each as x,y,z.")
    return gl.Camera(_point("--camera", camera), _point("--target", target))


def _point(flag: str, text: str) -> tuple[float, float, float]:
    try:
        x, y, z = map(float, text.split(","))
    except ValueError:
        raise GreylightError(
            f"{flag} {text}: not a point. Give x,y,z in metres, such as 2,1.6,-4."
        ) from None
    return x, y, z
