"""Making sets into a folder."""

import re
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from greylight.cluster.pool import Pool
from greylight.errors import GreylightError
from greylight.files import replacing, write_bytes, writing
from greylight.materials.batch import check_count
from greylight.materials.make import check_recipe
from greylight.materials.maker import Maker
from greylight.materials.mapfiles import MAP_NAMES, png_bytes
from greylight.materials.preview import contact_sheet
from greylight.materials.recipe import RECIPE_FILE, Recipe, recipe_text

SHEET_FILE = "sheet.png"
SET_FILES = (*(f"{name}.png" for name in MAP_NAMES), RECIPE_FILE)
LONGEST_NAME = 60


def write_material(pictures: list[bytes], recipe: Recipe, folder: Path) -> None:
    """No file is replaced until all six are written."""
    contents = [*pictures, recipe_text(recipe, folder).encode(errors="replace")]
    with ExitStack() as staged:  # unwinds backwards, so the recipe lands last
        for name, data in reversed(list(zip(SET_FILES, contents, strict=True))):
            staged.enter_context(replacing(folder / name)).write_bytes(data)


def write_materials(
    recipes: Sequence[Recipe],
    out: Path,
    models: Path | None = None,
    is_batch: bool = False,
    sheet: bool = False,
    inputs: Iterable[Path] = (),
    pool: Pool | None = None,
) -> Generator[tuple[Path, tuple[str, ...]]]:
    """Yield each path as it is written, with its warnings. A batch gives each set a subfolder.

    Every recipe and path is checked first. `inputs` are further files that must not be replaced.
    """
    check_count(len(recipes))
    for recipe in recipes:
        check_recipe(recipe)
    folders = [out / name for name in _names(recipes)] if is_batch else [out]
    targets = [folder / name for folder in folders for name in SET_FILES]
    sources = {Path(source.path) for recipe in recipes for source in recipe.sources.values()}
    _check_paths(targets + [out / SHEET_FILE] * sheet, [*inputs, *sources])

    cells = []
    with (pool or Pool()).run(Maker(recipes, models, sheet), recipes) as results:
        for made, folder in zip(results, folders, strict=True):
            write_material(made.pictures, made.recipe, folder)
            cells += [made.cell] if made.cell else []
            yield folder, made.warnings
    if sheet:
        write_bytes(out / SHEET_FILE, png_bytes(contact_sheet(cells)))
        yield out / SHEET_FILE, ()


def _names(recipes: Sequence[Recipe]) -> list[str]:
    names: list[str] = []
    for recipe in recipes:
        stem = "-".join(re.findall("[a-z0-9]+", recipe.prompt.lower()))[:LONGEST_NAME] or "material"
        name = f"{stem}-{recipe.seed}"
        names.append(f"{name}_{len(names) + 1}" if name in names else name)
    return names


def _check_paths(targets: list[Path], inputs: list[Path]) -> None:
    for target in targets:
        with writing(target):
            if target.is_dir():
                raise GreylightError(f"{target}: a folder is in the way. Give another --out.")
            if blocking := next((path for path in target.parents if path.is_file()), None):
                raise GreylightError(f"{blocking}: this is a file. Give a folder as --out.")
            if target.exists() and any(path.exists() and path.samefile(target) for path in inputs):
                raise GreylightError(
                    f"{target}: writing here would overwrite an input. Give another --out."
                )
