"""From Quake's lights, which mostly fade in a straight line, to lamps that fade by the square.

No one factor converts them: it depends on the room. So each lamp is made to put as much light on
the surfaces around it as Quake's compiler would.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from math import floor

import numpy as np

from greylight import limits
from greylight.arrays import Array, Vec3
from greylight.geometry.bvh import Bvh
from greylight.geometry.vectors import add, along, is_zero, scale, sub, unit
from greylight.level import schema
from greylight.level.importing import rgb, vec3
from greylight.level.quake import polygons
from greylight.level.quake.carving import Piece
from greylight.level.quake.rays import dots, spread
from greylight.level.quake.site import Site, Thing, listed
from greylight.level.quake.source import MapEntity, aimed
from greylight.level.quake.thinning import Lamp, thinned
from greylight.level.quake.wiring import Wiring
from greylight.level.value import Sky, Sun

_LUX = 0.01  # for one of Quake's levels of light, so that a `_sunlight` of 300 is a clear day
_USUAL_LEVEL, _BRIGHTEST = 300.0, 510.0  # a lightmap holds no more
_FALLOFF_UNITS = 128.0  # where the inverse formulas give the light's own level
_FARTHEST_UNITS = 1024.0  # counted for formulas that never reach zero
_RAYS = 96
_FAINTEST_SHARE = 0.25  # of its level, at 64 units: for a light that reaches next to nothing
_CONE_DEGREES, _SOFT_EDGE = 40.0, 1.3  # a lamp's cone fades; so widened, it holds the same light
_STANDOFF_UNITS = 24.0  # nearer to a wall than this, the inverse square burns a spot on it
_START_OFF = 1
_PATCH_UNITS = 128.0  # a `_surface` light is copied this far apart
_FLAME: Vec3 = (1.0, 0.62, 0.3)
_ZENITH: Vec3 = (0.45, 0.65, 1.15)  # the sky's shape, about a mean of 1
_HORIZON: Vec3 = (1.05, 1.15, 1.35)
_DIMMEST_SKY = 60.0  # levels: Quake draws a sky that gives no light, and ours would be black


def is_light(classname: str) -> bool:
    return classname == "light" or classname.startswith("light_")


def add_daylight(entities: Sequence[MapEntity], has_sky: bool, site: Site) -> None:
    world = next((e for e in entities if e.classname == "worldspawn"), MapEntity(0))
    level = next(iter(world.numbers("_sunlight", "_sun_light")), 0.0)
    color = _color(world, "_sunlight_color", "_sun_color")
    yaw, pitch, _ = world.vector("_sunlight_mangle", "_sun_mangle", "_sun_angle") or (0, -90, 0)
    way = aimed(yaw, pitch)
    if sun := next((e for e in entities if _is_sun(e)), None):
        places = {e.text("targetname"): e.origin for e in entities}
        level, color, way = _level(sun), _color(sun, "_color"), _aim(sun, places) or way
    if level > 0:
        site.builder.sun = Sun(unit(site.metres(way)), color, level * _LUX)
    dome = world.number("_sunlight2")
    if level > 0 or dome > 0 or (has_sky and any(is_light(e.classname) for e in entities)):
        tint = np.array(_color(world, "_sunlight2_color", "_sunlight_color2"))
        radiance = tint * (max(dome, _DIMMEST_SKY, level / 4) * _LUX / np.pi)
        site.builder.sky = Sky(vec3(radiance * _ZENITH), vec3(radiance * _HORIZON))


def add_lamps(
    things: Sequence[Thing], pieces: Sequence[Piece], opaque: Bvh, site: Site, wiring: Wiring
) -> None:
    places = {thing.source.text("targetname"): thing.middle for thing in things}
    sources = [t.source for t in things if is_light(t.source.classname) and not _is_sun(t.source)]
    surfaces = _patches(pieces, {source.text("_surface").lower() for source in sources})
    lamps, buried, dark = [], [], []
    for source in sources:
        if _level(source) <= 0:
            dark.append(source.line)
        elif texture := source.text("_surface").lower():
            for at, copies in surfaces.pop(texture, ()):
                if lamp := _lamp(source, at, None, opaque, site):
                    lamps.append(replace(lamp, candela=lamp.candela * copies))
        elif lamp := _lamp(source, source.origin, _aim(source, places), opaque, site):
            lamps.append(lamp)
        else:
            buried.append(source.line)
    if dark:
        site.builder.note("skipped", f"Lights of no or negative brightness, on {listed(dark)}.")
    if buried:
        site.builder.note("skipped", f"Lights inside brushes, on {listed(buried)}.")
    if len(lamps) > limits.MAX_LAMPS:
        text = f"Merged {len(lamps):,} lights into {limits.MAX_LAMPS}, the most that a level has."
        site.builder.note("guessed", text)
    for lamp in thinned(lamps, limits.MAX_LAMPS, opaque):
        name = site.name("lamp", lamp.origin, lamp.targetname)
        spec = schema.LampSpec(
            name=name, at=lamp.at, color=lamp.color, intensity=lamp.candela,
            direction=lamp.direction, cone=lamp.cone, shape="bulb" if lamp.has_bulb else "none",
        )  # fmt: skip
        site.builder.add_thing(spec)
        if lamp.is_switched:
            wiring.answers([lamp.targetname], name)


def _lamp(
    source: MapEntity, origin: Vec3, aim: Vec3 | None, opaque: Bvh, site: Site
) -> Lamp | None:
    """None if it is inside a brush."""
    at, ways = np.array(site.metres(origin)), spread(_RAYS)
    hits = opaque.cast(at, ways)
    if np.count_nonzero(dots(hits.normal, ways) > 0) > 0.75 * _RAYS:
        return None
    has_bulb = source.classname not in ("light", "light_spot")
    if not has_bulb and aim is None:
        at = _stood_off(at, ways, hits.distance, _STANDOFF_UNITS * site.unit_m, opaque)
    direction = cone = None
    if aim is not None:
        direction = unit(site.metres(aim))
        cone = min(max((source.number("angle") or _CONE_DEGREES) * _SOFT_EDGE, 1.0), 180.0)
        hits = opaque.cast(at, ways * (cone / 200) + direction)
    reach = hits.distance[hits.distance < np.inf] / site.unit_m
    counted = np.clip(reach, 1.0, _FARTHEST_UNITS)
    flux = np.cumsum(np.append(0.0, _levels(source, counted) * counted * counted))[-1]
    least = _FAINTEST_SHARE * min(_level(source), _BRIGHTEST) * 64 * 64
    candela = max(float(flux) / max(len(reach), 1), least) * site.unit_m * site.unit_m * _LUX
    is_fire = re.search("torch|flame|candle", source.classname) and not source.text("_color")
    color = _FLAME if is_fire else _color(source, "_color", "color")
    targetname = source.text("targetname")
    is_switched = bool(targetname) and not source.has_flag(_START_OFF)
    return Lamp(
        origin, vec3(at), color, candela, direction, cone, has_bulb, targetname, is_switched
    )


def _levels(source: MapEntity, units: Array) -> Array:
    """What the compiler gives at each distance, by the formula that `delay` picks."""
    level, formula = _level(source), int(source.number("delay"))
    far = units * (max(source.number("wait"), 0.0) or 1.0)
    near = _FALLOFF_UNITS / np.maximum(far + _FALLOFF_UNITS * (formula == 5), 1.0)
    if formula in (3, 4):
        levels = np.full(len(units), level)
    elif formula in (1, 2, 5):
        levels = level * near * (1.0 if formula == 1 else near)
    elif (end := source.number("_falloff")) >= 1:
        levels = level * (1 - units / end)
    else:
        levels = level - far
    held: Array = levels.clip(0.0, _BRIGHTEST)
    return held


def _stood_off(at: Array, ways: Array, distances: Array, room_m: float, opaque: Bvh) -> Array:
    """Away from the nearest surface, but not past halfway to the next."""
    nearness = np.maximum(room_m - distances, 0.0)
    away = vec3(-np.cumsum(ways * nearness[:, None], axis=0)[-1])
    if is_zero(away):
        return at
    nearest, beyond = float(distances.min()), float(opaque.cast(at, away).distance[0])
    return np.array(
        along(vec3(at), unit(away), max(min(room_m - nearest, (beyond - nearest) / 2), 0))
    )


def _patches(pieces: Sequence[Piece], textures: set[str]) -> dict[str, list[tuple[Vec3, float]]]:
    """For each texture, places just before its faces, and how many lights each stands for."""
    cells: dict[tuple[str, int, int, int], tuple[float, Vec3, float]] = {}
    for polygon, face, _ in pieces:
        if face.texture and (texture := face.texture.lower()) in textures:
            area = polygons.area(polygon)
            x, y, z = at = add(polygons.middle(polygon), scale(face.plane[:3], 2.0))
            cell = texture, *(floor(value / (2 * _PATCH_UNITS)) for value in (x, y, z))
            largest, place, total = cells.get(cell, (0.0, at, 0.0))
            cells[cell] = max(largest, area), at if area > largest else place, total + area
    patches: dict[str, list[tuple[Vec3, float]]] = {}
    for (texture, *_), (_, place, total) in sorted(cells.items()):
        copies = max(total / (_PATCH_UNITS * _PATCH_UNITS), 1.0)
        patches.setdefault(texture, []).append((place, copies))
    return patches


def _is_sun(source: MapEntity) -> bool:
    return is_light(source.classname) and bool(source.number("_sun"))


def _level(source: MapEntity) -> float:
    """Half-Life's `_light` has the level last, after a colour."""
    values = source.numbers("light", "_light")
    return (values[-1] if len(values) in (1, 4) else 0.0) or _USUAL_LEVEL


def _aim(source: MapEntity, places: dict[str, Vec3]) -> Vec3 | None:
    if (target := source.text("target")) and target in places:
        way = unit(sub(places[target], source.origin))
        return None if is_zero(way) else way
    mangle = source.vector("mangle")
    return aimed(mangle[0], mangle[1]) if mangle else None


def _color(source: MapEntity, *keys: str) -> Vec3:
    """Out of 1 or of 255, and as seen on a screen: squaring makes it near enough linear."""
    color = rgb(source.vector(*keys) or (1.0, 1.0, 1.0), 255.0)
    red, green, blue = scale(color, 1 / 255) if max(color) > 1 else color
    return (red * red, green * green, blue * blue) if max(color) > 0 else (1.0, 1.0, 1.0)
