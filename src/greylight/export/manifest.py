"""What an export was made from, and what its files are. Format 1 is read forever."""

import hashlib
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from greylight.errors import GreylightError
from greylight.export.dressing import Dressed
from greylight.files import read_bytes, reading
from greylight.limits import MAX_TEXT_BYTES
from greylight.materials.flow import Flow
from greylight.materials.recipe import Model, Recipe
from greylight.scene.cloth import SIDE
from greylight.scene.style import built_in_styles

FORMAT = 1


class File(Struct, frozen=True):
    name: str  # of a source, without its folder; of the export's own, from the manifest's folder
    sha256: str


class Wearing(Struct, frozen=True, omit_defaults=True):
    """One cloth: generated from a recipe, or read from the artist's own pictures."""

    materials: list[str]  # the glTF's, that are cut from it
    recipe: Recipe | None = None
    pictures: list[File] = []


class UsedModel(Struct, frozen=True):
    name: str
    sha256: str
    licence: str


class Lightmaps(Struct, frozen=True):
    """`all` is `base` plus every lamp's layer."""

    width: int
    height: int
    texel_m: float
    paths: int
    all: str
    base: str
    lamps: dict[str, str]  # by the entity's name


class Manifest(Struct, frozen=True, kw_only=True):
    format: Annotated[int, Meta(ge=1)] = FORMAT
    greylight: str
    level: str
    style: str
    seed: int
    lighting: str
    texture_size: int
    sources: list[File]
    copyright: str | None  # as the source states it
    cloths: list[Wearing]
    models: list[UsedModel]
    scene: str
    navigation: str | None
    lightmaps: Lightmaps | None
    files: list[File]


def hashed(path: Path, name: str | None = None) -> File:
    with reading(path), path.open("rb") as file:
        return File(name or path.name, hashlib.file_digest(file, "sha256").hexdigest())


def style_files(style: str) -> list[Path]:
    return [] if style in built_in_styles() else [Path(style)]


def cloths_of(
    dressed: Dressed, names: list[str], models: Path | None
) -> tuple[list[Wearing], list[UsedModel]]:
    """`names` are those of each surface's material in the glTF."""
    flow = Flow(models) if any(order.prompt for order in dressed.cloths) else None
    cloths = []
    for order, cloth in dressed.cloths.items():
        pairs = zip(names, dressed.paints, strict=True)
        wearers = sorted({name for name, paint in pairs if paint.cloth is cloth})
        if order.texture:
            paths = sorted(order.texture.iterdir()) if order.texture.is_dir() else [order.texture]
            cloths.append(Wearing(wearers, pictures=[hashed(p) for p in paths if p.is_file()]))
        elif flow and order.prompt:
            recipe = Recipe(
                prompt=order.prompt, seed=order.seed, size=SIDE, size_m=cloth.size_m,
                greylight=version("greylight"), model=Model(flow.sha256, flow.licence),
            )  # fmt: skip
            cloths.append(Wearing(wearers, recipe))
    return cloths, [UsedModel("materials", flow.sha256, flow.licence)] if flow else []


def manifest_bytes(manifest: Manifest) -> bytes:
    return msgspec.json.format(msgspec.json.encode(manifest), indent=2) + b"\n"


def read_manifest(path: Path) -> Manifest:
    try:
        tree = msgspec.json.decode(read_bytes(path, MAX_TEXT_BYTES), type=dict)
        if isinstance(stated := tree.get("format"), int) and stated > FORMAT:
            raise GreylightError(f"{path}: format {stated} needs a newer Greylight. Upgrade it.")
        return msgspec.convert(tree, Manifest)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise GreylightError(f"{path}: not an export's manifest: {error}.") from None
