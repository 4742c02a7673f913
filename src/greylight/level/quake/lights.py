"""From Quake's lights, which mostly fade in a straight line, to lamps that fade by the square.

No one factor converts them: it depends on the room. So each lamp is made to put as much light on
the surfaces around it as Quake's compiler would.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from greylight import limits
from greylight.arrays import Array, Vec3, as_vec3
from greylight.geometry.batches import dots
from greylight.geometry.bvh import Bvh
from greylight.geometry.vectors import along, is_zero, unit
from greylight.level import schema
from greylight.level.quake.carving import Piece
from greylight.level.quake.glowing import glowing_places
from greylight.level.quake.light_keys import LUX, aim_of, color_of, is_light, is_sun, level_of
from greylight.level.quake.site import Site, Thing, listed
from greylight.level.quake.source import MapEntity
from greylight.level.quake.thinning import Lamp, thinned
from greylight.level.quake.wiring import Wiring
from greylight.level.survey.probes import spread

_BRIGHTEST = 510.0  # a lightmap holds no more
_FALLOFF_UNITS = 128.0  # where the inverse formulas give the light's own level
_FARTHEST_UNITS = 1024.0  # counted for formulas that never reach zero
_RAYS = 96
_BURIED_SHARE = 0.75  # of those: a light that sees the backs of faces in more is inside a brush
_FAINTEST_SHARE = 0.25  # of its level, at 64 units: for a light that reaches next to nothing
_CONE_DEGREES, _SOFT_EDGE = 40.0, 1.3  # a lamp's cone fades; so widened, it holds the same light
_STANDOFF_UNITS = 24.0  # nearer to a wall than this, the inverse square burns a spot on it
_SURFACE_STANDOFF_UNITS = 96.0  # one lamp stands for many lights, and is that much brighter
_START_OFF = 1
_FLAME: Vec3 = (1.0, 0.62, 0.3)


def add_lamps(
    things: Sequence[Thing], pieces: Sequence[Piece], opaque: Bvh, site: Site, wiring: Wiring
) -> None:
    places = {thing.source.text("targetname"): thing.middle for thing in things}
    sources = [t.source for t in things if is_light(t.source.classname) and not is_sun(t.source)]
    faces: dict[str, list[Piece]] = {}
    for piece in pieces:
        faces.setdefault((piece.face.texture or "").lower(), []).append(piece)
    lamps, buried, dark = [], [], []
    for source in sources:
        if level_of(source) <= 0:
            dark.append(source.line)
        elif texture := source.text("_surface").lower():
            for at, copies in glowing_places(faces.pop(texture, []), opaque, site):
                if lamp := _lamp(source, at, None, opaque, site):
                    lamps.append(replace(lamp, candela=lamp.candela * copies))
        elif lamp := _lamp(source, source.origin, aim_of(source, places), opaque, site):
            lamps.append(lamp)
        else:
            buried.append(source.line)
    if dark:
        site.builder.note("skipped", f"Lights of no or negative brightness, on {listed(dark)}.")
    if buried:
        site.builder.note("skipped", f"Lights inside brushes, on {listed(buried)}.")
    if len(lamps) > limits.MAX_LAMPS:
        text = f"Merged and thinned {len(lamps):,} lights to {limits.MAX_LAMPS}, a level's most."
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
    if np.count_nonzero(dots(hits.normal, ways) > 0) > _BURIED_SHARE * _RAYS:
        return None
    has_bulb = source.classname not in ("light", "light_spot")
    if not has_bulb and aim is None:
        room = _SURFACE_STANDOFF_UNITS if source.text("_surface") else _STANDOFF_UNITS
        at = _stood_off(at, ways, hits.distance, room * site.unit_m, opaque)
    direction = cone = None
    if aim is not None:
        direction = unit(site.metres(aim))
        cone = min(max((source.number("angle") or _CONE_DEGREES) * _SOFT_EDGE, 1.0), 180.0)
        hits = opaque.cast(at, ways * (cone / 200) + direction)
    reach = hits.distance[hits.distance < np.inf] / site.unit_m
    counted = np.clip(reach, 1.0, _FARTHEST_UNITS)
    flux = np.cumsum(np.append(0.0, _levels(source, counted) * counted * counted))[-1]
    least = _FAINTEST_SHARE * min(level_of(source), _BRIGHTEST) * 64 * 64
    candela = max(float(flux) / max(len(reach), 1), least) * site.unit_m * site.unit_m * LUX
    is_fire = re.search("torch|flame|candle", source.classname) and not source.text("_color")
    color = _FLAME if is_fire else color_of(source, "_color", "color")
    targetname = source.text("targetname")
    is_switched = bool(targetname) and not source.has_flag(_START_OFF)
    return Lamp(
        origin, as_vec3(at), color, candela, direction, cone, has_bulb, targetname, is_switched
    )


def _levels(source: MapEntity, units: Array) -> Array:
    """What the compiler gives at each distance, by the formula that `delay` picks."""
    level, formula = level_of(source), int(source.number("delay"))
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
    away = as_vec3(-np.cumsum(ways * nearness[:, None], axis=0)[-1])
    if is_zero(away):
        return at
    nearest, beyond = float(distances.min()), float(opaque.cast(at, away).distance[0])
    return np.array(
        along(as_vec3(at), unit(away), max(min(room_m - nearest, (beyond - nearest) / 2), 0))
    )
