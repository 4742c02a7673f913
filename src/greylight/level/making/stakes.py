"""The game's pieces in a room: spawns, pickups, keys and the goal."""

from collections.abc import Iterator

import shapely

from greylight.level.making.quest import KEY_COLOURS
from greylight.level.making.site import Site
from greylight.level.making.walls import Bay
from greylight.level.outlines import PlanPoint, distance
from greylight.level.schema import AmmoSpec, GoalSpec, HealthSpec, KeySpec, LampSpec, SpawnSpec

_SEARCH_M = 0.5  # between the places that are tried
_PICKUP_HEIGHT_M = 0.15
_KEY_HEIGHT_M = 1.15
_SECRET_AMOUNT = 100
_PICKUPS: tuple[type[HealthSpec | AmmoSpec], ...] = (HealthSpec, AmmoSpec)


def place_goal(site: Site) -> None:
    x, z = _stand(site, site.centre, 0.9)
    at = (x, site.floor_at((x, z)) + 1, z)
    site.entities.append(GoalSpec(name=site.job.entity_names("exit"), at=at))


def place_key(site: Site, colour: str, door: PlanPoint) -> None:
    """On a pedestal across the room from `door`, in a pool of its own light."""
    pedestal, wanted = site.job.piece("pedestal"), _across(site, door, 0.45)
    for x, z in _near(site, wanted):
        around = shapely.box(x - 0.8, z - 0.8, x + 0.8, z + 0.8)
        if site.is_clear(around) and site.can_stand((x, z)) and site.furnish(pedestal, (x, z), 0):
            site.kept.append(around)
            break
    else:
        x, z = _stand(site, wanted, 0.3)
    floor, color = site.floor_at((x, z)), KEY_COLOURS[colour]
    name = site.job.entity_names(f"{colour} key")
    site.entities.append(KeySpec(name=name, at=(x, floor + _KEY_HEIGHT_M, z), color=color))
    site.add("key light", LampSpec(at=(x, floor + 2, z), shape="none", color=color, intensity=1.5))


def place_spawn(site: Site, door: Bay | None, is_start: bool) -> None:
    """Across the room from a way, looking through it. In a hallway, looking along it."""
    door = None if site.is_hallway else door
    toward = door.at if door else site.at(site.half[0], 0)
    wanted = _across(site, toward, 0.7)
    if door:
        wanted = door.out(distance(door.at, wanted))
    x, z = _stand(site, wanted, 0.45)
    name = site.job.entity_names("start" if is_start else f"{site.room.name} spawn")
    site.entities.append(SpawnSpec(name=name, at=(x, site.floor_at((x, z)), z), toward=toward))


def place_pickups(site: Site, number: int) -> None:
    """Health and ammunition take turns from room to room. A secret has much of both."""
    if site.room.gate == "secret":
        for kind, along in zip(_PICKUPS, (-0.6, 0.6), strict=True):
            x, z = _stand(site, site.at(along, 0), 0.3)
            at = (x, site.floor_at((x, z)) + _PICKUP_HEIGHT_M, z)
            site.add(str(kind.__struct_config__.tag), kind(at=at, amount=_SECRET_AMOUNT))
        return
    if site.prize:
        x, floor, z = site.prize
    else:
        side = site.dice.pick((-0.6, 0.6))
        x, z = _stand(site, site.at(side * site.half[0], -side * site.half[1]), 0.3)
        floor = site.floor_at((x, z))
    kind = _PICKUPS[number % 2]
    site.add(str(kind.__struct_config__.tag), kind(at=(x, floor + _PICKUP_HEIGHT_M, z)))


def _across(site: Site, point: PlanPoint, share: float) -> PlanPoint:
    x, z = site.centre
    return x + (x - point[0]) * share, z + (z - point[1]) * share


def _stand(site: Site, wanted: PlanPoint, radius: float) -> PlanPoint:
    """Keep the nearest free place with so much room round it, or in a full room with any."""
    for room_m in (radius, 0.0):
        for x, z in _near(site, wanted):
            if not site.can_stand((x, z)):
                continue
            square = shapely.box(x - radius, z - radius, x + radius, z + radius)
            if not room_m or site.is_clear(square):
                site.keep(square, (x, z))
                return x, z
    return site.centre


def _near(site: Site, wanted: PlanPoint) -> Iterator[PlanPoint]:
    """Places on a grid through the room's middle, nearest first."""
    (x, z), (x0, z0, x1, z1) = site.centre, site.area.bounds
    columns = range(int((x0 - x) / _SEARCH_M), int((x1 - x) / _SEARCH_M) + 1)
    rows = range(int((z0 - z) / _SEARCH_M), int((z1 - z) / _SEARCH_M) + 1)
    spots = [(x + column * _SEARCH_M, z + row * _SEARCH_M) for column in columns for row in rows]
    return iter(sorted(spots, key=lambda spot: distance(spot, wanted)))
