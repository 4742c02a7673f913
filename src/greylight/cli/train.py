"""`greylight train`: one subcommand a network."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

import typer

from greylight.cli.report import warn
from greylight.errors import GreylightError

app = typer.Typer(
    help="Train a network. Needs the `train` extra.", no_args_is_help=True, rich_markup_mode=None
)

Steps = Annotated[int, typer.Option(min=1, help="Optimiser steps.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed of the first weights and the batches.")]
Batch = Annotated[int, typer.Option(min=1, max=1024, help="Crops in each step.")]
Data = Annotated[Path, typer.Argument(metavar="DATA", help="A folder that `record` has filled.")]
Device = Annotated[
    Literal["auto", "cpu", "cuda"], typer.Option(help="Where to train: auto is CUDA if present.")
]


@contextmanager
def _training() -> Iterator[Callable[[str, int, int], None]]:
    """Check that training can run, and give it a progress bar for each stage."""
    if not (find_spec("torch") and find_spec("onnx")):
        raise GreylightError('Training needs torch and onnx. Run: pip install "greylight[train]"')
    from rich.progress import MofNCompleteColumn, Progress, TaskID

    tasks: dict[str, TaskID] = {}
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn()) as bars:

        def progress(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=total)
            bars.update(tasks[stage], completed=done)

        yield progress


@app.command()
def light(
    out: Annotated[
        Path, typer.Option(help="Folder for examples, checkpoint and light.onnx.")
    ] = Path("out/light"),
    levels: Annotated[int, typer.Option(min=2, help="Generated levels, eight views each.")] = 200,
    paths: Annotated[
        int, typer.Option(min=2, max=2048, help="Paths traced for each target pixel.")
    ] = 16,
    steps: Steps = 24_000,
    batch: Batch = 8,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Train the light network against a path tracer. Run it again to resume."""
    with _training() as progress:
        from greylight.train.light import Recipe, train_light

        outcome = train_light(out, Recipe(levels, paths, steps, seed, batch), progress, device)
    print(f"Held-out loss: {outcome.network_loss:.3g}. Hints alone: {outcome.hints_loss:.3g}.")
    print(f"Wrote {outcome.weights}. Draw with it: Renderer(level, models={str(out)!r})")


@app.command()
def upscale(
    out: Annotated[
        Path, typer.Option(help="Folder for examples, checkpoint and upscale.onnx.")
    ] = Path("out/upscale"),
    levels: Annotated[int, typer.Option(min=2, help="Generated levels, six views each.")] = 42,
    steps: Steps = 16_000,
    batch: Batch = 12,
    seed: Seed = 0,
) -> None:
    """Train the super-resolution network against full-size draws. Run it again to resume."""
    with _training() as progress:
        from greylight.train.upscale.training import Recipe, train_upscale

        outcome = train_upscale(out, Recipe(levels, steps, seed, batch), progress)
    print(
        f"Over Lanczos on held-out levels: {outcome.fine_db:+.2f} dB, "
        f"and {outcome.small_db:+.2f} dB from small buffers alone."
    )
    print(f"Wrote {outcome.weights}. Play with it: greylight play --upscale --models {out}")


@app.command()
def enhance(
    out: Annotated[
        Path, typer.Option(help="Folder for examples, checkpoint and enhance.onnx.")
    ] = Path("out/enhance"),
    levels: Annotated[int, typer.Option(min=2, help="Generated levels, six views each.")] = 400,
    paths: Annotated[
        int, typer.Option(min=2, max=2048, help="Paths traced for each target pixel.")
    ] = 8,
    steps: Steps = 8_000,
    batch: Batch = 8,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Train the network that lights other engines' frames. Run it again to resume."""
    with _training() as progress:
        from greylight.train.enhance.training import Recipe, train_enhance

        outcome = train_enhance(out, Recipe(levels, paths, steps, seed, batch), progress, device)
    print(f"Held-out loss: {outcome.network_loss:.3g}. Hints alone: {outcome.hints_loss:.3g}.")
    print(f"Wrote {outcome.weights}. Use it: greylight enhance CAPTURE --out X --models {out}")


@app.command()
def materials(
    scans: Annotated[
        Path, typer.Argument(metavar="DIR", help="A folder of scanned sets, one folder each.")
    ],
    out: Annotated[Path, typer.Option(help="Folder for checkpoints and materials.onnx.")] = Path(
        "out/materials"
    ),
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
    with _training() as progress:
        from greylight.train.materials import Recipe, train_materials

        recipe = Recipe(steps, distilling_steps, seed, licence, batch, crop)
        weights = train_materials(scans, out, recipe, progress, device)
    print(f"Wrote {weights}. Use it: greylight material brick --models {out}")


@app.command()
def dream(
    data: Data,
    out: Annotated[
        Path, typer.Option(help="Folder for the checkpoint, curves, samples and dream.onnx.")
    ] = Path("out/dream"),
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
    with _training() as progress:
        from msgspec.structs import replace

        from greylight.train.dream.training import PRESETS, Recipe, train_dream

        usual = PRESETS[preset]
        design = replace(usual.design, conditioning=conditioning, context=context)
        recipe = Recipe(design, steps or usual.steps, batch or usual.batch, seed)
        last = train_dream(data, out, recipe, progress, warn, device)
    print(f"SSIM {last.ssim:.3f}, PSNR {last.psnr:.1f} dB. See {out / 'samples.png'}.")
    use = f" Play it: greylight play --look dream --models {out}" * (conditioning == "world")
    print(f"Wrote {out / 'dream.onnx'}.{use}")


@app.command()
def dynamics(
    data: Data,
    out: Annotated[Path, typer.Option(help="Folder for the checkpoint and dynamics.onnx.")] = Path(
        "out/dream"
    ),
    steps: Steps = 4_000,
    seed: Seed = 0,
) -> None:
    """Train the learned dynamics on recorded play. Run it again to resume."""
    with _training() as progress:
        from greylight.train.dream.dynamics import train_dynamics

        learned, held = train_dynamics(data, out, steps, seed, progress, warn)
    print(f"Error: {learned:.3f} m/s. Keeping the last velocity: {held:.3f} m/s.")
    print(
        f"Wrote {out / 'dynamics.onnx'}. Use it: greylight play --dynamics learned --models {out}"
    )
