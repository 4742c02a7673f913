"""Sun and sky, from the light of a map's open sectors and the picture of its sky."""

import re

import numpy as np
import shapely

from greylight.arrays import Array, Vec3, as_vec3
from greylight.level.doom.lighting import lux_of
from greylight.level.doom.pictures import Pictures
from greylight.level.doom.site import Site
from greylight.level.survey.complete import DAY_SKY, DAY_SUN
from greylight.level.value import Sky, Sun

_SUN_SHARE, _SKY_SHARE = 1.5, 0.3  # of an open sector's lux: the sun's lux, the sky's radiance
_HUE_SHARE = 0.85  # of the picture's colour in the sky's; the rest is a clear day's
_HORIZON = 0.6  # of the way down the picture: below are hills and towers


def daylight(site: Site, pictures: Pictures) -> tuple[Sun | None, Sky]:
    sectors = [site.doom.sectors[number] for number in site.plan.sectors]
    areas = shapely.area(site.plan.faces) * [sector.has_sky for sector in sectors]
    if not areas.any():
        return None, Sky()
    lux = float(np.average([lux_of(sector.light) for sector in sectors], weights=areas))
    zenith, horizon = np.array(DAY_SKY.zenith), np.array(DAY_SKY.horizon)
    picture = pictures.find(_sky_name(site.doom.source.name), is_flat=False)
    if picture is not None and picture.pixels is not None:
        rows = picture.pixels[: int(len(picture.pixels) * _HORIZON) + 2]
        zenith = _dyed(zenith, rows[: len(rows) // 2 + 1])
        horizon = _dyed(horizon, rows[len(rows) // 2 :])
    sun = Sun(DAY_SUN.direction, DAY_SUN.color, lux * _SUN_SHARE)
    return sun, Sky(_times(zenith, lux * _SKY_SHARE), _times(horizon, lux * _SKY_SHARE))


def _sky_name(map_name: str) -> str:
    """Doom has a sky for each episode, and Doom II changes it at maps 12 and 21."""
    if found := re.fullmatch(r"E(\d)M\d+", map_name):
        return f"SKY{found[1]}"
    number = int(found[1]) if (found := re.fullmatch(r"MAP(\d+)", map_name)) else 1
    return f"SKY{1 + (number >= 12) + (number >= 21)}"


def _dyed(day: Array, pixels: Array) -> Array:
    hue = np.square(pixels[..., :3] / 255).mean(axis=(0, 1)) + 1e-4
    return np.asarray(day + (hue * day.mean() / hue.mean() - day) * _HUE_SHARE)


def _times(color: Array, factor: float) -> Vec3:
    return as_vec3(color * factor)
