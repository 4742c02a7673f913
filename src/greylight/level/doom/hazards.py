"""Floors that hurt, as triggers. A trigger is a box, so each pool is covered by a few."""

from collections.abc import Iterator

import numpy as np
import shapely

from greylight.level import schema
from greylight.level.doom.controls import goal
from greylight.level.doom.records import DoomMap, Sector
from greylight.level.doom.site import PLAYER_HEIGHT, PlaceNames, Site

_DOOM_DAMAGE = {4: 20, 5: 10, 7: 5, 16: 20}  # for each 32 tics, by a sector's special
_ZDOOM_DAMAGE = {68: 20, 69: 10, 71: 5, 80: 20, 82: 10, 83: 16, 84: 10, 85: 4, 115: 2000}
_FLAGGED_DAMAGE = (0, 5, 10, 20)  # by the two bits above the special proper
_DOOM_END, _ZDOOM_END = 11, 75  # a floor that ends the map
_DEADLY = 2000  # more is no worse
_TICS_A_SECOND, _TICS_A_HURT = 35, 32
_MERCY = 0.5  # our player crosses at half the speed, and finds no protective suit
_DEPTH_M = 0.04  # feet on the next step up are clear of it
_FINEST = 32  # map units: a box is not split below this, the width of Doom's player
_SPILL = 64.0  # square units of safe floor that one box may take in
_MAX_BOXES = 1_024  # with more, they are made coarser


def _damage(doom: DoomMap, sector: Sector) -> int:
    table, bits = (_ZDOOM_DAMAGE, 8) if doom.hexen_specials else (_DOOM_DAMAGE, 5)
    proper, flags = sector.special & (1 << bits) - 1, sector.special >> bits & 3
    return min(max(sector.damage, table.get(proper, _FLAGGED_DAMAGE[flags])), _DEADLY)


def hazards(site: Site, names: PlaceNames) -> Iterator[schema.EntitySpec]:
    doom, plan = site.doom, site.plan
    floors = np.array([site.movers.usual_floor(number) for number in plan.sectors])
    damages = np.array([_damage(doom, doom.sectors[number]) for number in plan.sectors])
    has_room = np.array([site.movers.high[n] for n in plan.sectors]) - floors >= PLAYER_HEIGHT
    # Doom's floors that rise out of a pool come up dry.
    damages[floors > [doom.sectors[number].floor for number in plan.sectors]] = 0
    pools: dict[tuple[float, int], list[int]] = {}
    for face in np.flatnonzero((damages > 0) & has_room).tolist():
        pools.setdefault((float(floors[face]), int(damages[face])), []).append(face)
    finest, boxes = _FINEST, list[tuple[float, int, list[float]]]()
    for _ in range(3):
        boxes = [
            (floor, damage, box)
            for (floor, damage), faces in sorted(pools.items())
            for pool in shapely.get_parts(shapely.union_all(plan.faces[faces]))
            for box in _cover(pool, _safe(site, pool, faces, has_room & (floors <= floor)), finest)
        ]
        if len(boxes) <= _MAX_BOXES:
            break
        finest *= 4
    for floor, damage, (west, south, east, north) in boxes:
        middle = (west + east) / 2, (south + north) / 2
        yield schema.TriggerSpec(
            name=f"harmful floor at {middle[0]:z.0f}, {middle[1]:z.0f}",
            at=site.world(middle, floor),
            size=((east - west) * site.unit_m, 2 * _DEPTH_M, (north - south) * site.unit_m),
            damage=max(int(damage * _MERCY * _TICS_A_SECOND / _TICS_A_HURT + 0.5), 1),
        )
    for number, own in plan.faces_of.items():
        if doom.sectors[number].special == (_ZDOOM_END if doom.hexen_specials else _DOOM_END):
            inside = shapely.point_on_surface(max(own, key=shapely.area))
            yield goal(site, [(inside.x, inside.y)], site.movers.usual_floor(number), names)


def _safe(
    site: Site, pool: shapely.Polygon, own: list[int], is_low: np.ndarray
) -> shapely.Geometry:
    """The other floors within a pool's bounds on which a body would be in its boxes."""
    near = np.setdiff1d(site.plan.tree.query(pool), own)
    return shapely.intersection(
        shapely.union_all(site.plan.faces[near[is_low[near]]]), pool.envelope
    )


def _cover(pool: shapely.Geometry, safe: shapely.Geometry, finest: float) -> Iterator[list[float]]:
    """Boxes over a pool that spill onto little of `safe`. They may run into walls and banks."""
    left = [(pool, safe)]
    for _ in range(4 * _MAX_BOXES):
        if not left:
            return
        pool, safe = left.pop(0)
        if pool.area < _SPILL:
            continue
        bounds = list(pool.bounds)
        safe = _areas(shapely.intersection(safe, shapely.box(*bounds)))
        axis = int(bounds[3] - bounds[1] > bounds[2] - bounds[0])
        low, high = bounds[axis], bounds[axis + 2]
        if safe.area <= _SPILL or high - low <= finest:
            if safe.area <= pool.area / 2:
                yield bounds
            continue
        corners = shapely.get_coordinates(safe)[:, axis]
        cut = float(corners[np.abs(corners - (low + high) / 2).argmin()])
        if not low + finest / 4 <= cut <= high - finest / 4:
            cut = (low + high) / 2
        for end in (axis + 2, axis):
            half = shapely.box(*bounds[:end], cut, *bounds[end + 1 :])
            left.append((_areas(shapely.intersection(pool, half)), safe))
    yield from (list(pool.bounds) for pool, _ in left if pool.area >= _SPILL)


def _areas(shape: shapely.Geometry) -> shapely.MultiPolygon:
    """Without the lines and points where two shapes only touched."""
    parts = shapely.get_parts(shape)
    return shapely.MultiPolygon(list(parts[shapely.area(parts) > 0]))
