"""Following recipes as jobs, in whichever process is given them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace
from PIL import Image

from greylight.cluster.baggage import Baggage
from greylight.errors import GreylightError
from greylight.materials.flow import Flow
from greylight.materials.make import follow_recipe
from greylight.materials.mapfiles import map_pictures, png_bytes
from greylight.materials.maps import Maps
from greylight.materials.preview import sheet_cell
from greylight.materials.recipe import Recipe


class Made(NamedTuple):
    pictures: list[bytes]
    recipe: Recipe
    warnings: tuple[str, ...]
    cell: Image.Image | None  # for the contact sheet


def png_files(maps: Maps) -> list[bytes]:
    return [png_bytes(Image.fromarray(pixels)) for pixels in map_pictures(maps).values()]


class Maker:
    """Pickled, it takes along the weights in `models`, and the pictures that recipes name."""

    def __init__(self, recipes: Iterable[Recipe], models: Path | None, sheet: bool) -> None:
        names = {source.path for recipe in recipes for source in recipe.sources.values()}
        self._sources = {name: Baggage(Path(name)) for name in names}
        self._models = Baggage.of_weights(models) if models else None
        self._flow, self._sheet = Flow(models) if models else None, sheet

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_flow": None}

    def __call__(self, recipe: Recipe) -> Made:
        here = {key: str(self._sources[source.path].path) for key, source in recipe.sources.items()}
        try:
            if self._models and not self._flow:
                self._flow = Flow(self._models.path)
            material = follow_recipe(_with_paths(recipe, here), self._flow)
        except GreylightError as error:
            raise GreylightError(self._as_at_home(str(error))) from None
        title, maps = recipe.prompt or "from a photo", material.maps
        caption = f"{title} (seed {recipe.seed}, {maps.size_m:g} m)"
        return Made(
            png_files(maps),
            _with_paths(material.recipe, {key: s.path for key, s in recipe.sources.items()}),
            tuple(map(self._as_at_home, material.warnings)),
            sheet_cell(maps, caption) if self._sheet else None,
        )

    def _as_at_home(self, text: str) -> str:
        for baggage in filter(None, (*self._sources.values(), self._models)):
            text = baggage.as_at_home(text)
        return text


def _with_paths(recipe: Recipe, paths: dict[str, str]) -> Recipe:
    return replace(recipe, **{k: replace(s, path=paths[k]) for k, s in recipe.sources.items()})
