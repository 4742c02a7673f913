"""MTL material libraries, read as Blender writes them."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import numpy as np

from greylight import limits
from greylight.arrays import Array, Vec3
from greylight.level.importing.builder import LevelBuilder
from greylight.level.importing.care import MAX_RADIANCE, bounded, rgb
from greylight.level.importing.linked import (
    ImageDecoder,
    UnreadableError,
    read_linked,
    warn_of_texture,
)
from greylight.level.obj.text import decoded, tidied, uncommented
from greylight.level.value import Material, Texture
from greylight.wording import excerpt

MAX_SHININESS = 1000.0  # `Ns` of a mirror
_WHITE: Vec3 = (1.0, 1.0, 1.0)
_GLASS_MODELS = ([4.0], [6.0], [7.0], [9.0])  # the `illum` models that transmit light
_NUMBER = r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_OPTION = re.compile(rf"-(?:(o|s|t|mm)((?:\s+{_NUMBER}(?=\s)){{1,3}})|(\w+)\s+(\S+))\s+")


@dataclass(frozen=True)
class Surface:
    """A material, and the `-s` and `-o` options of its texture."""

    material: Material = field(default_factory=Material)
    uv_scale: tuple[float, float] = (1.0, 1.0)
    uv_offset: tuple[float, float] = (0.0, 0.0)


class Library:
    """The materials of an OBJ's `mtllib` files. Only those that faces use have textures read."""

    def __init__(self, builder: LevelBuilder) -> None:
        self._builder = builder
        self._entries: dict[str, tuple[Path, dict[str, str]]] = {}
        self._surfaces = {"": Surface()}
        self._images: dict[tuple[Path, str], Array | None] = {}
        self._decoder = ImageDecoder()
        self._is_whole = True
        self._named = 0

    def read(self, names: str) -> None:
        """One `mtllib` line, which may name several files or one with spaces in its name."""
        for name in re.split(r"(?<=\.mtl)\"?\s+", names, flags=re.IGNORECASE):
            name = name.strip('"')
            self._named += 1
            self._builder.check_limit(self._named, limits.MAX_MATERIAL_LIBRARIES, "libraries")
            try:  # people rename the pair, and the OBJ still holds the old name
                own = self._builder.path.with_suffix(".mtl").name
                folder, most = self._builder.path.parent, limits.MAX_TEXT_BYTES
                path, data = read_linked(self._builder, folder, name, own, limit_bytes=most)
                if b"\0" in (data := tidied(data)):
                    raise UnreadableError("it is not a material library")
            except UnreadableError as why:
                self._is_whole = False
                self._builder.note(
                    "warning",
                    f"Material library {excerpt(name)!r} is left out: {why}. "
                    f"Put it beside {self._builder.path.name}; until then its surfaces are grey.",
                )
                continue
            values: dict[str, str] = {}
            for line in data.split(b"\n"):
                keyword, _, rest = uncommented(decoded(line)).partition(" ")
                if keyword.lower() == "newmtl":
                    self._entries[rest.strip()] = path.parent, (values := {})
                values[keyword.lower()] = rest.strip()

    def surface(self, name: str) -> Surface:
        if name not in self._surfaces:
            if name in self._entries:
                self._surfaces[name] = self._convert(excerpt(name), *self._entries[name])
            else:
                self._surfaces[name] = Surface(Material(excerpt(name)))
                if self._is_whole and name.lower() not in ("(null)", "none", "default"):
                    text = f"Material {excerpt(name)!r} is in no .mtl file, so it is grey."
                    self._builder.note("warning", f"{text} Export with materials.")
        return self._surfaces[name]

    def _convert(self, name: str, folder: Path, values: dict[str, str]) -> Surface:
        def number(key: str, default: float) -> float:
            return [*_numbers(values.get(key, "")), default][0]

        def color(key: str, default: Vec3, most: float = 1.0) -> Vec3:
            found = _numbers(values.get(key, ""))
            return rgb(found * 3, most) if found else default  # one number is a grey

        options, texture = self._map(folder, values.get("map_kd", ""))
        glow = self._map(folder, values.get("map_ke", ""))[1]
        tint = color("kd", _WHITE if texture else Material().color)
        if texture and not any(tint):  # Maya writes black beside a texture
            tint = _WHITE
        cutout = self._map(folder, values.get("map_d", ""))[1]
        alpha = bounded(number("d", 1 - number("tr", 0.0))) or 1.0  # 0 is a slip for opaque
        shine = math.sqrt(bounded(number("ns", 0.0) / MAX_SHININESS))
        material = Material(
            name,
            tint,
            roughness=bounded(number("pr", 1 - shine)),
            metallic=bounded(number("pm", 0.0)),
            emissive=color("ke", _WHITE if glow else (0.0, 0.0, 0.0), MAX_RADIANCE),
            alpha=alpha,
            alpha_mode="blend" if alpha < 1 else "mask" if cutout else "opaque",
            color_texture=_with_cutout(texture, cutout) if cutout else texture,
            emissive_texture=glow,
        )
        if alpha < 1 and _numbers(values.get("illum", "")) in _GLASS_MODELS:
            self._builder.glass.add(material)
        scale, offset = _numbers(options.get("s", "")), _numbers(options.get("o", ""))
        scale, offset = [*scale, 1.0, 1.0], [*offset, 0.0, 0.0]
        return Surface(material, (scale[0], scale[1]), (offset[0], offset[1]))

    def _map(self, folder: Path, statement: str) -> tuple[dict[str, str], Texture | None]:
        """A `map_` statement's options and image. The name is all that follows the options."""
        options, start = {}, 0
        while option := _OPTION.match(statement, start):
            options[option[1] or option[3]], start = option[2] or option[4], option.end()
        name = statement[start:].strip('"')
        if name and (folder, name) not in self._images:
            try:
                data = read_linked(self._builder, folder, name)[1]
                self._images[folder, name] = self._decoder.decode(data)
            except UnreadableError as why:
                self._images[folder, name] = None
                warn_of_texture(self._builder, excerpt(name), why)
        pixels = self._images.get((folder, name))
        repeat, stem = options.get("clamp") != "on", PureWindowsPath(name).stem
        return options, None if pixels is None else Texture(pixels, repeat, stem)


def _numbers(text: str) -> list[float]:
    return [float(word.replace(",", ".")) for word in re.findall(_NUMBER, text.partition("#")[0])]


def _with_cutout(texture: Texture | None, cutout: Texture) -> Texture:
    """The colour texture with `map_d` as its alpha: that map's own alpha if it has one, or grey."""
    if texture and texture.pixels is cutout.pixels:
        return texture
    alpha = cutout.pixels[..., 3 if cutout.pixels[..., 3].min() < 255 else 1]
    pixels = texture.pixels.copy() if texture else np.full_like(cutout.pixels, 255)
    rows, columns = (np.arange(pixels.shape[i]) * alpha.shape[i] // pixels.shape[i] for i in (0, 1))
    pixels[..., 3] = alpha[np.ix_(rows, columns)]
    return Texture(pixels, (texture or cutout).repeat, (texture or cutout).name)
