"""A level file's materials: its `[material.NAME]` tables, and the greys that stand in for them."""

from dataclasses import dataclass, replace

from greylight.arrays import Vec3
from greylight.errors import GreylightError, suggest
from greylight.level.faults import Faults
from greylight.level.schema import MaterialSpec
from greylight.level.value import METAL_ABOVE, SURFACE_CLASSES, Material
from greylight.tomlcheck import Keys
from greylight.tomlfile import Color, Document, parse_color

# Each a little different in lightness and warmth, so that shapes read even in flat light.
GREYS: dict[str, Vec3] = {
    "wall": (0.55, 0.54, 0.52),
    "floor": (0.40, 0.40, 0.41),
    "ceiling": (0.60, 0.60, 0.60),
    "prop": (0.48, 0.45, 0.41),
    "door": (0.30, 0.36, 0.44),
    "lift": (0.44, 0.38, 0.26),
}


@dataclass(frozen=True)
class Finish:
    """A material, and the surface class that it asks for, if any."""

    material: Material
    surface_class: str | None = None


class Palette:
    def __init__(
        self, specs: dict[str, MaterialSpec], document: Document, faults: Faults | None = None
    ) -> None:
        self.document = document
        self._finishes = {name: Finish(Material(name, grey)) for name, grey in GREYS.items()}
        for name, spec in specs.items():
            self._finishes[name] = Finish(Material(name))  # so that a fault is told only once
            with (faults or Faults()).caught():
                self._finishes[name] = self._finish(name, spec)

    def named(self, name: str, keys: Keys = ()) -> Finish:
        """The material `name`, asked for at `keys`."""
        if name not in self._finishes:
            raise GreylightError(
                f"{self.document.place(*keys)}: there is no [material.{name}] table. "
                f"{suggest(name, self._finishes)}"
            )
        return self._finishes[name]

    def recolored(self, finish: Finish, color: Color | None, keys: Keys) -> Finish:
        if color is None:
            return finish
        return replace(finish, material=replace(finish.material, color=self._albedo(color, keys)))

    def _albedo(self, color: Color, keys: Keys) -> Vec3:
        return parse_tint(color, self.document.place(*keys))

    def _finish(self, name: str, spec: MaterialSpec) -> Finish:
        keys = ("material", name)
        if spec.surface_class not in (None, *SURFACE_CLASSES):
            raise GreylightError(
                f"{self.document.place(*keys, 'class')}: {spec.surface_class!r} is not a surface "
                f"class. {suggest(str(spec.surface_class), SURFACE_CLASSES)}"
            )
        color = self._albedo(spec.color, (*keys, "color"))
        if spec.emissive is None:
            (red, green, blue), glow = color, spec.glow or 0.0
        else:
            red, green, blue = parse_color(spec.emissive, self.document.place(*keys, "emissive"))
            glow = 1.0 if spec.glow is None else spec.glow
        is_glass = spec.alpha < 1
        material = Material(
            name=name,
            color=color,
            roughness=spec.roughness,
            metallic=spec.metallic,
            bump=spec.bump,
            emissive=(red * glow, green * glow, blue * glow),
            alpha=spec.alpha,
            alpha_mode="blend" if is_glass else "opaque",
        )
        substance = "glass" if is_glass else "metal" if spec.metallic > METAL_ABOVE else None
        return Finish(material, spec.surface_class or substance)


def parse_tint(color: Color, where: str) -> Vec3:
    """A colour with no part above 1. More is nearly always 0 to 255 written by mistake."""
    tint = parse_color(color, where)
    if max(tint) > 1:
        raise GreylightError(
            f"{where}: {max(tint):g} is too much for a colour. "
            'Give [r, g, b] from 0 to 1, or "#rrggbb".'
        )
    return tint
