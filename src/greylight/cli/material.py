"""`greylight material`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from greylight.cli import cluster, diffusion
from greylight.cli.report import warn
from greylight.errors import GreylightError
from greylight.limits import MAX_BATCH_MATERIALS


def _path(help: str, *names: str, metavar: str = "FILE") -> Any:
    return typer.Option(*names, metavar=metavar, help=help)


def _list_words(asked: bool) -> None:
    if asked:
        from greylight.materials.glossary import glossary

        print(glossary())
        raise typer.Exit


def material(
    out: Annotated[Path, _path("The folder for the maps and recipe.toml.", metavar="DIR")],
    prompt: Annotated[
        str | None,
        typer.Argument(metavar="[PROMPT]", help='Such as "worn red brick, mossy".'),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Another seed gives another tile. Default: 0.")
    ] = None,
    size: Annotated[
        int | None, typer.Option(metavar="N", help="Pixels a side. Default: 512.")
    ] = None,
    metres: Annotated[
        float | None, typer.Option(metavar="N", help="The tile's real side. Default: the kind's.")
    ] = None,
    structure: Annotated[Path | None, _path("An edge or height map of the joints.")] = None,
    photo: Annotated[Path | None, _path("Make the set from this picture.", "--from")] = None,
    recipe: Annotated[Path | None, _path("Make a recipe.toml's set again.")] = None,
    batch: Annotated[Path | None, _path("Prompts, one a line, with {this|that} choices.")] = None,
    variants: Annotated[
        int,
        typer.Option(min=1, max=MAX_BATCH_MATERIALS, metavar="N", help="Seeds for each prompt."),
    ] = 1,
    sheet: Annotated[bool, typer.Option("--sheet", help="Add sheet.png, a lit preview.")] = False,
    models: Annotated[Path | None, _path("A folder of other weights.", metavar="DIR")] = None,
    model: diffusion.Model = None,
    control: diffusion.Controls = None,
    lora: diffusion.Loras = None,
    negative: diffusion.Negative = None,
    steps: diffusion.Steps = None,
    guidance: diffusion.Guidance = None,
    sampler: diffusion.Sampler = None,
    resolution: diffusion.Resolution = None,
    ray: cluster.Ray = None,
    _words: Annotated[
        bool,
        typer.Option("--words", callback=_list_words, is_eager=True, help="List a prompt's words."),
    ] = False,
) -> None:
    """Make tileable PBR maps from a prompt or a photo."""
    if prompt is None and not (photo or recipe or batch):
        raise GreylightError(
            'Give a prompt, such as "worn red brick", or --from, --recipe or --batch.'
        )
    if prompt is not None and batch:
        raise GreylightError(
            f"{batch}: this holds the prompts. Give a prompt or --batch, not both."
        )

    from msgspec.structs import replace

    from greylight.materials.batch import expand, read_batch
    from greylight.materials.diffusion import DEFAULT_SETTINGS
    from greylight.materials.output import write_materials
    from greylight.materials.recipe import Recipe, Source, read_recipe

    given = {
        "seed": seed,
        "size": size,
        "size_m": metres,
        "structure": structure and Source(str(structure)),
        "photo": photo and Source(str(photo)),
        "generator": photo and "photo",
    }
    base = read_recipe(recipe) if recipe else Recipe(prompt="")
    base = replace(base, **{key: value for key, value in given.items() if value is not None})
    flags = diffusion.Flags(model, control, lora, negative, steps, guidance, sampler, resolution)
    if model is None and base.diffusion is None:
        flags.refuse_without("--diffusion MODEL")
    elif base.photo or models:
        raise GreylightError("Stable Diffusion paints from words alone. Drop --from and --models.")
    else:
        settings = flags.settings(base.diffusion or DEFAULT_SETTINGS)
        settings = settings.seen_from(Path.cwd()) if ray else settings
        base = replace(base, generator="diffusion", diffusion=settings)
    prompts = read_batch(batch) if batch else [base.prompt] if prompt is None else expand(prompt)
    recipes = [
        replace(base, prompt=text, seed=base.seed + step)
        for text in prompts
        for step in range(variants)
    ]
    is_batch = batch is not None or len(recipes) > 1
    pool = cluster.pool_at(ray, use_gpus=base.diffusion is not None)
    inputs = [path for path in (recipe, batch) if path]
    warned: set[str] = set()
    written = write_materials(recipes, out, models, is_batch, sheet or is_batch, inputs, pool)
    with closing(written):
        for path, warnings in written:
            for warning in warnings:
                if warning not in warned:
                    warn(warning)
            warned.update(warnings)
            print(f"Wrote {path}", flush=True)
