"""`greylight train`: one subcommand a network. Under `torchrun`, only rank 0 gets an outcome."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from greylight.cli.cluster import Ray
from greylight.cli.training import Batch, Data, Device, Levels, Out, Paths, Seed, Steps, training
from greylight.errors import GreylightError

app = typer.Typer(
    help="Train a network. Needs the `train` extra.", no_args_is_help=True, rich_markup_mode=None
)

_LOSSES = "Held-out loss: {0.network_loss:.3g}. Hints alone: {0.hints_loss:.3g}."


@app.command()
def light(
    out: Out = Path("out/light"),
    levels: Levels = 200,
    paths: Paths = 16,
    steps: Steps = 24_000,
    batch: Batch = 8,
    seed: Seed = 0,
    device: Device = "auto",
    ray: Ray = None,
) -> None:
    """Train the light network against a path tracer. Run it again to resume."""
    with training(ray) as (progress, _, pool):
        from greylight.train.light import Recipe, train_light

        recipe = Recipe(levels, paths, steps, seed, batch)
        outcome = train_light(out, recipe, progress, device, pool)
    if outcome:
        print(_LOSSES.format(outcome))
        print(f"Wrote {outcome.weights}. Draw with it: Renderer(level, models={str(out)!r})")


@app.command()
def upscale(
    out: Out = Path("out/upscale"),
    levels: Levels = 42,
    steps: Steps = 16_000,
    batch: Batch = 12,
    seed: Seed = 0,
    ray: Ray = None,
) -> None:
    """Train the super-resolution network against full-size draws. Run it again to resume."""
    with training(ray) as (progress, _, pool):
        from greylight.train.upscale.training import Recipe, train_upscale

        outcome = train_upscale(out, Recipe(levels, steps, seed, batch), progress, pool)
    if outcome:
        print(
            f"Over Lanczos on held-out levels: {outcome.fine_db:+.2f} dB, "
            f"and {outcome.small_db:+.2f} dB from small buffers alone."
        )
        print(f"Wrote {outcome.weights}. Play with it: greylight play --upscale --models {out}")


@app.command()
def enhance(
    out: Out = Path("out/enhance"),
    levels: Levels = 400,
    paths: Paths = 8,
    steps: Steps = 8_000,
    batch: Batch = 8,
    seed: Seed = 0,
    device: Device = "auto",
    ray: Ray = None,
) -> None:
    """Train the network that lights other engines' frames. Run it again to resume."""
    with training(ray) as (progress, _, pool):
        from greylight.train.enhance.training import train_enhance
        from greylight.train.light import Recipe

        recipe = Recipe(levels, paths, steps, seed, batch)
        outcome = train_enhance(out, recipe, progress, device, pool)
    if outcome:
        print(_LOSSES.format(outcome))
        print(f"Wrote {outcome.weights}. Use it: greylight enhance CAPTURE --out X --models {out}")


@app.command()
def materials(
    scans: Annotated[
        Path, typer.Argument(metavar="DIR", help="A folder of scanned sets, one folder each.")
    ],
    out: Out = Path("out/materials"),
    steps: Steps = 44_000,
    distilling_steps: Annotated[
        int, typer.Option(min=1, help="Steps of distilling, after those.")
    ] = 2_000,
    licence: Annotated[
        str, typer.Option(help="The weights' licence, which recipes will record.")
    ] = "unstated",
    batch: Batch = 16,
    crop: Annotated[int, typer.Option(min=16, max=128, help="A crop's side in pixels, even.")] = 36,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Train the material generator on scans. Run it again to resume."""
    if crop % 2:
        raise GreylightError(f"--crop is {crop}. Give an even number, such as {crop + 1}.")
    with training() as (progress, _, _):
        from greylight.train.materials import Recipe, train_materials

        recipe = Recipe(steps, distilling_steps, seed, licence, batch, crop)
        weights = train_materials(scans, out, recipe, progress, device)
    if weights:
        print(f"Wrote {weights}. Use it: greylight material brick --out brick --models {out}")


@app.command()
def dream(
    data: Data,
    out: Out = Path("out/dream"),
    preset: Annotated[
        Literal["cpu", "gpu"], typer.Option(help="The network's size, the steps and the batch.")
    ] = "cpu",
    conditioning: Annotated[
        Literal["world", "columns", "frames"],
        typer.Option(help="Ours; or MultiGen's or GameNGen's, to compare with it."),
    ] = "world",
    context: Annotated[int, typer.Option(min=1, max=32, help="Earlier frames that it sees.")] = 4,
    steps: Annotated[int | None, typer.Option(min=1, help="In place of the preset's.")] = None,
    batch: Annotated[
        int | None, typer.Option(min=1, max=256, help="In place of the preset's.")
    ] = None,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Train the dream look on recorded play. Run it again to resume."""
    with training() as (progress, warn, _):
        from msgspec.structs import replace

        from greylight.train.dream.training import PRESETS, Recipe, train_dream

        usual = PRESETS[preset]
        design = replace(usual.design, conditioning=conditioning, context=context)
        recipe = Recipe(design, steps or usual.steps, batch or usual.batch, seed)
        last = train_dream(data, out, recipe, progress, warn, device)
    if last:
        print(f"SSIM {last.ssim:.3f}, PSNR {last.psnr:.1f} dB. See {out / 'samples.png'}.")
        use = f" Play it: greylight play --look dream --models {out}" * (conditioning == "world")
        print(f"Wrote {out / 'dream.onnx'}.{use}")


@app.command()
def dynamics(
    data: Data, out: Out = Path("out/dream"), steps: Steps = 4_000, seed: Seed = 0
) -> None:
    """Train the learned dynamics on recorded play. Run it again to resume."""
    with training() as (progress, warn, _):
        from greylight.train.dream.dynamics import train_dynamics

        errors = train_dynamics(data, out, steps, seed, progress, warn)
    if errors:
        print("Error: {:.3f} m/s. Keeping the last velocity: {:.3f} m/s.".format(*errors))
        use = f"greylight play --dynamics learned --models {out}"
        print(f"Wrote {out / 'dynamics.onnx'}. Use it: {use}")
