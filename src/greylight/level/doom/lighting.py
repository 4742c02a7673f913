"""Lamps for a map's light levels: as few as bring each roofed floor to its sector's brightness.

Doom lights a sector evenly, from nowhere. Here the map's standing lamps and light panels are tried
first, and lamps with no body fill in, wherever one does most for the floor that is still too dark.
"""

import heapq
from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from greylight import limits
from greylight.arrays import Array, Vec3, as_vec3
from greylight.geometry.batches import lengths
from greylight.geometry.bvh import Bvh
from greylight.level.doom.finishes import Finishes
from greylight.level.doom.records import NOTHING
from greylight.level.doom.sheets import brightness
from greylight.level.doom.site import PLAYER_HEIGHT, Site
from greylight.level.doom.things import Things
from greylight.level.survey.probes import centred, in_sight
from greylight.level.value import Light

FULL_LUX = 3.0  # in a sector at light 255
MAX_LAMPS = limits.MAX_LAMPS - 15  # a level file may add some of its own
_SPACING, _MAX_SPOTS = 80, 6_000  # map units between the spots that are measured, and their count
_FAIR_PART = 0.25
_REACH, _NEAREST = 640, 96  # map units: a lamp is counted on this far, for this many spots
_CHEST = 24  # map units: a spot is this far up, and so stands for the walls too
_HANG_SHARE, _MAX_HANG = 0.6, 160  # of the headroom; near a ceiling a lamp would burn it out
_THROW = 100, 200  # map units at which a lamp gives its sector's lux: the headroom, within these
_ELBOW_ROOM = 56  # map units from a lamp to the walls, where there is that much
_ENOUGH = 0.55  # of a spot's lux: with this it asks for no further lamp
_WORTHWHILE = 3_000  # square units that a lamp must bring from dark to enough
_PANEL_WORTH, _STAND_WORTH = 2.0, 4.0  # light that has a source looks better
_STAND_THROW = 0.7  # a standing lamp is low and often by a wall, so it is dimmer
_DIMMING = 0.4, 2.5
_WHITE: Vec3 = (1.0, 0.93, 0.82)
_TINT_SHARE = 0.5  # of a glowing flat's colour in its lamp's


class Lamp(NamedTuple):
    light: Light
    stand: int  # which of the map's standing lamps it is, or NOTHING


@dataclass(frozen=True)
class _Sites:
    """Places for a lamp."""

    at: Array  # (S, 3)
    candela: Array
    worth: Array
    colors: list[Vec3]


def place_lamps(site: Site, things: Things, finishes: Finishes, bvh: Bvh) -> list[Lamp]:
    """`bvh` is the level with its doors open."""
    visited = site.movers.opening_onto(things.entries or site.plan.faces_of)  # no monsters' closets
    points, sectors, areas = _spots(site, visited)
    if not len(points):
        return []
    floors = np.array([site.movers.usual_floor(number) for number in sectors])
    wanted = np.array([lux_of(site.doom.sectors[number].light) for number in sectors])
    spots = site.worlds(np.column_stack([points, floors + _CHEST]))
    sites = _sites(site, things, finishes, bvh, np.column_stack([points, floors]), sectors)
    owner, spot, lux = _beams(site, bvh, sites, spots)
    share = lux / wanted[spot]
    chosen = _choose(sites.worth, owner, spot, share, areas)
    if not chosen:
        return []
    on = np.isin(owner, chosen)
    dimming = _dimming(owner[on], spot[on], share[on], areas, len(sites.at))
    return [
        Lamp(
            Light(as_vec3(sites.at[n]), sites.colors[n], float(sites.candela[n] * dimming[n])),
            n if n < len(things.lamps) else NOTHING,
        )
        for n in sorted(chosen)
    ]


def lux_of(light: int) -> float:
    return FULL_LUX * brightness(light) * brightness(light)


def _spots(site: Site, visited: set[int]) -> tuple[Array, list[int], Array]:
    """(N, 2) points on the roofed floors, with the sector and the area that each stands for."""
    chosen = [
        number
        for number, sector in enumerate(site.plan.sectors)
        if sector in visited
        and not site.doom.sectors[sector].has_sky
        and site.movers.high[sector] - site.movers.usual_floor(sector) >= PLAYER_HEIGHT
    ]
    faces = site.plan.faces[chosen]
    bounds, areas = shapely.bounds(faces), shapely.area(faces)
    boxes = (bounds[:, 2] - bounds[:, 0]) * (bounds[:, 3] - bounds[:, 1])
    total = max(np.cumsum([0, *areas])[-1], np.cumsum([0, *boxes])[-1] / 8)
    slivers = np.cumsum([0, *(bounds[:, 2:] - bounds[:, :2]).max(axis=1)])[-1] / 8
    spacing = max(_SPACING, sqrt(total / _MAX_SPOTS), slivers / _MAX_SPOTS)
    points, sectors, shares = [np.zeros((0, 2))], [], []
    for number, face, box, area in zip(chosen, faces, bounds, areas.tolist(), strict=True):
        points.append(_spread(face, box, spacing))
        sectors += [site.plan.sectors[number]] * len(points[-1])
        shares += [area / len(points[-1])] * len(points[-1])
    return np.concatenate(points), sectors, np.array(shares)


def _spread(face: shapely.Polygon, box: Array, spacing: float) -> Array:
    """A point in each cell of a grid that the face covers a fair part of, and at least one."""
    counts = np.floor((box[2:] - box[:2]) / spacing + 0.5).clip(1, _MAX_SPOTS).astype(int)
    cell = (box[2:] - box[:2]) / counts
    grid = box[:2] + (np.indices(tuple(counts)).reshape(2, -1).T + 0.5) * cell
    is_inside = shapely.contains_xy(face, grid)
    points = grid[is_inside]
    if len(grid) > 1 and not is_inside.all():  # a passage may run between the cells' middles
        cells = shapely.box(*(grid[~is_inside] - cell / 2).T, *(grid[~is_inside] + cell / 2).T)
        parts = shapely.intersection(face, cells[shapely.intersects(face, cells)])
        parts = parts[shapely.area(parts) >= _FAIR_PART * cell[0] * cell[1]]
        points = np.concatenate([points, shapely.get_coordinates(shapely.point_on_surface(parts))])
    return points if len(points) else shapely.get_coordinates(face.point_on_surface())


def _sites(
    site: Site, things: Things, finishes: Finishes, bvh: Bvh, feet: Array, sectors: list[int]
) -> _Sites:
    """The standing lamps, and then one over each spot."""
    everyone = [lamp.sector for lamp in things.lamps] + sectors
    room = np.array([site.movers.high[n] - site.movers.usual_floor(n) for n in everyone])
    throw_m = room.clip(*_THROW) * site.unit_m
    candela = np.array([lux_of(site.doom.sectors[n].light) for n in everyone]) * throw_m * throw_m
    stands = len(things.lamps)
    candela[:stands] *= _STAND_THROW * _STAND_THROW
    worth, colors = [_STAND_WORTH] * stands, [lamp.stand.color for lamp in things.lamps]
    for number in sectors:
        sector = site.doom.sectors[number]
        glow = finishes.of(sector.ceiling_flat, "flat").light
        glow = glow or finishes.of(sector.floor_flat, "flat").light
        worth.append(1.0 if number in site.movers.ceilings or not glow else _PANEL_WORTH)
        colors.append(_tinted(glow) if glow else _WHITE)
    hung = feet.copy()
    hung[:, 2] += np.minimum(_HANG_SHARE * room[stands:], _MAX_HANG)
    at = centred(bvh, site.worlds(hung), _ELBOW_ROOM * site.unit_m)
    heads = np.reshape([lamp.head(site) for lamp in things.lamps], (-1, 3))
    moves = [n in site.movers.ceilings or n in site.movers.floors for n in everyone]
    return _Sites(np.concatenate([heads, at]), candela, np.where(moves, 0.0, worth), colors)


def _tinted(glow: Vec3) -> Vec3:
    return as_vec3(np.array(_WHITE) * (1 - _TINT_SHARE) + np.array(glow) * _TINT_SHARE)


def _beams(site: Site, bvh: Bvh, sites: _Sites, spots: Array) -> tuple[Array, Array, Array]:
    """Each site and spot that see each other, in the sites' order, and the lux that it brings."""
    reach_m = _REACH * site.unit_m
    near = KDTree(spots).query(sites.at, _NEAREST + 1, distance_upper_bound=2 * reach_m)[1]
    near = np.sort(near, axis=1)
    spans = lengths(np.concatenate([spots, np.full((1, 3), np.inf)])[near] - sites.at[:, None])
    # Spots that tie for last are all left out: which of them the tree gives is not portable.
    limit_m = np.minimum(spans.max(axis=1, keepdims=True) * 0.999, reach_m)
    owner, column = np.nonzero((spans < limit_m) & (sites.worth[:, None] > 0))
    spot, span = near[owner, column], spans[owner, column]
    seen = in_sight(bvh, sites.at[owner], spots[spot])
    span = np.maximum(span[seen], _THROW[0] * site.unit_m / 2)
    return owner[seen], spot[seen], sites.candela[owner[seen]] / (span * span)


def _choose(worth: Array, owner: Array, spot: Array, share: Array, areas: Array) -> list[int]:
    """Greedy cover. What a site would add only ever falls, so few need to be reckoned again."""
    lacking = np.full(len(areas), _ENOUGH)
    starts = np.searchsorted(owner, np.arange(len(worth) + 1))
    gains = np.bincount(owner, areas[spot] * np.minimum(share, _ENOUGH), len(worth)) * worth
    queue, chosen = sorted((-gain, n) for n, gain in enumerate(gains.tolist())), list[int]()
    while queue and len(chosen) < MAX_LAMPS and -queue[0][0] >= _WORTHWHILE * _ENOUGH:
        _, number = heapq.heappop(queue)
        own = slice(starts[number], starts[number + 1])
        given = np.minimum(share[own], lacking[spot[own]])
        gain = float(np.cumsum(areas[spot[own]] * given)[-1] * worth[number])
        if gain < _WORTHWHILE * _ENOUGH:
            continue
        if queue and gain < -queue[0][0]:
            heapq.heappush(queue, (-gain, number))
        else:
            chosen.append(number)
            lacking[spot[own]] -= given
    return chosen


def _dimming(owner: Array, spot: Array, share: Array, areas: Array, count: int) -> Array:
    """For each site, the factor that brings the floor which it lights most to what that wants."""
    factor = np.ones(count)
    for _ in range(4):  # lamps light each other's floors, so settle them together
        given = share * factor[owner]
        total = np.bincount(spot, given, len(areas))[spot]
        served = areas[spot] * given / total
        weights = np.maximum(np.bincount(owner, served, count), 1e-9)
        root = np.bincount(owner, served * np.sqrt(total), count) / weights
        factor = (factor / np.maximum(root * root, 1e-9)).clip(*_DIMMING)
    return factor
