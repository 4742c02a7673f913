"""KHR_lights_punctual as lamps and the sun. glTF's candela and lux are our own units."""

import math

from msgspec.structs import replace

from greylight.arrays import Array, as_vec3
from greylight.geometry.batches import lengths
from greylight.geometry.trig import sin_cos
from greylight.level.gltf import schema
from greylight.level.importing.builder import LevelBuilder
from greylight.level.importing.care import MAX_RADIANCE, bounded, rgb
from greylight.level.value import Light, Sun
from greylight.wording import excerpt

MIN_CONE_RAMP = 1e-3  # between a spot's two cosines, as in the extension's reference shader
BLENDER_LUMENS_PER_WATT = 683.0
# Where Blender's "Standard" lighting mode must have been used: a 10 W lamp then gives 543 cd and
# the weakest useful sun 68 lux, while its other modes would need 5 kW and 50 W/m² to get here.
_STANDARD_MODE_FROM = {"point": 400.0, "spot": 400.0, "directional": 50.0}


def as_authored(builder: LevelBuilder, gltf: schema.Gltf) -> list[schema.Light]:
    """The file's lights, without Blender's factor, beside which all that glows looks black."""
    lights = gltf.extensions.KHR_lights_punctual.lights
    blinding = any(one.intensity >= _STANDARD_MODE_FROM.get(one.type, math.inf) for one in lights)
    if not blinding or "Blender" not in gltf.asset.generator:
        return lights
    builder.note(
        "guessed",
        f"Blender's exporter made the lights {BLENDER_LUMENS_PER_WATT:g} times as bright as its "
        "viewport shows them, so they are divided by that.",
    )
    return [replace(one, intensity=one.intensity / BLENDER_LUMENS_PER_WATT) for one in lights]


def read_light(
    builder: LevelBuilder, source: schema.Light, name: str, transform: Array
) -> Light | None:
    """A lamp's light at a node's origin, shining along its −Z. A sun goes to the builder."""
    color, intensity = rgb(source.color, MAX_RADIANCE), bounded(source.intensity, MAX_RADIANCE)
    size = float(lengths(transform[:, 2]))
    direction = as_vec3(-transform[:, 2] / size) if 0 < size < math.inf else (0.0, -1.0, 0.0)
    position = as_vec3(transform[:, 3])
    if intensity * max(color) == 0:
        builder.note("skipped", f"Light {name!r}: it is switched off.")
    elif source.type == "point":
        return Light(position, color, intensity)
    elif source.type == "spot":
        outer = _cosine(source.spot.outer_cone_angle)
        inner = min(max(_cosine(source.spot.inner_cone_angle), outer + MIN_CONE_RAMP), 1.0)
        outer = min(outer, 1 - MIN_CONE_RAMP)
        return Light(position, color, intensity, direction, inner, outer)
    elif source.type == "directional":
        if sun := builder.sun:
            builder.note("skipped", "All directional lights but the brightest: there is one sun.")
        if not sun or intensity * max(color) > sun.intensity * max(sun.color):
            builder.sun = Sun(direction, color, intensity)
    else:
        builder.note("skipped", f"Light {name!r}: its type {excerpt(source.type)!r} is unknown.")
    return None


def _cosine(radians: float) -> float:
    return float(sin_cos(math.degrees(bounded(radians, math.pi / 2)))[1])
