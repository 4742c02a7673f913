"""What is overhead in a room."""

from itertools import groupby

import shapely

from greylight.geometry.trig import sin_cos
from greylight.level.making.site import Site

_CORNICE_M = 0.6  # how far it stands out from the walls
_COFFER_M = 0.5  # how far the ceiling rises within it
_VOUSSOIRS = 9
_LEAST_SPRING_M = 2.4  # an arch starts above heads


def coffer(site: Site) -> None:
    """Raise the ceiling inside a cornice."""
    inner = site.inset(_CORNICE_M)
    if inner is not None and not shapely.dwithin(site.drawn, inner.boundary, 0.05).any():
        site.ceiling = round(site.ceiling + _COFFER_M, 2)
        site.inner("coffer", inner, ceiling=site.ceiling, wall_material="pillar")


def skylight(site: Site, shape: shapely.Polygon) -> None:
    fits = site.area.buffer(-_CORNICE_M - 0.1, join_style="mitre").contains(shape)
    if site.job.allows("sky") and fits and not shapely.dwithin(site.drawn, shape, 0.05).any():
        site.inner("skylight", shape, ceiling=round(site.ceiling + 0.6, 2), sky=True)


def beams(site: Site, stride_m: float, places: list[float] | None = None) -> None:
    """Across the room, from wall to wall: at `places` along it, or evenly spaced."""
    if not site.job.allows("beams"):
        return
    count = int(2 * site.half[0] / stride_m) - 1
    spans = []
    for along in places or [(number - (count - 1) / 2) * stride_m for number in range(count)]:
        line = shapely.LineString([site.at(along, side * 3 * site.half[1]) for side in (-1, 1)])
        for part in shapely.get_parts(shapely.line_merge(site.area.intersection(line))):
            if part.length > 1:
                (x0, z0), (x1, z1) = part.coords[0], part.coords[-1]
                spans.append((round(part.length, 2), ((x0 + x1) / 2, (z0 + z1) / 2)))
    material = "wood" if site.job.theme.has_arches else "pillar"
    for length, group in groupby(spans, key=lambda span: span[0]):
        keys = {"size": (0.28, 0.34, length + 0.1), "yaw": site.yaw, "material": material}
        site.row("beams", [middle for _, middle in group], site.ceiling - 0.17, **keys)


def arches(site: Site, places: list[float], half_span: float) -> bool:
    """Over each pair of pillars, if the theme has arches and there is height for them."""
    rise = min(half_span, site.ceiling - site.room.floor - _LEAST_SPRING_M - 0.6)
    if not (site.job.theme.has_arches and places) or rise < 0.75 * half_span:
        return False
    radius, spring = half_span, site.ceiling - 0.25 - half_span
    if spring < site.room.floor + _LEAST_SPRING_M:
        return False
    for stone in range(_VOUSSOIRS):
        roll = 180 * (stone + 0.5) / _VOUSSOIRS - 90
        sine, cosine = sin_cos(roll)
        size = (0.385 * radius, 0.6, 0.58 + 0.04 * (stone % 2))  # no two faces in one plane
        keys = {"size": size, "yaw": site.yaw + 90, "roll": roll, "material": "pillar"}
        spots = [site.at(along, radius * sine) for along in places]
        site.row("arches", spots, spring + radius * cosine, **keys)
    for side in (-half_span, half_span):
        spots = [site.at(along, side) for along in places]
        site.row("capitals", spots, spring, size=(1.0, 0.24, 1.0), material="pillar")
    return True
