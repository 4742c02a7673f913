"""Lamps for the floors that daylight does not reach: as few as will cover them."""

from dataclasses import dataclass, field

import numpy as np

from greylight.arrays import Array, Vec3, as_vec3
from greylight.geometry.batches import lengths
from greylight.geometry.bvh import Bvh
from greylight.level.survey.floors import Floors
from greylight.level.survey.probes import UP, cast_fan, centred, has_room, in_sight, ring
from greylight.level.value import Light

MAX_PLACED_LAMPS = 48  # each costs frame time wherever it is seen
WARM_WHITE: Vec3 = (1.0, 0.9, 0.76)
FLOOR_LUX = 1.4  # the mean on the floor that a lamp serves: a fifth of the sun
PEAK_LUX = 4.5  # right under a lamp, at most; more would burn out
ENOUGH_LUX = 0.35  # a floor this bright asks for no further lamp
CLEARANCE_M = 0.5  # nearer than this, a surface shows a burnt-out spot
HANG_SHARE = 0.72  # of the headroom: lower than a real fitting, to spare the ceiling
HANG_RANGE_M = (2.1, 7.0)  # over a player's head, and still part of the room
REACH_HEIGHTS = 4.5  # at this many times its height, a lamp gives a hundredth of its peak
MAX_REACH_M = 16.0  # nor is the highest lamp counted on beyond this; long rays are the main cost
WORTHWHILE_M2 = 5.5  # a lamp must bring this much floor from dark to bright enough
BLACK_WORTH = 4.0  # floor with no light at all counts this much more, so a cupboard gets one
MAX_TARGETS = 1_500  # patches of floor that are measured
MAX_SITES = 500  # places where a lamp is tried
INDOOR_SKY_SHARE = 0.2  # a roofed floor that sees less of the sky gets under 0.4 lux from it
# Three rings that stand for equal shares of the sky's light on a floor.
_SKY = np.concatenate([ring(4, 0.91, 20.0), ring(4, 0.71, 65.0), ring(4, 0.41, 5.0)])
_OFF_FLOOR_M = 0.1


@dataclass(frozen=True)
class Lighting:
    lights: list[Light]
    black_share: float = 0.0  # of the indoor floor: what neither sky nor lamp reaches
    spots: list[int] = field(default_factory=list)  # of the floors: the one under each light


@dataclass(frozen=True)
class _Beams:
    """Each pair of a site and a target that it sees."""

    site: Array
    target: Array
    lux: Array  # with the site's lamp at its brightest


def place_lamps(
    bvh: Bvh, floors: Floors, weights: Array, least_steps: tuple[int, int] = (1, 1)
) -> Lighting:
    """Light the indoor spots. `weights` says how much each spot matters; 0 leaves it dark.

    `least_steps` of the grid lie between the patches that are measured, and between the sites.
    """
    roofed = np.flatnonzero((weights > 0) & np.isfinite(floors.headroom_m))
    if not len(roofed):
        return Lighting([])
    spots, areas, side_m = floors.thinned(roofed, MAX_TARGETS, least_steps[0])
    to_sky = cast_fan(bvh, floors.feet[spots] + _OFF_FLOOR_M * UP, _SKY).distance
    sky_share = np.count_nonzero(np.isinf(to_sky), axis=1) / len(_SKY)
    indoors = sky_share < INDOOR_SKY_SHARE
    spots, areas, skyless = spots[indoors], areas[indoors], sky_share[indoors] == 0
    if not len(spots):
        return Lighting([])

    under, _, _ = floors.thinned(spots, MAX_SITES, least_steps[1])
    headroom = floors.headroom_m[under]
    heights = (HANG_SHARE * headroom).clip(*HANG_RANGE_M)
    heights = np.minimum(heights, headroom - 1.1 * CLEARANCE_M)
    sites = centred(bvh, floors.feet[under] + heights[:, None] * UP, 3 * CLEARANCE_M)
    beams = _trace(bvh, sites, heights, floors.feet[spots], side_m)
    chosen = _choose(bvh, sites, beams, areas * weights[spots], skyless)

    on = np.isin(beams.site, chosen)
    beams = _Beams(beams.site[on], beams.target[on], beams.lux[on])
    candela = PEAK_LUX * heights * heights * _dimming(beams, areas, len(sites))
    lights = [Light(as_vec3(sites[site]), WARM_WHITE, float(candela[site])) for site in chosen]
    black = skyless & (np.bincount(beams.target, minlength=len(spots)) == 0)
    black_share = float(np.bincount(black, areas, 2)[1] / np.cumsum(areas)[-1])
    return Lighting(lights, black_share, under[chosen].tolist())


def _trace(bvh: Bvh, sites: Array, heights: Array, targets: Array, side_m: float) -> _Beams:
    offsets = sites[:, None] - targets
    distances = lengths(offsets)
    reach = np.minimum(REACH_HEIGHTS * heights[:, None], MAX_REACH_M) + side_m
    site, target = np.nonzero((distances < reach) & (offsets[..., 1] > _OFF_FLOOR_M))
    seen = in_sight(bvh, sites[site], targets[target] + _OFF_FLOOR_M * UP)
    site, target = site[seen], target[seen]
    distance, candela = distances[site, target], PEAK_LUX * heights[site] * heights[site]
    lux = candela * offsets[site, target, 1] / (distance * distance * distance)
    return _Beams(site, target, lux)


def _choose(bvh: Bvh, sites: Array, beams: _Beams, worth_m2: Array, skyless: Array) -> list[int]:
    """Greedy cover: again and again, the site that does the most for the floor still dark."""
    lux, free = np.zeros(len(worth_m2)), np.ones(len(sites), bool)
    # Between sites that cover the same floor, the middle one has the larger sum of roots.
    evenness = np.bincount(beams.site, worth_m2[beams.target] * np.sqrt(beams.lux), len(sites))
    chosen: list[int] = []
    while len(chosen) < MAX_PLACED_LAMPS:
        lacking = np.maximum(ENOUGH_LUX - lux, 0)[beams.target]
        worth = (worth_m2 * np.where(skyless & (lux == 0), BLACK_WORTH, 1.0))[beams.target]
        gain = np.bincount(beams.site, worth * np.minimum(beams.lux, lacking), len(sites))
        ranked = np.argsort(-(gain + 0.01 * evenness), kind="stable")
        for site in ranked[(free & (gain >= WORTHWHILE_M2 * ENOUGH_LUX))[ranked]]:
            free[site] = False
            if has_room(bvh, sites[site, None], CLEARANCE_M):
                break
        else:
            break
        chosen.append(int(site))
        lux += np.bincount(beams.target, beams.lux * (beams.site == site), len(lux))
    return chosen


def _dimming(beams: _Beams, areas: Array, site_count: int) -> Array:
    """For each site, the share of its brightest that gives FLOOR_LUX where it is the main light."""
    strongest = np.zeros(len(areas))
    np.maximum.at(strongest, beams.target, beams.lux)
    served = areas[beams.target] * (beams.lux == strongest[beams.target])
    served_m2 = np.bincount(beams.site, served, site_count)
    share = np.ones(site_count)
    for _ in range(4):  # lamps light each other's floors, so settle them together
        lux = np.bincount(beams.target, beams.lux * share[beams.site], len(areas))
        lumens = np.bincount(beams.site, served * lux[beams.target], site_count)
        wanted = share * FLOOR_LUX * served_m2 / np.maximum(lumens, 1e-9)
        share = wanted.clip(FLOOR_LUX / PEAK_LUX, 1.0)
    return share
