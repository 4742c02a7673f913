"""What each surface is to wear, by the style and then by the artist's choices."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from msgspec import structs

from greylight.arrays import as_vec3
from greylight.level.value import SURFACE_CLASSES, Choice, Level, Tuning
from greylight.scene.classes.finished import finished_textures
from greylight.scene.classes.names import SUBSTANCES, liquid, words
from greylight.scene.cloth import Cloth
from greylight.scene.mesh import SceneMesh, Surface
from greylight.scene.paint import Paint
from greylight.scene.style import Style, SurfaceStyle
from greylight.tomlfile import parse_color

LIQUID = "liquid"  # the key of a style that dresses water, slime, blood and lava
LIQUID_ALBEDO = 0.07  # at most, once it reflects: with more, water looks like paint
GREY = 0.75  # a colour whose least channel is this share of its greatest, or more, means nothing


@dataclass(frozen=True)
class Order:
    """All that decides a cloth."""

    prompt: str | None
    texture: Path | None
    seed: int


@dataclass(frozen=True)
class Worn:
    """One surface, named as a `Choice` names it, and what it wears."""

    node: str
    material: str
    surface_class: str
    id: int
    prompt: str | None
    texture: Path | None
    seed: int
    locked: bool
    protected: bool
    finish: SurfaceStyle

    @property
    def order(self) -> Order | None:
        if self.texture:
            return Order(None, self.texture, 0)
        return Order(self.prompt, None, self.seed) if self.prompt else None

    @property
    def tuning(self) -> Tuning:
        """What its finish changes of its material, as a choice would say it."""
        usual = SurfaceStyle()
        values = {key: getattr(self.finish, key) for key in vars(Tuning())}
        return Tuning(**{key: v for key, v in values.items() if v != getattr(usual, key)})


def _key(style: Style, surface: Surface) -> str | None:
    """The material's name; `liquid`; a word of its or the object's name; or else the class."""
    material, surface_class = surface.material, surface.surface_class

    def suits(key: str) -> bool:
        return surface_class in (style.surface[key].classes or SURFACE_CLASSES)

    is_named = material.name in style.surface and material.name not in SURFACE_CLASSES
    if is_named and (surface_class not in SUBSTANCES or suits(material.name)):
        return material.name
    if liquid(material) and LIQUID in style.surface:
        return LIQUID
    if any(material.emissive) and not material.emissive_texture:
        return None
    if surface_class not in (*SUBSTANCES, "lamp"):
        # A room is named for its use: the floor of the "sand store" is not sand.
        name = "" if surface.node.name.startswith("room:") else surface.node.name
        for word in words(f"{material.name} {name}"):
            for form in (word, word.removesuffix("s")):
                if form in style.surface and form not in SURFACE_CLASSES and suits(form):
                    return form
    return surface_class if surface_class in style.surface else None


def _ranks(mesh: SceneMesh, keys: list[str | None]) -> list[int]:
    """Among the materials that share its key, each surface's place by area."""
    names = [
        (key, s.material.name, s.material.color) for key, s in zip(keys, mesh.surfaces, strict=True)
    ]
    totals: Counter[tuple[str | None, str, tuple[float, float, float]]] = Counter()
    for name, area in zip(names, mesh.areas.tolist(), strict=True):
        totals[name] += round(area * 100)
    seen: Counter[str | None] = Counter()
    ranks = {}
    for name, _ in totals.most_common():
        ranks[name] = seen[name[0]]
        seen[name[0]] += 1
    return [ranks[name] for name in names]


def _chosen(worn: Worn, choice: Choice) -> Worn:
    wanted = choice.node, choice.material, choice.surface_class
    actual = worn.node, worn.material, worn.surface_class
    if any(name not in (None, own) for name, own in zip(wanted, actual, strict=True)):
        return worn
    if choice.texture or choice.prompt:
        # The style's colour and gloss were meant for the style's material. Its weather stays.
        old = worn.finish
        tuned = {key: value for key, value in vars(choice.tuning).items() if value is not None}
        finish = SurfaceStyle(grime=old.grime, wear=old.wear, wet=old.wet, **tuned)
        worn = replace(worn, prompt=choice.prompt, texture=choice.texture, finish=finish)
    seed = worn.seed if choice.seed is None else choice.seed
    return replace(worn, seed=seed, locked=choice.style is None)


def dress(level: Level, mesh: SceneMesh, style: Style, choices: list[Choice]) -> list[Worn]:
    """One for each of the mesh's surfaces."""
    keys = [_key(style, surface) for surface in mesh.surfaces]
    limits, outfit = style.limits, []
    kept_ids = {entity.id for entity in level.entities if entity.name in limits.protected}
    textured = finished_textures([surface.node.mesh for surface in mesh.surfaces])
    for surface, key, rank in zip(mesh.surfaces, keys, _ranks(mesh, keys), strict=True):
        node, material, surface_class = surface.node, surface.material, surface.surface_class
        protected = (
            surface.protected or node.id in kept_ids or node.name in limits.protected
            or surface_class in limits.protected_classes
        )  # fmt: skip
        finish = SurfaceStyle() if key is None or protected else style.surface[key]
        if (material.color_texture in textured or surface.finished) and not style.repaint:
            ripples = structs.replace(finish, prompt=None, color=None)
            finish = ripples if key == LIQUID else SurfaceStyle(wet=finish.wet)
        elif material.alpha_mode != "opaque":  # its holes are in its own texture
            finish = structs.replace(finish, prompt=None)
        prompt = finish.prompts[rank % len(finish.prompts)] if finish.prompt else None
        names = node.name, material.name, surface_class
        worn = Worn(*names, node.id, prompt, None, level.seed, False, protected, finish)
        for choice in choices if not protected and material.alpha_mode == "opaque" else ():
            worn = _chosen(worn, choice)
        outfit.append(worn)
    return outfit


def paint_of(surface: Surface, worn: Worn, matte: bool, cloth: Cloth | None) -> Paint:
    """Without its cloth, a surface keeps the level's colour unless the style gives one."""
    own, finish = surface.material, worn.finish
    if worn.protected:
        return Paint.of(own)
    paint = Paint(own.color, 1.0, 0.0) if matte else Paint.of(own)
    if cloth:
        paint = Paint(cloth.color, cloth.roughness, cloth.metallic, 1.0, cloth=cloth)
    elif finish.bump and liquid(own) and not own.color_texture:
        dimming = LIQUID_ALBEDO / max(*own.color, LIQUID_ALBEDO)
        paint = replace(paint, color=as_vec3(np.multiply(own.color, dimming)))
    color = finish.color and parse_color(finish.color, "color")
    if finish.keep_color and min(own.color) < GREY * max(own.color):
        color = own.color
    changes = {"color": color, "roughness": finish.roughness, "metallic": finish.metallic}
    changes["bump"] = finish.bump if cloth or not worn.order else None
    return replace(
        paint, scale=finish.scale, grime=finish.grime, wear=finish.wear, wet=finish.wet,
        **{name: value for name, value in changes.items() if value is not None},  # type: ignore[arg-type]
    )  # fmt: skip
