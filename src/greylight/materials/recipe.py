"""`recipe.toml`: all that makes a set again. Format 1 is read forever."""

import json
import os
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from greylight.files import beside, relative
from greylight.limits import MAX_MATERIAL_SIDE, MAX_PROMPT_CHARACTERS, MIN_MATERIAL_SIDE
from greylight.pretrained.settings import Settings
from greylight.tomlfile import read_toml

FORMAT = 1
RECIPE_FILE = "recipe.toml"
MAX_SEED = 2**63 - 1  # the most that TOML holds
SIZES_M = (0.05, 100.0)

Seed = Annotated[int, Meta(ge=0, le=MAX_SEED)]
Side = Annotated[int, Meta(ge=MIN_MATERIAL_SIDE, le=MAX_MATERIAL_SIDE)]


class Model(Struct, frozen=True):
    sha256: str
    licence: str


class Source(Struct, frozen=True):
    """A picture that went in. In the file, its path starts from the recipe's folder."""

    path: str
    sha256: str = ""


class Recipe(Struct, frozen=True, kw_only=True):
    """An order for a set. Once it is made, the rest is filled in."""

    format: Annotated[int, Meta(ge=1)] = FORMAT
    prompt: Annotated[str, Meta(max_length=MAX_PROMPT_CHARACTERS)]
    seed: Seed = 0
    size: Side = 512
    size_m: Annotated[float, Meta(ge=SIZES_M[0], le=SIZES_M[1])] | None = None
    generator: Literal["flow", "photo", "diffusion"] = "flow"
    # What follows, down to the pictures, is a record: changing it changes no map.
    greylight: str | None = None
    height_m: float | None = None  # from black to white in height.png
    kind: str | None = None
    layout: str | None = None
    ignored: tuple[str, ...] = ()
    model: Model | None = None
    structure: Source | None = None
    photo: Source | None = None
    diffusion: Settings | None = None

    @property
    def sources(self) -> dict[str, Source]:
        both = {"structure": self.structure, "photo": self.photo}
        return {name: source for name, source in both.items() if source}


def read_recipe(path: Path) -> Recipe:
    recipe = read_toml(path, Recipe, FORMAT)
    folder = path.resolve().parent
    found = {
        name: Source(
            os.path.normpath(beside(folder, source.path, f"{path}: {name}")), source.sha256
        )
        for name, source in recipe.sources.items()
    }
    diffusion = recipe.diffusion and recipe.diffusion.seen_from(folder)
    return msgspec.structs.replace(recipe, diffusion=diffusion, **found)


def recipe_text(recipe: Recipe, folder: Path) -> str:
    """The TOML for a recipe that will lie in `folder`."""
    table = msgspec.to_builtins(recipe)
    for name, source in recipe.sources.items():
        table[name]["path"] = relative(Path(source.path).resolve(), folder)
    if diffusion := table["diffusion"]:
        for weights in (diffusion["model"], *diffusion["controls"], *diffusion["loras"]):
            if weights["sha256"]:  # on disk, not on the hub
                weights["name"] = relative(Path(weights["name"]).resolve(), folder)
    return _tables(table)


def _tables(table: dict[str, Any], within: str = "") -> str:
    plain, text = {}, ""
    for key, value in table.items():
        if isinstance(value, dict):
            text += f"\n[{within}{key}]\n{_tables(value, f'{within}{key}.')}"
        elif isinstance(value, tuple) and value and isinstance(value[0], dict):
            text += "".join(f"\n[[{within}{key}]]\n{_keys(part)}" for part in value)
        else:
            plain[key] = value
    return _keys(plain) + text


def _keys(table: dict[str, object]) -> str:
    # JSON's strings, numbers and lists are TOML's too, but for the one character DEL.
    text = "".join(
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n"
        for key, value in table.items()
        if value is not None
    )
    return text.replace("\x7f", "\\u007f")
