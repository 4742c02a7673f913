"""A material that Stable Diffusion paints on one of our layouts, or on the user's structure."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from msgspec import structs

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.materials import masonry
from greylight.materials.colour import DARKEST, LIGHTEST
from greylight.materials.drawing import read_drawing
from greylight.materials.fields import LUMA, TINY, Chance, blur, ramp
from greylight.materials.kinds import FINISHES, KINDS
from greylight.materials.layouts import LAYOUTS
from greylight.materials.maps import Maps
from greylight.materials.photo import derive_maps, resized
from greylight.materials.pieces import Pieces
from greylight.materials.prompt import Prompt
from greylight.materials.recipe import Recipe
from greylight.materials.surface import Surface
from greylight.pretrained.controls import depth_picture, edge_picture, normal_picture
from greylight.pretrained.painter import Job, load_painter
from greylight.pretrained.settings import Settings, parse_controls
from greylight.srgb import to_linear

DEFAULT_SETTINGS = Settings(controls=parse_controls(["edges"]))
FRAMING = "{}, seamless texture, seen straight on, flat even light"
LIGHT_REACH = 0.15  # changes slower than this share of the tile are taken for lighting
GUESSED_SHARE = 0.4  # of the relief guessed from the picture is kept, where the true one is known
MATTE_ROUGHNESS = 0.84  # a smoother kind gets less relief: its marks are not its shape


@dataclass(frozen=True, eq=False)
class Painting:
    maps: Maps
    settings: Settings  # as used, with each model's revision or hash and its licence
    warnings: list[str]


def paint_material(recipe: Recipe, settings: Settings, prompt: Prompt) -> Painting:
    """The model reads the recipe's words. Our `prompt` gives layout, scale, gloss and metal."""
    seed, size = recipe.seed, recipe.size
    structure = Path(recipe.structure.path) if recipe.structure else None
    if not recipe.prompt.strip():
        raise GreylightError('Say what to paint, such as "worn red brick".')
    if structure is not None and not settings.controls:
        raise GreylightError("A structure map needs a ControlNet to follow it. Give --control.")
    if structure is None and prompt.layout is None:
        settings = structs.replace(settings, controls=())  # there is nothing for them to follow
    painter, kind = load_painter(settings, seamless=True), KINDS[prompt.kind]
    side, _ = painter.canvas(1)
    size_m = recipe.size_m or kind.size_m * (1 if settings.controls else prompt.scale)
    shape = _shape(prompt, Chance(seed, side), structure, size_m) if settings.controls else None
    framed = FRAMING.format(recipe.prompt)
    picture = painter.paint(Job(framed, (side, side), seed, _controls(*shape) if shape else {}))

    albedo = resized(_evenly_lit(to_linear(picture / np.float32(255))), size)
    relief = (kind.roughness / MATTE_ROUGHNESS) ** 2
    albedo = np.clip(albedo, DARKEST, LIGHTEST)
    maps = derive_maps(albedo, size_m, kind.roughness, kind.metallic or 0.0, relief)
    if shape:
        maps = replace(maps, height=resized(shape[0].height, size) + GUESSED_SHARE * maps.height)
    warnings = painter.cautions(framed) + _differences(settings, painter.settings)
    return Painting(maps, painter.settings, warnings)


def _shape(
    prompt: Prompt, chance: Chance, structure: Path | None, size_m: float
) -> tuple[Maps, Array]:
    """The bare pieces' relief, and (S, S) bool that is true in their joints."""
    kind, side = KINDS[prompt.kind], chance.size
    finish, wear = FINISHES[kind.finish], prompt.effects.get("wear", 0.0)
    drawing = read_drawing(structure, side) if structure else None
    if drawing is None:
        layout = LAYOUTS[str(prompt.layout)]
        pieces = layout.lay(chance, kind.rows, kind.aspect, finish.uneven, prompt.scale)
    else:
        pieces = Pieces.from_labels(drawing.labels)
    edge_m = masonry.outline(pieces, finish, wear, size_m, chance)
    flat = np.zeros((side, side), np.float32)
    surface = Surface.of(Maps(np.dstack([flat] * 3), flat, flat, flat, size_m), chance)
    surface.face = ramp(edge_m, -surface.pixel_m, surface.pixel_m)
    masonry.carve(surface, pieces, edge_m, finish, wear)
    if drawing:
        surface.height += size_m * drawing.relief
    maps, joints = surface.maps(), edge_m <= 0
    if prompt.upright and structure is None:
        return replace(maps, height=maps.height.T), joints.T
    return maps, joints


def _controls(relief: Maps, joints: Array) -> dict[str, Array]:
    height = relief.height
    sides = (joints != np.roll(joints, 1, 0)) | (joints != np.roll(joints, 1, 1))
    return {
        "depth": depth_picture((height - height.min()) / (np.ptp(height) + TINY)),
        "normal": normal_picture(relief.normal),
        "edges": edge_picture(sides),
    }


def _evenly_lit(picture: Array) -> Array:
    """Without slow changes of brightness, which show up a repeat. It still tiles."""
    light = blur(picture @ LUMA, LIGHT_REACH) + DARKEST
    return picture * (light.mean() / light)[..., None]


def _differences(ordered: Settings, used: Settings) -> list[str]:
    return [
        f"{asked.name} has changed since the recipe was written, so the maps may differ."
        for asked, found in zip(ordered.parts, used.parts, strict=True)
        if asked.sha256 not in (None, found.sha256)
    ]
