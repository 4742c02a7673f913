"""The keys that lamps and suns share, as ericw-tools and the compilers before it read them."""

from math import sqrt

from greylight.arrays import Vec3
from greylight.geometry.vectors import is_zero, scale, sub, unit
from greylight.level.importing.care import rgb
from greylight.level.quake.source import MapEntity, aimed

LUX = 0.01  # for one of Quake's levels of light, so that a `_sunlight` of 300 is a clear day
_USUAL_LEVEL = 300.0


def is_light(classname: str) -> bool:
    return classname == "light" or classname.startswith("light_")


def is_sun(source: MapEntity) -> bool:
    return is_light(source.classname) and bool(source.number("_sun"))


def level_of(source: MapEntity) -> float:
    """Half-Life's `_light` has the level last, after a colour."""
    values = source.numbers("light", "_light")
    return (values[-1] if len(values) in (1, 4) else 0.0) or _USUAL_LEVEL


def aim_of(source: MapEntity, places: dict[str, Vec3]) -> Vec3 | None:
    """A spot's unit direction. `places` are by `targetname`."""
    if (target := source.text("target")) and target in places:
        way = unit(sub(places[target], source.origin))
        return None if is_zero(way) else way
    mangle = source.vector("mangle")
    return aimed(mangle[0], mangle[1]) if mangle else None


def color_of(source: MapEntity, *keys: str) -> Vec3:
    """Given out of 1 or of 255. Quake multiplies it on the screen, so a power of 1.5 deepens it."""
    color = rgb(source.vector(*keys) or (1.0, 1.0, 1.0), 255.0)
    red, green, blue = (v * sqrt(v) for v in (scale(color, 1 / 255) if max(color) > 1 else color))
    return (min(red, 1.0), min(green, 1.0), min(blue, 1.0)) if max(color) > 0 else (1.0, 1.0, 1.0)
