"""A material for each texture: its own picture where the WAD has it, else what its name hints."""

import re
from dataclasses import dataclass, replace

import numpy as np

from greylight.arrays import Array, Vec3, as_vec3
from greylight.level import texture_names
from greylight.level.doom.pictures import FLAT_SIDE, Picture, Pictures
from greylight.level.doom.records import NO_TEXTURE
from greylight.level.value import Material, Texture

_USUAL_WALL = 64, 128  # the size of a texture that is in another WAD
_CRISP_SIDE = 128  # a picture this small has its texels doubled, or filtering would smear it
_LAMP_FLATS = re.compile(r"CEIL(1_[23]|3_[46])|FLAT(2|17|22)|FLOOR1_7|GATE\d")  # unlike their names
_BRIGHT_SHARE = 0.62  # of a lamp's brightest texel: those over this give off light
_DULL = 150  # of 255: a picture with no brighter texel is of a lamp that is off
_GRAIN = 2  # of 255, on every other row: too little to see
_LEAST_ROUGHNESS = 0.35  # in a mirror, a lamp with no body would show
_LEVELS = np.arange(256) / 255
# Doom's pictures have their shadows painted in, and as albedo would bounce almost no light. This
# curve takes their usual 5% to 20%, and leaves black and white alone.
_LIFTED = np.floor(255 * 2.8 * _LEVELS / (1 + 1.8 * _LEVELS) + 0.5).astype(np.uint8)


@dataclass(frozen=True)
class Finish:
    material: Material
    size: tuple[int, int]  # of one repeat, in map units
    light: Vec3 | None = None  # the colour that it gives off, with its greatest part 1


class Finishes:
    def __init__(self, pictures: Pictures) -> None:
        self.pictured: dict[str, bool] = {}  # of each name asked for
        self._pictures = pictures
        self._made: dict[tuple[str, str], Finish] = {}

    def of(self, name: str, use: str) -> Finish:
        """`use` is "flat", "wall", or "screen" for the see-through middle of a two-sided line."""
        if (name, use) not in self._made:
            picture = self._pictures.find(name, use == "flat")
            if name != NO_TEXTURE:
                self.pictured[name] = picture is not None and picture.pixels is not None
            usual = (FLAT_SIDE, FLAT_SIDE) if use == "flat" else _USUAL_WALL
            self._made[name, use] = _finish(name, use, picture or Picture(usual))
        return self._made[name, use]


def _finish(name: str, use: str, picture: Picture) -> Finish:
    said, material = texture_names.hint(name), texture_names.material(name)
    if name == NO_TEXTURE:
        material = replace(material, name="untextured")
    glow = texture_names.LAMP_GLOW if _LAMP_FLATS.fullmatch(name) else said.glow
    if picture.pixels is None:
        if use == "screen":
            material = replace(material, alpha_mode="mask", color_texture=_bars())
        return Finish(material, picture.size, _hue(np.array(said.color)) if glow else None)
    pixels = picture.pixels.copy()
    pixels[..., :3] = _LIFTED[pixels[..., :3]]
    holes = pixels[..., 3] < 128
    if not holes.all():  # or filtering would draw a dark rim round each
        pixels[holes, :3] = _mean(pixels[~holes])
    is_cut = use == "screen" and bool(holes.any())
    material = replace(
        material,
        color=(1.0, 1.0, 1.0),
        roughness=max(said.roughness, _LEAST_ROUGHNESS),
        emissive=(0.0, 0.0, 0.0),
        color_texture=_grained(_texture(pixels, name)),
        alpha_mode="mask" if is_cut else "opaque",
    )
    brightness = picture.pixels[..., :3].max(axis=2)
    if not glow or is_cut or (brightness.max() < _DULL and not said.liquid):
        return Finish(material, picture.size)
    is_lit = brightness >= (0 if said.liquid else _BRIGHT_SHARE * brightness.max())
    glowing = picture.pixels.copy()
    glowing[~is_lit, :3] = 0
    material = replace(material, emissive=(glow,) * 3, emissive_texture=_texture(glowing, name))
    color = _mean(picture.pixels[is_lit]) / 255
    return Finish(material, picture.size, _hue(color * color))


def _mean(texels: Array) -> Array:
    return np.asarray(texels[:, :3].sum(axis=0, dtype=np.int64) // len(texels))


def _hue(color: Array) -> Vec3 | None:
    return as_vec3(color / color.max()) if color.max() > 0 else None


def _texture(pixels: Array, name: str) -> Texture:
    if min(pixels.shape[:2]) <= _CRISP_SIDE and max(pixels.shape[:2]) <= 2 * _CRISP_SIDE:
        pixels = pixels.repeat(2, axis=0).repeat(2, axis=1)
    return Texture(pixels, name=name)


def _grained(texture: Texture) -> Texture:
    """Styles take a plain, ruled picture with no grain for a greybox grid, and would cover it."""
    rows = texture.pixels[::2, :, :3]
    rows[:] = np.minimum(rows, 255 - _GRAIN) + _GRAIN
    return texture


def _bars() -> Texture:
    """Most middle textures are railings or grilles."""
    pixels = np.full((128, 64, 4), 255, np.uint8)
    pixels[..., 3] = 255 * ((np.arange(64) % 16 < 4) | (np.arange(128)[:, None] % 62 < 4))
    return Texture(pixels, name="bars")
