"""A map's sun and sky."""

from collections.abc import Sequence

import numpy as np

from greylight.arrays import Vec3, as_vec3
from greylight.geometry.vectors import unit
from greylight.level.quake.light_keys import LUX, aim_of, color_of, is_light, is_sun, level_of
from greylight.level.quake.site import Site
from greylight.level.quake.source import MapEntity, aimed
from greylight.level.value import Sky, Sun

# Quake's sun is overhead unless told, and still gives walls half its light. Ours must lean for
# that, and the sky takes a share of it for the walls that face away.
_USUAL_MANGLE: Vec3 = (35.0, -62.0, 0.0)
_SKY_SHARE = 0.4
_DIMMEST_SKY = 60.0  # levels: Quake draws a sky that gives no light, and ours would be black
_ZENITH: Vec3 = (0.5, 0.72, 1.2)  # the sky's colours, about a mean of 1
_HORIZON: Vec3 = (1.1, 1.18, 1.3)


def add_daylight(entities: Sequence[MapEntity], has_sky: bool, site: Site) -> None:
    """A map with no light of any kind is left to the survey."""
    world = next((e for e in entities if e.classname == "worldspawn"), MapEntity(0))
    level = max(next(iter(world.numbers("_sunlight", "_sun_light")), 0.0), 0.0)
    color = color_of(world, "_sunlight_color", "_sun_color")
    yaw, pitch, _ = world.vector("_sunlight_mangle", "_sun_mangle", "_sun_angle") or _USUAL_MANGLE
    way = aimed(yaw, pitch)
    if sun := next((e for e in entities if is_sun(e) and level_of(e) > 0), None):
        places = {e.text("targetname"): e.origin for e in entities}
        level, color, way = level_of(sun), color_of(sun, "_color"), aim_of(sun, places) or way
    if level:
        site.builder.sun = Sun(unit(site.metres(way)), color, level * LUX)
    dome = max(world.number("_sunlight2"), 0.0)
    if level or dome or (has_sky and any(is_light(e.classname) for e in entities)):
        tint = np.array(color_of(world, "_sunlight2_color", "_sunlight_color2"))
        radiance = tint * (max(dome + _SKY_SHARE * level, _DIMMEST_SKY) * LUX / np.pi)
        site.builder.sky = Sky(as_vec3(radiance * _ZENITH), as_vec3(radiance * _HORIZON))
