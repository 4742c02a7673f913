"""The architecture inside a room: pillars, arches, beams, pits, steps and openings to the sky."""

from collections.abc import Callable

import shapely

from greylight.geometry.trig import sin_cos
from greylight.level.generator.layout import STEP_M
from greylight.level.making.dressing import LAWN, material_of
from greylight.level.making.footprints import to_grid
from greylight.level.making.roofs import arches, beams, coffer, skylight
from greylight.level.making.site import Site, outline_of
from greylight.level.outlines import PlanPoint, distance, edges_of, turned
from greylight.level.schema import LampSpec, PropSpec

_BAY_M = 3.5  # between pillars
_AISLE_M = 2.25  # from a wall to the pillars along it
_PILLAR_M = 0.7
_BASE_M = _PILLAR_M + 0.26  # the floor that one takes
_YARD_WALL_M = 6.5
_PIT_STEPS = 12  # deep enough to walk under the bridge
_SPIRAL_TREADS, _SPIRAL_RISE_M, _SPIRAL_DEGREES = 13, 0.24, 22.5


def _bare(site: Site) -> None:
    """Nothing: a corridor."""


def _beamed(site: Site) -> None:
    beams(site, 2.0)


def _lantern(site: Site) -> None:
    coffer(site)
    skylight(site, _octagon(site, 1.3))


def _nave(site: Site) -> None:
    """Two rows of pillars under arches or girders, with a slot of sky in each bay."""
    length, width = site.half
    count, across = int((2 * length - 3) / _BAY_M), width - _AISLE_M
    bays = [(number - (count - 1) / 2) * _BAY_M for number in range(count)]
    standing = [u for u in bays if _pillars(site, [site.at(u, -across), site.at(u, across)])]
    _bases(site, [site.at(u, side * across) for side in (-1, 1) for u in standing])
    if not arches(site, standing, across):
        beams(site, _BAY_M, standing or bays)
    for u in bays[:-1]:
        skylight(site, site.box(u + _BAY_M / 2, 0, 1.4, across))
    runner = {"size": (2 * length - 5, 0.02, 1.8), "yaw": site.yaw, "solid": False}
    material = "canvas" if site.job.theme.has_arches else "grate"
    if site.job.allows("props"):
        site.row("runner", [site.centre], site.room.floor + 0.01, material=material, **runner)


def _cloister(site: Site) -> None:
    """A covered walk, with columns, round a lawn under the sky."""
    if (lawn := site.inset(_AISLE_M)) is None:
        return
    floor = site.room.floor - STEP_M * site.job.allows("stairs")
    site.is_open = True
    spots = []
    for a, b in edges_of(list(outline_of(site.inset(_AISLE_M - 0.35) or lawn))):
        count = max(1, round(distance(a, b) / _BAY_M))
        count += count == 2  # or a column would stand before a door in the middle of the wall
        spots += [
            (a[0] + (b[0] - a[0]) * at / count, a[1] + (b[1] - a[1]) * at / count)
            for at in range(count)
        ]
    _columns(site, spots, site.room.floor, site.room.ceiling)
    top = max(site.room.floor + _YARD_WALL_M, site.room.ceiling + 1)
    material = material_of(site.room, LAWN, site.job.brief)
    site.inner("lawn", lawn, floor=floor, ceiling=top, sky=True, floor_material=material)


def _spiral(site: Site) -> None:
    """A stair that winds round a newel to a lookout, under an eye of sky."""
    skylight(site, _octagon(site, 2.4))
    if not site.job.allows("stairs") or not site.claim(_octagon(site, 2.3)):
        return
    (x, z), floor = site.centre, site.room.floor
    top = floor + (_SPIRAL_TREADS + 1) * _SPIRAL_RISE_M
    newel = (1.6, top - floor, 1.6)
    site.row("newel", [(x, z)], (floor + top) / 2, shape="cylinder", size=newel, material="pillar")
    for tread in range(_SPIRAL_TREADS):
        yaw = tread * _SPIRAL_DEGREES
        dx, dz = turned((1.45, 0.0), yaw)
        height = (tread + 1) * _SPIRAL_RISE_M  # solid to the floor, so nobody is caught beneath
        keys = {"size": (1.6, height, 0.9), "yaw": yaw, "material": "pillar"}
        site.row("stair", [(x + dx, z + dz)], floor + height / 2, **keys)
    site.prize = (x, top, z)


def _pit(site: Site) -> None:
    """A bridge over a pit, and a stair out of it."""
    coffer(site)
    length, width = to_grid(site.half[0] - 3), max(2.25, to_grid(site.half[1] - 2.75, 0.25))
    hole = site.box(0, 0, 2 * length, 2 * width)
    if not site.claim(hole):
        return
    floor, bottom = site.room.floor, site.room.floor - _PIT_STEPS * STEP_M
    site.inner("bottom", hole, floor=bottom, floor_material="floor", wall_material="pillar")
    flight = {"steps": _PIT_STEPS, "rise_to": floor, "direction": turned((-1.0, 0.0), site.yaw)}
    stair = site.box(1.75 - length, width - 0.7, 3.5, 1.4)
    site.inner("stair", stair, floor=bottom, floor_material="pillar", **flight)
    site.keep(site.box(-length - 0.6, 0, 1.1, 2 * width), site.at(-length - 0.6, width - 0.7))
    deck = "wood" if site.job.theme.has_arches else "grate"
    span = 2 * length
    site.row(
        "bridge", [site.centre], floor - 0.08, size=(span, 0.16, 1.4), yaw=site.yaw, material=deck
    )
    sides = [site.at(0, -0.68), site.at(0, 0.68)]
    site.row("rails", sides, floor + 1, size=(span, 0.06, 0.06), yaw=site.yaw, material="iron")
    for side in (-0.68, 0.68):
        posts = [site.at((at / 2 - 1) * (length - 0.04), side) for at in range(5)]
        site.row("posts", posts, floor + 0.5, size=(0.07, 1.0, 0.07), material="iron")
    x, z = site.at(length - 1.2, 1 - width)
    site.prize = (x, bottom, z)
    glow = (site.centre[0], bottom + 0.9, site.centre[1])
    site.add("glow", LampSpec(at=glow, shape="none", color="#70ffb0", intensity=3.0))


def _ring(site: Site) -> None:
    """Steps down to a fighting floor under the sky, with cover."""
    outer, inner = site.inset(2.5), site.inset(3.1)
    if outer is None or inner is None:
        return
    floor, drop = site.room.floor, STEP_M * 1.5 * site.job.allows("stairs")
    sky = {"sky": True, "ceiling": site.room.ceiling + 1.5} if site.job.allows("sky") else {}
    site.is_open = bool(sky)
    _columns(site, list(outline_of(site.inset(2.1) or outer)), floor, site.room.ceiling)
    site.inner("step", outer, floor=floor - drop, floor_material="pillar", **sky)
    site.inner("ring", inner, floor=floor - 2 * drop, floor_material="floor")
    for yaw in (45.0, 135.0, -135.0, -45.0) if site.job.allows("props") else ():
        x, z = turned((0.0, 0.36 * site.half[1]), yaw)
        site.furnish(site.job.piece("cover"), (site.centre[0] + x, site.centre[1] + z), yaw)


def _dais(site: Site) -> None:
    coffer(site)
    for step, radius in enumerate((2.1, 1.6), start=1) if site.job.allows("stairs") else ():
        if site.is_clear(shape := _octagon(site, radius)) and site.holds(_octagon(site, 3)):
            floor = site.room.floor + step * STEP_M
            site.inner("dais", shape, floor=floor, floor_material="pillar", wall_material="pillar")


def _canopy(site: Site) -> None:
    """Four columns round a shaft of light."""
    coffer(site)
    corners = [site.at(u, v) for u in (-2.2, 2.2) for v in (-1.9, 1.9)]
    _columns(site, corners, site.room.floor, site.ceiling)
    skylight(site, _octagon(site, 1.4))


def _pool(site: Site) -> None:
    coffer(site)
    basin, floor = site.box(0, 0, 2 * site.half[0] - 6, 2 * site.half[1] - 6), site.room.floor
    if not site.is_clear(basin):
        return
    length, width = site.half[0] - 2.6, site.half[1] - 2.6
    corners = [site.at(u, v) for u in (-length, length) for v in (-width, width)]
    _columns(site, corners, floor, site.ceiling)
    sky = {"sky": True, "ceiling": site.ceiling + 0.6} if site.job.allows("sky") else {}
    site.inner("basin", basin, floor=floor - 2 * STEP_M, floor_material="fine floor", **sky)
    site.kept.append(basin)
    x0, z0, x1, z1 = basin.bounds
    at, size = (site.centre[0], floor - 0.12, site.centre[1]), (x1 - x0, 0.02, z1 - z0)
    site.add("water", PropSpec(at=at, size=size, material="water", solid=False))


def _pillars(site: Site, spots: list[PlanPoint]) -> bool:
    """Square ones, all or none, so that the room stays symmetrical."""

    def squares(side: float) -> list[shapely.Polygon]:
        return [
            shapely.box(x - side / 2, z - side / 2, x + side / 2, z + side / 2) for x, z in spots
        ]

    if not site.job.allows("pillars") or not site.claim(*squares(_BASE_M)):
        return False
    for shape in squares(_PILLAR_M):
        site.pillar(shape)
    return True


def _bases(site: Site, spots: list[PlanPoint]) -> None:
    size = (_BASE_M, 0.5, _BASE_M)
    site.row("bases", spots, site.room.floor + 0.25, size=size, material="pillar")


def _columns(site: Site, spots: list[PlanPoint], floor: float, top: float) -> None:
    if not site.job.allows("pillars"):
        return
    spots = [
        (x, z) for x, z in spots if site.claim(shapely.box(x - 0.3, z - 0.3, x + 0.3, z + 0.3))
    ]
    shaft = {"shape": "cylinder", "size": (0.44, top - floor, 0.44), "material": "pillar"}
    site.row("columns", spots, (floor + top) / 2, **shaft)
    for name, height in (("bases", floor + 0.14), ("capitals", top - 0.14)):
        site.row(name, spots, height, size=(0.6, 0.28, 0.6), material="pillar")


def _octagon(site: Site, radius: float) -> shapely.Polygon:
    turns = [sin_cos(22.5 + 45 * corner) for corner in range(8)]
    return shapely.Polygon([site.at(radius * cosine, radius * sine) for sine, cosine in turns])


STRUCTURES: dict[str, Callable[[Site], None]] = {
    "bare": _bare,
    "plain": coffer,
    "beams": _beamed,
    "lantern": _lantern,
    "nave": _nave,
    "cloister": _cloister,
    "spiral": _spiral,
    "pit": _pit,
    "ring": _ring,
    "dais": _dais,
    "canopy": _canopy,
    "pool": _pool,
}
