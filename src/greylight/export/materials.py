"""Surfaces' paints as glTF's metal-roughness materials."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from greylight.arrays import Array, Vec3, as_vec3
from greylight.export.dressing import Dressed
from greylight.export.glb import Glb, Json
from greylight.export.tiles import Cut, tile_of
from greylight.level.importing.builder import Names
from greylight.level.value import Material, Texture
from greylight.scene.lamps import lamp_tints
from greylight.scene.paint import Paint
from greylight.srgb import to_srgb

_SRGB_STEPS = 2**14  # of a table, which is several times as fast as the power
_TO_SRGB = np.round(255 * to_srgb(np.linspace(0, 1, _SRGB_STEPS))).astype(np.uint8)

# Cut out everywhere, so that a viewer that knows no colliders does not draw them either.
HIDDEN: Json = {"alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0]}}


@dataclass(frozen=True)
class Outfit:
    """All that decides a surface's material."""

    name: str
    paint: Paint
    cut: Cut | None
    color_texture: Texture | None
    emissive: Vec3
    emissive_texture: Texture | None
    alpha: float
    alpha_mode: str
    alpha_cutoff: float
    fixture: bool


def outfits_of(dressed: Dressed, cuts: list[Cut | None]) -> list[Outfit]:
    prompts = {cloth: order.prompt for order, cloth in dressed.cloths.items()}
    tints, outfits = lamp_tints(dressed.scenery.lamps, dressed.air.lamps), []
    for surface, paint, cut in zip(dressed.mesh.surfaces, dressed.paints, cuts, strict=True):
        own: Material = surface.material
        mode = "opaque" if own.alpha_mode == "blend" and not surface.see_through else own.alpha_mode
        name = (paint.cloth and prompts[paint.cloth]) or own.name
        glow = as_vec3(np.multiply(own.emissive, tints.get(surface.node.id, 1)))
        outfits.append(Outfit(
            name, paint, cut, None if cut else own.color_texture, glow, own.emissive_texture,
            1.0 if mode == "opaque" else own.alpha, mode, own.alpha_cutoff, surface.node.fixture,
        ))  # fmt: skip
    return outfits


def srgb_bytes(linear: Array) -> Array:
    return _TO_SRGB[(linear.clip(0, 1) * (_SRGB_STEPS - 1) + 0.5).astype(np.int32)]


def unit_bytes(shares: Array) -> Array:
    return (shares.clip(0, 1) * 255 + 0.5).astype(np.uint8)


def reduced(texture: Texture, most_side: int) -> Array:
    image = Image.fromarray(texture.pixels)
    image.thumbnail((most_side, most_side), Image.Resampling.BOX)
    return np.asarray(image)


class Materials:
    """Writes each outfit's material once."""

    def __init__(self, glb: Glb, most_side: int, seed: int) -> None:
        self.glb, self.most_side, self.seed = glb, most_side, seed
        self.lightmap: Json | None = None  # what MOZ_lightmap is to say
        self._written: dict[Outfit | None, int] = {}
        self._tiles: dict[Cut, tuple[Json, Json]] = {}
        self._names = Names()

    def index(self, outfit: Outfit | None) -> int:
        """None is a collider's."""
        if outfit not in self._written:
            item = self._framed(outfit) if outfit else self.hidden()
            name = self._names.unique(outfit.name if outfit else "collider")
            self._written[outfit] = self.glb.add("materials", {"name": name, **item})
        return self._written[outfit]

    def hidden(self) -> Json:
        return dict(HIDDEN)

    def described(self, outfit: Outfit) -> Json:
        paint, item = outfit.paint, {}
        pbr: Json = {
            "baseColorFactor": [*np.clip(paint.color, 0, 1).tolist(), outfit.alpha],
            "metallicFactor": paint.metallic,
            "roughnessFactor": paint.roughness,
        }
        if outfit.cut:
            if outfit.cut not in self._tiles:
                self._tiles[outfit.cut] = self._tiled(outfit.name, outfit.cut)
            maps, more = self._tiles[outfit.cut]
            pbr, item = {"baseColorFactor": [1, 1, 1, outfit.alpha], **maps}, dict(more)
        elif outfit.color_texture:
            pbr["baseColorTexture"] = self._own(outfit.color_texture, outfit)
        if strength := max(outfit.emissive):
            item["emissiveFactor"] = [part / max(strength, 1) for part in outfit.emissive]
            if strength > 1:
                value = {"emissiveStrength": strength}
                self.glb.extend(item, "KHR_materials_emissive_strength", value)
            if outfit.emissive_texture:
                item["emissiveTexture"] = self._own(outfit.emissive_texture, outfit)
        if self.lightmap and not outfit.fixture:
            self.glb.extend(item, "MOZ_lightmap", self.lightmap)
        return {"pbrMetallicRoughness": pbr, **item}

    def _framed(self, outfit: Outfit) -> Json:
        # A light inside its body sees only backs, which a shadow map leaves out if they are culled.
        item = self.described(outfit) | {"doubleSided": not outfit.fixture}
        if outfit.alpha_mode != "opaque":
            item["alphaMode"] = outfit.alpha_mode.upper()
        if outfit.alpha_mode == "mask":
            item["alphaCutoff"] = outfit.alpha_cutoff
        return item

    def _tiled(self, name: str, cut: Cut) -> tuple[Json, Json]:
        tile = tile_of(cut, self.most_side, self.seed)

        def stored(kind: str, pixels: Array) -> Json:
            return {"index": self.glb.texture(f"{name} {kind}", pixels, lossy=True)}

        finish = np.dstack([np.ones_like(tile.roughness), tile.roughness, tile.metallic])
        maps = {
            "baseColorTexture": stored("colour", srgb_bytes(tile.albedo)),
            "metallicRoughnessTexture": stored("finish", unit_bytes(finish)),
            "metallicFactor": float(tile.metallic.any()),  # or JPEG's error would be some metal
        }
        if not cut.paint.bump:
            return maps, {}
        return maps, {"normalTexture": stored("normal", unit_bytes(tile.normal / 2 + 0.5))}

    def _own(self, texture: Texture, outfit: Outfit) -> Json:
        pixels = reduced(texture, self.most_side)
        pixels = pixels if (pixels[..., 3] < 255).any() else pixels[..., :3]
        name = texture.name or outfit.name
        return {"index": self.glb.texture(name, pixels, lossy=False, repeat=texture.repeat)}
