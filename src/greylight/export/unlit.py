"""The light folded in, for viewers that show a texture times a vertex colour and nothing more.

One picture of albedo times light would give a level a few texels to the metre. So tiles stay as
sharp as they are, and the vertices carry light, dirt, exposure and the film's curve.
"""

from dataclasses import replace

import numpy as np
from PIL import Image
from scipy import ndimage

from greylight.arrays import Array
from greylight.export.corners import Corners
from greylight.export.dressing import Progress
from greylight.export.glb import Json
from greylight.export.lightmaps import Lightmapper
from greylight.export.materials import Materials, Outfit, reduced, srgb_bytes
from greylight.export.refine import refined
from greylight.export.tiles import DIRT, tile_of
from greylight.level.value import Texture
from greylight.light.weathering import GRIME, MEAN_GRIME, weathering
from greylight.render.view import Air
from greylight.scene.paint import SRGB_TO_LINEAR
from greylight.srgb import to_linear

UNLIT = "KHR_materials_unlit"
RELIEF_LEAN = np.array([0.25, 0.8], np.float32)  # joints are shaded as if lit from above
HELD = 0.99  # the share of a material's area whose brightness its texture allows
BRIGHTEST_MEAN = 0.7  # of a texture: any more would leave it no detail
_GAINS = 1.12 ** np.arange(30)
_SMALL = 64  # pixels across a tile that is made only for its mean


class UnlitMaterials(Materials):
    """`expose` comes first for each outfit."""

    def __init__(self, plain: Materials) -> None:
        super().__init__(plain.glb, plain.most_side, plain.seed)
        self._textures: dict[Outfit, Json] = {}

    def albedo(self, outfit: Outfit, side: int) -> Array:
        """(H, W, 4) linear, with alpha."""
        if outfit.cut:
            tile = tile_of(outfit.cut, side, self.seed)
            shade = (1 + tile.normal[..., :2] @ RELIEF_LEAN).clip(0.2)[..., None]
            return np.dstack([tile.albedo * shade, np.ones_like(shade)])
        return _linear(outfit.color_texture, side) * np.array((*outfit.paint.color, 1), np.float32)

    def expose(self, outfit: Outfit, light: Array, wanted: Array) -> Array:
        """Write its texture so bright that vertex colours, which stop at 1, can reach (V, 3)
        `wanted` colours under a typical (3,) `light`. Returns the texture's mean."""
        pixels = self.albedo(outfit, self.most_side)
        glow = _linear(outfit.emissive_texture, self.most_side)[..., :3] * outfit.emissive
        if outfit.emissive_texture:
            pixels = _fitted(pixels, glow.shape) if pixels.size < glow.size else pixels
            glow = _fitted(glow, pixels.shape)
        if pixels.shape[:2] == (1, 1):
            return np.ones(3)
        colors = pixels[..., :3] * light.astype(np.float32) + glow.astype(np.float32)
        sample = colors[:: len(colors) // _SMALL + 1, :: len(colors) // _SMALL + 1].reshape(-1, 3)
        white = np.quantile(sample, 0.995, axis=0).astype(np.float32) + 1e-9
        goal = min(float(np.quantile(wanted.max(1), HELD)), BRIGHTEST_MEAN)
        for gain in _GAINS.tolist():
            mean = _shouldered(sample * (gain / white)).mean(0)
            if mean.mean() >= goal:
                break
        stored = srgb_bytes(_shouldered(colors * (gain / white)))
        if has_holes := outfit.alpha_mode != "opaque" and bool((pixels[..., 3] < 1).any()):
            stored = np.dstack([stored, np.round(255 * pixels[..., 3]).astype(np.uint8)])
        own = outfit.color_texture or outfit.emissive_texture
        index = self.glb.texture(outfit.name, stored, not has_holes, not own or own.repeat)
        self._textures[outfit] = {"baseColorTexture": {"index": index}}
        return mean.clip(1e-3)

    def hidden(self) -> Json:
        self.glb.extend(item := super().hidden(), UNLIT, {})
        return item

    def described(self, outfit: Outfit) -> Json:
        pbr = {"baseColorFactor": [1, 1, 1, outfit.alpha], "metallicFactor": 0}
        item = {"pbrMetallicRoughness": pbr | self._textures.get(outfit, {})}
        self.glb.extend(item, UNLIT, {})
        return item


def folded(
    mapper: Lightmapper, corners: Corners, outfits: list[Outfit], plain: Materials,
    progress: Progress,
) -> tuple[Corners, Materials]:  # fmt: skip
    atlas, air, materials = mapper.atlas, mapper.dressed.air, UnlitMaterials(plain)
    distinct = {outfit: number for number, outfit in enumerate(dict.fromkeys(outfits))}
    numbers = np.array([distinct[outfit] for outfit in outfits])
    albedos = np.array([_mean(materials.albedo(own, _SMALL)) for own in distinct])
    glows = np.array(
        [_mean(_linear(own.emissive_texture, _SMALL)) * own.emissive for own in distinct]
    )
    light, worn = mapper.total(progress) * _cleanness(mapper), numbers[corners.surface]
    at_texels = worn[atlas.triangles]
    shown = developed(albedos[at_texels] * light + glows[at_texels], air).astype(np.float32)
    with progress("Folding", 1 + len(distinct)) as advance:
        corners = refined(corners, atlas, shown)
        advance()
        uvs, worn = corners.light_uvs.reshape(-1, 2), numbers[corners.surface].repeat(3)
        read, unmapped = atlas.reading(np.nan_to_num(uvs)) @ shown, np.isnan(uvs[:, 0])
        read[unmapped] = developed(glows, air)[worn[unmapped]]
        wanted, colors = to_linear(read), corners.colors.reshape(-1, 4).copy()
        for outfit, number in distinct.items():
            own, lit = np.flatnonzero(worn == number), light[at_texels == number]
            typical = lit.mean(0) + 1e-6 if len(lit) else np.full(3, 1e-6)
            spread = to_linear(shown[at_texels == number]) if len(lit) else wanted[own]
            gain = wanted[own] / materials.expose(outfit, typical, spread)
            colors[own, :3] *= gain / gain.max(1, keepdims=True).clip(1)  # clipping would tint it
            advance()
    return replace(corners, colors=colors.reshape(-1, 3, 4)), materials


def developed(radiance: Array, air: Air) -> Array:
    """(N, 3) as display values: `develop` of present.wgsl, without bloom."""
    light, grade = radiance * air.exposure, air.grade
    grey = (light @ (0.21, 0.72, 0.07))[:, None]
    light = (grey + (light - grey) * grade.saturation).clip(0) * grade.tint + grade.shadows
    x = light + light.sum(1, keepdims=True) * 0.012
    shown = np.sqrt(x * (x + 0.05) / (x * (x + 0.38) + 0.07))
    return shown + shown * (1 - shown) * (2 * shown - 0.8) * grade.contrast


def _shouldered(values: Array) -> Array:
    """Kept under 1 by a short shoulder. A long one would wash out joints and stains."""
    return values / (1 + values.clip(0, 1e3) ** 6) ** (1 / 6)


def _cleanness(mapper: Lightmapper) -> Array:
    """(N, 3): the share of the albedo that the level's own grime leaves at each texel."""
    dressed, atlas = mapper.dressed, mapper.atlas
    mesh, charts = dressed.mesh, dressed.charts
    amounts = np.array([paint.grime for paint in dressed.paints], np.float32)
    if not amounts.any():
        return np.ones(3, np.float32)
    grime = weathering(dressed.scenery.rays, charts, dressed.level.seed)[..., GRIME]
    grime = ndimage.gaussian_filter(grime.astype(np.float32), 1.0)  # finer would cost triangles
    places = atlas.mixed(charts.places[mesh.triangles]) * charts.side - 0.5
    read = ndimage.map_coordinates(grime, np.nan_to_num(places).T[::-1], order=1, mode="nearest")
    read = np.where(np.isnan(places[:, 0]), 0, read - MEAN_GRIME) / 255
    dirt = np.minimum(amounts[mesh.triangle_surface[atlas.triangles]] * read * 1.9, 1)
    return 1 - DIRT * dirt[:, None]


def _linear(texture: Texture | None, side: int) -> Array:
    if texture is None:
        return np.ones((1, 1, 4), np.float32)
    pixels = reduced(texture, side)
    return np.dstack([SRGB_TO_LINEAR[pixels[..., :3]], pixels[..., 3] / np.float32(255)])


def _mean(pixels: Array) -> Array:
    return pixels[..., :3].mean((0, 1))


def _fitted(pixels: Array, shape: tuple[int, ...]) -> Array:
    planes = (Image.fromarray(p.astype(np.float32)) for p in np.moveaxis(pixels, -1, 0))
    size = shape[1], shape[0]
    return np.dstack([np.asarray(p.resize(size, Image.Resampling.BILINEAR)) for p in planes])
