"""glTF's materials and textures as ours."""

import math
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Literal
from urllib.parse import unquote

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.geometry.trig import sin_cos
from greylight.level.gltf import schema
from greylight.level.gltf.document import Document
from greylight.level.importing.care import MAX_RADIANCE, bounded, rgb
from greylight.level.importing.linked import (
    KEPT_TEXTURE_SIDE,
    ImageDecoder,
    UnreadableError,
    warn_of_texture,
)
from greylight.level.value import Material, Texture
from greylight.wording import excerpt

CLEAR_GLASS_ALPHA = 0.2  # of a fully transmitting surface: enough to see that a pane is there
MEAN_SIDE = 64  # a texture that only gives its mean is decoded this small, which JPEG does fast
_CLAMP_TO_EDGE = 33071
_ALPHA_MODES: dict[str, Literal["opaque", "mask", "blend"]] = {
    "OPAQUE": "opaque",
    "MASK": "mask",
    "BLEND": "blend",
}


@dataclass(frozen=True)
class Surface:
    """A material, and how its textures want a mesh's coordinates."""

    material: Material = field(default_factory=Material)
    uv_set: int = 0
    uv_transform: schema.TextureTransform = field(default_factory=schema.TextureTransform)

    def transformed(self, uvs: Array) -> Array:
        """(V, 2) coordinates scaled, turned and moved as KHR_texture_transform says."""
        transform = self.uv_transform
        sin, cos = sin_cos(math.degrees(transform.rotation))
        u, v = uvs[:, 0] * transform.scale[0], uvs[:, 1] * transform.scale[1]
        return np.stack([cos * u + sin * v, cos * v - sin * u], axis=1) + transform.offset


class Materials:
    """Converts each material, and decodes each image, once and only if a mesh uses it."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._decoder = ImageDecoder()
        self._surfaces = {-1: Surface()}  # matte grey: glTF's default, a white metal, draws black
        self._images: dict[tuple[int, int], Array | None] = {}
        self._textures: dict[tuple[int, bool], Texture] = {}

    def surface(self, index: int, place: str) -> Surface:
        if index not in self._surfaces:
            source = self._document.item(self._document.gltf.materials, index, "material", place)
            self._surfaces[index] = self._convert(source, source.name or f"material{index}")
        return self._surfaces[index]

    def _convert(self, source: schema.Material, name: str) -> Surface:
        pbr, more = source.pbr_metallic_roughness, source.extensions
        if gloss := more.KHR_materials_pbrSpecularGlossiness:
            color, color_use = gloss.diffuse_factor, gloss.diffuse_texture
            mean = self._mean(gloss.specular_glossiness_texture) or [1.0] * 4
            roughness, metallic = 1 - gloss.glossiness_factor * mean[3], 0.0
        else:
            color, color_use = pbr.base_color_factor, pbr.base_color_texture
            # Factors beside a texture are usually 1. If it is lost, matte beats all metal.
            lost = [1.0, 1.0, 0.0 if pbr.metallic_roughness_texture else 1.0]
            mean = self._mean(pbr.metallic_roughness_texture) or lost
            roughness, metallic = pbr.roughness_factor * mean[1], pbr.metallic_factor * mean[2]
        strength = more.KHR_materials_emissive_strength.emissive_strength
        glow = self._texture(source.emissive_texture)
        if source.emissive_texture and not glow:
            strength = 0.0  # the texture said where it glows; without it, all of it would
        material = Material(
            name=excerpt(name),
            color=rgb(color),
            roughness=bounded(roughness),
            metallic=0.0 if more.KHR_materials_unlit is not None else bounded(metallic),
            emissive=rgb([value * strength for value in source.emissive_factor], MAX_RADIANCE),
            alpha=1.0 if source.alpha_mode == "OPAQUE" else bounded([*color, 1.0][3]),
            alpha_mode=_ALPHA_MODES[source.alpha_mode],
            alpha_cutoff=bounded(source.alpha_cutoff),
            color_texture=self._texture(color_use),
            emissive_texture=glow,
        )
        if clear := bounded(more.KHR_materials_transmission.transmission_factor):
            alpha = material.alpha * (1 - clear * (1 - CLEAR_GLASS_ALPHA))
            material = replace(material, alpha=alpha, alpha_mode="blend")
            self._document.builder.glass.add(material)
        if source.normal_texture:
            self._document.builder.note("skipped", "Normal maps.")
        use = color_use or source.emissive_texture
        if use is None:
            return Surface(material)
        transform = use.extensions.KHR_texture_transform
        uv_set = use.tex_coord if transform.tex_coord is None else transform.tex_coord
        return Surface(material, uv_set, transform)

    def _mean(self, use: schema.TextureUse | None) -> list[float] | None:
        """A data texture's mean RGBA, from 0 to 1."""
        texture = self._texture(use, MEAN_SIDE)
        return None if texture is None else list(texture.pixels.mean(axis=(0, 1)) / 255)

    def _texture(
        self, use: schema.TextureUse | None, side: int = KEPT_TEXTURE_SIDE
    ) -> Texture | None:
        gltf = self._document.gltf
        if use is None or use.index < 0:
            return None
        texture = self._document.item(gltf.textures, use.index, "texture", "materials")
        more = texture.extensions
        choices = [more.EXT_texture_webp.source, texture.source, more.EXT_texture_avif.source]
        sources = [index for index in choices if index is not None and index >= 0]
        if not sources:
            cause = "KTX2 is not read" if more.KHR_texture_basisu.source is not None else ""
            why = UnreadableError(cause or "it has no image")
            warn_of_texture(self._document.builder, f"texture {use.index}", why)
        repeat = True
        if 0 <= texture.sampler < len(gltf.samplers):
            sampler = gltf.samplers[texture.sampler]
            repeat = not sampler.wrap_s == sampler.wrap_t == _CLAMP_TO_EDGE
        for index in sources:
            if (index, side) not in self._images:
                self._images[index, side] = self._decode(index, side, f"texture {use.index}")
            if (pixels := self._images[index, side]) is not None:
                image = gltf.images[index]
                linked = "" if (image.uri or "").startswith("data:") else unquote(image.uri or "")
                found = Texture(pixels, repeat, PurePosixPath(linked).stem or image.name)
                return self._textures.setdefault((id(pixels), repeat), found)
        return None

    def _decode(self, index: int, side: int, place: str) -> Array | None:
        document = self._document
        image = document.item(document.gltf.images, index, "image", place)
        try:
            if image.buffer_view is not None:
                return self._decoder.decode(bytes(document.view(image.buffer_view, place)), side)
            return self._decoder.decode(document.read_uri(image.uri or "data:"), side)
        except (UnreadableError, GreylightError) as error:
            lost = UnreadableError("its bytes are not in the file")
            linked = image.uri and not image.uri.startswith("data:")
            name = unquote(image.uri or "") if linked else image.name or f"image {index}"
            why = error if isinstance(error, UnreadableError) else lost
            warn_of_texture(document.builder, excerpt(name), why)
            return None
