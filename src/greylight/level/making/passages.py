"""The ways between rooms: their floors, stairs, lifts, frames and doors."""

from typing import Any

import shapely

from greylight.geometry.trig import atan2_degrees
from greylight.level.generator.layout import STEP_M
from greylight.level.making.layout import CORRIDOR, DOORWAY_M, Layout, Way
from greylight.level.making.quest import KEY_COLOURS
from greylight.level.making.site import Site
from greylight.level.making.walls import Bay
from greylight.level.outlines import rectangle
from greylight.level.schema import DoorSpec, EntitySpec, LampSpec, LiftSpec, RoomSpec, WallSpec

_FRAME_M = 0.3
_APPROACH_M = 1.3  # of floor before an opening is left clear
_OVERLAP_M = 0.04  # of a door into its walls, floor and ceiling, so that no light gets round it
_DOOR_CHANCE = 0.25
_LIT_FROM_M = 3.5  # a passage this long has a lamp
_LAMP_CANDELA = 2.5
_PLATFORM_M = 0.2


def mouth_of(way: Way, end: int) -> Bay:
    """The opening at one end, facing into that end's room."""
    x, z = way.direction if end else (-way.direction[0], -way.direction[1])
    return Bay(way.mouths[end], round(atan2_degrees(x, -z), 1) + 0.0, way.width)


def open_up(site: Site, layout: Layout, way: Way, end: int) -> shapely.Geometry:
    """Keep the floor before a way clear and frame it. Returns the stretch of wall that it takes."""
    mouth, room = mouth_of(way, end), site.room
    width = way.width + 2 * _FRAME_M
    site.keep(
        shapely.Polygon(rectangle(mouth.out(_APPROACH_M / 2), mouth.yaw, width, _APPROACH_M)),
        mouth.out(0.6),
    )
    top = min(_ceiling(layout, way), room.ceiling)
    jambs = [mouth.out(0.04, side * (way.width + _FRAME_M - 0.04) / 2) for side in (-1, 1)]
    is_secret = any(layout.rooms[at].gate == "secret" for at in way.ends)
    is_flat = all(abs(site.area.boundary.distance(shapely.Point(at)) - 0.04) < 0.02 for at in jambs)
    if is_flat and not is_secret and room.role != CORRIDOR:
        keys = {"yaw": mouth.yaw, "material": "pillar"}
        size = (_FRAME_M, top - room.floor, 0.16)
        site.row("jambs", jambs, (room.floor + top) / 2, size=size, **keys)
        if top + _FRAME_M < room.ceiling:
            site.row(
                "lintel", [mouth.out(0.05)], top + 0.14, size=(width + 0.2, 0.32, 0.22), **keys
            )
    return shapely.Polygon(rectangle(mouth.at, mouth.yaw, width, 0.5))


def passage(
    layout: Layout, way: Way, site: Site, may_light: bool
) -> tuple[RoomSpec, list[EntitySpec]]:
    """A way's room and what is in it. `site` is its first end's."""
    first, second = (layout.rooms[at] for at in way.ends)
    low, high = sorted((first.floor, second.floor))
    ceiling, names = _ceiling(layout, way), site.job.entity_names
    name = site.job.room_names(f"{first.name} to {second.name}")
    (x0, z0), (x1, z1) = way.mouths
    x, z, yaw = (x0 + x1) / 2, (z0 + z1) / 2, mouth_of(way, 1).yaw
    is_short = way.length < 1
    keys: dict[str, Any] = {
        "floor": low,
        "ceiling": ceiling,
        "floor_material": "pillar" if is_short else None,
    }
    keys |= {"wall_material": "pillar", "ceiling_material": "pillar"} if is_short else {}
    things: list[EntitySpec] = []
    if way.is_lift:
        keys["floor"] = low - _PLATFORM_M
        at, to = ((x, floor - _PLATFORM_M / 2 + 0.02, z) for floor in (low, high))
        size = (way.width - 0.1, _PLATFORM_M, way.length - 0.1)
        things.append(
            LiftSpec(name=names("lift"), at=at, end=to, size=size, yaw=yaw, material="grate")
        )
    elif high > low:
        up = way.direction if second.floor > first.floor else (-way.direction[0], -way.direction[1])
        steps = round((high - low) / STEP_M)
        keys |= {"steps": steps, "rise_to": high, "direction": up, "floor_material": "pillar"}
    else:
        things += _gate(layout, way, site, (x, (low + ceiling) / 2, z), yaw)
    if may_light and (way.length >= _LIT_FROM_M or way.is_lift) and not (things and high == low):
        body: dict[str, Any] = {
            "shape": "cylinder",
            "size": (0.3, 0.06, 0.3),
            "offset": (0.0, -0.4, 0.0),
        }
        at, color = (x, ceiling - 0.03, z), site.job.theme.light
        candela = _LAMP_CANDELA * site.job.brightness
        things.append(
            LampSpec(name=names(f"{name} lamp"), at=at, color=color, intensity=candela, **body)
        )
    return RoomSpec(way.outline, name, **keys), things


def _gate(
    layout: Layout, way: Way, site: Site, at: tuple[float, float, float], yaw: float
) -> list[EntitySpec]:
    names, rooms = site.job.entity_names, [layout.rooms[end] for end in way.ends]
    size = (way.width + _OVERLAP_M, DOORWAY_M + _OVERLAP_M, 0.14)
    if lock := next((lock for lock in layout.locks if lock.room in way.ends), None):
        name, key = names(f"{lock.colour} door"), f"{lock.colour} key"
        color = KEY_COLOURS[lock.colour]
        return [
            DoorSpec(name=name, at=at, size=size, yaw=yaw, key=key, color=color, protected=True)
        ]
    if secret := next((room for room in rooms if room.gate == "secret"), None):
        name = names(f"{secret.name} boards")
        return [WallSpec(name=name, at=at, size=size, yaw=yaw, health=60, material="wood")]
    is_asked = "doors" in site.job.brief.having
    # The start's ways stay open, for the view.
    by_chance = site.dice.chance(_DOOR_CHANCE) and way.length < 1 and 0 not in way.ends
    if site.job.allows("doors") and (is_asked or by_chance):
        return [DoorSpec(name=names(f"{rooms[1].name} door"), at=at, size=size, yaw=yaw)]
    return []


def _ceiling(layout: Layout, way: Way) -> float:
    return round(max(layout.rooms[at].floor for at in way.ends) + DOORWAY_M, 2)
